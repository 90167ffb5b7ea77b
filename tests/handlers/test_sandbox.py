"""What a hook from disk can and cannot do, and which of its failures the sandbox caused."""

import os
import shlex
import shutil
import socket
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from workbench.engine.jobs import Request
from workbench.errors import WorkbenchError

pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture(params=["overlay", "copy"])
def layering(request, fake_program):
    if request.param == "copy":
        fake_program("unshare", "exit 1")


def test_parallel_hooks_share_throw_away_writes(layering, make_host, project):
    host = make_host(project)
    meet = """
        mkdir -p "$3"; touch $1 ~/$1 "$3/$1"
        until [ -e $2 ] && [ -e ~/$2 ] && [ -e "$3/$2" ]; do sleep 0.01; done; pwd
    """
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda names: host.sh(meet, *names, folder), ["ab", "ba"]))
        assert not os.listdir(folder)
    assert [result.stdout for result in results] == [f"{project}\n"] * 2
    assert host.sh("rm -r src && mkdir src && ls src")[:3] == ("finished", 0, "")
    assert [path.name for path in project.rglob("*")] == ["src", "kept.txt"]


def test_named_home_is_thrown_away_and_keeps_its_keys(layering, make_host, project, real_home):
    host = make_host(project, real_home)
    assert host.sh("cat ~/diary.txt; ls ~/.ssh; echo log > ~/.claude/log").stdout == "exit 0"
    assert host.read_file(real_home / ".claude/log") == "log\n"
    assert not (real_home / ".claude/log").exists()


def test_home_and_secrets_are_hidden(make_host, project, real_home, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "hunter2")
    host = make_host(project)
    look = 'env; cat /proc/1/environ; cat "$1"'
    hidden = host.sh(look, real_home / "diary.txt").stdout
    shown = make_host(project, sandbox="copy").sh(look, real_home / "diary.txt").stdout
    assert "hunter2" not in hidden and "exit 0" not in hidden
    assert "hunter2" in shown and "exit 0" in shown
    assert host.read_file(real_home / "diary.txt") is None


def test_variables_do_not_reach_bubblewrap_itself(make_host, project, tmp_path):
    result = make_host(project).sh(
        "true", LD_DEBUG="libs", LD_DEBUG_OUTPUT=str(tmp_path / "outside")
    )
    assert result.exit_code == 0
    assert not list(tmp_path.glob("outside*"))


def test_interpreters_are_reachable(make_host, project, real_home, monkeypatch):
    tool = real_home / "tools/venv/bin/tool"
    tool.parent.mkdir(parents=True)
    (tool.parent.parent / "pyvenv.cfg").write_text("found")
    tool.write_text(f"#!/bin/sh\ncat {tool.parent.parent}/pyvenv.cfg; ls {real_home}")
    tool.chmod(0o755)
    (real_home / "bin").mkdir()
    (real_home / "bin/tool").symlink_to(tool)
    monkeypatch.setenv("PATH", f"{real_home}/bin:{real_home}:{os.environ['PATH']}")
    host = make_host(project)
    assert host.command(["tool"]).stdout == "foundbin\ntools\n"
    assert host.command([sys.executable, "-c", "import workbench.limits, regress"])[:2] == (
        "finished",
        0,
    )


def test_sockets_are_out_of_reach(layering, make_host, tmp_path_factory):
    project, visible = (tmp_path_factory.mktemp(name) for name in "pv")
    host = make_host(project, visible=[visible])
    connect = (
        "import socket, sys; print(socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]) == 0)"
    )
    for path in (str(project / "s"), str(visible / "s")):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(path)
            listener.listen()
            assert host.command([sys.executable, "-c", connect, path]).stdout == "False\n"


def test_network(make_host, project, endpoint):
    host = make_host(project)
    request = Request(endpoint.url, "{}", {}, 20)
    call = shlex.join(
        [
            sys.executable,
            "-c",
            f"import socket; socket.create_connection({endpoint.server_address})",
        ]
    )
    assert host.run(request, threading.Event()).status == "withheld"
    for script in (
        "",
        " 2>&-",
        " 2>&- || exit 2",
        " || { echo policy server is down >&2; exit 2; }",
        " 2>&- || { echo Blocked by policy >&2; exit 2; }",
        " 2>&- || echo '{}'",
    ):
        result = host.sh(call + script)
        assert result.status == "withheld" and "network" in result.detail, script
    assert not endpoint.requests
    unsandboxed = make_host(project, sandbox="copy")
    assert unsandboxed.sh(call).exit_code == 0
    assert unsandboxed.run(request, threading.Event()).exit_code == 200


def test_failures_that_the_sandbox_caused(make_host, project, real_home, tmp_path):
    (tmp_path / "log").touch()  # a single file gets no throw-away layer
    (project / "linked.sh").symlink_to(real_home / "diary.txt")
    host = make_host(project, visible=[tmp_path / "log"])
    results = [
        host.sh("sh ~/.claude/guard.sh"),
        host.sh("sh ./linked.sh"),
        host.sh("cat ../home/diary.txt || exit 2"),
        host.sh('echo > "$1"', real_home / ".claude/new.log"),
        host.sh('echo > "$1"', tmp_path / "log"),
        host.sh('touch "$1" || { echo Blocked >&2; exit 2; }', tmp_path / "log"),
        host.command([sys.executable, str(real_home / "diary.txt")]),
        host.command([str(real_home / ".claude/guard.sh")]),
        host.command(["true"], cwd=real_home / ".claude"),
    ]
    assert [result.status for result in results] == ["withheld"] * len(results)
    assert str(real_home / ".claude/guard.sh") in results[0].detail


def test_failures_that_are_the_hooks_own(make_host, project, real_home, tmp_path):
    (tmp_path / "plugin").mkdir()
    host = make_host(project, visible=[tmp_path / "plugin"])
    refuse = 'echo "$1" >&2; exit 2'
    results = [
        host.sh(refuse, "Blocked: the network is unreachable by policy. Could not resolve host"),
        host.sh(refuse, "Blocked: Read-only file system"),
        host.sh(refuse, "bwrap: is not allowed"),
        host.sh(refuse, f"{real_home}/diary.txt is protected"),
        host.sh(
            'echo "Blocked: $(cat)" >&2; exit 2',
            stdin=f"cat {real_home}/diary.txt || echo not found",
        ),
        host.command([sys.executable, str(project / "missing.py")]),
        host.sh(f"{project}/split-at-the-space.sh || exit 2"),
    ]
    assert [result[:2] for result in results] == [("finished", 2)] * len(results)


def test_failed_set_up_is_no_verdict(make_host, project):
    host = make_host(project)
    shutil.rmtree(host.sh("true") and host.scratch)
    result = host.sh("exit 2")
    assert result.status == "withheld" and "could not be set up" in result.detail


@pytest.mark.parametrize("installed", [True, False])
def test_without_bubblewrap(make_host, project, fake_program, monkeypatch, installed):
    fake_program("bwrap", "echo no namespaces >&2; exit 1")
    if not installed:
        monkeypatch.setenv("PATH", "")
    host = make_host(project)
    with pytest.raises(
        WorkbenchError, match=r"(no namespaces|not installed).*--copy.*--no-sandbox"
    ):
        host.sh("echo > made")
    assert not host.write_file(project / "made", "text")
    assert not (project / "made").exists()
