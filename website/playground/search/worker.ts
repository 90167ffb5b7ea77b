/** Takes the place of the theme's search worker, and speaks its protocol. The box is the theme's. */

import { excerpt, marked, opening, wordsToMark } from "./excerpt";
import { type Entry, type Hit, Search } from "./search";

const SETUP = 0;
const READY = 1;
const QUERY = 2;
const RESULT = 3;
type Message =
  { type: typeof SETUP; data: { docs: Entry[] } } | { type: typeof QUERY; data: string };

const MOST_PAGES = 20;
const MOST_SECTIONS = 5;

let search = new Search([]);

/** For each page, a list of itself and its sections, the best first. */
function itemsFor(question: string) {
  const { results, terms } = search.find(question);
  const toMark = Object.fromEntries(wordsToMark(question).map((word) => [word, true]));
  return results.slice(0, MOST_PAGES).map(({ page, sections }, place) => {
    const hits: Hit[] = [page, ...sections.slice(0, MOST_SECTIONS)];
    hits.sort((a, b) => b.score - a.score);
    return hits.map(({ entry }, rank) => ({
      location: entry.location,
      title: marked(entry.title, terms),
      text: marked(
        entry === page.entry ? opening(entry.summary || entry.text) : excerpt(entry.text, terms),
        terms,
      ),
      // The theme folds away what scores less than a page's best, and Enter opens the best of all.
      score: MOST_PAGES - place - rank / (MOST_SECTIONS + 1),
      terms: toMark,
    }));
  });
}

self.addEventListener("message", ({ data: message }: MessageEvent<Message>) => {
  if (message.type === SETUP) {
    search = new Search(message.data.docs);
    self.postMessage({ type: READY });
  } else if (message.type === QUERY) {
    self.postMessage({ type: RESULT, data: { items: itemsFor(message.data) } });
  }
});
