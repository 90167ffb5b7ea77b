"""The packs: what each is for, its settings, its hooks, and what it cannot see."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from workbench.engine.steps import Step, bash, read, say, write
from workbench.engine.tables import Intent
from workbench.formats.schema import FieldSpec

WRITTEN_FOR = "claude-code"
"""The runtime whose payloads the scripts read. On the others they run behind the adapter."""

LONGEST_TIMEOUT = 600
"""In seconds, for the hook that runs the tests. Every number in a pack's settings is below it."""


class PackHook(NamedTuple):
    """One hook of a pack.

    Attributes:
        role: The end of its name, where the pack has several hooks.
        needs: What it must be able to say.
        timeout: In seconds.
        optional: The pack is still useful without it.
    """

    event: str
    matcher: str | None = None
    role: str = ""
    needs: Intent | None = None
    timeout: int = 30
    optional: bool = False


class Pack(NamedTuple):
    """A ready-made policy.

    Attributes:
        blind: What it cannot see.
        example: A step that shows it at work.
        rule: The keys of each of its `rules`, if it has that setting.
    """

    name: str
    purpose: str
    hooks: tuple[PackHook, ...]
    blind: str
    example: Step
    settings: Mapping[str, FieldSpec] = {}
    rule: Mapping[str, FieldSpec] = {}


_SHELLS = "Bash|PowerShell"  # Monitor's commands reach a hook for Bash by themselves
_SHELL_GUARD = (PackHook("PreToolUse", _SHELLS, needs="block"),)
_SMALL_SCRIPTS_TOO = (
    "It reads the command line, and shell scripts of up to 20 kB that it runs and that exist "
    "already. It does not see a script that it cannot parse, other programs, Makefiles, aliases "
    "or variables that were defined elsewhere, nor text that is decoded or computed as it runs."
)
_WHOLE_FOLDERS = (
    "A search of a whole folder is stopped only if it would print from a protected file, which "
    "the pack tries with grep, for up to 10 seconds and outside node_modules and Python "
    "environments. Copying or removing a folder above such a file passes, as does a program that "
    "loads the file itself."
)
_WHERE_NONE_ASKS = "Where a runtime cannot ask the user, ask blocks."
_FILE_PATTERNS = (
    "A name or path matches in any folder, unless it starts with ./, ~/ or /. "
    "A folder includes all that is in it; *.ext names only files."
)
_DECISION = FieldSpec(str, "block or ask.", default="block", choices=("block", "ask"))
_SCRIPTS = FieldSpec(bool, "Also read the shell scripts that a command runs.", default=True)
STARTER_COMMANDS = {"deny": ["npm publish"], "ask": ["kubectl delete"]}
"""What block-commands holds until it is given commands."""
_FORMATTERS = {
    "*.py *.pyi": "ruff format --quiet",
    "*.py": "black --quiet",
    "*.js *.jsx *.mjs *.ts *.tsx *.css *.json": "prettier --write",
    "*.go": "gofmt -w",
    "*.rs": "rustfmt",
}
_STARTER_RULES: list[dict[str, Any]] = [
    {
        "name": "python",
        "when": "start",
        "files": "pyproject.toml setup.py requirements.txt",
        "text": (
            "This is a Python project. "
            "Follow the style of the code around your change, and test what you add."
        ),
    },
    {
        "name": "spring",
        "when": "start",
        "files": "build.gradle build.gradle.kts",
        "text": (
            "This is a Gradle project. "
            "In Spring code, inject through constructors and depend on interfaces."
        ),
    },
    {
        "name": "bare-except",
        "when": "write",
        "files": "*.py",
        "pattern": r"^\s*except\s*:",
        "text": "Catch the exception that you expect, never all of them.",
    },
    {
        "name": "debugger-left-in",
        "when": "finish",
        "files": "*.py *.js *.ts",
        "pattern": r"^\s*(breakpoint\(\)|debugger\b)",
        "text": "Take out the breakpoints that you added.",
    },
]

