"""Random exports, edits by hand and exports again, by two benches that share a folder."""

import json
import random

import pytest

from workbench import Workbench, bash, write

SETTINGS = ".claude/settings.json"
WORDS = ["apple", "pear", "plum"]
MATCHERS = ["Bash", "Write", "Bash|Edit"]


class Author:
    """Someone's policy, which is either changed on a live bench or built again from nothing."""

    def __init__(self, name, chance):
        self.name, self.chance = name, chance
        self.hooks, self.off, self.rules = {}, set(), set()
        self.bench = Workbench()

    def change(self):
        chance = self.chance
        name = f"{self.name}{chance.randrange(2)}"
        rule = f"Bash(echo {chance.choice(WORDS)} {self.name})"
        action = chance.choice(["hook", "hook", "switch", "rule"])
        if action == "hook":
            self.hooks[name] = chance.choice(WORDS), chance.choice(MATCHERS), chance.randint(5, 6)
        elif action == "switch" and name in self.hooks:
            self.off ^= {name}
        elif rule in self.rules:
            self.rules.remove(rule)
            self.bench.remove(rule)
        else:
            self.rules.add(rule)

    def export(self, folder):
        if self.chance.random() < 0.5:
            self.bench.close()
            self.bench = Workbench()
        self.apply(self.bench)
        if self.name == "named":
            return self.bench.export(folder, name="named")
        # With no name, a rebuilt bench takes a rule out only when it is told to.
        left_over = self.bench.export(folder, dry_run=True).left_over
        dropped = [entry.name for entry in left_over if entry.name.endswith(" plain)")]
        return self.bench.export(folder, prune=dropped)

    def apply(self, bench):
        for name, (word, matcher, timeout) in self.hooks.items():
            source = f"grep -q {word} || exit 0\nexit 2"
            bench.script("PreToolUse", source, matcher=matcher, name=name, timeout=timeout)
            (bench.disable if name in self.off else bench.enable)(name)
        bench.permit(**{"deny" if self.name == "named" else "allow": sorted(self.rules)})


class User:
    """Edits the folder by hand, and remembers all of it."""

    def __init__(self, folder, chance):
        self.folder, self.chance = folder, chance
        self.handlers, self.rules, self.files = [], [], {}

    def edit(self):
        chance = self.chance
        path = self.folder / SETTINGS
        document = json.loads(path.read_text())
        groups = document.setdefault("hooks", {}).setdefault("PreToolUse", [])
        action = chance.choice(["reuse", "join", "rule", "script"])
        script = f".claude/hooks/{chance.choice(['named', 'plain'])}{chance.randrange(2)}.sh"
        if action == "reuse" and groups:  # another entry for a script that is there
            handler = dict(chance.choice(groups)["hooks"][0])
            groups.insert(0, {"matcher": "WebFetch", "hooks": [handler]})
            self.handlers.append(("WebFetch", handler))
        elif action == "join" and groups:
            group = chance.choice(groups)
            group["hooks"].append({"type": "command", "command": f": {len(self.handlers)}"})
            self.handlers.append((group["matcher"], group["hooks"][-1]))
        elif action == "script" and not (self.folder / script).exists():
            self.files[script] = "#!/bin/sh\n# written by hand\n"
            (self.folder / script).parent.mkdir(exist_ok=True)
            (self.folder / script).write_text(self.files[script])
        else:
            self.rules.append(f"Read(own{len(self.rules)})")
            allow = document.setdefault("permissions", {}).setdefault("allow", [])
            allow.append(self.rules[-1])
        path.write_text(json.dumps(document, indent=chance.choice([None, 2, "\t"])))

    def check(self):
        """Assert that all of it is there. Return how many handlers are not the user's."""
        document = json.loads((self.folder / SETTINGS).read_text())
        groups = document.get("hooks", {}).get("PreToolUse", [])
        handlers = [(group["matcher"], handler) for group in groups for handler in group["hooks"]]
        for handler in self.handlers:
            handlers.remove(handler)
            script = handler[1]["command"].partition('"/')[2]
            assert (self.folder / script).exists()
        assert set(self.rules) <= set(document["permissions"].get("allow", []))
        assert {name: (self.folder / name).read_text() for name in self.files} == self.files
        assert (document["model"], document["permissions"]["defaultMode"]) == ("mine", "default")
        return len(handlers)


@pytest.mark.parametrize("seed", range(8))
def test_the_users_work_stays_and_the_benches_verdicts_hold(project, seed):
    chance = random.Random(seed)
    folder = project({SETTINGS: {"model": "mine", "permissions": {"defaultMode": "default"}}})
    user = User(folder, chance)
    authors = [Author("named", chance), Author("plain", chance)]
    for _ in range(20):
        if chance.random() < 0.5:
            user.edit()
        author = chance.choice(authors)
        author.change()
        author.export(folder)
        assert user.check() == sum(len(each.hooks) - len(each.off) for each in authors)
    assert not any(author.export(folder).changed for author in authors)

    steps = [step for word in WORDS for step in (bash(f"echo {word} named"), write("a", word))]
    with Workbench() as both, Workbench.load(folder, sandbox=False) as loaded:
        both.options["permission_mode"] = "default"  # as the user's settings have it
        for author in authors:
            author.apply(both)
        for step in steps:
            assert loaded.fire(step).verdict == both.fire(step).verdict
