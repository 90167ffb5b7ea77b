"""`Code`, the entry for one kind of finding, and the parts from which its examples are made.

Every fire imports the entries, so an example is plain data until it is shown or played.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.steps import Step, bash, prompt

Files = Mapping[str, str | dict[str, Any]]
"""A project: each file's text or JSON value, by its path. A text with `#!` is executable."""


class Code(NamedTuple):
    """One kind of finding. It stands at the top of the file whose rules make it.

    Attributes:
        severity: The usual one. A finding is milder where less is sure, or less is at stake.
        example: A project that has the fault.
        fix: The same project, fixed; empty where the fix is no change to its files.
        found_by: What it takes to find the example. A run also has the findings of `check`.
        steps: The conversation that shows the example's fault.
        loaders: The function through which runtimes' loaders report it, if they do.
    """

    code: str
    severity: Severity
    meaning: str
    example: Files
    fix: Files
    found_by: Literal["check", "run", "one file", "port"] = "check"
    runtime: str = "claude-code"
    steps: tuple[Step, ...] = (prompt("Publish it"), bash("git push --force").given(answer="allow"))
    ported_to: str = "codex"
    loaders: Callable[..., Finding] | None = None

    def finding(
        self,
        message: str,
        fix: Fix,
        where: Where,
        hook: str | None = None,
        severity: Severity | None = None,
    ) -> Finding:
        severity = severity or self.severity
        if isinstance(fix, str):
            return Finding(self.code, severity, message, fix, where, hook)
        return Finding(self.code, severity, message, fix.advice, where, hook, proposal=fix)


GUARD = "grep -q -e --force || exit 0; echo 'Force-pushing is not allowed' >&2; exit 2"
DENY = {"permissionDecision": "deny", "permissionDecisionReason": "No pushing"}
_SCRIPT = ".claude/hooks/guard.sh"


def project(
    command: str = GUARD,
    event: str = "PreToolUse",
    matcher: Any = "Bash",
    deny: str = "",
    file: str = ".claude/settings.json",
    **fields: Any,
) -> Files:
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
    return {file: settings}


def with_rules(**lists: list[str]) -> Files:
    """A project with these permission rules, by behavior, and no hook."""
    return {".claude/settings.json": {"permissions": lists}}


def with_script(first_line: str, body: str, name: str = _SCRIPT) -> Files:
    """A project with a script, and a hook that starts it by `name`."""
    return {**project(f'"$CLAUDE_PROJECT_DIR"/{name}'), _SCRIPT: f"{first_line}\n{body}\n"}


def prints(event: str, **fields: Any) -> str:
    """A command that answers with these fields."""
    answer = {"hookSpecificOutput": {"hookEventName": event, **fields}}
    return f"echo '{json.dumps(answer)}'"
