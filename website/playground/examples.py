"""The examples that the page itself offers. It opens on the first."""

from collections.abc import Iterator
from typing import Any

from website.cookbook.recipes import BLOCK_A_COMMAND
from website.playground.browser.work import Work
from workbench import runtimes
from workbench.workspace.drafts import as_text

_SETTINGS = ".claude/settings.json"
_FORCE_PUSH = "git push --force"

_SHELL_GUARD = """#!/bin/sh
command=$(jq -r .tool_input.command)

case "$command" in
  *"rm -rf"*)
    echo "Do not delete folders. Move them to the trash." >&2
    exit 2 ;;
esac
exit 0
"""
_FAULTY_GUARD = """import json
import sys

command = json.load(sys.stdin)["tool_input"]["command"]
if "npm publish" in command:
    print("Blocked: releases are made by CI.", file=sys.stderr)
    sys.exit(1)
"""
_RULES = {
    "allow": ["Bash(npm run *)", "Bash(git commit *)"],
    "ask": ["Bash(git push *)"],
    "deny": ["Bash(curl *)", "Read(.env)"],
}
_COMMANDS = (
    "npm run test",
    "git push origin main",
    "curl example.com",
    "npm run build && curl example.com",
    "cat .env",
    "sh -c 'curl example.com'",
)


def offered() -> Iterator[tuple[str, Work]]:
    """Each with its title. Every runtime has one."""
    yield "Block a force-push with a Python hook", _first_guard("claude-code")
    rules = {_SETTINGS: as_text({"permissions": _RULES})}
    in_default_mode = _claude(rules, *_COMMANDS)
    in_default_mode.options["permission_mode"] = "default"
    yield "Test permission rules on a list of commands", in_default_mode

    script = ".claude/hooks/no-rm.sh"
    shell = {_SETTINGS: _hook("Bash", f'"$CLAUDE_PROJECT_DIR"/{script}'), script: _SHELL_GUARD}
    yield "See what a shell hook's answers mean", _claude(shell, "rm -rf build")

    script = ".claude/hooks/no-publish.py"
    command = f'python3 "$CLAUDE_PROJECT_DIR"/{script}'
    faulty = {_SETTINGS: _hook("bash", command), script: _FAULTY_GUARD}
    unguarded = _claude(faulty, "npm publish")
    unguarded.options["permission_mode"] = "bypassPermissions"
    yield "Fix a guard that does nothing", unguarded
    yield "Start with empty settings", _claude({_SETTINGS: ""}, _FORCE_PUSH)
    for name in runtimes.NAMES:
        if name != "claude-code":
            yield "Block a force-push", _first_guard(name)


def _first_guard(runtime: str) -> Work:
    return Work(runtime, BLOCK_A_COMMAND.files(runtime), {"kind": "commands", "text": _FORCE_PUSH})


def _claude(files: dict[str, str], *commands: str) -> Work:
    return Work("claude-code", files, {"kind": "commands", "text": "\n".join(commands)})


def _hook(matcher: str, command: str) -> str:
    group: dict[str, Any] = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    return as_text({"hooks": {"PreToolUse": [group]}})
