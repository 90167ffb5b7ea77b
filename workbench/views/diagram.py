"""A trace laid out as stations on a line, with a lane for each hook and rule. Its text and picture both draw this."""

import json
from dataclasses import dataclass, field
from typing import Any

from workbench.engine.answers import Verdict, rule_decider
from workbench.engine.findings import Finding, Where
from workbench.engine.jobs import Command, Request
from workbench.engine.settings import Rule
from workbench.engine.stages import HookRun, Stage
from workbench.engine.trace import Trace
from workbench.views import plain

QUIET_LANES = 4
"""A station with more hooks than this that never started, and share a fate, folds them into one lane."""

FULL_BAR = 0.1
"""Seconds that a duration bar stands for at least, so that quick hooks look quick."""

_MAIN_MOMENTS = {"call": ("before_tool",), "prompt": ("prompt",), "stop": ("stop", "subagent_stop")}
_STARTS = {
    "prompt": ("ask", "User", "Sends a prompt."),
    "stop": ("model", "Model", "Replies, and is ready to stop."),
}


@dataclass
class Lane:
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
        return f"exit {self.run.exit_code}" if isinstance(self.run.job, Command) else ""


@dataclass
class Station:
    """A stage, or one that was not `reached`. `onward` says that the step went on from here."""

    kind: str
    name: str
    summary: str
    verdict: Verdict | None = None
    deciding: bool = False
    reached: bool = True
    onward: bool = True
    lanes: list[Lane] = field(default_factory=list)
    folded: list[list[HookRun]] = field(default_factory=list)
    changes: str = ""


def stations(trace: Trace) -> list[Station]:
    """The trace's way from its start to its end, with the stations that it never came to."""
    if trace.outcome == "skipped" and not trace.stages:
        return []
    line = [_station(trace, stage) for stage in trace.stages if _matters(trace, stage)]
    if trace.kind == "call":
        _complete_call(trace, line)
        _place_rules(trace, line)
    else:
        _complete_event(trace, line)
    end = next((index for index, station in enumerate(line) if not station.reached), len(line) + 1)
    for station in line[max(end - 1, 0) :]:
        station.onward = False
    _place_findings(trace, [lane for station in line for lane in station.lanes])
    return line


def unplaced(findings: list[Finding], line: list[Station]) -> list[Finding]:
    """The findings that are beside no lane."""
    placed = [found for station in line for lane in station.lanes for found in lane.findings]
    return [found for found in findings if found not in placed]


def _matters(trace: Trace, stage: Stage) -> bool:
    """An event without hooks is left out, unless it is the step's main one."""
    if stage.event is None or stage.runs:
        return True
    return (
        stage.event.moment in _MAIN_MOMENTS[trace.kind]
        if trace.kind in _MAIN_MOMENTS
        else stage is trace.stages[0]
    )


def _station(trace: Trace, stage: Stage) -> Station:
    station = Station(stage.kind, stage.name, stage.summary, stage.verdict, stage.decisive)
    if stage.kind == "permission" and stage.decisive:
        station.summary = _capital(f"{trace.decided_by}.")
    if stage.kind == "rewrite":
        station.changes = _changes(trace.input or {}, trace.final_input or {})
    if stage.runs:
        station.folded = _folded(trace, stage)
        hidden = {run for group in station.folded for run in group}
        longest = max(FULL_BAR, *(run.duration or 0 for run in trace.runs))
        station.lanes = [_hook_lane(run, stage, longest) for run in stage.runs if run not in hidden]
        started = sum(run.result is not None for run in stage.runs)
        some = f"{started} of " if started < len(stage.runs) else ""
        station.summary = f"{some}{plain.count(len(stage.runs), 'hook')} selected."
    return station


def _folded(trace: Trace, stage: Stage) -> list[list[HookRun]]:
    concerned = {found.hook for found in trace.findings}
    groups: dict[str, list[HookRun]] = {}
    for run in stage.runs:
        if run.result is None and run.name not in concerned:
            groups.setdefault(run.fate, []).append(run)
    return [group for group in groups.values() if len(group) > QUIET_LANES]


