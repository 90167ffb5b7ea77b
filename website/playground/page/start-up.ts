/** How the agent is started: the runtime, its mode, and its other options. */

import { catalog, firstExample, runtimeOf } from "./catalog";
import { byId, el, fill, labelled, select, textarea } from "./dom";
import type { Option } from "./protocol";
import type { Store } from "./store";

/** `mode` is the one in which the engine says that the session starts. */
export function showStartMode(mode: string | null): void {
  const unset = byId("start").querySelector<HTMLSelectElement>("[data-key=mode]")?.options[0];
  if (unset) unset.text = mode && unset.selected ? `${mode} (not set)` : UNSET;
}

const UNSET = "not set";

export function drawStartUp(store: Store): void {
  const { work } = store;
  const { options } = runtimeOf(work);
  const mode = options[0]?.choices.length ? options[0] : undefined;
  const others = options.filter((option) => option !== mode);

  function changeRuntime(runtime: string) {
    if (store.isExample) return store.pick(firstExample(runtime), "example");
    store.edit({ runtime, options: {} });
    drawStartUp(store);
  }

  const env = textarea(
    Object.entries(work.env)
      .map(([name, value]) => `${name}=${value}`)
      .join("\n"),
    { placeholder: "NAME=value", oninput: () => store.edit({ env: variablesIn(env.value) }) },
  );
  const terminal = el("input", { type: "checkbox", checked: work.terminal });
  terminal.onchange = () => store.edit({ terminal: terminal.checked });
  const set = others.filter((option) => option.name in work.options).length;
  const count = set + Object.keys(work.env).length + Number(!work.terminal);
  const runtimes = catalog.runtimes.map((each): [string, string] => [each.name, each.title]);

  fill(
    byId("start"),
    labelled("Runtime", select(runtimes, work.runtime, changeRuntime, "runtime")),
    mode && labelled("Mode", control(store, mode, "mode")),
    el(
      "details",
      { key: "options" },
      el("summary", {}, count ? `More options (${count} set)` : "More options"),
      el(
        "div",
        { className: "options" },
        ...others.map((option) => {
          const field = labelled(option.name, control(store, option, option.name));
          field.append(el("small", {}, option.meaning));
          return field;
        }),
        labelled("Environment variables", env),
        el("label", {}, terminal, " Start as a terminal session does, and not as a scenario file"),
      ),
    ),
  );
}

function control(store: Store, { name, choices, isFlag }: Option, key: string): HTMLElement {
  const value = store.work.options[name];
  const shown = typeof value === "string" ? value : (JSON.stringify(value) ?? "");

  function set(text: string) {
    const others = Object.entries(store.work.options).filter(([each]) => each !== name);
    const own = text ? [[name, choices.includes(text) ? text : valueOf(text)]] : [];
    store.edit({ options: Object.fromEntries([...others, ...own]) });
  }

  const offered = isFlag ? ["true", "false"] : choices;
  if (offered.length) {
    const entries = offered.map((each): [string, string] => [each, each]);
    return select([["", UNSET], ...entries], shown, set, key);
  }
  const input = el("input", { value: shown, placeholder: UNSET, spellcheck: false });
  input.oninput = () => set(input.value);
  return input;
}

/** As `--option` reads a value: as JSON, or else as text. */
function valueOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function variablesIn(text: string): Record<string, string> {
  return Object.fromEntries([...text.matchAll(/^([^=\n]+)=(.*)$/gm)].map((line) => line.slice(1)));
}
