"""The values that Claude Code accepts in its settings, for the rows of `known`.

They follow the schema that the program prints for `/update-config`. It forgives some of what that
schema rules out, and such a field is left out here: only what voids a file counts.
"""

import re
from typing import Any

from workbench.formats.schema import (
    FLAG,
    LIST,
    NUMBER,
    TEXT,
    TEXTS,
    FieldSpec,
    Limit,
    Schema,
    first_problem,
    one_of,
)

_NULL = type(None)

FLAG_OR_NULL = FieldSpec((bool, _NULL))
TEXT_OR_TEXTS = FieldSpec((str, list), items=str)

_NOT_EMPTY = FieldSpec(str, limit=Limit(bool, "text that is not empty"))
_URL = FieldSpec(
    str, limit=Limit(lambda text: bool(re.match(r"\s*[A-Za-z][\w+.-]*:", text)), "a URL")
)
_VARIABLE = FieldSpec(str, limit=Limit(str.isidentifier, "a variable's name"))


def whole_number(least: int, most: int = 2**53 - 1) -> FieldSpec:
    def holds(number: float) -> bool:
        return least <= number <= most and number == int(number)  # JavaScript takes 30.0 for 30

    upper = f" to {most}" if most < 2**32 else ""
    return FieldSpec(float, limit=Limit(holds, f"a whole number from {least}{upper}"))


def _object(**fields: FieldSpec) -> FieldSpec:
    return FieldSpec(dict, fields=fields)


def _list_of(each: FieldSpec) -> FieldSpec:
    return FieldSpec(list, each=each)


def _map_of(each: FieldSpec) -> FieldSpec:
    return FieldSpec(dict, each=each)


def _required(spec: FieldSpec, example: str = '"..."') -> FieldSpec:
    return spec._replace(required=True, meaning=example)


SHARE = FieldSpec(float, limit=Limit(lambda number: 0 <= number <= 1, "from 0 to 1"))
POSITIVE_SHARE = FieldSpec(float, limit=Limit(lambda number: 0 < number <= 1, "above 0, up to 1"))

_COMMAND = {"type": _required(one_of("command"), '"command"'), "command": _required(TEXT)}
FILE_SUGGESTION = _object(**_COMMAND)
# Case: settings/status-line-without-a-type-voids-the-file
STATUS_LINE = _object(**_COMMAND, padding=NUMBER, hideVimModeIndicator=FLAG)
# Case: settings/attribution-false-is-accepted
ATTRIBUTION = FieldSpec((dict, bool), fields={"commit": TEXT, "pr": TEXT, "sessionUrl": FLAG})
AUTO_MODE = _object(
    allow=TEXTS, soft_deny=TEXTS, hard_deny=TEXTS, environment=TEXTS, classifyAllShell=FLAG
)
CHANNEL_PLUGINS = _list_of(_object(marketplace=_required(TEXT), plugin=_required(TEXT)))
REMOTE = _object(defaultEnvironmentId=TEXT)
SKILL_OVERRIDES = _map_of(one_of("on", "name-only", "user-invocable-only", "off"))
SPINNER_VERBS = _object(
    mode=_required(one_of("append", "replace"), '"append"'), verbs=_required(TEXTS, "[]")
)
SSH_CONFIGS = _list_of(
    _object(
        id=_required(TEXT),
        name=_required(TEXT),
        sshHost=_required(TEXT),
        sshPort=whole_number(-(2**53)),
        sshIdentityFile=TEXT,
        startDirectory=TEXT,
    )
)
VOICE = _object(enabled=FLAG, mode=one_of("hold", "tap"), autoSubmit=FLAG)
WORKTREE = _object(symlinkDirectories=TEXTS, sparsePaths=TEXTS, baseRef=one_of("fresh", "head"))

# Case: settings/one-server-name-needs-no-list
SERVER_NAMES = TEXT_OR_TEXTS._replace(
    limit=Limit(
        lambda value: isinstance(value, list) or bool(re.fullmatch(r"[\w-]+", value, re.ASCII)),
        "a list of servers' names, or one plain name",
    )
)

# Plugins and marketplaces

ENABLED_PLUGINS = _map_of(FieldSpec((bool, list), items=str))
_OPTIONS = _map_of(FieldSpec((str, float, bool, list), items=str))
PLUGIN_CONFIGS = _map_of(_object(mcpServers=_map_of(_OPTIONS), options=_OPTIONS))

