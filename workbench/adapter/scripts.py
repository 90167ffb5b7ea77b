"""A hook's command line, rewritten for its scripts' new place, and the scripts themselves."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workbench.adapter.probe import ProbedHook
from workbench.engine.settings import Hook
from workbench.formats import shell
from workbench.reading.facts import UNKNOWN
from workbench.reading.needs import Needs
from workbench.reading.needs.references import References
from workbench.workspace import Workspace
from workbench.workspace.drafts import SCRIPTS
from workbench.workspace.dry_run import NO_HOME
from workbench.workspace.hook_files import needs_of

PROJECT = '"$HOOK_PROJECT"'
"""In a command line, the project's folder. The adapter sets the variable."""

_MAX_SCRIPT_BYTES = 1_000_000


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


def launch_of(source: ProbedHook, workspace: Workspace) -> Launch:
    """Find the hook's scripts, and move those that lie in the old runtime's own folders."""
    draft = workspace.state.drafts.get(source.hook.name)
    files = dict(draft.files) if draft else {}
    if draft and files and "args" not in draft.handler:
        if not draft.pack:  # a pack brings all that it needs
            files = _helpers(workspace, source.hook, files) | files
        line = str(draft.handler.get("command", source.hook.action))
        return Launch(line, files, "\n".join([line, *files.values()]), staying=[])

    setup = source.loaded.setup
    job = source.first_sample.job
    if tuple(job.argv[:-1]) == source.runtime.shell:
        line = source.hook.action
    else:
        line = _command_line(job.argv, str(setup.project))

    needs = needs_of(workspace, source.hook)
    text = "\n".join([line, *needs.scripts.values()])
    moves = {
        written: (path, root, _texts_to_move(needs, path, root))
        for written, path in _words_for_files(line, source, needs).items()
        if (root := _folder_to_move_from(source, path))
    }
    if not all(moving for _, _, moving in moves.values()):  # they may share helpers, so all stay
        return Launch(line, files, text, [setup.label(path) for path, _, _ in moves.values()])
    for written, (path, root, moving) in moves.items():
        prefix = "" if path.is_relative_to(setup.project) else f"{source.hook.layer}/"
        for member, content in moving.items():
            files[f"{prefix}{member.relative_to(root)}"] = content
        new_name = f"{prefix}{path.relative_to(root)}"
        line = _replace_word(line, written, f"{SCRIPTS}/{shlex.quote(new_name)}")
    return Launch(line, files, "\n".join([text, *files.values()]), staying=[])


def _helpers(workspace: Workspace, hook: Hook, names: Iterable[str]) -> dict[str, str]:
    """What a script written in the bench finds beside it, such as a module from `bench.files`."""
    needs = needs_of(workspace, hook)
    folder = workspace.scripts
    paths = {path for name in names for path in needs.with_script(folder / name)}
    return {
        str(path.relative_to(folder)): text
        for path in sorted(paths)
        if folder in path.parents and (text := _read_text(path)) is not None
    }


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


def _words_for_files(line: str, source: ProbedHook, needs: Needs) -> dict[str, Path]:
    """The words of a command line, as written, that spell out the path of a loaded file."""
    setup = source.loaded.setup
    roots = [root for root in (setup.project, setup.home, setup.managed) if root]
    named = {way.path for way in needs.ways if way.by is None}
    variables = References({"HOME": str(setup.home or NO_HOME)})
    words = {}
    for word in (word for command in shell.read(line).commands for word in command.words):
        text = variables.filled(re.sub("^~/", "$HOME/", word.text))
        # The Gemini API's `/` is the project, and any variable may stand for that.
        in_project = setup.project / text.lstrip(f"{UNKNOWN}/")
        for place in (in_project, source.first_sample.job.cwd / text):
            path = Path(os.path.normpath(place))
            if path in named and any(map(path.resolve().is_relative_to, roots)):
                words[word.source] = path
    return words


def _folder_to_move_from(source: ProbedHook, path: Path) -> Path | None:
    """The folder that a script's new name is relative to. None for the project's other files."""
    project = source.loaded.setup.project
    scripts = Path(source.runtime.script_folder)
    if path.is_relative_to(project / scripts):
        return project / scripts
    if path.is_relative_to(project / scripts.parts[0]) or not path.is_relative_to(project):
        return path.parent
    return None


def _texts_to_move(needs: Needs, script: Path, root: Path) -> dict[Path, str]:
    """The text of a script and of its helpers. Empty if they might not work in another folder."""
    texts = {}
    for path in needs.with_script(script):
        text = _read_text(path)
        reached = {path, *needs.reached.get(path, ())}
        leaves_some = any(need.by == path and need.start == "script" for need in needs.left)
        if text is None or path in needs.unsure or leaves_some:
            return {}
        if not all(place.is_relative_to(root) for place in reached):
            return {}
        if os.access(path, os.X_OK) and path in needs.scripts and not text.startswith("#!"):
            return {}  # export makes only files with a `#!` line executable
        texts[path] = text
    return texts


def _read_text(path: Path) -> str | None:
    """None for a file that is too large, unreadable or not text."""
    try:
        if path.stat().st_size > _MAX_SCRIPT_BYTES:
            return None
        return path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        return None
