"""Reading Copilot CLI's hooks files and settings, Claude Code's among them."""

import os
from pathlib import Path
from typing import Any

from workbench.engine.findings import Finding
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.formats.json_text import json_object, without_comments
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.groups import switch_off, withhold
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    dropped,
    nested_handlers,
    parse_document,
    salvage,
    seconds,
    unknown_event,
)
from workbench.runtimes.copilot_cli import entries
from workbench.runtimes.copilot_cli.events import EVENTS
from workbench.runtimes.copilot_cli.schema import TIMEOUT, TITLE

_DISABLE = "disableAllHooks"
_HOOKS = {"hooks": FieldSpec(dict, 'Its shape is {"preToolUse": [{"bash": "..."}]}.')}
_EVENT = FieldSpec(list, "It lists the event's entries.")
_PROJECT_SETTINGS = (
    ("claude-project", ".claude/settings.json", "claude"),
    ("claude-local", ".claude/settings.local.json", "claude"),
    ("project-settings", ".github/copilot/settings.json", "settings"),
    ("local", ".github/copilot/settings.local.json", "settings"),
)
_SETTINGS_LAYERS = [layer for layer, _, _ in _PROJECT_SETTINGS]
_CLAUDE_ONLY = {
    "if": 'Test the call inside the script, or narrow "matcher".',
    "async": "Let the script put its own work in the background.",
}


def files(setup: Setup) -> list[SettingsFile]:
    """In the order in which hooks run. A hooks file has no `kind`."""
    moved = setup.env.get("COPILOT_HOME")
    user = setup.project / moved if moved else setup.home and setup.home / ".copilot"
    found = []
    if setup.managed:
        found += [
            SettingsFile("managed", path) for path in sorted(setup.managed.glob("policy.d/*.json"))
        ]
    if user:
        found += [
            *_hooks_files("user", user / "hooks"),
            SettingsFile("user-settings", user / "settings.json", "settings"),
        ]
    found += _hooks_files("project", setup.project / ".github/hooks")
    return found + [
        SettingsFile(layer, setup.project / name, kind) for layer, name, kind in _PROJECT_SETTINGS
    ]


def _hooks_files(layer: str, folder: Path) -> list[SettingsFile]:
    """Files in reverse order of name, then subfolders likewise."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders.sort(reverse=True)
        found += [
            Path(parent, name) for name in sorted(names, reverse=True) if name.endswith(".json")
        ]
    return [SettingsFile(layer, path) for path in found]


def read(sources: list[Source], setup: Setup) -> Settings:
    settings = Settings()
    switches: list[tuple[Source, object]] = []
    for source in sorted(sources, key=_rank):
        document = salvage(source)
        hooks = _hooks(source, document.get("hooks"), setup)
        settings.hooks += hooks
        if _untrusted(source, setup):
            withhold(
                TITLE,
                settings,
                hooks,
                "the project is not trusted",
                "Trust the folder when Copilot CLI asks.",
            )
            continue
        settings.findings += _check(source, hooks, setup)
        if source.layer in _SETTINGS_LAYERS:
            if _DISABLE in (json_object(source.text) or {}):
                switches.append((source, document[_DISABLE]))
        elif document.get(_DISABLE) is True:
            _disable(settings, source, hooks)
    if switches and switches[-1][1] is True:
        _disable(
            settings, switches[-1][0], [hook for hook in settings.hooks if hook.layer != "managed"]
        )
    return settings


def _disable(settings: Settings, source: Source, hooks: list[Hook]) -> None:
    switch_off(settings, hooks, _DISABLE, f'Remove "{_DISABLE}".', source.where((_DISABLE,)))


def _rank(source: Source) -> int:
    """What was added to a layer that has no file yet still takes that layer's place."""
    return ["managed", "user", "user-settings", "project", *_SETTINGS_LAYERS].index(source.layer)


