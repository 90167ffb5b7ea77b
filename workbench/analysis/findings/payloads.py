"""What a hook's payload can hold, and which field someone meant by another name."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from workbench.analysis.findings.hook_context import HookContext
from workbench.analysis.findings.matchers import selected_tools, selects_others
from workbench.engine.tables import ToolSpec
from workbench.errors import nearest
from workbench.formats.json_text import json_object

FieldPath = tuple[str, ...]

_SYNONYMS = (
    "toolinput toolargs toolparams input args arguments params parameters toolparameters toolarguments",
    "toolresponse toolresult tooloutput response result output",
    "toolname tool name",
    "prompt userprompt usermessage message userinput text",
    "filepath path file filename filepaths files changedfiles editedfile",
    "command cmd bashcommand code",
    "content contents filetext text newstring newstr",
    "hookeventname event eventname hookevent hooktype",
    "sessionid conversationid session",
    "cwd workingdirectory workingdir",
)


class Payload:
    """The fields of a hook's payload. `input` is the path of the tool's input, if its event has one."""

    def __init__(self, subject: HookContext) -> None:
        self.subject, self.event = subject, subject.event
        self.example = json_object(subject.job.stdin if subject.job else "") or {}
        self.input: FieldPath | None = None
        self.tools: list[ToolSpec] = []
        if self.event.on_tools:
            self.input = next(
                (path for path in _paths(self.example) if re.search("(?i)input$|args$", path[-1])),
                (),
            )
            self.tools = selected_tools(subject)
        self.input_keys = [key for tool in self.tools for key in _keys(tool)]

    @property
    def paths(self) -> list[FieldPath]:
        """Every field that is known to occur, the event's own first."""
        inputs = [(*(self.input or ()), key) for key in self.input_keys]
        own = (
            sorted(self.example, key=lambda key: key not in self.event.example)
            if self.input != ()
            else []
        )
        nested = [self.input] if self.input and len(self.input) > 1 else []
        return [*((key,) for key in (*own, *self.event.optional)), *nested, *inputs]

    @cached_property
    def closed(self) -> bool:
        """Only tools whose input is known are selected."""
        matcher = self.subject.hook.matcher
        described = bool(self.tools) and all(tool.example for tool in self.tools)
        foreign = self.subject.runtime.mcp_prefix and selects_others(self.subject, str(matcher))
        return described and not foreign

    def missing(self, path: FieldPath) -> int | None:
        """The place of the first key in a path that the payload cannot have."""
        depth = len(self.input or ())
        if self.input is not None and path[:depth] == self.input and len(path) > depth:
            strange = depth == 0 and re.match("(?i)tool.?(input|name|args)|hook_event", path[0])
            absent = path[depth] not in self.input_keys
            return (
                depth
                if absent and (strange or self.closed or self._is_misnamed(path, depth))
                else None
            )
        if path[0] not in (*self.example, *self.event.optional):
            return 0
        return 1 if len(path) > 1 and self._result_lacks(*path[:2]) else None

    def _is_misnamed(self, path: FieldPath, place: int) -> bool:
        """Any tool may come, but the key is another word for a built-in one's, and nothing speaks of others."""
        about_others = "mcp" in f"{self.subject.hook.matcher} {self.subject.facts.text}".lower()
        return not about_others and self.meant(path, place) is not None

    def _result_lacks(self, holder: str, key: str) -> bool:
        """The example shows one tool's result, and people expect an exit code or an output in it."""
        result = self.example.get(holder)
        actions = [tool.action for tool in self.tools]
        shown = "bash" in actions and _alike(holder, "toolresponse")
        expected = r"(?i)(exit|return)_?(code|status)|stdout|stderr" + "|status|success|output" * (
            actions == ["bash"]
        )
        return bool(shown and re.fullmatch(expected, key)) and not (
            isinstance(result, dict) and key in result
        )

    def meant(self, path: FieldPath, place: int = 0) -> FieldPath | None:
        """The field that a path with a wrong key at `place` evidently stands for."""
        key, rest = path[place], path[place + 1 :]
        fields = [
            field for field in self.paths if field[:place] == path[:place] and len(field) > place
        ]
        if rest and self.input is None and (rest[0],) in self.paths and _alike(key, "toolinput"):
            return rest
        if rest and self.input is not None and rest[0] in self.input_keys:
            return (*self.input, *rest)
        same = (field for field in fields if _folded(field[-1]) == _folded(key))
        alike = (field for field in fields if _alike(field[-1], key))
        near = (field for field in fields if nearest(key, field[-1:], cutoff=0.85))
        found = next(same, None) or next(alike, None) or next(near, None)
        return (*found, *rest) if found else None


def _keys(tool: ToolSpec) -> list[str]:
    """A tool that hooks see under another name may show them its neutral keys, too."""
    return [
        *("command",) * bool(tool.seen_as and tool.action == "bash"),
        *tool.example,
        *tool.optional,
    ]


def _paths(value: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    for key, item in value.items() if isinstance(value, dict) else ():
        yield (*path, key)
        yield from _paths(item, (*path, key))


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


def _alike(one: str, other: str) -> bool:
    return any({_folded(one), _folded(other)} <= set(names.split()) for names in _SYNONYMS)
