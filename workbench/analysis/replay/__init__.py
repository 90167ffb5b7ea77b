"""Replay: what a policy would have done to real sessions, at what cost, and what would help.

sessions      plays each transcript as one session; `order` says which calls may overlap
waiting       the time that the sessions waited for hooks
prompts       the calls that are left to the user or the classifier, in groups
suggestions   allow rules, each tried on those calls; `harmless` says which may be offered
"""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench import limits, shortages
from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.parallel import cores, require_jobs, work_through
from workbench.analysis.progress import progress
from workbench.analysis.replay.order import hooks_keep_no_state
from workbench.analysis.replay.prompts import PromptGroup, Prompts
from workbench.analysis.replay.sessions import Played, play_session
from workbench.analysis.replay.suggestions import Adviser, Merge, Suggestion, playable
from workbench.analysis.replay.waiting import Cost, Waiting
from workbench.analysis.suite_files import PLAIN, Suite, read_suite_for
from workbench.analysis.suite_search import suites_in
from workbench.analysis.transcripts import Damage, Recorded, RecordedSession, Transcripts
from workbench.engine.findings import Where
from workbench.engine.jobs import Host, StopFlag
from workbench.engine.steps import Call, calls_in
from workbench.engine.trace import About, RuntimeReport, Trace
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace

_NOT_LISTED = ("allow", "ask by default")
_GUARDED_LISTS = ("must_block", "must_ask")


@dataclass(eq=False, repr=False)
class Replayed(CallResult):
    """A call of a transcript, and `where` it stands there."""

    where: Where

    def to_dict(self) -> dict[str, Any]:
        return {"where": str(self.where)} | super().to_dict()


@dataclass(eq=False, repr=False)
class Replay(RuntimeReport):
    """A policy's verdicts on the calls of transcripts, the time that it took, and advice.

    Attributes:
        counts: The calls by what they got: `allow`, `ask by default`, `ask`, `block` and so on.
        rows: The first 1,000 calls that got anything but `allow` or a default prompt, each
            with its `trace`.
        classified: How many of those that ask by default are left to a model, with nobody asked.
        prompts: The calls that are left to the user or that model, in groups with a `name` and a
            `count`, the commonest first.
        suggestions: Allow rules worth adding. Each has its `rule`, the calls that it `saves`, and
            a sentence on what it `allows`.
        merges: Rules that can stand for a pile of exact ones. Each has `rule` and `replaces`.
        suites: The project's suite files. No suggested rule covers a call that they guard.
        no_advice: Why no rule could be tried, if so.
        waiting: The `seconds` for which the sessions waited for hooks, and the same by `events`,
            `hooks` and `plugins`. Hooks in the `background` are apart.
        damaged: How many lines could not be read; `damage` names the first 1,000.
        skipped: By tool, the calls that the runtime has no tool for, or whose input it rejects.
    """

    view = "replay"

    about: About
    files: int
    waiting: Waiting
    sessions: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    rows: list[Replayed] = field(default_factory=list)
    classified: int = 0
    prompts: list[PromptGroup] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    suites: list[str] = field(default_factory=list)
    no_advice: str = ""
    damaged: int = 0
    damage: list[Damage] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        """The number of calls that were fired."""
        return self.counts.total()

    @property
    def costs(self) -> dict[str, Cost]:
        """For each hook, by name, the time that it took."""
        return self.waiting.costs

    @property
    def blocked(self) -> list[Replayed]:
        """The rows that would have been blocked."""
        return [row for row in self.rows if row.verdict == "block"]

    @property
    def asked(self) -> list[Replayed]:
        """The rows about which a hook or a rule would have asked."""
        return [row for row in self.rows if row.verdict == "ask"]

    @property
    def left_out(self) -> int:
        """How many more rows there would be without the limit."""
        notable = sum(count for got, count in self.counts.items() if got not in _NOT_LISTED)
        return notable - len(self.rows)

    def to_dict(self) -> dict[str, Any]:
        return self.about._asdict() | {
            "files": self.files,
            "sessions": self.sessions,
            "total": self.total,
            "counts": dict(self.counts),
            "classified": self.classified,
            "rows": [row.to_dict() for row in self.rows],
            "left_out": self.left_out,
            "prompts": [group.to_dict() for group in self.prompts],
            "suggestions": [suggestion.to_dict() for suggestion in self.suggestions],
            "merges": [merge.to_dict() for merge in self.merges],
            "suites": self.suites,
            "no_advice": self.no_advice or None,
            "waiting": self.waiting.to_dict(),
            "costs": [cost.to_dict() for cost in self.costs.values()],
            "damaged": self.damaged,
            "damage": [{"where": str(where), "cause": cause} for where, cause in self.damage],
            "skipped": dict(self.skipped),
        }


