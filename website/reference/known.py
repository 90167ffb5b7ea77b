"""The part of a runtime's page that lists the keys, variables and files that its release knows."""

import json
from collections.abc import Mapping

from website.reference.markdown import code, codes, prose, table
from workbench.engine.known import Known, KnownSettings
from workbench.formats.schema import FieldSpec, kind_names

_INTRODUCTION = (
    "What is *applied* acts here as it does in the runtime. What is *without bearing* changes no "
    "verdict. What is *not modelled* makes the verdict of each step that it could change "
    "[unknown](../reference/glossary.md#unknown). A key that is not listed gets a note."
)


def known_settings(known: KnownSettings | None) -> list[str]:
    if known is None:
        return []
    return [
        "## Settings that this release knows",
        _INTRODUCTION,
        *_tables("Key", known.keys),
        *_tables("Variable", known.variables),
        *_tables("File", known.files),
    ]


def _tables(noun: str, rows: Mapping[str, Known]) -> list[str]:
    """A table of what has a bearing, and the rest in groups that accept the same values."""
    bearing = []
    by_values: dict[str, list[str]] = {}
    for name, row in rows.items():
        if row.status == "without bearing":
            by_values.setdefault(_accepted(row.accepts), []).append(name)
        else:
            effect = prose(f"It {row.effect}.") if row.effect else ""
            bearing.append((code(name), row.status, _accepted(row.accepts), effect))
    tables = []
    if bearing:
        tables.append(table((noun, "Here it is", "Accepts", "Effect"), bearing))
    if by_values:
        groups = [(codes(names), values) for values, names in by_values.items()]
        tables.append(table((f"{noun}s without bearing", "Accepts"), groups))
    return tables


def _accepted(spec: FieldSpec | None) -> str:
    if spec is None:
        return "anything"
    if spec.choices:
        return codes(json.dumps(choice) for choice in spec.choices)
    if spec.limit:
        return prose(spec.limit.words)
    words = kind_names(spec.kind)
    if spec.items:
        words += f" of {kind_names(spec.items)}"
    if spec.each:
        words += f", each {_accepted(spec.each)}"
    if required := [name for name, field in (spec.fields or {}).items() if field.required]:
        words += f" with {codes(required)}"
    return words
