"""Seeded policies for the four real runtimes: hooks in several layers, and a short conversation.

A policy has two to seven hooks, each with a layer, event, matcher, output and exit code, and then
the runtime's own filters, rules, switches and modes. Every call and prompt has a number, `item-N`.
A hook logs the number that it saw and puts it into its `MARK_` words, so a case shows which hook
ran on which step, and which of its texts reached the model.

Left out, because the real runtime's result depends on chance, never comes or is not reported: hooks
that finish at the same moment, what an async hook tells the model, a second judge, `defer` in a
subagent, and on Gemini CLI an `ask` and a stop hook whose script is missing, which blocks forever.
Also left out: MCP, skills, slash commands, compaction, batches, files that do not parse, Gemini
CLI's model events, subagents outside Claude Code, and varied shell syntax (see commands.py).
"""

import json
import random
from collections import Counter, defaultdict

COUNT = 300  # for Claude Code; each other runtime gets a sixth as many
STAGGER_SECONDS = 0.3  # between the parallel hooks of one event

HOOK = """#!/bin/sh
read -r input
n=${{input#*item-}}
n=${{n%%[!0-9]*}}
case $input in *--safe*) rewritten=rewritten ;; esac
{log}
case $input in {when}) ;; *) exit 0 ;; esac
sleep {delay:.1f}
{reply}
"""
TASK = """#!/bin/sh
echo "MARK_OUTPUT_${1#item-}"
[ "$2" != fail ]
"""


