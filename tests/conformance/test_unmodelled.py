"""What is not modelled may make a verdict unknown, and never gives one against a recording."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from case import lay_out, load_cases, observed

from workbench import firing
from workbench.workspace.scenario import read_scenario

FOLDER = Path(__file__).parent / "unmodelled"
NO_SERVER = "http://127.0.0.1:9"

UNKNOWN_CALLS = {
    "mod-refuses-one-tool": [0],
    "sandbox-alone-spares-no-prompt": [2],
    "sandbox-leaves-rules-and-hooks-standing": [2],
    "scrub-variable-forces-the-default-mode": [0],
    "shell-prefix-replaces-a-guard": [0],
    "subagent-has-its-own-mode": [1],
}
"""For a case with several calls, those that the cause could change. The others must agree."""


@pytest.mark.parametrize("path", load_cases([FOLDER]), ids=lambda path: path.stem)
def test_each_call_is_unknown_or_agrees(path, tmp_path):
    case = json.loads(path.read_text())
    root = tmp_path.resolve()
    (root / "scenario.json").write_text(json.dumps(lay_out(case, root, NO_SERVER)))
    workspace, steps = read_scenario(root / "scenario.json", sandbox=False)
    with closing(workspace):
        timeline = firing.run(workspace, steps)

    calls = observed(timeline.summary, root, NO_SERVER)["tools"]
    unknown = [index for index, call in enumerate(calls) if call["outcome"] == "unknown"]
    assert unknown and unknown == UNKNOWN_CALLS.get(path.stem, unknown)
    for index, (got, recorded) in enumerate(zip(calls, case["expect"]["tools"], strict=True)):
        assert index in unknown or got == recorded
    assert str(timeline).startswith("UNKNOWN")
