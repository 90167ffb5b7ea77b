/**
 * The part of the build that needs Node: `node bundle.js SOURCES TARGET`.
 *
 * It bundles the scripts, and packs the Python files in SOURCES. Those are compiled here, by the
 * Python that will run them, since compiling is most of what a start in the browser would cost.
 */

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { deflateSync } from "node:zlib";

import { build } from "esbuild";
import { unzipSync, zipSync } from "fflate";
import { loadPyodide } from "pyodide";

/** @typedef {Record<string, Uint8Array>} Files */

const [sources = "", target = ""] = process.argv.slice(2);
const here = import.meta.dirname;
const modules = path.join(here, "node_modules");
const engine = path.join(target, "engine");
const CACHE = path.join(modules, ".cache/bytecode");
const mtime = "2000-01-01"; // so that the same sources give the same bytes

/** Tools for a terminal, which no hook needs. */
const LEFT_OUT = /^(_pyrepl|doctest|pdb|pydoc|unittest)\b/;
/** Hooks often import these, beside what our own runner does. */
const FOR_HOOKS =
  "argparse dataclasses datetime fnmatch glob hashlib logging pathlib random shlex tempfile uuid";

async function bundleScripts() {
  const lock = JSON.parse(fs.readFileSync(`${modules}/pyodide/pyodide-lock.json`, "utf8"));
  const shared = { absWorkingDir: here, bundle: true, minify: true, target: "es2022" };
  const page = await build({
    ...shared,
    metafile: true,
    entryPoints: ["page/main.ts", "page/engine.ts", "page/page.css"],
    outdir: target,
    format: "esm",
    splitting: true,
  });
  const workers = await build({
    ...shared,
    metafile: true,
    entryPoints: ["page/engine-worker.ts", "page/hook-worker.ts", "page/hook-frame.ts"],
    outdir: engine,
    format: "iife",
    external: ["node:*", "fs/promises", "module", "ws"], // which the libraries use under Node
    define: {
      "import.meta.url": '"https://pyodide.invalid/"',
      PYODIDE_LOCK: JSON.stringify(JSON.stringify({ info: lock.info, packages: {} })),
      // Pyodide tests with this for a module worker, which a frame with no origin cannot start.
      "globalThis.importScripts": "undefined",
    },
  });
  return Object.keys({ ...page.metafile.inputs, ...workers.metafile.inputs });
}

/** The terms of each package that is served. @param {string[]} bundled */
function writeLicences(bundled) {
  const names = bundled.flatMap(
    (file) => file.match(/(?<=node_modules\/)(@.*?\/)?[^/]+/)?.[0] ?? [],
  );
  const notices = [...new Set([...names, "tree-sitter-bash"])].sort().map((name) => {
    const read = (/** @type {string} */ file) =>
      fs.readFileSync(`${modules}/${name}/${file}`, "utf8");
    const { version, license, homepage = "" } = JSON.parse(read("package.json"));
    const texts = fs.readdirSync(`${modules}/${name}`).filter((file) => /^licen[sc]e/i.test(file));
    return [`== ${name} ${version} (${license}) ${homepage}`, ...texts.map(read)].join("\n\n");
  });
  fs.writeFileSync(path.join(target, "licences.txt"), notices.join("\n\n"));
}

function copyWebAssembly() {
  fs.copyFileSync(`${modules}/pyodide/pyodide.asm.wasm`, `${engine}/python.wasm`);
  fs.copyFileSync(`${modules}/web-tree-sitter/web-tree-sitter.wasm`, `${engine}/tree-sitter.wasm`);
  fs.copyFileSync(`${modules}/tree-sitter-bash/tree-sitter-bash.wasm`, `${engine}/bash.wasm`);
}

// Bytecode is a third smaller without columns, and without the standard library's docstrings.
const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } });
const compile = pyodide.runPython(`
import importlib.util, marshal

def bytecode(source, path):
    optimize = 2 if path.startswith("/lib/") else 0
    code = compile(source.to_bytes(), path, "exec", dont_inherit=True, optimize=optimize)
    never_checked = (1).to_bytes(4, "little") + bytes(8)
    return importlib.util.MAGIC_NUMBER + never_checked + marshal.dumps(code)

bytecode
`);

/** @param {Uint8Array} source @param {string} file @returns {Uint8Array} */
function bytecode(source, file) {
  const digest = createHash("sha256").update(pyodide.version).update(file).update(source);
  const cached = path.join(CACHE, digest.digest("hex"));
  if (!fs.existsSync(cached)) {
    fs.writeFileSync(`${cached}.${process.pid}`, compile(new Uint8Array(source), file).toJs());
    fs.renameSync(`${cached}.${process.pid}`, cached);
  }
  return fs.readFileSync(cached);
}

/** A folder's files, with bytecode in place of each module. @param {string} folder */
function compiled(folder) {
  /** @type {Files} */
  const files = {};
  for (const name of fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
    if (fs.statSync(path.join(folder, name)).isDirectory()) continue;
    const content = fs.readFileSync(path.join(folder, name));
    // `build.py` marks the files that the engine reads as text.
    if (name.endsWith(".text")) files[name.replace(/\.text$/, "")] = content;
    else if (name.endsWith(".py")) files[`${name}c`] = bytecode(content, `/packages/${name}`);
    else files[name] = content;
  }
  return files;
}

/** Deflated as a whole, which is smaller. @param {string} name @param {Files} files */
function writeArchive(name, files) {
  fs.writeFileSync(path.join(engine, name), deflateSync(zipSync(files, { level: 0, mtime })));
}

function packPython() {
  fs.mkdirSync(CACHE, { recursive: true });
  const ours = compiled(path.join(sources, "engine"));
  for (const [name, content] of Object.entries(ours)) {
    pyodide.FS.mkdirTree(path.posix.dirname(`/packages/${name}`));
    pyodide.FS.writeFile(`/packages/${name}`, content);
  }
  pyodide.runPython('import sys; sys.path.append("/packages")');
  pyodide.registerJsModule("page", {});
  const warm = pyodide.pyimport("website.playground.browser.start").warm_up;
  const [templates, imported] = warm(FOR_HOOKS).toJs();
  for (const file of templates) ours[file.replace("/packages/", "")] = pyodide.FS.readFile(file);
  writeArchive("engine.bin", ours);
  writeArchive("hook.bin", compiled(path.join(sources, "hook")));

  // Bytecode is larger than source, so only what is imported anyway is compiled.
  const stdlib = Object.entries(unzipSync(fs.readFileSync(`${modules}/pyodide/python_stdlib.zip`)));
  const entries = stdlib
    .filter(([name]) => !LEFT_OUT.test(name))
    .map(([name, content]) =>
      imported.includes(name) ? [`${name}c`, bytecode(content, `/lib/${name}`)] : [name, content],
    );
  fs.writeFileSync(`${engine}/stdlib.zip`, zipSync(Object.fromEntries(entries), { mtime }));
}

writeLicences(await bundleScripts());
copyWebAssembly();
packPython();
