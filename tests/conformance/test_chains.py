"""Hooks that run one after another: whose rewrite stands, and who decides.

The recorded cases show what the tool gets. These tests add the explanation.
"""

import json
from contextlib import closing
from pathlib import Path

import pytest
from case import lay_out

from workbench import Workbench, firing
from workbench.workspace.scenario import read_scenario

pytestmark = pytest.mark.needs("jq")

CASES = Path(__file__).with_name("cases")
COPILOT = "copilot-cli/rewriting/two-rewrites-both-apply"
COPILOT_MANAGED = "copilot-cli/policy/its-rewrite-and-a-later-one-both-apply"
GEMINI = "gemini-cli/rewriting/sequential-rewrites-both-apply"
CLAUDE_MANAGED = "claude-code/managed/its-rewrite-and-a-later-one-both-apply"
CHAINS = [COPILOT, COPILOT_MANAGED, GEMINI, CLAUDE_MANAGED]


@pytest.fixture
def explain(tmp_path):
    """Plays a case, with `edits` made in it. Returns its two hooks' fates, and its findings."""

    def play(name, **edits):
        case = json.loads((CASES / f"{name}.json").read_text())
        for script, (old, new) in edits.items():
            text = case["files"][f"project/{script}.sh"]
            assert old in text
            case["files"][f"project/{script}.sh"] = text.replace(old, new)
        root = tmp_path.resolve()
        (root / "scenario.json").write_text(json.dumps(lay_out(case, root, "")))
        workspace, steps = read_scenario(root / "scenario.json", sandbox=False)
        with closing(workspace):
            timeline = firing.run(workspace, steps)
        fates = {run.name: run.fate for run in timeline.calls[0].runs}
        findings = {
            (each.hook, each.code): each.message
            for each in timeline.findings
            if each.severity != "note"
        }
        return [fates["one.sh"], fates["two.sh"]], findings

    return play


@pytest.mark.parametrize("case", CHAINS)
def test_rewrites_that_build_on_each_other_all_count(explain, case):
    assert explain(case) == (["contributed", "contributed"], {})


@pytest.mark.parametrize("case", CHAINS)
def test_a_rewrite_that_changes_nothing_is_not_lost(explain, case):
    assert explain(case, one=('" one"', '""')) == (["contributed", "contributed"], {})


def test_a_rewrite_that_the_next_hook_does_not_get_is_lost(explain):
    fates, findings = explain("gemini-cli/rewriting/sequential-rewrite-after-exit-1-is-lost")
    assert fates == ["outvoted", "contributed"]
    assert "rewrite was lost" in findings["one.sh", "output-ignored"]


def test_a_field_that_the_next_hook_leaves_out_is_lost(explain):
    _, findings = explain(
        "gemini-cli/rewriting/sequential-rewrite-drops-a-field-that-it-leaves-out"
    )
    assert list(findings) == [("one.sh", "output-ignored")]
    assert "`description` was lost" in findings["one.sh", "output-ignored"]


@pytest.mark.parametrize("case", [COPILOT, COPILOT_MANAGED, GEMINI])
def test_a_change_that_the_next_hook_undoes_is_lost(explain, case):
    _, findings = explain(case, two=('+= " two"', '= "true"'))
    assert list(findings) == [("one.sh", "output-ignored")]


@pytest.mark.parametrize("case", [GEMINI, CLAUDE_MANAGED])
def test_only_the_hook_that_made_the_input_invalid_is_blamed(explain, case):
    _, findings = explain(case, two=('.command += " two"', "{description: .command}"))
    assert list(findings) == [("two.sh", "accidental-block")]


def answer(decision, reason):
    output = {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }
    return f"echo '{json.dumps({'hookSpecificOutput': output})}'"


@pytest.mark.parametrize(("later", "decider"), [("ask", "project"), ("allow", "managed")])
def test_a_managed_ask_stands_only_over_a_weaker_answer(later, decider):
    """Of two asks, the real Claude Code's prompt gives the later one's reason."""
    with Workbench("claude-code") as bench:
        bench.add("PreToolUse", answer("ask", "managed"), layer="managed", name="managed")
        bench.add("PreToolUse", answer(later, "project"), name="project")
        trace = bench.fire("ls")
    prompts = [each.text for each in trace.messages if each.source == "permission prompt"]
    assert (trace.verdict, trace.decided_by.name, prompts) == ("ask", decider, [decider])
