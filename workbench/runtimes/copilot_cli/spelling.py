"""Copilot CLI's own names for tools and payload keys, and those that PascalCase events use."""

import re
from collections.abc import Mapping
from typing import Any

from workbench.engine.tables import EventSpec

_CLAUDE_TOOLS = {
    "bash": "Bash",
    "powershell": "Bash",
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "apply_patch": "Edit",
    "str_replace_editor": "Edit",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "ask_user": "AskUserQuestion",
    "update_todo": "TodoWrite",
    "task": "Agent",
}
_IRREGULAR_KEYS = {"toolArgs": "tool_input", "response": "last_assistant_message"}
_AGENT_KEYS = ("agentId", "agentType", "parentAgentId")
"""The keys that are renamed even where a PascalCase event keeps the native payload."""


def claude_tool(name: str) -> str:
    """Claude Code's name for a tool, if it has one."""
    return _CLAUDE_TOOLS.get(name, name)


def native_tool(name: str) -> str:
    """The main tool that has this name in Claude Code. Any other name stays as it is."""
    for native, claude in _CLAUDE_TOOLS.items():
        if claude == name:
            return native
    return name


def claude_fields(fields: Mapping[str, Any], *, keeps_payload: bool) -> dict[str, Any]:
    """Native fields, as the hook of a PascalCase event gets them."""
    if keeps_payload:
        return {
            _claude_key(key) if key in _AGENT_KEYS else key: value for key, value in fields.items()
        }

    # The keys inside a tool's arguments stay native. Case: payloads/pascal-case-tools
    renamed = {_claude_key(key): value for key, value in fields.items()}
    if "tool_name" in renamed:
        renamed["tool_name"] = claude_tool(str(renamed["tool_name"]))
    result = renamed.get("tool_result")
    if isinstance(result, dict):
        renamed["tool_result"] = {_claude_key(key): value for key, value in result.items()}
    return renamed


def native_fields(event: EventSpec, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Fields in either spelling, under the native event's keys."""
    native_keys = {_claude_key(key): key for key in event.example}
    return {native_keys.get(key, key): value for key, value in fields.items()}


def _claude_key(key: str) -> str:
    if key in _IRREGULAR_KEYS:
        return _IRREGULAR_KEYS[key]
    return re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), key)
