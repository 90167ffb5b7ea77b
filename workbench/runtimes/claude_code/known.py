"""The settings keys, variables and files that this release of Claude Code knows.

One value that a row does not accept voids its file, even if the key has no bearing on any verdict.
"""

from workbench.engine.known import Known, KnownSettings
from workbench.engine.unknowns import any_step
from workbench.formats.json_values import value_at
from workbench.formats.schema import FLAG, LIST, OBJECT, TEXT, TEXTS, FieldSpec, one_of
from workbench.runtimes.claude_code import reach, shapes
from workbench.runtimes.claude_code.shapes import FLAG_OR_NULL, whole_number
from workbench.runtimes.claude_code.tables import MODES
from workbench.runtimes.claude_code.variables import VARIABLES
from workbench.runtimes.common.known import applied, not_modelled, without_bearing

MANAGED_PROFILE = "com.anthropic.claudecode.plist"
MANAGED_SERVERS = "managed-mcp.json"
REMOTE_SETTINGS = "~/.claude/remote-settings.json"

_MANAGED = ("managed",)
_TRUSTED_LAYERS = ("user", "command line", "managed")

_APPLIED = {
    "hooks": applied(),  # `documents` checks them
    "env": applied(OBJECT),
    "agent": applied(TEXT, "starts the session as that agent, with its hooks and its tools"),
    "permissions": applied(OBJECT),
    "permissions.allow": applied(LIST),
    "permissions.ask": applied(LIST),
    "permissions.deny": applied(LIST),
    "permissions.additionalDirectories": applied(TEXTS),
    # Case: settings/default-mode-manual
    "permissions.defaultMode": applied(
        one_of(*MODES, "manual"), "cannot be `bypassPermissions` or `auto` in a project's files"
    ),
    # Case: settings/disable-bypass-as-true-voids-the-file
    "permissions.disableBypassPermissionsMode": applied(one_of("disable")),
    "permissions.disableAutoMode": applied(one_of("disable")),
    "permissions.blockWritesOutsideWorkingDirectories": applied(
        FLAG, "refuses the file tools' writes outside the project, and to settings files"
    ),
    "permissions.denyInsteadOfPrompting": applied(
        FLAG, "blocks what the user would be asked about, but not from a project's files"
    ),
    "disableAutoMode": applied(one_of("disable", None)),
    "autoMode": applied(
        shapes.AUTO_MODE,
        "with `classifyAllShell`, sets every allow rule for a shell aside",
    ),
    "useAutoModeDuringPlan": applied(FLAG_OR_NULL, "makes plan mode ask the user, if false"),
    "model": applied(TEXT, "rules out auto mode, if it is older than 4.6"),
    "disableAllHooks": applied(FLAG, "switches off hooks and mods"),
    "allowManagedHooksOnly": applied(FLAG_OR_NULL, "switches off other hooks and mods, if managed"),
    "allowManagedPermissionRulesOnly": applied(FLAG_OR_NULL, "drops other rules, if managed"),
    "strictPluginOnlyCustomization": applied(
        None, "drops the user's and the project's hooks, skills or agents, if managed"
    ),
    "allowedHttpHookUrls": applied(TEXTS),
    "httpHookAllowedEnvVars": applied(TEXTS),
    "enabledPlugins": applied(shapes.ENABLED_PLUGINS),
    "pluginConfigs": applied(shapes.PLUGIN_CONFIGS),
    "disabledMcpjsonServers": applied(shapes.SERVER_NAMES),
    "skillOverrides": applied(shapes.SKILL_OVERRIDES, "can hide a skill from the model"),
    "disableWorkflows": applied(FLAG_OR_NULL, "takes the Workflow tool away"),
    "enableWorkflows": applied(FLAG_OR_NULL, "takes the Workflow tool away, if false"),
    "disableSideloadFlags": applied(FLAG_OR_NULL, "refuses to start with --plugin-dir, if managed"),
    "requiredMinimumVersion": applied(TEXT, "keeps an older release from starting, if managed"),
    "requiredMaximumVersion": applied(TEXT, "keeps a newer release from starting, if managed"),
}

