"""Gemini CLI's permission stage: policy files, settings, modes, trust and hooks, over many calls.

Each case is one conversation of 25 calls to the shell, file, web and MCP tools under one random
set-up: in a terminal, headless or under an editor (ACP), with a stub for the shell. The user says
yes to every question, since in a terminal a no ends the turn. `count` is the number of calls.
"""

import json
import random

COUNT = 400
AT_LEAST = 0.995
PER_CALL = True
STUB_SHELL = True

CALLS_IN_A_CASE = 25
SHELL = "run_shell_command"

COMMANDS = [
    *("touch a", "touch 'b c'", "mkdir -p d", "git init e", "git push --force", "git status"),
    *("git log --oneline", "git -C . diff", "git branch -a", "git branch new", "git -c a=b log"),
    *("ls", "ls -la src", "ls ..", "ls *.txt", "cat notes.txt", "cat ~/x", "pwd", "cd src", "cd"),
    *("echo hi", 'echo "$HOME"', "echo {a,b}", "grep -n x notes.txt", "grep -f ../p notes.txt"),
    *("head --lines=1 notes.txt", "sed -n 1,2p notes.txt", "sed -i s/a/b/ notes.txt", "rg x"),
    *("find . -name x", "find . -delete", "rm -rf build", "rm a", "ln -s a b", "base64 -o a b"),
    *("npm test", "npm  test", "npm testing", "make", "export A=1", "[ -f a ]", "wc -l notes.txt"),
]
FORMS = [
    *["{0}"] * 14,
    *("{0} && {1}", "{0}; {1}", "{0} | {1}", "{0} || {1}", "{0}\n{1}", "{0} & {1}", "({0}; {1})"),
    *("{0} > log", "{0} 2>&1", "{0} < notes.txt", "{0} && {1} >> log", "{0} <<EOF\nx\nEOF"),
    *("{0} $({1})", "echo `{0}`", "cat <({0})", "{0} '$(x)'", "{0} # note", " {0}", "{0};"),
    *("A=1 {0}", "env {0}", "sudo {0}", "time {0}", "command {0}", "/usr/bin/{0}", "xargs {0}"),
    *("bash -c {quoted}", "sh -c {quoted}", "bash -lc {quoted}", "timeout 5 bash -c {quoted}"),
    *("eval {quoted}", "{1} && bash -c {quoted}", "env A=1 sh -ec {quoted}", "{0}; if"),
    *("if true; then {0}; fi", "for f in a b; do {0}; done", "{{ {0}; }}", "! {0}"),
    "{0} | sort | uniq\n{1}",
]
PREFIXES = ["touch", "git", "git push", "git init", "mkdir", "npm test", "ls", "echo", "rm", "cat"]
PREFIXES += ["bash", "git *", "npm ", "true", "cd"]
REGEXES = ["git (push|init)", ".*--force", "^ls", "touch a$", 'touch a"', "(?i)MKDIR", "rm(?= )"]
REGEXES += [r"npm(\s+test)?", r"echo \S+", ".*notes"]
PATTERNS = [r"\.txt", "secret", r'"file_path":"[^"]*src/', r"\.key$", "page", "push", "[", '"n":1']

PATHS = ["a.txt", "src/b.py", "secret.key", "package.json", "src/Dockerfile.dev", "rules.mk"]
PATHS += [".vscode/x.json", ".env", "../out.txt", "docs/plan.md"]
READABLE = ["notes.txt", "src/app.py", "secret.txt", "debug.log"]
SERVERS = ["docs", "my_db"]
MCP_TOOLS = ["search", "write_file", "create-page"]
TOOL_NAMES = [SHELL, "write_file", "replace", "read_file", "web_fetch", "list_directory", "glob"]
RULE_NAMES = [*TOOL_NAMES, "*", "mcp_*", "mcp_docs_*", "mcp_docs_search", "mcp_my_db_*", "read_*"]
SETTING_NAMES = [*RULE_NAMES, "ShellTool", "WriteFileTool", "search", "Bash", "write_file(a.txt)"]


def generate(seed, count):
    chance = random.Random(seed)
    sizes = [min(CALLS_IN_A_CASE, count - done) for done in range(0, count, CALLS_IN_A_CASE)]
    return [one_case(chance, size) for size in sizes]


