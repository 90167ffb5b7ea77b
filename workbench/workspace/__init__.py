"""A bench's working parts: its policy, its options, and the host on which its hooks run. Private."""

import os
import shlex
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
    """The folders that were loaded. With no `project`, the bench has a scratch one called `scratch_name`."""

    project: Path | None = None
    home: Path | None = None
    managed: Path | None = None
    sandbox: Sandbox = True
    scratch_name: str = "project"


def as_path(path: object, role: str) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise WorkbenchError(f"the {role} is a path, not {path!r}.")
    return Path(path)


def existing_folder(path: str | os.PathLike[str], role: str) -> Path:
    """A folder's real path; if there is none, an error that names the nearest."""
    folder = Path(os.path.realpath(os.path.expanduser(as_path(path, f"{role} folder"))))
    try:
        os.stat(f"{folder}/.")
        return folder
    except (FileNotFoundError, NotADirectoryError):
        beside = next(os.walk(folder.parent), ("", [], []))[1]
    except OSError as error:
        raise WorkbenchError(
            f"the {role} folder {os.fspath(path)!r} cannot be read: {error.strerror}."
        ) from None
    hint = (
        f" Did you mean {str(Path(path).with_name(guess))!r}?"
        if (guess := nearest(folder.name, beside))
        else ""
    )
    problem = "is a file, not a folder" if folder.exists() else "does not exist"
    raise WorkbenchError(f"the {role} folder {os.fspath(path)!r} {problem}.{hint}")


class Workspace:
    """Everything that a fire needs. `trusted` of None leaves trust to the runtime's defaults."""

    def __init__(self, runtime: Runtime, locations: Locations, trusted: bool | None) -> None:
        if locations.sandbox not in (True, False, "copy"):
            raise WorkbenchError(
                f'sandbox must be True, False or "copy", not {locations.sandbox!r}.'
            )
        self.runtime, self.locations, self.trusted = runtime, locations, trusted
        self.policy = Policy(runtime)
        self.options = Options(runtime, self.changed)
        self.env: dict[str, str] = {}
        self.judge: Judging = None
        self.observers: list[Callable[[], None]] = []
        self.exported: dict[
            Path, set[object]
        ] = {}  # what export has put into each file, and so may replace
        if trusted is not None:
            self.options.given |= dict.fromkeys(runtime.trust_options, trusted)

    def changed(self) -> None:
        for observer in list(self.observers):
            observer()

    @cached_property
    def host(self) -> LocalHost:
        project, home, managed, sandbox, name = self.locations
        named = [
            entry for option in self.runtime.path_options for entry in self.options[option] or ()
        ]
        paths = [Path(project or ".", entry).absolute() for entry in named]
        visible = [path if path.is_dir() else path.parent for path in paths] + (
            [managed] if managed else []
        )
        return LocalHost(project, home, sandbox, visible, name)

    @property
    def project(self) -> Path:
        """Where settings are read."""
        return self.locations.project or self.host.project

    def close(self) -> None:
        if "host" in vars(self):
            self.host.close()

    # Scripts. In a scratch project they lie where export puts them; a loaded project is never written to.

    @property
    def scripts(self) -> Path:
        if self.locations.project:
            return self.host.scratch / "scripts"
        return self.host.project / self.runtime.script_folder

    def put(self, draft: Draft) -> None:
        """Add a hook, or replace the one of its name in its place."""
        for name, text in draft.files.items():
            path = self.scripts / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
            path.chmod(0o755 if text.startswith("#!") else 0o644)
        self.policy.drafts[draft.name] = draft
        self.policy.removed.discard(draft.name)
        self.policy.revision += 1
        self.changed()

    # Reading and firing

    def load(self) -> LoadedPolicy:
        setup = Setup(
            self.project,
            self.locations.home,
            self.locations.managed,
            self._environment(),
            self.options.in_force(),
        )
        beside = self.locations.project and any(
            draft.files for draft in self.policy.drafts.values()
        )
        folder = shlex.quote(str(self.scripts)) if beside else anchored_folder(self.runtime)
        return LoadedPolicy(self.runtime, self.policy.settings(setup, folder), setup)

    def hook(self, name: str) -> Hook:
        hooks = {hook.name: hook for hook in self.load().settings.hooks}
        if name not in hooks:
            raise unknown("hook", name, hooks)
        return hooks[name]

    def world(
        self, cancel: StopFlag | None = None, on_hook: Callable[[Hook], None] | None = None
    ) -> World:
        """What one session needs from outside. Its judge starts at the first scripted reply."""
        return World(self.host, Judge(self.judge).ask, cancel, on_hook)

    def copy(self, locations: Locations | None = None) -> "Workspace":
        """The same policy on a host of its own; a scratch project's files come along."""
        other = Workspace(self.runtime, locations or self.locations, self.trusted)
        other.policy, other.env, other.judge = self.policy.copy(), dict(self.env), self.judge
        other.options.given = dict(self.options.given)
        if self.locations.project is None and other.locations.project is None:
            import shutil

            shutil.copytree(
                self.host.project, other.host.project, symlinks=True, dirs_exist_ok=True
            )
        for draft in self.policy.drafts.values():
            other.put(draft)
        return other

    def _environment(self) -> dict[str, str]:
        return {str(name): str(value) for name, value in self.env.items()}
