"""The generators and the comparison, without a real runtime."""

import json
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RUNTIMES = ["claude-code", "codex", "gemini-cli", "copilot-cli"]


def generate(name, seed, count):
    return runpy.run_path(str(HERE / f"{name}.py"))["generate"](seed, count)


@pytest.fixture(scope="module")
def runner():
    return runpy.run_path(str(HERE / "run.py"))


@pytest.mark.parametrize(
    "name",
    [
        "policies",
        "commands",
        "auto_mode",
        "codex_permissions",
        "gemini_permissions",
        "copilot_permissions",
        "settings",
        "tool_rules",
        "stderr",
    ],
)
def test_a_seed_gives_the_same_cases_in_every_process(name):
    program = "import json, runpy, sys\n"
    program += "print(json.dumps(runpy.run_path(sys.argv[1])['generate'](7, 60)))"
    printed = subprocess.check_output([sys.executable, "-c", program, HERE / f"{name}.py"])
    assert json.loads(printed) == generate(name, 7, 60)
    assert generate(name, 8, 60) != generate(name, 7, 60)


def test_a_run_without_arguments_has_cases_from_every_generator(runner):
    first_cases = [generate(name, 1, 1)[0] for name in runner["GENERATORS"]]
    assert len({case["about"] for case in first_cases}) == len(runner["GENERATORS"])


def test_a_full_run_has_300_different_policies_for_claude_code_and_50_for_the_others():
    cases = generate("policies", 1, 300)
    counts = Counter(case["scenario"]["runtime"] for case in cases)
    assert counts == dict(zip(RUNTIMES, [300, 50, 50, 50], strict=True))
    assert len({json.dumps(case) for case in cases}) == 450


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_engine_runs_the_hooks_of_generated_policies(runner, runtime):
    cases = [case for case in generate("policies", 1, 12) if case["scenario"]["runtime"] == runtime]
    results = [runner["on_engine"](case) for case in cases[:2]]
    assert any(result["probes"].get("ran") for result in results)
    assert all(result["tools"] for result in results)


def test_a_call_on_which_the_runtime_differs_is_counted(runner):
    [case] = generate("commands", 1, 5)
    real = runner["on_engine"](case)
    assert runner["compare"](case, real, per_call=True) == (5, 0, [])

    real["tools"][2]["asked"] = not real["tools"][2]["asked"]
    for per_call, units in [(True, 5), (False, 1)]:
        counted, unknown, found = runner["compare"](case, real, per_call)
        assert (counted, unknown, len(found)) == (units, 0, 1)


def test_an_unknown_verdict_is_counted_apart(runner):
    steps = [{"prompt": "Go"}, {"tool": "Bash", "input": {"command": "touch x"}}]
    case = {"scenario": {"runtime": "claude-code", "steps": steps}}
    real = runner["on_engine"](case)
    sandbox = {"enabled": True, "autoAllowBashIfSandboxed": True}
    case["files"] = {"project/.claude/settings.json": {"sandbox": sandbox}}
    assert runner["compare"](case, real, per_call=True) == (1, 1, [])
    assert runner["compare"](case, real, per_call=False) == (1, 1, [])


def test_a_refusal_that_fires_no_permission_denied_hook_is_counted(runner):
    generator = runpy.run_path(str(HERE / "auto_mode.py"))
    [case] = generator["generate"](1, 1)
    del case["scenario"]["steps"][7:]
    real = runner["on_engine"](case)
    refused = real["probes"].pop("refused")
    _, _, found = runner["compare"](case, real, True, generator["details"])
    assert len(found) == len(refused) > 0


def test_a_trial_on_which_the_runtime_differs_is_counted(runner):
    generator = runpy.run_path(str(HERE / "stderr.py"))
    [case] = generator["generate"](1, 3)
    real = runner["on_engine"](case)
    assert runner["compare_trials"](case, real, generator["parts"]) == (3, 0, [])

    real["probes"]["1"].append("Stop")
    _, _, [found] = runner["compare_trials"](case, real, generator["parts"])
    assert found.startswith("trial 1,")
