"""Permission updates: those that a prompt suggests, and those that a PermissionRequest hook sends back."""

import re
from typing import Any

from workbench.engine.settings import Rule, Source
from workbench.formats import shell
from workbench.formats.json_text import Pointer
from workbench.runtimes.claude_code.permissions import bash, paths
from workbench.runtimes.claude_code.permissions.policy import Policy
from workbench.runtimes.claude_code.permissions.syntax import EDITORS, READERS, host_of
from workbench.runtimes.claude_code.schema import MODES

_LAYERS = {"userSettings": "user", "projectSettings": "project", "localSettings": "local"}


def apply(policy: Policy, entry: object, source: Source, pointer: Pointer) -> None:
    """Apply one update to the session; no file is written. One that is malformed does nothing."""
    match entry:
        case {"type": "setMode", "mode": str(mode)} if (
            mode in MODES and mode != "bypassPermissions"
        ):
            policy.mode = mode
        case {"type": "addDirectories", "directories": list(folders)}:
            policy.extra_folders += [folder for folder in folders if isinstance(folder, str)]
        case {"type": "removeDirectories", "directories": list(folders)}:
            policy.extra_folders = [
                folder for folder in policy.extra_folders if folder not in folders
            ]
        case {
            "type": "addRules" | "replaceRules" | "removeRules" as kind,
            "behavior": "allow" | "ask" | "deny" as behavior,
            "rules": list(listed),
            "destination": str(destination),
        }:
            texts = [text for rule in listed if (text := _text(rule))]
            layer = _LAYERS.get(destination, "session")
            there = [
                rule for rule in policy.rules if (rule.layer, rule.behavior) == (layer, behavior)
            ]
            gone = {
                "replaceRules": there,
                "removeRules": [rule for rule in there if rule.text in texts],
            }
            policy.rules = [rule for rule in policy.rules if rule not in gone.get(kind, ())]
            if kind != "removeRules":
                origin = Source(layer, source.path, source.label, source.text, locate=source.locate)
                policy.rules += [Rule(behavior, text, origin, pointer) for text in texts]


def _text(rule: object) -> str:
    match rule:
        case {"toolName": str(tool), "ruleContent": str(content)}:
            return f"{tool}({content})"
        case {"toolName": str(tool)}:
            return tool
    return ""


def suggested(policy: Policy, tool: str, input: dict[str, Any]) -> list[dict[str, Any]]:
    if tool in READERS + EDITORS:
        path = paths.path_in(input, policy.cwd, policy.home)
        if tool in READERS:
            return _allow("Read", [f"/{path.parent if tool == 'Read' else path}/**"], "session")
        mode = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}
        folder = {
            "type": "addDirectories",
            "directories": [str(path.parent)],
            "destination": "session",
        }
        return [mode] * (not policy.accepts_edits) + [folder] * (not policy.inside(path))
    if tool == "Bash":
        commands = bash.unapproved(policy, str(input.get("command", "")))
        return _allow(tool, [_pattern(command) for command in commands])
    return _allow(tool, [f"domain:{host_of(input.get('url'))}" if tool == "WebFetch" else ""])


def _pattern(command: shell.Command) -> str:
    """A program and its subcommand with any arguments; failing a subcommand, that very command."""
    argv = command.argv
    if len(argv) > 1 and re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", argv[1]):
        return f"{argv[0]} {argv[1]} *"
    return command.source


def _allow(
    tool: str, contents: list[str], destination: str = "localSettings"
) -> list[dict[str, Any]]:
    rules = [
        {"toolName": tool} | ({"ruleContent": text} if text else {})
        for text in dict.fromkeys(contents)
    ]
    return (
        [{"type": "addRules", "rules": rules, "behavior": "allow", "destination": destination}]
        if rules
        else []
    )
