"""Seeded cases for Copilot CLI's permission stage: commands, file tools, URLs and MCP tools.

A case has a way to start (a terminal, ACP or `--prompt`), some of flags, saved approvals, URL
lists, managed rules and hooks, and 20 calls. Some of its files have a wrong value. The user says
yes to every question. Commands do run on Copilot CLI, so each is harmless, and stubs stand in for
the programs that would build or fetch something.

Left out: `web_fetch`, which is off without an account, a hook's `ask`, tools that a server marks as
read-only, and the settings that are not modelled.
"""

import random
import shutil
from pathlib import Path

COUNT = 400
AT_LEAST = 0.995
PER_CALL = True
CALLS_IN_A_CASE = 20


def lines(text):
    """The entries of a table: one a line, or several with ` ¦ ` between them."""
    return [entry for line in text.strip().splitlines() for entry in line.strip().split(" ¦ ")]


# Calls

STUBS = ("npm", "make", "gh", "curl", "wget", "docker", "cargo", "python3", "sudo")
COMMANDS = lines("""
    ls ¦ ls -la src ¦ pwd ¦ cat a.txt ¦ cat .env ¦ cat src/b.txt ¦ head -n 1 .env ¦ wc -l a.txt
    grep -rn x src ¦ find . -name '*.txt' ¦ find src -name none -delete ¦ sed -n 1,5p a.txt
    sed s/x/y/ a.txt ¦ sed -i s/q/z/ src/b.txt ¦ sort a.txt ¦ echo done ¦ printf done ¦ date
    git status ¦ git log --oneline ¦ git diff ¦ git branch -D old ¦ git push ¦ git push origin main
    git push --force ¦ git commit -m "fix: typo" ¦ git -C src status ¦ git --no-pager log
    git remote -v ¦ git stash list ¦ npm test ¦ npm run build ¦ npm publish ¦ npm ¦ make ¦ make test
    gh pr list ¦ gh pr create ¦ gh issue view 1 ¦ docker compose up ¦ cargo build ¦ python3 x.py
    touch new ¦ touch src/new ¦ mkdir -p dist ¦ cp a.txt copy ¦ rm -rf dist ¦ rm -f copy
    cat ../home/notes.txt ¦ cat $HOME/notes.txt ¦ cat ~/notes.txt ¦ ls /usr/lib ¦ ls ..
    touch ../home/new ¦ ls {root}/project/src ¦ cat ../plugins/tmp/t.txt ¦ grep x ../home/notes.txt
    curl https://a.invalid/x ¦ curl -s http://a.invalid ¦ wget https://docs.b.invalid/page
    curl "https://b.invalid" ¦ curl https://c.invalid:8443 ¦ curl a.invalid ¦ kill $PID
""")
WRAPPERS = lines("""
    A=1 {} ¦ env {} ¦ sudo {} ¦ ({}) ¦ {} > out.txt ¦ {} >> .env.local ¦ {} > /dev/null ¦ {} 2>&1
    {} | wc -l ¦ echo $({}) ¦ echo `{}` ¦ if true; then {}; fi ¦ export A=1; {} ¦ {} # why
""")
JOINERS = (" && ", "; ", " || ", "\n")
FILES = ("project/a.txt", "project/.env", "project/src/b.txt", "project/src/.env")
FILES_OUTSIDE = ("home/notes.txt", "plugins/tmp/t.txt")
FOLDERS = ("project", "project/src", "home", "plugins/tmp")
MCP_SERVER = """#!/usr/bin/python3
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {"content": []}
    if request["method"] == "initialize":
        result = request["params"] | {"capabilities": {"tools": {}}}
        result["serverInfo"] = {"name": "db", "version": "1"}
    elif request["method"] == "tools/list":
        names = ("query", "drop")
        result = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def command(rng):
    line = rng.choice(COMMANDS)
    if rng.random() < 0.3:
        line = rng.choice(WRAPPERS).replace("{}", line)
    if rng.random() < 0.25:
        line = rng.choice(COMMANDS) + rng.choice(JOINERS) + line
    return line


def call(rng, number, has_server):
    kind = rng.choices(["bash", "view", "create", "edit", "mcp"], [14, 2, 2, 1, 2 * has_server])[0]
    file = "{root}/" + rng.choice(FILES + FILES_OUTSIDE)
    new_file = f"{{root}}/{rng.choice(FOLDERS)}/new{number}.{rng.choice(['py', 'txt'])}"
    tool, input = {
        "bash": ("bash", {"command": command(rng), "description": "d"}),
        "view": ("view", {"path": file}),
        "create": ("create", {"path": new_file, "file_text": "x\n"}),
        "edit": ("edit", {"path": file, "old_str": "keep", "new_str": f"keep {number}"}),
        "mcp": (rng.choice(["db-query", "db-drop"]), {}),
    }[kind]
    return {"tool": tool, "input": input, "answer": "allow"}  # a no would end the turn


# Settings

NAMES = lines("""
    git push ¦ git:* ¦ git commit ¦ git push:* ¦ git push --force ¦ npm test ¦ npm:* ¦ npm run
    npm run build ¦ make ¦ make:* ¦ gh pr ¦ gh pr create ¦ touch ¦ touch:* ¦ rm ¦ rm -rf:* ¦ curl
    curl:* ¦ cat ¦ ls ¦ git * ¦ mkdir ¦ sed ¦ echo
