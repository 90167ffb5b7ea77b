"""The switches of a guard that is an installed package, such as `SKIP_GUARD`.

Libraries name many of a terminal's variables, for colours and proxies, and no verdict depends on
those. So a package's files are searched only for variables whose name is that of a switch.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from workbench.handlers.sandbox.mentions import Read
from workbench.handlers.sandbox.tracer import Lookup

_SWITCH = r"(?:^|_)(?:ALLOW|BYPASS|DISABLED?|ENFORCE|GUARDS?|HOOKS?|SKIP|STRICT)(?:_|$)"
# Installers and download tools have such switches too, as in PIP_DISABLE_PIP_VERSION_CHECK.
_NOT_A_GUARDS = r"(?i)^(?:pip|npm|node|uv|yarn|corepack)_|COLOR|TELEMETRY|UPDATE"
_CODE_OF_A_PACKAGE = r"/(?:node_modules|(?:site|dist)-packages)/.*\.(?:[cm]?js|pyc?)$"


class PackageSwitches:
    """For one sandbox. It remembers what each file names, since every row loads the same ones."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._named: dict[tuple[str, ...], list[str]] = {}

    def named(self, names: Iterable[str], lookups: Iterable[Lookup]) -> list[str]:
        """Those of these variables that are switches, and stand in a package that a hook loaded."""
        switches = [
            name
            for name in names
            if re.search(_SWITCH, name) and not re.search(_NOT_A_GUARDS, name)
        ]
        if not switches:
            return []
        found = []
        for use, path in lookups:
            if use == "read" and re.search(_CODE_OF_A_PACKAGE, path):
                found += self._in_file(path, switches)
        return found

    def _in_file(self, path: str, names: list[str]) -> list[str]:
        key = (path, *names)
        if key not in self._named:
            text = self._read(Path(path)) or ""  # compiled Python holds its strings as they are
            self._named[key] = [name for name in names if name in text]
        return self._named[key]
