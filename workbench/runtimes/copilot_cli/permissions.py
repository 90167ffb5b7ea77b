"""Which of Copilot CLI's tool calls need permission, and what permissionRequest is told of them."""

from os.path import normpath
from pathlib import Path
from typing import Any, NamedTuple

from workbench.formats import shell
from workbench.runtimes.copilot_cli.spelling import claude_tool
from workbench.runtimes.copilot_cli.tables import TOOLS

_READ_ONLY_COMMANDS = ("true", "ls", "echo", "cat", "wc", "grep", "pwd", "date", "git status")


class Permission(NamedTuple):
    """A permission that a call needs.

    Attributes:
        message: What the notification says.
        fields: The payload of permissionRequest. None where that event does not fire.
    """

    message: str
    fields: dict[str, Any] | None = None


def permission_for(tool: str, input: dict[str, Any], project: Path) -> Permission | None:
    """The permission that a call needs, if it needs one."""
    if tool == "bash":
        command = input.get("command", "")
        return Permission(
            f"Run command: {command}", {"toolName": tool, "toolInput": {"command": command}}
        )

    path = normpath(project / str(input.get("path", "")))
    if claude_tool(tool) in ("Write", "Edit"):
        # Case: permission/file-tools-ask-as-edit
        change = {"file_path": path, "diff": _diff(path, input)}
        return Permission(f"Edit file: {path}", {"toolName": "edit", "toolInput": change})
    if tool == "view" and not Path(path).is_relative_to(project):
        return Permission(f"Path permission needed: {path}")
    if tool == "web_fetch" or tool not in TOOLS:
        return Permission(f"Use tool: {tool}", {"toolName": tool, "toolInput": input})
    return None


def _diff(path: str, input: dict[str, Any]) -> str:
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


def is_read_only(command_line: str) -> bool:
    """Whether it is made of the few commands that were seen to run without approval."""
    for command in shell.read(command_line).commands:
        words = " ".join(command.argv) + " "
        if not any(words.startswith(f"{known} ") for known in _READ_ONLY_COMMANDS):
            return False
        if any(redirect.writes for redirect in command.redirects):
            return False
    return True
