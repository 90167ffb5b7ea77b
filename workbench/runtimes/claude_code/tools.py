"""Claude Code's built-in tools: their input, and what a stand-in for each answers."""

import json
import os
from pathlib import Path
from typing import Any

from workbench.engine.tables import PROJECT, ShellUse, ToolSpec
from workbench.formats.schema import fits, kind_of
from workbench.runtimes.claude_code import monitor
from workbench.runtimes.claude_code.models import FIRST_RECORDED
from workbench.runtimes.common.places import with_home

_FILE = f"{PROJECT}/src/app.py"

_CHECKED_TOOLS = (
    ToolSpec(
        "Bash",
        {"command": "npm test"},
        action="bash",
        keys={"command": "command"},
        optional=("timeout", "description", "run_in_background", "dangerouslyDisableSandbox"),
    ),
    ToolSpec("SubagentHandback", {"message": "Done."}),
    ToolSpec(
        "Read",
        {"file_path": _FILE},
        action="read",
        keys={"path": "file_path"},
        optional=("offset", "limit", "pages", "allow_large"),
    ),
    ToolSpec(
        "Write",
        {"file_path": _FILE, "content": "print('hi')\n"},
        action="write",
        keys={"path": "file_path", "content": "content"},
    ),
    ToolSpec(
        "Edit",
        {"file_path": _FILE, "old_string": "old", "new_string": "new"},
        action="edit",
        keys={"path": "file_path", "old": "old_string", "new": "new_string"},
        optional=("replace_all",),
    ),
    ToolSpec(
        "Agent",
        {
            "description": "Look around",
            "prompt": "Find the tests",
            "subagent_type": "general-purpose",
        },
        action="agent",
        keys={"prompt": "prompt", "type": "subagent_type"},
        optional=(
            "subagent_type",
            "model",
            "effort",
            "run_in_background",
            "name",
            "team_name",
            "mode",
            "isolation",
        ),
    ),
    ToolSpec(
        "Monitor",
        {"command": "tail -f app.log", "description": "Watch the output"},
        optional=("command", "ws", "timeout_ms"),
        shell=ShellUse(like_main=True),
    ),
    ToolSpec(
        "PowerShell",
        {"command": "npm test"},
        optional=("timeout", "description", "run_in_background", "dangerouslyDisableSandbox"),
        shell=ShellUse(powershell=True, switch="CLAUDE_CODE_USE_POWERSHELL_TOOL"),
    ),
    ToolSpec(
        "NotebookEdit",
        {"notebook_path": f"{PROJECT}/analysis.ipynb", "new_source": "x = 1"},
        optional=("cell_id", "cell_type", "edit_mode"),
    ),
    ToolSpec("Glob", {"pattern": "**/*.py"}, optional=("path",)),
    ToolSpec(
        "Grep",
        {"pattern": "TODO"},
        optional=(
            "path",
            "glob",
            "output_mode",
            "context",
            "type",
            "head_limit",
            "offset",
            "multiline",
            "-A",
            "-B",
            "-C",
            "-n",
            "-i",
            "-o",
        ),
    ),
    ToolSpec(
        "WebFetch", {"url": "https://example.com", "prompt": "Summarise it"}, optional=("offset",)
    ),
    ToolSpec("WebSearch", {"query": "hooks"}, optional=("allowed_domains", "blocked_domains")),
    ToolSpec("Skill", {"skill": "review"}, optional=("args",)),
)

_UNCHECKED_TOOLS = """
    Artifact AskUserQuestion CronCreate CronDelete CronList EnterPlanMode EnterWorktree ExitPlanMode
    ExitWorktree ListAgents ListMcpResourcesTool LSP PushNotification
    ReadMcpResourceTool RemoteTrigger ReportFindings ScheduleWakeup SendMessage TaskCreate TaskGet
    TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch Workflow
"""
"""Tools whose input the workbench passes on as it is."""

TOOLS = {spec.name: spec for spec in (*_CHECKED_TOOLS, *map(ToolSpec, _UNCHECKED_TOOLS.split()))}

FORMER_NAMES = {"Agent": "Task", "TaskStop": "KillShell", "TaskOutput": "BashOutput"}
"""Renamed tools. The former name still works in calls, matchers and rules."""
CURRENT_NAMES = {former: name for name, former in FORMER_NAMES.items()}

