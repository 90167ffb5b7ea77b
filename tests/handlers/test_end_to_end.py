"""The sandbox, `--copy` and the limits, through `Workbench.load` and the command line."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from workbench import Workbench, WorkbenchError, bash, limits, say, tool, write
from workbench.cli import main

bwrap = pytest.mark.needs("bwrap")
THROW_AWAY = ["copy", pytest.param(True, marks=bwrap)]
FLAGS = [["--copy"], ["--no-sandbox"], pytest.param([], marks=bwrap)]
PROVIDER = """
import pathlib
from strands.hooks import BeforeToolCallEvent, HookProvider

class Guard(HookProvider):
    def register_hooks(self, registry, **_):
        registry.add_callback(BeforeToolCallEvent, self.check)

    def check(self, event):
        pathlib.Path("made").touch()
        event.cancel_tool = f"diary: {pathlib.Path(%r).exists()}"
"""


@pytest.fixture
def configure(project):
    """Writes the project's settings: handlers, or commands, by event."""

    def configure(matcher="", **events):
        def handlers(given):
            return [
                {"type": "command", "command": each} if isinstance(each, str) else each
                for each in given
            ]

        hooks = {
            event: [{"matcher": matcher, "hooks": handlers(given)}]
            for event, given in events.items()
        }
        (project / ".claude").mkdir(exist_ok=True)
        (project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
        return project

    return configure


def files_in(folder):
    return {path: path.is_file() and path.read_text() for path in folder.rglob("*")}


@pytest.mark.parametrize("sandbox", THROW_AWAY)
def test_writes_are_seen_by_later_hooks_and_thrown_away(configure, sandbox):
    project = configure(
        PreToolUse=["echo first > log; rm src/kept.txt"], PostToolUse=["cat log new.txt; ls src"]
    )
    before = files_in(project)
    with Workbench.load(project, sandbox=sandbox) as bench:
        trace = bench.fire(write(project / "new.txt", "second").given(answer="allow"))
    assert trace.runs[-1].stdout == "first\nsecond"
    assert files_in(project) == before


@bwrap
def test_home_and_secrets_are_hidden_and_interpreters_are_not(configure, real_home, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2")
    python = f"{shlex.quote(sys.executable)} -c 'print(6 * 7000)'"
    look = f"env; ls -A ~ {shlex.quote(str(real_home))} 2>&1; {python}"
    with Workbench.load(configure(PreToolUse=[look])) as bench:
        bench.env["GIVEN"] = "on purpose"
        seen = bench.fire("ls").runs[0].stdout
    assert "42000" in seen and "on purpose" in seen
    assert "hunter2" not in seen and "diary.txt" not in seen


@bwrap
def test_a_sandboxed_hook_cannot_change_the_transcript_or_our_scripts(configure, tmp_path):
    outside = tmp_path / "outside"
    link = f'ln -sf {shlex.quote(str(outside))} "$(grep -o \'/[^"]*jsonl\')"'
    with Workbench.load(configure(PreToolUse=[link, 'echo "exit 3" > "$SCRIPT"'])) as bench:
        bench.env["SCRIPT"] = "".join(shlex.split(bench.script("PostToolUse", "exit 0").action))
        runs = bench.fire("ls").runs
    assert [run.fate for run in runs] == [
        "held by the sandbox",
        "held by the sandbox",
        "no objection",
    ]
    assert not outside.exists()


@bwrap
def test_a_sandboxed_hook_can_write_its_env_file(configure):
    with Workbench.load(
        configure(SessionStart=['echo "export A=1" >> "$CLAUDE_ENV_FILE"'])
    ) as bench:
        assert bench.run([]).hooks[0].fate == "no objection"


@bwrap
def test_a_hook_that_the_sandbox_held_is_never_a_verdict(configure, endpoint):
    connect = f"import socket; socket.create_connection({endpoint.server_address})"
    request = {"type": "http", "url": endpoint.url, "onFailure": "block"}
    with Workbench.load(
        configure(PreToolUse=[request, f"{shlex.join([sys.executable, '-c', connect])} || exit 2"])
    ) as bench:
        trace = bench.fire("ls")
        suite = bench.test(must_block="ls", must_ask="ls", must_allow="ls", must_not_block="ls")
        stress, diff = bench.stress("ls"), bench.diff(Workbench(), ["ls"])
        bench.permit(deny="Bash(rm *)")
        assert bench.test(must_block="rm x")
    assert [run.fate for run in trace.runs] == ["held by the sandbox"] * 2 and not endpoint.requests
    assert "was not sent" in str(trace) and trace.decided_by.kind != "hook"
    assert [(row.passed, row.got) for row in suite.rows] == [(False, "unknown")] * 4
    assert str(stress).startswith("UNKNOWN") and (diff.flipped, diff.unknown) == (0, 1)


@bwrap
def test_a_held_hook_that_has_no_say_spoils_nothing(configure, endpoint):
    with Workbench.load(configure(PostToolUse=[{"type": "http", "url": endpoint.url}])) as bench:
        assert bench.test(must_allow="ls")


def test_a_copy_has_no_isolation(configure, endpoint):
    assert (
        main(
            [
                "fire",
                str(configure(PreToolUse=[{"type": "http", "url": endpoint.url}])),
                "--bash=ls",
                "--copy",
            ]
        )
        == 0
    )
    assert len(endpoint.requests) == 1


@bwrap
def test_an_mcp_server_is_sandboxed(configure, real_home, mcp_server):
    code = f"open('made', 'w').close() or os.path.exists({str(real_home / 'diary.txt')!r})"
    project = configure(
        PreToolUse=[{"type": "mcp_tool", "server": "s", "tool": "say", "input": {"code": code}}]
    )
    (project / ".mcp.json").write_text(
        json.dumps({"mcpServers": {"s": {"command": mcp_server[0], "args": mcp_server[1:]}}})
    )
    with Workbench.load(project) as bench:
        assert bench.fire("ls").runs[0].stdout == "False"
    assert not (project / "made").exists()


@bwrap
def test_a_strands_provider_is_sandboxed(project, real_home):
    pytest.importorskip("strands")
    (project / "hooks.py").write_text(PROVIDER % str(real_home / "diary.txt"))
    before = files_in(project)
    with Workbench.load(project, "strands") as bench:
        bench.options["providers"] = ["hooks.py:Guard"]
        assert bench.fire("ls").model_saw == ["diary: False"]
    assert files_in(project) == before


def test_without_bubblewrap_it_names_the_two_choices(configure, monkeypatch, capsys):
    project = configure(PreToolUse=["echo > made"])
    (project / "suite.yaml").write_text("must_allow: [ls]")
    monkeypatch.setenv("PATH", "")
    for words in (
        ["fire", project, "--bash=ls"],
        ["stress", project, "--bash=ls"],
        ["test", project / "suite.yaml"],
    ):
        assert main([*map(str, words)]) == 2
        complaint = capsys.readouterr().err
        assert "--copy" in complaint and "--no-sandbox" in complaint
    assert (
        main(["test", str(project / "suite.yaml"), "--copy"]) == 0
        and not (project / "made").exists()
    )


@pytest.mark.parametrize("flags", FLAGS)
def test_unruly_hooks_still_give_a_trace(configure, sleeper, capsys, flags):
    endless = {
        "type": "command",
        "command": f"{sleeper.command} & while :; do sleep 1; done",
        "timeout": 0.3,
    }
    flood = f"head -c {limits.OUTPUT_BYTES + 1} /dev/zero | tr '\\0' x"
    project = configure(
        PreToolUse=[
            "exec <&-",
            flood,
            f"{sleeper.command} &",
            r"printf '\377\033[2J' >&2; exit 2",
            endless,
        ]
    )
    assert main(["fire", str(project), "--write=a", "--content", "x" * 200_000, *flags]) == 0
    shown = capsys.readouterr().out
    assert (
        shown.startswith("BLOCK")
        and "timed out" in shown
        and "\033" not in shown
        and len(shown) < 20_000
    )
    assert sleeper.becomes(False)


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_suite_leaves_nothing(configure, sleeper, tmp_path, flags, interruption):
    project = configure(PreToolUse=[f"{sleeper.command} & wait"])
    (project / "suite.json").write_text(json.dumps({"must_allow": ["ls"] * 100}))
    (tmp_path / "temporary").mkdir()
    as_in_a_terminal = (
        "signal.signal(1, signal.SIG_DFL); signal.signal(2, signal.default_int_handler)"
    )
    start = f"import signal, sys, workbench.cli as c; {as_in_a_terminal}; sys.exit(c.main())"
    argv, env = (
        [sys.executable, "-c", start, "test", project / "suite.json", *flags],
        {"TMPDIR": tmp_path / "temporary"},
    )
    with subprocess.Popen(argv, env=os.environ | env, stderr=subprocess.PIPE) as process:
        assert sleeper.becomes(True)
        process.send_signal(interruption)
        assert (process.communicate(timeout=20)[1], process.returncode) == (b"", 130)
    assert sleeper.becomes(False) and not list((tmp_path / "temporary").iterdir())


def test_a_turn_that_never_ends(configure, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_CALLS", 12)
    with Workbench.load(configure(Stop=["echo again >&2; exit 2"]), sandbox="copy") as bench:
        bench.env["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"] = "0"
        assert "never ends" in bench.run([say("done")]).traces[-2].why


def test_a_matcher_that_backtracks_without_end(configure):
    bench = Workbench.load(configure("^mcp__(a+)+$", PreToolUse=["true"]), sandbox="copy")
    with bench, pytest.raises(WorkbenchError, match="backtracks for more than the limit of 1 s"):
        bench.test(must_allow=[bash("ls"), tool("mcp__" + "a" * 60 + "__b")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" " * limits.FILE_BYTES + "{}", "larger"), ("[" * 100_000, "nested")],
    ids=len,
)
def test_settings_and_suites_beyond_the_limits(configure, capsys, text, cause):
    project = configure()
    for name, command in (
        ("suite.yaml", ["test", f"{project}/suite.yaml"]),
        (".claude/settings.json", ["fire", str(project), "--bash=ls"]),
    ):
        (project / name).write_text(text)
        assert main([*command, "--copy"]) == 2
        assert f"{name}" in (complaint := capsys.readouterr().err) and cause in complaint
