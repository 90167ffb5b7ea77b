"""The settings keys, variables and files that Gemini CLI's release knows.

A value of the wrong type costs only a warning: the file loads, with the value as it is.
"""

from collections.abc import Callable

from workbench.engine.known import Known, KnownSettings
from workbench.engine.trace import Trace
from workbench.engine.unknowns import Reach, any_step, unless_blocked
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.known import applied, not_modelled, without_bearing
from workbench.runtimes.gemini_cli.tables import SHELL, WRITE_TOOLS

_FLAG = FieldSpec(bool)
_TEXT = FieldSpec(str)
_NUMBER = FieldSpec(float)
_OBJECT = FieldSpec(dict)
_LIST = FieldSpec(list)
_TEXTS = FieldSpec(list, items=str)


def _one_of(*choices: str) -> FieldSpec:
    return FieldSpec(str, choices=choices)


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


def _offers(tool: str, when: Callable[[object], bool] = _is_off) -> Known:
    effect = f"decides whether the model has {tool}"
    return not_modelled(_FLAG, effect, _unless_blocked(_calls_of(tool)), when=when)


def _without_bearing(section: str, accepts: FieldSpec | None, names: str) -> dict[str, Known]:
    return {f"{section}.{name}".lstrip("."): without_bearing(accepts) for name in names.split()}


_RESTARTS = "restarts Gemini CLI in a sandbox, where hooks meet other files and programs"
_OTHER_LOOP = "runs the session in another loop"
_SOME_EXTENSIONS = "can keep an extension from loading"

_APPLIED = {
    "hooks": applied(_OBJECT, "holds the hooks"),
    "hooksConfig.enabled": applied(_FLAG, "switches all hooks off, if false"),
    "hooksConfig.disabled": applied(_TEXTS, "switches hooks off by name"),
    "general.defaultApprovalMode": applied(
        _one_of("default", "auto_edit", "plan"), "sets the mode"
    ),
    "general.plan.enabled": applied(_FLAG, "turns the mode plan into default, if false"),
    "general.maxAttempts": applied(_NUMBER, "stops every model call, unless it is above 0"),
    "policyPaths": applied(_TEXTS, "loads policy files in place of the user's"),
    "adminPolicyPaths": applied(_TEXTS, "loads policy files in the administrator's tier"),
    "tools.core": applied(_TEXTS, "allows the tools that it names, and takes the others away"),
    "tools.allowed": applied(_TEXTS, "allows tools; a shell prefix denies every other command"),
    "tools.confirmationRequired": applied(_TEXTS, "asks about whole tools"),
    "tools.exclude": applied(_TEXTS, "takes whole tools away"),
    "mcp.allowed": applied(_TEXTS, "allows these servers' tools, and starts no other server"),
    "mcp.excluded": applied(_TEXTS, "takes these servers' tools away"),
    "mcp.autoAllowInHeadless": applied(_FLAG, "allows MCP tools in a headless run"),
    "mcpServers.*.trust": applied(_FLAG, "allows the server's tools"),
    "mcpServers.*.includeTools": applied(_TEXTS, "takes the server's other tools away"),
    "mcpServers.*.excludeTools": applied(_TEXTS, "takes tools of the server away"),
    "context.includeDirectories": applied(_TEXTS, "opens more folders to the file tools"),
    "context.fileFiltering.respectGitIgnore": applied(_FLAG, "keeps read_file from ignored files"),
    "context.fileFiltering.respectGeminiIgnore": applied(_FLAG, "does so for .geminiignore"),
    "context.fileFiltering.customIgnoreFilePaths": applied(_TEXTS, "names more ignore files"),
    "security.disableYoloMode": applied(_FLAG, "refuses to start in yolo"),
    "security.disableAlwaysAllow": applied(_FLAG, "passes over every rule of priority 950"),
    "security.folderTrust.enabled": applied(_FLAG, "trusts every folder, if false"),
    "security.environmentVariableRedaction.enabled": applied(_FLAG, "keeps secrets from hooks"),
    "security.environmentVariableRedaction.allowed": applied(_TEXTS, "lets variables through"),
    "security.environmentVariableRedaction.blocked": applied(_TEXTS, "keeps more from hooks"),
}

