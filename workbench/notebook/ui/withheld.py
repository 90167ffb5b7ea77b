"""The secrets of a bench's variables, which a saved screen holds only by their names.

No variable's value is saved. But a secret may also stand in a hook, a test or an edit. There it is
saved as a mark such as `@withheld:env.API_TOKEN@`, and put back from the variable.
"""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.formats.json_values import map_texts
from workbench.formats.secrets import secrets_in, stands_out
from workbench.workspace import Workspace

MARK = re.compile(r"@withheld:(?:env|settings|file)\.[^@\s]+@")


class Withheld:
    """Each secret that one page has met, with its mark. One whose variable has gone stays."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def learn(self, workspace: Workspace) -> None:
        self._learn("env", workspace.state.env)
        with suppress(WorkbenchError):  # the hooks' panel says why they cannot be read
            self._learn("settings", workspace.load().settings.env)

    def learn_file(self, path: Path, text: str) -> None:
        """Settings that the runtime cannot read give no variables, so their text is searched."""
        if path.suffix in (".json", ".toml"):
            self._learn("file", {hashlib.sha256(bytes(path)).hexdigest()[:6]: text})

    def _learn(self, source: str, variables: Mapping[str, object]) -> None:
        for name, value in variables.items():
            for secret in filter(stands_out, secrets_in(str(name), str(value))):
                marks = (f"@withheld:{source}.{name}{f':{n}' if n > 1 else ''}@" for n in count(1))
                free = next(mark for mark in marks if mark not in self._marks.values())
                self._marks.setdefault(secret, free)

    def hide(self, value: Any) -> Any:
        if not self._marks:
            return value
        secret = re.compile("|".join(map(re.escape, sorted(self._marks, key=len, reverse=True))))
        return map_texts(value, lambda text: secret.sub(lambda m: self._marks[m[0]], text))

    def reveal(self, value: Any) -> Any:
        secrets = {mark: secret for secret, mark in self._marks.items()}
        return map_texts(value, lambda text: MARK.sub(lambda m: secrets.get(m[0], m[0]), text))
