"""The model that `prompt` and `agent` hooks ask: scripted replies, or the user's function."""

import json
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from workbench.engine.jobs import Question, Result, StopFlag
from workbench.handlers.clock import Clock, in_thread


class Judge:
    """Answers one session's questions. When the script runs out, the reply is `{"ok": true}`."""

    def __init__(self, replies: Sequence[Any] | Callable[[str], Any] | None) -> None:
        self._model: Callable[[str], Any] | None = None
        self._script: deque[Any] = deque()
        if callable(replies):
            self._model = replies
        elif isinstance(replies, str | dict):
            self._script.append(replies)
        elif replies is not None:
            self._script.extend(replies)

    def ask(self, job: Question, stop: StopFlag) -> Result:
        if model := self._model:
            return in_thread(lambda: _reply(model(job.stdin)), Clock(job.timeout, stop))
        try:
            return _reply(self._script.popleft())
        except IndexError:
            return _reply({"ok": True})


def _reply(value: Any) -> Result:
    if isinstance(value, str):
        return Result(stdout=value)
    return Result(stdout=json.dumps(value, default=str))
