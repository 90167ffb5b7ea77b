import json
import re

import pytest

from workbench import Workbench, WorkbenchError, event, runtimes, say

ASK = """\
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}'"""


def compared(script, step="ls", name="PreToolUse", **fields):
    with Workbench() as bench:
        bench.script(name, script, name="guard", **fields)
        return bench.compare(step)


def having(comparison, verdict):
    return {name for name, own in comparison.verdicts.items() if own == verdict}


def test_exit_1_blocks_only_where_a_failure_does():
    comparison = compared("exit 1", matcher="Bash")
    assert list(comparison) == list(runtimes.NAMES)
    assert having(comparison, "block") == {"copilot-cli", "strands"}
    assert {column.runtime for column in comparison.columns if column.differs} == {
        "copilot-cli",
        "strands",
    }
    assert "exited 1" in comparison["copilot-cli"].why


def test_exit_2_does_not_block_everywhere():
    assert having(compared("echo no >&2; exit 2"), "allow") == {"ax-code", "gemini-api"}


def test_an_ask_runs_the_command_unasked_on_codex():
    comparison = compared(ASK)
    assert (comparison["claude-code"].verdict, comparison["codex"].verdict) == ("ask", "allow")
    assert "ask" in comparison["codex"].why
    assert comparison["copilot-cli"].verdict == "ask"
    assert not comparison["strands"].differs


def test_another_payload_is_given_as_the_reason():
    comparison = compared(
        """! grep -q '"tool_input": *{"command": *"ls"' || { echo no >&2; exit 2; }"""
    )
    assert "`tool_call.args.code`, not at `tool_input.command`" in comparison["gemini-api"].why


def test_a_script_s_path_is_translated_but_not_a_variable_that_it_reads():
    with Workbench() as bench:
        bench.files(
            {
                "tools/guard.sh": (
                    '#!/bin/sh\ntest -z "$CLAUDE_PROJECT_DIR" || { echo no >&2; exit 2; }'
                )
            }
        )
        bench.add("PreToolUse", '"$CLAUDE_PROJECT_DIR"/tools/guard.sh')
        assert "Codex does not set CLAUDE_PROJECT_DIR" in bench.compare("ls")["codex"].why


def test_a_lost_filter_event_or_rule_is_given_as_the_reason():
    assert "no `if`" in compared("echo no >&2; exit 2", if_="Bash(rm *)")["codex"].why
    assert "no event like Stop" in compared("exit 2", say("done"), "Stop")["gemini-api"].why
    with Workbench() as bench:
        bench.permit(deny="Bash(ls *)")
        assert "deny Bash(ls *) has no counterpart" in bench.compare("ls")["codex"].why


def test_what_cannot_be_fired_is_a_message_in_its_column(monkeypatch):
    monkeypatch.setattr("workbench.runtimes.strands.session.find_spec", lambda name: None)
    comparison = compared("exit 2 # <b>", "echo '<b>'")
    assert comparison["strands"].verdict is None
    assert "hook-workbench[strands]" in comparison["strands"].why
    assert "hook-workbench[strands]" in comparison._repr_html_()
    assert "echo &#39;&lt;b&gt;&#39;" in comparison._repr_html_()
    assert "not run" in str(comparison)
    assert json.loads(json.dumps(comparison.to_dict()))["verdicts"]["strands"] is None
    assert "no event like" in compared("true", event("TaskCreated"), "TaskCreated")["codex"].why
    with pytest.raises(WorkbenchError, match="Did you mean 'codex'"):
        comparison["codx"]


def test_red_is_where_the_guard_broke():
    bench = Workbench()
    bench.add("PreToolUse", "echo no >&2; exit 2", matcher="Bash")
    result = bench.compare("npm publish")
    assert {column.weaker for column in result.columns} == {True, False}
    html = result._repr_html_()
    for column in result.columns:
        tone = re.search(rf'<b>{column.about.title}</b>\s*<span class="wb-badge wb-(\w+)', html)[1]
        assert (tone == "bad") == column.weaker == (column.verdict != "block")
