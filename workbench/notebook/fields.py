"""A handler's fields and a runtime's options, as text that people type."""

import json
from contextlib import suppress
from typing import Any

from workbench.errors import WorkbenchError, unknown
from workbench.formats.json_text import strict_json
from workbench.formats.schema import FieldSpec, type_error

_LABELS = {
    # Runtimes' options
    "agent": "Run as agent",
    "allow_all": "Allow every tool",
    "allow_loopback": "Accept local URLs",
    "answer_after": "Seconds until the user answers",
    "api_status": "Model calls fail with status",
    "bare": "Start with no hooks",
    "headless": "Nobody is there to ask",
    "heredoc_payload": "Payload as a here-document",
    "interactive": "Terminal session",
    "plugins": "Plugin folders",
    "providers": "Hook providers",
    "settings": "Extra settings",
    "setup": "Setup flag",
    "third_party_hooks": "Read Claude Code's settings too",
    "trust_hooks": "Hooks are trusted",
    "trust_project": "Folder is trusted",
    "trusted": "Folder is trusted",
    "workspace_trusted": "Folder is trusted",
    # Packs' settings
    "allow": "Exceptions",
    "allow_lease": "Allow --force-with-lease",
    "ask": "Commands to ask about",
    "credentials": "Protect well-known credential files",
    "decision": "Block or ask",
    "deny": "Commands to block",
    "keys": "Look for keys and tokens",
    "patterns": "More secrets to look for",
    "scripts": "Read shell scripts too",
}


def label_of(name: str) -> str:
    """An option or a setting in plain words."""
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def value_of(name: str, text: str, spec: FieldSpec) -> Any:
    """Text stays as typed where the field takes text; anything else is written as JSON."""
    value: Any = text
    if spec.kinds != (str,):
        with suppress(ValueError):  # what is not JSON stays text, for the type check below
            value = strict_json(text)
    if str in spec.kinds and not isinstance(value, spec.kinds):
        value = text
    if spec.choices and value not in spec.choices:
        raise unknown(name, value, map(str, spec.choices))
    if problem := type_error(name, value, spec):
        raise WorkbenchError(f"{problem}.")
    return value


def text_of(value: Any) -> str:
    """The reverse of `value_of`; no value is no text."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
