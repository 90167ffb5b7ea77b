"""Which commands count as starting Python. For those, a real shell must agree."""

import json
import os
import subprocess

import pytest

from website.playground.browser.launches import Ending, launch_of

SCRIPT = "#!/usr/bin/env python3\nimport json, sys\nprint(json.dumps(sys.argv))\nsys.exit(3)\n"
UPWARDS = '"$(until [ -d .codex/hooks ] || [ . -ef / ]; do cd ..; done; pwd)"'


@pytest.fixture
def folder(project):
    files = {"a.py": SCRIPT, ".codex/hooks/a.py": SCRIPT, "sub/b.sh": "#!/bin/sh\n"}
    files["crlf.py"] = SCRIPT.replace("\n", "\r\n")
    files["flags.py"] = SCRIPT.replace("python3", "python3 -u")
    return project(files | {"plain.py": SCRIPT.partition("\n")[2]}, "my project")


def variables(folder):
    return {"DIR": str(folder), "HOME": str(folder), "WORD": "a.py", "PATH": os.environ["PATH"]}


@pytest.mark.parametrize(
    "line",
    [
        'python3 "$DIR"/a.py',
        'python3 -BS "${DIR}/a.py" one \'two $WORD\' "" $WORD --x=1',
        '"$DIR"/a.py it',
        "../a.py",
        "/usr/bin/env python3 ~/a.py",
        f"python3 {UPWARDS}/.codex/hooks/a.py",
        "python3 ../a.py || exit 2",
        "python3 ../a.py || true",
        "{ python3 ../a.py || { echo '(blocked)' >&2; exit 2; }; }",
        "python3 ../a.py || { echo Blocked. >&2; exit 2; }",
        """python3 ../a.py || echo '{"decision": "deny"}'""",
    ],
)
def test_a_shell_does_the_same(line, folder):
    argv, cwd, env = ["/bin/sh", "-c", line], folder / "sub", variables(folder)
    launch = launch_of(argv, str(cwd), env)
    real = subprocess.run(argv, cwd=cwd, env=env, capture_output=True, text=True)
    ending = launch.after(Ending(3, json.dumps(launch.arguments) + "\n"))
    assert ending == (real.returncode, real.stdout, real.stderr)


@pytest.mark.parametrize(
    "line",
    [
        "python3 $DIR/a.py",  # split at the space
        'python3 "$UNSET"/a.py',
        "python3 a.py; exit 0",
        "python3 a.py\nexit 0",
        "python3 a.py && exit 2",
        "python3 a.py || exit 2; true",
        "python3 a.py || echo 'a\\nb'",
        "python3 a.py > log",
        "python3 a.py &",
        "python3 a.py # why",
        "python3 *.py",
        'python3 "$(pwd)/a.py"',
        "python3 `pwd`/a.py",
        "python3 -m json.tool",
        "python3 -O a.py",
        "python3",
        "python2 a.py",
        "cat | python3 a.py",
        "X=1 python3 a.py",
        "uv run ruff check",
        "a.py",
        "./crlf.py",
        "./flags.py",
        "./plain.py",
        "./sub/b.sh",
        "node a.js",
        "",
    ],
)
def test_any_other_line_is_left_to_the_reader(line, folder):
    assert launch_of(["/bin/sh", "-c", line], str(folder), variables(folder)) is None
