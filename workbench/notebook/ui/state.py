"""The screen's plain state: a bench, what is running, and what was fired. No widget is in here."""

from collections.abc import Callable
from threading import Event, RLock, Thread

from workbench.bench import Workbench
from workbench.engine.settings import Hook
from workbench.engine.trace import Timeline, Trace
from workbench.errors import CancelledError, WorkbenchError
from workbench.notebook.ui.history import Fired, Order, Snapshot, snapshot

HISTORY = 50
"""How many fires are kept."""


def message_of(error: Exception) -> str:
    return str(error) if isinstance(error, WorkbenchError) else f"{type(error).__name__}: {error}"


class ScreenState:
    """`observers` hear of every change, whoever made it; `watchers` hear of a fire's progress.

    Attributes:
        started: The names of the hooks that the running fire has started.
        editing: A hook is open in the editor.
        failure: Why the last fire has no result.
    """

    def __init__(self, bench: Workbench) -> None:
        self.bench, self.workspace = bench, bench._workspace
        self.history: list[Fired] = []
        self.running: Order | None = None
        self.started: list[str] = []
        self.failure = ""
        self.editing = False
        self.observers: list[Callable[[], None]] = []
        self.watchers: list[Callable[[], None]] = []
        self._cancel, self._lock = Event(), RLock()
        self._thread: Thread | None = None

    def changed(self) -> None:
        self._tell(self.watchers + self.observers)

    def fire(self, order: Order) -> None:
        """Start a fire in a thread, so that the kernel stays free to hear of Cancel. One runs at a time."""
        if self.running:
            return
        policy = snapshot(self.workspace)
        self.running, self.started, self.failure = order, [], ""
        self._cancel.clear()
        self.changed()
        self._thread = Thread(target=self._carry_out, args=(order, policy), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancel.set()

    def wait(self) -> None:
        """Return once nothing is running."""
        if self._thread:
            self._thread.join()

    def _carry_out(self, order: Order, policy: Snapshot) -> None:
        try:
            self._keep(order, policy, order.play(self.workspace, self._cancel, self._on_hook))
        except CancelledError:
            self.failure = "Cancelled. The hooks were stopped, so there is no verdict."
        except Exception as error:
            self.failure = message_of(error)
        self.running = None
        self.changed()

    def _keep(self, order: Order, policy: Snapshot, result: Trace | Timeline) -> None:
        same = (
            old._replace(before=None)
            for old in reversed(self.history)
            if old.order.steps == order.steps
        )
        number = self.history[-1].number + 1 if self.history else 1
        self.history = [*self.history, Fired(number, order, policy, result, next(same, None))][
            -HISTORY:
        ]

    def _on_hook(self, hook: Hook) -> None:
        self.started.append(hook.name)
        self._tell(self.watchers)

    def _tell(self, listeners: list[Callable[[], None]]) -> None:
        with self._lock:
            for listener in listeners:
                listener()
