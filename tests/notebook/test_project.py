"""The screen on a project from disk."""

import json

import pytest

from workbench import Workbench, WorkbenchError
from workbench.notebook.ui.file_edits import files_of

SCRIPT = "#!/bin/sh\ngrep -q force || exit 0\necho 'Blocked: no force-push' >&2\nexit 1\n"
FIXED = SCRIPT.replace("exit 1", "exit 2")
HANDLER = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/guard.sh'}
SETTINGS = {
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [HANDLER]}]},
    "permissions": {"deny": ["Bash(rm *)"]},
}
TEXT = "The file is empty"  # the editor's placeholder


@pytest.fixture
def root(project):
    return project({".claude/settings.json": SETTINGS, "guard.sh": SCRIPT})


@pytest.fixture
def bench(root):
    with Workbench.load(root, sandbox="copy") as bench:
        yield bench


def codes(bench):
    return [finding.code for finding in bench.check().findings if finding.severity != "note"]


@pytest.mark.parametrize("sandbox", ["copy", pytest.param(True, marks=pytest.mark.needs("bwrap"))])
def test_open_read_edit_fire_and_save(using, root, sandbox):
    with Workbench() as bench:
        user = using(bench.ui())
        user.set("Folder", str(root))
        user.set("Its hooks run", sandbox)
        user.click("Open")
        [code] = codes(bench)
        assert bench.project == root and code in user.reads
        user.click("Fire")
        user.click("Edit")
        assert user.find(TEXT).value == SCRIPT

        user.set(TEXT, FIXED)
        assert "-exit 1 +exit 2" in user.reads and "guard.sh was edited." in user.reads
        user.click("Fire again")
        assert "now blocked" in user.reads and code not in user.reads
        with bench.copy() as copy:
            assert copy.fire("git push --force").verdict == "block"
        assert (root / "guard.sh").read_text() == SCRIPT

        user.click("Save to disk")
        assert (root / "guard.sh").read_text() == FIXED
        assert "Saved." in user.reads and not user.has("Fire again")
        assert "unsaved" not in user.reads
        assert bench.fire("git push --force").verdict == "block"


def test_a_file_that_changed_on_disk_is_not_overwritten_and_the_edit_stays(user, root):
    user.click("Edit")
    user.set(TEXT, FIXED)
    (root / "guard.sh").write_text("#!/bin/sh\n# theirs\n")
    user.click("Save to disk")
    assert "has changed on disk" in user.alerts[0]
    assert "theirs" in (root / "guard.sh").read_text() and user.find(TEXT).value == FIXED
    user.click("Reload")
    assert "theirs" in user.find(TEXT).value
    user.click("Undo")
    assert user.find(TEXT).value == FIXED
    user.click("Save to disk")
    assert "theirs" in (root / "guard.sh").read_text()


def test_closing_the_editor_keeps_the_edit_and_export_waits_for_it(user, bench, tmp_path):
    user.click("Edit")
    user.set(TEXT, FIXED)
    user.click("Close")
    assert "1 unsaved file" in user.reads
    with pytest.raises(WorkbenchError, match="unsaved edit"):
        bench.export(tmp_path / "other")
    user.click("Files")
    assert user.find(TEXT).value == FIXED


def test_a_hooks_files_are_its_script_its_helpers_and_its_settings(bench, root):
    (root / "guard.sh").write_text("#!/usr/bin/env python3\nimport rules\n")
    (root / "rules.py").write_text("")
    paths = files_of(bench._workspace, bench.hooks[0])
    assert [path.name for path in paths] == ["guard.sh", "rules.py", "settings.json"]


def test_broken_settings_are_fixed_in_the_editor(user, bench, root):
    file = root / ".claude/settings.json"
    file.write_text(json.dumps(SETTINGS) + "}")
    user.click("Files")
    assert bench.hooks == []
    user.set(TEXT, json.dumps(SETTINGS))
    assert user.has("guard.sh is on") and file.read_text().endswith("}}}")
    user.click("Save to disk")
    assert json.loads(file.read_text()) == SETTINGS


