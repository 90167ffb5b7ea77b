/** The few lines of a result. Titles and texts are HTML, with no tags. */

import { termOf, termsOf, WORD, wordsOf } from "./words";

const LENGTH = 180;
const ENTITY_OR_WORD = new RegExp(`&\\w+;|${WORD.source}`, "gu");

/** The text from the sentence that has most of the terms. Of equal ones, the first. */
export function excerpt(text: string, terms: Set<string>): string {
  const sentences = text.split(/(?<=[.?]) (?=\p{Lu})|\n/u);
  const counts = sentences.map((each) => new Set(termsOf(each).filter((t) => terms.has(t))).size);
  return opening(sentences.slice(counts.indexOf(Math.max(...counts))).join(" "));
}

export function opening(text: string): string {
  if (text.length <= LENGTH) return text;
  return `${text.slice(0, LENGTH).replace(/\s+\S*$/, "")} …`;
}

export function marked(html: string, terms: Set<string>): string {
  return html.replace(ENTITY_OR_WORD, (word) =>
    terms.has(termOf(word)) ? `<mark>${word}</mark>` : word,
  );
}

/** The question's words that the opened page should mark. It would mark "rm" in "format" too. */
export function wordsToMark(question: string): string[] {
  return wordsOf(question).filter((word) => word.length > 3 && termOf(word));
}
