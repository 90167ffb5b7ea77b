"""The secrets of a bench's variables, which a saved screen holds only by their names.

No variable's value is saved. But a secret may also stand in a hook, a test or an edit. There it is
saved as a mark such as `@withheld:env.API_TOKEN@`, and put back from the variable.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from workbench.adapter.hooks import file_stem
from workbench.engine.naming import LONGEST_NAME
from workbench.errors import WorkbenchError
from workbench.formats.secrets import secrets_in, stands_out
from workbench.workspace import Workspace

MARK = re.compile(r"@withheld:(?:env|settings|file)\.[^@\s]+@")
_AFTER_A_CUT = r"…|-[0-9a-f]{8}\.json"  # in a hook's name, and in that of its adapter's file
_FIELD = re.compile("[a-z_]+")  # the file's own keys stay, even where a password is such a word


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
        whole, cut = self._forms(_spellings), self._forms(_beginnings)
        ends = dict.fromkeys(cut, f"(?={_AFTER_A_CUT})") | dict.fromkeys(whole, "")
        longest_first = sorted(ends, key=len, reverse=True)
        secret = re.compile("|".join(re.escape(each) + ends[each] for each in longest_first))
        marks = cut | whole
        return _changed(value, lambda text: secret.sub(lambda m: marks[m[0]], text))

    def reveal(self, value: Any) -> Any:
        forms = [*self._forms(_spellings).items(), *self._forms(_beginnings).items()]
        texts = {mark: text for text, mark in forms}
        return _changed(value, lambda text: MARK.sub(lambda m: texts.get(m[0], m[0]), text))

    def _forms(self, forms_of: Callable[[str], dict[str, str]]) -> dict[str, str]:
        """The mark of each form of each secret. Of two forms that are alike, the first counts."""
        marks: dict[str, str] = {}
        for secret, mark in self._marks.items():
            for suffix, text in forms_of(secret).items():
                if stands_out(text):
                    marks.setdefault(text, f"{mark.removesuffix('@')}{suffix}@")
        return marks


def _spellings(secret: str) -> dict[str, str]:
    """As it is, and as a pack's settings or an adapter's file spell it, by the mark's suffix."""

    def in_json(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)[1:-1]

    return {
        "": secret,
        "~json": in_json(secret),
        "~json2": in_json(in_json(secret)),
        "~ascii": json.dumps(secret)[1:-1],
        "~file": file_stem(secret),
    }


def _beginnings(secret: str) -> dict[str, str]:
    """A hook is named after the start of its command, and its adapter's file after that name."""
    starts = {size: secret[:size] for size in range(1, min(len(secret), LONGEST_NAME))}
    in_names = {f"~{size}": start for size, start in starts.items()}
    return in_names | {f"~file{size}": file_stem(start) for size, start in starts.items()}


def _changed(value: Any, change: Callable[[str], str]) -> Any:
    """With each text changed. Keys count too, since hooks and files are kept by their names."""
    if isinstance(value, dict):
        return {
            key if _FIELD.fullmatch(key) else change(key): _changed(item, change)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_changed(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
