"""The forms that need no script."""

import pytest

from workbench import Workbench, read, runtimes, write
from workbench.packs import PACKS


def add_rule(user, starter, **fields):
    user.click(starter)
    for label, value in fields.items():
        user.set(label, value)
    user.click("Save hook")


def blocked(bench, *commands):
    return [command for command in commands if bench.fire(command).verdict == "block"]


def test_a_reason_is_text_whatever_it_holds(user, bench):
    reason = """Don't delete "folders" $(now) <b>"""
    add_rule(user, "Block a command", Commands="rm -rf\n\n rmdir ", Reason=reason)
    assert reason in user.reads
    assert blocked(bench, "rm -fr build", "rmdir x", "ls") == ["rm -fr build", "rmdir x"]
    assert reason in bench.fire("rmdir x").why


def test_ask_and_block_rules_share_a_pack(user, bench):
    add_rule(user, "Block a command")
    add_rule(user, "Ask me first")
    assert bench.fire("git push --force").verdict == "block"
    asked = bench.fire("git push")
    assert (asked.verdict, asked.decided_by.name) == ("ask", "block-commands")


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_protect_a_file_protects_only_that(using, runtime):
    with Workbench(runtime) as bench:
        user = using(bench.ui())
        add_rule(user, "Protect a file", Files="prod.yml")
        assert user.alerts == []
        assert blocked(bench, "cat prod.yml", "cat .env") == ["cat prod.yml"]


def test_a_file_can_be_protected_from_changes_alone(user, bench):
    add_rule(user, "Protect a file", **{"Allow reading": True})
    assert bench.fire(write(".env")).verdict == "block"
    assert bench.fire(read(".env")).verdict != "block"


@pytest.mark.parametrize(("text", "message"), [(" ", "is empty"), ("a | b", "one plain command")])
def test_a_mistake_keeps_the_form_open(user, bench, text, message):
    add_rule(user, "Block a command", Commands=text)
    assert message in user.alerts[0]
    assert user.find("Commands").value == text and bench.hooks == []


def test_the_script_is_in_the_form(user):
    user.click("Block a command")
    assert "block_commands.py" in user.reads and "import" in user.reads


def test_rules_are_edited_switched_removed_and_restored(user, bench):
    for command in ("one", "two"):
        add_rule(user, "Block a command", Commands=command)
    user.set("one is on", False)
    assert blocked(bench, "one", "two") == ["two"]
    user.set("two is on", False)
    assert blocked(bench, "one", "two") == []
    user.set("one is on", True)
    assert blocked(bench, "one", "two") == ["one"]

    user.click("Edit", 1)
    user.set("Commands", "uno")
    user.click("Save hook")
    user.click("Remove it", 1)
    user.click("Remove it", 1)
    assert bench.hooks == []
    user.click("Undo")
    user.click("Undo")
    assert user.find("two is on").value is False
    assert blocked(bench, "uno", "one", "two") == ["uno"]


def test_undoing_the_last_rule_restores_the_packs_other_settings(user, bench):
    bench.use("block-commands", rules=[{"commands": ["one"]}], layer="local", scripts=False)
    before = bench.to_python()
    user.click("Remove it", 1)
    user.click("Undo")
    assert bench.to_python() == before


def test_the_entries_of_a_packs_lists_are_rows_too(user, bench):
    bench.use("block-commands", deny=["one", "two"], ask=["three"])
    user.set("one is on", False)
    user.click("Remove it", 3)
    assert blocked(bench, "one", "two") == ["two"] and not user.has("three is on")
    assert 'deny=["two"]' in bench.to_python()
    user.set("two is on", False)
    assert not bench.hooks[0].enabled
    user.set("one is on", True)
    user.click("Undo")
    assert blocked(bench, "one", "two") == ["one"]
    assert bench.fire("three").decided_by.kind == "hook"


def test_a_rule_keeps_what_the_pack_did_before(user, bench):
    bench.use("block-commands")
    bench.use("protect-secrets")
    add_rule(user, "Block a command", Commands="one")
    add_rule(user, "Protect a file", Files="prod.yml")
    commands = ["npm publish", "one", "cat .env", "cat prod.yml"]
    assert blocked(bench, *commands) == commands


@pytest.mark.parametrize("name", PACKS)
def test_a_pack_shows_its_settings_and_saves_them_unchanged(user, bench, name):
    bench.use(name)
    before = bench.to_python()
    user.click("Edit")
    for spec in PACKS[name].settings.values():
        assert spec.meaning.startswith("More rules, each") or spec.meaning[:20] in user.reads
    user.click("Save hook" if PACKS[name].settings else "Cancel")
    assert user.alerts == [] and bench.to_python() == before


def test_a_packs_setting_is_changed(user, bench):
    bench.use("block-force-push")
    user.click("Edit")
    user.find("Allow --force-with-lease").label = "yes"
    user.click("Save hook")
    assert blocked(bench, "git push --force-with-lease", "git push -f") == ["git push -f"]
    assert "allow_lease: true" in user.reads
