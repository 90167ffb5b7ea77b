"""Watches a real hook registry: which callbacks each event reached, and what each did to it.

Each callback that is registered for an event gets a run in the log:

    hook, callback      the index of its hook, and its function's name
    skipped             why a script was not started
    wrote, duration     once it was called: the event's fields that it changed, and the seconds
    returned            its return value, if that looks like a decision
    interrupt           the reason, if it interrupted
    error, traceback    if it raised an exception
    stdin, result       for a script that was started; agent.py adds these
"""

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
from workbench.runtimes.strands.tables import Json

Callback = Callable[[Any], Any]

_WRITABLE_FIELDS = (
    "cancel",
    "cancel_tool",
    "cancel_node",
    "messages",
    "tool_use",
    "selected_tool",
    "result",
    "retry",
    "end_turn",
    "resume",
)
_RETURNED_CHARACTERS = 200


class Watcher:
    """A provider that registers the bench's providers, and logs what their callbacks do.

    Args:
        on_event: Gets each event, and returns the list for its runs. If it returns None, the
            providers' callbacks do not get the event.
    """

    def __init__(self, providers: list[Any], on_event: Callable[[Any], list[Json] | None]) -> None:
        self.current_run: Json = {}
        self._providers = providers
        self._on_event = on_event
        self._current_hook: int | None = None  # it owns any callback that is added now
        self._hook_of_callback: dict[int, int] = {}

    def register_hooks(self, registry: Any, **_: Any) -> None:
        # Callbacks are wrapped only after the SDK has listed them, so it still sets their order.
        # Case: order/order-argument-comes-before-reversal
        registry.add_callback = partial(self._add_callback, registry.add_callback)
        registry.get_callbacks_for = partial(self._get_callbacks, registry.get_callbacks_for)
        for index, provider in enumerate(self._providers):
            self._current_hook = index
            registry.add_hook(provider)
        self._current_hook = None

    def _add_callback(
        self, sdk_add: Callable[..., None], event_type: Any, callback: Callback, **options: Any
    ) -> None:
        sdk_add(event_type, callback, **options)
        # A script's callback is the `Script` itself. Its methods only keep the bridge's state.
        is_script_method = isinstance(getattr(callback, "__self__", None), Script)
        if self._current_hook is not None and not is_script_method:
            self._hook_of_callback[id(callback)] = self._current_hook

    def _get_callbacks(
        self, sdk_get: Callable[[Any], Iterator[Callback]], event: Any
    ) -> list[Callback]:
        runs = self._on_event(event)
        callbacks = []
        for callback in sdk_get(event):
            if id(callback) not in self._hook_of_callback:
                callbacks.append(callback)  # the SDK's own, or the bridge's
            elif runs is not None:
                name = getattr(callback, "__name__", type(callback).__name__)
                run = {"hook": self._hook_of_callback[id(callback)], "callback": name}
                runs.append(run)
                callbacks.append(partial(self._call, callback, run))
        return callbacks

    def _call(self, callback: Callback, run: Json, event: Any) -> Awaitable[None] | None:
        if isinstance(callback, Script) and (why := callback.passes_over(event)):
            run["skipped"] = why
            return None
        with self._recording(run, event):
            returned = callback(event)
        if inspect.isawaitable(returned):
            # Case: order/async-callback-is-awaited
            return self._finish(returned, run, event)
        run["returned"] = _returned_decision(returned)
        return None

    async def _finish(self, pending: Awaitable[Any], run: Json, event: Any) -> None:
        with self._recording(run, event):
            run["returned"] = _returned_decision(await pending)

    @contextmanager
    def _recording(self, run: Json, event: Any) -> Iterator[None]:
        """Add to a run what happens in the block. An async callback passes through here twice."""
        before = _writable_values(event)
        started = time.monotonic()
        self._current_hook = run["hook"]
        self.current_run = run
        try:
            yield
        except InterruptException as interrupt:
            run["interrupt"] = str(interrupt.interrupt.reason or interrupt.interrupt.name)
            raise
        except (Exception, SystemExit) as error:
            run["error"] = error_text(error)
            frames = traceback.extract_tb(error.__traceback__)
            their_frames = [frame for frame in frames if frame.filename != __file__]
            run["traceback"] = "".join([*traceback.format_list(their_frames), run["error"]])
            raise
        finally:
            self._current_hook = None
            after = _writable_values(event)
            changed = {key: value for key, value in after.items() if value != before[key]}
            run["wrote"] = run.get("wrote", {}) | changed
            run["duration"] = run.get("duration", 0) + time.monotonic() - started


def error_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def json_copy(value: Any) -> Any:
    """A copy that JSON can hold. A tool becomes its name."""

    def as_text(other: object) -> str:
        return getattr(other, "tool_name", None) or str(other)

    try:
        return json.loads(json.dumps(value, default=as_text))
    except (TypeError, ValueError):
        return repr(value)


def _writable_values(event: Any) -> Json:
    return {key: json_copy(getattr(event, key)) for key in _WRITABLE_FIELDS if hasattr(event, key)}


def _returned_decision(returned: object) -> str:
    """A return value as text, if its author may have meant it as a decision."""
    if returned is False or (returned and isinstance(returned, dict | str)):
        return repr(returned)[:_RETURNED_CHARACTERS]
    return ""
