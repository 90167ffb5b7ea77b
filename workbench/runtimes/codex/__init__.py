"""Codex CLI.

Hooks come from `hooks.json` and `config.toml` in each layer, and add up (`loading`). A hook runs
only if the user has trusted it (`trust`). An event's hooks run in parallel. Codex reads their
output strictly: one unknown key (`output_schemas`) or unsupported answer (`decoding`) and it
ignores the whole output, so the call goes ahead. Files change only by `apply_patch` (`patches`).
"""

import shlex
from collections.abc import Mapping
from functools import cached_property
from os.path import normpath
from pathlib import Path
from typing import Any

from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook
from workbench.engine.steps import Call
from workbench.engine.tables import Layer, ToolSpec
from workbench.runtimes.codex import decoding, loading, patches, tables
from workbench.runtimes.codex.session import CodexSession
from workbench.runtimes.common.matchers import match


class Codex(Runtime):
    name = "codex"
    title = tables.TITLE
    release = "0.177.3"
    evidence = "recorded"
    trust = (
        "Codex loads a project's hooks only once you trust the project, and runs a user's or "
        "project's hook only after you review it with /hooks, and again after each change to its "
        "entry."
    )
    trust_options = ("trust_project", "trust_hooks")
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
        "Codex's sandbox is taken to be off, and its `.rules` files are not read. Of its own "
        "command policy, only the objection to a forced `rm` is imitated.",
        "A shell step may be `exec_command` with `cmd`, as the model sends it, or `Bash` with "
        "`command`, as hooks see it. `read()` becomes `cat`, and `write()` and `edit()` become a "
        "patch.",
        "An `apply_patch` inside a shell command is not intercepted; Codex fires the patch's own "
        "events as well.",
        "Matchers are tested with RE2, whose syntax is all but the same as Rust's.",
        "Plugins are those that the user's config.toml enables, as they are in the cache. Their "
        "MCP servers are not read. Only stdio servers are called.",
        "The project's root is the nearest folder with `.git`; `project_root_markers` is not read.",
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

    @cached_property
    def actions(self) -> dict[str, ToolSpec]:
        """`apply_patch` writes files as well as editing them."""
        return super().actions | {"write": self.tools["apply_patch"]}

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
