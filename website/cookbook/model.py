"""What a recipe is, and the files that it comes to on each runtime."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.engine.answers import Verdict
from workbench.engine.steps import Call, Event, Prompt, Say

SCRIPTS = Path(__file__).parents[2] / "recipes"

# Each runtime's settings file, and how a command names the project's folder from any other.
_PLACES = {
    "claude-code": (".claude/settings.json", '"$CLAUDE_PROJECT_DIR"/'),
    "codex": (".codex/hooks.json", '"$(git rev-parse --show-toplevel)"/'),
    "gemini-cli": (".gemini/settings.json", '"$GEMINI_PROJECT_DIR"/'),
    "copilot-cli": (".github/hooks/hooks.json", ""),
    "cursor": (".cursor/hooks.json", ""),
    "ax-code": (".ax-code/hooks.json", ""),
    "gemini-api": (".agents/hooks.json", "/"),
}


@dataclass(frozen=True)
class Claim:
    """What a step must come to. The build fails if it does not.

    Attributes:
        verdict: What the hook decides. None: it decides nothing.
        tells: Text that the model gets.
        runs: The command that runs in the end.
        writes: The name of a file that the hook writes, and text in it.
    """

    step: Call | Prompt | Say | Event
    verdict: Verdict | None = None
    tells: str = ""
    runs: str = ""
    writes: tuple[str, str] | None = None


@dataclass(frozen=True)
class Tab:
    """A recipe on one runtime. `claims` replace the recipe's; `options` are the bench's."""

    events: tuple[str, ...]
    matcher: str = ""
    note: str = ""
    claims: tuple[Claim, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """One task. Its script is `recipes/NAME/RUNTIME.py`, or else `recipes/NAME/hook.py`.

    Attributes:
        limits: What it cannot see or do.
        claims: Fired in order at one project. The page shows the trace of the first `shown`.
        guard: The call is blocked if the script breaks.
        seconds: A timeout, where the runtime's default may be too short.
        given: Files that the project has for the claims. Those in `bin/` are on PATH.
    """

    name: str
    title: str
    summary: str
    tabs: Mapping[str, Tab]
    claims: tuple[Claim, ...]
    limits: tuple[str, ...]
    shown: int = 1
    guard: bool = False
    seconds: int | None = None
    given: Mapping[str, str] = field(default_factory=dict)

    def files(self, runtime: str) -> dict[str, str]:
        """The settings and the script, by their paths in a project."""
        script = SCRIPTS / self.name / f"{runtime}.py"
        if not script.exists():
            script = script.with_name("hook.py")
        source = script.read_text("utf-8")
        if runtime == "strands":
            return {
                ".strands/hooks.json": _json({"providers": ["guard.py:Guard"]}),
                "guard.py": source,
            }
        settings_path, project = _PLACES[runtime]
        script_path = f"{settings_path.partition('/')[0]}/hooks/{self.name}.py"
        settings = self._settings(runtime, f"python3 {project}{script_path}")
        return {settings_path: _json(settings), script_path: source}

    def _settings(self, runtime: str, command: str) -> dict[str, Any]:
        tab = self.tabs[runtime]
        matcher = {"matcher": tab.matcher} if tab.matcher else {}
        handler = self._handler(runtime, command)
        if runtime == "ax-code":
            return {"hooks": [{"event": event, **matcher, **handler} for event in tab.events]}
        if runtime in ("copilot-cli", "cursor"):
            return {"version": 1, "hooks": {event: [matcher | handler] for event in tab.events}}
        groups = {event: [{**matcher, "hooks": [handler]}] for event in tab.events}
        return {self.name if runtime == "gemini-api" else "hooks": groups}

    def _handler(self, runtime: str, command: str) -> dict[str, Any]:
        handler: dict[str, Any] = {"type": "command", "command": command}
        if runtime == "ax-code":
            del handler["type"]
        if self.seconds:
            handler["timeout"] = self.seconds * (1000 if runtime == "gemini-cli" else 1)
        if not self.guard:
            return handler
        # Each runtime has its own way to fail closed. Copilot CLI does so by itself.
        if runtime == "claude-code":
            handler["command"] += " || exit 2"
        elif runtime in ("codex", "gemini-cli"):
            handler["command"] += " || { echo Blocked. >&2; exit 2; }"
        elif runtime == "gemini-api":
            handler["command"] += (
                """ || echo '{"decision": "deny", "reason": "The guard broke."}'"""
            )
        elif runtime == "cursor":
            handler["failClosed"] = True
        elif runtime == "ax-code":
            handler["blockOnFailure"] = True
        return handler


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
