"""The agent runtimes that the workbench imitates. Each is imported on first use.

Each has the same few files: `tables` (events, tools, fields and matcher rules, with their
evidence), `loading` (settings into hooks), `decoding` (a hook's result into an answer) and
`session` (what it does at each moment of a conversation). They share code through `common` alone.
"""

import os
from collections.abc import Mapping, Sequence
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
    "codex": (".codex/hooks.json", ".codex/config.toml", ".codex/rules/*.rules"),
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

_PLUGIN_MANIFESTS = {
    "claude-code": (".claude-plugin/plugin.json",),
    "codex": (".codex-plugin/plugin.json",),
    "gemini-cli": ("gemini-extension.json",),
    "copilot-cli": (".plugin/plugin.json", ".github/plugin/plugin.json"),
}
PLUGIN_HOOKS = "hooks/hooks.json"
"""Where a plugin has its hooks. Claude Code needs no manifest beside it."""

_WEAK_MARKERS = {
    "claude-code": (
        PLUGIN_HOOKS,
        ".claude/skills/*/SKILL.md",
        ".claude/skills/*/.claude-plugin/plugin.json",
        ".claude/agents/**/*.md",
        ".claude/commands/**/*.md",
    ),
    "ax-code": (".ax-code/plugin/*",),
    "copilot-cli": ("plugin.json",),
}
"""Files that can hold hooks but seldom do, so they count only where there is no other marker."""

_HOME_MARKERS = {
    "codex": (".codex/rules/*.rules",),
    "gemini-cli": (".gemini/policies/*.toml",),
    "copilot-cli": (".copilot/hooks/**/*.json", ".copilot/settings.json"),
}
"""What shows a runtime in a home folder, beside the files that a project can have too."""

_CHOOSE = "Name one with runtime= or --runtime"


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


def is_plugin(folder: Path, name: str) -> bool:
    """Whether a folder is a plugin for this runtime."""
    if name in plugin_owners(folder):
        return True
    has_plugin_file = any(os.path.isfile(folder / file) for file in (PLUGIN_HOOKS, "plugin.json"))
    return has_plugin_file and not markers_in(folder, name)


def plugin_owners(folder: Path) -> list[str]:
    """The runtimes for which a folder has a plugin's manifest."""
    return list(_found(folder, _PLUGIN_MANIFESTS))


def project_of(folder: Path) -> tuple[Path, str | None]:
    """The project that a folder stands for, and its runtime if the folder's name shows that.

    A runtime's own folder, such as `.claude`, stands for the project around it.
    """
    if not _found(folder, MARKERS):
        for name, globs in MARKERS.items():
            if any(glob.startswith(f"{folder.name}/") for glob in globs):
                return folder.parent, name
    return folder, None


def used_in(project: Path) -> dict[str, Path]:
    """A file that shows it, for each runtime that a project uses."""
    found = _found(project, MARKERS) or _found(project, _WEAK_MARKERS)
    if not found and (root := _repository_around(project)):
        found = _found(root, MARKERS)
    return found


def detect_all(project: Path, home: Path | None = None) -> list[Runtime]:
    """Each runtime whose settings a project has. It is an error if there is none."""
    return [get(name) for name in _settings_in(project, home)]


def detect(project: Path, ported_to: str = "", home: Path | None = None) -> Runtime:
    """The one runtime whose settings a project has, beside a copy that was `ported_to` another."""
    found = _settings_in(project, home)
    if len(found) > 1:
        found.pop(ported_to, None)
    if len(found) == 1:
        return get(next(iter(found)))
    listed = ", ".join(f"{name} ({os.path.relpath(path, project)})" for name, path in found.items())
    raise WorkbenchError(f"{project}: has settings for several runtimes: {listed}. {_CHOOSE}.")


def _settings_in(project: Path, home: Path | None) -> dict[str, Path]:
    # A plugin's repository often has other runtimes' settings too, for its own development.
    if owners := plugin_owners(project):
        return {owners[0]: project}
    found = used_in(project)
    if not found and home:
        found = _found(home, MARKERS) | _found(home, _HOME_MARKERS)
    if not found:
        names = ", ".join(NAMES)
        raise WorkbenchError(f"{project}: found no runtime's hook settings. {_CHOOSE}: {names}.")
    return found


def _found(folder: Path, markers: Mapping[str, Sequence[str]]) -> dict[str, Path]:
    """A marker that is present, for each runtime that has one."""
    found = {}
    for name, globs in markers.items():
        paths = [path for glob in globs for path in folder.glob(glob)]
        if paths:
            found[name] = paths[0]
    return found


def _repository_around(folder: Path) -> Path | None:
    """The root of the git repository that holds a folder."""
    for candidate in (folder, *folder.parents):
        if os.path.exists(candidate / ".git"):
            return candidate
    return None
