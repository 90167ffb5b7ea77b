"""Our own lack of descriptors or disk space is an error, never a hook's failure."""

import json
import os
import resource
import subprocess
import sys

import pytest

from workbench import Workbench, WorkbenchError

bwrap = pytest.mark.needs("bwrap")
CLI = [sys.executable, "-c", "import sys, workbench.cli; sys.exit(workbench.cli.main())"]


@pytest.fixture
def guarded(project):
    """A project whose guard refuses the one call that its suite must allow."""
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo No >&2; exit 2"}]}]}
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    (project / "suite.json").write_text('{"must_allow": ["ls"]}')
    return project


@bwrap
def test_a_low_limit_of_descriptors_is_exit_2(guarded):
    argv = ["sh", "-c", 'ulimit -n 16; exec "$@"', "sh", *CLI, "test", "suite.json"]
    result = subprocess.run(argv, cwd=guarded, capture_output=True, text=True)
    assert result.returncode == 2 and "run out of file descriptors" in result.stderr


@pytest.mark.parametrize("sandbox", [pytest.param(True, marks=bwrap), "copy", False])
def test_descriptors_that_run_out_at_any_point_give_no_verdict(guarded, sandbox):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    seen = set()
    with Workbench.load(guarded, sandbox=sandbox) as bench:
        assert bench.fire("ls").verdict == bench.test(must_allow="ls").rows[0].got == "block"
        for spare in (*range(0, 16, 2), 60):
            taken = []
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(512, limits[1]), limits[1]))
            try:
                with pytest.raises(OSError, match="Too many open files"):
                    while True:
                        taken.append(os.open(os.devnull, os.O_RDONLY))
                for _ in range(spare):
                    os.close(taken.pop())
                seen.add(bench.test(must_allow="ls").rows[0].got)
            except WorkbenchError as error:
                seen.add(str(error).partition(" (")[0])
            finally:
                resource.setrlimit(resource.RLIMIT_NOFILE, limits)
                for descriptor in taken:
                    os.close(descriptor)
    assert seen == {"block", "The workbench has run out of file descriptors"}


FULL_DISK = """
from workbench import Workbench, WorkbenchError, say

def scratch():
    bench = Workbench()
    bench.script("Stop", "true")
    bench.fire(say("Done"))

for use in (scratch, lambda: Workbench.load(".", sandbox="copy").test(must_allow="ls")):
    try:
        use()
    except WorkbenchError as error:
        print(error)
"""


@bwrap
def test_a_full_temporary_folder_is_named(guarded, tmp_path):
    small = tmp_path / "small"
    small.mkdir()
    mount = ["bwrap", "--dev-bind", "/", "/", "--size", "65536", "--tmpfs", small]
    fill = 'cat /dev/zero > "$TMPDIR/full"; exec "$@"'
    argv = [*mount, "sh", "-c", fill, "sh", sys.executable, "-c", FULL_DISK]
    env = os.environ | {"TMPDIR": str(small)}
    result = subprocess.run(argv, cwd=guarded, env=env, capture_output=True, text=True)
    assert result.stdout.count("has run out of disk space") == 2, result.stderr