_NOT_MODELLED = {
    "tools.sandbox": not_modelled(FieldSpec((bool, str, dict)), _RESTARTS, when=_is_on),
    "security.toolSandboxing": not_modelled(
        _FLAG,
        "changes which commands count as harmless, and asks before some use the network",
        _unless_blocked(_calls_of(SHELL)),
        when=_is_on,
    ),
    "security.enableConseca": not_modelled(
        _FLAG, "lets a model deny a call, or ask", _unless_blocked(_calls_of("")), when=_is_on
    ),
    "security.allowedExtensions": not_modelled(_TEXTS, _SOME_EXTENSIONS, _with_extensions),
    "security.blockGitExtensions": not_modelled(
        _FLAG, _SOME_EXTENSIONS, _with_extensions, when=_is_on
    ),
    "tools.discoveryCommand": not_modelled(_TEXT, "adds tools", _calls_of("discovered_tool_")),
    "general.plan.directory": not_modelled(_TEXT, "moves the plans' folder", _plan_writes),
    "general.topicUpdateNarration": _offers("update_topic"),
    "experimental.topicUpdateNarration": _offers("update_topic"),
    "experimental.enableAgents": _offers("invoke_agent"),
    "skills.enabled": _offers("activate_skill"),
    "useWriteTodos": _offers("write_todos"),
    "skills.disabled": not_modelled(
        _TEXTS, "takes skills away", _unless_blocked(_calls_of("activate_skill"))
    ),
    "agents.overrides": not_modelled(
        _OBJECT, "can take subagents away", _unless_blocked(_calls_of("invoke_agent"))
    ),
    "experimental.adk.agentSessionInteractiveEnabled": not_modelled(
        _FLAG, _OTHER_LOOP, when=_is_on
    ),
    "experimental.adk.agentSessionNoninteractiveEnabled": not_modelled(
        _FLAG, _OTHER_LOOP, when=_is_on
    ),
}

