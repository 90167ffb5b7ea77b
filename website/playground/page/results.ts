/** What happened: a table of verdicts, the questions about one row, and its trace. */

import { button, byId, type Child, el, fill, prose } from "./dom";
import type { Row } from "./protocol";
import { questionCards } from "./questions";
import type { Store } from "./store";

export class Results {
  readonly #store: Store;
  readonly #onSelect: (row: Row) => void;
  #selected = "";

  constructor(store: Store, onSelect: (row: Row) => void) {
    this.#store = store;
    this.#onSelect = onSelect;
  }

  /** A message in place of a result. */
  say(...message: Child[]): void {
    fill(byId("result"), ...message);
  }

  show(rows: Row[]): void {
    const row = rows.find((each) => each.key === this.#selected) ?? rows[0];
    if (!row) return this.say(el("p", { className: "empty" }, "Type a command above."));
    // The only markup that is not built here. The engine's templates escape all text.
    const trace = el("div", { id: "trace", innerHTML: row.html });
    const isIncomplete = row.questions.length > 0 || row.verdict === "unknown";
    fill(
      byId("result"),
      rows.length > 1 && this.#table(rows, row),
      ...questionCards(this.#store, row),
      trace,
      el(
        "details",
        { className: "at-home", key: "at home", open: isIncomplete },
        el("summary", {}, "Run this on your own machine, where every hook runs"),
        el(
          "p",
          {},
          el("a", { href: "../guide/install/" }, "Install the workbench"),
          ...prose(", download the files, and in the folder `project` run:"),
        ),
        el("pre", {}, row.atHome),
      ),
    );
    this.#onSelect(row);
  }

  #table(rows: Row[], selected: Row): HTMLElement {
    const lines = rows.map((row) => {
      const select = () => {
        this.#selected = row.key;
        this.show(rows);
      };
      const pressed = { key: `row ${row.key}`, ariaPressed: String(row === selected) };
      return el(
        "tr",
        { className: row === selected ? "selected" : "", onclick: select },
        el("td", {}, el("button", pressed, el("code", {}, row.key))),
        el(
          "td",
          {},
          el("span", { className: `badge ${row.tone}` }, row.headline),
          row.isSupposed && el("span", { className: "badge info" }, "supposed"),
        ),
        el("td", { className: "soft" }, ...prose(row.why)),
      );
    });
    const heads = ["Command", "Verdict", "Why"].map((head) => el("th", {}, head));
    return el(
      "table",
      { id: "verdicts" },
      el("thead", {}, el("tr", {}, ...heads)),
      el("tbody", {}, ...lines),
    );
  }
}

export const waitingToFire = (hook: string, fire: () => void): HTMLElement =>
  el(
    "div",
    { className: "empty" },
    el("p", {}, "This would run the Python hook ", el("code", {}, hook), "."),
    el("p", {}, "It runs only when you say so, cut off from this page and the network."),
    button("Fire", fire, { className: "primary", key: "fire" }),
  );
