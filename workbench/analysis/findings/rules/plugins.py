"""The rule for names that lack the prefix which Claude Code gives to what a plugin brings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.analysis.findings.hook_context import HookContext
from workbench.analysis.findings.rules.matchers import matcher_place
from workbench.analysis.findings.wording import quote, setting
from workbench.engine.findings import Finding
from workbench.formats.json_text import json_object

_MANIFEST = ".claude-plugin/plugin.json"
_AGENT_NAME = r"""(?m)^name:\s*["']?([\w-]+)"""


def name_without_prefix(context: HookContext) -> Iterator[Finding]:
    hook = context.hook
    written = {"matcher": hook.matcher, "if": hook.fields.get("if")}
    on_agents = context.event.moment in ("subagent_start", "subagent_stop")
    if context.runtime.name != "claude-code" or not (on_agents or "mcp__" in str(written)):
        return
    names = _agent_names(context) if on_agents else _server_prefixes(context)
    for key, text in written.items():
        for short, full in names.items():
            as_a_name = rf"(?<![\w:-]){re.escape(short)}" + (r"(?![\w-])" if on_agents else "")
            if not isinstance(text, str) or full in text or not re.search(as_a_name, text):
                continue
            if on_agents and context.runtime.matches(hook, full).selected:
                continue
            what = "agent is called" if on_agents else "MCP tools begin with"
            message = (
                f"In its {quote(key)}, {quote(short)} lacks the plugin's name, so the hook does "
                f"not run for it. The plugin's {what} {quote(full)}."
            )
            fix = f"Change it to:\n{setting(key, re.sub(as_a_name, full, text))}"
            if key == "if":
                yield context.finding("if-never-matches", "error", message, fix, hook.where_of(key))
            else:
                where = matcher_place(context)
                yield context.finding("matcher-never-matches", "error", message, fix, where)


def _plugins(context: HookContext) -> Iterator[tuple[str, Path]]:
    """The name and folder of each plugin that is on, and has a manifest or hooks."""
    setup = context.loaded.setup
    roots = [setup.project / folder for folder in setup.options["plugins"] or ()]
    roots += [hook.plugin_root for hook in context.loaded.settings.hooks if hook.plugin_root]
    for root in dict.fromkeys(roots):
        name = _document(context, root / _MANIFEST).get("name")
        if name or not context.single_file:
            yield re.sub(r"[^\w-]", "_", str(name or root.name)), root


def _server_prefixes(context: HookContext) -> dict[str, str]:
    """How the tools of each plugin's MCP server begin: without the plugin's name, and with it."""
    project = context.loaded.setup.project
    plugins = list(_plugins(context))
    own: list[str] = []
    if project not in [root for _, root in plugins]:
        own = _servers(_document(context, project / ".mcp.json"))
    prefixes = {}
    for plugin, root in plugins:
        servers = _servers(_document(context, root / ".mcp.json"))
        declared = _document(context, root / _MANIFEST).get("mcpServers")
        if isinstance(declared, str):
            declared = _document(context, root / declared)
        for server in servers + _servers(declared):
            if server not in own:
                prefixes[f"mcp__{server}__"] = f"mcp__plugin_{plugin}_{server}__"
    return prefixes


def _servers(document: Any) -> list[str]:
    """A plugin may list its servers with or without `mcpServers` around them."""
    if isinstance(document, dict):
        document = document.get("mcpServers", document)
    return [re.sub(r"[^\w-]", "_", name) for name in document] if isinstance(document, dict) else []


def _agent_names(context: HookContext) -> dict[str, str]:
    own = _agents_in(context, context.loaded.setup.project / ".claude/agents")
    return {
        agent: f"{plugin}:{agent}"
        for plugin, root in _plugins(context)
        for agent in _agents_in(context, root / "agents")
        if agent not in own
    }


def _agents_in(context: HookContext, folder: Path) -> list[str]:
    names = []
    for path in sorted(folder.glob("*.md")):
        declared = re.search(_AGENT_NAME, context.text_of(path))
        names.append(declared[1] if declared else path.stem)
    return names


def _document(context: HookContext, path: Path) -> dict[str, Any]:
    return json_object(context.text_of(path)) or {}
