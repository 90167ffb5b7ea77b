"""Cursor."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.engine.stages import HookRun
from workbench.engine.tables import Entry, EventSpec, Layer
from workbench.runtimes.cursor import decoding, loading, tables
from workbench.runtimes.cursor.session import CursorSession


class Cursor(Runtime):
    name, title, release, evidence = "cursor", tables.TITLE, "manual of 2026-09-16", "documented"
    trust = "A project's hooks run only in a trusted workspace."
    trust_options = ("workspace_trusted",)
    markers = (".cursor/hooks.json",)
    events, tools, mcp_prefix = tables.EVENTS, tables.TOOLS, tables.MCP
    handlers, options, variables = tables.HANDLERS, tables.OPTIONS, tables.VARIABLES
    layers = {
        "project": Layer("project", ".cursor/hooks.json"),
        "user": Layer("home", ".cursor/hooks.json", "~/.cursor/hooks.json"),
        "managed": Layer("managed", "hooks.json", "/etc/cursor/hooks.json"),
    }
    timeout = tables.TIMEOUT
    script_folder, project_anchor = ".cursor/hooks", '"$CURSOR_PROJECT_DIR"'
    skeleton = {"version": 1}
    differences = (
        "Cursor was never recorded. Every rule comes from its manual, which leaves the following open.",
        "Hooks run one at a time under /bin/sh, for 60 seconds by default. Duplicates all run.",
        "Matchers are searches, also on tools' names. An invalid one selects nothing.",
        "An invalid file is dropped whole, and an invalid entry alone.",
        "preToolUse fires before a call's specific event, which is left out after a denial.",
        "A follow-up does not fire beforeSubmitPrompt, and a new prompt does not reset `loop_count`.",
        "Claude Code's hooks get Cursor's payloads, and start in the project.",
        "Only the input of Shell is documented. `Edit` is the workbench's name for a Write that replaces text.",
        "A scripted error is a failure, also for Shell. beforeReadFile gets no content from outside the project.",
        "Cursor's own approval prompts, team hooks, plugins and cloud agents are not imitated.",
        "The workbench waits for sessionStart and sessionEnd.",
        "A hook added to the bench starts in the project, whatever its layer.",
    )
    session = CursorSession

    def files(self, setup: Setup) -> list[SettingsFile]:
        return loading.files(setup)

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        return loading.read(sources, setup)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        fields = {
            key: value for key, value in handler.items() if (key, value) != ("type", "command")
        }
        return Entry(("hooks", event), fields | ({} if matcher is None else {"matcher": matcher}))

    def matches(self, hook: Hook, subject: str) -> Match:
        matcher, claude = hook.matcher, hook.source.kind == "claude"
        if claude and subject in tables.UNSUPPORTED_TOOLS:
            return Match(False, f"Cursor runs none of Claude Code's hooks for {subject}.")
        if matcher in (None, "", "*"):
            return Match(True, "Its matcher selects everything.")
        from workbench.formats.regex import js_error, js_search

        if error := js_error(matcher):
            return Match(
                False, f"Its matcher {matcher} is not a valid regular expression ({error})."
            )
        alias = tables.CLAUDE_TOOLS.get(subject) if claude else None
        found = any(js_search(matcher, name) for name in (subject, alias) if name is not None)
        return Match(
            found, f"Its matcher {matcher} is {'' if found else 'not '}found in {subject}."
        )

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return True

    def decode(self, hook: Hook, result: Result) -> Answer:
        return decoding.decode(hook, result)

    def merge(self, event: EventSpec, runs: Sequence[HookRun]) -> Answer:
        return decoding.merge(event, runs)


RUNTIME = Cursor()
