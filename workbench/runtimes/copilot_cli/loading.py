"""Reading Copilot CLI's hooks files and settings files, Claude Code's among them.

A source's `kind` is `settings` or `claude` for a settings file, and empty for a hooks file.
`below` is a file in a start folder below the repository's root, which Copilot CLI does not read,
and `index` is the list of installed plugins. `managed` and `saved` hold rules, and no hooks.
"""

import json
import os
import re
from pathlib import Path
from typing import Any

from workbench.engine.findings import Finding, handler_cannot_start, settings_ignored
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.formats.json_text import json_object, without_comments
from workbench.formats.json_values import list_at, object_at
from workbench.formats.schema import FieldSpec, kind_of
from workbench.runtimes.common import places
from workbench.runtimes.common.groups import misplaced_event, switch_off, unload_untrusted
from workbench.runtimes.common.known import Document
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_event,
    nested_handlers,
    not_installed,
    parse_document,
    parse_leniently,
    timeout_seconds,
)
from workbench.runtimes.copilot_cli import known, modes, plugins, rule_loading, traps, unmodelled
from workbench.runtimes.copilot_cli.settings import CopilotSettings, interface, user_folder
from workbench.runtimes.copilot_cli.tables import EVENTS, HANDLERS, TIMEOUT, TITLE

_PROJECT_SETTINGS = (
    ("claude-project", ".claude/settings.json", "claude"),
    ("claude-local", ".claude/settings.local.json", "claude"),
    ("project-settings", ".github/copilot/settings.json", "settings"),
    ("local", ".github/copilot/settings.local.json", "settings"),
)
_PROJECT_SETTINGS_LAYERS = [layer for layer, _, _ in _PROJECT_SETTINGS]
# Case: config/sources-add-up-in-order
_LAYER_ORDER = ["managed", "user", "user-settings", "project", *_PROJECT_SETTINGS_LAYERS, "plugin"]

_DOCUMENT = {"hooks": FieldSpec(dict, 'Its shape is {"preToolUse": [{"bash": "..."}]}.')}
_EVENT_LISTS = dict.fromkeys(EVENTS, FieldSpec(list, "It lists the event's entries."))
_GROUP = {"hooks": FieldSpec(list, "It lists the group's handlers.")}
_MATCHER = {"matcher": FieldSpec(str, "It is a regular expression.")}
_TYPE = {"type": FieldSpec(str, "It is command unless given.", choices=tuple(HANDLERS))}

_DISABLE = "disableAllHooks"
_MANAGED_ONLY = "allowManagedHooksOnly"
_HOOKS_UNDER_PROMPT = "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS"
_SHELL_KEYS = ("bash", "command", "powershell")
_LOOPBACK_URL = r"http://(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?(?:[/?#]|$)"
_CLAUDE_ONLY_KEYS = {
    "if": 'Test the call inside the script, or narrow "matcher".',
    "async": "Let the script put its own work in the background.",
}
"""Handler keys that Copilot CLI ignores, each with its fix."""


# Finding the files


def files(setup: Setup) -> list[SettingsFile]:
    """Where Copilot CLI looks, in the order in which hooks run."""
    found = []
    if setup.managed:
        for path in sorted(setup.managed.glob("policy.d/*.json")):
            found.append(SettingsFile("managed", path))
        found.append(SettingsFile("managed", setup.managed / "managed-settings.json", "managed"))
    if own_folder := user_folder(setup):
        found += _hooks_files("user", own_folder / "hooks")
        found.append(SettingsFile("user-settings", own_folder / "settings.json", "settings"))
        saved = own_folder / "permissions-config.json"
        found.append(SettingsFile("user-settings", saved, "saved"))
    root = project_root(setup)
    found += _project_files(root)
    if root != setup.project:  # Case: start-folder/only-the-repository-root-is-read
        found += [file._replace(kind="below") for file in _project_files(setup.project)]
    if own_folder:
        found.append(SettingsFile("plugin", own_folder / "config.json", "index"))
    for plugin in plugins.find(setup, own_folder):
        found += plugins.files(plugin)
    return found


