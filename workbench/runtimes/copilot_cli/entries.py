"""What Copilot CLI accepts as one entry."""

import json
import re
from collections.abc import Mapping
from typing import Any

from workbench.engine.settings import Hook, Setup
from workbench.formats.schema import FieldSpec, kind_of
from workbench.runtimes.common.loading import SettingsError, check_fields
from workbench.runtimes.copilot_cli.events import EVENTS, GUARDS, native_name
from workbench.runtimes.copilot_cli.schema import HANDLERS

_TYPE = {"type": FieldSpec(str, "It is command unless given.", choices=tuple(HANDLERS))}
_MATCHER = {"matcher": FieldSpec(str, "It is a regular expression.")}
_SHELLS = ("bash", "command", "powershell")
_LOOPBACK = r"http://(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?(?:[/?#]|$)"


def check(hook: Hook, item: object, setup: Setup) -> None:
    """Raise `Flaw` if a hook is invalid. `item` is what its event lists: the entry, or the group around it."""
    source, place = hook.source, hook.pointer[:3]
    if not isinstance(item, dict):
        raise SettingsError(
            hook.where, f"an entry is {kind_of(item)}, not an object", json.dumps(hook.fields)
        )
    if "hooks" in item:
        check_fields(
            source, place, item, {"hooks": FieldSpec(list, "It lists the group's handlers.")}
        )
    if EVENTS[hook.event].subject and ("hooks" not in item or hook.matcher is not None):
        check_fields(source, place, item, _MATCHER)
        if hook.matcher == "":
            raise SettingsError(
                source.where((*place, "matcher")),
                '"matcher" is empty',
                'Remove "matcher" to select all.',
            )
    check_fields(source, hook.pointer, hook.fields, _TYPE)
    check_fields(source, hook.pointer, hook.fields, HANDLERS[hook.type])
    _check_values(hook, HANDLERS[hook.type])
    if hook.type == "command":
        _check_command(hook)
    elif hook.type == "prompt" and native_name(hook.event) != "sessionStart":
        problem = "a prompt handler only submits text on sessionStart, and is no judge here"
        raise SettingsError(
            hook.where,
            problem,
            "Use a command hook, or move this one to a file that only Claude Code reads.",
        )
    elif (
        hook.type == "http"
        and native_name(hook.event) in GUARDS
        and (flaw := refused_url(hook, setup))
    ):
        raise flaw


def _check_values(hook: Hook, specs: Mapping[str, FieldSpec]) -> None:
    for key in specs.keys() & hook.fields.keys():
        value: Any = hook.fields[key]
        where = hook.where_of(key)
        if specs[key].kind is float and value <= 0:
            raise SettingsError(where, f'"{key}" must be above 0', f'"{key}": 30')
        members = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        if not all(isinstance(member, str) for member in members):
            raise SettingsError(where, f'"{key}" may hold only text', "Put each value in quotes.")


def _check_command(hook: Hook) -> None:
    shells = [key for key in _SHELLS if key in hook.fields]
    if "exec" in hook.fields and shells:
        raise SettingsError(
            hook.where, f'an entry has both "exec" and "{shells[0]}"', "Keep one of them."
        )
    if "exec" not in hook.fields and not shells:
        raise SettingsError(hook.where, "an entry has no command", '"bash": "..."')


def refused_url(hook: Hook, setup: Setup) -> SettingsError | None:
    """Why an http hook's URL is never called, if it is not."""
    url, where = hook.fields["url"].lower(), hook.where_of("url")
    if url.startswith("https://"):
        return None
    if not re.match(_LOOPBACK, url):
        return SettingsError(where, "its URL is not https", "Use an https:// URL.")
    if setup.env.get("COPILOT_HOOK_ALLOW_LOCALHOST") != "1":
        return SettingsError(
            where, "its URL is not https", "Start Copilot CLI with COPILOT_HOOK_ALLOW_LOCALHOST=1."
        )
    return None
