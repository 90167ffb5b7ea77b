"""The settings keys, variables and files that Gemini CLI's release knows.

A value of the wrong type costs only a warning: the file loads, with the value as it is.
"""

from workbench.engine.known import Known, KnownSettings
from workbench.engine.trace import Trace
from workbench.engine.unknowns import Reach, any_step, unless_blocked
from workbench.formats.schema import FLAG, LIST, NUMBER, OBJECT, TEXT, TEXTS, FieldSpec, one_of
from workbench.runtimes.common.known import (
    all_without_bearing,
    applied,
    not_modelled,
    without_bearing,
)
from workbench.runtimes.gemini_cli.tables import SHELL, WRITE_TOOLS


def _calls_of(*names: str) -> Reach:
    """Calls of the tools whose names start so."""
    return lambda trace: trace.kind == "call" and trace.title.startswith(names)


def _unless_blocked(reach: Reach) -> Reach:
    return lambda trace: reach(trace) and unless_blocked(trace)


def _with_extensions(trace: Trace) -> bool:
    comes_from = [hook.layer for hook in trace.configured] + [rule.layer for rule in trace.rules]
    return "extension" in comes_from and any_step(trace)


def _plan_writes(trace: Trace) -> bool:
    return trace.about.mode == "plan" and _calls_of(*WRITE_TOOLS)(trace)


def _is_on(value: object) -> bool:
    if isinstance(value, dict):
        value = value.get("enabled")
    return bool(value) and str(value).strip().lower() not in ("false", "0")


def _is_off(value: object) -> bool:
    return not _is_on(value)


def _offers(tool: str) -> Known:
    effect = f"decides whether the model has {tool}"
    return not_modelled(FLAG, effect, _unless_blocked(_calls_of(tool)), when=_is_off)


def _without_bearing(section: str, accepts: FieldSpec | None, names: str) -> dict[str, Known]:
    return all_without_bearing(accepts, names, under=section)


_RESTARTS = "restarts Gemini CLI in a sandbox, where hooks meet other files and programs"
_OTHER_LOOP = "runs the session in another loop"
_SOME_EXTENSIONS = "can keep an extension from loading"

_APPLIED = {
    "hooks": applied(OBJECT, "holds the hooks"),
    "hooksConfig.enabled": applied(FLAG, "switches all hooks off, if false"),
    "hooksConfig.disabled": applied(TEXTS, "switches hooks off by name"),
    "general.defaultApprovalMode": applied(one_of("default", "auto_edit", "plan"), "sets the mode"),
    "general.plan.enabled": applied(FLAG, "turns the mode plan into default, if false"),
    "general.maxAttempts": applied(NUMBER, "stops every model call, unless it is above 0"),
    "policyPaths": applied(TEXTS, "loads policy files in place of the user's"),
    "adminPolicyPaths": applied(TEXTS, "loads policy files in the administrator's tier"),
    "tools.core": applied(TEXTS, "allows the tools that it names, and takes the others away"),
    "tools.allowed": applied(TEXTS, "allows tools; a shell prefix denies every other command"),
    "tools.confirmationRequired": applied(TEXTS, "asks about whole tools"),
    "tools.exclude": applied(TEXTS, "takes whole tools away"),
    "mcp.allowed": applied(TEXTS, "allows these servers' tools, and starts no other server"),
    "mcp.excluded": applied(TEXTS, "takes these servers' tools away"),
    "mcp.autoAllowInHeadless": applied(FLAG, "allows MCP tools in a headless run"),
    "mcpServers.*.trust": applied(FLAG, "allows the server's tools"),
    "mcpServers.*.includeTools": applied(TEXTS, "takes the server's other tools away"),
    "mcpServers.*.excludeTools": applied(TEXTS, "takes tools of the server away"),
    "context.includeDirectories": applied(TEXTS, "opens more folders to the file tools"),
    "context.fileFiltering.respectGitIgnore": applied(FLAG, "keeps read_file from ignored files"),
    "context.fileFiltering.respectGeminiIgnore": applied(FLAG, "does so for .geminiignore"),
    "context.fileFiltering.customIgnoreFilePaths": applied(TEXTS, "names more ignore files"),
    "security.disableYoloMode": applied(FLAG, "refuses to start in yolo"),
    "security.disableAlwaysAllow": applied(FLAG, "passes over every rule of priority 950"),
    "security.folderTrust.enabled": applied(FLAG, "trusts every folder, if false"),
    "security.environmentVariableRedaction.enabled": applied(FLAG, "keeps secrets from hooks"),
    "security.environmentVariableRedaction.allowed": applied(TEXTS, "lets variables through"),
    "security.environmentVariableRedaction.blocked": applied(TEXTS, "keeps more from hooks"),
}

