/** The worker that holds the engine. It reads what the reader pastes, and never runs any of it. */

import { loadLibraries } from "./libraries";
import type { Assets, FromEngine, ToEngine } from "./protocol";
import { startPython, unpack } from "./python";

const send = (message: FromEngine) => self.postMessage(message);

let respond: Promise<(request: string) => Promise<string>>;
let hookEnded: (reply: string) => void;

function runHook(order: string): Promise<string> {
  send({ kind: "run hook", text: order });
  return new Promise((resolve) => (hookEnded = resolve));
}

async function start(assets: Assets, site: string) {
  const [libraries, pyodide] = await Promise.all([
    loadLibraries(assets["tree-sitter.wasm"], new Uint8Array(assets["bash.wasm"])),
    WebAssembly.compile(assets["python.wasm"]).then((python) =>
      startPython(python, assets["stdlib.zip"]),
    ),
  ]);
  await unpack(pyodide, assets["engine.bin"]);
  pyodide.registerJsModule("page", { ...libraries, runHook });
  const service = pyodide.pyimport("website.playground.browser.start").start(site);
  // With JSPI the engine, which is synchronous, can wait for a hook.
  const canWait = "Suspending" in WebAssembly;
  return async (request: string) => (canWait ? service.callPromising(request) : service(request));
}

self.onmessage = async ({ data }: MessageEvent<ToEngine>) => {
  try {
    if (data.kind === "start") {
      await (respond = start(data.assets, data.site));
      send({ kind: "reply", text: "{}" });
    } else if (data.kind === "request") {
      send({ kind: "reply", text: await (await respond)(data.text) });
    } else {
      hookEnded(data.text);
    }
  } catch (error) {
    send({ kind: "broke", text: String(error) });
  }
};
