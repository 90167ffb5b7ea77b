"""The adapter's routes: where the new runtime's payload holds each value, and the payload that the hook expects."""

import os
import re
from collections.abc import Iterator
from typing import Any

from workbench.adapter.probe import Side
from workbench.adapter.script import is_slot

Json = dict[str, Any]
Place = tuple[str, ...]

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
_NEEDED = ("<command>", "<path>", "<patch>")


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*place, key))
    else:
        yield place, value


def nested(pairs: dict[Place, Any]) -> Json:
    """The reverse of `leaves`."""
    top: Json = {}
    for (*above, key), value in pairs.items():
        holder = top
        for name in above:
            holder = holder.setdefault(name, {})
        holder[key] = value
    return top


class Shape:
    """A sample with slots for what was marked, and blanks for what would be another value each time."""

    def __init__(self, side: Side, action: str) -> None:
        sample, spec = side.samples[action], side.runtime.actions.get(action)
        self.sample = sample
        self.raw = dict(leaves({"stdin": sample.payload, "env": sample.job.env}))
        self._kept = {
            side.hook.event,
            "1",
            *(str(value) for _, value in leaves(spec.example if spec else {})),
        }
        self._variables = side.runtime.variables
        self.leaves = {place: self._shaped(place, value) for place, value in self.raw.items()}
        holders = [
            place[:-1] for place, value in self.leaves.items() if value in (*_NEEDED, "<prompt>")
        ]
        self.input_at: Place = holders[0] if action and holders else ()
        self.name_at = [place for place in self.raw if action and self._is_name(place)]
        self.leaves |= {place: self.raw[place] for place in self.name_at}

    def _is_name(self, place: Place) -> bool:
        return (
            re.fullmatch(r"tool_?name|tool_call.name|hook_tool", ".".join(place[1:]), re.IGNORECASE)
            is not None
        )

    def _shaped(self, place: Place, value: Any) -> Any:
        project = self.sample.project
        if isinstance(value, list):
            return ["<project>"] if value == [project] else []
        if not isinstance(value, str):
            return value if isinstance(value, bool | None) else 0
        if value == self.sample.job.stdin:
            return "<stdin>"
        if value == project:
            return "<cwd>" if place[0] == "stdin" else "<project>"
        if is_slot(bare := value.removeprefix(f"{project}/")):
            return bare
        if place[0] == "env" and place[1] not in self._variables:
            return value.replace(project, "<project>")
        if place[0] == "env" and value.startswith("/"):
            return os.devnull
        inner = (
            "<patch>"
            if value.startswith("*** Begin Patch")
            else "".join(re.findall("<output>|<error>", value)[:1])
        )
        return inner or (value if value in self._kept and not value.startswith("{project}") else "")

    def fields(self) -> dict[str, Place]:
        """The fields that are no part of the call, by a name that runtimes' spellings have in common."""
        own = [place for place in self.leaves if len(place) == 2 and place[:1] != self.input_at]
        folded = {
            place: place[1].lower().replace("_", "")
            for place in own
            if not is_slot(self.leaves[place])
        }
        return {_SYNONYMS.get(name, name): place for place, name in reversed(folded.items())}

    def input(self) -> Json:
        """The slots of the tool's input."""
        return {
            place[-1]: slot
            for place, slot in self.leaves.items()
            if place[:-1] == self.input_at and is_slot(slot)
        }

    def for_any_tool(self, name: str = "<tool>") -> "Shape":
        """Have a slot stand for the tool's whole input, and another name for the tool's."""
        kept = {
            place: leaf
            for place, leaf in self.leaves.items()
            if place[: len(self.input_at)] != self.input_at
        }
        self.leaves = kept | dict.fromkeys(self.name_at, name) | {self.input_at: "<input>"}
        return self


class Routes:
    """The routes from one side to the other.

    Attributes:
        vocabulary: For a slot, what each of the new runtime's values is called in the old.
        subject: The slot of what the old runtime's matchers test, if the new one has that.
        blank: The fields that the hook gets with no value.
    """

    def __init__(self, source: Side, target: Side) -> None:
        self.source, self.target = source, target
        self.routes: list[Json] = []
        self.vocabulary: dict[str, Json] = {}
        self.subject: str | None = None
        self.blank: set[str] = set()
        self.input_at: Place = ()

    def add(self, action: str) -> None:
        theirs, ours = Shape(self.source, action), Shape(self.target, action)
        self._add(action, theirs, ours, theirs.input(), ours.input())

    def add_editor(self, name: str, like: str) -> None:
        """A route for another tool that changes files. The adapter passes its calls on as writes and edits."""
        self._add(
            "editor", Shape(self.source, like), Shape(self.target, like).for_any_tool(name), {}, {}
        )
        self.routes[-1] = {key: self.routes[-1][key] for key in ("action", "gets", "needs")}

    def add_others(self, names: dict[str, str]) -> None:
        """A last route, for tools whose input passes as it is. `names` gives the old runtime's for the new one's."""
        theirs, ours = (
            Shape(self.source, "bash").for_any_tool(),
            Shape(self.target, "bash").for_any_tool(),
        )
        self._add("other", theirs, ours, "<input>", "<input>")
        self.vocabulary |= {"<tool>": names} if names else {}

    def _add(
        self, action: str, theirs: Shape, ours: Shape, their_input: Any, our_input: Any
    ) -> None:
        gives = dict(theirs.leaves)
        first = {
            slot: place
            for place, slot in reversed(ours.leaves.items())
            if is_slot(slot) and slot != "<stdin>"
        }
        gets = {place: ours.leaves[place] for place in ours.name_at} | {
            place: slot for slot, place in first.items()
        }
        gets |= self._shared(theirs, ours, gives)
        self.blank |= {place[1] for place, leaf in gives.items() if leaf == "" and len(place) == 2}
        self.blank |= {
            p[1]
            for p, leaf in gives.items()
            if leaf in ("<output>", "<message>") and leaf not in first
        }
        self.input_at = ours.input_at[1:]
        route = {
            "action": action,
            "gets": nested(gets),
            "needs": [slot for slot in _NEEDED if slot in first],
        }
        route["gives"] = {"stdin": {}, "env": {}} | nested(
            {p: v for p, v in gives.items() if v or p[0] != "env"}
        )
        self.routes.append(
            route | ({"their_input": their_input, "our_input": our_input} if action else {})
        )

    def _shared(self, theirs: Shape, ours: Shape, gives: dict[Place, Any]) -> dict[Place, str]:
        """Put slots into `gives` for the fields that both runtimes have, and return their places in the new one."""
        gets, here = {}, ours.fields()
        for name, place in theirs.fields().items():
            is_subject = place[1] == self.source.event.subject and place not in theirs.name_at
            if is_subject:
                gives[place] = theirs.raw[place]
            if name not in here or place in theirs.name_at:
                continue
            usual, new = theirs.raw[place], ours.raw[here[name]]
            if name == "stophookactive":
                self.vocabulary[f"<{name}>"] = {"None": usual, str(new): usual, "*": type(usual)(1)}
            elif type(usual) is not type(new) or (gives[place] and not is_subject):
                continue
            elif is_subject:
                self.subject = f"<{name}>"
                self.vocabulary |= (
                    {self.subject: {new: usual}} if new not in self.source.event.subjects else {}
                )
            gives[place] = gets[here[name]] = f"<{name}>"
        return gets
