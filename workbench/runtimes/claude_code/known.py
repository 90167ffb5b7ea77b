"""The settings keys that Claude Code knows."""

from workbench.engine.known import KnownSettings
from workbench.engine.unknowns import any_call
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.known import applied, not_modelled, without_bearing

_APPLIED = """
    hooks env permissions disableAllHooks allowManagedHooksOnly allowManagedPermissionRulesOnly
    allowedHttpHookUrls httpHookAllowedEnvVars enabledPlugins extraKnownMarketplaces
    pluginConfigs disabledMcpjsonServers
"""
_OTHERS = """
    $schema apiKeyHelper customHeadersHelper proxyAuthHelper awsCredentialExport awsAuthRefresh
    gcpAuthRefresh processWrapper fileSuggestion respectGitignore cleanupPeriodDays
    desktopSessionCleanupPeriodDays syncClaudeAiSkills syncClaudeAiPlugins
    skillListingMaxDescChars skillListingBudgetFraction wslInheritsWindowsSettings attribution
    attributionProject attributionProjectPolicy includeCoAuthoredBy includeGitInstructions model
    fallbackModel availableModels enforceAvailableModels availableModelsMatch deniedModels
    modelOverrides modelPicker modelPricing enableAllProjectMcpServers enabledMcpjsonServers
    disableClaudeAiConnectors skillOverrides disableBundledSkills disableDirectMcpSkills
    disableMcpEvents managedMcpServers allowedMcpServers deniedMcpServers worktree
    disableReplyCheck disableAgentView disableRemoteControl disableWorkflows disableArtifact
    enableArtifact enableWorkflows workflowSizeGuideline workflowKeywordTriggerEnabled
    disableSkillShellExecution disableWindowsBashCommandSplit defaultShell bashEditDiffEnabled
    bashOutputMaxChars taskOutputMaxChars respondToBashCommands allowManagedMcpServersOnly
    desktopMcpServersListScope allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp
    strictPluginOnlyCustomization statusLine prUrlTemplate footerLinksRegexes subagentStatusLine
    prependPlugins appendPlugins additionalMarketplaces strictKnownMarketplaces
    allowedMarketplaces blockedMarketplaces disableCommandPluginSources disableSideloadFlags
    pluginSuggestionMarketplaces pluginRedirects forceLoginMethod forceLoginGatewayUrl
    gatewayInternalNetworks inferenceIdpOidc parentSettingsBehavior managedSourcesBehavior
    forceLoginOrgUUID allowNestedModelAccessUnderForceLogin allowedProviders
    forceRemoteSettingsRefresh otelHeadersHelper outputStyle viewMode language
    skipWebFetchPreflight sandbox feedbackSurveyRate feedbackDrafts spinnerTipsEnabled
    spinnerVerbs spinnerTipsOverride syntaxHighlightingDisabled maxProseWidth spellcheck
    terminalTitleFromRename promptCacheTtl subagentPromptCacheTtl alwaysThinkingEnabled
    effortLevel lockedEffortLevel maxEffortLevel modelSettings ultracode autoCompactWindow
    advisorModel fastMode fastModePerSessionOptIn promptSuggestionEnabled emojiCompletionEnabled
    showClearContextOnPlanAccept askUserQuestionTimeout dialogExpiry agent companyAnnouncements
    remote autoUpdatesChannel minimumVersion requiredMinimumVersion requiredMaximumVersion
    downloadsMirrorUrl plansDirectory tui voice channelsEnabled allowedChannelPlugins
    prefersReducedMotion timeFormat timeZone autoMemoryEnabled autoMemoryDirectory
    autoDreamEnabled showThinkingSummaries skipDangerousModePermissionPrompt disableAutoMode
    sshConfigs sshHostCommands claudeMd claudeMdExcludes pluginTrustMessage theme editorMode
    keybindingFlavor vimInsertModeRemaps verbose preferredNotifChannel autoCompactEnabled
    precomputeCompactionEnabled idleCompaction switchModelsOnFlag autoContinueAtUsageLimit
    autoScrollEnabled wheelScrollAccelerationEnabled fileCheckpointingEnabled showTurnDuration
    showMessageTimestamps terminalProgressBarEnabled todoFeatureEnabled teammateMode
    remoteControlAtStartup isolatePeerMachines daemonColdStart crossSessionInbound
    autoUploadSessions inputNeededNotifEnabled agentPushNotifEnabled skipAutoPermissionPrompt
    useAutoModeDuringPlan autoMode disableDeepLinkRegistration voiceEnabled defaultView
    axScreenReader sandbox.failIfUnavailable sandbox.autoAllowBashIfSandboxed
    sandbox.allowUnsandboxedCommands sandbox.network sandbox.filesystem sandbox.credentials
    sandbox.ignoreViolations sandbox.enableWeakerNestedSandbox sandbox.allowNestedUserNamespaces
    sandbox.allowNewRepositories sandbox.enableWeakerNetworkIsolation sandbox.allowAppleEvents
    sandbox.limits sandbox.excludedCommands sandbox.allowManagedExcludedCommandsOnly
    sandbox.ripgrep sandbox.bwrapPath sandbox.socatPath
"""

KNOWN = KnownSettings(
    keys={
        **dict.fromkeys(_APPLIED.split(), applied()),
        "policyHelper": not_modelled(
            FieldSpec(dict), "names a program that computes managed settings", layers=("managed",)
        ),
        "sandbox.enabled": not_modelled(FieldSpec(bool), "can let a command run unasked", any_call),
        **dict.fromkeys(_OTHERS.split(), without_bearing()),
    }
)
