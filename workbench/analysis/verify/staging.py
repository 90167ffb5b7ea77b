"""The throw-away project, home and managed folder in which the real runtime finds a policy.

Folders keep their paths, so that settings which name them still work. What was changed in the bench
is written over them inside the sandbox.
"""

import json
import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench import limits
from workbench.analysis.verify.drivers.script import Json
from workbench.analysis.verify.sandbox import Mount, Sandbox
from workbench.analysis.verify.secrets import without_sign_in
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError
from workbench.handlers.folders import copy_folder
from workbench.handlers.homes import SECRETS, real_homes
from workbench.handlers.repositories import histories
from workbench.workspace import Workspace
from workbench.workspace.drafts import add_entry, anchored_folder, as_text

_EMPTY_HOME = Path("/home/user")
_USER_FOLDERS = {
    "claude-code": ".claude",
    "codex": ".codex",
    "gemini-cli": ".gemini",
    "copilot-cli": ".copilot",
}
# All that is taken from a runtime's real user folder, besides the settings and the hooks' scripts.
_POLICY_PATTERNS = (
    *("hooks", "scripts", "bin", "plugins", "extensions", "skills", "agents", "rules", "policies"),
    *("*.sh", "*.py", "*.js", "*.mjs", "*.ts"),
)
_CREDENTIAL_FILES = (".claude.json", ".credentials.json", "auth.json", "oauth_creds.json", ".env")
_HOME_PREFIX = re.compile(r"^(?:~|\$HOME|\$\{HOME\})/")
_VARIABLE_PREFIX = re.compile(r"^\$\{?\w+\}?/")


