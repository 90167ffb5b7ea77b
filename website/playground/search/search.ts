/** Ranks the site's pages, and their sections, for a question. */

import MiniSearch, { type SearchResult } from "minisearch";

import { pair, synonymsOf, termsAndPairsOf, termsOf, termsOfQuestion } from "./words";

/** A page or a section, from `website/search.py`. A page comes before its sections. */
export interface Entry {
  location: string;
  title: string;
  summary: string;
  text: string;
  code: string;
  boost: number;
}

export interface Hit {
  entry: Entry;
  score: number;
}

export interface Result {
  page: Hit;
  /** The best first. */
  sections: Hit[];
  score: number;
}

/** What a match counts for. A page has the first four fields, and a section the next three. */
const FIELDS = {
  title: 3,
  opening: 2,
  headings: 0.5,
  body: 0.4,
  heading: 1.6,
  text: 0.8,
  pageTitle: 0.6,
  code: 0.3,
};
/** MiniSearch's score for a word that is half as strong as one can be, however often it stands. */
const HALF_STRENGTH = 15;
/** What a synonym, and two words side by side, count for beside a word. */
const SYNONYM = 0.7;
const NEIGHBOURS = 0.35;
/** How much of a score depends on having all of the question's words. */
const COVERAGE = 0.6;
/** What a title adds that is just like the question. */
const TITLE = 0.7;
const DEFINITION = 1;
const MOST_RARITY = 3.2;
const SHORTEST_PREFIX = 3;
const SHORTEST_MISSPELT = 6;
const MOST_WORDS = 16;

/** Where a question names no runtime, it is most likely about this one. */
const USUAL_RUNTIME = "claude-code";
const EVENT = /^runtimes\/[^/]+\/[^/]+\/$/;
/** Of a notebook in the tutorial. */
const NUMBER = /^\d\.\d+ /;
const GLOSSARY = /^reference\/glossary\/#/;
const FIELD = /^reference\/fields\/#/;

/** Each entry's score for one word, or one pair of words. */
type Scores = Map<Entry, number>;

export class Search {
  private readonly index: MiniSearch;
  private readonly pages = new Map<Entry, Entry[]>();
  private readonly titleTerms = new Map<Entry, string[]>();
  private readonly runtimes = new Set<string>();

  constructor(private readonly entries: Entry[]) {
    let sections: Entry[] = [];
    for (const entry of entries) {
      if (entry.location.includes("#")) sections.push(entry);
      else this.pages.set(entry, (sections = []));
      this.titleTerms.set(entry, termsOf(entry.title.replace(NUMBER, "")));
      if (EVENT.test(entry.location)) this.runtimes.add(folderOf(entry));
    }
    this.index = new MiniSearch({
      fields: Object.keys(FIELDS),
      tokenize: termsAndPairsOf,
      processTerm: (term) => term,
      searchOptions: { boost: FIELDS, tokenize: (term) => [term] },
    });
    // The ids are the entries' places in the list.
    let id = 0;
    for (const [page, sections] of this.pages) {
      const all = [page, ...sections];
      const title = page.title.replace(NUMBER, "");
      this.index.add({
        id: id++,
        title,
        opening: `${page.summary}\n${page.text.split("\n", 1)[0]}`,
        headings: sections.map((section) => section.title).join("\n"),
        body: all.map((entry) => entry.text).join("\n"),
        code: page.code,
      });
      for (const { title: heading, text, code } of sections) {
        this.index.add({ id: id++, heading, text, code, pageTitle: title });
      }
    }
  }

  /** The pages that answer a question, the best first, and the terms that were found. */
  find(question: string): { results: Result[]; terms: Set<string> } {
    const terms = new Set<string>();
    const scores = this.scores(question, terms);
    const named = this.runtimesIn(question);

    const results: Result[] = [];
    for (const [page, sections] of this.pages) {
      const weight = page.boost * this.runtimeWeight(page, named);
      const hit = (entry: Entry) => ({
        entry,
        score: weight * ((scores.get(entry) ?? 0) + nameBonus(entry, question)),
      });
      const own = hit(page);
      const hits = sections.map(hit).filter(({ score }) => score > 0);
      hits.sort(byScore);
      const best = hits[0]?.score ?? 0;
      const score = Math.max(own.score, best) + 0.3 * Math.min(own.score, best);
      if (score > 0) results.push({ page: own, sections: hits, score });
    }
    return { results: withFewerEvents(results), terms };
  }

