"""A hook's command line, rewritten for its scripts' new place, and the scripts themselves."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from workbench.adapter.probe import ProbedHook
from workbench.engine.settings import Setup
from workbench.formats import shell
from workbench.workspace.drafts import SCRIPTS, Draft

PROJECT = '"$HOOK_PROJECT"'
"""In a command line, the project's folder. The adapter sets the variable."""

_MAX_SCRIPT_BYTES = 1_000_000
_ANCHOR = re.compile(r"\$\(.*\)|\$\{[^}]*\}|\$\w+|~", re.DOTALL)
"""What may stand for a folder at the start of a path: `$(...)`, `${NAME}`, `$NAME` or `~`."""
_LEAVES_ITS_FOLDER = re.compile(
    r"""[/"'\s]\.\.[/"'\s]|\.parent\.parent|\.parents\b|dirname\W+(\w+\.)*dirname|node_modules"""
)
_NEVER_COPIED = re.compile(r"\.env.*|settings.*\.json|hooks\.json|.*\.(log|jsonl|pem|key|pyc)")
_WORD = re.compile(r"[\w-]+")


class Launch(NamedTuple):
    """How a hook is started from its new place.

    Attributes:
        line: The command line, with `SCRIPTS` for the folder of `files`.
        text: All that could be read of the hook: its command line, then its scripts.
        staying: The scripts that keep their place in the old runtime's folder.
    """

    line: str
    files: dict[str, str]
    text: str
    staying: list[str]


def launch_of(source: ProbedHook, draft: Draft | None) -> Launch:
    """Find the hook's scripts, and move those that lie in the old runtime's own folders."""
    files = dict(draft.files) if draft else {}
    if draft and files and "args" not in draft.handler:
        line = str(draft.handler.get("command", source.hook.action))
        return Launch(line, files, "\n".join([line, *files.values()]), staying=[])

    setup = source.loaded.setup
    job = source.first_sample.job
    if tuple(job.argv[:-1]) == source.runtime.shell:
        line = source.hook.action
    else:
        line = _command_line(job.argv, str(setup.project))

    texts = [line]
    staying = []
    commands = shell.read(line).commands
    words = {word.source: word.text for command in commands for word in command.words}
    for written, word in words.items():
        path = _named_file(setup, word, job.cwd)
        if path is None:
            continue
        texts.append(_read_text(path) or "")
        root = _folder_to_move_from(source, path)
        if root is None:
            continue
        moving = _with_dependencies(setup, path)
        if moving is None:
            staying.append(setup.label(path))
            continue
        prefix = "" if path.is_relative_to(setup.project) else f"{source.hook.layer}/"
        for member, text in moving.items():
            files[f"{prefix}{member.relative_to(root)}"] = text
        new_name = f"{prefix}{path.relative_to(root)}"
        line = _replace_word(line, written, f"{SCRIPTS}/{shlex.quote(new_name)}")
    return Launch(line, files, "\n".join([*texts, *files.values()]), staying)


def _replace_word(line: str, old: str, new: str) -> str:
    whole_word = rf"(?<![^\s;&|(`]){re.escape(old)}(?![^\s;&|)<>`])"
    return re.sub(whole_word, lambda _: new, line)


def _command_line(argv: list[str], project: str) -> str:
    """The command line of a program that the old runtime starts with no shell."""
    words = []
    for argument in argv:
        parts = [shlex.quote(part) if part else "" for part in argument.split(project)]
        words.append(PROJECT.join(parts) or "''")
    return " ".join(words)


def _named_file(setup: Setup, word: str, cwd: Path) -> Path | None:
    """The file that a word names, if it really lies in a folder that was loaded."""
    anchor = ""
    if match := _ANCHOR.match(word):
        anchor = match[0]
    rest = word.removeprefix(anchor)
    base = setup.home if anchor == "~" or "HOME" in anchor else setup.project
    if base is None:
        return None
    candidates = []
    if not anchor:
        candidates.append(cwd / rest)
    if anchor or rest.startswith("/"):
        candidates.append(base / rest.lstrip("/"))
    for candidate in candidates:
        path = Path(os.path.normpath(candidate))
        if _is_loaded(setup, path):
            return path
    return None


def _is_loaded(setup: Setup, path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    roots = (setup.project, setup.home, setup.managed)
    return any(path.resolve().is_relative_to(root) for root in roots if root)


def _folder_to_move_from(source: ProbedHook, path: Path) -> Path | None:
    """The folder that a script's new name is relative to. None for the project's other files."""
    project = source.loaded.setup.project
    scripts = Path(source.runtime.script_folder)
    if path.is_relative_to(project / scripts):
        return project / scripts
    if path.is_relative_to(project / scripts.parts[0]) or not path.is_relative_to(project):
        return path.parent
    return None


def _with_dependencies(setup: Setup, script: Path) -> dict[Path, str] | None:
    """The text of a script, of the files beside it that it names, and of those that they name.

    None if they might not work in another folder.
    """
    text = _read_text(script)
    if text is None or _NEVER_COPIED.fullmatch(script.name):
        return None
    if os.access(script, os.X_OK) and not text.startswith("#!"):
        return None  # export makes only files with a `#!` line executable
    texts = {script: text}
    waiting = [text]
    while waiting:
        text = waiting.pop()
        if _LEAVES_ITS_FOLDER.search(text):
            return None
        for path in _mentioned_paths(text, script.parent):
            if path in texts or _NEVER_COPIED.fullmatch(path.name) or not _is_loaded(setup, path):
                continue
            content = _read_text(path)
            if content is None:
                return None
            texts[path] = content
            waiting.append(content)
    return texts


def _mentioned_paths(text: str, folder: Path) -> Iterator[Path]:
    """What lies in a folder under a name that is a word of the text, with or without its ending."""
    words = set(_WORD.findall(text))
    for path in sorted(folder.iterdir()):
        if path.name.lstrip(".").partition(".")[0] not in words:
            continue
        if path.is_dir():
            yield from sorted(path.rglob("*"))
        else:
            yield path


def _read_text(path: Path) -> str | None:
    """None for a file that is too large, unreadable or not text."""
    try:
        if path.stat().st_size > _MAX_SCRIPT_BYTES:
            return None
        return path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        return None
