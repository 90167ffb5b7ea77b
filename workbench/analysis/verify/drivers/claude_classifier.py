"""The classifier of Claude Code's auto mode, scripted: it gives each call its step's `answer`."""

import json
from collections.abc import Container

from .script import Json, Playback, text_of

VARIABLES = {"CLAUDE_CODE_AUTO_MODE_SERVER": "0"}
"""With these, Claude Code sends the classifier's request itself, and so to the scripted model."""

_ROLE = "You are a security monitor for autonomous AI coding agents."
_ALLOW = "<severity>5</severity>"
_REFUSE = "<severity>90</severity>"


def is_request(request: Json) -> bool:
    return not request.get("tools") and _ROLE in text_of(request.get("system"))


def reply(playback: Playback, request: Json, finished: Container[str]) -> str:
    """Its request names no call's id, so the call is sought among those that are not `finished`."""
    action = _last_action(request)
    playback.log("CLASSIFIER", action)
    waiting = [call for call in playback.steps if call not in finished]
    if not waiting:
        return _ALLOW
    call = max(reversed(waiting), key=lambda call: _likeness(playback.steps[call], action))
    playback.result(call).cause = "classifier"
    return _ALLOW if playback.steps[call].get("answer") == "allow" else _REFUSE


def _last_action(request: Json) -> str:
    """The end of the transcript that is to be judged, such as `{"Bash":"make"}`."""
    transcript = text_of(request["messages"]).rpartition("</transcript>")[0]
    return transcript.strip().rpartition("\n")[2]


def _likeness(step: Json, action: str) -> int:
    """How much of a step's tool and input stands in an action."""
    words = [step["tool"], *map(str, step["input"].values())]
    return sum(len(word) for word in words if json.dumps(word, ensure_ascii=False)[1:-1] in action)
