"""Two branches export different benches, and real git merges them."""

import json
import os
import subprocess

import pytest

from workbench import Workbench, runtimes
from workbench.cli import main

SETTINGS = ".claude/settings.json"
ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.git("init", "--initial-branch=main")
        self.commit()

    def git(self, *arguments, check=True):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        environment = os.environ | ENVIRONMENT
        done = subprocess.run(
            command, cwd=self.folder, env=environment, check=check, capture_output=True, text=True
        )
        return done.stdout

    def commit(self, *exports):
        for bench, name in exports:
            bench.export(self.folder, name=name)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Export")

    def merge(self, ours, theirs):
        """Export one bench on each of two branches, merge, and return the files in conflict."""
        self.git("switch", "--create", "theirs")
        self.commit(theirs)
        self.git("switch", "main")
        self.commit(ours)
        self.git("merge", "--no-edit", "theirs", check=False)
        return self.git("diff", "--name-only", "--diff-filter=U").split()

    def blocked(self, *commands):
        with Workbench.load(self.folder, sandbox=False) as bench:
            traces = [bench.fire(command) for command in commands]
        return [trace.decided_by.kind in ("hook", "rule") for trace in traces]


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def team(word, *rules, runtime="claude-code", **fields):
    bench = Workbench(runtime)
    event = runtimes.get(runtime).moments["before_tool"].name
    source = f"grep -q {word}-hook || exit 0\necho no >&2; exit 2"
    bench.script(event, source, name=f"no-{word}", **fields)
    if rules:
        bench.permit(deny=[f"Bash({rule})" for rule in rules])
    return bench


@pytest.mark.parametrize("names", [("apple", "pear"), (None, None)])
def test_git_alone_merges_changes_to_two_benches(repository, names):
    repository.commit((team("apple", "a1"), names[0]), (team("pear", "p1"), names[1]))
    apple, pear = team("apple", "a1", "a2", timeout=5), team("pear", "p1", "p2", timeout=6)
    apple.add("PreToolUse", ": apple", name="log-apple")
    pear.add("PreToolUse", ": pear", name="log-pear")
    assert repository.merge((apple, names[0]), (pear, names[1])) == []
    assert all(repository.blocked("apple-hook", "pear-hook", "a1", "a2", "p1", "p2"))
    assert len(Workbench.load(repository.folder).hooks) == 4
    assert not apple.export(repository.folder, name=names[0]).changed
    assert not pear.export(repository.folder, name=names[1]).changed
    assert repository.git("status", "--short") == ""


def test_git_alone_merges_two_new_benches_that_add_to_different_lists(repository):
    repository.commit((team("base", "b1"), "base"))
    rules = Workbench()
    rules.permit(deny="Bash(p1)")
    assert repository.merge((team("apple"), "apple"), (rules, "pear")) == []
    assert all(repository.blocked("base-hook", "apple-hook", "b1", "p1"))


@pytest.mark.parametrize("names", [("apple", "pear"), (None, None)])
@pytest.mark.parametrize("base", [[], [(team, "base")]], ids=["first export", "later export"])
def test_two_additions_at_one_place_are_merged_by_the_command(repository, base, names, capsys):
    repository.commit(*((make("base", "b1"), name) for make, name in base))
    apple, pear = team("apple", "a1"), team("pear", "p1")
    assert repository.merge((apple, names[0]), (pear, names[1])) == [SETTINGS]  # not the record
    assert main(["merge", str(repository.folder)]) == 0
    assert f"git add {SETTINGS}" in capsys.readouterr().out
    repository.commit()
    assert all(repository.blocked("apple-hook", "pear-hook", "a1", "p1"))

    apple.remove("no-apple")
    apple.export(repository.folder, name=names[0])
    assert repository.blocked("apple-hook", "pear-hook") == [False, True]


@pytest.mark.parametrize("runtime", ["claude-code", "cursor"])
def test_two_benches_with_one_pack_keep_their_rules(repository, runtime):
    benches = {name: Workbench(runtime) for name in ("apple", "pear")}
    for name, bench in benches.items():
        bench.use("block-commands", deny=[name])
    conflicts = repository.merge(*((bench, name) for name, bench in benches.items()))
    assert [os.path.basename(name) for name in conflicts] == ["block-commands.json"]
    assert main(["merge", str(repository.folder)]) == 0
    for name in ("pear", "apple", "pear"):
        assert benches[name].export(repository.folder, name=name).weakened == []
        assert repository.blocked("apple", "pear") == [True, True]


def test_a_rule_that_one_side_removed_stays_removed(repository):
    repository.commit((team("apple", "a1", "a2"), "apple"))
    assert repository.merge((team("apple", "a1"), "apple"), (team("pear", "p1"), "pear"))
    assert main(["merge", str(repository.folder)]) == 0
    assert repository.blocked("a1", "a2", "p1") == [True, False, True]


def test_changes_that_contradict_are_left_to_the_user(repository, capsys):
    repository.commit((team("apple", timeout=5), "apple"))
    repository.merge((team("apple", timeout=6), "apple"), (team("apple", timeout=7), "apple"))
    before = (repository.folder / SETTINGS).read_text()
    assert main(["merge", str(repository.folder)]) == 1
    assert "both sides changed hooks.PreToolUse" in capsys.readouterr().out
    assert (repository.folder / SETTINGS).read_text() == before


def test_a_conflict_that_was_resolved_by_hand_stays_so(repository):
    repository.merge((team("apple"), "apple"), (team("pear"), "pear"))
    (repository.folder / SETTINGS).write_text('{"model": "mine"}')
    main(["merge", str(repository.folder)])
    assert json.loads((repository.folder / SETTINGS).read_text()) == {"model": "mine"}
