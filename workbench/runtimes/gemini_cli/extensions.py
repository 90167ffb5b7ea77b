"""Gemini CLI's extensions: where each is, whether it is on in this folder, and its settings."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from workbench.engine.settings import SettingsFile, Setup, Source
from workbench.formats.json_values import list_at, value_at
from workbench.runtimes.common.loading import parse_leniently
from workbench.runtimes.common.places import children, given_plugins, peek
from workbench.runtimes.gemini_cli.merging import Value

_MANIFEST = "gemini-extension.json"
_ENABLEMENT = "extension-enablement.json"
_ASSIGNMENT = r"""(?m)^(\w+)=(["']?)(.*)\2\r?$"""


class Extension(NamedTuple):
    """`root` has its files. `folder` is where it is installed, which differs for a linked one."""

    name: str
    root: Path
    folder: Path
    enabled: bool = True


def find(setup: Setup) -> list[Extension]:
    extensions = [Extension(root.name, root, root) for root in given_plugins(setup)]
    for folder in children(setup.home / ".gemini/extensions") if setup.home else ():
        # Case: config/extensions-switched-off-linked-and-set
        install = peek(folder / ".gemini-extension-install.json")
        root = Path(str(install.get("source"))) if install.get("type") == "link" else folder
        if os.path.isfile(root / _MANIFEST) and all(root != other.root for other in extensions):
            name = str(peek(root / _MANIFEST).get("name"))
            overrides = list_at(peek(folder.parent / _ENABLEMENT), name, "overrides")
            extensions.append(Extension(name, root, folder, _is_enabled(overrides, setup.project)))
    return extensions


def _is_enabled(overrides: list[object], project: Path) -> bool:
    """The last override to match counts. `!` switches off, and a final `*` covers subfolders."""
    enabled = True
    for override in map(str, overrides):
        folder = Path(override.removeprefix("!").removesuffix("*"))
        if folder == project or (override.endswith("*") and project.is_relative_to(folder)):
            enabled = not override.startswith("!")
    return enabled


def files(extensions: list[Extension], setup: Setup) -> list[SettingsFile]:
    found = []
    for extension in extensions:
        found.append(SettingsFile("extension", extension.root / "hooks/hooks.json", "extension"))
        if extension.enabled and list_at(peek(extension.root / _MANIFEST), "excludeTools"):
            found.append(SettingsFile("extension", extension.root / _MANIFEST, "index"))
        if list_at(peek(extension.root / _MANIFEST), "settings"):
            found.append(SettingsFile("extension", extension.folder / ".env", "values"))
    if setup.home:
        enablement = setup.home / ".gemini/extensions" / _ENABLEMENT
        found.append(SettingsFile("extension", enablement, "index"))
    return found


def exclusions(sources: list[Source]) -> list[Value]:
    """The `excludeTools` of each manifest among the sources."""
    manifests = [source for source in sources if source.path.name == _MANIFEST]
    key = "excludeTools"
    return [Value(parse_leniently(source).get(key), source, (key,)) for source in manifests]


def variables(extension: Extension, sources: list[Source]) -> dict[str, str]:
    """The values in its `.env` for the settings that its manifest declares."""
    settings = list_at(peek(extension.root / _MANIFEST), "settings")
    declared = [value_at(setting, "envVar") for setting in settings]
    text = "".join(source.text for source in sources if source.path == extension.folder / ".env")
    return {name: value for name, _, value in re.findall(_ASSIGNMENT, text) if name in declared}
