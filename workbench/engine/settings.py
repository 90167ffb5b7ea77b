"""What a runtime reads, and what it makes of it: sources in; hooks, rules and findings out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from workbench.engine.edits import Edit
from workbench.engine.findings import Finding, Where
from workbench.engine.unknowns import Unknown
from workbench.formats.json_text import Pointer, json_lines

BEHAVIORS = ("deny", "ask", "allow")
"""What a permission rule can say, the strictest first."""


class Setup(NamedTuple):
    """How the runtime was started. `options` has a value for every option in its table.

    `edits` are unsaved texts that are read in place of files, by each file's real path.
    `terminal`: where neither options nor settings name a mode, the session starts in that of a
    person's terminal session. Otherwise it has the defaults that scenario files rest on.
    `run_limited` runs a script of ours on a text, in a process with little time and memory, and
    gives what it printed. It is for settings that are a program, and None where no process starts.
    """

    project: Path
    home: Path | None
    managed: Path | None
    env: dict[str, str]
    options: dict[str, Any]
    edits: Mapping[Path, str] = {}
    terminal: bool = False
    run_limited: Callable[[Path, str], str | None] | None = None

    def label(self, path: Path) -> str:
        """A path as its owner would name it."""
        for folder, prefix in ((self.project, ""), (self.managed, "managed/"), (self.home, "~/")):
            if folder and path.is_relative_to(folder):
                return prefix + str(path.relative_to(folder))
        return str(path)


@dataclass(eq=False)
class Source:
    """One settings document. `kind` says how to read it, where the runtime has several formats.

    `path` is where the file is, or would be: what is added to a bench arrives as one more source
    for its layer, with `added` set and the text that export would write.
    """

    layer: str
    path: Path
    label: str
    text: str
    kind: str = ""
    added: bool = False
    locate: Callable[[str], dict[Pointer, int]] = json_lines

    @cached_property
    def _lines(self) -> dict[Pointer, int]:
        return self.locate(self.text)

    def where(self, pointer: Pointer = ()) -> Where:
        """The place of a value, or of the nearest one around it."""
        while pointer and pointer not in self._lines:
            pointer = pointer[:-1]
        return Where(self.label, self._lines.get(pointer))


class SettingsFile(NamedTuple):
    """A file in which a runtime looks for settings; it need not exist."""

    layer: str
    path: Path
    kind: str = ""


@dataclass(eq=False, repr=False)
class Hook:
    """One configured handler, whether or not the runtime loads it.

    Attributes:
        event: Its key in the runtime's table of events; as written, if there is no such event.
        type: `command`, `http` and so on.
        fields: The handler as written.
        matcher: As written; None where there is none.
        pointer: The handler's path in its source.
        timeout: In seconds, as the runtime will apply it.
        background: The runtime does not wait for it.
        unloaded: Why the runtime does not load it, as a sentence; empty if it does.
        needs_trust: It is unloaded because the user has not given the runtime's trust to it.
        name: Unique in its settings. Given by the user, or made from the command.
        enabled: False once switched off in the bench.
        trusted: It is the user's own code, written in the bench. It runs where the others do.
        pack: The ready-made policy that it is part of, in the bench or on disk. Empty if none.
        defined_at: Where it is, if that is not a place in its source.
        position: Its place in the runtime's list of hooks.
        built_in: It is part of the runtime, so it has no code to read.
        skill: The skill that must be invoked before it runs.
        agent: The agent for which alone it runs.
        plugin: The plugin that it comes with, whose folder is `plugin_root`.
        cwd: Where it starts, if not where the runtime's other hooks do.
        sequential: Its group asks that the event's hooks run one at a time.
        loop_limit: How many stops in a row it may block. None for no limit.
        variables: What is filled into its matcher and its command.
        mode: How the runtime was started, where that changes how its answer is read.
        provider: The Python object that it stands for, or the path by which that is imported.
        origin: Where its author wrote it, which decides how a fix is worded.
    """

    event: str
    type: str
    fields: dict[str, Any]
    matcher: Any
    source: Source
    pointer: Pointer
    _: KW_ONLY
    timeout: float | None = None
    background: bool = False
    unloaded: str = ""
    needs_trust: bool = False
    name: str = ""
    enabled: bool = True
    trusted: bool = False
    pack: str = ""
    defined_at: Where | None = None

    position: int = 0
    built_in: bool = False
    skill: str | None = None
    agent: str | None = None
    plugin: str | None = None
    plugin_root: Path | None = None
    cwd: Path | None = None
    sequential: bool = False
    loop_limit: int | None = None
    variables: dict[str, str] = field(default_factory=dict)
    mode: str = ""
    provider: Any = None
    origin: Literal["file", "python", "cell"] = "file"

    @property
    def active(self) -> bool:
        """The runtime loads it, and it is not switched off in the bench."""
        return self.enabled and not self.unloaded

    @property
    def layer(self) -> str:
        return self.source.layer

    @property
    def where(self) -> Where:
        return self.where_of()

    def where_of(self, *keys: str) -> Where:
        """The place of one of its fields."""
        return self.defined_at or self.source.where((*self.pointer, *keys))

    @property
    def action(self) -> str:
        """What it does, in its author's words: the command, the URL, the tool or the prompt."""
        for key in ("bash", "command", "exec", "url", "tool", "prompt", "provider"):
            if isinstance(value := self.fields.get(key), str):
                return value
        return ""

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "event": self.event,
            "type": self.type,
            "matcher": self.matcher,
            "layer": self.layer,
            "where": str(self.where),
            "fields": self.fields,
            "enabled": self.enabled,
            "unloaded": self.unloaded or None,
        }

    def __repr__(self) -> str:
        return f"<Hook {self.name!r} on {self.event}, {self.where}>"


