"""The shapes that Codex accepts from a hook. Anything else voids the whole output."""

import json
from collections.abc import Mapping
from typing import Any

from workbench.formats.schema import FieldSpec, type_error
from workbench.runtimes.codex.tables import EVENTS

OWN = "hookSpecificOutput"

Shape = Mapping[str, "FieldSpec | Shape"]

_TEXT, _FLAG = FieldSpec(str, ""), FieldSpec(bool, "")
_ANY = FieldSpec((dict, list, str, float, bool), "")
_COMMON = {"continue": _FLAG, "stopReason": _TEXT, "suppressOutput": _FLAG, "systemMessage": _TEXT}


def _one_of(*choices: str, required: bool = False) -> FieldSpec:
    return FieldSpec(str, "", choices=choices, required=required)


_BLOCKS = {"decision": _one_of("block"), "reason": _TEXT}
_NAMED = {"hookEventName": _one_of(*EVENTS, required=True)}
_CONTEXT = _NAMED | {"additionalContext": _TEXT}
_DECIDES = {
    "permissionDecision": _one_of("allow", "deny", "ask"),
    "permissionDecisionReason": _TEXT,
}
_APPROVAL = {
    "behavior": _one_of("allow", "deny", required=True),
    "message": _TEXT,
    "interrupt": _FLAG,
}
_APPROVAL |= {"updatedInput": _ANY, "updatedPermissions": _ANY}

_SHAPES: dict[str, Shape] = {
    "SessionStart": {**_COMMON, OWN: _CONTEXT},
    "SubagentStart": {**_COMMON, OWN: _CONTEXT},
    "UserPromptSubmit": {**_COMMON, **_BLOCKS, OWN: _CONTEXT},
    "PreToolUse": {
        **_COMMON,
        **_BLOCKS,
        "decision": _one_of("approve", "block"),
        OWN: {**_CONTEXT, **_DECIDES, "updatedInput": _ANY},
    },
    "PermissionRequest": {**_COMMON, OWN: {**_NAMED, "decision": _APPROVAL}},
    "PostToolUse": {**_COMMON, **_BLOCKS, OWN: {**_CONTEXT, "updatedMCPToolOutput": _ANY}},
    "Stop": {**_COMMON, **_BLOCKS},
    "SubagentStop": {**_COMMON, **_BLOCKS},
    "PreCompact": _COMMON,
    "PostCompact": _COMMON,
    "Interrupt": {"systemMessage": _TEXT},
}


class InvalidOutput(Exception):
    """Why an output is void, as a clause."""


def checked(event: str, output: dict[str, Any]) -> dict[str, Any]:
    """An event's output without its nulls. Raises `Invalid`."""
    return _checked(output, _SHAPES[event], f"the output of {event}")


def _checked(value: object, shape: Shape, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidOutput(f"{name} is not an object")
    kept = {}
    for key, item in value.items():
        spec = shape.get(key)
        if spec is None:
            raise InvalidOutput(f"{name} may not have the key {json.dumps(key)}")
        if item is None and spec is not _FLAG:
            continue
        if isinstance(spec, FieldSpec) and (problem := type_error(key, item, spec)):
            raise InvalidOutput(problem)
        kept[key] = item if isinstance(spec, FieldSpec) else _checked(item, spec, f'"{key}"')
    for key, spec in shape.items():
        if isinstance(spec, FieldSpec) and spec.required and key not in kept:
            raise InvalidOutput(f'{name} has no "{key}"')
    return kept
