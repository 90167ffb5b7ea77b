"""Copilot CLI's entry fields, options and variables."""

from workbench.formats.schema import FieldSpec

TITLE = "Copilot CLI"
RELEASE = "1.0.102"
TIMEOUT = 30.0
BATCHES = "Here the calls of one reply go one at a time; Copilot CLI fires all their preToolUse hooks first."

_TIMEOUTS = {
    "timeoutSec": FieldSpec(float, "Seconds before it is cut off, which never denies.", 30),
    "timeout": FieldSpec(float, "The same; timeoutSec wins."),
}

HANDLERS = {
    "command": {
        "command": FieldSpec(str, "A shell command, for any system."),
        "bash": FieldSpec(str, "A shell command for Linux and macOS; it wins over command."),
        "powershell": FieldSpec(str, "A command for Windows; ignored elsewhere."),
        "exec": FieldSpec(str, "A program to start without a shell, in place of those three."),
        "args": FieldSpec(list, "The arguments for exec."),
        "cwd": FieldSpec(str, "Where it starts, from the project."),
        "env": FieldSpec(dict, "More variables. Their values are not expanded."),
        **_TIMEOUTS,
    },
    "http": {
        "url": FieldSpec(
            str,
            "Where to POST: https, or loopback with COPILOT_HOOK_ALLOW_LOCALHOST=1.",
            required=True,
        ),
        "headers": FieldSpec(dict, "More headers."),
        "allowedEnvVars": FieldSpec(list, "The variables that headers may use."),
        **_TIMEOUTS,
    },
    "prompt": {
        "prompt": FieldSpec(
            str,
            "Text that the terminal submits as the user's first prompt. No model judges it.",
            required=True,
            events=("sessionStart", "SessionStart"),
        ),
    },
}

OPTIONS = {
    "mode": FieldSpec(
        str,
        "acp: an editor drives it, and can ask the user. prompt: --prompt, with no user. "
        "interactive: the terminal, which was not recorded.",
        "acp",
        ("acp", "prompt", "interactive"),
    ),
    "allow_all": FieldSpec(bool, "--allow-all: the user is not asked for permission.", True),
    "trust_project": FieldSpec(bool, "The project is among the trusted folders.", True),
}

VARIABLES = {
    "COPILOT_PROJECT_DIR": "The project's path.",
    "CLAUDE_PROJECT_DIR": "The same.",
    "COPILOT_HOOK_DIR": "The folder of the hook's file; not set for a hook in a settings file.",
    "COPILOT_CLI": "Always 1.",
    "COPILOT_CLI_BINARY_VERSION": "The release.",
}
