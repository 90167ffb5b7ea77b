"""Makes the page's folder: the scripts, Pyodide, and the workbench with the libraries it needs."""

import fcntl
import hashlib
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Template
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from website.environment import ROOT
from website.playground.catalog import catalog
from workbench.views import kit

HERE = Path(__file__).parent

_DOWNLOADS = (
    *("python.wasm", "stdlib.zip", "engine.bin", "tree-sitter.wasm", "bash.wasm"),
    *("hook.bin", "hook-worker.js"),
)
_INSTALL = "npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error"
_PURE_PYTHON = ("jinja2", "markupsafe", "pathspec", "ruamel.yaml")
_NOT_IN_A_BROWSER = (
    "analysis/stress",
    "analysis/verify",
    "commands",
    "handlers/sandbox",
    "notebook",
)
_READ_AS_TEXT = ("packs/hook-scripts", "adapter/script.py", "runtimes/strands/bridge.py")
_OURS = ("website/__init__.py", "website/playground/__init__.py")
_BESIDE_A_HOOK = ("__init__.py", "hook.py", "launches.py", "trees.py", "tripwires.py")

WITHOUT_NPM = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Try it - Hook Workbench</title>
<p>This copy of the site was built without npm, so it has no live page.
You can <a href="../guide/install/">install the workbench</a> instead.</p></html>
"""


def has_npm() -> bool:
    return bool(shutil.which("npm") and shutil.which("node"))


def build(target: Path) -> None:
    """Write the page into a folder. It needs npm."""
    install_packages()
    (target / "engine").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as sources:
        for name, source in _python_files():
            copy = Path(sources, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        subprocess.run(["node", HERE / "bundle.js", sources, target.resolve()], check=True)
    shutil.copyfile(ROOT / "docs/assets/hook.svg", target / "hook.svg")
    with (target / "licences.txt").open("a", encoding="utf-8") as licences:
        licences.writelines(_python_licences())

    # The frame has no origin, so it can load no script: its own is written into it.
    frame_script = target / "engine/hook-frame.js"
    script = Markup(f"<script>{frame_script.read_text('utf-8')}</script>")
    frame_script.unlink()
    _render("hooks.html", target / "engine", script=script)

    digest = hashlib.sha256()  # in each address, so that no cache mixes two builds
    for path in sorted(target.rglob("*.*")):
        digest.update(b"" if path.name == "index.html" else path.read_bytes())
    version = digest.hexdigest()[:12]
    sizes = {name: (target / "engine" / name).stat().st_size for name in _DOWNLOADS}
    known = htmlsafe_json_dumps(catalog() | {"sizes": sizes, "build": version}, json.dumps)
    _render(
        "index.html", target, build=version, catalog=known, trace_styles=Markup(kit.stylesheet())
    )


def install_packages() -> None:
    """Install those of `package.json`, unless that was done since it last changed."""
    installed = HERE / "node_modules/.installed"
    with (HERE / "package.json").open("rb") as manifest:
        fcntl.flock(manifest, fcntl.LOCK_EX)  # two tests may build at the same time
        wanted = manifest.read()
        if not installed.exists() or installed.read_bytes() != wanted:
            subprocess.run(_INSTALL.split(), cwd=HERE, check=True, stdout=subprocess.DEVNULL)
            installed.write_bytes(wanted)


def _python_licences() -> Iterator[str]:
    yield "\n\n== Python, in Pyodide (PSF-2.0) https://docs.python.org/3/license.html"
    for library in map(distribution, _PURE_PYTHON):
        yield f"\n\n== {library.name} {library.version}\n\n"
        files = library.files or ()
        yield from (file.read_text("utf-8") for file in files if file.name.startswith("LICENSE"))


def _render(name: str, folder: Path, **values: str) -> None:
    template = Template((HERE / "page" / name).read_text("utf-8"), autoescape=True)
    (folder / name).write_text(template.render(values), "utf-8")


def _python_files() -> Iterator[tuple[str, Path]]:
    """What `bundle.js` packs, under `engine/` and `hook/`. It compiles no file named `.text`."""
    browser = HERE / "browser"
    ours = [ROOT / name for name in _OURS]
    for path in [*ours, *(browser / name for name in _BESIDE_A_HOOK)]:
        yield f"hook/{path.relative_to(ROOT)}", path
    for path in [*ours, *browser.rglob("*.py")]:
        yield f"engine/{path.relative_to(ROOT)}", path

    package = ROOT / "workbench"
    for path in package.rglob("*.*"):
        name = str(path.relative_to(package))
        if "__pycache__" not in name and not name.startswith(_NOT_IN_A_BROWSER):
            yield (
                f"engine/workbench/{name}{'.text' if name.startswith(_READ_AS_TEXT) else ''}",
                path,
            )

    for library in _PURE_PYTHON:
        spec = find_spec(library)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in folder.rglob("*.py"):
            yield f"engine/{library.replace('.', '/')}/{path.relative_to(folder)}", path
