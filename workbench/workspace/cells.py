"""A notebook's cell owns the hooks that it last wrote, with `%%hook` or `@bench.hook`.

When the cell runs again, a hook that it no longer writes is removed. IPython is never imported
here: outside a notebook there is no shell, and nothing to do.
"""

import ast
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from workbench.engine.settings import Hook
from workbench.workspace import Workspace, composing
from workbench.workspace.record import draft_key


@dataclass(eq=False)
class Run:
    """One run of a cell.

    Attributes:
        cell_id: The cell's, if the front end sends one. Unattended runs send none.
        benches: Those that it has written to.
    """

    cell_id: str | None = None
    source: str = ""
    benches: WeakSet[Workspace] = field(default_factory=WeakSet)

    def repeats(self, other: "Run") -> bool:
        """Whether that is an earlier run of the same cell."""
        return other is not self and bool(self.cell_id) and other.cell_id == self.cell_id

    def speaks_for(self, workspace: Workspace) -> bool:
        """Whether what it did not write to this bench is gone from the cell.

        A cell that makes its own bench has written it all again, into the new one.
        """
        return workspace in self.benches or not self.benches


class _Written(NamedTuple):
    """A hook that a run wrote. `function` is empty for a `%%hook` cell. `key` is its draft's."""

    run: Run
    name: str
    function: str
    key: str


class CellHook(NamedTuple):
    """The same by its cell's id, which a notebook keeps, so that it can be saved."""

    cell: str
    name: str
    function: str
    key: str


