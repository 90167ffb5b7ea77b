"""One question's results on each runtime of a project that has several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from workbench.engine.report import Report
from workbench.engine.trace import About


class Judged(Protocol):
    """A result that passes or fails on one runtime."""

    @property
    def about(self) -> About: ...

    @property
    def passed(self) -> bool: ...

    def to_dict(self) -> dict[str, Any]: ...


@dataclass(eq=False, repr=False)
class EachRuntime(Report):
    """`results` has one for each runtime. `left_out` names those that could not be asked."""

    view = "each_runtime"

    results: Sequence[Judged]
    left_out: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "left_out": list(self.left_out),
            "runtimes": [result.to_dict() for result in self.results],
        }
