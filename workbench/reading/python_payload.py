"""Follows the payload through Python code: from stdin, through names and calls, to its fields."""

import ast
from typing import Literal, NamedTuple

from workbench.reading.facts import Facts, FieldPath, FieldRead, Piece, Spot

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_OPENS_A_FILE = ("open", "Path")
_KEEPS_ITS_ARGUMENT = ("expanduser", "abspath", "dict", "cast")
_KEEPS_ITS_OWNER = (
    "decode", "strip", "read", "read_text", "read_bytes", "open", "expanduser", "resolve",
)  # fmt: skip


class _Value(NamedTuple):
    """What an expression holds.

    `stdin` is the stream or its text, `field` the parsed payload or a part of it, and `file` the
    file that a field names, or its text.
    """

    kind: Literal["stdin", "field", "file"]
    path: FieldPath = ()


_Names = dict[str, _Value | None]


def follow_payload(tree: ast.Module, piece: Piece, facts: Facts) -> None:
    """Add the fields that a script reads, and those that it parses as JSON, to `facts`."""
    flow = _Flow(tree, piece, facts)
    flow.block(tree.body, flow.globals)
    # A function that is only passed around, or called from a framework, may read stdin itself.
    called = {function for function, _ in flow.results}
    for function in flow.functions:
        if function not in called:
            flow.enter(function, {})
    reads = sorted(flow.reads.values(), key=lambda read: read.spot.row)
    facts.reads += dict.fromkeys(reads)


