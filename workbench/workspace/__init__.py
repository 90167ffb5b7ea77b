"""A bench at work: its state, the policy as its runtime reads it, and the host of its hooks.

`state` holds all that the user has given, as one plain value. What the user adds becomes a `Draft`
there (`composing`, `drafts`). `policy` writes the drafts as settings text and hands that to the
runtime together with the files on disk, so that added hooks are read exactly as exported ones will
be. `opening` and `scenario` build a state from a folder or a file.
"""

import os
import shlex
import shutil
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from workbench import shortages
from workbench.engine.jobs import StopFlag
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.settings import Hook, Setup
from workbench.engine.state import World
from workbench.errors import WorkbenchError, nearest, require_unicode, unknown
from workbench.handlers.judge import Judge
from workbench.handlers.limited import run_limited
from workbench.workspace.drafts import Draft, anchored_folder
from workbench.workspace.hosts import HostFactory, ProjectHost, local_host
from workbench.workspace.options import Options, in_force
from workbench.workspace.policy import PolicyReader
from workbench.workspace.state import BenchState, Locations, new_state


class Workspace:
    """Everything that a fire needs.

    Attributes:
        new_host: Makes its host when that is first needed, and those of its copies.
        observers: Called after each change, so that widgets can redraw.
    """

    default_host: HostFactory = staticmethod(local_host)
    """For a workspace that is given none, such as a pack's scratch one. A browser sets another."""

    def __init__(self, state: BenchState, new_host: HostFactory | None = None) -> None:
        if state.locations.sandbox not in (True, False, "copy"):
            raise WorkbenchError(
                f'sandbox must be True, False or "copy", not {state.locations.sandbox!r}.'
            )
        self.state = state
        self.new_host = new_host or Workspace.default_host
        self.reader = PolicyReader()
        self.observers: list[Callable[[], None]] = []
        self._visible: list[Path] = []  # shared with the host, since plugins come and go
        self._closed = False
        for name, text in state.files.items():
            self.write_file(name, text)
        self._show_to_hooks()

    @property
    def runtime(self) -> Runtime:
        return self.state.runtime

    @property
    def locations(self) -> Locations:
        return self.state.locations

    @property
    def options(self) -> Options:
        return Options(self.state, self.changed)

    def changed(self) -> None:
        for observer in list(self.observers):
            observer()

    # The host

    @property
    def host(self) -> ProjectHost:
        self._require_open()
        return self._host

    def _require_open(self) -> None:
        if self._closed:
            raise WorkbenchError(
                "This bench is closed, and its temporary folders are gone. Make a new one."
            )

    @cached_property
    def _host(self) -> ProjectHost:
        self._show_to_sandbox(self._named_paths())
        return self.new_host(self.locations, self._visible)

    def _show_to_sandbox(self, paths: list[Path]) -> None:
        self._visible += [path for path in dict.fromkeys(paths) if path not in self._visible]

    def _named_paths(self) -> list[Path]:
        """What the user has named, beside the project and the home, that hooks may need."""
        state = self.state
        base = self.locations.project or "."
        folders = list(self.locations.exposed)
        for name in self.runtime.config_variables:
            if name in state.env:
                folders.append(Path(base, str(state.env[name])).absolute())
        for option in self.runtime.path_options:
            for entry in state.options.get(option) or ():
                path = Path(base, entry).absolute()
                folders.append(path if path.is_dir() else path.parent)
        if self.locations.managed:
            folders.append(self.locations.managed)
        return folders

    def world(
        self, cancel: StopFlag | None = None, on_hook: Callable[[Hook], None] | None = None
    ) -> World:
        """What one session needs from outside. Its judge starts at the first scripted reply."""
        return World(self.host, Judge(self.state.judge).ask, cancel, on_hook)

    def close(self) -> None:
        self._closed = True
        if "_host" in vars(self):  # one that was never used has nothing to clean up
            self._host.close()

    # Its files

    @property
    def project(self) -> Path:
        """Where settings are read."""
        return self.locations.project or self._host.project

    @property
    def scripts(self) -> Path:
        """Where added hooks' scripts are: as after an export, but never in a loaded project."""
        if self.locations.project:
            return self._host.scratch / "scripts"
        return self._host.project / self.runtime.script_folder

    def write_file(self, name: str, text: str) -> None:
        """Put a file into the scratch project."""
        path = self.project / as_path(name, "file")
        if not self.host.write_file(path, text):
            raise WorkbenchError(
                f"{name}: cannot be written; give the path of a file inside the project."
            )
        path.chmod(_mode_of(text))

    @shortages.reported()
    def _write_scripts(self, draft: Draft) -> None:
        for name, text in draft.files.items():
            path = self.scripts / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
            path.chmod(_mode_of(text))

    def _show_to_hooks(self) -> None:
        """Put the state's scripts and unsaved edits where hooks will find them."""
        for draft in self.state.drafts.values():
            self._write_scripts(draft)
        if self.state.edits:
            self.host.overlay(self.state.edits)

    def require_saved(self, action: str) -> None:
        """For what works on the files on disk, and so would silently leave an edit out."""
        if edits := self.state.edits:
            raise WorkbenchError(
                f"{min(edits)}: has an unsaved edit. Save or discard it before you {action}."
            )

    # Changing and copying

    def put(self, draft: Draft) -> None:
        """Add a hook, or replace the one of its name."""
        self._require_open()
        for name, text in draft.files.items():
            require_unicode(text, f"The hook's file {name}")
        self._write_scripts(draft)
        self.state.drafts[draft.name] = draft
        self.state.removed.discard(draft.name)
        self.changed()

    def edit(self, edits: dict[Path, str]) -> None:
        """From now on, read and run these texts in place of the files, which stay as they are."""
        self.host.overlay(edits)
        self.state.edits = edits
        self.changed()

    def restore(self, state: BenchState) -> None:
        """Go on with another state of the same folders, such as one for another runtime."""
        self._require_open()
        if self.state.edits:
            self.host.overlay({})
        self.state = state
        self._show_to_hooks()
        self.changed()

    def copy(self, state: BenchState | None = None) -> "Workspace":
        """A workspace with a host of its own, and this state or a copy of the present one.

        A scratch project comes along as it is now, with its history and what hooks wrote there.
        """
        self._require_open()
        state = state or self.state.copy()
        other = Workspace(new_state(state.runtime, state.locations), self.new_host)
        if self.locations.project is None and other.locations.project is None:
            self._copy_scratch_project(other.project)
        other.restore(state)
        return other

    def empty(self, runtime: Runtime) -> "Workspace":
        """A new scratch project, on the same kind of host."""
        return Workspace(new_state(runtime), self.new_host)

    @shortages.reported()
    def _copy_scratch_project(self, target: Path) -> None:
        """Copy all but the drafts' scripts, since the copy's own drafts bring theirs."""
        drafts = self.state.drafts.values()
        scripts = {str(self.scripts / name) for draft in drafts for name in draft.files}

        def left_out(folder: str, names: list[str]) -> list[str]:
            return [name for name in names if f"{folder}/{name}" in scripts]

        shutil.copytree(self.project, target, symlinks=True, ignore=left_out, dirs_exist_ok=True)

    # Reading the policy

    def load(self, state: BenchState | None = None) -> LoadedPolicy:
        """The policy as its runtime reads it now, or as it would with another state."""
        state = state or self.state
        setup = Setup(
            project=self.project,
            home=state.locations.home,
            managed=state.locations.managed,
            env={str(name): str(value) for name, value in state.env.items()},
            options=in_force(state.runtime, state.start_options),
            edits=state.edits,
            terminal=state.terminal,
            run_limited=run_limited,
        )
        settings = self.reader.read(state, setup, self.scripts_folder(state))
        self._show_to_sandbox([*self._named_paths(), *settings.script_folders])
        return LoadedPolicy(state.runtime, settings, setup)

    def scripts_folder(self, state: BenchState | None = None) -> str:
        """Shell text for the folder of the added hooks' scripts."""
        state = state or self.state
        if self.locations.project and any(draft.files for draft in state.drafts.values()):
            return shlex.quote(str(self.scripts))
        return anchored_folder(state.runtime)

    def hook(self, name: str, state: BenchState | None = None) -> Hook:
        hooks = {hook.name: hook for hook in self.load(state).settings.hooks}
        if not isinstance(name, str) or name not in hooks:
            raise unknown("hook", name, hooks)
        return hooks[name]


