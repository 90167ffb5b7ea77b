"""Reading Codex's settings: its layers, each file's hooks, and what switches them off.

Codex parses a file into typed structures in one go, so most mistakes lose the whole file. Only a
handler that parses and then proves unusable is dropped alone.
"""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from workbench.engine.edits import ValueChange
from workbench.engine.findings import Finding, settings_ignored
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.errors import WorkbenchError
from workbench.formats import regex
from workbench.formats.json_text import repeated_keys
from workbench.formats.json_values import object_at, value_at
from workbench.formats.schema import FieldSpec, Schema, fits
from workbench.runtimes.codex import (
    known,
    plugins,
    rule_files,
    rule_loading,
    traps,
    trust,
    unmodelled,
)
from workbench.runtimes.codex.approvals import resolve
from workbench.runtimes.codex.config import (
    NOT_FOR_PROJECTS,
    Config,
    is_new_project,
    refused_settings,
    trust_level,
    wrong_values,
)
from workbench.runtimes.codex.relative_paths import unresolved_paths
from workbench.runtimes.codex.settings import CodexSettings
from workbench.runtimes.codex.tables import (
    EVENTS,
    HANDLERS,
    MATCHERS,
    NAME_LIST,
    TIMEOUT,
    TITLE,
    UNMODELLED_EVENTS,
)
from workbench.runtimes.common import groups, places
from workbench.runtimes.common.groups import InvalidEntry
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_file,
    not_installed,
    parse_document,
    parse_leniently,
    parse_toml,
)

Configs = dict[Source, dict[str, Any]]
"""The TOML files that count, parsed, in the order of their layers."""

_TOP_LEVEL = {
    "description": FieldSpec((str, type(None)), "It is text."),
    "hooks": FieldSpec(dict, 'It is an object of events: {"PreToolUse": [{"hooks": [...]}]}'),
}
# These two types parse and never run. Any other loses the file.
# Case: config/http-handler-voids-the-file
_PARSED_HANDLERS: dict[str, Schema] = {**HANDLERS, "prompt": {}, "agent": {}}
_KNOWN_KEYS = {*EVENTS, *_TOP_LEVEL, *groups.GROUP, *HANDLERS["command"]}
_UNSIGNED_FIELDS = ("timeout", "additionalContextLimit")
_UNSIGNED_LIMIT = 2**64
_LONGEST_TIMEOUT = 10**9
_GROUP_DEPTH = 3  # the length of a group's path: "hooks", its event, its index


# The layers


def codex_home(setup: Setup) -> Path | None:
    """`~/.codex`, or the folder that replaces it."""
    return places.own_folder(setup, ".codex", "CODEX_HOME")


def files(setup: Setup) -> list[SettingsFile]:
    found = []  # Case: config/all-layers-add-up
    if setup.managed:
        found.append(SettingsFile("managed", setup.managed / "requirements.toml", "requirements"))
        found += _layer_files("managed", setup.managed)
    if user_folder := codex_home(setup):
        found += _layer_files("user", user_folder)
    if name := setup.options["profile"]:
        found.append(_profile_file(name, user_folder))
    if setup.project != setup.home:
        found += _project_files(setup)
    if setup.managed:  # Case: plugins/installed-plugins
        found.append(SettingsFile("managed", setup.managed / "managed_config.toml"))
    for plugin in plugins.find(setup, user_folder):
        found += plugins.files(plugin)
    return found


def _layer_files(layer: str, folder: Path, kind: str = "") -> list[SettingsFile]:
    found = [SettingsFile(layer, folder / name, kind) for name in ("hooks.json", "config.toml")]
    if kind != "main":  # Case: start-folder/linked-worktree-has-its-own-rules
        found += rule_files.files_in(layer, folder)
    return found