def test_line_endings_are_kept_until_they_are_changed(user, root):
    file = root / "guard.sh"
    file.write_bytes(SCRIPT.replace("\n", "\r\n").encode())
    user.click("Edit")
    user.set(TEXT, FIXED)
    user.click("Save to disk")
    assert file.read_bytes() == FIXED.replace("\n", "\r\n").encode()
    user.set("Windows line endings (CRLF)", False)
    user.click("Save to disk")
    assert file.read_bytes() == FIXED.encode()


def test_without_a_sandbox_an_edit_takes_part_once_it_is_saved(using, root):
    with Workbench.load(root, sandbox=False) as bench:
        user = using(bench.ui())
        user.click("Edit")
        user.set(TEXT, FIXED)
        assert "once it is saved" in user.reads
        user.click("Save to disk")
        assert bench.fire("git push --force").verdict == "block"


def test_a_script_outside_the_project_is_not_opened(user, root, tmp_path):
    (tmp_path / "private.sh").write_text("#!/bin/sh\n# private\n")
    (root / "guard.sh").unlink()
    (root / "guard.sh").symlink_to(tmp_path / "private.sh")
    user.click("Edit")
    assert [label for label, _ in user.find("File").options] == [".claude/settings.json"]


def test_a_rule_from_disk_has_a_switch(user, bench):
    user.set("deny Bash(rm *) is on", False)
    assert bench.fire("rm x").verdict != "block"
    user.set("deny Bash(rm *) is on", True)
    assert bench.fire("rm x").verdict == "block"


def test_opening_a_folder_loses_nothing(using, root):
    with Workbench() as bench:
        bench.add("Stop", "true", name="mine")
        user = using(bench.ui())
        user.set("Folder", f"{root}x")
        user.click("Open")
        assert "does not exist" in user.alerts[0]
        user.set("Folder", str(root))
        user.click("Open")
        user.click("Edit")
        user.set(TEXT, FIXED)
        user.click("Back to the scratch project")
        assert [hook.name for hook in bench.hooks] == ["mine"]
        user.click("Open")
        assert user.find(TEXT).value == FIXED


def test_a_folder_with_no_hooks_opens_with_the_screens_runtime(using, tmp_path):
    with Workbench("codex") as bench:
        user = using(bench.ui())
        user.set("Folder", str(tmp_path))
        user.click("Open")
        assert (bench.project, bench.runtime, user.alerts) == (tmp_path, "codex", [])
        assert "no hooks yet" in user.reads


def test_a_folder_with_two_runtimes_opens_and_shows_either(using, project):
    cursor = {"version": 1, "hooks": {"stop": [{"command": "./theirs.sh"}]}}
    root = project({".claude/settings.json": SETTINGS, ".cursor/hooks.json": cursor})
    with Workbench() as bench:
        user = using(bench.ui())
        user.set("Folder", str(root))
        user.click("Open")
        assert user.has("guard.sh is on") and "also has settings for Cursor" in user.reads
        user.set("Runtime", "cursor")
        assert user.has("theirs.sh is on")


def test_apply_makes_an_unsaved_edit(user, bench, root):
    user.click("Fire")
    user.click("Apply")
    assert (codes(bench), user.has("Apply")) == ([], False)
    user.click("Fire again")
    assert "now blocked" in user.reads
    assert (root / "guard.sh").read_text() == SCRIPT


def test_apply_refuses_a_file_that_has_changed(user, root):
    (root / "guard.sh").write_text(SCRIPT + "# newer\n")
    user.click("Apply")
    assert "has changed since this fix was tried" in user.reads


def test_apply_changes_a_hook_that_was_added(using):
    with Workbench() as bench:
        bench.script("PreToolUse", SCRIPT, matcher="bash", name="guard")
        user = using(bench.ui())
        user.click("Apply")
        user.click("Apply")
        assert (bench.fire("git push --force").verdict, user.has("Apply")) == ("block", False)
