"""Evaluates a `.rules` file, and lists the calls that it makes of Codex's three functions.

Starlark has no I/O, but a program can take any time and memory. So this file also runs on its own,
in a process with limits: the text on stdin, the result as JSON on stdout.
"""

import json
import re
import sys
from typing import Any

_FILE = "rules"
_FRAME = rf"(?m)^ *(?:\*|-->) {_FILE}:(\d+)"

# Values reach Python as JSON, where a tuple would pass for a list. Codex tells them apart.
_FUNCTIONS = """
def _no_value():
    pass

def _workbench_value(value):
    if type(value) == "list":
        return [_workbench_value(item) for item in value]
    return value if type(value) in ("string", "bool") else {"type": type(value)}

def _workbench_call(function, **arguments):
    given = {key: _workbench_value(item) for key, item in arguments.items() if item != _no_value}
    _workbench_note(function, call_stack(), given)

def prefix_rule(
    pattern, decision="allow", match=[], not_match=[], justification=_no_value,
    canonical_matching=False
):
    _workbench_call(
        "prefix_rule",
        pattern=pattern,
        decision=decision,
        match=match,
        not_match=not_match,
        justification=justification,
        canonical_matching=canonical_matching,
    )

def network_rule(host, protocol, decision, justification=_no_value):
    _workbench_call(
        "network_rule", host=host, protocol=protocol, decision=decision, justification=justification
    )

def host_executable(name, paths):
    _workbench_call("host_executable", name=name, paths=paths)
"""


def evaluate(text: str) -> dict[str, Any]:
    """`calls` has each call's function, line and arguments; `error` a line and a message."""
    import starlark  # a large native library, which only those with a rules file need

    calls: list[tuple[str, int | None, dict[str, Any]]] = []

    def note(function: str, stack: str, arguments: dict[str, Any]) -> None:
        calls.append((function, _last_line(stack), arguments))

    dialect = starlark.Dialect.extended()  # Case: rules/starlark-dialect
    dialect.enable_f_strings = True
    module = starlark.Module()
    module.add_callable("_workbench_note", note)
    functions = starlark.parse("codex", _FUNCTIONS, dialect)
    with_stack = starlark.Globals.extended_by([starlark.LibraryExtension.CallStack])
    starlark.eval(module, functions, with_stack)
    try:
        starlark.parse(_FILE, text.rstrip(), dialect)  # else an open bracket is put at line 1
        # The last statement's value is handed to Python, which fails for some values.
        program = starlark.parse(_FILE, f"{text}\nNone\n", dialect)
        starlark.eval(module, program, starlark.Globals.standard())
    except starlark.StarlarkError as error:
        found = re.search(r"(?m)^error: (.*?)(, expected one of .*)?$", str(error))
        message = found[1] if found else str(error)
        return {"calls": calls, "error": (_last_line(str(error)), message)}
    return {"calls": calls, "error": None}


def _last_line(traceback: str) -> int | None:
    """The innermost line of the rules file in a traceback."""
    lines = re.findall(_FRAME, traceback)
    return int(lines[-1]) if lines else None


if __name__ == "__main__":
    print(json.dumps(evaluate(json.load(sys.stdin))))
