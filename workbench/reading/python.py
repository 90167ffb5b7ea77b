"""Reads Python from its syntax tree: the variables that it uses, what it prints, how it exits."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from workbench.reading.facts import (
    UNKNOWN,
    Facts,
    Output,
    Piece,
    Spot,
    Unread,
    VariableUse,
)
from workbench.reading.literals import as_json, as_printed
from workbench.reading.python_payload import dotted_name, follow_payload

_STDIN = r"\bstdin\b|\bopen\(\s*0\b|\bfileinput\b|\binput\(\)"
_EXITS = ("sys.exit", "exit", "quit", "os._exit", "SystemExit")
_GETS_A_VARIABLE = ("os.environ.get", "environ.get", "os.getenv", "getenv")
_MAKES_A_CONSTANT = ("re.compile", "Path", "set", "frozenset", "logging.getLogger")
_SEARCHES = ("search", "match", "fullmatch", "findall", "startswith", "endswith", "any")


def read_python(piece: Piece, facts: Facts) -> None:
    """Add what a piece shows to `facts`."""
    facts.reads_stdin |= bool(re.search(_STDIN, piece.text))
    facts.opaque |= "dotenv" in piece.text
    try:
        # Parsing warns of such things as "\d", which are no concern of ours.
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(piece.text)
    except (SyntaxError, ValueError, MemoryError):
        facts.unread.append(Unread("syntax", Spot(piece, 0), piece.path))
        facts.opaque = True
        return
    script = _PythonModule(tree, piece)
    script.note_variables(facts)
    if _only_defines(tree):
        facts.only_defines.append(piece)
    if piece.gets_payload:
        follow_payload(tree, piece, facts)
    if piece.gives_answer:
        top = Output(Spot(piece, 0), sure=True, otherwise=True)
        facts.add_outputs(script.outputs(tree.body, top))


class _PythonModule:
    """`objects` holds the dict behind each name that is assigned once and used once."""

    def __init__(self, tree: ast.Module, piece: Piece) -> None:
        self.piece = piece
        self.nodes = list(ast.walk(tree))
        lines = piece.text.encode(errors="replace").splitlines(keepends=True)
        self.line_starts = [0, *accumulate(map(len, lines))]
        mentions = Counter(node.id for node in self.nodes if isinstance(node, ast.Name))
        self.objects: dict[str, ast.expr] = {}
        for node in self.nodes:
            match node:
                case ast.Assign([ast.Name(name)], ast.Dict() as value) | ast.AnnAssign(
                    ast.Name(name), _, ast.Dict() as value
                ) if mentions[name] == 2:
                    self.objects[name] = value

    def spot(self, node: ast.expr | ast.stmt) -> Spot:
        return Spot(self.piece, node.lineno - 1)

    def span(self, node: ast.stmt) -> tuple[int, int]:
        start = self.line_starts[node.lineno - 1] + node.col_offset
        end = self.line_starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
        return start, end

    def note_variables(self, facts: Facts) -> None:
        found: list[tuple[str, ast.expr]] = []
        for node in self.nodes:
            match node:
                case ast.Call(function, [ast.Constant(str(name)), *_]):
                    if dotted_name(function) in _GETS_A_VARIABLE:
                        found.append((name, node))
                case ast.Subscript(owner, ast.Constant(str(name)), use):
                    if dotted_name(owner).endswith("environ") and isinstance(use, ast.Store):
                        facts.assigned.add(name)
                    elif dotted_name(owner).endswith("environ"):
                        found.append((name, node))
                case ast.Subscript(owner, ast.Constant(1)):
                    if dotted_name(owner) == "sys.argv" and not self.piece.has_arguments:
                        found.append(("1", node))
        for name, node in sorted(found, key=lambda each: each[1].lineno):
            source = ast.get_source_segment(self.piece.text, node) or name
            facts.uses.append(VariableUse(name, source, self.spot(node)))

    # What it prints, and how it exits

    def outputs(self, block: list[ast.stmt], place: Output) -> Iterator[Output]:
        """`place` is an empty output that says when the block runs."""
        for node in block:
            output = self.output_of(node, place._replace(spot=self.spot(node)))
            if output:
                yield output._replace(spans=(self.span(node),))
            place = place._replace(joined=output is not None)
            for inner in _blocks_in(node):
                # After a branch, or a function that may be called, the script may have ended.
                place = place._replace(sure=False)
                inside = place
                if isinstance(node, ast.If) and inner is node.body:
                    inside = place._replace(on_match=_is_match(node.test), otherwise=False)
                elif inner is not getattr(node, "body", None):
                    inside = place._replace(on_match=False, otherwise=isinstance(node, ast.If))
                yield from self.outputs(inner, inside)

    def output_of(self, node: ast.stmt, blank: Output) -> Output | None:
        """`blank` with what a statement does; None unless it prints or exits."""
        match node:
            case ast.Expr(call) | ast.Raise(call) | ast.Return(call) if isinstance(call, ast.Call):
                name = dotted_name(call.func)
            case _:
                return None
        first = call.args[0] if call.args else ast.Constant("")
        if name in _EXITS:
            return self.exit(call, blank)

        streams = [word.value for word in call.keywords if word.arg in ("file", "fp")]
        if name == "print":
            text = " ".join(map(self.text_of, call.args))
        elif name == "json.dump":
            text = as_json(self.object_of(first))
            streams += call.args[1:2]
        elif isinstance(call.func, ast.Attribute) and call.func.attr == "write":
            text = self.text_of(first).removesuffix("\n")
            streams = [call.func.value]
        else:
            return None
        stream = dotted_name(streams[0]) if streams else "stdout"
        if stream.endswith("stderr"):
            return blank._replace(stderr=text + "\n")
        if stream.endswith("stdout"):
            return blank._replace(stdout=text + "\n")
        return None

    def exit(self, call: ast.Call, blank: Output) -> Output:
        match call.args:
            case []:
                return blank._replace(exits=True, code=0)
            case [ast.Constant(int(code))]:
                return blank._replace(exits=True, code=code % 256)
            case [status] if (message := _string_of(status)) is not None:
                return blank._replace(stderr=message, exits=True, code=1)
        return blank._replace(exits=True)

    def text_of(self, node: ast.expr) -> str:
        """What printing an expression gives."""
        match node:
            case ast.Call(function, [value, *_]) if dotted_name(function) == "json.dumps":
                return as_json(self.object_of(value))
        if (fields := self.object_of(node)) is not None:
            return repr(fields)
        return as_printed(_string_of(node))

    def object_of(self, node: ast.expr) -> dict[str, Any] | None:
        """A dict literal, with `UNKNOWN` for computed values; None for any other expression."""
        if isinstance(node, ast.Name):
            # `pop`, since a name can stand inside its own value.
            node = self.objects.pop(node.id, node)
        if not isinstance(node, ast.Dict):
            return None
        fields: dict[str, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if not isinstance(key, ast.Constant):
                return None
            fields[str(key.value)] = self.value_of(value)
        return fields

    def value_of(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bool | None):
            return node.value
        if (fields := self.object_of(node)) is not None:
            return fields
        return _string_of(node) or UNKNOWN


def _only_defines(tree: ast.Module) -> bool:
    """It has a function, and no statement that could call one. A decorator may."""
    has_a_function = False
    for node in tree.body:
        match node:
            case ast.FunctionDef(decorator_list=[]) | ast.AsyncFunctionDef(decorator_list=[]):
                has_a_function = True
            case ast.Assign() | ast.AnnAssign():
                calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
                if any(dotted_name(call.func) not in _MAKES_A_CONSTANT for call in calls):
                    return False
            case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
                pass
            case _:
                return False
    return has_a_function


def _string_of(node: ast.expr) -> str | None:
    """The text of an expression that begins with a string, with `UNKNOWN` for computed parts."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(_string_of(part) or UNKNOWN for part in parts)
        case ast.BinOp(start) | ast.Call(ast.Attribute(start, "format")):
            opening = _string_of(start)
            return None if opening is None else opening + UNKNOWN
    return None


def _blocks_in(node: ast.stmt) -> Iterator[list[ast.stmt]]:
    """The lists of statements directly inside a statement."""
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    blocks = [getattr(owner, "body", None) for owner in (node, *clauses)]
    blocks += [getattr(node, "orelse", None), getattr(node, "finalbody", None)]
    return (block for block in blocks if block)


def _is_match(test: ast.expr) -> bool:
    """Whether a condition holds when a pattern is found."""
    match test:
        case ast.Compare(ast.Constant(str(word)), [ast.In()], [where]):
            return word not in ("error", "errors") and dotted_name(where) != "sys.argv"
        case ast.Call(function):
            return dotted_name(function).rpartition(".")[2] in _SEARCHES
        case ast.BoolOp(_, parts):
            return any(map(_is_match, parts))
    return False