_NOT_MODELLED = {
    "tools.sandbox": not_modelled(FieldSpec((bool, str, dict)), _RESTARTS, when=_is_on),
    "security.toolSandboxing": not_modelled(
        FLAG,
        "changes which commands count as harmless, and asks before some use the network",
        _unless_blocked(_calls_of(SHELL)),
        when=_is_on,
    ),
    "security.enableConseca": not_modelled(
        FLAG, "lets a model deny a call, or ask", _unless_blocked(_calls_of("")), when=_is_on
    ),
    "security.allowedExtensions": not_modelled(TEXTS, _SOME_EXTENSIONS, _with_extensions),
    "security.blockGitExtensions": not_modelled(
        FLAG, _SOME_EXTENSIONS, _with_extensions, when=_is_on
    ),
    "tools.discoveryCommand": not_modelled(TEXT, "adds tools", _calls_of("discovered_tool_")),
    "general.plan.directory": not_modelled(TEXT, "moves the plans' folder", _plan_writes),
    "general.topicUpdateNarration": _offers("update_topic"),
    "experimental.topicUpdateNarration": _offers("update_topic"),
    "experimental.enableAgents": _offers("invoke_agent"),
    "skills.enabled": _offers("activate_skill"),
    "useWriteTodos": _offers("write_todos"),
    "skills.disabled": not_modelled(
        TEXTS, "takes skills away", _unless_blocked(_calls_of("activate_skill"))
    ),
    "agents.overrides": not_modelled(
        OBJECT, "can take subagents away", _unless_blocked(_calls_of("invoke_agent"))
    ),
    "experimental.adk.agentSessionInteractiveEnabled": not_modelled(FLAG, _OTHER_LOOP, when=_is_on),
    "experimental.adk.agentSessionNoninteractiveEnabled": not_modelled(
        FLAG, _OTHER_LOOP, when=_is_on
    ),
}

