"""The model that `prompt` and `agent` hooks consult: a script of replies, or the user's function."""

import json
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from workbench.engine.jobs import Question, Result, StopFlag
from workbench.handlers.waiting import Clock, in_thread


class Judge:
    """Answers one session's questions. When the script runs out, the reply is `{"ok": true}`."""

    def __init__(self, replies: Sequence[Any] | Callable[[str], Any] | None) -> None:
        self._model = replies if callable(replies) else None
        script = () if replies is None or callable(replies) else replies
        self._script = deque([script] if isinstance(script, str | dict) else script)

    def ask(self, job: Question, stop: StopFlag) -> Result:
        if model := self._model:
            return in_thread(lambda: _reply(model(job.stdin)), Clock(job.timeout, stop))
        try:
            return _reply(self._script.popleft())
        except IndexError:
            return _reply({"ok": True})


def _reply(value: Any) -> Result:
    return Result(stdout=value if isinstance(value, str) else json.dumps(value, default=str))
