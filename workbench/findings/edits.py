"""Makes the edits that rules propose. `trials.py` decides whether one is shown."""

import json
import os
import re
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.edits import Edit, Fix, Proposal, ValueChange
from workbench.engine.settings import Hook, Source
from workbench.engine.tables import Intent
from workbench.findings.hook_context import HookContext
from workbench.formats.json_edit import with_item, with_member, without_member
from workbench.formats.json_text import Pointer
from workbench.reading.facts import Piece, Spot
from workbench.reading.following import MAX_BYTES, content_of

_LONG_PART = 100
_SHOWN_OF_LONG_PART = 60


class Change(NamedTuple):
    """An edit, and the new lines as a fix shows them."""

    edit: Edit
    shown: str


def offer(lead: str, change: Change | None, advice: str = "", intent: Intent | None = None) -> Fix:
    """`lead` and the changed lines. Without them the fix is `advice`, or `lead` as a sentence."""
    advice = advice or re.sub(":$", ".", lead)
    if change is None:
        return advice
    return Proposal(change.edit, advice, f"{lead}\n{change.shown}".rstrip(), intent)


# A hook's entry in the settings


def setting(key: str, value: Any) -> str:
    """A handler's field as it stands in settings. `origins` rewords it for Python and cells."""
    return f'"{key}": {_as_json(value)}'


def change_to(context: HookContext, key: str, value: Any, advice: str) -> Fix:
    return offer("Change it to:", with_fields(context, {key: value}), advice)


def remove_field(context: HookContext, key: str, advice: str) -> Fix:
    return offer(advice, with_fields(context, {key: None}))


def with_command(context: HookContext, command: str) -> Change | None:
    return with_fields(context, {_action_key(context.hook): command})


def with_fields(context: HookContext, fields: dict[str, Any]) -> Change | None:
    """The hook with these values. None removes a field."""
    hook, source = context.hook, context.hook.source
    if hook.pack or hook.built_in or hook.defined_at:
        return None
    text: str | None = source.text
    # From the bottom up, so that no change moves the line of the next.
    pointers = {key: pointer_of(hook, key) for key in fields}
    for key in sorted(fields, key=lambda key: -(source.where(pointers[key]).line or 0)):
        text = text and _with_field(hook, text, pointers[key], fields[key])
    edit = text and settings_edit(source, text)
    if not edit:
        return None
    values = tuple((key, None if new is None else _as_json(new)) for key, new in fields.items())
    shown = [setting(key, value) for key, value in fields.items() if value is not None]
    if source.path.suffix == ".toml" and not source.added:
        shown = [re.sub(r'^"(\w+)":', r"\1 =", line) for line in shown]
    draft = hook.name if source.added else None
    return Change(edit._replace(draft=draft, fields=values), "\n".join(shown))


def pointer_of(hook: Hook, key: str) -> Pointer:
    """A field's path. A matcher stands in the handler itself, or in the group around it."""
    in_group = key == "matcher" and key not in hook.fields
    return (*(hook.pointer[:-2] if in_group else hook.pointer), key)


def settings_edit(source: Source, text: str) -> Edit | None:
    # A byte that is not UTF-8 was replaced when the file was read, and would be lost.
    if text == source.text or "\ufffd" in source.text:
        return None
    return Edit(source.path.resolve(), source.label, source.text, text)


def respelt(source: Source, line: int | None, old: str, new: str) -> Edit | None:
    """A key or a value on one line of a settings file, spelt another way."""
    if not line or source.added:
        return None
    lines = source.text.split("\n")
    word = rf"(?<![\w-]){re.escape(old)}(?![\w-])"
    if f'"{old}"' in lines[line - 1]:
        word = f'(?<="){re.escape(old)}(?=")'
    lines[line - 1] = re.sub(word, lambda _: new, lines[line - 1], count=1)
    return settings_edit(source, "\n".join(lines))


def with_value(source: Source, change: ValueChange) -> Edit | None:
    if source.added or source.path.suffix != ".json":
        return None
    if change.value is None:
        text = without_member(source.text, change.pointer)
    else:
        put = with_item if isinstance(change.pointer[-1], int) else with_member
        text = put(source.text, change.pointer, json.loads(change.value))
    return settings_edit(source, text) if text else None


