"""The hook behind "Allow a command": a script that is written from its form, and read back."""

import json
import re
import shlex

from workbench.engine.runtime import Runtime
from workbench.engine.tables import EventSpec, Moment
from workbench.notebook.ui.forms import SCRIPT, Form, kinds_for
from workbench.notebook.ui.hook_templates import script_form, shell_of

TITLE = "Allow a command"
NAME = "allow-commands"
EXAMPLE = ["npm test"]

_HEADING = "# Only these exact commands are allowed:"
_LISTED = "#   "
_SPECIAL = re.compile(r"[\\.[()*+?{|^$]")  # to `grep -E`
# In some runtimes only the permission prompt's hook can allow.
_MOMENTS: tuple[Moment, ...] = ("before_tool", "permission")


def event_for(runtime: Runtime) -> EventSpec | None:
    """The event at which a script can allow a call, if the runtime has one."""
    for moment in _MOMENTS:
        event = runtime.moments.get(moment)
        if event and "allow" in event.says and SCRIPT in kinds_for(runtime, event):
            return event
    return None


def new_form(runtime: Runtime, event: EventSpec) -> Form:
    return script_form(runtime, event, NAME, script_for(event, EXAMPLE))


def script_for(event: EventSpec, commands: list[str]) -> str:
    # With its closing quote, so that `npm test` does not allow `npm test && rm -rf .`.
    texts = [_SPECIAL.sub(r"\\\g<0>", json.dumps(each, ensure_ascii=False)) for each in commands]
    patterns = [shlex.quote(f'"command": ?{text}') for text in texts]
    no_opinion = shell_of(event.says["pass"], "") if "pass" in event.says else ["  exit 0"]
    lines = [
        _HEADING,
        *(_LISTED + command for command in commands),
        f"if ! grep -qE -e {' -e '.join(patterns)}; then",
        *no_opinion,
        "fi",
        *shell_of(event.says["allow"], "This command is on the list of allowed commands"),
    ]
    return "\n".join(lines) + "\n"


def commands_in(runtime: Runtime, form: Form) -> list[str]:
    """The commands of a hook that the form wrote. None once its script was changed otherwise."""
    event = event_for(runtime)
    script = form.texts.get("command", "")
    lines = script.split("\n")
    commands = [line.removeprefix(_LISTED) for line in lines if line.startswith(_LISTED)]
    is_ours = event and event.name == form.event and script == script_for(event, commands)
    return commands if is_ours else []