_PARAMETER_KINDS: dict[str, type] = {
    **dict.fromkeys(("timeout", "offset", "limit", "context", "head_limit"), float),
    **dict.fromkeys(("timeout_ms", "-A", "-B", "-C"), float),
    **dict.fromkeys(("run_in_background", "dangerouslyDisableSandbox", "allow_large"), bool),
    **dict.fromkeys(("replace_all", "multiline", "-n", "-i", "-o"), bool),
    **dict.fromkeys(("allowed_domains", "blocked_domains"), list),
    "ws": dict,
}
"""The parameters that are not text."""

_PATCH_CONTEXT_LINES = 3


def is_mcp(name: str) -> bool:
    return name.startswith("mcp__")


def bash_command(name: str, input: dict[str, Any]) -> str | None:
    """The command line of a call that `Bash(...)` rules cover. None for any other call."""
    # Case: shell-tools/bash-deny-rule-covers-monitor
    if name == "Bash" or (is_like_bash(name) and "command" in input):
        return str(input.get("command", ""))
    return None


def is_like_bash(name: str) -> bool:
    shell = TOOLS[name].shell if name in TOOLS else None
    return shell is not None and shell.like_main


# Input


def check_input(
    name: str, input: dict[str, Any], *, drop_unknown: bool
) -> tuple[dict[str, Any], list[str]]:
    """The input as the tool takes it, and what is wrong with it, in the words for the model."""
    if not _is_checked(name):
        return input, []
    spec = TOOLS[name]
    problems = [
        f"The required parameter `{key}` is missing"
        for key in spec.example
        if key not in spec.optional and key not in input
    ]
    taken = {}
    for key, value in input.items():
        if key in spec.example or key in spec.optional:
            kind = _PARAMETER_KINDS.get(key, str)
            taken[key] = _unquoted(value, kind)
            if not fits(taken[key], kind):
                wanted = kind_of(kind())
                problems.append(f"The parameter `{key}` must be {wanted}, not {kind_of(value)}")
        elif not drop_unknown and name != "Monitor":  # Case: shell-tools/monitor-input
            problems.append(f"An unexpected parameter `{key}` was provided")
    if name == "Edit":  # Case: payloads/pre-edit
        taken.setdefault("replace_all", False)
    if name == "Monitor" and not problems:
        problems = monitor.complete_input(taken)
    return taken, problems


def _is_checked(name: str) -> bool:
    return name in TOOLS and bool(TOOLS[name].example)


def _unquoted(value: Any, kind: type) -> Any:
    """Models put numbers and flags in quotes, and the tools accept that."""
    if kind is bool and value in ("true", "false"):
        return value == "true"
    if kind is float and isinstance(value, str) and value.isdecimal():
        return int(value)
    return value


def make_paths_absolute(name: str, input: dict[str, Any], cwd: Path, home: Path) -> None:
    """Change a checked input's path in place, as Claude Code does before any hook sees it."""
    # Case: payloads/file-paths-arrive-absolute
    if not _is_checked(name):
        return
    for key in ("file_path", "notebook_path"):
        if key in input:
            input[key] = os.path.normpath(os.path.join(cwd, with_home(input[key], home)))


# Responses