def _with_field(hook: Hook, text: str, pointer: Pointer, value: Any) -> str | None:
    if hook.source.added or hook.source.path.suffix == ".json":
        if value is None:
            return without_member(text, pointer)
        return with_member(text, pointer, value)

    # In TOML and YAML a field has a line of its own, and both can read a JSON value.
    key = str(pointer[-1])
    is_new = key != "matcher" and key not in hook.fields
    found_by = _action_key(hook) if is_new else key
    row = (hook.source.where((*pointer[:-1], found_by)).line or 1) - 1
    lines = text.split("\n")
    parts = re.fullmatch(rf"([ \t-]*){found_by}( *[:=] *).*?(\r?)", lines[row])
    if not parts:
        return None
    margin, sign, ending = parts.groups()
    if value is None:
        del lines[row]
    elif is_new:
        lines.insert(row + 1, f"{margin.replace('-', ' ')}{key}{sign}{_as_json(value)}{ending}")
    else:
        lines[row] = f"{margin}{key}{sign}{_as_json(value)}{ending}"
    return "\n".join(lines)


def _action_key(hook: Hook) -> str:
    return next((key for key, value in hook.fields.items() if value is hook.action), "command")


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


# A hook's code


def corrected(context: HookContext, spot: Spot, old: str, new: str) -> Change | None:
    """The hook's command, or a script's line, with `old` replaced."""
    if not old:
        return None
    hook, path = context.hook, spot.piece.path
    if path is None:
        arguments = hook.fields.get("args")
        if old in hook.action:
            return with_command(context, hook.action.replace(old, new))
        if isinstance(arguments, list) and old in arguments:
            return with_fields(context, {"args": [new if at == old else at for at in arguments]})
        return None

    text = _script_text(context, path)
    lines = text.split("\n")
    row = spot.piece.row + spot.row
    if row >= len(lines) or old not in lines[row]:
        return None
    before, _, after = lines[row].rpartition(old)
    lines[row] = before + new + after
    before, after = before.lstrip(), after.rstrip()
    if len(before) >= _LONG_PART:
        before = "…" + before[-_SHOWN_OF_LONG_PART:]
    if len(after) >= _LONG_PART:
        after = after[:_SHOWN_OF_LONG_PART] + "…"
    return Change(_script_edit(context, path, text, "\n".join(lines)), before + new + after)


def with_code(context: HookContext, piece: Piece, code: str) -> Change | None:
    """The hook with another text for a whole command or script. Code in quotes is left alone."""
    if piece.path is None:
        return with_command(context, code) if piece.text == context.hook.action else None
    text = _script_text(context, piece.path)
    if text.removeprefix("\ufeff").replace("\r\n", "\n") != piece.text:
        return None
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    saved = mark + (code.replace("\n", "\r\n") if "\r\n" in text else code)
    return Change(_script_edit(context, piece.path, text, saved), _new_lines(piece.text, code))


def with_pattern(context: HookContext, path: Path, pattern: str, new: str) -> Change | None:
    """A script with each match replaced. The fix's own words say what changes."""
    text = _script_text(context, path)
    after = re.sub(pattern, lambda _: new, text)
    return Change(_script_edit(context, path, text, after), "") if after != text else None


def _script_text(context: HookContext, path: Path) -> str:
    """Empty if it is not the user's to edit, or could not be saved as it was."""
    content = content_of(path, context.loaded.setup.edits)
    if context.hook.pack or len(content) > MAX_BYTES:
        return ""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return ""


def _script_edit(context: HookContext, path: Path, before: str, after: str) -> Edit:
    return Edit(Path(os.path.realpath(path)), context.label(path), before, after)


def _new_lines(before: str, after: str) -> str:
    from difflib import SequenceMatcher  # slow to import

    lines = after.split("\n")
    changes = SequenceMatcher(None, before.split("\n"), lines).get_opcodes()
    blocks = ["\n".join(lines[start:end]) for tag, _, _, start, end in changes if tag != "equal"]
    return "\n".join(textwrap.dedent(block) for block in blocks if block)
