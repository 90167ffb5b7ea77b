/** What the build has written into the page. */

import { byId } from "./dom";
import type { Catalog, Runtime } from "./protocol";
import type { Work } from "./work";

export const catalog: Catalog = JSON.parse(byId("catalog").textContent);

export const findRuntime = (name: string) => catalog.runtimes.find((each) => each.name === name);

/** Work is opened only if its runtime is known. */
export const runtimeOf = (work: Work) => findRuntime(work.runtime) as Runtime;

/** Each runtime has one. */
export const firstExample = (runtime = "claude-code") =>
  catalog.examples.find((each) => each.work.runtime === runtime)?.work as Work;
