"""`verify` on Gemini CLI's own screen. Each call is a start of it, so there are few."""

import pytest

from workbench import Workbench, expect, prompt, tool

pytestmark = pytest.mark.needs("bwrap", "gemini")

GUARD = """#!/bin/sh
case "$(cat)" in
*forbidden*) echo "not that one" >&2; exit 2;;
*doubtful*) echo '{"decision": "ask", "systemMessage": "Are you sure?"}';;
esac
"""


def test_questions_rules_and_hooks_are_seen():
    with Workbench("gemini-cli") as bench:
        bench.script("BeforeTool", GUARD, name="calls")
        bench.script("BeforeAgent", GUARD, name="prompts")
        bench.permit(deny=["run_shell_command(git push)", "web_fetch"])
        result = bench.verify(
            must_block=[
                "git push",
                tool("web_fetch", prompt="x"),
                prompt("forbidden"),
                tool("typo"),
            ],
            must_ask=[expect("echo doubtful", reason="Are you sure?"), "touch x"],
            timeout=240,
        )
    assert {row.call: (row.runtime, row.status) for row in result.rows if not row.passed} == {
        "touch x": ("ask by default", "failed"),
        "typo": (None, "not verified"),
    }
    assert not result.disagreements
