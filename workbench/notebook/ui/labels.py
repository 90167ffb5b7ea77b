"""Short labels for tests, in which different tests differ."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.analysis.call_results import describe
from workbench.analysis.expectations import Expectation
from workbench.analysis.suite_files import written_row
from workbench.engine.edits import common_start
from workbench.engine.steps import Event, rebased
from workbench.views.plain import line

_LENGTH = 80
_VALUE_LENGTH = 40
_LEAD_IN = 12  # how much of what two values have in common is shown before they differ


def labels_of(rows: list[Expectation], project: Path) -> list[str]:
    """Each row's step in words. Where two read alike, the fields that tell them apart follow."""
    short = [_short(row, project) for row in rows]
    fields = [dict(_leaves(written_row(row, project))) for row in rows]
    labels = []
    for label, own in zip(short, fields, strict=True):
        alike = [each for other, each in zip(short, fields, strict=True) if other == label]
        labels.append(" · ".join([label, *_differences(own, alike)]))
    return labels


def _short(row: Expectation, project: Path) -> str:
    if isinstance(row.step, Event):
        return row.step.name  # its payload starts alike in every test
    return line(describe(rebased(row.step, f"{project}/", "")), _LENGTH)


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(item, (*path, str(key)))
    else:
        yield path or ("bash",), json.dumps(value, ensure_ascii=False, default=str)


def _differences(
    own: dict[tuple[str, ...], str], alike: list[dict[tuple[str, ...], str]]
) -> Iterator[str]:
    for path, value in own.items():
        others = [each.get(path, "") for each in alike if each.get(path) != value]
        if others:
            shared = max(common_start(value, other) for other in others)
            start = shared - _LEAD_IN if shared > _VALUE_LENGTH - _LEAD_IN else 0
            yield f"{path[-1]}: {'…' if start else ''}{line(value[start:], _VALUE_LENGTH)}"
