"""Hooks that ran, and could not do what they are there for."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.codes import Code, project
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_run
from workbench.findings.wording import quote

JOB_NOT_DONE = Code(
    "job-not-done",
    "error",
    meaning=(
        "The hook says that a program which it needs is missing. In a suite, also any hook that "
        "failed, timed out or was held by the sandbox, such as a formatter."
    ),
    found_by="run",
    example=project("command -v ruffff || echo 'ruffff is not installed' >&2", "PostToolUse"),
    fix=project("command -v sh >/dev/null", "PostToolUse"),
)

_LACKS_A_PROGRAM = (
    r"(?im)^.*(?:\bnot installed\b|\bnot (?:found )?[io]n (?:the |your )?PATH\b"
    r"|\bnot (?:found|available)\W+skipp|\bfound no \w+ to run).*"
)
# A launcher's own words, which a formatter's or a linter's report on a file does not hold.
_LAUNCH_FAILED = (
    r"(?m)^(?:\S*python[\d.]*: No module named|\S*sh: .*: (?:command )?not found$"
    r"|(?:xargs|env|timeout): .*No such file or directory"
    r"|npm (?:ERR!|error) (?:npx cancel|could not)"
    r"|(?:[\w.-]+: )?(?i:error: (?:failed to spawn|unrecognized (?:subcommand|arguments)|no such"
    r" (?:command|option)|unexpected argument '))).*"
)


@for_run
def says_it_lacks_a_program(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    # At a session's start, such words are news for the model.
    if run.exit_code or run.answer.decision or not (context.event.on_tools or context.on_stop):
        return
    said = "\n".join([run.stderr or "", *run.answer.notices, *run.answer.context])
    found = re.search(_LACKS_A_PROGRAM, said if said.strip() else run.stdout or "")
    if found and found[0].strip() not in (run.stdin or ""):
        message = f"It could not do its job: {quote(found[0].strip())}."
        yield context.finding(JOB_NOT_DONE, message, "Install what it needs, or correct its name.")


def unfinished_jobs(trace: Trace) -> Iterator[Finding]:
    """For a suite: each hook that broke, and has no error finding, since it guards nothing."""
    explained = {finding.hook for finding in trace.findings if finding.severity == "error"}
    for run in (run for each in trace.walk() for run in each.runs):
        if run.fate in ("could not start", "timed out", "failed") and run.name not in explained:
            message = f"It could not do its job. {run.reason}"
            yield JOB_NOT_DONE.finding(message, "Fix the failure.", run.hook.where, run.name)
        elif run.fate == "held by the sandbox" and not trace.unknowns:  # else its row has failed
            message = f"The sandbox held it back, so it could not do its job. {run.reason}"
            yield JOB_NOT_DONE.finding(message, "", run.hook.where, run.name)
        elif run.name not in explained and (words := _failed_launch(run)):
            message = f"It could not do its job: {quote(words)}."
            yield JOB_NOT_DONE.finding(message, "Fix its command.", run.hook.where, run.name)


def _failed_launch(run: HookRun) -> str:
    """What a program that did not start said, where `|| true` or the like hid its exit code."""
    if run.fate not in ("no objection", "contributed"):
        return ""
    said = "\n".join(filter(None, [run.stderr, run.stdout, *run.answer.context]))
    found = re.search(_LAUNCH_FAILED, said) if said else None
    return found[0] if found and found[0] not in (run.stdin or "") else ""
