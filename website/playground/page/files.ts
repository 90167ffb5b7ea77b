/** The files: their tabs, the editor, and the findings below it. */

import { firstExample, runtimeOf } from "./catalog";
import { button, byId, type Child, clearNotice, counted, el, fill, notify, prose } from "./dom";
import { Editor } from "./editor";
import type { Checked, Finding } from "./protocol";
import type { Store } from "./store";
import type { Supposed } from "./work";

const TONES = { error: "bad", warning: "warn", note: "info" };

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export const isFileName = (name: string) =>
  name.split("/").every((part) => !["", ".", ".."].includes(part) && !/[\\\0]/.test(part));

function notChecked({ atHome }: Checked): HTMLElement {
  const text = "Not checked here: whether your machine has the programs that hooks start. ";
  return el("p", { className: "caveat" }, text, "For that, run ", el("code", {}, atHome), ".");
}

export class Files {
  readonly #store: Store;
  readonly #editor: Editor;
  #name = "";
  #checked?: Checked;
  #findings: Finding[] = [];

  constructor(store: Store) {
    this.#store = store;
    this.#editor = new Editor(byId("editor"), (text) => {
      if (text !== this.#text) this.write({ [this.#name]: text });
    });
    byId("remove").onclick = () => this.#undoable(`Removed ${this.#name}.`, { [this.#name]: null });
    byId("file-name").onchange = () =>
      this.#rename(byId<HTMLInputElement>("file-name").value.trim());
    store.listen((what) => {
      if (what === "opened") {
        this.#editor.forget();
        this.#name = "";
        this.#checked = undefined;
        this.#findings = [];
        fill(byId("findings"));
      }
      this.#draw();
    });
  }

  has(name: string): boolean {
    return Object.hasOwn(this.#store.work.files, name);
  }

  get #text(): string {
    return this.has(this.#name) ? (this.#store.work.files[this.#name] ?? "") : "";
  }

  /** Write files, or with null remove them. What was supposed of a changed script is asked again. */
  write(edits: Record<string, string | null>): void {
    const { files, supposed } = this.#store.work;
    const changed = this.#checked?.scripts.filter(({ file }) => Object.hasOwn(edits, file));
    // Until the first check it is not known whose script this is.
    const isStale = ({ event, action }: Supposed) =>
      changed?.some((hook) => hook.event === event && hook.action === action) ?? true;
    const kept = Object.entries({ ...files, ...edits }).filter(([, text]) => text !== null);
    this.#store.edit({
      files: Object.fromEntries(kept) as typeof files,
      supposed: supposed.filter((each) => !isStale(each)),
    });
  }

  /** As `write`, and say so, with a way back. */
  #undoable(message: string, edits: Record<string, string | null>): void {
    const { files } = this.#store.work;
    const before = Object.keys(edits).map((name) => [name, this.has(name) ? files[name] : null]);
    this.write(edits);
    const undo = () => {
      this.write(Object.fromEntries(before));
      clearNotice();
    };
    notify("info", `${message} `, button("Undo", undo));
  }

  /** Add or replace files, and show the first. */
  add(message: string, files: Record<string, string>): void {
    this.#undoable(message, files);
    this.show(Object.keys(files)[0] ?? this.#name);
  }

  show(name: string, line?: number | null): void {
    this.#name = name;
    this.#draw();
    this.#editor.mark(this.#findings, this.#apply);
    if (line !== undefined) this.#editor.goTo(line);
  }

  #rename(name: string): void {
    if (!isFileName(name) || this.has(name)) {
      const cause = this.has(name) ? "There is a file of that name." : "That is no file's path.";
      notify("bad", `${cause} Give a path inside the project, or one that starts with ~/.`);
      return this.#draw();
    }
    const edits = { [this.#name]: null, [name]: this.#text };
    this.#name = name;
    this.write(edits);
  }

  readonly #apply = ({ code, edit }: Finding) => {
    if (!edit) return;
    if (this.#store.work.files[edit.file] !== edit.before) {
      return notify("bad", `${edit.file} has changed since this fix was tried.`);
    }
    this.#undoable(`Applied the fix for ${code}.`, { [edit.file]: edit.after });
    const [before, after] = [edit.before.split("\n"), edit.after.split("\n")];
    this.show(edit.file, after.findIndex((line, index) => line !== before[index]) + 1);
  };

  #draw(): void {
    const names = Object.keys(this.#store.work.files);
    // With no file at all, typing makes the runtime's settings file.
    const [settings = ""] = runtimeOf(this.#store.work).settingsFiles;
    if (!this.has(this.#name)) this.#name = names[0] ?? settings;
    this.#editor.show(this.#name, this.#text);
    byId<HTMLInputElement>("file-name").value = this.#name;
    fill(byId("tabs"), ...names.map((name) => this.#tab(name, names)));
  }

  #tab(name: string, names: string[]): HTMLElement {
    const isAmbiguous = names.some((other) => other !== name && baseName(other) === baseName(name));
    const tab = button(isAmbiguous ? name : baseName(name), () => this.show(name), {
      key: name,
      title: name,
      ariaPressed: String(name === this.#name),
    });
    const worst = this.#findings.find((finding) => finding.file === name);
    if (worst) {
      const dot = { className: `dot ${TONES[worst.severity]}`, role: "img" };
      tab.append(el("span", { ...dot, ariaLabel: `(${worst.severity})` }));
    }
    return tab;
  }

  /** A fire adds what its runs showed. Some findings come only from the check. */
  showFindings(checked: Checked, ofFire: Finding[] = []): void {
    const isNew = ({ code, message }: Finding) =>
      !checked.findings.some((known) => known.code === code && known.message === message);
    const rank = (finding: Finding) => Object.keys(TONES).indexOf(finding.severity);
    const findings = [...checked.findings, ...ofFire.filter(isNew)].sort(
      (a, b) => rank(a) - rank(b),
    );
    this.#checked = checked;
    this.#findings = findings;
    this.show(this.#name);
    fill(
      byId("findings"),
      this.#missing(checked),
      this.#summary(checked),
      ...findings.map((each) => this.#card(each)),
      checked.hooks > 0 && notChecked(checked),
    );
  }

  /** The check itself failed, so nothing is known. */
  showProblem(problem: Child): void {
    this.#findings = [];
    this.show(this.#name);
    fill(byId("findings"), problem);
  }

  #missing({ missing }: Checked): Child {
    const buttons = missing.map((name) =>
      button(`Add ${baseName(name)}`, () => {
        if (!this.has(name)) this.write({ [name]: "" });
        this.show(name, null);
      }),
    );
    const text = "These hooks run scripts that are not here. Paste them, or drop them on the page.";
    const choices = el("div", { className: "choices" }, el("div", {}, ...buttons));
    return (
      missing.length > 0 && el("div", { className: "question info" }, el("p", {}, text), choices)
    );
  }

  #summary({ hooks, rules }: Checked): HTMLElement {
    const runtime = runtimeOf(this.#store.work);
    if (!hooks && !rules && !this.#findings.some((each) => each.severity === "error")) {
      const example = () => this.#store.pick(firstExample(runtime.name), "example");
      const where = `It reads \`${runtime.settingsFiles[0]}\`. `;
      const nothing = prose(`${runtime.title} finds no hooks or rules here. ${where}`);
      return el("p", { className: "summary" }, ...nothing, button("Open an example", example));
    }
    const count = this.#findings.length;
    const read = [hooks && counted(hooks, "hook"), rules && counted(rules, "rule")].filter(Boolean);
    const found = count ? counted(count, "finding") : "✓ No findings";
    return el(
      "p",
      { className: "summary" },
      el("b", { className: count ? "" : "good" }, found),
      read.length > 0 && ` in ${read.join(" and ")}.`,
    );
  }

  #card(finding: Finding): HTMLElement {
    const { code, severity, file, line } = finding;
    const [advice = "", ...corrected] = finding.fix.split("\n");
    const place = line ? `${baseName(file)}:${line}` : baseName(file);
    const key = `${code} ${file} ${line}`;
    return el(
      "div",
      { className: `finding ${TONES[severity]}` },
      el(
        "div",
        { className: "head" },
        el("span", { className: "badge" }, severity),
        el("a", { href: `../${finding.page}` }, code),
        this.has(file) && button(place, () => this.show(file, line), { className: "quiet", key }),
      ),
      el("p", {}, ...prose(finding.message)),
      advice && el("p", {}, el("b", {}, "Fix: "), ...prose(advice)),
      corrected.length > 0 && el("pre", {}, corrected.join("\n")),
      finding.edit && button("Apply", () => this.#apply(finding), { className: "apply" }),
    );
  }
}
