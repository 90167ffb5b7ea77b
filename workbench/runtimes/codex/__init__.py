"""Codex CLI."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os.path import normpath
from pathlib import Path
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.engine.stages import HookRun
from workbench.engine.steps import Call
from workbench.engine.tables import EventSpec, Layer, ToolSpec
from workbench.runtimes.codex import decoding, entries, loading, patches, tables
from workbench.runtimes.codex.session import CodexSession


class Codex(Runtime):
    name, title, release, evidence = "codex", tables.TITLE, "0.177.3", "recorded"
    trust = (
        "Codex loads a project's hooks only once you trust the project, and runs a user's or project's hook only "
        "after you review it with /hooks, and again after each change to its entry."
    )
    trust_options = ("trust_project", "trust_hooks")
    path_options = ("plugins",)
    markers = (".codex/hooks.json", ".codex/config.toml")
    events, tools, mcp_prefix = tables.EVENTS, tables.TOOLS, "mcp__"
    handlers, options, variables = tables.HANDLERS, tables.OPTIONS, tables.VARIABLES
    layers = {
        "project": Layer("project", ".codex/hooks.json"),
        "user": Layer("home", ".codex/hooks.json", "~/.codex/hooks.json"),
        "managed": Layer("managed", "hooks.json", "/etc/codex/hooks.json"),
    }
    timeout = tables.TIMEOUT
    shell = ("bash", "-c")
    script_folder = ".codex/hooks"
    # Codex names the project in no variable, and starts hooks where it was started, which may be a subfolder.
    project_anchor = '"$(until [ -d .codex/hooks ] || [ . -ef / ]; do cd ..; done; pwd)"'
    differences = (
        "Hooks run under bash; Codex uses the user's own shell.",
        "Codex's sandbox is taken to be off, and its `.rules` files are not read. Of its own command policy, only "
        "the objection to a forced `rm` is imitated.",
        "A shell step may be `exec_command` with `cmd`, as the model sends it, or `Bash` with `command`, as hooks "
        "see it. `read()` becomes `cat`, and `write()` and `edit()` become a patch.",
        "An `apply_patch` inside a shell command is not intercepted; Codex fires the patch's own events as well.",
        "Matchers are tested with RE2, whose syntax is all but the same as Rust's.",
        "Plugins are loaded from `options.plugins`, not from marketplaces. Only stdio MCP servers are called.",
        "Subagents and the calls of one reply run one at a time. The file at `transcript_path` is empty.",
        "A background hook that takes under half a second is always in time for the next model call.",
    )
    runs_in_cwd = True
    has_permissions = True
    session = CodexSession

    @cached_property
    def actions(self) -> dict[str, ToolSpec]:
        return super().actions | {"write": self.tools["apply_patch"]}

    def files(self, setup: Setup) -> list[SettingsFile]:
        return loading.files(setup)

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        return loading.read(sources, setup)

    def matches(self, hook: Hook, subject: str) -> Match:
        matcher, names = hook.matcher, (subject, *tables.ALIASES.get(subject, ()))
        if matcher in (None, "", "*"):
            return Match(True, "Its matcher selects everything.")
        if entries.NAMES_ONLY.fullmatch(matcher):
            found = any(name in names for name in matcher.split("|"))
            return Match(
                found, f"Its matcher {matcher} {'names' if found else 'does not name'} {subject}."
            )
        from workbench.formats.regex import re2_search

        found = any(re2_search(matcher, name) for name in names)
        where = f"{'found' if found else 'not found'} in {' or '.join(names)}"
        return Match(found, f"Its matcher {matcher}, a regular expression, is {where}.")

    def decode(self, hook: Hook, result: Result) -> Answer:
        return decoding.decode(hook, result)

    def merge(self, event: EventSpec, runs: Sequence[HookRun]) -> Answer:
        return decoding.merge(event, runs)

    def native(self, call: Call, project: Path) -> Call:
        if "path" not in call.input:
            return super().native(call, project)
        from shlex import quote

        path = call.input["path"]
        if path.startswith("~/"):
            word = f"~/{quote(path[2:])}"
        else:
            path = normpath(project / path).removeprefix(f"{project}/")
            word = quote(f"./{path}" if path.startswith("-") else path)
        if call.tool == "read":
            return call.replace(tool="Bash", input={"command": f"cat {word}"}, neutral=False)
        return call.replace(
            tool="apply_patch",
            input={"command": patches.patch_for(path, call.input)},
            neutral=False,
        )

    def neutral(self, name: str, input: Mapping[str, Any]) -> Call | None:
        if name == tables.SHELL:
            return super().neutral("Bash", {"command": input.get("cmd")})
        if name != "apply_patch":
            return super().neutral(name, input)
        changes = list(patches.changes(str(input.get("command"))))
        return changes[0] if len(changes) == 1 else None


RUNTIME = Codex()
