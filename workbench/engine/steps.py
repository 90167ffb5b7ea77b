"""What can be fired: tool calls, prompts, replies and bare events."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike, fspath
from types import UnionType
from typing import Any, NamedTuple

from workbench.errors import WorkbenchError, unknown

ANSWERS = ("allow", "deny")

_CALL_FIELDS: dict[str, type | UnionType] = {
    "tool": str,
    "input": dict,
    "neutral": bool,
    "output": str | None,
    "error": str | None,
    "answer": str,
    "steps": tuple | list,
    "cwd": str | None,
}


@dataclass(frozen=True)
class Call:
    """The model calls a tool.

    A neutral call names an action, such as `bash`, which each runtime turns into its own tool.
    `cwd` is the folder that the agent is in, if it has left the project's root. A relative one
    starts at the project.
    """

    tool: str
    input: dict[str, Any]
    neutral: bool = False
    output: str | None = None
    error: str | None = None
    answer: str = "deny"
    steps: tuple["Step", ...] = ()
    cwd: str | None = None

    def given(
        self,
        output: str | None = None,
        error: str | None = None,
        answer: str | None = None,
        steps: Iterable["Step"] | None = None,
    ) -> "Call":
        """Script what follows the call.

        That is the tool's `output` or `error`, a subagent's `steps`, and the `answer` of the user
        or, in auto mode, of the classifier.
        """
        if answer is not None and answer not in ANSWERS:
            raise unknown("answer", answer, ANSWERS)
        return replace(
            self,
            output=self.output if output is None else _text("given", output),
            error=self.error if error is None else _text("given", error),
            answer=answer or self.answer,
            steps=self.steps if steps is None else tuple(as_steps(steps)),
        )

    def replace(self, **changes: Any) -> "Call":
        """The same call with some fields changed, such as `cwd`."""
        for name, value in changes.items():
            if name not in _CALL_FIELDS:
                raise unknown("field", name, _CALL_FIELDS, "replace()")
            if name == "cwd" and isinstance(value, PathLike):
                value = changes[name] = fspath(value)
            if not isinstance(value, _CALL_FIELDS[name]):
                raise WorkbenchError(f"replace(): {name} cannot be {value!r}.")
        if "input" in changes:
            changes["input"] = _plain("replace", changes["input"])
        changed = Call(**vars(self) | changes)
        if changed.neutral and (changed.tool, set(changed.input)) != (self.tool, set(self.input)):
            raise WorkbenchError(f"replace(): a {self.tool} call has {', '.join(self.input)}.")
        if "answer" in changes or "steps" in changes:  # `given` checks those
            return changed.given(answer=changed.answer, steps=changed.steps)
        return changed

    @property
    def subject(self) -> str:
        """What it is about: the first text in its input, such as the command or the path."""
        return next((value for value in self.input.values() if isinstance(value, str)), "")

    def __str__(self) -> str:
        if self.neutral and self.tool == "bash":
            return self.subject
        return f"{self.tool} {self.subject}".rstrip()


class Batch(NamedTuple):
    """Several calls in one model reply."""

    calls: tuple[Call, ...]


@dataclass(frozen=True)
class Prompt:
    """The user starts a turn."""

    text: str


@dataclass(frozen=True)
class Say:
    """The model answers without a tool, and tries to end the turn."""

    text: str


class Event(NamedTuple):
    """One event, fired directly; `fields` override its default payload."""

    name: str
    fields: dict[str, Any]


Step = Call | Batch | Prompt | Say | Event


def bash(command: str) -> Call:
    """A shell command. It never runs."""
    return Call("bash", {"command": _text("bash", command)}, neutral=True)


def read(path: str | PathLike[str]) -> Call:
    """Reading a file; a relative path starts at the project."""
    return Call("read", {"path": _path("read", path)}, neutral=True)


def write(path: str | PathLike[str], content: str = "") -> Call:
    """Writing a whole file."""
    return Call(
        "write", {"path": _path("write", path), "content": _text("write", content)}, neutral=True
    )


def edit(path: str | PathLike[str], old: str = "old", new: str = "new") -> Call:
    """Replacing `old` with `new` in a file."""
    change = {"old": _text("edit", old), "new": _text("edit", new)}
    return Call("edit", {"path": _path("edit", path), **change}, neutral=True)


def tool(name: str, /, **input: Any) -> Call:
    """A call under the runtime's own tool name, with exactly this input."""
    return Call(_text("tool", name), _plain("tool", input))


def batch(*calls: Call | str | Iterable[Call | str]) -> Batch:
    """Several calls in one model reply."""
    steps = [step for group in calls for step in as_steps(group)]
    found = tuple(step for step in steps if isinstance(step, Call))
    if not found or len(found) != len(steps):
        raise WorkbenchError(
            "batch() takes one or more tool calls, such as bash('ls') or read('a.txt')."
        )
    return Batch(found)


def prompt(text: str) -> Prompt:
    """The user starts a turn."""
    return Prompt(_text("prompt", text))


def say(text: str) -> Say:
    """The model answers without a tool, and tries to end the turn."""
    return Say(_text("say", text))


def event(name: str, /, **fields: Any) -> Event:
    """Any event of the runtime, with a realistic payload that `fields` override."""
    return Event(_text("event", name), _plain("event", fields))


def as_step(value: object) -> Step:
    """A step as it is; a string is a shell command."""
    if isinstance(value, str):
        return bash(value)
    if isinstance(value, Step):
        return value
    raise WorkbenchError(
        f"{value!r} is not a step. Use bash(), read(), write(), tool(), prompt() or event()."
    )


def as_steps(values: object) -> list[Step]:
    """Several steps; one on its own is a list of one."""
    if isinstance(values, str | Step | dict) or not isinstance(values, Iterable):
        return [as_step(values)]
    return [as_step(value) for value in values]


def calls_in(steps: Iterable[Step]) -> Iterator[Call]:
    """Every tool call in document order, through batches and subagents."""
    for step in steps:
        if isinstance(step, Batch):
            yield from calls_in(step.calls)
        elif isinstance(step, Call):
            yield step
            yield from calls_in(step.steps)


def rebased(step: Step, old: str, new: str) -> Step:
    """A step whose paths lead into another folder: `old` is replaced by `new` in every text."""

    def moved(value: Any) -> Any:
        if isinstance(value, str):
            return value.replace(old, new)
        if isinstance(value, Mapping):
            return {key: moved(item) for key, item in value.items()}
        if isinstance(value, Call):
            steps = tuple(map(moved, value.steps))
            return replace(value, input=moved(value.input), steps=steps, cwd=moved(value.cwd))
        if isinstance(value, Batch):
            return Batch(tuple(map(moved, value.calls)))
        if isinstance(value, Event):
            return Event(value.name, moved(value.fields))
        return value

    result: Step = moved(step)
    return result


def _path(function: str, value: object) -> str:
    return _text(function, fspath(value) if isinstance(value, PathLike) else value)


def _plain(function: str, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields as JSON has them, with paths as text."""
    try:
        return dict(
            json.loads(
                json.dumps(fields, default=lambda value: _path(function, value), allow_nan=False)
            )
        )
    except (TypeError, ValueError, RecursionError, WorkbenchError):
        raise WorkbenchError(
            f"{function}() takes values that JSON can hold, not {fields!r:.200}."
        ) from None


def _text(function: str, value: object) -> str:
    if not isinstance(value, str):
        raise WorkbenchError(f"{function}() takes text, not {value!r}.")
    return value
