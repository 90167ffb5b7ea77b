"""The adapter's routes: from the new runtime's payload to the one that the hook expects.

A route `gets` values into slots from the new payload and variables, and `gives` the hook the old
ones with those slots filled in. Both forms are made from samples, with the marks left as slots.
"""

import os
import re
from collections.abc import Iterator
from typing import Any

from workbench.adapter.probe import ProbedHook
from workbench.adapter.script import is_slot

Json = dict[str, Any]
KeyPath = tuple[str, ...]

_SYNONYMS = {
    "conversationid": "sessionid",
    "environmentid": "sessionid",
    "hooksessionid": "sessionid",
    "claudecodesessionid": "sessionid",
    "geminisessionid": "sessionid",
    "loopcount": "stophookactive",
    "subagenttype": "agenttype",
    "agentname": "agenttype",
    "agent": "agenttype",
    "subagentid": "agentid",
    "duration": "durationms",
}
"""Fields that mean the same, by their names in lower case and without underscores."""

_REQUIRED_SLOTS = ("<command>", "<path>", "<patch>")
_INPUT_SLOTS = (*_REQUIRED_SLOTS, "<prompt>")
_TOOL_NAME_FIELD = re.compile(r"tool_?name|tool_call.name|hook_tool", re.IGNORECASE)
_RESULT_SLOT = re.compile("<output>|<error>")


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Each value in nested objects that is no object itself, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def nested(values: dict[KeyPath, Any]) -> Json:
    """The reverse of `leaves`."""
    top: Json = {}
    for (*parents, key), value in values.items():
        parent = top
        for name in parents:
            parent = parent.setdefault(name, {})
        parent[key] = value
    return top


class _Template:
    """A sample with slots for what was marked, and blanks for what changes from call to call.

    Attributes:
        raw: The sample's values. Each path starts with "stdin" or "env".
        leaves: The slot, blank or constant that stands for each of them.
        input_at: The path of the tool's input.
        name_at: The paths that hold the tool's name.
    """

    def __init__(self, probed: ProbedHook, action: str) -> None:
        self._sample = probed.samples[action]
        self._variables = probed.runtime.variables
        self._constants = {probed.hook.event, "1"}
        if tool := probed.runtime.actions.get(action):
            self._constants.update(str(value) for _, value in leaves(tool.example))

        self.raw = dict(leaves({"stdin": self._sample.payload, "env": self._sample.job.env}))
        self.leaves = {path: self._generalize(path, value) for path, value in self.raw.items()}
        self.input_at: KeyPath = ()
        self.name_at: list[KeyPath] = []
        if not action:
            return
        for path, leaf in self.leaves.items():
            if leaf in _INPUT_SLOTS:
                self.input_at = path[:-1]
                break
        for path, value in self.raw.items():
            if _TOOL_NAME_FIELD.fullmatch(".".join(path[1:])):
                self.name_at.append(path)
                self.leaves[path] = value

    def _generalize(self, path: KeyPath, value: Any) -> Any:
        if isinstance(value, str):
            return self._generalize_text(path, value)
        if value == [self._sample.project]:
            return ["<project>"]
        if isinstance(value, list):
            return []
        if isinstance(value, bool | None):
            return value
        return 0

    def _generalize_text(self, path: KeyPath, text: str) -> str:
        project = self._sample.project
        is_variable = path[0] == "env"
        if text == self._sample.job.stdin:
            return "<stdin>"
        if text == project:
            return "<project>" if is_variable else "<cwd>"
        relative = text.removeprefix(f"{project}/")
        if is_slot(relative):
            return relative
        if is_variable and path[1] not in self._variables:  # the hook's own settings set it
            return text.replace(project, "<project>")
        if is_variable and text.startswith("/"):  # a file that only the old runtime provides
            return os.devnull
        if text.startswith("*** Begin Patch"):
            return "<patch>"
        if slot := _RESULT_SLOT.search(text):
            return slot[0]
        if text in self._constants and not text.startswith("{project}"):
            return text
        return ""

    def session_fields(self) -> dict[str, KeyPath]:
        """The fields that are no part of the call, by a name that all spellings have in common."""
        paths: dict[str, KeyPath] = {}
        for path, leaf in reversed(self.leaves.items()):  # so that the first of synonyms wins
            if len(path) == 2 and path[:1] != self.input_at and not is_slot(leaf):
                name = path[1].lower().replace("_", "")
                paths[_SYNONYMS.get(name, name)] = path
        return paths

    def input_slots(self) -> Json:
        """The slots of the tool's input, by their keys."""
        return {
            path[-1]: leaf
            for path, leaf in self.leaves.items()
            if path[:-1] == self.input_at and is_slot(leaf)
        }

    def for_any_tool(self, name: str = "<tool>") -> "_Template":
        """Put one slot in place of the tool's whole input, and `name` in place of its name."""
        depth = len(self.input_at)
        self.leaves = {
            path: leaf for path, leaf in self.leaves.items() if path[:depth] != self.input_at
        }
        self.leaves |= dict.fromkeys(self.name_at, name)
        self.leaves[self.input_at] = "<input>"
        return self


