"""Reading `.agents/hooks.json`: an object of named groups, each with rules for the two events.

What the manual calls a rule, a matcher with its handlers, is a group in `common/groups.py`.
"""

import re
from typing import Any

from workbench.engine.findings import handler_cannot_start
from workbench.engine.settings import Settings, SettingsFile, Setup, Source
from workbench.formats.schema import kind_of
from workbench.runtimes.common import groups
from workbench.runtimes.common.loading import (
    SettingsError,
    drop,
    drop_file,
    parse_document,
    parse_leniently,
    timeout_seconds,
)
from workbench.runtimes.gemini_api.tables import EVENTS, HANDLERS, HOOKS_FILE, TIMEOUT, TITLE

_LOOPBACK_HOST = r"(.+\.)?localhost\.?|127(\.\d+){1,3}|0\.0\.0\.0|::1?"


def files(setup: Setup) -> list[SettingsFile]:
    return [SettingsFile("project", setup.project / HOOKS_FILE)]


def read(sources: list[Source], setup: Setup) -> Settings:
    settings = Settings()
    for source in sources:
        _read_file(source, settings)
    for hook in settings.hooks:
        hook.timeout = timeout_seconds(hook.fields.get("timeout"), TIMEOUT)
        if hook.type != "http" or hook.unloaded:
            continue
        if why := why_unreachable(hook.fields["url"], setup.options["allow_loopback"]):
            fix = "Use an HTTPS address that is in the environment's network allowlist."
            settings.findings.append(handler_cannot_start(why, fix, hook.where))
    settings.findings += groups.ignored_fields(TITLE, settings.hooks, HANDLERS)
    return settings


def why_unreachable(url: str, allow_loopback: bool) -> str:
    """Why the service would never contact a URL; empty if it would."""
    from urllib.parse import urlsplit  # slow to import, and only http handlers need it

    try:
        parts = urlsplit(url)
    except ValueError as error:
        return f"{url} is not a URL: {error}."
    if re.fullmatch(_LOOPBACK_HOST, parts.hostname or ""):
        if allow_loopback:
            return ""
        return (  # Case: http/loopback-is-never-reached
            "The sandbox's egress proxy blocks loopback. The option allow_loopback lets a local "
            "server stand in."
        )
    if parts.scheme != "https":
        return "The service contacts only HTTPS addresses."
    return ""


def _read_file(source: Source, settings: Settings) -> None:
    try:
        document = parse_document(source)
    except SettingsError as error:
        lost = []
        for name, group in parse_leniently(source).items():
            lost += groups.hooks_in(source, (name,), group)
        settings.hooks += lost
        settings.findings.append(drop_file(TITLE, source, error, lost))
        return
    for name, value in document.items():
        if isinstance(value, dict):
            _read_group(source, name, value, settings)
        else:
            _drop_stray_value(source, name, value, settings)


def _read_group(source: Source, name: str, group: dict[str, Any], settings: Settings) -> None:
    hooks = groups.hooks_in(source, (name,), group)
    settings.hooks += hooks
    settings.findings += groups.unknown_events(TITLE, EVENTS, (name,), hooks)
    for event in EVENTS:
        if event in group:
            invalid = groups.invalid_entries(
                source, (name, event), group[event], groups.GROUP, HANDLERS
            )
            settings.findings += groups.drop_each(TITLE, invalid, hooks)
    if group.get("enabled") is False:  # Case: groups/disabled-group-is-skipped
        where = source.where((name, "enabled"))
        groups.switch_off(settings, hooks, '"enabled": false', '"enabled": true', where)


def _drop_stray_value(source: Source, name: str, value: object, settings: Settings) -> None:
    """A top-level value that is not a group: an event's rules, or something like a version."""
    lost = groups.hooks_in(source, (), {name: value})
    settings.hooks += lost
    problem = f"it is {kind_of(value)}, and the top level holds only named groups"
    fix = f'"my-group": {{"{name}": [...]}}' if isinstance(value, list) else f'Remove "{name}".'
    error = SettingsError(source.where((name,)), problem, fix)
    settings.findings.append(drop(TITLE, f'"{name}"', error, lost, "error" if lost else "note"))
