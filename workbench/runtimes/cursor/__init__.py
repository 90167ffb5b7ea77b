"""Cursor, from the hook engine in its SDK and from its manual. Nothing here was recorded.

A tool call fires the generic preToolUse, and then an event for its kind of tool, such as
beforeShellExecution. Every selected hook runs. A hook that fails lets the call go ahead, unless it
has `failClosed`. Cursor also reads Claude Code's settings, and maps their events to its own.
"""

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
    release = "SDK 1.5.3"
    evidence = "source"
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
    payload_as_heredoc = True
    skeleton = {"version": 1}
    differences = (
        "Cursor was never recorded. The rules come from reading its SDK, and from its manual "
        "where the SDK leaves a step to Cursor's servers. The IDE and the CLI may differ.",
        "Hooks run under /bin/sh, and get the payload on stdin as in the SDK. Cursor CLI is "
        "reported to append it as a here-document: try that with the option `heredoc_payload`.",
        "Context over the limit is dropped. The SDK also blocks the call if a preToolUse hook has "
        "`failClosed`, which is not imitated.",
        "preToolUse fires before a call's specific event, which is left out after a denial.",
        "A follow-up does not fire beforeSubmitPrompt, "
        "and a new prompt does not reset `loop_count`.",
        "The inputs of tools other than Shell are the workbench's own. "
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
        return match(tables.MATCHERS, loading.matcher_of(hook), [subject])


RUNTIME = Cursor()
