"""The permission mode in which Copilot CLI starts, from its flags, variables and settings."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.findings import Where, settings_ignored
from workbench.engine.settings import Setup
from workbench.formats.json_values import value_at
from workbench.runtimes.common.known import ENVIRONMENT, Document
from workbench.runtimes.copilot_cli.settings import (
    CopilotSettings,
    Mode,
    has_allow_all_flag,
    interface,
)
from workbench.runtimes.copilot_cli.tables import PERMISSION_MODES, TITLE

_TRUE = ("true", "1", "yes", "on", "y")
_NO_BYPASS = ("permissions", "disableBypassPermissionsMode")
_NO_ASSISTED = ("permissions", "disableAssistedPermissionsMode")


def set_mode(
    settings: CopilotSettings, setup: Setup, managed: Sequence[Document], user: Sequence[Document]
) -> None:
    mode = _wanted(setup, managed, user)
    if mode.name == "assisted":
        switch, where = _first([*managed, *user], *_NO_ASSISTED)
        if switch is True:
            mode = mode._replace(name="manual", where=where)

    # Any value switches it off, a misspelt one too. Case: managed/disables-allow-all
    switch, where = _first([*managed, *user], *_NO_BYPASS)
    if where and (mode.all_tools or mode.all_paths or mode.all_urls):
        message = f"{TITLE} ignores allow-all, because {_NO_BYPASS[-1]} is set."
        fix = "Allow single commands, with the option allow_tool or a saved approval."
        settings.findings.append(settings_ignored(message, fix, where, "note"))
        mode = Mode("assisted" if mode.name == "assisted" else "manual", where)
    settings.mode = mode


def _wanted(setup: Setup, managed: Sequence[Document], user: Sequence[Document]) -> Mode:
    if has_allow_all_flag(setup):
        return Mode("allow-all", None, True, True, True)
    name, where = "manual", None
    if interface(setup) == "interactive":  # Case: modes/settings-choose-the-mode
        name, where = _first(managed, "permissions", "defaultMode")
        if name not in PERMISSION_MODES:
            name, where = _first(user, "defaultPermissionMode")
        if name not in PERMISSION_MODES:
            name, where = "manual", None
    if name == "allow-all":
        return Mode(name, where, True, True, True)

    options = setup.options
    by_variable = setup.env.get("COPILOT_ALLOW_ALL", "").strip().lower() in _TRUE
    all_tools = options["allow_all_tools"] or by_variable  # Case: modes/variable-allows-all-tools
    if all_tools:
        name, where = "allow-all-tools", ENVIRONMENT if by_variable else None
    return Mode(name, where, all_tools, options["allow_all_paths"], options["allow_all_urls"])


def _first(documents: Sequence[Document], *keys: str) -> tuple[Any, Where | None]:
    """The first value that a document has for a key, and its place."""
    for source, document in documents:
        if (value := value_at(document, *keys)) is not None:
            return value, source.where(keys)
    return None, None
