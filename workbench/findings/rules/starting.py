"""Hooks whose script or program cannot start."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity, Where, handler_cannot_start
from workbench.engine.jobs import Command
from workbench.errors import nearest
from workbench.findings.codes import GUARD, Code, with_script
from workbench.findings.crashes import Crash
from workbench.findings.edits import corrected, offer, with_command, with_pattern
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_command, for_crash
from workbench.findings.wording import anchored, anchoring_fix, quote
from workbench.limits import first_few
from workbench.reading.facts import Obstacle, Spot
from workbench.workspace.dry_run import dry_run

HANDLER_CANNOT_START = Code(
    "handler-cannot-start",
    "error",
    meaning=(
        "A file or a program is missing; its path is relative, or another machine's, or is "
        "split at a space; or a script is not executable, has Windows line ends, or uses "
        "`require` where Node expects `import`. A program that only a version manager provides "
        "gets a note."
    ),
    example=with_script("#!/bin/sh", GUARD, ".claude/hooks/gaurd.sh"),
    fix=with_script("#!/bin/sh", GUARD),
    loaders=handler_cannot_start,
)

# The exit code when a script is missing: by its interpreter, and otherwise the shell's.
_EXIT_WHEN_MISSING = {"python": 2, "sh": 2, "node": 1}
_NOT_FOUND = 127
_ANOTHER_PROJECT = Path("/nonexistent/project")
_CONFLICT_MARKER = r"(?m)^<{7} "
# As shells, and as Python and Node, name a script that is not there.
_MISSING_PATH = (
    r"(?m)(?:^|: )([^:\n]*/[\w.-]*\w): (?:not found|No such file or directory)$"
    r"|(?:can't open file|Cannot find module) '([./][^'\n]*\w)'"
)
_MAX_SCRIPTS_NAMED = 6


@for_command
def cannot_start(context: HookContext) -> Iterator[Finding]:
    fix: Fix
    for obstacle in context.facts.obstacles:
        # A single file is away from its project, and often from its machine.
        if context.single_file and obstacle.kind in ("missing", "program", "unquoted"):
            continue
        if obstacle.kind == "relative":
            yield from _relative_path(context, obstacle)
        elif obstacle.kind == "program":
            name = quote(context.label(obstacle.path))
            message = f"It needs {name}, which is not installed on this machine."
            fix = "Install it wherever the hook is to run."
            yield context.finding(HANDLER_CANNOT_START, message, fix, obstacle.spot, "note")
        elif obstacle.kind == "unquoted":
            message = (
                f"{quote(obstacle.word.unquoted)} is not in quotes, "
                "so it cannot start where that path has a space."
            )
            fix = _add_quotes(context, obstacle)
            yield context.finding(HANDLER_CANNOT_START, message, fix, obstacle.spot, "note")
        else:
            yield _never_starts(context, obstacle)


@for_command
def only_from_a_version_manager(context: HookContext) -> Iterator[Finding]:
    if context.single_file or context.runtime.always_on_linux:
        return  # it does not run on this machine
    for program in context.programs:
        if program.origin == "version manager" and program.path:
            message = (
                f"It finds {quote(program.name)} only because {program.manager}, a version "
                "manager, is on this terminal's `PATH`. An agent that starts from an editor or a "
                'launcher may lack that, and the hook then fails with "command not found".'
            )
            yield context.finding(
                HANDLER_CANNOT_START, message, _own_path(context, program.path), severity="note"
            )
            return


def _own_path(context: HookContext, program: Path) -> Fix:
    folder = re.sub(r'([$`"\\])', r"\\\1", str(program.parent))
    if program.is_relative_to(Path.home()):
        folder = "$HOME" + folder.removeprefix(str(Path.home()))
    command = f'export PATH="{folder}:$PATH"; {context.hook.action}'
    change = None if "args" in context.hook.fields else with_command(context, command)
    lead = f"Start it by its full path, `{program}`, or give the hook a `PATH` of its own:"
    return offer(lead, change)


@for_command
def merge_conflict(context: HookContext) -> Iterator[Finding]:
    for unread in context.facts.unread:
        piece = unread.spot.piece
        if unread.why == "syntax" and (marker := re.search(_CONFLICT_MARKER, piece.text)):
            message = "It has the markers of a merge conflict, which are a syntax error."
            spot = Spot.at(piece, marker.start())
            yield context.finding(HANDLER_CANNOT_START, message, "Resolve it.", spot)


@for_crash
def did_not_start(crash: Crash) -> Iterator[Finding]:
    if crash.cause != "cannot start":
        return
    message = f"It could not start ({crash.how})."
    if crash.known_cause:
        message += f" {crash.known_cause}"
    elif crash.consequence != "blocked":
        message = f"It could not start ({crash.how}); {crash.context.goes_ahead}."
    fix = "Start its server."
    if isinstance(crash.run.job, Command):
        fix = _path_fix(crash) or "Install the program or module that it names."
    yield crash.finding(HANDLER_CANNOT_START, message, crash.known_fix or fix)


def _path_fix(crash: Crash) -> str:
    """For an error that names a file by its path: nothing can be installed to cure that."""
    found = re.search(_MISSING_PATH, crash.run.stderr or "")
    if not found:
        return ""
    name = (found[1] or found[2]).rpartition("/")[2]
    if namesake := crash.context.namesake(name):
        return f"Correct the path. The file is at {quote(crash.context.label(namesake))}."
    return f"Correct the path of {quote(name)}, or create that file."


@for_crash
def program_not_found(crash: Crash) -> Iterator[Finding]:
    if crash.cause != "missing program":
        return
    message = (
        f"A command in it could not start, and the script went on without its result: {crash.how}."
    )
    fix = _path_fix(crash) or "Install the program, or test for it with `command -v`."
    program = re.escape(crash.printed.partition(":")[0])
    fallback = rf"{program}\b.*\|\|"
    if crash.context.event.on_tools:  # `|| true` excuses a notifier, but only hides a formatter
        fallback += r"(?!\s*(?:true\b|:|exit\b))"
    has_fallback = re.search(fallback, crash.context.facts.text)
    severity: Severity = "note" if has_fallback and not crash.context.is_a_guard else "error"
    yield crash.finding(HANDLER_CANNOT_START, message, fix, severity)


def scripts_not_beside_the_file(contexts: Iterable[HookContext]) -> Iterator[Finding]:
    """One note for all the scripts that a single file names and that are not here."""
    missing = {
        obstacle.path.name: context
        for context in contexts
        for obstacle in context.facts.obstacles
        if obstacle.kind == "missing"
    }
    if not missing:
        return
    names = list(missing)
    shown = first_few(names, _MAX_SCRIPTS_NAMED)
    message = f"These scripts are not beside the file, so they were not read: {shown}."
    fix = "Check the whole project to have them read."
    yield HANDLER_CANNOT_START.finding(message, fix, missing[names[0]].where(), severity="note")


def _relative_path(context: HookContext, obstacle: Obstacle) -> Iterator[Finding]:
    """The script is there, as seen from the project's own folder."""
    is_here = os.path.isfile(obstacle.path)
    if context.single_file:
        is_here = " " not in str(obstacle.word.value)  # or it is a whole command, with no shell
    if is_here and _is_found_only_in_its_own_plugin(context):
        message = (
            f"The path {quote(obstacle.word.source)} starts from the project, and not from the "
            "plugin. So it is found only while the plugin's own folder is the project."
        )
        fix = anchoring_fix(context, obstacle)
        yield context.finding(HANDLER_CANNOT_START, message, fix, obstacle.spot, "warning")
        return
    if not is_here or not context.runtime.runs_in_cwd or context.hook.cwd:
        return
    follows_cd = context.runtime.follows_cd and not context.event.at_start
    when = "after the agent's `cd`" if follows_cd else "in a session that starts in a subfolder"
    result = context.goes_ahead
    if _failure_blocks(context, obstacle):
        result = f"{context.title} takes that failure for a block, every time"
    message = (
        f"The path {quote(obstacle.word.source)} is relative, and hooks run in the agent's "
        f"current folder. So {when} it is not found, and {result}."
    )
    fix = anchoring_fix(context, obstacle)
    severity: Severity = "warning" if follows_cd else "note"
    yield context.finding(HANDLER_CANNOT_START, message, fix, obstacle.spot, severity)