class NeverMatches(NamedTuple):
    """Why a permission rule or a filter can match no call at all.

    Attributes:
        meant: The rule or filter that was evidently meant.
        advice: What to do, where that is not to write `meant` in its place.
    """

    why: str
    meant: str = ""
    advice: str = ""


@dataclass(eq=False, repr=False)
class Rule:
    """One permission rule: `behavior` is `allow`, `ask` or `deny`. `unloaded` is as for a hook.

    The loader sets `never_matches` if the rule can match no call at all.
    """

    behavior: str
    text: str
    source: Source
    pointer: Pointer
    unloaded: str = ""
    never_matches: NeverMatches | None = None

    @property
    def layer(self) -> str:
        return self.source.layer

    @property
    def where(self) -> Where:
        return self.source.where(self.pointer)

    def to_dict(self) -> dict[str, Any]:
        return {
            "behavior": self.behavior,
            "rule": self.text,
            "layer": self.layer,
            "where": str(self.where),
            "unloaded": self.unloaded or None,
        }

    def __repr__(self) -> str:
        return f"<Rule {self.behavior} {self.text}, {self.where}>"


_Rule = TypeVar("_Rule", bound=Rule)


def strictest_first(rules: Iterable[_Rule]) -> list[_Rule]:
    """Each rule once: deny rules, then ask, then allow."""
    return sorted(dict.fromkeys(rules), key=lambda rule: BEHAVIORS.index(rule.behavior))


@dataclass(eq=False)
class Settings:
    """Everything that a runtime made of its sources. Sessions share it and never change it.

    A runtime that reads more than this has a subclass with further fields.

    Attributes:
        hooks: In the order in which the runtime lists them, lost ones included.
        findings: What loading alone shows: dropped files and entries, unknown events.
        unknowns: What is present, could change a verdict, and is not modelled.
        env: Variables that the settings add for hooks.
        refusal: Why the runtime would refuse to start at all; empty if it starts.
        script_folders: Folders besides the project in which hooks and MCP servers have their
            scripts: each plugin's, and a folder above from which settings are read.
        reread: Gives the settings as they would be after an edit. Whoever read them sets it.
    """

    hooks: list[Hook] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    unknowns: list[Unknown] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    refusal: str = ""
    script_folders: list[Path] = field(default_factory=list)
    reread: "Callable[[Edit], Settings] | None" = None

    @property
    def loaded_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if not rule.unloaded]
