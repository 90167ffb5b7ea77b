"""What a tool call asks permission for, and what permissionRequest is told of it."""

from collections.abc import Mapping
from os.path import normpath
from typing import Any, NamedTuple

from workbench.engine.settings import Setup
from workbench.formats.json_values import as_list, object_at
from workbench.runtimes.common.places import peek
from workbench.runtimes.copilot_cli.rules import Kind
from workbench.runtimes.copilot_cli.settings import user_folder
from workbench.runtimes.copilot_cli.spelling import claude_tool
from workbench.runtimes.copilot_cli.tables import TOOLS

_READERS = ("view", "grep", "rg", "glob")


class PermissionRequest(NamedTuple):
    """A permission that a call needs.

    Attributes:
        subjects: The command line, the absolute paths, the URL, or the MCP tool's name.
        message: What the notification says, if the user is asked about the call itself.
        fields: The payload of permissionRequest. None where that event does not fire.
    """

    kind: Kind
    subjects: tuple[str, ...]
    message: str
    fields: dict[str, Any] | None = None


def request_for(tool: str, input: Mapping[str, Any], setup: Setup) -> PermissionRequest | None:
    """The permission that a call needs, if it needs one."""
    if claude_tool(tool) == "Bash":
        command = input.get("command", "")
        fields = {"toolName": tool, "toolInput": {"command": command}}
        return PermissionRequest("shell", (str(command),), f"Run command: {command}", fields)

    named = input.get("paths") or input.get("path") or ""
    names = as_list(named)
    paths = tuple(normpath(setup.project / str(name)) for name in names)
    if claude_tool(tool) in ("Write", "Edit"):
        # Case: permission/file-tools-ask-as-edit
        change = {"file_path": paths[0], "diff": _diff(paths[0], input)}
        fields = {"toolName": "edit", "toolInput": change}
        return PermissionRequest("write", paths, f"Edit file: {paths[0]}", fields)
    if tool in _READERS:
        return PermissionRequest("read", paths, f"Read file: {paths[0]}")
    if tool == "web_fetch":
        fields = {"toolName": tool, "toolInput": dict(input)}
        return PermissionRequest("url", (str(input.get("url", "")),), f"Use tool: {tool}", fields)
    if tool in TOOLS:
        return None
    fields = {"toolName": _server_and_tool(tool, setup), "toolInput": dict(input)}
    return PermissionRequest("mcp", (tool,), f"Use tool: {tool}", fields)


def _server_and_tool(tool: str, setup: Setup) -> str:
    """`db-query` as `db/query`. Case: saved/mcp-tools"""
    files = [setup.project / ".mcp.json", setup.project / ".github/mcp.json"]
    if own_folder := user_folder(setup):
        files.append(own_folder / "mcp-config.json")
    servers = [name for file in files for name in object_at(peek(file), "mcpServers")]
    known = [server for server in (*servers, "github-mcp-server") if tool.startswith(f"{server}-")]
    if not known:
        return tool.replace("-", "/", 1)
    server = max(known, key=len)
    return f"{server}/{tool[len(server) + 1 :]}"


def _diff(path: str, input: Mapping[str, Any]) -> str:
    removed = str(input.get("old_str", "")).splitlines()
    added = str(input.get("new_str", "")).splitlines()
    added += str(input.get("file_text", "")).splitlines()

    lines = ["", f"diff --git a{path} b{path}"]
    if "file_text" in input:
        lines += ["create file mode 100644", "index 0000000..0000000", "--- a/dev/null"]
    else:
        lines += ["index 0000000..0000000 100644", f"--- a{path}"]
    lines += [f"+++ b{path}", f"@@ -1,{len(removed)} +1,{len(added)} @@"]
    lines += [f"-{line}" for line in removed]
    lines += [f"+{line}" for line in added]
    return "\n".join(lines) + "\n"
