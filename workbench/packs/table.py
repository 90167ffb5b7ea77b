"""The packs: what each is for, its settings, its hooks, and what it cannot see."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from workbench.engine.steps import Step, bash, read, say, write
from workbench.engine.tables import Intent
from workbench.formats.schema import FieldSpec

WRITTEN_FOR = "claude-code"
"""The runtime whose payloads the scripts read. On the others they run behind the adapter."""


class PackHook(NamedTuple):
    """One hook of a pack.

    Attributes:
        role: What tells its name from those of the pack's other hooks.
        needs: What it must be able to say.
        timeout: In seconds.
        optional: The pack is of use without it.
    """

    event: str
    matcher: str | None = None
    role: str = ""
    needs: Intent | None = None
    timeout: int = 30
    optional: bool = False


class Pack(NamedTuple):
    """A ready-made policy. `blind` says what it cannot see, and `example` shows it at work."""

    name: str
    purpose: str
    hooks: tuple[PackHook, ...]
    blind: str
    example: Step
    settings: Mapping[str, FieldSpec] = {}


_SHELL_GUARD = (PackHook("PreToolUse", "Bash", needs="block"),)
_ONLY_THE_LINE = (
    "It reads the command line alone: not scripts, Makefiles, aliases or variables that were defined elsewhere, "
    "nor text that is decoded or computed as it runs."
)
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
        "text": "This is a Python project. Follow the style of the code around your change, and test what you add.",
    },
    {
        "name": "spring",
        "when": "start",
        "files": "build.gradle build.gradle.kts",
        "text": "This is a Gradle project. In Spring code, inject through constructors and depend on interfaces.",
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
        "block-force-push",
        "Blocks a git push that can overwrite the remote's history: --force and its kin, --mirror, +refspec.",
        _SHELL_GUARD,
        f"{_ONLY_THE_LINE} It does not read git's configuration, and lets a branch be deleted.",
        bash("git push --force"),
    ),
    Pack(
        "block-destructive-commands",
        "Blocks removing the project, its history or files outside it, discarding uncommitted work, wiping disks "
        "and dropping databases.",
        _SHELL_GUARD,
        f"{_ONLY_THE_LINE} It knows a list of programs. Removing a folder inside the project or a temporary "
        "folder passes, whether it is build or src, and so do dropping a branch or one stash, and overwriting a file.",
        bash("git reset --hard"),
    ),
    Pack(
        "protect-env-files",
        "Blocks reading or changing .env files, through any tool or the shell. Examples such as .env.example pass.",
        (PackHook("PreToolUse", needs="block"),),
        f"{_ONLY_THE_LINE} A search or a copy of a whole folder passes, as does a program that loads the file itself.",
        read(".env"),
        {
            "files": FieldSpec(
                list, "Patterns of the names to protect.", [".env", ".env.*", ".env-*"]
            ),
            "allow": FieldSpec(
                list, "Exceptions to those.", ["*.example", "*.sample", "*.template", "*.dist"]
            ),
        },
    ),
    Pack(
        "format-after-edit",
        "Formats each file that the agent writes, and tells the model when that changed it.",
        (PackHook("PostToolUse", "Write|Edit", timeout=60),),
        "It misses files that a shell command writes, and does nothing where no formatter is installed.",
        write("app.py", "x=1\n").given(answer="allow"),
        {
            "formatters": FieldSpec(
                dict,
                "Patterns of paths, and the command to give the file to; the first installed runs.",
                _FORMATTERS,
            )
        },
    ),
    Pack(
        "require-tests-on-stop",
        "Runs the tests when the agent wants to finish, and sends it back to work while they fail.",
        (PackHook("Stop", needs="block", timeout=600),),
        "It cannot tell whose change broke the tests, or whether they were weakened. After its tries the agent "
        "may stop, and the user is told.",
        say("Done."),
        {
            "command": FieldSpec(
                str, "Runs the tests; unset, that of make, npm, cargo, go or pytest."
            ),
            "tries": FieldSpec(int, "How often in a row the agent is sent back.", 3),
            "seconds": FieldSpec(
                float, "After this long the tests count as failing; below 600.", 540
            ),
        },
    ),
    Pack(
        "log-bash-commands",
        "Appends each shell command that the agent tries to a log.",
        (PackHook("PreToolUse", "Bash"),),
        "It does not know whether a command then ran. A secret in a command is logged with it.",
        bash("ls"),
        {
            "file": FieldSpec(
                str, "The log, from the project's top.", ".hook-state/bash-commands.jsonl"
            )
        },
    ),
    Pack(
        "session-notes",
        "Appends a note whenever the agent finishes, and gives the latest to the next session.",
        (PackHook("Stop", role="write"), PackHook("SessionStart", role="read", needs="context")),
        "A note is the agent's last message, where the runtime passes that on, and the uncommitted files' names.",
        say("Fixed the parser."),
        {
            "file": FieldSpec(
                str, "The notes, from the project's top.", ".hook-state/session-notes.md"
            ),
            "notes": FieldSpec(int, "How many are read back.", 5),
        },
    ),
    Pack(
        "rule-injection",
        "Gives the model the team's rules: context at the start, at most 2 after a write, and at most 4 at the "
        "finish, from git diff.",
        (
            PackHook("SessionStart", role="start", needs="context", optional=True),
            PackHook("PostToolUse", "Write|Edit", "write", "context", optional=True),
            PackHook("Stop", role="finish", needs="block", optional=True),
        ),
        "Expressions only narrow the rules down; the agent judges. The finish sees what is not yet committed.",
        write("app.py", "try:\n    main()\nexcept:\n    pass\n").given(answer="allow"),
        {
            "rules": FieldSpec(
                list,
                "Rules, each with name and text, and any of files, exclude (patterns of paths), pattern (one regular "
                "expression or a list) and when (start, write or finish). A few starters by default.",
                _STARTER_RULES,
            ),
            "folder": FieldSpec(
                str, "More rules, one NAME.md each: those keys, a blank line, the text.", ".rules"
            ),
            "repository": FieldSpec(
                str, "A git repository of such files, fetched in the background at each start."
            ),
        },
    ),
)

PACKS = {pack.name: pack for pack in _PACKS}
