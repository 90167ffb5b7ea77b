"""Claude Code's built-in tools: their inputs, and what a stand-in for each answers."""

import json
from typing import Any

from workbench.engine.tables import PROJECT, ToolSpec
from workbench.formats.schema import fits, kind_of

_FILE = f"{PROJECT}/src/app.py"
_PATH = {"path": "file_path"}

# fmt: off
_DESCRIBED = (
    ToolSpec(
        "Bash", {"command": "npm test"}, "bash", {"command": "command"},
        ("timeout", "description", "run_in_background", "dangerouslyDisableSandbox"),
    ),
    ToolSpec("Read", {"file_path": _FILE}, "read", _PATH, ("offset", "limit", "pages", "allow_large")),
    ToolSpec("Write", {"file_path": _FILE, "content": "print('hi')\n"}, "write", _PATH | {"content": "content"}),
    ToolSpec(
        "Edit", {"file_path": _FILE, "old_string": "old", "new_string": "new"}, "edit",
        _PATH | {"old": "old_string", "new": "new_string"}, ("replace_all",),
    ),
    ToolSpec(
        "Agent", {"description": "Look around", "prompt": "Find the tests", "subagent_type": "general-purpose"},
        "agent", {"prompt": "prompt", "type": "subagent_type"},
        ("subagent_type", "model", "effort", "run_in_background", "name", "team_name", "mode", "isolation"),
    ),
    ToolSpec(
        "NotebookEdit", {"notebook_path": f"{PROJECT}/analysis.ipynb", "new_source": "x = 1"},
        optional=("cell_id", "cell_type", "edit_mode"),
    ),
    ToolSpec("Glob", {"pattern": "**/*.py"}, optional=("path",)),
    ToolSpec(
        "Grep", {"pattern": "TODO"},
        optional=(
            "path", "glob", "output_mode", "context", "type", "head_limit", "offset", "multiline",
            "-A", "-B", "-C", "-n", "-i", "-o",
        ),
    ),
    ToolSpec("WebFetch", {"url": "https://example.com", "prompt": "Summarise it"}, optional=("offset",)),
    ToolSpec("WebSearch", {"query": "hooks"}, optional=("allowed_domains", "blocked_domains")),
    ToolSpec("Skill", {"skill": "review"}, optional=("args",)),
)

# Tools whose input is passed on unchecked.
_OTHERS = (
    "Artifact", "AskUserQuestion", "CronCreate", "CronDelete", "CronList", "EnterPlanMode", "EnterWorktree",
    "ExitPlanMode", "ExitWorktree", "ListAgents", "ListMcpResourcesTool", "LSP", "Monitor", "PowerShell",
    "PushNotification", "ReadMcpResourceTool", "RemoteTrigger", "ReportFindings", "ScheduleWakeup", "SendMessage",
    "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch",
    "Workflow",
)
# fmt: on

TOOLS = {spec.name: spec for spec in (*_DESCRIBED, *map(ToolSpec, _OTHERS))}
FORMER_NAMES = {"Agent": "Task", "TaskStop": "KillShell", "TaskOutput": "BashOutput"}
PATH_KEYS = ("file_path", "notebook_path")

_NUMBERS = ("timeout", "offset", "limit", "context", "head_limit", "-A", "-B", "-C")
_FLAGS = (
    "run_in_background",
    "dangerouslyDisableSandbox",
    "allow_large",
    "replace_all",
    "multiline",
    "-n",
    "-i",
    "-o",
)
_KINDS: dict[str, type] = dict.fromkeys(_NUMBERS, float) | dict.fromkeys(_FLAGS, bool)
_KINDS |= {"allowed_domains": list, "blocked_domains": list}

_AGENT_REPORT: dict[str, Any] = {
    "resolvedModel": "claude-sonnet-4-5",
    "canContinueAgent": True,
    "adviceNotes": [],
}
_AGENT_REPORT |= {
    "usage": {},
    "harnessSectionHash": "",
    "harnessNoteCount": 0,
    "harnessTailCount": 0,
}
_AGENT_REPORT |= {"totalDurationMs": 1, "totalTokens": 2, "totalToolUseCount": 0}


def checked(
    name: str, input: dict[str, Any], drop_unknown: bool
) -> tuple[dict[str, Any], list[str]]:
    """The input as the tool takes it, and what is wrong with it."""
    spec = TOOLS.get(name)
    if spec is None or not spec.example:
        return input, []
    required = [key for key in spec.example if key not in spec.optional]
    known = {
        key: _coerced(key, value)
        for key, value in input.items()
        if key in required or key in spec.optional
    }
    problems = [
        f"The required parameter `{key}` is missing" for key in required if key not in input
    ]
    for key, value in input.items():
        kind = _KINDS.get(key, str)
        if key in known and not fits(known[key], kind):
            problems.append(
                f"The parameter `{key}` must be {kind_of(kind())}, not {kind_of(value)}"
            )
        elif key not in known and not drop_unknown:
            problems.append(f"An unexpected parameter `{key}` was provided")
    return (
        {**known, "replace_all": known.get("replace_all", False)} if name == "Edit" else known
    ), problems


