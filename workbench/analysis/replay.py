"""Replay: what a policy would have done to the calls of real sessions, and at what cost."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from workbench import limits
from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.parallel import cores, in_parallel
from workbench.analysis.transcripts import Damage, Recorded, Transcripts
from workbench.engine.findings import Where
from workbench.engine.jobs import StopFlag
from workbench.engine.stages import HookRun
from workbench.engine.trace import About, RuntimeReport
from workbench.workspace import Workspace

_NOT_LISTED = ("allow", "ask by default")
_FAILED_FATES = ("could not start", "timed out", "failed")


@dataclass(eq=False, repr=False)
class Replayed(CallResult):
    """A call of a transcript, and `where` it stands there."""

    where: Where

    def to_dict(self) -> dict[str, Any]:
        return {"where": str(self.where)} | super().to_dict()


@dataclass
class Cost:
    """What one hook took over all its `runs`, in seconds.

    `held` counts the runs that the sandbox held back.
    """

    name: str
    event: str
    runs: int = 0
    seconds: float = 0.0
    longest: float = 0.0
    failures: int = 0
    held: int = 0

    @property
    def mean(self) -> float:
        return self.seconds / self.runs if self.runs else 0.0


@dataclass(eq=False, repr=False)
class Replay(RuntimeReport):
    """A policy's verdicts on the calls of transcripts.

    Attributes:
        counts: The calls by what they got: `allow`, `ask by default`, `ask`, `block` and so on.
        rows: The first 1,000 calls that got anything but `allow` or a default prompt, each
            with its `trace`.
        classified: How many of those that ask by default are left to a model, with nobody asked.
        costs: For each hook, by name, the time that it took.
        damaged: How many lines could not be read; `damage` names the first 1,000.
        skipped: By tool, the calls that the runtime has no tool for, or whose input it rejects.
    """

    view = "replay"

    about: About
    files: int
    costs: dict[str, Cost]
    counts: Counter[str] = field(default_factory=Counter)
    rows: list[Replayed] = field(default_factory=list)
    classified: int = 0
    damaged: int = 0
    damage: list[Damage] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        """The number of calls that were fired."""
        return self.counts.total()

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
            "total": self.total,
            "counts": dict(self.counts),
            "classified": self.classified,
            "rows": [row.to_dict() for row in self.rows],
            "left_out": self.left_out,
            "costs": [asdict(cost) | {"mean": cost.mean} for cost in self.costs.values()],
            "damaged": self.damaged,
            "damage": [{"where": str(where), "cause": cause} for where, cause in self.damage],
            "skipped": dict(self.skipped),
        }


def replay(workspace: Workspace, path: Path, jobs: int | None) -> Replay:
    """Fire every call of the transcripts at `path`, `jobs` at a time."""
    runner = CallRunner(workspace, jobs)
    transcripts = Transcripts(path, workspace.runtime, workspace.project)
    costs = {hook.name: Cost(hook.name, hook.event) for hook in runner.loaded.settings.hooks}
    result = Replay(runner.loaded.about, len(transcripts.files), costs)

    def fire(recorded: Recorded, cancel: StopFlag) -> Replayed:
        trace = runner.call(recorded.call, cancel).trace
        return Replayed(recorded.call, trace, recorded.where)

    if jobs is None:
        # With more than the cores, the hooks' times would include waiting for one.
        jobs = min(runner.jobs, cores())
    for row in in_parallel(workspace.host, fire, transcripts, jobs, "Replaying"):
        _add_row(result, row)
    result.damaged = transcripts.damaged
    result.damage = transcripts.damage
    result.skipped += transcripts.skipped
    return result


def _add_row(result: Replay, row: Replayed) -> None:
    got = row.got
    # An input that a hook made invalid is the policy's doing, so that call counts.
    if got == "invalid input" and not any(stage.kind == "rewrite" for stage in row.trace.stages):
        result.skipped[row.trace.title] += 1
        return
    result.counts[got] += 1
    result.classified += row.trace.left_to_classifier
    if got not in _NOT_LISTED and len(result.rows) < limits.KEPT_ROWS:
        result.rows.append(row)
    for trace in row.trace.walk():
        for run in trace.runs:
            if run.result:
                _add_cost(result.costs, run)


def _add_cost(costs: dict[str, Cost], run: HookRun) -> None:
    cost = costs.setdefault(run.name, Cost(run.name, run.hook.event))
    seconds = run.duration or 0
    cost.runs += 1
    cost.seconds += seconds
    cost.longest = max(cost.longest, seconds)
    if run.fate in _FAILED_FATES:
        cost.failures += 1
    if run.fate == "held by the sandbox":
        cost.held += 1