_PACKS = (
    Pack(
        name="block-commands",
        purpose=(
            "Blocks the commands that you name, such as npm publish or rm -rf, or asks first. "
            "It sees through wrappers, option order and compound commands, and ignores quoted text."
        ),
        hooks=_SHELL_GUARD,
        blind=(
            f"{_SMALL_SCRIPTS_TOO} Another program that does the same needs its own entry: "
            "npm publish does not cover pnpm publish. It knows that a short and a long option are "
            f"the same only for common ones, such as rm -r and git push -f. {_WHERE_NONE_ASKS}"
        ),
        example=bash("npm publish"),
        settings={
            "deny": FieldSpec(
                list,
                "Commands to block: each a program, with any subcommands, options and other words "
                "that must be there; * is a wildcard. With no deny, ask or rules, the pack blocks "
                "npm publish and asks for kubectl delete.",
                default=[],
                items=str,
            ),
            "ask": FieldSpec(
                list, "Commands to ask the user about. A block wins.", default=[], items=str
            ),
            "reason": FieldSpec(str, "Why, for the model or the user."),
            "rules": FieldSpec(
                list,
                "More rules, each with commands, and its own decision (block or ask) and reason.",
                default=[],
            ),
            "scripts": _SCRIPTS,
        },
        rule={
            "commands": FieldSpec(list, required=True, items=str),
            "decision": _DECISION,
            "reason": FieldSpec(str),
        },
    ),
    Pack(
        name="protect-secrets",
        purpose=(
            "Blocks reading or changing credential files and files that you name, through any "
            "tool or the shell, and writing well-known key formats. It never prints the secret."
        ),
        hooks=(PackHook("PreToolUse", needs="block"),),
        blind=(
            f"{_SMALL_SCRIPTS_TOO} {_WHOLE_FOLDERS} It does not see secrets in "
            f"environment variables or in a tool's output. {_WHERE_NONE_ASKS}"
        ),
        example=read("~/.aws/credentials"),
        settings={
            "files": FieldSpec(
                list, f"Patterns of more files to protect. {_FILE_PATTERNS}", default=[], items=str
            ),
            "allow": FieldSpec(list, "Patterns of files that always pass.", default=[], items=str),
            "decision": _DECISION,
            "reason": FieldSpec(str, "Why the files are protected, for the model or the user."),
            "rules": FieldSpec(
                list,
                "More rules, each with files, and its own decision, reason and allow_read "
                "(true protects only from changes).",
                default=[],
            ),
            "credentials": FieldSpec(
                bool,
                "Protect ~/.ssh, ~/.aws, key files, .env and other well-known credential files.",
                default=True,
            ),
            "keys": FieldSpec(
                bool,
                "Look for private keys and the tokens of AWS, GitHub, Slack and others in what "
                "is written or run.",
                default=True,
            ),
            "patterns": FieldSpec(
                list, "Regular expressions for more secrets to look for.", default=[], items=str
            ),
            "scripts": _SCRIPTS,
        },
        rule={
            "files": FieldSpec(list, required=True, items=str),
            "decision": _DECISION,
            "reason": FieldSpec(str),
            "allow_read": FieldSpec(bool),
        },
    ),
    Pack(
        name="block-force-push",
        purpose=(
            "Blocks a git push that can overwrite the remote's history: "
            "--force and its variants, --mirror, +refspec."
        ),
        hooks=_SHELL_GUARD,
        blind=(
            f"{_SMALL_SCRIPTS_TOO} It does not read git's configuration, "
            "and lets a branch be deleted."
        ),
        example=bash("git push --force"),
        settings={
            "allow_lease": FieldSpec(
                bool, "Let --force-with-lease and --force-if-includes pass.", default=False
            )
        },
    ),
    Pack(
        name="block-destructive-commands",
        purpose=(
            "Blocks removing the project, its history or files outside it, "
            "discarding uncommitted work, wiping disks and dropping databases."
        ),
        hooks=_SHELL_GUARD,
        blind=(
            f"{_SMALL_SCRIPTS_TOO} It knows a list of programs. Removing a folder inside the "
            "project or a temporary folder passes, whether it is build or src, and so do "
            "dropping a branch or one stash, overwriting a file, and a script's removal of a path "
            "that it works out."
        ),
        example=bash("git reset --hard"),
    ),
    Pack(
        name="protect-env-files",
        purpose=(
            "Blocks reading or changing .env files, through any tool or the shell. "
            "Examples such as .env.example pass."
        ),
        hooks=(PackHook("PreToolUse", needs="block"),),
        blind=f"{_SMALL_SCRIPTS_TOO} {_WHOLE_FOLDERS}",
        example=read(".env"),
        settings={
            "files": FieldSpec(
                list,
                f"Patterns of the files to protect. {_FILE_PATTERNS}",
                default=[".env", ".env.*", ".env-*"],
                items=str,
            ),
            "allow": FieldSpec(
                list,
                "Exceptions to those.",
                default=[
                    *("*.example", "*.sample", "*.template", "*.tmpl", "*.tpl", "*.dist"),
                    *("*.schema", "*.defaults", ".env.example.*", ".env.schema.*", ".env.d.ts"),
                ],
                items=str,
            ),
        },
    ),
    Pack(
        name="format-after-edit",
        purpose=(
            "Formats each file that the agent writes, and tells the model when that changed it."
        ),
        hooks=(PackHook("PostToolUse", "Write|Edit", timeout=60),),
        blind=(
            "It misses files that a shell command writes. "
            "Where a file's formatter is not installed, it only says so."
        ),
        example=write("app.py", "x=1\n").given(answer="allow"),
        settings={
            "formatters": FieldSpec(
                dict,
                "Patterns of paths, and the command to give the file to; the first installed runs.",
                default=_FORMATTERS,
                items=str,
            )
        },
    ),
    Pack(
        name="require-tests-on-stop",
        purpose=(
            "Runs the tests when the agent wants to finish, "
            "and sends it back to work while they fail."
        ),
        hooks=(PackHook("Stop", needs="block", timeout=LONGEST_TIMEOUT),),
        blind=(
            "It cannot tell whose change broke the tests, or whether they were weakened. "
            "After its tries the agent may stop, and the user is told."
        ),
        example=say("Done."),
        settings={
            "command": FieldSpec(
                str, "Runs the tests; unset, that of make, npm, cargo, go or pytest."
            ),
            "tries": FieldSpec(
                int, "How often in a row the agent is sent back.", default=3, positive=True
            ),
            "seconds": FieldSpec(
                float,
                f"After this long the tests count as failing; below {LONGEST_TIMEOUT}.",
                default=540,
                positive=True,
            ),
        },
    ),
    Pack(
        name="log-bash-commands",
        purpose="Appends each shell command that the agent tries to a log.",
        hooks=(PackHook("PreToolUse", _SHELLS),),
        blind=(
            "It does not know whether a command then ran. A secret in a command is logged with it."
        ),
        example=bash("ls"),
        settings={
            "file": FieldSpec(
                str, "The log, from the project's root.", default=".hook-state/bash-commands.jsonl"
            )
        },
    ),
    Pack(
        name="session-notes",
        purpose=(
            "Appends a note whenever the agent finishes, and gives the latest to the next session."
        ),
        hooks=(
            PackHook("Stop", role="write"),
            PackHook("SessionStart", role="read", needs="context"),
        ),
        blind=(
            "A note is the agent's last message, where the runtime passes that on, "
            "and the uncommitted files' names."
        ),
        example=say("Fixed the parser."),
        settings={
            "file": FieldSpec(
                str, "The notes, from the project's root.", default=".hook-state/session-notes.md"
            ),
            "notes": FieldSpec(int, "How many are read back.", default=5, positive=True),
        },
    ),
    Pack(
        name="rule-injection",
        purpose=(
            "Gives the model the team's rules: context at the start, at most 2 after a write, "
            "and at most 4 at the finish, from git diff."
        ),
        hooks=(
            PackHook("SessionStart", role="start", needs="context", optional=True),
            PackHook("PostToolUse", "Write|Edit", role="write", needs="context", optional=True),
            PackHook("Stop", role="finish", needs="block", optional=True),
        ),
        blind=(
            "Expressions only narrow the rules down; the agent judges. "
            "The finish sees what is not yet committed."
        ),
        example=write("app.py", "try:\n    main()\nexcept:\n    pass\n").given(answer="allow"),
        settings={
            "rules": FieldSpec(
                list,
                "Rules, each with name and text, and any of files, exclude (patterns of paths), "
                "pattern (one regular expression or a list) and when (start, write or finish). "
                "A few starters by default.",
                default=_STARTER_RULES,
            ),
            "folder": FieldSpec(
                str,
                "More rules, one NAME.md each: those keys, a blank line, the text.",
                default=".rules",
            ),
            "repository": FieldSpec(
                str, "A git repository of such files, fetched in the background at each start."
            ),
        },
        rule={
            "name": FieldSpec(str, required=True),
            "text": FieldSpec(str, required=True),
            "files": FieldSpec(str),
            "exclude": FieldSpec(str),
            "pattern": FieldSpec((str, list), items=str),
            "when": FieldSpec(str),
        },
    ),
)

PACKS = {pack.name: pack for pack in _PACKS}
