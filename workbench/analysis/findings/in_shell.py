"""Reads shell code from the top down, keeping track of where each command's input and output lead."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from workbench.analysis.findings import shell_words
from workbench.analysis.findings.bashisms import bashism
from workbench.analysis.findings.facts import (
    UNKNOWN,
    Act,
    Facts,
    Piece,
    Read,
    Remark,
    Spot,
    Start,
    Use,
)
from workbench.analysis.findings.literals import jq_paths
from workbench.formats.shell import parse, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_BRANCHING = ("if_statement", "case_statement", "for_statement", "c_style_for_statement")
_MATCHES = r"grep -\w*q|=~|== \*"


class _Place(NamedTuple):
    """Where a statement stands.

    Attributes:
        stdin: The payload as the hook got it, a copy of it, or something else.
        stdout: The hook's stream that its stdout leads to.
        last: Its status is the script's.
        optional: Its failure is provided for.
        nested: In a subshell, which `exit` leaves.
        redirects: Those that the grammar hangs on a statement around it.
    """

    stdin: Literal["payload", "copy", ""]
    stdout: Literal["stdout", "stderr", ""] = "stdout"
    sure: bool = True
    last: bool = True
    optional: bool = False
    nested: bool = False
    in_function: bool = False
    on_match: bool = False
    redirects: tuple["Node", ...] = ()


def read_shell(
    piece: Piece, facts: Facts, known: Mapping[str, str], cwd: Path | None
) -> list[Start]:
    """Add what a piece shows to `facts`, and return the programs that it starts."""
    reader, root = _Reader(piece, facts, known, cwd), parse(piece.text)
    for node in walk(root):
        reader.note(node)
    if root.has_error:
        facts.opaque = True
    else:
        reader.visit(root, _Place("payload" if piece.fed else ""))
        facts.add_acts(reader.acts if piece.heard else ())
    return [start for start in reader.starts if start.words[0].value not in reader.functions]


class _Reader:
    def __init__(
        self, piece: Piece, facts: Facts, known: Mapping[str, str], cwd: Path | None
    ) -> None:
        self.piece, self.facts, self.known, self.cwd = piece, facts, dict(known), cwd
        self.bytes = piece.text.encode(errors="replace")
        self.acts: list[Act] = []
        self.starts: list[Start] = []
        self.functions: set[str] = set()
        self.copies: set[str] = set()
        self.end_of_act = 0
        self.may_have_exited = self.drained = False

    def spot(self, node: "Node") -> Spot:
        return Spot(self.piece, node.start_point[0])

    def note(self, node: "Node") -> None:
        """What holds of a node wherever it stands."""
        if self.piece.language == "sh" and (found := bashism(node)):
            self.facts.bashisms.append(Remark(self.spot(node), *found))
        if node.type in ("variable_assignment", "for_statement", "declaration_command"):
            names = [text_of(child) for child in node.children if child.type == "variable_name"]
            if node.type == "declaration_command" or f"${{{''.join(names)}:-" not in text_of(node):
                self.facts.assigned.update(names)
            for name in names:
                self.known.pop(name, None)

    def visit(self, node: "Node", place: _Place) -> None:
        parts = [child for child in node.named_children if child.type != "comment"]
        if node.type == "redirected_statement":
            self.visit(parts[0], place._replace(redirects=(*parts[1:], *place.redirects)))
            self.each(parts[1:], place._replace(stdout="", last=False, redirects=()))
        elif node.type == "list":
            self.chain(node, parts, place)
        elif node.type == "pipeline":
            self.pipeline(parts, place)
        elif node.type == "command":
            self.each(parts, place._replace(last=False, redirects=()))
            self.command(node, place)
        else:
            if node.type in ("simple_expansion", "expansion"):
                self.variable(node, place)
            inner = self.inside(node, self.redirected(place, place.redirects))
            self.each(parts[:-1], inner._replace(last=False))
            self.each(parts[-1:], inner)
            if node.type == "variable_assignment":
                self.assignment(node, place)

    def each(self, nodes: Sequence["Node"], place: _Place) -> None:
        for node in nodes:
            self.visit(node, place)

    def inside(self, node: "Node", place: _Place) -> _Place:
        """The place of a construct's parts."""
        if node.type in ("command_substitution", "process_substitution"):
            return place._replace(stdout="", nested=True, last=False)
        if node.type == "function_definition":
            self.functions.add(text_of(node.named_children[0]))
            return place._replace(stdin="", sure=False, last=False, in_function=True)
        if node.type == "while_statement":
            self.facts.reads_stdin |= place.stdin == "payload"
            return place._replace(stdin="", sure=False, last=False)
        if node.type in (*_BRANCHING, "else_clause", "elif_clause", "case_item"):
            test = text_of(node.named_children[0]) if node.named_children else ""
            matched = node.type in ("if_statement", "elif_clause") and _is_match(test)
            return place._replace(
                sure=False,
                on_match=matched or (node.type == "case_item" and len(test) > 2 and "*" in test),
            )
        return place._replace(nested=place.nested or node.type == "subshell")

    def chain(self, node: "Node", parts: list["Node"], place: _Place) -> None:
        """`a && b`, or `a || b`."""
        both, left = any(child.type == "&&" for child in node.children), text_of(parts[0])
        prepares = both and bool(re.match(r"(?:cd|export) [^&|]*$", left))
        if both and place.last and place.sure and not prepares and self.piece.heard:
            self.facts.trailing_test = self.spot(node)
        optional = place.optional or not (both or re.match(r"exit [1-9]", text_of(parts[-1])))
        self.visit(parts[0], place._replace(last=False, optional=optional, redirects=()))
        self.visit(
            parts[-1],
            place._replace(sure=place.sure and prepares, on_match=both and _is_match(left)),
        )

    def pipeline(self, parts: list["Node"], place: _Place) -> None:
        for part in parts[:-1]:
            self.visit(part, place._replace(stdout="", nested=True, last=False, redirects=()))
            text = text_of(part)
            passes = place.stdin and re.fullmatch(r"cat(?: -)?|tee [^|]*", text)
            echoes = re.fullmatch(r"(?:echo|printf ['\"]?%s(?:\\n)?['\"]?) (\S+)", text)
            place = place._replace(
                stdin="copy" if passes or (echoes and self.is_copy(echoes[1])) else ""
            )
        self.visit(parts[-1], place._replace(nested=place.nested or len(parts) > 1))

    def is_copy(self, word: str) -> bool:
        return word.strip('"${} ') in self.copies

    def assignment(self, node: "Node", place: _Place) -> None:
        name, _, value = text_of(node).partition("=")
        self.copies.discard(name)
        if place.stdin and re.match(
            r'"?(?:\$\(|`)(?:cat(?: -| /dev/stdin)?|< ?/dev/stdin)(?:[)`]| 2>| \|\|)', value
        ):
            self.copies.add(name)
            self.facts.reads_stdin = True

    def variable(self, node: "Node", place: _Place) -> None:
        source = text_of(node).strip()
        found = re.match(r"\$\{?#?(\w+)(:?[-=+?])?", source)
        if not found or (found[1] == "1" and (place.in_function or self.piece.arguments)):
            return
        tested = re.search(rb'-[nz] "?$', self.bytes[max(node.start_byte - 5, 0) : node.start_byte])
        self.facts.uses.append(Use(found[1], source, self.spot(node), bool(found[2] or tested)))

    def redirected(self, place: _Place, redirects: Sequence["Node"]) -> _Place:
        for redirect in redirects:
            text = text_of(redirect)
            if redirect.type == "heredoc_redirect":
                piped = any(child.type == "pipeline" for child in redirect.children)
                place = place._replace(stdin="", stdout="" if piped else place.stdout)
                place = self.redirected(place, redirect.children_by_field_name("redirect"))
            elif text.startswith("<") and "/dev/stdin" not in text:
                place = place._replace(stdin="copy" if self.is_copy(text.lstrip("<")) else "")
            elif re.match(r"[1&]?>", text):
                place = place._replace(
                    stdout="stderr" if re.search(r"&2|/dev/stderr", text) else ""
                )
        return place._replace(redirects=())

    def command(self, node: "Node", place: _Place) -> None:
        name = node.child_by_field_name("name")
        if name is None or not name.children:
            return
        redirects = [*node.children_by_field_name("redirect"), *place.redirects]
        place = self.redirected(place, redirects)._replace(
            sure=place.sure and not self.may_have_exited
        )
        given = node.children_by_field_name("argument")
        program, words = text_of(name), [shell_words.wording(word) for word in given]
        document = self.document(redirects)
        end = max(part.end_byte for part in (node, *redirects))
        if program == "exit" and not place.nested:
            code = int(words[0]) % 256 if words and re.fullmatch(r"\d{1,4}", words[0]) else None
            self.act(node, end, place, Act(self.spot(node), exits=True, code=code))
            self.may_have_exited = True
        elif program in ("echo", "printf") and "-v" not in words[:1]:
            self.prints(node, end, place, shell_words.echoed(program, words))
        elif program == "cat" and document and not words:
            quoted = re.match(
                r"<<-?\s*['\"\\]",
                text_of(next(r for r in redirects if r.type == "heredoc_redirect")),
            )
            text = document.text.strip()
            self.prints(
                node, end, place, shell_words.checked(text if quoted else shell_words.masked(text))
            )
        elif program in ("cat", "jq"):
            self.filter(node, end, place, program, words)
        elif program in ("read", "mapfile", "readarray", "getopts", "printf"):
            self.facts.assigned.update(words)
            self.facts.reads_stdin |= program != "printf"
            self.copies.update(words[-1:] if program == "read" and place.stdin else ())
        elif program == "cd":
            folder = shell_words.expand(given[0], self.known).value if given else None
            self.cwd = (
                self.cwd / folder
                if self.cwd and folder and place.sure and not place.nested
                else None
            )
        elif program == "eval" or (program == "set" and "--" in words):
            self.facts.opaque = True
        values = tuple(shell_words.expand(word, self.known) for word in (name.children[0], *given))
        heard = self.piece.heard and place.last and place.stdout == "stdout"
        sure = place.sure and not place.optional
        self.starts.append(
            Start(values, self.spot(node), self.cwd, sure, bool(place.stdin), heard, document)
        )

    def document(self, redirects: Sequence["Node"]) -> Piece | None:
        for body in (
            child
            for redirect in redirects
            for child in redirect.children
            if child.type == "heredoc_body"
        ):
            return self.piece._replace(text=text_of(body), row=self.piece.row + body.start_point[0])
        return None

    def filter(self, node: "Node", end: int, place: _Place, program: str, words: list[str]) -> None:
        """`cat` or `jq`, which may take in the payload."""
        text, applied = (
            shell_words.jq_call(words) if program == "jq" else ("", words in ([], ["-"]))
        )
        if applied and place.stdin:
            self.facts.reads += [Read(path, self.spot(node)) for path in jq_paths(text)]
        if applied and place.stdin == "payload":
            self.facts.drained += [self.spot(node)] * (self.drained and program == "jq")
            self.facts.reads_stdin, self.drained = True, self.drained or place.sure
        self.prints(node, end, place, shell_words.jq_printed(text) if program == "jq" else UNKNOWN)

    def prints(self, node: "Node", end: int, place: _Place, text: str) -> None:
        if place.stdout == "stderr":
            self.act(node, end, place, Act(self.spot(node), stderr=text))
        elif place.stdout:
            captured = place.in_function and not text.startswith("{")
            self.act(node, end, place, Act(self.spot(node), stdout=UNKNOWN if captured else text))

    def act(self, node: "Node", end: int, place: _Place, act: Act) -> None:
        gap = self.bytes[self.end_of_act : node.start_byte]
        joined = bool(self.acts) and not gap.replace(b"&&", b"").strip(b"; \t\n\\")
        self.acts.append(act._replace(joined=joined, sure=place.sure, on_match=place.on_match))
        self.end_of_act = end


def _is_match(test: str) -> bool:
    """Whether a condition holds when a pattern is found."""
    return bool(re.search(_MATCHES, test)) and not re.search(r"(?:^|\s)! |grep -\w*v", test)
