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
from workbench.notebook.ui.selection import trial_hook
from workbench.workspace import Workspace

BLANK = "Start from nothing"


class Starter(NamedTuple):
    """At a `moment`, for the tools of some `actions`, say `text` with an `intent`, if the event has a `word`."""

    title: str
    name: str
    moment: Moment
    intent: Intent
    text: str
    actions: tuple[str, ...] = ()
    word: str = ""


_STARTERS = (
    Starter(
        "Block a command",
        "guard",
        "before_tool",
        "block",
        "Force-pushing is not allowed",
        ("bash",),
        "--force",
    ),
    Starter(
        "Protect a file",
        "protect-env",
        "before_tool",
        "block",
        ".env is private",
        ("bash", "read", "write", "edit"),
        ".env",
    ),
    Starter(
        "Ask me first",
        "ask-first",
        "before_tool",
        "ask",
        "This pushes to the remote",
        ("bash",),
        "git push",
    ),
    Starter(
        "Brief the model", "briefing", "session_start", "context", "Run the tests before you finish"
    ),
)


def starters(workspace: Workspace) -> dict[str, Form]:
    """The templates that work in this runtime, by title; the blank one is last."""
    runtime, found = workspace.runtime, {}
    for starter in _STARTERS:
        event = runtime.moments.get(starter.moment)
        if event and starter.intent in event.says and SCRIPT in kinds_for(runtime, event):
            tools = [
                tool
                for tool in runtime.tools.values()
                if tool.action in starter.actions and event.on_tools
            ]
            matcher = "|".join(dict.fromkeys(tool.seen_as or tool.name for tool in tools))
            found[starter.title] = _form(
                runtime, event, starter.name, matcher, _script(workspace, starter, event)
            )
    event = runtime.moments["before_tool"]
    return found | {BLANK: _form(runtime, event, "", "", "")}


def shell_of(reply: Reply, text: str) -> list[str]:
    """The lines of bash that give a reply."""

    def said(value: Any) -> str:
        printed = value if isinstance(value, str) else json.dumps(value, indent=2)
        return shlex.quote(
            printed.replace(TEXT, text).replace(f'"{INPUT}"', '{"field": "new value"}')
        )

    lines = [f"echo {said(reply.stdout)}"] if reply.stdout else []
    lines += [f"echo {said(reply.stderr)} >&2"] if reply.stderr else []
    return [*lines, f"exit {reply.exit_code}"]


def _simplest(workspace: Workspace, event: EventSpec, intent: Intent) -> Reply:
    """Exit 2, where that blocks and gives its reason; else the form in the event's table."""
    answer = workspace.runtime.decode(
        trial_hook(workspace, event, ""), Result(exit_code=2, stderr=TEXT)
    )
    works = answer.decision == intent and TEXT in answer.reason and not answer.failure
    return Reply(stderr=TEXT, exit_code=2) if works else event.says[intent]


def _script(workspace: Workspace, starter: Starter, event: EventSpec) -> str:
    lines = shell_of(_simplest(workspace, event, starter.intent), starter.text)
    if starter.word:
        test = f"if grep -qF -e '{starter.word}'; then"
        otherwise = shell_of(event.says["pass"], "") if "pass" in event.says else []
        intro = "# Searches the event: JSON, on stdin."
        lines = [intro, test, indent("\n".join(lines), "  "), "fi", *otherwise]
    return "\n".join(lines) + "\n"


def _form(runtime: Runtime, event: EventSpec, name: str, matcher: str, script: str) -> Form:
    texts = {key: text_of(value) for key, value in runtime.reply_fields.items()} | {
        "command": script
    }
    return Form(
        name, event.name, matcher, next(iter(runtime.layers)), kinds_for(runtime, event)[0], texts
    )
