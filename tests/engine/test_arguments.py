import json

import pytest

from workbench import Workbench, WorkbenchError, bash, batch, event, read, tool


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda bench: read(None), "takes text, not None"),
        (lambda bench: tool("X", a={1}), "JSON can hold"),
        (lambda bench: event("Stop", a=float("nan")), "JSON can hold"),
        (lambda bench: bash("ls").given(output=3), "takes text, not 3"),
        (lambda bench: batch(3), "3 is not a step"),
        (lambda bench: bench.test(must_block={"write": ".env"}), "is not a step"),
        (lambda bench: bench.diff("other", ["ls"]), "another bench"),
        (lambda bench: bench.add("Stop", "true", macher="x"), "Did you mean 'matcher'"),
        (lambda bench: Workbench.load(bench.project, home=True), "home folder is a path"),
        (lambda bench: bench.replay(None), "transcript is a path, not None"),
        (lambda bench: bench.export(None), "export to is a path, not None"),
        (lambda bench: bench.test(must_allow=["ls"]).save(3), "file is a path, not 3"),
        (lambda bench: Workbench.load("a" * 300), "cannot be read: File name too long"),
    ],
)
def test_a_wrong_argument_is_named(slip, message):
    with Workbench() as bench, pytest.raises(WorkbenchError, match=message):
        slip(bench)


def test_a_path_in_an_input_is_text():
    with Workbench() as bench:
        bench.add("PreToolUse", "true")
        trace = bench.fire(tool("Read", file_path=bench.project / "a"))
        assert json.loads(trace.hooks[0].stdin)["tool_input"] == {"file_path": f"{bench.project}/a"}
