"""Claude Code's layers: how their hooks add up, and what switches them off."""

import json
from pathlib import Path
from typing import Any

from workbench.engine.findings import Finding, Where
from workbench.engine.settings import Hook, Rule, Settings, Setup, Source
from workbench.formats.json_text import json_object
from workbench.runtimes.claude_code.entries import TITLE, read_json
from workbench.runtimes.claude_code.places import plugin_root
from workbench.runtimes.claude_code.schema import MODES
from workbench.runtimes.common.groups import switch_off
from workbench.runtimes.common.loading import SettingsError, dropped

Documents = list[tuple[Source, dict[str, Any]]]
_PRECEDENCE = ("user", "project", "local", "command line", "managed")


def read(sources: list[Source], setup: Setup) -> Settings:
    """Its `extra` has `definitions`, `servers`, `mode`, `folders`, and the two allow lists for http hooks."""
    settings = Settings(extra={"definitions": [], "servers": {}})
    documents: Documents = []
    state: dict[str, Any] = {}
    plugins = {
        plugin_root(s.path, setup): _loose(s).get("name") for s in sources if s.kind == "manifest"
    }
    for source in _with_command_line(sources, setup):
        first = len(settings.hooks)
        root = plugin_root(source.path, setup) if source.layer == "plugin" else None
        plugin = str(plugins.get(root) or root.name) if root else ""
        if source.kind in ("state", "mcp"):
            state = _loose(source) if source.kind == "state" else state
            servers = _loose(source).get("mcpServers")
            settings.extra["servers"] |= servers if isinstance(servers, dict) else {}
            if source.kind == "state" and "hooks" in state:
                _read_stray(source, settings)
        elif source.kind in ("skill", "agent", "command"):
            from workbench.runtimes.claude_code.definitions import read_definition

            settings.extra["definitions"].append(
                read_definition(source, plugin, setup.options["agent"], settings)
            )
        elif source.kind == "stray":
            _read_stray(source, settings)
        elif (document := read_json(source, settings)) is not None and not source.kind:
            documents.append((source, document))
        elif document is None and source.layer == "managed":
            settings.refusal = f"{settings.findings[-1].where}: {settings.findings[-1].message}"
        for hook in settings.hooks[first:] if root else ():
            hook.plugin, hook.plugin_root = plugin, root
    documents.sort(key=lambda pair: _PRECEDENCE.index(pair[0].layer))
    _merge_keys(documents, settings)
    _apply_switches(documents, settings, setup)
    _apply_trust(settings, setup, state)
    return settings


def _loose(source: Source) -> dict[str, Any]:
    return json_object(source.text.removeprefix("\ufeff")) or {}


def _with_command_line(sources: list[Source], setup: Setup) -> list[Source]:
    if setup.options["settings"] is None:
        return sources
    text = json.dumps(setup.options["settings"], indent=2, default=str)
    at = next(
        (index for index, s in enumerate(sources) if s.layer in ("managed", "plugin")), len(sources)
    )
    return [
        *sources[:at],
        Source("command line", setup.project / "--settings", "--settings", text),
        *sources[at:],
    ]


def _read_stray(source: Source, settings: Settings) -> None:
    lost = Settings()
    read_json(source, lost)
    if not lost.hooks:
        return
    for hook in lost.hooks:
        hook.unloaded = ""
    flaw = SettingsError(
        source.where(),
        "it never looks there",
        'Move the hooks under "hooks" in .claude/settings.json.',
    )
    settings.findings.append(dropped(TITLE, source.label, flaw, lost.hooks))
    settings.hooks += lost.hooks


def _merge_keys(documents: Documents, settings: Settings) -> None:
    extra = settings.extra
    extra |= {
        "mode": "default",
        "folders": [],
        "allowedHttpHookUrls": None,
        "httpHookAllowedEnvVars": None,
    }
    for _, document in documents:
        variables = document.get("env", {}).items()
        settings.env |= {name: _as_variable(value) for name, value in variables}
        permissions = document.get("permissions", {})
        extra["folders"] += [
            path for path in permissions.get("additionalDirectories", []) if isinstance(path, str)
        ]
        if permissions.get("defaultMode") in MODES:
            extra["mode"] = permissions["defaultMode"]
        for key in ("allowedHttpHookUrls", "httpHookAllowedEnvVars"):
            if key in document:
                extra[key] = (extra[key] or []) + [str(item) for item in document[key]]


