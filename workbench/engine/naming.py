"""Names for hooks. Settings files give them none, and traces and switches need one."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from workbench.engine.settings import Hook, Source
from workbench.formats.json_text import Pointer, json_object
from workbench.limits import shortened

SCRIPT_NAME = r"[\w.+-]+\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|ps1)\b"
LONGEST_NAME = 32
_LONGEST_LABEL = 60
_LABELS = ("id", "description")

GivenNames = Mapping[tuple[Source, Pointer], str]
"""The names that the user chose, by the place of the hook's entry."""


def name_hooks(hooks: list[Hook], given: GivenNames) -> None:
    """Give each hook a unique name: the user's, its runtime's, its entry's, or its command's."""
    reserved = set(given.values())
    uses: Counter[str] = Counter()
    document_of = cache(_document)
    for hook in hooks:
        name = _given_name(hook, given)
        if not name:
            label = hook.name or _label(hook, document_of(hook.source))
            stem = label or name_for(hook.action) or hook.type or "hook"
            while not name or name in reserved:
                uses[stem] += 1
                name = stem if uses[stem] == 1 else f"{stem} #{uses[stem]}"
        hook.name = name


def name_for(action: str) -> str:
    """A short name for a command: its script's, or its own beginning."""
    line = " ".join(action[:400].split())
    without_substitutions = re.sub(r"\$\([^()]*\)", "", line)
    first_command = re.split(r"\|\||&&|;", without_substitutions)[0]
    script = re.search(SCRIPT_NAME, first_command)
    if script and len(first_command.split()) <= 5:
        return script[0]
    is_path = "/" in line and " " not in line and "://" not in line
    if is_path:
        return line.rstrip("/\"'").rpartition("/")[2]
    return shortened(line, LONGEST_NAME)


def _document(source: Source) -> dict[str, Any] | None:
    has_labels = any(f'"{key}"' in source.text for key in _LABELS)
    return json_object(source.text) if has_labels else None


def _label(hook: Hook, document: Any) -> str:
    """The `id` or the description of a handler, or of its group. Runtimes pass over both."""
    entries = [hook.fields]
    if hook.pointer[-2:-1] == ("hooks",):
        with suppress(LookupError, TypeError):
            for key in hook.pointer[:-2]:
                document = document[key]
            entries += [document] if isinstance(document, dict) and hook.pointer[:-2] else []
    labels = (entry.get(key) for entry in entries for key in _LABELS)
    label = next((" ".join(each.split()) for each in labels if isinstance(each, str)), "")
    return shortened(label, _LONGEST_LABEL)


def _given_name(hook: Hook, given: GivenNames) -> str:
    """The entry that was named is the handler itself, or a group around it."""
    for depth in range(len(hook.pointer), 0, -1):
        if name := given.get((hook.source, hook.pointer[:depth])):
            return name
    return ""
