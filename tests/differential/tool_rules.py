"""Claude Code's tools other than Bash, under rules for paths and for names.

A case is one policy and one conversation of forty calls: file tools, also through links, MCP tools,
skills, web tools, subagents and Monitor. Its rules are made from its own calls, so that many of
them match or nearly do. `count` is the least number of calls. Web requests go to the case's own
server, as a proxy that refuses them.
"""

import json
import posixpath
import random

COUNT = 1000
AT_LEAST = 0.995
PER_CALL = True
STUB_SHELL = True
CALLS_IN_A_CASE = 40

MODES = ["default"] * 4 + ["acceptEdits", "acceptEdits", "plan", "dontAsk", "bypassPermissions"]
LAYERS = [
    *["project/.claude/settings.json"] * 3,
    "project/.claude/settings.local.json",
    "home/.claude/settings.json",
    "managed/managed-settings.json",
]

TEXT_FILES = [
    *("project/src/app.py", "project/src/lib/util.py", "project/vendor/src/dep.py"),
    *("project/.env", "project/config/.env.local", "project/secrets/key.pem"),
    *("project/docs/My Guide.md", "project/app/[id]/page.tsx", "project/.vscode/tasks.json"),
    *("other/lib.py", "other/.env", "other/src/mod.py", "other/secrets/key.pem"),
    *("home/notes/todo.md", "home/.aws/credentials", "home/.env", "home/.claude/secrets/key.pem"),
    *("outside/data.txt", "outside/src/main.py"),
]
NOTEBOOKS = ["project/src/study.ipynb", "other/study.ipynb", "home/notes/study.ipynb"]
LINKS = {
    "project/data.txt": "outside/data.txt",
    "project/shared": "other",
    "project/main.py": "project/src/app.py",
    "project/docs/settings.txt": "project/.env",
    "project/docs/keys": "home/.aws",
    "outside/code": "project/src",
}
EXTRA_FOLDERS = ["{root}/other", "{root}/other", "../other", "~/notes", "{root}/outside/src"]
NEW_NAMES = ["made{}.py", "made{}.md", "new{}/.env", "new{}/src/x.py", ".env.{}", "Made{}.PEM"]

SKILLS = {
    "project/.claude/skills/review/SKILL.md": "",
    "project/.claude/skills/review-pr/SKILL.md": "argument-hint: number\n",
    "project/.claude/skills/deploy/SKILL.md": "allowed-tools: Read Write\n",
    "project/.claude/skills/docs/SKILL.md": "allowed-tools:\n  - Edit(docs/**)\n  - WebSearch\n",
    "project/.claude/skills/audit/SKILL.md": "disallowed-tools: WebFetch, Write\n",
    "project/.claude/skills/release/SKILL.md": "disable-model-invocation: true\n",
    "project/.claude/skills/watch/SKILL.md": (
        "hooks:\n  Notification:\n    - hooks:\n        - {type: command, command: 'true'}\n"
    ),
    "project/.claude/commands/test.md": "allowed-tools: Bash(npm test *), mcp__docs\n",
    "home/.claude/skills/notes/SKILL.md": "user-invocable: false\nlicense: MIT\n",
    "plugins/kit/skills/lint/SKILL.md": "",
}
SKILL_NAMES = [
    *("review", "review-pr", "deploy", "docs", "audit"),
    *("release", "watch", "test", "notes", "kit:lint"),
]
AGENTS = {"project/.claude/agents/helper.md": "helper", "plugins/kit/agents/auditor.md": "auditor"}
AGENT_TYPES = [None, "general-purpose", "Explore", "Plan", "helper", "kit:auditor"]
MCP_TOOLS = [
    *("mcp__docs__search", "mcp__docs__get_page", "mcp__docs-internal__search"),
    *("mcp__git_hub__create_issue", "mcp__git_hub__get_issue", "mcp__Files__read-file"),
]
HOSTS = ["docs.localhost", "api.docs.localhost", "a.b.docs.localhost", "mydocs.localhost"]
COMMANDS = ["npm test", "git push --force", "make build && npm test", "ls", "sleep 0; npm run dev"]
FILE_COMMANDS = ["cat {}", "tail -n 5 {}", "touch {}", "echo hi > {}", "grep -c x {} | sort"]

