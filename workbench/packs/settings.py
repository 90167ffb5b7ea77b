"""Checking a pack's settings when they are given, so that no hook meets a bad one later."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from workbench.errors import WorkbenchError, unknown
from workbench.formats.schema import Schema, first_problem
from workbench.packs.table import LONGEST_TIMEOUT, STARTER_COMMANDS, Pack

_MOMENTS = ("start", "write", "finish")
_NEEDS_ONE_OF = {
    "block-commands": ("deny", "ask", "rules"),
    "protect-secrets": ("files", "rules", "credentials", "keys", "patterns"),
}


def complete_settings(pack: Pack, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the given settings, and add the defaults of the others. None means the default."""
    try:
        values: dict[str, Any] = json.loads(json.dumps(dict(given), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise WorkbenchError(f"{pack.name}: its settings must be JSON values: {error}") from None
    values = _without_blanks(values)
    if pack.name == "block-commands" and not values.keys() & {"deny", "ask", "rules"}:
        values |= STARTER_COMMANDS

    _check_schema(values, pack.settings, "setting", pack.name)
    for key, value in values.items():
        _check_range(key, value, pack.name)
    _check_texts(values, pack.name)
    if "rules" in values:
        values["rules"] = [
            _checked_rule(rule, pack.rule, f"{pack.name}, rule {number}")
            for number, rule in enumerate(values["rules"], 1)
        ]
    complete = {key: spec.default for key, spec in pack.settings.items()} | values

    needed = _NEEDS_ONE_OF.get(pack.name)
    if needed and not any(complete[key] for key in needed):
        raise WorkbenchError(f"{pack.name} would do nothing. Set one of: {', '.join(needed)}.")
    return complete


def _without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    """Leave out what is None, and a reason that was left empty, as in a form."""
    return {
        key: value
        for key, value in values.items()
        if value is not None and (key != "reason" or str(value).strip())
    }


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


def _checked_rule(rule: Any, schema: Schema, place: str) -> dict[str, Any]:
    required = [key for key, spec in schema.items() if spec.required]
    if not isinstance(rule, dict) or any(rule.get(key) in (None, []) for key in required):
        keys = " and ".join(f'"{key}"' for key in required)
        raise WorkbenchError(f"{place}: a rule is a dict with {keys}.")
    values = _without_blanks(rule)
    _check_schema(values, schema, "key", place)
    if "when" in values and values["when"] not in _MOMENTS:
        raise unknown("moment", values["when"], _MOMENTS, place)
    for key in required:
        if isinstance(values[key], list):
            _check_range(key, values[key], place)
    _check_texts(values, place)
    return values


def _check_texts(values: dict[str, Any], place: str) -> None:
    """Check the texts that a script will parse: command lines and regular expressions."""
    for formatter in values.get("formatters", {}).values():
        _words(formatter, "formatter", place)
    for key in ("deny", "ask", "commands"):
        for command in values.get(key, []):
            _check_command(command, place)
    patterns = values.get("pattern") or values.get("patterns") or []
    if isinstance(patterns, str):
        patterns = [patterns]
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            message = f"{place}: {pattern!r} is not a regular expression: {error}."
            raise WorkbenchError(message) from None


def _words(command: str, noun: str, place: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise WorkbenchError(f"{place}: the {noun} {command!r} cannot be read: {error}.") from None


def _check_command(command: str, place: str) -> None:
    """Refuse what could never match, such as a pipeline or the permission rule `Bash(rm *)`."""
    program = _words(command, "command", place)[0]
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\\.""", "", command.strip())
    if re.search(r"[|&;<>()`\n]|, ", unquoted) or not re.fullmatch(r"[^-=][^=]*", program):
        raise WorkbenchError(
            f"{place}: {command!r} is not one plain command. Give a program with any subcommands "
            "and options, such as 'npm publish' or 'rm -rf', and each command by itself."
        )
