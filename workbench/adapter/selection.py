"""Which calls a hook runs for, and a matcher and filters that select them on another runtime."""

import re
from dataclasses import dataclass, field, replace

from workbench.adapter.payloads import Json
from workbench.adapter.probe import ProbedHook
from workbench.engine.tables import ShellUse, ToolSpec

_UNKNOWN_TOOL = "some_other_tool"
"""A hook that selects this name selects every tool."""
_EDITOR_NAME = re.compile("patch|edit")
_NAME_NOISE = re.compile(r"^google_|(?<=grep)_search|_")
_PLAIN_NAMES = re.compile(r"[\w|-]+")

_PREFIX_RULE = re.compile(r"([^*]+)[ :]\*")
"""`git push *` or `git push:*`."""
_PATH_ANCHOR = re.compile(r"^(//|~/|\./|/)")

# Shell syntax that hides what a command runs. In doubt, the adapter starts the hook.
_HIDES_PROGRAM = r"""\{|<[<(]|"[^"]*(`|\$(?!HOME\b))[^"]*"|(^|[;&|(]\s*)\$"""
_HIDES_ARGUMENTS = rf"{_HIDES_PROGRAM}|`|\$(?!HOME\b)"


@dataclass(kw_only=True)
class Selection:
    """The tools that a hook selects, on the new runtime.

    Attributes:
        actions: The neutral actions that are ported.
        others: For each other tool that both runtimes have, the old name by the new.
        editors: The new runtime's further tools that change files, if writes or edits are ported.
        shells: Its further tools that run a shell, if commands are ported. They are given to the
            hook as calls of the old runtime's main shell tool.
        open_ended: Still other tools are selected too, and keep their own names.
        lost: The old runtime's tools that have no counterpart, by name.
        lost_actions: The neutral actions among those.
    """

    actions: list[str]
    matcher: str | None = None
    others: dict[str, str] = field(default_factory=dict)
    editors: list[str] = field(default_factory=list)
    shells: list[str] = field(default_factory=list)
    open_ended: bool = False
    lost: list[str] = field(default_factory=list)
    lost_actions: list[str] = field(default_factory=list)

    @property
    def changes_files(self) -> bool:
        return "write" in self.actions or "edit" in self.actions


def select(source: ProbedHook, target: ProbedHook) -> Selection:
    """Find the new runtime's counterpart of each tool that the hook selects."""
    old = source.runtime
    new = target.runtime
    old_tools = [spec for spec in old.tools.values() if _selects(source, spec.name_for_hooks)]

    # Neutral actions, whose input the adapter translates.
    actions = [action for action in source.samples if old.actions[action] in old_tools]
    selection = Selection(actions=[action for action in actions if action in target.samples])
    selection.lost_actions = [action for action in actions if action not in target.samples]
    selection.lost = [old.actions[action].name for action in selection.lost_actions]

    # Other tools, whose input passes as it is. Their route is made from the shell's sample.
    other_names = []
    if source.event.on_tools:
        other_names = [spec.name for spec in old_tools if spec not in old.actions.values()]
    selects_all = source.event.on_tools and _selects(source, _UNKNOWN_TOOL)
    mcp_patterns = [] if selects_all else _mcp_patterns(source)
    kept_patterns = []
    passes_others = all(side.event.on_tools and "bash" in side.samples for side in (source, target))
    if passes_others:
        for old_name in other_names:
            for new_name, spec in new.tools.items():
                if is_same_tool(old_name, spec):
                    selection.others[new_name] = old_name
        if old.mcp_prefix == new.mcp_prefix:
            kept_patterns = mcp_patterns
        selection.open_ended = selects_all or bool(kept_patterns)
    if not selects_all:
        kept = {*selection.others.values(), *kept_patterns}
        if "bash" in selection.actions:  # whatever shells the new runtime has are covered
            kept |= {spec.name for spec, _ in old.other_shells}
        selection.lost += [name for name in other_names + mcp_patterns if name not in kept]

    if not target.event.on_tools:
        return selection
    if selection.changes_files:
        selection.editors = list(filter(_EDITOR_NAME.search, unselected_tools(target, selection)))
    shells = _further_shells(target, selection)
    selection.shells = list(shells)
    if not (selects_all and passes_others):
        names = [new.actions[action].name_for_hooks for action in selection.actions]
        names += [name for name, shell in shells.items() if not shell.like_main]
        names += [*selection.editors, *selection.others]
        selection.matcher = _matcher(target, list(dict.fromkeys(names)), kept_patterns)
    return selection


def _further_shells(target: ProbedHook, selection: Selection) -> dict[str, ShellUse]:
    """The new runtime's other ways to run a command, which a guard of commands must see too."""
    if "bash" not in selection.actions or target.moment not in ("before_tool", "permission"):
        return {}
    return {
        spec.name: shell
        for spec, shell in target.runtime.other_shells
        if not shell.feeds and spec.name not in selection.others
    }


