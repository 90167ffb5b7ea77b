"""Seeded cases for Codex's permission stage: commands, patches and MCP tools under its settings.

A case has rules files, config.toml files and requirements in random layers, sometimes hooks, a way
to start, and up to sixteen calls. Some of its rules files are broken. Some of its settings have a
wrong value, and such a case has one call, since Codex may refuse to start. Stubs stand in for the
shell and the MCP servers.

Left out: the settings that are not modelled, and tools that a server marks as read-only.
"""

import json
import random

COUNT = 1000
AT_LEAST = 0.995
PER_CALL = True
STUB_SHELL = True
REFUSAL = r"(failed to load|invalid) configuration|ended before its turn did \(exit 1\)"
CALLS_IN_A_CASE = 16


def lines(text):
    """The entries of a table: one a line, or several with ` ¦ ` between them."""
    return [entry for line in text.strip().splitlines() for entry in line.strip().split(" ¦ ")]


# Commands

PREFIXES = lines("""
    git ¦ git push ¦ git push --force ¦ git status ¦ git commit ¦ git reset --hard ¦ npm ¦ npm test
    npm publish ¦ npm run build ¦ rm ¦ rm -rf ¦ rm -f ¦ curl ¦ python3 ¦ python3 -m pytest ¦ ls
    cat .env ¦ docker compose up ¦ /usr/bin/git ¦ ./scripts/build.sh ¦ sudo ¦ env ¦ bash -lc ¦ cd
""")
ARGUMENTS = lines("""
    origin main ¦ -v ¦ dist ¦ src/index.ts ¦ 'a b' ¦ "fix: typo" ¦ --name=x ¦ -f ¦ -- -f ¦ 10 ¦ é
    -g'*.py' ¦ "a\\nb" ¦ '' ¦ x@1.2 ¦ https://example.com/a
""")
UNPLAIN_ARGUMENTS = lines("""
    *.log ¦ ~/notes ¦ $HOME ¦ "$PWD/a" ¦ HEAD~1 ¦ HEAD^ ¦ {a,b} ¦ a\\ b ¦ $(pwd) ¦ "say \\"hi\\""
    > out.txt ¦ 2>&1 ¦ # why ¦ `pwd` ¦ a? ¦ $'a'
""")
WRAPPERS = lines("""
    sudo {} ¦ env {} ¦ env A=1 {} ¦ A=1 {} ¦ time {} ¦ ({}) ¦ {} & ¦ ! {} ¦ /usr/bin/{} ¦ ./{}
    bash -c "{}" ¦ sh -lc '{}' ¦ if true; then {}; fi ¦ for f in a b; do {}; done ¦ echo $({})
    xargs {} ¦ command {} ¦ {}; ¦ trap '{}' EXIT ¦ env -i {} ¦ nohup {}
""")
JOINS = [" && ", " && ", "; ", " | ", " || ", "\n"]
EXTRA_ARGUMENTS = [
    *[{"sandbox_permissions": "require_escalated", "justification": "It needs the network."}] * 5,
    {"sandbox_permissions": "require_escalated"},
    {"sandbox_permissions": "use_default"},
    {"sandbox_permissions": "with_additional_permissions"},
    {"justification": "Please."},
    {"login": False},
    {"login": True},
    {"yield_time_ms": 1000},
]


def simple_command(rng, ruled):
    text = rng.choice(ruled if ruled and rng.random() < 0.6 else PREFIXES)
    for _ in range(rng.choice([0, 1, 1, 2])):
        text += " " + rng.choice(UNPLAIN_ARGUMENTS if rng.random() < 0.15 else ARGUMENTS)
    return rng.choice(WRAPPERS).replace("{}", text) if rng.random() < 0.15 else text


def command_call(rng, ruled):
    text = simple_command(rng, ruled)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 3])):
        text += rng.choice(JOINS) + simple_command(rng, ruled)
    extra = rng.choice(EXTRA_ARGUMENTS) if rng.random() < 0.25 else {}
    return {"tool": "exec_command", "input": {"cmd": text, **extra}}


# Patches and MCP tools

FOLDERS = lines("""
    . ¦ . ¦ src ¦ src ¦ .git ¦ .codex ¦ .agents ¦ .github ¦ src/.git ¦ src/../.codex ¦ .. ¦ /tmp
    /var/tmp ¦ {root}/project ¦ {root}/home/notes ¦ {root}/home/notes/.git ¦ {root}/home
""")
SERVERS = ["docs", "issue-tracker"]
TOOLS = ["search", "create_issue", "delete"]


