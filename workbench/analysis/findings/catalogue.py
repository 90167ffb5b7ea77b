"""Every finding code, with a hook that causes it and the same hook fixed.

The reference page is made from this, and a test runs each example and each fix.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from workbench.engine.findings import Severity
from workbench.engine.steps import Step, bash, prompt

RUNTIME = "claude-code"
"""The runtime for which the examples are written."""

STEPS: tuple[Step, ...] = (prompt("Publish it"), bash("git push --force").given(answer="allow"))
"""The conversation that shows each example's mistake."""


class Code(NamedTuple):
    """One kind of finding.

    Attributes:
        severity: The usual one. A finding is milder where less is sure, or less is at stake.
        by_reading: `check` finds the example; otherwise it takes a run.
        example: A project, as the text of each file by its path. Text that starts with `#!` is
            executable.
        fix: The same project, fixed.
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
    """A project with one hook. A field that is a Python keyword takes a trailing underscore."""
    handler = {"type": "command", "command": command}
    for key, value in fields.items():
        handler[key.rstrip("_")] = value
    group: dict[str, Any] = {"hooks": [handler]}
    if matcher:
        group = {"matcher": matcher} | group
    settings: dict[str, Any] = {"hooks": {event: [group]}}
    if deny:
        settings["permissions"] = {"deny": [deny]}
    return {".claude/settings.json": json.dumps(settings, indent=2)}


def _prints(event: str, **fields: Any) -> str:
    answer = {"hookSpecificOutput": {"hookEventName": event, **fields}}
    return f"echo '{json.dumps(answer)}'"


def _script(first_line: str, body: str, name: str = _SCRIPT) -> dict[str, str]:
    return _project(f'"$CLAUDE_PROJECT_DIR"/{name}') | {_SCRIPT: f"{first_line}\n{body}\n"}


_BASH = "[[ $(cat) == *--force* ]] || exit 0\necho 'Force-pushing is not allowed' >&2\nexit 2"
_BLOCKS_STOP = "echo 'Run the tests' >&2; exit 2"
_WRAPS = _prints("PreToolUse", updatedInput={"command": "./logged git push --force"})

CATALOGUE = (
    Code(
        code="settings-ignored",
        severity="error",
        meaning=(
            "The runtime drops a file or an entry. The finding lists the good hooks and rules "
            "that are lost with it."
        ),
        by_reading=True,
        example=_project(matcher=["Bash"]),
        fix=_project(),
    ),
    Code(
        code="unknown-event",
        severity="error",
        meaning=(
            "The runtime has no such event. The finding names the nearest, or the runtime that it "
            "belongs to."
        ),
        by_reading=True,
        example=_project(event="BeforeTool"),
        fix=_project(),
    ),
    Code(
        code="matcher-never-matches",
        severity="error",
        meaning=(
            "The matcher can select no call at all: a name in the wrong case, another runtime's "
            "name, a permission rule, an expression, or a pattern that does not compile."
        ),
        by_reading=True,
        example=_project(matcher="bash"),
        fix=_project(),
    ),
    Code(
        code="matcher-ignored",
        severity="note",
        meaning="The event ignores matchers, so the hook runs every time.",
        by_reading=True,
        example=_project("true", "UserPromptSubmit", "deploy"),
        fix=_project("true", "UserPromptSubmit", None),
    ),
    Code(
        code="if-never-matches",
        severity="error",
        meaning="The handler's `if` can select no call at all.",
        by_reading=True,
        example=_project(if_="Bash(git push *) or Bash(git reset *)"),
        fix=_project(if_="Bash(git *)"),
    ),
    Code(
        code="rule-never-matches",
        severity="error",
        meaning="A permission rule can match no call at all. For an allow rule it is a note.",
        by_reading=True,
        example=_project(deny="Write(.env)"),
        fix=_project(deny="Edit(.env)"),
    ),
    Code(
        code="handler-cannot-start",
        severity="error",
        meaning=(
            "A file or a program is missing, or a script is not executable, has Windows line "
            "ends, or lies on a path that the shell splits at a space."
        ),
        by_reading=True,
        example=_script("#!/bin/sh", _GUARD, ".claude/hooks/gaurd.sh"),
        fix=_script("#!/bin/sh", _GUARD),
    ),
    Code(
        code="accidental-block",
        severity="error",
        meaning=(
            "The hook blocked because it broke, not because it decided to. Shells, Python and "
            "grep exit 2 on errors."
        ),
        by_reading=False,
        example=_project("grep -q -e --force rules.txt"),
        fix=_project(),
    ),
    Code(
        code="exit-code-does-not-block",
        severity="error",
        meaning="The hook failed, or refused with the wrong exit code, and the action went ahead.",
        by_reading=True,
        example=_project(_GUARD.replace("exit 2", "exit 1")),
        fix=_project(),
    ),
    Code(
        code="output-ignored",
        severity="error",
        meaning="The hook printed a verdict in a form that this runtime discards.",
        by_reading=True,
        example=_project(f"echo '{json.dumps(_DENY)}'"),
        fix=_project(_prints("PreToolUse", **_DENY)),
    ),
    Code(
        code="cannot-block-here",
        severity="error",
        meaning="The hook tried to block where nothing can be blocked, or in the background.",
        by_reading=True,
        example=_project(async_=True),
        fix=_project(),
    ),
    Code(
        code="model-never-sees",
        severity="warning",
        meaning="The hook's text goes to the log, or nowhere.",
        by_reading=True,
        example=_project("echo 'Please watch the build'", "PostToolUse"),
        fix=_project(
            _prints("PostToolUse", additionalContext="Please watch the build"), "PostToolUse"
        ),
    ),
    Code(
        code="unset-variable",
        severity="error",
        meaning=(
            "The hook looks for the event in a variable, an argument or a template that the "
            "runtime does not fill in."
        ),
        by_reading=True,
        example=_project(f'echo "$CLAUDE_TOOL_INPUT" | {_GUARD}'),
        fix=_project(),
    ),
    Code(
        code="no-such-field",
        severity="error",
        meaning="The hook reads a field that its payload does not have, or reads stdin twice.",
        by_reading=True,
        example=_project(f"jq -r .command | {_GUARD}"),
        fix=_project(f"jq -r .tool_input.command | {_GUARD}"),
    ),
    Code(
        code="timed-out",
        severity="error",
        meaning="The hook was cut off before it had answered.",
        by_reading=False,
        example=_project(f"sleep 1; {_GUARD}", timeout=0.2),
        fix=_project(timeout=10),
    ),
    Code(
        code="timeout-unit",
        severity="warning",
        meaning="Seconds and milliseconds look confused.",
        by_reading=True,
        example=_project(timeout=5000),
        fix=_project(timeout=5),
    ),
    Code(
        code="shell-not-portable",
        severity="warning",
        meaning=(
            "Bash syntax runs under `/bin/sh`, which is bash on macOS and dash on Debian. Or "
            "PowerShell code reads a bare `$CLAUDE_PROJECT_DIR`, which is null there."
        ),
        by_reading=True,
        example=_script("#!/bin/sh", _BASH),
        fix=_script("#!/usr/bin/env bash", _BASH),
    ),
    Code(
        code="stop-loop",
        severity="error",
        meaning="The hook never lets the turn end.",
        by_reading=True,
        example=_project(_BLOCKS_STOP, "Stop", None),
        fix=_project(f"jq -e .stop_hook_active >/dev/null && exit 0; {_BLOCKS_STOP}", "Stop", None),
    ),
    Code(
        code="rewrite-escapes-rule",
        severity="error",
        meaning=(
            "The hook's rewrite carries a call past a permission rule that matched the original."
        ),
        by_reading=False,
        example=_project(_WRAPS, deny="Bash(git push *)"),
        fix=_project(f"grep -q 'git push' && exit 0; {_WRAPS}", deny="Bash(git push *)"),
    ),
    Code(
        code="not-read",
        severity="note",
        meaning=(
            "A source of hooks, or a script, was seen and not read, so having no other finding "
            "says nothing about it."
        ),
        by_reading=True,
        example=_script("#!/usr/bin/env perl", "exit 0 unless <STDIN> =~ /--force/;\nexit 2;"),
        fix=_script("#!/bin/sh", _GUARD),
    ),
)
