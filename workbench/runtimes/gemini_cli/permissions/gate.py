"""One session's permission stage: from the rules' decision to a block, a question or neither."""

import re
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from os.path import normpath
from pathlib import Path
from typing import Any

from workbench.engine.answers import WANTED, Decider, Ruling, rule_decider
from workbench.engine.findings import Where
from workbench.engine.settings import Rule, Setup
from workbench.engine.state import ToolCall
from workbench.engine.trace import Trace
from workbench.engine.unknowns import Unknown
from workbench.formats.json_values import value_at
from workbench.runtimes.gemini_cli import tools
from workbench.runtimes.gemini_cli.loading import GeminiSettings
from workbench.runtimes.gemini_cli.merging import is_true
from workbench.runtimes.gemini_cli.permissions import built_in, wrappers
from workbench.runtimes.gemini_cli.permissions.history import History
from workbench.runtimes.gemini_cli.permissions.known_commands import Folders
from workbench.runtimes.gemini_cli.permissions.policy import (
    Decision,
    Lookup,
    if_nobody_can_be_asked,
)
from workbench.runtimes.gemini_cli.permissions.removal import Removals
from workbench.runtimes.gemini_cli.permissions.rules import PolicyRule, Query, unmet_condition
from workbench.runtimes.gemini_cli.permissions.shell import ShellJudge
from workbench.runtimes.gemini_cli.tables import MCP_PREFIX, SHELL, TITLE, TOOLS, WRITE_TOOLS

_VERBS = {"allow": "allows", "ask": "asks about", "deny": "denies"}
_CONSEQUENCES = {
    "allow": "So it runs unasked.",
    "ask": "So the user is asked.",
    "deny": "So it is denied.",
}
_CHANGES_A_FILE = (
    r"(?i)(?<![a-z0-9])(write|edit|replace|patch|update|create|append|save)(?![a-z0-9])"
)
_MODE_AFTER = {"enter_plan_mode": "plan", "exit_plan_mode": "default"}
_PATH_KEYS = ("file_path", "path", "filePath", "file")

_BUILD_FILE = f"{TITLE} changes a build file only with the user's consent, in yolo too."
_TRUSTED_SERVER = f"{TITLE} never asks about the tools of an MCP server that has `trust`."
_AGAIN = f"Before it asks, {TITLE} checks again, and then misses the rules for a server."
_AUTO_EDIT = f"In auto_edit {TITLE} asks about this tool only at a hook's request."


