"""Exporting from the screen, and reading back what was exported."""

import json

import pytest

from workbench import Workbench, packs
from workbench.bench import workspace_of


def block(user, command):
    user.click("Block a command")
    user.set("Commands", command)
    user.click("Save hook")


def on_disk(folder):
    with Workbench.load(folder) as bench:
        settings = packs.settings_of(workspace_of(bench), "block-commands")
    return [command for rule in settings["rules"] for command in rule["commands"]]


@pytest.fixture
def exported(user, tmp_path):
    block(user, "rm -rf")
    block(user, "git push")
    user.set("Project", str(tmp_path))
    user.click("Export")
    return tmp_path


@pytest.fixture
def reopened(using, exported):
    with Workbench.load(exported, sandbox="copy") as bench:
        yield using(bench.ui())


def test_a_loaded_pack_has_rows_and_is_added_to(reopened, exported):
    assert reopened.has("rm -rf is on") and reopened.has("git push is on")
    block(reopened, "npm publish")
    reopened.click("Export")
    assert on_disk(exported) == ["rm -rf", "git push", "npm publish"]


def test_a_loaded_packs_settings_are_in_its_form(using, tmp_path):
    with Workbench() as first:
        first.use("block-commands", deny=["shred"], reason="Never.")
        first.export(tmp_path)
    with Workbench.load(tmp_path) as bench:
        user = using(bench.ui())
        assert user.has("shred is on")
        user.click("Edit")
        assert user.find("Commands to block").value == "shred"
        assert user.find("Reason").value == "Never."


def test_the_screen_exports_under_a_name(user, exported):
    [record] = exported.glob(".claude/workbench-export/*")
    assert json.loads(record.read_text())["name"] == user.find("Export as").value == "screen"


def test_it_asks_before_it_weakens(reopened, exported):
    reopened.click("Remove it", 1)
    reopened.click("Export")
    assert "no longer blocks rm -rf" in reopened.reads
    reopened.click("Do not export")
    assert on_disk(exported) == ["rm -rf", "git push"] and not reopened.has("Export anyway")
    reopened.click("Export")
    reopened.click("Export anyway")
    assert on_disk(exported) == ["git push"] and not reopened.has("Export anyway")


def test_a_yes_holds_only_for_what_was_shown(user, exported):
    block(user, "shred")
    user.click("Remove it", 1)
    user.click("Export")
    user.click("Remove it", 1)
    user.click("Export anyway")
    assert on_disk(exported) == ["rm -rf", "git push"]
    assert "no longer blocks git push" in user.reads and user.has("Export anyway")


def test_undo_brings_back_a_loaded_packs_rules(reopened, exported):
    reopened.click("Remove it")
    block(reopened, "npm publish")
    reopened.click("Undo")
    reopened.click("Export")
    assert on_disk(exported) == ["rm -rf", "git push", "npm publish"]


def test_a_conversation_shows_what_the_model_and_the_user_saw(user, bench):
    bench.add("UserPromptSubmit", "echo Briefing")
    bench.add("Stop", """echo '{"systemMessage": "Farewell"}'""")
    user.click("Fire", 2)
    model, _, shown = user.reads.partition("The model saw")[2].partition("The user saw")
    assert "Briefing" in model and "Farewell" not in model
    assert shown.index("Farewell") < shown.index("Briefing")  # that is the timeline's