class Routes:
    """One hook's routes, in the order in which the adapter tries them.

    Attributes:
        vocabulary: For a slot, what each of the new runtime's values is called in the old.
        subject_slot: The slot of what the old runtime's matchers test, if the new one has that.
        blank_fields: The fields that the hook gets with no value.
        input_at: The path of the tool's input in the new payload.
    """

    def __init__(self, source: ProbedHook, target: ProbedHook) -> None:
        self.source = source
        self.target = target
        self.routes: list[Json] = []
        self.vocabulary: dict[str, Json] = {}
        self.subject_slot: str | None = None
        self.blank_fields: set[str] = set()
        self.input_at: KeyPath = ()

    def add_action(self, action: str) -> None:
        """Add the route for a neutral action, or with "" for an event that is not about a call."""
        old = _Template(self.source, action)
        new = _Template(self.target, action)
        route = self._route(action, old, new)
        if action:
            route |= {"their_input": old.input_slots(), "our_input": new.input_slots()}
        self.routes.append(route)

    def add_shell(self, name: str, key: str) -> None:
        """Add a route for another tool that runs a shell, with the command line under `key`."""
        old = _Template(self.source, "bash")
        new = _Template(self.target, "bash").for_any_tool(name)
        del new.leaves[new.input_at]
        new.leaves[(*new.input_at, key)] = "<command>"
        route = self._route("shell", old, new)
        route |= {"their_input": old.input_slots(), "our_input": new.input_slots()}
        self.routes.append(route)

    def add_editor(self, name: str, like: str) -> None:
        """Add a route for another tool that changes files. Its calls become writes and edits."""
        old = _Template(self.source, like)
        new = _Template(self.target, like).for_any_tool(name)
        route = self._route("editor", old, new)
        del route["gives"]  # the route of the write or the edit makes the payload
        self.routes.append(route)

    def add_others(self, old_names: dict[str, str]) -> None:
        """Add a last route, for tools whose input passes as it is. `old_names` is by new name."""
        old = _Template(self.source, "bash").for_any_tool()
        new = _Template(self.target, "bash").for_any_tool()
        route = self._route("other", old, new)
        self.routes.append(route | {"their_input": "<input>", "our_input": "<input>"})
        if old_names:
            self.vocabulary["<tool>"] = old_names

    def _route(self, action: str, old: _Template, new: _Template) -> Json:
        slot_paths = {}
        for path, leaf in reversed(new.leaves.items()):  # so that a slot's first place wins
            if is_slot(leaf) and leaf != "<stdin>":
                slot_paths[leaf] = path
        gets = {path: new.leaves[path] for path in new.name_at}
        gets |= {path: slot for slot, path in slot_paths.items()}
        gives = dict(old.leaves)
        self._link_session_fields(old, new, gets, gives)

        for path, leaf in gives.items():
            is_blank = leaf == "" and len(path) == 2
            is_never_filled = leaf in ("<output>", "<message>") and leaf not in slot_paths
            if is_blank or is_never_filled:
                self.blank_fields.add(path[1])
        self.input_at = new.input_at[1:]

        # A variable with no value is left unset.
        gives = {path: leaf for path, leaf in gives.items() if leaf or path[0] != "env"}
        return {
            "action": action,
            "gets": nested(gets),
            "needs": [slot for slot in _REQUIRED_SLOTS if slot in slot_paths],
            "gives": {"stdin": {}, "env": {}} | nested(gives),
        }

    def _link_session_fields(
        self, old: _Template, new: _Template, gets: dict[KeyPath, Any], gives: dict[KeyPath, Any]
    ) -> None:
        """Put a slot into both `gets` and `gives` for each field that both runtimes have."""
        event = self.source.event
        new_paths = new.session_fields()
        for name, path in old.session_fields().items():
            if path in old.name_at:
                continue
            old_value = old.raw[path]
            is_subject = path[1] == event.subject
            if is_subject:
                gives[path] = old_value  # the usual subject, unless the new runtime sends one
            if name not in new_paths:
                continue

            slot = f"<{name}>"
            new_value = new.raw[new_paths[name]]
            if name == "stophookactive":
                # A flag on some runtimes and a counter on others. Any value but the one of the
                # first stop becomes true, or 1.
                again = type(old_value)(1)
                self.vocabulary[slot] = {"None": old_value, str(new_value): old_value, "*": again}
            elif type(old_value) is not type(new_value):
                continue
            elif is_subject:
                self.subject_slot = slot
                if new_value not in event.subjects:
                    self.vocabulary[slot] = {new_value: old_value}
            elif gives[path]:  # a constant, such as the event's name
                continue
            gives[path] = slot
            gets[new_paths[name]] = slot
