"""Each row of a suite starts from the same state, and sees no other's writes."""

import json
import os
import py_compile
import sys
import tempfile
import time
import venv

import pytest

from workbench import Workbench, expect, say

bwrap = pytest.mark.needs("bwrap")
ROWS = [f"echo {number}" for number in range(6)]
NO = "{ echo No >&2; exit 2; }"


def load(project, command, event="PreToolUse", **options):
    (project / ".claude").mkdir(exist_ok=True)
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    return Workbench.load(project, **options)


def outputs(result):
    return [row.trace.runs[0].stdout.strip() for row in result.rows]


@pytest.fixture(
    params=[pytest.param("overlay", marks=bwrap), pytest.param("copies", marks=bwrap), "copy"]
)
def throw_away(request, fake_program):
    if request.param == "copies":
        fake_program("unshare", "exit 1")
    return "copy" if request.param == "copy" else True


@pytest.mark.parametrize("sandbox", [pytest.param(True, marks=bwrap), "copy", False])
def test_a_guard_that_saves_its_input_reads_its_own(project, sandbox):
    with tempfile.NamedTemporaryFile(dir="/tmp") as file:
        guard = f"cat > {file.name}; sleep 0.1; ! grep -q -e --force {file.name} || {NO}"
        with load(project, guard, sandbox=sandbox) as bench:
            result = bench.test(must_block=["git push -f", "git push --force"] * 2)
    assert [row.passed for row in result.rows] == [False, True] * 2


def test_no_row_sees_what_another_wrote_or_an_earlier_run(project, throw_away):
    files = "log src/kept.txt ~/log" + (" /tmp/log /dev/shm/log" if throw_away is True else "")
    command = f"for file in {files}; do printf x >> $file; cat $file; done"
    expected = "xrealxx" + ("xx" if throw_away is True else "")
    with load(project, command, sandbox=throw_away) as bench:
        bench.fire("ls")
        for _ in range(2):
            assert outputs(bench.test(must_not_block=ROWS)) == [expected] * len(ROWS)
    assert (project / "src/kept.txt").read_text() == "real"


@pytest.mark.parametrize("damage", ["rm src/kept.txt", "rm -r src; mkdir src", "chmod 500 src"])
def test_what_a_row_destroys_is_back_for_the_next(project, throw_away, damage):
    command = f"cat src/kept.txt; find src -prune -perm 500; {damage}"
    with load(project, command, sandbox=throw_away) as bench:
        assert outputs(bench.test(must_not_block=ROWS, jobs=2)) == ["real"] * len(ROWS)


@bwrap
def test_a_rows_background_job_does_not_reach_the_next(project):
    command = "sleep 0.05; ls late; (while :; do touch late; sleep 0.01; done) >/dev/null 2>&1 &"
    with load(project, command) as bench:
        assert outputs(bench.test(must_not_block=ROWS, jobs=2)) == [""] * len(ROWS)


def test_a_scratch_project_is_put_back_after_each_row():
    with Workbench() as bench:
        bench.files({"log": "a"})
        bench.add("PreToolUse", "printf x >> log; printf y >> ~/log; cat log ~/log")
        for _ in range(2):
            assert outputs(bench.test(must_not_block=ROWS)) == ["axy"] * len(ROWS)


def test_one_job_keeps_state(project, throw_away):
    with load(project, "printf x >> log; cat log", sandbox=throw_away) as bench:
        assert outputs(bench.test(must_not_block=ROWS[:3], jobs=1)) == ["x", "xx", "xxx"]


def test_rows_that_cannot_be_isolated_run_together_only_on_request(project):
    alone = f"mkdir lock || {NO}; sleep 0.05; rmdir lock"
    with load(project, alone, sandbox=False) as bench:
        assert bench.test(must_not_block=ROWS).passed
    together = "touch met.$$; until [ $(ls met.* | wc -l) = 2 ]; do sleep 0.01; done; echo met"
    with load(project, together, sandbox=False) as bench:
        assert outputs(bench.test(must_not_block=ROWS[:2], jobs=2)) == ["met"] * 2


