"""A notebook's cell that runs again replaces what it added to a pack, and nothing else.

So the pack's settings are worked out again from each `use` that still holds.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from workbench import packs
from workbench.errors import WorkbenchError
from workbench.packs.combining import combined, loosened
from workbench.workspace import Workspace, composing
from workbench.workspace.cells import Cells, Run


class Use(NamedTuple):
    """The arguments of one `use`. `run` is None for the settings that no cell gave."""

    settings: Mapping[str, Any]
    replace: bool = False
    run: Run | None = None


class CellUse(NamedTuple):
    """The same by its cell's id, so that it can be saved. `cell` is empty where no cell gave it."""

    pack: str
    settings: dict[str, Any]
    replace: bool
    cell: str


class _History(NamedTuple):
    """The uses of one pack, and the settings that they came to."""

    uses: list[Use]
    result: Mapping[str, Any]


class _PackCells:
    def __init__(self, cells: Cells) -> None:
        self.histories: WeakKeyDictionary[Workspace, dict[str, _History]] = WeakKeyDictionary()
        self.before_run: dict[tuple[Workspace, str], Mapping[str, Any]] = {}
        cells.after_run += [self._take_back_dropped, self._say_what_went]

    def uses(self, workspace: Workspace, name: str) -> list[Use]:
        """What the pack's settings come from. Once other code has changed them, no cell's do."""
        settings = packs.settings_of(workspace, name, workspace.runtime.default_layer)
        history = self.histories.get(workspace, {}).get(name)
        if history and history.result == settings:
            return history.uses
        return [] if settings is None else [Use(settings)]

    def note(self, workspace: Workspace, name: str, uses: list[Use]) -> None:
        self.histories.setdefault(workspace, {})[name] = _History(uses, workspace.state.used[name])

    def _take_back_dropped(self, run: Run) -> None:
        for workspace, histories in list(self.histories.items()):
            for name, history in list(histories.items()):
                if run.speaks_for(workspace) and _without(run, history.uses) != history.uses:
                    with suppress(WorkbenchError):  # as when the bench is closed
                        self._take_back(workspace, name, run)

    def _take_back(self, workspace: Workspace, name: str, run: Run) -> None:
        uses = self.uses(workspace, name)
        kept = _without(run, uses)
        if kept == uses:
            return
        if kept:
            packs.use(workspace, name, _folded(name, kept), replace=True)
            self.note(workspace, name, kept)
        else:
            composing.remove(workspace, name)
        print(f"Removed what this cell added to {name}, which it no longer uses.")

    def _say_what_went(self, _: Run) -> None:
        """At the cell's end, since a later line of it may give the same again."""
        for (workspace, name), before in self.before_run.items():
            if changes := loosened(name, before, workspace.state.used[name]):
                print(f"Replaced what this cell added to {name}. It {', and '.join(changes)}.")
        self.before_run.clear()


@cache
def _pack_cells(cells: Cells) -> _PackCells:
    return _PackCells(cells)


@contextmanager
def in_cell(cells: Cells | None, workspace: Workspace, name: str, use: Use) -> Iterator[Use]:
    """Around a `use`. Gives the one to make, which leaves out what this cell added before."""
    if cells is None or name not in list(packs.PACKS):
        yield use
        return
    tracker = _pack_cells(cells)
    try:
        uses = tracker.uses(workspace, name)
    except WorkbenchError:  # the project's settings are damaged, which `use` says or replaces
        uses = []
    kept = _without(cells.run, uses)
    is_again = kept != uses

    yield Use(_folded(name, [*kept, use]), replace=True) if is_again else use

    tracker.note(workspace, name, [*kept, Use(deepcopy(use.settings), use.replace, cells.run)])
    cells.run.benches.add(workspace)
    if is_again:
        tracker.before_run.setdefault((workspace, name), _folded(name, uses))


def uses_by_cell(cells: Cells, workspace: Workspace) -> Iterator[CellUse]:
    """For each pack whose settings are still what cells made them."""
    for name, (uses, result) in _pack_cells(cells).histories.get(workspace, {}).items():
        for settings, replace, run in uses if result == workspace.state.used.get(name) else ():
            yield CellUse(name, dict(settings), replace, (run and run.cell_id) or "")


def adopt_uses(cells: Cells, workspace: Workspace, saved: Sequence[CellUse]) -> None:
    """Take over what cells added before the kernel was restarted."""
    for name in {each.pack for each in saved} & workspace.state.used.keys():
        uses = [
            Use(settings, replace, cells.run_of(cell) if cell else None)
            for pack, settings, replace, cell in saved
            if pack == name
        ]
        _pack_cells(cells).note(workspace, name, uses)


def _without(run: Run, uses: list[Use]) -> list[Use]:
    """Without those of the same cell's earlier runs."""
    return [use for use in uses if not (use.run and run.repeats(use.run))]


def _folded(name: str, uses: list[Use]) -> Mapping[str, Any]:
    settings = uses[0].settings
    for use in uses[1:]:
        settings = (
            use.settings if use.replace else combined(packs.PACKS[name], settings, use.settings)
        )
    return settings