_LIMITS_MARKETPLACES = not_modelled(
    shapes.MARKETPLACE_SOURCES,
    "can keep a plugin from loading",
    reach.plugin_hooks,
    layers=_MANAGED,
)
_LISTS_MARKETPLACES = _LIMITS_MARKETPLACES._replace(when=lambda value: value is not None)

_NOT_MODELLED = {
    "policyHelper": not_modelled(
        None,
        "names a program whose output replaces the managed settings",
        any_step,
        when=lambda value: bool(value_at(value, "path")),
        layers=_MANAGED,
    ),
    "wslInheritsWindowsSettings": not_modelled(
        FLAG, "adds the managed settings of Windows, under WSL", layers=_MANAGED
    ),
    "isolation": not_modelled(None, "can put the session under limits", layers=_MANAGED),
    "sandbox.enabled": not_modelled(
        FLAG, "can refuse a command that wants to leave the sandbox", reach.unsandboxed_commands
    ),
    "sandbox.autoAllowBashIfSandboxed": not_modelled(
        FLAG, "lets a command run unasked, where the sandbox can start", reach.sandboxed_commands
    ),
    "sandbox.network": not_modelled(
        shapes.SANDBOX_NETWORK,
        'can refuse a fetch on macOS, with `"covers": "everything"`',
        reach.calls_of("WebFetch"),
        when=lambda value: value_at(value, "covers") == "everything",
    ),
    "permissions.blockReadsOutsideWorkingDirectories": not_modelled(
        FLAG,
        "can make a shell command ask. Its refusal of the file tools' reads is applied",
        reach.allowed_commands,
    ),
    "permissions.blockFileToolReadsOutsideWorkingDirectories": not_modelled(
        FLAG,
        "can refuse reads outside the project",
        reach.calls_of("Read", "Glob", "Grep"),
        layers=_TRUSTED_LAYERS,
    ),
    "permissions.workingDirectoriesExclude": not_modelled(
        None,
        "can put a part of the project out of the file tools' reach",
        reach.calls_of("Read", "Glob", "Grep", "Write", "Edit", "NotebookEdit"),
        layers=("command line",),
    ),
    "permissions.webFetchAllowRulesSkipAsk": not_modelled(
        FLAG, "lets an allow rule beat an ask rule", reach.calls_of("WebFetch"), layers=_MANAGED
    ),
    "allowedMcpServers": not_modelled(
        None,
        "can take an MCP server away",
        reach.mcp_calls_and_hooks,
        when=lambda value: isinstance(value, list),
    ),
    "deniedMcpServers": not_modelled(
        None, "can take an MCP server away", reach.mcp_calls_and_hooks
    ),
    "strictKnownMarketplaces": _LISTS_MARKETPLACES,
    "allowedMarketplaces": _LISTS_MARKETPLACES,
    "blockedMarketplaces": _LIMITS_MARKETPLACES,
    "pluginRedirects": not_modelled(None, "can load one plugin for another", layers=_MANAGED),
    "disableBundledSkills": not_modelled(
        FLAG_OR_NULL, "takes the built-in skills away", reach.calls_of("Skill")
    ),
}

