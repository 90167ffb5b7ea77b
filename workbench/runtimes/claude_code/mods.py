"""Mods: plugins whose JavaScript runs inside Claude Code, and can decide what hooks decide.

The workbench never runs one. It reads which events a mod handles, so that only the steps with
such an event become unknown.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.settings import Source
from workbench.engine.trace import Trace
from workbench.engine.unknowns import Unknown, any_step, unless_blocked
from workbench.formats.json_values import list_at
from workbench.runtimes.claude_code.documents import read_unchecked
from workbench.runtimes.claude_code.reach import SHELLS
from workbench.runtimes.claude_code.tables import EVENTS

_ON_EVERY_STEP = ("settings.read", "turn.step")  # one can change any setting, the other any reply
_ON_A_CALL = ("tool.call", "tool.check", "tool.offer")
_ON_A_CALL_THAT_PASSED = ("tool.judge", "tool.run")
_ON_STARTING_AN_AGENT = ("agent.offer", "agent.spawn")
_ON_A_PROMPT = ("prompt.submit", "command.run")

_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"""
_STRING_OR_COMMENT = rf"({_STRING})|(?<!\\)//.*|/\*[\s\S]*?\*/"
# `export function register(on` or `export const register: Register = async (on`
_REGISTER = (
    r"\bexport\s+(?:(?:async\s+)?function\s+register\s*\("
    r"|const\s+register\b[^=\n]*=\s*(?:async\b\s*)?(?:function\b\s*\w*\s*)?\(?)"
    r"\s*([\w$]+)\s*(?:[,:)]|=>)"
)
_EVENT_AND_TOOL = (
    r"""\s*\(\s*(["'`])(?P<events>[\w.*!]+)\1\s*,"""
    r"""(?:\s*\{\s*tool\s*:\s*["'](?P<tool>\w+)["']\s*[,}])?"""
)


class Handler(NamedTuple):
    """One call of `on`. `events` is a name or a glob, perhaps negated; `tool` is its matcher."""

    events: str
    tool: str | None = None

    def handles(self, event: str) -> bool:
        return fnmatchcase(event, self.events.removeprefix("!")) != self.events.startswith("!")

    def selects(self, tool: str) -> bool:
        return self.tool in (None, tool) or (self.tool == "Bash" and tool in SHELLS)


def paths_in(hooks_file: Path, document: dict[str, Any]) -> list[Path]:
    """The modules that a plugin's file of hooks lists."""
    names = [name for name in list_at(document, "modules") if isinstance(name, str)]
    return [Path(os.path.normpath(hooks_file.parent / name)) for name in names]


def unknowns(plugin_id: str, hooks_file: Source, sources: list[Source]) -> Iterator[Unknown]:
    """What each module of a plugin's file of hooks could change, unless that is nothing."""
    opening = f"The mod `{plugin_id}` is not modelled"
    for path in paths_in(hooks_file.path, read_unchecked(hooks_file)):
        where = hooks_file.where(("modules",))
        code = next((source.text for source in sources if source.path == path), "")
        handlers = handlers_in(code)
        if handlers is None:
            why = f"{opening}, and its events cannot be read from its code. It can decide any step."
            yield Unknown(plugin_id, why, where, fails_calls=True)
        elif deciding := [handler for handler in handlers if _can_decide(handler)]:
            events = ", ".join(dict.fromkeys(f"`{handler.events}`" for handler in deciding))
            why = f"{opening}. It handles {events}, where it can overrule hooks and rules."
            reach = partial(_could_change, deciding)
            fails_calls = any(handler.handles("tool.run") for handler in deciding)
            yield Unknown(plugin_id, why, where, reach, fails_calls=fails_calls)


def handlers_in(code: str) -> list[Handler] | None:
    """Each `on("event", ...)` of a module. None if `on` is used in any other way."""
    code = re.sub(_STRING_OR_COMMENT, lambda found: found[1] or " ", code)
    register = re.search(_REGISTER, code)
    if register is None or re.search(r"\barguments\b", code):
        return None
    # The same text, in which a word inside a string is not taken for the parameter.
    masked = re.sub(_STRING, _mask, code)
    handlers = []
    for use in re.finditer(rf"(?<![\w$.]){re.escape(register[1])}(?![\w$])", masked):
        if use.start() == register.start(1):
            continue
        call = re.compile(_EVENT_AND_TOOL).match(code, use.end())
        if call is None:
            return None
        handlers.append(Handler(call["events"], call["tool"]))
    return handlers


def _mask(string: re.Match[str]) -> str:
    """Blanks of the same length. A template with code in it stays as it is."""
    return string[0] if "${" in string[0] and string[0][0] == "`" else " " * len(string[0])


def _can_decide(handler: Handler) -> bool:
    events = (
        *_ON_EVERY_STEP,
        *_ON_A_CALL,
        *_ON_A_CALL_THAT_PASSED,
        *_ON_STARTING_AN_AGENT,
        *_ON_A_PROMPT,
        "session.compact",
        *(f"classic.{name}" for name, event in EVENTS.items() if event.prevents),
    )
    return any(map(handler.handles, events))


def _could_change(handlers: list[Handler], trace: Trace) -> bool:
    if trace.kind == "call":
        deciders = [run.hook for run in trace.runs if run.fate == "decided"]
        if trace.modelled == "block" and any(hook.layer == "managed" for hook in deciders):
            return False  # Case: managed/guard-beats-a-mod
        handlers = [handler for handler in handlers if handler.selects(trace.title)]
    events = list(_events_of(trace))
    return any_step(trace) and any(each.handles(event) for each in handlers for event in events)


def _events_of(trace: Trace) -> Iterator[str]:
    """The events that Claude Code raises for mods in a step, and at which one can decide it."""
    yield from _ON_EVERY_STEP
    for stage in trace.stages:
        if stage.kind == "tool":
            break
        if stage.event and stage.event.prevents:
            yield f"classic.{stage.name}"
    names = [stage.name for stage in trace.stages]
    if trace.kind == "prompt" or "UserPromptSubmit" in names:
        yield "prompt.submit"
    if trace.kind == "prompt" and trace.subject.startswith("/"):
        yield "command.run"
    if "PreCompact" in names:
        yield "session.compact"
    if trace.kind == "call" or "PreToolUse" in names or "PermissionRequest" in names:
        yield from _ON_A_CALL
    if trace.kind == "call" and unless_blocked(trace):
        yield from _ON_A_CALL_THAT_PASSED
        if trace.title in ("Agent", "Task"):
            yield from _ON_STARTING_AN_AGENT
