import functools
import json
import re as regex
import subprocess
import sys

import pytest

from workbench import Workbench, WorkbenchError, bash
from workbench.workspace.functions import script_of

FORBIDDEN = ["--force"]


def run(function, payload):
    command = [sys.executable, "-c", script_of(function)]
    return subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)


def unchanged(function):
    return function


def test_a_function_is_a_guard_and_still_a_function():
    with Workbench() as bench:

        @bench.hook(
            "PreToolUse",
            matcher="Bash",
        )
        @unchanged
        def no_force(payload: regex.Match) -> "dict | None":
            # Comments reach the script.
            words: regex.Pattern = payload["tool_input"]["command"].split()
            if any(word == "--force" for word in words):
                return {
                    "hookSpecificOutput": {
                        "hookEventName": "PreToolUse",
                        "permissionDecision": "deny",
                    }
                }
            return None

        assert bench.fire(bash("git push --force")).decided_by.name == "no_force"
        assert bench.fire(bash("ls")).hooks[0].stdout == ""
        assert (
            "\n    # Comments reach the script.\n"
            in (bench.project / ".claude/hooks/no_force.py").read_text()
        )
        assert no_force({"tool_input": {"command": "ls"}}) is None


def test_an_exception_is_exit_1():
    def broken(payload):
        return payload["missing"]

    result = run(broken, {})
    assert (result.returncode, result.stdout) == (1, "")
    assert "KeyError: 'missing'" in result.stderr


def test_strings_of_several_lines_keep_their_text():
    def speak(payload):
        return f"""{payload["name"]}
at the margin
      indented"""

    assert run(speak, {"name": "Zoë"}).stdout == speak({"name": "Zoë"}) + "\n"


def test_imports_helpers_and_recursion_inside_are_its_own():
    def depth(payload):
        import math

        class Box:
            size = 1

        return {
            "n": math.floor(Box.size + max((depth(v)["n"] for v in payload.values()), default=0))
        }

    assert json.loads(run(depth, {"a": {"b": {}}}).stdout) == {"n": 3}


def test_globals_and_closures_are_named():
    limit = id = 3

    def leaning(payload, default=sys):
        return [regex.search(word, payload) for word in FORBIDDEN[:limit]], id, undefined  # noqa: F821

    with pytest.raises(
        WorkbenchError, match=r"leaning\(\) uses FORBIDDEN, id, limit, regex, sys, undefined"
    ) as caught:
        script_of(leaning)
    assert "`import re as regex`" in str(caught.value)


def test_nonlocal_is_named():
    count = 0

    def counting(payload):
        nonlocal count
        count += 1

    with pytest.raises(WorkbenchError, match="uses count"):
        script_of(counting)


@functools.cache
def cached(payload): ...


async def waiting(payload): ...


def two(payload, other): ...


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (cached, "wrapped by a decorator"),
        (waiting, "Write a plain"),
        (lambda payload: None, "Write a plain"),
        (print, "Write a plain"),
        (two, "must take one argument"),
    ],
)
def test_what_cannot_become_a_script_says_why(function, message):
    with pytest.raises(WorkbenchError, match=message):
        script_of(function)


def test_a_function_with_no_source_points_to_script():
    space = {}
    exec("def typed(payload): ...", space)
    with pytest.raises(WorkbenchError, match=r"bench\.script"):
        script_of(space["typed"])


def test_returning_false_or_2_is_named(recwarn):
    def says_false(payload):
        return False

    def says_2(payload):
        return 2

    def healthy(payload):
        def is_bad():
            return True

        return {"decision": "block"} if is_bad() else None

    with Workbench() as bench:
        for function in (says_false, says_2, healthy):
            bench.hook("PreToolUse")(function)
    first, second = (str(warning.message) for warning in recwarn)
    assert "says_false() returns `False`, which blocks nothing" in first
    assert "returns `2`" in second and "'permissionDecision': 'deny'" in second
