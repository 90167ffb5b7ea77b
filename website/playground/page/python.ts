/** Starts Pyodide in a worker from bytes that it is handed, since a hook's worker cannot fetch. */

import { unzipSync } from "fflate";
import { loadPyodide, type PyodideAPI } from "pyodide";
// @ts-expect-error: the package has no types for this file
import createPyodideModule from "pyodide/pyodide.asm.mjs";

/** Where our archives are unpacked. `bundle.js` compiles them there. */
const PACKAGES = "/packages";

type Config = NonNullable<Parameters<typeof loadPyodide>[0]>;

export function startPython(
  python: WebAssembly.Module,
  stdlib: ArrayBuffer,
  config: Config = {},
): Promise<PyodideAPI> {
  // Pyodide fetches two files: the standard library, and the module that it then instantiates.
  self.fetch = async () => new Response(stdlib);
  WebAssembly.instantiateStreaming = async (_, imports) => ({
    module: python,
    instance: await WebAssembly.instantiate(python, imports),
  });
  return loadPyodide({
    indexURL: "https://pyodide.invalid/",
    lockFileContents: PYODIDE_LOCK,
    createPyodideModule,
    env: { PYTHONDONTWRITEBYTECODE: "1" },
    ...config,
  });
}

/** Pyodide's lock file without its packages. `bundle.js` fills it in. */
declare const PYODIDE_LOCK: string;

/** Puts an archive's files on Python's path. It is a zip file that was deflated as a whole. */
export async function unpack(pyodide: PyodideAPI, archive: ArrayBuffer): Promise<void> {
  const inflated = new Blob([archive]).stream().pipeThrough(new DecompressionStream("deflate"));
  const zip = new Uint8Array(await new Response(inflated).arrayBuffer());
  for (const [name, content] of Object.entries(unzipSync(zip))) {
    const path = `${PACKAGES}/${name}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, content);
  }
  pyodide.runPython(`import sys; sys.path.append("${PACKAGES}")`);
}
