"""The keys, variables and files that Copilot CLI's release knows, and the values that it accepts.

The user's keys and their values are those that `copilot config` completes. The managed keys are
from the manual. Below a key that has no bearing, nothing is listed.
"""

from workbench.engine.known import KnownSettings
from workbench.engine.trace import Trace
from workbench.engine.unknowns import any_call, unless_blocked
from workbench.formats.schema import (
    FLAG,
    LIST,
    OBJECT,
    TEXT,
    TEXTS,
    WHOLE_NUMBER,
    FieldSpec,
    one_of,
)
from workbench.runtimes.common.known import (
    all_without_bearing,
    applied,
    not_modelled,
    without_bearing,
)
from workbench.runtimes.copilot_cli.tables import PERMISSION_MODES, TOOLS

_USER = ("user-settings",)


# The steps that a cause could change


def _calls(trace: Trace) -> bool:
    return any_call(trace) and unless_blocked(trace)


def _mcp_calls(trace: Trace) -> bool:
    return _calls(trace) and trace.title not in TOOLS


def _subagents(trace: Trace) -> bool:
    return _calls(trace) and trace.title == "task"


def _skills(trace: Trace) -> bool:
    return _calls(trace) and trace.title == "skill"


def _questions_to_the_user(trace: Trace) -> bool:
    return _calls(trace) and trace.title == "ask_user"


def _calls_with_a_url(trace: Trace) -> bool:
    return _calls(trace) and "://" in str(trace.final_input)


def _steps_with_a_hook(trace: Trace) -> bool:
    return any(run.result for run in trace.gating_runs())


def _always(value: object) -> bool:
    """For a list that restricts even when it is empty."""
    return True


_SANDBOX = {
    "sandbox.enabled": not_modelled(FLAG, "can refuse a path or a host, for any tool", _calls),
    "sandbox.*": without_bearing(),
}

_SETTINGS = {
    "hooks": applied(OBJECT, "holds hooks"),
    "disableAllHooks": applied(FLAG, "switches hooks off"),
    "enabledPlugins": applied(OBJECT, "says whose hooks load", _USER),
    "allowedUrls": applied(TEXTS, "lists URLs that need no approval", _USER),
    "deniedUrls": applied(TEXTS, "lists URLs that are blocked"),
    "defaultPermissionMode": applied(
        one_of(*PERMISSION_MODES), "is the mode in which a terminal session starts", _USER
    ),
    "permissions.disableBypassPermissionsMode": applied(TEXT, "switches allow-all off"),
    "permissions.disableAssistedPermissionsMode": applied(FLAG, "switches assisted mode off"),
    "defaultMode": not_modelled(
        one_of("interactive", "plan", "autopilot"),
        "can start a terminal session that only plans, or that asks nobody",
        _calls,
        when=lambda mode: mode in ("plan", "autopilot"),
        layers=_USER,
    ),
    "disabledHooks": not_modelled(
        TEXTS, "switches single hooks off", _steps_with_a_hook, layers=_USER
    ),
    "disabledMcpServers": not_modelled(TEXTS, "takes a server's tools away", _mcp_calls),
    "disabledSkills": not_modelled(TEXTS, "takes skills away", _skills),
    "askUser": not_modelled(
        FLAG,
        "takes the tool ask_user away",
        _questions_to_the_user,
        when=lambda value: value is False,
        layers=_USER,
    ),
    "subagents.disabledSubagents": not_modelled(
        TEXTS, "takes subagents away", _subagents, layers=_USER
    ),
    "subagents.*": without_bearing(),
    "extensions.mode": applied(
        one_of("disabled", "load_only", "load_and_augment"), "can switch extensions off", _USER
    ),
    "extensions.disabledExtensions": without_bearing(TEXTS),
    **_SANDBOX,
    "sandbox.enabled": _SANDBOX["sandbox.enabled"]._replace(layers=_USER),
    **all_without_bearing(
        FLAG,
        """autoUpdate bashEnv beep beepOnSchedule compactPaste connectors contextManagementTools
        continueOnAutoMode copyOnSelect enableAllGithubMcpTools experimental githubMcpInsiders
        imageGeneration imageGenerationWatermark includeCoAuthoredBy inlineImages memory mouse
        notifications pinnedPrompts remoteExport renderHexColors renderMarkdown respectGitignore
        screenReader scrollbar showReasoning showTimestamps showTipsOnStartup showToolDurations
        stayInAutopilot stream taskbarPresence terminalNotifications terminalProgress toolSearch
        updateTerminalTitle remoteSessions shellShortcut storeTokenPlaintext streamerMode""",
    ),
    **all_without_bearing(
        TEXT,
        """assistedApprovalInstructions autoTier autoUpdatesChannel banner bannerStyle colorMode
        contextTier copilotUrl editorMode effortLevel keepAlive logLevel model
        modelProviderId planContextTier planEffortLevel planModel planModelProviderId
        proxyKerberosServicePrincipal proxyUrl theme transcriptView worktreeBaseRef
        worktreePathTemplate""",
    ),
    **all_without_bearing(
        TEXTS,
        """companyAnnouncements enabledMcpServers githubMcpTools githubMcpToolsets
        ignoredSkillsLocations powershellFlags skillDirectories""",
    ),
    "mergeStrategy": without_bearing(one_of("rebase", "merge")),
    **all_without_bearing(WHOLE_NUMBER, "commandHistoryMaxSize inlineImageLiveWindow"),
    **all_without_bearing(
        OBJECT,
        """ahpEnvironment builtInAgents customAgents dynamicRetrieval extraKnownMarketplaces
        feature_flags footer ide sidebar statusLine tabs telemetry voice workflows""",
    ),
}

