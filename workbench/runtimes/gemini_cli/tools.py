"""Gemini CLI's own tools: the calls that they refuse, and what they report."""

import re
from collections.abc import Mapping, Sequence
from os.path import normpath, relpath
from pathlib import Path
from typing import Any

from workbench.engine.answers import INPUT_CHECK, Decider, Ruling
from workbench.engine.jobs import Host
from workbench.engine.state import ToolCall
from workbench.errors import nearest
from workbench.formats.json_values import value_at
from workbench.runtimes.common.stand_ins import exit_code
from workbench.runtimes.gemini_cli.ignore_files import ignored_by
from workbench.runtimes.gemini_cli.merging import Layers
from workbench.runtimes.gemini_cli.permissions import commands, wrappers
from workbench.runtimes.gemini_cli.tables import FILE_TOOLS, MCP_PREFIX, SHELL, TOOLS, WRITE_TOOLS

_FILTERING = "context.fileFiltering"
_PROTECTED_NAME = r"(?i)\.git|node_modules|\.env(\.(?!(example|sample|template|dist)$).*)?"


def check_exists(name: str) -> Ruling | None:
    """Refuse a tool that Gemini CLI does not have."""
    if name in TOOLS or name.startswith(MCP_PREFIX):
        return None
    why = f"Gemini CLI has no tool {name}."
    if guess := nearest(name, TOOLS):
        why += f" Did you mean {guess}?"
    return Ruling("block", INPUT_CHECK, why, f'Tool "{name}" not found.')


def check_arguments(call: ToolCall, rewritten: bool) -> Ruling | None:
    """Refuse a call of the shell or a file tool that lacks an argument."""
    spec = TOOLS.get(call.name)
    if spec is None or spec.action is None:
        return None
    if call.name == SHELL and not str(call.input.get("command")).strip():
        return Ruling("block", INPUT_CHECK, "The command is empty.", "Command cannot be empty.")
    for key in spec.example:
        if isinstance(call.input.get(key), str):
            continue
        what = "input"  # Case: before-tool/invalid-input-is-refused-first
        model_text = f"params must have required property '{key}'"
        if rewritten:  # Case: rewriting/rewrite-that-lacks-an-argument-blocks
            what = "rewritten input"
            model_text = f"Tool parameter modification by hook failed validation: {model_text}"
        why = f'The {what} of {call.name} has no "{key}" as text.'
        return Ruling("block", INPUT_CHECK, why, model_text)
    return None


def check_path(call: ToolCall, project: Path, other_folders: Sequence[str]) -> Ruling | None:
    """Refuse a file or a folder outside the workspace's folders, or with a protected name."""
    # Case: before-tool/file-tools-refuse-some-paths
    named = call.input.get("file_path" if call.name in FILE_TOOLS else "dir_path")
    if call.name not in (*FILE_TOOLS, SHELL, "list_directory") or not isinstance(named, str):
        return None
    path = Path(normpath(project / named))
    refused = "paths outside the workspace"
    for folder in (".", *other_folders):
        root = normpath(project / folder)
        if path.is_relative_to(root):
            names = path.relative_to(root).parts
            if not any(re.fullmatch(_PROTECTED_NAME, name) for name in names):
                return None
            refused = ".env files, .git and node_modules"
            break
    why = f"Gemini CLI's own file tools refuse {refused}."
    return Ruling("block", INPUT_CHECK, why, f"Path not in workspace: {path}")


def check_ignored(call: ToolCall, layers: Layers, host: Host) -> Ruling | None:
    """Refuse to read a file that an ignore file lists."""
    if call.name != "read_file":
        return None
    project = layers.setup.project
    files = [entry.value for entry in layers.united(f"{_FILTERING}.customIgnoreFilePaths")]
    if layers.is_on(f"{_FILTERING}.respectGeminiIgnore", default=True):
        files.insert(0, ".geminiignore")
    with_git = layers.is_on(f"{_FILTERING}.respectGitIgnore", default=True)
    path = _path_of(call, project)
    where = ignored_by(path, project, host, files, with_git)
    if where is None:
        return None
    why = f"{where.file} lists the file, so read_file refuses it."
    told = f"File path '{path}' is ignored by configured ignore patterns."
    return Ruling("block", Decider("rule", "ignore pattern", where), why, told)


