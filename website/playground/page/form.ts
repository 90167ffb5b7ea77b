/** The form that says what to fire. */

import { runtimeOf } from "./catalog";
import { button, byId, type Child, el, fill, labelled, select, textarea } from "./dom";
import type { Runtime } from "./protocol";
import type { Store } from "./store";
import type { Field, Form, Kind } from "./work";

/** A file's three kinds share a tab. */
const TABS: [label: string, ...kinds: Kind[]][] = [
  ["Command", "commands"],
  ["File", "read", "write", "edit"],
  ["Prompt", "prompt"],
  ["Stop", "say"],
  ["Any tool", "tool"],
  ["Any event", "event"],
  ["Conversation", "conversation"],
];

const CONVERSATION =
  "- prompt: Publish the fix\n- bash: git push --force\n- say: I could not push.";

function newForm(kind: Kind, runtime: Runtime): Form {
  const [[tool, toolInput] = []] = Object.entries(runtime.tools);
  const events = Object.entries(runtime.events);
  const [event, eventInput] = events.find(([name]) => /start/i.test(name)) ?? events[0] ?? [];
  const fields: Record<Kind, Omit<Form, "kind">> = {
    commands: { text: "git push --force" },
    read: { text: ".env" },
    write: { text: ".env", content: "TOKEN=1" },
    edit: { text: "package.json", old: "1.0.0", new: "2.0.0" },
    prompt: { text: "Deploy this to production" },
    say: { text: "All done." },
    tool: { text: tool, input: toolInput },
    event: { text: event, input: eventInput },
    conversation: { text: CONVERSATION },
  };
  return { kind, ...fields[kind] };
}

export class FireForm {
  readonly #store: Store;
  readonly #fire: () => void;
  /** What was typed under the other tabs. */
  readonly #typed = new Map<Kind, Form>();
  #drawnFor = "";

  constructor(store: Store, fire: () => void) {
    this.#store = store;
    this.#fire = fire;
    store.listen((what) => {
      if (what === "edited" && this.#drawnFor === store.work.runtime) return;
      this.#typed.clear();
      this.#draw();
    });
  }

  #replace(form: Form): void {
    this.#typed.set(this.#store.work.form.kind, this.#store.work.form);
    this.#store.edit({ form });
    this.#draw();
  }

  #switchTo(kind: Kind, changes: Partial<Form> = {}): void {
    const form = this.#typed.get(kind) ?? newForm(kind, runtimeOf(this.#store.work));
    this.#replace({ ...form, ...changes });
  }

  #draw(): void {
    const { form, runtime } = this.#store.work;
    this.#drawnFor = runtime;
    const tabs = TABS.map(([label, ...kinds]) => {
      const isOpen = kinds.includes(form.kind);
      const open = () => isOpen || this.#switchTo(kinds[0] ?? "commands");
      return button(label, open, { key: label, ariaPressed: String(isOpen) });
    });
    const fire = { id: "fire", key: "fire", className: "primary", title: "Ctrl+Enter" };
    fill(
      byId("form"),
      el("div", { className: "kinds", role: "group", ariaLabel: "What to fire" }, ...tabs),
      el(
        "div",
        { className: "fire" },
        el("div", { className: "fields" }, ...this.#fields(form)),
        button("Fire", this.#fire, fire),
      ),
    );
  }

  #fields(form: Form): Child[] {
    const runtime = runtimeOf(this.#store.work);
    switch (form.kind) {
      case "commands":
        return [this.#field("text", "A shell command. Several lines give a table of verdicts.")];
      case "prompt":
        return [this.#field("text", "What the user types")];
      case "say":
        return [this.#field("text", "What the model says as it tries to end its turn")];
      case "conversation":
        return [this.#field("text", "The steps of a scenario, in YAML or JSON")];
      case "tool":
        return [
          this.#examples("Fill in a built-in tool", runtime.tools),
          this.#field("text", "The tool's name, such as mcp__github__create_issue"),
          this.#field("input", "Its input, in JSON"),
        ];
      case "event":
        return [
          this.#examples("Event", runtime.events),
          this.#field("input", "Its own fields, in JSON"),
        ];
      default:
        return this.#fileFields(form.kind);
    }
  }

  #fileFields(kind: Kind): Child[] {
    const actions = ["read", "write", "edit"].map((each): [string, string] => [each, each]);
    const change = (to: string) => this.#switchTo(to as Kind, { text: this.#store.work.form.text });
    return [
      el(
        "div",
        { className: "pair" },
        labelled("Action", select(actions, kind, change, "action")),
        this.#field("text", "Path"),
      ),
      kind === "write" && this.#field("content", "Content"),
      kind === "edit" && this.#field("old", "Old text"),
      kind === "edit" && this.#field("new", "New text"),
    ];
  }

  #examples(label: string, inputs: Record<string, string>): HTMLElement {
    const { kind, text = "" } = this.#store.work.form;
    const names = Object.keys(inputs).map((name): [string, string] => [name, name]);
    const choose = (name: string) => this.#replace({ kind, text: name, input: inputs[name] ?? "" });
    return labelled(label, select(names, text, choose, "example"));
  }

  #field(name: Field, label: string): HTMLElement {
    const area = textarea(this.#store.work.form[name] ?? "", { id: `fire-${name}` });
    if (this.#store.work.form.kind === "commands") area.wrap = "off"; // one line is one command
    area.oninput = () =>
      this.#store.edit({ form: { ...this.#store.work.form, [name]: area.value } });
    return labelled(label, area);
  }
}