def project_root(setup: Setup) -> Path:
    """Where the project's files are read, and hooks start."""
    return places.repository_root(setup, ".github", ".claude") or setup.project


def _project_files(folder: Path) -> list[SettingsFile]:
    found = _hooks_files("project", folder / ".github/hooks")
    for layer, name, kind in _PROJECT_SETTINGS:
        found.append(SettingsFile(layer, folder / name, kind))
    return found


def _hooks_files(layer: str, folder: Path) -> list[SettingsFile]:
    # Files come first, then subfolders. Case: config/files-run-in-reverse-name-order
    found = []
    for parent, folders, names in os.walk(folder):
        folders.sort(reverse=True)
        for name in sorted(names, reverse=True):
            if name.endswith(".json"):
                found.append(SettingsFile(layer, Path(parent, name)))
    return found


# Reading them


def read(sources: list[Source], setup: Setup) -> CopilotSettings:
    settings = CopilotSettings(root=project_root(setup), is_trusted=_is_trusted(setup))
    managed: list[Document] = []
    in_force: list[Document] = []
    disabled_by: Source | None = None
    # Sorted, because what was added to a layer that has no file yet still takes that layer's place.
    for source in sorted(sources, key=lambda source: _LAYER_ORDER.index(source.layer)):
        if source.kind == "managed":
            managed.append((source, rule_loading.read_managed(source, settings)))
        elif source.kind == "saved":
            rule_loading.read_saved(source, settings)
        if source.kind in ("index", "managed", "saved"):
            continue
        document = parse_leniently(source)
        hooks = _list_hooks(source, document.get("hooks"), setup)
        settings.hooks += hooks
        if source.kind == "below":
            if hooks:
                problem = "it reads only the files at the repository's root"
                error = SettingsError(source.where(), problem, f"Move it to {settings.root}.")
                settings.findings.append(drop(TITLE, source.label, error, hooks))
            continue
        if _needs_trust(source, setup) and not settings.is_trusted:
            fix = "Trust the folder when Copilot CLI asks."
            unload_untrusted(TITLE, settings, hooks, "the project is not trusted", fix)
            continue
        settings.findings += _check_source(source, hooks, setup)
        if source.kind == "settings" and _is_valid(source):
            in_force.append((source, document))

        if source.layer in _PROJECT_SETTINGS_LAYERS:
            # Of the project's valid settings files, the last that has the key decides.
            if _DISABLE in (json_object(source.text) or {}):
                disabled_by = source if document[_DISABLE] is True else None
        elif document.get(_DISABLE) is True:
            # Case: config/disable-all-in-a-hooks-file-is-local
            _disable(settings, source, hooks)

    _apply_plugins(sources, settings, setup)
    of_project = [hook for hook in settings.hooks if hook.source.path.is_relative_to(settings.root)]
    if any(hook.active for hook in of_project):
        places.add_script_folder(settings, settings.root, setup)
    if disabled_by is not None:
        # Case: config/disable-all-in-settings-spares-policy
        unmanaged = [hook for hook in settings.hooks if hook.layer != "managed"]
        _disable(settings, disabled_by, unmanaged)
    _apply_managed_hooks_only(settings, managed)
    _note_new_project(settings, setup)
    _read_permissions(settings, setup, managed, in_force)
    return settings


def _read_permissions(
    settings: CopilotSettings, setup: Setup, managed: list[Document], in_force: list[Document]
) -> None:
    for source, document in in_force:
        rule_loading.read_settings(source, document, settings, setup)
    rule_loading.read_flags(settings, setup)
    user = [(source, document) for source, document in in_force if source.layer == "user-settings"]
    modes.set_mode(settings, setup, managed, user)
    traps.mark_dead_rules(settings, setup)
    settings.findings += [*traps.findings(settings), *unmodelled.notes(managed, in_force)]
    settings.unknowns += unmodelled.causes(settings, setup, managed, in_force)


