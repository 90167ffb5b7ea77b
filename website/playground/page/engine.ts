/** The engine, as the page sees it: downloads it, keeps its worker, and has its hooks run. */

import {
  type Asset,
  type Assets,
  type Catalog,
  type FromEngine,
  NO_REPLY,
  type Order,
  type Replies,
  type Request,
  type ToEngine,
  type ToFrame,
} from "./protocol";

export { fromFragment } from "./link";

/** Nothing but a runaway regular expression keeps the engine busy for this long. */
const STUCK_MILLISECONDS = 20_000;

/** A problem with what the reader has entered, in the engine's words. */
export class Refusal extends Error {}

/** Is asked before each Python hook. If it says no, the fire is cancelled. */
export type MayRun = (order: Order) => boolean;

type Build = Pick<Catalog, "sizes" | "build">;

export class Engine {
  readonly #build: string;
  readonly #assets: Promise<Assets>;
  #worker?: Promise<Worker>;
  #frame?: Promise<MessagePort>;
  #queue: Promise<unknown> = Promise.resolve();

  /** `onProgress` is told the share that has been downloaded, from 0 to 1. */
  constructor(build: Build, onProgress: (share: number) => void = () => {}) {
    this.#build = build.build;
    this.#assets = download(build, onProgress);
  }

  /** Resolves once the engine can answer. */
  start(): Promise<Worker> {
    return (this.#worker ??= this.#assets.then(async (assets) => {
      const worker = new Worker(`engine/engine-worker.js?${this.#build}`);
      const site = new URL("..", location.href).href;
      await this.#exchange(worker, { kind: "start", assets, site }, () => false);
      return worker;
    }));
  }

  /** Requests take turns. One whose `isWanted` is false by its turn gives nothing. */
  ask<Ask extends keyof Replies>(
    request: Request<Ask>,
    mayRun: MayRun = () => false,
    isWanted = () => true,
  ): Promise<Replies[Ask] | undefined> {
    const text = JSON.stringify(request);
    const answer = async () => {
      const worker = await this.start();
      if (!isWanted()) return undefined;
      const reply = JSON.parse(await this.#exchange(worker, { kind: "request", text }, mayRun));
      if ("error" in reply) throw new Refusal(reply.error);
      return reply as Replies[Ask];
    };
    const reply = this.#queue.then(answer);
    this.#queue = reply.catch(() => {});
    return reply;
  }

  /** Start the frame in which hooks run, so that the first need not wait for it. */
  prepareHooks(): Promise<MessagePort> {
    return (this.#frame ??= this.#assets.then(async (assets) => {
      const frame = document.createElement("iframe");
      frame.sandbox.add("allow-scripts");
      frame.hidden = true;
      frame.src = `engine/hooks.html?${this.#build}`;
      await new Promise((resolve) => {
        frame.onload = resolve;
        document.body.append(frame);
      });
      const { port1, port2 } = new MessageChannel();
      frame.contentWindow?.postMessage(null, "*", [port2]);
      port1.postMessage({ kind: "start", assets } satisfies ToFrame);
      return port1;
    }));
  }

  /** End the hook that is running, if one is. Its fire is cancelled. */
  async cancelHook(): Promise<void> {
    (await this.#frame)?.postMessage({ kind: "cancel" } satisfies ToFrame);
  }

  async #runHook(order: string): Promise<string> {
    const port = await this.prepareHooks();
    port.postMessage({ kind: "run", order } satisfies ToFrame);
    return new Promise((resolve) => (port.onmessage = ({ data }) => resolve(data)));
  }

  /** Send one message, and serve the worker until it replies. A broken worker is replaced. */
  #exchange(worker: Worker, message: ToEngine, mayRun: MayRun): Promise<string> {
    return new Promise((resolve, reject) => {
      let watchdog: number | undefined;
      const fail = (error: Error) => {
        clearTimeout(watchdog);
        worker.terminate();
        this.#worker = undefined;
        reject(error);
      };
      const send = (next: ToEngine) => {
        worker.postMessage(next);
        if (next.kind !== "start") watchdog = window.setTimeout(stuck, STUCK_MILLISECONDS);
      };
      const stuck = () =>
        fail(
          new Refusal(
            "The engine gave no answer in 20 seconds, and was ended. A pattern with a repetition " +
              "inside a repetition can do that, and would stall the agent too.",
          ),
        );
      worker.onerror = (event) => fail(new Error(event.message || "Its script did not load."));
      worker.onmessage = async ({ data }: MessageEvent<FromEngine>) => {
        clearTimeout(watchdog);
        if (data.kind === "reply") return resolve(data.text);
        if (data.kind === "broke") return fail(new Error(data.text));
        const isAllowed = mayRun(JSON.parse(data.text));
        const text = isAllowed ? await this.#runHook(data.text) : JSON.stringify(NO_REPLY);
        send({ kind: "hook ended", text });
      };
      send(message);
    });
  }
}

async function download({ sizes, build }: Build, onProgress: (share: number) => void) {
  if (!("WebAssembly" in window && "Worker" in window && "DecompressionStream" in window)) {
    throw new Error("it lacks a feature that the engine needs");
  }
  const total = Object.values(sizes).reduce((sum, size) => sum + size);
  let received = 0;

  async function fetchOne(name: Asset): Promise<[Asset, ArrayBuffer]> {
    const response = await fetch(`engine/${name}?${build}`);
    if (!response.ok || !response.body) throw new Error(`${name}: HTTP ${response.status}`);
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        onProgress((received += chunk.length) / total);
        stream.enqueue(chunk);
      },
    });
    return [name, await new Response(response.body.pipeThrough(counter)).arrayBuffer()];
  }

  const names = Object.keys(sizes) as Asset[];
  return Object.fromEntries(await Promise.all(names.map(fetchOne))) as Assets;
}