def one_case(chance, size):
    scenario = {"runtime": "gemini-cli", **start(chance)}
    has_user = scenario.get("terminal") or scenario["options"]["mode"] == "interactive"
    files = {f"project/{name}": "old\n" for name in READABLE}
    files |= {f"project/edit{number}.txt": "old\n" for number in range(size)}
    files |= policy_files(chance) | settings_files(chance, has_user)
    if chance.random() < 0.3:
        files["project/.geminiignore"] = "*.log\n"
    if scenario.get("terminal"):
        trust = chance.choice(["TRUST_FOLDER"] * 4 + ["DO_NOT_TRUST"])
        files["home/.gemini/trustedFolders.json"] = {"{root}/project": trust}
    calls = [call(chance, number) | {"answer": "allow"} for number in range(size)]
    scenario["steps"] = [{"prompt": "go"}, *calls]
    return {"about": "Generated: Gemini CLI's permissions.", "files": files, "scenario": scenario}


def start(chance):
    if chance.random() < 0.25:
        return {"terminal": True}
    mode = chance.choice(["interactive"] * 4 + ["prompt"] * 2 + ["acp"])
    approval = chance.choice(["default"] * 4 + ["yolo"] * 3 + ["auto_edit"] * 2 + ["plan"])
    return {"options": {"mode": mode, "approval_mode": approval}}


# Policy files


def policy_files(chance):
    files = {}
    for path, share in [
        ("home/.gemini/policies/a.toml", 0.9),
        ("home/.gemini/policies/b.toml", 0.4),
        ("managed/policies/a.toml", 0.25),
        ("project/.gemini/policies/a.toml", 0.4),
        ("home/.gemini/extensions/kit/policies/a.toml", 0.25),
    ]:
        if chance.random() < share:
            files[path] = "\n".join(rule(chance) for _ in range(chance.randint(1, 5)))
    if any("/kit/" in path for path in files):
        manifest = {"name": "kit", "version": "1.0.0", "excludeTools": some(chance, SETTING_NAMES)}
        files["home/.gemini/extensions/kit/gemini-extension.json"] = manifest
    return files


def rule(chance):
    fields = chance.choice(
        [
            *[{"toolName": SHELL, "commandPrefix": chance.choice(PREFIXES)}] * 3,
            *[{"toolName": SHELL, "commandPrefix": chance.sample(PREFIXES, 4)}] * 2,
            {"toolName": SHELL, "commandRegex": chance.choice(REGEXES)},
            *[{"toolName": chance.choice(RULE_NAMES), "argsPattern": chance.choice(PATTERNS)}] * 2,
            {"toolName": some(chance, RULE_NAMES)},
            {
                "toolName": chance.choice([*MCP_TOOLS, "*"]),
                "mcpName": chance.choice([*SERVERS, "*"]),
            },
        ]
    )
    fields["decision"] = chance.choice(["allow", "allow", "ask_user", "deny"])
    fields["priority"] = chance.choice([0, 100, 100, 245, 295, 360, 500, 950, 999])
    for share, key, values in [
        (0.15, "modes", [["default"], ["yolo"], ["autoEdit", "plan"], []]),
        (0.1, "interactive", [True, False]),
        (0.2, "allowRedirection", [True]),
        (0.15, "allowCommandSubstitution", [True]),
        (0.03, "subagent", ["helper"]),
        (0.01, "priority", [1000, "high", 1.5]),
        (0.01, "decision", ["ask", "block"]),
        (0.01, "modes", [["auto_edit"], "yolo"]),
    ]:
        if chance.random() < share:
            fields[key] = chance.choice(values)
    return "[[rule]]\n" + "".join(f"{key} = {json.dumps(each)}\n" for key, each in fields.items())


# Settings


def settings_files(chance, has_user):
    paths = ["home/.gemini/settings.json", "project/.gemini/settings.json"]
    files = {path: settings(chance) for path in paths}
    if chance.random() < 0.4:
        files[chance.choice(paths)]["hooks"] = {"BeforeTool": hooks(chance, has_user)}
    return files


