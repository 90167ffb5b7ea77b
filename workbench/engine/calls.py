"""One tool call's way: input check, hooks, rewrite, permissions, the user's answer, the stand-in tool."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from workbench.engine.answers import Answer, Ruling, hook_ruling
from workbench.engine.fates import overrule
from workbench.engine.state import TOOL_RESULT, ToolCall
from workbench.engine.steps import Call
from workbench.engine.trace import Outcome, Stage

if TYPE_CHECKING:
    from workbench.engine.session import Session

Delegate = Callable[["Session", ToolCall], None]


def open_call(session: "Session", step: Call) -> ToolCall:
    """Give a call its trace."""
    neutral = session.runtime.neutral(step.tool, step.input) or step
    subject = next((value for value in neutral.input.values() if isinstance(value, str)), "")
    trace = session.begin("call", step.tool, subject.removeprefix(f"{session.setup.project}/"))
    trace.input, trace.outcome = step.input, "skipped"
    session.calls[id(step)] = trace
    return ToolCall(step, trace)


def carry_out(session: "Session", call: ToolCall, delegate: Delegate) -> None:
    """Take a call through the pipeline. `delegate` runs a subagent, if the call starts one."""
    session.resume(call.trace)
    ruling = _decide(session, call)
    _mark_overruled(call, ruling)
    call.trace.final_input = call.input
    outcome: Outcome
    if ruling.verdict == "defer":
        outcome = "deferred"
    elif ruling.verdict == "block":
        outcome, call.told = "blocked", ruling.model_text
    elif ruling.verdict == "ask" and not _user_allows(session, call):
        outcome, call.told = "blocked", session.refused_by_user(call)
    else:
        outcome = _stand_in(session, call, delegate)
    call.trace.outcome = outcome
    if outcome == "blocked":
        session.after_block(call)
    session.tell("model", call.told, TOOL_RESULT)


def _decide(session: "Session", call: ToolCall) -> Ruling:
    """Everything up to the moment when a person would answer."""
    if refusal := session.refuse(call, rewritten=False):
        return _stand(session, refusal, Stage("input", "Input check"))
    answer = session.before_tool(call)
    hooks = hook_ruling(answer, session.block_text(call, answer) if answer.decision == "block" else "")
    if hooks.verdict == "defer":
        hooks = session.defer(call, hooks)
    call.trace.rule(hooks, _stage_of(call, hooks))
    if hooks.verdict in ("block", "defer"):
        return hooks
    if refusal := rewrite(session, call, answer):
        return refusal
    ruling = session.permit(call, hooks if answer.decision else None) or hooks
    call.trace.rules = list(ruling.rules) or session.rules_for(call)
    if ruling is not hooks:
        _stand(session, ruling, _stage_of(call, ruling) or Stage("permission", "Permissions"))
        if not answer.decision and any(run.result for run in call.trace.runs):
            call.trace.why = f"No hook decided. {ruling.why}"
    if ruling.verdict == "ask" and (settled := session.request_permission(call)):
        return _stand(session, settled, _stage_of(call, settled) or Stage("permission", "Permissions"))
    return ruling


def rewrite(session: "Session", call: ToolCall, answer: Answer) -> Ruling | None:
    """Apply the hooks' new input, if there is one. Returns the refusal if it is not valid."""
    if answer.rewrite is None:
        return None
    before = [rule for rule in session.rules_for(call) if rule.behavior != "allow"]
    call.input = dict(answer.rewrite)
    stage = session.stage(Stage("rewrite", "Rewrite", "A hook replaced the input."))
    if refusal := session.refuse(call, rewritten=True):
        return _stand(session, refusal, stage)
    after = session.rules_for(call)
    call.trace.escaped += [rule for rule in before if rule not in after]
    return None


def _stand(session: "Session", ruling: Ruling, stage: Stage) -> Ruling:
    """Let a ruling stand, as made at this stage."""
    if stage not in session.trace.stages:
        session.stage(stage)
    if stage.kind != "event":
        stage.verdict, stage.summary = ruling.verdict, ruling.why
    session.trace.rule(ruling, stage)
    session.trace.rules += [rule for rule in ruling.rules if rule not in session.trace.rules]
    return ruling


def _stage_of(call: ToolCall, ruling: Ruling) -> Stage | None:
    """The event at which a hook gave this ruling."""
    by_hook = [stage for stage in call.trace.stages if stage.answer.by and ruling.by.kind == "hook"]
    return next((s for s in reversed(by_hook) if s.answer.by and s.answer.by.name == ruling.by.name), None)


def _mark_overruled(call: ToolCall, ruling: Ruling) -> None:
    for run in call.trace.runs:
        if run.fate in ("decided", "agreed") and run.answer.decision != ruling.verdict:
            overrule(run, ruling)
        elif run.fate == "decided" and (ruling.by.kind, ruling.by.name) != ("hook", run.name):
            run.fate, run.reason = "agreed", f"{run.reason} So did {ruling.by}."


def _user_allows(session: "Session", call: ToolCall) -> bool:
    call.trace.asked = True
    allowed = call.step.answer == "allow"
    session.stage(Stage("ask", "User", "Asked, and says yes." if allowed else "Asked, and says no."))
    return allowed


def _stand_in(session: "Session", call: ToolCall, delegate: Delegate) -> Outcome:
    stage = session.stage(Stage("tool", call.name, "Would run."))
    spec = session.runtime.tools.get(call.name)
    if spec and spec.action == "agent" and call.error is None:
        delegate(session, call)
    session.run_tool(call)
    failed = call.error is not None
    if failed:
        stage.summary = "Would run, and fail."
    call.told = call.output if call.error is None else call.error
    session.after_tool(call)
    return "failed" if failed else "ran"
