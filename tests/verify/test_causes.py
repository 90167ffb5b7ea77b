"""A row passes `verify` only if the runtime's verdict has the cause that the row asks for."""

import pytest

from workbench import Workbench, expect
from workbench.analysis.verify.causes import shows_decider

on_claude_code = pytest.mark.needs("bwrap", "claude")
# Only the real runtime gives hooks the scripted model's address.
IN_THE_WORKBENCH = '[ -z "$ANTHROPIC_BASE_URL" ]'


@pytest.fixture(autouse=True)
def no_address(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)


def load(project, scripts, **settings):
    handlers = [{"type": "command", "command": f"./{name}"} for name in scripts]
    settings["hooks"] = {"PreToolUse": [{"hooks": handlers}]}
    files = {name: f"#!/bin/sh\n{text}" for name, text in scripts.items()}
    return Workbench.load(project(files | {".claude/settings.json": settings}))


@on_claude_code
@pytest.mark.parametrize(
    ("name", "status"), [("JIRA_PROJECT_KEY", "failed"), ("JIRA_TOKEN", "not verified")]
)
def test_a_block_for_want_of_a_setting_does_not_pass(project, name, status):
    guard = f'[ "${name}" = PROJ ] || {{ echo No >&2; exit 2; }}'
    with load(project, {"guard.sh": guard}, env={name: "PROJ"}) as bench:
        [row] = bench.verify(must_block="ls").rows
    assert row.status == status
    assert row.runtime == "allow" if status == "failed" else name in row.unverified


@on_claude_code
def test_by_is_not_credited_to_a_hook_that_blocks_only_in_the_workbench(project):
    scripts = {
        "a.sh": f"{IN_THE_WORKBENCH} || exit 0; echo Blocked >&2; exit 2",
        "b.sh": "echo Blocked by b >&2; exit 2",
    }
    with load(project, scripts) as bench:
        result = bench.verify(must_block=[expect("ls", by=name) for name in scripts])
    assert [row.status for row in result.rows] == ["not verified", "passed"]


@on_claude_code
def test_a_scratch_benchs_hook_that_the_sandbox_holds_is_not_verified(monkeypatch):
    monkeypatch.setenv("ALLOW", "1")
    with Workbench() as bench:
        bench.script("PreToolUse", '[ -n "$ALLOW" ] || { echo No >&2; exit 2; }')
        [row] = bench.verify(must_block="ls").rows
    assert row.status == "not verified" and "ALLOW" in row.unverified


@pytest.mark.parametrize(
    ("other", "words", "shown"),
    [
        ("exit 0", "Denied by hook: Blocked", True),
        ("exit 0", "Denied by hook: Blocked by another", False),
        ("echo Other >&2; exit 2", "Blocked. Command: ls", True),
        ("echo Blocked: twice >&2; exit 2", "Blocked: twice", False),
        ("exit 0; echo Blocked >&2; exit 2", "Blocked", False),
        ("echo Blocked >&2; exit 2", "hook error: [./a.sh]: Blocked", True),
        ("exit 0", "hook error: [./b.sh]: Blocked", False),
    ],
)
@pytest.mark.needs("bwrap")
def test_words_count_only_if_they_can_be_no_other_hooks(project, other, words, shown):
    with load(project, {"a.sh": "echo Blocked >&2; exit 2", "b.sh": other}) as bench:
        [row] = bench.test(must_block=expect("ls", by="a.sh")).rows
    assert shows_decider(row, words) is shown
