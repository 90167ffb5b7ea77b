"""The hook that `add`, `script` and `use` return."""

from collections.abc import Callable
from functools import cache
from typing import Any

from workbench.engine.settings import Hook
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft


class AddedHook(Hook):
    """Stands for a draft as its runtime reads it, and has it read only when it is looked at.

    A hook's line, and whether it loads, depend on the whole policy. To read that after each
    addition would take time with the square of the number of hooks.
    """

    def __init__(self, workspace: Workspace, draft: Draft) -> None:
        runtime = workspace.runtime

        @cache
        def read() -> Hook:
            state = workspace.state  # it may have lost the draft meanwhile, or its runtime
            if state.runtime is not runtime:
                state = state.for_runtime(runtime, [])
            return workspace.hook(draft.name, state.copy(drafts=state.drafts | {draft.name: draft}))

        self.name = draft.name
        self._read: Callable[[], Hook] = read

    def __getattribute__(self, name: str) -> Any:
        if name in ("name", "_read"):
            return super().__getattribute__(name)
        return getattr(self._read(), name)

    def __eq__(self, other: object) -> bool:
        return self._read() == other

    def __hash__(self) -> int:
        return hash(self._read())