def _apply_managed_hooks_only(settings: Settings, managed: list[Document]) -> None:
    for source, document in managed:
        if document.get(_MANAGED_ONLY) is True:  # Case: managed/only-managed-hooks
            unmanaged = [hook for hook in settings.hooks if hook.layer != "managed"]
            fix = "Ask the administrator to put them into policy.d."
            switch_off(settings, unmanaged, _MANAGED_ONLY, fix, source.where((_MANAGED_ONLY,)))


def _apply_plugins(sources: list[Source], settings: Settings, setup: Setup) -> None:
    """Give each plugin's hooks their plugin, and report an enabled one that is not installed."""
    own_folder = user_folder(setup)
    found = {plugin.root: plugin for plugin in plugins.find(setup, own_folder)}
    for hook in settings.hooks:
        if hook.layer == "plugin" and (root := places.innermost(found, hook.source.path)):
            hook.plugin = found[root].id
            hook.plugin_root = root
            if found[root].enabled:
                places.add_script_folder(settings, root, setup)
            else:
                hook.unloaded = f"The user's enabledPlugins does not enable {hook.plugin}."

    installed = {plugin.id for plugin in found.values()}
    for source in sources:
        if source.kind != "settings":
            continue
        for plugin_id, value in object_at(parse_leniently(source), "enabledPlugins").items():
            if value is True and plugin_id not in installed:
                where = source.where(("enabledPlugins", plugin_id))
                fix = f"copilot plugin install {plugin_id}"
                settings.findings.append(not_installed(plugin_id, where, fix, bool(own_folder)))


def _disable(settings: Settings, source: Source, hooks: list[Hook]) -> None:
    switch_off(settings, hooks, _DISABLE, f'Remove "{_DISABLE}".', source.where((_DISABLE,)))


def _is_trusted(setup: Setup) -> bool:
    """A terminal session starts only once the user has said yes, so there it counts as given."""
    if setup.options["trust_project"] is None and interface(setup) == "interactive":
        return True
    return bool(setup.options["trust_project"]) or _was_trusted(setup)


def _was_trusted(setup: Setup) -> bool:
    """By a variable, or in the user's config.json, for the project or a folder above."""
    if setup.env.get("COPILOT_ALLOW_ALL") == "true":  # Case: modes/variable-allows-all-tools
        return True
    own_folder = user_folder(setup)
    config = places.peek(own_folder / "config.json") if own_folder else {}
    trusted = list_at(config, "trustedFolders")
    return any(setup.project.is_relative_to(str(folder)) for folder in trusted)


def _note_new_project(settings: CopilotSettings, setup: Setup) -> None:
    if setup.options["trust_project"] or not settings.is_trusted or _was_trusted(setup):
        return
    hooks = [hook for hook in settings.hooks if hook.active and not hook.source.added]
    if waiting := [hook for hook in hooks if _needs_trust(hook.source, setup)]:
        message = (
            "Your config.json does not trust this folder yet. A terminal session asks first, and "
            "the results are for a yes. Until then `copilot --prompt` ignores the project's hooks."
        )
        fix = f"Start {TITLE} here once, and let it remember the folder."
        settings.findings.append(settings_ignored(message, fix, waiting[0].where, "note"))


def _needs_trust(source: Source, setup: Setup) -> bool:
    if interface(setup) == "prompt" and setup.env.get(_HOOKS_UNDER_PROMPT) == "true":
        return False  # Case: trust/variable-loads-hooks-under-prompt
    if source.layer == "project":
        # Case: trust/acp-loads-hook-files-from-an-untrusted-project
        return interface(setup) != "acp"
    return source.layer in _PROJECT_SETTINGS_LAYERS


def _list_hooks(source: Source, events: object, setup: Setup) -> list[Hook]:
    """A file's hooks, valid or not."""
    if not isinstance(events, dict):
        return []
    hooks = []
    for event, entries in events.items():
        if event not in EVENTS and not isinstance(entries, list):
            continue
        for pointer, matcher, fields in nested_handlers(entries, ("hooks", event)):
            hook = Hook(
                event=event,
                type=str(fields.get("type", "command")),
                fields=fields,
                matcher=matcher,
                source=source,
                pointer=pointer,
                timeout=timeout_seconds(fields.get("timeoutSec", fields.get("timeout")), TIMEOUT),
                mode=interface(setup),
            )
            hooks.append(hook)
    # Case: config/camel-case-runs-first-within-a-file
    return sorted(hooks, key=lambda hook: hook.event[:1].isupper())


