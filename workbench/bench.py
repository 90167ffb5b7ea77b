"""`Workbench`, the public facade: compose a policy, fire events at it, and ask questions of it."""

import dataclasses
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from workbench import firing, runtimes
from workbench.engine.settings import Hook, Rule
from workbench.engine.steps import Batch, Call, Event, Prompt, Say, Step, as_step, as_steps
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace, as_path, composing, existing_folder, opening, scratch
from workbench.workspace.state import Judging, Locations, Sandbox, new_state

# Together these would add a third to the start of `workbench fire`, which needs none of them.
# So each is imported by the method that uses it.
if TYPE_CHECKING:
    from workbench.analysis.check import Check
    from workbench.analysis.compare import Comparison
    from workbench.analysis.diff import Diff
    from workbench.analysis.expectations import Expectation
    from workbench.analysis.port import Port
    from workbench.analysis.replay import Replay
    from workbench.analysis.stress import Stress
    from workbench.analysis.stress.suite import SuiteStress
    from workbench.analysis.suites import SuiteResult
    from workbench.analysis.verify.result import Verification
    from workbench.export import Export

Folder = str | PathLike[str]
Steps = Iterable[Step | str]
Rows = Iterable["Step | str | Expectation"]
Function = TypeVar("Function", bound=Callable[..., Any])