  /** Each entry's score. The terms that count are added to `found`. */
  private scores(question: string, found: Set<string>): Scores {
    const terms = termsOfQuestion(question).slice(0, MOST_WORDS);
    const sums: Scores = new Map();
    const covered: Scores = new Map();
    let whole = 0;

    for (const term of new Set(terms)) {
      const matches = this.wordMatches(term, found);
      if (!matches.size) this.guess(matches, term, term === terms.at(-1), found);
      const rarity = this.rarity(matches);
      whole += rarity;
      for (const [entry, strength] of matches) {
        add(sums, entry, rarity * strength);
        add(covered, entry, rarity);
      }
    }
    for (const [place, second] of terms.entries()) {
      const first = terms[place - 1];
      if (!first) continue;
      const matches = this.pairMatches(first, second);
      const rarity = this.rarity(matches);
      for (const [entry, strength] of matches) add(sums, entry, NEIGHBOURS * rarity * strength);
    }
    // An entry with all of the words beats one that says much about a few.
    for (const [entry, sum] of sums) {
      const share = whole && (covered.get(entry) ?? 0) / whole;
      const likeness = this.titleLikeness(entry, terms);
      const score = sum * (1 - COVERAGE + COVERAGE * share) * (1 + TITLE * likeness);
      // Without its small words, "what is a hook" is a term of the glossary.
      const defines = likeness === 1 && GLOSSARY.test(entry.location);
      sums.set(entry, defines ? score + DEFINITION : score);
    }
    return sums;
  }

  /** 1 if the title and the question have the same words, 0 if they have none in common. */
  private titleLikeness(entry: Entry, terms: string[]): number {
    const title = this.titleTerms.get(entry) ?? [];
    const shared = title.filter((term) => terms.includes(term)).length;
    return shared && Math.min(shared ** 2 / (title.length * terms.length), 1);
  }

  /** It has a limit, since the rarest word of a question is often beside its point. */
  private rarity(matches: Scores): number {
    return matches.size && Math.min(Math.log(1 + this.entries.length / matches.size), MOST_RARITY);
  }

  private wordMatches(term: string, found: Set<string>): Scores {
    const matches: Scores = new Map();
    this.keepBest(matches, this.index.search(term), 1);
    found.add(term);
    for (const synonym of synonymsOf(term)) {
      this.keepBest(matches, this.index.search(synonym), SYNONYM);
    }
    return matches;
  }

  /** For a word that no page has. It may be misspelt or, at the question's end, unfinished. */
  private guess(matches: Scores, term: string, last: boolean, found: Set<string>): void {
    const prefix = last && term.length >= SHORTEST_PREFIX;
    const fuzzy = term.length >= SHORTEST_MISSPELT && 1;
    const guesses = this.index.search(term, { prefix, fuzzy });
    this.keepBest(matches, guesses, 1);
    for (const guess of guesses) for (const each of guess.terms) found.add(each);
  }

  private pairMatches(first: string, second: string): Scores {
    const matches: Scores = new Map();
    this.keepBest(matches, this.index.search(pair(first, second)), 1);
    this.keepBest(matches, this.index.search(first + second), 1); // "time out" for "timeout"
    const others = [
      ...synonymsOf(first).map((synonym) => pair(synonym, second)),
      ...synonymsOf(second).map((synonym) => pair(first, synonym)),
    ];
    for (const other of others) this.keepBest(matches, this.index.search(other), SYNONYM);
    return matches;
  }

  /** Of a word and its synonyms, only the strongest match counts. A strength is below 1. */
  private keepBest(matches: Scores, results: SearchResult[], weight: number): void {
    for (const { id, score } of results) {
      const entry = this.entries[id];
      const strength = (weight * score) / (score + HALF_STRENGTH);
      if (entry) matches.set(entry, Math.max(matches.get(entry) ?? 0, strength));
    }
  }

  /** "gemini" names both of Gemini's runtimes. */
  private runtimesIn(question: string): string[] {
    const terms = termsOf(question);
    return [...this.runtimes].filter((name) => terms.includes(termsOf(name)[0] ?? ""));
  }

  private runtimeWeight(page: Entry, named: string[]): number {
    const runtime = folderOf(page);
    if (!page.location.startsWith("runtimes/") || !this.runtimes.has(runtime)) return 1;
    if (named.length) return named.includes(runtime) ? 1 : 0.4;
    return runtime === USUAL_RUNTIME ? 1 : 0.7;
  }
}

function folderOf(entry: Entry): string {
  return entry.location.split("/")[1] ?? "";
}

function add(scores: Scores, entry: Entry, score: number): void {
  scores.set(entry, (scores.get(entry) ?? 0) + score);
}

function byScore(a: { score: number }, b: { score: number }): number {
  return b.score - a.score;
}

/** Puts a field or an event first if its name is the whole question. */
function nameBonus(entry: Entry, question: string): number {
  if (!FIELD.test(entry.location) && !EVENT.test(entry.location)) return 0;
  // An event's title ends with its runtime: "Stop (Codex)".
  const name = entry.title.replace(/ \(.*\)$/, "");
  const asked = question.trim().replace(/^[$`"']+|[`"']+$/g, "");
  if (name === asked) return 1000;
  if (name.toLowerCase() === asked.toLowerCase()) return 100;
  // "pre tool use" may be the name, or just words.
  return squeezed(name) === squeezed(asked) ? 4 : 0;
}

function squeezed(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

/** Most runtimes have a page for the same event. Each further one counts less, to let others in. */
function withFewerEvents(results: Result[]): Result[] {
  const events = results.filter(({ page }) => EVENT.test(page.entry.location)).sort(byScore);
  for (const [place, result] of events.entries()) result.score *= Math.max(0.8 ** place, 0.5);
  return results.sort(byScore);
}
