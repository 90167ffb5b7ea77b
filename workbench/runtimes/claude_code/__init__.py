"""Claude Code.

Settings from every layer add up. An event's hooks run in parallel, and the strongest decision
stands. For a tool call that decision then goes to the permission system, which can overrule it.

    tables          events, the fields of handlers, settings and output, and start-up options
    known           every settings key and file, with `variables`, `shapes` and `reach`
    loading         which files are read, and how the layers add up
      validity      what a bad value costs
      switches      what settings and variables switch off
      documents     the hooks and rules of one file, and what is dropped of them
      places        the folders, which depend on where the session starts
      installed     which plugins there are, and why one is off
      plugins       what a plugin brings
      mods          which events a plugin's JavaScript handles
      servers       MCP servers
      modes         the mode in which a session starts; `models` says which have auto mode
    session         what happens at each moment of a conversation and of a tool call
      availability  the tools, skills and agents that the model does not have
      conditions    a handler's `if`
      launching     how each type of handler is started
      tools         the built-in tools' input, and stand-ins for their results
      monitor       what hooks for Bash get of the Monitor tool
      model_texts   what the model gets of a hook's new output or long context
      permissions   whether a call runs, is asked about or is blocked
      classifier    auto mode's scripted classifier
      handback      how a subagent ends in auto mode
      instructions  CLAUDE.md and `@file` mentions
      transcript    the file at `transcript_path`
    rulebook        the permissions without a session, for near misses and for `check`
    decoding        what an exit code and stdout mean, and how several answers merge

A comment that names a case points to a recording under tests/conformance/cases/claude-code/.
"""

import json
from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, Any, cast

from workbench.engine.runtime import Match, Runtime, Standpoint
from workbench.engine.settings import Hook, NeverMatches, Settings, Setup
from workbench.engine.tables import Entry
from workbench.runtimes.claude_code import conditions, decoding, loading, monitor, servers, tables
from workbench.runtimes.claude_code.known import KNOWN
from workbench.runtimes.claude_code.session import ClaudeSession
from workbench.runtimes.claude_code.tools import FORMER_NAMES, TOOLS
from workbench.runtimes.common import matchers

if TYPE_CHECKING:
    from workbench.engine.rules.book import Rulebook

# Handlers that agree in these fields are duplicates, whatever their timeouts.
# Case: handlers/commands-that-differ-in-text-args-or-if-all-run
_IDENTIFYING_FIELDS = ("command", "args", "url", "server", "tool", "input", "prompt", "if")


