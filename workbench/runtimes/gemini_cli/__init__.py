"""Gemini CLI.

Hooks come from `settings.json` in each layer and from extensions, and add up. An invalid entry is
dropped alone (`loading`). Variables are expanded before the shell sees a command (`environment`).
An event's hooks run in parallel, unless a group asks otherwise. Gemini CLI reads their output
leniently: it merges the raw outputs first, and then reads the merged one (`decoding`). The session
keeps a history, since hooks can see and change each model call. `tools` stands in for its tools.
After BeforeTool its policy engine judges the call (`permissions`), in the mode of `starting`.
"""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, cast

from workbench.engine.runtime import Match, Runtime, Standpoint
from workbench.engine.settings import Hook, Settings, Setup
from workbench.engine.tables import Layer
from workbench.runtimes.common.matchers import match
from workbench.runtimes.gemini_cli import decoding, loading, tables
from workbench.runtimes.gemini_cli.environment import expand_variables
from workbench.runtimes.gemini_cli.known import KNOWN
from workbench.runtimes.gemini_cli.permissions import authoring
from workbench.runtimes.gemini_cli.session import GeminiSession

if TYPE_CHECKING:
    from workbench.engine.rules.book import Rulebook

_ADDED_RULES = f"{tables.POLICIES}/workbench.toml"


class GeminiCli(Runtime):
    name = "gemini-cli"
    title = tables.TITLE
    program = "gemini"
    release = tables.RELEASE
    evidence = "recorded"
    trust = (
        "Gemini CLI loads hooks from its settings only in a trusted folder, and a headless run "
        "starts in no other. It warns of a project's new hooks, and runs them anyway."
    )
    trust_options = ("trust_project",)
    trust_from_home = {"trust_project": None}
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
    rule_files = {
        "user": Layer("home", _ADDED_RULES, f"~/{_ADDED_RULES}", tables.POLICY),
        "managed": Layer(
            "managed",
            "policies/workbench.toml",
            "/etc/gemini-cli/policies/workbench.toml",
            tables.POLICY,
        ),
    }
    rule_example = "run_shell_command(git push)"
    rule_forms = {"prefix": "run_shell_command({})"}
    known = KNOWN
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
        "Where a headless run would hang on a hook's `ask`, a scripted user answers. Where it "
        "would not start, in an untrusted folder, the session goes on as in a terminal.",
        'The scripted user says yes once, or no; never "Allow for this session".',
        "In a terminal SessionStart's context is a message of its own, and `/quit` fires "
        "SessionEnd three times. Here both are as in a headless run.",
        "Gemini CLI's file tools refuse `.env`, `.git`, `node_modules` and paths outside the "
        "workspace before BeforeTool. So does a conversation here; a single call is refused after "
        "it, so that a guard can be tried.",
        "Any MCP tool is taken to exist. A subagent's own calls are not imitated, so a rule with "
        "`subagent` matches nothing.",
        "An edit whose `old_string` is not in the file fails without a question. Here it is "
        "asked about.",
        "Variables from a `.env` file, and extensions' sensitive settings, do not reach hooks. "
        "Controls that an organisation sets on its accounts, and an IDE's trust, are not seen.",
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
        "`model.maxSessionTurns` and loop detection end no session here.",
        "After a timeout the hook's children are killed too; Gemini CLI signals only its shell.",
    )

    session = GeminiSession
    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)
    merge = staticmethod(decoding.merge)
    rule_source = staticmethod(authoring.rule_source)

    def start_mode(self, settings: Settings, setup: Setup) -> str:
        return cast(loading.GeminiSettings, settings).mode

    def headless_options(self, settings: Settings, setup: Setup) -> dict[str, Any]:
        own = cast(loading.GeminiSettings, settings)
        return {"mode": own.interface, "approval_mode": own.mode, "trust_project": own.trusted}

    def rulebook(self, standpoint: Standpoint) -> "Rulebook":
        from workbench.runtimes.gemini_cli.permissions.rulebook import GeminiRulebook

        return GeminiRulebook(standpoint)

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
