"""What the real runtime needs, beyond a hook's sandbox, to find the bench's policy.

That is its settings with the bench's changes, a folder for its state, and no account to sign in to.
Folders keep their paths, so that settings which name them still work.
"""

import json
import os
import shlex
from contextlib import suppress
from pathlib import Path

from workbench.analysis.verify.drivers.script import Json
from workbench.analysis.verify.installed import InstalledRuntime
from workbench.analysis.verify.secrets import withheld_names, without_sign_in
from workbench.errors import WorkbenchError
from workbench.export.copying import hooks_set_aside
from workbench.export.parts import remove_values
from workbench.handlers.folders import copy_folder
from workbench.handlers.homes import SIGN_IN_FILES, is_credential, real_homes
from workbench.handlers.sandbox.contents import Additions
from workbench.handlers.sandbox.mounts import Mount
from workbench.workspace import Workspace
from workbench.workspace.drafts import add_entry, anchored_folder, as_text
from workbench.workspace.policy import read_source
from workbench.workspace.rule_files import added_rule_files


class Staging:
    """What every call of one suite meets.

    Attributes:
        contents: What is in the sandbox of the bench's hooks.
        additions: What the runtime gets besides.
        managed: The administrator's folder, by its path inside the sandbox.
        settings: The text of each settings file as the runtime gets it, by its path there.
        withheld: The names of the credentials that were taken out of them.
        files: Those among them that the driver must write, since they differ from the disk.
    """

    def __init__(self, workspace: Workspace, installed: InstalledRuntime) -> None:
        self.workspace = workspace
        self.loaded = workspace.load()
        self.project = workspace.project
        self.contents = workspace.host.contents()
        self.home = self.contents.home
        self.managed = Path(installed.product.managed)
        self._product = installed.product
        self._folders = installed.folders
        if self.project in real_homes():
            raise WorkbenchError(
                f"{self.project}: is your home folder, which holds the runtime's account. "
                "Name a project's folder; --as-me adds your own settings."
            )

        on_disk = {
            file.path: read_source(file, str(file.path)).text
            for file in workspace.runtime.files(self.loaded.setup)
            if os.path.isfile(file.path) and not is_credential(file.path)
        }
        self.settings = {
            self.inside(path): without_sign_in(text, path.suffix) for path, text in on_disk.items()
        }
        self.withheld = {
            name for path, text in on_disk.items() for name in withheld_names(text, path.suffix)
        }
        self._leave_out_hooks()
        self._add_entries()
        unchanged = {self.inside(path): text for path, text in on_disk.items()}
        self.files = {
            str(path): text for path, text in self.settings.items() if text != unchanged.get(path)
        }
        self.additions = self._additions()

    def scenario(self, steps: list[Json]) -> Json:
        workspace = self.workspace
        runtime, settings, setup = self.loaded
        given = workspace.state.start_options | runtime.headless_options(settings, setup)
        options = {name: value for name, value in given.items() if value is not None}
        for name in options.keys() & set(workspace.runtime.path_options):
            options[name] = [str(self.project / entry) for entry in options[name]]
        return {
            "runtime": workspace.runtime.name,
            "project": str(self.project),
            "home": str(self.home),
            "env": self.loaded.setup.env,
            "options": options,
            "terminal": setup.terminal,
            "judge": [] if callable(workspace.state.judge) else list(workspace.state.judge or []),
            "steps": steps,
        }

    def inside(self, path: Path) -> Path:
        """Where the runtime finds a file: at its own path, unless it is the administrator's."""
        managed = self.workspace.locations.managed
        if managed and path.is_relative_to(managed):
            return self.managed / path.relative_to(managed)
        return path

    # Settings

    def _leave_out_hooks(self) -> None:
        """Take the hooks that were removed or switched off in the bench out of their files."""
        hooks = hooks_set_aside(self.workspace)
        for source in dict.fromkeys(hook.source.path for hook in hooks):
            path = self.inside(source)
            document = self._document(path)
            remove_values(document, {hook.pointer for hook in hooks if hook.source.path == source})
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
        for _, layer, text in added_rule_files(workspace.state):
            path = bases[layer.base] / layer.file
            self.settings[path] = f"{self.settings.get(path, '')}\n{text}"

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

    def _additions(self) -> Additions:
        locations = self.workspace.locations
        layered = {self.managed: self._snapshot("managed", locations.managed)}
        if not locations.project:  # in a scratch project the engine's hooks write in place
            layered[self.project] = self._snapshot("project", self.project)

        # Settings may lie above the project, and dotfiles are often links that lead elsewhere.
        needed = [path for path in self.settings if str(path) not in self.files]
        for folder in self._user_folders():
            layered[folder] = folder if folder.is_dir() else self._snapshot(str(folder), None)
            needed += filter(Path.is_dir, folder.glob("*"))
        readable = [path.resolve() for path in needed if not is_credential(path)]
        mounts = self._mount_read_only_files([self.project, self.home, *layered])
        return Additions(readable, layered, mounts, self._absent())

    def _snapshot(self, name: str, folder: Path | None) -> Path:
        """A copy of a folder as it is now, or an empty one."""
        copy = self._folders.get(f"copies/{name}")
        if folder:
            copy_folder(folder, copy)
        return copy

    def _mount_read_only_files(self, writable: list[Path]) -> dict[Path, Mount]:
        """Take those `files` that the driver cannot write, and mount them instead."""
        mounts = {}
        for number, name in enumerate(list(self.files)):
            path = Path(os.path.realpath(os.path.dirname(name)), os.path.basename(name))
            if not any(map(path.is_relative_to, writable)):
                file = self._folders.get("settings") / str(number)
                file.write_text(self.files.pop(name), "utf-8")
                mounts[path] = Mount("real", file)
        return mounts

    def _user_folders(self) -> list[Path]:
        """The real folders in which the runtime would write its state."""
        shown = [self.home, *self.contents.visible]
        usual = [home / self._product.user_folder for home in self._homes()]
        folders = [path for path in usual if any(map(path.is_relative_to, shown))] + self._moved()
        # A link in the project or the home is there as a link. Any other has a mount of its own.
        own = (self.project, self.home)
        apart = [folder for folder in folders if not any(map(folder.is_relative_to, own))]
        return [*map(Path.resolve, folders), *apart]

    def _moved(self) -> list[Path]:
        """The user folder that a variable such as CODEX_HOME names."""
        values = map(self.loaded.setup.env.get, self.workspace.runtime.config_variables)
        return [self.project / value for value in values if value]

    def _homes(self) -> list[Path]:
        """The loaded home. Or else the real one, if the empty home has links into it."""
        if self.contents.named_home:
            return [self.home]
        forms = {form for path in self.contents.visible for form in (path, *path.parents)}
        return [home for home in real_homes() if home in forms]

    def _absent(self) -> list[Path]:
        """The files of the user's accounts, and the settings of a home that was not loaded."""
        absent: list[Path] = []
        for pattern in SIGN_IN_FILES:
            absent += (path for home in self._homes() for path in home.glob(pattern))
            name = pattern.removeprefix(f"{self._product.user_folder}/")
            absent += (path for folder in self._moved() for path in folder.glob(name))
        for home in set(self._homes()) - {self.home}:
            files = self.workspace.runtime.files(self.loaded.setup._replace(home=home))
            paths = (file.path for file in files if file.path.is_relative_to(home))
            absent += (path for path in paths if os.path.isfile(path) and path not in self.settings)
        return [*absent, *map(Path.resolve, absent)]
