"""Turning a self-contained Python function into a hook's script."""

import ast
import builtins
import inspect
import symtable
from collections.abc import Callable, Iterator
from typing import Any

from workbench.engine.tables import TEXT, EventSpec
from workbench.errors import WorkbenchError

_SCRIPT = """\
#!/usr/bin/env python3
from __future__ import annotations


{definition}


if __name__ == "__main__":
    import json
    import sys

    answer = {name}(json.load(sys.stdin.buffer))
    if answer is not None:
        print(answer if isinstance(answer, str) else json.dumps(answer))
"""
# A script has these too, though a notebook has its own versions of them.
_IN_EVERY_SCRIPT = {"open", "exit", "quit", "__name__", "__file__", "__doc__"}
_ADDED_BY_IPYTHON = {"display", "get_ipython"}


def script_of(function: Callable[..., Any]) -> str:
    """A script that calls the function with the payload, and prints its answer."""
    _require_plain(function)
    name, definition = function.__code__.co_name, _definition(function)
    if outside := _outside_names(function, definition):
        remedies = "; ".join(_remedy(function, each) for each in outside)
        raise WorkbenchError(
            f"{name}() uses {', '.join(outside)} from outside itself. A hook becomes a script of "
            f"its own, which has none of that. Move into the function: {remedies}."
        )
    return _SCRIPT.format(definition=definition, name=name)


def useless_return(function: Callable[..., Any], event: EventSpec) -> str:
    """A warning, if the function returns a boolean or an exit code as though that decided."""
    [definition] = ast.parse(_definition(function)).body
    returned = [node.value for node in _own_nodes(definition) if isinstance(node, ast.Return)]
    for value in returned:
        is_code = isinstance(value, ast.Constant) and isinstance(value.value, int)
        if value and (is_code or isinstance(value, ast.Compare)) and ast.unparse(value) != "0":
            name = function.__name__
            return (
                f"{name}() returns `{ast.unparse(value)}`, which blocks nothing. {_advice(event)}"
            )
    return ""


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a function, without those of the functions inside it."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child
            yield from _own_nodes(child)


def _advice(event: EventSpec) -> str:
    block = event.says.get("block")
    if block is None:
        return f"Nothing can be blocked on {event.name}."
    if isinstance(block.stdout, dict):
        return f"To block, return {block.stdout!r}".replace(TEXT, "why")
    return f"To block, print the reason to sys.stderr and call sys.exit({block.exit_code})."


def _require_plain(function: Callable[..., Any]) -> None:
    name = getattr(function, "__name__", repr(function))
    if hasattr(function, "__wrapped__"):
        raise WorkbenchError(
            f"{name}() is wrapped by a decorator, which its script cannot take along. "
            "Put @bench.hook directly above the def, "
            "and do the decorator's work inside the function."
        )
    deferred = (
        inspect.iscoroutinefunction,
        inspect.isgeneratorfunction,
        inspect.isasyncgenfunction,
    )
    if (
        not inspect.isfunction(function)
        or name == "<lambda>"
        or any(test(function) for test in deferred)
    ):
        raise WorkbenchError(
            f"{name} cannot become a script. Write a plain `def guard(payload):` that returns."
        )
    try:
        inspect.signature(function).bind({})
    except TypeError:
        raise WorkbenchError(f"{name}() must take one argument, the event's payload.") from None


def _definition(function: Callable[..., Any]) -> str:
    """The text from `def` on, moved to the margin; lines within a string stay as they are."""
    try:
        lines = ["if True:\n", *inspect.getsourcelines(function)[0]]
    except OSError:
        raise WorkbenchError(
            f"Python has kept no source of {function.__name__}(). "
            "Define it in a notebook cell or a file, or give its text to bench.script()."
        ) from None
    if not lines[1][0].isspace():
        del lines[0]
    tree = ast.parse("".join(lines))
    node = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    margin = lines[node.lineno - 1][: node.col_offset]
    strings = [part for part in ast.walk(node) if isinstance(part, ast.Constant | ast.JoinedStr)]
    quoted = {number for part in strings for number in range(part.lineno, part.end_lineno or 0)}
    moved = [
        line if number in quoted else line.removeprefix(margin) for number, line in enumerate(lines)
    ]
    return "".join(moved[node.lineno - 1 :]).rstrip()


def _outside_names(function: Callable[..., Any], definition: str) -> list[str]:
    """The globals and closure variables that the function needs, and that a script would lack."""
    code = function.__code__
    try:
        table = symtable.symtable(
            f"from __future__ import annotations\n{definition}", code.co_name, "exec"
        )
    except SyntaxError:  # `nonlocal`, with nothing around it
        return list(code.co_freevars)
    shadowed = function.__globals__.keys() | set(code.co_freevars)
    given = (
        (vars(builtins).keys() - _ADDED_BY_IPYTHON - shadowed) | _IN_EVERY_SCRIPT | {code.co_name}
    )
    return sorted(set(_globals_read(table)) - given)


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_global() and (symbol.is_referenced() or symbol.is_declared_global()):
            yield symbol.get_name()
    for child in table.get_children():
        yield from _globals_read(child)


def _remedy(function: Callable[..., Any], name: str) -> str:
    value = function.__globals__.get(name)
    if inspect.ismodule(value):
        return (
            f"`import {name}`" if value.__name__ == name else f"`import {value.__name__} as {name}`"
        )
    return f"the definition or import of {name}"
