/** Copy link, and Download. */

import { strToU8, type Zippable, zipSync } from "fflate";

import { el, notify, prose } from "./dom";
import type { Engine } from "./engine";
import { isFileName } from "./files";
import { toFragment } from "./link";
import type { Work } from "./work";

const UNIX = 3;
const REGULAR_FILE = 0o100000;

export async function copyLink(work: Work): Promise<void> {
  let link: string;
  try {
    link = `${location.origin}${location.pathname}#${toFragment(work)}`;
  } catch (error) {
    return notify("bad", (error as Error).message);
  }
  const field = el("input", { id: "link", value: link, readOnly: true, ariaLabel: "The link" });
  let copied = "Copied.";
  try {
    await navigator.clipboard.writeText(link);
  } catch {
    copied = "Copy this link."; // the browser does not let a page do it
  }
  notify("info", `${copied} It holds all your files, so whoever gets it can read them.`, field);
  field.select();
}

export async function download(work: Work, engine: Engine): Promise<void> {
  const archive: Zippable = {};
  for (const [name, text] of Object.entries(work.files)) {
    if (!isFileName(name))
      return notify("bad", `Rename ${name} first: it leads out of the folder.`);
    const mode = /^\ufeff?#!/.test(text) ? 0o755 : 0o644;
    const attrs = ((REGULAR_FILE | mode) << 16) >>> 0;
    archive[`hooks/${inArchive(name)}`] = [strToU8(text), { os: UNIX, attrs }];
  }
  // The files are the reader's even if the form has a mistake, or the engine does not start.
  const reply = await engine.ask({ ask: "scenario", work }).catch(() => undefined);
  if (reply) archive["hooks/scenario.json"] = strToU8(JSON.stringify(reply.scenario, null, 2));

  const href = URL.createObjectURL(new Blob([zipSync(archive) as Uint8Array<ArrayBuffer>]));
  el("a", { href, download: "hooks.zip" }).click();
  const hidden = "Its folders, such as `.claude`, may be hidden.";
  notify("info", ...prose(`Copy what is in \`hooks/project\` into your project. ${hidden}`));
}

function inArchive(name: string): string {
  if (name.startsWith("~/")) return `home/${name.slice(2)}`;
  return name.startsWith("managed/") ? name : `project/${name}`;
}
