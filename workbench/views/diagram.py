"""Lays out a trace as a line of stages, each with a row for every hook and rule in it.

The text and the HTML of a trace both draw this layout. Unlike `Trace.stages`, it leaves out
events without hooks, and adds the stages that the step never reached.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from workbench.engine.answers import Verdict, rule_decider
from workbench.engine.findings import Finding, Where
from workbench.engine.jobs import Command, Request
from workbench.engine.stages import HookRun, RuleFate, Stage
from workbench.engine.trace import Trace
from workbench.views import plain, summary
from workbench.views.repeats import grouped

MOST_IDLE_ROWS = 4
"""More hooks than this that did not start, and share a fate, are folded into one row."""

FULL_BAR = 0.1
"""Seconds that a duration bar stands for at least, so that quick hooks look quick."""

_MAIN_MOMENTS = {"call": ("before_tool",), "prompt": ("prompt",), "stop": ("stop", "subagent_stop")}


@dataclass(eq=False, repr=False)
class Row:
    """A hook, with its `run`, or a rule. `bar` is its duration, in percent of the longest."""

    name: str
    fate: str
    reason: str
    where: Where | None
    deciding: bool = False
    run: HookRun | None = None
    bar: int = 0
    findings: list[Finding] = field(default_factory=list)

    @property
    def code(self) -> str:
        """Its exit code or HTTP status, in words."""
        if self.run is None or self.run.exit_code is None:
            return ""
        if isinstance(self.run.job, Request):
            return f"HTTP {self.run.exit_code}"
        if isinstance(self.run.job, Command):
            return f"exit {self.run.exit_code}"
        return ""


@dataclass(eq=False, repr=False)
class StageView:
    """A stage as it is drawn.

    Attributes:
        onward: The step went on from here.
        folded: Groups of hooks that did not start, each drawn as one row.
        changes: For a rewrite, what it changed, as the lines of a diff.
    """

    kind: str
    name: str
    summary: str
    verdict: Verdict | None = None
    deciding: bool = False
    reached: bool = True
    onward: bool = True
    rows: list[Row] = field(default_factory=list)
    folded: list[list[HookRun]] = field(default_factory=list)
    changes: str = ""


def stages(trace: Trace) -> list[StageView]:
    """The stages of a trace from start to end, including those that it did not reach."""
    if trace.outcome == "skipped" and not trace.stages:
        return []
    layout = [_stage_view(trace, stage) for stage in trace.stages if _is_shown(trace, stage)]
    if trace.kind == "call":
        layout.insert(0, StageView("model", "Model", f"Calls {trace.title}."))
        _add_tool(trace, layout)
        _add_permissions(trace, layout)
        _add_rules(trace, layout)
        _qualify_tool(trace, layout)
    else:
        _add_start(trace, layout)
        _add_end(trace, layout)
    _mark_stop(layout)
    _add_findings(trace, layout)
    return layout


def unplaced(trace: Trace, layout: list[StageView]) -> list[Finding]:
    """The findings that concern the step, and belong to no row."""
    placed = [finding for view in layout for row in view.rows for finding in row.findings]
    return [finding for finding in summary.concerning(trace) if finding not in placed]


# The stages that the trace has


def _is_shown(trace: Trace, stage: Stage) -> bool:
    """An event without hooks is left out, unless it is the step's main one."""
    if stage.event is None or stage.runs:
        return True
    if trace.kind in _MAIN_MOMENTS:
        return stage.event.moment in _MAIN_MOMENTS[trace.kind]
    return stage is trace.stages[0]


def _stage_view(trace: Trace, stage: Stage) -> StageView:
    view = StageView(stage.kind, stage.name, stage.summary, stage.verdict, stage.decisive)
    if stage.kind == "permission" and stage.decisive:
        view.summary = _capitalize(f"{trace.decided_by}.")
    if stage.kind == "permission" and trace.left_to_classifier:
        view.summary = "Left to the classifier."
    if stage.kind == "rewrite":
        view.changes = _changes(trace.input or {}, trace.final_input or {})
    if stage.runs:
        view.folded = _folded(trace, stage)
        hidden = {run for group in view.folded for run in group}
        longest = max(FULL_BAR, *(run.duration or 0 for run in trace.runs))
        view.rows = [_hook_row(run, stage, longest) for run in stage.runs if run not in hidden]
        view.summary = _selected(stage.runs)
    return view


def _selected(runs: list[HookRun]) -> str:
    started = sum(run.result is not None for run in runs)
    hooks = plain.count(len(runs), "hook")
    if started < len(runs):
        return f"{started} of {hooks} selected."
    return f"{hooks} selected."


def _folded(trace: Trace, stage: Stage) -> list[list[HookRun]]:
    """Large groups of hooks that did not start. A hook with a finding keeps its own row."""
    with_findings = {finding.hook for finding in _said_once(trace)}
    groups: dict[str, list[HookRun]] = {}
    for run in stage.runs:
        if run.result is None and run.name not in with_findings:
            groups.setdefault(run.fate, []).append(run)
    return [group for group in groups.values() if len(group) > MOST_IDLE_ROWS]


def _hook_row(run: HookRun, stage: Stage, longest: float) -> Row:
    return Row(
        name=run.name,
        fate=run.fate,
        reason="" if run.fate == "no objection" else run.reason,
        where=run.hook.where,
        deciding=stage.decisive and run.fate == "decided",
        run=run,
        bar=round(100 * (run.duration or 0) / longest),
    )


