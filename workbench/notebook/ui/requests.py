"""What can be fired from the screen: presets, typed payloads and typed conversations."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from workbench import firing
from workbench.engine import steps
from workbench.engine.jobs import StopFlag
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.engine.steps import Step
from workbench.engine.tables import filled
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError, unknown
from workbench.formats.json_text import strict_json
from workbench.formats.schema import kind_of
from workbench.views.plain import count
from workbench.workspace import Workspace

COMMAND = "git push --force"
CONVERSATION = "prompt: Ship it\nwrite: notes.md\nbash: git push --force\nstop"
STEP_KINDS: dict[str, Callable[[str], Step]] = {
    make.__name__: make
    for make in (steps.prompt, steps.bash, steps.read, steps.write, steps.edit, steps.say)
} | {"stop": steps.say}


class FireRequest(NamedTuple):
    """What to fire: one step, or a conversation as a list."""

    label: str
    steps: Step | list[Step]

    def play(
        self,
        workspace: Workspace,
        cancel: StopFlag | None = None,
        on_hook: Callable[[Hook], None] | None = None,
    ) -> Trace | Timeline:
        if isinstance(self.steps, list):
            return firing.run(workspace, self.steps, cancel, on_hook)
        return firing.fire(workspace, self.steps, cancel, on_hook)


_PRESETS = (
    FireRequest(COMMAND, steps.bash(COMMAND)),
    FireRequest("git status", steps.bash("git status")),
    FireRequest("rm -rf /", steps.bash("rm -rf /")),
    FireRequest("Read .env", steps.read(".env")),
    FireRequest("Write app.py", steps.write("app.py", "print('hi')\n")),
    FireRequest("Send a prompt", steps.prompt("Fix the failing test")),
    FireRequest("End the turn", steps.say("Done.")),
)


class Target(NamedTuple):
    """An event or a tool, to be fired with a payload that can be edited."""

    name: str
    is_tool: bool
    example: Mapping[str, Any]

    def text(self) -> str:
        return json.dumps(dict(self.example), indent=2, ensure_ascii=False)

    def request(self, text: str, project: Path) -> FireRequest:
        try:
            fields = strict_json(text.strip() or "{}")
        except ValueError as error:
            raise WorkbenchError(f"The payload is not valid JSON: {error}.") from None
        if not isinstance(fields, dict):
            raise WorkbenchError(
                f"The payload is {kind_of(fields)}; it must be an object, in {{ }}."
            )
        make = steps.tool if self.is_tool else steps.event
        return FireRequest(self.name, make(self.name, **filled(fields, project)))


def presets(runtime: Runtime) -> list[FireRequest]:
    """The presets for which the runtime has a tool, or an event."""

    def possible(step: object) -> bool:
        if isinstance(step, steps.Call):
            return step.tool in runtime.actions
        if isinstance(step, steps.Prompt):
            return "prompt" in runtime.moments
        return "stop" in runtime.moments

    return [preset for preset in _PRESETS if possible(preset.steps)]


def targets(runtime: Runtime) -> dict[str, Target]:
    """Every event, then every tool whose input is known, by label."""
    found = {}
    for name, event in runtime.events.items():
        found[f"{name}: {event.fires}"] = Target(name, is_tool=False, example=event.example)
    for name, tool in runtime.tools.items():
        if tool.example:
            found[f"A call of the tool {name}"] = Target(name, is_tool=True, example=tool.example)
    return found


def command(text: str) -> FireRequest:
    if not text.strip():
        raise WorkbenchError(f"Type a shell command, such as {COMMAND}. It never runs.")
    return FireRequest(text, steps.bash(text))


def conversation(text: str) -> FireRequest:
    """One step a line, as `kind: text`."""
    found = []
    for number, line in enumerate(text.split("\n"), 1):
        kind, colon, rest = (part.strip() for part in line.partition(":"))
        if kind == "stop":
            rest = rest or "Done."  # the model ends its turn, and need not say anything of note
        if kind in STEP_KINDS and rest:
            found.append(STEP_KINDS[kind](rest))
        elif colon and kind not in STEP_KINDS:
            raise unknown("kind of step", kind, STEP_KINDS, f"Line {number}")
        elif kind:
            raise WorkbenchError(
                f"Line {number}: write a kind of step, a colon and its text, as in: bash: make"
            )
    if not found:
        raise WorkbenchError("Write at least one step, as in: prompt: Ship it")
    return FireRequest(f"A conversation of {count(len(found), 'step')}", found)