class Gate:
    """Judges the calls of one session.

    Attributes:
        mode: The approval mode, which the plan tools change.
    """

    def __init__(self, settings: GeminiSettings, setup: Setup, home: Path) -> None:
        self.settings = settings
        self.project = setup.project
        self.home = home
        self.mode = settings.mode
        self.history = History(setup.project)

        own = [rule for rule in settings.loaded_rules if isinstance(rule, PolicyRule)]
        self._rules = _ranked(own)
        under_editor = settings.interface == "acp"
        self._removals = Removals(settings.layers, own, settings.disabled_servers, under_editor)

    def under(self, rules: Iterable[Rule]) -> "Gate":
        """The same stage, with only these rules beside the built-in ones."""
        gate = copy(self)
        gate._rules = _ranked(rules)
        return gate

    def query(self, tool: str, input: Mapping[str, Any]) -> Query:
        server = tools.mcp_server(tool, self.settings.mcp_servers) if _is_mcp(tool) else None
        return Query(tool, input, self.mode, self.settings.interface != "prompt", server)

    # Before the hooks

    def check_offered(self, tool: str, trace: Trace) -> Ruling | None:
        """Refuse a call of a tool that the model was not offered."""
        ruling = self._removed_by_settings(tool) or self._removed_by_rules(tool, trace)
        if ruling is None and _is_mcp(tool):
            # Case: policy/removal-takes-mcp-tools-of-the-same-name
            namesake = tools.mcp_context(tool, self.settings.mcp_servers)["tool_name"]
            # Case: policy/unregistered-tool-spares-its-mcp-namesake
            if namesake in TOOLS and not self._removals.by_core_list(namesake):
                ruling = self._removed_by_rules(namesake, trace)
        return ruling and ruling._replace(model_text=f'Tool "{tool}" not found.')

    def _removed_by_settings(self, tool: str) -> Ruling | None:
        if not _is_mcp(tool):
            return self._removals.of_built_in(tool)
        if not self.settings.trusted:
            why = f"{TITLE} starts no MCP server in a folder that is not trusted."
            return Ruling("block", Decider("default", "folder trust"), why)
        names = tools.mcp_context(tool, self.settings.mcp_servers)
        return self._removals.of_mcp_tool(tool, names["server_name"], names["tool_name"])

    def _removed_by_rules(self, tool: str, trace: Trace) -> Ruling | None:
        lookup = Lookup(self._rules)
        decision = lookup.decide_for_every_input(self.query(tool, {}))
        if decision.behavior != "deny":
            return None
        trace.unknowns += _doubts(lookup)
        rule = decision.rule
        if rule and not rule.built_in:
            why = f"The rule `{rule.text}` denies every call, so the model does not have {tool}."
            return Ruling("block", rule_decider(rule), why, rules=(rule,))
        # Case: approval/headless-default-mode-has-no-shell
        if self.mode == "plan" or self.settings.interface != "prompt":
            why = f"In the {self.mode} mode the model does not have {tool}."
        else:
            why = (
                f"Headless in the {self.mode} mode nobody can approve {tool}, so the model does "
                "not have it."
            )
        return Ruling("block", Decider("mode", self.mode), why)

    # After the hooks

    def deciding_rules(self, tool: str, input: Mapping[str, Any]) -> list[Rule]:
        """The user's rules that come first for a call, or for a part of it."""
        lookup = Lookup(self._rules)
        self._decide(self.query(tool, input), lookup)
        return [rule for rule in lookup.winners if not rule.built_in]

    def matching_rules(self, tool: str, input: Mapping[str, Any]) -> list[Rule]:
        """The user's rules that match a call or a part of it, whatever their rank."""
        lookup = Lookup(self._rules)
        self._decide(self.query(tool, input), lookup)
        return [rule for rule in lookup.matched if not rule.built_in]

    def rule_on(self, call: ToolCall, hook_asks: Ruling | None) -> Ruling:
        query = self.query(call.name, call.input)
        lookup = Lookup(self._rules)
        decision = self._decide(query, lookup)
        # Under an editor only the tool's own check is made.
        # Case: approval/editor-skips-the-first-check
        under_editor = self.settings.interface == "acp"
        risk = self.history.risk_of(call.input["command"]) if call.name == SHELL else ""
        if risk and (decision.behavior == "allow" or under_editor):
            decision = if_nobody_can_be_asked(Decision("ask", None, risk), query)
        elif under_editor or (decision.behavior == "ask" and not hook_asks):
            decision = self._ask_the_tool(query, decision)
        call.trace.unknowns += [*_doubts(lookup), *self._unknowns(query, decision)]

        if not hook_asks:
            ruling = self._ruling(decision, query)
        elif self._is_trusted_server(query):  # Case: policy/trusted-server-is-never-asked-about
            ruling = self._ruling(Decision("allow", None, _TRUSTED_SERVER), query)
        elif decision.behavior == "deny":  # Case: policy/hook-ask-overrules-a-deny
            ruling = hook_asks._replace(why=f"{hook_asks.why} That turns a deny into a question.")
        else:
            ruling = hook_asks
        return ruling._replace(rules=tuple(rule for rule in lookup.matched if not rule.built_in))

    def _decide(self, query: Query, lookup: Lookup) -> Decision:
        if query.tool == SHELL and isinstance(query.input.get("command"), str):
            cwd = Path(normpath(self.project / str(query.input.get("dir_path") or "")))
            folders = Folders(self.project, cwd, self.home)
            return ShellJudge(lookup, query, folders, self.settings.trusted).judge()
        decision = lookup.decide(query)
        if decision.behavior == "allow" and (protection := self._protection(query)):
            decision = Decision("ask", None, protection)
        return if_nobody_can_be_asked(decision, query)

    def _protection(self, query: Query) -> str:
        """Why Gemini CLI asks about a call's file, though a rule allows the call."""
        path = _path_in(query.input)
        # Case: policy/build-file-protection
        if re.search(_CHANGES_A_FILE, query.tool) and built_in.is_build_file(path):
            return _BUILD_FILE
        # Case: approval/headless-auto-edit-protects-settings
        if self.mode == "auto_edit" and query.tool in WRITE_TOOLS:
            in_project = normpath(self.project / path).removeprefix(str(self.project))
            if found := re.search(r"(?i)/(\.gemini|\.vscode)(?:/|$)", in_project):
                return f"{TITLE} protects the files in {found[1]}."
        return ""

    def _ask_the_tool(self, query: Query, decision: Decision) -> Decision:
        """The tool puts the question, after a check of its own that can come out otherwise."""
        # Case: approval/auto-edit-runs-writes-and-fetches
        is_edit = self.mode == "auto_edit" and query.tool in (*WRITE_TOOLS, "web_fetch")
        if is_edit and not built_in.is_build_file(_path_in(query.input)):
            return decision if decision.behavior == "allow" else Decision("allow", None, _AUTO_EDIT)
        if query.server is None:
            return decision

        # It gives its server's name with `mcp_` in front, so no rule for that server matches.
        # Case: policy/ask-rule-for-a-server-is-lost
        again = self._decide(replace(query, server=MCP_PREFIX + query.server), Lookup(self._rules))
        if again.behavior == "ask" and self._is_trusted_server(query):
            return Decision("allow", None, _TRUSTED_SERVER)
        return decision if again.behavior == decision.behavior else again._replace(cause=_AGAIN)

    def _is_trusted_server(self, query: Query) -> bool:
        return is_true(value_at(self.settings.mcp_servers, query.server or "", "trust"))

    def _ruling(self, decision: Decision, query: Query) -> Ruling:
        rule = decision.rule
        what = f"`{decision.part}`" if decision.part else "it"
        by = Decider("mode", self.mode)
        sentences = [decision.cause] if decision.cause else []
        if rule and not rule.built_in:
            by = rule_decider(rule)
            sentences.append(f"The rule `{rule.text}` {_VERBS[rule.behavior]} {what}.")
        elif not decision.cause:
            verb = _VERBS[decision.behavior]
            sentences.append(f"No rule decides, and the {self.mode} mode {verb} {what}.")
        if decision.unasked:
            sentences.append("A headless run has nobody to ask, so the call is denied.")
        elif decision.cause:
            sentences.append(_CONSEQUENCES[decision.behavior])
        told = f"Tool execution denied by policy. {rule.deny_message if rule else ''}".strip()
        return Ruling(WANTED[decision.behavior], by, " ".join(sentences), told)

    def note_run(self, call: ToolCall) -> None:
        """A call has run, which can change how later ones are judged."""
        self.history.add(call)
        if call.error is None and call.name in _MODE_AFTER:
            self.mode = _MODE_AFTER[call.name]

    def _unknowns(self, query: Query, decision: Decision) -> Iterator[Unknown]:
        """What is not modelled, and could make a decision stricter."""
        if decision.behavior == "deny":
            return
        for checker in self.settings.checkers:
            if not checker.unloaded and unmet_condition(checker, query) is None:
                why = (
                    f"The safety checker for `{checker.text}` is not modelled. It can deny or ask."
                )
                yield Unknown("safety_checker", why, checker.where)
        if query.tool != SHELL:
            return
        command = query.input["command"]
        has_own_rules = any(rule.reads_arguments and not rule.built_in for rule in self._rules)
        if has_own_rules and (wrapper := wrappers.not_modelled(command)):
            why = f"{TITLE} judges the script that `{wrapper}` is given, which is not modelled."
            yield Unknown(wrapper, why, Where("the command"))
        if decision.behavior == "allow" and (option := self.history.echoed_option(command)):
            why = f"`{option}` stood in a tool's output. {TITLE} asks about some such options."
            yield Unknown(option, why, Where("the command"))


def _ranked(rules: Iterable[Rule]) -> list[PolicyRule]:
    own = [rule for rule in rules if isinstance(rule, PolicyRule)]
    return sorted([*own, *built_in.RULES], key=lambda rule: -rule.rank)


def _doubts(lookup: Lookup) -> Iterator[Unknown]:
    if lookup.gave_up:
        why = "The command's parts lie deeper within each other than the workbench follows."
        yield Unknown("the command", why, Where("the command"))
    for rule in lookup.doubtful:
        yield Unknown(rule.text, f"The rule `{rule.text}` may decide. {rule.doubt}", rule.where)


def _is_mcp(tool: str) -> bool:
    return tool.startswith(MCP_PREFIX)


def _path_in(input: Mapping[str, Any]) -> str:
    return next((str(input[key]) for key in _PATH_KEYS if input.get(key) is not None), "")