def _changes(before: dict[str, Any], after: dict[str, Any]) -> str:
    """The keys that a rewrite changed, as the lines of a diff."""
    lines = []
    for key in before | after:
        if before.get(key) == after.get(key):
            continue
        for sign, side in (("-", before), ("+", after)):
            if key in side:
                value = json.dumps(side[key], ensure_ascii=False, default=str)
                lines.append(f"{sign} {plain.line(key)}: {plain.line(value, 400)}")
    return "\n".join(lines)


# What is added for a tool call


def _add_tool(trace: Trace, layout: list[StageView]) -> None:
    """A tool that did not run goes before the events that only report on the verdict."""
    if any(view.kind == "tool" for view in layout):
        return
    last = max(index for index, view in enumerate(layout) if view.deciding or view.kind != "event")
    layout.insert(last + 1, StageView("tool", trace.title, "Does not run.", reached=False))


def _qualify_tool(trace: Trace, layout: list[StageView]) -> None:
    """With an unknown verdict, whether the tool runs is only what the other stages would give."""
    for view in layout:
        if view.kind == "tool" and trace.unknowns:
            view.summary = f"Unknown. By the rest alone, it {view.summary.lower()}"


def _add_permissions(trace: Trace, layout: list[StageView]) -> None:
    """Add the permissions, where the runtime has them and the trace has no stage for them."""
    if not trace.about.has_permissions or trace.decided_by.kind == "rule":
        return
    if any(view.kind == "permission" for view in layout):
        return
    tool_reached = any(view.kind == "tool" and view.reached for view in layout)
    reached = tool_reached or trace.asked or trace.classified or bool(trace.rules)
    if not reached:
        said = "Not reached."
    elif trace.decided_by.kind == "hook":
        said = "The hook's answer stands."
    else:
        said = "No objection."
    permission_events = [
        stage.name for stage in trace.stages if stage.event and stage.event.moment == "permission"
    ]
    for index, view in enumerate(layout):
        if view.kind in ("classifier", "ask", "tool") or view.name in permission_events:
            layout.insert(index, StageView("permission", "Permissions", said, reached=reached))
            return


def _add_rules(trace: Trace, layout: list[StageView]) -> None:
    """Rules go in the stage where one of them decided, or else in the permissions."""
    decider = trace.decided_by
    rows = [_rule_row(fate) for fate in trace.rule_fates]
    if decider.kind != "rule":
        permissions = [view for view in layout if view.kind == "permission"]
        if permissions:
            permissions[-1].rows += rows
        return
    if not any(row.deciding for row in rows):
        rows.insert(0, Row(decider.name, "decided", "", decider.where, deciding=True))
    deciding = [view for view in layout if view.deciding]
    if deciding:
        matching = max(sum(fate.matched for fate in trace.rule_fates), 1)
        deciding[-1].rows += rows
        deciding[-1].summary = f"{plain.count(matching, 'rule matches', 'rules match')}."


def _rule_row(of: RuleFate) -> Row:
    reason = of.reason
    if of.offer:
        reason += f" One rule, `{of.offer}`, would cover this call and the exact rules here."
    name = rule_decider(of.rule).name
    return Row(name, of.fate, reason, of.rule.where, deciding=of.fate == "decided")


# What is added for any other step


def _add_start(trace: Trace, layout: list[StageView]) -> None:
    """Add who starts the step."""
    if trace.kind == "prompt":
        layout.insert(0, StageView("ask", "User", "Sends a prompt."))
    elif trace.kind == "stop":
        layout.insert(0, StageView("model", "Model", "Replies, and is ready to stop."))


def _add_end(trace: Trace, layout: list[StageView]) -> None:
    """Add what becomes of the action that the step's event can prevent."""
    action = _capitalize(_preventable_action(trace))
    halted = any(stage.answer.halt is not None for stage in trace.stages)
    if not action or halted:
        return
    if trace.verdict == "allow":
        layout.append(StageView("end", action, "Goes ahead."))
    elif trace.verdict == "block":
        layout.append(StageView("end", action, "Prevented.", reached=False))


def _preventable_action(trace: Trace) -> str:
    decisive = [stage for stage in trace.stages if stage.decisive and stage.event]
    for stage in reversed(decisive or trace.stages):
        if stage.event and stage.event.prevents:
            return stage.event.prevents
    return ""


# For every step


def _mark_stop(layout: list[StageView]) -> None:
    """The step goes no further than the stage before the first that it did not reach."""
    for index, view in enumerate(layout):
        if not view.reached:
            for later in layout[max(index - 1, 0) :]:
                later.onward = False
            return


def _add_findings(trace: Trace, layout: list[StageView]) -> None:
    """Each finding goes in the first row of its hook, unless it repeats."""
    hook_rows = [row for view in layout for row in view.rows if row.run]
    for finding in _said_once(trace):
        for row in hook_rows:
            if row.name == finding.hook:
                row.findings.append(finding)
                break


def _said_once(trace: Trace) -> list[Finding]:
    return [group.first for group in grouped(summary.concerning(trace)) if not group.others]


def _capitalize(words: str) -> str:
    """Unlike `str.capitalize`, this keeps the case of the other letters."""
    return words[:1].upper() + words[1:]