def unselected_tools(target: ProbedHook, selection: Selection) -> list[str]:
    """The new runtime's tools that are no neutral action, and no counterpart of a selected tool."""
    return [
        name
        for name, spec in target.runtime.tools.items()
        if not spec.action and name not in selection.others
    ]


def is_same_tool(name: str, spec: ToolSpec) -> bool:
    """Tools of no neutral action go by name: WebFetch is web_fetch, and Grep is grep_search."""
    if spec.action is not None:
        return False
    return _NAME_NOISE.sub("", name.lower()) == _NAME_NOISE.sub("", spec.name.lower())


def _selects(probed: ProbedHook, tool: str) -> bool:
    if not probed.event.on_tools:
        return True
    if has_filter(probed) and str(probed.hook.fields["if"]).partition("(")[0] != tool:
        return False
    return probed.runtime.matches(probed.hook, tool).selected


def _would_match(probed: ProbedHook, matcher: str, name: str) -> bool:
    return probed.runtime.matches(replace(probed.hook, matcher=matcher), name).selected


def _mcp_patterns(source: ProbedHook) -> list[str]:
    """The parts of the hook's matcher that are about tools that are not built in."""
    prefix = source.runtime.mcp_prefix
    if prefix is None or not source.event.on_tools:
        return []
    matcher = str(source.hook.matcher or "")
    parts = [matcher]
    if "(" not in matcher:  # a bar inside a group separates no names
        parts = [part.strip() for part in re.split("[|,]", matcher)]
    if prefix:
        return [part for part in parts if prefix.rstrip("_:") in part]
    # Where MCP tools have no prefix, any part that matches no built-in tool may be one.
    return [
        part
        for part in parts
        if part and not any(_would_match(source, part, name) for name in source.runtime.tools)
    ]


def _matcher(target: ProbedHook, names: list[str], patterns: list[str]) -> str:
    """The names joined by bars, and anchored where they would else match other tools' names."""
    joined = "|".join(names)
    if not joined:
        return "|".join(patterns)
    other_tools = {spec.name_for_hooks for spec in target.runtime.tools.values()}
    other_tools |= {f"mcp_a_{name}" for name in names}
    if any(_would_match(target, joined, name) for name in other_tools - set(names)):
        joined = f"^({joined})$"
    return "|".join([joined, *patterns])


# What the adapter tests itself


def has_filter(source: ProbedHook) -> bool:
    return "if" in source.runtime.handlers["command"] and bool(source.hook.fields.get("if"))


def filter_of(source: ProbedHook, actions: list[str]) -> Json | None:
    """A handler's `if`, as the adapter tests it. None if the adapter cannot test its pattern."""
    pattern = str(source.hook.fields["if"]).partition("(")[2].removesuffix(")")
    if pattern in ("", "*"):
        return {"value": "", "pattern": ""}
    if actions == ["bash"]:
        return _command_filter(pattern)
    if not actions or actions == ["agent"]:
        return None
    return _path_filter(pattern)


def _command_filter(pattern: str) -> Json:
    doubt = _HIDES_ARGUMENTS
    if prefix := _PREFIX_RULE.fullmatch(pattern):
        regex = f"{re.escape(prefix[1])}( .*)?"
        if " " not in prefix[1]:
            doubt = _HIDES_PROGRAM
    else:
        regex = re.escape(pattern).replace(r"\*", ".*")
    return {"value": "<command>", "pattern": f"(?s)^{regex}$", "doubt": doubt}


def _path_filter(pattern: str) -> Json:
    """`<path>` is a call's absolute path, and `<file>` is its path within the project."""
    regex = (
        re.escape(_PATH_ANCHOR.sub("", pattern).rstrip("/"))
        .replace(r"\*\*/", "(.+/)?")
        .replace(r"\*\*", ".+")
        .replace(r"\*", "[^/]*")
        .replace(r"\?", "[^/]")
    )
    if pattern.startswith("//"):
        return {"value": "<path>", "pattern": f"(?i)^/{regex}($|/)"}
    if "/" in pattern and not pattern.startswith("~"):
        return {"value": "<file>", "pattern": f"(?i)^{regex}($|/)"}
    return {"value": "<file>", "pattern": f"(?i)(^|/){regex}($|/)"}


def subject_pattern(source: ProbedHook) -> str | None:
    """A regular expression for what a hook selects on an event that is not about tools.

    None if it selects everything.
    """
    event = source.event
    hook = source.hook
    if event.on_tools or not event.subject or hook.matcher in (None, "", "*"):
        return None
    if event.subjects:
        selected = [each for each in event.subjects if source.runtime.matches(hook, each).selected]
        if len(selected) == len(event.subjects):
            return None
        return f"^({'|'.join(selected)})$"
    matcher = str(hook.matcher)
    # Some runtimes compare plain names whole, and others search for them.
    longer_text = f"a {matcher.partition('|')[0]} b"
    if _PLAIN_NAMES.fullmatch(matcher) and not _would_match(source, matcher, longer_text):
        return f"^({matcher})$"
    return matcher