@pytest.mark.parametrize("place", ["inside", "on PATH"])
def test_a_venv_leads_to_the_rows_files(project, throw_away, tmp_path, monkeypatch, place):
    folder = project / ".venv" if place == "inside" else tmp_path.resolve() / "env"
    venv.create(folder, symlinks=True)
    monkeypatch.setenv("PATH", f"{folder}/bin", prepend=os.pathsep)
    (project / "src/app.py").write_text("OK = True")
    # What an editable install writes, and a launcher for a path with a space in it.
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "app.pth").write_text(f"{project}/src\n")
    code = "import app; exit(0 if app.OK else '1 failed')"
    (folder / "bin/check").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -c "{code}"')
    (folder / "bin/check").chmod(0o755)

    broken = expect(say("Done"), reason="1 failed", files={"src/app.py": "OK = False"})
    with load(project, "check || exit 2", "Stop", sandbox=throw_away) as bench:
        assert bench.test(must_block=broken, must_not_block=say("Done")).passed
    assert not list(project.rglob("app.*.pyc"))


def load_exec_form(project, *programs):
    handlers = [{"type": "command", "command": program, "args": ["a b"]} for program in programs]
    (project / ".claude").mkdir(exist_ok=True)
    settings = {"hooks": {"PreToolUse": [{"hooks": handlers}]}}
    (project / ".claude/settings.json").write_text(json.dumps(settings))
    return Workbench.load(project)


@bwrap
@pytest.mark.parametrize("program", ["./bin/a=b", "plain", "./bin/missing", "./src/kept.txt"])
def test_a_row_starts_a_program_as_a_fire_does(project, monkeypatch, program):
    (project / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{project}/bin", prepend=os.pathsep)
    for name in ("a=b", "plain"):  # neither has a `#!` line
        (project / "bin" / name).write_text('echo "$1"; grep SigIgn /proc/self/status; ls /dev/fd/')
        (project / "bin" / name).chmod(0o755)
    with load_exec_form(project, program) as bench:
        alone = bench.fire("ls").runs[0].result
        assert alone.stdout.startswith("a b\n") == (program in ("./bin/a=b", "plain"))
        for row in bench.test(must_not_block=ROWS).rows:
            result = row.trace.runs[0].result
            assert (result.status, result.stdout) == (alone.status, alone.stdout)


@bwrap
def test_hooks_that_start_together_each_keep_their_own_exit_code(project):
    for code in range(8):
        (project / f"exit{code}").write_text(f"#!/bin/sh\nexit {code}")
        (project / f"exit{code}").chmod(0o755)
    with load_exec_form(project, *(f"./exit{code}" for code in range(8))) as bench:
        for row in bench.test(must_block=ROWS * 3).rows:
            assert [run.result.exit_code for run in row.trace.runs] == [*range(8)]


@bwrap
def test_rows_run_on_a_python_that_lacks_newer_system_calls(project, monkeypatch):
    for name in ("memfd_create", "pidfd_open"):  # as conda's does
        monkeypatch.delattr(os, name, raising=False)
    with load(project, NO) as bench:
        assert bench.test(must_block=ROWS)


def test_a_rows_module_is_not_taken_for_one_that_was_just_compiled(project, throw_away):
    with load(project, f"{sys.executable} -c 'import app'", sandbox=throw_away) as bench:
        bench.fire("ls")  # so that little of the second is lost to the sandbox's start
        time.sleep(1 - time.time() % 1 + 0.02)
        (project / "app.py").write_text("print('old')")
        py_compile.compile(project / "app.py")
        result = bench.test(must_not_block=expect("ls", files={"app.py": "print('new')"}))
    assert outputs(result) == ["new"]
