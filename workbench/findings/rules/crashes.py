"""Tells a hook that crashed from one that answered, and says what came of the crash."""

import os
import re
from collections.abc import Iterator

from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.jobs import Command, Question, Result
from workbench.engine.stages import HookRun
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.rules.starting import anchoring_fix
from workbench.findings.wording import advice, fail_closed, quote, use_another_event

# What shells, interpreters and tools print on stderr.
_NOT_FOUND = (
    r"(?m)\d: .+: not found$|: command not found$|: can't open file |bad interpreter"
    r"|\benv: .*No such file"
)
_NO_MODULE = r"No module named|Cannot find (?:module|package)"
_SHELL_ERROR = r"(?m)^(?P<script>\S[^:\n]*): (?:-c: )?(?:line )?\d+: (?P<error>.*)$"
_FATAL = (
    r"(?i)syntax error|unexpected (?:EOF|end)|bad substitution|illegal (?:option|number)"
    r"|invalid option|cannot open|can't (?:open|cd)|parameter not set|unbound variable"
    r"|cannot create|no such file|permission denied"
)
_TRACEBACK = (
    r"(?m)^(?:Traceback \(most recent call last\)|Node\.js v\d+|(?:Syntax|Indentation)Error: )"
)
_EXCEPTION = r"(?m)^[\w.]*(?:Error|Exception)\b.*"
_TOOL_ERROR = (
    r"(?:jq|grep|sed|awk|ls|diff|sort): |parse error: |make: .*(?:No rule|no makefile)"
    r"|[\w.-]+: error: "
)
_PROGRAMMING_ERROR = (
    r"(?m)^(?:(?:Key|Name|Type|Attribute|Syntax|Reference)Error: "
    r"|jq: error.*(?:syntax error|is not defined|Cannot index|only strings can be parsed)"
    r"|grep: (?:unrecognized option|invalid option|Unmatched|Invalid)"
    r"|.*\d: \[: (?:missing|too many|.*operator)).*"
)
_BASH_ONLY = r"\d: (?:\[\[|source|declare|function|shopt|mapfile|let): not found"
_NO_SUCH_FILE = r"(?im)^.*(?:no such file|not found|cannot (?:open|find module)|ENOENT).*"
_BROKEN_CODE = (
    r"(?:Syntax|Indentation|Name|Reference|Import)Error|(?i:syntax error|bad substitution)"
    r"|unbound variable|parameter not set|is not defined"
)
_CAUSES_OF_CRASHES = (
    "handler-cannot-start",
    "unset-variable",
    "no-such-field",
    "value-parsed-twice",
    "transcript-misread",
)

_CANNOT_EXECUTE = (126, 127)
_SUCCESS = (0, 200)  # an exit code, or an HTTP status
_SEARCHED_OF_STDERR = 4000
_LONGEST_ERROR = 160
_LONGEST_CLAUSE = 200


def how_it_crashed(context: HookContext, run: HookRun, result: Result) -> str:
    """How a hook crashed, as a clause; empty if it ended as it chose to."""
    if result.status != "finished":
        return _clause(result.detail) or result.status
    if not isinstance(run.job, Command):
        return "" if run.answer.discarded else _clause(run.answer.failure)

    code = result.exit_code or 0
    stderr = _stderr(result).strip()
    last_line = stderr.rpartition("\n")[2]
    if code < 0 or code in _CANNOT_EXECUTE:
        if stderr:
            return _quote_error(last_line)
        return _clause(run.answer.failure) or f"exit {code}"
    if not code or not stderr:
        return ""
    # What looks like an error may be the hook's own message, or a quote from the payload.
    if last_line in run.job.stdin or last_line in context.facts.text:
        return ""

    fatal = [line[0] for line in _shell_errors(context, stderr) if re.search(_FATAL, line["error"])]
    if re.search(_NOT_FOUND, last_line) or (fatal and re.match(_SHELL_ERROR, last_line)):
        return _quote_error(fatal[0] if fatal else last_line)
    if code != BLOCKING_EXIT and re.search(_TRACEBACK, stderr):
        exceptions = re.findall(_EXCEPTION, stderr) or [last_line]
        return quote(exceptions[-1], _LONGEST_ERROR)
    if re.match(_TOOL_ERROR, last_line) and not _chose_to_exit(context, code):
        return quote(last_line, _LONGEST_ERROR)
    return ""


