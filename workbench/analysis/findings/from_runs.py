"""What a run showed of one hook."""

import re
from collections.abc import Iterator

from workbench.analysis.findings import crashes
from workbench.analysis.findings.hook_context import HookContext, quote
from workbench.analysis.findings.outcomes import BLOCKING_EXIT, Outcome, judge
from workbench.engine.findings import Finding
from workbench.engine.jobs import Command, Question, Result
from workbench.engine.settings import Rule
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace

_LONG = 4000
"""No runtime cuts a context that is shorter."""
_ENDLESS, _OVERRULED = 8, 4
"""Stops blocked in a row that make a loop: any so many, or so many that the runtime had to end."""


def of_run(subject: HookContext, run: HookRun, result: Result) -> Iterator[Finding]:
    if result.status == "timed out":
        yield _timed_out(subject, run)
    elif how := crashes.complaint(subject, run, result):
        yield from crashes.of_crash(subject, run, result, how)
    elif not isinstance(run.job, Question):
        stray = list(crashes.of_stray_failure(subject, result))
        yield from stray
        yield from (
            found
            for found in _answered(subject, run, result)
            if not stray or found.severity == "error"
        )


def _timed_out(subject: HookContext, run: HookRun) -> Finding:
    limit, field = run.job.timeout if run.job else None, subject.runtime.timeout_field
    result = (
        f"{subject.title} takes that for a block"
        if run.answer.decision == "block"
        else subject.goes_ahead
    )
    message = (
        f"It was cut off{f' after {limit:g} s' if limit else ''}, before it had answered; {result}."
    )
    fix = crashes.fail_closed(
        subject, f"Make it quicker{f', or raise `{field}`' if field else ''}."
    )
    return subject.finding("timed-out", "error", message, fix, subject.hook.where_of(field or ""))


def _answered(subject: HookContext, run: HookRun, result: Result) -> Iterator[Finding]:
    code = (result.exit_code or 0) if isinstance(run.job, Command) else 0
    stdout, stderr = ("" if _echoes(run, text) else text for text in (result.stdout, result.stderr))
    outcome = Outcome(subject, stdout, stderr, code, run.answer)
    if run.answer.failure and run.answer.decision == "block" and not code:
        yield from crashes.of_crash(subject, run, result, run.answer.failure.rstrip("."))
    elif code == 1 and not stdout + stderr and _fell_off(subject):
        yield _falls_off(subject, run)
    elif any(judge(outcome)):
        yield from judge(_located(outcome))
    if not code and stderr and not run.answer.decision:
        yield from _swallowed(outcome)


def _echoes(run: HookRun, text: str) -> bool:
    """Whether a text only repeats the payload, or a part of it, as loggers do."""
    return bool(run.stdin) and len(text) > 8 and text.strip() in (run.stdin or "")


def _fell_off(subject: HookContext) -> bool:
    return subject.facts.trailing_test is not None and all(
        ending.code != 1 for ending in subject.facts.endings
    )


def _falls_off(subject: HookContext, run: HookRun) -> Finding:
    spot, fix = subject.facts.trailing_test, "End it with:\nexit 0"
    cause = "Its last statement is a test, so it exits 1 when it has no objection"
    if run.answer.decision == "block":
        return subject.finding(
            "accidental-block", "error", f"{cause}, and {subject.title} blocks on that.", fix, spot
        )
    return subject.finding(
        "exit-code-does-not-block", "note", f"{cause}, which counts as a failure.", fix, spot
    )


def _located(outcome: Outcome) -> Outcome:
    """The outcome at the ending in the hook's code that fits it best."""
    scored = [
        (
            2 * _said(ending.stdout + ending.stderr, outcome)
            + (bool(outcome.code) and ending.code == outcome.code),
            index,
        )
        for index, ending in enumerate(outcome.subject.facts.endings)
    ]
    score, index = max(scored, default=(0, 0))
    return outcome._replace(spot=outcome.subject.facts.endings[index].spot) if score else outcome


def _said(written: str, outcome: Outcome) -> bool:
    longest = max(re.split("[…\n]", written), key=len).strip()
    return len(longest) > 3 and longest in outcome.stdout + outcome.stderr


def _swallowed(outcome: Outcome) -> Iterator[Finding]:
    """It reached its `exit 2`, and yet the hook exited 0."""
    subject = outcome.subject
    for piece in subject.facts.pieces if subject.event.prevents else ():
        for said in re.finditer(r"""echo ["']?([^"'$\n]{4,}?)["']? >&2[;&\s]+exit 2""", piece.text):
            if said[1] in outcome.stderr:
                message = (
                    f"It said {quote(said[1])} and reached `exit {BLOCKING_EXIT}`, but a pipe, a subshell or a later "
                    f"command turned that into 0, so {subject.goes_ahead}."
                )
                fix = (
                    "Exit from the outermost shell, and put no `|| true` or other command after it."
                )
                yield subject.finding("exit-code-does-not-block", "error", message, fix)
                return


def of_stops(subject: HookContext, runs: list[HookRun]) -> Iterator[Finding]:
    """Given a stop hook's runs in order."""
    streak = longest = 0
    for run in runs:
        holds = run.answer.decision == "block" or (
            bool(run.answer.context) and not run.hook.background
        )
        streak = streak + 1 if holds and run.answer.halt is None else 0
        longest = max(longest, streak)
    if longest >= _ENDLESS or streak >= _OVERRULED:
        from workbench.analysis.findings.static_exits import let_go

        message = f"It refused to let the turn end {longest} times in a row; each one obeyed costs a model call."
        yield subject.finding("stop-loop", "error", message, let_go(subject))


def of_effects(subject: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    """The runtime took its answer, and something else came of it than was meant."""
    if (
        run.answer.rewrite is not None
        and run.fate != "outvoted"
        and trace.decided_by.kind == "input"
    ):
        fix = "A rewrite replaces the whole input: copy the original, and change only what must change."
        yield subject.finding(
            "accidental-block", "error", f"Its rewrite blocked the call. {trace.why}", fix
        )
    for text in (text for text in run.answer.context if len(text) > _LONG):
        if any(text[:100] in seen and len(seen) < len(text) / 2 for seen in trace.model_saw):
            message = f"Its {len(text):,} characters are more than {subject.title} passes on, so the text is cut short."
            yield subject.finding(
                "model-never-sees", "warning", message, "Say less, and name a file for the rest."
            )


def of_escape(subject: HookContext, trace: Trace, rule: Rule) -> Finding:
    after = next(
        (value for value in (trace.final_input or {}).values() if isinstance(value, str)), ""
    )
    message = (
        f"The {rule.behavior} rule {quote(rule.text)} ({rule.where}) matches {quote(trace.subject)}, but rules see "
        f"only what this hook makes of it, {quote(after)}, and that no longer matches."
    )
    fix = "Leave such calls as they are, or add a rule for the rewritten form."
    return subject.finding(
        "rewrite-escapes-rule", "warning" if trace.verdict == "block" else "error", message, fix
    )