class Staging:
    """What every call of one suite meets.

    Attributes:
        home: The home folder's path inside the sandbox.
        managed: The same for the administrator's folder.
        settings: The text of each settings file as the runtime gets it, by its path there.
        files: Those among them that differ from what is on disk.
    """

    def __init__(self, workspace: Workspace, sandbox: Sandbox) -> None:
        self.workspace = workspace
        self.loaded = workspace.load()
        self.project = workspace.project
        self.home = workspace.locations.home or _EMPTY_HOME
        self.managed = Path(sandbox.product.managed)
        self._folders = sandbox.folders

        on_disk = {path: _read(path) for path in self._settings_files()}
        self.settings = {
            self.inside(path): without_sign_in(text, path.suffix) for path, text in on_disk.items()
        }
        self._leave_out_hooks()
        self._add_entries()
        unchanged = {self.inside(path): text for path, text in on_disk.items()}
        self.files = {
            str(path): text for path, text in self.settings.items() if text != unchanged.get(path)
        }
        self.mounts = self._mounts()

    def scenario(self, steps: list[Json]) -> Json:
        workspace = self.workspace
        options = {
            name: value for name, value in workspace.state.options.items() if value is not None
        }
        for name in options.keys() & set(workspace.runtime.path_options):
            options[name] = [str(self.project / entry) for entry in options[name]]
        return {
            "runtime": workspace.runtime.name,
            "project": str(self.project),
            "home": str(self.home),
            "env": self.loaded.setup.env,
            "options": options,
            "judge": [] if callable(workspace.state.judge) else list(workspace.state.judge or []),
            "steps": steps,
        }

    def inside(self, path: Path) -> Path:
        """Where the runtime finds a file: at its own path, unless it is the administrator's."""
        managed = self.workspace.locations.managed
        if managed and path.is_relative_to(managed):
            return self.managed / path.relative_to(managed)
        return path

    def scripts(self) -> Iterator[Path]:
        """The files that hooks' command lines name."""
        for hook in self.loaded.settings.hooks:
            arguments = hook.fields.get("args")
            words = list(map(str, arguments)) if isinstance(arguments, list) else []
            with suppress(ValueError):  # quotes that do not close
                words += shlex.split(hook.action)
            for word in words:
                if _HOME_PREFIX.match(word):
                    path = self.home / _HOME_PREFIX.sub("", word)
                else:
                    base = hook.plugin_root if "PLUGIN_ROOT" in word else None
                    path = (base or self.project) / _VARIABLE_PREFIX.sub("", word)
                if os.path.isfile(path) and not _is_credential(path):
                    yield Path(os.path.normpath(path))

    # Settings

    def _settings_files(self) -> list[Path]:
        files = [file.path for file in self.workspace.runtime.files(self.loaded.setup)]
        return [path for path in files if os.path.isfile(path) and not _is_credential(path)]

    def _leave_out_hooks(self) -> None:
        """Take the hooks that were removed or switched off in the bench out of their files."""
        policy = self.workspace.state
        names = (policy.off | policy.removed) - policy.drafts.keys()
        if not names:
            return
        whole = self.workspace.load(policy.copy(removed=set()))
        hooks = [hook for hook in whole.settings.hooks if hook.name in names]
        for hook in sorted(hooks, key=_place_in_lists, reverse=True):  # later indexes first
            path = self.inside(hook.source.path)
            document = self._document(path)
            place: Any = document
            for key in hook.pointer[:-1]:
                place = place[key]
            del place[hook.pointer[-1]]
            self.settings[path] = as_text(document)

    def _add_entries(self) -> None:
        """Merge the hooks and rules that were added in the bench into their layers' files."""
        workspace = self.workspace
        scripts = anchored_folder(workspace.runtime)
        if workspace.locations.project and workspace.state.drafts:
            scripts = shlex.quote(str(workspace.scripts))
        bases = {"project": self.project, "home": self.home, "managed": self.managed}
        for name, layer in workspace.runtime.layers.items():
            for draft, entry in workspace.state.entries(name, scripts):
                if draft and draft.name in workspace.state.off:
                    continue
                path = bases[layer.base] / layer.file
                document = self._document(path)
                add_entry(document, entry, once=False)
                self.settings[path] = as_text(document)

    def _document(self, path: Path) -> Json:
        text = self.settings.get(path, "").removeprefix("\ufeff")
        if not text.strip():
            return dict(self.workspace.runtime.skeleton)
        with suppress(ValueError):
            if isinstance(document := json.loads(text), dict):
                return document
        raise WorkbenchError(
            f"{path}: the bench's changes cannot be merged into it, since it is not a plain JSON "
            "object. Make them in the file, and verify that."
        )

    # Folders

    def _mounts(self) -> dict[Path, Mount]:
        locations = self.workspace.locations
        readable = [*locations.exposed, *histories(self.project)]
        readable += [
            self.project / entry for entry in self.loaded.setup.options.get("plugins") or ()
        ]
        if locations.project and self.workspace.state.drafts:
            readable.append(self.workspace.scripts)
        if locations.managed:
            readable.append(locations.managed)
        readable += filter(_is_public_in_etc, self.scripts())
        mounts = {
            path: Mount("read-only", path)
            for path in readable
            if path.exists() and not any(map(path.is_relative_to, (self.project, self.managed)))
        }
        mounts[self.managed] = Mount("throw-away", locations.managed or self._folders.get("empty"))
        mounts[self.home] = Mount("throw-away", self._copy_of_home())
        for name in self.workspace.runtime.config_variables:
            if moved := self.loaded.setup.env.get(name):
                folder = self.project / moved
                copy = self._copy(folder, self._policy_in(folder), name)
                mounts[folder] = Mount("throw-away", copy)
        if self.project in real_homes():
            raise WorkbenchError(
                f"{self.project}: is your home folder, which the runtime must not see. "
                "Name a project's folder; --as-me adds your own settings."
            )
        source = self.project
        if not locations.project:  # in a scratch project the engine's hooks write in place
            source = self._folders.get("copies/project")
            copy_folder(self.project, source)
        mounts[self.project] = Mount("throw-away", source)
        return mounts

    def _copy_of_home(self) -> Path:
        """All of a home that was made for testing; of a real one, only the policy."""
        home = self.workspace.locations.home
        if home is None:
            return self._folders.get("empty")
        if home not in real_homes():
            parts = [part for part in home.iterdir() if part != self.project]
        else:
            parts = self._policy_in(home / _USER_FOLDERS[self.workspace.runtime.name])
        return self._copy(home, parts, "home")

    def _policy_in(self, user_folder: Path) -> list[Path]:
        parts = [path for pattern in _POLICY_PATTERNS for path in user_folder.glob(pattern)]
        parts += [hook.plugin_root for hook in self.loaded.settings.hooks if hook.plugin_root]
        return [*parts, *self._settings_files(), *self.scripts()]

    def _copy(self, folder: Path, parts: list[Path], name: str) -> Path:
        """Copy those parts that lie in a folder. Links are followed, as dotfiles often are."""

        def credentials(parent: str, names: list[str]) -> list[str]:
            return [name for name in names if _is_credential(Path(parent, name))]

        copy = self._folders.get(f"copies/{name}")
        for part in dict.fromkeys(parts):
            if not part.is_relative_to(folder) or _is_credential(part):
                continue
            target = copy / part.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            if part.is_dir():
                with suppress(shutil.Error):  # sockets and dangling links; the rest was copied
                    shutil.copytree(part, target, ignore=credentials, dirs_exist_ok=True)
            elif part.is_file() and not target.exists():
                shutil.copy2(part, target)
        return copy


def _read(path: Path) -> str:
    return limits.read_bounded(path, str(path)).decode("utf-8", "replace")


def _is_public_in_etc(path: Path) -> bool:
    """The sandbox has little of /etc, but an administrator may keep a hook's script there."""
    return path.is_relative_to("/etc") and bool(path.stat().st_mode & stat.S_IXOTH)


def _place_in_lists(hook: Hook) -> list[int]:
    return [key for key in hook.pointer if isinstance(key, int)]


def _is_credential(path: Path) -> bool:
    real = Path(os.path.realpath(path))
    if path.name in _CREDENTIAL_FILES or real.name in _CREDENTIAL_FILES:
        return True
    if path.parts[-2:] == (".copilot", "config.json"):
        return True
    return any(f"/{name}/" in f"{form}/" for name in SECRETS for form in (path, real))
