/** What passes between the page, the engine's worker, and the frame in which hooks run. */

import type { Supposed, Work } from "./work";

// The engine's replies. `browser/service.py` writes them.

export interface Finding {
  code: string;
  severity: "error" | "warning" | "note";
  message: string;
  fix: string;
  file: string;
  line: number | null;
  page: string;
  /** The fix as a file's whole text, if it is an edit that the engine has tried. */
  edit: { file: string; before: string; after: string } | null;
}

export interface Checked {
  findings: Finding[];
  mode: string | null;
  hooks: number;
  rules: number;
  /** The files that each hook runs. */
  scripts: { event: string; action: string; file: string }[];
  /** The scripts that hooks name, and that are not among the files. */
  missing: string[];
  atHome: string;
}

export type Answer = Pick<Supposed, "ending" | "code" | "stdout" | "stderr">;

/** An answer to offer. `line` says where the script gives it, if it was read there. */
export type Choice = Answer & { label: string; line: string };

/** One run of a hook that only the reader can answer for. */
export interface Question {
  name: string;
  event: string;
  action: string;
  nth: number;
  why: string;
  job: "Command" | "Request" | "McpCall" | "Question";
  choices: Choice[];
  supposed: Supposed | null;
}

export interface Row {
  key: string;
  verdict: string;
  headline: string;
  tone: string;
  why: string;
  isSupposed: boolean;
  calls: { outcome: string | null; asked: boolean }[];
  /** The trace, as in a notebook. The engine has escaped all text in it. */
  html: string;
  findings: Finding[];
  questions: Question[];
  atHome: string;
}

export interface Replies {
  check: Checked;
  fire: { rows: Row[] };
  pack: { files: Work["files"] };
  scenario: { scenario: object };
}

export interface Request<Ask extends keyof Replies = keyof Replies> {
  ask: Ask;
  work: Work;
  /** The pack to add. */
  name?: string;
  /** False leaves out the HTML of a fire, which is nearly half of its time. */
  draw?: boolean;
}

// Running a Python hook

/** The part of `Order`, in `browser/host.py`, that JavaScript reads. */
export interface Order {
  name: string;
  stdin: string;
  seconds: number;
}

export interface HookReply {
  status: "finished" | "timed out" | "cancelled";
  /** What it needs that a browser lacks, in words that follow "It". Empty if nothing. */
  needs: string;
  /** It started another Python. */
  child: boolean;
  /** Its sleeps alone used up its timeout. */
  overslept: boolean;
  stdout: string;
  stderr: string;
  duration: number;
  /** With `tree`, the files afterwards, this is there if it finished. */
  code?: number;
}

export const NO_REPLY: HookReply = {
  status: "cancelled",
  needs: "",
  child: false,
  overslept: false,
  stdout: "",
  stderr: "",
  duration: 0,
};

// Messages

/** What is downloaded. The names are those of the files in `engine/`. */
export type Asset =
  | "python.wasm"
  | "stdlib.zip"
  | "engine.bin"
  | "tree-sitter.wasm"
  | "bash.wasm"
  | "hook.bin"
  | "hook-worker.js";
export type Assets = Record<Asset, ArrayBuffer>;

export type ToEngine =
  | { kind: "start"; assets: Assets; site: string }
  | { kind: "request"; text: string }
  | { kind: "hook ended"; text: string };

export type FromEngine =
  | { kind: "reply"; text: string }
  | { kind: "run hook"; text: string }
  | { kind: "broke"; text: string };

export type ToFrame =
  { kind: "start"; assets: Assets } | { kind: "run"; order: string } | { kind: "cancel" };

/** Without a `snapshot`, the worker makes one. */
export type ToHookWorker =
  | {
      kind: "start";
      python: WebAssembly.Module;
      stdlib: ArrayBuffer;
      code: ArrayBuffer;
      snapshot?: Uint8Array;
    }
  | { kind: "run"; order: string };

export type FromHookWorker =
  | { kind: "ready"; snapshot?: Uint8Array }
  | { kind: "stdout" | "stderr"; bytes: Uint8Array }
  | { kind: "needs" | "child" | "overslept" | "done" | "broke"; text: string };

// What the build writes into the page. `catalog.py` makes it.

export interface Option {
  name: string;
  meaning: string;
  choices: string[];
  isFlag: boolean;
}

export interface Runtime {
  name: string;
  title: string;
  settingsFiles: string[];
  scriptFolder: string;
  /** The first option, if it has choices, is the mode. */
  options: Option[];
  /** Example inputs as JSON text, by name. */
  tools: Record<string, string>;
  events: Record<string, string>;
}

export interface Catalog {
  runtimes: Runtime[];
  examples: { title: string; work: Work }[];
  packs: Record<string, string>;
  /** What the engine says of the first example. */
  opening: { check: Checked; fire: Replies["fire"] };
  /** Each download's size in bytes, and a digest of them all. */
  sizes: Record<Asset, number>;
  build: string;
}
