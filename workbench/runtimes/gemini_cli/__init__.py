"""Gemini CLI.

Hooks come from `settings.json` in each layer and from extensions, and add up. An invalid entry is
dropped alone (`loading`). Variables are expanded before the shell sees a command (`environment`).
An event's hooks run in parallel, unless a group asks otherwise. Gemini CLI reads their output
leniently: it merges the raw outputs first, and then reads the merged one (`decoding`). The session
keeps a history, since hooks can see and change each model call. `tools` stands in for its tools.
"""

from collections.abc import Hashable, Sequence

from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import Layer
from workbench.runtimes.common.matchers import match
from workbench.runtimes.gemini_cli import decoding, loading, tables
from workbench.runtimes.gemini_cli.environment import expand_variables
from workbench.runtimes.gemini_cli.session import GeminiSession


class GeminiCli(Runtime):
    name = "gemini-cli"
    title = tables.TITLE
    release = "0.72.0"
    evidence = "recorded"
    trust = (
        "Gemini CLI loads hooks from its settings only in a trusted folder, and a headless run "
        "starts in no other. It warns of a project's new hooks, and runs them anyway."
    )
    trust_options = ("trust_project",)
    path_options = ("plugins",)
    macos_managed_folder = "/Library/Application Support/GeminiCli"
    events = tables.EVENTS
    tools = tables.TOOLS
    mcp_prefix = tables.MCP_PREFIX
    handlers = tables.HANDLERS
    options = tables.OPTIONS
    variables = tables.VARIABLES
    layers = {
        "project": Layer("project", ".gemini/settings.json"),
        "user": Layer("home", ".gemini/settings.json", "~/.gemini/settings.json"),
        "managed": Layer("managed", "settings.json", "/etc/gemini-cli/settings.json"),
    }
    timeout = tables.TIMEOUT_MILLISECONDS / 1000
    timeout_unit = 0.001  # Case: failures/timeout-is-milliseconds-and-fails-open
    shell = ("bash", "-c")
    first_duplicate_wins = True  # Case: several/first-duplicate-stands
    has_permissions = True
    script_folder = ".gemini/hooks"
    # Without the braces Gemini CLI pastes in a quoted path, which breaks inside double quotes if
    # it has a space. Case: environment/braces-keep-the-variable-for-the-shell
    project_anchor = '"${GEMINI_PROJECT_DIR}"'
    differences = (
        "Sessions follow the headless runs that were recorded, except that a scripted user answers "
        "an `ask` and that an untrusted folder loses its hooks, as in a terminal.",
        "Gemini CLI's file tools refuse `.env`, `.git`, `node_modules` and paths outside the "
        "workspace before BeforeTool. So does a conversation here; a single call is refused after "
        "it, so that a guard can be tried.",
        "Policy files, a project's `.env` and extensions' sensitive settings are not read.",
        "The system folder is read whoever owns it; Gemini CLI skips it unless root does.",
        "Variables are expanded in `command` and `env`, and those of a scenario's `env` in "
        "`matcher` and `timeout`; not elsewhere in the settings. Redaction goes by a variable's "
        "name, not by its value.",
        tables.BATCH_DIFFERENCE,
        "A reply is one chunk, so AfterModel fires once for it. `llm_request` lacks the session's "
        "own preamble.",
        "The `tool_response` of `write_file` and `replace` has no diff. The file at "
        "`transcript_path` is empty.",
        "A stop hook that always blocks is obeyed 100 times. Gemini CLI may stop calling the model "
        "sooner, and yet run the hook far more often.",
        "After a timeout the hook's children are killed too; Gemini CLI signals only its shell.",
    )

    session = GeminiSession
    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)
    merge = staticmethod(decoding.merge)

    def matches(self, hook: Hook, subject: str) -> Match:
        # Case: environment/variables-expand-in-matchers-and-timeouts
        matcher = expand_variables(hook.matcher or "", hook.variables).strip()
        if self.events[hook.event].on_tools:
            return match(tables.TOOL_MATCHERS, matcher, [subject])
        return match(tables.OTHER_MATCHERS, matcher, [subject])

    def identity(self, hook: Hook) -> Hashable:
        # Case: several/duplicates-share-name-and-command
        return str(hook.fields.get("name") or ""), hook.action

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        # Case: several/one-sequential-group-serialises-all
        return any(hook.sequential for hook in hooks)


RUNTIME = GeminiCli()
