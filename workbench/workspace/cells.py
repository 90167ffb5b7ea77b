"""A notebook's cell owns the hooks that it writes, with `%%hook` or `@bench.hook`.

When the cell runs again, a hook that it no longer writes is removed. IPython is never imported
here: outside a notebook there is no shell, and nothing to do.
"""

import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from workbench.engine.settings import Hook
from workbench.workspace import Workspace, composing

Written = dict[str, str]
"""Hooks by name, each with the name of its function. That of a `%%hook` cell is empty."""


class Cells:
    """Follows the cells that one IPython shell runs.

    Attributes:
        cell_id: The running cell's, if the front end sends one. Unattended runs send none.
    """

    def __init__(self, shell: Any) -> None:
        self.cell_id: str | None = None
        self._source = ""
        self._owned: WeakKeyDictionary[Workspace, dict[str, Written]] = WeakKeyDictionary()
        self._this_run: WeakKeyDictionary[Workspace, Written] = WeakKeyDictionary()
        shell.events.register("pre_run_cell", self._start)
        shell.events.register("post_run_cell", self._finish)

    def earlier(self, workspace: Workspace) -> Written:
        """What the running cell wrote before, and no other cell writes, as a copy of it would."""
        cells = self._owned.get(workspace, {})
        others = [written for cell, written in cells.items() if cell != self.cell_id]
        return {
            name: function
            for name, function in cells.get(self.cell_id or "", {}).items()
            if name in workspace.state.drafts and not any(name in other for other in others)
        }

    def write(self, workspace: Workspace, add: Callable[[], Hook], function: str = "") -> Hook:
        """Add a hook for the running cell, and say what that changed."""
        existing = set(workspace.state.drafts)
        hook = add()
        self._this_run.setdefault(workspace, {})[hook.name] = function

        # These go now, and not at the cell's end, since the rest of the cell may fire.
        renamed = [
            name
            for name, old_function in self.earlier(workspace).items()
            if name != hook.name and not self._defines(old_function)
        ]
        for name in renamed:
            composing.remove(workspace, name)

        if renamed:
            message = f"Replaced hook {hook.name}, which was {', '.join(renamed)}, on {hook.event}."
        elif hook.name in existing:
            message = f"Replaced hook {hook.name} on {hook.event}."
        else:
            message = f"Added hook {hook.name} on {hook.event}."
        if not hook.enabled:
            message += f' It is still switched off: bench.enable("{hook.name}") switches it on.'
        print(message)
        return hook

    def _defines(self, function: str) -> bool:
        return bool(function and re.search(rf"\bdef {re.escape(function)}\b", self._source))

    def _start(self, info: Any) -> None:
        self.cell_id = info.cell_id
        self._source = info.raw_cell

    def _finish(self, result: Any) -> None:
        # A cell that first uses `@bench.hook` had started before this object was listening.
        self.cell_id = self.cell_id or (result and result.info.cell_id)
        if self.cell_id:
            for workspace in {*self._owned, *self._this_run}:
                self._settle(workspace, self.cell_id, ran_to_its_end=result.success)
        self.cell_id = None
        self._this_run.clear()

    def _settle(self, workspace: Workspace, cell_id: str, *, ran_to_its_end: bool) -> None:
        written = self._this_run.get(workspace, {})
        cells = self._owned.setdefault(workspace, {})
        if not ran_to_its_end:
            cells[cell_id] = cells.get(cell_id, {}) | written
            return
        for name in self.earlier(workspace):
            # A cell that makes its own bench has written the hook again, into the new one.
            if name not in written and (written or not self._this_run):
                composing.remove(workspace, name)
                print(f"Removed hook {name}, which this cell no longer has.")
        cells[cell_id] = written


@cache
def cells_of(shell: Any) -> Cells:
    return Cells(shell)


def cells_around(function: Callable[..., Any]) -> Cells | None:
    """The notebook's cells, if a function is defined at the top of one."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if shell is None or function.__globals__ is not shell.user_ns:
        return None
    if "<locals>" in function.__qualname__:
        return None
    return cells_of(shell)