class Cells:
    """Follows the cells that one IPython shell runs.

    Attributes:
        run: That of the cell which is running.
        after_run: Called with each run that has come to its end without an error.
    """

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.run = Run()
        self.after_run: list[Callable[[Run], None]] = [self._remove_dropped_hooks]
        self._written: WeakKeyDictionary[Workspace, list[_Written]] = WeakKeyDictionary()
        shell.events.register("pre_run_cell", self._start)
        shell.events.register("post_run_cell", self._finish)

    def earlier(self, workspace: Workspace) -> dict[str, str]:
        """The hooks that the cell wrote before and has not written again, with their functions."""
        written = self._written.get(workspace, [])
        elsewhere = {each.name for each in written if not self.run.repeats(each.run)}
        found = {}
        for _, name, function, key in written:
            draft = workspace.state.drafts.get(name)
            # Other code may have given that name to another hook.
            if draft and name not in elsewhere and (draft_key(draft) == key or not draft.named):
                found[name] = function
        return found

    def write(
        self, workspace: Workspace, add: Callable[[], Hook], function: str = "", variable: str = ""
    ) -> Hook:
        """Add a hook for the running cell, and say what that changed, and in which bench."""
        existing = set(workspace.state.drafts)
        earlier = self.earlier(workspace)
        hook = add()
        self._note(workspace, hook.name, function)

        # These go now, and not at the cell's end, since the rest of the cell may fire.
        renamed = self._renamed(earlier, hook.name, function)
        for name in renamed:
            composing.remove(workspace, name)

        if renamed:
            message = f"Replaced hook {hook.name}, which was {', '.join(renamed)}, on {hook.event}."
        elif hook.name in existing:
            message = f"Replaced hook {hook.name} on {hook.event}."
        else:
            message = f"Added hook {hook.name} on {hook.event}."
        variable = variable or variable_of(workspace, self.shell.user_ns)
        message += f" It is in `{variable}`, for {workspace.runtime.title}."
        if not hook.enabled:
            message += (
                f' It is still switched off: {variable}.enable("{hook.name}") switches it on.'
            )
        print(message)
        return hook

    def hooks_by_cell(self, workspace: Workspace) -> list[CellHook]:
        written = self._written.get(workspace, [])
        return [
            CellHook(run.cell_id, name, function, key)
            for run, name, function, key in written
            if run.cell_id
        ]

    def adopt(self, workspace: Workspace, hooks: Iterable[CellHook]) -> None:
        """Take over what cells wrote before the kernel was restarted."""
        self._written[workspace] = [
            _Written(self.run_of(each.cell), each.name, each.function, each.key) for each in hooks
        ]

    def run_of(self, cell_id: str) -> Run:
        """A cell's last run. What the running cell brings back counts as written by this run."""
        return self.run if cell_id == self.run.cell_id else Run(cell_id)

    def _note(self, workspace: Workspace, name: str, function: str) -> None:
        """A name goes to the cell that wrote it last.

        Only where a copy of a cell writes the same hook, with no name, do both have it.
        """
        draft = workspace.state.drafts[name]
        new = _Written(self.run, name, function, draft_key(draft))

        def stays(old: _Written) -> bool:
            is_other_cell = old.run.cell_id and old.run.cell_id != self.run.cell_id
            return old.name != name or bool(
                is_other_cell and old.key == new.key and not draft.named
            )

        self._written[workspace] = [*filter(stays, self._written.get(workspace, [])), new]
        self.run.benches.add(workspace)

    def _renamed(self, earlier: dict[str, str], name: str, function: str) -> list[str]:
        """The cell's earlier hooks whose place this one takes."""
        if not earlier:
            return []
        source = self._code()
        gone = [
            old
            for old, old_function in earlier.items()
            if not (old_function and re.search(rf"\bdef {re.escape(old_function)}\b", source))
        ]
        if function and name not in earlier:
            # Its `name=` has changed. A function can have several hooks, each with a name.
            own = [old for old, old_function in earlier.items() if old_function == function]
            gone += [old for old in own if not re.search(_name_argument(old), source)][:1]
        return [old for old in gone if old != name]

    def _code(self) -> str:
        """The running cell without its comments, in which an old name may still stand."""
        return ast.unparse(ast.parse(self.shell.transform_cell(self.run.source)))

    def _start(self, info: Any) -> None:
        self.run = Run(info.cell_id, info.raw_cell)

    def _finish(self, result: Any) -> None:
        # A cell that first uses the bench had started before this object was listening.
        self.run.cell_id = self.run.cell_id or (result and result.info.cell_id)
        if self.run.cell_id and result.success:
            for callback in self.after_run:
                callback(self.run)
        self.run = Run()

    def _remove_dropped_hooks(self, run: Run) -> None:
        for workspace, written in list(self._written.items()):
            for name in self.earlier(workspace) if run.speaks_for(workspace) else ():
                composing.remove(workspace, name)
                print(f"Removed hook {name}, which this cell no longer has.")
            self._written[workspace] = [each for each in written if not run.repeats(each.run)]


def _name_argument(name: str) -> str:
    return rf"""\bname\s*=\s*["']{re.escape(name)}["']"""


@cache
def cells_of(shell: Any) -> Cells:
    return Cells(shell)


def _running_shell() -> Any:
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def running_cells() -> Cells | None:
    """None outside a notebook."""
    shell = _running_shell()
    return None if shell is None else cells_of(shell)


def cells_with(namespace: Mapping[str, Any]) -> Cells | None:
    """The notebook's cells, if these are the global variables of their code."""
    shell = _running_shell()
    return cells_of(shell) if shell is not None and namespace is shell.user_ns else None


def cells_around(function: Callable[..., Any]) -> Cells | None:
    """The notebook's cells, if a function is defined at the top of one."""
    return None if "<locals>" in function.__qualname__ else cells_with(function.__globals__)


def variable_of(workspace: Workspace, namespace: Mapping[str, Any]) -> str:
    """What the user calls a bench, for code that they are to paste."""
    names = [
        name
        for name, value in list(namespace.items())
        # IPython keeps results in `_` and `_1`. Only our own objects are looked into.
        if not name.startswith("_")
        and type(value).__module__.startswith("workbench.")
        and getattr(value, "_workspace", None) is workspace
        and hasattr(value, "use")
    ]
    return "bench" if "bench" in names or not names else names[0]
