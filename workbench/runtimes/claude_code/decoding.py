"""How Claude Code reads a hook's result, and folds several."""

import json
import re
from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import STRENGTH, Answer, Caveat
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec
from workbench.formats.json_text import json_object
from workbench.runtimes.claude_code import outputs
from workbench.runtimes.claude_code.events import EVENTS, FAILS_CLOSED
from workbench.runtimes.common.decoding import failure_of, http_failure

_ENDS_TURN_ON_REFUSAL = (
    "PreToolUse",
    "PostToolUse",
    "PostToolBatch",
    "UserPromptSubmit",
    "UserPromptExpansion",
)
_HALT_ALONE = ("PostToolUse", "PostToolBatch", "UserPromptSubmit", "UserPromptExpansion")
_EXIT_2_DOCUMENTED = ("Elicitation", "ElicitationResult")


def decode(hook: Hook, result: Result) -> Answer:
    event, background = EVENTS[hook.event], hook.background
    first, _, rest = result.stdout.partition("\n")
    if (
        hook.type == "command"
        and "async" in first
        and (json_object(first) or {}).get("async") is True
    ):
        result, background = result._replace(stdout=rest), True
    if result.status != "finished":
        answer = Answer(failure=failure_of(result))
    elif hook.type in ("prompt", "agent"):
        answer = _judgement(hook, result.stdout)
    elif hook.type == "command":
        answer = _process(hook, event, result)
    else:
        answer = _reply(hook, event, result)
    if background:
        return _in_background(hook, answer, result)
    by_failure = False
    if answer.failure and hook.type not in ("prompt", "agent"):
        by_failure = _fail(hook, answer, result)
    if answer.halt is not None:
        _beside_halt(event, answer)
    if answer.decision == "block" and not event.prevents:
        _cannot_block(hook, event, answer)
    if answer.decision and not by_failure:
        answer.failure = ""
    return answer


def _process(hook: Hook, event: EventSpec, result: Result) -> Answer:
    answer = outputs.read(event, result.stdout, plain_counts=result.exit_code == 0)
    if event.name == "WorktreeCreate" and result.exit_code == 0 and result.stdout.strip():
        return Answer(reported={"worktreePath": result.stdout.strip().splitlines()[-1]})
    if result.exit_code != 2 and not (event.name == "WorktreeCreate" and result.exit_code):
        answer.failure = failure_of(result) or answer.failure
    elif event.name == "PermissionRequest":
        if not answer.decision:
            answer.discarded.append("Exit 2 does nothing on PermissionRequest.")
    else:
        if answer.decision != "block":
            answer.reason = f"[{hook.action}]: {result.stderr.strip() or 'No stderr output'}"
            answer.headline = result.stderr.strip() or "exit 2"
        answer.decision, answer.failure, answer.rewrite = "block", "", None
        if event.name in _EXIT_2_DOCUMENTED:
            answer.caveats.append(Caveat("documented", f"Exit 2 on {event.name} declines."))
    return answer


def _reply(hook: Hook, event: EventSpec, result: Result) -> Answer:
    """An `http` or `mcp_tool` handler's."""
    if hook.type == "mcp_tool":
        if result.exit_code:
            return Answer(failure=f"The tool answered with an error: {result.stdout.strip()[:300]}")
        return outputs.read(event, result.stdout, plain_counts=True)
    if failure := http_failure(result):
        lost = (
            ["The body of a reply outside 2xx is not read."] if json_object(result.stdout) else []
        )
        return Answer(failure=failure, discarded=lost)
    if result.stdout.strip() and json_object(result.stdout.removeprefix("\ufeff")) is None:
        return Answer(failure="The reply is not a JSON object.")
    return outputs.read(event, result.stdout, plain_counts=False)


