/** Keeps the findings and the result up to date with the work. */

import { button, byId, el, prose } from "./dom";
import { type Engine, Refusal } from "./engine";
import type { Files } from "./files";
import type { Checked, Order, Replies, Row } from "./protocol";
import { Results, waitingToFire } from "./results";
import { showStartMode } from "./start-up";
import type { Store } from "./store";
import type { Supposed, Work } from "./work";

const TYPING_PAUSE_MILLISECONDS = 80;

export class Live {
  readonly #store: Store;
  readonly #engine: Engine;
  readonly #files: Files;
  readonly #results: Results;
  #checked?: Checked;
  #fired?: { work: Work; rows: Row[] };
  /** Counts the changes, so that a reply to older work is dropped. */
  #revision = 0;
  #pause?: number;

  constructor(store: Store, engine: Engine, files: Files) {
    this.#store = store;
    this.#engine = engine;
    this.#files = files;
    this.#results = new Results(store, (row) => {
      if (this.#checked) files.showFindings(this.#checked, row.findings);
    });
    store.listen((what) => {
      if (what === "opened") this.#results.say(el("p", { className: "empty" }, "One moment…"));
      this.#schedule(what === "opened" ? 0 : TYPING_PAUSE_MILLISECONDS);
    });
    byId("stop").onclick = () => this.#stop();
  }

  readonly fire = () => {
    this.#store.mayRun = true;
    this.#schedule(0);
  };

  /** Show what the build has worked out, until the engine can say it itself. */
  showAhead(checked: Checked, fired: Replies["fire"]): void {
    this.#showChecked(checked);
    this.#results.show(fired.rows);
    byId("result").classList.remove("stale");
  }

  /** The work, without answers for commands and hooks that are gone: those may name secrets. */
  workToShare(): Work {
    const { work } = this.#store;
    if (this.#fired?.work !== work) return work;
    const questions = this.#fired.rows.flatMap((row) => row.questions);
    const keys = ["event", "action", "step", "nth"] as const;
    const isInUse = (each: Supposed) =>
      questions.some(({ supposed }) => keys.every((key) => supposed?.[key] === each[key]));
    return { ...work, supposed: work.supposed.filter(isInUse) };
  }

  #abandon(): void {
    this.#revision += 1;
    clearTimeout(this.#pause);
    void this.#engine.cancelHook().catch(() => {}); // a failed download is reported elsewhere
  }

  #schedule(milliseconds: number): void {
    this.#abandon();
    byId("result").ariaBusy = "true";
    byId("result").classList.add("stale");
    byId("findings").classList.add("stale");
    this.#pause = window.setTimeout(() => this.#update(), milliseconds);
  }

  #stop(): void {
    this.#abandon();
    this.#store.mayRun = false;
    const again = button("Fire again", this.fire, { className: "primary" });
    this.#results.say(el("div", { className: "empty" }, el("p", {}, "You stopped it."), again));
    this.#settle();
    again.focus();
  }

  #settle(): void {
    byId("result").ariaBusy = "false";
    byId("result").classList.remove("stale");
    byId("findings").classList.remove("stale");
    byId("stage").textContent = "";
    byId("stop").hidden = true;
  }

  #showChecked(checked: Checked): void {
    this.#checked = checked;
    showStartMode(checked.mode);
    this.#files.showFindings(checked);
    byId("findings").classList.remove("stale");
  }

  async #update(): Promise<void> {
    const { work } = this.#store;
    const revision = this.#revision;
    const isCurrent = () => revision === this.#revision;
    let heldBack = "";
    let isChecked = false;

    const mayRun = (order: Order) => {
      if (!isCurrent()) return false;
      if (!this.#store.mayRun) heldBack = order.name;
      else this.#showRunning(order);
      return this.#store.mayRun;
    };

    try {
      const checked = await this.#engine.ask({ ask: "check", work }, undefined, isCurrent);
      if (!checked || !isCurrent()) return;
      this.#showChecked(checked);
      isChecked = true;
      const fired = await this.#engine.ask({ ask: "fire", work }, mayRun, isCurrent);
      if (!fired || !isCurrent()) return;
      this.#fired = { work, rows: fired.rows };
      this.#results.show(fired.rows);
    } catch (error) {
      if (!isCurrent()) return;
      if (!isChecked) this.#files.showProblem(problem(error));
      this.#results.say(heldBack ? waitingToFire(heldBack, this.fire) : problem(error));
    }
    this.#settle();
  }

  #showRunning({ name, seconds }: Order): void {
    byId("stage").textContent = `Running ${name}, for up to ${seconds} s…`;
    byId("stop").hidden = false;
  }
}

function problem(error: unknown): HTMLElement {
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof Refusal)
    return el("p", { className: "notice bad" }, el("span", {}, ...prose(message)));
  return el(
    "div",
    { className: "notice bad" },
    el(
      "div",
      {},
      "The engine did not answer, so nothing is known.",
      el("pre", {}, message.slice(-1500)),
    ),
  );
}