_WITHOUT_BEARING = {
    **_without_bearing("", FieldSpec((bool, dict)), "telemetry"),
    # An organisation sets these from its account. In a file they do nothing.
    **_without_bearing(
        "admin", _FLAG, "secureModeEnabled extensions.enabled mcp.enabled skills.enabled"
    ),
    **_without_bearing("admin", _OBJECT, "mcp.config mcp.requiredConfig"),
    **_without_bearing("advanced", _FLAG, "autoConfigureMemory ignoreLocalEnv"),
    **_without_bearing("advanced", _TEXT, "dnsResolutionOrder"),
    **_without_bearing("advanced", _LIST, "excludedEnvVars"),
    **_without_bearing("advanced", _OBJECT, "bugCommand"),
    **_without_bearing(
        "agents", _one_of("persistent", "isolated", "existing"), "browser.sessionMode"
    ),
    **_without_bearing(
        "agents",
        _FLAG,
        "browser.headless browser.disableUserInput browser.confirmSensitiveActions "
        "browser.blockFileUploads",
    ),
    **_without_bearing("agents", _TEXT, "browser.profilePath browser.visualModel"),
    **_without_bearing("agents", _LIST, "browser.allowedDomains"),
    **_without_bearing("agents", _NUMBER, "browser.maxActionsPerTask"),
    **_without_bearing("billing", _one_of("ask", "always", "never"), "overageStrategy"),
    **_without_bearing("billing", _one_of("dedicated", "shared"), "vertexAi.requestType"),
    **_without_bearing("billing", _one_of("priority", "flex"), "vertexAi.sharedRequestType"),
    **_without_bearing("context", FieldSpec((str, list)), "fileName"),
    **_without_bearing("context", _TEXT, "importFormat"),
    **_without_bearing(
        "context",
        _FLAG,
        "includeDirectoryTree loadMemoryFromIncludeDirectories fileFiltering.enableFileWatcher "
        "fileFiltering.enableRecursiveFileSearch fileFiltering.enableFuzzySearch "
        "fileFiltering.disableFuzzySearch",
    ),
    **_without_bearing("context", _NUMBER, "discoveryMaxDirs"),
    **_without_bearing("context", _LIST, "memoryBoundaryMarkers"),
    **_without_bearing(
        "contextManagement",
        _NUMBER,
        "historyWindow.maxTokens historyWindow.retainedTokens messageLimits.normalMaxTokens "
        "messageLimits.retainedMaxTokens messageLimits.normalizationHeadRatio "
        "tools.distillation.maxOutputTokens tools.distillation.summarizationThresholdTokens "
        "tools.outputMasking.protectionThresholdTokens "
        "tools.outputMasking.minPrunableThresholdTokens",
    ),
    **_without_bearing("contextManagement", _FLAG, "tools.outputMasking.protectLatestTurn"),
    **_without_bearing(
        "experimental",
        _FLAG,
        "gemma voiceMode adk.agentSessionSubagentEnabled worktrees extensionManagement "
        "extensionConfig extensionRegistry extensionReloading useOSC52Paste useOSC52Copy "
        "taskTracker modelSteering directWebFetch dynamicModelConfiguration "
        "gemmaModelRouter.enabled gemmaModelRouter.autoStartServer stressTestProfile autoMemory "
        "generalistProfile powerUserProfile contextManagement",
    ),
    **_without_bearing("experimental", _one_of("push-to-talk", "toggle"), "voice.activationMode"),
    **_without_bearing("experimental", _one_of("gemini-live", "whisper"), "voice.backend"),
    **_without_bearing(
        "experimental",
        _TEXT,
        "voice.whisperModel extensionRegistryURI gemmaModelRouter.binaryPath "
        "gemmaModelRouter.classifier.host gemmaModelRouter.classifier.model",
    ),
    **_without_bearing("experimental", _NUMBER, "voice.stopGracePeriodMs"),
    **_without_bearing("extensions", _LIST, "disabled workspacesWithMigrationNudge"),
    **_without_bearing(
        "general", _TEXT, "preferredEditor sessionRetention.maxAge sessionRetention.minRetention"
    ),
    **_without_bearing(
        "general",
        _FLAG,
        "openEditorInNewWindow vimMode devtools enableAutoUpdate enableAutoUpdateNotification "
        "enableNotifications checkpointing.enabled plan.modelRouting retryFetchErrors "
        "debugKeystrokeLogging sessionRetention.enabled logRagSnippets disableAutoUpdate "
        "disableUpdateNag",
    ),
    **_without_bearing("general", _one_of("auto", "osc9", "osc777", "bell"), "notificationMethod"),
    **_without_bearing("general", _NUMBER, "sessionRetention.maxCount"),
    **_without_bearing("hooksConfig", _FLAG, "notifications"),
    **_without_bearing("ide", _FLAG, "enabled hasSeenNudge"),
    **_without_bearing("mcp", _TEXT, "serverCommand"),
    **_without_bearing(
        "mcpServers.*",
        _TEXT,
        "command cwd url httpUrl tcp description targetAudience targetServiceAccount "
        "authProviderType type",
    ),
    **_without_bearing("mcpServers.*", _OBJECT, "env headers extension oauth"),
    **_without_bearing("mcpServers.*", _LIST, "args"),
    **_without_bearing("mcpServers.*", _NUMBER, "timeout"),
    **_without_bearing("model", _TEXT, "name"),
    **_without_bearing("model", _NUMBER, "maxSessionTurns requestTimeoutMs compressionThreshold"),
    **_without_bearing("model", _OBJECT, "summarizeToolOutput"),
    **_without_bearing("model", _FLAG, "disableLoopDetection skipNextSpeakerCheck"),
    **_without_bearing(
        "modelConfigs",
        _OBJECT,
        "aliases customAliases modelDefinitions modelIdResolutions classifierIdResolutions "
        "modelChains",
    ),
    **_without_bearing("modelConfigs", _LIST, "customOverrides overrides"),
    **_without_bearing("output", _one_of("text", "json"), "format"),
    **_without_bearing("privacy", _FLAG, "usageStatisticsEnabled"),
    **_without_bearing(
        "security", _FLAG, "enablePermanentToolApproval autoAddToPolicyByDefault auth.useExternal"
    ),
    **_without_bearing("security", _TEXT, "auth.selectedType auth.enforcedType"),
    **_without_bearing("tools", _LIST, "sandboxAllowedPaths"),
    **_without_bearing(
        "tools",
        _FLAG,
        "sandboxNetworkAccess shell.enableInteractiveShell shell.showColor "
        "shell.enableShellOutputEfficiency useRipgrep disableLLMCorrection",
    ),
    **_without_bearing(
        "tools", _one_of("silent", "inject", "notify"), "shell.backgroundCompletionBehavior"
    ),
    **_without_bearing("tools", _TEXT, "shell.pager callCommand"),
    **_without_bearing("tools", _NUMBER, "shell.inactivityTimeout truncateToolOutputThreshold"),
    **_without_bearing(
        "ui",
        _FLAG,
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
    **_without_bearing("ui", _TEXT, "theme"),
    **_without_bearing("ui", _NUMBER, "terminalBackgroundPollingInterval"),
    **_without_bearing("ui", _OBJECT, "customThemes"),
    **_without_bearing("ui", _one_of("off", "full"), "inlineThinkingMode"),
    **_without_bearing("ui", _LIST, "footer.items customWittyPhrases"),
    **_without_bearing("ui", _one_of("tips", "witty", "all", "off"), "loadingPhrases"),
    **_without_bearing("ui", _one_of("low", "full"), "errorVerbosity"),
}

_MOVES_SETTINGS = "moves settings to where the workbench does not read them"
_VARIABLES = {
    "GEMINI_CLI_TRUST_WORKSPACE": applied(_one_of("true", "false"), "settles folder trust"),
    "GEMINI_RESTRICTED_MODE": applied(_one_of("true"), "trusts no folder"),
    **dict.fromkeys(("CI", "GITHUB_ACTIONS"), applied(_one_of("true"), "makes a run headless")),
    **dict.fromkeys(("GITHUB_SHA", "SURFACE"), applied(_TEXT, "keeps most variables from hooks")),
    "GEMINI_SANDBOX": not_modelled(_TEXT, _RESTARTS, when=_is_on),
    "GEMINI_CLI_HOME": not_modelled(_TEXT, _MOVES_SETTINGS),
    "GEMINI_CLI_SYSTEM_SETTINGS_PATH": not_modelled(_TEXT, _MOVES_SETTINGS),
    "GEMINI_CLI_SYSTEM_DEFAULTS_PATH": not_modelled(_TEXT, _MOVES_SETTINGS),
    "GEMINI_CLI_TRUSTED_FOLDERS_PATH": not_modelled(_TEXT, _MOVES_SETTINGS),
    "GEMINI_CLI_EXP_AGENT": not_modelled(_one_of("true"), _OTHER_LOOP, when=_is_on),
    "GEMINI_CLI_IDE_WORKSPACE_PATH": not_modelled(
        _TEXT,
        "opens more folders to the file tools",
        lambda trace: trace.decided_by.kind == "input",
    ),
    **_without_bearing(
        "",
        _TEXT,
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
