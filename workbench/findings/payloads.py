"""What a hook's payload can hold, and which field someone meant by another name."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from workbench.engine.tables import ToolSpec
from workbench.errors import nearest
from workbench.findings.hook_context import HookContext
from workbench.findings.tools import selects_mcp_tools
from workbench.formats.json_text import json_object
from workbench.reading.facts import FieldPath

# Each row holds names for one thing, in lower case and without underscores.
_SYNONYMS = (
    "toolinput toolargs toolparams input args arguments params parameters toolparameters "
    "toolarguments",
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
_ENVELOPE_FIELD = "(?i)tool.?(input|name|args)|hook_event"
_SHELL_RESULT_FIELD = "(?i)(exit|return)_?(code|status)|stdout|stderr"
_ANY_RESULT_FIELD = "(?i)status|success|output"


class Payload:
    """The fields of a hook's payload.

    Attributes:
        input: The path of the tool's input. Empty if the payload itself is the input, and None if
            the event is not about a tool.
        tools: The built-in tools that the hook's matcher selects.
    """

    def __init__(self, context: HookContext) -> None:
        self.context = context
        self.event = context.event
        self.example = json_object(context.job.stdin if context.job else "") or {}
        self.input: FieldPath | None = None
        self.tools: list[ToolSpec] = []
        if self.event.on_tools:
            self.input = _input_path(self.example)
            self.tools = context.tools
        self.input_keys = [key for tool in self.tools for key in _input_keys(tool)]

    @property
    def paths(self) -> list[FieldPath]:
        """Every field that is known to occur, the event's own first."""
        keys = []
        if self.input != ():
            keys = sorted(self.example, key=lambda key: key not in self.event.example)
        paths: list[FieldPath] = [(key,) for key in (*keys, *self.event.optional)]
        if self.input and len(self.input) > 1:
            paths.append(self.input)
        paths += [(*(self.input or ()), key) for key in self.input_keys]
        return paths

    @cached_property
    def all_inputs_known(self) -> bool:
        """The matcher selects only tools whose input is known."""
        if not self.tools or not all(tool.example for tool in self.tools):
            return False
        if not self.context.runtime.mcp_prefix:
            return True
        return not selects_mcp_tools(self.context, str(self.context.hook.matcher))

    def first_missing(self, path: FieldPath) -> int | None:
        """The index of the first key in a path that the payload cannot have."""
        depth = len(self.input or ())
        if path[:depth] == self.input and len(path) > depth:
            if path[depth] in self.input_keys:
                return None
            expects_envelope = depth == 0 and re.match(_ENVELOPE_FIELD, path[0])
            if expects_envelope or self.all_inputs_known or self._is_misnamed(path, depth):
                return depth
            return None
        if path[0] not in (*self.example, *self.event.optional):
            return 0
        if len(path) > 1 and self._result_lacks(path[0], path[1]):
            return 1
        return None

    def _is_misnamed(self, path: FieldPath, index: int) -> bool:
        """The key is another word for a built-in tool's, and the hook never mentions MCP tools."""
        text = f"{self.context.hook.matcher} {self.context.facts.text}"
        return "mcp" not in text.lower() and self.meant(path, index) is not None

    def _result_lacks(self, holder: str, key: str) -> bool:
        """The example shows the shell tool's result, where people expect an exit code or output."""
        actions = [tool.action for tool in self.tools]
        if "bash" not in actions or not _are_synonyms(holder, "toolresponse"):
            return False
        result = self.example.get(holder)
        if isinstance(result, dict) and key in result:
            return False
        if re.fullmatch(_SHELL_RESULT_FIELD, key):
            return True
        return actions == ["bash"] and bool(re.fullmatch(_ANY_RESULT_FIELD, key))

    def meant(self, path: FieldPath, index: int = 0) -> FieldPath | None:
        """The field that a path with a wrong key at `index` evidently stands for."""
        key = path[index]
        rest = path[index + 1 :]
        if rest and self.input is None:
            # As `tool_input.prompt`, on an event that has `prompt` at the top.
            if (rest[0],) in self.paths and _are_synonyms(key, "toolinput"):
                return rest
        elif rest and self.input is not None and rest[0] in self.input_keys:
            return (*self.input, *rest)
        fields = [
            field for field in self.paths if field[:index] == path[:index] and len(field) > index
        ]
        for resembles in (_differ_in_style, _are_synonyms, _is_typo):
            for field in fields:
                if resembles(key, field[-1]):
                    return (*field, *rest)
        return None


def _input_path(example: dict[str, Any]) -> FieldPath:
    for path in _paths(example):
        if re.search("(?i)input$|args$", path[-1]):
            return path
    return ()


def _input_keys(tool: ToolSpec) -> list[str]:
    keys = [*tool.example, *tool.optional]
    # A shell tool that hooks see under another name may show them `command`, too.
    if tool.seen_as and tool.action == "bash":
        keys.insert(0, "command")
    return keys


def _paths(value: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key)
            yield from _paths(item, (*path, key))


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


def _differ_in_style(one: str, other: str) -> bool:
    return _folded(one) == _folded(other)


def _are_synonyms(one: str, other: str) -> bool:
    return any({_folded(one), _folded(other)} <= set(names.split()) for names in _SYNONYMS)


def _is_typo(one: str, other: str) -> bool:
    return bool(nearest(one, [other], cutoff=0.85))
