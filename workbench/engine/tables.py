"""The rows of a runtime's tables, which the pipeline, findings, port, widgets and docs read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.formats.json_text import Pointer

Evidence = Literal["recorded", "source", "documented", "unknown"]

Moment = Literal[
    "session_start",
    "prompt",
    "before_model",
    "after_model",
    "before_tool",
    "permission",
    "after_tool",
    "tool_failure",
    "after_batch",
    "subagent_start",
    "subagent_stop",
    "stop",
    "before_compact",
    "after_compact",
    "notification",
    "interrupt",
    "session_end",
]
"""The points of a session that runtimes have in common, under whatever name."""

Intent = Literal["block", "ask", "allow", "pass", "context", "rewrite"]
"""What a hook can mean to say. `pass` is no opinion, listed only where silence will not do."""

RuleForm = Literal["command", "prefix", "folder", "domain", "tool"]
"""What an allow rule covers: one exact command; a command with any further arguments; a command
that ends in a folder, with any file there; the pages of one host; or a whole tool."""

TEXT = "<text>"
"""In a `Reply`, stands for the reason or the context."""
INPUT = "<input>"
"""In a `Reply`, stands for the rewritten input, an object."""
PROJECT = "{project}"
"""In an example, stands for the project's path."""


class Reply(NamedTuple):
    """A form of answer that works. `stdout` is plain text, or a dict to print as JSON."""

    stdout: str | dict[str, Any] = ""
    stderr: str = ""
    exit_code: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class EventSpec:
    """One event. A runtime that knows more of its events has a subclass with further columns.

    Attributes:
        fires: When, in a few words.
        example: The event's own payload fields, with realistic values.
        moment: What other runtimes would call it. The first event listed for a moment is its main
            one.
        subject: The payload field that matchers test; None where they are ignored.
        subjects: Every value that the subject can take, if the list is closed and is not the tools.
        on_tools: Matchers test the tool's name.
        prevents: What a block prevents, such as "the call"; empty where nothing can be prevented.
        says: For each intent that the event honours, a form that works. After a tool, `block` may
            be honoured, as feedback, though it prevents nothing.
        stdout_to_model: Plain text on stdout reaches the model.
        handlers: The handler types that run; None for all of the runtime's.
        timeout: The default in seconds, where it is not the runtime's.
        optional: Payload fields that are optional.
        at_start: It fires when a session starts, before any prompt.
        awaited: The runtime waits for its hooks.
        note: What else a user should know, for the reference.
        same_as: The event of which this is another spelling, with its own payload and replies.
            Hooks of both run as one list.
    """

    name: str
    fires: str
    example: Mapping[str, Any] = field(default_factory=dict)
    moment: Moment | None = None
    subject: str | None = None
    subjects: tuple[str, ...] = ()
    on_tools: bool = False
    prevents: str = ""
    says: Mapping[Intent, Reply] = field(default_factory=dict)
    stdout_to_model: bool = False
    handlers: tuple[str, ...] | None = None
    timeout: float | None = None
    optional: tuple[str, ...] = ()
    at_start: bool = False
    awaited: bool = True
    evidence: Evidence = "recorded"
    note: str = ""
    same_as: str = ""


class ShellUse(NamedTuple):
    """How a tool other than the one for `bash` gives a command line to a shell.

    Attributes:
        key: The key of its input that holds the line.
        feeds: It types into a shell that an earlier call started, and no hook or rule sees it.
        like_main: Before the call, the hooks and rules of the main shell tool cover it.
        powershell: The shell is PowerShell, so the tool is usually there on Windows alone.
        switch: The variable that switches it on elsewhere.
    """

    key: str = "command"
    feeds: bool = False
    like_main: bool = False
    powershell: bool = False
    switch: str = ""

    def is_switched_on(self, variables: Mapping[str, str]) -> bool:
        return variables.get(self.switch, "").lower() in ("1", "true", "yes", "on")


class ToolSpec(NamedTuple):
    """One built-in tool.

    Attributes:
        name: As a scenario calls it.
        example: A realistic input.
        action: `bash`, `read`, `write`, `edit` or `agent`, if it is the runtime's tool for that.
        keys: For each key of the neutral call (`command`, `path`, `content`, `old`, `new`; for an
            agent, `type` and `prompt`), the tool's own. The example supplies the tool's other keys.
        optional: Input keys that are optional.
        seen_as: The name that hooks get and matchers test, where that is another.
        shell: How it runs or feeds a shell, if it does so beside the tool for `bash`.
    """

    name: str
    example: Mapping[str, Any] = {}
    action: str | None = None
    keys: Mapping[str, str] = {}
    optional: tuple[str, ...] = ()
    seen_as: str = ""
    shell: ShellUse | None = None

    @property
    def name_for_hooks(self) -> str:
        return self.seen_as or self.name


class Layer(NamedTuple):
    """Where a layer's hooks are written: `file`, under the project, home or managed folder."""

    base: Literal["project", "home", "managed"]
    file: str
    install_at: str = ""
    kind: str = ""


class Entry(NamedTuple):
    """A value to append to the list at `pointer` in a settings document."""

    pointer: Pointer
    value: Any


def filled(example: Any, project: Path) -> Any:
    """A copy of an example, with the project's path in place of `PROJECT`."""
    if isinstance(example, str):
        return example.replace(PROJECT, str(project))
    if isinstance(example, Mapping):
        return {key: filled(value, project) for key, value in example.items()}
    if isinstance(example, list):
        return [filled(value, project) for value in example]
    return example
