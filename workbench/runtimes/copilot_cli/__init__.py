"""GitHub Copilot CLI.

Every event has two spellings: its own in camelCase, and Claude Code's in PascalCase. The spelling
picks the payload, the matcher rules and the replies (`spelling`). Hooks of both run as one list,
one at a time. Before a tool, a command hook that fails denies the call, unless it timed out.

The permission stage (`permissions`) follows the hooks. It holds a call's `requests` against the
`rules` that `rule_loading` gathers, in one of the `modes`, and by how it reads `commands`. `known`
lists every key, and `unmodelled` finds what makes a verdict unknown.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from workbench.engine.runtime import Match, Runtime, Standpoint
from workbench.engine.settings import Hook, Settings, Setup
from workbench.engine.tables import Entry, Layer
from workbench.errors import WorkbenchError
from workbench.runtimes.common.matchers import match
from workbench.runtimes.copilot_cli import decoding, loading, tables
from workbench.runtimes.copilot_cli.known import KNOWN
from workbench.runtimes.copilot_cli.session import CopilotSession
from workbench.runtimes.copilot_cli.settings import CopilotSettings, has_allow_all_flag, interface
from workbench.runtimes.copilot_cli.spelling import claude_tool

if TYPE_CHECKING:
    from workbench.engine.rules.book import Rulebook


class CopilotCli(Runtime):
    name = "copilot-cli"
    title = tables.TITLE
    program = "copilot"
    release = tables.RELEASE
    evidence = "recorded"
    trust = (
        "A project's hooks load once its folder is trusted. "
        "Over ACP, files in .github/hooks load even if it is not."
    )
    trust_options = ("trust_project",)
    trust_from_home = {"trust_project": None}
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
    known = KNOWN
    timeout = tables.TIMEOUT
    timeout_field = "timeoutSec"
    shell = ("bash", "-c")
    script_folder = ".github/hooks"
    project_anchor = '"$COPILOT_PROJECT_DIR"'
    skeleton = {"version": 1}
    differences = (
        "Of a plugin, only the hooks are read. Nothing checks that policy files belong to root.",
        "Managed settings that come from GitHub's servers are not read, and nothing checks that "
        "managed-settings.json belongs to root.",
        "MCP servers are not asked for their tools' annotations. Copilot CLI runs a tool unasked "
        "that its server marks as read-only.",
        "`web_fetch` follows the rules for URLs in commands, and `powershell` those for `bash`. "
        "Neither could be recorded.",
        "A file tool's path is taken to be usable. Copilot CLI fails a `create` in a missing "
        "folder, or an `edit` of a missing file, before it asks.",
        "A call that needs several approvals, as of a path and then of the tool, has one question.",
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

    def start_mode(self, settings: Settings, setup: Setup) -> str:
        return cast(CopilotSettings, settings).mode.name

    def headless_options(self, settings: Settings, setup: Setup) -> dict[str, Any]:
        return {
            "mode": interface(setup),
            "allow_all": has_allow_all_flag(setup),
            "trust_project": cast(CopilotSettings, settings).is_trusted,
        }

    def rule_source(self, behavior: str, rule: str) -> str:
        raise WorkbenchError(
            f"{self.title} reads no permission rules from a project, so none can be added. Its "
            'flags are options, such as deny_tool=["shell(git push)"] and allow_tool. '
            "An administrator's rules are read from managed-settings.json in the managed folder."
        )

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        fields = dict(handler)
        if matcher is not None:
            fields["matcher"] = matcher
        return Entry(("hooks", event), fields)

    def rulebook(self, standpoint: Standpoint) -> "Rulebook":
        from workbench.runtimes.copilot_cli.rulebook import CopilotRulebook

        return CopilotRulebook(standpoint)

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
