"""Rules for what one run of a hook showed."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding, Severity
from workbench.engine.jobs import Command, Question, Result
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.rules.crashes import (
    crash_findings,
    how_it_crashed,
    unnoticed_failure,
)
from workbench.findings.rules.intents import (
    gives_advice,
    intents_in,
    refuses,
    reports_trouble,
)
from workbench.findings.rules.outcomes import Outcome, judge
from workbench.findings.wording import corrected, fail_closed, quote
from workbench.formats.json_text import json_object
from workbench.reading.facts import UNKNOWN, Spot

_NEVER_CUT = 4000
"""No runtime cuts a context that is shorter."""
_ECHO_AND_EXIT_2 = r"""echo ["']?([^"'$\n]{4,}?)["']? >&2[;&\s]+exit 2"""
_SET_E = r"(?m)^\s*set -\w*e|^#!.* -\w*e"
_FAILS_HARMLESSLY = r"(?m)^(?!.*\|\|)[ \t]*(?:\w+=\"?\$\(.*\bgrep\b.*\)\"?|\(\(\s*\w+\+\+\s*\)\))$"

# Texts up to these lengths are found in others by chance.
_SHORT_ECHO = 8
_SHORT_LITERAL = 3

_LONGEST_LOG_LINE = 120


def failed_or_ignored(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    """It timed out, crashed, or gave an answer that the runtime did not take as it was meant."""
    result = run.result
    if result is None or _is_uneventful(run):
        return
    if result.status == "timed out":
        yield _timed_out(context, run)
    elif how := how_it_crashed(context, run, result):
        yield from crash_findings(context, run, result, how)
    elif not isinstance(run.job, Question):
        failure = unnoticed_failure(context, result)
        if failure:
            yield failure
        for finding in _answered(context, run, result, trace):
            # After a failure, milder findings would only be about its error message.
            if finding.severity == "error" or not (
                failure or _is_about_a_known_error(context, finding)
            ):
                yield finding


def _is_about_a_known_error(context: HookContext, finding: Finding) -> bool:
    return finding.severity == "note" and any(each.severity == "error" for each in context.findings)


def rewrite_is_invalid(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if run.answer.rewrite is None or trace.decided_by.kind != "input":
        return
    # In a chain, it is the last rewrite that was refused.
    rewrites = [stage.answer.rewrite for stage in trace.stages if stage.answer.rewrite is not None]
    if rewrites[-1:] == [run.answer.rewrite]:
        message = f"Its rewrite blocked the call. {trace.why}"
        fix = (
            "A rewrite replaces the whole input: "
            "copy the original, and change only what must change."
        )
        yield context.finding("accidental-block", "error", message, fix)


def context_cut_short(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    for text in run.answer.context:
        if len(text) <= _NEVER_CUT:
            continue
        opening = text[:100]
        if any(opening in seen and len(seen) < len(text) / 2 for seen in trace.model_saw):
            message = (
                f"Its {len(text):,} characters are more than {context.title} passes on, "
                "so the text is cut short."
            )
            fix = "Say less, and name a file for the rest."
            yield context.finding("model-never-sees", "warning", message, fix)


def rewrite_escapes_rule(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if run.answer.rewrite is None or run.fate == "outvoted":
        return
    texts = [value for value in (trace.final_input or {}).values() if isinstance(value, str)]
    rewritten = texts[0] if texts else ""
    for rule in trace.escaped:
        message = (
            f"The {rule.behavior} rule {quote(rule.text)} ({rule.where}) matches "
            f"{quote(trace.subject)}, but rules see only what this hook makes of it, "
            f"{quote(rewritten)}, and that no longer matches."
        )
        fix = "Leave such calls as they are, or add a rule for the rewritten form."
        blocked_anyway = trace.verdict == "block"
        yield context.finding(
            "rewrite-escapes-rule", "warning" if blocked_anyway else "error", message, fix
        )


def _is_uneventful(run: HookRun) -> bool:
    """It said nothing, and passed or blocked with the usual exit code."""
    if run.stdout or run.stderr or run.answer.failure or run.answer.discarded:
        return False
    if run.answer.decision == "block":
        return run.exit_code == BLOCKING_EXIT
    return run.exit_code == 0


def _timed_out(context: HookContext, run: HookRun) -> Finding:
    after = ""
    if run.job and run.job.timeout:
        after = f" after {run.job.timeout:g} s"
    result = context.goes_ahead
    if run.answer.decision == "block":
        result = f"{context.title} takes that for a block"
    message = f"It was cut off{after}, before it had answered; {result}."
    field = context.runtime.timeout_field
    fix = f"Make it quicker, or raise `{field}`." if field else "Make it quicker."
    where = context.hook.where_of(field or "")
    return context.finding("timed-out", "error", message, fail_closed(context, fix), where)


def _answered(
    context: HookContext, run: HookRun, result: Result, trace: Trace
) -> Iterator[Finding]:
    code = 0
    if isinstance(run.job, Command):
        code = result.exit_code or 0
    stdout = _unless_echoed(run, result.stdout)
    stderr = _unless_echoed(run, result.stderr)
    if not code and not run.answer.decision and not run.answer.effects:
        stdout, stderr = (_unless_logged(context, text, trace) for text in (stdout, stderr))
    outcome = Outcome(context, stdout, stderr, code, run.answer, returned=run.returned)
    if run.answer.failure and run.answer.decision == "block" and not code:
        yield from crash_findings(context, run, result, run.answer.failure.rstrip("."))
    elif code == 1 and not stdout and not stderr and _ends_on_a_test(context):
        yield _failed_last_test(context, run)
    elif code and not stdout and not stderr and _may_be_cut_short(context, code):
        yield _ended_by_set_e(context, run, code)
    elif any(judge(outcome)):  # only a finding is worth the search for its line
        yield from judge(_located(outcome))
    if not code and stderr and not run.answer.decision:
        yield from _exit_code_lost(outcome)


def _unless_echoed(run: HookRun, text: str) -> str:
    """The text; or nothing if it only repeats the payload or a part of it, as loggers do."""
    if not run.stdin or not text:
        return text
    if len(text) > _SHORT_ECHO and text.strip() in run.stdin:
        return ""
    printed = json_object(text)
    payload = json_object(run.stdin) or {}
    if printed and (printed == payload or printed in payload.values()):
        return ""
    return text


def _unless_logged(context: HookContext, text: str, trace: Trace) -> str:
    """The text; or nothing if it quotes the call, and its other words neither refuse nor advise."""
    if not context.event.on_tools or not trace.subject or trace.subject not in text:
        return text
    own = text.replace(trace.subject, "")
    has_a_point = refuses(own) or gives_advice(own) or intents_in(own) or reports_trouble(own)
    return text if has_a_point or len(own) > _LONGEST_LOG_LINE else ""


def _ends_on_a_test(context: HookContext) -> bool:
    """Whether exit 1 can only have come from a last statement of the form `test && ...`."""
    facts = context.facts
    return facts.trailing_test is not None and all(ending.code != 1 for ending in facts.endings)


def _failed_last_test(context: HookContext, run: HookRun) -> Finding:
    spot = context.facts.trailing_test
    cause = "Its last statement is a test, so it exits 1 when it has no objection"
    fix = "End it with:\nexit 0"
    if run.answer.decision == "block":
        message = f"{cause}, and {context.title} blocks on that."
        return context.finding("accidental-block", "error", message, fix, spot)
    message = f"{cause}, which counts as a failure."
    return context.finding("exit-code-does-not-block", "note", message, fix, spot)


def _may_be_cut_short(context: HookContext, code: int) -> bool:
    """It runs under `set -e`, and none of its own exits has this code."""
    facts = context.facts
    chose_it = any(ending.exits and ending.code in (code, None) for ending in facts.endings)
    return bool(re.search(_SET_E, facts.text)) and not chose_it


def _ended_by_set_e(context: HookContext, run: HookRun, code: int) -> Finding:
    blocked = run.answer.decision == "block"
    result = f"{context.title} blocks on that" if blocked else "the rest of it did not run"
    message = f"It exited {code} without a word, as `set -e` does when a command fails; {result}."
    fix = "Add `|| true` to each command that may fail harmlessly."
    spot = None
    for piece in context.facts.pieces:
        if suspect := re.search(_FAILS_HARMLESSLY, piece.text):
            spot = Spot.at(piece, suspect.start())
            message += " A grep that finds nothing fails, and so does `((n++))` from 0."
            fix = f"{fix} Here:\n{corrected(context, spot, spot.line, f'{spot.line} || true')}"
            break
    if blocked:
        return context.finding("accidental-block", "error", message, fix, spot)
    severity: Severity = "error" if context.event.prevents else "warning"
    return context.finding("exit-code-does-not-block", severity, message, fix, spot)


def _located(outcome: Outcome) -> Outcome:
    """The outcome at the last ending in the code that fits best: by text, then by exit code."""
    best = (False, False)
    for ending in outcome.context.facts.endings:
        same_text = _was_printed(ending.stdout + ending.stderr, outcome)
        same_code = outcome.code != 0 and ending.code == outcome.code
        fit = (same_text, same_code)
        if any(fit) and fit >= best:
            best = fit
            outcome = outcome._replace(spot=ending.spot)
    return outcome


def _was_printed(written: str, outcome: Outcome) -> bool:
    literal = max(re.split(f"[{UNKNOWN}\n]", written), key=len).strip()
    return len(literal) > _SHORT_LITERAL and literal in outcome.stdout + outcome.stderr


def _exit_code_lost(outcome: Outcome) -> Iterator[Finding]:
    """It reached its `exit 2`, and yet the hook exited 0."""
    context = outcome.context
    if not context.event.prevents:
        return
    for piece in context.facts.pieces:
        for said in re.findall(_ECHO_AND_EXIT_2, piece.text):
            if said in outcome.stderr:
                message = (
                    f"It said {quote(said)} and reached `exit {BLOCKING_EXIT}`, but a pipe, "
                    f"a subshell or a later command turned that into 0, so {context.goes_ahead}."
                )
                fix = (
                    "Exit from the outermost shell, and put no `|| true` or other command after it."
                )
                yield context.finding("exit-code-does-not-block", "error", message, fix)
                return
