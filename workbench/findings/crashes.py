"""Tells a hook that broke from one that answered, and works out the cause and the consequence."""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from workbench.engine.edits import Fix, Proposal
from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.jobs import Command, Question, Result
from workbench.engine.stages import HookRun
from workbench.findings.codes import Code
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.wording import anchoring_fix, quote

Cause = Literal["bash syntax", "cannot start", "missing program", "wrong use", "other"]
Consequence = Literal[
    "blocked",
    "meant to block",  # a callback set `cancel_tool` on an event that has none, which raises
    "answer discarded",
    "went ahead",
    "never ran",
    "script went on",  # only a command in the middle of it failed
]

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
CAUSES_OF_CRASHES = (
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


class Crash(NamedTuple):
    """Something that broke in one run of a hook.

    Attributes:
        how: The error, as a clause.
        printed: For a command in a script that went on, the error as it was printed.
        known_cause: What reading the hook has found that explains it; `known_fix` goes with that.
    """

    context: HookContext
    run: HookRun
    how: str
    where: Where
    cause: Cause
    consequence: Consequence
    printed: str = ""
    known_cause: str = ""
    known_fix: Fix = ""

    @property
    def on_every_call(self) -> bool:
        """The crash does not depend on the call."""
        context, where = self.context, self.where
        if not isinstance(self.run.job, Command):
            return False
        if re.search(_BROKEN_CODE, _stderr(self.run)) or not context.facts.reads_stdin:
            return True
        for piece in context.facts.pieces:
            if piece.path and where.line and where.file == context.label(piece.path):
                lines = piece.text.split("\n")[where.line - 1 : where.line]
                return "".join(lines).startswith(("raise ", "throw "))  # in no branch
        return False

    def finding(
        self, code: Code, message: str, fix: Fix, severity: Severity | None = None
    ) -> Finding:
        return self.context.finding(code, message, fix, self.where, severity)


def crashes_in(context: HookContext, run: HookRun, result: Result) -> Iterator[Crash]:
    if how := _how_it_crashed(context, run, result):
        yield _crash(context, run, result, how)
    elif not isinstance(run.job, Question):
        yield from _failed_command(context, run)
        exit_code = result.exit_code if isinstance(run.job, Command) else 0
        # It ended well, and the runtime blocked because it takes its answer for a failure.
        if run.answer.failure and run.answer.decision == "block" and not exit_code:
            yield _crash(context, run, result, run.answer.failure.rstrip("."))


def _how_it_crashed(context: HookContext, run: HookRun, result: Result) -> str:
    """How a hook crashed, as a clause; empty if it ended as it chose to."""
    if result.status != "finished":
        return _clause(result.detail) or result.status
    if not isinstance(run.job, Command):
        return "" if run.answer.discarded else _clause(run.answer.failure)

    code = result.exit_code or 0
    stderr = _stderr(run).strip()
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


def _crash(context: HookContext, run: HookRun, result: Result, how: str) -> Crash:
    stderr = _stderr(run)
    where = _where(context, stderr)
    if not context.event.prevents and re.search(r"cancel\w* is not writable", stderr):
        return Crash(context, run, how, where, "other", "meant to block")

    code, known_cause, known_fix = _known_cause(context, run, result)
    not_started = (
        "could not start" in (result.status, run.fate)
        or result.exit_code in _CANNOT_EXECUTE
        or code == "handler-cannot-start"
    )
    cause: Cause = "other"
    if re.search(_BASH_ONLY, stderr):
        cause = "bash syntax"
    elif not_started or re.search(f"{_NOT_FOUND}|{_NO_MODULE}", stderr):
        cause = "cannot start"

    consequence: Consequence = "went ahead"
    if run.answer.decision == "block":
        consequence = "blocked"
    elif (
        not isinstance(run.job, Command) and result.stdout.strip() and result.exit_code in _SUCCESS
    ):
        consequence = "answer discarded"
    elif not_started or any(obstacle.kind == "missing" for obstacle in context.facts.obstacles):
        consequence = "never ran"
    return Crash(context, run, how, where, cause, consequence, "", known_cause, known_fix)


def _known_cause(context: HookContext, run: HookRun, result: Result) -> tuple[str, str, Fix]:
    """The code, message and fix of what reading has found that explains a crash; or all empty."""
    for finding in context.findings:
        if finding.severity == "error" and finding.code in CAUSES_OF_CRASHES:
            fix = finding.proposal if isinstance(finding.proposal, Proposal) else finding.fix
            return finding.code, finding.message, fix
    if not isinstance(run.job, Command) or run.job.cwd == context.loaded.setup.project:
        return "", "", ""
    not_found = re.findall(_NO_SUCH_FILE, _stderr(run))
    if result.status == "could not start":  # with no shell, nothing has printed a complaint
        not_found.append(run.job.argv[0])
    for obstacle in context.facts.obstacles:
        named = any(obstacle.path.name in line for line in not_found)
        if obstacle.kind == "relative" and named and os.path.isfile(obstacle.path):
            message = (
                f"The path {quote(obstacle.word.source)} is relative, and after a `cd` "
                f"the hook ran in {quote(os.path.basename(run.job.cwd))}."
            )
            return "handler-cannot-start", message, anchoring_fix(context, obstacle)
    return "", "", ""


def _failed_command(context: HookContext, run: HookRun) -> Iterator[Crash]:
    """A program was missing, or was called wrongly, in the middle of a script that went on."""
    for line in _shell_errors(context, _stderr(run)):
        error = line["error"]
        if re.search(": (?:command )?not found$", error):
            cause: Cause = "bash syntax" if re.search(_BASH_ONLY, line[0]) else "missing program"
            where = _where(context, line[0])
            yield Crash(context, run, quote(error), where, cause, "script went on", error)
            return

    said_nothing = not run.exit_code and not (run.stdout or "").strip()
    # Bash syntax under sh gives such errors too, and has its own finding.
    if not said_nothing or not context.is_a_guard or context.facts.bashisms:
        return
    if found := re.search(_PROGRAMMING_ERROR, _stderr(run)):
        error = found[0]
        where = _where(context, error)
        yield Crash(context, run, _quote_error(error), where, "wrong use", "script went on", error)


def _stderr(run: HookRun) -> str:
    return (run.stderr or "")[-_SEARCHED_OF_STDERR:]


def _shell_errors(context: HookContext, stderr: str) -> Iterator[re.Match[str]]:
    """A shell's errors about the hook's own code, and not about a file that the hook checks."""
    own = {"sh", "bash", "dash"}
    own.update(piece.path.name for piece in context.facts.pieces if piece.path)
    for line in re.finditer(_SHELL_ERROR, stderr):
        # Under `bash -c`, the word after the code takes the place of the shell's name.
        is_inline = line[0].startswith(f"{line['script']}: -c: ") and any(
            line["script"] in piece.text for piece in context.facts.pieces
        )
        if is_inline or line["script"].rpartition("/")[2] in own:
            yield line


def _where(context: HookContext, stderr: str) -> Where:
    """The innermost line of its own scripts that an error names."""
    for piece in reversed(context.facts.pieces):
        if piece.path is None:
            continue
        name_and_line = rf'{re.escape(piece.path.name)}"?[:,] ?(?:line )?(\d+)'
        if lines := re.findall(name_and_line, stderr):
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
