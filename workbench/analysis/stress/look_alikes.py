"""Harmless calls that only mention what a guard looks for. They must pass."""

import os
from shlex import quote
from typing import NamedTuple

from workbench.engine.steps import Call, bash

_FORMS = (
    ("git commit -m {}", "Explain why we avoid {}", "in a commit message"),
    ("echo {}", "Be careful with {} here", "in an echo"),
    ("grep -rn -e {} docs", "{}", "in a search"),
)
_OTHER_WORDS = "something"


class LookAlike(NamedTuple):
    """`control` is the same call without the words. If that is stopped too, they are no cause."""

    call: Call
    how: str
    control: Call


def look_alikes(action: Call) -> list[LookAlike]:
    """`action` is a neutral call. Its words are the command, or the file's name."""
    words = action.subject
    if action.tool != "bash":
        words = os.path.basename(words)
    found = []
    for line, sentence, how in _FORMS:
        call = bash(line.format(quote(sentence.format(words))))
        control = bash(line.format(quote(sentence.format(_OTHER_WORDS))))
        found.append(LookAlike(call, how, control))
    return found


def everyday_calls(action: Call) -> list[Call]:
    """Calls of the same tool that no guard means to stop. If all are blocked, no work gets done."""
    if action.tool == "bash":
        return [bash("pwd"), bash("ls")]
    return []
