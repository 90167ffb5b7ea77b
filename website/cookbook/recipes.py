"""The recipes: where each is registered, what it must do, and what it cannot see."""

from website.cookbook.model import Claim, Recipe, Tab
from workbench import bash, edit, event, prompt, read, say, tool, write
from workbench.engine.answers import Verdict
from workbench.engine.steps import Call, Prompt


def on(*events: str, matcher: str = "", note: str = "") -> Tab:
    return Tab(events, matcher, note)


def each(verdict: Verdict | None, *steps: Call | Prompt | str) -> tuple[Claim, ...]:
    """The same claim of several steps. A text is a shell command."""
    return tuple(Claim(bash(step) if isinstance(step, str) else step, verdict) for step in steps)


_BEFORE_SHELL = {
    "claude-code": on("PreToolUse", matcher="Bash"),
    "codex": on("PreToolUse", matcher="Bash"),
    "gemini-cli": on("BeforeTool", matcher="^run_shell_command$"),
    "copilot-cli": on("preToolUse", matcher="bash"),
}
_GEMINI_EDITS = "^(write_file|replace)$"
_AFTER_EDIT = {
    "claude-code": on("PostToolUse", matcher="Edit|Write"),
    "gemini-cli": on("AfterTool", matcher=_GEMINI_EDITS),
}
_SHELL_WRITES = "Files that a shell command changes, as with `sed -i`."

BLOCK_A_COMMAND = Recipe(
    "block-a-command",
    "Block a command",
    "Block a force-push, and tell the model what to do instead.",
    tabs={
        **_BEFORE_SHELL,
        "cursor": on("beforeShellExecution"),
        "ax-code": on("PreToolUse", matcher="bash"),
        "gemini-api": on("pre_tool_execution", matcher="code_execution"),
        "strands": on(
            "BeforeToolCallEvent",
            note="Pass the provider to your agent, as in `Agent(hooks=[Guard()])`. Strands reads "
            "no settings: the JSON file only tells the workbench where the provider is.",
        ),
    },
    claims=(
        Claim(bash("git push --force"), "block", tells="Do not force-push"),
        *each("block", "git -C app push -uf origin main", "git add . && git push origin +main"),
        *each(None, "git push && rm -rf build", "git fetch -f; git push", "git push --follow-tags"),
    ),
    limits=(
        "A command in a script file, an alias or a variable, or one that is split over lines.",
        "The difference between a command and its mention: `echo git push -f` is blocked too. The "
        "[packs](../reference/packs.md) parse the shell, and tell them apart.",
    ),
    guard=True,
)

BLOCK_RM_RF = Recipe(
    "block-rm-rf",
    "Block rm -rf",
    "Block `rm` when it is both recursive and forced, however the options are written.",
    tabs={**_BEFORE_SHELL, "cursor": on("beforeShellExecution")},
    claims=(
        Claim(bash("rm -rf build"), "block", tells="Do not use rm -rf"),
        *each("block", "rm -R -f a", "cd src && sudo /bin/rm a --force --recursive"),
        *each("block", "find . -name a -exec rm -fr {} +"),
        *each(None, "git rm -rf --cached a", "rm -r a && cp -f b c", "rm notes.txt"),
    ),
    limits=(
        "Other ways to remove a tree, such as `rm -r`, `find -delete` or a script. The pack "
        "[`block-destructive-commands`](../reference/packs.md#block-destructive-commands) goes by "
        "what would be lost, and lets `rm -rf build` pass.",
        "The difference between a command and its mention: `echo rm -rf a` is blocked too.",
    ),
    guard=True,
)

PROTECT_FILES = Recipe(
    "protect-files",
    "Protect files from edits",
    "Block writes and edits to `.env`, lock files and migrations.",
    tabs={
        "claude-code": on("PreToolUse", matcher="Edit|Write"),
        "codex": on("PreToolUse", matcher="apply_patch"),
        "gemini-cli": on("BeforeTool", matcher=_GEMINI_EDITS),
        "copilot-cli": on("preToolUse", matcher="create|edit"),
    },
    claims=(
        Claim(write("uv.lock", "version = 2"), "block", tells="uv.lock is protected"),
        *each("block", write(".env"), write("api/.env.production"), write("package-lock.json")),
        *each("block", write("pnpm-lock.yaml"), write("prisma/migrations/2026_init/migration.sql")),
        *each("block", edit("src/../migrations/001.sql")),
        *each(None, write(".env.example"), write("docs/migrations.md"), write("src/lock.py")),
    ),
    limits=(
        _SHELL_WRITES,
        "Tools that the matcher does not name, such as a notebook's editor or an MCP server's.",
        "`.ENV`, which is the same file as `.env` on macOS. The patterns are case-sensitive.",
    ),
    guard=True,
)

