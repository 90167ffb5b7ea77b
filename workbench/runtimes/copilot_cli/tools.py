"""Copilot CLI's tools: their names in both dialects, and which of their calls need permission."""

from os.path import normpath
from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.tables import PROJECT, ToolSpec

_FILE = f"{PROJECT}/src/app.py"
_PATH = {"path": "path"}

# fmt: off
TOOLS = {spec.name: spec for spec in (
    ToolSpec(
        "bash", {"command": "npm test", "description": "Run a command"}, "bash", {"command": "command"},
        ("initial_wait", "mode", "shellId", "detach"),
    ),
    ToolSpec("view", {"path": _FILE}, "read", _PATH, ("view_range",)),
    ToolSpec("create", {"path": _FILE, "file_text": "print('hi')\n"}, "write", _PATH | {"content": "file_text"}),
    ToolSpec(
        "edit", {"path": _FILE, "old_str": "old", "new_str": "new"}, "edit",
        _PATH | {"old": "old_str", "new": "new_str"},
    ),
    ToolSpec(
        "task",
        {"agent_type": "explore", "name": "scout", "description": "Look", "prompt": "Find the tests", "mode": "sync"},
        "agent", {"prompt": "prompt", "type": "agent_type"},
    ),
    *map(ToolSpec, (
        "apply_patch", "str_replace_editor", "grep", "rg", "glob", "web_fetch", "web_search", "ask_user",
        "update_todo", "powershell", "read_bash", "stop_bash", "list_bash", "read_agent", "write_agent",
        "list_agents", "sql",
    )),
)}

_CLAUDE_NAMES = {
    "bash": "Bash", "powershell": "Bash", "view": "Read", "create": "Write", "edit": "Edit", "apply_patch": "Edit",
    "str_replace_editor": "Edit", "grep": "Grep", "rg": "Grep", "glob": "Glob", "web_fetch": "WebFetch",
    "web_search": "WebSearch", "ask_user": "AskUserQuestion", "update_todo": "TodoWrite", "task": "Agent",
}
# fmt: on

_READ_ONLY = ("true", "ls", "echo", "cat", "wc", "grep", "pwd", "date", "git status")


def claude_name(name: str) -> str:
    return _CLAUDE_NAMES.get(name, name)


def native_tool(name: str) -> str:
    """The main tool that goes by a Claude name; any other name as it is."""
    return next((native for native, claude in _CLAUDE_NAMES.items() if claude == name), name)


class Need(NamedTuple):
    """A permission that a call needs. `fields` are permissionRequest's; it does not fire without them."""

    message: str
    fields: dict[str, Any] | None = None


def need_of(name: str, input: dict[str, Any], project: Path) -> Need | None:
    path = normpath(project / str(input.get("path", "")))
    if name == "bash":
        command = input.get("command", "")
        return Need(
            f"Run command: {command}", {"toolName": name, "toolInput": {"command": command}}
        )
    if claude_name(name) in ("Write", "Edit"):
        change = {"file_path": path, "diff": _diff(path, input)}
        return Need(f"Edit file: {path}", {"toolName": "edit", "toolInput": change})
    if name == "view" and not Path(path).is_relative_to(project):
        return Need(f"Path permission needed: {path}")
    if name == "web_fetch" or name not in TOOLS:
        return Need(f"Use tool: {name}", {"toolName": name, "toolInput": input})
    return None


def _diff(path: str, input: dict[str, Any]) -> str:
    old, new = (
        str(text).splitlines() for text in (input.get("old_str", ""), input.get("new_str", ""))
    )
    new += str(input.get("file_text", "")).splitlines()
    head = ["", f"diff --git a{path} b{path}"]
    if "file_text" in input:
        head += ["create file mode 100644", "index 0000000..0000000", "--- a/dev/null"]
    else:
        head += ["index 0000000..0000000 100644", f"--- a{path}"]
    head += [f"+++ b{path}", f"@@ -1,{len(old)} +1,{len(new)} @@"]
    return "\n".join([*head, *(f"-{line}" for line in old), *(f"+{line}" for line in new), ""])


def only_reads(command: str) -> bool:
    """Whether a command line is made of the few programs that were seen to run unasked."""
    from workbench.formats import shell

    return all(
        any(f"{' '.join(part.argv)} ".startswith(f"{known} ") for known in _READ_ONLY)
        and not any(redirect.writes for redirect in part.redirects)
        for part in shell.read(command).commands
    )


def result_text(name: str, input: dict[str, Any]) -> str:
    """What a file tool reports, where no output is scripted."""
    if name == "create":
        return f"Created file {input.get('path')} with {len(str(input.get('file_text', '')))} characters"
    return f"File {input.get('path')} updated with changes." if name == "edit" else ""
