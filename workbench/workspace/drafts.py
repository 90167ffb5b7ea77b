"""What a user adds to a bench, and the settings documents that it becomes."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from textwrap import dedent
from typing import Any, Literal, NamedTuple

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Rule
from workbench.engine.tables import Entry
from workbench.errors import WorkbenchError, unknown
from workbench.formats.json_text import Pointer
from workbench.formats.schema import kind_of

SCRIPTS = "@SCRIPTS@"
"""In a draft's command, stands for the folder that holds its files, quoted for the shell."""

ADAPTER = "ported/adapter.py"
"""The adapter's place among the files of a ported hook."""

_NAME = re.compile(r"\w[\w.+-]{0,99}")
_SUFFIXES = {"python": ".py", "node": ".js", "sh": ".sh"}


class Draft(NamedTuple):
    """A hook written in the bench.

    Attributes:
        handler: Its fields under the runtime's own names, with `type`.
        files: Its scripts and their data, by path within the scripts' folder.
        source: The text given to `script`, if it came from there.
        pack: The pack that added it, if one did.
        trusted: As for a `Hook`. False where it was ported from a hook on disk.
        origin: Where its author wrote it, which decides how a fix is worded.
        named: The user chose its name, so it is a version of an exported hook of that name.
    """

    name: str
    event: str
    matcher: str | None
    layer: str
    handler: dict[str, Any]
    files: Mapping[str, str] = {}
    source: str | None = None
    pack: str | None = None
    trusted: bool = True
    origin: Literal["python", "cell"] = "python"
    named: bool = False

    def entry(self, runtime: Runtime, folder: str) -> Entry:
        """Its entry in the settings, given shell text for the scripts' folder."""
        handler = {
            key: value.replace(SCRIPTS, folder) if self.files and isinstance(value, str) else value
            for key, value in self.handler.items()
        }
        return runtime.entry(self.event, self.matcher, handler)


class DraftRule(NamedTuple):
    """A permission rule written in the bench."""

    behavior: str
    text: str
    layer: str


def key_of(rule: Rule) -> DraftRule:
    """By which a bench knows a rule, whether that is added or from disk."""
    return DraftRule(rule.behavior, rule.text, rule.layer)


def anchored_folder(runtime: Runtime) -> str:
    """Shell text for the scripts' folder of the project in which a hook runs."""
    return f"{runtime.project_anchor}/{runtime.script_folder}"


def anchor_in(runtime: Runtime, project: Path) -> str:
    """Shell text for the project's folder, for a hook whose scripts may lie anywhere in it."""
    # With no variable for the project, the anchor searches upwards for the scripts' folder.
    searches = runtime.script_folder in runtime.project_anchor
    if searches and not (project / runtime.script_folder).is_dir():
        return '"$(git rev-parse --show-toplevel)"'
    return runtime.project_anchor


def handler_from(runtime: Runtime, command: str | None, fields: dict[str, Any]) -> dict[str, Any]:
    """A handler from `add`'s arguments. Names are checked here, and values by the runtime."""
    given = {key.removesuffix("_"): value for key, value in fields.items() if value is not None}
    kind = given.pop("type", "http" if "url" in given else "command")
    if not isinstance(kind, str) or kind not in runtime.handlers:
        raise unknown(f"{runtime.title} handler type", kind, runtime.handlers)
    specs = runtime.handlers[kind]
    if command is not None:
        main = next(
            (key for key in ("command", "url", "prompt", "tool") if key in specs), next(iter(specs))
        )
        given = {main: command} | given
    for key in given:
        if key not in specs:
            raise unknown(
                f"field of a {runtime.title} {kind} hook:",
                key,
                [*specs, "matcher", "name", "layer"],
            )
    missing = [key for key, spec in specs.items() if spec.required and key not in given]
    if missing or not given:
        raise WorkbenchError(f"A {kind} hook needs {' and '.join(missing or ['a command'])}.")
    try:
        handler: dict[str, Any] = json.loads(json.dumps({"type": kind} | given, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise WorkbenchError(f"A hook's fields must be JSON values: {error}") from None
    return handler


def script_file(name: str, source: str) -> tuple[str, str]:
    """A script's file name and text. It is bash unless it starts with `#!`."""
    if not _NAME.fullmatch(name):
        raise WorkbenchError(
            f"{name!r} cannot name a script: use letters, digits, '.', '_' and '-'."
        )
    text = dedent(source.removeprefix("\ufeff").replace("\r\n", "\n")).strip("\n").lstrip() + "\n"
    if not text.startswith("#!"):
        text = "#!/usr/bin/env bash\n" + text
    shebang = text.partition("\n")[0]
    for interpreter, suffix in _SUFFIXES.items():
        if interpreter in shebang:
            return name.removesuffix(suffix) + suffix, text
    return name, text


def add_entry(document: dict[str, Any], entry: Entry, once: bool = True) -> Pointer:
    """Append an entry to its list, unless `once` finds it there, and return its path."""
    place: Any = document
    for depth, key in enumerate(entry.pointer, 1):
        is_last = depth == len(entry.pointer)
        empty: object = [] if is_last else {}
        place = place.setdefault(key, empty)
        if not isinstance(place, type(empty)):
            path = ".".join(map(str, entry.pointer[:depth]))
            raise WorkbenchError(f'"{path}" should be {kind_of(empty)}')
    if once and entry.value in place:
        return (*entry.pointer, place.index(entry.value))
    place.append(entry.value)
    return (*entry.pointer, len(place) - 1)


def document_of(runtime: Runtime, entries: Iterable[Entry]) -> tuple[dict[str, Any], list[Pointer]]:
    """A new settings document that holds these entries, and the path of each."""
    document = dict(runtime.skeleton)
    return document, [add_entry(document, entry, once=False) for entry in entries]


def as_text(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
