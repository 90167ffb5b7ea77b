"""The fields of Claude Code's handlers and settings, and its start-up options."""

from workbench.formats.schema import FieldSpec
from workbench.runtimes.claude_code.events import FAILS_CLOSED, FILTERED

MODES = ("default", "acceptEdits", "plan", "dontAsk", "bypassPermissions", "auto")

_EVERY = {
    "if": FieldSpec(
        str,
        "One permission rule, such as Bash(git *); the hook starts only for calls that match it.",
        events=FILTERED,
    ),
    "timeout": FieldSpec(float, "Seconds, above 0."),
    "statusMessage": FieldSpec(str, "Shown while it runs."),
    "once": FieldSpec(bool, "In a skill, removes the hook after its first success."),
    "onFailure": FieldSpec(
        str,
        "Whether a crash or a timeout blocks.",
        "continue",
        ("continue", "block"),
        events=FAILS_CLOSED,
    ),
}
_JUDGED = {
    "prompt": FieldSpec(
        str, "The question for the model; $ARGUMENTS stands for the payload.", required=True
    ),
    "model": FieldSpec(str, "The model to ask."),
}

HANDLERS = {
    "command": {
        "command": FieldSpec(
            str, "A command line for /bin/sh; with args, a program.", required=True
        ),
        "args": FieldSpec(list, "Arguments; the program is then started with no shell."),
        "shell": FieldSpec(str, "bash still means /bin/sh.", "bash", ("bash", "powershell")),
        "async": FieldSpec(bool, "Runs in the background, and cannot block.", False),
        "asyncRewake": FieldSpec(bool, "As async; exit 2 also wakes an idle session.", False),
        **_EVERY,
    },
    "http": {
        "url": FieldSpec(str, "Where the payload is posted.", required=True),
        "headers": FieldSpec(
            dict, "Headers, in which $NAME is filled in if allowedEnvVars lists it."
        ),
        "allowedEnvVars": FieldSpec(list, "The variables that headers may use."),
        **_EVERY,
    },
    "mcp_tool": {
        "server": FieldSpec(str, "A server of .mcp.json.", required=True),
        "tool": FieldSpec(str, "Its tool.", required=True),
        "input": FieldSpec(dict, "The arguments, in which ${a.b} comes from the payload."),
        **_EVERY,
    },
    "prompt": {
        **_JUDGED,
        "continueOnBlock": FieldSpec(
            bool, "After a refusal the model gets the reason and goes on.", False
        ),
        **_EVERY,
    },
    "agent": _JUDGED | _EVERY,
}

GROUP = {
    "matcher": FieldSpec(str, 'It is text, such as "Edit|Write".'),
    "hooks": FieldSpec(
        list, '[{"type": "command", "command": "..."}] around the handler.', required=True
    ),
}

_SETTING_KINDS = {
    str: "$schema agent apiKeyHelper awsAuthRefresh awsCredentialExport language model otelHeadersHelper "
    "outputStyle plansDirectory",
    bool: "allowManagedHooksOnly allowManagedPermissionRulesOnly alwaysThinkingEnabled autoMemoryEnabled "
    "disableAllHooks enableAllProjectMcpServers includeCoAuthoredBy includeGitInstructions respectGitignore "
    "spinnerTipsEnabled",
    float: "cleanupPeriodDays",
    list: "allowedHttpHookUrls availableModels companyAnnouncements disabledMcpjsonServers enabledMcpjsonServers "
    "httpHookAllowedEnvVars",
    dict: "attribution enabledPlugins env permissions sandbox statusLine",
}
SETTINGS = {
    key: FieldSpec(kind, "") for kind, keys in _SETTING_KINDS.items() for key in keys.split()
}
"""Known keys, whose wrong type voids the file."""

PERMISSIONS = {
    key: FieldSpec(list, "") for key in ("allow", "ask", "deny", "additionalDirectories")
}
PERMISSIONS["defaultMode"] = FieldSpec(
    str, "It names a permission mode.", choices=(*MODES, "manual")
)

OPTIONS = {
    "permission_mode": FieldSpec(
        str, "--permission-mode; unset, the settings' defaultMode.", None, MODES
    ),
    "plugins": FieldSpec(list, "Folders, each a --plugin-dir."),
    "settings": FieldSpec(dict, "An object, as --settings."),
    "agent": FieldSpec(str, "--agent NAME."),
    "setup": FieldSpec(
        str, "The flag of that name, which fires Setup.", None, ("init", "maintenance")
    ),
    "bare": FieldSpec(bool, "--bare: no hooks load (documented).", False),
    "interactive": FieldSpec(
        bool, "A terminal session: no hooks before trust, and no defer (documented).", False
    ),
    "trusted": FieldSpec(bool, "Whether the folder is trusted; unset, ~/.claude.json says."),
    "answer_after": FieldSpec(
        float, "Seconds before the scripted user answers a permission prompt.", 2
    ),
    "api_status": FieldSpec(int, "Every model call fails with this HTTP status."),
}

VARIABLES = {
    "CLAUDE_PROJECT_DIR": "the project's folder",
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ID": "the session's id",
    "CLAUDE_ENV_FILE": "a file whose exports reach Bash calls; for SessionStart, Setup, CwdChanged and FileChanged",
    "CLAUDE_PLUGIN_ROOT": "a plugin's folder; for its own hooks only",
    "CLAUDE_PLUGIN_DATA": "a plugin's data folder; for its own hooks only",
}