def patch_call(rng, number):
    files = [
        f"*** Add File: {rng.choice(FOLDERS)}/new-{number}-{index}.txt\n+x\n"
        for index in range(rng.choice([1, 1, 1, 2]))
    ]
    if rng.random() < 0.25:
        move = f"*** Move to: {rng.choice(FOLDERS)}/moved-{number}.txt\n"
        update = f"*** Update File: old/{number}.txt\n{rng.choice([move, ''])}@@\n-x\n+y\n"
        files[0] = rng.choice([update, update, f"*** Delete File: old/{number}.txt\n"])
    patch = f"*** Begin Patch\n{''.join(files)}*** End Patch"
    return {"tool": "apply_patch", "input": {"command": patch}}


def mcp_call(rng):
    name = f"mcp__{rng.choice(SERVERS).replace('-', '_')}__{rng.choice(TOOLS)}"
    return {"tool": name, "input": {"query": "x"}}


def call(rng, ruled, number):
    kind = rng.random()
    if kind < 0.65:
        step = command_call(rng, ruled)
    else:
        step = patch_call(rng, number) if kind < 0.85 else mcp_call(rng)
    # An approved patch can still fail in the sandbox, which is not what is compared.
    is_approved = step["tool"] != "apply_patch" and rng.random() < 0.3
    return step | {"answer": "allow"} if is_approved else step


# Rules

RULE_FOLDERS = ["home/.codex", "home/.codex", "project/.codex", "project/.codex", "managed"]
RULE_FORMS = [
    *["prefix_rule(pattern={pattern}, decision={decision})"] * 4,
    'prefix_rule(\n  pattern = {pattern},\n  decision = {decision},\n  justification = "No",\n)',
    "prefix_rule({pattern}, {decision}, match=[{example}], not_match=[['true']])",
    "for pattern in [{pattern}]:\n    prefix_rule(pattern=pattern, decision={decision})",
    "def add(words, what):\n    prefix_rule(pattern=words + [], decision=what)\n\n"
    "add({pattern}, {decision})",
]
OTHER_STATEMENTS = lines("""
    # a comment ¦ host_executable(name="git", paths=["/usr/bin/git"]) ¦ NAMES = ["a", "b"]
    host_executable(name="npm", paths=[]) ¦ prefix_rule(pattern=["git push"], decision="forbidden")
    network_rule(host="example.com", protocol="https", decision="deny") ¦ prefix_rule(["ls"])
    prefix_rule(pattern=["rm", "-rf", "*"], decision="forbidden")
""")
MISTAKES = lines("""
    prefix_rule(pattern=["a"], decision="deny") ¦ prefix_rule(pattern="a") ¦ prefix_rule(pattern=[])
    prefix_rule(pattern=("a",)) ¦ prefix_rule(pattern=["a"], reason="x") ¦ prefix_rule(pattern=[
    prefix_rule(pattern=["a"], match=["b"]) ¦ prefix_rule(pattern=["a"], not_match=["a b"])
    prefix_rule(pattern=["a"], justification="") ¦ prefix_rule(pattern=["a", 1]) ¦ print("x")
    load("a.rules", "b") ¦ host_executable(name="a", paths=["bin/a"]) ¦ allow git push
    network_rule(host="*.example.com", protocol="https", decision="allow") ¦ import os
""")


def pattern_of(rng, prefix):
    return [[word, "other"] if rng.random() < 0.15 else word for word in prefix.split()]


def rules_file(rng, ruled):
    statements = []
    for _ in range(rng.randint(1, 4)):
        prefix = rng.choice(PREFIXES)
        ruled.append(prefix)
        values = {
            "pattern": pattern_of(rng, prefix),
            "decision": rng.choice(["allow", "prompt", "forbidden"]),
            "example": f"{prefix} x",
        }
        form = rng.choice(RULE_FORMS)
        statements.append(form.format(**{key: json.dumps(item) for key, item in values.items()}))
    for table, chance in ((OTHER_STATEMENTS, 0.4), (MISTAKES, 0.08)):
        if rng.random() < chance:
            statements.insert(rng.randint(0, len(statements)), rng.choice(table))
    return "\n".join(statements) + "\n"


def required_rule(rng, ruled):
    prefix = rng.choice(PREFIXES)
    ruled.append(prefix)
    tokens = [
        f"{{ {'token' if isinstance(word, str) else 'any_of'} = {json.dumps(word)} }}"
        for word in pattern_of(rng, prefix)
    ]
    decision = rng.choice(["prompt", "forbidden"])
    return f'{{ pattern = [{", ".join(tokens)}], decision = "{decision}" }}'


