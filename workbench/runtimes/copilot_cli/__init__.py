"""GitHub Copilot CLI.

Every event has two spellings: its own in camelCase, and Claude Code's in PascalCase. The spelling
picks the payload, the matcher rules and the replies (`spelling`). Hooks of both run as one list,
one at a time. Before a tool, a command hook that fails denies the call, unless it timed out.
`permissions` says which calls then need the user's approval.
"""

import re
from collections.abc import Sequence
from typing import Any

from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import Entry, Layer
from workbench.runtimes.common.matchers import match
from workbench.runtimes.copilot_cli import decoding, loading, tables
from workbench.runtimes.copilot_cli.session import CopilotSession
from workbench.runtimes.copilot_cli.spelling import claude_tool


class CopilotCli(Runtime):
    name = "copilot-cli"
    title = tables.TITLE
    release = tables.RELEASE
    evidence = "recorded"
    trust = (
        "A project's hooks load once its folder is trusted. "
        "Over ACP, files in .github/hooks load even if it is not."
    )
    trust_options = ("trust_project",)
    path_options = ("plugins",)
    config_variables = ("COPILOT_HOME",)
    events = tables.EVENTS
    tools = tables.TOOLS
    mcp_prefix = ""
    handlers = tables.HANDLERS
    options = tables.OPTIONS
    variables = tables.VARIABLES
    layers = {
        "project": Layer("project", ".github/hooks/hooks.json"),
        "local": Layer("project", ".github/copilot/settings.local.json", kind="settings"),
        "user": Layer("home", ".copilot/hooks/hooks.json", "~/.copilot/hooks/hooks.json"),
        "managed": Layer(
            "managed", "policy.d/hooks.json", "/etc/github-copilot/policy.d/hooks.json"
        ),
    }
    timeout = tables.TIMEOUT
    timeout_field = "timeoutSec"
    shell = ("bash", "-c")
    script_folder = ".github/hooks"
    project_anchor = '"$COPILOT_PROJECT_DIR"'
    skeleton = {"version": 1}
    differences = (
        "The terminal was not recorded: mode `interactive` follows the manual.",
        "Of a plugin, only the hooks are read. Nothing checks that policy files belong to root.",
        "Outside ACP, only a few commands that were seen to run unasked count as read-only.",
        "A scripted error of `bash` has exit code 1, unless the command ends in `exit N`.",
        "The diff that permissionRequest gets has no lines of context.",
        "The file at `transcriptPath` is empty. A tool's input is not validated.",
        tables.BATCH_DIFFERENCE,
        "Subagents run in the foreground, and the workbench waits for notification hooks.",
    )
    has_permissions = True
    session = CopilotSession

    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)
    ends_chain = staticmethod(decoding.ends_chain)
    merge = staticmethod(decoding.merge)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        fields = dict(handler)
        if matcher is not None:
            fields["matcher"] = matcher
        return Entry(("hooks", event), fields)

    def matches(self, hook: Hook, subject: str) -> Match:
        matcher = hook.matcher if isinstance(hook.matcher, str) else None
        event = tables.EVENTS.get(hook.event)
        if event is None or not (event.same_as and event.on_tools):
            return match(tables.MATCHERS, matcher, [subject])

        # A regular expression sees only Claude Code's name for the tool. A list may use either.
        # Case: matchers/pascal-case-event-knows-claude-names
        names = [claude_tool(subject)]
        if matcher and re.fullmatch(tables.NAME_LIST, matcher):
            names.append(subject)
            if names[0] == "Agent":
                names.append("Task")
        return match(tables.CLAUDE_MATCHERS, matcher, names)

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return True


RUNTIME = CopilotCli()