def _is_found_only_in_its_own_plugin(context: HookContext) -> bool:
    """A plugin's folder is loaded as the project, and in another the hook would start elsewhere."""
    loaded, root = context.loaded, context.hook.plugin_root
    if context.single_file or root != loaded.setup.project:
        return False
    elsewhere = loaded._replace(setup=loaded.setup._replace(project=_ANOTHER_PROJECT))
    job = dry_run(elsewhere, context.hook)
    return isinstance(job, Command) and job.cwd.is_relative_to(_ANOTHER_PROJECT)


def _failure_blocks(context: HookContext, obstacle: Obstacle) -> bool:
    code = _EXIT_WHEN_MISSING.get(obstacle.interpreter or "", _NOT_FOUND)
    return context.decode(stderr="No such file or directory", code=code).decision == "block"


def _never_starts(context: HookContext, obstacle: Obstacle) -> Finding:
    cause, fix = _cause_and_fix(context, obstacle)
    result = context.goes_ahead
    if _failure_blocks(context, obstacle):
        result = f"{context.title} takes that failure for a block"
    where = context.where(obstacle.spot)
    if obstacle.kind in ("crlf", "bom", "interpreter"):
        where = Where(context.label(obstacle.path), 1)
    message = f"It cannot start, because {cause}; {result}."
    return context.finding(HANDLER_CANNOT_START, message, fix, where)


