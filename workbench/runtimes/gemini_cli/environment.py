"""The variables that Gemini CLI writes into a hook's command, and those that it hides from it."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from workbench.formats.json_values import list_at

_VARIABLE = r"\$(?:(?P<bare>\w+)|\{(?P<braced>[^}]+?)(?::-(?P<default>[^}]*))?\})"
_HARMLESS_NAME = r"PATH|HOME|LANG|SHELL|TMPDIR|TEMP|TMP|USER|LOGNAME|TERM|COLORTERM"
_SECRET_NAME = (
    r"(?i)TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT"
    r"|^DATABASE_URL$|^DB_URI$"
)
_NEVER_REDACTED_PREFIXES = ("GEMINI_CLI_", "GIT_CONFIG_")


def expand_variables(text: str, env: Mapping[str, str]) -> str:
    """Expand `$A`, `${A}` and `${A:-default}`, whatever the quoting. An unset name stays."""
    # Case: environment/variables-expand-when-settings-load

    def value(variable: re.Match[str]) -> str:
        name = variable["bare"] or variable["braced"]
        if variable["default"] is None:
            return env.get(name, variable[0])
        return env.get(name) or variable["default"]

    return re.sub(_VARIABLE, value, text, flags=re.ASCII)


def paste_variables(command: str, variables: Mapping[str, str]) -> str:
    """Replace each `$NAME` without braces by a quoted word, even inside quotes."""
    # Case: environment/braces-keep-the-variable-for-the-shell
    pattern = rf"\$({'|'.join(variables)})"
    return re.sub(pattern, lambda variable: shlex.quote(variables[variable[1]]), command)


def redact(
    env: Mapping[str, str], started_with: Mapping[str, str], redaction: dict[str, Any]
) -> dict[str, str]:
    """The variables that a hook inherits: all, unless redaction is on or this is GitHub Actions."""
    # Case: environment/redaction-removes-secrets
    on_github = bool(started_with.get("GITHUB_SHA")) or started_with.get("SURFACE") == "Github"
    if not on_github and redaction.get("enabled") is not True:
        return dict(env)

    def is_kept(name: str) -> bool:
        if name in list_at(redaction, "allowed") or name.startswith(_NEVER_REDACTED_PREFIXES):
            return True
        if name in list_at(redaction, "blocked"):
            return False
        if re.fullmatch(_HARMLESS_NAME, name):
            return True
        return not on_github and not re.search(_SECRET_NAME, name)

    return {name: value for name, value in env.items() if is_kept(name)}