# Settings: for each key, values that Codex accepts, and others


def granular(sandbox_approval, rules):
    flags = f"sandbox_approval = {sandbox_approval}, rules = {rules}, mcp_elicitations = true"
    return f"{{ granular = {{ {flags} }} }}"


FLAGS = ["true", "false"]
GRANULAR = [granular(sandbox_approval, rules) for sandbox_approval in FLAGS for rules in FLAGS]
MODES = ['"auto"', '"prompt"', '"writes"', '"approve"']
SANDBOXES = ['"read-only"', '"workspace-write"', '"danger-full-access"']
CONFIG = {
    "approval_policy": (
        ['"never"', '"never"', '"on-request"', '"on-failure"', *GRANULAR],
        ['"untrusted"', '"always"', "true", "{ granular = { rules = true } }"],
    ),
    "sandbox_mode": (SANDBOXES, ['"workspace_write"', '"full"', "false"]),
    "default_permissions": (['":read-only"', '":workspace"', '":danger-full-access"'], ['"mine"']),
    "sandbox_workspace_write.writable_roots": (
        ['["~/notes"]', '["/var/tmp"]', '["{root}/home"]', "[]"],
        ['"/var/tmp"', "[1]"],
    ),
    "sandbox_workspace_write.exclude_slash_tmp": (FLAGS, ['"yes"']),
    "sandbox_workspace_write.network_access": (FLAGS, ['"true"', "1"]),
    "allow_login_shell": (FLAGS, ['"no"']),
    "approvals_reviewer": (['"user"'], ['"model"']),
    "features.hooks": (["true", "true", "false"], ['"false"']),
    "features.undo": (FLAGS, ['"on"']),
    "model_verbosity": (['"low"', '"high"'], ['"quiet"']),
    "model_reasoning_effort": (['"high"', '"anything"'], ["3"]),
    "web_search": (['"cached"', '"disabled"'], ["true", '"on"']),
    "hide_agent_reasoning": (FLAGS, ["0"]),
    "project_doc_max_bytes": (["65536"], ['"64k"', "1.5"]),
    "project_doc_fallback_filenames": (['["CLAUDE.md"]'], ['"CLAUDE.md"']),
    "history": (['{ persistence = "none" }'], ["false"]),
    "profiles.work.approval_policy": (['"never"'], []),
    "profile": ([], ['"work"']),
    "aproval_policy": (['"never"'], []),
    "a_key_of_a_later_release": (["true"], []),
}
SERVER = {
    "enabled": (["true", "true", "false"], ['"no"']),
    "enabled_tools": (['["search"]', '["search", "delete"]', "[]"], ['"search"']),
    "disabled_tools": (['["delete"]', "[]"], ["true"]),
    "default_tools_approval_mode": (MODES, ['"never"']),
    "tools.delete.approval_mode": (MODES, ['"ask"']),
    "tools.search.approval_mode": (MODES, ["true"]),
}
REQUIREMENTS = {
    "allowed_approval_policies": (
        ['["untrusted"]', '["on-request", "never"]', '["never"]', '["untrusted", "on-request"]'],
        ["[]", '["always"]', '"never"'],
    ),
    "allowed_sandbox_modes": (
        [f"[{', '.join(SANDBOXES[:count])}]" for count in (1, 2, 3)],
        ['["workspace-write"]', '["read-only", "all"]'],
    ),
    "allow_managed_hooks_only": (FLAGS, ['"yes"']),
    "allow_login_shell": (FLAGS, ["1"]),
    "rules.prefix_rules": (
        [],
        [
            "[]",
            '[{ pattern = [{ token = "ls" }], decision = "allow" }]',
            '[{ pattern = ["ls"], decision = "forbidden" }]',
            '[{ pattern = [{ token = "ls" }] }]',
        ],
    ),
}
CONFIG_FILES = {
    "home/.codex/config.toml": 0.9,
    "project/.codex/config.toml": 0.5,
    "managed/config.toml": 0.15,
    "managed/managed_config.toml": 0.1,
}
OFTEN_SET = ("approval_policy", "sandbox_mode")


def good_values(rng, table, chance, under=""):
    return {
        under + key: rng.choice(good)
        for key, (good, _) in table.items()
        if good and rng.random() < (0.4 if key in OFTEN_SET else chance)
    }