@shortages.reported()
def replay(workspace: Workspace, path: Path, jobs: int | None, suite: Suite | None) -> Replay:
    """Play the sessions of the transcripts at `path`. The advice respects what `suite` guards."""
    require_jobs(jobs)
    runner = CallRunner(workspace, jobs)
    transcripts = Transcripts(path, workspace)
    result = Replay(runner.loaded.about, len(transcripts.files), Waiting(runner.loaded))
    with progress("Replaying", None) as count:
        tally = _Tally(result, runner, count)
        _play_all(runner, transcripts, tally, jobs)
    transcripts.require_messages()

    result.sessions = sum(1 for session in transcripts.sessions if session.messages)
    result.rows = tally.first_rows()
    result.prompts = tally.prompts.groups
    result.damaged = transcripts.damaged
    result.damage = transcripts.damage
    result.skipped += transcripts.skipped
    _advise(result, runner, tally.prompts, suite)
    return result


def _play_all(
    runner: CallRunner, transcripts: Transcripts, tally: "_Tally", jobs: int | None
) -> None:
    # With more than the cores, the hooks' times would include waiting for one.
    threads = jobs or cores()
    sessions_at_once = min(threads, runner.jobs, len(transcripts.sessions))
    # Sessions that share their folders would meet each other's state, and undo it.
    if not runner.workspace.host.sandboxed:
        sessions_at_once = 1
    calls_at_once = threads // sessions_at_once
    if calls_at_once > 1 and not hooks_keep_no_state(runner.loaded):
        calls_at_once = 1
    if sessions_at_once > 1:
        transcripts.find_repeats()

    def play(numbered: tuple[int, RecordedSession], cancel: StopFlag) -> None:
        number, session = numbered
        with runner.row_host() as host:
            world = runner.world_on(host, cancel)
            with closing(play_session(runner, world, session, calls_at_once)) as stretches:
                for played in stretches:
                    tally.add(number, played, world.host)

    numbered = enumerate(transcripts.sessions)
    work_through(runner.workspace.host, play, numbered, sessions_at_once, lambda: None)


class _Tally:
    """Adds up what the sessions give, from any thread, and keeps only the first rows."""

    def __init__(self, result: Replay, runner: CallRunner, count: Callable[[], object]) -> None:
        self._result = result
        self._runner = runner
        self._count = count
        self._rows: list[tuple[int, Replayed]] = []  # each with its session's number
        self._lock = threading.Lock()
        self.prompts = Prompts(runner.loaded.runtime)

    def add(self, session: int, played: Played, host: Host) -> None:
        with self._lock:
            for trace in played.traces:
                self._result.waiting.add_trace(trace)
            for run in played.background:
                self._result.waiting.add_run(run)
            for recorded, trace in played.calls:
                self._add_call(session, recorded, trace, host)
                self._count()

    def first_rows(self) -> list[Replayed]:
        self._trim()
        return [row for _, row in self._rows]

    def _add_call(self, session: int, recorded: Recorded, trace: Trace, host: Host) -> None:
        result = self._result
        row = Replayed(recorded.step, trace, recorded.where)
        # An input that a hook made invalid is the policy's doing, so that call counts.
        if row.got == "invalid input" and all(stage.kind != "rewrite" for stage in trace.stages):
            result.skipped[trace.title] += 1
            return
        if row.got not in _NOT_LISTED:
            self._runner.explain(row, host)
            self._rows.append((session, row))
            if len(self._rows) > limits.KEPT_ROWS + limits.KEPT_ROWS // 10:
                self._trim()
        result.counts[row.got] += 1
        result.classified += trace.left_to_classifier
        self.prompts.add(row, recorded.refused)

    def _trim(self) -> None:
        self._rows.sort(key=lambda numbered: numbered[0])
        del self._rows[limits.KEPT_ROWS :]


def _advise(result: Replay, runner: CallRunner, prompts: Prompts, suite: Suite | None) -> None:
    workspace = runner.workspace
    if not workspace.runtime.rule_forms:
        if prompts.groups:
            result.no_advice = f"The workbench suggests no rules for {result.about.title}."
        return
    try:
        files = suites_in(workspace.project, workspace.runtime.name)
        suites = [read_suite_for(file, workspace.runtime) for file in files]
    except WorkbenchError as error:
        result.no_advice = f"No rule is suggested, since the project's suite is not valid. {error}"
        return
    result.suites = [str(file.relative_to(workspace.project)) for file in files]
    guarded = [call for each in filter(None, [*suites, suite]) for call in _guarded_calls(each)]
    guarded = playable([*prompts.refused, *guarded], workspace)
    adviser = Adviser(workspace, runner.world_on(workspace.host), guarded)
    result.suggestions = adviser.suggestions(prompts.prompted)
    result.merges = adviser.merges()


def _guarded_calls(suite: Suite) -> list[Call]:
    """Plain calls, which have no verdict to get, count too: they are given to be guarded."""
    steps = [row.step for key, row in suite.rows() if key in (*_GUARDED_LISTS, PLAIN)]
    return list(calls_in(steps))
