"""Which calls a hook is started for, and a matcher and filters that select the same ones on another runtime."""

import re
from dataclasses import replace
from typing import NamedTuple

from workbench.adapter.payloads import Json
from workbench.adapter.probe import Side
from workbench.engine.tables import ToolSpec

_ANY_NAME = "some_other_tool"
_ALWAYS_DOUBTED = r"""\{|<[<(]|"[^"]*(`|\$(?!HOME\b))[^"]*"|(^|[;&|(]\s*)\$"""


class Selection(NamedTuple):
    """The tools that a hook selects, on the new runtime.

    Attributes:
        actions: The neutral actions that are carried over.
        others: For each other tool that both runtimes have, the old name by the new.
        editors: The new runtime's further tools that change files, if a write or an edit is among the actions.
        open: Still other tools are selected too, and keep their own names.
        lost: The old runtime's tools that have no counterpart, by name.
        lost_actions: The neutral actions among those.
    """

    matcher: str | None
    actions: list[str]
    others: dict[str, str]
    editors: list[str]
    open: bool
    lost: list[str]
    lost_actions: list[str]


def select(source: Side, target: Side) -> Selection:
    old, new = source.runtime, target.runtime
    chosen = [spec for spec in old.tools.values() if _selects(source, _seen(spec))]
    actions = [action for action in source.samples if old.actions[action] in chosen]
    carried = [action for action in actions if action in target.samples]
    passes = (
        source.event.on_tools
        and target.event.on_tools
        and "bash" in source.samples.keys() & target.samples.keys()
    )
    plain = (
        [spec.name for spec in chosen if spec not in old.actions.values()]
        if source.event.on_tools
        else []
    )
    others = {
        own: name for name in plain for own in new.tools if passes and alike(name, new.tools[own])
    }
    everything = source.event.on_tools and _selects(source, _ANY_NAME)
    mcp = [] if everything else _mcp_parts(source)
    same_mcp = mcp if passes and old.mcp_prefix == new.mcp_prefix else []
    lost_actions = [action for action in actions if action not in carried]
    lost = [old.actions[action].name for action in lost_actions]
    lost += (
        []
        if everything
        else [name for name in (*plain, *mcp) if name not in (*others.values(), *same_mcp)]
    )
    further = [name for name, spec in new.tools.items() if not spec.action and name not in others]
    edits = target.event.on_tools and {"write", "edit"} & {*carried}
    editors = [name for name in further if edits and re.search("patch|edit", name)]
    names = list(
        dict.fromkeys([*(_seen(new.actions[action]) for action in carried), *editors, *others])
    )
    matcher = (
        None
        if (everything and passes) or not target.event.on_tools
        else _matcher(target, names, same_mcp)
    )
    return Selection(
        matcher,
        carried,
        others,
        editors,
        bool(passes and (everything or same_mcp)),
        lost,
        lost_actions,
    )


def _seen(spec: ToolSpec) -> str:
    return spec.seen_as or spec.name


def _selects(side: Side, name: str) -> bool:
    named = str(side.hook.fields.get("if") or name).partition("(")[0] if has_filter(side) else name
    return not side.event.on_tools or (
        named == name and side.runtime.matches(side.hook, name).selected
    )


def alike(name: str, spec: ToolSpec) -> bool:
    """Tools of no neutral action go by their names: WebFetch is web_fetch, and Grep is grep_search."""
    ours, theirs = (
        re.sub(r"^google_|(?<=grep)_search|_", "", each.lower()) for each in (name, spec.name)
    )
    return ours == theirs and spec.action is None


def _mcp_parts(side: Side) -> list[str]:
    """The parts of a matcher that are about tools that are not built in."""
    matcher, prefix = (
        str(side.hook.matcher or "") if side.event.on_tools else "",
        side.runtime.mcp_prefix,
    )
    parts = [matcher] if "(" in matcher else [part.strip() for part in re.split("[|,]", matcher)]
    if prefix:
        return [part for part in parts if prefix.rstrip("_:") in part]
    unknown = [
        part for part in parts if not any(_takes(side, part, name) for name in side.runtime.tools)
    ]
    return [part for part in unknown if part and prefix is not None]


def _takes(side: Side, matcher: str, name: str) -> bool:
    return side.runtime.matches(replace(side.hook, matcher=matcher), name).selected


def _matcher(side: Side, names: list[str], patterns: list[str]) -> str:
    """The names joined by bars, and anchored where they would else be found in other tools' names."""
    joined = "|".join(names)
    seen = {_seen(spec) for spec in side.runtime.tools.values()} | {
        f"mcp_a_{name}" for name in names
    }
    loose = joined and any(_takes(side, joined, name) for name in seen - set(names))
    return "|".join(filter(None, [f"^({joined})$" if loose else joined, *patterns]))


def has_filter(side: Side) -> bool:
    return "if" in side.runtime.handlers["command"] and bool(side.hook.fields.get("if"))


def filter_of(side: Side, actions: list[str]) -> Json | None:
    """A handler's `if`, as the adapter tests it; None where it has a pattern that the adapter cannot test."""
    pattern = str(side.hook.fields["if"]).partition("(")[2].removesuffix(")")
    if pattern in ("", "*"):
        return {"value": "", "pattern": ""}
    if actions == ["bash"]:
        start = re.fullmatch(r"([^*]+)[ :]\*", pattern)
        regex = f"{re.escape(start[1])}( .*)?" if start else re.escape(pattern).replace(r"\*", ".*")
        doubt = (
            _ALWAYS_DOUBTED
            if start and " " not in start[1]
            else rf"{_ALWAYS_DOUBTED}|`|\$(?!HOME\b)"
        )
        return {"value": "<command>", "pattern": f"(?s)^{regex}$", "doubt": doubt}
    if not actions or actions == ["agent"]:
        return None
    rooted = pattern.startswith("//")
    glob = re.escape(re.sub(r"^(//|~/|\./|/)", "", pattern).rstrip("/"))
    regex = (
        glob.replace(r"\*\*/", "(.+/)?")
        .replace(r"\*\*", ".+")
        .replace(r"\*", "[^/]*")
        .replace(r"\?", "[^/]")
    )
    before = "^/" if rooted else "^" if "/" in pattern and not pattern.startswith("~") else "(^|/)"
    return {"value": "<path>" if rooted else "<file>", "pattern": f"(?i){before}{regex}($|/)"}


def subjects_of(side: Side) -> list[str]:
    """Those of an event's closed list of subjects that the hook's matcher selects."""
    return [
        subject
        for subject in side.event.subjects
        if side.runtime.matches(side.hook, subject).selected
    ]


def subject_pattern(side: Side) -> str | None:
    """An expression for the subjects that a hook selects on an event of no tool; None if it selects all."""
    if side.event.on_tools or not side.event.subject or side.hook.matcher in (None, "", "*"):
        return None
    if side.event.subjects:
        return (
            None
            if len(chosen := subjects_of(side)) == len(side.event.subjects)
            else f"^({'|'.join(chosen)})$"
        )
    matcher = str(side.hook.matcher)
    whole = re.fullmatch(r"[\w|-]+", matcher) and not _takes(
        side, matcher, f"a {matcher.partition('|')[0]} b"
    )
    return f"^({matcher})$" if whole else matcher
