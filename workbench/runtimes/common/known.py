"""The rows of a runtime's table of known settings, and what follows from the table.

A runtime sets `Runtime.known` to a `KnownSettings`, from which its page is made. Its loader then:

    settings.findings += unknown_keys(TITLE, RELEASE, table, source, document)   # for each file
    settings.unknowns += unmodelled_keys(table, documents)
    settings.unknowns += unmodelled_variables(table, setup.env)
    settings.unknowns.append(unmodelled_file(table, name, where))                # if it is there

Each of `settings.unknowns` becomes a finding, and makes the steps that it could change unknown.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from workbench.engine.findings import Finding, Where, unknown_key
from workbench.engine.known import Known, KnownSettings
from workbench.engine.settings import Source
from workbench.engine.unknowns import Reach, Unknown, any_step
from workbench.errors import nearest
from workbench.formats.json_text import Pointer
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.loading import COMMENT_PREFIXES

Document = tuple[Source, Mapping[str, Any]]

ENVIRONMENT = Where("the environment")

# People describe a file with the keys of a package's manifest, and expect nothing of them.
_DESCRIBING = (
    *("name", "version", "description", "comment", "keywords"),
    *("author", "license", "homepage", "repository"),
)


def applied(
    accepts: FieldSpec | None = None, effect: str = "", layers: tuple[str, ...] = ()
) -> Known:
    """The workbench does with it what the runtime does."""
    return Known("applied", accepts, effect, layers=layers)


def without_bearing(accepts: FieldSpec | None = None) -> Known:
    """No value that the runtime accepts changes a verdict."""
    return Known("without bearing", accepts)


def all_without_bearing(accepts: FieldSpec | None, names: str, under: str = "") -> dict[str, Known]:
    """A row for each of the names, which white space separates. `under` is their section's path."""
    prefix = f"{under}." if under else ""
    return {prefix + name: without_bearing(accepts) for name in names.split()}


def not_modelled(
    accepts: FieldSpec | None,
    effect: str,
    could_change: Reach = any_step,
    *,
    when: Callable[[Any], bool] = bool,
    layers: tuple[str, ...] = (),
) -> Known:
    """It can change a verdict, and the workbench cannot say how."""
    return Known("not modelled", accepts, effect, could_change, when, layers)


def unknown_keys(
    title: str, release: str, table: KnownSettings, source: Source, document: Mapping[str, Any]
) -> Iterator[Finding]:
    """A note for each key of a document that is not in the table."""
    paths = [tuple(path.split(".")) for path in table.keys]
    for pointer, known_there in _not_listed(document, paths, ()):
        if pointer[-1] in _DESCRIBING:
            continue
        message = (
            f"{title} {release} does not know the key {json.dumps(_dotted(pointer))}. "
            "If a later release does, its effect is missing from every result."
        )
        fix = "Remove it, or see what your release does with `workbench verify`."
        if meant := nearest(str(pointer[-1]), known_there, cutoff=0.8):
            fix = f'Change it to "{meant}", if that was meant.'
        yield unknown_key(message, fix, source.where(pointer))


def _not_listed(
    value: object, paths: list[tuple[str, ...]], at: Pointer
) -> Iterator[tuple[Pointer, Collection[str]]]:
    """Each key in `value` with which none of `paths` starts, and the names that they start with."""
    if not paths or not isinstance(value, Mapping):
        return
    names = {path[0] for path in paths}
    for key, item in value.items():
        if key in names or "*" in names:
            below = [path[1:] for path in paths if path[0] in (key, "*") and path[1:]]
            yield from _not_listed(item, below, (*at, key))
        elif not str(key).startswith(COMMENT_PREFIXES):
            yield (*at, key), sorted(names)


def unmodelled_keys(table: KnownSettings, documents: Iterable[Document]) -> Iterator[Unknown]:
    """The keys that are not modelled, and switched on. A later document's value wins."""
    unmodelled = {path: row for path, row in table.keys.items() if row.status == "not modelled"}
    standing: dict[Pointer, tuple[Known, Source, Any]] = {}
    for source, document in documents:
        for path, row in unmodelled.items():
            if row.layers and source.layer not in row.layers:
                continue
            for pointer, value in values_at(document, path.split("."), ()):
                # Lists and objects of several layers add up, so an empty one takes nothing back.
                if value not in ([], {}) or pointer not in standing:
                    standing[pointer] = row, source, value
    for pointer, (row, source, value) in standing.items():
        if row.when(value):
            yield _unknown("The setting", _dotted(pointer), row, source.where(pointer))


def values_at(value: Any, path: list[str], at: Pointer) -> Iterator[tuple[Pointer, Any]]:
    """Each value at a key's path, in which `*` stands for any name, with its place."""
    if not path:
        yield at, value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if path[0] in (key, "*"):
                yield from values_at(item, path[1:], (*at, key))


def unmodelled_variables(
    table: KnownSettings, variables: Mapping[str, str], where: Where = ENVIRONMENT
) -> Iterator[Unknown]:
    """The variables that are not modelled, and switched on."""
    for name, value in variables.items():
        row = table.variables.get(name)
        if row and row.status == "not modelled" and row.when(value):
            yield _unknown("The variable", name, row, where)


def unmodelled_key(table: KnownSettings, key: str, where: Where) -> Unknown:
    """The cause for a key that is not modelled, where the loader knows that it is in use."""
    return _unknown("The setting", key, table.keys[key], where)


def unmodelled_file(table: KnownSettings, name: str, where: Where) -> Unknown:
    """The cause for a file that is not modelled, which the loader has found."""
    return _unknown("The file", name, table.files[name], where)


def _unknown(noun: str, name: str, row: Known, where: Where) -> Unknown:
    why = f"{noun} `{name}` is not modelled. It {row.effect}."
    return Unknown(name, why, where, row.could_change)


def _dotted(pointer: Pointer) -> str:
    return ".".join(map(str, pointer))
