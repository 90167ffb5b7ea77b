/** Puts the page together, and opens a link, the last work, or the first example. */

import { setUpAdding } from "./adding";
import { catalog, findRuntime, firstExample } from "./catalog";
import { byId, clearNotice, el, notify } from "./dom";
import { Engine } from "./engine";
import { showExamples } from "./examples";
import { Files } from "./files";
import { FireForm } from "./form";
import { fromFragment, isLink } from "./link";
import { Live } from "./live";
import { setUpPalette } from "./palette";
import { drawStartUp } from "./start-up";
import { lastOpen, Store } from "./store";
import { copyLink, download } from "./taking-away";

/** The share of the progress bar for the download. The rest is for Python's start. */
const DOWNLOAD_SHARE = 0.8;

setUpPalette();

const store = new Store(firstExample());
const engine = new Engine(catalog, showProgress);
const files = new Files(store);
const live = new Live(store, engine, files);
new FireForm(store, live.fire);
setUpAdding(store, files, engine);

store.listen((what) => {
  if (what === "edited") return;
  clearNotice();
  drawStartUp(store);
});
byId("open-examples").onclick = () => showExamples(store);
byId("share").onclick = () => copyLink(live.workToShare());
byId("download").onclick = () => download(store.work, engine);
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = ({ target }) => {
    if (target === dialog || (target as Element).matches(".close")) dialog.close();
  };
}
document.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) live.fire();
};
window.onhashchange = () => {
  if (isLink(location.hash.slice(1))) openFirst();
};

openFirst();
void startEngine();

function openFirst(): void {
  const fragment = location.hash.slice(1);
  try {
    if (!isLink(fragment)) return openWithoutLink();
    const work = fromFragment(fragment);
    if (!findRuntime(work.runtime)) throw new Error("This link names a runtime that is not known.");
    store.open(work, "link");
  } catch (error) {
    openWithoutLink();
    notify("bad", (error as Error).message, " What you see below is not from the link.");
  }
}

function openWithoutLink(): void {
  const saved = lastOpen();
  if (saved && findRuntime(saved.work.runtime)) return store.resume(saved);
  store.open(firstExample(), "example");
  live.showAhead(catalog.opening.check, catalog.opening.fire);
  engine.prepareHooks().catch(() => {}); // `startEngine` reports it
}

function showProgress(share: number): void {
  byId<HTMLProgressElement>("progress").value = share * DOWNLOAD_SHARE;
  byId("stage").textContent = share < 1 ? "Downloading the engine…" : "Starting the engine…";
}

async function startEngine(): Promise<void> {
  try {
    await engine.start();
  } catch (error) {
    notify(
      "bad",
      `This browser could not start the engine (${(error as Error).message.slice(0, 200)}). `,
      "Reload, try a current browser with WebAssembly switched on, or ",
      el("a", { href: "../guide/install/" }, "install the workbench"),
      ".",
    );
  }
  byId("loading").hidden = true;
}