# Checking a file


def _check_source(source: Source, hooks: list[Hook], setup: Setup) -> list[Finding]:
    """Unload the hooks that Copilot CLI rejects, and say why."""
    everything = f"all hooks of {source.label}" if source.kind else f"the whole of {source.label}"
    try:
        events = _parse_events(source)
    except SettingsError as error:
        return [drop(TITLE, everything, error, hooks)]

    findings = []
    for hook in hooks:
        if hook.event not in EVENTS:
            continue
        if hook.layer == "managed" and EVENTS[hook.event].same_as and len(hook.pointer) > 3:
            continue  # it loads, and fails when it is to run
        try:
            _check_entry(hook, events[hook.event][hook.pointer[2]])
            _check_handler(hook, setup)
        except SettingsError as error:
            # An invalid entry takes all hooks of a settings file with it, but not of a hooks file.
            # Case: config/bad-entry-drops-itself-or-the-block
            # Case: policy/group-or-bad-entry-voids-the-file
            if source.kind or source.layer == "managed":
                return [drop(TITLE, everything, error, hooks)]
            findings.append(drop(TITLE, f"this {hook.event} entry", error, [hook]))

    # Case: config/unknown-events-are-ignored
    for event in events:
        lost = [hook for hook in hooks if hook.event == event]
        if event not in EVENTS and lost:
            finding = drop_event(TITLE, EVENTS, event, source.where(("hooks", event)), lost)
            if source.kind == "claude":  # the file was written for another runtime
                finding = finding._replace(severity="warning")
            findings.append(finding)

    for hook in hooks:
        if not hook.unloaded:
            findings += _ignored_parts(hook, setup)
    return findings


def _is_valid(source: Source) -> bool:
    try:
        _parse_settings(source)
    except SettingsError:
        return False
    return True


def _parse_settings(source: Source) -> dict[str, Any]:
    text = source.text
    if source.layer == "user-settings":
        text = without_comments(text)
    document = parse_document(source, text)
    if source.kind == "settings":
        # Case: config/wrong-type-voids-the-settings
        # Case: config/unknown-mode-voids-the-settings
        given = {key: value for key, value in document.items() if value is not None}
        is_users = source.layer == "user-settings"
        check_fields(source, (), given, known.USER_FIELDS if is_users else known.PROJECT_FIELDS)
    return document


def _parse_events(source: Source) -> dict[str, Any]:
    """A document's table of events. Raises `SettingsError` if none of it loads."""
    document = _parse_settings(source)

    # Case: policy/file-without-version
    if source.layer == "managed" and "version" not in document:
        raise SettingsError(source.where(), 'a policy file needs a "version"', '"version": 1')
    # Case: config/version-may-be-absent-but-not-wrong
    version = document.get("version", 1)
    if not source.kind and (version != 1 or version is True):
        raise SettingsError(source.where(("version",)), 'its "version" is not 1', '"version": 1')

    check_fields(source, (), document, _DOCUMENT)
    events: dict[str, Any] = document.get("hooks", {})
    check_fields(source, ("hooks",), events, _EVENT_LISTS)
    misplaced = [key for key in document if key in EVENTS]
    if misplaced and not events:
        raise misplaced_event(source, misplaced[0])
    return events


def _check_entry(hook: Hook, entry: object) -> None:
    """Check what the event lists: the handler itself, or the group around it."""
    if not isinstance(entry, dict):
        problem = f"an entry is {kind_of(entry)}, not an object"
        raise SettingsError(hook.where, problem, json.dumps(hook.fields))
    pointer = hook.pointer[:3]
    check_fields(hook.source, pointer, entry, _GROUP)
    if hook.layer == "managed" and "hooks" in entry:
        problem = 'a policy file takes no group with an inner "hooks" list'
        raise SettingsError(hook.source.where(pointer), problem, json.dumps(hook.fields))

    # Case: matchers/empty-is-invalid-only-where-matchers-count
    group_without_matcher = "hooks" in entry and hook.matcher is None
    if not EVENTS[hook.event].subject or group_without_matcher:
        return
    check_fields(hook.source, pointer, entry, _MATCHER)
    if hook.matcher == "":
        where = hook.source.where((*pointer, "matcher"))
        raise SettingsError(where, '"matcher" is empty', 'Remove "matcher" to select all.')


