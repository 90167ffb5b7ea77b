"""Permission updates: those that a prompt suggests, and those that a hook sends back."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.engine.settings import Hook, Rule
from workbench.formats import shell
from workbench.runtimes.claude_code.permissions import bash, paths
from workbench.runtimes.claude_code.permissions.policy import Policy
from workbench.runtimes.claude_code.permissions.syntax import EDITORS, READERS, host_of
from workbench.runtimes.claude_code.tables import MODES
from workbench.runtimes.claude_code.tools import bash_command

Update = dict[str, Any]

_LAYERS = {"userSettings": "user", "projectSettings": "project", "localSettings": "local"}
_SUBCOMMAND = r"[a-z][a-z0-9]*(-[a-z0-9]+)*"


def apply(policy: Policy, update: object, hook: Hook) -> None:
    """Apply a hook's update to the session; no file is written. A malformed one does nothing."""
    match update:
        case {"type": "setMode", "mode": str(mode)}:
            # Case: permission-request/set-mode-cannot-reach-bypass
            is_available = mode != "auto" or mode in policy.classifier_modes
            if mode in MODES and mode != "bypassPermissions" and is_available:
                policy.mode = mode
        case {"type": "addDirectories", "directories": list(folders)}:
            policy.extra_folders += [folder for folder in folders if isinstance(folder, str)]
        case {"type": "removeDirectories", "directories": list(folders)}:
            policy.extra_folders = [name for name in policy.extra_folders if name not in folders]
        case {
            "type": "addRules" | "replaceRules" | "removeRules" as kind,
            "behavior": "allow" | "ask" | "deny" as behavior,
            "rules": list(entries),
            "destination": str(destination),
        }:
            texts = [text for text in map(_rule_text, entries) if text]
            layer = _LAYERS.get(destination, "session")
            old = [
                rule for rule in policy.rules if (rule.layer, rule.behavior) == (layer, behavior)
            ]
            if kind == "removeRules":
                _remove(policy, [rule for rule in old if rule.text in texts])
                return
            if kind == "replaceRules":
                _remove(policy, old)
            # A trace points to the hook that made the rule.
            source = replace(hook.source, layer=layer, kind="", added=False)
            policy.rules += [Rule(behavior, text, source, hook.pointer) for text in texts]


def _remove(policy: Policy, rules: list[Rule]) -> None:
    policy.rules = [rule for rule in policy.rules if rule not in rules]


def _rule_text(entry: object) -> str:
    match entry:
        case {"toolName": str(tool), "ruleContent": str(content)}:
            return f"{tool}({content})"
        case {"toolName": str(tool)}:
            return tool
    return ""


def suggested(policy: Policy, tool: str, input: dict[str, Any]) -> list[Update]:
    """The `permission_suggestions` for a call that is asked about."""
    # Case: payloads/permission-request-bash
    if (line := bash_command(tool, input)) is not None:
        commands = bash.unapproved_commands(policy, line)
        patterns = dict.fromkeys(map(_command_pattern, commands))
        if not patterns:
            return []
        return [_allow([{"toolName": "Bash", "ruleContent": pattern} for pattern in patterns])]
    if tool == "PowerShell":
        return [_allow([{"toolName": tool, "ruleContent": input["command"]}])]
    if tool in EDITORS:  # Case: payloads/permission-request-write
        return _for_edit(policy, paths.path_in(input, policy.cwd, policy.home))
    if tool in READERS:
        path = paths.path_in(input, policy.cwd, policy.home)
        folder = path.parent if tool == "Read" else path
        return [_allow([{"toolName": "Read", "ruleContent": f"/{folder}/**"}], "session")]
    if tool == "WebFetch":
        return [_allow([{"toolName": tool, "ruleContent": f"domain:{host_of(input.get('url'))}"}])]
    return [_allow([{"toolName": tool}])]


def _for_edit(policy: Policy, path: Path) -> list[Update]:
    found: list[Update] = []
    if not policy.accepts_edits:
        found.append({"type": "setMode", "mode": "acceptEdits", "destination": "session"})
    if not policy.is_inside(path):
        folders = [str(path.parent)]
        found.append({"type": "addDirectories", "directories": folders, "destination": "session"})
    return found


def _command_pattern(command: shell.Command) -> str:
    """A program and its subcommand with any arguments; failing a subcommand, that very command."""
    argv = command.argv
    if len(argv) > 1 and re.fullmatch(_SUBCOMMAND, argv[1]):
        return f"{argv[0]} {argv[1]} *"
    return command.source


def _allow(rules: list[dict[str, str]], destination: str = "localSettings") -> Update:
    return {"type": "addRules", "rules": rules, "behavior": "allow", "destination": destination}
