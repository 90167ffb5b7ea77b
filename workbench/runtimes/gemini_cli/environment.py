"""The variables that Gemini CLI writes into a hook's command, and those that it keeps from the hook."""

import re
from collections.abc import Mapping
from shlex import quote
from typing import Any

_HARMLESS = (
    "PATH",
    "HOME",
    "LANG",
    "SHELL",
    "TMPDIR",
    "TEMP",
    "TMP",
    "USER",
    "LOGNAME",
    "TERM",
    "COLORTERM",
)
_SECRET_NAME = r"(?i)TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT|^DATABASE_URL$|^DB_URI$"


def expanded(text: str, env: Mapping[str, str]) -> str:
    """A string of the settings as it is loaded, whatever its quoting. An unset name with no default stays."""

    def value(found: re.Match[str]) -> str:
        name, default = found[1] or found[2], found[3]
        return env.get(name, found[0]) if default is None else env.get(name) or default

    return re.sub(r"\$(?:(\w+)|\{([^}]+?)(?::-([^}]*))?\})", value, text, flags=re.ASCII)


def with_own(command: str, own: Mapping[str, str]) -> str:
    """At the start, each of its own variables that has no braces becomes a quoted word, even inside quotes."""
    return re.sub(rf"\$({'|'.join(own)})", lambda found: quote(own[found[1]]), command)


def redacted(
    env: dict[str, str], started_with: Mapping[str, str], settings: Mapping[str, Any]
) -> dict[str, str]:
    """The inherited variables: all, unless redaction is on. In GitHub Actions only the harmless ones."""
    strict = bool(started_with.get("GITHUB_SHA")) or started_with.get("SURFACE") == "Github"
    if not strict and settings.get("enabled") is not True:
        return env
    allowed, blocked = (
        names if isinstance(names := settings.get(key), list) else []
        for key in ("allowed", "blocked")
    )

    def keeps(name: str) -> bool:
        if name in allowed or name.startswith(("GEMINI_CLI_", "GIT_CONFIG_")):
            return True
        return name not in blocked and (
            name in _HARMLESS or not (strict or re.search(_SECRET_NAME, name))
        )

    return {name: value for name, value in env.items() if keeps(name)}