def _chose_to_exit(context: HookContext, code: int) -> bool:
    """Its code exits with this number, and `set -e` cannot have ended it before that."""
    facts = context.facts
    may_be_cut_short = re.search(r"set -\w*e", facts.text) and f"|| exit {code}" not in facts.text
    return any(ending.code == code for ending in facts.endings) and not may_be_cut_short


def crash_findings(
    context: HookContext, run: HookRun, result: Result, how: str
) -> Iterator[Finding]:
    """The cause of a crash, and then its consequence."""
    event = context.event
    where = _where(context, result.stderr)
    # A callback that sets `cancel_tool` on an event that has none raises an error.
    if not event.prevents and re.search(r"cancel\w* is not writable", _stderr(result)):
        message = f"It means to block, but nothing can be blocked on {event.name}: {how}."
        fix = use_another_event(context, "block")
        yield context.finding("cannot-block-here", "error", message, fix, where)
        return

    blocked = run.answer.decision == "block"
    is_command = isinstance(run.job, Command)
    lacks_something = re.search(f"{_NOT_FOUND}|{_NO_MODULE}", _stderr(result))
    not_started = (
        "could not start" in (result.status, run.fate) or result.exit_code in _CANNOT_EXECUTE
    )
    cause = _cause(context, run, result)
    not_started |= cause is not None and cause.code == "handler-cannot-start"
    if re.search(_BASH_ONLY, _stderr(result)):
        yield _needs_bash(context, how, where)
    elif not_started or lacks_something:
        message = f"It could not start ({how})."
        if not blocked and not cause:
            message = f"It could not start ({how}); {context.goes_ahead}."
        fix = "Install the program or module that it names." if is_command else "Start its server."
        if cause:
            message = f"{message} {cause.message}"
            fix = cause.fix
        yield context.finding("handler-cannot-start", "error", message, fix, where)

    script_is_missing = any(obstacle.kind == "missing" for obstacle in context.facts.obstacles)
    if blocked:
        message = f"It blocked {event.prevents} because it broke, not because it decided to: {how}."
        fix = cause.fix if cause else "Fix that; until then it blocks good and bad alike."
        yield context.finding("accidental-block", "error", message, fix, where)
    elif not is_command and result.stdout.strip() and result.exit_code in _SUCCESS:
        message = f"{context.title} discards its answer ({how}), so {context.goes_ahead}."
        if isinstance(run.job, Question):
            fix = "Ask for a reply of that form."
        else:
            fix = advice(context, "Answer with:", "block")
        yield context.finding("output-ignored", "error", message, fix, where)
    elif not not_started and not script_is_missing:
        failed = "It failed" if lacks_something else f"It failed ({how})"
        message = f"{failed}. A failure does not block, so {context.goes_ahead}."
        if run.after_failure:
            message = f"{failed}. {run.after_failure}"
        fix = cause.fix if cause else "Fix the failure."
        # A hook that fails on every call would then block every call.
        if not (cause or lacks_something or _always_crashes(context, run, result, where)):
            fix = fail_closed(context, fix)
        severity: Severity = "error" if event.prevents else "warning"
        yield context.finding("exit-code-does-not-block", severity, message, fix, where)


def _cause(context: HookContext, run: HookRun, result: Result) -> Finding | None:
    """What reading has found that explains this crash."""
    for finding in context.findings:
        if finding.severity == "error" and finding.code in _CAUSES_OF_CRASHES:
            return finding
    if not isinstance(run.job, Command) or run.job.cwd == context.loaded.setup.project:
        return None
    not_found = re.findall(_NO_SUCH_FILE, _stderr(result))
    if result.status == "could not start":  # with no shell, nothing has printed a complaint
        not_found.append(run.job.argv[0])
    for obstacle in context.facts.obstacles:
        named = any(obstacle.path.name in line for line in not_found)
        if obstacle.kind == "relative" and named and os.path.isfile(obstacle.path):
            message = (
                f"The path {quote(obstacle.word.source)} is relative, and after a `cd` "
                f"the hook ran in {quote(os.path.basename(run.job.cwd))}."
            )
            fix = anchoring_fix(context, obstacle)
            return context.finding("handler-cannot-start", "error", message, fix)
    return None