def _judgement(hook: Hook, text: str) -> Answer:
    fenced = re.fullmatch(r"\s*```(?:json)?(.*?)```\s*", text, re.DOTALL)
    verdict: dict[str, Any] = json_object(fenced[1] if fenced else text) or {}
    if not isinstance(verdict.get("ok"), bool) or not isinstance(verdict.get("reason", ""), str):
        return Answer(failure='The model\'s reply is not of the form {"ok": ..., "reason": ...}.')
    if verdict["ok"]:
        return Answer()
    if (
        hook.event in ("Stop", "SubagentStop")
        and verdict.get("impossible") is True
        and hook.type == "prompt"
    ):
        return Answer(notices=[f"The condition cannot be met: {verdict.get('reason', '')}"])
    if hook.event == "PermissionRequest":
        return Answer(discarded=["A model's refusal does not answer a permission request."])
    reason = verdict.get("reason", "")
    answer = Answer("block", reason)
    if (
        hook.type == "prompt"
        and not hook.fields.get("continueOnBlock")
        and hook.event in _ENDS_TURN_ON_REFUSAL
    ):
        answer.halt = reason
        answer.decision = "block" if hook.event == "PreToolUse" else None
    return answer


def _fail(hook: Hook, answer: Answer, result: Result) -> bool:
    """A failure blocks only where the handler, or the event, says so."""
    timed_out = result.status == "timed out"
    if hook.fields.get("onFailure") == "block" and hook.event in FAILS_CLOSED:
        if answer.decision == "block":
            return False
        details = (
            ""
            if timed_out
            else f"\n{result.stderr.strip() or result.stdout.strip() * (result.exit_code == 0) or answer.failure}"
        )
        how = "timed out" if timed_out else "failed"
        answer.reason = f'[{hook.action}]: {how}; blocking because onFailure is "block"{details}'
    elif timed_out and hook.event == "PreModelSwitch":
        answer.reason = f"[{hook.action}]: timed out"
    else:
        return False
    answer.decision, answer.rewrite = "block", None
    return True


def _beside_halt(event: EventSpec, answer: Answer) -> None:
    """On some events `continue: false` is all that is read of a hook's answer."""
    said = answer.decision, answer.context
    if event.name in _HALT_ALONE:
        answer.decision, answer.context = (
            None,
            answer.context if event.name == "PostToolBatch" else [],
        )
    if said != (answer.decision, answer.context):
        answer.discarded.append('What it said beside "continue": false is dropped.')


def _cannot_block(hook: Hook, event: EventSpec, answer: Answer) -> None:
    """After a tool a block is a message for the model; elsewhere it is nothing."""
    if "block" in event.says:
        answer.feedback = f"blocking error from command: {json.dumps(hook.action)}: {answer.reason}"
    else:
        answer.discarded.append(f"Nothing can be blocked on {event.name}.")
    answer.decision, answer.reason = None, ""


def _in_background(hook: Hook, answer: Answer, result: Result) -> Answer:
    """Only texts count, and they reach the model at a later call."""
    late = Answer(context=answer.context + answer.notices, failure=answer.failure)
    if outputs.is_plain(result.stdout):
        late.context = []
    if result.exit_code == 2:
        late.context.append(f"[{hook.action}]: {result.stderr.strip()}")
    if answer.decision:
        late.discarded.append(
            "It runs in the background, so the runtime does not wait for its decision."
        )
    return late


def merge(event: EventSpec, runs: Sequence[HookRun]) -> Answer:
    """The last to finish wins among equals; on PermissionRequest the first to decide wins outright."""
    merged = Answer()
    for run in runs:
        answer, rewrite = run.answer, merged.rewrite
        if event.name == "PermissionRequest" and merged.decision:
            continue
        merged.gather(answer)
        if answer.decision == "allow" and merged.decision == "ask":
            merged.rewrite = rewrite
        if answer.decision and STRENGTH[answer.decision] >= STRENGTH[merged.decision]:
            merged.adopt(answer, run.hook)
    if merged.halt is not None and event.name in ("Stop", "SubagentStop"):
        merged.decision, merged.by = None, None
    return merged
