"""Why a hook does not do what its author meant."""

from workbench.engine.trace import Timeline, Trace
from workbench.rig import Reading


def examine(result: Trace | Timeline, reading: Reading) -> None:
    """Give a result its findings."""
    result.findings = list(reading.settings.findings)