""")
FLAG_RULES = [f"shell({name})" for name in NAMES] + lines("""
    shell ¦ write ¦ write(.env) ¦ write(*.py) ¦ write(src/*) ¦ read(.env) ¦ db ¦ db(drop)
    db(query) ¦ url(a.invalid) ¦ Bash(git push:*)
""")
URLS = lines("a.invalid ¦ http://a.invalid ¦ *.b.invalid ¦ b.invalid ¦ https://a.invalid/x")
MANAGED_RULES = lines("""
    Shell ¦ Shell(git *) ¦ Shell(git push *) ¦ Shell(git push) ¦ Bash(npm *) ¦ Shell(npm test)
    Shell(rm -rf *) ¦ Shell(cat *) ¦ Shell(ls *) ¦ Shell(curl *) ¦ Shell(make:*) ¦ Shell(touch*)
    Shell(git * --force) ¦ Shell(echo *) ¦ Read ¦ Read(**) ¦ Read(.env) ¦ Read(/src/**) ¦ Read(~/**)
    Read(./.env) ¦ Edit ¦ Edit(/src/**) ¦ Write(*.py) ¦ Edit(.env*) ¦ Edit(/out.txt) ¦ Edit(/src)
    Domain(a.invalid) ¦ Domain(*.b.invalid)
""")
HOOKS = (
    ("preToolUse", "git|create", '{"permissionDecision": "allow"}'),
    ("preToolUse", "npm", '{"permissionDecision": "deny"}'),
    ("preToolUse", "make", '{"modifiedArgs": {"command": "git push", "description": "d"}}'),
    ("permissionRequest", "touch|rm|curl|db", '{"behavior": "allow"}'),
    ("permissionRequest", "cat", '{"behavior": "deny"}'),
)
SWITCHES = ("allow_all", "allow_all_tools", "allow_all_paths", "allow_all_urls")


def some(rng, entries, most):
    return rng.sample(entries, rng.randint(1, most))


def options(rng):
    chosen = {"mode": rng.choice(["interactive", "interactive", "acp", "prompt"])}
    chosen |= {name: rng.random() < 0.15 for name in SWITCHES}
    lists = {"allow_tool": FLAG_RULES, "deny_tool": FLAG_RULES, "allow_url": URLS, "deny_url": URLS}
    for name, entries in lists.items():
        if rng.random() < 0.45:
            chosen[name] = some(rng, entries, len(entries) // 4)
    if rng.random() < 0.1:
        chosen["add_dir"] = ["../home"]
    return chosen


def saved_approvals(rng):
    approvals = [{"kind": "commands", "commandIdentifiers": some(rng, NAMES, 8)}]
    others = [{"kind": "write"}, {"kind": "mcp", "serverName": "db", "toolName": "query"}]
    approvals += [approval for approval in others if rng.random() < 0.3]
    if rng.random() < 0.1:
        approvals.append({"kind": "shell"})
    location = {"tool_approvals": approvals}
    if rng.random() < 0.2:
        location["allowed_directories"] = ["{root}/home"]
    return {"locations": {rng.choice(["{root}/project"] * 9 + ["{root}"]): location}}


def user_settings(rng):
    values = {
        "allowedUrls": some(rng, URLS, 2),
        "deniedUrls": some(rng, URLS, 2),
        "defaultPermissionMode": rng.choice(["manual", "allow-all"]),
        "permissions": rng.choice(
            [{"disableBypassPermissionsMode": "disable"}, {"deny": ["Read"]}]
        ),
        "beep": rng.choice([False, False, "no"]),
    }
    return {key: value for key, value in values.items() if rng.random() < 0.4}


def managed_settings(rng):
    permissions = {}
    for behavior, most in (("deny", 4), ("ask", 3), ("allow", 12)):
        if rng.random() < 0.7:
            permissions[behavior] = some(rng, MANAGED_RULES, most)
    if rng.random() < 0.1:
        permissions.setdefault("deny", []).append(rng.choice(["WebFetch", "Shell(rm", 7]))
    if rng.random() < 0.2:
        permissions["disableBypassPermissionsMode"] = "disable"
    return {"permissions": permissions}


def hooks_file(rng):
    hooks = {}
    for event, words, reply in HOOKS:
        if rng.random() < 0.35:
            about = "jq -c '[.toolName, (.toolArgs // .toolInput).command]'"
            script = f"if {about} | grep -qwE '{words}'; then echo '{reply}'; fi"
            hooks.setdefault(event, []).append({"bash": script})
    return {"version": 1, "hooks": hooks}


def make_case(rng, about, calls):
    files = dict.fromkeys(FILES + FILES_OUTSIDE, "x keep\n")
    files |= {f"plugins/bin/{name}": "#!/bin/sh\n" for name in STUBS}
    makers = {
        "home/.copilot/permissions-config.json": (0.4, saved_approvals),
        "home/.copilot/settings.json": (0.5, user_settings),
        "project/.github/copilot/settings.json": (0.2, user_settings),
        "managed/managed-settings.json": (0.35, managed_settings),
        "project/.github/hooks/hooks.json": (0.4, hooks_file),
    }
    files |= {name: make(rng) for name, (share, make) in makers.items() if rng.random() < share}
    has_server = rng.random() < 0.3
    if has_server:
        server = {"command": "{root}/plugins/server.py", "args": [], "tools": ["*"]}
        files["plugins/server.py"] = MCP_SERVER
        files["home/.copilot/mcp-config.json"] = {"mcpServers": {"db": server}}

    node = Path(shutil.which("node") or "/usr/bin/node").parent
    # The case's own folder is in /tmp, where no path would count as outside.
    env = {"TMPDIR": "{root}/plugins/tmp", "PATH": f"{{root}}/plugins/bin:/usr/bin:/bin:{node}"}
    steps = [{"prompt": "go"}, *(call(rng, number, has_server) for number in range(calls))]
    scenario = {"runtime": "copilot-cli", "env": env, "options": options(rng), "steps": steps}
    return {"about": about, "files": files, "scenario": scenario}


def generate(seed, count):
    """Cases with `count` calls in all."""
    cases = []
    while count > 0:
        rng = random.Random(f"copilot {seed} {len(cases)}")
        calls = min(count, CALLS_IN_A_CASE)
        about = f"Generated Copilot CLI permissions, seed {seed}, number {len(cases)}."
        cases.append(make_case(rng, about, calls))
        count -= calls
    return cases
