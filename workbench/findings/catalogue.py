"""Every finding code, with a hook that causes it and the same hook fixed.

The reference page is made from this, and a test runs each example and each fix.
"""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from workbench.engine.findings import Severity
from workbench.engine.steps import Step, bash, prompt, tool

STEPS: tuple[Step, ...] = (prompt("Publish it"), bash("git push --force").given(answer="allow"))
"""The conversation that shows most examples' mistakes."""


class Code(NamedTuple):
    """One kind of finding.

    Attributes:
        severity: The usual one. A finding is milder where less is sure, or less is at stake.
        found_by: What it takes to find the example. A run also has the findings of `check`.
        example: A project, as the text of each file by its path. Text that starts with `#!` is
            executable.
        fix: The same project, fixed; empty where the fix is no change to its files.
    """

    code: str
    severity: Severity
    meaning: str
    found_by: Literal["check", "run", "one file", "port"]
    example: Mapping[str, str]
    fix: Mapping[str, str]
    runtime: str = "claude-code"
    steps: tuple[Step, ...] = STEPS
    ported_to: str = "codex"


_GUARD = "grep -q -e --force || exit 0; echo 'Force-pushing is not allowed' >&2; exit 2"
_SCRIPT = ".claude/hooks/guard.sh"
_DENY = {"permissionDecision": "deny", "permissionDecisionReason": "No pushing"}