def _as_variable(value: object) -> str:
    """As JavaScript makes text of it."""
    if isinstance(value, list):
        return ",".join(map(_as_variable, value))
    return (
        "[object Object]"
        if isinstance(value, dict)
        else value
        if isinstance(value, str)
        else json.dumps(value)
    )


def _apply_switches(documents: Documents, settings: Settings, setup: Setup) -> None:
    unmanaged = [hook for hook in settings.hooks if hook.layer != "managed"]
    disabled: Source | None = None
    for source, document in documents:
        switch = document.get("disableAllHooks")
        if switch is not None and (switch or source.layer != "project"):
            disabled = source if switch else None
        if source.layer != "managed":
            continue
        if switch:
            _switch_off(settings, settings.hooks, source, "disableAllHooks")
        if document.get("allowManagedHooksOnly"):
            _switch_off(settings, unmanaged, source, "allowManagedHooksOnly")
        if document.get("allowManagedPermissionRulesOnly"):
            rules = [rule for rule in settings.rules if rule.layer != "managed"]
            _unload(rules, "Managed settings allow only their own permission rules (documented).")
    if disabled:
        _switch_off(settings, unmanaged, disabled, "disableAllHooks")
    if setup.env.get("CLAUDE_CODE_SAFE_MODE") == "1":
        _unload(unmanaged, "CLAUDE_CODE_SAFE_MODE leaves only managed hooks.")
    if setup.options["bare"]:
        _unload(settings.hooks, "With --bare no hooks load (documented).")
    for hook in settings.hooks:
        words = [
            hook.action,
            *map(str, args if isinstance(args := hook.fields.get("args"), list) else ()),
        ]
        braced = hook.type == "command" and any("${CLAUDE_PLUGIN_ROOT}" in word for word in words)
        if braced and not hook.unloaded and hook.plugin_root is None and hook.skill is None:
            problem = "only a plugin's hooks may use ${CLAUDE_PLUGIN_ROOT}"
            fix = json.dumps(hook.action.replace("CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"))
            flaw = SettingsError(hook.where, problem, f'"command": {fix}')
            settings.findings.append(dropped(TITLE, "this handler", flaw, [hook]))


def _switch_off(settings: Settings, hooks: list[Hook], source: Source, key: str) -> None:
    switch_off(settings, hooks, key, f'"{key}": false', source.where((key,)))


def _apply_trust(settings: Settings, setup: Setup, state: dict[str, Any]) -> None:
    trusted = setup.options["trusted"]
    if _recorded_trust(state, setup.project) if trusted is None else trusted:
        return
    if setup.options["interactive"]:
        _unload(
            settings.hooks,
            "An interactive session runs no hooks until the folder is trusted (documented).",
        )
    allows = [
        rule for rule in settings.rules if rule.layer == "project" and rule.behavior == "allow"
    ]
    agents = [hook for hook in settings.hooks if hook.layer == "project" and hook.agent is not None]
    _unload(agents, "The hooks of a project's agents count only once the folder is trusted.")
    if _unload(allows, "A project's allow rules count only once the folder is trusted."):
        message = "The folder is not trusted, so the project's allow rules are ignored."
        fix = "Accept the trust dialog in this folder, or move the rules to .claude/settings.local.json."
        settings.findings.append(_note(message, fix, allows[0].where))


def _recorded_trust(state: dict[str, Any], project: Path) -> bool:
    projects = state.get("projects")
    entries = (
        [projects.get(str(folder)) for folder in (project, *project.parents)]
        if isinstance(projects, dict)
        else []
    )
    return any(
        isinstance(entry, dict) and entry.get("hasTrustDialogAccepted") is True for entry in entries
    )


def _unload(items: list[Hook] | list[Rule], why: str) -> int:
    loaded = [item for item in items if not item.unloaded]
    for item in loaded:
        item.unloaded = why
    return len(loaded)


def _note(message: str, fix: str, where: Where) -> Finding:
    return Finding("settings-ignored", "note", message, fix, where)
