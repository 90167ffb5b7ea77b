"""Templates for a first hook, written from a runtime's tables so that each works as it stands."""

import json
from typing import Any, NamedTuple

from workbench.engine.runtime import Runtime
from workbench.engine.tables import INPUT, TEXT, EventSpec, Intent, Moment, Reply
from workbench.notebook.fields import text_of
from workbench.notebook.ui.forms import SCRIPT, Form, kinds_for

BLANK = "Start from nothing"


class Template(NamedTuple):
    """A hook, described for any runtime.

    Attributes:
        text: The reason or the context that it gives.
        command: It answers only for exactly this shell command.
    """

    title: str
    name: str
    moment: Moment
    intent: Intent
    text: str
    command: str = ""


_TEMPLATES = (
    Template(
        title="Allow a command",
        name="allow-tests",
        moment="before_tool",
        intent="allow",
        text="Running the tests is safe",
        command="npm test",
    ),
    # For a runtime in which only the permission prompt's hook can allow.
    Template(
        title="Allow a command",
        name="allow-tests",
        moment="permission",
        intent="allow",
        text="Running the tests is safe",
        command="npm test",
    ),
    Template(
        title="Brief the model",
        name="briefing",
        moment="session_start",
        intent="context",
        text="Run the tests before you finish",
    ),
)


def templates(runtime: Runtime) -> dict[str, Form]:
    """The templates that work in this runtime, by title. The blank one is last."""
    found: dict[str, Form] = {}
    for template in _TEMPLATES:
        event = runtime.moments.get(template.moment)
        if event and template.intent in event.says and SCRIPT in kinds_for(runtime, event):
            matcher = _shell_matcher(runtime, event)
            script = _script(template, event)
            found.setdefault(template.title, _form(runtime, event, template.name, matcher, script))
    found[BLANK] = _form(runtime, runtime.moments["before_tool"], name="", matcher="", script="")
    return found


def shell_of(reply: Reply, text: str) -> list[str]:
    """The lines of bash that give a reply."""

    def filled(value: Any) -> str:
        if not isinstance(value, str):
            value = json.dumps(value, indent=2)
        return str(value.replace(TEXT, text).replace(f'"{INPUT}"', '{"field": "new value"}'))

    # Here-documents, because an apostrophe that is typed into one does not break the script.
    lines = []
    if reply.stdout:
        lines += ["cat <<'END'", filled(reply.stdout), "END"]
    if reply.stderr:
        lines += ["cat >&2 <<'END'", filled(reply.stderr), "END"]
    return [*lines, f"exit {reply.exit_code}"]


def _shell_matcher(runtime: Runtime, event: EventSpec) -> str:
    if not event.on_tools:
        return ""
    tools = [tool for tool in runtime.tools.values() if tool.action == "bash"]
    return "|".join(dict.fromkeys(tool.seen_as or tool.name for tool in tools))


def _script(template: Template, event: EventSpec) -> str:
    lines = shell_of(event.says[template.intent], template.text)
    if template.command:
        no_opinion = ["  exit 0"]
        if "pass" in event.says:
            no_opinion = shell_of(event.says["pass"], "")
        lines = [
            "# Only this exact command is allowed.",
            f"""if ! grep -qE '"command": ?"{template.command}"'; then""",
            *no_opinion,
            "fi",
            *lines,
        ]
    return "\n".join(lines) + "\n"


def _form(runtime: Runtime, event: EventSpec, name: str, matcher: str, script: str) -> Form:
    texts = {key: text_of(value) for key, value in runtime.reply_fields.items()}
    texts["command"] = script
    return Form(
        name=name,
        event=event.name,
        matcher=matcher,
        layer=next(iter(runtime.layers)),
        kind=kinds_for(runtime, event)[0],
        texts=texts,
    )
