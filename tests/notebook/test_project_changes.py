"""A loaded project changes under a screen that has exported to it, or has edited its pack."""

import json

import ipywidgets as w
import pytest

from workbench import Workbench, packs, runtimes
from workbench.bench import workspace_of

PACK = "block-commands"
GUARD = "grep -q shred || exit 0\necho No. >&2\nexit 2"
SETTINGS = ".claude/settings.json"


@pytest.fixture
def root(project):
    return project({SETTINGS: {}})


@pytest.fixture
def bench(root):
    with Workbench.load(root, sandbox="copy") as bench:
        yield bench


def block(user, command):
    user.click("Block a command")
    user.set("Commands", command)
    user.click("Save hook")


def fire(user, command):
    user.set("A shell command", command)
    user.click("Fire")
    return user.widget._state.history[-1].result.verdict


def export_pack(root, name, *commands):
    with Workbench() as other:
        other.use(PACK, deny=list(commands))
        other.export(root, name=name)


def copies(root):
    """The commands of each copy of the pack."""
    with Workbench.load(root) as bench:
        workspace = workspace_of(bench)
        found = [pack.settings for pack in packs.on_disk(workspace, workspace.state).values()]
    return [
        {*each["deny"], *(command for rule in each["rules"] for command in rule["commands"])}
        for each in found
    ]


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


BREAKS = {
    "script": lambda root: replace_in(root / ".claude/hooks/guard.sh", "exit 2", "exit 0"),
    "mode": lambda root: (root / ".claude/hooks/guard.sh").chmod(0o644),
    "matcher": lambda root: replace_in(root / SETTINGS, '"Bash"', '"Edit"'),
    "entry": lambda root: (root / SETTINGS).write_text("{}"),
}


@pytest.mark.parametrize("how", BREAKS)
def test_a_test_turns_red_when_an_exported_guard_breaks_on_disk(user, bench, root, how):
    bench.script("PreToolUse", GUARD, matcher="Bash", name="guard")
    user.click("Export")
    assert fire(user, "shred x") == "block"
    user.click("Keep as a test")
    assert "1 of 1 passed" in user.reads

    BREAKS[how](root)
    user.click("Run tests")
    assert "1 of 1 failed" in user.reads
    assert len(bench.hooks) == (how != "entry")
    assert not bench.export(root, dry_run=True).changed

    user.click("Undo")
    assert fire(user, "shred x") == "block"


def test_a_rule_that_is_taken_out_by_hand_is_gone(user, bench, root):
    bench.permit(deny=["Bash(shred *)", "Bash(dd *)"])
    user.click("Export")
    (root / SETTINGS).write_text(json.dumps({"permissions": {"deny": ["Bash(dd *)"]}}))
    assert fire(user, "shred x") != "block"
    assert [rule.text for rule in bench.rules] == ["Bash(dd *)"]


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_a_project_that_is_as_exported_takes_nothing(using, tmp_path, runtime):
    with Workbench.load(tmp_path, runtime, sandbox="copy") as bench:
        user = using(bench.ui())
        block(user, "shred")
        drafts = dict(workspace_of(bench).state.drafts)
        user.click("Export")
        user.click("Show the changes")
        assert workspace_of(bench).state.drafts == drafts
        assert not bench.export(tmp_path, dry_run=True).changed


@pytest.mark.parametrize("is_exported", [True, False])
def test_a_rule_that_a_colleague_adds_joins_the_screens(using, root, tmp_path_factory, is_exported):
    file = tmp_path_factory.mktemp("notebooks") / "mine.bench.json"
    export_pack(root, "team", "dd")
    with Workbench.load(root) as bench:
        user = using(bench.ui(autosave=file))
        block(user, "shred")
        if is_exported:
            user.click("Export")
        user.widget.close()
    with Workbench.load(root) as colleague:
        colleague.use(PACK, deny=["mkfs"])
        colleague.export(root)

    with Workbench.load(root) as bench:
        user = using(bench.ui(autosave=file))
        assert all(user.has(f"{command} is on") for command in ("dd", "shred", "mkfs"))
        block(user, "fdisk")
        assert [hook.name for hook in bench.hooks] == [PACK] and not bench.check().findings
        user.click("Export")
    assert copies(root) == [{"dd", "shred", "mkfs", "fdisk"}]


@pytest.mark.parametrize("is_edited", [True, False])
def test_a_second_copy_of_a_pack_has_its_own_rows_and_stays(user, bench, root, is_edited):
    export_pack(root, "one", "dd")
    export_pack(root, "two", "mkfs")
    assert fire(user, "mkfs") == "block"
    assert "block dd" in user.reads and "block mkfs" in user.reads
    assert not bench.check().findings

    if is_edited:
        block(user, "shred")
    # The hooks from disk are listed first.
    user.click("Edit", 0 if is_edited else -1)
    assert any('"mkfs"' in each.value for each in user.shown(w.Textarea))
    user.click("Remove it", 1 if is_edited else 0)
    user.click("Export")
    user.click("Export anyway")
    assert copies(root) == [{"mkfs"}]
