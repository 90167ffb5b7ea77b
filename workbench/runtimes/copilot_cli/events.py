"""Copilot CLI's events, in both spellings. The spelling picks the payload, the matcher rules and the replies."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.engine.tables import INPUT, TEXT, EventSpec, Intent, Reply
from workbench.runtimes.copilot_cli.tools import claude_name

GUARDS = ("preToolUse", "permissionRequest")
"""Where a command's failure denies."""

STOPS = ("agentStop", "subagentStop")

_CALL = {"toolName": "bash", "toolArgs": {"command": "npm test", "description": "Run a command"}}
_TRANSCRIPT = {"transcriptPath": ""}
_STOP = {"stopReason": "end_turn", "stop_hook_active": False}
_AGENT = _TRANSCRIPT | {
    "agentName": "explore",
    "agentId": "agent-1",
    "agentType": "explore",
    "parentAgentId": "main",
}
_BLOCK: dict[Intent, Reply] = {"block": Reply({"decision": "block", "reason": TEXT})}
_CONTEXT: dict[Intent, Reply] = {"context": Reply({"additionalContext": TEXT})}
_NOTICES = (
    "shell_completed",
    "shell_detached_completed",
    "agent_completed",
    "agent_idle",
    "elicitation_dialog",
)

# fmt: off
_NATIVE = (
    EventSpec(
        "sessionStart", "the session gets its first prompt", {"source": "new", "initialPrompt": "Fix the build"},
        "session_start", says=_CONTEXT, at_start=True, optional=("initialPrompt",),
    ),
    EventSpec(
        "userPromptSubmitted", "a prompt is sent: the user's, a subagent's, or a blocked stop's reason",
        {"prompt": "Fix the build"}, "prompt", prevents="the prompt", says=_BLOCK | _CONTEXT,
        note="`modifiedPrompt` replaces the prompt. Of several hooks' contexts, only the last counts.",
    ),
    EventSpec(
        "userPromptTransformed", "the prompt has the form that the model will get",
        {"prompt": "Fix the build", "transformedPrompt": "Fix the build"},
        note="`modifiedTransformedPrompt` replaces it.",
    ),
    EventSpec(
        "preToolUse", "before a tool runs", _CALL, "before_tool", "toolName", on_tools=True, prevents="the call",
        says=_CONTEXT | {
            "block": Reply({"permissionDecision": "deny", "permissionDecisionReason": TEXT}),
            "ask": Reply({"permissionDecision": "ask", "permissionDecisionReason": TEXT}),
            "allow": Reply({"permissionDecision": "allow"}),
            "rewrite": Reply({"modifiedArgs": INPUT}),
        },
        note="Any non-zero exit denies, and stderr is lost; a timeout does not. Only the terminal asks: in the other "
        "modes `ask` denies.",
    ),
    EventSpec(
        "permissionRequest", "a call needs permission, even if all is allowed",
        {
            "hookName": "permissionRequest", "toolName": "bash", "toolInput": {"command": "npm test"},
            "permissionSuggestions": [],
        },
        "permission", "toolName", on_tools=True, prevents="the call",
        says={"block": Reply({"behavior": "deny", "message": TEXT}), "allow": Reply({"behavior": "allow"})},
        note="The last answer wins, but a crash, or stdout that is not JSON, denies at once. "
        "It does not fire for reads, or after a preToolUse `allow`. "
        "`create` arrives as `edit`, with `file_path` and `diff`. `interrupt: true` with a denial ends the turn.",
    ),
    EventSpec(
        "notification", "the user is notified, as of a permission prompt",
        {
            "hook_event_name": "Notification", "notification_type": "permission_prompt", "title": "Permission needed",
            "message": "Run command: npm test",
        },
        "notification", "notification_type", ("permission_prompt", *_NOTICES), says=_CONTEXT, awaited=False,
        note="Its context becomes a prompt of its own, once the turn is over.",
    ),
    EventSpec(
        "postToolUse", "after a tool returns, also after a shell command's non-zero exit",
        _CALL | {"toolResult": {"resultType": "success", "textResultForLlm": "ok"}}, "after_tool", "toolName",
        on_tools=True, says=_BLOCK | _CONTEXT,
        note="A block's reason, or `modifiedResult`, replaces the tool's output. Context is capped at 10 KB.",
    ),
    EventSpec(
        "postToolUseFailure", "after a tool's own error", _CALL | {"error": "Path does not exist"}, "tool_failure",
        says=_CONTEXT, note="Matchers are ignored. The stderr of exit 2 reaches the model.",
    ),
    EventSpec(
        "subagentStart", "a subagent starts", _AGENT, "subagent_start", "agentName", says=_CONTEXT,
        note="Its context goes before the subagent's prompt.",
    ),
    EventSpec(
        "subagentStop", "a subagent has answered", _AGENT | {"response": "Done."} | _STOP, "subagent_stop",
        prevents="the stop", says=_BLOCK, note="`modifiedResponse` replaces what the parent gets.",
    ),
    EventSpec(
        "agentStop", "the model has answered without a tool", _TRANSCRIPT | _STOP, "stop", prevents="the stop",
        says=_BLOCK, note="The last decision wins, and a block is obeyed 8 times in a row. "
        "It fires for a subagent too, where a block is ignored.",
    ),
    EventSpec(
        "preCompact", "before compaction", _TRANSCRIPT | {"trigger": "auto", "customInstructions": ""},
        "before_compact", "trigger", ("manual", "auto"), evidence="documented",
    ),
    EventSpec(
        "errorOccurred", "something goes wrong",
        {"error": {"message": "Request failed", "name": "Error"}, "errorContext": "model_call", "recoverable": True},
        evidence="documented",
    ),
    EventSpec("sessionEnd", "the session ends; over ACP, after every turn", {"reason": "complete"}, "session_end"),
)
# fmt: on

