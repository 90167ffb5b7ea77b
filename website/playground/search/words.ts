/** How a text becomes terms. Pages and questions go through the same steps. */

import { stemmer } from "stemmer";

import { IDIOMS, NEGATIONS, SMALL_WORDS, SYNONYMS } from "./vocabulary";

export const WORD = /[\p{L}\p{N}]+(?:[_'’]+[\p{L}\p{N}]+)*/gu;

/** Where the parts of `session_id` and `PreToolUse` meet. */
const JOINT = /_+|(?<=\p{Ll})(?=\p{Lu})/u;

const known = new Map<string, string>();

/** What a word is indexed as. Empty for a small word. */
export function termOf(word: string): string {
  let term = known.get(word);
  if (term === undefined) known.set(word, (term = reduced(word)));
  return term;
}

function reduced(word: string): string {
  const lower = word.toLowerCase().replace("’", "'");
  if (NEGATIONS.has(lower) || lower.endsWith("n't")) return "not";
  const plain = lower.replace(/'.*/, "");
  if (SMALL_WORDS.has(plain)) return "";
  // A name stays whole, so that "block" does not find `blockOnFailure`.
  return stemmer(plain.replaceAll("_", ""));
}

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

export function termsOf(text: string): string[] {
  return wordsOf(text).map(termOf).filter(Boolean);
}

export function termsOfQuestion(question: string): string[] {
  return termsOf(IDIOMS.reduce((text, [idiom, word]) => text.replace(idiom, word), question));
}

export function pair(first: string, second: string): string {
  return `${first} ${second}`;
}

/**
 * The terms, and each two neighbours as one more: "exit 1" is more than "exit" and "1".
 * The parts of a name are neighbours too, so "session start" finds `SessionStart`.
 */
export function termsAndPairsOf(text: string): string[] {
  const found = termsOf(text);
  for (const clause of text.split(/[.,:;?·] |\n/)) {
    const parts = wordsOf(clause).flatMap((word) => word.split(JOINT));
    let previous = "";
    for (const term of parts.map(termOf).filter(Boolean)) {
      if (previous) found.push(pair(previous, term));
      previous = term;
    }
  }
  return found;
}

const groups = SYNONYMS.map(termsOf);

export function synonymsOf(term: string): string[] {
  const all = groups.filter((group) => group.includes(term)).flat();
  return [...new Set(all)].filter((other) => other !== term);
}
