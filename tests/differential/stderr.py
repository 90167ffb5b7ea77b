"""What real hooks print on stderr, with various exit codes, on each event of Claude Code.

A case is one conversation of many trials. A trial is a turn that reaches one event, at which the
hook ends as that trial says. `count` is the number of trials. For each, these are compared: its
calls' outcomes, the events that followed, and which of its texts reached the model.

Left out: the events that no trial reaches, such as `TaskCompleted`, `Notification` and
`PermissionDenied`.
"""

import random
import shlex
from copy import deepcopy

COUNT = 480
AT_LEAST = 0.995
TRIALS_IN_A_CASE = 24

STDERR = [
    "",
    "Blocked: use pnpm, not npm",
    "FAILED tests/test_api.py::test_login - assert 401 == 200\n1 failed, 12 passed in 0.84s",
    "FileNotFoundError: [Errno 2] No such file or directory: 'fixtures/sample.csv'",
    "cat: report.txt: No such file or directory",
    "python3: can't open file '/work/check.py': [Errno 2] No such file or directory",
    "sh: 0: cannot open check.sh: No such file",
    "sh: 0: Can't open check.sh",
    "awk: can't open file rules.awk",
    "awk: cannot open rules.awk (Permission denied)",
    "Error: ENOENT: no such file or directory, open 'dist/index.js'",
    "Error: spawn eslint ENOENT",
    "main.c:1:10: fatal error: util.h: NO SUCH FILE OR DIRECTORY",
    "Error: Cannot find module './config'\nRequire stack:\n- /work/check.js",
    "ModuleNotFoundError: No module named 'yaml'",
    "check.sh: line 4: ruff: command not found",
    "/bin/sh: 1: ./check.sh: Permission denied",
    'check.sh: 12: Syntax error: "fi" unexpected',
    "jq: error (at <stdin>:1): Cannot index string with string",
    "usage: check.py [-h] path\ncheck.py: error: the following arguments are required: path",
    "make: *** No rule to make target 'lint'.  Stop.",
    "fatal: not a git repository (or any of the parent directories): .git",
    "sqlite3.OperationalError: no such table: users",
    "src/app.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
    "\x1b[31m✖ 3 problems (3 errors, 0 warnings)\x1b[0m",
    "The file does not exist. Operation timed out; interrupted by the user.",
    '{"decision": "block", "reason": "Run the tests first"}',
    "warning: unused variable\n" * 150 + "ld: libz.a: No such file or directory",
]
EXIT_CODES = [2] * 10 + [0, 0, 1, 1, 3, 126, 127, 130, 137, 255]
STDOUT = [""] * 8 + ["\n", "Running the checks: {mark}\n", "{{}}\n"]
"""Beside the stderr. `{mark}` shows whether it reaches the model."""

_RUN = {"tool": "Bash", "input": {"command": "true"}}
_ASKED = {"tool": "Bash", "input": {"command": "touch made.txt"}, "answer": "allow"}
_FAILS = {"tool": "Bash", "input": {"command": "ls missing"}, "error": "Exit code 2"}
_AGENT = {
    "tool": "Agent",
    "input": {"description": "Look", "prompt": "Look around", "run_in_background": False},
    "steps": [{"say": "looked"}],
}
_CD = [{"tool": "Bash", "input": {"command": f"cd {to}"}} for to in ("src", "{root}/project")]
_SWITCH = [{"prompt": "/model opus"}, {"prompt": "/model sonnet"}]

STEPS = {
    "UserPromptSubmit": [{"prompt": "go on"}],
    "UserPromptExpansion": [{"prompt": "/review"}],
    "PreToolUse": [_RUN],
    "PermissionRequest": [_ASKED],
    "PostToolUse": [_RUN],
    "PostToolUseFailure": [_FAILS],
    "PostToolBatch": [_RUN],
    "MessageDisplay": [],
    "Stop": [],
    "SubagentStart": [_AGENT],
    "SubagentStop": [_AGENT],
    "CwdChanged": _CD,
    "PreCompact": [{"prompt": "/compact"}],
    "PostCompact": [{"prompt": "/compact"}],
    "InstructionsLoaded": [{"prompt": "/compact"}],
    "SessionStart": [{"prompt": "/clear"}],
    "SessionEnd": [{"prompt": "/clear"}],
    "PreModelSwitch": _SWITCH,
    "PostModelSwitch": _SWITCH,
}
"""For each event, the steps that reach it after a trial's own prompt."""

