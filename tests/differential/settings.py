"""Claude Code's settings keys and variables, with good and bad values, in every layer.

Each layer has a guard and a rule of its own, so the calls show which files stand. The keys are the
table's, but no value comes from it: they are what people write, or else any JSON value. Keys that
can keep the runtime from starting are left out.
"""

import random

from workbench.runtimes.claude_code.known import KNOWN

COUNT = 60
AT_LEAST = 0.995
PER_CALL = True
STUB_SHELL = True

FILES = {
    "user": "home/.claude/settings.json",
    "project": "project/.claude/settings.json",
    "local": "project/.claude/settings.local.json",
    "managed": "managed/managed-settings.json",
}
LAYERS = [*FILES, "flag"]

ANY_VALUE = [True, False, None, 0, 1, 30, 1.5, -1, "", "x", "true", "disable", [], ["x"], [1], {}]
ANY_VALUE += [{"x": "x"}, {"x": True}, [{}]]
COMMAND = {"type": "command", "command": "true"}
GITHUB = {"source": "github", "repo": "team/plugins"}
MODES = ["default", "manual", "acceptEdits", "plan", "dontAsk", "bypassPermissions", "bypass"]
WRITTEN = {
    "agent": ["reviewer", "reader", "Explore", "nobody"],
    "allowManagedHooksOnly": [True, False, "true", "false"],
    "allowManagedPermissionRulesOnly": [True, False, "yes"],
    "attribution": [False, {"commit": "", "pr": ""}, {"commit": False}, {"sessionUrl": "no"}],
    "autoMode": [{"allow": ["x"]}, {"environment": "x"}, {"soft_deny": [], "other": 1}],
    "autoUpdatesChannel": ["stable", "latest", "beta"],
    "blockedMarketplaces": [[GITHUB], ["team/plugins"], [{"source": "github"}]],
    "cleanupPeriodDays": [0, 30, 30.0, "30", 99999],
    "disableAllHooks": [True, False, "true"],
    "effortLevel": ["high", "max", "maximum"],
    "enabledPlugins": [{"kit@team": True}, {"kit@team": "true"}, ["kit@team"], {"kit@team": None}],
    "extraKnownMarketplaces": [
        {"team": {"source": GITHUB}},
        {"team": GITHUB},
        {"team": {"source": {"source": "local", "path": "."}}},
        {"team": {"source": {"source": "github"}}},
    ],
    "feedbackSurveyRate": [0, 0.5, 5],
    "fileSuggestion": [COMMAND, {"command": "true"}, "true"],
    "permissions.additionalDirectories": [["../more"], "../more", [None]],
    "permissions.ask": [["Bash(ls)"], "Bash(ls)", [{"tool": "Bash"}]],
    "permissions.defaultMode": MODES,
    "permissions.denyInsteadOfPrompting": [True, False, "true"],
    "permissions.disableBypassPermissionsMode": ["disable", "disabled", True, False],
    "pluginConfigs": [{"kit": {"options": {"a": 1}}}, {"kit": {"options": {"a": {}}}}, {"kit": 1}],
    "sandbox.excludedCommands": [["git"], "git"],
    "sandbox.filesystem": [{"denyRead": ["~/.ssh"]}, {"allowWrite": "/tmp"}, {"deny": [{}]}],
    "sandbox.network": [{"allowedDomains": ["x"]}, {"allowedDomains": "x"}, {"httpProxyPort": "1"}],
    "skillOverrides": [{"notes": value} for value in ("off", "on", "user-invocable-only", False)],
    "spinnerVerbs": [{"mode": "append", "verbs": ["x"]}, {"verbs": ["x"]}, ["x"]],
    "statusLine": [COMMAND, {"command": "true"}, COMMAND | {"padding": "0"}, {"type": "static"}],
    "strictPluginOnlyCustomization": [True, False, ["hooks"], ["skills"], ["agents"], "hooks"],
    "subagentStatusLine": [COMMAND, {"command": "true"}],
    "theme": ["dark", "solarized"],
    "tui": ["fullscreen", "full"],
    "voice": [{"enabled": True}, {"mode": "push"}],
    "worktree": [{"baseRef": "head"}, {"baseRef": "main"}, {"sparsePaths": "src"}],
}
NEVER_SEEN = ["allowedTools", "ignorePatterns", "mcpServers", "permissions.mode", "sandbox.mode"]
# They would replace what shows which files stand.
STRUCTURE = ["hooks", "permissions", "permissions.allow", "permissions.deny"]
# With these the runtime may refuse to start, and then there is no call to compare.
KEEP_FROM_STARTING = {
    "managed": ("forceLogin", "forceRemote", "allowedProviders", "allowedAdmin", "inferenceIdp"),
    "flag": ("sandbox",),
}
KEYS = [key for key in KNOWN.keys if key not in STRUCTURE] + NEVER_SEEN

