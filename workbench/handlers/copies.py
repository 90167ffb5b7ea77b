"""A project's throw-away copy, for `--copy`, in which nothing leads back to the real project."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from workbench.engine.jobs import Command, McpCall, Result
from workbench.handlers import dependencies, files
from workbench.handlers.folders import Folders
from workbench.handlers.mirrors import Mirror
from workbench.handlers.repositories import detach, histories

# The files in which pip, uv and pnpm write down a project's full path.
_EDITABLE_INSTALL = r"site-packages/(?:[^/]+\.(?:pth|egg-link)|_[^/]*editable[^/]*\.py)"
_INSTALLED_WITH_PATHS = re.compile(rf"(?:^|/)(?:{_EDITABLE_INSTALL}|node_modules/\.bin/[^/]+)$")
_LARGEST_LAUNCHER = 100_000
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")  # other inherited variables stay


class ProjectCopy:
    """`mirrors` keep the copy at `path`, and a worktree's history, in step with the disk."""

    def __init__(self, real: Path, folders: Folders) -> None:
        self.path = folders.get(f"work/{real.name}")
        self._real = real
        self._folders = folders
        # The copy is matched first and left alone: it lies in the project if TMPDIR does.
        either = f"{re.escape(str(self.path))}|{re.escape(str(real))}"
        self._project_path = re.compile(rf"""(?<![\w.~-])(?:{either})(?=[/:"'\n]| *[;&|)]|$)""")
        self._git_pointer = b""
        self.mirrors = [Mirror(real, self.path, relink=True, adjust=self._adjust)]
        if history := detach(real, self.path, folders.get("history") / ".git"):
            self.mirrors += history
            self._git_pointer = (self.path / ".git").read_bytes()
        for shared in dependencies.above(real):
            with suppress(FileExistsError):  # the nearest of a name counts
                (self.path.parent / shared.name).symlink_to(shared)
        has_own_history = (real / ".git").is_dir() or bool(history)
        self._lacks_history = bool(histories(real)) and not has_own_history

    def run(self, job: Command | McpCall, run_job: Callable[[Command | McpCall], Result]) -> Result:
        """Settings are read in the real project, so a job can name paths there.

        Such are a script given by its full path, a plugin's folder, and a venv on `PATH`.
        """
        env = {
            name: self._moved(value)
            if name in _SEARCH_PATHS or os.environ.get(name) != value
            else value
            for name, value in job.env.items()
        }
        if self._editable_packages:
            folders = [*env.get("PYTHONPATH", "").split(os.pathsep), *self._editable_packages]
            env["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        argv = [self._moved(word) for word in job.argv]
        job = job._replace(argv=argv, cwd=Path(self._moved(str(job.cwd))), env=env)
        if not self._lacks_history:
            return run_job(job)

        log = self._folders.get("git") / os.urandom(6).hex()  # git writes it as it starts
        result = run_job(job._replace(env=env | {"GIT_TRACE": str(log)}))
        if result.status == "abandoned" or not log.exists():
            return result
        log.unlink()
        detail = (
            "It runs git, and the copy has no history, since that lies outside the project. Load "
            "the repository's root, or use the sandbox, or `--no-sandbox` (`sandbox=False`)."
        )
        return result._replace(status="withheld", detail=detail)

    def _moved(self, text: str) -> str:
        return self._project_path.sub(lambda _: str(self.path), text)

    def _adjust(self, name: str) -> None:
        """Point a copied venv's scripts and editable installs at the copy."""
        if name == ".git" and self._git_pointer:
            (self.path / name).write_bytes(self._git_pointer)
        folder = os.path.dirname(name)
        is_launcher = folder.endswith("bin") and (self._real / folder / "../pyvenv.cfg").is_file()
        if not (is_launcher or _INSTALLED_WITH_PATHS.search(name)):
            return
        file = self.path / name
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST_LAUNCHER:
            return
        text = os.fsdecode(file.read_bytes())
        if "\0" not in text and (moved := self._moved(text)) != text:
            with files.replacing(self.path, Path(name), file.stat().st_mode) as copy:
                copy.write(os.fsencode(moved))

    @cached_property
    def _editable_packages(self) -> list[str]:
        """The copy's folders that must come before those which a venv elsewhere imports from."""
        venvs = {Path(folder).parent for folder in os.get_exec_path()}
        venvs.update(dependencies.above(self._real))
        outside = [venv for venv in sorted(venvs) if not venv.is_relative_to(self._real)]
        folders = [folder for venv in outside for folder in _editable_folders(venv)]
        ours = [folder for folder in folders if folder.is_relative_to(self._real)]
        return [self._moved(str(folder)) for folder in dict.fromkeys(ours)]


def _editable_folders(venv: Path) -> Iterator[Path]:
    """The folders from which a venv imports its editable installs."""
    for file in sorted(venv.glob("lib/python*/site-packages/*.pth")):
        text = files.read(file, locate=lambda path: path) or ""
        yield from (Path(line) for line in text.splitlines() if os.path.isabs(line))
    for file in sorted(venv.glob("lib/python*/site-packages/__editable__*finder.py")):
        mapping = re.search(r"(?m)^MAPPING.*", files.read(file, locate=lambda path: path) or "")
        packages = re.findall(r": '(/[^']*)'", mapping[0]) if mapping else []
        yield from (Path(package).parent for package in packages)
