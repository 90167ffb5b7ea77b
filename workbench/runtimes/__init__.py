"""The agent runtimes that the workbench imitates. Each is imported on first use.

Each has the same few files: `tables` (events, tools, fields and matcher rules, with their
evidence), `loading` (settings into hooks), `decoding` (a hook's result into an answer) and
`session` (what it does at each moment of a conversation). They share code through `common` alone.
"""

from importlib import import_module
from pathlib import Path

from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError, unknown

NAMES = (
    "claude-code",
    "ax-code",
    "codex",
    "gemini-cli",
    "gemini-api",
    "copilot-cli",
    "cursor",
    "strands",
)


def get(name: object, place: str = "") -> Runtime:
    """The runtime of this name."""
    if not isinstance(name, str) or name not in NAMES:
        raise unknown("runtime", name, NAMES, place)
    runtime: Runtime = import_module(f"{__name__}.{name.replace('-', '_')}").RUNTIME
    return runtime


def every() -> list[Runtime]:
    return [get(name) for name in NAMES]


def detect(project: Path) -> Runtime:
    """The one runtime whose settings a project has."""
    found: dict[Runtime, Path] = {}
    for runtime in every():
        markers = [path for glob in runtime.markers for path in project.glob(glob)]
        if markers:
            found[runtime] = markers[0]
    if len(found) == 1:
        return next(iter(found))
    choose = "Name one with runtime= or --runtime"
    if not found:
        raise WorkbenchError(
            f"{project}: found no runtime's hook settings. {choose}: {', '.join(NAMES)}."
        )
    listed = ", ".join(
        f"{runtime.name} ({path.relative_to(project)})" for runtime, path in found.items()
    )
    raise WorkbenchError(f"{project}: has settings for several runtimes: {listed}. {choose}.")