_CHECKOUT = {"ref": TEXT, "path": TEXT, "sparsePaths": TEXTS, "skipLfs": FLAG}
_SOURCES: dict[str, Schema] = {
    "url": {"url": _required(_URL), "headers": _map_of(TEXT), "headersHelper": TEXT},
    "github": {"repo": _required(TEXT), **_CHECKOUT},
    "git": {"url": _required(TEXT), **_CHECKOUT},
    "npm": {"package": _required(TEXT), "version": TEXT, "registry": _URL},
    "file": {"path": _required(TEXT)},
    "directory": {"path": _required(TEXT)},
    "skills-dir": {},
    "hostPattern": {"hostPattern": _required(TEXT)},
    "pathPattern": {"pathPattern": _required(TEXT)},
    "settings": {"name": _required(_NOT_EMPTY), "plugins": _required(LIST)},
}


def _is_whole_source(source: dict[str, Any]) -> bool:
    kind = str(source.get("source"))
    return kind in _SOURCES and not first_problem(source, _SOURCES[kind])


def _names_known_sources(marketplaces: Any) -> bool:
    """Whatever else is wrong here costs only the entry, or the key."""
    entries = marketplaces.values() if isinstance(marketplaces, dict) else ()
    sources = [entry.get("source") for entry in entries if isinstance(entry, dict)]
    kinds = [source.get("source") for source in sources if isinstance(source, dict)]
    return all(kind in _SOURCES for kind in kinds if isinstance(kind, str))


_KINDS = ", ".join(_SOURCES)
MARKETPLACE_SOURCES = FieldSpec(
    (list, _NULL),
    each=FieldSpec(dict, limit=Limit(_is_whole_source, f"a complete source of the kind {_KINDS}")),
)
# Case: settings/unknown-kind-of-marketplace-voids-the-file
MARKETPLACES = FieldSpec(
    (dict, list, str, float, bool, _NULL),
    limit=Limit(_names_known_sources, f"marketplaces whose source is of the kind {_KINDS}"),
)

# Claude Code's own sandbox

SANDBOX_NETWORK = _object(
    allowedDomains=TEXTS,
    deniedDomains=TEXTS,
    trustGitOverSsh=TEXTS,
    strictAllowlist=FLAG,
    allowManagedDomainsOnly=FLAG,
    allowUnixSockets=TEXTS,
    allowAllUnixSockets=FLAG,
    allowLocalBinding=FLAG,
    allowLocalPorts=_list_of(whole_number(1, 65535)),
    allowMachLookup=TEXTS,
    httpProxyPort=NUMBER,
    socksProxyPort=NUMBER,
    tlsTerminate=_object(
        caCertPath=_NOT_EMPTY,
        caKeyPath=_NOT_EMPTY,
        excludeDomains=TEXTS,
        onlyWhereNeeded=FLAG,
        extraCaCertPaths=_list_of(_NOT_EMPTY),
    ),
)
SANDBOX_FILESYSTEM = _object(
    allowWrite=TEXTS,
    denyWrite=TEXTS,
    denyRead=TEXTS,
    allowRead=TEXTS,
    allowManagedReadPathsOnly=FLAG,
    deny=_list_of(FieldSpec((str, dict), fields={"path": _required(TEXT_OR_TEXTS)})),
    disabled=FLAG,
)
_HIDING = _required(one_of("deny", "mask"), '"deny"')
_SIGNING = one_of("deny", "passthrough")
SANDBOX_CREDENTIALS = _object(
    preset=one_of("standard", "none"),
    files=_list_of(_object(path=_required(_NOT_EMPTY), mode=_HIDING)),
    envVars=_list_of(_object(name=_required(_VARIABLE), mode=_HIDING)),
    allowPlaintextInject=FLAG,
    awsPairs=_list_of(
        _object(
            accessKeyIdVar=_required(_VARIABLE),
            secretAccessKeyVar=_required(_VARIABLE),
            sessionTokenVar=_VARIABLE,
        )
    ),
    sigv4=_object(streaming=_SIGNING, presigned=_SIGNING, sigv4a=_SIGNING),
)
SANDBOX_RIPGREP = _object(command=_required(TEXT), args=TEXTS)
SANDBOX_VIOLATIONS = _map_of(TEXTS)
