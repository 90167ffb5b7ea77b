"""What Copilot CLI's loader makes of the settings, for a session to read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from workbench.engine.findings import Where
from workbench.engine.settings import Settings, Setup
from workbench.runtimes.common import places


class Mode(NamedTuple):
    """The permission mode in which a session starts, and what needs no approval in it.

    Attributes:
        where: The setting that chose it, if one did.
    """

    name: str = "manual"
    where: Where | None = None
    all_tools: bool = False
    all_paths: bool = False
    all_urls: bool = False


@dataclass(eq=False, kw_only=True)
class CopilotSettings(Settings):
    """Copilot CLI's settings, beyond its hooks and rules.

    Attributes:
        root: The repository's root, or else the start folder.
        managed_at: Where the administrator lists rules, if anywhere.
        managed_error_at: Where managed-settings.json is invalid, if it is.
        folders: Those whose paths need no approval.
        is_trusted: The project's hooks and settings load.
    """

    root: Path
    is_trusted: bool
    mode: Mode = field(default_factory=Mode)
    managed_at: Where | None = None
    managed_error_at: Where | None = None
    folders: list[Path] = field(default_factory=list)


def interface(setup: Setup) -> str:
    """How it is started: `interactive`, `prompt` or `acp`."""
    return str(setup.options["mode"] or ("interactive" if setup.terminal else "acp"))


def has_allow_all_flag(setup: Setup) -> bool:
    given = setup.options["allow_all"]
    return not setup.terminal if given is None else bool(given)


def user_folder(setup: Setup) -> Path | None:
    return places.own_folder(setup, ".copilot", "COPILOT_HOME")
