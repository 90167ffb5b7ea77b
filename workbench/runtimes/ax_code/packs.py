"""Stand-ins for AX Code's five built-in packs. They catch, and miss, what the real ones do."""

import shlex
from typing import Any, NamedTuple


class Pack(NamedTuple):
    """What a pack does, and the entry that it stands for."""

    does: str
    entry: dict[str, Any]


def _python(*lines: str) -> str:
    """A command that runs these lines, with the payload in `args`."""
    script = "\n".join(
        ("import json, re, sys", "args = json.loads(sys.stdin.buffer.read())", *lines)
    )
    return f"python3 -I -c {shlex.quote(script)}"


_COMMAND = 'command = str(args.get("command") or "")'

PACKS = {
    "format-after-edit": Pack(
        "Reminds the model to format after it changes a file. It formats nothing.",
        {
            "event": "PostToolUse",
            "matcher": "edit|write|multiedit|apply_patch",
            "command": (
                "echo '[hook:format-after-edit] A file has changed, "
                "so consider running the formatter on it.'"
            ),
        },
    ),
    # Case: packs/block-force-push-has-gaps
    "block-force-push": Pack(
        "Blocks `git push` with `--force` or `-f` later on the line, "
        "so also `git push && rm -f x`. It misses `+main`, `-fu` and `git -C . push -f`.",
        {
            "event": "PreToolUse",
            "matcher": "bash",
            "blockOnFailure": True,
            "command": _python(
                _COMMAND,
                r'if re.search(r"git\s+push\s+[^\n\r\u2028\u2029]*'
                r'(--force|-f)(?![A-Za-z0-9_])", command):',
                '    print("The block-force-push pack refuses a forced push.", file=sys.stderr)',
                "    sys.exit(2)",
            ),
        },
    ),
    "require-tests-on-stop": Pack(
        "Prints a reminder to verify changes when a turn ends. The model never gets it.",
        {
            "event": "Stop",
            "command": "echo '[hook:require-tests-on-stop] Run the tests after the last change.'",
        },
    ),
    "protect-env-files": Pack(
        "Warns on stderr when a call's arguments mention `.env`. It blocks nothing.",
        {
            "event": "PreToolUse",
            "matcher": "read|edit|write|bash",
            "command": _python(
                r'if re.search(r"(?ai)\.env(?![a-z])", json.dumps(args)):',
                '    print("[hook:protect-env-files] This call mentions .env: '
                'mind its secrets.", file=sys.stderr)',
            ),
        },
    ),
    "log-bash-commands": Pack(
        "Prints the first 500 characters of each shell command on stderr.",
        {
            "event": "PreToolUse",
            "matcher": "bash",
            "command": _python(
                _COMMAND, 'print("[hook:log-bash]", command[:500], file=sys.stderr)'
            ),
        },
    ),
}
