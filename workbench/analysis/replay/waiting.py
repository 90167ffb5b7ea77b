"""The time that sessions wait for hooks: by event, by hook and by plugin."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace

_FAILED_FATES = ("could not start", "timed out", "failed")


@dataclass
class Cost:
    """What one hook took over all its `runs`, in seconds.

    Attributes:
        held: The runs that the sandbox held back.
        background: Nothing waits for it.
        added: The wait that would go with it. Time in which a slower hook ran does not count.
        unfinished: The runs that were cut short, and so would have taken longer.
    """

    name: str
    event: str
    runs: int = 0
    seconds: float = 0.0
    longest: float = 0.0
    failures: int = 0
    held: int = 0
    plugin: str | None = None
    background: bool = False
    added: float = 0.0
    unfinished: int = 0

    @property
    def mean(self) -> float:
        return self.seconds / self.runs if self.runs else 0.0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"mean": self.mean}


@dataclass
class Wait:
    """For how many `seconds`, and how many `times`, sessions waited for an event or a plugin."""

    name: str
    times: int = 0
    seconds: float = 0.0

    @property
    def mean(self) -> float:
        return self.seconds / self.times if self.times else 0.0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"mean": self.mean}


class Waiting:
    """The time for which the sessions waited. Hooks that ran side by side count once."""

    def __init__(self, loaded: LoadedPolicy) -> None:
        self._runtime = loaded.runtime
        self._events: dict[str, Wait] = {}
        self._plugins: dict[str, Wait] = {}
        self.costs = {hook.name: _no_cost(hook) for hook in loaded.settings.hooks}

    @property
    def seconds(self) -> float:
        return sum(wait.seconds for wait in self._events.values())

    @property
    def events(self) -> list[Wait]:
        """The longest first. They add up to `seconds`."""
        return sorted(self._events.values(), key=lambda wait: -wait.seconds)

    @property
    def plugins(self) -> list[Wait]:
        """The longest first, each as if no other hook ran beside its own."""
        return sorted(self._plugins.values(), key=lambda wait: -wait.seconds)

    @property
    def hooks(self) -> list[Cost]:
        """The hooks that a session waits for, the longest first."""
        return [cost for cost in self._longest_first() if not cost.background]

    @property
    def background(self) -> list[Cost]:
        """The hooks that it does not wait for."""
        return [cost for cost in self._longest_first() if cost.background]

    def _longest_first(self) -> list[Cost]:
        return sorted(self.costs.values(), key=lambda cost: -cost.seconds)

    def to_dict(self) -> dict[str, Any]:
        return {
            "seconds": self.seconds,
            "events": [wait.to_dict() for wait in self.events],
            "plugins": [wait.to_dict() for wait in self.plugins],
        }

    def add_trace(self, top: Trace) -> None:
        """Count the hooks that a step waited for."""
        for trace in top.walk():
            for stage in trace.stages:
                runs = [run for run in stage.runs if run.result and not run.hook.background]
                if runs:
                    self._add_event(stage.name, runs)

    def add_run(self, run: HookRun) -> Cost:
        cost = self.costs.get(run.name) or self.costs.setdefault(run.name, _no_cost(run.hook))
        seconds = run.duration or 0
        cost.runs += 1
        cost.seconds += seconds
        cost.longest = max(cost.longest, seconds)
        cost.failures += run.fate in _FAILED_FATES
        cost.held += run.fate == "held by the sandbox"
        cost.unfinished += run.fate == "abandoned"
        return cost

    def _add_event(self, name: str, runs: list[HookRun]) -> None:
        combined = sum if self._runtime.sequential([run.hook for run in runs]) else max

        def wait_for(some: Sequence[HookRun]) -> float:
            return combined([0.0, *(run.duration or 0.0 for run in some)])

        whole = wait_for(runs)
        _count(self._events, name, whole)
        for run in runs:
            others = [other for other in runs if other is not run]
            self.add_run(run).added += whole - wait_for(others)
        for plugin in {run.hook.plugin for run in runs if run.hook.plugin}:
            own = [run for run in runs if run.hook.plugin == plugin]
            _count(self._plugins, plugin, wait_for(own))


def _no_cost(hook: Hook) -> Cost:
    return Cost(hook.name, hook.event, plugin=hook.plugin, background=hook.background)


def _count(waits: dict[str, Wait], name: str, seconds: float) -> None:
    wait = waits.setdefault(name, Wait(name))
    wait.times += 1
    wait.seconds += seconds
