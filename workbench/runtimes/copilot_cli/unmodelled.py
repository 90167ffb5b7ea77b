"""What is in Copilot CLI's settings, and is unknown to its release or not modelled here."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from workbench.engine.findings import Finding, Where
from workbench.engine.settings import Setup
from workbench.engine.unknowns import Unknown
from workbench.formats.json_values import value_at
from workbench.runtimes.common import places
from workbench.runtimes.common.known import (
    Document,
    unknown_keys,
    unmodelled_file,
    unmodelled_keys,
)
from workbench.runtimes.copilot_cli import known
from workbench.runtimes.copilot_cli.settings import CopilotSettings, interface, user_folder
from workbench.runtimes.copilot_cli.tables import EVENTS, RELEASE, TITLE

_REPORTED_ELSEWHERE = ("permissions", "version", *EVENTS)


def notes(managed: Sequence[Document], others: Sequence[Document]) -> Iterator[Finding]:
    for source, document in managed:
        yield from unknown_keys(TITLE, RELEASE, known.MANAGED, source, document)
    for source, document in others:
        rest = {key: value for key, value in document.items() if key not in _REPORTED_ELSEWHERE}
        yield from unknown_keys(TITLE, RELEASE, known.SETTINGS, source, rest)


def causes(
    settings: CopilotSettings, setup: Setup, managed: Sequence[Document], others: Sequence[Document]
) -> Iterator[Unknown]:
    yield from unmodelled_keys(known.MANAGED, managed)
    for cause in unmodelled_keys(known.SETTINGS, others):
        if cause.name != "defaultMode" or interface(setup) == "interactive":
            yield cause

    if not any(value_at(document, "extensions", "mode") == "disabled" for _, document in others):
        for path in _extensions(settings, setup):
            yield unmodelled_file(known.SETTINGS, known.EXTENSIONS, Where(setup.label(path)))
    if places.is_own_mac(setup):
        profile, _ = places.mac_profiles(known.MAC_PROFILE)
        files = {known.MAC_PROFILE: profile, known.MAC_SETTINGS: Path(known.MAC_SETTINGS)}
        for name, path in files.items():
            if os.path.isfile(path):
                yield unmodelled_file(known.SETTINGS, name, Where(str(path)))


def _extensions(settings: CopilotSettings, setup: Setup) -> Iterator[Path]:
    folders = [user_folder(setup), settings.root / ".github" if settings.is_trusted else None]
    for folder in filter(None, folders):
        for extension in places.children(folder / "extensions"):
            yield from (file for file in places.children(extension) if file.stem == "extension")