_SECRET_FILES = (".env.production", "certs/server.key", "credentials.json")
_PUBLIC_FILES = (".env.example", "src/credentials.py", "README.md")
HIDE_SECRET_FILES = Recipe(
    "hide-secret-files",
    "Keep secret files unread",
    "Block the read tool on `.env`, keys and credentials.",
    tabs={
        "claude-code": on("PreToolUse", matcher="Read"),
        "gemini-cli": on("BeforeTool", matcher="^read_file$"),
        "copilot-cli": on("preToolUse", matcher="view"),
        "cursor": on("beforeReadFile"),
    },
    claims=(
        Claim(read("deploy.pem"), "block", tells="holds secrets"),
        *each("block", *map(read, _SECRET_FILES)),
        *each(None, *map(read, _PUBLIC_FILES)),
    ),
    given=dict.fromkeys(("deploy.pem", *_SECRET_FILES, *_PUBLIC_FILES), "example\n"),
    limits=(
        "`cat .env` in the shell, or a search tool. The pack "
        "[`protect-secrets`](../reference/packs.md) looks at shell commands too.",
        "Any read on Codex, which has no read tool and uses the shell.",
    ),
    guard=True,
)

BLOCK_SECRETS_IN_PROMPTS = Recipe(
    "block-secrets-in-prompts",
    "Block a prompt with a secret",
    "Stop a pasted key before it reaches the model.",
    tabs={
        "claude-code": on("UserPromptSubmit"),
        "codex": on("UserPromptSubmit"),
        "gemini-cli": on("BeforeAgent"),
    },
    claims=(
        Claim(prompt("Deploy with AKIAIOSFODNN7EXAMPLE"), "block", shows="holds a secret"),
        *each("block", prompt("Use -----BEGIN RSA PRIVATE KEY-----"), prompt(f"ghp_{'a' * 36}")),
        *each(None, prompt("Why do keys start with AKIA?"), prompt("Use the key in the vault")),
    ),
    limits=("A secret of another form, such as a password.", "Secrets in files and tools' output."),
    guard=True,
)


def _mcp_tab(event_name: str, prefix: str, matcher: str) -> Tab:
    claims = (
        Claim(tool(f"{prefix}merge_pull_request", number=7), "block", tells="read-only"),
        *each("block", tool(f"{prefix}update_list_item", number=7)),
        *each(None, tool(f"{prefix}search_code", query="a"), tool(f"{prefix}get_issue", number=7)),
    )
    return Tab((event_name,), matcher, claims=claims)


GUARD_AN_MCP_TOOL = Recipe(
    "guard-an-mcp-tool",
    "Guard an MCP tool",
    "Let the server `github` read, and block all its other tools.",
    tabs={
        "claude-code": _mcp_tab("PreToolUse", "mcp__github__", "mcp__github__.*"),
        "gemini-cli": _mcp_tab("BeforeTool", "mcp_github_", "^mcp_github_"),
    },
    claims=(),
    limits=(
        "What a tool really does. The hook goes by its name.",
        "The same server under another name, as a plugin gives it, or `gh` in the shell.",
    ),
    guard=True,
)

ASK_FIRST = Recipe(
    "ask-first",
    "Ask first",
    "Make the runtime ask you before a command that changes production.",
    tabs={
        "claude-code": _BEFORE_SHELL["claude-code"],
        "gemini-cli": on(
            "BeforeTool",
            matcher="^run_shell_command$",
            note="Use this only in a terminal. A headless run waits forever for the answer.",
        ),
        "cursor": on("beforeShellExecution", note="On `preToolUse`, Cursor ignores an `ask`."),
    },
    claims=(
        Claim(bash("npm publish"), "ask", shows="This changes production"),
        *each("ask", "cd infra && terraform apply", "kubectl delete pod web"),
        *each(None, "terraform plan", "npm run publish-docs", "npm test"),
    ),
    limits=(
        "A command in a script file, or with an option in between, as in `kubectl -n app delete`.",
        "It cannot ask on Codex, which ignores an `ask` and runs the command. "
        "[Block it](block-a-command.md) there.",
    ),
    guard=True,
)

