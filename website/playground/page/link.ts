/** A link's fragment: `v1.`, then the work as JSON, deflated, in URL-safe Base64. */

import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";

import { isWork, type Work } from "./work";

const VERSION = 1;
const MOST_BYTES = 4_000_000;
const DAMAGED = "This link is damaged. Part of it may have been cut off when it was copied.";

export const isLink = (fragment: string) => /^v\d+\./.test(fragment);

export function toFragment(work: Work): string {
  const json = strToU8(JSON.stringify(work));
  if (json.length > MOST_BYTES) throw new Error("This is too large for a link. Download it.");
  const base64 = btoa(strFromU8(deflateSync(json, { level: 9 }), true));
  return `v${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Throws an error whose message is for the reader. */
export function fromFragment(fragment: string): Work {
  const [version, encoded = ""] = fragment.split(".");
  if (version !== `v${VERSION}`) {
    throw new Error("This link is from a later version of the page. Reload, and open it again.");
  }
  let work: unknown;
  try {
    const deflated = strToU8(atob(encoded.replaceAll("-", "+").replaceAll("_", "/")), true);
    // A short link can inflate to gigabytes. What does not fit is cut, and so is no JSON.
    work = JSON.parse(strFromU8(inflateSync(deflated, { out: new Uint8Array(MOST_BYTES) })));
  } catch {
    throw new Error(DAMAGED);
  }
  if (!isWork(work)) throw new Error(DAMAGED);
  return work;
}
