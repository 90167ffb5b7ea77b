"""A hook's command line with its scripts' new place in it, and the scripts themselves."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from workbench.adapter.probe import Side
from workbench.formats import shell
from workbench.workspace.drafts import SCRIPTS, Draft

PROJECT = '"$HOOK_PROJECT"'
"""In a command line, the project's folder. The adapter sets the variable."""

_LARGEST = 1_000_000
_ANCHORED = re.compile(r"(\$\(.*\)|\$\{[^}]*\}|\$\w+|~)?(.*)", re.DOTALL)
_CLIMBS = re.compile(
    r"""[/"'\s]\.\.[/"'\s]|\.parent\.parent|\.parents\b|dirname\W+(\w+\.)*dirname|node_modules"""
)
_NEVER = re.compile(r"\.env.*|settings.*\.json|hooks\.json|.*\.(log|jsonl|pem|key|pyc)")


class Launch(NamedTuple):
    """`line` has `SCRIPTS` for the folder of `files`. `text` is all that could be read of the hook.

    `staying` are the scripts that keep their place in the old runtime's folder.
    """

    line: str
    files: dict[str, str]
    text: str
    staying: list[str]


def launch_of(side: Side, draft: Draft | None) -> Launch:
    job = next(iter(side.samples.values())).job
    if draft and draft.files and "args" not in draft.handler:
        line = str(draft.handler.get("command", side.hook.action))
        return Launch(line, dict(draft.files), "\n".join([line, *draft.files.values()]), [])
    line = (
        side.hook.action if tuple(job.argv[:-1]) == side.runtime.shell else _joined(side, job.argv)
    )
    files, texts, staying = dict(draft.files if draft else {}), [line], []
    words = {
        word.source: word.text for command in shell.read(line).commands for word in command.words
    }
    for source, word in words.items():
        if (path := _file(side, word, job.cwd)) is None:
            continue
        texts.append(_text(path) or "")
        if (top := _own_folder(side, path)) is None:
            continue
        if (family := _family(side, path)) is None:
            staying.append(side.loaded.setup.label(path))
            continue
        prefix = "" if path.is_relative_to(side.loaded.setup.project) else f"{side.hook.layer}/"
        files |= {f"{prefix}{member.relative_to(top)}": text for member, text in family.items()}
        moved = f"{SCRIPTS}/{shlex.quote(f'{prefix}{path.relative_to(top)}')}"
        line = re.sub(
            rf"(?<![^\s;&|(`]){re.escape(source)}(?![^\s;&|)<>`])", moved.replace("\\", r"\\"), line
        )
    return Launch(line, files, "\n".join([*texts, *files.values()]), staying)


def _joined(side: Side, argv: list[str]) -> str:
    """The command line of a program that is started with no shell."""
    project = str(side.loaded.setup.project)
    words = (
        PROJECT.join(part and shlex.quote(part) for part in word.split(project)) for word in argv
    )
    return " ".join(word or "''" for word in words)


def _roots(side: Side) -> list[Path]:
    setup = side.loaded.setup
    return [folder for folder in (setup.project, setup.home, setup.managed) if folder]


def _file(side: Side, word: str, cwd: Path) -> Path | None:
    """The file that a word names, if it really lies in a folder that was loaded."""
    setup = side.loaded.setup
    anchor, rest = next(_ANCHORED.finditer(word)).groups("")
    base = setup.home if anchor == "~" or "HOME" in anchor else setup.project
    found = (
        [cwd / rest] * (not anchor) + [base / rest.lstrip("/")] * bool(anchor or rest[:1] == "/")
        if base
        else []
    )
    paths = (Path(os.path.normpath(path)) for path in found)
    return next((path for path in paths if _is_loaded(side, path)), None)


def _is_loaded(side: Side, path: Path) -> bool:
    return os.path.isfile(path) and any(
        path.resolve().is_relative_to(root) for root in _roots(side)
    )


def _own_folder(side: Side, path: Path) -> Path | None:
    """For a script in the old runtime's own folder, or outside the project, the folder from which it is named."""
    project, scripts = side.loaded.setup.project, Path(side.runtime.script_folder)
    if path.is_relative_to(project / scripts):
        return project / scripts
    own = path.is_relative_to(project / scripts.parts[0]) or not path.is_relative_to(project)
    return path.parent if own else None


def _family(side: Side, script: Path) -> dict[Path, str] | None:
    """A script and the files beside it that it names, in turn; None if they would not work in another place."""
    text = _text(script)
    if (
        text is None
        or _NEVER.fullmatch(script.name)
        or (os.access(script, os.X_OK) and not text.startswith("#!"))
    ):
        return None
    family, waiting = {script: text}, [text]
    while waiting:
        text = waiting.pop()
        if _CLIMBS.search(text):
            return None
        words = set(re.findall(r"[\w-]+", text))
        named = [
            path
            for path in sorted(script.parent.iterdir())
            if path.name.lstrip(".").partition(".")[0] in words
        ]
        for path in (
            each for top in named for each in (sorted(top.rglob("*")) if top.is_dir() else [top])
        ):
            if path not in family and not _NEVER.fullmatch(path.name) and _is_loaded(side, path):
                if (found := _text(path)) is None:
                    return None
                family[path] = found
                waiting.append(found)
    return family


def _text(path: Path) -> str | None:
    try:
        return path.read_bytes().decode() if path.stat().st_size <= _LARGEST else None
    except (OSError, UnicodeDecodeError):
        return None
