"""The JSON that Codex accepts from a hook at each event. It ignores any other output whole."""

from workbench.formats.schema import FLAG, TEXT, FieldSpec, Schema
from workbench.runtimes.codex.tables import EVENTS, SPECIFIC

_ANY = FieldSpec((dict, list, str, float, bool))

_COMMON = {"continue": FLAG, "stopReason": TEXT, "suppressOutput": FLAG, "systemMessage": TEXT}
_BLOCKS = {"decision": FieldSpec(str, choices=("block",)), "reason": TEXT}
_PERMISSION_DECISION = {
    "behavior": FieldSpec(str, choices=("allow", "deny"), required=True),
    "message": TEXT,
    "interrupt": FLAG,
    "updatedInput": _ANY,
    "updatedPermissions": _ANY,
}


def _specific(**fields: FieldSpec) -> dict[str, FieldSpec]:
    # Case: failures/missing-event-name-voids-a-deny
    event_name = FieldSpec(str, choices=tuple(EVENTS), required=True)
    return {SPECIFIC: FieldSpec(dict, fields={"hookEventName": event_name, **fields})}


OUTPUT_SCHEMAS: dict[str, Schema] = {
    "SessionStart": _COMMON | _specific(additionalContext=TEXT),
    "SubagentStart": _COMMON | _specific(additionalContext=TEXT),
    "UserPromptSubmit": _COMMON | _BLOCKS | _specific(additionalContext=TEXT),
    "PreToolUse": {
        **_COMMON,
        "decision": FieldSpec(str, choices=("approve", "block")),
        "reason": TEXT,
        **_specific(
            additionalContext=TEXT,
            permissionDecision=FieldSpec(str, choices=("allow", "deny", "ask")),
            permissionDecisionReason=TEXT,
            updatedInput=_ANY,
        ),
    },
    "PermissionRequest": _COMMON | _specific(decision=FieldSpec(dict, fields=_PERMISSION_DECISION)),
    "PostToolUse": {
        **_COMMON,
        **_BLOCKS,
        **_specific(additionalContext=TEXT, updatedMCPToolOutput=_ANY),
    },
    "Stop": _COMMON | _BLOCKS,
    "SubagentStop": _COMMON | _BLOCKS,
    "PreCompact": _COMMON,
    "PostCompact": _COMMON,
    "Interrupt": {"systemMessage": TEXT},
}
"""An event that is not listed does not read its hooks' output at all."""
