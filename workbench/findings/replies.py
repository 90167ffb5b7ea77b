"""Fixes for an answer in the wrong form: an edit of the hook's own statement, or an example."""

import re
from collections.abc import Iterator
from typing import Any

from workbench.engine.edits import Fix
from workbench.engine.tables import INPUT, TEXT, Intent, Reply
from workbench.findings.edits import offer, with_code
from workbench.findings.hook_context import HookContext
from workbench.reading.facts import Output
from workbench.reading.reprinting import Expression, Members, Reprinter

# What the keys of a wrong answer were meant to hold.
_VERDICT = (
    r"(?i)\w*decision|permission|behaviou?r|action|verdict|status|result|hook_?event_?name"
    r"|block(?:ed)?|den(?:y|ied)|allow(?:ed)?|approved?|ok|proceed"
)
_NEW_INPUT = r"(?i)updated_?input|modified_?(?:args|input)"
_CONTEXT = r"(?i)additional_?context|context|feedback"
_REASON = r"(?i)(?!stop)\w*reason|(?:agent_?)?message|text|warning"
_LOOP = r"(?m)^\s*(?:for|while|until)\b|\.forEach\(|; do\b"


def reply_fix(
    context: HookContext,
    lead: str,
    intents: list[Intent],
    ending: Output | None,
    example: str,
    reply: Reply | None = None,
) -> Fix:
    """An edit after which `ending` does all that it meant, the first intent above all.

    Args:
        example: The fix where there is no such edit.
        reply: The form to use for a plain text, if not the event's usual one.
    """
    reply = reply or context.event.says.get(intents[0])
    if ending is None or reply is None or context.missing_fields or context.would_loop:
        return example
    printer = Reprinter(ending)
    template = reply.stdout
    if printer.prints_an_object:
        code = printer.with_object(lambda old: _reshaped(context, old, intents), reply.exit_code)
    elif not isinstance(template, dict):
        code = printer.on_stream(bool(reply.stderr), reply.exit_code)
    elif _prints_once(context, ending):
        code = printer.as_object(lambda text: _filled(template, text), reply.exit_code)
    else:
        code = None
    change = with_code(context, ending.spot.piece, code) if code else None
    return offer(lead, change, example, intents[0])


def _prints_once(context: HookContext, ending: Output) -> bool:
    """Texts may follow each other, but an answer in JSON must be all that a run prints."""
    endings = context.facts.endings
    position = endings.index(ending)
    if any(other.stdout and not other.exits for other in endings[:position]):
        return False
    if ending.exits:
        return True
    in_a_loop = not ending.sure and re.search(_LOOP, ending.spot.piece.text)
    return not in_a_loop and not any(other.stdout for other in endings[position + 1 :])


def _reshaped(context: HookContext, old: Members, intents: list[Intent]) -> Members | None:
    """The same values, under the keys that the event reads. None if one would be lost."""
    values = {path: value for path, value in _values(old) if not re.fullmatch(_VERDICT, path[-1])}

    def take(*patterns: str) -> Any:
        found = (path for key in patterns for path in values if re.fullmatch(key, path[-1]))
        path = next(found, None)
        return path and values.pop(path)

    new: Members = {}
    # A context has the first claim to its own key, and only then may it serve as a reason.
    for intent in sorted(intents, key=lambda each: each != "context"):
        reply = context.event.says.get(intent)
        if reply is None or not isinstance(reply.stdout, dict):
            return None
        if intent == "rewrite":
            value = take(_NEW_INPUT)
        elif intent == "context":
            value = take(_CONTEXT, _REASON, "systemMessage")
        else:
            value = take(_REASON, _CONTEXT) if TEXT in str(reply.stdout) else None
        if value is None and intent in ("rewrite", "context"):
            return None
        _merge(new, _filled(reply.stdout, value))
    for path, value in values.items():
        if re.fullmatch(f"{_REASON}|{_CONTEXT.removeprefix('(?i)')}", path[-1]):
            return None  # where it stands, nobody would get this text
        for key in reversed(path):
            value = {key: value}
        _merge(new, value)
    return new


def _values(members: Members, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in members.items():
        if isinstance(value, dict) and not re.fullmatch(_NEW_INPUT, key):
            yield from _values(value, (*path, key))
        else:
            yield (*path, key), value


def _filled(template: Members, value: Expression | Members | None) -> Members:
    """A reply from an event table with its placeholder filled in, or without that field."""
    filled: Members = {}
    for key, item in template.items():
        if isinstance(item, dict):
            filled[key] = _filled(item, value)
        elif item not in (TEXT, INPUT):
            filled[key] = item
        elif value is not None:
            filled[key] = value
    return filled


def _merge(into: Members, more: Members) -> None:
    for key, value in more.items():
        if isinstance(into.get(key), dict) and isinstance(value, dict):
            _merge(into[key], value)
        else:
            into.setdefault(key, value)
