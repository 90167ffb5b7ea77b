"""Whatever a command does, it gives a result, and nothing of it outlives its host."""

import gc
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from workbench.handlers.host import LocalHost
from workbench.limits import OUTPUT_BYTES

linux = pytest.mark.skipif(
    sys.platform != "linux", reason="only Linux shows other processes' variables"
)
MODES = [False, pytest.param(True, marks=pytest.mark.needs("bwrap"))]


@pytest.fixture(params=MODES, ids=["direct", "sandbox"])
def host(request, make_host, project):
    return make_host(project, sandbox=request.param)


def test_keeps_streams_and_exit_code(host):
    result = host.sh(r"cat; printf '\377%s' $A >&2; exit 2", stdin="é\ud800\0", A="a")
    assert result[:4] == ("finished", 2, "é?\0", "\ufffda")


@pytest.mark.parametrize(
    ("script", "length"), [("cat", 3_000_000), ("true", 0), ("exec <&- >&- 2>&-", 0)]
)
def test_large_input_read_or_not(host, script, length):
    result = host.sh(script, stdin="x" * 3_000_000)
    assert (result.status, len(result.stdout)) == ("finished", length)


def test_flood_is_cut(host):
    result = host.sh(f"head -c {OUTPUT_BYTES + 100_000} /dev/zero; exit 2")
    assert (result.exit_code, len(result.stdout)) == (2, OUTPUT_BYTES)
    assert "cut" in result.detail


@pytest.mark.parametrize("script", ["yes", "exec >&- 2>&-; sleep 60"])
def test_timeout_holds_whatever_the_pipes_do(host, script):
    assert host.sh(script, timeout=0.1).status == "timed out"


def test_what_cannot_start(host):
    (host.project / "plain").write_text("#!/bin/sh\n")
    results = [
        host.command([]),
        host.command(["no-such-program"]),
        host.command(["./plain"]),
        host.command(["true"], PATH="/nowhere"),
        host.command(["echo", "\0"]),
        host.command(["echo", "\ud800"]),
        host.command(["echo", "x" * 5_000_000]),
        host.command(["true"], A="x\0--bind"),
        host.command(["true"], A="x" * 5_000_000),
        host.command(["true"], **{"A=B": "x"}),
        host.command(["true"], cwd=host.project / "gone"),
    ]
    assert [result[:2] for result in results] == [("could not start", None)] * len(results)
    assert "no-such-program" in results[1].detail


def test_absurd_timeouts(host):
    for timeout in (None, 10**400, float("inf"), float("nan")):
        assert host.sh("exit 3", timeout=timeout).exit_code == 3
    for timeout in (0, -(10**400)):
        assert host.sh("sleep 60", timeout=timeout).status == "timed out"


def test_program_is_found_on_the_jobs_path(host):
    host.sh("printf '#!/bin/sh\necho mine' > src/mine; chmod +x src/mine")
    assert host.command(["mine"], PATH=str(host.project / "src")).stdout == "mine\n"


@pytest.mark.parametrize("prefix", ["", pytest.param("setsid", marks=linux)])
def test_stop_kills_the_children(host, sleeper, prefix):
    stop = threading.Event()
    threading.Thread(target=lambda: (sleeper.becomes(True), stop.set())).start()
    assert host.sh(f"{prefix} {sleeper.command} & wait", stop=stop).status == "abandoned"
    assert sleeper.becomes(False)


def test_timeout_kills_the_children(host, sleeper):
    assert host.sh(f"{sleeper.command} & wait", timeout=0.2).status == "timed out"
    assert sleeper.becomes(False)


@pytest.mark.parametrize("form", ["{}", pytest.param("setsid {} >/dev/null 2>&1", marks=linux)])
def test_background_child_lives_and_writes_until_close(host, sleeper, form):
    result = host.sh(
        f"(sleep 0.05; head -c 300000 /dev/zero >&2 && {form.format(sleeper.command)}) & echo hi"
    )
    assert result[:3] == ("finished", 0, "hi\n")
    assert sleeper.becomes(True)
    host.close()
    assert sleeper.becomes(False)
    assert host.sh("true").status == "abandoned"


@pytest.mark.parametrize("sandbox", ["copy", MODES[1]])
def test_ctrl_c_leaves_nothing(tmp_path, project, sleeper, sandbox):
    program = f"""
import signal, threading, pathlib
from workbench.engine.jobs import Command
from workbench.handlers.host import LocalHost
signal.signal(signal.SIGINT, signal.default_int_handler)
host = LocalHost(pathlib.Path({str(project)!r}), sandbox={sandbox!r})
script = "mkdir -p ~/a/b; chmod 0 ~/a; {sleeper.command} & wait"
job = Command(["sh", "-c", script], "", host.project, host.environment(), 60)
host.run(job, threading.Event())
"""
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    env = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen(
        [sys.executable, "-c", program], env=env, stderr=subprocess.PIPE
    ) as process:
        assert sleeper.becomes(True)
        assert list(temporary.iterdir())
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate()[1]
    assert sleeper.becomes(False)
    assert not list(temporary.iterdir())


def test_folders_come_late_and_go_with_the_host(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    host = LocalHost(None, scratch_name="a b")
    assert not list(tmp_path.glob("workbench-*"))
    assert host.project.name == "a b"
    assert host.project.is_relative_to(Path(tmp_path).resolve())
    del host
    gc.collect()
    assert not list(tmp_path.glob("workbench-*"))