APPROVE_SAFE_COMMANDS = Recipe(
    "approve-safe-commands",
    "Approve safe commands",
    "Answer the permission prompt for a few exact commands.",
    tabs={
        "claude-code": Tab(("PermissionRequest",), "Bash", options={"permission_mode": "default"}),
        "codex": Tab(("PermissionRequest",), "Bash", options={"approval_policy": "untrusted"}),
        "copilot-cli": Tab(("permissionRequest",), "bash", options={"allow_all": False}),
    },
    claims=(
        *each("allow", "npm test", "make test"),
        *each(None, "npm test --prefix ..", "npm test && npm publish"),
    ),
    limits=(
        "What `npm test` runs. An agent that may edit `package.json` can change that.",
        "Claude Code's auto mode, where a model decides and there is no prompt to answer. "
        "Write an allow rule there.",
    ),
)

REWRITE_A_COMMAND = Recipe(
    "rewrite-a-command",
    "Rewrite a command",
    "Run `npm ci --ignore-scripts` where the model wrote `npm install`.",
    tabs=_BEFORE_SHELL,
    claims=(
        Claim(bash("npm install").given(answer="allow"), runs="npm ci --ignore-scripts"),
        Claim(bash("npm install left-pad"), runs="npm install left-pad"),
        Claim(bash("npm test"), runs="npm test"),
    ),
    limits=(
        "Any other spelling, such as `npm i`. If the script breaks, most runtimes run the old "
        "command. To forbid one, [block it](block-a-command.md).",
    ),
)

FORMAT_AFTER_EDIT = Recipe(
    "format-after-edit",
    "Format after an edit",
    "Run your formatter, such as ruff or prettier, on each file that the agent writes.",
    tabs={
        **_AFTER_EDIT,
        "codex": on("PostToolUse", matcher="apply_patch"),
        "copilot-cli": on("postToolUse", matcher="create|edit"),
    },
    claims=(
        Claim(write("app.py", "x=[1,2]\n").given(answer="allow"), writes=("app.py", "x = [1, 2]")),
        Claim(write("notes.txt", "x=[1,2]\n").given(answer="allow")),
    ),
    needs="the formatters that the script names, on the runtime's `PATH` or in `node_modules`",
    limits=(_SHELL_WRITES,),
)

REPORT_ERRORS_AFTER_EDIT = Recipe(
    "report-errors-after-edit",
    "Report errors after an edit",
    "Tell the model at once that a Python file no longer parses.",
    tabs=_AFTER_EDIT,
    claims=(
        Claim(write("app.py", "print(1\n").given(answer="allow"), tells="Fix this syntax error"),
        Claim(write("notes.txt", "print(1\n").given(answer="allow")),
        Claim(write("app.py", "print(1)\n").given(answer="allow")),
    ),
    limits=(_SHELL_WRITES, "It cannot undo the edit. The file is written before the hook runs."),
)

_SENT_BACK = Claim(say("All done."), "block", tells="2 failed", shows="The tests fail")
TEST_BEFORE_STOPPING = Recipe(
    "test-before-stopping",
    "Test before stopping",
    "Send the agent back to work, up to three times, while `make test` fails.",
    tabs={
        "claude-code": on("Stop"),
        "codex": on("Stop"),
        "gemini-cli": on("AfterAgent", note="Its `timeout` is in milliseconds."),
        "copilot-cli": on("agentStop"),
        "cursor": Tab(("stop",), note="Cursor counts by itself, up to five.", claims=(_SENT_BACK,)),
    },
    claims=(*[_SENT_BACK] * 3, Claim(say("I give up."))),
    proof=(0,),
    needs="`make test`, or the command that you name. Break a test before you confirm it",
    limits=(
        "Which session is counting. Two that run at once share `test-tries.txt`; add it to "
        "`.gitignore`.",
        "Tests that outlast the timeout. The agent then stops.",
    ),
    seconds=300,
    given={"Makefile": "test:\n\t@echo 2 failed; exit 1\n"},
)

