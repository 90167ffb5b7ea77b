"""Reads a shell command without running it: its simple commands, and the constructs around them.

`read` gives a summary of a command line. `parse`, `walk` and `text_of` are for callers that need
tree-sitter's syntax tree itself.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count, pairwise, takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Construct = Literal[
    "a subshell",
    "a { } group",
    "a function",
    "an if",
    "a loop",
    "a case",
    "a trailing &",
    "a command substitution",
    "a process substitution",
    "a here-document",
    "a brace expansion",
    "a ${...} operation",
    "a $'...' string",
    "an array",
    "arithmetic",
    "an open single quote",
    "an unfinished statement",
    "a syntax error",
]

_WILDCARD = re.compile(r"[*?[]")


class Variable(NamedTuple):
    """A use of `$name`. `quoted` is inside double quotes; `alone` is with no other text in them."""

    name: str
    quoted: bool = False
    alone: bool = False


class Word(NamedTuple):
    """One word. `text` has no quoting left; expansions stay as written, and make it `dynamic`."""

    text: str
    source: str
    dynamic: bool = False

    @property
    def is_glob(self) -> bool:
        """Whether it has a wildcard outside quotes."""
        return bool(_WILDCARD.search(self.source) and _WILDCARD.search(mask_quoted(self.source)))


class Redirect(NamedTuple):
    """A redirection to or from a file. Copying or closing a descriptor does not count."""

    writes: bool
    target: Word


class Command(NamedTuple):
    """A simple command. `source` is its assignments and words as written, spacing included."""

    words: tuple[Word, ...]
    assignments: tuple[Word, ...] = ()
    redirects: tuple[Redirect, ...] = ()
    source: str = ""

    @property
    def argv(self) -> tuple[str, ...]:
        return tuple([word.text for word in self.words])


class CommandLine(NamedTuple):
    """What a command line holds, at any depth. `assigned` names the variables that it sets."""

    commands: tuple[Command, ...]
    constructs: frozenset[Construct] = frozenset()
    variables: tuple[Variable, ...] = ()
    assigned: frozenset[str] = frozenset()


_CONSTRUCTS: dict[str, Construct] = {
    "subshell": "a subshell",
    "function_definition": "a function",
    "if_statement": "an if",
    "for_statement": "a loop",
    "c_style_for_statement": "a loop",
    "while_statement": "a loop",
    "case_statement": "a case",
    "command_substitution": "a command substitution",
    "process_substitution": "a process substitution",
    "heredoc_redirect": "a here-document",
    "brace_expression": "a brace expansion",
    "ansi_c_string": "a $'...' string",
    "array": "an array",
    "arithmetic_expansion": "arithmetic",
}
_EXPANSIONS = {"simple_expansion", "expansion", "command_substitution", "process_substitution"}
SIMPLE_COMMANDS = {"command", "declaration_command", "unset_command", "test_command"}
REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_KEYWORDS = {
    *("if", "then", "elif", "else", "fi"),
    *("for", "select", "while", "until", "do", "done"),
    *("case", "esac", "function"),
}
_LONGEST_PIPELINE = 64
_PLAIN_WORDS = r"[\w./-]+(?: +[\w./:=,@%+-]+)*"
_PLAIN_EXPANSION = r"\s*\$\{\w+\}"
_BRACE_EXPANSION = r"(?<!\\)\{(?=[^{}]*\})[^{}]*(,|\.\.)"
_INNERMOST_SUBSTITUTION = r"(?<!\\)(?:`([^`]*)`|\$\(([^()`]*)\))"
_QUOTED = r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*+\""""
_UNQUOTED_ESCAPE = r"\\(.)|\\\n"
_DOUBLE_QUOTED_ESCAPE = r'\\([$`"\\])|\\\n'
_ANSI_C_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3]?[0-7]{1,2}|[abfnrtv\\'\"])"


@cache
def _bash() -> "Language":
    # tree-sitter is slow to import, and plain commands do not need it.
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def parse(source: str) -> "Node":
    """The syntax tree of a script. Offsets in it count UTF-8 bytes."""
    from tree_sitter import Parser  # slow to import

    return Parser(_bash()).parse(source.encode(errors="replace")).root_node


def parse_line(source: str) -> "Node":
    """As `parse`, with two faults of the grammar avoided. Each puts a `;` for another character."""
    if "|" not in source:
        return parse(source)
    source = _with_short_pipelines(source)
    root = parse(source)
    repaired = _with_line_breaks_kept(source, root)
    return root if repaired == source else parse(repaired)


def _with_short_pipelines(source: str) -> str:
    """The grammar's time is quadratic in the length of a pipeline, so a long one is cut up."""
    if source.count("|") < _LONGEST_PIPELINE or "esac" in source:  # `case` has its own `|`
        return source
    pipes = count(1)

    def cut(found: re.Match[str]) -> str:
        is_cut = found[0] == "|" and next(pipes) % _LONGEST_PIPELINE == 0
        return ";" if is_cut else found[0]

    return re.sub(rf"{_QUOTED}|>\||\|[|&]?", cut, source)


def _with_line_breaks_kept(source: str, root: "Node") -> str:
    """After a pipeline of three, the grammar can take the next line for further arguments."""
    if "\n" not in source:
        return source
    encoded = bytearray(source.encode(errors="replace"))
    for node in walk(root):
        if node.type in ("command", "file_redirect"):
            for before, after in pairwise(node.children):
                line_break = re.search(rb"(?<!\\)\n", encoded[before.end_byte : after.start_byte])
                if line_break and before.type != "comment":
                    encoded[before.end_byte + line_break.start()] = ord(";")
    return encoded.decode()


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def mask_quoted(source: str) -> str:
    """The source with only the first character of each quoted text or escape, such as `'`."""
    return re.sub(_QUOTED, lambda quoted: quoted[0][0], source)


def walk(root: "Node") -> Iterator["Node"]:
    """Every node from `root` down, in the order of the source, however deep."""
    return (node for node, _ in walk_with_parents(root))


def walk_with_parents(root: "Node") -> Iterator[tuple["Node", "Node"]]:
    """As `walk`, each node with its parent. `Node.parent` is slow: it searches from the root."""
    # `Node.children` would keep the whole tree alive, and slow down the garbage collector.
    cursor = root.walk()
    parents = [root]
    while node := cursor.node:
        yield node, parents[-1]
        if cursor.goto_first_child():
            parents.append(node)
            continue
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return
            parents.pop()


@lru_cache(maxsize=512)
def read(source: str) -> CommandLine:
    """Analyse a command line."""
    if plain := plain_words(source):
        words = tuple(Word(word, word) for word in plain)
        return CommandLine((Command(words, source=source),))
    return _Reader(source).script()


def plain_words(source: str) -> tuple[str, ...]:
    """The words of a line that is so plain that the parser need not be loaded. Else none."""
    if re.fullmatch(_PLAIN_WORDS, source) and source.split()[0] not in _KEYWORDS:
        return tuple(source.split())
    return ()


class _Reader:
    """One pass over a syntax tree."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.bytes = source.encode(errors="replace")
        self.commands: list[Command] = []
        self.constructs: set[Construct] = set()
        self.variables: list[Variable] = []
        self.assigned: set[str] = set()
        # Redirections that belong to a command not yet visited, by the id of its node.
        self.trailing: dict[int, list[Node]] = {}

    def script(self) -> CommandLine:
        for node, parent in walk_with_parents(parse_line(self.source)):
            self.note_construct(node, parent)
            self.collect_commands(node, parent)
        return CommandLine(
            commands=tuple(self.commands),
            constructs=frozenset(self.constructs),
            variables=tuple(self.variables),
            assigned=frozenset(self.assigned),
        )

    def note_construct(self, node: "Node", parent: "Node") -> None:
        """Record the construct or the variable that a node is."""
        if construct := _construct(node, parent):
            self.constructs.add(construct)
        elif node.type in ("simple_expansion", "expansion"):
            quoted = parent.type == "string"
            name = text_of(node).strip().strip("${}") or "$"
            alone = quoted and parent.child_count == 3  # the variable and its two quotes
            self.variables.append(Variable(name, quoted, alone))

    def collect_commands(self, node: "Node", parent: "Node") -> None:
        """Record the command that a node is, or those that the grammar leaves unread in it."""
        if node.type == "redirected_statement":
            self.assign_redirects(node)
        elif node.type in SIMPLE_COMMANDS:
            self.commands.append(self.command(_pieces(node) + self.trailing.pop(node.id, [])))
        elif node.type == "variable_assignment" and parent.type != "command":
            self.assigned.add(text_of(node.children[0]))
            if parent.type != "declaration_command":
                self.commands.append(self.command([node]))
        elif node.type == "heredoc_redirect":
            self.commands.extend(_in_here_document(node))
        elif node.type == "word" and parent.type == "expansion":
            self.commands.extend(_substituted(text_of(node)))

    def assign_redirects(self, statement: "Node") -> None:
        """The grammar hangs `a && b > f` on the whole list; the redirection belongs to `b`."""
        redirects = [child for child in statement.children if child.type in REDIRECTS]
        redirects += self.trailing.pop(statement.id, [])
        body = statement.child_by_field_name("body")
        while body and body.type in ("list", "pipeline", "negated_command"):
            body = body.named_children[-1]
        if body and (body.type in SIMPLE_COMMANDS or body.type == "redirected_statement"):
            self.trailing[body.id] = redirects
        else:
            self.commands.append(self.command(redirects))

    def command(self, pieces: list["Node"]) -> Command:
        nodes: list[Node] = []
        redirects: list[Redirect] = []
        for piece in pieces:
            if piece.type not in REDIRECTS:
                nodes.append(piece)
                continue
            nodes += piece.children_by_field_name("argument")
            for redirect in (piece, *piece.children_by_field_name("redirect")):
                # The grammar takes the words after a target for further targets.
                targets = redirect.children_by_field_name("destination")
                if targets:
                    redirects += _redirect(redirect, targets[0])
                nodes += targets[1:]
        assignments = list(takewhile(lambda node: node.type == "variable_assignment", nodes))
        words, source = self.words(nodes)
        return Command(
            words=tuple(words[len(assignments) :]),
            assignments=tuple(words[: len(assignments)]),
            redirects=tuple(redirects),
            source=source,
        )

    def words(self, nodes: list["Node"]) -> tuple[list[Word], str]:
        """The words, rejoined where the grammar split one at a continued line, and their source."""
        words: list[Word] = []
        source = []
        end = 0
        for node in nodes:
            word = word_of(node)
            gap = b""
            if words:
                gap = self.bytes[end : node.start_byte].replace(b"\\\n", b"")
            if words and not gap and node.type != "variable_assignment":
                last = words.pop()
                word = Word(
                    last.text + word.text, last.source + word.source, last.dynamic or word.dynamic
                )
            words.append(word)
            if gap.strip():
                gap = b" "  # a redirection stood between the two words
            source += [gap.decode(), text_of(node)]
            end = node.end_byte
        return words, "".join(source)


def _construct(node: "Node", parent: "Node") -> Construct | None:
    if node.is_missing or node.is_error:
        return _syntax_error(node, parent)
    if node.type == "compound_statement":
        if node.children[0].type == "((":
            return "arithmetic"
        return "a { } group"
    if node.type == "&" and parent.type != "binary_expression":
        return "a trailing &"
    if node.type == "expansion" and not re.fullmatch(_PLAIN_EXPANSION, text_of(node)):
        return "a ${...} operation"
    if node.type == "concatenation":
        # Braces and commas count only outside quotes, so any other part stands as one letter.
        bare = "".join(text_of(child) if child.type == "word" else "x" for child in node.children)
        if re.search(_BRACE_EXPANSION, bare):
            return "a brace expansion"
    return _CONSTRUCTS.get(node.type)


def _syntax_error(node: "Node", parent: "Node") -> Construct | None:
    """The kind of error that a missing or unreadable node stands for."""
    if node.is_missing:
        dangling_pipe = node.type == "word" and _type_before(node) in ("|", "|&")
        if dangling_pipe or node.type in ("fi", "done"):
            return "an unfinished statement"
        return "a syntax error"
    if parent.is_error and parent.id != node.id:
        return None  # the outer error has been recorded
    if text_of(node).lstrip().startswith("'"):
        return "an open single quote"
    return "a syntax error"


def _type_before(node: "Node") -> str:
    while node.prev_sibling is None and node.parent is not None:
        node = node.parent
    return node.prev_sibling.type if node.prev_sibling else ""


def _pieces(node: "Node") -> list["Node"]:
    """The words and redirections of a simple command. The expression in `[ ... ]` is flattened."""
    pieces = []
    waiting = node.children[::-1]
    while waiting:
        piece = waiting.pop()
        if piece.type.endswith("_expression") and piece.type != "brace_expression":
            waiting.extend(reversed(piece.children))
        elif piece.type != "comment" and piece.end_byte > piece.start_byte:
            pieces.append(piece)
    return pieces


def _redirect(node: "Node", target: "Node") -> list[Redirect]:
    """The redirection, or nothing if it only copies or closes a descriptor, as `2>&1` does."""
    operator = ""
    for child in node.children:
        if not child.is_named:
            operator = child.type
            break
    word = word_of(target)
    if operator.endswith(("&", "&-")) and (word.text.isdigit() or word.text == "-"):
        return []
    return [Redirect(">" in operator, word)]


def word_of(root: "Node") -> Word:
    """The word that a node spells, with its quotes and escapes removed."""
    parts = []
    dynamic = False
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in _EXPANSIONS or node.type == "arithmetic_expansion":
            dynamic = True
            parts.append(text_of(node))
        elif node.type == "string":
            dynamic |= any(child.type in _EXPANSIONS for child in node.children)
            parts.append(re.sub(_DOUBLE_QUOTED_ESCAPE, r"\1", text_of(node).lstrip()[1:-1]))
        elif node.children:
            waiting.extend(reversed(node.children))
        else:
            parts.append(_unquote(node.type, text_of(node)))
    return Word("".join(parts), text_of(root), dynamic)


def _unquote(kind: str, text: str) -> str:
    def decode(escape: re.Match[str]) -> str:
        return escape[0].encode().decode("unicode_escape")

    if kind == "raw_string":
        return text[1:-1]
    if kind == "ansi_c_string":
        return re.sub(_ANSI_C_ESCAPE, decode, text[2:-1])
    return re.sub(_UNQUOTED_ESCAPE, r"\1", text)


def _in_here_document(node: "Node") -> list[Command]:
    parts = {child.type: child for child in node.children}
    start = parts.get("heredoc_start")
    body = parts.get("heredoc_body")
    if not start or not body:
        return []
    if set(text_of(start)) & set("'\"\\"):
        return []  # a quoted delimiter turns substitution off
    unread = [child for child in body.children if child.type == "heredoc_content"] or [body]
    return [command for part in unread for command in _substituted(text_of(part))]


def _substituted(text: str) -> list[Command]:
    """The commands of the innermost substitutions in text that the grammar leaves unread."""
    commands: list[Command] = []
    for in_backticks, in_parentheses in re.findall(_INNERMOST_SUBSTITUTION, text):
        commands += read(in_backticks or in_parentheses).commands
    return commands
