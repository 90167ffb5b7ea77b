"""Hooks that cannot start, and shell code that starts under the wrong shell."""

import os
import re
import shlex
from collections.abc import Iterator

from workbench.analysis.findings.facts import Spot
from workbench.analysis.findings.following import Obstacle
from workbench.analysis.findings.hook_context import HookContext, corrected, quote
from workbench.engine.findings import Finding, Where

_CODE = "handler-cannot-start"
_EXIT_WHEN_MISSING = {"python": 2, "sh": 2, "node": 1}


def of_start(subject: HookContext, single_file: bool) -> Iterator[Finding]:
    for obstacle in subject.obstacles:
        if not (single_file and obstacle.kind in ("missing", "program", "unquoted")):
            yield _cannot_start(subject, obstacle)
    yield from _bashisms(subject)
    yield from _powershell(subject)


def _cannot_start(subject: HookContext, obstacle: Obstacle) -> Finding:
    kind, spot, word, path, interpreter = obstacle
    name = subject.label(path)
    in_quotes = "Put the variable in quotes:\n" + corrected(spot, word.bare, f'"{word.bare}"')
    if kind == "program":
        message = f"It needs {quote(name)}, which is not installed on this machine."
        return subject.finding(
            _CODE, "note", message, "Install it wherever the hook is to run.", spot
        )
    if kind == "unquoted":
        message = f"{quote(word.bare)} stands outside quotes, so it cannot start where that path has a space."
        return subject.finding(_CODE, "note", message, in_quotes, spot)
    file, first_line = shlex.quote(name), Where(name, 1)
    problems = {
        "missing": (f"{quote(name)} does not exist", _for_missing(subject, obstacle)),
        "folder": (f"{quote(name)} is a folder", "Name the script inside it."),
        "split": (f"the shell splits {quote(word.bare)} at the space in its path", in_quotes),
        "no run bit": (
            f"{quote(name)} is not executable",
            f"Give it the run bit:\nchmod +x {file}",
        ),
        "crlf": (
            f"{quote(name)} has Windows line ends",
            f"Save it with LF line ends:\nperl -pi -e 's/\\r$//' {file}",
        ),
        "bom": (
            f"{quote(name)} has a byte-order mark before its #!",
            "Save it as UTF-8 without that mark.",
        ),
        "interpreter": (
            f"its first line names {quote(word.source)}, which does not exist here",
            f"Let env find it:\n#!/usr/bin/env {word.source.rpartition('/')[2]}",
        ),
    }
    problem, fix = problems[kind]
    code = _EXIT_WHEN_MISSING.get(interpreter or "", 127)
    blocks = subject.decode(stderr="No such file or directory", code=code).decision == "block"
    result = f"{subject.title} takes that failure for a block" if blocks else subject.goes_ahead
    at = first_line if kind in ("crlf", "bom", "interpreter") else spot
    return subject.finding(
        _CODE, "error", f"It cannot start, because {problem}; {result}.", fix, at
    )


def _for_missing(subject: HookContext, obstacle: Obstacle) -> str:
    from workbench.errors import nearest

    source, value, folder = obstacle.word.source, obstacle.word.value or "", obstacle.path.parent
    no_shell = not subject.facts.pieces
    if no_shell and " " in value and not value.startswith("/"):
        return "With no shell, the whole text is taken for one file's name. Give the program and its arguments apart."
    if no_shell and re.match(r"[$~]", value):
        return "With no shell, `~` and most variables stay as written. Try a variable in braces, or a full path."
    if re.match(r"[$~]", value):
        filled = '"' + re.sub("^~", "$HOME", value) + '"'
        return "The shell fills nothing in where it stands. Write it so:\n" + corrected(
            obstacle.spot, source, filled
        )
    near = subject.hook.source.path.parent
    if subject.job and not value.startswith("/"):
        for found in (base / value for base in (near, near.parent) if os.path.isfile(base / value)):
            start = (
                "the project"
                if subject.job.cwd == subject.loaded.setup.project
                else subject.label(subject.job.cwd)
            )
            fix = f"A relative path starts from {start}. Write it so:\n"
            return fix + corrected(obstacle.spot, source, subject.label(found))
    beside = [path.name for path in folder.glob("*")] if os.path.isdir(folder) else []
    if guess := nearest(obstacle.path.name, beside, cutoff=0.75):
        return "Did you mean this?\n" + corrected(
            obstacle.spot, source, source.replace(obstacle.path.name, guess)
        )
    return "Create the script, or correct the path."


def _bashisms(subject: HookContext) -> Iterator[Finding]:
    for piece in subject.facts.pieces:
        found = [remark for remark in subject.facts.bashisms if remark.spot.piece is piece]
        if not found or "BASH_VERSION" in piece.text:
            continue
        forms = dict.fromkeys((remark.what, remark.fix) for remark in found)
        message = (
            f"It uses {', '.join(quote(what) for what, _ in forms)}, but runs under "
            "/bin/sh. That is bash on macOS, and dash on Debian and Ubuntu, where this fails or means something else."
        )
        instead = f"Use {', '.join(quote(fix) for _, fix in forms)} instead"
        if piece.path is None:
            fix = f"{instead}, or move the code to a script that begins:\n#!/usr/bin/env bash"
        else:
            fix = (
                f"{instead}, or start the script with bash, and begin it with:\n#!/usr/bin/env bash"
            )
        yield subject.finding("shell-not-portable", "warning", message, fix, found[0].spot)


def _powershell(subject: HookContext) -> Iterator[Finding]:
    for piece in (piece for piece in subject.facts.pieces if piece.language == "powershell"):
        for name in subject.runtime.variables:
            if bare := re.search(rf"\${name}\b(?!\s*=)", piece.text):
                spot = Spot(piece, piece.text.count("\n", 0, bare.start()))
                message = f"In PowerShell `${name}` is a variable of the script's own, and null; not the environment's."
                fix = "Read the environment:\n" + corrected(spot, bare[0], f"$env:{name}")
                yield subject.finding("shell-not-portable", "error", message, fix, spot)
