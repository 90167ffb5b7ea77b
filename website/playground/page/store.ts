/** The work that is open, and the earlier ones that this browser keeps. */

import { notify } from "./dom";
import { toFragment } from "./link";
import { isWork, type Work } from "./work";

const PREFIX = "workbench-try/1/";
const THIS_TAB = "workbench-try/open";
const MOST_KEPT = 20;

export interface Saved {
  id: string;
  time: number;
  work: Work;
}

/** The latest first. Each has its own entry, so that no link and no other tab overwrites it. */
export function savedWork(): Saved[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    const every: Saved[] = keys.map((key) => JSON.parse(localStorage[key]));
    return every.filter((each) => isWork(each.work)).sort((a, b) => b.time - a.time);
  } catch {
    return []; // storage is switched off
  }
}

/** What this tab had open before a reload, or else the latest work. */
export function lastOpen(): Saved | undefined {
  const saved = savedWork();
  return saved.find((each) => each.id === sessionStorage.getItem(THIS_TAB)) ?? saved[0];
}

/** `opened`: all is new. `edited`: a part has changed. */
type Listener = (what: "opened" | "edited") => void;

export class Store {
  work: Work;
  /** Its files are those of one of our examples. */
  isExample = true;
  /** Python hooks may run. That takes a press of Fire, unless the work is an example of ours. */
  mayRun = true;
  #id = "";
  readonly #listeners: Listener[] = [];

  constructor(work: Work) {
    this.work = work;
  }

  listen(listener: Listener): void {
    this.#listeners.push(listener);
  }

  open(work: Work, from: "example" | "link" | "storage"): void {
    this.isExample = from === "example";
    this.work = work;
    this.mayRun = from === "example";
    this.#id = ""; // an edit is saved beside what was opened, which another tab may have open too
    this.#tell("opened");
  }

  /** Open what the reader has picked. A reload shows an example through its link. */
  pick(work: Work, from: "example" | "storage"): void {
    this.open(work, from);
    if (from === "storage") return this.edit({});
    history.replaceState(null, "", `#${toFragment(work)}`);
  }

  /** Go on with what this tab had open. */
  resume(saved: Saved): void {
    this.open(saved.work, "storage");
    if (saved.id === sessionStorage.getItem(THIS_TAB)) this.#id = saved.id;
  }

  edit(changes: Partial<Work>): void {
    this.work = { ...this.work, ...changes };
    this.isExample &&= !changes.files;
    if (this.#save()) history.replaceState(null, "", location.pathname); // its link is out of date
    this.#tell("edited");
  }

  #save(): boolean {
    try {
      if (!this.#id) {
        for (const old of savedWork().slice(MOST_KEPT - 1))
          localStorage.removeItem(PREFIX + old.id);
        this.#id = Math.random().toString(36).slice(2);
      }
      const saved: Saved = { id: this.#id, time: Date.now(), work: this.work };
      localStorage.setItem(PREFIX + this.#id, JSON.stringify(saved));
      sessionStorage.setItem(THIS_TAB, this.#id);
      return true;
    } catch {
      notify("bad", "This browser does not keep your work. Copy a link before you reload.");
      return false;
    }
  }

  #tell(what: "opened" | "edited"): void {
    for (const listener of this.#listeners) listener(what);
  }
}

export function forgetSavedWork(): void {
  for (const { id } of savedWork()) localStorage.removeItem(PREFIX + id);
}
