"""Hooks that block by accident, or that try to block where they cannot."""

from collections.abc import Iterator

from workbench.engine.edits import Fix
from workbench.engine.findings import Finding
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.codes import Code, project
from workbench.findings.crashes import Crash
from workbench.findings.edits import remove_field
from workbench.findings.endings import masked_exit_code, silent_exit
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.intents import claims_a_block, refuses
from workbench.findings.outcomes import Outcome
from workbench.findings.rules import for_answer, for_command, for_crash, for_run
from workbench.findings.wording import quote, use_another_event

ACCIDENTAL_BLOCK = Code(
    "accidental-block",
    "error",
    meaning=(
        "The hook blocked because it broke, not because it decided to. Shells, Python and "
        "grep exit 2 on errors."
    ),
    found_by="run",
    example=project("grep -q -e --force rules.txt"),
    fix=project(),
)
CANNOT_BLOCK_HERE = Code(
    "cannot-block-here",
    "error",
    meaning="The hook tried to block where nothing can be blocked, or in the background.",
    example=project(async_=True),
    fix=project(),
)


# It blocks, and did not mean to


@for_crash
def blocked_by_crashing(crash: Crash) -> Iterator[Finding]:
    if crash.consequence == "blocked":
        prevented = crash.context.event.prevents
        message = (
            f"It blocked {prevented} because it broke, not because it decided to: {crash.how}."
        )
        fix = crash.known_fix or "Fix that; until then it blocks good and bad alike."
        yield crash.finding(ACCIDENTAL_BLOCK, message, fix)


@for_answer
def blocked_by_a_silent_exit(outcome: Outcome) -> Iterator[Finding]:
    if outcome.effect in ("last test", "set -e") and outcome.answer.decision == "block":
        yield outcome.context.finding(ACCIDENTAL_BLOCK, *silent_exit(outcome))


@for_answer
def warning_blocks(outcome: Outcome) -> Iterator[Finding]:
    """An exit code that elsewhere only warns, on a runtime where any failure blocks."""
    if outcome.effect != "decided" or outcome.code in (0, BLOCKING_EXIT) or not outcome.words:
        return
    context, words = outcome.context, outcome.words
    fails_closed = any("fail" in key.lower() for key in context.hook.fields)
    if fails_closed or outcome.intents or refuses(words):
        return
    message = (
        f"It exits {outcome.code} after saying {quote(words)}, "
        f"and {context.title} takes that for a block."
    )
    fix = outcome.advice("To let it pass, exit 0. To block on purpose:", "block")
    yield outcome.finding(ACCIDENTAL_BLOCK, message, fix, "warning")


@for_run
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
        yield context.finding(ACCIDENTAL_BLOCK, message, fix)


def failed_its_control(context: HookContext, how: str, complaint: str | None) -> Finding:
    """For a hook that also refused a control call. `complaint` is what it said of others' words."""
    words = f"in words that are not its own: {quote(complaint)}" if complaint else "in silence"
    if complaint is None:
        words = "in the words that it has for that script's failure"
    message = f"It did not decide to refuse, but broke: it also refuses {how}, {words}."
    fix = "Fix what it complains of. If it is meant to refuse every call, let it say so itself."
    return context.finding(ACCIDENTAL_BLOCK, message, fix)


# It means to block, and cannot


@for_answer
def blocks_in_background(outcome: Outcome) -> Iterator[Finding]:
    if outcome.blocks_in_background:
        context, key = outcome.context, outcome.async_field
        message = (
            "It means to block, but runs in the background and nothing waits for it, "
            f"so {context.goes_ahead}."
        )
        fix = remove_field(context, key, f'Remove `"{key}": true` from the handler.')
        yield context.finding(CANNOT_BLOCK_HERE, message, fix, context.hook.where_of(key))


@for_command
def script_put_in_background(context: HookContext) -> Iterator[Finding]:
    if context.hook.action.rstrip().endswith("&") and (masked := masked_exit_code(context)):
        yield context.finding(CANNOT_BLOCK_HERE, *masked)


@for_answer
def event_prevents_nothing(outcome: Outcome) -> Iterator[Finding]:
    if outcome.effect != "nothing to block":
        return
    context, event = outcome.context, outcome.context.event
    why = f"nothing can be blocked on {event.name}"
    elsewhere = use_another_event(context, "block")
    fix: Fix = elsewhere
    if outcome.was_used:
        if claims_a_block(outcome.reason) and event.on_tools and outcome.answer.output is None:
            message = (
                f"It says {quote(outcome.reason)}, but {why}: "
                "the call has run, and the model only gets the text."
            )
            yield outcome.finding(CANNOT_BLOCK_HERE, message, fix, "warning")
        elif {read.path[-1] for read in context.facts.reads} == {"command"}:
            message = (
                f"It objects to a command that has already run: {why}, "
                "and the model only gets the text."
            )
            yield outcome.finding(CANNOT_BLOCK_HERE, message, fix, "note")
        return

    # After a tool, a "block" may be a proper way to give the model feedback.
    meant_to_prevent = "permission" in outcome.stdout.lower() or claims_a_block(outcome.reason)
    if "block" not in event.says or meant_to_prevent:
        if outcome.words and "context" in event.says and not refuses(outcome.words):
            fix = outcome.advice(f"{elsewhere} To tell the model from here:", "context")
        yield outcome.finding(CANNOT_BLOCK_HERE, f"It means to block, but {why}.", fix)


@for_crash
def event_has_no_cancel_field(crash: Crash) -> Iterator[Finding]:
    if crash.consequence == "meant to block":
        event = crash.context.event.name
        message = f"It means to block, but nothing can be blocked on {event}: {crash.how}."
        yield crash.finding(CANNOT_BLOCK_HERE, message, use_another_event(crash.context, "block"))