def _always_crashes(context: HookContext, run: HookRun, result: Result, where: Where) -> bool:
    """The crash does not depend on the call."""
    if not isinstance(run.job, Command):
        return False
    if re.search(_BROKEN_CODE, _stderr(result)) or not context.facts.reads_stdin:
        return True
    for piece in context.facts.pieces:
        if piece.path and where.line and where.file == context.label(piece.path):
            lines = piece.text.split("\n")[where.line - 1 : where.line]
            return "".join(lines).startswith(("raise ", "throw "))  # in no branch
    return False


def unnoticed_failure(context: HookContext, result: Result) -> Finding | None:
    """A program was missing, or was called wrongly, in the middle of a script that went on."""
    for line in _shell_errors(context, _stderr(result)):
        if re.search(": (?:command )?not found$", line["error"]):
            return _program_not_found(context, line)

    error = re.search(_PROGRAMMING_ERROR, _stderr(result))
    said_nothing = not result.exit_code and not result.stdout.strip()
    # Bash syntax under sh gives such errors too, and has its own finding.
    if not (error and said_nothing and _is_a_guard(context)) or context.facts.bashisms:
        return None
    message = (
        f"A command in it failed ({_quote_error(error[0])}) and the script went on, "
        f"so {context.goes_ahead}."
    )
    fix = "Fix that command."
    if "option" in error[0]:
        fix = "Put `--` before a pattern that starts with a dash."
    where = _where(context, error[0])
    return context.finding("exit-code-does-not-block", "error", message, fix, where)


def _program_not_found(context: HookContext, line: re.Match[str]) -> Finding:
    error = line["error"]
    where = _where(context, line[0])
    if re.search(_BASH_ONLY, line[0]):
        return _needs_bash(context, quote(error), where)
    message = (
        "A command in it could not start, and the script went on without its result: "
        f"{quote(error)}."
    )
    fix = "Install the program, or test for it with `command -v`."
    program = re.escape(error.partition(":")[0])
    has_fallback = re.search(rf"{program}\b.*\|\|", context.facts.text)
    severity: Severity = "note" if has_fallback and not _is_a_guard(context) else "error"
    return context.finding("handler-cannot-start", severity, message, fix, where)


def _needs_bash(context: HookContext, how: str, where: Where) -> Finding:
    message = f"It uses bash's syntax under a /bin/sh that is not bash ({how})."
    fix = "Begin it with:\n#!/usr/bin/env bash"
    return context.finding("shell-not-portable", "error", message, fix, where)


def _is_a_guard(context: HookContext) -> bool:
    return bool(context.event.prevents) and not context.on_stop


def _stderr(result: Result) -> str:
    return result.stderr[-_SEARCHED_OF_STDERR:]


def _shell_errors(context: HookContext, stderr: str) -> Iterator[re.Match[str]]:
    """A shell's errors about the hook's own code, and not about a file that the hook checks."""
    own = {"sh", "bash", "dash"}
    own.update(piece.path.name for piece in context.facts.pieces if piece.path)
    for line in re.finditer(_SHELL_ERROR, stderr):
        if line["script"].rpartition("/")[2] in own:
            yield line


def _where(context: HookContext, stderr: str) -> Where:
    """The innermost line of its own scripts that an error names."""
    for piece in reversed(context.facts.pieces):
        if piece.path is None:
            continue
        name_and_line = rf'{re.escape(piece.path.name)}"?[:,] ?(?:line )?(\d+)'
        if lines := re.findall(name_and_line, stderr[-_SEARCHED_OF_STDERR:]):
            # Node prints the innermost frame first, and Python last.
            line = lines[0] if piece.language == "node" else lines[-1]
            return Where(context.label(piece.path), int(line))
    return context.where()


def _quote_error(error: str) -> str:
    """An error's line, without the folders that would crowd out its cause."""
    return quote(re.sub(r"^/[^:]*/(?=[^/:]+:)", "", error), _LONGEST_CLAUSE)


def _clause(sentence: str) -> str:
    line = " ".join(sentence[:_LONGEST_CLAUSE].split()).rstrip(".")
    return line[:1].lower() + line[1:]
