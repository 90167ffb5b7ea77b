"""Tells a hook that broke from one that answered."""

import re
from collections.abc import Iterator

from workbench.analysis.findings.hook_context import HookContext, quote
from workbench.analysis.findings.outcomes import BLOCKING_EXIT
from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.jobs import Command, Question, Result
from workbench.engine.stages import HookRun

_ABSENT = r"(?m)\d: .+: not found$|: command not found$|: can't open file |bad interpreter|\benv: .*No such file"
_NO_MODULE = r"No module named|Cannot find (?:module|package)"
_SHELL = r"(?m)^(\S[^:\n]*): (?:-c: )?(?:line )?(\d+): (.*)$"
_FATAL = (
    r"(?i)syntax error|unexpected (?:EOF|end)|bad substitution|illegal (?:option|number)|invalid option|cannot open"
    r"|can't (?:open|cd)|parameter not set|unbound variable|cannot create|no such file|permission denied"
)
_INTERPRETER = (
    r"(?m)^(?:Traceback \(most recent call last\)|Node\.js v\d+|(?:Syntax|Indentation)Error: )"
)
_TOOL = r"(?:jq|grep|sed|awk|ls|diff|sort): |parse error: |make: .*(?:No rule|no makefile)|[\w.-]+: error: "
_SLIP = (
    r"(?m)^(?:(?:Key|Name|Type|Attribute|Syntax|Reference)Error: "
    r"|jq: error.*(?:syntax error|is not defined|Cannot index|only strings can be parsed)"
    r"|grep: (?:unrecognized option|invalid option|Unmatched|Invalid)|.*\d: \[: (?:missing|too many|.*operator)).*"
)
_BASH_ONLY = r"\d: (?:\[\[|source|declare|function|shopt|mapfile|let): not found"


def complaint(subject: HookContext, run: HookRun, result: Result) -> str:
    """How a hook broke, as a clause; empty if it ended as it chose to."""
    code, tail = result.exit_code or 0, result.stderr[-4000:].strip()
    if result.status != "finished":
        return _clause(result.detail) or result.status
    if not isinstance(run.job, Command):
        return "" if run.answer.discarded else _clause(run.answer.failure)
    if code < 0 or code in (126, 127):
        return (
            _quoted(tail.rpartition("\n")[2])
            if tail
            else _clause(run.answer.failure) or f"exit {code}"
        )
    last = tail.rpartition("\n")[2]
    if not code or not tail or last in run.job.stdin or last in subject.facts.text:
        return ""
    fatal = [
        line[0]
        for line in re.finditer(_SHELL, tail)
        if re.search(_FATAL, line[3]) and _is_own(subject, line[1])
    ]
    if re.search(_ABSENT, last) or (fatal and re.match(_SHELL, last)):
        return _quoted(fatal[0] if fatal else last)
    if code != BLOCKING_EXIT and re.search(_INTERPRETER, tail):
        named = re.findall(r"(?m)^[\w.]*(?:Error|Exception)\b.*", tail)
        return quote(named[-1] if named else last, 160)
    if re.match(_TOOL, last):
        chosen = any(ending.code == code for ending in subject.facts.endings)
        cut_short = (
            re.search(r"set -\w*e", subject.facts.text)
            and f"|| exit {code}" not in subject.facts.text
        )
        return quote(last, 160) if not chosen or cut_short else ""
    return ""


def of_crash(subject: HookContext, run: HookRun, result: Result, how: str) -> Iterator[Finding]:
    where, blocked = _place(subject, result.stderr), run.answer.decision == "block"
    if not subject.event.prevents and re.search(r"cancel\w* is not writable", how):
        message = f"It means to block, but nothing can be blocked on {subject.event.name}: {how}."
        yield subject.finding(
            "cannot-block-here", "error", message, subject.move_to("block"), where
        )
        return
    absent = re.search(f"{_ABSENT}|{_NO_MODULE}", result.stderr[-4000:])
    not_started = (
        result.status == "could not start"
        or run.fate == "could not start"
        or result.exit_code in (126, 127)
    )
    if re.search(_BASH_ONLY, result.stderr[-4000:]):
        yield _needs_bash(subject, how, where)
    elif not_started or absent:
        outcome = "" if blocked else f"; {subject.goes_ahead}"
        fix = (
            "Install what it needs, or correct the path."
            if isinstance(run.job, Command)
            else "Start its server."
        )
        yield subject.finding(
            "handler-cannot-start", "error", f"It could not start ({how}){outcome}.", fix, where
        )
    if blocked:
        message = f"It blocked {subject.event.prevents} because it broke, not because it decided to: {how}."
        yield subject.finding(
            "accidental-block",
            "error",
            message,
            "Mend that; until then it blocks good and bad alike.",
            where,
        )
    elif (
        not isinstance(run.job, Command) and result.stdout.strip() and result.exit_code in (0, 200)
    ):
        message = f"{subject.title} discards its answer ({how}), so {subject.goes_ahead}."
        fix = (
            "Ask for a reply of that form."
            if isinstance(run.job, Question)
            else subject.advice("Answer so:", "block")
        )
        yield subject.finding("output-ignored", "error", message, fix, where)
    elif not not_started and not any(obstacle.kind == "missing" for obstacle in subject.obstacles):
        message = f"It failed{'' if absent else f' ({how})'}. A failure is no block, so {subject.goes_ahead}."
        severity: Severity = "error" if subject.event.prevents else "warning"
        yield subject.finding(
            "exit-code-does-not-block",
            severity,
            message,
            fail_closed(subject, "Mend the failure."),
            where,
        )