def _hook_lane(run: HookRun, stage: Stage, longest: float) -> Lane:
    reason = "" if run.fate == "no objection" else run.reason
    bar = round(100 * (run.duration or 0) / longest)
    return Lane(
        run.name,
        run.fate,
        reason,
        run.hook.where,
        stage.decisive and run.fate == "decided",
        run,
        bar,
    )


def _rule_lane(trace: Trace, rule: Rule) -> Lane:
    decider = rule_decider(rule)
    if rule in trace.escaped:
        return Lane(
            decider.name, "escaped", "This rule matched only before the rewrite.", rule.where
        )
    deciding = decider == trace.decided_by
    return Lane(decider.name, "decided" if deciding else "matched", "", rule.where, deciding)


def _complete_call(trace: Trace, line: list[Station]) -> None:
    """Add the model, and the permissions and the tool where the trace has no stage for them."""
    line.insert(0, Station("model", "Model", f"Calls {trace.title}."))
    kinds = [station.kind for station in line]
    if "tool" not in kinds:
        last = max(
            index
            for index, station in enumerate(line)
            if station.deciding or station.kind != "event"
        )
        line.insert(last + 1, Station("tool", trace.title, "Does not run.", reached=False))
    if (
        "permission" not in kinds
        and trace.decided_by.kind != "rule"
        and trace.about.has_permissions
    ):
        place = next(
            index for index, station in enumerate(line) if _follows_permissions(trace, station)
        )
        reached = "tool" in kinds or trace.asked or bool(trace.rules)
        summary = (
            "The hook's answer stands." if trace.decided_by.kind == "hook" else "No objection."
        )
        line.insert(
            place,
            Station(
                "permission", "Permissions", summary if reached else "Not reached.", reached=reached
            ),
        )


def _place_rules(trace: Trace, line: list[Station]) -> None:
    """Rules stand at the permissions, or wherever one of them decided."""
    by, by_rule = trace.decided_by, trace.decided_by.kind == "rule"
    lanes = [_rule_lane(trace, rule) for rule in dict.fromkeys(trace.escaped + trace.rules)]
    if by_rule and not any(lane.deciding for lane in lanes):
        lanes.append(Lane(by.name, "decided", "", by.where, deciding=True))
    places = [
        station
        for station in line
        if (station.deciding if by_rule else station.kind == "permission")
    ]
    for station in places[-1:]:
        station.lanes += lanes
        if by_rule:
            matching = sum(lane.fate != "escaped" for lane in lanes)
            station.summary = f"{plain.count(matching, 'rule matches', 'rules match')}."


def _follows_permissions(trace: Trace, station: Station) -> bool:
    asking = [
        stage.name for stage in trace.stages if stage.event and stage.event.moment == "permission"
    ]
    return station.kind in ("ask", "tool") or station.name in asking


def _complete_event(trace: Trace, line: list[Station]) -> None:
    """Add who starts the step, and what becomes of the action that its event can prevent."""
    if trace.kind in _STARTS:
        line.insert(0, Station(*_STARTS[trace.kind]))
    stages = [stage for stage in trace.stages if stage.decisive and stage.event] or trace.stages
    action = next(
        (
            stage.event.prevents
            for stage in reversed(stages)
            if stage.event and stage.event.prevents
        ),
        "",
    )
    halted = any(stage.answer.halt is not None for stage in trace.stages)
    if action and trace.verdict in ("allow", "block") and not halted:
        allowed = trace.verdict == "allow"
        line.append(
            Station(
                "end", _capital(action), "Goes ahead." if allowed else "Prevented.", reached=allowed
            )
        )


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def _place_findings(trace: Trace, lanes: list[Lane]) -> None:
    for found in trace.findings:
        if lane := next((lane for lane in lanes if lane.run and lane.name == found.hook), None):
            lane.findings.append(found)


def _changes(before: dict[str, Any], after: dict[str, Any]) -> str:
    """The keys that a rewrite changed, as the lines of a diff."""
    return "\n".join(
        f"{sign} {plain.line(key)}: {plain.line(json.dumps(side[key], ensure_ascii=False, default=str), 400)}"
        for key in before | after
        for sign, side in (("-", before), ("+", after))
        if key in side and before.get(key) != after.get(key)
    )