def _check_handler(hook: Hook, setup: Setup) -> None:
    check_fields(hook.source, hook.pointer, hook.fields, _TYPE)
    check_fields(hook.source, hook.pointer, hook.fields, HANDLERS[hook.type])
    event = EVENTS[hook.event]
    if hook.type == "command":
        _check_command(hook)
    elif hook.type == "prompt" and event.moment != "session_start":
        # Case: config/claude-prompt-handler-voids-the-settings
        raise SettingsError(
            hook.where,
            "a prompt handler only submits text on sessionStart, and is no judge here",
            "Use a command hook, or move this one to a file that only Claude Code reads.",
        )
    elif hook.type == "http" and event.fails_closed:
        # On other events a refused URL leaves the entry valid; see `_ignored_parts`.
        error = _url_error(hook, setup)
        if error:
            raise error


def _check_command(hook: Hook) -> None:
    # Case: config/command-forms
    shell_keys = [key for key in _SHELL_KEYS if key in hook.fields]
    if "exec" in hook.fields and shell_keys:
        problem = f'an entry has both "exec" and "{shell_keys[0]}"'
        raise SettingsError(hook.where, problem, "Keep one of them.")
    if "exec" not in hook.fields and not shell_keys:
        raise SettingsError(hook.where, "an entry has no command", '"bash": "..."')


def _url_error(hook: Hook, setup: Setup) -> SettingsError | None:
    """Why an http hook's URL is never called, if it is not."""
    url = hook.fields["url"].lower()
    if url.startswith("https://"):
        return None
    # Case: http/plain-http-is-refused-by-default
    if not re.match(_LOOPBACK_URL, url):
        fix = "Use an https:// URL."
    elif setup.env.get("COPILOT_HOOK_ALLOW_LOCALHOST") != "1":
        fix = "Start Copilot CLI with COPILOT_HOOK_ALLOW_LOCALHOST=1."
    else:
        return None
    return SettingsError(hook.where_of("url"), "its URL is not https", fix)


def policy_problem(hook: Hook) -> str:
    """Why a policy file's hook loads, and fails each time that it is to run."""
    # Case: policy/command-under-a-pascal-case-event-fails
    # Case: policy/group-under-a-pascal-case-event-fails
    if hook.layer != "managed" or not EVENTS[hook.event].same_as or hook.type != "command":
        return ""
    if len(hook.pointer) > 3:
        wrong = 'an inner "hooks" list'
    elif hook.fields.keys().isdisjoint({"bash", "exec"}):
        wrong = '"command"'
    else:
        return ""
    return f'In a policy file, an entry under {hook.event} needs "bash", and not {wrong}.'


def _ignored_parts(hook: Hook, setup: Setup) -> list[Finding]:
    """Findings for what is valid and yet has no effect."""
    if hook.type == "http" and (error := _url_error(hook, setup)):
        return [drop(TITLE, f"this {hook.event} entry", error, [hook])]
    if hook.type == "command" and hook.fields.keys().isdisjoint({"bash", "command", "exec"}):
        error = SettingsError(hook.where, "it has only a PowerShell command", 'Add "bash": "..."')
        return [drop(TITLE, "this entry on Linux and macOS", error, [hook], "warning")]

    findings = []
    if problem := policy_problem(hook):
        fix = json.dumps({"type": "command", "bash": hook.action})
        findings.append(handler_cannot_start(problem, fix, hook.where))
    for key, fix in _CLAUDE_ONLY_KEYS.items():
        if hook.fields.get(key):
            message = f'{TITLE} ignores "{key}", and runs the hook as usual.'
            findings.append(settings_ignored(message, fix, hook.where, "warning"))
    return findings
