"""GitHub Copilot CLI."""

import re
from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.engine.stages import HookRun
from workbench.engine.tables import Entry, EventSpec, Layer
from workbench.runtimes.copilot_cli import decoding, loading, schema
from workbench.runtimes.copilot_cli.events import EVENTS
from workbench.runtimes.copilot_cli.session import CopilotSession
from workbench.runtimes.copilot_cli.tools import TOOLS, claude_name


class CopilotCli(Runtime):
    name, title, release, evidence = "copilot-cli", schema.TITLE, schema.RELEASE, "recorded"
    trust = "A project's hooks load once its folder is trusted. Over ACP, files in .github/hooks load even if it is not."
    trust_options = ("trust_project",)
    markers = (
        ".github/hooks/**/*.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
    )
    events, tools, mcp_prefix = EVENTS, TOOLS, ""
    handlers, options, variables = schema.HANDLERS, schema.OPTIONS, schema.VARIABLES
    layers = {
        "project": Layer("project", ".github/hooks/hooks.json"),
        "local": Layer("project", ".github/copilot/settings.local.json", kind="settings"),
        "user": Layer("home", ".copilot/hooks/hooks.json", "~/.copilot/hooks/hooks.json"),
        "managed": Layer(
            "managed", "policy.d/hooks.json", "/etc/github-copilot/policy.d/hooks.json"
        ),
    }
    timeout, timeout_field = schema.TIMEOUT, "timeoutSec"
    shell = ("bash", "-c")
    script_folder, project_anchor = ".github/hooks", '"$COPILOT_PROJECT_DIR"'
    skeleton = {"version": 1}
    differences = (
        "The terminal was not recorded: mode `interactive` follows the manual.",
        "Plugins are not loaded, and nothing checks that policy files belong to root.",
        "Outside ACP, only a few commands that were seen to run unasked count as read-only.",
        "A scripted error of `bash` has exit code 1, unless the command ends in `exit N`.",
        "The diff that permissionRequest gets has no lines of context.",
        "The file at `transcriptPath` is empty. A tool's input is not validated.",
        schema.BATCHES,
        "Subagents run in the foreground, and the workbench waits for notification hooks.",
    )
    has_permissions = True
    session = CopilotSession

    def files(self, setup: Setup) -> list[SettingsFile]:
        return loading.files(setup)

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        return loading.read(sources, setup)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        return Entry(("hooks", event), handler | ({} if matcher is None else {"matcher": matcher}))

    def matches(self, hook: Hook, subject: str) -> Match:
        matcher, event = hook.matcher, EVENTS.get(hook.event)
        claude_rules = bool(event and event.same_as and event.on_tools)
        if not isinstance(matcher, str) or (claude_rules and matcher in ("*", "**")):
            return Match(True, "Its matcher selects everything.")
        name = claude_name(subject) if claude_rules else subject
        if re.fullmatch(r"[\w|-]+", matcher):
            names = {subject, name, "Task" if claude_rules and name == "Agent" else name}
            found = not names.isdisjoint(matcher.split("|"))
            return Match(
                found, f"Its matcher {matcher} {'names' if found else 'does not name'} {name}."
            )
        from workbench.formats.regex import js_error, js_search

        if error := js_error(f"^(?:{matcher})$"):
            return Match(
                False, f"Its matcher {matcher} is not a valid regular expression ({error})."
            )
        found = js_search(f"^(?:{matcher})$", name)
        return Match(
            found,
            f"Its matcher {matcher} {'matches' if found else 'does not match'} the whole of {name}.",
        )

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return True

    def ends_chain(self, event: EventSpec, answer: Answer) -> bool:
        return decoding.ends_chain(event, answer)

    def decode(self, hook: Hook, result: Result) -> Answer:
        return decoding.decode(hook, result)

    def merge(self, event: EventSpec, runs: Sequence[HookRun]) -> Answer:
        return decoding.merge(event, runs)


RUNTIME = CopilotCli()
