"""Watching a real hook registry: which callbacks each event reached, and what each did to it."""

import inspect
import json
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from strands.interrupt import InterruptException

from workbench.runtimes.strands.bridge import Script

Json = dict[str, Any]
Callback = Callable[[Any], Any]

_WRITABLE = (
    *("cancel", "cancel_tool", "cancel_node", "messages", "tool_use", "selected_tool"),
    *("result", "retry", "end_turn", "resume"),
)


class Watcher:
    """A provider that registers the bench's own, and notes what their callbacks do.

    `hears` is told of each event, and returns the list for its runs; or None, and then no callback gets it.
    """

    def __init__(self, providers: list[Any], hears: Callable[[Any], list[Json] | None]) -> None:
        self.providers, self.hears = providers, hears
        self.owner: int | None = None
        self.run: Json = {}
        self._owners: dict[int, int] = {}

    def register_hooks(self, registry: Any, **_: Any) -> None:
        registry.add_callback = partial(self._add, registry.add_callback)
        registry.get_callbacks_for = partial(self._callbacks, registry.get_callbacks_for)
        for index, provider in enumerate(self.providers):
            self.owner = index
            registry.add_hook(provider)
        self.owner = None

    def _add(
        self, add: Callable[..., None], event_type: Any, callback: Callback, **options: Any
    ) -> None:
        add(event_type, callback, **options)
        if self.owner is not None and not isinstance(getattr(callback, "__self__", None), Script):
            self._owners[id(callback)] = self.owner

    def _callbacks(self, listed: Callable[[Any], Iterator[Callback]], event: Any) -> list[Callback]:
        runs, callbacks = self.hears(event), []
        for callback in listed(event):
            if id(callback) not in self._owners:
                callbacks.append(callback)
            elif runs is not None:
                name = getattr(callback, "__name__", type(callback).__name__)
                runs.append({"hook": self._owners[id(callback)], "callback": name})
                callbacks.append(partial(self._call, callback, runs[-1]))
        return callbacks

    def _call(self, callback: Callback, run: Json, event: Any) -> Awaitable[None] | None:
        if isinstance(callback, Script) and (why := callback.passes_over(event)):
            run["passed"] = why
            return None
        with self._noting(run, event):
            returned = callback(event)
        if inspect.isawaitable(returned):
            return self._finish(returned, run, event)
        run["returned"] = _verdict_like(returned)
        return None

    async def _finish(self, pending: Awaitable[Any], run: Json, event: Any) -> None:
        with self._noting(run, event):
            run["returned"] = _verdict_like(await pending)

    @contextmanager
    def _noting(self, run: Json, event: Any) -> Iterator[None]:
        before, started = _state(event), time.monotonic()
        self.owner, self.run = run["hook"], run
        try:
            yield
        except InterruptException as interrupt:
            run["interrupt"] = str(interrupt.interrupt.reason or interrupt.interrupt.name)
            raise
        except (Exception, SystemExit) as error:
            run["error"] = f"{type(error).__name__}: {error}"
            frames = [
                f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__
            ]
            run["traceback"] = "".join([*traceback.format_list(frames), run["error"]])
            raise
        finally:
            self.owner = None
            changed = {key: value for key, value in _state(event).items() if value != before[key]}
            run["wrote"] = run.get("wrote", {}) | changed
            run["duration"] = run.get("duration", 0) + time.monotonic() - started


def plain(value: Any) -> Any:
    """A copy that JSON can hold; a tool becomes its name."""
    try:
        return json.loads(
            json.dumps(value, default=lambda other: getattr(other, "tool_name", None) or str(other))
        )
    except (TypeError, ValueError):
        return repr(value)


def _state(event: Any) -> Json:
    return {key: plain(getattr(event, key)) for key in _WRITABLE if hasattr(event, key)}


def _verdict_like(returned: object) -> str:
    return (
        repr(returned)[:200]
        if returned is False or (returned and isinstance(returned, dict | str))
        else ""
    )
