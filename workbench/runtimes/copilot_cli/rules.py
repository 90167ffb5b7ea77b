"""Copilot CLI's two spellings of a permission rule, and whether one matches.

    the user's   shell(git push), shell(git:*), write(.env), url(example.com), SERVER(TOOL)
    managed      Shell(git push *), Edit(/src/**), Read(~/.ssh/**), Domain(*.example.com)

The user's rules are flags, saved approvals and the URL lists of the settings.
"""

import fnmatch
import re
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from workbench.engine.settings import NeverMatches, Rule
from workbench.runtimes.copilot_cli.commands import Part, read_line

Kind = Literal["shell", "read", "write", "url", "mcp"]

MANAGED = "managed"

_USER_KINDS: dict[str, Kind] = {"shell": "shell", "read": "read", "write": "write", "url": "url"}
_MANAGED_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("shell", "bash", "powershell"), "shell"),
    "read": "read",
    **dict.fromkeys(("edit", "write"), "write"),
    "domain": "url",
}
_RULE = re.compile(r"([\w./-]+)(?:\((.+)\))?", re.DOTALL)
_GLOB_PART = re.compile(r"\*\*/|\*\*|[*?]|\[[^\]/]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Pattern(NamedTuple):
    """A rule's text, taken apart. Without an `argument` it matches all of its kind."""

    kind: Kind
    name: str
    argument: str = ""


class Anchors(NamedTuple):
    """Where a managed rule's path starts: `/x` at `root`, `~/x` at `home`, `./x` at `cwd`."""

    root: Path
    home: Path
    cwd: Path


@lru_cache(maxsize=1024)
def parse(text: str, managed: bool) -> Pattern | None:
    """None if the text is no rule."""
    found = _RULE.fullmatch(text.strip())
    if found is None:
        return None
    kind = _MANAGED_KINDS.get(found[1].lower()) if managed else _USER_KINDS.get(found[1], "mcp")
    return Pattern(kind, found[1], found[2] or "") if kind else None


def pattern_of(rule: Rule) -> Pattern | None:
    return parse(rule.text, rule.layer == MANAGED)


# Commands


def matches_command(rule: Rule, argument: str, part: Part) -> bool:
    """What restricts is held against a command's text and its name. What allows, against one."""
    if rule.behavior != "allow":
        texts = [part.text, part.name]
    elif rule.layer == MANAGED:
        texts = [part.text]  # Case: managed/shell-rules
    else:
        texts = [part.allowed_as]  # Case: flags/allow-rules-see-only-the-name
    return any(_matches_text(argument, text, rule.layer == MANAGED) for text in texts)


def _matches_text(argument: str, text: str, has_wildcards: bool) -> bool:
    is_prefix = argument.endswith((":*", " *") if has_wildcards else ":*")
    start = argument[:-2] if is_prefix else argument
    pattern = ".*".join(map(re.escape, start.split("*") if has_wildcards else [start]))
    return bool(re.fullmatch(pattern + (r"(\s.*)?" if is_prefix else ""), text, re.DOTALL))


# Paths


def matches_path(rule: Rule, argument: str, path: Path, anchors: Anchors) -> bool:
    # Case: managed/path-rules
    starts = {"~/": anchors.home, "./": anchors.cwd, "/": Path("/")}
    if rule.layer == MANAGED:
        starts = {"//": Path("/"), **starts, "/": anchors.root}
    for start, folder in starts.items():
        if argument.startswith(start):
            pattern = re.escape(str(folder).rstrip("/") + "/") + _glob(argument[len(start) :])
            break
    else:
        pattern = f".*/{_glob(argument)}"
    return bool(re.fullmatch(pattern, str(path), re.DOTALL))


def _glob(pattern: str) -> str:
    """As a regular expression. Unlike in a .gitignore, a folder does not stand for its files."""

    def translate(found: re.Match[str]) -> str:
        part = found[0]
        if len(part) > 1 and part[0] == "{":
            return f"(?:{'|'.join(map(_glob, part[1:-1].split(',')))})"
        if len(part) > 1 and part[0] == "[":
            return fnmatch.translate(part).removesuffix(r"\Z").removesuffix(r"\z")
        return _WILDCARDS.get(part) or re.escape(part)

    return _GLOB_PART.sub(translate, pattern)


# URLs and MCP tools


def matches_url(argument: str, url: str) -> bool:
    """The scheme and the port count, and so does a path if the rule has one."""
    # Case: urls/denied-and-allowed
    try:
        rule = urlsplit(argument if "://" in argument else f"https://{argument}")
        seen = urlsplit(url)
        ports = [each.port or _DEFAULT_PORTS.get(each.scheme) for each in (rule, seen)]
    except ValueError:
        return False
    wanted, host = rule.hostname or "", seen.hostname or ""
    is_host = host == wanted or (wanted.startswith("*.") and f".{host}".endswith(wanted[1:]))
    is_path = rule.path in ("", "/", seen.path) or (
        rule.path.endswith("*") and seen.path.startswith(rule.path.rstrip("*"))
    )
    return rule.scheme == seen.scheme and ports[0] == ports[1] and is_host and is_path


def matches_tool(pattern: Pattern, tool: str) -> bool:
    """The model knows an MCP tool as `SERVER-TOOL`."""
    if pattern.argument:
        return tool == f"{pattern.name}-{pattern.argument}"
    return tool.startswith(f"{pattern.name}-")


# Rules that cannot match


def never_matches(rule: Rule, root: Path) -> NeverMatches | None:
    pattern = pattern_of(rule)
    if pattern is None:
        return None
    argument = pattern.argument
    if rule.layer == MANAGED:
        if pattern.kind not in ("read", "write"):
            return None
        if argument.startswith((f"{root}/", "/home/", "/Users/", "/etc/")):
            if not (root / argument.split("/")[1]).is_dir():
                why = "One slash starts at the project, and two at the root of the file system."
                return NeverMatches(why, f"{pattern.name}(/{argument})")
        elif argument.endswith("/"):
            why = "A folder's name does not stand for the files in it."
            return NeverMatches(why, f"{pattern.name}({argument}**)")
        return None

    if pattern.kind == "mcp" and (kind := _MANAGED_KINDS.get(pattern.name.lower())):
        why = f'Outside managed settings, "{pattern.name}" is taken for the name of an MCP server.'
        return NeverMatches(why, f"{kind}({_as_prefix(argument)})" if argument else kind)
    if pattern.kind != "shell" or not argument:
        return None
    if argument.endswith("*") and not argument.endswith(":*"):
        meant = "shell" if argument == "*" else f"shell({_as_prefix(argument)})"
        return NeverMatches("Its only wildcard is `:*` at the end.", meant)
    parts = read_line(argument.removesuffix(":*")).parts
    if rule.behavior == "allow" and len(parts) == 1 and " " in argument:
        name = parts[0].allowed_as
        if name != argument.removesuffix(":*"):
            why = f"In a terminal an allow rule sees only a command's name, here `{name}`."
            return NeverMatches(why, advice=f"shell({name}) allows it with any arguments.")
    return None


def _as_prefix(argument: str) -> str:
    return re.sub(r"[ :]?\*$", ":*", argument)