def _untrusted(source: Source, setup: Setup) -> bool:
    needs_trust = source.layer in _SETTINGS_LAYERS or (
        source.layer == "project" and setup.options["mode"] != "acp"
    )
    return needs_trust and not setup.options["trust_project"]


def _hooks(source: Source, events: object, setup: Setup) -> list[Hook]:
    """A file's hooks, those of camelCase events first."""
    hooks = []
    for event, listed in events.items() if isinstance(events, dict) else ():
        found = (
            nested_handlers(listed, ("hooks", event))
            if event in EVENTS or isinstance(listed, list)
            else ()
        )
        for pointer, matcher, fields in found:
            timeout = seconds(fields.get("timeoutSec", fields.get("timeout")), TIMEOUT)
            hook = Hook(
                event,
                str(fields.get("type", "command")),
                fields,
                matcher,
                source,
                pointer,
                timeout=timeout,
            )
            hook.mode = setup.options["mode"]
            hooks.append(hook)
    return sorted(hooks, key=lambda hook: hook.event[:1].isupper())


def _check(source: Source, hooks: list[Hook], setup: Setup) -> list[Finding]:
    whole = f"all hooks of {source.label}" if source.kind else f"the whole of {source.label}"
    try:
        events = _events(source)
    except SettingsError as flaw:
        return [dropped(TITLE, whole, flaw, hooks)]
    findings = []
    for hook in hooks:
        try:
            if hook.event in EVENTS:
                entries.check(hook, events[hook.event][hook.pointer[2]], setup)
        except SettingsError as flaw:
            if source.kind:
                return [dropped(TITLE, whole, flaw, hooks)]
            findings.append(dropped(TITLE, f"this {hook.event} entry", flaw, [hook]))
    for event in events:
        if event not in EVENTS and (lost := [hook for hook in hooks if hook.event == event]):
            finding = unknown_event(TITLE, EVENTS, event, source.where(("hooks", event)), lost)
            findings.append(
                finding._replace(severity="warning") if source.kind == "claude" else finding
            )
    return findings + [
        finding for hook in hooks if not hook.unloaded for finding in _idle_parts(hook, setup)
    ]


def _events(source: Source) -> dict[str, Any]:
    """A document's table of events. Raises `Flaw` if none of it loads."""
    document = parse_document(
        source, without_comments(source.text) if source.layer == "user-settings" else None
    )
    if not source.kind and (document.get("version", 1) != 1 or document.get("version") is True):
        raise SettingsError(source.where(("version",)), 'its "version" is not 1', '"version": 1')
    check_fields(source, (), document, _HOOKS)
    events: dict[str, Any] = document.get("hooks", {})
    check_fields(source, ("hooks",), events, dict.fromkeys(EVENTS, _EVENT))
    if not events and (outside := next((key for key in document if key in EVENTS), None)):
        problem = f'{outside} stands outside the "hooks" key'
        raise SettingsError(source.where((outside,)), problem, f'"hooks": {{"{outside}": [...]}}')
    return events


def _idle_parts(hook: Hook, setup: Setup) -> list[Finding]:
    """What is valid, and yet has no effect."""
    if hook.type == "http" and (flaw := entries.refused_url(hook, setup)):
        return [dropped(TITLE, f"this {hook.event} entry", flaw, [hook])]
    if hook.type == "command" and not hook.fields.keys() & {"bash", "command", "exec"}:
        flaw = SettingsError(hook.where, "it has only a PowerShell command", 'Add "bash": "..."')
        return [
            dropped(TITLE, "this entry on Linux and macOS", flaw, [hook])._replace(
                severity="warning"
            )
        ]
    return [
        Finding(
            "settings-ignored",
            "warning",
            f'{TITLE} ignores "{key}", and runs the hook as usual.',
            fix,
            hook.where,
        )
        for key, fix in _CLAUDE_ONLY.items()
        if hook.fields.get(key)
    ]
