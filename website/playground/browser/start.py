"""Starts the engine in Pyodide. `engine-worker.ts` provides the module `page`."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import page  # type: ignore[import-not-found]
from jinja2 import FileSystemBytecodeCache
from pyodide.ffi import can_run_sync, run_sync  # type: ignore[import-not-found]

from website.playground.browser.host import BrowserHost, Order, ScratchHost
from website.playground.browser.libraries import re2, regress, tree_sitter
from website.playground.browser.service import Service
from workbench import runtimes
from workbench.views import kit, templating
from workbench.workspace import Workspace

_FOLDERS = (Path("/try"), Path("/tmp"))
"""What hooks see. The first holds the project."""

_COMPILED_TEMPLATES = Path(__file__).with_name("templates")
_TEMPLATES = ("trace", "timeline", "pipeline", "kit", "icons")
_IMPORTED_LATER = (
    "pathspec",
    "tomllib",
    "website.playground.browser.hook",
    "workbench.firing.explaining",
    "workbench.reading.python",
)


def start(site_address: str) -> Callable[[str], str]:
    """Returns the function that answers the page's requests."""
    sys.modules.update(re2=re2, regress=regress)
    sys.modules.update(tree_sitter=tree_sitter, tree_sitter_bash=tree_sitter)
    os.environ["WORKBENCH_SITE_URL"] = site_address
    # The engine's own temporary files must not be among the hooks'.
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["HOME"]
    _COMPILED_TEMPLATES.mkdir(exist_ok=True)
    cache = FileSystemBytecodeCache(str(_COMPILED_TEMPLATES))
    templating.environment(kit.embed).bytecode_cache = cache
    Workspace.default_host = ScratchHost
    return Service(BrowserHost(_FOLDERS, _run_python)).respond


def warm_up(for_hooks: str) -> tuple[list[str], list[str]]:
    """For the build: the compiled templates, and the files of the standard library in use."""
    start("")
    for name in (*for_hooks.split(), *_IMPORTED_LATER):
        import_module(name)
    runtimes.every()
    for name in _TEMPLATES:
        templating.environment(kit.embed).get_template(f"{name}.html")
    files = (getattr(module, "__file__", None) or "" for module in list(sys.modules.values()))
    in_archive = [file.partition(".zip/")[2] for file in files]
    return list(map(str, _COMPILED_TEMPLATES.iterdir())), in_archive


def _run_python(order: Order) -> dict[str, Any]:
    if not can_run_sync():
        needs = "is Python, which this page can run only in a browser with WebAssembly JSPI"
        return {"status": "finished", "needs": needs, "stdout": "", "stderr": "", "duration": 0}
    reply: dict[str, Any] = json.loads(run_sync(page.runHook(json.dumps(order))))
    return reply
