"""Hooks that are cut off, and timeouts in the wrong unit."""

from collections.abc import Iterator

from workbench.engine.findings import Finding
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.codes import GUARD, Code, project
from workbench.findings.edits import change_to
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_hook, for_run
from workbench.findings.wording import fail_closed

TIMED_OUT = Code(
    "timed-out",
    "error",
    meaning="The hook was cut off before it had answered.",
    found_by="run",
    example=project(f"sleep 1; {GUARD}", timeout=0.2),
    fix=project(timeout=10),
)
TIMEOUT_UNIT = Code(
    "timeout-unit",
    "warning",
    meaning="Seconds and milliseconds look confused.",
    example=project(timeout=5000),
    fix=project(timeout=5),
)


@for_run
def timed_out(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if run.result is None or run.result.status != "timed out":
        return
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
    yield context.finding(TIMED_OUT, message, fail_closed(context, fix), where)


@for_hook
def wrong_timeout_unit(context: HookContext) -> Iterator[Finding]:
    hook, runtime = context.hook, context.runtime
    if not runtime.timeout_field or hook.timeout is None:
        return
    key = runtime.timeout_field if runtime.timeout_field in hook.fields else "timeout"
    given = hook.fields.get(key)
    if not isinstance(given, int | float):
        return
    if runtime.timeout_unit == 1 and _looks_like_milliseconds(given):
        meant = given / 1000
        looks_like = "milliseconds"
        counts = f"seconds, so it may hang for {given / 60:,.0f} minutes"
    elif runtime.timeout_unit < 1 and _looks_like_seconds(given):
        meant = given * 1000
        looks_like = "seconds"
        counts = f"milliseconds, so it is cut off after {given * runtime.timeout_unit:g} s"
    else:
        return
    message = (
        f"A timeout of {given:.0f} looks like {looks_like}, but {context.title} counts {counts}."
    )
    value = int(meant) if meant == int(meant) else meant
    fix = change_to(context, key, value, f"Give it in {counts.partition(',')[0]}.")
    yield context.finding(TIMEOUT_UNIT, message, fix, hook.where_of(key))


def _looks_like_milliseconds(timeout: float) -> bool:
    """A round number of them, from one second up. A huge number means "no limit"."""
    return 1000 <= timeout < 1e9 and timeout % 500 == 0


def _looks_like_seconds(timeout: float) -> bool:
    """Up to five minutes, or exactly ten."""
    return 0 < timeout <= 300 or timeout == 600