_TEXT_KEYS = """
    $schema advisorModel apiKeyHelper attributionProject autoMemoryDirectory awsAuthRefresh
    awsCredentialExport claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh language
    minimumVersion modelCatalogPublicKey modelCatalogUrl otelHeadersHelper outputStyle
    plansDirectory pluginTrustMessage processWrapper proxyAuthHelper prUrlTemplate timeFormat
    timeZone
"""
_FLAG_KEYS = """
    agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp
    allowNestedModelAccessUnderForceLogin alwaysThinkingEnabled autoCompactEnabled autoDreamEnabled
    autoMemoryEnabled autoScrollEnabled awaySummaryEnabled axScreenReader bashEditDiffEnabled
    disableReplyCheck emojiCompletionEnabled fastMode forceRemoteSettingsRefresh idleCompaction
    includeCoAuthoredBy includeGitInstructions inputNeededNotifEnabled precomputeCompactionEnabled
    prefersReducedMotion promptSuggestionEnabled respectGitignore respondToBashCommands
    sandbox.allowAppleEvents sandbox.allowManagedExcludedCommandsOnly
    sandbox.allowNestedUserNamespaces sandbox.allowNewRepositories sandbox.allowUnsandboxedCommands
    sandbox.enableWeakerNestedSandbox sandbox.enableWeakerNetworkIsolation sandbox.failIfUnavailable
    showClearContextOnPlanAccept showMessageTimestamps showThinkingSummaries showTurnDuration
    skipWorkflowUsageWarning spinnerTipsEnabled switchModelsOnFlag syntaxHighlightingDisabled
    terminalProgressBarEnabled terminalTitleFromRename todoFeatureEnabled
    totalTokensReminderAfterUserTurn verbose voiceEnabled wheelScrollAccelerationEnabled
    workflowKeywordTriggerEnabled
"""
_FLAG_OR_NULL_KEYS = """
    allowManagedMcpServersOnly autoContinueAtUsageLimit autoUploadSessions channelsEnabled
    disableAgentView disableArtifact disableClaudeAiConnectors disableCommandPluginSources
    disableDirectMcpSkills disableMcpEvents disableRemoteControl disableSkillShellExecution
    disableWindowsBashCommandSplit enableAllProjectMcpServers enableArtifact enforceAvailableModels
    fastModePerSessionOptIn fileCheckpointingEnabled isolatePeerMachines remoteControlAtStartup
    skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight
    syncClaudeAiPlugins syncClaudeAiSkills
"""
_TEXTS_KEYS = """
    availableModels claudeMdExcludes companyAnnouncements fallbackModel
    pluginSuggestionMarketplaces sandbox.excludedCommands
"""
# A bad value in one of these costs only that key.
_FORGIVING_KEYS = """
    allowedProviders appendPlugins askUserQuestionTimeout attributionProjectPolicy autoCompactWindow
    availableModelsMatch bashOutputMaxChars browserExternalPageTools crossSessionInbound
    deniedModels desktopMcpServersListScope dialogExpiry disableBrowserExternalNavigation
    disableMobileSimulatorTools editorMode effortLevel footerLinksRegexes forceLoginGatewayUrl
    forceLoginMethod gatewayInternalNetworks inferenceIdpOidc keybindingFlavor lockedEffortLevel
    managedMcpServers maxEffortLevel maxProseWidth modelPicker modelPricing modelSettings
    permissions.blockReadsExemptPaths permissions.workingDirectoriesAsGiven preferredNotifChannel
    prependPlugins promptCacheTtl remoteControl sandbox.bwrapPath sandbox.default sandbox.limits
    sandbox.socatPath spellcheck spinnerTipsOverride sshHostAllowlist sshHostCommands
    subagentPromptCacheTtl subagentStatusLine taskOutputMaxChars teammateMode theme ultracode
    viewMode vimInsertModeRemaps
"""

