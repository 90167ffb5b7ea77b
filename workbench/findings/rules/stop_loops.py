"""Stop hooks that never let the turn end."""

from collections.abc import Iterator

from workbench.engine.edits import Fix
from workbench.engine.findings import Finding
from workbench.engine.stages import HookRun
from workbench.findings.codes import Code, project
from workbench.findings.edits import offer, with_command
from workbench.findings.endings import decoded_endings
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_command, for_stops

_BLOCKS_STOP = "echo 'Run the tests' >&2; exit 2"

STOP_LOOP = Code(
    "stop-loop",
    "error",
    meaning="The hook never lets the turn end.",
    example=project(_BLOCKS_STOP, "Stop", None),
    fix=project(f"jq -e .stop_hook_active >/dev/null && exit 0; {_BLOCKS_STOP}", "Stop", None),
)

# How many blocked stops in a row make a loop. Fewer are enough if the hook never gave in, and the
# runtime had to end the turn.
_LOOP = 8
_LOOP_TO_THE_END = 4


@for_command
def may_block_every_stop(context: HookContext) -> Iterator[Finding]:
    """Its code blocks a stop, and never asks whether it has done so before."""
    if not context.on_stop or context.serves_several_events:
        return
    flag = context.loop_flag
    if flag in context.facts.text:
        return
    blocking = [
        ending for ending, outcome in decoded_endings(context) if outcome.answer.decision == "block"
    ]
    always = [ending for ending in blocking if ending.sure]
    if always and not context.facts.opaque:
        message = (
            "It blocks every stop, whatever the model has done, so the turn cannot end by itself."
        )
        yield context.finding(STOP_LOOP, message, _fix(context), always[0].spot)
    elif blocking:
        message = (
            f"It can block a stop and never reads `{flag}`, "
            "so a check that keeps failing keeps the turn going."
        )
        yield context.finding(STOP_LOOP, message, _fix(context), blocking[0].spot, "note")


@for_stops
def blocked_many_stops(context: HookContext, runs: list[HookRun]) -> Iterator[Finding]:
    streak = 0
    longest = 0
    for run in runs:
        adds_context = run.answer.context and not run.hook.background
        if (run.answer.decision == "block" or adds_context) and run.answer.halt is None:
            streak += 1
        else:
            streak = 0
        longest = max(longest, streak)
    if longest >= _LOOP or streak >= _LOOP_TO_THE_END:
        message = (
            f"It refused to let the turn end {longest} times in a row; "
            "each one obeyed costs a model call."
        )
        yield context.finding(STOP_LOOP, message, _fix(context))
    elif streak and context.would_loop and context.job and not context.facts.unread:
        message = (
            "It kept the turn going, and the code that was read never looks at "
            f"`{context.loop_flag}`. While it answers the same, the turn cannot end by itself."
        )
        yield context.finding(STOP_LOOP, message, _fix(context), severity="note")


def _fix(context: HookContext) -> Fix:
    flag, facts = context.loop_flag, context.facts
    lead = "Allow the stop after it has blocked."
    if context.hook.type != "command" or flag not in context.event.example:
        return f"{lead} Count its refusals, and stop at a limit."

    checks = {
        "python": f'if payload.get("{flag}"): sys.exit(0)',
        "node": f"if (payload.{flag}) process.exit(0);",
    }
    if facts.pieces and (line := checks.get(facts.pieces[-1].language)):
        return f"{lead} With `payload` as the JSON read from stdin, start with:\n{line}"

    # The flag is a boolean on some runtimes, and a count on others.
    is_set = "= true" if isinstance(context.event.example[flag], bool) else "-gt 0"
    if not facts.reads_stdin:
        line = f'[ "$(jq .{flag})" {is_set} ] && exit 0'
        # Any other program that it starts may want stdin.
        is_plain = len(facts.pieces) == 1 and not facts.programs and not facts.opaque
        change = with_command(context, f"{line}; {context.hook.action}") if is_plain else None
        lead = f"{lead} Start with:"
        return offer(lead, change and change._replace(shown=line), f"{lead}\n{line}")
    line = f'payload=$(cat); [ "$(printf %s "$payload" | jq .{flag})" {is_set} ] && exit 0'
    return f"{lead} Start with this, and read from `$payload` below it:\n{line}"