def _coerced(key: str, value: Any) -> Any:
    """Models quote numbers and flags, and the tools forgive it."""
    if key in _FLAGS and value in ("true", "false"):
        return value == "true"
    return int(value) if key in _NUMBERS and isinstance(value, str) and value.isdecimal() else value


def response(name: str, input: dict[str, Any], output: str, before: str | None) -> Any:
    """A call's `tool_response`. `before` is the text of its file before the call, if there was one."""
    path = input.get("file_path")
    if name == "Bash":
        flags = {"interrupted": False, "isImage": False, "noOutputExpected": False}
        return {"stdout": output.rstrip("\n"), "stderr": ""} | flags
    if name == "Read":
        text = output or before or ""
        count = text.count("\n") + 1
        lines = {"numLines": count, "startLine": input.get("offset", 1), "totalLines": count}
        return {"type": "text", "file": {"filePath": path, "content": text} | lines}
    if name == "Write":
        patch = [] if before is None else _patch(before, input["content"])
        change = {"structuredPatch": patch, "originalFile": before, "userModified": False}
        return {
            "type": "create" if before is None else "update",
            "filePath": path,
            "content": input["content"],
        } | change
    if name == "Edit":
        original = input["old_string"] if before is None else before
        texts = {
            "oldString": input["old_string"],
            "newString": input["new_string"],
            "originalFile": original,
        }
        flags = {"userModified": False, "replaceAll": input["replace_all"]}
        return {
            "filePath": path,
            **texts,
            "structuredPatch": _patch(original, edited(input, before)),
            **flags,
        }
    blocks = [{"type": "text", "text": output}]
    if name == "Agent":
        agent = {
            "agentId": "a1b2c3d4e5f607182",
            "agentType": input.get("subagent_type", "general-purpose"),
        }
        return (
            {"status": "completed", "prompt": input["prompt"], "content": blocks}
            | agent
            | _AGENT_REPORT
        )
    return blocks if name.startswith("mcp__") else {"result": output}


def edited(input: dict[str, Any], before: str | None) -> str:
    """A file's text after an Edit. Where the old text is absent, the edit is assumed to have applied."""
    old, new = str(input["old_string"]), str(input["new_string"])
    if before is None or not old:
        return new
    return before.replace(old, new, -1 if input["replace_all"] else 1)


def shaped(name: str, candidate: Any, original: Any) -> bool:
    """Whether `updatedToolOutput` has the tool's own shape."""
    if name.startswith("mcp__"):
        return True
    needed = ("stdout", "stderr", "interrupted") if name == "Bash" else [*original]
    return isinstance(candidate, dict) and all(
        key in candidate and _alike(candidate[key], original[key]) for key in needed
    )


def _alike(candidate: Any, original: Any) -> bool:
    if isinstance(original, dict):
        return isinstance(candidate, dict) and all(
            _alike(candidate.get(key), original[key]) for key in original
        )
    return original is None or type(candidate) is type(original)


def for_model(name: str, result: Any) -> str:
    """The text that the model gets for a `tool_response`."""
    if name == "Bash":
        return "\n".join(text for text in (result["stdout"], result["stderr"]) if text)
    if name == "Read":
        lines = enumerate(result["file"]["content"].split("\n"), int(result["file"]["startLine"]))
        return (
            "\n".join(f"{number}\t{line}" for number, line in lines)
            if result["file"]["content"]
            else ""
        )
    if name in ("Write", "Edit"):
        created = result.get("type") == "create"
        path = result["filePath"]
        return (
            f"File created successfully at: {path}"
            if created
            else f"The file {path} has been updated successfully."
        )
    if isinstance(result, dict):
        result = result.get("content", result.get("result", result))
    if isinstance(result, list) and all(isinstance(block, dict) for block in result):
        return "\n".join(str(block.get("text", "")) for block in result)
    return result if isinstance(result, str) else json.dumps(result)


def _patch(before: str, after: str) -> list[dict[str, Any]]:
    from difflib import SequenceMatcher

    old, new = before.splitlines(), after.splitlines()
    hunks = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(3):
        lines = []
        for tag, old_from, old_to, new_from, new_to in group:
            lines += [(" " if tag == "equal" else "-") + line for line in old[old_from:old_to]]
            lines += ["+" + line for line in new[new_from:new_to] if tag != "equal"]
        first, last = group[0], group[-1]
        old_span = {"oldStart": first[1] + 1, "oldLines": last[2] - first[1]}
        hunks.append(
            old_span | {"newStart": first[3] + 1, "newLines": last[4] - first[3], "lines": lines}
        )
    return hunks