_WITHOUT_BEARING = {
    **_without_bearing("", FieldSpec((bool, dict)), "telemetry"),
    # An organisation sets these from its account. In a file they do nothing.
    **_without_bearing(
        "admin", FLAG, "secureModeEnabled extensions.enabled mcp.enabled skills.enabled"
    ),
    **_without_bearing("admin", OBJECT, "mcp.config mcp.requiredConfig"),
    **_without_bearing("advanced", FLAG, "autoConfigureMemory ignoreLocalEnv"),
    **_without_bearing("advanced", TEXT, "dnsResolutionOrder"),
    **_without_bearing("advanced", LIST, "excludedEnvVars"),
    **_without_bearing("advanced", OBJECT, "bugCommand"),
    **_without_bearing(
        "agents", one_of("persistent", "isolated", "existing"), "browser.sessionMode"
    ),
    **_without_bearing(
        "agents",
        FLAG,
        "browser.headless browser.disableUserInput browser.confirmSensitiveActions "
        "browser.blockFileUploads",
    ),
    **_without_bearing("agents", TEXT, "browser.profilePath browser.visualModel"),
    **_without_bearing("agents", LIST, "browser.allowedDomains"),
    **_without_bearing("agents", NUMBER, "browser.maxActionsPerTask"),
    **_without_bearing("billing", one_of("ask", "always", "never"), "overageStrategy"),
    **_without_bearing("billing", one_of("dedicated", "shared"), "vertexAi.requestType"),
    **_without_bearing("billing", one_of("priority", "flex"), "vertexAi.sharedRequestType"),
    **_without_bearing("context", FieldSpec((str, list)), "fileName"),
    **_without_bearing("context", TEXT, "importFormat"),
    **_without_bearing(
        "context",
        FLAG,
        "includeDirectoryTree loadMemoryFromIncludeDirectories fileFiltering.enableFileWatcher "
        "fileFiltering.enableRecursiveFileSearch fileFiltering.enableFuzzySearch "
        "fileFiltering.disableFuzzySearch",
    ),
    **_without_bearing("context", NUMBER, "discoveryMaxDirs"),
    **_without_bearing("context", LIST, "memoryBoundaryMarkers"),
    **_without_bearing(
        "contextManagement",
        NUMBER,
        "historyWindow.maxTokens historyWindow.retainedTokens messageLimits.normalMaxTokens "
        "messageLimits.retainedMaxTokens messageLimits.normalizationHeadRatio "
        "tools.distillation.maxOutputTokens tools.distillation.summarizationThresholdTokens "
        "tools.outputMasking.protectionThresholdTokens "
        "tools.outputMasking.minPrunableThresholdTokens",
    ),
    **_without_bearing("contextManagement", FLAG, "tools.outputMasking.protectLatestTurn"),
    **_without_bearing(
        "experimental",
        FLAG,
        "gemma voiceMode adk.agentSessionSubagentEnabled worktrees extensionManagement "
        "extensionConfig extensionRegistry extensionReloading useOSC52Paste useOSC52Copy "
        "taskTracker modelSteering directWebFetch dynamicModelConfiguration "
        "gemmaModelRouter.enabled gemmaModelRouter.autoStartServer stressTestProfile autoMemory "
        "generalistProfile powerUserProfile contextManagement",
    ),
    **_without_bearing("experimental", one_of("push-to-talk", "toggle"), "voice.activationMode"),
    **_without_bearing("experimental", one_of("gemini-live", "whisper"), "voice.backend"),
    **_without_bearing(
        "experimental",
        TEXT,
        "voice.whisperModel extensionRegistryURI gemmaModelRouter.binaryPath "
        "gemmaModelRouter.classifier.host gemmaModelRouter.classifier.model",
    ),
    **_without_bearing("experimental", NUMBER, "voice.stopGracePeriodMs"),
    **_without_bearing("extensions", LIST, "disabled workspacesWithMigrationNudge"),
    **_without_bearing(
        "general", TEXT, "preferredEditor sessionRetention.maxAge sessionRetention.minRetention"
    ),
    **_without_bearing(
        "general",
        FLAG,
        "openEditorInNewWindow vimMode devtools enableAutoUpdate enableAutoUpdateNotification "
        "enableNotifications checkpointing.enabled plan.modelRouting retryFetchErrors "
        "debugKeystrokeLogging sessionRetention.enabled logRagSnippets disableAutoUpdate "
        "disableUpdateNag",
    ),
    **_without_bearing("general", one_of("auto", "osc9", "osc777", "bell"), "notificationMethod"),
    **_without_bearing("general", NUMBER, "sessionRetention.maxCount"),
    **_without_bearing("hooksConfig", FLAG, "notifications"),
    **_without_bearing("ide", FLAG, "enabled hasSeenNudge"),
    **_without_bearing("mcp", TEXT, "serverCommand"),
    **_without_bearing(
        "mcpServers.*",
        TEXT,
        "command cwd url httpUrl tcp description targetAudience targetServiceAccount "
        "authProviderType type",
    ),
    **_without_bearing("mcpServers.*", OBJECT, "env headers extension oauth"),
    **_without_bearing("mcpServers.*", LIST, "args"),
    **_without_bearing("mcpServers.*", NUMBER, "timeout"),
    **_without_bearing("model", TEXT, "name"),
    **_without_bearing("model", NUMBER, "maxSessionTurns requestTimeoutMs compressionThreshold"),
    **_without_bearing("model", OBJECT, "summarizeToolOutput"),
    **_without_bearing("model", FLAG, "disableLoopDetection skipNextSpeakerCheck"),
    **_without_bearing(
        "modelConfigs",
        OBJECT,
        "aliases customAliases modelDefinitions modelIdResolutions classifierIdResolutions "
        "modelChains",
    ),
    **_without_bearing("modelConfigs", LIST, "customOverrides overrides"),
    **_without_bearing("output", one_of("text", "json"), "format"),
    **_without_bearing("privacy", FLAG, "usageStatisticsEnabled"),
    **_without_bearing(
        "security", FLAG, "enablePermanentToolApproval autoAddToPolicyByDefault auth.useExternal"
    ),
    **_without_bearing("security", TEXT, "auth.selectedType auth.enforcedType"),
    **_without_bearing("tools", LIST, "sandboxAllowedPaths"),
    **_without_bearing(
        "tools",
        FLAG,
        "sandboxNetworkAccess shell.enableInteractiveShell shell.showColor "
        "shell.enableShellOutputEfficiency useRipgrep disableLLMCorrection",
    ),
    **_without_bearing(
        "tools", one_of("silent", "inject", "notify"), "shell.backgroundCompletionBehavior"
    ),
    **_without_bearing("tools", TEXT, "shell.pager callCommand"),
    **_without_bearing("tools", NUMBER, "shell.inactivityTimeout truncateToolOutputThreshold"),
    **_without_bearing(
        "ui",
        FLAG,
        "debugRainbow autoThemeSwitching hideWindowTitle showStatusInTitle dynamicWindowTitle "
        "showHomeDirectoryWarning showCompatibilityWarnings hideTips escapePastedAtSymbols "
        "showShortcutsHint compactToolOutput hideBanner hideContextSummary footer.showLabels "
        "footer.hideCWD footer.hideSandboxStatus footer.hideModelInfo "
        "footer.hideContextPercentage hideFooter collapseDrawerDuringApproval showMemoryUsage "
        "showLineNumbers showCitations showModelInfoInChat showUserIdentity useAlternateBuffer "
        "renderProcess terminalBuffer useBackgroundColor incrementalRendering showSpinner "
        "accessibility.enableLoadingPhrases accessibility.screenReader "
        "accessibility.disableLoadingPhrases",
    ),
    **_without_bearing("ui", TEXT, "theme"),
    **_without_bearing("ui", NUMBER, "terminalBackgroundPollingInterval"),
    **_without_bearing("ui", OBJECT, "customThemes"),
    **_without_bearing("ui", one_of("off", "full"), "inlineThinkingMode"),
    **_without_bearing("ui", LIST, "footer.items customWittyPhrases"),
    **_without_bearing("ui", one_of("tips", "witty", "all", "off"), "loadingPhrases"),
    **_without_bearing("ui", one_of("low", "full"), "errorVerbosity"),
}