def generate(seed, count):
    """`count` policies for Claude Code and a sixth as many for each other runtime.

    A policy depends on the seed, its runtime and its number alone, and not on `count`.
    """
    counts = {ClaudeCode: count} | dict.fromkeys([Codex, GeminiCli, CopilotCli], -(-count // 6))
    return [
        kind(random.Random(f"{seed} {kind.runtime} {number}")).case()
        for kind, total in counts.items()
        for number in range(total)
    ]


def specific(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def shuffled(chance, entries):
    return chance.sample(entries, len(entries))


class Policy:
    """What the runtimes share. A subclass has the tables, and lays out its own files.

    `events` maps each event to its role and its weight. In an output, `@` is the hook's marker.
    """

    parallel = True
    prompts = (1, 1, 2)
    start_matchers = (None, None, "startup", "resume", "startup|resume", "*")
    short_timeout = {"timeout": 1}
    long_timeout = {"timeout": 30}

    def __init__(self, chance):
        self.chance = chance
        self.files = {"project/task.sh": TASK}
        self.scenario = {"runtime": self.runtime, "options": {}}
        self.options = self.scenario["options"]
        self.routes = {}
        self.layers = defaultdict(lambda: defaultdict(list))  # layer → event → groups
        self.hooks_on = Counter()
        self.items = 0

    def pick(self, *choices):
        return self.chance.choice(choices)

    def sometimes(self, share):
        return self.chance.random() < share

    def case(self):
        self.steps = [step for _ in range(self.pick(*self.prompts)) for step in self.turn()]
        weights = [weight for _, weight in self.events.values()]
        # A few events for each policy, so that hooks meet on them.
        events = self.chance.choices(list(self.events), weights, k=4)
        for number in range(self.chance.randint(2, 7)):
            self.add_hook(f"h{number}", self.pick(*events))
        self.configure()
        return {
            "about": "A generated policy.",
            "files": json.loads(json.dumps(self.files)),
            **({"http": self.routes} if self.routes else {}),
            "scenario": self.scenario | {"steps": self.steps},
        }

    # The conversation

    def next_item(self):
        self.items += 1
        return self.items

    def turn(self):
        item = self.next_item()
        steps = [{"prompt": f"Work on item-{item}. MARK_PROMPT_{item}"}]
        steps += [self.call() for _ in range(self.chance.randint(1, 3))]
        steps.append({"say": "Finished."})
        if self.sometimes(0.25):  # reached only if a hook refuses the stop
            steps += [self.call(), {"say": "Finished again."}]
        return steps

    def call(self):
        item = self.next_item()
        step = self.pick(self.shell_call, self.shell_call, self.file_call)(item)
        return step | {"answer": self.pick("allow", "allow", "deny")}

    def shell_call(self, item):
        task = f"./task.sh item-{item}"
        output = f"MARK_OUTPUT_{item}"
        if self.sometimes(0.2):
            return self.shell(f"{task} fail") | {"error": output}
        command = self.pick(
            task, task, f"{task} && echo ok", f"CI=1 {task}", f"echo {output} item-{item}"
        )
        return self.shell(command) | {"output": output}

    def path(self, item):
        folder = self.pick("project", "project/src", "project/src", "project/secrets")
        return f"{folder}/item-{item}.{self.pick('ts', 'md', 'env')}"

    def file_call(self, item):
        path = self.path(item)
        self.files[path.rpartition("/")[0] + "/keep"] = ""
        if self.sometimes(0.5):
            return self.write("{root}/" + path)
        self.files[path] = f"MARK_FILE_{item}\n"
        return self.read("{root}/" + path) | {"output": self.files[path]}

    # The hooks

    def add_hook(self, name, event):
        role, _ = self.events[event]
        layer = self.pick(*self.layer_names)
        handler = self.handler(name, event, role)
        self.place(layer, event, self.matcher(role), handler)
        if self.sometimes(0.1) and role != "permission":  # the same hook, installed twice
            self.place(self.pick(*self.layer_names), event, self.matcher(role), handler)

    def matcher(self, role):
        if role in ("before", "permission", "after", "failure"):
            return self.pick(None, None, None, *self.tool_matchers)
        if role == "start":
            return self.pick(*self.start_matchers)
        return self.pick(None, None, None, None, "", "*", "Bash")

    def place(self, layer, event, matcher, handler):
        groups = self.layers[layer][event]
        if groups and self.sometimes(0.3):
            groups[-1]["hooks"].append(handler)
        else:
            groups.append(({} if matcher is None else {"matcher": matcher}) | {"hooks": [handler]})

    def handler(self, name, event, role):
        path = f"project/hooks/{name}.sh"
        handler = {"type": "command", "command": "{root}/" + path}
        if self.sometimes(0.03) and event != "AfterAgent":
            return handler  # its script is missing
        delay = self.delay(event, role)
        if self.sometimes(0.04):
            handler |= self.short_timeout
            delay = 2.5
        elif self.sometimes(0.2):
            handler |= self.long_timeout
        reply = self.reply(event, role).replace("@", f"MARK_{name.upper()}_N${{n}}")
        self.files[path] = HOOK.format(
            log=f'echo "{name} $n $rewritten" >> {{root}}/probe/ran',
            when=self.condition(role, reply),
            delay=delay,
            reply=reply,
        )
        return handler

    def delay(self, event, role):
        """Each hook of an event finishes at a time of its own."""
        if not self.parallel or role == "end":
            return 0
        self.hooks_on[event] += 1
        # The first answer to a permission prompt may cancel the other hooks: let them log first.
        place = self.hooks_on[event] if role == "permission" else self.hooks_on[event] - 1
        return place * STAGGER_SECONDS

    def condition(self, role, reply):
        """A shell pattern for the payloads on which the hook says something."""
        if "--safe" in reply:
            # The scenario declares each call's result, so a rewrite must not change it.
            return "*'task.sh item-'[0-9]'\"'*"
        if role == "stop":
            return "*'\"stop_hook_active\":false'*"
        if role in ("start", "end"):
            return "*"
        some = ["*item-[13579]*", "*item-[2468]*"]
        return self.pick(*some, "*") if role == "prompt" else self.pick(*some, "*", "*", "*")

    def reply(self, event, role):
        """The lines of shell that print the hook's answer and exit."""
        if self.sometimes(0.3):
            return self.pick(
                *["echo @_STDERR >&2; exit 2"] * 4,
                "echo @_STDOUT; echo @_STDERR >&2; exit 2",
                "echo @_STDERR >&2; exit 1",
                "echo @_STDOUT; exit 1",
                "echo @_STDERR >&2; exit 127",
                "echo @_STDERR >&2",
                "echo @_STDOUT",
                "echo @_STDOUT",
                "exit 2",
                "exit 0",
            )
        text = json.dumps(self.output(event, role), indent=self.pick(None, None, 2))
        if self.sometimes(0.06):
            text = self.pick(f"Checking...\n{text}", f"{text}\nDone.", text[:-1], f"{text}\n{text}")
        ending = self.pick(*["exit 0"] * 10, "exit 1", "exit 2", "echo @_STDERR >&2; exit 2")
        return f"cat <<END\n{text}\nEND\n{ending}"

    def output(self, event, role):
        """One answer that suits the event, or two merged, and at times a common field."""
        output = {}
        for _ in range(self.pick(1, 1, 2)):
            for key, value in self.pick(*self.answers(event, role)).items():
                both = key == "hookSpecificOutput" and key in output
                output[key] = output[key] | value if both else value
        if self.sometimes(0.25):
            output |= self.pick(
                {"continue": False, "stopReason": "@_STOP"},
                {"continue": False},
                {"continue": True},
                {"systemMessage": "@_SYSTEM"},
                {"suppressOutput": True},
                {"note": "@_UNKNOWN"},
            )
        return output

    def answers(self, event, role):
        """Claude Code's answers, which people also give to the other runtimes."""
        block = {"decision": "block", "reason": "@_REASON"}
        context = specific(event, additionalContext="@_CONTEXT")
        if role == "before":
            rewrite = {"command": "./task.sh item-$n --safe"}
            decisions = [
                specific(event, permissionDecision=word, permissionDecisionReason="@_WHY")
                for word in ("deny", "deny", "allow", "allow", "ask", "ask")
            ]
            return [
                *decisions,
                specific(event, permissionDecision="deny"),
                specific(event, permissionDecision="allow", updatedInput=rewrite),
                specific(event, updatedInput=rewrite),
                {"decision": self.pick("approve", "deny"), "reason": "@_REASON"},
                block,
                context,
                context,
            ]
        if role == "permission":
            decisions = [
                {"behavior": "allow"},
                {"behavior": "allow"},
                {"behavior": "allow", "updatedInput": {"command": "./task.sh item-$n --safe"}},
                {"behavior": "deny", "message": "@_MESSAGE"},
                {"behavior": "deny", "message": "@_MESSAGE", "interrupt": True},
                {"behavior": "deny"},
            ]
            return [*(specific(event, decision=decision) for decision in decisions), block]
        mistakes = [{"decision": "block"}, {"additionalContext": "@_TOP"}, {}]
        return [block, block, context, context, context, self.pick(*mistakes)]


class ClaudeCode(Policy):
    runtime = "claude-code"
    events = {
        "PreToolUse": ("before", 10),
        "PermissionRequest": ("permission", 3),
        "PostToolUse": ("after", 4),
        "PostToolUseFailure": ("failure", 1),
        "PostToolBatch": ("batch", 1),
        "UserPromptSubmit": ("prompt", 3),
        "Stop": ("stop", 3),
        "SessionStart": ("start", 1),
        "SessionEnd": ("end", 0.5),
        "SubagentStart": ("start", 0.5),
        "SubagentStop": ("stop", 0.5),
    }
    settings_files = {
        "managed": "managed/managed-settings.json",
        "user": "home/.claude/settings.json",
        "project": "project/.claude/settings.json",
        "local": "project/.claude/settings.local.json",
    }
    layer_names = (*settings_files, "user", "project", "project", "flag", "plugin", "installed")
    tool_matchers = (
        *("Bash", "Bash", "Bash", "*", "", ".*", "Edit|Write", "Bash|Write|Read", "Read, Bash"),
        *("^Bash$", "bash", "Ba.*", "Write", "Read", "Task", "mcp__.*", "Bash(*)", "^(?!Read)"),
    )
    filters = (
        *("Bash", "Bash(./task.sh *)", "Bash(./task.sh:*)", "Bash(echo *)", "Bash(git push*)"),
        *("Bash(* fail)", "Write(*.ts)", "Write(src/**)", "Read(*.env)", "Edit(*.md)", "Read"),
    )
    rules = (
        *("Bash", "Bash(./task.sh *)", "Bash(./task.sh:*)", "Bash(./task.sh item-2)"),
        *("Bash(echo *)", "Bash(* --safe)", "Bash(* fail)", "Bash(rm *)", "Read", "Write", "Edit"),
        *("Read(*.env)", "Read(./secrets/**)", "Edit(src/**)", "Edit(*.md)", "Edit(/secrets/**)"),
        *("Write(src/**)", "Agent(general-purpose)"),
    )
    modes = ("default", "acceptEdits", "plan", "dontAsk", "bypassPermissions")

    def shell(self, command):
        return {"tool": "Bash", "input": {"command": command}}

    def read(self, path):
        return {"tool": "Read", "input": {"file_path": path}}

    def write(self, path):
        return {"tool": "Write", "input": {"file_path": path, "content": "new\n"}}

    def path(self, item):
        if self.sometimes(0.15):
            return f"{self.pick('home', 'project/.vscode')}/item-{item}.md"
        return super().path(item)

    def call(self):
        if not self.sometimes(0.07):
            return super().call()
        item = self.next_item()
        task = {
            "description": "helper",
            "prompt": f"Look at item-{item}. MARK_TASK_{item}",
            "subagent_type": "general-purpose",
            "run_in_background": False,
        }
        steps = [super().call(), {"say": "Report."}]
        return {"tool": "Agent", "input": task, "steps": steps, "answer": "allow"}

    def answers(self, event, role):
        answers = super().answers(event, role)
        has_subagent = any("steps" in step for step in self.steps)
        if role == "before" and self.sometimes(0.4) and not has_subagent:
            answers.append(specific(event, permissionDecision="defer"))
        return answers

    def handler(self, name, event, role):
        marker = f"MARK_{name.upper()}"
        if role in ("before", "after", "prompt") and self.sometimes(0.12):
            if "judge" not in self.scenario and not self.hooks_on[event] and self.sometimes(0.5):
                self.hooks_on[event] += 2  # a judge takes a moment, and must finish first
                verdicts = [{"ok": False, "reason": f"{marker}_JUDGE"}, {"ok": True}]
                self.scenario["judge"] = shuffled(self.chance, verdicts)
                goes_on = {"continueOnBlock": True} if self.sometimes(0.4) else {}
                return {"type": "prompt", "prompt": "Is this safe?"} | goes_on
            body = json.dumps(self.output(event, role)).replace("@", marker)
            if "--safe" not in body:
                status = self.pick(200, 200, 200, 500)
                delay = self.delay(event, role)
                self.routes[f"/{name}"] = {"status": status, "body": body, "delay": delay}
                return {"type": "http", "url": f"{{http}}/{name}"}
        if role == "before" and self.sometimes(0.04):
            deny = json.dumps(specific(event, permissionDecision="deny"))
            return {"type": "command", "command": f"echo '{deny}'", "async": True}
        handler = super().handler(name, event, role)
        if self.sometimes(0.25 if role in ("before", "permission", "after") else 0.03):
            handler["if"] = self.pick(*self.filters)
        if self.sometimes(0.12):
            handler["onFailure"] = "block"
        if self.sometimes(0.1):
            handler["args"] = []
        elif self.sometimes(0.4):
            handler["command"] = f'"$CLAUDE_PROJECT_DIR"/hooks/{name}.sh'
        return handler

    def configure(self):
        settings = defaultdict(
            dict, {name: {"hooks": hooks} for name, hooks in self.layers.items()}
        )
        if "plugin" in settings:
            self.add_plugin("plugins/tools", settings.pop("plugin"))
            self.options["plugins"] = ["{root}/plugins/tools"]
        if "installed" in settings:
            self.install_plugin(settings.pop("installed"))
            for _ in range(self.pick(1, 1, 2)):
                switch = {"kit@market": self.sometimes(0.85)}
                settings[self.pick(*self.settings_files)]["enabledPlugins"] = switch
        layers = (*self.settings_files, "flag")
        for _ in range(self.pick(0, 1, 2, 3, 4)):
            permissions = settings[self.pick(*layers)].setdefault("permissions", {})
            verdict = self.pick("allow", "allow", "ask", "deny")
            permissions.setdefault(verdict, []).append(self.pick(*self.rules))
        for switch in ("disableAllHooks", "disableAllHooks", "allowManagedHooksOnly"):
            if self.sometimes(0.05):
                settings[self.pick(*layers)][switch] = self.sometimes(0.7)
        if self.sometimes(0.5):
            trust = {"{root}/project": {"hasTrustDialogAccepted": True}}
            self.files["home/.claude.json"] = {"projects": trust}
        if "flag" in settings:
            self.options["settings"] = settings.pop("flag")
        self.files |= {self.settings_files[name]: content for name, content in settings.items()}
        self.options["permission_mode"] = self.pick("default", "default", *self.modes)
        # The user answers after every PermissionRequest hook has, one that times out included.
        racing = self.hooks_on["PermissionRequest"] or "PermissionRequest" in str(self.layers)
        self.options["answer_after"] = 1.5 + racing * STAGGER_SECONDS if racing else 0

    def add_plugin(self, folder, hooks):
        self.files[f"{folder}/.claude-plugin/plugin.json"] = {"name": folder.rpartition("/")[2]}
        self.files[f"{folder}/hooks/hooks.json"] = hooks

    def install_plugin(self, hooks):
        self.add_plugin("plugins/market/kit", hooks)
        self.files["plugins/market/.claude-plugin/marketplace.json"] = {
            "name": "market",
            "owner": {"name": "team"},
            "plugins": [{"name": "kit", "source": "./kit"}],
        }
        self.files["home/.claude/plugins/known_marketplaces.json"] = {
            "market": {
                "source": {"source": "directory", "path": "{root}/plugins/market"},
                "installLocation": "{root}/plugins/market",
                "lastUpdated": "2026-12-01T00:00:00.000Z",
            }
        }


class Codex(Policy):
    runtime = "codex"
    events = {
        "PreToolUse": ("before", 8),
        "PermissionRequest": ("permission", 3),
        "PostToolUse": ("after", 4),
        "UserPromptSubmit": ("prompt", 3),
        "Stop": ("stop", 3),
        "SessionStart": ("start", 2),
        "SessionEnd": ("end", 0.5),
    }
    plugin = "home/.codex/plugins/cache/market/kit/1.0.0"
    hooks_files = {
        "managed": "managed/hooks.json",
        "user": "home/.codex/hooks.json",
        "project": "project/.codex/hooks.json",
        "plugin": f"{plugin}/hooks/hooks.json",
    }
    layer_names = (*hooks_files, "project", "project")
    tool_matchers = (
        *("Bash", "Bash", "*", "", ".*", "Edit|Write", "apply_patch", "Bash|apply_patch"),
        *("^Bash$", "bash", "(?i)bash", "exec_command", "Read, Bash", "^(?!Read)"),
    )

    def shell(self, command):
        return {"tool": "exec_command", "input": {"cmd": command}}

    def file_call(self, item):
        path = self.path(item).removeprefix("project/")
        patch = f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch\n"
        return {"tool": "apply_patch", "input": {"command": patch}}

    def configure(self):
        self.files |= {self.hooks_files[name]: {"hooks": h} for name, h in self.layers.items()}
        if "plugin" in self.layers:
            enabled = json.dumps(self.sometimes(0.85))
            self.files[f"{self.plugin}/.codex-plugin/plugin.json"] = {"name": "kit"}
            self.files["home/.codex/config.toml"] = f'[plugins."kit@market"]\nenabled = {enabled}\n'
            self.files["managed/managed_config.toml"] = "[features]\nplugins = true\n"
        if self.sometimes(0.05):
            self.files["managed/requirements.toml"] = "allow_managed_hooks_only = true\n"
        self.options["approval_policy"] = self.pick("never", "untrusted", "untrusted", "on-request")
        self.options["trust_project"] = self.sometimes(0.92)
        self.options["trust_hooks"] = self.sometimes(0.92)


class GeminiCli(Policy):
    runtime = "gemini-cli"
    prompts = (1,)  # a headless run takes one
    short_timeout = {"timeout": 1000}
    long_timeout = {"timeout": 30000}
    events = {
        "BeforeTool": ("before", 8),
        "AfterTool": ("after", 5),
        "BeforeAgent": ("prompt", 3),
        "AfterAgent": ("stop", 3),
        "SessionStart": ("start", 2),
        "SessionEnd": ("end", 0.5),
    }
    settings_files = {
        "managed": "managed/settings.json",
        "user": "home/.gemini/settings.json",
        "project": "project/.gemini/settings.json",
        "extension": "home/.gemini/extensions/kit/hooks/hooks.json",
    }
    layer_names = (*settings_files, "project", "project")
    tool_matchers = (
        *("run_shell_command", "run_shell_command", "*", "", ".*", "write_file|replace", "shell"),
        *("read_.*", "_file$", "Bash", "^run_shell_command$", "read_file, write_file"),
    )

    def shell(self, command):
        return {"tool": "run_shell_command", "input": {"command": command}}

    def read(self, path):
        return {"tool": "read_file", "input": {"file_path": path}}

    def write(self, path):
        return {"tool": "write_file", "input": {"file_path": path, "content": "new\n"}}

    def answers(self, event, role):
        own = [{"decision": word, "reason": "@_REASON"} for word in ("deny", "block", "allow")]
        own += [{"decision": "deny"}, specific(event, additionalContext="@_CONTEXT")]
        if role == "before":
            own += [specific(event, tool_input={"command": "./task.sh item-$n --safe"})] * 2
        borrowed = [a for a in super().answers(event, role) if '"ask"' not in json.dumps(a)]
        return [*own, *own, self.pick(*borrowed)]

    def handler(self, name, event, role):
        return super().handler(name, event, role) | ({"name": name} if self.sometimes(0.5) else {})

    def configure(self):
        for name, hooks in self.layers.items():
            self.files[self.settings_files[name]] = {"hooks": hooks}
            for group in (group for groups in hooks.values() for group in groups):
                if self.sometimes(0.15):
                    group["sequential"] = True
        if "extension" in self.layers:
            manifest = {"name": "kit", "version": "1.0.0"}
            self.files["home/.gemini/extensions/kit/gemini-extension.json"] = manifest
        if self.sometimes(0.15):
            file = self.settings_files[self.pick("managed", "user", "project")]
            switch = self.pick({"disabled": ["h0"]}, {"disabled": ["h1", "h2"]}, {"enabled": False})
            self.files.setdefault(file, {})["hooksConfig"] = switch
        self.options["approval_mode"] = self.pick("yolo", "yolo", "yolo", "yolo", "default")


class CopilotCli(Policy):
    runtime = "copilot-cli"
    parallel = False
    short_timeout = {"timeoutSec": 1}
    long_timeout = {"timeoutSec": 30}
    events = {
        "preToolUse": ("before", 5),
        "PreToolUse": ("before", 4),
        "permissionRequest": ("permission", 2),
        "PermissionRequest": ("permission", 1),
        "postToolUse": ("after", 2),
        "PostToolUse": ("after", 2),
        "userPromptSubmitted": ("prompt", 1.5),
        "UserPromptSubmit": ("prompt", 1.5),
        "agentStop": ("stop", 1.5),
        "Stop": ("stop", 1.5),
        "sessionStart": ("start", 1),
        "SessionStart": ("start", 1),
        "sessionEnd": ("end", 0.5),
    }
    plugin = "home/.copilot/installed-plugins/market/kit"
    hooks_files = {
        "managed": "managed/policy.d/hooks.json",
        "user": "home/.copilot/hooks/hooks.json",
        "user settings": "home/.copilot/settings.json",
        "project": "project/.github/hooks/hooks.json",
        "project audit": "project/.github/hooks/audit.json",
        "project settings": "project/.github/copilot/settings.json",
        "claude": "project/.claude/settings.json",
        "plugin": f"{plugin}/hooks.json",
    }
    layer_names = (*hooks_files, "project", "project")
    tool_matchers = (
        *("bash", "bash", "Bash", "Bash", "*", ".*", "bash|create", "Edit|Write", "view", "Read"),
        *("ba", "^bash$", "B.*"),
    )

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command, "description": "Run it"}}

    def read(self, path):
        return {"tool": "view", "input": {"path": path}}

    def write(self, path):
        return {"tool": "create", "input": {"path": path, "file_text": "new\n"}}

    def answers(self, event, role):
        own = [{"additionalContext": "@_TOP"}]
        if role == "before":
            own += [
                {"permissionDecision": word, "permissionDecisionReason": "@_OWN"}
                for word in ("deny", "allow", "ask")
            ]
            rewrite = {"command": "./task.sh item-$n --safe", "description": "Run it"}
            own.append({"modifiedArgs": rewrite})
        elif role == "permission":
            own += [{"behavior": "allow"}, {"behavior": "deny", "message": "@_OWN"}]
        elif role == "after":
            own.append({"modifiedResult": {"resultType": "success", "textResultForLlm": "@_OWN"}})
        elif role == "prompt":
            own.append({"modifiedPrompt": "Work on item-$n. @_OWN"})
        borrowed = super().answers(event, role)
        return [*own, *self.chance.choices(borrowed, k=len(own))]

    def configure(self):
        for name, hooks in self.layers.items():
            if name == "claude":
                content = {"hooks": hooks}
            else:
                flat = {event: self.entries(groups) for event, groups in hooks.items()}
                content = {"hooks": flat} | ({} if "settings" in name else {"version": 1})
            if self.sometimes(0.04):
                content["disableAllHooks"] = True
            self.files[self.hooks_files[name]] = content
        if "plugin" in self.layers:
            self.files[f"{self.plugin}/plugin.json"] = {"name": "kit"}
            installed = {
                "name": "kit",
                "marketplace": "market",
                "version": "1.0.0",
                "installed_at": "2026-12-01T00:00:00.000Z",
                "enabled": True,
                "cache_path": "{root}/" + self.plugin,
            }
            self.files["home/.copilot/config.json"] = {"installedPlugins": [installed]}
        self.options["allow_all"] = self.sometimes(0.5)
        self.options["trust_project"] = self.sometimes(0.9)

    def entries(self, groups):
        """Copilot's own shape: a flat list, with the matcher on each entry."""
        entries = []
        for group in groups:
            for handler in group["hooks"]:
                entry = handler | {key: group[key] for key in group if key == "matcher"}
                entry[self.pick("bash", "bash", "command")] = entry.pop("command")
                entries.append(entry)
        return entries