VARIABLES = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_DISABLE_CRON"]
VARIABLES += ["DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_AUTO_MEMORY", "BASH_MAX_TIMEOUT_MS"]
SWITCHES = ["1", "true", "On", "0", "", "2"]


def guard(name):
    command = f"grep -q guarded-by-{name} || exit 0; echo No >&2; exit 2"
    return {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}]}


AGENT_HOOKS = """hooks:
  PreToolUse:
    - hooks:
        - type: command
          command: "grep -q guarded-by-agent || exit 0; exit 2"
"""
OTHER_FILES = {
    "project/.claude/agents/reviewer.md": (
        f"---\nname: reviewer\ndescription: d\ndisallowedTools: Write\n{AGENT_HOOKS}---\nGo.\n"
    ),
    "home/.claude/agents/reader.md": "---\nname: reader\ndescription: Reads\ntools: Bash\n---\nGo.",
    "project/.claude/skills/notes/SKILL.md": "---\nname: notes\ndescription: Notes\n---\nWrite.\n",
    "project/a.txt": "a\n",
}
OTHER_CALLS = [
    ("Bash", {"command": "touch x"}),
    ("Bash", {"command": "ls"}),
    ("Bash", {"command": "ls guarded-by-agent"}),
    ("Read", {"file_path": "{root}/project/a.txt"}),
    ("Write", {"file_path": "{root}/project/new.txt", "content": "x"}),
    ("Skill", {"skill": "notes"}),
    ("CronList", {}),
    ("TaskList", {}),
]


def put(document, key, value):
    section, _, name = key.rpartition(".")
    holder = document.setdefault(section, {}) if section else document
    if isinstance(holder, dict):
        holder[name] = value


def layer_settings(rng, layer):
    document = {"hooks": guard(layer), "permissions": {"allow": [f"Bash(touch {layer})"]}}
    for _ in range(rng.choice([0, 1, 1, 2])):
        if rng.random() < 0.5:
            key = rng.choice(list(WRITTEN))
            value = rng.choice(WRITTEN[key])
        else:
            key, value = rng.choice(KEYS), rng.choice(ANY_VALUE)
        if not key.startswith(KEEP_FROM_STARTING.get(layer, ())):
            put(document, key, value.copy() if isinstance(value, dict) else value)
    if rng.random() < 0.06:
        document["env"] = {rng.choice(VARIABLES): rng.choice([*SWITCHES, True, 1])}
    return document


def one_case(rng, about):
    layers = [layer for layer in LAYERS if rng.random() < 0.75]
    documents = {layer: layer_settings(rng, layer) for layer in layers}
    options = {"trusted": True, "answer_after": 0}
    if "flag" in documents:
        options["settings"] = documents.pop("flag")
    if rng.random() < 0.1:
        options["permission_mode"] = "bypassPermissions"
    commands = [rng.choice([f"ls guarded-by-{layer}", f"touch {layer}"]) for layer in layers]
    calls = [("Bash", {"command": command}) for command in commands] + rng.sample(OTHER_CALLS, 4)
    steps = [{"prompt": "go"}, *({"tool": tool, "input": input} for tool, input in calls)]
    scenario = {"runtime": "claude-code", "options": options, "steps": steps}
    if rng.random() < 0.1:
        scenario["env"] = {rng.choice(VARIABLES): rng.choice(SWITCHES)}
    files = {FILES[layer]: document for layer, document in documents.items()}
    return {"about": about, "files": files | OTHER_FILES, "scenario": scenario}


def generate(seed, count):
    rng = random.Random(f"settings {seed}")
    return [
        one_case(rng, f"Generated settings {number} of seed {seed}.") for number in range(count)
    ]