def _mode_of(text: str) -> int:
    return 0o755 if text.startswith("#!") else 0o644


def as_path(path: object, role: str) -> Path:
    """A path from the user, with `~` expanded. An unknown `~name` stays, as in a shell."""
    if not isinstance(path, str | os.PathLike) or not isinstance(os.fspath(path), str):
        raise WorkbenchError(f"the {role} is a path, not {path!r}.")
    if "\0" in os.fspath(path):
        raise WorkbenchError(f"the {role} {os.fspath(path)!r} has a NUL character in its name.")
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        raise WorkbenchError(f"the {role} {path!a} is a name that no file can have.") from None
    return Path(os.path.expanduser(path))


def existing_folder(path: str | os.PathLike[str], role: str) -> Path:
    """A folder's real path. If there is no such folder, an error that names the nearest."""
    folder = Path(os.path.realpath(as_path(path, f"{role} folder")))
    subject = f"the {role} folder {os.fspath(path)!r}"
    try:
        os.stat(f"{folder}/.")  # the dot also tests that it is a folder, and can be entered
    except (FileNotFoundError, NotADirectoryError):
        problem = "is a file, not a folder" if folder.exists() else "does not exist"
        message = f"{subject} {problem}."
        _, siblings, _ = next(os.walk(folder.parent), ("", [], []))
        if guess := nearest(folder.name, siblings):
            message += f" Did you mean {str(Path(path).parent / guess)!r}?"
        raise WorkbenchError(message) from None
    except OSError as error:
        raise WorkbenchError(f"{subject} cannot be read: {error.strerror}.") from None
    return folder
