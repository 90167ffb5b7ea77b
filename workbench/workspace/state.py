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
from workbench.errors import WorkbenchError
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
        drafts: The hooks as the port made them.
        off: Those of them that were switched off.
        left_out: The rules and hooks that it did not carry over.
    """

    runtime: Runtime
    python: str
    drafts: dict[str, Draft]
    off: frozenset[str]
    left_out: list[str]


class Original(NamedTuple):
    """A hook as it was written, and the runtime that it was written for.

    Attributes:
        off: It was switched off when the runtime was last changed.
        ported: What that change made of it. None if it was left behind.
    """

    runtime: Runtime
    draft: Draft
    off: bool = False
    ported: Draft | None = None


class Exported(NamedTuple):
    """A bench's last export to a folder, as that folder's record has it.

    Attributes:
        name: The name that it was made under, if any.
        stem: That of its file in the record.
        entries: The fingerprint of each entry that it wrote.
    """

    name: str
    stem: str
    entries: frozenset[str]


OWN_TO_A_RUNTIME = (
    "options",
    "added_rules",
    "added_rules_off",
    "rules_off",
    "packs",
    "packs_from_disk",
    "removed",
    "given_up",
    "ported",
)
"""The fields of a state that mean nothing to another runtime."""


@dataclass
class BenchState:
    """What was loaded, added, set aside and set. `new_state` makes one.

    Attributes:
        folder_trusted: Whether the user trusts the folder. None if that was not said.
        terminal: It starts as a person's terminal session does. False for a scenario file.
        options: The start-up options that were given.
        edits: Unsaved texts that stand in for files on disk, by real path.
        files: The texts that were put into a scratch project, by path.
        drafts: The added hooks, by name.
        added_rules: The added permission rules, those in `added_rules_off` among them.
        packs: The runtime's own packs that were switched on.
        used: The settings that each of our packs was given.
        packs_from_disk: For a pack that takes the place of the project's, that one's fingerprint.
        pack_rules_off: The rules that are off, and so not in `used`, by pack and by position.
        off: The names of the hooks that are switched off.
        removed: The names of the hooks from disk that are set aside. Their files stay as they are.
        given_up: The fingerprints of the exported hooks among those and `off`, as they were then.
        rules_off: The rules from disk that are switched off or removed.
        originals: The hooks at the screen's last change of runtime, by name.
        left: The state of each runtime that was left on the screen, by its name.
        exported: The last export to each folder, by the path of its record.
    """

    runtime: Runtime
    locations: Locations
    folder_trusted: bool | None
    terminal: bool = True
    options: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    judge: Judging = None
    edits: dict[Path, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    drafts: dict[str, Draft] = field(default_factory=dict)
    added_rules: list[DraftRule] = field(default_factory=list)
    added_rules_off: set[DraftRule] = field(default_factory=set)
    packs: list[str] = field(default_factory=list)
    used: dict[str, dict[str, Any]] = field(default_factory=dict)
    packs_from_disk: dict[str, str] = field(default_factory=dict)
    pack_rules_off: dict[str, dict[int, dict[str, Any]]] = field(default_factory=dict)
    off: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    given_up: set[str] = field(default_factory=set)
    rules_off: set[DraftRule] = field(default_factory=set)
    ported: Ported | None = None
    originals: dict[str, Original] = field(default_factory=dict)
    left: dict[str, "BenchState"] = field(default_factory=dict)
    exported: dict[Path, Exported] = field(default_factory=dict)

    @property
    def rules(self) -> list[DraftRule]:
        """The added rules that are switched on."""
        return [rule for rule in self.added_rules if rule not in self.added_rules_off]

    @property
    def assumed_trust(self) -> dict[str, Any]:
        """The trust options where none is given: as a home has them, or else all true."""
        if self.folder_trusted is not None or not self.terminal:
            return {}
        trust = dict.fromkeys(self.runtime.trust_options, True)
        if self.locations.home:
            trust |= self.runtime.trust_from_home
        return trust

    @property
    def start_options(self) -> dict[str, Any]:
        """The options that the runtime is started with. The others have their defaults."""
        return self.assumed_trust | self.options

    def copy(self, **changes: Any) -> "BenchState":
        """An independent copy, with some fields changed."""
        return BenchState(**_independent(vars(self) | changes))

    def as_opened(self) -> "BenchState":
        """A copy in which all that is on disk shows: no hook is added, and nothing is set aside."""
        return self.copy(drafts={}, exported={}, removed=set(), rules_off=set())

    def for_runtime(self, runtime: Runtime, drafts: Iterable[Draft]) -> "BenchState":
        """A copy with these hooks, and without what only the old runtime understands."""
        by_name = {draft.name: draft for draft in drafts}
        fresh = new_state(runtime, self.locations, self.folder_trusted)
        reset = {name: getattr(fresh, name) for name in OWN_TO_A_RUNTIME}
        off = self.off & by_name.keys()
        return self.copy(runtime=runtime, drafts=by_name, off=off, originals={}, left={}, **reset)

    def put_back(self, before: "BenchState", after: "BenchState") -> None:
        """Undo the removal that led from `before` to `after`, and keep what was changed since."""
        for name, draft in before.drafts.items():
            if name not in after.drafts and self.drafts.get(name, draft) != draft:
                raise WorkbenchError(f"There is a new hook called {name}. Rename or remove it.")
            if name not in self.drafts and after.drafts.get(name) != draft and draft.pack:
                self.used[draft.pack] = before.used.get(draft.pack, {})  # it was made from these
        for name, now in vars(self).items():
            setattr(self, name, _put_back(getattr(before, name), getattr(after, name), now))

    def entries(self, layer: str, folder: str) -> Iterator[tuple[Draft | None, Entry]]:
        """What was added to a layer's settings, given shell text for the scripts' folder."""
        if layer == self.runtime.default_layer:
            for name in self.packs:
                yield None, self.runtime.pack_entry(name)
        if not self.runtime.rule_files:
            for entry in self.rule_entries(layer):
                yield None, entry
        for draft in self.drafts.values():
            if draft.layer == layer:
                yield draft, draft.entry(self.runtime, folder)

    def rule_entries(self, layer: str) -> list[Entry]:
        """The rules that were added to a layer, for its settings or for its file of rules."""
        rules = [rule for rule in self.rules if rule.layer == layer]
        return [self.runtime.rule_entry(rule.behavior, rule.text) for rule in rules]


def new_state(
    runtime: Runtime, locations: Locations = SCRATCH, folder_trusted: bool | None = True
) -> BenchState:
    """The state of a bench to which nothing was added."""
    state = BenchState(runtime, locations, folder_trusted)
    if folder_trusted is not None:
        state.options = dict.fromkeys(runtime.trust_options, folder_trusted)
    return state


def _put_back(before: Any, after: Any, now: Any) -> Any:
    """One field of `BenchState.put_back`. What comes back takes its old position."""
    if before == after:
        return now
    if isinstance(now, set):
        return (now | (before - after)) - (after - before)
    if isinstance(now, list):
        return [item for item in dict.fromkeys(before + now) if item in now or item not in after]
    taken = [key for key in before if before[key] != after.get(key)]
    return {key: value for key, value in (before | now).items() if key in now or key in taken}


def _independent(value: Any) -> Any:
    """Copy the containers. What they hold, such as a draft or a user's judge, never changes."""
    if isinstance(value, dict):
        return {key: _independent(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_independent(item) for item in value]
    if isinstance(value, set):
        return set(value)
    return value
