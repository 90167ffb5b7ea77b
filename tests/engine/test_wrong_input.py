"""Wrong input gives a WorkbenchError, never a traceback."""

import pytest

from workbench import Workbench, WorkbenchError
from workbench.cli import main

BAD_PATHS = ["~nobody-here/x", "a\0b", "x" * 5000]


@pytest.mark.parametrize("path", BAD_PATHS, ids=["unknown user", "NUL", "too long"])
@pytest.mark.parametrize(
    "words",
    [
        "check {}",
        "check {}.json",
        "fire {} --bash ls",
        "fire . --runtime codex --bash ls --home {}",
        "fire . --runtime codex --bash ls --expose {}",
        "run {}",
        "test {}",
        "replay {} . --runtime claude-code",
        "port . --runtime codex --to cursor --suite {}",
    ],
)
def test_a_bad_path_on_the_command_line(words, path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([word.format(path) for word in words.split()]) == 2
    assert capsys.readouterr().err.startswith("workbench: ")


@pytest.mark.parametrize(
    "use",
    [
        lambda bench: bench.add(["PreToolUse"], "true"),
        lambda bench: bench.add("PreToolUse", "true", name=["a"]),
        lambda bench: bench.add("PreToolUse", "true", matcher=["Bash"]),
        lambda bench: bench.add("PreToolUse", "true", layer=["user"]),
        lambda bench: bench.script(["PreToolUse"], "true"),
        lambda bench: bench.script("PreToolUse", "true", name=["a"]),
        lambda bench: bench.use(["block-force-push"]),
        lambda bench: bench.remove(["a"]),
        lambda bench: bench.disable(["a"]),
        lambda bench: bench.enable(None),
        lambda bench: bench.port(["codex"]),
        lambda bench: bench.files(["a.txt"]),
        lambda bench: bench.files({"a\0b": ""}),
        lambda bench: bench.commit(["message"]),
        lambda bench: bench.export("a\0b"),
        lambda bench: bench.replay("a\0b"),
        lambda bench: bench.options.__setitem__(["agent"], "a"),
        lambda bench: bench.hook(lambda payload: None),
    ],
)
def test_a_wrong_argument(use):
    with Workbench() as bench, pytest.raises(WorkbenchError):
        use(bench)


@pytest.mark.parametrize(
    "use",
    [
        lambda bench: bench.fire("ls"),
        lambda bench: bench.run(["ls"]),
        lambda bench: bench.test(must_allow=["ls"]),
        lambda bench: bench.stress("ls"),
        lambda bench: bench.script("Stop", "true"),
        lambda bench: bench.files({"a.txt": ""}),
        lambda bench: bench.copy(),
    ],
)
def test_a_closed_bench_says_so(use):
    with Workbench() as bench:
        bench.add("PreToolUse", "exit 2")
    with pytest.raises(WorkbenchError, match="closed"):
        use(bench)
    assert len(bench.hooks) == 1


def test_a_hook_stands_for_its_name():
    with Workbench() as bench:
        hook = bench.add("PreToolUse", "exit 2")
        bench.disable(hook)
        assert bench.fire("ls").verdict == "allow"
        bench.enable(hook)
        assert bench.fire("ls").verdict == "block"
        bench.remove(hook)
        assert bench.hooks == []


@pytest.mark.parametrize("checked", ["", ".claude/settings.json"])
@pytest.mark.parametrize("report", [".claude/settings.json", "guard.sh"])
def test_a_report_never_replaces_an_input(checked, report, project, capsys):
    folder = project({".claude/settings.json": {"hooks": {}}, "guard.sh": "#!/bin/sh\nexit 2\n"})
    before = (folder / report).read_text()
    assert main(["check", str(folder / checked), "--html", str(folder / report)]) == 2
    assert report in capsys.readouterr().err
    assert (folder / report).read_text() == before


def test_a_report_replaces_an_earlier_one(project):
    folder = project({".claude/settings.json": {"hooks": {}}})
    for _ in range(2):
        assert main(["check", str(folder), "--html", str(folder / "report")]) == 0