# These show how a turn went on. The runtime waits for their hooks, so each falls into its trial.
LOGGED = (
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolBatch",
    "Stop",
    "SubagentStop",
    "PostCompact",
)

# A trial's prompt makes it the current one. Its answer is given once, at the next such event.
HOOK = """\
#!/bin/sh
cd {root}/project/trials
read -r payload
case "$payload" in *'"prompt":"trial '*) exit 0;; esac
read -r trial < current
[ -f "$trial-$1" ] && mv "$trial-$1" "$trial-given" 2>/dev/null && . "./$trial-given"
exit 0
"""
LOG = """\
#!/bin/sh
cd {root}/project/trials
read -r payload
next=${payload#*'"prompt":"trial '}
[ "$next" = "$payload" ] || echo "${next%%'"'*}" > current
read -r trial < current
echo "$1" >> "{root}/probe/$trial"
"""


def generate(seed, count):
    rng = random.Random(f"stderr {seed}")
    sizes = [min(TRIALS_IN_A_CASE, count - done) for done in range(0, count, TRIALS_IN_A_CASE)]
    return [_case(rng, size, f"seed {seed}, number {number}") for number, size in enumerate(sizes)]


def parts(case, result):
    """What was seen of each trial, under a name that says what the trial was."""
    outcomes = iter(result["tools"])
    seen = {}
    for number, trial in enumerate(case["trials"]):
        seen[f"trial {number}, {trial['about']}"] = {
            "tools": [next(outcomes) for _ in range(trial["calls"])],
            "events": result["probes"].get(str(number)),
            "model_saw": [mark for mark in result["model_saw"] if mark.endswith(f"_{number}")],
        }
    return seen


def _case(rng, size, name):
    place = rng.choice(["project", "project", "user", "plugin", "managed"])
    fields = rng.choice([{}, {}, {"onFailure": "block"}])
    files = {
        "project/hook.sh": HOOK,
        "project/log.sh": LOG,
        "project/trials/current": "start\n",
        "project/src/app.py": "",
        "project/CLAUDE.md": "Be brief.\n",
        "project/.claude/commands/review.md": "Review the change.\n",
        "project/.claude/settings.local.json": {"hooks": _hooks("log.sh", LOGGED, {})},
    }
    options = {"model": "sonnet", "permission_mode": "default", "trusted": True, "answer_after": 1}
    settings = {"hooks": _hooks("hook.sh", STEPS, fields)}
    if place == "plugin":
        files["plugins/kit/.claude-plugin/plugin.json"] = {"name": "kit"}
        options["plugins"] = ["{root}/plugins/kit"]
    file = {
        "project": "project/.claude/settings.json",
        "user": "home/.claude/settings.json",
        "plugin": "plugins/kit/hooks/hooks.json",
        "managed": "managed/managed-settings.json",
    }[place]
    files[file] = settings

    steps, trials = [], []
    for number in range(size):
        event = rng.choice([*STEPS, "Stop", "Stop", "SubagentStop", "UserPromptSubmit"])
        script, about = _ending(rng, number)
        files[f"project/trials/{number}-{event}"] = script
        own = deepcopy(STEPS[event])
        steps += [{"prompt": f"trial {number}"}, *own]
        calls = sum("tool" in step for step in own)
        trials.append({"about": f"{event}, {about}", "calls": calls})
    steps.append({"prompt": f"trial {size}"})  # the model then gets what was left for it
    return {
        "about": f"Generated stderr from a {place} hook with {fields or 'no fields'}, {name}.",
        "files": files,
        "scenario": {"runtime": "claude-code", "options": options, "steps": steps},
        "trials": trials,
    }


def _hooks(script, events, fields):
    def handler(event):
        return {"type": "command", "command": f"{{root}}/project/{script} {event}", **fields}

    return {event: [{"hooks": [handler(event)]}] for event in events}


def _ending(rng, number):
    """Shell text that ends the hook, and the same in words."""
    stderr, code = rng.choice(STDERR), rng.choice(EXIT_CODES)
    stdout = rng.choice(STDOUT).format(mark=f"MARK_OUT_{number}")
    marked = f"MARK_ERR_{number} {stderr}\n" if stderr else ""
    script = f"printf %s {shlex.quote(stdout)}\nprintf %s {shlex.quote(marked)} >&2\nexit {code}\n"
    return script, f"exit {code}, stdout {stdout!r}, stderr {stderr[-70:]!r}"
