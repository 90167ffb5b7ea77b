"""Random adds, uses, saves, restarts, loads and exports by people who share a project.

A guard is known by a word of its own. It may leave a bench only when somebody removes it, and the
project only in an export that names the loss, by someone who removed it or who owns its name.
"""

import random
import re
from itertools import count

import pytest

from workbench import Workbench, packs
from workbench.bench import workspace_of

WORD = re.compile(r"word\d+x")
PACK = "block-commands"


def words_in(bench):
    """The guards that are in force: in a rule, in a command, or in the files that a hook runs."""
    workspace = workspace_of(bench)
    texts = [rule.text for rule in bench.rules]
    texts += [str(pack.settings) for pack in packs.on_disk(workspace, workspace.state).values()]
    for hook in bench.hooks:
        if draft := workspace.state.drafts.get(hook.name):
            texts += [hook.action, *draft.files.values()]
        elif script := re.fullmatch(r'"\$CLAUDE_PROJECT_DIR"/(.*)', hook.action):
            texts.append((bench.project / script[1]).read_text())
        else:
            texts.append(hook.action)
    return set(WORD.findall(" ".join(texts)))


def words_on_disk(folder):
    with Workbench.load(folder, "claude-code") as bench:
        return words_in(bench)


class Person:
    """Someone with one bench at a time.

    Attributes:
        added: The guards that they added to this bench, and have not removed.
        removed: Those that they removed from it.
        under_name: Those that they exported under their name.
        taken_out: Those that anybody's export has removed from the project. All share this set.
    """

    def __init__(self, name, folder, chance, words, taken_out):
        self.taken_out = taken_out
        self.name, self.folder, self.chance, self.words = name, folder, chance, words
        self.bench = Workbench()
        self.added, self.removed, self.under_name = set(), set(), set()

    def _new_word(self):
        word = f"word{next(self.words)}x"
        self.added.add(word)
        return word

    def add_script(self):
        word = self._new_word()
        source = f"grep -q {word} || exit 0\nexit 2"
        self.bench.script("PreToolUse", source, name=self.chance.choice([None, f"no-{word}"]))

    def add_command(self):
        self.bench.add("PreToolUse", f"! grep -q {self._new_word()} || exit 2")

    def permit(self):
        self.bench.permit(deny=f"Bash({self._new_word()})")

    def use(self):
        word = self._new_word()
        forms = [
            {"deny": [word]},
            {"ask": [word], "reason": "No."},
            {"rules": [{"commands": [word]}]},
        ]
        self.bench.use(PACK, **self.chance.choice(forms))

    def remove(self):
        before = words_in(self.bench)
        names = [hook.pack or hook.name for hook in self.bench.hooks]
        names += [rule.text for rule in self.bench.rules]
        if names:
            self.bench.remove(self.chance.choice(names))
        self.removed |= before - words_in(self.bench)
        self.added -= self.removed

    def save_and_restart(self):
        before = words_in(self.bench)
        file = self.folder.with_name(f"{next(self.words)}.bench.json")
        self.bench.ui(autosave=file).close()
        # The cell makes the bench as it did at first, and the file brings back the rest.
        self.bench.close()
        self.bench = self._loaded() if self.bench.project == self.folder else Workbench()
        self.bench.ui(autosave=file).close()
        after = words_in(self.bench)
        if self.bench.project == self.folder:  # the screen follows what others have exported
            assert before - after <= self.taken_out and after - before <= words_on_disk(self.folder)
            self.added -= before - after
        else:
            assert after == before

    def load(self):
        self._start(self._loaded())

    def _loaded(self):
        return Workbench.load(self.folder, "claude-code", sandbox=False)

    def start_empty(self):
        self._start(Workbench())

    def _start(self, bench):
        self.bench.close()
        self.bench, self.added, self.removed = bench, set(), set()

    def export(self):
        before, in_bench = words_on_disk(self.folder), words_in(self.bench)
        result = self.bench.export(self.folder, name=self.name)
        after = words_on_disk(self.folder)
        has_loaded = self.bench.project == self.folder
        replaced_by_name = set() if has_loaded or not self.name else self.under_name
        assert before - after <= self.removed | replaced_by_name
        self.taken_out |= before - after
        assert in_bench <= after
        assert result.weakened or before <= after
        assert not has_loaded or words_in(self.bench) == after
        assert not self.bench.export(self.folder, name=self.name).changed
        drafts = workspace_of(self.bench).state.drafts.values()
        self.under_name |= self.added | set(WORD.findall(str([each.files for each in drafts])))


ACTIONS = {
    Person.add_script: 2,
    Person.add_command: 1,
    Person.permit: 1,
    Person.use: 5,
    Person.remove: 2,
    Person.save_and_restart: 2,
    Person.load: 3,
    Person.start_empty: 1,
    Person.export: 6,
}


@pytest.mark.parametrize("seed", [*range(7), 26])
def test_no_guard_is_lost_that_nobody_removed(project, seed):
    chance, words = random.Random(seed), count()
    folder = project({".claude/settings.json": {}})
    taken_out = set()
    people = [Person(name, folder, chance, words, taken_out) for name in ("team", None, None)]
    for action in chance.choices(list(ACTIONS), list(ACTIONS.values()), k=50):
        person = chance.choice(people)
        action(person)
        assert person.added <= words_in(person.bench)

    # What was counted by reading does guard.
    people[0].use()
    people[0].export()
    people[0].load()
    in_force = sorted(words_on_disk(folder))
    for word in chance.sample(in_force, min(2, len(in_force))):
        assert people[0].bench.fire(word).decided_by.kind in ("hook", "rule")
    for person in people:
        person.bench.close()
