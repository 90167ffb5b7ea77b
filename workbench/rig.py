"""A bench's working parts: its policy, its options, and the host on which its hooks run. Private."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.drafts import Draft, anchored_folder
from workbench.engine import play
from workbench.engine.jobs import Stop
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook, Settings, Setup
from workbench.engine.state import World
from workbench.engine.steps import Call, Step
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError, nearest, unknown
from workbench.handlers.host import LocalHost
from workbench.handlers.judge import Judge
from workbench.options import Options
from workbench.policy import Policy

Sandbox = bool | Literal["copy"]
Judging = Sequence[Any] | Callable[[str], Any] | None


class Places(NamedTuple):
    """The folders that were loaded. With no `project`, the bench has a scratch one called `scratch_name`."""

    project: Path | None = None
    home: Path | None = None
    managed: Path | None = None
    sandbox: Sandbox = True
    scratch_name: str = "project"


class Reading(NamedTuple):
    """A policy as its runtime has read it."""

    runtime: Runtime
    settings: Settings
    setup: Setup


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
        raise WorkbenchError(f"the {role} folder {os.fspath(path)!r} cannot be read: {error.strerror}.") from None
    hint = f" Did you mean {str(Path(path).with_name(guess))!r}?" if (guess := nearest(folder.name, beside)) else ""
    problem = "is a file, not a folder" if folder.exists() else "does not exist"
    raise WorkbenchError(f"the {role} folder {os.fspath(path)!r} {problem}.{hint}")


class Rig:
    """Everything that a fire needs. `trusted` of None leaves trust to the runtime's defaults."""

    def __init__(self, runtime: Runtime, places: Places, trusted: bool | None) -> None:
        if places.sandbox not in (True, False, "copy"):
            raise WorkbenchError(f'sandbox must be True, False or "copy", not {places.sandbox!r}.')
        self.runtime, self.places, self.trusted = runtime, places, trusted
        self.policy = Policy(runtime)
        self.options = Options(runtime, self.changed)
        self.env: dict[str, str] = {}
        self.judge: Judging = None
        self.observers: list[Callable[[], None]] = []
        self.exported: dict[Path, set[object]] = {}  # what export has put into each file, and so may replace
        if trusted is not None:
            self.options.given |= dict.fromkeys(runtime.trust_options, trusted)

    def changed(self) -> None:
        for observer in list(self.observers):
            observer()

    @cached_property
    def host(self) -> LocalHost:
        project, home, managed, sandbox, name = self.places
        named = [entry for option in self.runtime.path_options for entry in self.options[option] or ()]
        paths = [Path(project or ".", entry).absolute() for entry in named]
        visible = [path if path.is_dir() else path.parent for path in paths] + ([managed] if managed else [])
        return LocalHost(project, home, sandbox, visible, name)

    @property
    def project(self) -> Path:
        """Where settings are read."""
        return self.places.project or self.host.project

    def close(self) -> None:
        if "host" in vars(self):
            self.host.close()

    # Scripts. In a scratch project they lie where export puts them; a loaded project is never written to.

    @property
    def scripts(self) -> Path:
        if self.places.project:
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

    def reading(self) -> Reading:
        setup = Setup(self.project, self.places.home, self.places.managed, self._environment(), self.options.in_force())
        beside = self.places.project and any(draft.files for draft in self.policy.drafts.values())
        folder = shlex.quote(str(self.scripts)) if beside else anchored_folder(self.runtime)
        return Reading(self.runtime, self.policy.settings(setup, folder), setup)

    def hook(self, name: str) -> Hook:
        hooks = {hook.name: hook for hook in self.reading().settings.hooks}
        if name not in hooks:
            raise unknown("hook", name, hooks)
        return hooks[name]

    def fire(
        self, step: Step, cancel: Stop | None = None, on_hook: Callable[[Hook], None] | None = None
    ) -> Trace | Timeline:
        reading = self.reading()
        result = play.fire(*self._running(reading), self._world(cancel, on_hook), self._moved(step))
        _examine(result, reading)
        return result

    def run(
        self, steps: Sequence[Step], cancel: Stop | None = None, on_hook: Callable[[Hook], None] | None = None
    ) -> Timeline:
        reading = self.reading()
        result = play.run(*self._running(reading), self._world(cancel, on_hook), [*map(self._moved, steps)])
        _examine(result, reading)
        return result

    def copy(self, places: Places | None = None) -> "Rig":
        """The same policy on a host of its own; a scratch project's files come along."""
        other = Rig(self.runtime, places or self.places, self.trusted)
        other.policy, other.env, other.judge = self.policy.copy(), dict(self.env), self.judge
        other.options.given = dict(self.options.given)
        if self.places.project is None and other.places.project is None:
            import shutil

            shutil.copytree(self.host.project, other.host.project, symlinks=True, dirs_exist_ok=True)
        for draft in self.policy.drafts.values():
            other.put(draft)
        return other

    def _environment(self) -> dict[str, str]:
        return {str(name): str(value) for name, value in self.env.items()}

    def _running(self, reading: Reading) -> Reading:
        """In a throw-away copy, the session's project is the copy."""
        return reading._replace(setup=reading.setup._replace(project=self.host.project))

    def _moved(self, step: Step) -> Step:
        """A step whose paths lead into the throw-away copy, if there is one."""
        if self.places.sandbox != "copy" or self.places.project is None:
            return step
        moved: Step = rebased(step, f"{self.places.project}/", f"{self.host.project}/")
        return moved

    def _world(self, cancel: Stop | None, on_hook: Callable[[Hook], None] | None) -> World:
        return World(self.host, Judge(self.judge).ask, cancel, on_hook)


def rebased(value: Any, old: str, new: str) -> Any:
    if isinstance(value, Call):
        return value.replace(input=rebased(value.input, old, new), steps=rebased(value.steps, old, new))
    if isinstance(value, Mapping):
        return {key: rebased(item, old, new) for key, item in value.items()}
    if isinstance(value, tuple):
        items = [rebased(item, old, new) for item in value]
        return tuple(items) if type(value) is tuple else type(value)(*items)
    return value.replace(old, new) if isinstance(value, str) else value


def _examine(result: Trace | Timeline, reading: Reading) -> None:
    from workbench.analysis.findings import examine

    examine(result, reading)
