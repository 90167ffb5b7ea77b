"""A bench's state: its folders, its policy, its options, and the host on which its hooks run.

What the user adds becomes a `Draft` (`composing`, `drafts`). `Policy` writes the drafts as settings
text and hands that to the runtime together with the files on disk, so that added hooks are read
exactly as exported ones will be. `opening` and `scenario` build a workspace from a folder or a
file.
"""

import os
import shlex
import shutil
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.engine.jobs import StopFlag
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.settings import Hook, Setup
from workbench.engine.state import World
from workbench.errors import WorkbenchError, nearest, unknown
from workbench.handlers.host import LocalHost
from workbench.handlers.judge import Judge
from workbench.workspace.drafts import Draft, anchored_folder
from workbench.workspace.options import Options
from workbench.workspace.policy import Policy

Sandbox = bool | Literal["copy"]
Judging = Sequence[Any] | Callable[[str], Any] | None


class Locations(NamedTuple):
    """The folders that were loaded. With no `project`, there is a scratch one, `scratch_name`.

    `exposed` are further files and folders that sandboxed hooks may read.
    """

    project: Path | None = None
    home: Path | None = None
    managed: Path | None = None
    sandbox: Sandbox = True
    scratch_name: str = "project"
    exposed: tuple[Path, ...] = ()


class Workspace:
    """Everything that a fire needs.

    Attributes:
        trusted: Whether the user trusts the folder. None leaves that to the runtime's defaults.
        edits: Unsaved texts that stand in for files on disk, by real path. See `edit`.
        observers: Called after each change, so that widgets can redraw.
    """

    def __init__(self, runtime: Runtime, locations: Locations, trusted: bool | None) -> None:
        if locations.sandbox not in (True, False, "copy"):
            raise WorkbenchError(
                f'sandbox must be True, False or "copy", not {locations.sandbox!r}.'
            )
        self.runtime = runtime
        self.locations = locations
        self.trusted = trusted
        self.policy = Policy(runtime)
        self.options = Options(runtime, self.changed)
        self.env: dict[str, str] = {}
        self.judge: Judging = None
        self.edits: dict[Path, str] = {}
        self.observers: list[Callable[[], None]] = []
        self._visible: list[Path] = []  # shared with the host, since plugins come and go
        self._closed = False
        if trusted is not None:
            self.options.given |= dict.fromkeys(runtime.trust_options, trusted)

    def changed(self) -> None:
        for observer in list(self.observers):
            observer()

    @property
    def host(self) -> LocalHost:
        self._require_open()
        return self._host

    def _require_open(self) -> None:
        if self._closed:
            raise WorkbenchError(
                "This bench is closed, and its temporary folders are gone. Make a new one."
            )

    @cached_property
    def _host(self) -> LocalHost:
        self._show_to_sandbox(self._named_paths())
        return LocalHost(
            project=self.locations.project,
            home=self.locations.home,
            sandbox=self.locations.sandbox,
            visible=self._visible,
            scratch_name=self.locations.scratch_name,
        )

    def _show_to_sandbox(self, paths: list[Path]) -> None:
        self._visible += [path for path in dict.fromkeys(paths) if path not in self._visible]

    def _named_paths(self) -> list[Path]:
        """What the user has named, beside the project and the home, that hooks may need."""
        folders = list(self.locations.exposed)
        for name in self.runtime.config_variables:
            if name in self.env:
                folders.append(Path(self.locations.project or ".", str(self.env[name])).absolute())
        for option in self.runtime.path_options:
            for entry in self.options[option] or ():
                path = Path(self.locations.project or ".", entry).absolute()
                folders.append(path if path.is_dir() else path.parent)
        if self.locations.managed:
            folders.append(self.locations.managed)
        return folders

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

    def put(self, draft: Draft) -> None:
        """Add a hook, or replace the one of its name."""
        self._require_open()
        for name, text in draft.files.items():
            path = self.scripts / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
            path.chmod(0o755 if text.startswith("#!") else 0o644)
        self.policy.drafts[draft.name] = draft
        self.policy.removed.discard(draft.name)
        self.policy.revision += 1
        self.changed()

    def edit(self, edits: dict[Path, str]) -> None:
        """From now on, read and run these texts in place of the files, which stay as they are."""
        self.host.overlay(edits)
        self.edits = edits
        self.changed()

    def require_saved(self, action: str) -> None:
        """For what works on the files on disk, and so would silently leave an edit out."""
        if self.edits:
            raise WorkbenchError(
                f"{min(self.edits)}: has an unsaved edit. Save or discard it before you {action}."
            )

    def load(self) -> LoadedPolicy:
        """The policy as its runtime reads it now."""
        setup = Setup(
            project=self.project,
            home=self.locations.home,
            managed=self.locations.managed,
            env={str(name): str(value) for name, value in self.env.items()},
            options=self.options.in_force(),
            edits=self.edits,
        )
        scripts_folder = anchored_folder(self.runtime)
        if self.locations.project and any(draft.files for draft in self.policy.drafts.values()):
            scripts_folder = shlex.quote(str(self.scripts))
        settings = self.policy.settings(
            setup, scripts_folder, from_disk=bool(self.locations.project)
        )
        self._show_to_sandbox([*self._named_paths(), *settings.script_folders])
        return LoadedPolicy(self.runtime, settings, setup)

    def hook(self, name: str) -> Hook:
        hooks = {hook.name: hook for hook in self.load().settings.hooks}
        if not isinstance(name, str) or name not in hooks:
            raise unknown("hook", name, hooks)
        return hooks[name]

    def world(
        self, cancel: StopFlag | None = None, on_hook: Callable[[Hook], None] | None = None
    ) -> World:
        """What one session needs from outside. Its judge starts at the first scripted reply."""
        return World(self.host, Judge(self.judge).ask, cancel, on_hook)

    def copy(self, locations: Locations | None = None) -> "Workspace":
        """The same policy on a host of its own. A scratch project's files come along."""
        self._require_open()
        other = Workspace(self.runtime, locations or self.locations, self.trusted)
        other.policy = self.policy.copy()
        other.env = dict(self.env)
        other.judge = self.judge
        other.options.given = dict(self.options.given)
        if self.locations.project is None and other.locations.project is None:
            shutil.copytree(self.project, other.project, symlinks=True, dirs_exist_ok=True)
        for draft in self.policy.drafts.values():
            other.put(draft)
        if self.edits and other.locations.project == self.locations.project:
            other.edit(self.edits)
        return other

    def close(self) -> None:
        self._closed = True
        if "_host" in vars(self):  # one that was never used has nothing to clean up
            self._host.close()


def as_path(path: object, role: str) -> Path:
    """A path from the user, with `~` expanded. An unknown `~name` stays, as in a shell."""
    if not isinstance(path, str | os.PathLike) or not isinstance(os.fspath(path), str):
        raise WorkbenchError(f"the {role} is a path, not {path!r}.")
    if "\0" in os.fspath(path):
        raise WorkbenchError(f"the {role} {os.fspath(path)!r} has a NUL character in its name.")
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
