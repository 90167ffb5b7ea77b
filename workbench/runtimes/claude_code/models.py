"""What a session's model changes: whether there is an auto mode, and a few fields of payloads."""

import re
from collections.abc import Mapping
from typing import NamedTuple

FIRST_RECORDED = "claude-sonnet-4-5"
"""The model of a scenario that names none and does not ask for auto mode."""

_ALIASES = {
    "opus": "claude-opus-5-6",
    "sonnet": "claude-sonnet-5-6",
    "haiku": "claude-haiku-5-5",
}
_SAME_AS = {
    "default": "opus",
    "opusplan": "sonnet",
    "claude-opus-4-0": "opus",
    "claude-opus-4-1": "opus",
}
_BEFORE_4_6 = r"claude-(3|\w+-4(-[0-5])?(?![\w-])|\w+-4(-[0-5])?-(\d{8}|v\d))"
_VERSION_4 = r"claude-(3|\w+-4)"


class Model(NamedTuple):
    """`effort` is None for a model that has no levels of effort."""

    name: str
    has_auto_mode: bool = True
    effort: str | None = "medium"
    context_window: int = 1_000_000


def model_named(name: str, variables: Mapping[str, str]) -> Model:
    """The model that a name or an alias stands for."""
    alias = name.removesuffix("[1m]")
    alias = _SAME_AS.get(alias, alias)
    if alias in _ALIASES:  # Case: start-mode/alias-for-an-old-model
        name = variables.get(f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL") or _ALIASES[alias]
    if re.search(_BEFORE_4_6, name):  # Case: start-mode/old-model-has-no-auto-mode
        effort = "high" if "opus-4-5" in name else None
        return Model(name, has_auto_mode=False, effort=effort, context_window=200_000)
    if re.search(_VERSION_4, name):
        return Model(name, effort="high", context_window=200_000)
    return Model(name)
