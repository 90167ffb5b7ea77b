"""What a rule is given: one hook, with its runtime, its event and the facts about its code."""

import json
import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from workbench.engine.answers import Answer
from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.jobs import Command, Result
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.stages import Program
from workbench.engine.tables import ToolSpec
from workbench.findings.codes import Code
from workbench.reading.facts import Facts, Spot
from workbench.reading.following import read_command
from workbench.reading.programs import programs_of
from workbench.workspace.dry_run import NO_HOME, dry_run

BLOCKING_EXIT = 2
"""The code with which people expect to block, whatever the runtime."""

_NAMESAKE_DEPTH = 2

Watch = Callable[[Path], None]
"""Is called with each file that findings depend on, so that a change to it is noticed."""


class HookContext:
    """A loaded hook of a known event.

    Attributes:
        single_file: Its project and scripts need not be here.
        others: The policy's other hooks. `earlier` are those of them that are listed before it.
        findings: What reading it has shown, for the rules that look for the cause of a crash.
    """

    def __init__(self, loaded: LoadedPolicy, hook: Hook, watch: Watch, single_file: bool) -> None:
        self.loaded = loaded
        self.hook = hook
        self.single_file = single_file
        self.runtime = loaded.runtime
        self.title = loaded.runtime.title
        self.event = loaded.runtime.events[hook.event]
        self.others: list[HookContext] = []
        self.earlier: list[HookContext] = []
        self.findings: list[Finding] = []
        self._watch = watch

    def again(self, loaded: LoadedPolicy, hook: Hook) -> "HookContext":
        """The same hook after an edit, among the others as they were."""
        context = HookContext(loaded, hook, self._watch, self.single_file)
        context.others = self.others
        context.earlier = self.earlier
        return context

    # Its code

    @cached_property
    def job(self) -> Command | None:
        """The process that the runtime would start; None unless it is a command hook."""
        job = dry_run(self.loaded, self.hook) if self.hook.type == "command" else None
        return job if isinstance(job, Command) else None

    @cached_property
    def facts(self) -> Facts:
        """What its command line, and the scripts that this starts, show."""
        if self.job is None:
            return Facts()
        setup = self.loaded.setup
        known = {
            "HOME": str(setup.home or NO_HOME),
            "$(git rev-parse --show-toplevel)": str(setup.project),
            self.runtime.project_anchor.strip('"'): str(setup.project),
        }
        return read_command(self.job, known | self.job.env, self._may_read, self.root, setup.edits)

    @cached_property
    def programs(self) -> list[Program]:
        return programs_of(self.facts, self.runtime.program)

    @property
    def root(self) -> Path:
        """The plugin or the project that it comes with."""
        return self.hook.plugin_root or self.loaded.setup.project

    def namesake(self, name: str) -> Path | None:
        """The one file of this name near the top of its plugin or project, if there is just one."""
        if not self.hook.source.path.is_relative_to(self.root):
            return None  # a user's hook is not meant to run whatever a project has by that name
        found = []
        for folder, subfolders, files in os.walk(self.root):
            if name in files:
                found.append(Path(folder, name))
            is_deepest = len(Path(folder).relative_to(self.root).parts) >= _NAMESAKE_DEPTH
            subfolders[:] = [] if is_deepest else set(subfolders) - {".git", "node_modules"}
        return found[0] if len(found) == 1 else None

    def _may_read(self, path: Path) -> bool:
        """Only the loaded folders are read, but a hook added in the bench may name any file."""
        if path.is_relative_to(NO_HOME):
            return False
        self._watch(path)
        # A pack with the project's settings is not trusted, but its scripts are the bench's own.
        if self.hook.trusted or (self.hook.pack and self.hook.source.added):
            return True
        setup = self.loaded.setup
        folders = [setup.project, setup.home, setup.managed, *self.loaded.settings.script_folders]
        for option in self.runtime.path_options:
            folders += [(setup.project / entry).resolve() for entry in setup.options[option] or ()]
        real = Path(os.path.realpath(path))
        return any(folder and real.is_relative_to(folder) for folder in folders)

    @cached_property
    def serves_several_events(self) -> bool:
        """Its code may serve other events too, so a part of it need not fit this one."""
        others = [hook for hook in self.loaded.settings.hooks if hook.event != self.hook.event]
        for piece in self.facts.pieces:
            if piece.path is None:
                continue
            if any(piece.path.name in str(hook.fields) for hook in others):
                return True
            if piece.has_arguments and piece.gives_answer:
                return True
        if any(re.search("(?i)event", read.path[0]) for read in self.facts.reads):
            return True
        return bool(re.search("hook_event_name|HOOK_EVENT", self.facts.text))

    # Its runtime and event

    def decode(self, stdout: str = "", stderr: str = "", code: int = 0) -> Answer:
        """What the runtime would make of this result."""
        return self.runtime.decode(self.hook, Result("finished", code, stdout, stderr))

    @cached_property
    def tools(self) -> list[ToolSpec]:
        """The built-in tools that its matcher selects."""
        return [
            tool
            for tool in self.runtime.tools.values()
            if self.runtime.matches(self.hook, tool.name_for_hooks).selected
        ]

    @property
    def on_stop(self) -> bool:
        return self.event.moment in ("stop", "subagent_stop")

    @property
    def is_a_guard(self) -> bool:
        return bool(self.event.prevents) and not self.on_stop

    @property
    def can_block_stops(self) -> bool:
        return self.on_stop and bool(self.event.prevents)

    @property
    def loop_flag(self) -> str:
        """The payload's field that tells a hook that it has already blocked a stop."""
        for key in self.event.example:
            if re.search("(?i)active|loop", key):
                return key
        return "stop_hook_active"

    @property
    def would_loop(self) -> bool:
        """It never reads that field, so an answer that keeps the turn going may never stop."""
        flag = self.loop_flag
        return self.can_block_stops and flag in self.event.example and flag not in self.facts.text

    @property
    def missing_fields(self) -> str:
        """The fields, as JSON text, that the handler needs before the runtime reads its answers."""
        wanted = self.runtime.reply_fields
        missing = {key: value for key, value in wanted.items() if key not in self.hook.fields}
        return json.dumps(missing)[1:-1]

    @property
    def goes_ahead(self) -> str:
        """A clause for what follows when it does not block. Another hook still may."""
        if self.event.prevents:
            return f"this hook does not prevent {self.event.prevents}"
        return f"{self.title} goes on without it"

    # Making findings

    def finding(
        self,
        code: Code,
        message: str,
        fix: Fix,
        at: Spot | Where | None = None,
        severity: Severity | None = None,
    ) -> Finding:
        """A finding about this hook; by default at its command, with the code's usual severity."""
        if not isinstance(at, Where):
            at = self.where(at)
        return code.finding(message, fix, at, self.hook.name, severity)

    def where(self, spot: Spot | None = None) -> Where:
        if spot is not None and spot.piece.path is not None:
            return Where(self.label(spot.piece.path), spot.piece.row + spot.row + 1)
        for key, value in self.hook.fields.items():
            if value is self.hook.action:
                return self.hook.where_of(key)
        return self.hook.where_of("")

    def label(self, path: Path) -> str:
        """A file's name for the user. A script added in the bench is named as export writes it."""
        if path.is_relative_to(NO_HOME):
            return f"~/{path.relative_to(NO_HOME)}"
        label = self.loaded.setup.label(path)
        if self.hook.source.added and label == str(path) and path.parent.name == "scripts":
            return f"{self.runtime.script_folder}/{path.name}"
        return label
