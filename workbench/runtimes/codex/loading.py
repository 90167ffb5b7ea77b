"""Codex's layers: how their hooks add up, what switches them off, and which are trusted."""

import json
import re
from pathlib import Path
from typing import Any

from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.runtimes.codex.entries import read_document
from workbench.runtimes.codex.tables import EVENTS, HANDLERS, TITLE
from workbench.runtimes.common.groups import (
    numbered,
    refuse_to_start,
    switch_off,
    value_at,
    withhold,
)

Documents = list[tuple[Source, dict[str, Any]]]


def files(setup: Setup) -> list[SettingsFile]:
    folders = {"managed": setup.managed, "user": setup.home and setup.home / ".codex"}
    if setup.project != setup.home:
        folders["project"] = setup.project / ".codex"
    found = (
        [SettingsFile("managed", setup.managed / "requirements.toml", "requirements")]
        if setup.managed
        else []
    )
    for layer, folder in folders.items():
        found += [
            SettingsFile(layer, folder / name) for name in ("hooks.json", "config.toml") if folder
        ]
    plugins = setup.options["plugins"] or ()
    return found + [
        SettingsFile("plugin", Path(setup.project, root, "hooks/hooks.json")) for root in plugins
    ]


def read(sources: list[Source], setup: Setup) -> Settings:
    """Its `extra` has the MCP `servers`."""
    settings = Settings(extra={"servers": {}})
    configs: Documents = []
    for source in sources:
        document = read_document(source, settings)
        if source.path.suffix != ".toml" or (
            source.layer == "project" and not setup.options["trust_project"]
        ):
            continue
        if document is None:
            refuse_to_start(settings)
        else:
            configs.append((source, document))
    for _, document in configs:
        settings.extra["servers"] |= (
            servers if isinstance(servers := document.get("mcp_servers"), dict) else {}
        )
    _apply_switches(configs, settings)
    if not setup.options["trust_project"]:
        own = [hook for hook in settings.hooks if hook.layer == "project"]
        withhold(
            TITLE, settings, own, "the project is not trusted", "Trust the project when Codex asks."
        )
    _apply_states(configs, settings, setup)
    return numbered(settings)


def state_key(hook: Hook) -> str:
    """The hook's name under `hooks.state` in the user's config.toml."""
    return f"{hook.source.path}:{_snake_case(hook.event)}:{hook.pointer[2]}:{hook.pointer[4]}"


def trust_hash(hook: Hook) -> str:
    """What Codex stores once the user has reviewed this very definition."""
    from hashlib import sha256

    specs, event = HANDLERS[hook.type], EVENTS[hook.event]
    defaults: dict[str, Any] = {"async": False} if hook.type == "command" else {"input": {}}
    given = {
        key: value
        for key in specs
        if (value := hook.fields.get(key)) not in (None, specs[key].default)
    }
    given.pop("commandWindows", None)
    if "context" not in event.says:
        given.pop("additionalContextLimit", None)
    handler = defaults | given | {"type": hook.type, "timeout": hook.timeout}
    group = {"matcher": hook.matcher} if event.subject and hook.matcher is not None else {}
    identity = group | {"event_name": _snake_case(hook.event), "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()


def _apply_switches(configs: Documents, settings: Settings) -> None:
    """Of the layers that set the feature flag the last counts, unless the requirements set it."""
    flags = [
        (source, key, value)
        for source, document in sorted(configs, key=lambda pair: pair[0].kind == "requirements")
        for key in ("codex_hooks", "hooks")
        if isinstance(value := value_at(document, "features", key), bool)
    ]
    for source, key, on in flags[-1:]:
        if not on:
            where = source.where(("features", key))
            switch_off(settings, settings.hooks, f"features.{key} = false", f"{key} = true", where)
    key = "allow_managed_hooks_only"
    for source, document in configs:
        if source.kind == "requirements" and document.get(key) is True:
            unmanaged = [hook for hook in settings.hooks if hook.layer != "managed"]
            switch_off(settings, unmanaged, key, f"{key} = false", source.where((key,)))


def _apply_states(configs: Documents, settings: Settings, setup: Setup) -> None:
    """The user's own config.toml disables single hooks, and holds the hashes of those reviewed."""
    user, document = next(
        ((source, document) for source, document in configs if source.layer == "user"), (None, {})
    )
    unreviewed: list[Hook] = []
    edited: list[Hook] = []
    for hook in settings.hooks:
        if hook.unloaded or hook.layer == "managed":
            continue
        place = ("hooks", "state", state_key(hook))
        stored = None if hook.source.added else value_at(document, *place, "trusted_hash")
        if user and not hook.source.added and value_at(document, *place, "enabled") is False:
            switch_off(
                settings,
                [hook],
                "enabled = false",
                "enabled = true",
                user.where((*place, "enabled")),
            )
        elif not setup.options["trust_hooks"] and stored != trust_hash(hook):
            (unreviewed if stored is None else edited).append(hook)
    withhold(
        TITLE,
        settings,
        unreviewed,
        "the user has not reviewed the definition",
        "Review it with /hooks.",
    )
    withhold(
        TITLE,
        settings,
        edited,
        "the definition has changed since its review",
        "Review it again with /hooks.",
    )