_WITHOUT_BEARING: dict[str, FieldSpec | None] = {
    **dict.fromkeys(_TEXT_KEYS.split(), TEXT),
    **dict.fromkeys(_FLAG_KEYS.split(), FLAG),
    **dict.fromkeys(_FLAG_OR_NULL_KEYS.split(), FLAG_OR_NULL),
    **dict.fromkeys(_TEXTS_KEYS.split(), TEXTS),
    **dict.fromkeys(_FORGIVING_KEYS.split()),
    "additionalMarketplaces": shapes.MARKETPLACES,
    "allowedAdminConsoleOrgUUIDs": shapes.TEXT_OR_TEXTS,
    "allowedChannelPlugins": shapes.CHANNEL_PLUGINS,
    "attribution": shapes.ATTRIBUTION,
    "autoUpdatesChannel": one_of("latest", "stable", "rc"),
    "cleanupPeriodDays": whole_number(1),
    "daemonColdStart": one_of("transient", "ask"),
    "defaultShell": one_of("bash", "powershell"),
    "defaultView": one_of("chat", "transcript"),
    "desktopSessionCleanupPeriodDays": whole_number(0),
    "disableDeepLinkRegistration": one_of("disable", True, False, None),
    "enabledMcpjsonServers": shapes.SERVER_NAMES,
    "extraKnownMarketplaces": shapes.MARKETPLACES,
    "feedbackDrafts": one_of("notify", "quiet", "off", None),
    "feedbackSurveyRate": shapes.SHARE,
    "fileSuggestion": shapes.FILE_SUGGESTION,
    "forceLoginOrgUUID": shapes.TEXT_OR_TEXTS,
    "managedSourcesBehavior": one_of("first-wins", "merge"),
    "modelOverrides": FieldSpec(dict, items=str),
    "parentSettingsBehavior": one_of("first-wins", "merge"),
    "remote": shapes.REMOTE,
    "remoteTools": OBJECT,
    "sandbox": OBJECT,
    "sandbox.credentials": shapes.SANDBOX_CREDENTIALS,
    "sandbox.filesystem": shapes.SANDBOX_FILESYSTEM,
    "sandbox.ignoreViolations": shapes.SANDBOX_VIOLATIONS,
    "sandbox.ripgrep": shapes.SANDBOX_RIPGREP,
    "sandbox.windows": OBJECT,
    "skillListingBudgetFraction": shapes.POSITIVE_SHARE,
    "skillListingMaxDescChars": whole_number(1),
    "spinnerVerbs": shapes.SPINNER_VERBS,
    "sshConfigs": shapes.SSH_CONFIGS,
    "statusLine": shapes.STATUS_LINE,
    "totalTokensReminder": one_of("off", "infinite", "fixed", "countdown", "padded-countdown"),
    "totalTokensReminderBudget": whole_number(0),
    "tui": one_of("default", "fullscreen"),
    "voice": shapes.VOICE,
    "workflowSizeGuideline": one_of("unrestricted", "small", "medium", "large"),
    "worktree": shapes.WORKTREE,
}

_FILES: dict[str, Known] = {
    ".claude/settings.json": applied(),
    ".claude/settings.local.json": applied(),
    ".claude/agents/": applied(None, "holds agents, with their hooks and their lists of tools"),
    ".claude/skills/": applied(None, "holds skills with their hooks, and plugins"),
    ".claude/commands/": applied(),
    ".mcp.json": applied(),
    "~/.claude/settings.json": applied(),
    "~/.claude/plugins/": applied(),
    "~/.claude.json": applied(None, "holds trust, MCP servers and variables"),
    "managed-settings.json": applied(None, "loses only the key that has a bad value"),
    "managed-settings.d/": applied(),
    "a plugin's modules": not_modelled(
        None, "is a mod, which can decide the events that it handles"
    ),
    MANAGED_PROFILE: not_modelled(None, "is a Mac's profile, which replaces the managed settings"),
    REMOTE_SETTINGS: not_modelled(None, "holds the organization's managed settings, from a server"),
    MANAGED_SERVERS: not_modelled(None, "replaces all MCP servers", reach.mcp_calls_and_hooks),
    **dict.fromkeys(
        ("CLAUDE.md", ".claude/rules/", ".claude/output-styles/", "~/.claude/keybindings.json"),
        without_bearing(),
    ),
}

KNOWN = KnownSettings(
    keys={
        **_APPLIED,
        **_NOT_MODELLED,
        **{key: without_bearing(accepts) for key, accepts in _WITHOUT_BEARING.items()},
    },
    variables=VARIABLES,
    files=_FILES,
)
