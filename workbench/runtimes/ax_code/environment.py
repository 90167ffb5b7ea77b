"""What AX Code keeps of its own environment for hooks."""

import re
from collections.abc import Mapping

FULL = "AX_CODE_HOOKS_FULL_ENV"

# fmt: off
_KEPT = (
    "XAUTHORITY", "PYTHON_KEYRING_BACKEND", "DOTNET_CLI_TELEMETRY_SESSION_TOKEN", "GPG_AGENT_INFO",
    "DBUS_SESSION_BUS_ADDRESS",
)
_REMOVED = (
    "SSH_AUTH_SOCK", "GIT_ASKPASS", "SUDO_ASKPASS", "LD_PRELOAD", "LD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES",
    "DYLD_LIBRARY_PATH", "NODE_OPTIONS", "NODE_PATH", "NODE_EXTRA_CA_CERTS", "ELECTRON_RUN_AS_NODE", "PYTHONPATH",
    "PYTHONSTARTUP", "RUBYOPT", "BASH_ENV", "PERL5OPT", "JAVA_TOOL_OPTIONS", "JAVA_OPTIONS", "CLASSPATH", "KUBECONFIG",
)
# fmt: on
_SECRET_NAME = (
    r"(?i)KEY|SECRET|TOKEN|PASSWORD|PASSWD|CREDENTIAL|AUTH|WEBHOOK|(?:^|_)PAT(?:_|$)"
    r"|(?:DATABASE|REDIS|AMQP|MONGODB|POSTGRES|MYSQL|ELASTIC|BROKER)_?UR[LI]"
)
_SECRET_URL = (
    r"(?i)\s*[a-z][a-z0-9+.-]*://(?::?[^/?#@:][^/?#]*@"
    r"|[^?#]*\?[^#]*(?:signature|credential|token|secret|password|passwd|(?:api|access)[-_]?key)=)"
)


def inherited(own: Mapping[str, str]) -> dict[str, str]:
    """All but secrets, credential helpers and injection variables; or all, if the escape hatch is open."""
    if own.get(FULL, "").strip().lower() in ("1", "true", "yes", "on"):
        return dict(own)
    return {
        name: value for name, value in own.items() if name in _KEPT or not _is_secret(name, value)
    }


def _is_secret(name: str, value: str) -> bool:
    return name in _REMOVED or bool(re.search(_SECRET_NAME, name) or re.match(_SECRET_URL, value))
