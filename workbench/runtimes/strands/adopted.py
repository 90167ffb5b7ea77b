"""Providers that are objects of this process, and the source code that builds them again elsewhere."""

import ast
import inspect
import linecache
import logging
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from textwrap import dedent
from typing import Any
from weakref import WeakValueDictionary

from workbench.errors import WorkbenchError


class Adopted(str):
    """What stands for a provider in settings. As long as a bench holds it, `ADOPTED` finds it by its text."""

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
        return (
            f"{self.name}-{zlib.crc32(arguments.encode()):08x}.py"
            if arguments
            else f"{self.name}.py"
        )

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
    handle.provider, handle.name = provider, type(provider).__name__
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
        parts[name] = ""
        text, scope = _definition(value)
        for needed in _free_names(text):
            if needed in scope:
                _define(needed, scope[needed], parts)
        del parts[name]
        parts[name] = text if name == value.__name__ else f"{text}\n\n\n{name} = {value.__name__}"


def _import(statement: str, own: str, name: str) -> str:
    return statement if own == name else f"{statement} as {name}"


def _installed_in(value: Any) -> str | None:
    """The shortest name of a module from which any program can import a class or a function."""
    words = (value.__module__ or "__main__").split(".")
    modules = (".".join(words[:length]) for length in range(1, len(words) + 1))
    found = next(
        (name for name in modules if getattr(sys.modules.get(name), value.__name__, None) is value),
        None,
    )
    file = getattr(sys.modules.get(words[0]), "__file__", None) or ""
    return (
        found
        if words[0] in sys.stdlib_module_names or ("-packages/" in file and words[0] != "__main__")
        else None
    )


def _definition(value: Any) -> tuple[str, dict[str, Any]]:
    """The text that defines a class or a function, and the names that it could see there."""
    members = vars(value).values() if inspect.isclass(value) else [value]
    functions: list[Callable[..., Any]] = [
        inspect.unwrap(m) for m in members if inspect.isfunction(m)
    ]
    for function in functions:
        lines = linecache.getlines(function.__code__.co_filename)
        for node in ast.walk(ast.parse("".join(lines))):
            if (
                isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
                and node.name == value.__name__
            ):
                first = min(part.lineno for part in (node, *node.decorator_list))
                if first <= function.__code__.co_firstlineno <= (node.end_lineno or 0):
                    bases = {base.__name__: base for base in getattr(value, "__bases__", ())}
                    closed = {
                        k: v
                        for each in functions
                        for k, v in inspect.getclosurevars(each).nonlocals.items()
                    }
                    text = dedent("".join(lines[first - 1 : node.end_lineno])).rstrip()
                    return text, function.__globals__ | bases | closed
    raise WorkbenchError(f"Python has kept no source of {value.__name__}")


def _free_names(text: str) -> list[str]:
    import symtable

    tables, names = [symtable.symtable(text, "provider", "exec")], []
    for table in tables:
        tables += table.get_children()
        names += [
            symbol.get_name()
            for symbol in table.get_symbols()
            if symbol.is_global() and symbol.is_referenced()
        ]
    return [name for name in names if not name.startswith("__")]


def _arguments(provider: Any, parts: dict[str, str]) -> str:
    """The constructor's arguments, from the attributes of the same names."""
    given = []
    for name, parameter in inspect.signature(type(provider).__init__).parameters.items():
        if name == "self" or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        attribute = next((key for key in (name, f"_{name}") if hasattr(provider, key)), None)
        if attribute is None:
            raise WorkbenchError(f"it keeps its argument {name} under another name")
        given.append(f"{name}={_code(name, getattr(provider, attribute), parts)}")
    return ", ".join(given)


def _code(name: str, value: object, parts: dict[str, str]) -> str:
    """An expression for a value, the same in every process. The import that it needs is added to `parts`."""

    def made(module: str, call: str) -> str:
        parts[f"import {module}"] = f"import {module}"
        return f"{module}.{call}"

    if isinstance(value, re.Pattern):
        return made("re", f"compile({value.pattern!r}, {value.flags})")
    if isinstance(value, Path):
        return made("pathlib", f"Path({str(value)!r})")
    if isinstance(value, logging.Logger):
        return made("logging", f"getLogger({value.name!r})")
    if type(value) is dict:
        return (
            "{"
            + ", ".join(
                f"{_code(name, k, parts)}: {_code(name, v, parts)}" for k, v in value.items()
            )
            + "}"
        )
    if isinstance(value, list | tuple | set | frozenset) and type(value).__module__ == "builtins":
        items = [_code(name, item, parts) for item in value]
        listed = f"[{', '.join(sorted(items) if isinstance(value, set | frozenset) else items)}]"
        return listed if isinstance(value, list) else f"{type(value).__name__}({listed})"
    if type(value) not in (str, bytes, int, float, bool, type(None)):
        raise WorkbenchError(
            f"it uses {name}, a {type(value).__name__}, which cannot be written as code"
        )
    return repr(value)
