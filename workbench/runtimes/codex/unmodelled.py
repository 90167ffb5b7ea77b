"""What is in Codex's settings, and is unknown to its release or not modelled here."""

import os
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.findings import Finding, Where
from workbench.engine.settings import Hook, Setup
from workbench.engine.stages import FAILURES
from workbench.engine.trace import Trace
from workbench.engine.unknowns import Unknown, unless_blocked
from workbench.runtimes.codex import known
from workbench.runtimes.codex.approvals import CUSTOM
from workbench.runtimes.codex.config import Config
from workbench.runtimes.codex.settings import CodexSettings
from workbench.runtimes.codex.tables import RELEASE, TITLE, UNMODELLED_EVENTS
from workbench.runtimes.common import places
from workbench.runtimes.common.known import (
    unknown_keys,
    unmodelled_file,
    unmodelled_key,
    unmodelled_keys,
    unmodelled_variables,
)


def keys_never_seen(config: Config, requirements: Config) -> Iterator[Finding]:
    for table, files in ((known.CONFIG, config), (known.REQUIREMENTS, requirements)):
        for source, document in files.layers.items():
            yield from unknown_keys(TITLE, RELEASE, table, source, document)


def causes(
    settings: CodexSettings,
    config: Config,
    requirements: Config,
    setup: Setup,
    user_folder: Path | None,
) -> Iterator[Unknown]:
    yield from unmodelled_keys(known.CONFIG, config.layers.items())
    yield from unmodelled_keys(known.REQUIREMENTS, requirements.layers.items())
    yield from unmodelled_keys(known.FEATURE_FLAGS, requirements.layers.items())
    yield from unmodelled_variables(known.CONFIG, setup.env)
    if settings.approvals.sandbox == CUSTOM:
        yield unmodelled_key(known.CONFIG, "permissions", config.where("permissions"))
    if _may_move_the_root(config, setup):
        yield unmodelled_key(
            known.CONFIG, "project_root_markers", config.where("project_root_markers")
        )
    for name, path in _unmodelled_files(setup, user_folder):
        if os.path.isfile(path):
            yield unmodelled_file(known.CONFIG, name, Where(setup.label(path)))
    for hook in settings.hooks:
        if not hook.unloaded and hook.fields.get("onFailure") == "block":
            yield _fails_closed(hook)


def _may_move_the_root(config: Config, setup: Setup) -> bool:
    """Other markers than `.git` matter only where a folder above has settings."""
    if config.get("project_root_markers") in (None, [".git"]):
        return False
    own_home = Path(os.path.expanduser("~"))
    above = [folder for folder in setup.project.parents if folder not in (setup.home, own_home)]
    is_root = places.is_repository(setup.project) and ".git" in config.get("project_root_markers")
    return not is_root and any(os.path.isdir(folder / ".codex") for folder in above)


def _unmodelled_files(setup: Setup, user_folder: Path | None) -> Iterator[tuple[str, Path]]:
    if user_folder:
        for name in (known.CLOUD_SETTINGS, known.ENVIRONMENTS):
            yield name, user_folder / Path(name).name
    if places.is_own_mac(setup):
        for path in places.mac_profiles(known.MAC_PROFILE):
            yield known.MAC_PROFILE, path


def _fails_closed(hook: Hook) -> Unknown:
    def could_change(trace: Trace) -> bool:
        failed = any(run.hook is hook and run.fate in FAILURES for run in trace.gating_runs())
        return failed and unless_blocked(trace)

    why = "A handler's `onFailure` is not modelled. It can make a hook that fails block the step."
    return Unknown("onFailure", why, hook.where_of("onFailure"), could_change)


def unmodelled_events(hooks: list[Hook]) -> Iterator[Unknown]:
    """The hooks on events that the release fires around each call of the model."""
    for hook in hooks:
        if hook.event in UNMODELLED_EVENTS and not hook.unloaded:
            hook.unloaded = f"The workbench does not fire {hook.event}."
            why = f"The event {hook.event} is not modelled. Its hooks may end the turn."
            yield Unknown(hook.event, why, hook.where, unless_blocked)