_MOVES_SETTINGS = "moves settings to where the workbench does not read them"
_VARIABLES = {
    "GEMINI_CLI_TRUST_WORKSPACE": applied(one_of("true", "false"), "settles folder trust"),
    "GEMINI_RESTRICTED_MODE": applied(one_of("true"), "trusts no folder"),
    **dict.fromkeys(("CI", "GITHUB_ACTIONS"), applied(one_of("true"), "makes a run headless")),
    **dict.fromkeys(("GITHUB_SHA", "SURFACE"), applied(TEXT, "keeps most variables from hooks")),
    "GEMINI_SANDBOX": not_modelled(TEXT, _RESTARTS, when=_is_on),
    "GEMINI_CLI_HOME": not_modelled(TEXT, _MOVES_SETTINGS),
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH": not_modelled(TEXT, _MOVES_SETTINGS),
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH": not_modelled(TEXT, _MOVES_SETTINGS),
    "GEMINI_CLI_TRUSTED_FOLDERS_PATH": not_modelled(TEXT, _MOVES_SETTINGS),
    "GEMINI_CLI_EXP_AGENT": not_modelled(one_of("true"), _OTHER_LOOP, when=_is_on),
    "GEMINI_CLI_IDE_WORKSPACE_PATH": not_modelled(
        TEXT,
        "opens more folders to the file tools",
        lambda trace: trace.decided_by.kind == "input",
    ),
    **_without_bearing(
        "",
        TEXT,
        "GEMINI_API_KEY GEMINI_MODEL GEMINI_SYSTEM_MD GEMINI_WRITE_SYSTEM_MD GEMINI_SANDBOX_IMAGE "
        "GEMINI_SANDBOX_PROXY_COMMAND GEMINI_CLI_SURFACE GEMINI_CLI_NO_RELAUNCH "
        "GEMINI_CLI_CUSTOM_HEADERS GEMINI_DEBUG_LOG_FILE GOOGLE_API_KEY GOOGLE_CLOUD_PROJECT "
        "GOOGLE_CLOUD_LOCATION GOOGLE_GEMINI_BASE_URL",
    ),
}

_FILES = {
    ".gemini/settings.json": applied(effect="counts in a trusted folder"),
    "~/.gemini/settings.json": applied(),
    "/etc/gemini-cli/settings.json": applied(effect="overrules the other settings"),
    "/etc/gemini-cli/system-defaults.json": applied(effect="yields to the other settings"),
    "~/.gemini/policies/*.toml": applied(effect="holds the user's rules"),
    "/etc/gemini-cli/policies/*.toml": applied(effect="holds rules that outrank all others"),
    ".gemini/policies/*.toml": applied(effect="is not loaded, unless policyPaths names it"),
    "~/.gemini/trustedFolders.json": applied(effect="settles folder trust"),
    "~/.gemini/mcp-server-enablement.json": applied(effect="switches MCP servers off"),
    "~/.gemini/extensions/": applied(effect="brings hooks, policy files and excludeTools"),
    ".geminiignore": applied(effect="keeps read_file from files"),
    ".gitignore": applied(effect="keeps read_file from files, in a repository"),
    ".env": not_modelled(None, "sets a variable that decides how Gemini CLI starts"),
    "GEMINI.md": without_bearing(),
    ".gemini/commands/": without_bearing(),
}

KNOWN = KnownSettings(_APPLIED | _NOT_MODELLED | _WITHOUT_BEARING, _VARIABLES, _FILES)
