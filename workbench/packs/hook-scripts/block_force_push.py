#!/usr/bin/env python3
"""PreToolUse: deny a `git push` that can overwrite the remote's history."""

from __future__ import annotations

import re

from hookkit import PROJECT, Json, settings
from shellcommands import git_parts, has_option, operands, program, with_scripts, without_git_values
from shellsyntax import UNKNOWN, Command
from shelltools import command_line, guard_shells


def forces(command: Command, allow_lease: bool) -> bool:
    name, words = program(command), command.words[1:]
    if name == "git-push":
        words = ["push", *words]
    elif name not in ("git", "git.exe", "hub") and UNKNOWN not in name:
        return False
    options, action, arguments = git_parts(words)
    if action not in ("push", "send-pack"):
        return False
    if any(re.match(r"remote\..*\.(push=\+|mirror(?!=false))", option) for option in options):
        return True
    arguments = without_git_values("push", arguments)
    if not allow_lease and has_option(arguments, "", "--force-with-lease", "--force-if-includes"):
        return True
    forced_ref = any(ref.startswith("+") for ref in operands(arguments))
    return forced_ref or has_option(arguments, "f", "--force", "--mirror")


def objection(event: Json) -> str | None:
    allow_lease = settings("block-force-push")["allow_lease"]
    for command, _ in with_scripts(command_line(event) or "", event.get("cwd") or PROJECT):
        if forces(command, allow_lease):
            advice = "Use --force-with-lease" if allow_lease else "Push without force"
            return (
                "Force-pushing is not allowed: it can overwrite others' work. "
                f"{advice}, or ask the user."
            )
    return None


if __name__ == "__main__":
    guard_shells("block-force-push", objection)