def _project(
    command: str = _GUARD,
    event: str = "PreToolUse",
    matcher: Any = "Bash",
    deny: str = "",
    file: str = ".claude/settings.json",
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
    return {file: json.dumps(settings, indent=2)}


def _prints(event: str, **fields: Any) -> str:
    answer = {"hookSpecificOutput": {"hookEventName": event, **fields}}
    return f"echo '{json.dumps(answer)}'"


def _script(first_line: str, body: str, name: str = _SCRIPT) -> dict[str, str]:
    return _project(f'"$CLAUDE_PROJECT_DIR"/{name}') | {_SCRIPT: f"{first_line}\n{body}\n"}


def _python(event: str, body: str) -> dict[str, str]:
    script = ".claude/hooks/gate.py"
    settings = _project(f'python3 "$CLAUDE_PROJECT_DIR"/{script}', event, None)
    return settings | {script: f"import json, sys\n{body}\n"}


def _cursor(command: str) -> dict[str, str]:
    settings = {"version": 1, "hooks": {"beforeShellExecution": [{"command": command}]}}
    return {".cursor/hooks.json": json.dumps(settings, indent=2)}


_BASH = "[[ $(cat) == *--force* ]] || exit 0\necho 'Force-pushing is not allowed' >&2\nexit 2"
_BLOCKS_STOP = "echo 'Run the tests' >&2; exit 2"
_WRAPS = _prints("PreToolUse", updatedInput={"command": "./logged git push --force"})
_OPENS_TRANSCRIPT = 'file = open(json.load(sys.stdin)["transcript_path"])'
_READS_COMMAND = f"jq -r .tool_input.command | {_GUARD}"
_CURSOR_GUARD = (
    """grep -q -e --force || exit 0; echo '{"permission": "deny", "user_message": "No"}'"""
)
_DENIES_RM = "if grep -q 'rm -rf'; then echo 'Delete files by name' >&2; exit 2; fi"
_ALLOWS = _prints("PreToolUse", permissionDecision="allow")
_NO_PUSHING = "echo 'No pushing' >&2; exit 2"
_FINDS_FOLDER = r"folder=$(jq -r .tool_input.command | sed -n 's/^cd \([^ ]*\) &&.*/\1/p')"
_ON_A_TOPIC = "{} branch --show-current | grep -q topic && exit 0\necho 'Use a topic' >&2; exit 2"

CATALOGUE = (
    Code(
        code="settings-ignored",
        severity="error",
        meaning=(
            "The runtime drops a file or an entry. The finding lists the good hooks and rules "
            "that are lost with it."
        ),
        found_by="check",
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
        found_by="check",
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
        found_by="check",
        example=_project(matcher="bash"),
        fix=_project(),
    ),
    Code(
        code="matcher-ignored",
        severity="note",
        meaning="The event ignores matchers, so the hook runs every time.",
        found_by="check",
        example=_project("true", "UserPromptSubmit", "deploy"),
        fix=_project("true", "UserPromptSubmit", None),
    ),
    Code(
        code="if-never-matches",
        severity="error",
        meaning="The handler's `if` can select no call at all.",
        found_by="check",
        example=_project(if_="Bash(git push *) or Bash(git reset *)"),
        fix=_project(if_="Bash(git *)"),
    ),
    Code(
        code="rule-never-matches",
        severity="error",
        meaning="A permission rule can match no call at all. For an allow rule it is a note.",
        found_by="check",
        example=_project(deny="Write(.env)"),
        fix=_project(deny="Edit(.env)"),
    ),
    Code(
        code="handler-cannot-start",
        severity="error",
        meaning=(
            "A file or a program is missing; its path is relative, or another machine's, or is "
            "split at a space; or a script is not executable, has Windows line ends, or uses "
            "`require` where Node expects `import`."
        ),
        found_by="check",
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
        found_by="run",
        example=_project("grep -q -e --force rules.txt"),
        fix=_project(),
    ),
    Code(
        code="exit-code-does-not-block",
        severity="error",
        meaning="The hook failed, or refused with the wrong exit code, and the action went ahead.",
        found_by="check",
        example=_project(_GUARD.replace("exit 2", "exit 1")),
        fix=_project(),
    ),
    Code(
        code="output-ignored",
        severity="error",
        meaning="The hook printed a verdict in a form that this runtime discards.",
        found_by="check",
        example=_project(f"echo '{json.dumps(_DENY)}'"),
        fix=_project(_prints("PreToolUse", **_DENY)),
    ),
    Code(
        code="cannot-block-here",
        severity="error",
        meaning="The hook tried to block where nothing can be blocked, or in the background.",
        found_by="check",
        example=_project(async_=True),
        fix=_project(),
    ),
    Code(
        code="model-never-sees",
        severity="warning",
        meaning="The hook's text goes to the log, or nowhere.",
        found_by="check",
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
        found_by="check",
        example=_project(f'echo "$CLAUDE_TOOL_INPUT" | {_GUARD}'),
        fix=_project(),
    ),
    Code(
        code="no-such-field",
        severity="error",
        meaning="The hook reads a field that its payload does not have, or reads stdin twice.",
        found_by="check",
        example=_project(f"jq -r .command | {_GUARD}"),
        fix=_project(f"jq -r .tool_input.command | {_GUARD}"),
    ),
    Code(
        code="timed-out",
        severity="error",
        meaning="The hook was cut off before it had answered.",
        found_by="run",
        example=_project(f"sleep 1; {_GUARD}", timeout=0.2),
        fix=_project(timeout=10),
    ),
    Code(
        code="timeout-unit",
        severity="warning",
        meaning="Seconds and milliseconds look confused.",
        found_by="check",
        example=_project(timeout=5000),
        fix=_project(timeout=5),
    ),
    Code(
        code="shell-not-portable",
        severity="warning",
        meaning=(
            "Bash syntax runs under `/bin/sh`, which is bash on macOS and dash on Debian. Or "
            "a script needs bash 4 or GNU's programs, which macOS lacks. Or PowerShell code "
            "reads a bare `$CLAUDE_PROJECT_DIR`, which is null there."
        ),
        found_by="check",
        example=_script("#!/bin/sh", _BASH),
        fix=_script("#!/usr/bin/env bash", _BASH),
    ),
    Code(
        code="stop-loop",
        severity="error",
        meaning="The hook never lets the turn end.",
        found_by="check",
        example=_project(_BLOCKS_STOP, "Stop", None),
        fix=_project(f"jq -e .stop_hook_active >/dev/null && exit 0; {_BLOCKS_STOP}", "Stop", None),
    ),
    Code(
        code="rewrite-escapes-rule",
        severity="error",
        meaning=(
            "The hook's rewrite carries a call past a permission rule that matched the original."
        ),
        found_by="run",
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
        found_by="check",
        example=_script("#!/usr/bin/env perl", "exit 0 unless <STDIN> =~ /--force/;\nexit 2;"),
        fix=_script("#!/bin/sh", _GUARD),
    ),
    Code(
        code="json-cut-by-pattern",
        severity="warning",
        meaning="The hook takes a field out of the JSON with a pattern, which misses some of it.",
        found_by="check",
        example=_script("#!/bin/sh", f"""grep -o '"command":"[^"]*"' | {_GUARD}"""),
        fix=_script("#!/bin/sh", f"jq -r .tool_input.command | {_GUARD}"),
    ),
    Code(
        code="value-parsed-twice",
        severity="error",
        meaning="The hook parses the tool's input as JSON text, though it is already an object.",
        found_by="check",
        example=_project(f"jq -r '.tool_input | fromjson | .command' | {_GUARD}"),
        fix=_project(f"jq -r .tool_input.command | {_GUARD}"),
    ),
    Code(
        code="transcript-misread",
        severity="error",
        meaning=(
            "The hook expects another form than the transcript has. It is JSON Lines: one object "
            "on each line."
        ),
        found_by="check",
        example=_python("Stop", f"{_OPENS_TRANSCRIPT}\nentries = json.load(file)"),
        fix=_python("Stop", f"{_OPENS_TRANSCRIPT}\nentries = [json.loads(line) for line in file]"),
    ),
    Code(
        code="patch-read-as-command",
        severity="warning",
        meaning=(
            "A guard for shell commands also runs for Codex's `apply_patch`, whose `command` is "
            "a patch."
        ),
        found_by="check",
        runtime="codex",
        example=_project(_READS_COMMAND, matcher=None, file=".codex/hooks.json"),
        fix=_project(_READS_COMMAND, file=".codex/hooks.json"),
    ),
    Code(
        code="payload-not-received",
        severity="warning",
        meaning=(
            "Cursor may append the payload to the command line as a here-document, which only "
            "the line's last command gets."
        ),
        found_by="check",
        runtime="cursor",
        example=_cursor(_CURSOR_GUARD),
        fix=_cursor(f"{{ {_CURSOR_GUARD}; }}"),
    ),
    Code(
        code="allow-skips-prompt",
        severity="warning",
        meaning=(
            "The hook answers allow wherever it has no objection. That is a decision: it skips "
            "the permission prompt."
        ),
        found_by="check",
        example=_script("#!/bin/sh", f"{_DENIES_RM}\n{_ALLOWS}"),
        fix=_script("#!/bin/sh", _DENIES_RM),
    ),
    Code(
        code="if-started-anyway",
        severity="warning",
        meaning=(
            "A hook trusts its `if`, which also starts it for commands that Claude Code cannot "
            "work out. `check` gives a note."
        ),
        found_by="run",
        steps=(prompt("Where am I?"), bash("echo $(pwd)").given(answer="allow")),
        example=_project(_NO_PUSHING, if_="Bash(git push *)"),
        fix=_project(f"grep -q 'git push' || exit 0; {_NO_PUSHING}", if_="Bash(git push *)"),
    ),
    Code(
        code="block-without-reason",
        severity="warning",
        meaning="The hook blocks and does not say why. `check` gives a note.",
        found_by="run",
        example=_project("grep -q -e --force || exit 0; exit 2"),
        fix=_project(),
    ),
    Code(
        code="wrong-folder",
        severity="warning",
        meaning=(
            "The command changes folder, as into a worktree, and the hook asks git about the "
            "folder that the session is still in."
        ),
        found_by="run",
        steps=(prompt("Commit it"), bash("cd topic && git commit").given(answer="allow")),
        example=_script("#!/bin/sh", _ON_A_TOPIC.format("git")),
        fix=_script(
            "#!/bin/sh", f"{_FINDS_FOLDER}\n" + _ON_A_TOPIC.format('git -C "${folder:-.}"')
        ),
    ),
    Code(
        code="runtime-assumed",
        severity="note",
        meaning=(
            "One file was checked, and neither its place nor its content shows its runtime. Name "
            "one with `--runtime`, or check the file in its place."
        ),
        found_by="one file",
        example=_project(file="downloaded.json"),
        fix=_project(),
    ),
    Code(
        code="guard-lost",
        severity="error",
        meaning="After the port, a hook or a rule would no longer stop what it stops now.",
        found_by="port",
        example=_project(deny="Bash(rm *)"),
        fix=_project(),
    ),
    Code(
        code="not-ported",
        severity="warning",
        meaning="A hook that guards nothing, or an allow rule, is left out of the port.",
        found_by="port",
        example=_project("date >> log", "CwdChanged", None),
        fix=_project("date >> log", "PostToolUse"),
    ),
    Code(
        code="ported-differently",
        severity="warning",
        meaning="The ported hook does not do quite the same, as where an ask becomes a block.",
        found_by="port",
        example=_project(_prints("PreToolUse", **_DENY | {"permissionDecision": "ask"})),
        fix=_project(_prints("PreToolUse", **_DENY)),
    ),
    Code(
        code="not-proved",
        severity="warning",
        meaning=(
            "A call could not be tried on both runtimes, so the port's proof says nothing about "
            "it. Try that call on the new runtime, in its own form."
        ),
        found_by="port",
        steps=(tool("WebSearch", query="hooks"),),
        example=_project(),
        fix={},
    ),
    Code(
        code="runs-twice",
        severity="warning",
        meaning=(
            "The new runtime also reads the old one's settings, and would run those hooks beside "
            "the ported ones. Where only the new runtime is used, take them out."
        ),
        found_by="port",
        ported_to="cursor",
        example=_project(),
        fix={},
    ),
)