def check_plan_path(call: ToolCall, home: Path) -> Ruling | None:
    """In the plan mode a relative path lies in the plans' folder, and no write may leave that."""
    # Case: approval/plan-mode-only-reads
    path = normpath(call.input["file_path"])
    is_plan = path.startswith(f"{home}/.gemini/tmp/") and "/plans/" in path
    if is_plan or not path.startswith(("/", "../")):
        return None
    why = "In the plan mode Gemini CLI writes only into its folder for plans."
    return Ruling("block", Decider("mode", "plan"), why, f"Access denied: plan path ({path})")


def mcp_server(tool: str, servers: Mapping[str, Any]) -> str:
    """The server of a tool named `mcp_<server>_<tool>`."""
    rest = tool.removeprefix(MCP_PREFIX)
    # A server's name may hold an underscore too, so the configured names come first.
    return next((name for name in servers if rest.startswith(f"{name}_")), rest.partition("_")[0])


def mcp_context(tool: str, servers: Mapping[str, Any]) -> dict[str, Any]:
    """The payload's `mcp_context` for a tool named `mcp_<server>_<tool>`."""
    server = mcp_server(tool, servers)
    context = {"server_name": server, "tool_name": tool.removeprefix(f"{MCP_PREFIX}{server}_")}
    for key in ("command", "args", "cwd", "url"):
        value = value_at(servers, server, key)
        if value is not None:
            context[key] = value
    return context


def question(call: ToolCall, project: Path, servers: Mapping[str, Any]) -> dict[str, Any]:
    """The `message` and the `details` with which Notification hears of a question."""
    # Case: payloads/notification
    details: dict[str, Any] = {"type": "info", "title": f"Confirm: {call.name}"}
    if call.name == SHELL:
        command = call.input["command"]
        programs = ", ".join(commands.parse(wrappers.unwrapped(command)).programs)
        details = {"type": "exec", "title": "Confirm Shell Command", "command": command}
        details["rootCommand"] = programs
    elif call.name in WRITE_TOOLS:
        path = _path_of(call, project)
        verb = "Write" if call.name == "write_file" else "Edit"
        details = {"type": "edit", "title": f"Confirm {verb}: {relpath(path, project)}"}
        details |= {"fileName": path.name, "filePath": str(path)}
    elif call.name.startswith(MCP_PREFIX):
        names = mcp_context(call.name, servers)
        details = {"type": "mcp", "title": "Confirm MCP Tool Execution"}
        details |= {"serverName": names["server_name"], "toolName": names["tool_name"]}
        details["toolDisplayName"] = call.name
    elif call.name == "web_fetch":
        details["title"] = "Confirm Web Fetch"
    needs = {"exec": "execution", "edit": "editing", "mcp": "MCP", "info": "information"}
    message = f"Tool {details['title']} requires {needs[details['type']]}"
    return {"message": message, "details": details}


def tool_response(call: ToolCall, project: Path, host: Host) -> dict[str, Any]:
    """The payload's `tool_response` for a call that ran or failed."""
    text = call.told
    if call.name == SHELL:
        return _shell_response(call)
    if call.error is not None:  # Case: after-tool/fires-for-failures-but-not-blocks
        error = {"message": text, "type": "execution_failed"}
        return {"llmContent": text, "returnDisplay": text, "error": error}
    if call.name not in FILE_TOOLS:
        return {"llmContent": text, "returnDisplay": text}

    path = _path_of(call, project)
    if call.name == "read_file":  # Case: payloads/read-file
        return {"llmContent": text or host.read_file(path) or "", "returnDisplay": ""}

    # Case: payloads/write-and-replace
    content = host.read_file(path) or call.input.get("content") or call.input.get("new_string", "")
    done = "created and wrote to new file" if call.name == "write_file" else "modified file"
    report = f"Successfully {done}: {path}. Here is the updated code:\n{content}"
    display = {"fileName": path.name, "filePath": str(path), "newContent": content}
    return {"llmContent": text or report, "returnDisplay": display}


def _shell_response(call: ToolCall) -> dict[str, Any]:
    # Case: payloads/shell
    output = call.told.strip()
    lines = ["<untrusted_context>", f"Output: {output or '(empty)'}"]
    if call.error is not None:
        lines.append(f"Exit Code: {exit_code(call)}")
    lines += ["Process Group PGID: 4242", "</untrusted_context>"]
    return {"llmContent": "\n".join(lines), "returnDisplay": output}


def _path_of(call: ToolCall, project: Path) -> Path:
    return Path(normpath(project / call.input["file_path"]))