class _Flow:
    """Walks the statements in order, and each function once for each kind of arguments."""

    def __init__(self, tree: ast.Module, piece: Piece, facts: Facts) -> None:
        self.piece = piece
        self.facts = facts
        self.functions = [node for node in ast.walk(tree) if isinstance(node, _Function)]
        self.by_name: dict[str, list[_Function]] = {}
        for function in self.functions:
            self.by_name.setdefault(function.name, []).append(function)
        self.globals: _Names = {}
        self.results: dict[tuple[_Function, object], _Value | None] = {}
        self.returned: list[_Value | None] = []
        self.reads: dict[tuple[ast.AST, FieldPath], FieldRead] = {}
        self.written: set[FieldPath] = set()

    def read_at(self, node: ast.expr, path: FieldPath) -> FieldRead:
        return FieldRead(path, Spot(self.piece, node.lineno - 1))

    # Statements

    def block(self, nodes: list[ast.stmt], names: _Names) -> None:
        for node in nodes:
            self.visit(node, names)

    def visit(self, node: ast.AST, names: _Names) -> None:
        match node:
            case ast.expr():
                self.value(node, names)
            case ast.Assign(targets=targets, value=value):
                self.assign(targets, value, names)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self.assign([target], value, names)
            case ast.withitem(context_expr=value, optional_vars=ast.expr() as target):
                self.assign([target], value, names)
            case ast.Return(value=ast.expr() as value) if not _is_empty(value):
                self.returned.append(self.value(value, names))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                pass  # it is read where it is called
            case _:
                for child in ast.iter_child_nodes(node):
                    self.visit(child, names)

    def assign(self, targets: list[ast.expr], source: ast.expr, names: _Names) -> _Value | None:
        value = self.value(source, names)
        for target in targets:
            match target:
                case ast.Name(id=name):
                    # `data = {}` after a failed parse does not change what `data` stands for.
                    if not _is_empty(source):
                        names[name] = value
                case ast.Attribute(value=ast.Name(id="self"), attr=name):
                    if not _is_empty(source):
                        self.globals[f"self.{name}"] = value
                case ast.Subscript(value=owner, slice=ast.Constant(value=str(key))):
                    if holder := self.value(owner, names):
                        self.written.add((*holder.path, key))
                case _:
                    self.value(target, names)
        return value

    def enter(self, function: _Function, arguments: _Names) -> _Value | None:
        """What a function returns, if all its returns agree."""
        key = (function, frozenset(pair for pair in arguments.items() if pair[1]))
        if key not in self.results:
            self.results[key] = None  # ends recursion
            outer, self.returned = self.returned, []
            parameters = [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]
            self.block(function.body, dict.fromkeys(parameters) | arguments)
            self.results[key] = _common(self.returned)
            self.returned = outer
        return self.results[key]

    # Expressions

    def value(self, node: ast.expr, names: _Names) -> _Value | None:
        match node:
            case ast.Name(id=name, ctx=ast.Store()):  # a loop's variable, or one of a tuple
                names[name] = None
            case ast.Name(id="stdin") | ast.Attribute(attr="stdin"):
                return _Value("stdin")
            case ast.Name(id=name):
                return names.get(name, self.globals.get(name))
            case ast.Attribute(value=ast.Name(id="self"), attr=name):
                return self.globals.get(f"self.{name}")
            case ast.Attribute(value=owner, attr="buffer"):
                return self.value(owner, names)
            case ast.Subscript(value=owner, slice=ast.Constant(value=str(key))):
                return self.field(node, owner, self.value(owner, names), key)
            case ast.NamedExpr(target=target, value=source):
                return self.assign([target], source, names)
            case ast.BoolOp(values=choices):
                return self.either(choices, names)
            case ast.IfExp(test=test, body=body, orelse=other):
                self.value(test, names)
                return self.either([body, other], names)
            case ast.Call():
                return self.call(node, names)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                # Its loops bind their variables before its element is computed.
                inner = dict(names)
                for child in dict.fromkeys([*node.generators, *ast.iter_child_nodes(node)]):
                    self.visit(child, inner)
            case ast.Lambda():
                pass
            case _:
                for child in ast.iter_child_nodes(node):
                    self.visit(child, names)
        return None

    def either(self, choices: list[ast.expr], names: _Names) -> _Value | None:
        return _common([self.value(choice, names) for choice in choices if not _is_empty(choice)])

    def field(
        self, node: ast.expr, owner: ast.expr, holder: _Value | None, key: str
    ) -> _Value | None:
        if holder is None or holder.kind != "field":
            return None
        path = (*holder.path, key)
        if path in self.written:
            return None
        self.reads.pop((owner, holder.path), None)  # `a["b"]["c"]` is one read
        self.reads[node, path] = self.read_at(node, path)
        return _Value("field", path)

    def call(self, node: ast.Call, names: _Names) -> _Value | None:
        owner = None
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value, names)
        arguments = [self.value(argument, names) for argument in node.args]
        keywords = {str(word.arg): self.value(word.value, names) for word in node.keywords}
        first = arguments[0] if arguments else None
        name = dotted_name(node.func)
        method = name.rpartition(".")[2]

        match node:
            case ast.Call(ast.Attribute(source, "get"), [ast.Constant(str(key)), *_]):
                return self.field(node, source, owner, key)
            case ast.Call(ast.Name("input")) | ast.Call(ast.Name("open"), [ast.Constant(0), *_]):
                return _Value("stdin")
        if method in ("load", "loads") and ("json" in name or name == method):
            return self.parsed(node, first)
        if owner and method in _KEEPS_ITS_OWNER:
            return owner
        if first and first.kind != "stdin" and method in _OPENS_A_FILE:
            return _Value("file", first.path)
        if arguments and method in _KEEPS_ITS_ARGUMENT:
            return arguments[-1]
        if not owner and len(self.by_name.get(method, ())) == 1:
            (function,) = self.by_name[method]
            parameters = [
                each.arg for each in function.args.args if each.arg not in ("self", "cls")
            ]
            return self.enter(function, dict(zip(parameters, arguments, strict=False)) | keywords)
        return None

    def parsed(self, node: ast.Call, source: _Value | None) -> _Value | None:
        if source is None:
            return None
        if source.kind == "stdin":
            return _Value("field")
        if source.kind == "file":
            self.facts.parsed_files.append(self.read_at(node, source.path))
        else:
            self.facts.parsed_fields.append(self.read_at(node, source.path))
        return None


def dotted_name(node: ast.expr) -> str:
    """As `sys.stdin.read`. A part that is not a name is left empty."""
    if isinstance(node, ast.Attribute):
        return f"{dotted_name(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _common(values: list[_Value | None]) -> _Value | None:
    return values[0] if len(set(values)) == 1 else None


def _is_empty(node: ast.expr) -> bool:
    """A stand-in for a missing value."""
    if isinstance(node, ast.Constant):
        return node.value in (None, "", "{}")
    return isinstance(node, ast.Dict) and not node.keys
