"""Hook Workbench: see what an AI coding agent's hooks will really do, and why."""

from typing import TYPE_CHECKING, Any

from workbench.engine.changes import FileChange
from workbench.engine.findings import Finding
from workbench.engine.steps import bash, batch, edit, event, prompt, read, say, tool, write
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.analysis.expectations import expect
    from workbench.bench import Workbench

__all__ = [
    "FileChange",
    "Finding",
    "Timeline",
    "Trace",
    "Workbench",
    "WorkbenchError",
    "bash",
    "batch",
    "cases",
    "edit",
    "event",
    "expect",
    "explore",
    "prompt",
    "read",
    "say",
    "tool",
    "write",
]


def __getattr__(name: str) -> Any:
    if name == "Workbench":
        from workbench.bench import Workbench  # slow: it brings most of the package

        return Workbench
    if name == "expect":
        from workbench.analysis.expectations import expect  # only suites need it

        return expect
    if name == "explore":
        from workbench.notebook.explorer import explore  # needs ipywidgets, which is optional

        return explore
    if name == "cases":
        from workbench.notebook.cases import cases  # only notebooks need it

        return cases
    raise AttributeError(f"module 'workbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), "Workbench", "expect"})


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext workbench` adds the `%%hook` cell magic."""
    from workbench.notebook.magic import register  # needs IPython, which is optional

    register(shell)