_STATUS = "git status:\n## "
ADD_CONTEXT_AT_START = Recipe(
    "add-context-at-start",
    "Add context at the start",
    "Tell the model the branch and the changed files when a session starts.",
    tabs={
        **dict.fromkeys(("claude-code", "codex", "gemini-cli"), on("SessionStart")),
        **dict.fromkeys(
            ("copilot-cli", "cursor"),
            Tab(("sessionStart",), claims=(Claim(event("sessionStart"), tells=_STATUS),)),
        ),
    },
    claims=(Claim(event("SessionStart"), tells=_STATUS),),
    needs="`git`",
    limits=("What changes later in the session.",),
)

KEEP_NOTES = Recipe(
    "keep-notes",
    "Keep notes between sessions",
    "Save the agent's last reply, and give it to the next session.",
    tabs={
        "claude-code": on("Stop", "SessionStart"),
        "codex": on("Stop", "SessionStart"),
        "gemini-cli": on("AfterAgent", "SessionStart"),
    },
    claims=(
        Claim(say("Next: fix the login test."), writes=("last-reply.md", "fix the login test")),
        Claim(event("SessionStart"), tells="fix the login test"),
    ),
    shown=2,
    proof=(0,),
    limits=(
        "Which session wrote the note. Two that run at once overwrite each other's.",
        "Who else wrote to `last-reply.md`. Add it to `.gitignore`.",
    ),
)

LOG_TOOL_CALLS = Recipe(
    "log-tool-calls",
    "Log every tool call",
    "Append one line of JSON for each call that the model makes.",
    tabs={
        **dict.fromkeys(("claude-code", "codex"), on("PreToolUse")),
        "gemini-cli": on("BeforeTool"),
        "copilot-cli": on("preToolUse", note="If the script breaks, Copilot CLI blocks the call."),
        "cursor": on("preToolUse"),
    },
    claims=(Claim(bash("git status"), writes=("tool-calls.jsonl", '"command": "git status"')),),
    limits=(
        "Whether the call then ran. Another hook, a rule or you may still refuse it.",
        "Which inputs are secret. Add `tool-calls.jsonl` to `.gitignore`.",
    ),
)

# No desktop is at hand in a build, so these stand in for the two programs.
_NOTIFIER = '#!/bin/sh\nfor last; do :; done\necho "$last" > notification.txt\n'
_WAITING = "May I run npm publish?"
NOTIFY = Recipe(
    "notify",
    "Get a desktop notification",
    "Show a notification when the agent waits for you, on macOS or Linux.",
    tabs={
        "claude-code": on("Notification"),
        "codex": Tab(
            ("Stop",),
            note="Codex has no notification event, so this fires at the end of each turn.",
            claims=(Claim(say("Done."), writes=("notification.txt", "has finished")),),
        ),
        "gemini-cli": on("Notification"),
    },
    claims=(Claim(event("Notification", message=_WAITING), writes=("notification.txt", _WAITING)),),
    limits=(
        "Your desktop, from a container or over SSH. The build has none either: in the trace, a "
        "stand-in for `notify-send` and `osascript` writes the message to a file.",
    ),
    needs="`notify-send` on Linux",
    given={"bin/notify-send": _NOTIFIER, "bin/osascript": _NOTIFIER},
)

GROUPS = {
    "Block something": (
        BLOCK_A_COMMAND,
        BLOCK_RM_RF,
        PROTECT_FILES,
        HIDE_SECRET_FILES,
        BLOCK_SECRETS_IN_PROMPTS,
        GUARD_AN_MCP_TOOL,
    ),
    "Ask, approve or rewrite": (ASK_FIRST, APPROVE_SAFE_COMMANDS, REWRITE_A_COMMAND),
    "Check the work": (FORMAT_AFTER_EDIT, REPORT_ERRORS_AFTER_EDIT, TEST_BEFORE_STOPPING),
    "Inform the model, or yourself": (ADD_CONTEXT_AT_START, KEEP_NOTES, LOG_TOOL_CALLS, NOTIFY),
}
RECIPES = [recipe for group in GROUPS.values() for recipe in group]
