"""Templates for a first hook, written from a runtime's tables so that each works as it stands."""

import json
import shlex
from textwrap import indent
from typing import Any, NamedTuple

from workbench.engine.jobs import Result
from workbench.engine.runtime import Runtime
from workbench.engine.tables import INPUT, TEXT, EventSpec, Intent, Moment, Reply
from workbench.notebook.fields import text_of
from workbench.notebook.ui.forms import SCRIPT, Form, kinds_for
from workbench.notebook.ui.matcher_preview import trial_hook
from workbench.workspace import Workspace

BLANK = "Start from nothing"


class Template(NamedTuple):
    """A hook, described for any runtime.

    Attributes:
        text: The reason or the context that it gives.
        actions: It matches the tools that do these.
        word: It answers only if its payload contains this.
    """

    title: str
    name: str
    moment: Moment
    intent: Intent
    text: str
    actions: tuple[str, ...] = ()
    word: str = ""


_TEMPLATES = (
    Template(
        title="Block a command",
        name="guard",
        moment="before_tool",
        intent="block",
        text="Force-pushing is not allowed",
        actions=("bash",),
        word="--force",
    ),
    Template(
        title="Protect a file",
        name="protect-env",
        moment="before_tool",
        intent="block",
        text=".env is private",
        actions=("bash", "read", "write", "edit"),
        word=".env",
    ),
    Template(
        title="Ask me first",
        name="ask-first",
        moment="before_tool",
        intent="ask",
        text="This pushes to the remote",
        actions=("bash",),
        word="git push",
    ),
    Template(
        title="Brief the model",
        name="briefing",
        moment="session_start",
        intent="context",
        text="Run the tests before you finish",
    ),
)


def templates(workspace: Workspace) -> dict[str, Form]:
    """The templates that work in this runtime, by title. The blank one is last."""
    runtime = workspace.runtime
    found = {}
    for template in _TEMPLATES:
        event = runtime.moments.get(template.moment)
        if event and template.intent in event.says and SCRIPT in kinds_for(runtime, event):
            matcher = _matcher(runtime, template, event)
            script = _script(workspace, template, event)
            found[template.title] = _form(runtime, event, template.name, matcher, script)
    found[BLANK] = _form(runtime, runtime.moments["before_tool"], name="", matcher="", script="")
    return found


def shell_of(reply: Reply, text: str) -> list[str]:
    """The lines of bash that give a reply."""

    def quoted(value: Any) -> str:
        if not isinstance(value, str):
            value = json.dumps(value, indent=2)
        value = value.replace(TEXT, text).replace(f'"{INPUT}"', '{"field": "new value"}')
        return shlex.quote(value)

    lines = []
    if reply.stdout:
        lines.append(f"echo {quoted(reply.stdout)}")
    if reply.stderr:
        lines.append(f"echo {quoted(reply.stderr)} >&2")
    return [*lines, f"exit {reply.exit_code}"]


def _matcher(runtime: Runtime, template: Template, event: EventSpec) -> str:
    if not event.on_tools:
        return ""
    tools = [tool for tool in runtime.tools.values() if tool.action in template.actions]
    return "|".join(dict.fromkeys(tool.seen_as or tool.name for tool in tools))


def _simplest_reply(workspace: Workspace, event: EventSpec, intent: Intent) -> Reply:
    """Exit 2, where that blocks and gives its reason; else the reply in the event's table."""
    hook = trial_hook(workspace, event, matcher="")
    answer = workspace.runtime.decode(hook, Result(exit_code=2, stderr=TEXT))
    if answer.decision == intent and TEXT in answer.reason and not answer.failure:
        return Reply(stderr=TEXT, exit_code=2)
    return event.says[intent]


def _script(workspace: Workspace, template: Template, event: EventSpec) -> str:
    lines = shell_of(_simplest_reply(workspace, event, template.intent), template.text)
    if template.word:
        lines = [
            "# Searches the event: JSON, on stdin.",
            f"if grep -qF -e '{template.word}'; then",
            indent("\n".join(lines), "  "),
            "fi",
        ]
        if "pass" in event.says:
            lines += shell_of(event.says["pass"], "")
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
