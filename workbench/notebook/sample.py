"""The tutorial's sample project, whose hooks have the faults that real ones have."""

import json
from pathlib import Path
from typing import Any

_GUARD = """\
import json, sys

command = json.load(sys.stdin)["tool_input"]["command"]
if "rm -rf" in command or "push --force" in command:
    print("That cannot be undone. Ask a person.", file=sys.stderr)
    sys.exit(2)
"""
_GUARD_HOOK = {"type": "command", "if": "Bash(rm *)", "command": "python3 .claude/hooks/guard.py"}
_LINT = "sleep 0.2  # stands for a slow linter\n"
_LINT_HOOK = {"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR/.claude/hooks/lint.sh"'}
_SETTINGS = {
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [_GUARD_HOOK]}],
        "PostToolUse": [{"matcher": "Edit|Write", "hooks": [_LINT_HOOK]}],
    }
}
_CALLS = [
    ("Bash", {"command": "git status"}),
    ("Bash", {"command": "npm test"}),
    ("Write", {"file_path": "/home/dev/shop/cart.js", "content": "export const cart = [];\n"}),
    ("Bash", {"command": "npm test"}),
    ("Write", {"file_path": "/home/dev/shop/tax.js", "content": "export const tax = 0.2;\n"}),
    ("Bash", {"command": "npm test"}),
    ("Bash", {"command": "rm -rf dist"}),
    ("Bash", {"command": "npm test"}),
    ("Bash", {"command": "git push"}),
    ("Bash", {"command": "npm publish"}),
]


def sample_project() -> Path:
    """Write `sample-project`, with a made-up transcript in `sessions`. Edited files are kept."""
    folder = Path("sample-project")
    files = {
        ".claude/settings.json": json.dumps(_SETTINGS, indent=2) + "\n",
        ".claude/hooks/guard.py": _GUARD,
        ".claude/hooks/lint.sh": _LINT,
        "sessions/one.jsonl": "".join(_line(n, *call) for n, call in enumerate(_CALLS)),
    }
    for name, text in files.items():
        path = folder / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    return folder.resolve()


def _line(number: int, tool: str, given: dict[str, Any]) -> str:
    call = {"type": "tool_use", "id": f"call-{number}", "name": tool, "input": given}
    line = {"type": "assistant", "cwd": "/home/dev/shop", "message": {"content": [call]}}
    return json.dumps(line) + "\n"
