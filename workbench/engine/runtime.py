"""A runtime: its tables, and how it loads, matches, decodes and merges."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from os.path import normpath
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench.engine.answers import STRENGTH, Answer
from workbench.engine.jobs import Result
from workbench.engine.known import KnownSettings
from workbench.engine.settings import Hook, NeverMatches, Settings, SettingsFile, Setup, Source
from workbench.engine.stages import HookRun
from workbench.engine.steps import Call, bash
from workbench.engine.tables import (
    Entry,
    EventSpec,
    Evidence,
    Layer,
    Moment,
    RuleForm,
    ShellUse,
    ToolSpec,
    filled,
)
from workbench.engine.trace import About
from workbench.errors import WorkbenchError, unknown
from workbench.formats.schema import FieldSpec

if TYPE_CHECKING:  # a runtime names the class of its sessions, and each session knows its runtime
    from workbench.engine.rules.book import Rulebook
    from workbench.engine.session import Session

RULES_KEY = "permissions"
"""Under this key a document lists the rules of one of `Runtime.rule_files`, by behavior."""


class Match(NamedTuple):
    """Whether a matcher or a filter selects something, and a sentence on why.

    Attributes:
        in_doubt: It is selected only because the runtime cannot rule a match out.
        syntax_error: Why the matcher is no valid regular expression, if it should be one.
    """

    selected: bool
    why: str
    in_doubt: bool = False
    syntax_error: str = ""


class Runtime:
    """One runtime. It has no state: whatever changes is in its `session` class.

    Attributes:
        trust: A sentence on what trust the real runtime asks for before it runs hooks.
        program: The command that starts it, if it has one.
        imitated: False where the real runtime itself runs.
        has_permissions: Its session has a permission system, after the hooks.
        trust_options: The options that stand for that trust; a bench sets them all to its
            `trusted`.
        trust_from_home: For those that a home folder can settle, the value that leaves it to that.
        path_options: The options that list files or folders; a scenario's are relative to it.
        config_variables: The variables that move the user's settings to another folder.
        macos_managed_folder: The administrator's folder on macOS, if it is not the one of Linux.
        payload_as_heredoc: The payload may be appended to the command line as a here-document,
            so that only the line's last command gets it.
        mcp_prefix: How the names of tools that are not built in begin; "" if any name can occur,
            None if hooks see no others.
        handlers: Each handler type's fields.
        reply_fields: Handler fields without which it does not read the replies in its events'
            `says`.
        settings_keys: The keys that hold hooks and rules, by the place of their object in a
            settings file. A key that is nearly one of them is reported as misspelt.
        known: The settings keys, variables and files that its release knows.
        option_settings: For each option that a project's settings can hold, its path there.
        layers: The layers to which hooks can be added, the default first.
        rule_files: If it keeps rules in files of a format of its own: for each layer to which
            rules can be added, the default first, the file for them. `rule_source` writes one.
        rule_example: A rule as `permit` takes it.
        rule_forms: How it writes each form of allow rule that a replay may suggest. None
            where such a rule grants more, as Codex's take a command out of its sandbox.
        variables: The variables that it sets for hooks, and what they hold.
        timeout: The default in seconds; `timeout_field` sets another, in units of `timeout_unit`
            seconds.
        shell: What runs a command line.
        runs_in_cwd: Hooks start wherever the agent is, which may be a subfolder of the project.
        follows_cd: That folder moves with the agent's `cd`; otherwise it is fixed for a session.
        always_on_linux: Hooks run on the vendor's Linux machines, and never on the user's.
        transcript_turn_key: Its transcript is known to be JSON Lines, in which a line has the role
            and the content under this key.
        script_folder: Where scripts are kept in a project.
        project_anchor: Shell text for the project's path, quoted, that holds wherever a hook
            starts.
        skeleton: What every settings document has besides its entries.
        first_duplicate_wins: Of duplicate hooks the first runs, and not the last.
        packs: Its own built-in packs, and what each does.
        differences: Where the workbench is known to differ from it, and what is unknown.
    """

    name: str
    title: str
    release: str
    evidence: Evidence
    trust: str
    program: str = ""
    imitated: bool = True
    has_permissions: bool = False
    trust_options: tuple[str, ...] = ()
    trust_from_home: Mapping[str, Any] = {}
    path_options: tuple[str, ...] = ()
    config_variables: tuple[str, ...] = ()
    macos_managed_folder: str = ""
    payload_as_heredoc: bool = False
    events: Mapping[str, EventSpec]
    tools: Mapping[str, ToolSpec]
    mcp_prefix: str | None = None
    handlers: Mapping[str, Mapping[str, FieldSpec]]
    reply_fields: Mapping[str, Any] = {}
    options: Mapping[str, FieldSpec] = {}
    settings_keys: Mapping[tuple[str, ...], tuple[str, ...]] = {(): ("hooks",)}
    known: KnownSettings | None = None
    option_settings: Mapping[str, tuple[str, ...]] = {}
    layers: Mapping[str, Layer]
    rule_files: Mapping[str, Layer] = {}
    rule_example: str = "Bash(rm *)"
    rule_forms: Mapping[RuleForm, str] = {}
    variables: Mapping[str, str] = {}
    timeout: float | None = None
    timeout_field: str | None = "timeout"
    timeout_unit: float = 1.0
    shell: tuple[str, ...] = ("/bin/sh", "-c")
    runs_in_cwd: bool = False
    follows_cd: bool = False
    always_on_linux: bool = False
    transcript_turn_key: str = ""
    script_folder: str
    project_anchor: str = "."
    skeleton: Mapping[str, Any] = {}
    first_duplicate_wins: bool = False
    packs: Mapping[str, str] = {}
    differences: tuple[str, ...] = ()
    session: type["Session"]

    @cached_property
    def about(self) -> About:
        return About(
            runtime=self.name,
            title=self.title,
            release=self.release,
            evidence=self.evidence,
            trust=self.trust,
            imitated=self.imitated,
            has_permissions=self.has_permissions,
        )

    @cached_property
    def moments(self) -> dict[Moment, EventSpec]:
        """The main event of each moment that this runtime has."""
        return {spec.moment: spec for spec in reversed(list(self.events.values())) if spec.moment}

    @cached_property
    def actions(self) -> dict[str, ToolSpec]:
        """The main tool of each neutral action that this runtime has a tool for."""
        return {spec.action: spec for spec in reversed(list(self.tools.values())) if spec.action}

    @cached_property
    def other_shells(self) -> list[tuple[ToolSpec, ShellUse]]:
        """The tools that run or feed a shell, beside the one for `bash`."""
        return [(spec, spec.shell) for spec in self.tools.values() if spec.shell]

    @property
    def managed_folders(self) -> dict[str, str]:
        """The administrator's folder, by `sys.platform`. Empty if the runtime has none."""
        layer = self.layers.get("managed")
        if layer is None:
            return {}
        on_linux = layer.install_at.removesuffix(f"/{layer.file}")
        return {"linux": on_linux, "darwin": self.macos_managed_folder or on_linux}

    @property
    def default_layer(self) -> str:
        return next(iter(self.layers))

    @property
    def takes_rules(self) -> bool:
        """Whether permission rules can be added to a bench."""
        return bool(self.rule_files) or type(self).rule_entry is not Runtime.rule_entry

    def event(self, name: str, place: str = "") -> EventSpec:
        if not isinstance(name, str) or name not in self.events:
            raise unknown(f"{self.title} event", name, self.events, place)
        return self.events[name]

    # Loading

    def files(self, setup: Setup) -> list[SettingsFile]:
        """Where it looks for settings, in its own order. This is called before every fire."""
        raise NotImplementedError

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        """Read settings as the runtime does. Any text may come, and nothing runs."""
        raise NotImplementedError

    def start_mode(self, settings: Settings, setup: Setup) -> str | None:
        """The permission mode in which a session starts, by the name that results show.

        It follows from the options, the settings and `setup.terminal`. None if there are no modes.
        """
        return None

    def headless_options(self, settings: Settings, setup: Setup) -> dict[str, Any]:
        """The options that `verify` adds to the user's, so that the real runtime starts alike.

        That run has no terminal, and none of the files in which a home keeps an account.
        """
        return {}

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        """How one handler, with its `type`, is written into a settings document."""
        group = {} if matcher is None else {"matcher": matcher}
        return Entry(("hooks", event), group | {"hooks": [handler]})

    def rule_entry(self, behavior: str, rule: str) -> Entry:
        """How a permission rule is written. Raises if the runtime cannot take it."""
        self.rule_source(behavior, rule)
        return Entry((RULES_KEY, behavior), rule)

    def rule_source(self, behavior: str, rule: str) -> str:
        """A rule's text in one of `rule_files`, where `#` starts a comment.

        Raises a `WorkbenchError` for a rule that is not valid, since it could void the others.
        """
        raise WorkbenchError(f"The workbench has no permission rules for {self.title}; use a hook.")

    def rulebook(self, standpoint: "Standpoint") -> "Rulebook | None":
        """Its permission code, to be asked about any call. None if it has no rules.

        No fire needs one, so import its module here.
        """
        return None

    def pack_entry(self, name: str) -> Entry:
        """How one of its own `packs` is switched on."""
        raise unknown(f"{self.title} pack", name, self.packs)

    def adopt(self, provider: object) -> tuple[str, str, dict[str, Any]]:
        """For a runtime whose hooks are Python objects: a name, an event and a handler for one."""
        raise WorkbenchError(f"{self.title} takes the name of an event, not {provider!r}.")

    def for_export(self, handler: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """A handler as export writes it, and the files that it needs, by path in the project."""
        return handler, {}

    # Selecting

    def matches(self, hook: Hook, subject: str) -> Match:
        """Whether the hook's matcher selects this tool name, or other subject."""
        raise NotImplementedError

    def dead_filter(self, hook: Hook) -> NeverMatches | None:
        """Why a filter beside the matcher, if the runtime has such, can select nothing."""
        return None

    def plugin_agents(self, settings: Settings) -> dict[str, str]:
        """The names that hooks see for plugins' agents, by the names without the plugin's."""
        return {}

    def plugin_tool_prefixes(self, settings: Settings) -> dict[str, str]:
        """How the tools of plugins' MCP servers begin, by how they would without the plugin."""
        return {}

    def identity(self, hook: Hook) -> Hashable:
        """Selected hooks of one identity run once."""
        return hook

    # Running, decoding and merging

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        """Whether these hooks run one at a time, and not in parallel."""
        return False

    def ends_chain(self, event: EventSpec, run: HookRun) -> bool:
        """Whether, running in sequence, this run's answer leaves the later hooks out."""
        return False

    def decode(self, hook: Hook, result: Result) -> Answer:
        """What the runtime makes of one hook's result. Any output may come."""
        raise NotImplementedError

    def merge(self, event: EventSpec, runs: Sequence[HookRun]) -> Answer:
        """Merge answers, given in order of finishing. The first strongest decision stands."""
        merged = Answer()
        for run in runs:
            if STRENGTH[run.answer.decision] > STRENGTH[merged.decision]:
                merged.adopt(run.answer, run.hook)
            merged.gather(run.answer)
        return merged

    # Tools

    def native(self, call: Call, project: Path) -> Call:
        """A neutral call as this runtime's own tool and input."""
        spec = self.actions.get(call.tool)
        if spec is None:
            raise WorkbenchError(
                f"{self.title} has no tool for {call.tool}(); name one with tool()."
            )
        values = dict(call.input)
        if "path" in values and not values["path"].startswith("~"):
            values["path"] = normpath(project / values["path"])
        own = {spec.keys[key]: value for key, value in values.items() if key in spec.keys}
        return call.replace(
            tool=spec.name, input=filled(dict(spec.example), project) | own, neutral=False
        )

    def neutral(self, name: str, input: Mapping[str, Any]) -> Call | None:
        """The reverse of `native`. None if the tool has no neutral action, or odd input."""
        spec = self.tools.get(name)
        if spec and spec.shell and isinstance(line := input.get(spec.shell.key), str):
            return bash(line)
        if spec is None or spec.action is None:
            return None
        values = {key: input.get(own) for key, own in spec.keys.items()}
        if not all(isinstance(value, str) for value in values.values()):
            return None
        return Call(spec.action, values, neutral=True)


class LoadedPolicy(NamedTuple):
    """A policy as its runtime has read it."""

    runtime: Runtime
    settings: Settings
    setup: Setup

    @property
    def about(self) -> About:
        """The runtime, and the mode in which it starts."""
        mode = self.runtime.start_mode(self.settings, self.setup)
        return self.runtime.about._replace(mode=mode)


class Standpoint(NamedTuple):
    """A policy, and the folders and the mode in which its rules are asked about a call."""

    loaded: LoadedPolicy
    home: Path
    cwd: Path
    mode: str | None

    @classmethod
    def at_start(cls, loaded: LoadedPolicy) -> "Standpoint":
        """Before any session. With no home given, `~` is a folder that need not exist."""
        setup = loaded.setup
        return cls(loaded, setup.home or Path("/home/user"), setup.project, loaded.about.mode)