def of_stray_failure(subject: HookContext, result: Result) -> Iterator[Finding]:
    """A program was missing, or was called wrongly, in the middle of a script that went on."""
    for line in re.finditer(_SHELL, result.stderr[-4000:]):
        if re.search(": (?:command )?not found$", line[3]) and _is_own(subject, line[1]):
            if re.search(_BASH_ONLY, line[0]):
                yield _needs_bash(subject, quote(line[3]), _place(subject, line[0]))
                return
            message = f"A command in it could not start, and the script went on without its result: {quote(line[3])}."
            fix = "Install the program, or test for it with `command -v`."
            program = re.escape(line[3].partition(":")[0])
            expected = not _guards(subject) and re.search(rf"{program}\b.*\|\|", subject.facts.text)
            severity: Severity = "note" if expected else "error"
            yield subject.finding(
                "handler-cannot-start", severity, message, fix, _place(subject, line[0])
            )
            return
    slip = re.search(_SLIP, result.stderr[-4000:])
    if (
        slip
        and _guards(subject)
        and not result.exit_code
        and not result.stdout.strip()
        and not subject.facts.bashisms
    ):
        message = f"A command in it failed ({_quoted(slip[0])}) and the script went on, so {subject.goes_ahead}."
        fix = (
            "Put `--` before a pattern that starts with a dash."
            if "option" in slip[0]
            else "Mend that command."
        )
        yield subject.finding(
            "exit-code-does-not-block", "error", message, fix, _place(subject, slip[0])
        )


def _guards(subject: HookContext) -> bool:
    return bool(subject.event.prevents) and not subject.holds_stops


def _quoted(error: str) -> str:
    """An error's line, without the folders that would crowd out its cause."""
    return quote(re.sub(r"^/[^:]*/(?=[^/:]+:)", "", error), 200)


def _needs_bash(subject: HookContext, how: str, where: Where) -> Finding:
    message = f"It uses bash's syntax under a /bin/sh that is not bash ({how})."
    return subject.finding(
        "shell-not-portable", "error", message, "Begin it with:\n#!/usr/bin/env bash", where
    )


def fail_closed(subject: HookContext, lead: str) -> str:
    """`lead`, and the handler's field that makes a failure block, if the runtime has one."""
    for key, spec in subject.runtime.handlers.get(subject.hook.type, {}).items():
        usable = subject.event.prevents and (not spec.events or subject.event.name in spec.events)
        if "fail" in key.lower() and usable and key not in subject.hook.fields:
            value = f'"{spec.choices[-1]}"' if spec.choices else "true"
            return f'{lead} To block whenever it fails, add:\n"{key}": {value}'
    return lead


def _clause(sentence: str) -> str:
    line = " ".join(sentence[:200].split()).rstrip(".")
    return line[:1].lower() + line[1:]


def _is_own(subject: HookContext, name: str) -> bool:
    """Whether a shell's complaint is about the hook's code, and not about a file that the hook checks."""
    base = name.rpartition("/")[2]
    return base in ("sh", "bash", "dash") or any(
        p.path and p.path.name == base for p in subject.facts.pieces
    )


def _place(subject: HookContext, stderr: str) -> Where:
    """The last line of its own scripts that an error names."""
    for piece in reversed(subject.facts.pieces):
        if piece.path and (
            lines := re.findall(
                rf'{re.escape(piece.path.name)}"?[:,] ?(?:line )?(\d+)', stderr[-4000:]
            )
        ):
            return Where(
                subject.label(piece.path), int(lines[0 if piece.language == "node" else -1])
            )
    return subject.where()
