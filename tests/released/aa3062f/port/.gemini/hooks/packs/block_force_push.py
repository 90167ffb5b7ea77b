#!/usr/bin/env python3
"""PreToolUse: deny a `git push` that can overwrite the remote's history."""

from __future__ import annotations

import re

from hookkit import Json, guard
from shellcommands import commands, git_parts, has_option, operands, program
from shellsyntax import UNKNOWN, Command

FORCING = ("--force", "--force-with-lease", "--force-if-includes", "--mirror")


def forces(command: Command) -> bool:
    name, words = program(command), command.words[1:]
    if name == "git-push":
        words = ["push", *words]
    elif name not in ("git", "git.exe", "hub") and UNKNOWN not in name:
        return False
    options, action, arguments = git_parts(words)
    if action not in ("push", "send-pack"):
        return False
    configured = any(re.match(r"remote\..*\.(push=\+|mirror(?!=false))", option) for option in options)
    arguments = without_push_options(arguments)
    return configured or has_option(arguments, "f", *FORCING) or any(ref[:1] == "+" for ref in operands(arguments))


def without_push_options(arguments: list[str]) -> list[str]:
    """What follows -o is a message for the server, whatever letters it has."""
    kept = [word for at, word in enumerate(arguments) if not at or arguments[at - 1] not in ("-o", "--push-option")]
    return [re.sub(r"^(-[^-o]*o).*", r"\1", word) for word in kept]


def objection(event: Json) -> str | None:
    if any(map(forces, commands(event["tool_input"]["command"]))):
        return "Force-pushing is not allowed: it can overwrite others' work. Push without force, or ask the user."
    return None


if __name__ == "__main__":
    guard("block-force-push", objection)
