"""Codex CLI.

Hooks come from `hooks.json` and `config.toml` in each layer, and add up (`loading`). A hook runs
only if the user has trusted it (`trust`). An event's hooks run in parallel. Codex reads their
output strictly: one unknown key (`output_schemas`) or unsupported answer (`decoding`) and it
ignores the whole output, so the call goes ahead. Files change only by `apply_patch` (`patches`).

The permission stage (`permissions`) follows the hooks. It goes by `rules`, which `rule_loading`
gathers from the `rule_files`; by how Codex reads `commands`; and by the `approvals` that its merged
`config` amounts to. `known` lists every key, and `unmodelled` finds what makes a verdict unknown.
"""

import shlex
from collections.abc import Mapping
from functools import cached_property
from os.path import normpath
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from workbench.engine.runtime import Match, Runtime, Standpoint
from workbench.engine.settings import Hook, Settings, Setup
from workbench.engine.steps import Call
from workbench.engine.tables import Layer, ToolSpec
from workbench.runtimes.codex import decoding, loading, patches, tables
from workbench.runtimes.codex.known import KNOWN
from workbench.runtimes.codex.rule_files import KIND, rule_source
from workbench.runtimes.codex.session import CodexSession
from workbench.runtimes.codex.settings import CodexSettings
from workbench.runtimes.common.matchers import match

if TYPE_CHECKING:
    from workbench.engine.rules.book import Rulebook

_RULES = "rules/workbench.rules"


class Codex(Runtime):
    name = "codex"
    title = tables.TITLE
    program = "codex"
    release = tables.RELEASE
    evidence = "recorded"
    trust = (
        "Codex loads a project's hooks and rules only once you trust the project, and runs a "
        "user's or project's hook only after you review it with /hooks, and again after each "
        "change to its entry."
    )
    trust_options = ("trust_project", "trust_hooks")
    trust_from_home = {"trust_project": None, "trust_hooks": None}
    path_options = ("plugins",)
    config_variables = ("CODEX_HOME",)
    events = tables.EVENTS
    tools = tables.TOOLS
    mcp_prefix = tables.MCP_PREFIX
    handlers = tables.HANDLERS
    options = tables.OPTIONS
    variables = tables.VARIABLES
    layers = {
        "project": Layer("project", ".codex/hooks.json"),
        "user": Layer("home", ".codex/hooks.json", "~/.codex/hooks.json"),
        "managed": Layer("managed", "hooks.json", "/etc/codex/hooks.json"),
    }
    rule_files = {
        "project": Layer("project", f".codex/{_RULES}", kind=KIND),
        "user": Layer("home", f".codex/{_RULES}", f"~/.codex/{_RULES}", KIND),
        "managed": Layer("managed", _RULES, f"/etc/codex/{_RULES}", KIND),
    }
    rule_example = "git push"
    known = KNOWN
    timeout = tables.TIMEOUT
    shell = ("bash", "-c")
    runs_in_cwd = True
    transcript_turn_key = "payload"
    has_permissions = True
    script_folder = ".codex/hooks"
    # No variable names the project, and hooks start where Codex did, which may be a subfolder.
    # Case: environment/no-project-dir-variable
    # Case: environment/project-is-found-from-the-folder
    project_anchor = '"$(until [ -d .codex/hooks ] || [ . -ef / ]; do cd ..; done; pwd)"'
    differences = (
        "Hooks run under bash; Codex uses the user's own shell.",
        "What Codex's sandbox does to a running command is not modelled, nor the questions that "
        "follow from it: to try again outside, or to reach a host under a `network_rule`.",
        "MCP servers are not asked for their tools' annotations. Under the approval modes `auto` "
        "and `writes`, Codex runs a tool unasked that its server marks as read-only.",
        "Rules see a command line that is not plain words as `/bin/bash -lc LINE`; Codex names the "
        "user's own shell.",
        "A patch is taken to be valid, and its files to exist. Links in its paths are not "
        "followed.",
        "A profile's order among the layers is from the manual, and `verify` cannot start one.",
        "Below a key without bearing, such as `tui`, values are not checked; a wrong one keeps "
        "Codex from starting.",
        "A shell step may be `exec_command` with `cmd`, as the model sends it, or `Bash` with "
        "`command`, as hooks see it. `read()` becomes `cat`, and `write()` and `edit()` become a "
        "patch.",
        "An `apply_patch` inside a shell command makes the verdict unknown; Codex takes it for a "
        "patch, and fires that tool's events as well.",
        "Matchers are tested with RE2, whose syntax is all but the same as Rust's.",
        "Plugins are those that the user's config.toml enables, as they are in the cache. Their "
        "MCP servers are not read. Only stdio servers are called.",
        "Subagents and the calls of one reply run one at a time. The file at `transcript_path` is "
        "empty.",
        "A background hook that takes under half a second is always in time for the next model "
        "call.",
    )

    session = CodexSession
    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)
    merge = staticmethod(decoding.merge)
    rule_source = staticmethod(rule_source)

    def start_mode(self, settings: Settings, setup: Setup) -> str:
        return cast(CodexSettings, settings).approvals.policy.name

    def headless_options(self, settings: Settings, setup: Setup) -> dict[str, Any]:
        options = {}
        if cast(CodexSettings, settings).is_new_project:  # only a terminal would ask
            options["trust_project"] = True
        has_added = any(hook.source.added for hook in settings.hooks)
        if setup.options["trust_hooks"] is None and has_added:  # the home has no hash for those
            options["trust_hooks"] = True
        return options

    @cached_property
    def actions(self) -> dict[str, ToolSpec]:
        """`apply_patch` writes files as well as editing them."""
        return super().actions | {"write": self.tools["apply_patch"]}

    def rulebook(self, standpoint: Standpoint) -> "Rulebook":
        from workbench.runtimes.codex.rulebook import CodexRulebook

        return CodexRulebook(standpoint)

    def matches(self, hook: Hook, subject: str) -> Match:
        names = (subject, *tables.ALIASES.get(subject, ()))
        return match(tables.MATCHERS, hook.matcher, names)

    def native(self, call: Call, project: Path) -> Call:
        """Codex has no file tools: a read becomes `cat`, and a write or an edit a patch."""
        if "path" not in call.input:
            return super().native(call, project)
        path = call.input["path"]
        if path.startswith("~/"):
            word = "~/" + shlex.quote(path.removeprefix("~/"))  # a quoted ~ is not expanded
        else:
            path = normpath(project / path).removeprefix(f"{project}/")
            word = shlex.quote(f"./{path}" if path.startswith("-") else path)
        if call.tool == "read":
            return call.replace(tool="Bash", input={"command": f"cat {word}"}, neutral=False)
        patch = patches.patch_for(path, call.input)
        return call.replace(tool="apply_patch", input={"command": patch}, neutral=False)

    def neutral(self, name: str, input: Mapping[str, Any]) -> Call | None:
        if name == tables.SHELL:
            return super().neutral("Bash", {"command": input.get("cmd")})
        if name != "apply_patch":
            return super().neutral(name, input)
        changes = list(patches.changes(str(input.get("command"))))
        return changes[0] if len(changes) == 1 else None


RUNTIME = Codex()
