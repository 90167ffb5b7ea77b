"""A suite, as every command takes it, and its file, in YAML or JSON."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench import runtimes
from workbench.analysis.expectations import (
    ACCEPTED,
    ROW_KEYS,
    Expectation,
    as_expectation,
    expect,
    simplest,
)
from workbench.analysis.transcripts import Transcripts
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Step, rebased
from workbench.errors import WorkbenchError, nearest, unknown
from workbench.formats.documents import Node, read_document
from workbench.workspace import Workspace
from workbench.workspace.options import check_option
from workbench.workspace.scenario import (
    BENCH_KEYS,
    apply_keys,
    bench_from,
    project_in,
    step_from,
    written,
)
from workbench.workspace.state import BenchState, Sandbox

Wanted = Mapping[str, Sequence[Step | Expectation]]
"""A suite's rows, by the list that they stand in."""

KEYS = tuple(ACCEPTED)

PLAIN = "calls"
"""Beside those lists: calls that were given with no verdict to get."""

SUFFIXES = (".yaml", ".yml", ".json")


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
        if self.transcripts:
            yield from ((PLAIN, Expectation(call)) for call in self.transcripts.calls())

    def rows_on(self, runtime: str) -> Iterator[tuple[str, Expectation]]:
        """As `rows`, with what each wants on this runtime."""
        return filter(None, (row.on(runtime, key) for key, row in self.rows()))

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


def read_suites(
    path: Path, sandbox: Sandbox, only: str | None = None
) -> Iterator[tuple[Workspace, Suite]]:
    """A suite and its bench, on each runtime that its file names or else that its project has."""
    fields = _fields(path)
    project = project_in(fields, path.parent)
    chosen = [runtimes.get(only, "--runtime")] if only else _named(fields)
    try:
        chosen = chosen or runtimes.detect_all(project)
    except WorkbenchError as error:
        raise WorkbenchError(str(error).replace("runtime=", 'the key "runtime"')) from None
    for runtime in chosen:
        suite = _suite(path, fields, runtime)
        folders = {key: node for key, node in fields.items() if key == "project"}
        state = bench_from(folders, path.parent, runtime, sandbox, terminal=True)
        _start(state, fields, path, runtime)
        yield Workspace(state), suite


def read_suite_for(path: Path, runtime: Runtime) -> Suite:
    """A suite for another bench, which takes the place of its `project` and its `runtime`."""
    fields = _fields(path)
    suite = _suite(path, fields, runtime)
    return replace(suite, setup=lambda state: _start(state, fields, path, runtime))


def _named(fields: dict[str, Node]) -> list[Runtime]:
    if "runtime" not in fields:
        return []
    return [runtimes.get(node.value, node.place) for node in _as_list(fields["runtime"])]


def _as_list(node: Node) -> list[Node]:
    """One value on its own is a list of one."""
    return node.items() if isinstance(node.value, list) else [node]


def _start(state: BenchState, fields: dict[str, Node], path: Path, read_for: Runtime) -> None:
    """Apply a suite's keys. A runtime takes the options that it has, and those under its name."""
    keys = dict(fields)
    options = keys.pop("options", None)
    apply_keys(state, keys, path.parent)
    if options is None:
        return
    served = _named(fields) or [read_for, *_detected(fields, path)]
    given = options.fields()
    shared = {
        name: node.value
        for name, node in given.items()
        if name not in runtimes.NAMES and _is_for(state.runtime, served, name, node.value)
    }
    for node in (options._replace(value=shared), given.get(state.runtime.name)):
        if node is not None:
            apply_keys(state, {"options": node}, path.parent)


def _detected(fields: dict[str, Node], path: Path) -> list[Runtime]:
    with suppress(WorkbenchError):  # a bench brings its own project
        return runtimes.detect_all(project_in(fields, path.parent))
    return []


def _is_for(runtime: Runtime, served: list[Runtime], name: str, value: object) -> bool:
    """An option that fits none of a suite's runtimes is kept, so that it gets its error."""
    fitting = []
    for each in served:
        with suppress(WorkbenchError):
            check_option(each, name, value)
            fitting.append(each)
    return runtime in (fitting or served)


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
        wanted[key] = [row_from(item, runtime) for item in _as_list(node)]
    return wanted


def row_from(node: Node, runtime: Runtime) -> Step | Expectation:
    if not isinstance(node.value, dict):
        return step_from(node, runtime)
    step_keys = {key: value for key, value in node.value.items() if key not in ROW_KEYS}
    for key in step_keys:
        # `step_from` would suggest only a step's keys. The cutoff keeps `read` from `reason`.
        if nearest(key, ROW_KEYS, cutoff=0.7):
            raise unknown("key", key, ROW_KEYS, node.child(key).place)
    given: dict[str, Any] = {key: node.value[key] for key in ROW_KEYS if key in node.value}
    # An empty `by:` is an error, since it would quietly check nothing.
    for key in given.keys() & {"by", "reason", "known_gap"}:
        node.child(key).expect(str)
    if "files" in given:
        files = node.child("files")
        given["files"] = {str(path): _content(files.child(path)) for path in files.expect(dict)}
    if "runtimes" in given and node.child("runtimes").expect(dict).get(runtime.name) == "skip":
        event = str(step_keys.get("event"))  # it may be one that only another runtime has
        runtime = next((each for each in runtimes.every() if event in each.events), runtime)
    step = step_from(node._replace(value=step_keys), runtime)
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
    from workbench.formats.yaml_text import cut_commands  # slow to import

    return cut_commands(path.read_text("utf-8-sig"), str(path))


def written_row(row: Expectation, project: Path) -> str | dict[str, Any]:
    # The project will lie elsewhere when the suite runs again.
    step = written(rebased(row.step, f"{project}/", "./"))
    more = {key: getattr(row, key) for key in ROW_KEYS if getattr(row, key)}
    if row.changed and not any(row.changed.values()):
        more["changed"] = list(row.changed)
    if not more:
        return step
    if isinstance(step, str):
        step = {"bash": step}
    return step | more
