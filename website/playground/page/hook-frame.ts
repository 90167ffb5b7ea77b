/**
 * The script of the sandboxed frame, which gives each hook a new worker and keeps its time.
 *
 * The frame has no origin, and so no storage. Its policy allows no request, and its workers inherit
 * both. A hook can send any message from its worker, so nothing here trusts one.
 */

import {
  type Assets,
  type FromHookWorker,
  type HookReply,
  NO_REPLY,
  type Order,
  type ToFrame,
  type ToHookWorker,
} from "./protocol";

const MOST_OUTPUT_BYTES = 1_000_000;
/** A hook that lacks something has this long to show what it makes of that. */
const GRACE_MILLISECONDS = 500;

let newWorker: () => Promise<Worker>;
/** The next hook's worker, which starts while nothing waits for it. */
let spare: Promise<Worker>;
let cancel = () => {};

function prepare(assets: Assets) {
  const address = URL.createObjectURL(new Blob([assets["hook-worker.js"]]));
  const python = WebAssembly.compile(assets["python.wasm"]);

  async function start(snapshot?: Uint8Array): Promise<[Worker, Uint8Array | undefined]> {
    const worker = new Worker(address);
    const files = { python: await python, stdlib: assets["stdlib.zip"], code: assets["hook.bin"] };
    worker.postMessage({ kind: "start", ...files, snapshot } satisfies ToHookWorker);
    return new Promise((resolve, reject) => {
      worker.onerror = (event) => reject(new Error(event.message));
      worker.onmessage = ({ data }: MessageEvent<FromHookWorker>) => {
        if (data.kind === "ready") resolve([worker, data.snapshot]);
        if (data.kind === "broke") reject(new Error(data.text));
      };
    });
  }

  // The first worker also makes the snapshot, before it has seen any hook.
  const first = start();
  spare = first.then(([worker]) => worker);
  newWorker = async () => (await start((await first)[1]))[0];
}

function run(worker: Worker, order: string): Promise<HookReply> {
  const reply = { ...NO_REPLY };
  const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  const started = performance.now();
  let printedBytes = 0;

  return new Promise((resolve) => {
    function end(status: HookReply["status"], ending: object = {}) {
      timers.forEach(clearTimeout);
      worker.terminate();
      resolve({ ...reply, ...ending, status, duration: (performance.now() - started) / 1000 });
    }
    function needs(what: string) {
      if (reply.needs) return;
      reply.needs = what.slice(0, 300);
      timers.push(window.setTimeout(() => end("finished"), GRACE_MILLISECONDS));
    }
    const { seconds } = JSON.parse(order) as Order;
    const timers = [window.setTimeout(() => end("timed out"), seconds * 1000)];
    cancel = () => end("cancelled");

    worker.onmessage = ({ data }: MessageEvent<FromHookWorker>) => {
      if (data.kind === "stdout" || data.kind === "stderr") {
        reply[data.kind] += decoders[data.kind].decode(data.bytes, { stream: true });
        printedBytes += data.bytes.length;
        if (printedBytes <= MOST_OUTPUT_BYTES) return;
        needs("prints more than the megabyte that this page keeps");
        end("finished");
      } else if (data.kind === "needs") {
        needs(String(data.text));
      } else if (data.kind === "child") {
        reply.child = true;
      } else if (data.kind === "overslept") {
        end("timed out", { overslept: true });
      } else if (data.kind === "broke") {
        needs("breaks the browser's Python");
      } else if (data.kind === "done") {
        const { code, tree } = JSON.parse(data.text);
        end("finished", { code, tree });
      }
    };
    worker.postMessage({ kind: "run", order } satisfies ToHookWorker);
  });
}

async function runInSpare(order: string): Promise<HookReply> {
  let isCancelled = false;
  cancel = () => (isCancelled = true);
  try {
    const worker = await spare;
    if (isCancelled) return NO_REPLY;
    spare = newWorker();
    return await run(worker, order);
  } catch (error) {
    return {
      ...NO_REPLY,
      status: "finished",
      needs: `needs Python, which did not start (${error})`,
    };
  }
}

// Another site could load this file in a frame that is not sandboxed, and hand it code.
if (window.origin === "null") {
  window.onmessage = ({ source, ports: [port] }) => {
    if (source !== window.parent || !port) return;
    port.onmessage = async ({ data }: MessageEvent<ToFrame>) => {
      if (data.kind === "start") prepare(data.assets);
      else if (data.kind === "cancel") cancel();
      else port.postMessage(JSON.stringify(await runInSpare(data.order)));
    };
  };
}
