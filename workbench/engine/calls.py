"""One tool call: input check, hooks, rewrite, permissions, the user's answer, the stand-in tool."""

from collections.abc import Callable
from dataclasses import replace
from os.path import normpath
from pathlib import Path

from workbench.engine.answers import STRENGTH, Answer, Ruling, hook_ruling
from workbench.engine.session import Session
from workbench.engine.stages import Stage
from workbench.engine.state import TOOL_RESULT, ToolCall
from workbench.engine.steps import Call

RunSubagent = Callable[[Session, ToolCall], None]


def open_call(session: Session, step: Call) -> ToolCall:
    """Give a call its trace. It counts as skipped until it is run."""
    neutral = session.runtime.neutral(step.tool, step.input) or step
    subject = neutral.subject.removeprefix(f"{session.setup.project}/")
    trace = session.begin("call", step.tool, subject)
    trace.input = step.input
    trace.outcome = "skipped"
    session.calls[id(step)] = trace
    return ToolCall(step, trace)


def run_call(session: Session, call: ToolCall, run_subagent: RunSubagent) -> None:
    """Take a call through the pipeline, and tell the model what came of it."""
    trace = call.trace
    session.resume(trace)
    if call.step.cwd is not None:
        session.change_folder(Path(normpath(session.setup.project / call.step.cwd)))
    if session.settings.rules:
        trace.standpoint = session.standpoint()
    ruling = _decide(session, call)
    trace.conclude(ruling)
    trace.final_input = call.input

    if ruling.verdict == "defer":
        trace.outcome = "deferred"
    elif ruling.verdict == "block":
        trace.outcome = "blocked"
        call.told = ruling.model_text
    elif ruling.verdict == "ask" and not _is_approved(session, call, ruling):
        trace.outcome = "blocked"
        call.told = session.refused_by_user(call)
    else:
        _run_stand_in(session, call, run_subagent)

    if trace.outcome == "blocked":
        session.after_block(call)
    session.tell("model", call.told, TOOL_RESULT)


def _decide(session: Session, call: ToolCall) -> Ruling:
    """Everything up to the moment when a person would answer."""
    answer = session.before_input_check(call)
    if answer.decision != "block":
        if refusal := _check_first_input(session, call, answer):
            return refusal
        answer = _after(answer, session.before_tool(call))

    model_text = session.block_text(call, answer) if answer.decision == "block" else ""
    of_hooks = hook_ruling(answer, model_text)
    if of_hooks.verdict == "defer":
        of_hooks = session.defer(call, of_hooks)
    call.trace.rule(of_hooks, _event_behind(call, of_hooks))
    if of_hooks.verdict in ("block", "defer"):
        return of_hooks

    if refusal := rewrite(session, call, answer):
        return refusal

    ruling = session.permit(call, of_hooks if answer.decision else None) or of_hooks
    call.trace.rules = list(ruling.rules) or session.rules_for(call)
    if ruling is not of_hooks:
        _record_permission(session, call, ruling)
        if not answer.decision and any(run.result for run in call.trace.runs):
            call.trace.why = f"No hook decided. {ruling.why}"

    if ruling.for_classifier:
        ruling = session.classify(call, ruling)
    if ruling.for_classifier:
        call.trace.classified = True
    elif ruling.verdict == "ask" and (in_place_of_user := session.request_permission(call)):
        return _record_permission(session, call, in_place_of_user)
    return ruling


def _check_first_input(session: Session, call: ToolCall, early: Answer) -> Ruling | None:
    """Check the model's input, or what the hooks that ran ahead have made of it."""
    if early.rewrite is not None:
        return rewrite(session, call, early)
    if refusal := session.check_input(call, rewritten=False):
        return _record(session, refusal, Stage("input", "Input check"))
    return None


def _after(early: Answer, later: Answer) -> Answer:
    """The later hooks' answer, with the decision of those that ran ahead if that is stronger."""
    if early.by is None or STRENGTH[early.decision] <= STRENGTH[later.decision]:
        return later
    # An allow was given for one input. Case: managed/allow-does-not-cover-a-later-rewrite
    if early.decision == "allow" and later.rewrite is not None:
        return later
    combined = replace(later)
    combined.adopt(early, early.by)
    return combined


def rewrite(session: Session, call: ToolCall, answer: Answer) -> Ruling | None:
    """Apply the hooks' new input, if there is one. Returns the refusal if it is not valid."""
    if answer.rewrite is None:
        return None
    restricting = [rule for rule in session.rules_for(call) if rule.behavior != "allow"]
    call.input = dict(answer.rewrite)
    stage = session.stage(Stage("rewrite", "Rewrite", "A hook replaced the input."))
    if refusal := session.check_input(call, rewritten=True):
        return _record(session, refusal, stage)
    still_matching = session.rules_for(call)
    call.trace.escaped += [rule for rule in restricting if rule not in still_matching]
    return None


def _record_permission(session: Session, call: ToolCall, ruling: Ruling) -> Ruling:
    stage = _event_behind(call, ruling) or Stage("permission", "Permissions")
    return _record(session, ruling, stage)


def _record(session: Session, ruling: Ruling, stage: Stage) -> Ruling:
    """Write a ruling into the trace, as made at this stage."""
    trace = session.trace
    if stage not in trace.stages:
        session.stage(stage)
    if stage.kind != "event":
        stage.verdict = ruling.verdict
        stage.summary = ruling.why
    trace.rule(ruling, stage)
    trace.rules += [rule for rule in ruling.rules if rule not in trace.rules]
    return ruling


def _event_behind(call: ToolCall, ruling: Ruling) -> Stage | None:
    """The event at which a hook gave this ruling. None if no hook gave it."""
    for stage in reversed(call.trace.stages):
        if stage.answer.by and ruling.by.is_hook(stage.answer.by):
            return stage
    return None


def _is_approved(session: Session, call: ToolCall, ruling: Ruling) -> bool:
    """The step's scripted answer, which is the user's unless a classifier has given it."""
    allowed = call.step.answer == "allow"
    if call.trace.classified:
        return allowed
    call.trace.asked = True
    session.tell("user", _question(call, ruling), "permission prompt")
    summary = "Asked, and says yes." if allowed else "Asked, and says no."
    session.stage(Stage("ask", "User", summary))
    return allowed


def _question(call: ToolCall, ruling: Ruling) -> str:
    """What the prompt gives as its reason: a hook's own words, or else why the user is asked."""
    stage = _event_behind(call, ruling)
    if stage and stage.answer.reason:
        return stage.answer.reason
    return ruling.why


def _run_stand_in(session: Session, call: ToolCall, run_subagent: RunSubagent) -> None:
    """The real tool never runs. The step's scripted output or error takes its place."""
    stage = session.stage(Stage("tool", call.name, "Would run."))
    tool = session.runtime.tools.get(call.name)
    if tool and tool.action == "agent" and call.error is None:
        run_subagent(session, call)
    session.run_tool(call)

    error = call.error
    if error is None:
        call.told = call.output
    else:
        call.told = error
        stage.summary = "Would run, and fail."
    session.after_tool(call)
    call.trace.outcome = "ran" if error is None else "failed"