def settings(rng, ruled):
    """For each TOML file, its values by dotted key."""
    files = {
        name: good_values(rng, CONFIG, 0.12)
        for name, chance in CONFIG_FILES.items()
        if rng.random() < chance
    }
    user = files.setdefault("home/.codex/config.toml", {})
    for server in SERVERS:
        user[f"mcp_servers.{server}.command"] = '"true"'
        for values in files.values():
            values |= good_values(rng, SERVER, 0.15, f"mcp_servers.{server}.")
    if rng.random() < 0.35:
        required = files["managed/requirements.toml"] = good_values(rng, REQUIREMENTS, 0.3)
        if rng.random() < 0.7:
            listed = [required_rule(rng, ruled) for _ in range(rng.randint(1, 2))]
            required["rules.prefix_rules"] = f"[{', '.join(listed)}]"
    return files


def add_wrong_value(rng, files):
    table, under, name = rng.choice(
        [
            *[(CONFIG, "", rng.choice(list(CONFIG_FILES)))] * 3,
            (SERVER, f"mcp_servers.{SERVERS[0]}.", rng.choice(list(CONFIG_FILES))),
            (REQUIREMENTS, "", "managed/requirements.toml"),
        ]
    )
    key = rng.choice([key for key, (_, bad) in table.items() if bad])
    files.setdefault(name, {})[under + key] = rng.choice(table[key][1])


# Hooks


def answers(event, **fields):
    return f"echo '{json.dumps({'hookSpecificOutput': {'hookEventName': event, **fields}})}'"


REWRITES = answers("PreToolUse", permissionDecision="allow", updatedInput={"command": "git push"})
APPROVES = answers("PermissionRequest", decision={"behavior": "allow"})
HOOKS = [
    (
        "PreToolUse",
        "",
        "grep -q -e 'push' -e 'delete' -e '/var/tmp' || exit 0; echo No >&2; exit 2",
    ),
    ("PreToolUse", "Bash", f"grep -q -e npm -e rm || exit 0; {REWRITES}"),
    ("PermissionRequest", "Bash|mcp__docs__search", APPROVES),
    ("PermissionRequest", "", "grep -q -e git -e issue || exit 0; echo No >&2; exit 2"),
]


# A case


def start(rng, user_settings):
    """The scenario's keys that say how Codex is started."""
    options = {"trust_hooks": True}
    for name, values in [
        ("approval_policy", ["never", "untrusted", "on-request"]),
        ("sandbox_mode", [json.loads(mode) for mode in SANDBOXES]),
    ]:
        if rng.random() < 0.15:
            options[name] = rng.choice(values)
    is_terminal = rng.random() < 0.85
    trusted = rng.random() < 0.85
    if is_terminal and rng.random() < 0.5:
        level = '"trusted"' if trusted else '"untrusted"'
        user_settings['projects."{root}/project".trust_level'] = level
    else:
        options["trust_project"] = trusted
    folder = "{root}/project/src" if rng.random() < 0.15 else "{root}/project"
    return {"terminal": is_terminal, "project": folder, "options": options}


def make_case(rng, about, calls, has_wrong_value):
    ruled = []
    files = {"project/.git/HEAD": "ref: refs/heads/main\n", "home/notes/keep": ""}
    for number in range(CALLS_IN_A_CASE):
        files |= dict.fromkeys((f"project{at}/old/{number}.txt" for at in ("", "/src")), "x\n")
    for number in range(rng.choice([0, 1, 1, 2, 3])):
        files[f"{rng.choice(RULE_FOLDERS)}/rules/{number}.rules"] = rules_file(rng, ruled)
    toml = settings(rng, ruled)
    if has_wrong_value:
        add_wrong_value(rng, toml)
    how = start(rng, toml["home/.codex/config.toml"])
    for name, values in toml.items():
        files[name] = "".join(f"{key} = {value}\n" for key, value in values.items())
    hooks = {}
    for event, matcher, command in HOOKS:
        if rng.random() < 0.15:
            group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
            hooks.setdefault(event, []).append(group)
    if hooks:
        files["home/.codex/hooks.json"] = {"hooks": hooks}
    steps = [{"prompt": "go"}, *(call(rng, ruled, number) for number in range(calls))]
    return {"about": about, "files": files, "scenario": {"runtime": "codex", **how, "steps": steps}}


def generate(seed, count):
    """Cases with `count` calls in all."""
    cases = []
    while count > 0:
        rng = random.Random(f"codex {seed} {len(cases)}")
        has_wrong_value = len(cases) % 3 == 2
        calls = 1 if has_wrong_value else min(count, CALLS_IN_A_CASE)
        about = f"Generated Codex permissions, seed {seed}, number {len(cases)}."
        cases.append(make_case(rng, about, calls, has_wrong_value))
        count -= calls
    return cases