def response(name: str, input: dict[str, Any], output: str, before: str | None) -> Any:
    """A call's `tool_response`. `before` is its file's text before the call, if there was one."""
    if name == "Bash":  # Case: payloads/post-bash
        return {
            "stdout": output.rstrip("\n"),
            "stderr": "",
            "interrupted": False,
            "isImage": False,
            "noOutputExpected": False,
        }
    if name == "PowerShell":  # Case: shell-tools/powershell-has-its-own-hooks
        return {"stdout": output.rstrip("\n"), "stderr": "", "interrupted": False, "isImage": False}
    if name == "Monitor":  # Case: shell-tools/only-monitors-own-hooks-run-after-it
        return {"taskId": "b1a2c3d4e", "timeoutMs": input["timeout_ms"], "persistent": False}
    if name == "Read":  # Case: payloads/post-read
        text = output or before or ""
        line_count = text.count("\n") + 1
        file = {
            "filePath": input["file_path"],
            "content": text,
            "numLines": line_count,
            "startLine": input.get("offset", 1),
            "totalLines": line_count,
        }
        return {"type": "text", "file": file}
    if name == "Write":  # Case: payloads/post-write
        return {
            "type": "create" if before is None else "update",
            "filePath": input["file_path"],
            "content": input["content"],
            "structuredPatch": [] if before is None else _patch(before, input["content"]),
            "originalFile": before,
            "userModified": False,
        }
    if name == "Edit":  # Case: payloads/post-edit
        original = input["old_string"] if before is None else before
        return {
            "filePath": input["file_path"],
            "oldString": input["old_string"],
            "newString": input["new_string"],
            "originalFile": original,
            "structuredPatch": _patch(original, text_after(name, input, before)),
            "userModified": False,
            "replaceAll": input["replace_all"],
        }
    if name == "Agent":  # Case: subagents/post-tool-use-payload
        return {
            "status": "completed",
            "prompt": input["prompt"],
            "content": [{"type": "text", "text": output}],
            "agentId": "a1b2c3d4e5f607182",
            "agentType": input.get("subagent_type", "general-purpose"),
            "resolvedModel": FIRST_RECORDED,
            "canContinueAgent": True,
            "adviceNotes": [],
            "usage": {},
            "harnessSectionHash": "",
            "harnessNoteCount": 0,
            "harnessTailCount": 0,
            "totalDurationMs": 1,
            "totalTokens": 2,
            "totalToolUseCount": 0,
        }
    if is_mcp(name):
        return [{"type": "text", "text": output}]
    return {"result": output}


def text_after(name: str, input: dict[str, Any], before: str | None) -> str:
    """A file's text after a Write or an Edit. An edit of a missing file is taken to succeed."""
    if name == "Write":
        return str(input["content"])
    old, new = str(input["old_string"]), str(input["new_string"])
    if before is None or not old:
        return new
    if input["replace_all"]:
        return before.replace(old, new)
    return before.replace(old, new, 1)


def _patch(before: str, after: str) -> list[dict[str, Any]]:
    """The hunks of a unified diff, as `structuredPatch` lists them."""
    from difflib import SequenceMatcher  # slow to import

    old, new = before.splitlines(), after.splitlines()
    hunks = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_PATCH_CONTEXT_LINES):
        lines = []
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                lines += [f" {line}" for line in old[old_from:old_to]]
            else:
                lines += [f"-{line}" for line in old[old_from:old_to]]
                lines += [f"+{line}" for line in new[new_from:new_to]]
        _, old_start, _, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        hunks.append(
            {
                "oldStart": old_start + 1,
                "oldLines": old_end - old_start,
                "newStart": new_start + 1,
                "newLines": new_end - new_start,
                "lines": lines,
            }
        )
    return hunks


def has_response_shape(name: str, candidate: Any, original: Any) -> bool:
    """Whether `updatedToolOutput` has the shape of the tool's own response."""
    if is_mcp(name):
        return True
    if not isinstance(candidate, dict):
        return False
    required = list(original)
    if name == "Bash":  # Case: json-output/updated-tool-output-least-fields
        required = ["stdout", "stderr", "interrupted"]
    return all(key in candidate and _same_types(candidate[key], original[key]) for key in required)


def _same_types(candidate: Any, original: Any) -> bool:
    if not isinstance(original, dict):
        return original is None or type(candidate) is type(original)
    if not isinstance(candidate, dict):
        return False
    return all(_same_types(candidate.get(key), value) for key, value in original.items())


def model_text(name: str, result: Any) -> str:
    """The text that the model gets for a `tool_response`."""
    if name in ("Bash", "PowerShell"):
        return "\n".join(text for text in (result["stdout"], result["stderr"]) if text)
    if name == "Monitor":
        return f"Monitor started (task {result['taskId']})."
    if name == "Read":
        file = result["file"]
        if not file["content"]:
            return ""
        lines = enumerate(file["content"].split("\n"), int(file["startLine"]))
        return "\n".join(f"{number}\t{line}" for number, line in lines)
    if name in ("Write", "Edit"):
        if result.get("type") == "create":
            return f"File created successfully at: {result['filePath']}"
        return f"The file {result['filePath']} has been updated successfully."

    if isinstance(result, dict):
        result = result.get("content", result.get("result", result))
    if isinstance(result, str):
        return result
    if isinstance(result, list) and all(isinstance(block, dict) for block in result):
        return "\n".join(str(block.get("text", "")) for block in result)
    return json.dumps(result)
