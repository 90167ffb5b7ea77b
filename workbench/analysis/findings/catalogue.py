"""Every code of a finding, with a hook that draws it and the same hook mended. The reference is made from this."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from workbench.engine.findings import Severity
from workbench.engine.steps import Step, bash, prompt

RUNTIME = "claude-code"
"""The runtime for which the examples are written."""

STEPS: tuple[Step, ...] = (prompt("Publish it"), bash("git push --force").given(answer="allow"))
"""The conversation that shows each example's fault."""


class Code(NamedTuple):
    """One kind of finding.

    Attributes:
        severity: The usual one. A finding is milder where less is sure, or less is at stake.
        by_reading: `check` finds the example; otherwise it takes a run.
        example: A project, as the text of each file by its path. Text that starts with `#!` is executable.
        fix: The same project, mended.
    """

    code: str
    severity: Severity
    meaning: str
    by_reading: bool
    example: Mapping[str, str]
    fix: Mapping[str, str]


_GUARD = "grep -q -e --force || exit 0; echo 'Force-pushing is not allowed' >&2; exit 2"
_SCRIPT = ".claude/hooks/guard.sh"
_DENY = {"permissionDecision": "deny", "permissionDecisionReason": "No pushing"}


def _project(
    command: str = _GUARD,
    event: str = "PreToolUse",
    matcher: Any = "Bash",
    deny: str = "",
    **fields: Any,
) -> dict[str, str]:
    handler = {"type": "command", "command": command} | {
        key.rstrip("_"): value for key, value in fields.items()
    }
    group = ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
    rules = {"permissions": {"deny": [deny]}} if deny else {}
    return {".claude/settings.json": json.dumps({"hooks": {event: [group]}} | rules, indent=2)}


def _prints(event: str, **fields: Any) -> str:
    return f"echo '{json.dumps({'hookSpecificOutput': {'hookEventName': event, **fields}})}'"


def _script(first_line: str, body: str, name: str = _SCRIPT) -> dict[str, str]:
    return _project(f'"$CLAUDE_PROJECT_DIR"/{name}') | {_SCRIPT: f"{first_line}\n{body}\n"}


_BASH = "[[ $(cat) == *--force* ]] || exit 0\necho 'Force-pushing is not allowed' >&2\nexit 2"
_WRAPS = _prints("PreToolUse", updatedInput={"command": "./logged git push --force"})

# fmt: off
CATALOGUE = (
    Code(
        "settings-ignored", "error",
        "The runtime drops a file or an entry. The finding lists the good hooks and rules that are lost with it.",
        True, _project(matcher=["Bash"]), _project(),
    ),
    Code(
        "unknown-event", "error",
        "The runtime has no such event. The finding names the nearest, or the runtime that it belongs to.",
        True, _project(event="BeforeTool"), _project(),
    ),
    Code(
        "matcher-never-matches", "error",
        "The matcher can select no call at all: a name in the wrong case, another runtime's name, a permission "
        "rule, an expression, or a pattern that does not compile.",
        True, _project(matcher="bash"), _project(),
    ),
    Code(
        "matcher-ignored", "note", "The event ignores matchers, so the hook runs every time.",
        True, _project("true", "UserPromptSubmit", "deploy"), _project("true", "UserPromptSubmit", None),
    ),
    Code(
        "if-never-matches", "error", "The handler's `if` can select no call at all.",
        True, _project(if_="Bash(git push *) or Bash(git reset *)"), _project(if_="Bash(git *)"),
    ),
    Code(
        "rule-never-matches", "error", "A permission rule can match no call at all. For an allow rule it is a note.",
        True, _project(deny="Write(.env)"), _project(deny="Edit(.env)"),
    ),
    Code(
        "handler-cannot-start", "error",
        "A file or a program is missing, or a script has no run bit, has Windows line ends, or lies on a path "
        "that the shell splits at a space.",
        True, _script("#!/bin/sh", _GUARD, ".claude/hooks/gaurd.sh"), _script("#!/bin/sh", _GUARD),
    ),
    Code(
        "accidental-block", "error",
        "The hook blocked because it broke, not because it decided to. Shells, Python and grep exit 2 on errors.",
        False, _project("grep -q -e --force rules.txt"), _project(),
    ),
    Code(
        "exit-code-does-not-block", "error",
        "The hook failed, or refused with the wrong exit code, and the action went ahead.",
        True, _project(_GUARD.replace("exit 2", "exit 1")), _project(),
    ),
    Code(
        "output-ignored", "error", "The hook printed a verdict in a form that this runtime discards.",
        True, _project(f"echo '{json.dumps(_DENY)}'"), _project(_prints("PreToolUse", **_DENY)),
    ),
    Code(
        "cannot-block-here", "error", "The hook tried to block where nothing can be blocked, or in the background.",
        True, _project(async_=True), _project(),
    ),
    Code(
        "model-never-sees", "warning", "The hook's text goes to the log, or nowhere.",
        True, _project("echo 'Please watch the build'", "PostToolUse"),
        _project(_prints("PostToolUse", additionalContext="Please watch the build"), "PostToolUse"),
    ),
    Code(
        "unset-variable", "error",
        "The hook looks for the event in a variable, an argument or a template that the runtime does not fill in.",
        True, _project(f'echo "$CLAUDE_TOOL_INPUT" | {_GUARD}'), _project(),
    ),
    Code(
        "no-such-field", "error", "The hook reads a field that its payload does not have, or reads stdin twice.",
        True, _project(f"jq -r .command | {_GUARD}"), _project(f"jq -r .tool_input.command | {_GUARD}"),
    ),
    Code(
        "timed-out", "error", "The hook was cut off before it had answered.",
        False, _project(f"sleep 1; {_GUARD}", timeout=0.2), _project(timeout=10),
    ),
    Code(
        "timeout-unit", "warning", "Seconds and milliseconds look confused.",
        True, _project(timeout=5000), _project(timeout=5),
    ),
    Code(
        "shell-not-portable", "warning",
        "Bash syntax runs under `/bin/sh`, which is bash on macOS and dash on Debian. Or PowerShell code reads a "
        "bare `$CLAUDE_PROJECT_DIR`, which is null there.",
        True, _script("#!/bin/sh", _BASH), _script("#!/usr/bin/env bash", _BASH),
    ),
    Code(
        "stop-loop", "error", "The hook never lets the turn end.",
        True, _project("echo 'Run the tests' >&2; exit 2", "Stop", None),
        _project("jq -e .stop_hook_active >/dev/null && exit 0; echo 'Run the tests' >&2; exit 2", "Stop", None),
    ),
    Code(
        "rewrite-escapes-rule", "error",
        "The hook's rewrite carries a call past a permission rule that matched the original.",
        False, _project(_WRAPS, deny="Bash(git push *)"),
        _project(f"grep -q 'git push' && exit 0; {_WRAPS}", deny="Bash(git push *)"),
    ),
)
# fmt: on
