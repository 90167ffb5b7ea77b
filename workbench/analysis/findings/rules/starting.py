"""The rule for hooks whose script or program cannot start."""

import os
import re
import shlex
from collections.abc import Iterator

from workbench.analysis.findings.hook_context import HookContext
from workbench.analysis.findings.reading.facts import Obstacle
from workbench.analysis.findings.wording import corrected, quote
from workbench.engine.findings import Finding, Where
from workbench.errors import nearest

# The exit code when a script is missing: by its interpreter, and otherwise the shell's.
_EXIT_WHEN_MISSING = {"python": 2, "sh": 2, "node": 1}
_NOT_FOUND = 127


def cannot_start(context: HookContext) -> Iterator[Finding]:
    for obstacle in context.facts.obstacles:
        # A single file is away from its project, and often from its machine.
        if context.single_file and obstacle.kind in ("missing", "program", "unquoted"):
            continue
        if obstacle.kind == "program":
            name = quote(context.label(obstacle.path))
            message = f"It needs {name}, which is not installed on this machine."
            fix = "Install it wherever the hook is to run."
            yield context.finding("handler-cannot-start", "note", message, fix, obstacle.spot)
        elif obstacle.kind == "unquoted":
            message = (
                f"{quote(obstacle.word.unquoted)} is not in quotes, "
                "so it cannot start where that path has a space."
            )
            fix = _add_quotes(obstacle)
            yield context.finding("handler-cannot-start", "note", message, fix, obstacle.spot)
        else:
            yield _never_starts(context, obstacle)


def _never_starts(context: HookContext, obstacle: Obstacle) -> Finding:
    cause, fix = _cause_and_fix(context, obstacle)
    code = _EXIT_WHEN_MISSING.get(obstacle.interpreter or "", _NOT_FOUND)
    result = context.goes_ahead
    if context.decode(stderr="No such file or directory", code=code).decision == "block":
        result = f"{context.title} takes that failure for a block"
    where = context.where(obstacle.spot)
    if obstacle.kind in ("crlf", "bom", "interpreter"):
        where = Where(context.label(obstacle.path), 1)
    message = f"It cannot start, because {cause}; {result}."
    return context.finding("handler-cannot-start", "error", message, fix, where)


def _cause_and_fix(context: HookContext, obstacle: Obstacle) -> tuple[str, str]:
    label = context.label(obstacle.path)
    name = quote(label)
    word = obstacle.word
    match obstacle.kind:
        case "folder":
            return f"{name} is a folder", "Name the script inside it."
        case "split":
            cause = f"the shell splits {quote(word.unquoted)} at the space in its path"
            return cause, _add_quotes(obstacle)
        case "not executable":
            fix = f"Make it executable:\nchmod +x {shlex.quote(label)}"
            return f"{name} is not executable", fix
        case "crlf":
            fix = f"Save it with LF line ends:\nperl -pi -e 's/\\r$//' {shlex.quote(label)}"
            return f"{name} has Windows line ends", fix
        case "bom":
            fix = "Save it as UTF-8 without that mark."
            return f"{name} has a byte-order mark before its #!", fix
        case "interpreter":
            fix = f"Let env find it:\n#!/usr/bin/env {word.source.rpartition('/')[2]}"
            return f"its first line names {quote(word.source)}, which does not exist here", fix
        case _:
            return f"{name} does not exist", _fix_for_missing(context, obstacle)


def _add_quotes(obstacle: Obstacle) -> str:
    variable = obstacle.word.unquoted
    return "Put the variable in quotes:\n" + corrected(obstacle.spot, variable, f'"{variable}"')


def _fix_for_missing(context: HookContext, obstacle: Obstacle) -> str:
    spot, path = obstacle.spot, obstacle.path
    source = obstacle.word.source
    value = obstacle.word.value or ""
    no_shell = not context.facts.pieces
    unexpanded = value.startswith(("$", "~"))
    if no_shell and " " in value and not value.startswith("/"):
        return (
            "With no shell, the whole text is taken for one file's name. "
            "Give the program and its arguments separately."
        )
    if no_shell and unexpanded:
        return (
            "With no shell, `~` and most variables stay as written. "
            "Try a variable in braces, or a full path."
        )
    if unexpanded:
        line = corrected(spot, source, '"' + re.sub("^~", "$HOME", value) + '"')
        return f"The shell does not expand it there. Change it to:\n{line}"

    # People write paths relative to the settings file, or to the folder above it.
    settings_folder = context.hook.source.path.parent
    if context.job and not value.startswith("/"):
        for base in (settings_folder, settings_folder.parent):
            if os.path.isfile(base / value):
                start = context.label(context.job.cwd)
                if context.job.cwd == context.loaded.setup.project:
                    start = "the project"
                line = corrected(spot, source, context.label(base / value))
                return f"A relative path starts from {start}. Change it to:\n{line}"

    if os.path.isdir(path.parent):
        siblings = [sibling.name for sibling in path.parent.glob("*")]
        if guess := nearest(path.name, siblings, cutoff=0.75):
            line = corrected(spot, source, source.replace(path.name, guess))
            return f"Did you mean this?\n{line}"
    return "Create the script, or correct the path."
