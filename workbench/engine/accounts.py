"""Who got each text of a hook's run, counted in the messages that the session really sent."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from workbench.engine.jobs import Command
from workbench.engine.stages import Delivery, HookRun
from workbench.engine.trace import Message, Timeline, Trace
from workbench.formats.json_text import json_object

_HOLDS_A_TEXT = "(?i)reason|message|context|feedback"
_COMPARED = 20_000
_OPENING_WORDS = 12  # what is left of a text that a runtime has cut
_FEW_WORDS = 3  # so few stand in other messages by chance


def account_for_texts(result: Trace | Timeline) -> None:
    """Give each run its `texts`."""
    for trace in result.walk():
        for run in trace.runs:
            if run.stdout or run.stderr:
                # What a background hook says arrives during a later step.
                steps = result.walk() if run.hook.background else [trace]
                messages = [message for step in steps for message in step.messages]
                run.texts = [_delivery(text, run, messages) for text in dict.fromkeys(_said(run))]


def _said(run: HookRun) -> Iterator[str]:
    for stream in (run.stdout or "", run.stderr or ""):
        document = json_object(stream) if stream.lstrip().startswith("{") else None
        if document is not None:
            yield from _texts_in(document)
        elif stream.strip():
            yield stream.strip()


def _texts_in(document: dict[str, Any]) -> Iterator[str]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _texts_in(value)
        elif isinstance(value, str) and value.strip() and re.search(_HOLDS_A_TEXT, key):
            yield value.strip()


def _delivery(text: str, run: HookRun, messages: Sequence[Message]) -> Delivery:
    words = _words(text[:_COMPARED])
    if len(words) <= _FEW_WORDS and not run.exit_code and not _was_taken(text, run):
        return Delivery(text, 0, 0)

    def times(audience: str) -> int:
        # A runtime may quote the command, which holds the text whether or not it was passed on.
        quoted = run.hook.action if isinstance(run.job, Command) else ""
        received = [
            each.text.replace(quoted, "")
            for each in messages
            if each.audience == audience and each.delivered and each.source != "prompt"
        ]
        if not words:
            return sum(each.count(text) for each in received)
        joined = _spaced(_words("\n".join(received)))
        return joined.count(_spaced(words)) or joined.count(_spaced(words[:_OPENING_WORDS]))

    return Delivery(text, times("model"), times("user"))


def _was_taken(text: str, run: HookRun) -> bool:
    answer = run.answer
    taken = [answer.reason, answer.halt, answer.feedback, *answer.context, *answer.notices]
    return any(text in each for each in taken if each)


def _words(text: str) -> list[str]:
    """Runtimes wrap a text, and some escape it, so only its words are compared."""
    if "&" in text:
        from html import unescape  # slow to import

        text = unescape(text)
    return re.findall(r"\w+", text)


def _spaced(words: list[str]) -> str:
    return "".join(f" {word} " for word in words)
