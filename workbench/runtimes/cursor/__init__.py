"""Cursor, as its manual describes it. Nothing here was recorded.

A tool call fires the generic preToolUse, and then an event for its kind of tool, such as
beforeShellExecution. Every selected hook runs. A hook that fails lets the call go ahead, unless it
has `failClosed`. Cursor also reads Claude Code's settings, and maps their events to its own.
"""

from collections.abc import Sequence
from typing import Any

from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import Entry, Layer
from workbench.runtimes.common.matchers import match
from workbench.runtimes.cursor import decoding, loading, tables
from workbench.runtimes.cursor.session import CursorSession


class Cursor(Runtime):
    name = "cursor"
    title = tables.TITLE
    release = "manual of 2026-09-16"
    evidence = "documented"
    trust = "A project's hooks run only in a trusted workspace."
    trust_options = ("workspace_trusted",)
    events = tables.EVENTS
    tools = tables.TOOLS
    mcp_prefix = tables.MCP_PREFIX
    handlers = tables.HANDLERS
    options = tables.OPTIONS
    variables = tables.VARIABLES
    layers = {
        "project": Layer("project", ".cursor/hooks.json"),
        "user": Layer("home", ".cursor/hooks.json", "~/.cursor/hooks.json"),
        "managed": Layer("managed", "hooks.json", "/etc/cursor/hooks.json"),
    }
    macos_managed_folder = "/Library/Application Support/Cursor"
    timeout = tables.TIMEOUT
    script_folder = ".cursor/hooks"
    project_anchor = '"$CURSOR_PROJECT_DIR"'
    skeleton = {"version": 1}
    differences = (
        "Cursor was never recorded. "
        "Every rule comes from its manual, which leaves the following open.",
        "Hooks run one at a time under /bin/sh, for 60 seconds by default. Duplicates all run.",
        "Matchers are searches, also on tools' names. An invalid one selects nothing.",
        "An invalid file is dropped whole, and an invalid entry alone.",
        "preToolUse fires before a call's specific event, which is left out after a denial.",
        "A follow-up does not fire beforeSubmitPrompt, "
        "and a new prompt does not reset `loop_count`.",
        "Claude Code's hooks get Cursor's payloads, and start in the project.",
        "Only the input of Shell is documented. "
        "`Edit` is the workbench's name for a Write that replaces text.",
        "A scripted error is a failure, also for Shell. "
        "beforeReadFile gets no content from outside the project.",
        "Cursor's own approval prompts, team hooks, plugins and cloud agents are not imitated.",
        "The workbench waits for sessionStart and sessionEnd.",
        "A hook added to the bench starts in the project, whatever its layer.",
    )
    session = CursorSession

    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)
    merge = staticmethod(decoding.merge)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        fields = dict(handler)
        if fields.get("type") == "command":  # the default
            del fields["type"]
        if matcher is not None:
            fields["matcher"] = matcher
        return Entry(("hooks", event), fields)

    def matches(self, hook: Hook, subject: str) -> Match:
        names = [subject]
        if hook.source.kind == "claude":
            # Case: claude-code/tool-names-are-mapped
            if subject in tables.UNSUPPORTED_CLAUDE_TOOLS:
                return Match(False, f"Cursor runs none of Claude Code's hooks for {subject}.")
            if subject in tables.CLAUDE_TOOLS:
                names.append(tables.CLAUDE_TOOLS[subject])
        return match(tables.MATCHERS, hook.matcher, names)

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return True


RUNTIME = Cursor()