def _profile_file(name: str, user_folder: Path | None) -> SettingsFile:
    """A profile is one more layer, after the user's config.toml."""
    if not re.fullmatch(r"[\w-]+", name):
        raise WorkbenchError(f"options.profile: {name!r} is no profile's name, such as 'work'.")
    if user_folder is None:
        raise WorkbenchError("options.profile: a profile is in the home folder. Name one.")
    path = user_folder / f"{name}.config.toml"
    if not os.path.isfile(path):
        raise WorkbenchError(f"options.profile: there is no file {path}.")
    return SettingsFile("user", path)


def _project_files(setup: Setup) -> list[SettingsFile]:
    """Each `.codex` from the repository's root down to the start folder."""
    root = places.repository_root(setup, ".codex")
    if root is None:
        return _layer_files("project", setup.project / ".codex")
    main = places.main_worktree(root)
    found = []
    # Case: start-folder/every-folder-from-the-root-adds-hooks
    for folder in [*reversed(places.folders_above(setup)), setup.project]:
        if main == root:
            found += _layer_files("project", folder / ".codex")
        # Case: start-folder/linked-worktree-needs-its-own-codex-folder
        elif os.path.isdir(folder / ".codex"):
            # Case: start-folder/linked-worktree-gets-the-main-ones-hooks
            found += _layer_files("project", main / folder.relative_to(root) / ".codex", "main")
            found += _layer_files("project", folder / ".codex", "worktree")
    return found


def read(sources: list[Source], setup: Setup) -> CodexSettings:
    settings = CodexSettings()
    configs: Configs = {}
    untrusted: list[Hook] = []
    rules_files = [source for source in sources if source.kind == rule_files.KIND]
    for source in _with_inline_hooks([each for each in sources if each not in rules_files]):
        first_new = len(settings.hooks)
        is_trusted = _is_trusted(source, configs, setup)
        document = _read_file(source, settings, is_trusted)
        if not is_trusted:
            untrusted += settings.hooks[first_new:]
        elif not _is_toml(source) or source.kind == "main":  # it gives hooks, and nothing else
            continue
        elif document is None:  # a broken hooks.json is skipped, but a broken config is fatal
            groups.refuse_to_start(settings)
        else:
            configs[source] = _without_ignored_keys(source, document, settings)

    _drop_worktree_hooks(settings)
    _apply_plugins(configs, settings, setup)
    _apply_feature_flags(configs, settings)
    _apply_managed_only(configs, settings)
    # Case: trust/untrusted-project-loses-its-hooks
    fix = "Trust the project when Codex asks."
    groups.unload_untrusted(TITLE, settings, untrusted, "the project is not trusted", fix)
    trust.apply_states(settings, _layers(configs, "user"), trust_all=setup.options["trust_hooks"])
    groups.number_hooks(settings)
    for hook in settings.hooks:
        folder = hook.plugin_root or hook.source.path.parent.parent
        if hook.layer in ("project", "plugin") and not hook.unloaded:
            places.add_script_folder(settings, folder, setup)

    counts = partial(_is_trusted, configs=configs, setup=setup)
    rule_loading.add_rule_files(settings, rules_files, setup, counts)
    _apply_configs(configs, settings, setup)
    return settings


def _layers(configs: Configs, *names: str) -> Config:
    """The config.toml files of some layers, without the requirements."""
    return Config(
        {
            source: document
            for source, document in configs.items()
            if source.layer in names and source.kind != "requirements"
        }
    )


