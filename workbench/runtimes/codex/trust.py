"""Which of Codex's hooks the user has reviewed or disabled.

For each hook, `hooks.state` in the user's config.toml holds an `enabled` flag and the hash of the
definition that the user reviewed.
"""

import json
import re
from typing import Any

from workbench.engine.settings import Hook, Settings
from workbench.formats.json_values import object_at
from workbench.runtimes.codex.config import Config
from workbench.runtimes.codex.tables import EVENTS, HANDLERS, TITLE
from workbench.runtimes.common import groups


def apply_states(settings: Settings, config: Config, *, trust_all: bool | None) -> None:
    """Unload the hooks that the user's `config` disables, or holds no matching hash for.

    With `trust_all` None, a hook that was added in the bench needs no hash: it can have none yet.
    """
    unreviewed: list[Hook] = []
    edited: list[Hook] = []
    for hook in settings.hooks:
        if hook.unloaded or hook.layer == "managed":
            continue
        pointer = ("hooks", "state", state_key(hook))
        # An added hook is in no file yet, so a state under its key is another hook's.
        state = {} if hook.source.added else object_at(config.merged, *pointer)
        if state.get("enabled") is False:  # Case: trust/user-can-disable-one-hook
            where = config.where(*pointer, "enabled")
            groups.switch_off(settings, [hook], "enabled = false", "enabled = true", where)
        elif trust_all or (trust_all is None and hook.source.added):
            continue
        elif state.get("trusted_hash") is None:  # Case: trust/unreviewed-hooks-do-not-run
            unreviewed.append(hook)
        elif state["trusted_hash"] != trust_hash(hook):
            edited.append(hook)  # Case: trust/stored-hash-trusts-one-definition

    why = "the user has not reviewed the definition"
    groups.unload_untrusted(TITLE, settings, unreviewed, why, "Review it with /hooks.")
    why = "the definition has changed since its review"
    groups.unload_untrusted(TITLE, settings, edited, why, "Review it again with /hooks.")


def state_key(hook: Hook) -> str:
    """The hook's name under `hooks.state`."""
    _, event, group_index, _, handler_index = hook.pointer
    file = str(hook.source.path)
    if hook.plugin_root:
        file = f"{hook.plugin}:{hook.source.path.relative_to(hook.plugin_root)}"
    return f"{file}:{_snake_case(str(event))}:{group_index}:{handler_index}"


def trust_hash(hook: Hook) -> str:
    """What Codex stores once the user has reviewed this definition."""
    from hashlib import sha256  # slow to import, and only needed where trust is checked

    # Codex hashes the definition as it has parsed it, not the text of the file.
    # Case: trust/hash-covers-matcher-and-status-message
    event = EVENTS[hook.event]
    handler: dict[str, Any] = {"async": False} if hook.type == "command" else {"input": {}}
    for key, spec in HANDLERS[hook.type].items():
        if hook.fields.get(key) not in (None, spec.default):
            handler[key] = hook.fields[key]
    handler |= {"type": hook.type, "timeout": hook.timeout}
    handler.pop("commandWindows", None)
    if hook.fields.get("onFailure") == "block":  # Case: trust/hash-covers-on-failure
        handler["onFailure"] = "block"
    if "context" not in event.says:
        handler.pop("additionalContextLimit", None)

    definition = {"event_name": _snake_case(hook.event), "hooks": [handler]}
    if event.subject and hook.matcher is not None:
        definition["matcher"] = hook.matcher
    text = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
