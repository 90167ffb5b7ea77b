"""The agent runtimes that the workbench imitates. Each is imported on first use.

Each has the same few files: `tables` (events, tools, fields and matcher rules, with their
evidence), `loading` (settings into hooks), `decoding` (a hook's result into an answer) and
`session` (what it does at each moment of a conversation). They share code through `common` alone.
"""

from importlib import import_module
from pathlib import Path

from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError, unknown

MARKERS = {
    "claude-code": (
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/hooks.json",
        ".claude/hooks/hooks.json",
    ),
    "ax-code": (".ax-code/hooks.json",),
    "codex": (".codex/hooks.json", ".codex/config.toml"),
    "gemini-cli": (".gemini/settings.json",),
    "gemini-api": (".agents/hooks.json",),
    "copilot-cli": (
        ".github/hooks/**/*.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    ),
    "cursor": (".cursor/hooks.json",),
    "strands": (".strands/hooks.json",),
}
"""For each runtime, globs of the files that show that a project uses it.

They are listed here so that detecting a runtime does not have to import all eight.
"""

NAMES = tuple(MARKERS)


def get(name: object, place: str = "") -> Runtime:
    """The runtime of this name."""
    if not isinstance(name, str) or name not in NAMES:
        raise unknown("runtime", name, NAMES, place)
    runtime: Runtime = import_module(f"{__name__}.{name.replace('-', '_')}").RUNTIME
    return runtime


def every() -> list[Runtime]:
    return [get(name) for name in NAMES]


def markers_in(project: Path, name: str) -> list[Path]:
    """The files that show that a project uses this runtime."""
    return [path for glob in MARKERS[name] for path in project.glob(glob)]


def detect(project: Path) -> Runtime:
    """The one runtime whose settings a project has."""
    found = {name: paths[0] for name in NAMES if (paths := markers_in(project, name))}
    if len(found) == 1:
        return get(next(iter(found)))
    choose = "Name one with runtime= or --runtime"
    if not found:
        names = ", ".join(NAMES)
        raise WorkbenchError(f"{project}: found no runtime's hook settings. {choose}: {names}.")
    listed = ", ".join(f"{name} ({path.relative_to(project)})" for name, path in found.items())
    raise WorkbenchError(f"{project}: has settings for several runtimes: {listed}. {choose}.")
