/** What the reader has entered. `browser/work.py` has the same shape, and says what each part is. */

export interface Supposed {
  event: string;
  action: string;
  step: string | null;
  nth: number | null;
  ending: "exit" | "hang" | "unreachable";
  code: number;
  stdout: string;
  stderr: string;
}

export const KINDS = [
  "commands",
  "read",
  "write",
  "edit",
  "prompt",
  "say",
  "tool",
  "event",
  "conversation",
] as const;
export type Kind = (typeof KINDS)[number];
export type Field = "text" | "content" | "old" | "new" | "input";
export type Form = { kind: Kind } & Partial<Record<Field, string>>;

export interface Work {
  runtime: string;
  files: Record<string, string>;
  form: Form;
  options: Record<string, unknown>;
  env: Record<string, string>;
  terminal: boolean;
  supposed: Supposed[];
}

type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === "string";
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const isTexts: Test = (value) => isObject(value) && Object.values(value).every(isText);

function hasExactly(value: unknown, tests: Record<string, Test>): boolean {
  if (!isObject(value) || Object.keys(value).length !== Object.keys(tests).length) return false;
  return Object.entries(tests).every(([key, test]) => test(value[key]));
}

const isSupposed: Test = (value) =>
  hasExactly(value, {
    event: isText,
    action: isText,
    step: (step) => step === null || isText(step),
    nth: (nth) => nth === null || Number.isInteger(nth),
    ending: (ending) => ending === "exit" || ending === "hang" || ending === "unreachable",
    code: Number.isSafeInteger,
    stdout: isText,
    stderr: isText,
  });

/** A link or a store can hold anything. */
export function isWork(value: unknown): value is Work {
  return hasExactly(value, {
    runtime: isText,
    files: isTexts,
    form: (form) => isTexts(form) && KINDS.includes((form as Form).kind),
    options: isObject,
    env: isTexts,
    terminal: (terminal) => typeof terminal === "boolean",
    supposed: (supposed) => Array.isArray(supposed) && supposed.every(isSupposed),
  });
}
