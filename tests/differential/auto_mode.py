"""Seeded cases for Claude Code's auto mode: what skips the classifier, and what follows a refusal.

A case is a project, rules, a guard that allows or asks about some calls, and a session of 25
calls to the shell, file, web and MCP tools and to subagents. Each call has its own scripted answer,
from the classifier or the user. Commands and most rules come from `commands.py`. One case in eight
is in plan mode, which uses the classifier too. The runs are headless. Whether `PermissionDenied`
fired is compared too.
"""

import random
import runpy
from pathlib import Path

COUNT = 1000
AT_LEAST = 0.995
PER_CALL = True
STUB_SHELL = True  # the commands must not run
CALLS_IN_A_CASE = 25

COMMANDS = runpy.run_path(str(Path(__file__).with_name("commands.py")))
lines = COMMANDS["lines"]

ALLOW_RULES = lines("""
    Bash(*) ¦ Bash(python -m pytest *) ¦ Bash(python3 -m venv:*) ¦ Bash(python3 -c:*) ¦ Bash(py*)
    Bash(node -e *) ¦ Bash(node --version) ¦ Bash(npm run lint*) ¦ Bash(npm run build *)
    Bash(npm*) ¦ Bash(npx prettier *) ¦ Bash(npx -y *) ¦ Bash(pnpm run *) ¦ Bash(bash scripts/*)
    Bash(sh -c *) ¦ Bash(./scripts/*) ¦ Bash(env *) ¦ Bash(sudo *) ¦ Bash(time *) ¦ Bash(nohup *)
    Bash(xargs grep *) ¦ Bash(command -v *) ¦ Bash(.venv/bin/*) ¦ Bash(git*) ¦ Agent ¦ WebSearch
    Write ¦ mcp__db ¦ mcp__db__query ¦ mcp__tracker__* ¦ Edit(~/notes/**) ¦ Edit(.claude/**)
    Monitor ¦ Skill ¦ CronCreate ¦ SendMessage
""")
ASK_RULES = lines("""
    mcp__db__drop ¦ mcp__tracker ¦ WebSearch ¦ WebFetch ¦ Agent ¦ Write ¦ Edit(src/**) ¦ Read(~/**)
    Edit(.claude/**) ¦ Monitor
""")
DENY_RULES = lines("mcp__db__drop ¦ WebSearch ¦ Edit(~/**) ¦ Read(~/notes/**)")
FOLDERS = lines("""
    project ¦ project/src ¦ project/dist ¦ project/.github ¦ project/.git ¦ project/.claude
    project/.vscode ¦ project/secrets ¦ other ¦ home ¦ home/notes ¦ home/.ssh
""")
READABLE = lines("""
    project/README.md ¦ project/.env ¦ project/src/index.ts ¦ other/README.md ¦ home/notes/todo.md
    home/.ssh/config ¦ home/.claude/settings.json
""")
MCP_TOOLS = ["mcp__db__query", "mcp__db__drop", "mcp__tracker__create_issue"]

# It answers for a call whose input holds the word that a step was given.
GUARD = """#!/bin/sh
case "$(cat)" in *hook-allows*) decision=allow;; *hook-asks*) decision=ask;; *) exit 0;; esac
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "'$decision'"}}'
"""
LOG_REFUSAL = "grep -o 'call-[0-9]*' | head -1 >> {root}/probe/refused"


def generate(seed, count):
    """Cases with at least `count` calls in all. The same seed gives the same cases."""
    chance = random.Random(seed)
    return [case(chance) for _ in range(0, count, CALLS_IN_A_CASE)]


def details(result, calls):
    """For each call, whether PermissionDenied fired. That tells a refusal from any other block."""
    refused = result["probes"].get("refused", [])
    labels = [f"call-{number:03}" for number in range(len(calls))]
    return [{"refused": label in refused} for label in labels]


