"""Checking a pack's settings when they are given, so that no hook meets a bad one later."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from workbench.errors import WorkbenchError, unknown
from workbench.formats.schema import FieldSpec, Schema, first_problem
from workbench.packs.table import LONGEST_TIMEOUT, Pack

_RULE: Schema = {
    "name": FieldSpec(str, required=True),
    "text": FieldSpec(str, required=True),
    "files": FieldSpec(str),
    "exclude": FieldSpec(str),
    "pattern": FieldSpec((str, list), items=str),
    "when": FieldSpec(str),
}
"""One of the `rules` of the pack rule-injection."""
_MOMENTS = ("start", "write", "finish")


def complete_settings(pack: Pack, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the given settings, and add the defaults of the others. None means the default."""
    try:
        values: dict[str, Any] = json.loads(json.dumps(dict(given), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise WorkbenchError(f"{pack.name}: its settings must be JSON values: {error}") from None
    values = {key: value for key, value in values.items() if value is not None}

    _check_schema(values, pack.settings, "setting", pack.name)
    for key, value in values.items():
        _check_range(key, value, pack.name)
    for command in values.get("formatters", {}).values():
        _check_formatter(command, pack.name)
    for number, rule in enumerate(values.get("rules", []), 1):
        _check_rule(rule, f"{pack.name}, rule {number}")
    return {key: spec.default for key, spec in pack.settings.items()} | values


def _check_schema(values: dict[str, Any], schema: Schema, key_noun: str, place: str) -> None:
    problem = first_problem(values, schema, closed=True)
    if problem is None:
        return
    if problem.kind == "unknown":
        raise unknown(key_noun, problem.key, schema, place)
    raise WorkbenchError(f"{place}: {problem.text}.")


def _check_range(key: str, value: Any, place: str) -> None:
    """What a schema cannot say: numbers have an upper limit, and no text is empty."""
    if isinstance(value, int | float) and value >= LONGEST_TIMEOUT:
        raise WorkbenchError(f'{place}: "{key}" must be above 0 and below {LONGEST_TIMEOUT}.')
    if isinstance(value, dict):
        items = list(value.values())
    elif isinstance(value, list):
        items = value
    else:
        items = [value]
    if any(isinstance(item, str) and not item.strip() for item in items):
        raise WorkbenchError(f'{place}: "{key}" takes text that is not empty.')


def _check_formatter(command: str, place: str) -> None:
    try:
        shlex.split(command)
    except ValueError as error:
        message = f"{place}: the formatter {command!r} cannot be read: {error}."
        raise WorkbenchError(message) from None


def _check_rule(rule: Any, place: str) -> None:
    if not isinstance(rule, dict) or "name" not in rule or "text" not in rule:
        raise WorkbenchError(f'{place}: a rule is a dict with "name" and "text".')
    _check_schema(rule, _RULE, "key", place)
    if "when" in rule and rule["when"] not in _MOMENTS:
        raise unknown("moment", rule["when"], _MOMENTS, place)
    patterns = rule.get("pattern", [])
    if isinstance(patterns, str):
        patterns = [patterns]
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            message = f"{place}: {pattern!r} is not a regular expression: {error}."
            raise WorkbenchError(message) from None
