"""Checking a pack's settings when they are given, so that no hook meets a bad one later."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from workbench.errors import WorkbenchError, unknown
from workbench.formats.schema import type_error
from workbench.packs.table import Pack

_RULE_KEYS = ("name", "text", "files", "exclude", "pattern", "when")
_MOMENTS = ("start", "write", "finish")


def checked(pack: Pack, given: Mapping[str, Any]) -> dict[str, Any]:
    """All of a pack's settings, as JSON values."""
    try:
        values: dict[str, Any] = json.loads(json.dumps(dict(given), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise WorkbenchError(f"{pack.name}: its settings must be JSON values: {error}") from None
    values = {key: value for key, value in values.items() if value is not None}
    for key, value in values.items():
        if key not in pack.settings:
            raise unknown("setting", key, pack.settings, pack.name)
        if problem := type_error(key, value, pack.settings[key]) or _problem(key, value, pack.name):
            raise WorkbenchError(f"{pack.name}: {problem}.")
    return {key: spec.default for key, spec in pack.settings.items()} | values


def _problem(key: str, value: Any, pack: str) -> str:
    if key == "rules":
        for number, rule in enumerate(value, 1):
            _check_rule(rule, f"{pack}, rule {number}")
        return ""
    if isinstance(value, int | float):
        return "" if 0 < value < 600 else f'"{key}" must be above 0 and below 600'
    texts = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    )
    if not all(isinstance(text, str) and text.strip() for text in texts):
        return f'"{key}" takes text that is not empty'
    try:
        for line in texts if key == "formatters" else ():
            shlex.split(line)
    except ValueError as error:
        return f"the formatter {line!r} cannot be read: {error}"
    return ""


def _check_rule(rule: Any, place: str) -> None:
    if not isinstance(rule, dict) or not {"name", "text"} <= rule.keys():
        raise WorkbenchError(f'{place}: a rule is a dict with "name" and "text".')
    for key, value in rule.items():
        if key not in _RULE_KEYS:
            raise unknown("key", key, _RULE_KEYS, place)
        texts = value if key == "pattern" and isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise WorkbenchError(f'{place}: "{key}" must be text, not {value!r}.')
        if key == "when" and value not in _MOMENTS:
            raise unknown("moment", value, _MOMENTS, place)
        for pattern in texts if key == "pattern" else ():
            try:
                re.compile(pattern)
            except re.error as error:
                raise WorkbenchError(
                    f"{place}: {pattern!r} is not a regular expression: {error}."
                ) from None