def _cause_and_fix(context: HookContext, obstacle: Obstacle) -> tuple[str, Fix]:
    label = context.label(obstacle.path)
    name = quote(label)
    word = obstacle.word
    match obstacle.kind:
        case "folder":
            return f"{name} is a folder", "Name the script inside it."
        case "split":
            cause = f"the shell splits {quote(word.unquoted)} at the space in its path"
            return cause, _add_quotes(context, obstacle)
        case "not executable":
            fix = f"Make it executable:\nchmod +x {shlex.quote(label)}"
            return f"{name} is not executable", fix
        case "crlf":
            fix = f"Save it with LF line ends:\nperl -pi -e 's/\\r$//' {shlex.quote(label)}"
            change = with_pattern(context, obstacle.path, "\r\n", "\n")
            return f"{name} has Windows line ends", offer(fix, change)
        case "bom":
            fix = "Save it as UTF-8 without that mark."
            change = with_pattern(context, obstacle.path, "^\ufeff", "")
            return f"{name} has a byte-order mark before its #!", offer(fix, change)
        case "interpreter":
            cause = f"its first line names {quote(word.source)}, which does not exist here"
            line = f"#!/usr/bin/env {word.source.rpartition('/')[2]}"
            # On Linux, env would take an option after the name for a part of it.
            change = with_pattern(context, obstacle.path, r"^#!\S+[ \t]*(?=\n)", line)
            advice = "Name one that exists, or let `/usr/bin/env` find it."
            return cause, offer("Let env find it:", change and change._replace(shown=line), advice)
        case "module":
            cause = f"Node takes {name} for an ES module, which has no `require`"
            return _with_suffix(context, obstacle, cause, ".cjs")
        case "commonjs":
            cause = f"Node takes {name} for CommonJS, which has no `import` statement"
            return _with_suffix(context, obstacle, cause, ".mjs")
        case "missing" if obstacle.copy:
            cause = (
                f"{quote(word.source)} is a path on another machine. "
                f"Here the script is {quote(context.label(obstacle.copy))}"
            )
            return cause, anchoring_fix(context, obstacle)
        case _:
            return f"{name} does not exist", _fix_for_missing(context, obstacle)


def _with_suffix(
    context: HookContext, obstacle: Obstacle, cause: str, suffix: str
) -> tuple[str, Fix]:
    path = obstacle.path
    if path.suffix not in (".mjs", ".cjs"):
        cause += f' (package.json says `"type": "{obstacle.kind}"`)'
    name = path.with_suffix(suffix).name
    source = obstacle.word.source
    change = corrected(context, obstacle.spot, source, source.replace(path.name, name))
    return cause, offer(f"Rename it to {quote(name)}, and start it by that name:", change)


def _add_quotes(context: HookContext, obstacle: Obstacle) -> Fix:
    variable = obstacle.word.unquoted
    change = corrected(context, obstacle.spot, variable, f'"{variable}"')
    return offer("Put the variable in quotes:", change)


def _fix_for_missing(context: HookContext, obstacle: Obstacle) -> Fix:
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
        change = corrected(context, spot, source, '"' + re.sub("^~", "$HOME", value) + '"')
        lead = "The shell does not expand it there."
        return offer(f"{lead} Change it to:", change, f"{lead} Use double quotes, and `$HOME`.")

    # People write paths relative to the settings file, or to the folder above it.
    settings_folder = context.hook.source.path.parent
    if context.job and not value.startswith("/"):
        for base in (settings_folder, settings_folder.parent, context.root):
            if os.path.isfile(base / value):
                start = context.label(context.job.cwd)
                if context.job.cwd == context.loaded.setup.project:
                    start = "the project"
                change = corrected(context, spot, source, anchored(context, base / value))
                lead = f"A relative path starts from {start}."
                return offer(f"{lead} Change it to:", change, f"{lead} Give its whole path.")

    if os.path.isdir(path.parent):
        siblings = [sibling.name for sibling in path.parent.glob("*")]
        if guess := nearest(path.name, siblings, cutoff=0.75):
            change = corrected(context, spot, source, source.replace(path.name, guess))
            return offer("Did you mean this?", change, f"Did you mean {quote(guess)}?")
    if not context.single_file and (namesake := context.namesake(path.name)):
        change = corrected(context, spot, source, anchored(context, namesake))
        advice = f"Did you mean {quote(context.label(namesake))}?"
        return offer("Did you mean this?", change, advice)
    return f"Create {quote(context.label(path))}, or name the script where it is."
