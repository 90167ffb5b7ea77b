"""Templates for a first hook, written from a runtime's tables so that each works as it stands."""

import json
from typing import Any, NamedTuple

from workbench.engine.runtime import Runtime
from workbench.engine.tables import INPUT, TEXT, EventSpec, Intent, Moment, Reply
from workbench.findings.tools import seen_names
from workbench.notebook.fields import text_of
from workbench.notebook.ui.forms import SCRIPT, Form, kinds_for

BLANK = "Start from nothing"


class Template(NamedTuple):
    """A hook, described for any runtime. `text` is the reason or the context that it gives."""

    title: str
    name: str
    moment: Moment
    intent: Intent
    text: str


_TEMPLATES = (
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
            script = "\n".join(shell_of(event.says[template.intent], template.text)) + "\n"
            found[template.title] = script_form(runtime, event, template.name, script)
    blank = script_form(runtime, runtime.moments["before_tool"], name="", script="")
    found[BLANK] = blank._replace(matcher="")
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
    return "|".join(seen_names(tools))


def script_form(runtime: Runtime, event: EventSpec, name: str, script: str) -> Form:
    """A script's form. On an event about tools, it is for the shell."""
    texts = {key: text_of(value) for key, value in runtime.reply_fields.items()}
    texts["command"] = script
    return Form(
        name=name,
        event=event.name,
        matcher=_shell_matcher(runtime, event),
        layer=runtime.default_layer,
        kind=kinds_for(runtime, event)[0],
        texts=texts,
    )
