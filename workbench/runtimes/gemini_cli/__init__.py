"""Gemini CLI."""

from collections.abc import Hashable, Sequence

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.engine.stages import HookRun
from workbench.engine.tables import EventSpec, Layer
from workbench.runtimes.gemini_cli import decoding, loading, tables
from workbench.runtimes.gemini_cli.environment import expanded
from workbench.runtimes.gemini_cli.session import GeminiSession


class GeminiCli(Runtime):
    name, title, release, evidence = "gemini-cli", tables.TITLE, "0.72.0", "recorded"
    trust = (
        "Gemini CLI loads hooks from its settings only in a trusted folder, and a headless run starts in no other. "
        "It warns of a project's new hooks, and runs them anyway."
    )
    trust_options = ("trust_project",)
    markers = (".gemini/settings.json",)
    events, tools, mcp_prefix = tables.EVENTS, tables.TOOLS, "mcp_"
    handlers, options, variables = tables.HANDLERS, tables.OPTIONS, tables.VARIABLES
    layers = {
        "project": Layer("project", ".gemini/settings.json"),
        "user": Layer("home", ".gemini/settings.json", "~/.gemini/settings.json"),
        "managed": Layer("managed", "settings.json", "/etc/gemini-cli/settings.json"),
    }
    timeout, timeout_unit = 60.0, 0.001
    shell = ("bash", "-c")
    # Without the braces Gemini CLI pastes in a quoted path, which breaks inside double quotes if it has a space.
    script_folder, project_anchor = ".gemini/hooks", '"${GEMINI_PROJECT_DIR}"'
    differences = (
        "Sessions follow the headless runs that were recorded, except that a scripted user answers an `ask` and "
        "that an untrusted folder loses its hooks, as in a terminal.",
        "Gemini CLI's file tools refuse `.env`, `.git`, `node_modules` and paths outside the workspace before "
        "BeforeTool. So does a conversation here; a lone call is refused after it, so that a guard can be tried.",
        "Policy files, `.env` files and the switching off of extensions are not read.",
        "The system folder is read whoever owns it; Gemini CLI skips it unless root does.",
        "Variables are expanded in `command` and `env`, and those of a scenario's `env` in `matcher` and `timeout`; "
        "not elsewhere in the settings. Redaction goes by a variable's name, not by its value.",
        tables.BATCHES,
        "A reply is one chunk, so AfterModel fires once for it. `llm_request` lacks the session's own preamble.",
        "The `tool_response` of `write_file` and `replace` has no diff. The file at `transcript_path` is empty.",
        "After a timeout the hook's children are killed too; Gemini CLI signals only its shell.",
    )
    first_duplicate_wins = True
    has_permissions = True
    session = GeminiSession

    def files(self, setup: Setup) -> list[SettingsFile]:
        return loading.files(setup)

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        return loading.read(sources, setup)

    def matches(self, hook: Hook, subject: str) -> Match:
        matcher = expanded(hook.matcher or "", hook.variables).strip()
        if matcher in ("", "*"):
            return Match(True, "Its matcher selects everything.")
        from workbench.formats.regex import js_error, js_search

        if not self.events[hook.event].on_tools:
            plain = f"is compared as plain text on {hook.event}"
        elif error := js_error(matcher):
            plain = f"is not a valid regular expression ({error})"
        else:
            found = js_search(matcher, subject)
            where = f"{'found' if found else 'not found'} in {subject}"
            return Match(found, f"Its matcher {matcher}, a regular expression, is {where}.")
        equal = matcher == subject
        return Match(
            equal,
            f"Its matcher {matcher} {plain}, and {'equals' if equal else 'does not equal'} {subject}.",
        )

    def identity(self, hook: Hook) -> Hashable:
        return str(hook.fields.get("name") or ""), hook.action

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return any(hook.sequential for hook in hooks)

    def decode(self, hook: Hook, result: Result) -> Answer:
        return decoding.decode(hook, result)

    def merge(self, event: EventSpec, runs: Sequence[HookRun]) -> Answer:
        return decoding.merge(event, runs)


RUNTIME = GeminiCli()