_RENAMED = {"userPromptSubmitted": "UserPromptSubmit", "agentStop": "Stop"}
_OTHER_WORDS = {"toolArgs": "tool_input", "response": "last_assistant_message"}

NATIVE_PAYLOAD = ("PermissionRequest", "Notification", "SubagentStart")
"""PascalCase events that keep the native payload; SubagentStart renames only three of its keys."""


def spelt(name: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Native fields, as a hook of the PascalCase event `name` gets them."""
    if name in NATIVE_PAYLOAD:
        renamed = ("agentId", "agentType", "parentAgentId")
        return {_snake(key) if key in renamed else key: value for key, value in fields.items()}
    own = {_snake(key): value for key, value in fields.items()}
    if "tool_name" in own:
        own["tool_name"] = claude_name(str(own["tool_name"]))
    if isinstance(result := own.get("tool_result"), dict):
        own["tool_result"] = {_snake(key): value for key, value in result.items()}
    return own


def unspelt(event: EventSpec, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Fields in either spelling, under the native event's keys."""
    native = {_snake(key): key for key in event.example}
    return {native.get(key, key): value for key, value in fields.items()}


def _snake(key: str) -> str:
    return _OTHER_WORDS.get(key) or re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), key)


def _pascal_case(spec: EventSpec) -> EventSpec:
    name = _RENAMED.get(spec.name, spec.name[0].upper() + spec.name[1:])
    keys = dict(zip(spec.example, example := spelt(name, spec.example), strict=True))
    nested = " It also reads Claude Code's `hookSpecificOutput`." if name == "PreToolUse" else ""
    return replace(
        spec,
        name=name,
        same_as=spec.name,
        example=example,
        subject=spec.subject and keys[spec.subject],
        optional=tuple(keys[key] for key in spec.optional),
        note=f"{spec.name}, spelt as in Claude Code. A tool's arguments keep their native keys.{nested}",
    )


_PASCAL = [_pascal_case(spec) for spec in _NATIVE if spec.name != "userPromptTransformed"]
EVENTS = {spec.name: spec for spec in (*_NATIVE, *_PASCAL)}


def native_name(name: str) -> str:
    return EVENTS[name].same_as or name
