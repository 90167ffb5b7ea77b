/** Ways to add files: a new one, a guard pack, or the reader's own, chosen or dropped. */

import { catalog, runtimeOf } from "./catalog";
import { button, byId, counted, el, fill, notify, prose } from "./dom";
import type { Engine } from "./engine";
import { baseName, type Files } from "./files";
import type { Store } from "./store";

const MOST_FILES = 200;
const MOST_BYTES = 500_000;
const NOT_SETTINGS = [".git", ".venv", "node_modules", "__pycache__"];

const SCRIPTS = {
  "hook.py": "#!/usr/bin/env python3\nimport json\nimport sys\n\npayload = json.load(sys.stdin)\n",
  "hook.sh": "#!/bin/sh\npayload=$(cat)\n",
};

export function setUpAdding(store: Store, files: Files, engine: Engine): void {
  const dialog = byId<HTMLDialogElement>("add");
  const choice = (title: string, text: string, add: () => void) => {
    const choose = () => {
      dialog.close();
      add();
    };
    const element = button(el("b", {}, title), choose, { className: "entry" });
    element.append(el("span", { className: "soft" }, ...prose(text)));
    return element;
  };
  const newFile = ([name, text]: [string, string]) =>
    !files.has(name) &&
    choice(name, "", () => {
      files.write({ [name]: text });
      files.show(name, null);
    });

  async function addPack(name: string) {
    const { work } = store;
    notify("info", `Adding ${name}…`);
    try {
      const reply = await engine.ask({ ask: "pack", work, name });
      if (store.work !== work) throw new Error("The files changed meanwhile. Add it again.");
      const changed = Object.entries(reply?.files ?? {}).filter(
        ([n, text]) => work.files[n] !== text,
      );
      files.add(`Added the pack ${name}.`, Object.fromEntries(changed));
    } catch (error) {
      notify("bad", ...prose((error as Error).message));
    }
  }

  async function addOwn(own: [string, File][]) {
    if (own.length > MOST_FILES) {
      return notify("bad", `That is over ${MOST_FILES} files. Drop only the agent's folder.`);
    }
    const texts = await Promise.all(own.map(([, file]) => textOf(file)));
    const mentions = [...Object.values(store.work.files), ...texts].join("\n");
    const added = new Map<string, string>();
    const leftOut: string[] = [];
    own.forEach(([path], index) => {
      const text = texts[index];
      const place = placeFor(path, store, mentions);
      if (text === undefined || added.has(place)) leftOut.push(path);
      else added.set(place, text);
    });
    const names = added.size > 3 ? counted(added.size, "file") : [...added.keys()].join(", ");
    const rest = leftOut.length ? ` Left out as large, twice there, or not UTF-8: ${leftOut}.` : "";
    files.add(`Added ${names || "nothing"}.${rest}`, Object.fromEntries(added));
  }

  const chooser = el("input", { type: "file", multiple: true, hidden: true, id: "chooser" });
  chooser.onchange = async () => {
    await addOwn([...(chooser.files ?? [])].map((file) => [file.name, file]));
    chooser.value = "";
  };
  document.body.append(chooser);

  byId("open-add").onclick = () => {
    const runtime = runtimeOf(store.work);
    const scripts = Object.entries(SCRIPTS);
    fill(
      byId("add-list"),
      choice("Your own files…", "Or drop them, or a folder such as `.claude`, on the page.", () =>
        chooser.click(),
      ),
      el("h3", {}, "A new file"),
      ...runtime.settingsFiles.map((name) => newFile([name, name.endsWith(".json") ? "{}\n" : ""])),
      ...scripts.map(([name, text]) => newFile([`${runtime.scriptFolder}/${name}`, text])),
      el("h3", {}, "A ready-made pack"),
      ...Object.entries(catalog.packs).map(([name, does]) =>
        choice(name, does, () => addPack(name)),
      ),
    );
    dialog.showModal();
  };

  const hasFiles = (event: DragEvent) => !!event.dataTransfer?.types.includes("Files");
  document.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory
        ? filesIn(entry)
        : file
          ? [[file.name, file] as [string, File]]
          : [];
    });
    await addOwn((await Promise.all(dropped)).flat());
  };
}

/** A byte order mark and Windows line endings are kept, since a runtime may trip over them. */
async function textOf(file: File): Promise<string | undefined> {
  if (file.size > MOST_BYTES) return undefined;
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    return decoder.decode(await file.arrayBuffer());
  } catch {
    return undefined;
  }
}

async function filesIn(entry: FileSystemEntry): Promise<[string, File][]> {
  if (NOT_SETTINGS.includes(entry.name)) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: [string, File][] = [];
  while (found.length <= MOST_FILES) {
    const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (!batch.length) break;
    for (const inner of batch) found.push(...(await filesIn(inner)));
  }
  return found;
}

/** Where a file belongs in the project. A browser tells only its path from what was dropped. */
function placeFor(path: string, store: Store, mentions: string): string {
  const runtime = runtimeOf(store.work);
  const [top = "", ...rest] = path.split("/");
  if (top === baseName(runtime.scriptFolder) && rest.length) {
    return [runtime.scriptFolder, ...rest].join("/");
  }
  if (rest.length) return top.startsWith(".") ? path : rest.join("/"); // `.claude`, or the project
  const mentioned = mentions.match(/(?<![\w.])\.\w[\w./-]*/g) ?? [];
  const places = [...runtime.settingsFiles, ...Object.keys(store.work.files), ...mentioned];
  return places.find((place) => baseName(place) === path) ?? `${runtime.scriptFolder}/${path}`;
}
