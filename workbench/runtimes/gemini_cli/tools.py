"""Gemini CLI's own tools: the calls that they refuse, and what they report."""

import re
from collections.abc import Mapping, Sequence
from os.path import normpath
from pathlib import Path
from typing import Any

from workbench.engine.answers import Decider, Ruling
from workbench.engine.jobs import Host
from workbench.engine.state import ToolCall
from workbench.errors import nearest
from workbench.runtimes.common.groups import value_at
from workbench.runtimes.common.stand_ins import exit_code
from workbench.runtimes.gemini_cli.tables import FILE_TOOLS, MCP_PREFIX, NEED_APPROVAL, SHELL, TOOLS

_INPUT_CHECK = Decider("input", "the input check")
_PROTECTED_NAME = r"(?i)\.git|node_modules|\.env(\.(?!(example|sample|template|dist)$).*)?"


def check_available(name: str, approval_mode: str) -> Ruling | None:
    """Refuse a tool that the model was not offered."""
    not_found = f'Tool "{name}" not found.'
    # Case: approval/headless-default-mode-has-no-shell
    if approval_mode == "default" and name in NEED_APPROVAL:
        why = (
            f"Headless in the default mode nobody can approve {name}, so the model does not have "
            "it."
        )
        return Ruling("block", Decider("mode", "default"), why, not_found)
    if name in TOOLS or name.startswith(MCP_PREFIX):
        return None
    why = f"Gemini CLI has no tool {name}."
    if guess := nearest(name, TOOLS):
        why += f" Did you mean {guess}?"
    return Ruling("block", _INPUT_CHECK, why, not_found)


def check_arguments(call: ToolCall, rewritten: bool) -> Ruling | None:
    """Refuse a call of the shell or a file tool that lacks an argument."""
    spec = TOOLS.get(call.name)
    if spec is None or spec.action is None:
        return None
    for key in spec.example:
        if isinstance(call.input.get(key), str):
            continue
        what = "input"  # Case: before-tool/invalid-input-is-refused-first
        model_text = f"params must have required property '{key}'"
        if rewritten:  # Case: rewriting/rewrite-that-lacks-an-argument-blocks
            what = "rewritten input"
            model_text = f"Tool parameter modification by hook failed validation: {model_text}"
        why = f'The {what} of {call.name} has no "{key}" as text.'
        return Ruling("block", _INPUT_CHECK, why, model_text)
    return None


def check_path(call: ToolCall, project: Path, other_folders: Sequence[str]) -> Ruling | None:
    """Refuse a file tool's call outside the workspace's folders, or on a protected name."""
    # Case: before-tool/file-tools-refuse-some-paths
    if call.name not in FILE_TOOLS:
        return None
    path = _path_of(call, project)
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
    return Ruling("block", _INPUT_CHECK, why, f"Path not in workspace: {path}")


def mcp_context(tool: str, servers: Mapping[str, Any]) -> dict[str, Any]:
    """The payload's `mcp_context` for a tool named `mcp_<server>_<tool>`."""
    rest = tool.removeprefix(MCP_PREFIX)
    # A server's name may hold an underscore too, so the configured names come first.
    configured = [name for name in servers if rest.startswith(f"{name}_")]
    server = configured[0] if configured else rest.partition("_")[0]
    context = {"server_name": server, "tool_name": rest.removeprefix(f"{server}_")}
    for key in ("command", "args", "cwd", "url"):
        value = value_at(servers, server, key)
        if value is not None:
            context[key] = value
    return context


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
