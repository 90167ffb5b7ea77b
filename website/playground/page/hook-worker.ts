/** A worker inside the sandboxed frame. It runs one hook, and is then ended. */

import type { PyodideAPI } from "pyodide";

import type { FromHookWorker, Order, ToHookWorker } from "./protocol";
import { startPython, unpack } from "./python";

const RUNNER = "website.playground.browser.hook";

const send = (message: FromHookWorker) => self.postMessage(message);

let pyodide: PyodideAPI;

/** Python starts many times faster from a snapshot of its memory, which holds no files. */
async function start({ python, stdlib, code, snapshot }: ToHookWorker & { kind: "start" }) {
  const config = snapshot ? { _loadSnapshot: snapshot } : { _makeSnapshot: true };
  pyodide = await startPython(python, stdlib, config);
  if (snapshot) return send({ kind: "ready" });
  await unpack(pyodide, code);
  pyodide.runPython(`import ${RUNNER}`);
  send({ kind: "ready", snapshot: pyodide.makeMemorySnapshot() });
}

function run(order: string) {
  let unread = new TextEncoder().encode((JSON.parse(order) as Order).stdin);
  pyodide.setStdin({
    isatty: false,
    read(buffer) {
      const part = unread.subarray(0, buffer.length);
      buffer.set(part);
      unread = unread.subarray(part.length);
      return part.length;
    },
  });
  const writer = (kind: "stdout" | "stderr") => ({
    isatty: false,
    write(buffer: Uint8Array) {
      send({ kind, bytes: buffer.slice() });
      return buffer.length;
    },
  });
  pyodide.setStdout(writer("stdout"));
  pyodide.setStderr(writer("stderr"));
  const tell = (kind: "needs" | "child" | "overslept", text: string) => send({ kind, text });
  send({ kind: "done", text: pyodide.pyimport(RUNNER).run(order, tell) });
}

self.onmessage = async ({ data }: MessageEvent<ToHookWorker>) => {
  try {
    if (data.kind === "start") await start(data);
    else run(data.order);
  } catch (error) {
    send({ kind: "broke", text: String(error) });
  }
};
