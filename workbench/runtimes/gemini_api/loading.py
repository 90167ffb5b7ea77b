"""Reading `.agents/hooks.json`: an object of named groups, each with rules for the two events."""

import re

from workbench.engine.findings import Finding
from workbench.engine.settings import Settings, Setup, Source
from workbench.formats.schema import kind_of
from workbench.runtimes.common import groups
from workbench.runtimes.common.loading import (
    SettingsError,
    dropped,
    parse_document,
    salvage,
    seconds,
)
from workbench.runtimes.gemini_api.tables import EVENTS, HANDLERS, TIMEOUT, TITLE

_RULE = {"matcher": groups.MATCHER, "hooks": groups.HOOKS}


def read(sources: list[Source], setup: Setup) -> Settings:
    settings = Settings()
    for source in sources:
        try:
            document = parse_document(source)
        except SettingsError as flaw:
            lost = [
                hook
                for name, group in salvage(source).items()
                for hook in groups.hooks_in(source, (name,), group)
            ]
            settings.hooks += lost
            settings.findings.append(dropped(TITLE, f"the whole of {source.label}", flaw, lost))
            continue
        for name, group in document.items():
            _read_group(source, name, group, settings)
    for hook in settings.hooks:
        hook.timeout = seconds(hook.fields.get("timeout"), TIMEOUT)
        sends = hook.type == "http" and not hook.unloaded
        if sends and (why := unreachable(hook.fields["url"], setup.options["allow_loopback"])):
            fix = "Use an HTTPS address that is in the environment's network allowlist."
            settings.findings.append(Finding("handler-cannot-start", "error", why, fix, hook.where))
    settings.findings += groups.ignored_fields(TITLE, settings.hooks, HANDLERS)
    return settings


def unreachable(url: str, allow_loopback: bool) -> str:
    """Why the service would never contact a URL; empty if it would."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
    except ValueError as error:
        return f"{url} is not a URL: {error}."
    if re.fullmatch(r"(.+\.)?localhost\.?|127(\.\d+){1,3}|0\.0\.0\.0|::1?", parts.hostname or ""):
        hint = "The option allow_loopback lets a local server stand in."
        return "" if allow_loopback else f"The sandbox's egress proxy blocks loopback. {hint}"
    return "" if parts.scheme == "https" else "The service contacts only HTTPS addresses."


def _read_group(source: Source, name: str, group: object, into: Settings) -> None:
    if not isinstance(group, dict):
        lost = groups.hooks_in(source, (), {name: group})
        fix = f'"my-group": {{"{name}": [...]}}' if isinstance(group, list) else f'Remove "{name}".'
        flaw = SettingsError(
            source.where((name,)),
            f"it is {kind_of(group)}, and the top level holds only named groups",
            fix,
        )
        into.hooks += lost
        finding = dropped(TITLE, f'"{name}"', flaw, lost)
        into.findings.append(finding if lost else finding._replace(severity="note"))
        return
    hooks = groups.hooks_in(source, (name,), group)
    into.hooks += hooks
    into.findings += groups.unknown_events(TITLE, EVENTS, (name,), hooks)
    for event in filter(group.__contains__, EVENTS):
        faults = groups.faults_in(source, (name, event), group[event], _RULE, HANDLERS)
        into.findings += groups.drop_each(TITLE, faults, hooks)
    if group.get("enabled") is False:
        groups.switch_off(
            into, hooks, '"enabled": false', '"enabled": true', source.where((name, "enabled"))
        )
