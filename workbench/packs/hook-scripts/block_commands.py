#!/usr/bin/env python3
"""PreToolUse: deny the commands that block-commands.json names, or ask the user about them.

A command matches a name such as `git push --force origin` if it has the same program, starts with
the same subcommands, and has the name's options and other words anywhere.
"""

from __future__ import annotations

import os
import re
import shlex
from fnmatch import fnmatchcase
from itertools import takewhile

from hookkit import PROJECT, Ask, Json, settings, strictest
from shellcommands import (
    git_parts,
    operands,
    options,
    with_folders,
    with_scripts,
    without_git_values,
)
from shellsyntax import UNKNOWN
from shelltools import command_line, guard_shells

LONG_NAMES = {
    "rm|cp": {"r": "recursive", "R": "recursive", "f": "force"},
    "chmod|chown|chgrp": {"R": "recursive"},
    "git commit": {"n": "no-verify", "a": "all"},
    "git (push|branch|tag)": {"d": "delete"},
    "git branch": {"D": "delete force"},
    "git .*": {"f": "force"},
    "docker|podman": {"f": "force", "a": "all"},
    "npm|pnpm": {"f": "force", "g": "global"},
    "kubectl|helm": {"n": "namespace", "A": "all-namespaces"},
}
"""By program, the long options that a letter stands for."""
NO_BUNDLES = {"find", "terraform", "tofu", "go", "java", "openssl", "xcodebuild"}
"""Programs for which `-delete` is one option, not six."""
TARGET_RUNNERS = {"make", "gmake", "just", "rake", "task", "gradle", "gradlew", "mvn", "mvnw"}
"""Programs that take several targets, so that `make test publish` also publishes."""
TAKES_NO_VALUE = r"--(silent|quiet|verbose|debug|force|yes|global|no-.*|.*=.*|)"


def program_name(word: str) -> str:
    """`/usr/bin/pip3`, `pip.exe` and `pip@24` are all `pip`."""
    name = re.sub(r"\.exe$|(?<=.)@.*", "", os.path.basename(word).lower())
    return re.sub(r"^(pip|python)[\d.]+$", r"\1", name)


def parts(name: str, arguments: list[str]) -> tuple[list[str], set[str]]:
    """The arguments that count, and the options among them, each by one name with no dashes."""
    scope = name
    if name == "git":
        _, action, rest = git_parts(arguments)
        if action:
            arguments = [action, *without_git_values(action, rest)]
        if action == "push" and any(word.startswith("+") for word in rest):
            arguments = [*(word.removeprefix("+") for word in arguments), "--force"]
        scope = f"git {action}"

    long_names: dict[str, str] = {}
    for programs, names in LONG_NAMES.items():
        if re.fullmatch(programs, scope):
            long_names.update(names)
    found = set()
    for option in options(arguments):
        option = option.partition("=")[0]
        if option.startswith("--") or name in NO_BUNDLES:
            found.add(option.lstrip("-"))
        else:
            for letter in option[1:]:
                found.update(long_names.get(letter, letter).split())
    return arguments, found


def is_option(given: str, wanted: str) -> bool:
    """`--rec` is short for `--recursive`, but `--force` is not for `--force-with-lease`."""
    shortened = len(given) > 2 and wanted.startswith(given) and "-" not in wanted[len(given) :]
    return shortened or fnmatchcase(given, wanted)


def is_word(given: str, wanted: str) -> bool:
    given = os.path.normpath(os.path.expanduser(given))
    wanted = os.path.normpath(os.path.expanduser(os.path.expandvars(wanted)))
    return given == wanted or fnmatchcase(given, wanted)


def starts_with(arguments: list[str], subcommands: list[str]) -> bool:
    """Whether these come first. A word after an option may be its value, and is passed over."""
    waiting = list(subcommands)
    may_be_value = False
    for word in arguments:
        if waiting and is_word(word, waiting[0]):
            waiting.pop(0)
        elif not may_be_value and not word.startswith(("-", "+")):  # + as in `cargo +nightly`
            break
        may_be_value = word.startswith("-") and not re.fullmatch(TAKES_NO_VALUE, word)
    return not waiting


def values(arguments: list[str]) -> list[str]:
    """The words that are no options, and what follows the `=` of an option."""
    attached = [word.partition("=")[2] for word in options(arguments) if "=" in word]
    return operands(arguments) + attached


def matches(words: list[str], named: list[str]) -> bool:
    name = program_name(named[0])
    wanted, wanted_options = parts(name, named[1:])
    subcommands = list(takewhile(re.compile(r"\w[\w:*-]*").fullmatch, wanted))
    may_be_it = UNKNOWN in program_name(words[0]) and subcommands  # as in `$NPM publish`
    if not may_be_it and not fnmatchcase(program_name(words[0]), name):
        return False

    given, given_options = parts(name, words[1:])
    for option in wanted_options:
        if not any(is_option(each, option) for each in given_options):
            return False
    for word in values(wanted):
        if word != "*" and not any(is_word(each, word) for each in values(given)):
            return False
    return name in TARGET_RUNNERS or starts_with(given, subcommands)


def objection(event: Json) -> str | Ask | None:
    chosen = settings("block-commands")
    rules = [
        *chosen["rules"],
        {"commands": chosen["deny"], "decision": "block"},
        {"commands": chosen["ask"], "decision": "ask"},
    ]
    reader = with_scripts if chosen["scripts"] else with_folders
    found = reader(command_line(event) or "", event.get("cwd") or PROJECT)
    started = [command.words for command, _ in found if command.words]

    objections: list[str | Ask] = []
    for rule in rules:
        reason = rule.get("reason") or chosen["reason"] or ""
        for text in rule["commands"]:
            named = shlex.split(text)
            if not any(matches(words, named) for words in started):
                continue
            if rule.get("decision") == "ask":
                objections.append(Ask(f"`{text}` needs approval. {reason}".strip()))
            else:
                objections.append(f"`{text}` is not allowed. {reason}".strip())
    return strictest(objections)


if __name__ == "__main__":
    guard_shells("block-commands", objection)