class ClaudeCode(Runtime):
    name = "claude-code"
    title = tables.TITLE
    program = "claude"
    release = tables.RELEASE
    evidence = "recorded"
    trust = (
        "An interactive session asks you to trust the folder before any hook runs. A headless run "
        "asks nothing and runs them, but ignores the project's allow rules until the folder is "
        "trusted."
    )
    trust_options = ("trusted",)
    trust_from_home = {"trusted": None}
    path_options = ("plugins",)
    config_variables = ("CLAUDE_CONFIG_DIR",)
    macos_managed_folder = "/Library/Application Support/ClaudeCode"
    events = tables.EVENTS
    tools = TOOLS
    mcp_prefix = "mcp__"
    handlers = tables.HANDLERS
    options = tables.OPTIONS
    settings_keys = {(): ("hooks", "permissions"), ("permissions",): ("allow", "ask", "deny")}
    known = KNOWN
    option_settings = {"permission_mode": ("permissions", "defaultMode")}
    variables = tables.VARIABLES
    layers = tables.LAYERS
    rule_forms = {
        "command": "Bash({})",
        "prefix": "Bash({} *)",
        "folder": "Bash({}*)",
        "domain": "WebFetch(domain:{})",
        "tool": "{}",
    }
    timeout = tables.TIMEOUT
    runs_in_cwd = True
    follows_cd = True  # Case: handlers/working-folder-follows-cd
    transcript_turn_key = "message"
    script_folder = ".claude/hooks"
    project_anchor = '"$CLAUDE_PROJECT_DIR"'
    differences = (
        "A bench starts in auto mode, as a terminal session does, unless settings name another "
        "mode, disable it or choose a model older than 4.6. An account or a provider that lacks "
        "auto mode is not seen: set the option `permission_mode` to `default` for those.",
        "Auto mode's classifier is a model, whose answer cannot be foreseen. Here a step's "
        "`answer` scripts it, and the rules in prose under `autoMode` are not read.",
        "Which allow rules auto mode sets aside as too broad was found by trying them, and is an "
        "approximation beyond the recorded ones.",
        "File watchers, worktrees, task lists, elicitation and a skill's own shell commands are "
        "not imitated: fire their events with `event(...)`.",
        "Settings are read once for a conversation; Claude Code also applies edits while it runs.",
        "Instruction files are loaded at the start and after a compaction, not when a read enters "
        "their scope.",
        "Plugins are read as they are on disk: none is installed or updated, and version ranges "
        "and sensitive options are not applied.",
        "Only stdio MCP servers are called. One starts at its first call, not with the session.",
        "`.mcp.json` and instruction files are looked for up to the repository's root, and below "
        "the home folder; Claude Code also looks above them. In the sandbox, instruction files "
        "above the start folder may be hidden.",
        "A skill that is not on disk is taken to exist and to need no permission, since Claude "
        "Code has skills of its own. One with `context: fork` starts no subagent here.",
        "Mods, Claude Code's own sandbox, `policyHelper` and a Mac's managed profile are not "
        "modelled. A verdict that one of them could change is `unknown`, and `verify` settles it.",
        "If an ask rule covers an Agent call and a deny rule its type, Claude Code can ask before "
        "it refuses. Here nobody is asked.",
        "Subagents run one at a time and in the foreground. An `agent` hook's model gets no tools.",
        "An interrupt inside a subagent makes its Agent call fail; here that call counts as run.",
        "The transcript holds prompts, calls, results and replies. The real one has more, a "
        "blocked prompt included.",
        "The list of read-only commands and of their harmless options is an approximation beyond "
        "the recorded ones.",
        "Claude Code asks, where the workbench allows, when a command with `$HOME` is one of "
        "several and only an exact allow rule covers it. It can also ask for `xargs -I` after a "
        "`cd` under a Read deny rule.",
        "In acceptEdits mode, Claude Code asks, where the workbench allows, for a redirection with "
        "a comment after it. It can also ask for `nohup … > log &` under a bare `Bash` rule.",
        "A shell command that reads through a link from outside into the project can run unasked, "
        "where the workbench asks. In plan mode, the two can differ on which commands of Monitor "
        "or of a loop reach the user.",
        "A background hook that takes under half a second is always in time for the next model "
        "call.",
    )
    has_permissions = True
    session = ClaudeSession

    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)
    merge = staticmethod(decoding.merge)

    def start_mode(self, settings: Settings, setup: Setup) -> str:
        return cast(loading.ClaudeSettings, settings).start(setup).mode

    def headless_options(self, settings: Settings, setup: Setup) -> dict[str, Any]:
        options: dict[str, Any] = {"trusted": cast(loading.ClaudeSettings, settings).trusted}
        if self.start_mode(settings, setup) == "auto":  # left alone, a headless run is in Manual
            options["permission_mode"] = "auto"
        return options

    def rule_entry(self, behavior: str, rule: str) -> Entry:
        return Entry(("permissions", behavior), rule)

    def rulebook(self, standpoint: Standpoint) -> "Rulebook":
        from workbench.runtimes.claude_code.rulebook import ClaudeRulebook

        return ClaudeRulebook(standpoint)

    def matches(self, hook: Hook, subject: str) -> Match:
        matcher = hook.matcher
        if hook.event == "FileChanged" and matcher not in (None, *tables.MATCHERS.match_all):
            return _watches(matcher, subject)
        names = [subject]
        if subject in FORMER_NAMES:  # Case: matchers/old-name-task-matches-agent
            names.append(FORMER_NAMES[subject])
        return matchers.match(tables.MATCHERS, matcher, names)

    def dead_filter(self, hook: Hook) -> NeverMatches | None:
        condition = hook.fields.get("if")
        if not condition:
            return None
        if hook.event not in tables.EVENTS or not tables.EVENTS[hook.event].takes_if:
            why = f'A handler with "if" never runs on {hook.event}.'
            return NeverMatches(why, advice='Remove "if".')
        if never := conditions.never_holds(condition, TOOLS):
            return never
        # Case: if-filter/matcher-and-if-must-both-match
        tool = conditions.tool_of(condition)
        names = [tool]
        if tool == "Bash" and hook.event in monitor.EVENTS_OF_BASH_HOOKS:
            names.append("Monitor")  # Case: shell-tools/bash-filter-selects-monitor
        if tool in TOOLS and not any(self.matches(hook, name).selected for name in names):
            why = f'Its "if" is about {tool}, which its matcher `{hook.matcher}` does not select.'
            return NeverMatches(why, advice=f'"matcher": "{tool}"')
        return None

    def plugin_agents(self, settings: Settings) -> dict[str, str]:
        definitions = cast(loading.ClaudeSettings, settings).definitions
        return _by_short_name([each.name for each in definitions if each.kind == "agent"])

    def plugin_tool_prefixes(self, settings: Settings) -> dict[str, str]:
        names = _by_short_name(cast(loading.ClaudeSettings, settings).servers)
        prefix = servers.tool_prefix
        return {prefix(short): prefix(full) for short, full in names.items()}

    def identity(self, hook: Hook) -> Hashable:
        # An empty field differs from a missing one: `"args": []` starts the command with no shell.
        values = [hook.fields.get(key) or key in hook.fields for key in _IDENTIFYING_FIELDS]
        # Case: settings/plugin-copy-of-a-handler-runs-separately
        # Case: managed/copy-of-a-handler-runs-separately
        return hook.layer == "managed", hook.plugin_root, hook.skill, hook.type, json.dumps(values)


def _by_short_name(names: Collection[str]) -> dict[str, str]:
    """Each name such as `kit:auditor` by its last part, unless something else is called that."""
    by_last_part = {name.rpartition(":")[2]: name for name in names}
    return {short: full for short, full in by_last_part.items() if short not in names}


def _watches(matcher: str, path: str) -> Match:
    """On FileChanged a matcher lists the files to watch, and is never a regular expression."""
    for name in matcher.split("|"):
        if path == name or path.endswith(f"/{name.strip()}"):
            return Match(True, f"Its matcher `{matcher}` names this file.")
    return Match(False, f"Its matcher `{matcher}` does not name this file.")


RUNTIME = ClaudeCode()