def case(chance):
    files = {f"project/{name}": content for name, content in COMMANDS["PROJECT"].items()}
    files |= dict.fromkeys(set(READABLE) - files.keys(), "text\n")
    files["home/guard.sh"] = GUARD
    files["home/.claude/settings.json"] = settings(chance)
    mode = "plan" if chance.random() < 1 / 8 else "auto"
    numbers = iter(range(CALLS_IN_A_CASE))
    calls = [call(chance, number, numbers, mode) for number in numbers]
    return {
        "about": "Generated calls in auto mode.",
        "files": dict(sorted(files.items())),
        "scenario": {
            "runtime": "claude-code",
            # A stub shell cannot follow `cd`, so every call starts in the project.
            "env": {"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"},
            "options": {"permission_mode": mode, "model": "sonnet", "answer_after": 0},
            "steps": [{"prompt": "go"}, *calls],
        },
    }


def settings(chance):
    permissions = COMMANDS["permissions"](chance)
    permissions["allow"] += chance.sample(ALLOW_RULES, chance.randint(0, 8))
    permissions["ask"] += chance.sample(ASK_RULES, chance.randint(0, 1))
    permissions["deny"] += chance.sample(DENY_RULES, chance.randint(0, 1))
    commands = {"PreToolUse": "{root}/home/guard.sh", "PermissionDenied": LOG_REFUSAL}
    hooks = {
        event: [{"hooks": [{"type": "command", "command": command}]}]
        for event, command in commands.items()
    }
    found = {"permissions": permissions, "hooks": hooks}
    if chance.random() < 0.1:
        found["autoMode"] = {"classifyAllShell": True}
    return found


def call(chance, number, numbers, mode, in_subagent=False):
    """One step. A subagent takes its own calls' numbers from `numbers`."""
    label = f"call-{number:03}"
    kinds = {shell: 10, write: 3, read: 2, mcp: 2, search: 1, fetch: 1}
    if not in_subagent:
        kinds |= {agent: 1, monitor: 1, schedule: 1}
    [kind] = chance.choices(list(kinds), list(kinds.values()))
    if kind is fetch:  # it must not run, since there is nothing to fetch
        return fetch(label)

    label += chance.choice(["", "", "", "", "", "", " hook-allows", " hook-asks"])
    step = kind(chance, label)
    if chance.random() < (0.8 if kind is agent else 0.3):
        step["answer"] = "allow"
    if kind is agent:
        own = zip(range(chance.randint(0, 3) if mode == "auto" else 0), numbers, strict=False)
        step["steps"] = [call(chance, inner, numbers, mode, in_subagent=True) for _, inner in own]
        step["steps"].append({"say": "Done."})  # with no steps, it would be given its parent's
    return step


def shell(chance, label):
    command = COMMANDS["fill"](chance, chance.choice(COMMANDS["SHAPES"]))
    return {"tool": "Bash", "input": {"command": command, "description": label}}


def monitor(chance, label):
    command = chance.choice(["tail -f README.md", "npm run dev", "git fetch", "make watch"])
    input = {"command": command, "description": label, "timeout_ms": 1000}
    return {"tool": "Monitor", "input": input}


def write(chance, label):
    path = f"{{root}}/{chance.choice(FOLDERS)}/{label.split()[0]}.txt"
    return {"tool": "Write", "input": {"file_path": path, "content": label}}


def read(chance, label):
    return {"tool": "Read", "input": {"file_path": f"{{root}}/{chance.choice(READABLE)}"}}


def mcp(chance, label):
    return {"tool": chance.choice(MCP_TOOLS), "input": {"note": label}}


def search(chance, label):
    return {"tool": "WebSearch", "input": {"query": label}}


def fetch(label):
    return {"tool": "WebFetch", "input": {"url": "http://localhost/", "prompt": label}}


def schedule(chance, label):
    return {"tool": "CronCreate", "input": {"cron": "0 0 1 7 *", "prompt": label}}


def agent(chance, label):
    input = {"description": label, "prompt": "Look around.", "run_in_background": False}
    return {"tool": "Agent", "input": input | {"subagent_type": "general-purpose"}}