def _apply_configs(configs: Configs, settings: CodexSettings, setup: Setup) -> None:
    """All that the TOML files say besides hooks: most of it is for the permission stage."""
    config = _layers(configs, "managed", "user", "project")
    requirements = Config({each: configs[each] for each in configs if each.kind == "requirements"})
    before_project = _layers(configs, "managed", "user")
    settings.is_new_project = is_new_project(before_project, setup)
    untrusted = trust_level(setup.project, before_project, setup) == "untrusted"

    errors = [*wrong_values(config, known.CONFIG), *wrong_values(requirements, known.REQUIREMENTS)]
    errors = errors or list(refused_settings(config, setup.options["profile"]))
    errors = errors or list(unresolved_paths(config))
    try:
        if not errors:
            rule_loading.add_required_rules(settings, requirements)
            rule_loading.add_mcp_servers(settings, config, requirements)
            settings.approvals = resolve(config, requirements, setup, untrusted, settings.findings)
    except SettingsError as error:
        errors.append(error)
    for each in {error.where: error for error in errors}.values():
        message = f"{TITLE} rejects its settings, because {each.problem}."
        settings.findings.append(settings_ignored(message, each.fix, each.where, "error"))
        groups.refuse_to_start(settings)

    settings.findings += unmodelled.keys_never_seen(config, requirements)
    if not settings.refusal:
        settings.findings += traps.findings(settings)
        settings.findings += traps.settings_not_in_force(settings, config)
        user_folder = codex_home(setup)
        settings.unknowns += unmodelled.causes(settings, config, requirements, setup, user_folder)


def _without_ignored_keys(
    source: Source, document: dict[str, Any], settings: Settings
) -> dict[str, Any]:
    if source.layer != "project":
        return document
    for key in document.keys() & NOT_FOR_PROJECTS:  # Case: config/keys-that-a-project-cannot-set
        message = f"{TITLE} ignores `{key}` in a project's config.toml."
        fix = "Move it to ~/.codex/config.toml, or remove it."
        settings.findings.append(settings_ignored(message, fix, source.where((key,)), "note"))
    return {key: value for key, value in document.items() if key not in NOT_FOR_PROJECTS}


def _with_inline_hooks(sources: list[Source]) -> Iterator[Source]:
    for source in sources:
        if source.kind == "manifest":
            yield from plugins.inline_hooks(source)
        else:
            yield source


def _is_trusted(source: Source, configs: Configs, setup: Setup) -> bool:
    """A project's file counts only if the folder that holds its `.codex` is trusted."""
    if source.layer != "project":
        return True
    folder = source.path.parents[2 if source.kind == rule_files.KIND else 1]
    if folder not in setup.project.parents or source.kind == "main":
        folder = setup.project
    return trust_level(folder, _layers(configs, "managed", "user"), setup) == "trusted"


def _drop_worktree_hooks(settings: Settings) -> None:
    """A worktree's own copies never run. That is only worth a finding where they differ."""
    in_main = [(hook.event, hook.fields) for hook in settings.hooks if hook.source.kind == "main"]
    own = [hook for hook in settings.hooks if hook.source.kind == "worktree"]
    problem = "a linked worktree gets its hooks from the main one"
    if lost := [hook for hook in own if (hook.event, hook.fields) not in in_main]:
        error = SettingsError(lost[0].where, problem, "Make the change in the main worktree.")
        settings.findings.append(drop(TITLE, "the hooks of this worktree", error, lost, "warning"))
    for hook in own:
        hook.unloaded = hook.unloaded or f"The main worktree's copy runs in its place: {problem}."


def _apply_plugins(configs: Configs, settings: Settings, setup: Setup) -> None:
    """Give each plugin's hooks their plugin, and report an enabled one that is not installed."""
    ids = {plugin.root: plugin.id for plugin in plugins.find(setup, codex_home(setup))}
    for hook in settings.hooks:
        if hook.layer == "plugin" and (root := places.innermost(ids, hook.source.path)):
            hook.plugin = ids[root]
            hook.plugin_root = root
    for source, config in configs.items():
        for plugin_id in plugins.enabled_in(config):
            if plugin_id not in ids.values():
                where = source.where(("plugins", plugin_id))
                fix = "Install it with /plugins."
                finding = not_installed(plugin_id, where, fix, bool(codex_home(setup)))
                settings.findings.append(finding)


def _apply_feature_flags(configs: Configs, settings: Settings) -> None:
    _apply_feature_flag(configs, settings, ("codex_hooks", "hooks"), settings.hooks)
    of_plugins = [hook for hook in settings.hooks if hook.layer == "plugin"]
    _apply_feature_flag(configs, settings, ("plugins",), of_plugins)


