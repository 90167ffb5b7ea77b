"""How a session starts: whether the folder is trusted, in which mode, and with whom to ask."""

import os
from contextlib import suppress
from pathlib import Path

from workbench.engine.findings import settings_ignored
from workbench.engine.settings import Settings, Setup
from workbench.runtimes.common import groups
from workbench.runtimes.common.places import peek
from workbench.runtimes.gemini_cli.merging import Layers, Value
from workbench.runtimes.gemini_cli.tables import TITLE

TRUSTED_FOLDERS = ".gemini/trustedFolders.json"

_MODES_IN_SETTINGS = ("default", "auto_edit", "plan")


def interface(setup: Setup) -> str:
    """The option `mode`, or what it amounts to where it is not given."""
    in_ci = "true" in (setup.env.get("CI"), setup.env.get("GITHUB_ACTIONS"))
    return setup.options["mode"] or ("interactive" if setup.terminal and not in_ci else "prompt")


def is_trusted(layers: Layers, setup: Setup) -> bool:
    """`layers` must not hold the project's settings, which have no say in this."""
    variable = setup.env.get("GEMINI_CLI_TRUST_WORKSPACE")
    if setup.env.get("GEMINI_RESTRICTED_MODE") == "true" or variable == "false":
        return False
    if variable == "true":
        return True
    if setup.options["trust_project"] is not None:
        return bool(setup.options["trust_project"])
    if not layers.is_on("security.folderTrust.enabled", default=True):
        return True

    # The longest entry that covers the project counts. Case: approval/trust-comes-from-the-home
    entries = peek(setup.home / TRUSTED_FOLDERS) if setup.home else {}
    project = Path(os.path.realpath(setup.project))
    for name in sorted(entries, key=len, reverse=True):
        folder = os.path.dirname(name) if entries[name] == "TRUST_PARENT" else name
        if "\0" not in folder and project.is_relative_to(os.path.realpath(project / folder)):
            return entries[name] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def approval_mode(layers: Layers, setup: Setup, trusted: bool, settings: Settings) -> str:
    """The mode that the session starts in. What is wrong with it goes into `settings`."""
    mode: str = setup.options["approval_mode"] or ("" if setup.terminal else "yolo")
    if not mode:
        mode = _mode_in_settings(layers.last("general.defaultApprovalMode"), settings)
    forbidden = layers.last("security.disableYoloMode")
    if mode == "yolo" and forbidden and layers.is_on("security.disableYoloMode"):
        settings.refusal = settings.refusal or (
            f"{forbidden.where}: security.disableYoloMode forbids the approval mode yolo."
        )
    if mode == "plan" and not layers.is_on("general.plan.enabled", default=True):
        return "default"
    return mode if trusted else "default"  # Case: approval/untrusted-folder-forces-default


def calls_the_model(layers: Layers, settings: Settings) -> bool:
    """False if the limit on attempts leaves none. That goes into `settings` too."""
    # Case: config/no-attempts-means-no-model-call
    found = layers.last("general.maxAttempts")
    if found is None or found.value is None:
        return True
    with suppress(TypeError, ValueError, OverflowError):
        if float(found.value) > 0:
            return True
    message = f"general.maxAttempts is not a number above 0, so {TITLE} never calls the model."
    settings.findings.append(settings_ignored(message, '"maxAttempts": 10', found.where, "error"))
    return False


def _mode_in_settings(found: Value | None, settings: Settings) -> str:
    if found is None or not found.value:
        return "default"
    if found.value in _MODES_IN_SETTINGS:  # Case: approval/settings-choose-the-mode
        return str(found.value)
    fix = f"Use one of: {', '.join(_MODES_IN_SETTINGS)}."
    if found.value == "yolo":  # Case: approval/settings-cannot-choose-yolo
        message = f"{TITLE} takes yolo only from its command line, so it starts in default."
        settings.findings.append(settings_ignored(message, fix, found.where, "warning"))
    else:
        message = f"{TITLE} has no approval mode {found.value!r}."
        settings.findings.append(settings_ignored(message, fix, found.where, "error"))
        groups.refuse_to_start(settings)
    return "default"