_MANAGED = {
    "permissions.deny": applied(TEXTS, "lists rules that block"),
    "permissions.ask": applied(TEXTS, "lists rules that ask, whatever else allows the call"),
    "permissions.allow": applied(TEXTS, "lists the rules for all that may run unasked"),
    "permissions.disableBypassPermissionsMode": applied(TEXT, "switches allow-all off"),
    "permissions.disableAssistedPermissionsMode": applied(FLAG, "switches assisted mode off"),
    "permissions.defaultMode": applied(
        one_of(*PERMISSION_MODES), "beats the user's defaultPermissionMode"
    ),
    "permissions.limitTo": not_modelled(
        TEXTS, "blocks the domains that it does not list", _calls_with_a_url, when=_always
    ),
    "model": without_bearing(FieldSpec((str, dict))),
    "permissions.model": without_bearing(TEXT),
    "allowManagedHooksOnly": applied(FLAG, "switches off all hooks but those in policy.d"),
    "allowedMcpServers": not_modelled(LIST, "keeps other servers off", _mcp_calls, when=_always),
    "deniedMcpServers": not_modelled(LIST, "keeps servers off", _mcp_calls),
    "allowManagedMcpServersOnly": not_modelled(FLAG, "keeps servers off", _mcp_calls),
    "enabledPlugins": not_modelled(OBJECT, "installs or removes plugins, with their hooks"),
    "strictPluginOnlyCustomization": not_modelled(
        None, "can switch off the hooks that are not a plugin's", _steps_with_a_hook
    ),
    "policyHelper": not_modelled(OBJECT, "names a program that supplies managed settings"),
    **_SANDBOX,
    **all_without_bearing(
        None,
        """autoTier communication contextTier effortLevel extraKnownMarketplaces features
        forceLoginOrgs forceRemoteSettingsRefresh remoteControl shellShortcut
        strictKnownMarketplaces telemetry""",
    ),
}

_VARIABLES = {
    "COPILOT_HOME": applied(None, "moves `~/.copilot`"),
    "COPILOT_ALLOW_ALL": applied(None, "is --allow-all-tools; `true` also trusts the folder"),
    "COPILOT_HOOK_ALLOW_LOCALHOST": applied(None, "lets an http hook call a loopback address"),
    "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": applied(
        None, "loads an untrusted project's hooks under --prompt"
    ),
    "TMPDIR": applied(None, "is a folder that needs no approval of its path"),
    **all_without_bearing(
        None,
        """COPILOT_AUTO_TIER COPILOT_AUTO_UPDATE COPILOT_CUSTOM_INSTRUCTIONS_DIRS COPILOT_EDITOR
        COPILOT_GH_HOST COPILOT_GITHUB_TOKEN COPILOT_MODEL COPILOT_MULTIPLEXER COPILOT_OFFLINE
        COPILOT_OTEL_ENABLED COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_BASE_URL
        COPILOT_PROVIDER_TYPE GH_HOST GH_TOKEN GITHUB_TOKEN USE_BUILTIN_RIPGREP USE_TGREP""",
    ),
}

EXTENSIONS = "extensions/NAME/extension.mjs"
MAC_PROFILE = "com.github.copilot.plist"
MAC_SETTINGS = "/Library/Application Support/GitHubCopilot/managed-settings.json"
_FILES = {
    "hooks/*.json": applied(None, "holds hooks, in `.github` and `~/.copilot`"),
    "settings.json": applied(None, "holds the keys above, in `.github/copilot` and `~/.copilot`"),
    ".github/copilot/settings.local.json": applied(None, "beats the project's settings.json"),
    ".claude/settings.json": applied(None, "is read for its hooks, and not for its rules"),
    "~/.copilot/config.json": applied(None, "lists the trusted folders and the installed plugins"),
    "~/.copilot/permissions-config.json": applied(None, "holds the approvals that you saved"),
    "/etc/github-copilot/policy.d/*.json": applied(None, "holds the administrator's hooks"),
    "/etc/github-copilot/managed-settings.json": applied(None, "holds the administrator's rules"),
    EXTENSIONS: not_modelled(
        None, "is an extension, in `.github` or `~/.copilot`, whose code can have hooks of its own"
    ),
    MAC_PROFILE: not_modelled(None, "is a Mac's managed profile, which can hold rules"),
    MAC_SETTINGS: not_modelled(None, "holds the administrator's rules on a Mac"),
    **all_without_bearing(
        None, "AGENTS.md .github/copilot-instructions.md .github/allowed_models.txt"
    ),
}

USER_FIELDS = {
    key: row.accepts
    for key, row in _SETTINGS.items()
    if row.accepts and "." not in key and key != "hooks"
}
"""What a value must fit, or its file is void. A project's file is read for only some keys."""
_PROJECT_KEYS = """
    autoTier companyAnnouncements contextTier deniedUrls disableAllHooks disabledMcpServers
    disabledSkills effortLevel enabledPlugins extraKnownMarketplaces includeCoAuthoredBy
    mergeStrategy model modelProviderId respectGitignore skillDirectories
"""
PROJECT_FIELDS = {key: USER_FIELDS[key] for key in _PROJECT_KEYS.split()}

MANAGED_FIELDS = {key: row.accepts for key, row in _MANAGED.items() if row.accepts}

SETTINGS = KnownSettings(_SETTINGS, _VARIABLES, _FILES)
MANAGED = KnownSettings(_MANAGED)
KNOWN = SETTINGS._replace(
    keys=_SETTINGS | {f"managed-settings.json: {key}": row for key, row in _MANAGED.items()}
)
"""Both tables as one, for the runtime's page."""