def _apply_feature_flag(
    configs: Configs, settings: Settings, keys: tuple[str, ...], hooks: list[Hook]
) -> None:
    """Of the layers that set the flag the last counts, unless the requirements set it."""
    # Case: config/project-flag-beats-the-users
    flags = []
    for source in sorted(configs, key=lambda source: source.kind == "requirements"):
        for key in keys:
            value = value_at(configs[source], "features", key)
            if isinstance(value, bool):
                flags.append((source, key, value))
    if not flags:
        return
    source, key, enabled = flags[-1]
    if not enabled:  # Case: config/project-flag-turns-all-hooks-off
        cause = f"features.{key} = false"
        where = source.where(("features", key))
        groups.switch_off(settings, hooks, cause, f"{key} = true", where)


def _apply_managed_only(configs: Configs, settings: Settings) -> None:
    key = "allow_managed_hooks_only"  # Case: config/managed-hooks-only
    for source, config in configs.items():
        if source.kind == "requirements" and config.get(key) is True:
            unmanaged = [hook for hook in settings.hooks if hook.layer != "managed"]
            groups.switch_off(settings, unmanaged, key, f"{key} = false", source.where((key,)))


# One file


def _read_file(source: Source, settings: Settings, is_trusted: bool) -> dict[str, Any] | None:
    """Add a file's hooks. Returns its document, or None if Codex rejects it whole."""
    try:
        document = _parse(source)
    except SettingsError as error:
        lost = _add_hooks(source, parse_leniently(source), settings)
        settings.findings.append(drop_file(TITLE, source, error, lost))
        return None

    hooks = _add_hooks(source, document, settings)
    try:
        _check_top_level(source, document)
        invalid = [*_check_events(source, document), *_check_handlers(hooks)]
    except SettingsError as error:
        settings.findings.append(drop_file(TITLE, source, error, hooks))
        return None

    causes = list(unmodelled.unmodelled_events(hooks))
    settings.unknowns += causes if is_trusted else []
    hooks = [hook for hook in hooks if hook.event not in UNMODELLED_EVENTS]
    invalid += groups.misplaced_events(source, document, EVENTS)
    settings.findings += groups.drop_each(TITLE, invalid, hooks)
    # Case: config/unknown-events-are-ignored
    settings.findings += groups.unknown_events(TITLE, EVENTS, ("hooks",), hooks)
    # Case: config/if-field-is-ignored
    settings.findings += groups.ignored_fields(TITLE, hooks, HANDLERS)
    settings.findings += _capped_timeouts(hooks)
    return document


def _is_toml(source: Source) -> bool:
    return source.path.suffix == ".toml"


def _parse(source: Source) -> dict[str, Any]:
    if _is_toml(source):
        return parse_toml(source, "Fix the TOML, and save it as UTF-8.")
    document = parse_document(source)
    for key in repeated_keys(source.text):
        if key in _KNOWN_KEYS:  # Case: config/repeated-event-voids-the-file
            problem = f'it has "{key}" twice in one object'
            raise SettingsError(source.where(("hooks", key)), problem, "Join the two into one.")
    return document


def _add_hooks(source: Source, document: dict[str, Any], settings: Settings) -> list[Hook]:
    hooks = groups.hooks_in_document(source, document, EVENTS, other_keys=("state",))
    for hook in hooks:
        hook.timeout = _timeout(hook)
        is_async = hook.type == "command" and hook.fields.get("async") is True
        hook.background = is_async and (hook.event not in EVENTS or EVENTS[hook.event].allows_async)
    settings.hooks += hooks
    return hooks


def _timeout(hook: Hook) -> int:
    default, longest = TIMEOUT, _LONGEST_TIMEOUT
    if event := EVENTS.get(hook.event):
        default = int(event.timeout or default)
        longest = event.max_timeout or longest
    given: Any = hook.fields.get("timeout")
    if not fits(given, int):
        return default
    at_least_one: int = max(given, 1)  # Case: config/what-json-may-hold
    return min(at_least_one, longest)


