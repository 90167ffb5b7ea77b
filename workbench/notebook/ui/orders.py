"""What can be fired from the screen: presets, typed payloads and typed conversations."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine import steps
from workbench.engine.runtime import Runtime
from workbench.engine.tables import filled
from workbench.errors import WorkbenchError, unknown
from workbench.formats.json_text import strict_json
from workbench.formats.schema import kind_of
from workbench.notebook.ui.history import Order

COMMAND = "git push --force"
CONVERSATION = "prompt: Ship it\nwrite: notes.md\nbash: git push --force\nsay: Done."
STEP_KINDS: dict[str, Callable[[str], steps.Step]] = {
    make.__name__: make
    for make in (steps.prompt, steps.bash, steps.read, steps.write, steps.edit, steps.say)
}
_PRESETS = (
    Order(COMMAND, steps.bash(COMMAND)),
    Order("git status", steps.bash("git status")),
    Order("rm -rf /", steps.bash("rm -rf /")),
    Order("Read .env", steps.read(".env")),
    Order("Write app.py", steps.write("app.py", "print('hi')\n")),
    Order("Send a prompt", steps.prompt("Fix the failing test")),
    Order("End the turn", steps.say("Done.")),
)


class Target(NamedTuple):
    """An event or a tool, to be fired with a payload that can be edited."""

    name: str
    is_tool: bool
    example: Mapping[str, Any]

    def text(self) -> str:
        return json.dumps(dict(self.example), indent=2, ensure_ascii=False)

    def order(self, text: str, project: Path) -> Order:
        try:
            fields = strict_json(text.strip() or "{}")
        except ValueError as error:
            raise WorkbenchError(f"The payload is not valid JSON: {error}.") from None
        if not isinstance(fields, dict):
            raise WorkbenchError(
                f"The payload is {kind_of(fields)}; it must be an object, in {{ }}."
            )
        make = steps.tool if self.is_tool else steps.event
        return Order(self.name, make(self.name, **filled(fields, project)))


def presets(runtime: Runtime) -> list[Order]:
    """The presets for which the runtime has a tool, or an event."""

    def possible(step: object) -> bool:
        if isinstance(step, steps.Call):
            return step.tool in runtime.actions
        return ("prompt" if isinstance(step, steps.Prompt) else "stop") in runtime.moments

    return [order for order in _PRESETS if possible(order.steps)]


def targets(runtime: Runtime) -> dict[str, Target]:
    """Every event, then every tool whose input is known, by label."""
    events = {
        f"{name}: {spec.fires}": Target(name, False, spec.example)
        for name, spec in runtime.events.items()
    }
    tools = [
        Target(name, True, spec.example) for name, spec in runtime.tools.items() if spec.example
    ]
    return events | {f"A call of the tool {tool.name}": tool for tool in tools}


def command(text: str) -> Order:
    if not text.strip():
        raise WorkbenchError(f"Type a shell command, such as {COMMAND}. It never runs.")
    return Order(text, steps.bash(text))


def conversation(text: str) -> Order:
    """One step a line, as `kind: text`."""
    found = []
    for number, line in enumerate(text.split("\n"), 1):
        kind, colon, rest = (part.strip() for part in line.partition(":"))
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
    return Order(f"A conversation of {len(found)} step{'s' * (len(found) > 1)}", found)
