"""What AX Code keeps of its own environment for hooks."""

import re
from collections.abc import Mapping

_FULL_ENV_VARIABLE = "AX_CODE_HOOKS_FULL_ENV"
_TRUE_WORDS = ("1", "true", "yes", "on")  # Case: env/full-env-accepts-boolean-words

# Case: env/five-names-are-always-kept
_KEPT = (
    "XAUTHORITY",
    "PYTHON_KEYRING_BACKEND",
    "DOTNET_CLI_TELEMETRY_SESSION_TOKEN",
    "GPG_AGENT_INFO",
    "DBUS_SESSION_BUS_ADDRESS",
)
# Case: env/helpers-and-injection-variables-are-removed
_REMOVED = (
    "SSH_AUTH_SOCK",
    "GIT_ASKPASS",
    "SUDO_ASKPASS",
    "LD_PRELOAD",
    "LD_LIBRARY_PATH",
    "DYLD_INSERT_LIBRARIES",
    "DYLD_LIBRARY_PATH",
    "NODE_OPTIONS",
    "NODE_PATH",
    "NODE_EXTRA_CA_CERTS",
    "ELECTRON_RUN_AS_NODE",
    "PYTHONPATH",
    "PYTHONSTARTUP",
    "RUBYOPT",
    "BASH_ENV",
    "PERL5OPT",
    "JAVA_TOOL_OPTIONS",
    "JAVA_OPTIONS",
    "CLASSPATH",
    "KUBECONFIG",
)
# Case: env/secret-like-names-are-removed
_SECRET_NAME = (
    r"(?i)KEY|SECRET|TOKEN|PASSWORD|PASSWD|CREDENTIAL|AUTH|WEBHOOK|(?:^|_)PAT(?:_|$)"
    r"|(?:DATABASE|REDIS|AMQP|MONGODB|POSTGRES|MYSQL|ELASTIC|BROKER)_?UR[LI]"
)
# A URL with a user or password, or with a secret in its query.
# Case: env/credential-urls-are-removed
_SECRET_URL = (
    r"(?i)\s*[a-z][a-z0-9+.-]*://(?::?[^/?#@:][^/?#]*@"
    r"|[^?#]*\?[^#]*(?:signature|credential|token|secret|password|passwd|(?:api|access)[-_]?key)=)"
)


def inherited(own: Mapping[str, str]) -> dict[str, str]:
    """All variables but secrets, credential helpers and those that inject code."""
    if own.get(_FULL_ENV_VARIABLE, "").strip().lower() in _TRUE_WORDS:
        return dict(own)
    return {
        name: value for name, value in own.items() if name in _KEPT or not _is_secret(name, value)
    }


def _is_secret(name: str, value: str) -> bool:
    return name in _REMOVED or bool(re.search(_SECRET_NAME, name) or re.match(_SECRET_URL, value))
