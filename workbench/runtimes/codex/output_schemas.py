"""The JSON that Codex accepts from a hook at each event. It ignores any other output whole."""

from workbench.formats.schema import FieldSpec, Schema
from workbench.runtimes.codex.tables import EVENTS, SPECIFIC

_TEXT = FieldSpec(str)
_FLAG = FieldSpec(bool)
_ANY = FieldSpec((dict, list, str, float, bool))

_COMMON = {"continue": _FLAG, "stopReason": _TEXT, "suppressOutput": _FLAG, "systemMessage": _TEXT}
_BLOCKS = {"decision": FieldSpec(str, choices=("block",)), "reason": _TEXT}
_PERMISSION_DECISION = {
    "behavior": FieldSpec(str, choices=("allow", "deny"), required=True),
    "message": _TEXT,
    "interrupt": _FLAG,
    "updatedInput": _ANY,
    "updatedPermissions": _ANY,
}


def _specific(**fields: FieldSpec) -> dict[str, FieldSpec]:
    # Case: failures/missing-event-name-voids-a-deny
    event_name = FieldSpec(str, choices=tuple(EVENTS), required=True)
    return {SPECIFIC: FieldSpec(dict, fields={"hookEventName": event_name, **fields})}


OUTPUT_SCHEMAS: dict[str, Schema] = {
    "SessionStart": _COMMON | _specific(additionalContext=_TEXT),
    "SubagentStart": _COMMON | _specific(additionalContext=_TEXT),
    "UserPromptSubmit": _COMMON | _BLOCKS | _specific(additionalContext=_TEXT),
    "PreToolUse": {
        **_COMMON,
        "decision": FieldSpec(str, choices=("approve", "block")),
        "reason": _TEXT,
        **_specific(
            additionalContext=_TEXT,
            permissionDecision=FieldSpec(str, choices=("allow", "deny", "ask")),
            permissionDecisionReason=_TEXT,
            updatedInput=_ANY,
        ),
    },
    "PermissionRequest": _COMMON | _specific(decision=FieldSpec(dict, fields=_PERMISSION_DECISION)),
    "PostToolUse": {
        **_COMMON,
        **_BLOCKS,
        **_specific(additionalContext=_TEXT, updatedMCPToolOutput=_ANY),
    },
    "Stop": _COMMON | _BLOCKS,
    "SubagentStop": _COMMON | _BLOCKS,
    "PreCompact": _COMMON,
    "PostCompact": _COMMON,
    "Interrupt": {"systemMessage": _TEXT},
}
"""An event that is not listed does not read its hooks' output at all."""
