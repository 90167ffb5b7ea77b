"""What the recorded cases cannot show of auto mode: that it never looks like protection."""

import json

import pytest

from workbench import Workbench, bash

CALL = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "npm publish"}}
TRANSCRIPT = json.dumps({"type": "assistant", "message": {"content": [CALL]}}) + "\n"


@pytest.fixture
def bench():
    with Workbench("claude-code") as bench:
        yield bench


def in_manual_mode(bench):
    manual = bench.copy()
    manual.options["permission_mode"] = "default"
    return manual


RESULTS = {
    "trace": lambda bench, folder: bench.fire("npm publish"),
    "timeline": lambda bench, folder: bench.run(["npm publish"]),
    "failed suite": lambda bench, folder: bench.test(must_ask=["npm publish"]),
    "passed suite": lambda bench, folder: bench.test(must_not_block=["npm publish"]),
    "stress": lambda bench, folder: bench.stress("npm publish"),
    "replay": lambda bench, folder: bench.replay(folder / "session.jsonl"),
    "diff": lambda bench, folder: in_manual_mode(bench).diff(bench, ["npm publish"]),
    "compare": lambda bench, folder: bench.compare("npm publish"),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_every_result_says_that_a_model_decides(bench, make, project):
    result = make(bench, project({"session.jsonl": TRANSCRIPT}))
    for shown in (" ".join(str(result).split()), result._repr_html_()):
        assert "a model decides, and nobody is asked" in shown.lower()


@pytest.mark.parametrize("wanted", ["must_block", "must_ask", "must_allow"])
@pytest.mark.parametrize("answer", ["allow", "deny"])
def test_no_answer_of_the_classifier_satisfies_a_suite(bench, wanted, answer):
    [row] = bench.test(**{wanted: [bash("npm publish").given(answer=answer)]}).rows
    assert (row.got, row.passed, row.guarded) == ("ask by default", False, False)


@pytest.mark.parametrize(
    ("answer", "outcome", "denied_runs"), [("allow", "ran", 0), ("deny", "blocked", 1)]
)
def test_the_answer_scripts_the_classifier(bench, answer, outcome, denied_runs):
    bench.add("PermissionDenied", "exit 0")
    trace = bench.fire(bash("npm publish").given(answer=answer))
    assert (trace.verdict, trace.outcome) == ("ask", outcome)
    assert (trace.classified, trace.asked, trace.user_saw) == (True, False, [])
    assert len(trace.runs) == denied_runs
    assert "NOBODY IS ASKED" in str(trace).splitlines()[0]


def test_a_rule_that_is_set_aside_is_named(bench):
    bench.permit(allow="Bash(python3 *)")
    assert "`Bash(python3 *)` is too broad" in bench.fire("python3 x.py").why


def test_the_way_back_asks_the_user(bench):
    trace = in_manual_mode(bench).fire("npm publish")
    assert (trace.mode, trace.asked, trace.classified) == ("default", True, False)
