"""Finds the interpreters and tools that hooks need, outside the system's folders."""

import os
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PACKAGE_FOLDER = Path(__file__).parents[1]  # workbench/, which the Strands worker imports

# Version managers' folders in the home folder, and the variable that names each when $HOME differs.
_MANAGERS = {
    ".asdf": "ASDF_DATA_DIR",
    ".bun": "BUN_INSTALL",
    ".local/share/fnm": "FNM_DIR",
    ".local/share/mise": "MISE_DATA_DIR",
    ".local/share/uv/python": "UV_PYTHON_INSTALL_DIR",
    ".nvm": "NVM_DIR",
    ".pyenv": "PYENV_ROOT",
    ".rbenv": "RBENV_ROOT",
    ".rustup": "RUSTUP_HOME",
    ".volta": "VOLTA_HOME",
}
# Package managers' caches, which they need to write even when they download nothing.
_CACHES = {".cache/uv": "UV_CACHE_DIR", ".npm": "npm_config_cache"}
# Where tools keep the venvs that they make for projects.
_VENV_FOLDERS = (
    ".cache/pypoetry/virtualenvs",
    ".local/share/uv/tools",
    ".local/share/virtualenvs",
    ".virtualenvs",
)
_SAFE_VARIABLES = {
    "PATH",
    "LANG",
    "LANGUAGE",
    "TZ",
    "TERM",
    "COLORTERM",
    "NO_COLOR",
    "USER",
    "LOGNAME",
    "SHELL",
    "CI",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_VERSION",
    "RBENV_VERSION",
    "JAVA_HOME",
    "GOROOT",
    "NODE_PATH",
    "PYTHONPATH",
    "PYTHONUSERBASE",
    "PYTHONUTF8",
    "PYTHONDONTWRITEBYTECODE",
    "LD_LIBRARY_PATH",
    # These change what a hook does, though its code need not name them.
    *("PYTHONOPTIMIZE", "PYTHONSAFEPATH", "PYTHONNOUSERSITE", "PYTHONWARNINGS", "PYTHONIOENCODING"),
    *("NODE_ENV", "POSIXLY_CORRECT"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
    *_MANAGERS.values(),
    *_CACHES.values(),
}


def inherited() -> dict[str, str]:
    """The variables that are known to hold no secret, as an empty one cannot."""
    return {
        name: os.environ[name]
        for name in os.environ
        if name in _SAFE_VARIABLES or name.startswith("LC_") or not os.environ[name]
    }


def manager_variables(homes: list[Path]) -> dict[str, str]:
    """The variables by which version managers and Python find their folders in the real home."""
    found: dict[str, str] = {}
    for home in homes:
        for folder, variable in (_MANAGERS | _CACHES).items():
            if (home / folder).is_dir():
                found.setdefault(variable, str(home / folder))
    if os.path.isdir(moved_cache := f"{os.environ.get('XDG_CACHE_HOME', '/nonexistent')}/uv"):
        found["UV_CACHE_DIR"] = moved_cache
    if site.ENABLE_USER_SITE and os.path.isdir(site.getusersitepackages()):
        found["PYTHONUSERBASE"] = site.getuserbase()
    # In a venv we have no user packages, but the `python3` that a hook starts may.
    for home in homes:
        if os.path.isdir(home / ".local/lib"):
            found.setdefault("PYTHONUSERBASE", str(home / ".local"))
    return found


def caches(homes: list[Path]) -> list[Path]:
    """The folders of uv's and npm's caches."""
    variables = manager_variables(homes) | inherited()
    names = [variables.get(name, "") for name in _CACHES.values()]
    return [Path(name).resolve() for name in names if os.path.isdir(name)]


def folders(homes: list[Path], system: list[Path]) -> set[Path]:
    """This Python with this package, version managers' folders, and what is installed on `PATH`."""
    variables = manager_variables(homes) | inherited()
    names = [sys.prefix, sys.base_prefix, str(_PACKAGE_FOLDER)]
    prefixes = (*_MANAGERS.values(), "JAVA_HOME", "GOROOT", "VIRTUAL_ENV", "CONDA_PREFIX")
    names += [variables.get(name, "") for name in prefixes]
    found = {Path(name) for name in names}
    found.update(caches(homes))
    found.update(home / name for home in homes for name in _VENV_FOLDERS)
    if "PYTHONUSERBASE" in variables:
        found.add(Path(variables["PYTHONUSERBASE"], "lib"))
    for name in ("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH"):
        found.update(map(Path, variables.get(name, "").split(os.pathsep)))
    for entry in {Path(sys.executable).parent, *map(Path, os.get_exec_path())}:
        if entry.is_absolute() and not any(map(entry.resolve().is_relative_to, system)):
            for folder in {entry, *_link_targets(entry)}:
                found.update(installation(folder))
    existing = {path for path in found if path.is_absolute() and os.path.exists(path)}
    return existing | {path.resolve() for path in existing}


def _link_targets(folder: Path) -> Iterator[Path]:
    """The folders that hold the programs which this one links to."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                yield Path(os.path.normpath(folder / os.readlink(entry))).parent
                yield Path(os.path.realpath(entry)).parent


def installation(programs: Path) -> list[Path]:
    """A folder of programs and what belongs to them, but nothing else that is beside it."""
    prefix = programs.parent
    if any(os.path.exists(prefix / marker) for marker in ("pyvenv.cfg", "conda-meta")):
        return [prefix]
    if "node_modules" in programs.parts:
        depth = programs.parts.index("node_modules")
        return [Path(*programs.parts[: depth + 1])]
    if programs.name == "bin":
        return [programs, prefix / "lib", prefix / "libexec"]
    return [programs]