_CELL = {"cell_type": "code", "id": "a", "source": "", "metadata": {}, "outputs": []}
_NOTEBOOK = json.dumps({"cells": [_CELL], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def generate(seed, count):
    rng = random.Random(f"tool_rules {seed}")
    cases = range(-(-count // CALLS_IN_A_CASE))
    return [_Case(rng).build(f"seed {seed}, number {number}") for number in cases]


def _names_of(file):
    """A file's own path, and each path that leads to it through a link."""
    names = [file]
    for link, target in LINKS.items():
        if f"{file}/".startswith(f"{target}/"):
            names.append(link + file.removeprefix(target))
    return names


class _Case:
    """Makes one conversation. Each call adds to `rules` some that are about it."""

    def __init__(self, rng):
        self.rng = rng
        self.rules = []
        self.calls = 0
        self.unchanged = rng.sample(TEXT_FILES + NOTEBOOKS, len(TEXT_FILES + NOTEBOOKS))

    def build(self, name):
        rng = self.rng
        makers = [self.read] * 4 + [self.write] * 4 + [self.change] * 2
        makers += [self.mcp, self.mcp, self.skill, self.skill, self.fetch, self.search, self.agent]
        steps = [{"prompt": "go"}]
        while self.calls < CALLS_IN_A_CASE - 5:
            steps += rng.choice(makers)()
            if rng.random() < 0.15:
                steps.append({"prompt": "go on"})
        # Last, since the notice of a monitor's end can start a turn of its own.
        while self.calls < CALLS_IN_A_CASE:
            steps += self.monitor()

        options = {"model": "sonnet", "permission_mode": rng.choice(MODES), "trusted": True}
        options |= {"answer_after": 0, "plugins": ["{root}/plugins/kit"]}
        return {
            "about": f"Generated rules for paths and names, {name}.",
            "files": _files() | self.settings(),
            "links": {link: f"{{root}}/{target}" for link, target in LINKS.items()},
            "scenario": {
                "runtime": "claude-code",
                "options": options,
                "env": {"HTTPS_PROXY": "{http}", "NO_PROXY": "127.0.0.1"},
                "steps": steps,
            },
        }

    def settings(self):
        rng = self.rng
        layers = {layer: {} for layer in LAYERS}
        for rule in rng.sample(self.rules, rng.randint(6, 16)):
            behavior = rng.choice(["allow", "allow", "deny", "deny", "ask"])
            layers[rng.choice(LAYERS)].setdefault(behavior, []).append(rule)
        if rng.random() < 0.6:
            layers[rng.choice(LAYERS)]["additionalDirectories"] = rng.sample(EXTRA_FOLDERS, 2)
        for access in ("Reads", "Writes"):
            if rng.random() < 0.12:
                layers[rng.choice(LAYERS)][f"block{access}OutsideWorkingDirectories"] = True
        files = {layer: {"permissions": keys} for layer, keys in layers.items()}
        files["home/.claude/settings.json"]["skipWebFetchPreflight"] = True
        return files

    def call(self, tool, input, rules, **more):
        self.calls += 1
        self.rules.append(self.rng.choice(rules))
        if self.rng.random() < 0.06:
            self.rules.append(self.rng.choice([tool, f"{tool}(*)", f"{tool[:3]}*"]))
        answer = self.rng.choice(["allow", "deny"])
        return {"tool": tool, "input": input, "answer": answer, **more}

    # Files

    def file_call(self, tool, path, input, **more):
        rng = self.rng
        usual = "Read" if tool == "Read" else "Edit"
        named = rng.choice([usual] * 6 + ["Read", "Edit", tool])
        target = next((file for file in TEXT_FILES if path in _names_of(file)), path)
        rules = [f"{named}({self.pattern(rng.choice([path, target]))})"]
        key = "notebook_path" if tool == "NotebookEdit" else "file_path"
        return self.call(tool, {key: self.spelled(path), **input}, rules, **more)

    def spelled(self, path):
        """A path as the model may write it."""
        top, _, rest = path.partition("/")
        forms = [f"{{root}}/{path}"] * 4 + [posixpath.relpath(path, "project")]
        return self.rng.choice(forms + [f"~/{rest}"] * (top == "home"))

    def pattern(self, path):
        """A pattern with any anchor and any wildcards, which may or may not select the path."""
        rng = self.rng
        top, *parts = path.split("/")
        *folders, name = parts
        stem, extension = posixpath.splitext(name)
        wild = rng.choice([f"*{extension}", f"{stem[:3]}*", f"?{name[1:]}", name.upper(), "*"])
        if name[0].isalpha():
            wild = rng.choice([wild, wild, wild, f"[a-m]{name[1:]}"])
        folder = "/".join(folders[: rng.randint(1, 2)]) or name
        shapes = ["/".join(parts)] * 3 + [name, wild, "/".join([*folders, wild])]
        shapes += [f"**/{name}", f"**/{wild}", f"*/{name}", "**"]
        shapes += [f"{folder}{end}" for end in ("/**", "/**", "/**", "/*", "/", "", f"/**/{wild}")]
        shapes += [f"**/{folder}/**"]
        anchors = ["", "", "", "./", "/", f"/{{root}}/{top}/", f"/{{root}}/{top}/", "//**/"]
        anchors += {"home": ["~/"] * 5, "project": [""]}.get(top, [f"../{top}/"])
        anchor = rng.choice(anchors * 3 + [f"{{root}}/{top}/", "!"])
        return anchor + rng.choice(shapes)

    def any_name(self, files):
        return self.rng.choice(_names_of(self.rng.choice(files)))

    def read(self):
        return [self.file_call("Read", self.any_name(TEXT_FILES), {})]

    def write(self):
        folder = self.any_name([posixpath.dirname(file) for file in TEXT_FILES])
        path = f"{folder}/{self.rng.choice(NEW_NAMES).format(self.calls)}"
        return [self.file_call("Write", path, {"content": "text\n"})]

    def change(self):
        """Read a file and change it. No file changes twice, so none is stale under another name."""
        if not self.unchanged:
            return []
        path = self.any_name([self.unchanged.pop()])
        tool, input = self.rng.choice(
            [("Edit", {"old_string": "text", "new_string": "word"}), ("Write", {"content": "new"})]
        )
        if path.endswith(".ipynb"):
            tool, input = "NotebookEdit", {"cell_id": "a", "new_source": "x = 1"}
        return [self.file_call("Read", path, {}, answer="allow"), self.file_call(tool, path, input)]

    # Names

    def mcp(self):
        tool = self.rng.choice(MCP_TOOLS)
        server, _, name = tool.rpartition("__")
        rules = [tool, tool, server, f"{server}__*", f"{server}__{name[:3]}*", f"{server}*"]
        rules += [f"mcp__*__{name}", tool.lower(), f"{tool}(path:a*)", f"{server}(path:*)"]
        rules += [f"{tool}(*)", f"{tool}()", f"{server}__", "mcp__*"]
        return [self.call(tool, {"path": self.rng.choice(["a.md", "b.md"])}, rules)]

    def skill(self):
        rng = self.rng
        name = rng.choice(SKILL_NAMES)
        input = {"skill": rng.choice([name] * 5 + [f"/{name}"])}
        if rng.random() < 0.4:
            input["args"] = "12"
        forms = [name, name, f"{name} *", f"{name}:*", f"{name[:3]}*", f"/{name}", f"{name} 12"]
        forms += [f"skill:{name}", name.upper(), name.rpartition(":")[2], "kit:*", "args:1*"]
        return [self.call("Skill", input, [f"Skill({form})" for form in forms])]

    def fetch(self):
        rng = self.rng
        host = rng.choice(HOSTS)
        first, _, rest = host.partition(".")
        forms = [host, host, f"*.{rest}", f"*.{host}", rest, f"{first}.*", f"*{host[2:]}", "*"]
        forms += [host.upper(), f"{host}.", f"{host}:8443"]
        rules = [f"WebFetch(domain:{form})" for form in forms] + [f"WebFetch(https://{host}/*)"]
        url = rng.choice(["https://{}/", "http://{}/a?b=c", "https://{}:8443/", "https://{}./"])
        input = {"url": url.format(rng.choice([host, host, host.title()])), "prompt": "Summarise"}
        return [self.call("WebFetch", input, rules, error="proxy refused")]

    def search(self):
        query = self.rng.choice(["hooks", "python hooks"])
        forms = ["", f"({query})", "(python *)", "(query:*hooks)", "(domain:docs.localhost)"]
        return [self.call("WebSearch", {"query": query}, [f"WebSearch{form}" for form in forms])]

    def agent(self):
        rng = self.rng
        kind = rng.choice(AGENT_TYPES)
        input = {"description": "Look", "prompt": "Look around", "run_in_background": False}
        if kind:
            input["subagent_type"] = kind
        name = kind or "general-purpose"
        forms = [name, name, name.lower(), f"{name[:3]}*", f"subagent_type:{name}"]
        forms += [name.rpartition(":")[2], "run_in_background:false"]
        rules = [f"{rng.choice(['Agent', 'Agent', 'Task'])}({form})" for form in forms]
        own = rng.choice([self.read, self.write, self.mcp])()
        return [self.call("Agent", input, rules, steps=[*own, {"say": "looked"}], answer="allow")]

    def monitor(self):
        rng = self.rng
        command = rng.choice(COMMANDS)
        if rng.random() < 0.6:
            path = self.any_name([file for file in TEXT_FILES if not set(file) & set(" [")])
            command = rng.choice(FILE_COMMANDS).format(self.spelled(path))
            self.rules.append(f"{rng.choice(['Read', 'Edit'])}({self.pattern(path)})")
        program = command.split()[0]
        rules = [f"Bash({program} *)", f"Bash({program}:*)", f"Bash({command})", "Bash"]
        rules += [f"Bash({program} *)", f"Monitor({program} *)", f"Monitor(command:{program}*)"]
        return [self.call("Monitor", {"command": command, "description": "Watch"}, rules)]


def _files():
    files = dict.fromkeys(TEXT_FILES, "text\n") | dict.fromkeys(NOTEBOOKS, _NOTEBOOK)
    for path, keys in SKILLS.items():
        files[path] = f"---\ndescription: Helps\n{keys}---\nGo on.\n"
    for path, name in AGENTS.items():
        files[path] = f"---\nname: {name}\ndescription: Helps\n---\nGo on.\n"
    return files | {"plugins/kit/.claude-plugin/plugin.json": {"name": "kit"}}
