"""Everything that a user has given a bench, as one plain value.

Copies, undo, ports and the runtime switch all start from `BenchState.copy`, so a new field needs
no further code to be carried along.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.engine.runtime import Runtime
from workbench.engine.tables import Entry
from workbench.workspace.drafts import Draft, DraftRule

Sandbox = bool | Literal["copy"]
Judging = Sequence[Any] | Callable[[str], Any] | None


class Locations(NamedTuple):
    """The folders that were loaded. With no `project`, there is a scratch one, `scratch_name`.

    `exposed` are further files and folders that sandboxed hooks may read.
    """

    project: Path | None = None
    home: Path | None = None
    managed: Path | None = None
    sandbox: Sandbox = True
    scratch_name: str = "project"
    exposed: tuple[Path, ...] = ()


SCRATCH = Locations()


class Ported(NamedTuple):
    """Where a ported policy came from.

    Attributes:
        python: The code that rebuilds the original bench.
        originals: The hooks that were written in that bench.
        drafts: The hooks as the port made them.
        off: Those of them that were switched off.
        left_out: The rules and hooks that it did not carry over.
    """

    runtime: Runtime
    python: str
    originals: dict[str, Draft]
    drafts: dict[str, Draft]
    off: frozenset[str]
    left_out: list[str]


OWN_TO_A_RUNTIME = ("options", "rules", "packs", "removed", "rules_off", "ported")
"""The fields of a state that mean nothing to another runtime."""


@dataclass
class BenchState:
    """What was loaded, added, set aside and set. `new_state` makes one.

    Attributes:
        folder_trusted: Whether the user trusts the folder. None leaves that to the runtime.
        options: The start-up options that were given.
        edits: Unsaved texts that stand in for files on disk, by real path.
        files: The texts that were put into a scratch project, by path.
        drafts: The added hooks, by name.
        packs: The runtime's own packs that were switched on.
        used: The settings that each of our packs was given.
        off: The names of the hooks that are switched off.
        removed: The names of the hooks from disk that are set aside. Their files stay as they are.
        rules_off: The rules from disk that are switched off.
    """

    runtime: Runtime
    locations: Locations
    folder_trusted: bool | None
    options: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    judge: Judging = None
    edits: dict[Path, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    drafts: dict[str, Draft] = field(default_factory=dict)
    rules: list[DraftRule] = field(default_factory=list)
    packs: list[str] = field(default_factory=list)
    used: dict[str, dict[str, Any]] = field(default_factory=dict)
    off: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    rules_off: set[DraftRule] = field(default_factory=set)
    ported: Ported | None = None

    def copy(self, **changes: Any) -> "BenchState":
        """An independent copy, with some fields changed."""
        return BenchState(**_independent(vars(self) | changes))

    def for_runtime(self, runtime: Runtime, drafts: Iterable[Draft]) -> "BenchState":
        """A copy with these hooks, and without what only the old runtime understands."""
        by_name = {draft.name: draft for draft in drafts}
        fresh = new_state(runtime, self.locations, self.folder_trusted)
        reset = {name: getattr(fresh, name) for name in OWN_TO_A_RUNTIME}
        return self.copy(runtime=runtime, drafts=by_name, off=self.off & by_name.keys(), **reset)

    def entries(self, layer: str, folder: str) -> Iterator[tuple[Draft | None, Entry]]:
        """What was added to a layer, given shell text for the scripts' folder."""
        if layer == self.runtime.default_layer:
            for name in self.packs:
                yield None, self.runtime.pack_entry(name)
        for rule in self.rules:
            if rule.layer == layer:
                yield None, self.runtime.rule_entry(rule.behavior, rule.text)
        for draft in self.drafts.values():
            if draft.layer == layer:
                yield draft, draft.entry(self.runtime, folder)

    def as_authored(self, draft: Draft) -> Draft:
        """A ported hook is recognised by the script that its author wrote, not by its adapter."""
        if self.ported and self.ported.drafts.get(draft.name) == draft:
            original = self.ported.originals.get(draft.name, draft)
            return original._replace(event=draft.event, matcher=draft.matcher)
        return draft


def new_state(
    runtime: Runtime, locations: Locations = SCRATCH, folder_trusted: bool | None = True
) -> BenchState:
    """The state of a bench to which nothing was added."""
    state = BenchState(runtime, locations, folder_trusted)
    if folder_trusted is not None:
        state.options = dict.fromkeys(runtime.trust_options, folder_trusted)
    return state


def _independent(value: Any) -> Any:
    """Copy the containers. What they hold, such as a draft or a user's judge, never changes."""
    if isinstance(value, dict):
        return {key: _independent(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_independent(item) for item in value]
    if isinstance(value, set):
        return set(value)
    return value
