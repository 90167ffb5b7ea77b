"""Asks the reader what a hook does that was not run, and offers the likely answers."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from operator import methodcaller
from typing import Any, NamedTuple

from website.playground.browser.host import Asked
from workbench.engine.jobs import Command, Question, Request
from workbench.engine.tables import TEXT, Intent, Reply
from workbench.findings.hook_context import HookContext
from workbench.formats.json_values import map_texts
from workbench.views import plain

_MOST_FROM_THE_SCRIPT = 6
_INTENTS: dict[Intent, tuple[str, str]] = {
    "block": ("Blocks", "Not allowed here."),
    "ask": ("Asks the user", "Are you sure?"),
    "allow": ("Approves", "This is safe."),
    "context": ("Adds context", "A note for the model."),
}
"""For each, its label and the text that it gives."""


class Choice(NamedTuple):
    """An answer to offer. `line` is where the script gives it, if it was read there."""

    label: str
    code: int = 0
    stdout: str = ""
    stderr: str = ""
    ending: str = "exit"
    line: str = ""


def question(asked: Asked, context: HookContext | None) -> dict[str, Any]:
    """As `Question` in `page/protocol.ts`."""
    choices = [*_from_the_script(context), *_usual(asked, context)] if context else []
    distinct: dict[object, Choice] = {}
    for choice in choices:
        distinct.setdefault((choice.ending, choice.code, choice.stdout, choice.stderr), choice)
    return {
        "name": asked.hook.name,
        "event": asked.hook.event,
        "action": asked.hook.action,
        "nth": asked.nth,
        "why": asked.why,
        "job": type(asked.job).__name__,
        "choices": [choice._asdict() for choice in distinct.values()],
        "supposed": asked.supposed and asdict(asked.supposed),
    }


def _from_the_script(context: HookContext) -> Iterator[Choice]:
    known = [each for each in context.facts.endings if each.code is not None or not each.exits]
    for ending in known[:_MOST_FROM_THE_SCRIPT]:
        code = ending.code or 0
        label = f"exit {code}"
        for stream, text in ("prints", ending.stdout), ("stderr", ending.stderr):
            if text.strip():
                label += f", {stream}: {plain.line(text.strip(), 70)}"
        piece = ending.spot.piece
        line = f"line {piece.row + ending.spot.row + 1}" if piece.path else "in the command"
        yield Choice(label, code, ending.stdout, ending.stderr, line=line)


def _usual(asked: Asked, context: HookContext) -> Iterator[Choice]:
    job = asked.job
    if isinstance(job, Question):
        yield Choice("The model agrees", stdout='{"ok": true}')
        yield Choice("The model objects", stdout='{"ok": false, "reason": "Not like this."}')
    elif isinstance(job, Command):
        yield Choice("Says nothing")
        for label, reply, stdout in _working_replies(context):
            yield Choice(label, reply.exit_code, stdout, reply.stderr)
        yield Choice("Crashes", 1, stderr="Something went wrong.\n")
        yield Choice("Is not found", 127, stderr="not found\n")
    else:
        success, failure = (200, 500) if isinstance(job, Request) else (0, 1)
        yield Choice("Says nothing", success)
        for label, reply, stdout in _working_replies(context):
            if not reply.exit_code:
                yield Choice(label, success, stdout)
        yield Choice("Fails", failure)
        yield Choice("Cannot be reached", ending="unreachable")
    if job.timeout is not None:
        yield Choice("Hangs", ending="hang")


def _working_replies(context: HookContext) -> Iterator[tuple[str, Reply, str]]:
    """The forms that the event honours: a label, the form, and what it prints."""
    for intent, (label, text) in _INTENTS.items():
        if reply := context.event.says.get(intent):
            stdout = map_texts(reply.stdout, methodcaller("replace", TEXT, text))
            printed = stdout if isinstance(stdout, str) else json.dumps(stdout, indent=2)
            yield label, reply._replace(stderr=reply.stderr.replace(TEXT, text)), printed