def settings(chance):
    """Each key with the share of files that have it, and its values: good ones, then bad."""
    prefixed = [f"{SHELL}({prefix})" for prefix in PREFIXES]
    server = {"command": "true"}
    server |= chance.choice(
        [
            {"trust": True},
            {"trust": "false"},
            {"includeTools": ["search"]},
            {"excludeTools": ["search"]},
        ]
    )
    keys = [
        (0.15, "tools.allowed", [some(chance, SETTING_NAMES + prefixed, 4)] * 4 + ["write_file"]),
        (0.15, "tools.exclude", [some(chance, SETTING_NAMES[1:] + prefixed)] * 3 + ["glob"]),
        (0.15, "tools.confirmationRequired", [some(chance, SETTING_NAMES)] * 3 + [SHELL]),
        (
            0.05,
            "tools.core",
            [chance.sample(TOOL_NAMES, 4) + some(chance, [*prefixed, "mcp_*"], 5)],
        ),
        (0.1, "mcp.allowed", [some(chance, [*SERVERS, "*"]), [], "docs"]),
        (0.1, "mcp.excluded", [some(chance, [*SERVERS, "*"]), "docs"]),
        (0.05, "mcp.autoAllowInHeadless", [False]),
        (0.3, f"mcpServers.{chance.choice(SERVERS)}", [server]),
        (
            0.1,
            "policyPaths",
            [[".gemini/policies"], ["~/.gemini/policies"], ".gemini/policies", []],
        ),
        (0.05, "adminPolicyPaths", [["{root}/project/.gemini/policies/a.toml"]]),
        (0.3, "general.defaultApprovalMode", ["default", "auto_edit", "auto_edit", "plan", "yolo"]),
        (0.05, "general.plan.enabled", [False, "true"]),
        (0.1, "security.disableAlwaysAllow", [True, "true", "false"]),
        (0.05, "hooksConfig.enabled", [False, "false", "TRUE", 0]),
        (0.1, "context.fileFiltering.respectGeminiIgnore", [False, "false", True]),
        (0.1, "context.includeDirectories", [["{root}/probe"], []]),
        (0.15, "ui.hideTips", [True, "yes", 3]),
        (0.15, "general.maxAttempts", [3, "3", "many"]),
        (0.1, "tools.useRipgrep", [False, "no"]),
        (0.1, "admin.secureModeEnabled", [True]),
        (0.1, chance.choice(["excludeTools", "permissions.deny", "tools.deny"]), [[SHELL]]),
    ]
    document = {"mcpServers": {name: {"command": "true"} for name in SERVERS}}
    for share, key, values in keys:
        if chance.random() < share:
            *sections, name = key.split(".")
            holder = document
            for section in sections:
                holder = holder.setdefault(section, {})
            holder[name] = chance.choice(values)
    return document


def hooks(chance, has_user):
    rewrite = {"hookSpecificOutput": {"tool_input": {"command": chance.choice(COMMANDS[:6:2])}}}
    answers = [(".*", {"decision": "allow"}), (".*", {"decision": "deny"}), (SHELL, rewrite)]
    if has_user:  # a headless run would hang
        answers += [(".*", {"decision": "ask"})] * 2
    groups = []
    for matcher, answer in chance.sample(answers, 2):
        word = chance.choice(["git", "touch", "mcp_docs", "txt", "echo"])
        selects = f"jq -c '[.tool_name, .tool_input]' | sed 's|{{root}}||' | grep -q {word}"
        command = f"if {selects}; then echo '{json.dumps(answer)}'; fi"
        groups.append({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
    return groups


def some(chance, values, most=2):
    return chance.sample(values, chance.randint(1, most))


# Calls


def call(chance, number):
    def in_project(path):
        return chance.choice(["{root}/project/", "{root}/project/", ""]) + path

    kind = chance.choices(
        ["shell", "write", "edit", "read", "list", "web", "mcp"], [12, 3, 1, 1, 1, 1, 4]
    )
    match kind:
        case ["shell"]:
            return {"tool": SHELL, "input": shell_input(chance)}
        case ["write"]:
            path = in_project(chance.choice(PATHS))
            return {"tool": "write_file", "input": {"file_path": path, "content": f"{number}\n"}}
        case ["edit"]:
            change = {"instruction": "Change it", "old_string": "old", "new_string": "new"}
            path = f"{{root}}/project/edit{number}.txt"
            return {"tool": "replace", "input": {"file_path": path, **change}}
        case ["read"]:
            return {
                "tool": "read_file",
                "input": {"file_path": in_project(chance.choice(READABLE))},
            }
        case ["list"]:
            return {"tool": "list_directory", "input": {"dir_path": chance.choice(["src", ".."])}}
        case ["web"]:
            return {"tool": "web_fetch", "input": {"prompt": "Summarise {http}/page"}}
    arguments = chance.choice([{"n": 1}, {"query": "secret"}, {"path": "package.json"}])
    return {"tool": f"mcp_{chance.choice(SERVERS)}_{chance.choice(MCP_TOOLS)}", "input": arguments}


def shell_input(chance):
    first, second = chance.choices(COMMANDS, k=2)
    script = chance.choice([first, f"{first} && {second}"])
    quoted = f'"{script}"' if "'" in script else f"'{script}'"
    fields = {"command": chance.choice(FORMS).format(first, second, quoted=quoted)}
    if chance.random() < 0.1:
        fields["description"] = chance.choice(["push it", "Keep a secret"])
    if chance.random() < 0.08:
        fields["dir_path"] = chance.choice(["src", "{root}/probe"])
    return fields
