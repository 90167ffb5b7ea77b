"""What is never copied with a hook, judged by its name."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from workbench.reading.languages import SUFFIXES
from workbench.reading.needs import Why
from workbench.reading.needs.references import MANIFESTS

_SECRET_WORD = r"(?:secrets?|credentials?|creds|tokens?|passwords?|api[_-]?keys?|auth)"
_SECRET = re.compile(
    r"(?i)\.env.*|.*\.(?:env|pem|key|p12|pfx|tfvars)|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials|ssh|aws|gnupg)"
    rf"|\.?{_SECRET_WORD}(?:\.\w+)*"
)
_INSTALLED = {"node_modules", ".venv", "venv", "site-packages"}
_LEFTOVER = re.compile(r"\.git|\.DS_Store|\.\w*cache|__pycache__|logs|.*\.(?:log|jsonl|pyc|bak)")
_SETTINGS = re.compile(r".*/\.[\w-]+/(?:settings.*|hooks)\.json")


def exclusion(path: Path, top: Path, is_run: bool) -> Why | None:
    """`top` is the project or the home that holds the path. Its own name does not count."""
    *folders, name = path.relative_to(top).parts or ("",)
    if _INSTALLED & {*folders, name}:
        return "installed"
    # A guard may well be called `secrets.py`, and lie in a package `auth`.
    is_code = path.suffix in SUFFIXES and (is_run or not _SECRET.fullmatch(name))
    real_name = os.path.basename(os.path.realpath(path))
    if not is_code and any(map(_SECRET.fullmatch, (*folders, name, real_name))):
        return "secret"
    is_manifest = not folders and name in MANIFESTS.values()
    is_leftover = any(map(_LEFTOVER.fullmatch, (*folders, name)))
    return "project's" if is_manifest or is_leftover or _SETTINGS.fullmatch(str(path)) else None


def may_be_secret(path: Path) -> bool:
    """Such a file is copied if a script reads it, but not for only lying in a script's folder."""
    has_the_word = re.search(rf"(?i)(?<![a-z]){_SECRET_WORD}(?![a-z])", path.name)
    return path.suffix not in SUFFIXES and bool(has_the_word)


def files_in(folder: Path) -> Iterator[Path]:
    """A folder's files at any depth. A link to a folder, and what is installed, count as one."""
    for parent, folders, files in os.walk(folder):
        whole = [name for name in folders if name in _INSTALLED or Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in sorted(files + whole))
        folders[:] = sorted(
            name for name in set(folders) - set(whole) if not _LEFTOVER.fullmatch(name)
        )
