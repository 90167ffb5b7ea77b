"""Providers that were added as objects, and the source code that builds them again elsewhere.

Export, `to_python` and the sandboxed worker need such a provider as text. It is put together from
the class's source, whatever global names that uses, and the constructor's arguments. In the
functions below, `parts` collects the statements: one for each name, after those that it needs.
"""

import ast
import inspect
import linecache
import logging
import re
import symtable
import sys
import zlib
from pathlib import Path
from textwrap import dedent
from typing import Any
from weakref import WeakValueDictionary

from workbench.errors import WorkbenchError

_Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


class Adopted(str):
    """The text that stands for a provider in settings. `ADOPTED` has it while a bench holds it."""

    provider: Any
    name: str

    def source(self) -> tuple[str, str]:
        """The definitions that the provider needs, and an expression that builds it."""
        parts: dict[str, str] = {}
        try:
            _define(self.name, type(self.provider), parts)
            arguments = _arguments(self.provider, parts)
        except WorkbenchError as error:
            advice = 'Put it in a file of the project, and name it in options["providers"].'
            raise WorkbenchError(
                f"The provider {self.name} cannot leave this process: {error}. {advice}"
            ) from None
        imports = sorted({part for part in parts.values() if part.startswith(("import ", "from "))})
        blocks = ["\n".join(imports), *(part for part in parts.values() if part not in imports)]
        return "\n\n\n".join(filter(None, blocks)) + "\n", f"{self.name}({arguments})"

    @property
    def file(self) -> str:
        """A name for `module`, which tells two providers of one class apart by their arguments."""
        arguments = _arguments(self.provider, {})
        if not arguments:
            return f"{self.name}.py"
        return f"{self.name}-{zlib.crc32(arguments.encode()):08x}.py"

    def module(self) -> str:
        """A module whose `build()` makes the provider."""
        definitions, expression = self.source()
        return f"{definitions}\n\ndef build():\n    return {expression}\n"


ADOPTED: WeakValueDictionary[str, Adopted] = WeakValueDictionary()


def adopt(provider: object) -> Adopted:
    if not callable(getattr(provider, "register_hooks", None)):
        raise WorkbenchError(
            f"Give the name of an event, or a HookProvider; {provider!r} has no register_hooks()."
        )
    if isinstance(provider, type):
        raise WorkbenchError(
            f"Give the provider itself, not its class: add({provider.__name__}())."
        )
    handle = Adopted(f"<{type(provider).__name__} at {id(provider):#x}>")
    handle.provider = provider
    handle.name = type(provider).__name__
    return ADOPTED.setdefault(str(handle), handle)


def _define(name: str, value: Any, parts: dict[str, str]) -> None:
    """Add the statement that binds a name, after those that it needs."""
    if name in parts:
        return
    if inspect.ismodule(value):
        parts[name] = _import(f"import {value.__name__}", value.__name__, name)
    elif not (inspect.isclass(value) or inspect.isroutine(value)):
        parts[name] = f"{name} = {_code(name, value, parts)}"
    elif module := _installed_in(value):
        parts[name] = _import(f"from {module} import {value.__name__}", value.__name__, name)
    else:
        parts[name] = ""  # so that a definition which uses its own name ends the recursion
        text, scope = _definition(value)
        for needed in _free_names(text):
            if needed in scope:
                _define(needed, scope[needed], parts)
        if name != value.__name__:
            text += f"\n\n\n{name} = {value.__name__}"
        del parts[name]  # it must come after what it needs
        parts[name] = text


def _import(statement: str, own_name: str, name: str) -> str:
    if own_name == name:
        return statement
    return f"{statement} as {name}"


def _installed_in(value: Any) -> str | None:
    """The shortest name of a module from which any program can import a class or a function."""
    names = (value.__module__ or "__main__").split(".")
    package = names[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    in_site_packages = "-packages/" in file and package != "__main__"
    if package not in sys.stdlib_module_names and not in_site_packages:
        return None
    for length in range(1, len(names) + 1):
        module = ".".join(names[:length])
        if getattr(sys.modules.get(module), value.__name__, None) is value:
            return module
    return None


def _definition(value: Any) -> tuple[str, dict[str, Any]]:
    """The text that defines a class or a function, and the names that it could see there."""
    # `inspect.getsource` cannot find a class from a notebook's cell, but its methods know the cell.
    members = vars(value).values() if inspect.isclass(value) else [value]
    functions = [inspect.unwrap(member) for member in members if inspect.isfunction(member)]
    for function in functions:
        text = _source_around(function, value.__name__)
        if text is None:
            continue
        bases = {base.__name__: base for base in getattr(value, "__bases__", ())}
        scope = function.__globals__ | bases
        for each in functions:
            scope.update(inspect.getclosurevars(each).nonlocals)
        return text, scope
    raise WorkbenchError(f"Python has kept no source of {value.__name__}")


def _source_around(function: Any, name: str) -> str | None:
    """The source of the definition called `name` that is, or contains, this function."""
    lines = linecache.getlines(function.__code__.co_filename)
    for node in ast.walk(ast.parse("".join(lines))):
        if isinstance(node, _Definition) and node.name == name:
            first = min(part.lineno for part in (node, *node.decorator_list))
            if first <= function.__code__.co_firstlineno <= (node.end_lineno or 0):
                return dedent("".join(lines[first - 1 : node.end_lineno])).rstrip()
    return None


def _free_names(text: str) -> list[str]:
    """The global names that a definition uses."""
    names = []
    tables = [symtable.symtable(text, "provider", "exec")]
    while tables:
        table = tables.pop(0)
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() and symbol.is_referenced():
                names.append(symbol.get_name())
    return [name for name in names if not name.startswith("__")]


def _arguments(provider: Any, parts: dict[str, str]) -> str:
    """The constructor's arguments, from the attributes of the same names."""
    arguments = []
    for name, parameter in inspect.signature(type(provider).__init__).parameters.items():
        if name == "self" or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if hasattr(provider, name):
            value = getattr(provider, name)
        elif hasattr(provider, f"_{name}"):
            value = getattr(provider, f"_{name}")
        else:
            raise WorkbenchError(f"it keeps its argument {name} under another name")
        arguments.append(f"{name}={_code(name, value, parts)}")
    return ", ".join(arguments)


def _code(name: str, value: object, parts: dict[str, str]) -> str:
    """An expression for a value, the same in every process. Its imports are added to `parts`."""

    def call_in(module: str, call: str) -> str:
        parts[f"import {module}"] = f"import {module}"
        return f"{module}.{call}"

    if isinstance(value, re.Pattern):
        return call_in("re", f"compile({value.pattern!r}, {value.flags})")
    if isinstance(value, Path):
        return call_in("pathlib", f"Path({str(value)!r})")
    if isinstance(value, logging.Logger):
        return call_in("logging", f"getLogger({value.name!r})")
    if type(value) is dict:
        pairs = [
            f"{_code(name, key, parts)}: {_code(name, item, parts)}" for key, item in value.items()
        ]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple | set | frozenset) and type(value).__module__ == "builtins":
        items = [_code(name, item, parts) for item in value]
        if isinstance(value, set | frozenset):
            items.sort()  # a set's order differs between processes
        as_list = f"[{', '.join(items)}]"
        if isinstance(value, list):
            return as_list
        return f"{type(value).__name__}({as_list})"
    if type(value) not in (str, bytes, int, float, bool, type(None)):
        raise WorkbenchError(
            f"it uses {name}, a {type(value).__name__}, which cannot be written as code"
        )
    return repr(value)
