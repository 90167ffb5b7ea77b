"""The MCP servers that `mcp_tool` handlers can call, and the names that their tools get."""

import re
from typing import Any, NamedTuple

from workbench.engine.settings import Source
from workbench.formats.json_values import as_list, list_at, object_at
from workbench.runtimes.claude_code.documents import read_unchecked
from workbench.runtimes.claude_code.installed import Plugin


class Server(NamedTuple):
    """`config` is as written. `scope` is `user`, `project`, `local` or `plugin`."""

    config: Any
    scope: str
    plugin: Plugin | None = None
    disabled: bool = False


def of_scope(document: dict[str, Any], scope: str) -> dict[str, Server]:
    listed = object_at(document, "mcpServers")
    return {name: Server(config, scope) for name, config in listed.items()}


def of_plugin(plugin: Plugin, sources: list[Source]) -> dict[str, Server]:
    """A plugin's servers, each named `plugin:PLUGIN:SERVER`."""
    # Case: plugins/mcp-servers-of-a-plugin
    listed: dict[str, Any] = {}
    for source in sources:
        if source.kind == "mcp":
            document = read_unchecked(source)
            listed |= object_at(document, "mcpServers") or document  # the outer key is optional
    for inline in plugin.declared("mcpServers"):
        listed |= object_at(inline)
    return {
        f"plugin:{plugin.name}:{name}": Server(config, "plugin", plugin)
        for name, config in listed.items()
    }


def switch_off(
    servers: dict[str, Server], local: dict[str, Any], settings_documents: list[dict[str, Any]]
) -> None:
    """Mark the servers that do not start. `local` is the project's part of ~/.claude.json."""
    rejected: list[object] = []
    for document in (local, *settings_documents):
        rejected += as_list(document.get("disabledMcpjsonServers"))
    for name, server in servers.items():  # Case: handlers/mcp-servers-of-every-scope
        is_rejected = server.scope == "project" and name in rejected
        if is_rejected or name in list_at(local, "disabledMcpServers"):
            servers[name] = server._replace(disabled=True)


def tool_prefix(server_name: str) -> str:
    """How the names of a server's tools begin: `mcp__plugin_kit_notes__` for `plugin:kit:notes`."""
    return f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', server_name)}__"


def describe(tool: str, servers: dict[str, Server]) -> dict[str, str]:
    """The payload's `mcp_server` for a tool. A server that was not read counts as the project's."""
    # Case: plugins/payload-names-the-server-and-its-scope
    for name, server in servers.items():
        if tool.startswith(tool_prefix(name)):
            return {"name": name, "source": server.scope}
    return {"name": tool.split("__")[1], "source": "project"}
