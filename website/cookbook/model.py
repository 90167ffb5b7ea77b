"""What a recipe is, and the files that it comes to on each runtime."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench import runtimes
from workbench.engine.answers import Verdict
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Call, Event, Prompt, Say
from workbench.workspace.drafts import anchored_folder, as_text, document_of

SCRIPTS = Path(__file__).parents[2] / "recipes"


@dataclass(frozen=True)
class Claim:
    """What a step must come to. The build fails if it does not.

    Attributes:
        verdict: What the hook decides. None: it decides nothing.
        tells: Text that the model gets.
        shows: Text that the trace shows as the reason, if that is not `tells`.
        runs: The command that runs in the end.
        writes: The name of a file that the hook writes, and text in it.
    """

    step: Call | Prompt | Say | Event
    verdict: Verdict | None = None
    tells: str = ""
    shows: str = ""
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
        claims: Its suite: what the summary promises, and then look-alikes. They are fired in order
            at one project. The page shows the trace of the first `shown`.
        proof: The claims that the page gives as commands, by their place.
        needs: What must be installed beside `python3`.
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
    proof: tuple[int, ...] = (0, -1)
    needs: str = ""
    guard: bool = False
    seconds: int | None = None
    given: Mapping[str, str] = field(default_factory=dict)

    def claims_on(self, runtime: str) -> tuple[Claim, ...]:
        return self.tabs[runtime].claims or self.claims

    def files(self, name: str) -> dict[str, str]:
        """The settings and the script on a runtime, by their paths in a project."""
        runtime = runtimes.get(name)
        settings_path = runtime.layers[runtime.default_layer].file
        script = SCRIPTS / self.name / f"{name}.py"
        if not script.exists():
            script = script.with_name("hook.py")
        source = script.read_text("utf-8")
        if name == "strands":
            return {settings_path: as_text({"providers": ["guard.py:Guard"]}), "guard.py": source}
        return {
            settings_path: as_text(self._settings(runtime)),
            f"{runtime.script_folder}/{self.name}.py": source,
        }

    def _settings(self, runtime: Runtime) -> dict[str, Any]:
        """Written as export writes them."""
        tab = self.tabs[runtime.name]
        handler = self._handler(runtime)
        entries = [runtime.entry(event, tab.matcher or None, handler) for event in tab.events]
        if runtime.name == "gemini-api":  # its hooks stand in a group, which their author names
            entries = [each._replace(pointer=(self.name, *each.pointer[1:])) for each in entries]
        return document_of(runtime, entries)[0]

    def _handler(self, runtime: Runtime) -> dict[str, Any]:
        command = f"python3 {anchored_folder(runtime)}/{self.name}.py"
        handler: dict[str, Any] = {"type": "command", "command": command}
        if self.seconds and runtime.timeout_field:
            handler[runtime.timeout_field] = round(self.seconds / runtime.timeout_unit)
        if not self.guard:
            return handler
        # Each runtime has its own way to fail closed. Copilot CLI does so by itself.
        if runtime.name == "claude-code":
            handler["command"] += " || exit 2"
        elif runtime.name in ("codex", "gemini-cli"):
            handler["command"] += " || { echo Blocked. >&2; exit 2; }"
        elif runtime.name == "gemini-api":
            handler["command"] += (
                """ || echo '{"decision": "deny", "reason": "The guard broke."}'"""
            )
        elif runtime.name == "cursor":
            handler["failClosed"] = True
        elif runtime.name == "ax-code":
            handler["blockOnFailure"] = True
        return handler
