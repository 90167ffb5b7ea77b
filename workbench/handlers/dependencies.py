"""What a project's scripts need from outside it: a monorepo's packages, and a venv's Python."""

import os
from collections.abc import Iterable, Iterator
from glob import escape, glob
from pathlib import Path

_SHARED_IN_A_MONOREPO = (
    "node_modules",
    "package.json",
    "pnpm-workspace.yaml",
    "tsconfig.json",
    "pyproject.toml",
    "uv.lock",
    ".venv",
    "venv",
    ".node-version",
    ".nvmrc",
    ".python-version",
    ".tool-versions",
    # Formatters and git look for their settings in each folder above.
    ".editorconfig",
    ".gitattributes",
    ".gitignore",
    ".prettierrc",
    ".prettierrc.json",
    ".ruff.toml",
    "ruff.toml",
    "uv.toml",
)


def above(project: Path) -> list[Path]:
    """What Node, Python and version managers look for in the folders above, the nearest first."""
    paths = (folder / name for folder in project.parents for name in _SHARED_IN_A_MONOREPO)
    return [path for path in paths if os.path.exists(path)]


def workspace_packages(shared: Iterable[Path]) -> Iterator[Path]:
    """The monorepo's own packages, to which its `node_modules` or its venv only points."""
    for folder in shared:
        targets: list[str] = []
        if folder.name == "node_modules":
            entries = _matching(folder, "*") + _matching(folder, "@*/*")
            targets += filter(os.path.islink, entries)
        for file in _matching(folder, "lib/python*/site-packages/*.pth"):
            if os.path.isfile(file) and os.access(file, os.R_OK):
                lines = os.fsdecode(Path(file).read_bytes()).splitlines()
                targets += filter(os.path.isabs, lines)
        for target in targets:
            package = Path(os.path.realpath(target))
            if package.is_dir() and folder.parent in package.parents:
                yield package


def venv_interpreters(folders: Iterable[Path]) -> Iterator[Path]:
    """The Python installations behind the venvs that are, or lie directly in, these folders."""
    for folder in folders:
        for pattern in ("pyvenv.cfg", "*/pyvenv.cfg", ".*/pyvenv.cfg"):
            for marker in _matching(folder, pattern):
                yield from _interpreter(Path(marker).parent / "bin/python")


def _interpreter(python: Path) -> Iterator[Path]:
    # A project could link to any file to get it into the sandbox, so it must really be a Python.
    program = Path(os.path.realpath(python))
    if not program.name.startswith(("python", "pypy")) or not _is_installation(program):
        return
    # It may be reached through further links, such as python -> python3 -> /elsewhere/python3.
    hops = {program}
    while python.is_symlink() and python not in hops:
        hops.add(python)
        python = Path(os.path.normpath(python.parent / python.readlink()))
    for hop in hops | {python}:
        yield hop
        if _is_installation(hop):
            yield hop.parent.parent / "lib"


def _is_installation(program: Path) -> bool:
    return program.is_file() and bool(_matching(program.parent.parent, "lib/py*/os.py"))


def _matching(folder: Path, pattern: str) -> list[str]:
    return glob(f"{escape(str(folder))}/{pattern}")
