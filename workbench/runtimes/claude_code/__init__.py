"""Claude Code."""

import json
import re
from collections.abc import Hashable, Sequence

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Match, NeverMatches, Runtime
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.engine.stages import HookRun
from workbench.engine.tables import Entry, EventSpec, Layer
from workbench.runtimes.claude_code import decoding, entries, loading, places, schema
from workbench.runtimes.claude_code.events import EVENTS, FILTERED
from workbench.runtimes.claude_code.session import ClaudeSession
from workbench.runtimes.claude_code.tools import FORMER_NAMES, TOOLS

_PLAIN = re.compile(r"[A-Za-z0-9_ ,|-]+")


class ClaudeCode(Runtime):
    name, title, release, evidence = "claude-code", entries.TITLE, "2.1.358", "recorded"
    trust = (
        "An interactive session asks you to trust the folder before any hook runs. A headless run asks nothing "
        "and runs them, but ignores the project's allow rules until the folder is trusted."
    )
    trust_options = ("trusted",)
    path_options = ("plugins",)
    markers = (
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/hooks.json",
        ".claude/hooks/hooks.json",
    )
    events, tools, mcp_prefix = EVENTS, TOOLS, "mcp__"
    handlers, options, variables = schema.HANDLERS, schema.OPTIONS, schema.VARIABLES
    option_settings = {"permission_mode": ("permissions", "defaultMode")}
    layers = {
        "project": Layer("project", ".claude/settings.json"),
        "local": Layer("project", ".claude/settings.local.json"),
        "user": Layer("home", ".claude/settings.json", "~/.claude/settings.json"),
        "managed": Layer(
            "managed", "managed-settings.json", "/etc/claude-code/managed-settings.json"
        ),
    }
    timeout, runs_in_cwd = entries.TIMEOUT, True
    script_folder, project_anchor = ".claude/hooks", '"$CLAUDE_PROJECT_DIR"'
    differences = (
        "File watchers, worktrees, task lists, elicitation and a skill's own shell commands are not imitated: "
        "fire their events with `event(...)`.",
        "Settings are read once for a conversation; Claude Code also applies edits while it runs.",
        "Instruction files are loaded at the start and after a compaction, not when a read enters their scope.",
        "Plugins are loaded from `options.plugins`, not from marketplaces. Only stdio MCP servers are called.",
        "Subagents run one at a time and in the foreground. An `agent` hook's model gets no tools.",
        "The transcript holds prompts, calls, results and replies. The real one has more, a blocked prompt included.",
        "The list of read-only commands and of their harmless options is an approximation beyond the recorded ones.",
        "A background hook that takes under half a second is always in time for the next model call.",
    )
    has_permissions = True
    session = ClaudeSession

    def files(self, setup: Setup) -> list[SettingsFile]:
        return places.files(setup)

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        return loading.read(sources, setup)

    def rule_entry(self, behavior: str, rule: str) -> Entry:
        return Entry(("permissions", behavior), rule)

    def matches(self, hook: Hook, subject: str) -> Match:
        matcher = hook.matcher
        if matcher in (None, "", "*"):
            return Match(True, "Its matcher selects everything.")
        if hook.event == "FileChanged":
            watched = any(
                subject.endswith(f"/{name.strip()}") or subject == name
                for name in matcher.split("|")
            )
            return Match(
                watched,
                f"Its matcher `{matcher}` {'names' if watched else 'does not name'} this file.",
            )
        names = [subject, *([FORMER_NAMES[subject]] if subject in FORMER_NAMES else [])]
        if _PLAIN.fullmatch(matcher):
            found = any(part.strip() in names for part in re.split("[|,]", matcher) if part.strip())
            return Match(
                found, f"Its matcher `{matcher}` {'names' if found else 'does not name'} {subject}."
            )
        from workbench.formats.regex import js_error, js_search

        if error := js_error(matcher):
            return Match(
                False, f"Its matcher `{matcher}` is not a valid regular expression ({error})."
            )
        found = any(js_search(matcher, name) for name in names)
        return Match(
            found,
            f"Its matcher `{matcher}`, a regular expression, is {'' if found else 'not '}found in {subject}.",
        )

    def dead_filter(self, hook: Hook) -> NeverMatches | None:
        condition = hook.fields.get("if")
        if not condition:
            return None
        if hook.event not in FILTERED:
            return NeverMatches(f'A handler with "if" never runs on {hook.event}.', 'Remove "if".')
        from workbench.runtimes.claude_code.conditions import never_holds, tool_of

        never, tool = never_holds(condition, TOOLS), tool_of(condition)
        if never is None and tool in TOOLS and tool and not self.matches(hook, tool).selected:
            why = f'Its "if" is about {tool}, which its matcher `{hook.matcher}` does not select.'
            return NeverMatches(why, f'"matcher": "{tool}"')
        return never

    def identity(self, hook: Hook) -> Hashable:
        keys = ("command", "args", "url", "server", "tool", "input", "prompt", "if")
        owner = (hook.plugin, hook.skill)
        return (
            owner,
            hook.type,
            json.dumps([hook.fields.get(key) or key in hook.fields for key in keys]),
        )

    def decode(self, hook: Hook, result: Result) -> Answer:
        return decoding.decode(hook, result)

    def merge(self, event: EventSpec, runs: Sequence[HookRun]) -> Answer:
        return decoding.merge(event, runs)


RUNTIME = ClaudeCode()