def _capped_timeouts(hooks: list[Hook]) -> Iterator[Finding]:
    for hook in hooks:
        if hook.unloaded:
            continue
        cap = EVENTS[hook.event].max_timeout
        if cap and (hook.fields.get("timeout") or 0) > cap:
            message = (
                f"{TITLE} gives a {hook.event} hook {cap} seconds at most, whatever its timeout."
            )
            fix = f'"timeout": {cap}'
            yield settings_ignored(message, fix, hook.where_of("timeout"), "note")


# Checks. Each raises for what loses the whole file, and yields what is dropped alone.


def _check_top_level(source: Source, document: dict[str, Any]) -> None:
    # config.toml holds other settings too, but hooks.json may not.
    # Case: config/unknown-top-level-key-voids-the-file
    if not _is_toml(source):
        for key in document:
            if key in EVENTS:
                raise groups.misplaced_event(source, key)
            if key not in _TOP_LEVEL:
                allowed = 'only "hooks" and "description" are allowed'
                problem = f'it has the top-level key "{key}", where {allowed}'
                # An object or a list may hold hooks under a misspelt key.
                change = None if isinstance(document[key], dict | list) else ValueChange((key,))
                fix = f'Remove "{key}".'
                raise SettingsError(source.where((key,)), problem, fix, change=change)
    check_fields(source, (), document, _TOP_LEVEL)


def _check_events(source: Source, document: dict[str, Any]) -> Iterator[InvalidEntry]:
    for event, listed in object_at(document, "hooks").items():
        if event not in EVENTS:
            continue
        base = ("hooks", event)
        for entry in groups.invalid_entries(source, base, listed, groups.GROUP, _PARSED_HANDLERS):
            # A group without "hooks" parses, as an empty one. Case: config/what-json-may-hold
            is_group = len(entry.pointer) == _GROUP_DEPTH and isinstance(entry.value, dict)
            if not is_group or "hooks" in entry.value:
                raise entry.error
            yield entry


def _check_handlers(hooks: list[Hook]) -> Iterator[InvalidEntry]:
    for hook in hooks:
        is_in_group = hook.pointer[_GROUP_DEPTH:][:1] == ("hooks",)
        if hook.event not in EVENTS or not is_in_group:
            continue
        for key in _UNSIGNED_FIELDS:
            is_read = key in _PARSED_HANDLERS.get(hook.type, {})
            if is_read and not 0 <= (hook.fields.get(key) or 0) < _UNSIGNED_LIMIT:
                problem = f'"{key}" is out of range'
                raise SettingsError(hook.where_of(key), problem, f'Remove "{key}".')
        if error := _why_unusable(hook):
            yield groups.invalid_handler(hook, error)


def _why_unusable(hook: Hook) -> SettingsError | None:
    event = EVENTS[hook.event]
    # Case: matchers/lookahead-is-an-invalid-regex
    if event.subject and (error := _matcher_error(hook.matcher)):
        where = hook.source.where((*hook.pointer[:_GROUP_DEPTH], "matcher"))
        problem = f"its group's matcher {hook.matcher} is not a valid Rust expression ({error})"
        fix = (
            'List the names, as in "Bash|apply_patch". There is no lookahead, and .* stands for '
            "any text."
        )
        return SettingsError(where, problem, fix)
    if hook.type not in (event.handlers or HANDLERS):
        problem = f"it runs no {hook.type} handlers there"
        return SettingsError(hook.where, problem, 'Use "type": "command".')
    for key, spec in HANDLERS[hook.type].items():
        if spec.required and not hook.fields[key].strip():
            fix = "Fill it in, or remove the handler."
            return SettingsError(hook.where, f'its "{key}" is blank', fix)
    return None


def _matcher_error(matcher: str | None) -> str | None:
    if matcher is None or matcher in MATCHERS.match_all or re.fullmatch(NAME_LIST, matcher):
        return None
    return regex.re2_error(matcher)