class Workbench:
    """An empty policy for one runtime, in a scratch project.

    It starts in the mode of a person's terminal session, unless settings or options name another.
    Wherever a step is expected, a string is a shell command.

    Args:
        runtime: `claude-code`, `ax-code`, `codex`, `gemini-cli`, `gemini-api`, `copilot-cli`,
            `cursor` or `strands`.
        trusted: Whether the user has trusted the folder and its hooks.
    """

    def __init__(self, runtime: str = "claude-code", *, trusted: bool = True) -> None:
        self._workspace = Workspace(new_state(runtimes.get(runtime), folder_trusted=trusted))

    @classmethod
    def load(
        cls,
        project: Folder = ".",
        runtime: str | None = None,
        home: Folder | None = None,
        managed: Folder | None = None,
        sandbox: Sandbox = True,
        *,
        trusted: bool | None = None,
        as_me: bool = False,
        expose: Iterable[Folder] | Folder = (),
    ) -> Self:
        """Read a project's settings. Nothing runs, and the project is never written to.

        Args:
            project: The folder in which the agent would start, or a plugin's folder.
            runtime: Detected from the project's files, unless named.
            home: A home folder whose settings count too. None is read unless it is named.
            managed: The administrator's folder.
            sandbox: Where hooks from disk run. True: in bubblewrap. `"copy"`: in a throw-away copy,
                with no isolation. False: in place, as the runtime would.
            trusted: Whether the user has trusted the folder and its hooks. Unless you say, the
                home's own records do; with no home, it is trusted.
            as_me: Also read your own home folder and this platform's managed folder, with their
                plugins.
            expose: Further files and folders that hooks in the sandbox may read.
        """
        folder, owner = runtimes.project_of(existing_folder(project, "project"))
        runtime = owner if runtime is None else runtime
        user = None if home is None else existing_folder(home, "home")
        administrator = None if managed is None else existing_folder(managed, "managed")
        if as_me and user is None:
            user = existing_folder("~", "home")
        chosen = runtimes.detect(folder, home=user) if runtime is None else runtimes.get(runtime)
        locations = Locations(folder, user, administrator, sandbox)
        state = opening.open_project(chosen, locations, trusted)
        if as_me:
            opening.add_own_setup(state)
        opening.expose(state, expose)
        return cls._around(Workspace(state))

    @classmethod
    def _around(cls, workspace: Workspace) -> Self:
        bench = cls.__new__(cls)
        bench._workspace = workspace
        return bench

    @property
    def runtime(self) -> str:
        """The runtime's name."""
        return self._workspace.runtime.name

    @property
    def project(self) -> Path:
        """The project's folder."""
        return self._workspace.project

    @property
    def options(self) -> MutableMapping[str, Any]:
        """The runtime's start-up options, such as `permission_mode`."""
        return self._workspace.options

    @property
    def env(self) -> dict[str, str]:
        """Variables that the runtime is started with."""
        return self._workspace.state.env

    @property
    def judge(self) -> Judging:
        """What answers `prompt` and `agent` hooks: a list of replies, or a function of the text."""
        return self._workspace.state.judge

    @judge.setter
    def judge(self, judge: Judging) -> None:
        if not (judge is None or callable(judge) or isinstance(judge, Iterable)):
            raise WorkbenchError(f"judge is a list of replies or a function, not {judge!r}.")
        self._workspace.state.judge = judge

    @property
    def hooks(self) -> list[Hook]:
        """Every configured hook, whether or not the runtime loads it."""
        return list(self._workspace.load().settings.hooks)

    @property
    def rules(self) -> list[Rule]:
        """Every permission rule."""
        return list(self._workspace.load().settings.rules)

    # Composing

    def add(
        self,
        event: Any,
        command: str | None = None,
        *,
        matcher: str | None = None,
        name: str | None = None,
        layer: str | None = None,
        **fields: Any,
    ) -> Hook:
        """Add a hook, or replace the one of that name.

        `fields` are the runtime's own, such as `timeout`, `type`, `url`, `if_` or `async_`. In
        Strands, `event` may also be a `HookProvider`.
        """
        return composing.add(
            self._workspace, event, command, matcher=matcher, name=name, layer=layer, fields=fields
        )

    def script(
        self,
        event: str,
        source: str,
        *,
        matcher: str | None = None,
        name: str | None = None,
        layer: str | None = None,
        **fields: Any,
    ) -> Hook:
        """Add a hook that is a script of its own: bash, unless it starts with `#!`."""
        return composing.script(
            self._workspace, event, source, matcher=matcher, name=name, layer=layer, fields=fields
        )

    def hook(self, event: str, **arguments: Any) -> Callable[[Function], Function]:
        """Make a script of a self-contained function; the arguments are those of `script`.

        The function takes the payload. A returned dict is printed as JSON, None is silence, and an
        exception is exit 1.
        """
        from workbench.workspace.cells import cells_around
        from workbench.workspace.functions import script_of, useless_return

        if callable(event):
            name = getattr(event, "__name__", "guard")
            example = self._workspace.runtime.moments["before_tool"].name
            raise WorkbenchError(
                f"@bench.hook needs its event, so {name} was not added. "
                f'Write @bench.hook("{example}").'
            )

        def register(function: Function) -> Function:
            source = script_of(function)
            add = partial(self.script, event, source, **{"name": function.__name__} | arguments)
            if cells := cells_around(function):
                from workbench.views.cell_output import show_findings

                hook = cells.write(self._workspace, add, function.__name__)
                show_findings(cells.shell, self.check().findings, hook.name)
            else:
                add()
            if slip := useless_return(function, self._workspace.runtime.event(event)):
                warnings.warn(slip, stacklevel=2)
            return function

        return register

    def use(self, pack: str, *, replace: bool = False, **settings: Any) -> list[Hook]:
        """Add a ready-made policy, and return its hooks.

        `settings` are the pack's own, and `layer` as for `add`. If the bench or its project has the
        pack already, its lists grow. With `replace`, these settings take the place of its own.
        """
        from workbench import packs
        from workbench.packs.cells import Use, in_cell
        from workbench.workspace.cells import cells_with

        cells = cells_with(sys._getframe(1).f_globals)
        with in_cell(cells, self._workspace, pack, Use(settings, replace)) as use:
            return packs.use(self._workspace, pack, use.settings, replace=use.replace)

    def permit(
        self,
        allow: Iterable[str] | str = (),
        ask: Iterable[str] | str = (),
        deny: Iterable[str] | str = (),
        *,
        layer: str | None = None,
    ) -> None:
        """Add permission rules, such as `Bash(rm *)`."""
        composing.permit(self._workspace, {"allow": allow, "ask": ask, "deny": deny}, layer)

    def disable(self, name: str | Hook) -> None:
        """Switch a hook, or all of a pack's, off."""
        composing.switch(self._workspace, name, on=False)

    def enable(self, name: str | Hook) -> None:
        """Switch a hook, or all of a pack's, on again."""
        composing.switch(self._workspace, name, on=True)

    def remove(self, name: str | Hook) -> None:
        """Take a hook, a pack or a rule out of the bench. Files on disk stay as they are."""
        composing.remove(self._workspace, name)

    def files(self, files: Mapping[str, str]) -> None:
        """Put files, by path, into the scratch project. One that starts with `#!` is executable."""
        scratch.write_files(self._workspace, files)

    def commit(self, message: str = "Initial commit") -> None:
        """Commit the scratch project's files to git. The first commit creates the repository."""
        scratch.commit(self._workspace, message)

    def copy(self) -> Self:
        """An independent bench with the same policy."""
        from workbench.workspace.record import record_file  # a fire does not need it

        state = self._workspace.state
        # It does not own this bench's exports. In its own project they stay hidden, as here.
        record = self.project / record_file(state.runtime)
        exported = {path: each for path, each in state.exported.items() if path == record}
        return self._around(self._workspace.copy(state.copy(exported=exported)))

    # Firing

    @overload
    def fire(self, step: Batch) -> Timeline: ...
    @overload
    def fire(self, step: Call | Prompt | Say | Event | str) -> Trace: ...
    def fire(self, step: Step | str) -> Trace | Timeline:
        """Send one call or event through the whole pipeline, with no session around it."""
        return firing.fire(self._workspace, as_step(step))

    def run(self, steps: Steps) -> Timeline:
        """Play a whole conversation, from the session's start to its end."""
        return firing.run(self._workspace, as_steps(steps))

    # Asking

    def check(self) -> "Check":
        """What reading the settings and their scripts shows. Nothing runs."""
        from workbench.analysis.check import check

        return check(self._workspace.load())

    def test(
        self,
        must_block: Rows = (),
        must_ask: Rows = (),
        must_allow: Rows = (),
        must_not_block: Rows = (),
        *,
        suite: Folder | None = None,
        strict: bool = False,
        jobs: int | None = None,
    ) -> "SuiteResult":
        """Fire calls, and hold each against what it must get. See `.passed`.

        A call wrapped in `expect()` also names the hook that must decide, text in its reason, or
        files that exist first. With `strict`, error findings fail the suite too. `suite` is a
        suite's file, whose rows come first; the result can be saved back to it.
        """
        from workbench.analysis.suite_files import Suite, read_suite_for
        from workbench.analysis.suites import run_suite

        wanted = _lists(must_block, must_ask, must_allow, must_not_block)
        if suite is None:
            return run_suite(self._workspace, Suite(wanted, strict), jobs)
        stored = read_suite_for(as_path(suite, "suite"), self._workspace.runtime)
        extended = dataclasses.replace(stored.with_rows(wanted), strict=strict or stored.strict)
        with extended.applied_to(self._workspace) as workspace:
            return run_suite(workspace, extended, jobs)

    def stress(
        self,
        call: "Call | str | Steps | SuiteResult | Folder",
        *,
        skip: Iterable[str] | str = (),
        jobs: int | None = None,
    ) -> "Stress | SuiteStress":
        """What gets past the guard of a call: other spellings of it, and things going wrong.

        Harmless look-alikes must pass. `call` may also be a list of calls, the result of `test`,
        or a suite's `Path`. `skip` names kinds of attempt to leave out.
        """
        from workbench.analysis.stress.suite import advise_on, stress_any
        from workbench.workspace.cells import variable_of

        result = stress_any(self._workspace, call, jobs, skip)
        caller = sys._getframe(1)
        advise_on(result, variable_of(self._workspace, {**caller.f_globals, **caller.f_locals}))
        return result

    def verify(
        self,
        calls: "Steps | SuiteResult | Folder" = (),
        *,
        must_block: Rows = (),
        must_ask: Rows = (),
        must_allow: Rows = (),
        must_not_block: Rows = (),
        program: Folder | None = None,
        timeout: float = 60,
        jobs: int | None = None,
    ) -> "Verification":
        """Run calls on the real, installed runtime, in the sandbox. See `.passed`.

        Args:
            calls: A suite (its file, or the result of `test`), or plain calls, which must get what
                the workbench says.
            program: The runtime's executable, if it is not on `PATH`.
            timeout: Seconds for one call.
        """
        from workbench.analysis.suite_sources import suite_of
        from workbench.analysis.verify.run import verify

        self._workspace.require_saved("verify")
        more = _lists(must_block, must_ask, must_allow, must_not_block)
        suite = suite_of(calls, self._workspace).with_rows(more)
        with suite.applied_to(self._workspace) as workspace:
            return verify(workspace, suite, program, jobs, timeout=timeout)

    def replay(
        self, path: Folder, *, suite: Steps | Folder | None = None, jobs: int | None = None
    ) -> "Replay":
        """Play a Claude Code transcript, or a folder of them, and suggest allow rules.

        No suggestion covers a call that the project's suite files guard, or that `suite` does.
        """
        from workbench.analysis.replay import replay
        from workbench.analysis.suite_sources import suite_of

        guards = None if suite is None else suite_of(suite, self._workspace)
        return replay(self._workspace, as_path(path, "transcript"), jobs, guards)

    def diff(self, other: "Workbench", calls: Steps | Folder, *, jobs: int | None = None) -> "Diff":
        """The verdicts that differ between this policy and `other`, on calls or a transcript."""
        from workbench.analysis.diff import diff
        from workbench.analysis.suite_sources import suite_of

        if not isinstance(other, Workbench):
            raise WorkbenchError(
                f"diff() takes another bench, such as bench.copy(), not {other!r}."
            )
        suite = suite_of(calls, self._workspace, transcripts=True)
        return diff(self._workspace, other._workspace, suite, jobs)

    def compare(self, call: Step | str) -> "Comparison":
        """What the same scripts do when they are registered in each runtime."""
        from workbench.analysis.compare import compare

        return compare(self._workspace, as_step(call))

    def port(self, runtime: str, calls: "Steps | SuiteResult | Folder | None" = None) -> "Port":
        """Translate the policy for another runtime, and prove it on `calls` or a suite."""
        from workbench.analysis.port import port

        return port(self._workspace, runtimes.get(runtime), calls, as_bench=self._around)

    # Taking away

    def export(
        self,
        folder: Folder,
        *,
        dry_run: bool = False,
        name: str | None = None,
        prune: bool | Iterable[str] = False,
        set_mode: bool = False,
        plugin: str | None = None,
    ) -> "Export":
        """Write real settings and scripts, and bring what this bench wrote before up to date.

        Args:
            folder: The project, or with `plugin` the plugin's own folder.
            dry_run: Write nothing.
            name: The bench's name in the folder's record. It replaces what that name wrote.
            prune: Remove what is left over from other exports: all of it, or the names given.
            set_mode: Write the bench's permission mode over the project's.
            plugin: Write a Claude Code plugin of this name.
        """
        from workbench.export import export

        self._workspace.require_saved("export")
        target = as_path(folder, "folder to export to")
        return export(
            self._workspace,
            target,
            dry_run,
            name=name,
            prune=prune,
            set_mode=set_mode,
            plugin=plugin,
        )

    def to_python(self) -> str:
        """Python that rebuilds this bench."""
        from workbench.analysis.rebuild import python_of

        return python_of(self._workspace)

    def ui(self, *, autosave: bool | Folder = False) -> Any:
        """The widgets: compose, fire, test and export. They and this object are one state.

        Args:
            autosave: Save every change in a file, and bring back what that holds. True for a file
                beside the notebook that is named after it, or a path. No hook runs for this.
        """
        # A declared exception to the layers. It needs ipywidgets, which is optional.
        from workbench.notebook.ui import ui

        def move_to(workspace: Workspace) -> None:
            self._workspace = workspace

        return ui(self, move_to, autosave)

    def close(self) -> None:
        """End what hooks left running, and remove the temporary folders. Also done on exit."""
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Workbench {self.runtime}: {len(self.hooks)} hooks, {len(self.rules)} rules>"


def _lists(
    must_block: Rows, must_ask: Rows, must_allow: Rows, must_not_block: Rows
) -> dict[str, list["Expectation | Step"]]:
    from workbench.analysis.expectations import as_rows  # slow to import

    return {
        "must_block": as_rows(must_block),
        "must_ask": as_rows(must_ask),
        "must_allow": as_rows(must_allow),
        "must_not_block": as_rows(must_not_block),
    }


# For the commands and the widgets, which do more with a bench than its public methods can.


def workspace_of(bench: Workbench) -> Workspace:
    return bench._workspace


def bench_on(workspace: Workspace) -> Workbench:
    return Workbench._around(workspace)
