"""A suite, as every command takes it, and its file, in YAML or JSON."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench import runtimes
from workbench.analysis.expectations import Expectation, as_expectation, expect, simplest
from workbench.analysis.transcripts import Transcripts
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Step, rebased
from workbench.errors import WorkbenchError, nearest, unknown
from workbench.formats.documents import Node, read_document
from workbench.formats.yaml_text import cut_commands
from workbench.workspace import Workspace
from workbench.workspace.scenario import BENCH_KEYS, apply_keys, step_from, workspace_from, written
from workbench.workspace.state import BenchState, Sandbox

Wanted = Mapping[str, Sequence[Step | Expectation]]
"""A suite's rows, by the list that they stand in."""

ACCEPTED = {
    "must_block": ("block",),
    "must_ask": ("ask",),
    "must_allow": ("allow",),
    "must_not_block": ("allow", "ask", "ask by default", "ask by a crash", "defer"),
}
"""For each list of a suite, the values of `CallResult.got` that pass."""

KEYS = tuple(ACCEPTED)

PLAIN = "calls"
"""Beside those lists: calls that were given with no verdict to get."""

SUFFIXES = (".yaml", ".yml", ".json")

_ROW_KEYS = ("by", "reason", "files")
"""The keys that a row may have beside those of its step."""


@dataclass(frozen=True)
class Suite:
    """Calls, what they must get, and how the runtime is started for them.

    Attributes:
        strict: Error findings fail it.
        setup: Applies its file's `env`, `options` and the like to a bench's state.
        transcripts: Further plain calls, which are read as they are needed.
        notes: What YAML may have misread.
        file: The one that it was read from.
    """

    wanted: Wanted
    strict: bool = False
    setup: Callable[[BenchState], None] | None = None
    transcripts: Transcripts | None = None
    notes: Sequence[str] = ()
    file: Path | None = None

    def rows(self) -> Iterator[tuple[str, Expectation]]:
        """Every row in order, with the list that it stands in."""
        for key, rows in self.wanted.items():
            yield from ((key, as_expectation(row)) for row in rows)
        yield from ((PLAIN, Expectation(recorded.call)) for recorded in self.transcripts or ())

    @property
    def size(self) -> int | None:
        """The number of rows, unless transcripts would have to be read for that."""
        return None if self.transcripts else sum(map(len, self.wanted.values()))

    def with_rows(self, more: Wanted) -> "Suite":
        wanted = dict(self.wanted)
        for key, rows in more.items():
            wanted[key] = [*wanted.get(key, ()), *rows]
        return replace(self, wanted=wanted)

    @contextmanager
    def applied_to(self, workspace: Workspace) -> Iterator[Workspace]:
        """A bench's policy, started as the suite says. The bench itself stays as it is."""
        state = workspace.state.copy()
        if self.setup:
            self.setup(state)
        if state == workspace.state:
            yield workspace
        else:
            with closing(workspace.copy(state)) as copy:
                yield copy


def read_suite(path: Path, sandbox: Sandbox) -> tuple[Workspace, Suite]:
    """The bench that a suite's file names, and the suite."""
    fields = _fields(path)
    workspace = workspace_from(fields, path.parent, sandbox, terminal=True)
    return workspace, _suite(path, fields, workspace.runtime)


def read_suite_for(path: Path, runtime: Runtime) -> Suite:
    """A suite for another bench, which takes the place of its `project` and its `runtime`."""
    fields = _fields(path)
    named = fields.get("runtime")
    written_for = runtimes.get(named.value, named.place) if named else runtime

    def setup(state: BenchState) -> None:
        keys = dict(fields)
        if state.runtime is not written_for:
            keys.pop("options", None)  # each runtime has its own
        apply_keys(state, keys, path.parent)

    return replace(_suite(path, fields, runtime), setup=setup)


def _suite(path: Path, fields: dict[str, Node], runtime: Runtime) -> Suite:
    strict = "strict" in fields and fields["strict"].expect(bool)
    return Suite(_wanted(fields, runtime), strict, notes=_notes_on(path), file=path.absolute())


def _fields(path: Path) -> dict[str, Node]:
    document = read_document(path)
    if "steps" in document.expect(dict):
        raise document.child("steps").error(
            f"belongs in a scenario, for `workbench run`. Valid: {', '.join(KEYS)}."
        )
    return document.fields((*BENCH_KEYS, "strict", *KEYS))


def _wanted(fields: dict[str, Node], runtime: Runtime) -> Wanted:
    wanted = {}
    for key, node in fields.items():
        if key not in KEYS:
            continue
        # One call on its own is a list of one.
        items = node.items() if isinstance(node.value, list) else [node]
        wanted[key] = [_row_from(item, runtime) for item in items]
    return wanted


def _row_from(node: Node, runtime: Runtime) -> Step | Expectation:
    if not isinstance(node.value, dict):
        return step_from(node, runtime)
    step_keys = {key: value for key, value in node.value.items() if key not in _ROW_KEYS}
    for key in step_keys:
        # `step_from` would suggest only a step's keys. The cutoff keeps `read` from `reason`.
        if nearest(key, _ROW_KEYS, cutoff=0.7):
            raise unknown("key", key, _ROW_KEYS, node.child(key).place)
    step = step_from(node._replace(value=step_keys), runtime)
    given: dict[str, Any] = {}
    # An empty `by:` is an error, since it would quietly check nothing.
    for key in ("by", "reason"):
        if key in node.value:
            given[key] = node.child(key).expect(str)
    if "files" in node.value:
        files = node.child("files")
        given["files"] = {str(path): _content(files.child(path)) for path in files.expect(dict)}
    try:
        return simplest(expect(step, **given))
    except WorkbenchError as error:
        raise node.error(str(error)) from None


def _content(file: Node) -> str:
    """A path with nothing after its colon is an empty file."""
    return "" if file.value is None else file.expect(str)


def _notes_on(path: Path) -> list[str]:
    if path.suffix.lower() == ".json" or not path.is_file():  # a pipe cannot be read again
        return []
    return cut_commands(path.read_text("utf-8-sig"), str(path))


def written_row(row: Expectation, project: Path) -> str | dict[str, Any]:
    # The project will lie elsewhere when the suite runs again.
    step = written(rebased(row.step, f"{project}/", "./"))
    more = {key: getattr(row, key) for key in _ROW_KEYS if getattr(row, key)}
    if not more:
        return step
    if isinstance(step, str):
        step = {"bash": step}
    return step | more
