"""The screen's tests, and the suite that they are opened from and saved to."""

import json
import re
import shlex
import time
from pathlib import Path

import pytest

from workbench import Workbench, event, expect, tool, write
from workbench.cli import main
from workbench.notebook.ui.labels import labels_of

GUARD = "#!/bin/sh\ngrep -q force || exit 0\necho 'No force' >&2\nexit 2\n"
HANDLER = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/guard.sh'}
SETTINGS = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [HANDLER]}]}}
SUITE = """\
# What the team agreed on.
project: ..
must_block:
  - git push --force  # the incident
  - {bash: force it, by: guard.sh, reason: No force}
"""


@pytest.fixture
def root(project):
    return project({".claude/settings.json": SETTINGS, "guard.sh": GUARD, "ci/team.yml": SUITE})


@pytest.fixture
def loaded(using, root):
    with Workbench.load(root, sandbox="copy") as bench:
        user = using(bench.ui())
        yield user
        user.widget.close()


def break_guard(path):
    path.write_text(path.read_text().replace("exit 2", "exit 0 "))


def keep(user, command):
    user.set("A shell command", command)
    user.click("Fire")
    user.click("Keep as a test")


def test_a_projects_suite_opens_is_extended_and_keeps_its_comments(loaded, root):
    suite = root / "ci/team.yml"
    assert "2 tests, not run" in loaded.reads and "by guard.sh" in loaded.reads
    keep(loaded, "git status")
    assert "3 of 3 passed" in loaded.reads and "does not have these changes" in loaded.reads
    suite.write_text(SUITE + "  - force by a colleague\n")
    loaded.click("Save as a suite")
    assert loaded.alerts == [] and "4 of 4 passed" in loaded.reads
    assert "export or save" not in loaded.reads and "does not have" not in loaded.reads
    assert suite.read_text().startswith(SUITE + "  - force by a colleague\n")
    assert "git status" in suite.read_text() and not list(root.rglob("*.bak"))


def test_a_row_means_what_it_means_to_the_command(loaded, root):
    rows = [
        "{bash: ls, known_gap: Not yet}",
        "{bash: pwd, runtimes: {claude-code: skip}}",
        "{bash: cd, runtimes: {claude-code: must_not_block}}",
    ]
    (root / "ci/team.yml").write_text(SUITE + "".join(f"  - {row}\n" for row in rows))
    loaded.click("Run tests")
    assert "3 of 4 passed 1 known gap" in loaded.reads and "skipped" in loaded.reads


def test_a_strict_suite_is_not_green_beside_an_error(loaded, root):
    (root / "ci/team.yml").write_text(f"{SUITE}strict: true\n")
    missing = [{"hooks": [{"type": "command", "command": "./missing.sh"}]}]
    settings = {"hooks": SETTINGS["hooks"] | {"Stop": missing}}
    (root / ".claude/settings.json").write_text(json.dumps(settings))
    loaded.click("Run tests")
    assert "The suite is strict" in loaded.reads and "2 of 2 passed" not in loaded.reads


def test_a_row_that_was_removed_is_in_a_backup(loaded, root):
    loaded.click("Remove the test")
    loaded.click("Save as a suite")
    assert "team.yml.1.bak" in loaded.reads and (root / "ci/team.yml.1.bak").read_text() == SUITE
    assert "git push" not in (root / "ci/team.yml").read_text()


def test_a_damaged_suite_is_named_and_not_overwritten(loaded, root):
    (root / "ci/team.yml").write_text("must_block: [")
    loaded.click("Save as a suite")
    assert "team.yml:1" in loaded.alerts[0]
    assert (root / "ci/team.yml").read_text() == "must_block: ["


def test_another_suite_is_opened_and_not_overwritten(loaded, root):
    keep(loaded, "git status")
    other = root / "other.yaml"
    other.write_text("must_block: [force this]\n")
    loaded.set("Suite", str(other))
    loaded.click("Save as a suite")
    assert "was not overwritten" in loaded.alerts[0]
    loaded.click("Open suite")
    loaded.click("Save as a suite")
    assert other.read_text() == "must_block: [force this]\nmust_not_block:\n  - git status\n"


def test_tests_run_again_when_a_file_changes(loaded, root):
    loaded.click("Run tests")
    assert "2 of 2 passed" in loaded.reads
    break_guard(root / "guard.sh")
    deadline = time.monotonic() + 120
    while "2 of 2 failed" not in loaded.reads and time.monotonic() < deadline:
        time.sleep(0.1)
    assert "2 of 2 failed" in loaded.reads


def test_a_fire_and_a_test_agree_after_an_added_script_was_changed_on_disk(user, bench):
    bench.script("PreToolUse", GUARD, name="guard")
    keep(user, "force")
    break_guard(next(bench.project.rglob("guard.sh")))
    user.click("Fire")
    assert "1 of 1 failed" in user.reads


def test_a_suite_that_asks_for_other_folders_waits_for_the_button(using, root, tmp_path):
    (root / "ci/team.yml").write_text(f"{SUITE}expose: [{tmp_path}]\n")
    with Workbench.load(root, sandbox="copy") as bench:
        user = using(bench.ui())
        keep(user, "ls")
        assert "3 tests, not run" in user.reads and "read other folders" in user.reads
        user.click("Run tests")
        assert "3 of 3 passed" in user.reads


def test_the_suite_is_saved_where_the_policy_goes(user, bench, tmp_path):
    bench.script("PreToolUse", GUARD, name="guard")
    user.set("Project", str(tmp_path / "my repo"))
    user.click("Export")
    keep(user, "force")
    user.click("Save as a suite")
    assert "exported" in user.reads and "export or save" not in user.reads
    command = shlex.split(re.search(r"Run it with (.*?yaml')", user.reads)[1])
    assert command == ["workbench", "test", str(tmp_path / "my repo/hook-tests.yaml")]
    assert main([*command[1:], "--no-sandbox"]) == 0


def test_the_advice_to_export_first_goes_with_the_export(user, bench, tmp_path):
    bench.script("PreToolUse", GUARD, name="guard")
    user.set("Project", str(tmp_path))
    keep(user, "force")
    user.click("Save as a suite")
    assert "export or save" in user.reads
    user.click("Export")
    assert "Run it with" in user.reads and "export or save" not in user.reads


def test_different_rows_have_different_labels():
    long = "x" * 200
    steps = [
        *(event("Notification", message=f"{long}{end}") for end in "ab"),
        *(write("a.py", text) for text in ("one", "two")),
        *(tool("Bash", command="ls", timeout=number) for number in (1, 2)),
        *(f"echo {long} {end}" for end in "ab"),
        "git status",
    ]
    labels = labels_of([expect(step) for step in steps], Path("/project"))
    assert len(set(labels)) == len(steps) and max(map(len, labels)) < 130
    assert (labels[2], labels[-1]) == ('write a.py · content: "one"', "git status")
