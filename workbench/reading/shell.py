"""Reads shell code from the top down, tracking where each command's input and output lead."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from workbench.formats.shell import parse, text_of, walk
from workbench.reading.facts import (
    UNKNOWN,
    Facts,
    FieldRead,
    Output,
    Piece,
    Spot,
    Start,
    Unportable,
    Unread,
    VariableUse,
)
from workbench.reading.jq import jq_call, jq_parsed_paths, jq_paths, jq_printed
from workbench.reading.shell_words import (
    VARIABLE_NODES,
    echoed,
    expand,
    masked,
    printed_line,
    word_text,
)
from workbench.reading.unportable import bashism, not_on_macos

if TYPE_CHECKING:
    from tree_sitter import Node

_BRANCHES = (
    "if_statement",
    "elif_clause",
    "else_clause",
    "case_statement",
    "case_item",
    "for_statement",
    "c_style_for_statement",
)
_PATTERN_TEST = r"grep -\w*q|=~|== \*"
_NEGATED = r"(?:^|\s)! |grep -\w*v"
_PREPARATION = r"(?:cd|export|echo) (?:[^&|]|>&)*$"
_PASSES_STDIN_ON = r"cat(?: -)?|tee [^|]*"
_PRINTS_ONE_WORD = r"(?:echo|printf ['\"]?%s(?:\\n)?['\"]?) (\S+)"
_CAPTURES_STDIN = r'"?(?:\$\(|`)(?:cat(?: -| /dev/stdin)?|< ?/dev/stdin)(?:[)`]| 2>| \|\|)'
_NAME = r"\$\{?#?(\w+)"
_QUOTED_HEREDOC = r"<<-?\s*['\"\\]"


class _Place(NamedTuple):
    """Where a statement stands.

    Attributes:
        stdin: The payload as the hook got it, a copy of it, or something else.
        stdout: The hook's stream that its stdout leads to.
        sure: Every run gets here.
        last: Its status is the script's.
        optional: Its failure is handled, as by `||`.
        nested: In a subshell, which `exit` leaves.
        on_match: It runs when a pattern has matched.
        otherwise: It has no condition of its own.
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
    otherwise: bool = True
    redirects: tuple["Node", ...] = ()


def read_shell(
    piece: Piece, facts: Facts, known: Mapping[str, str], cwd: Path | None
) -> list[Start]:
    """Add what a piece shows to `facts`, and return the programs that it starts."""
    reader = _Reader(piece, facts, known, cwd)
    root = parse(piece.text)
    for node in walk(root):
        reader.note(node)
    if root.has_error:
        facts.unread.append(Unread("syntax", Spot(piece, 0), piece.path))
        facts.opaque = True
    else:
        reader.visit(root, _Place("payload" if piece.gets_payload else ""))
        if reader.functions and all(map(_runs_nothing, root.named_children)):
            facts.only_defines.append(piece)
        if piece.gives_answer:
            facts.add_outputs(reader.outputs)
    return [start for start in reader.starts if start.words[0].value not in reader.functions]


class _Reader:
    """`known` holds the variables whose values are known, and `copies` those with the payload."""

    def __init__(
        self, piece: Piece, facts: Facts, known: Mapping[str, str], cwd: Path | None
    ) -> None:
        self.piece = piece
        self.facts = facts
        self.known = dict(known)
        self.cwd = cwd
        self.bytes = piece.text.encode(errors="replace")
        self.outputs: list[Output] = []
        self.starts: list[Start] = []
        self.functions: set[str] = set()
        self.copies: set[str] = set()
        self.end_of_output = 0
        self.may_have_exited = False
        self.stdin_used_up = False

    def spot(self, node: "Node") -> Spot:
        return Spot(self.piece, node.start_point[0])

    def note(self, node: "Node") -> None:
        """What holds of a node wherever it stands."""
        if self.piece.language == "sh" and (found := bashism(node)):
            self.facts.bashisms.append(Unportable(self.spot(node), *found))
        if found := not_on_macos(node, self.piece):
            self.facts.not_on_macos.append(Unportable(self.spot(node), *found))
        if node.type in ("variable_assignment", "for_statement", "declaration_command"):
            names = [text_of(child) for child in node.children if child.type == "variable_name"]
            # `X=${X:-default}` still expects X from outside.
            defaults_itself = "${" + "".join(names) + ":-" in text_of(node)
            if node.type == "declaration_command" or not defaults_itself:
                self.facts.assigned.update(names)
            for name in names:
                self.known.pop(name, None)

    # Statements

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
            if node.type in VARIABLE_NODES:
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
            return place._replace(
                stdin="", sure=False, last=False, in_function=True, otherwise=False
            )
        if node.type == "while_statement":
            self.facts.reads_stdin |= place.stdin == "payload"
            return place._replace(stdin="", sure=False, last=False)
        if node.type in _BRANCHES:
            otherwise = node.type == "else_clause" or text_of(node).startswith("*)")
            on_match = _branches_on_match(node)
            return place._replace(sure=False, on_match=on_match, otherwise=otherwise)
        return place._replace(nested=place.nested or node.type == "subshell")

    def chain(self, node: "Node", parts: list["Node"], place: _Place) -> None:
        """`a && b`, or `a || b`."""
        left, right = parts[0], parts[-1]
        is_and = any(child.type == "&&" for child in node.children)
        # `cd x && ...` is no test: the right side is expected to run.
        prepares = is_and and bool(re.match(_PREPARATION, text_of(left)))
        if is_and and place.last and place.sure and not prepares and self.piece.gives_answer:
            self.facts.trailing_test = self.spot(node)
        handles_failure = not is_and and not re.match(r"exit [1-9]", text_of(right))
        optional = place.optional or handles_failure
        self.visit(left, place._replace(last=False, optional=optional, redirects=()))
        on_match = is_and and _is_match(text_of(left))
        sure = place.sure and prepares
        self.visit(right, place._replace(sure=sure, on_match=on_match, otherwise=not is_and))

    def pipeline(self, parts: list["Node"], place: _Place) -> None:
        for part in parts[:-1]:
            self.visit(part, place._replace(stdout="", nested=True, last=False, redirects=()))
            text = text_of(part)
            passes_on = place.stdin and re.fullmatch(_PASSES_STDIN_ON, text)
            prints = re.fullmatch(_PRINTS_ONE_WORD, text)
            if passes_on or (prints and self.is_copy(prints[1])):
                place = place._replace(stdin="copy")
            else:
                place = place._replace(stdin="")
        self.visit(parts[-1], place._replace(nested=place.nested or len(parts) > 1))

    # Variables and redirects

    def is_copy(self, word: str) -> bool:
        return word.strip('"${} ') in self.copies

    def assignment(self, node: "Node", place: _Place) -> None:
        name, _, value = text_of(node).partition("=")
        self.copies.discard(name)
        if place.stdin and re.match(_CAPTURES_STDIN, value):
            self.copies.add(name)
            self.facts.reads_stdin = True

    def variable(self, node: "Node", place: _Place) -> None:
        source = text_of(node).strip()
        found = re.match(_NAME, source)
        if not found:
            return
        name = found[1]
        if name == "1" and (place.in_function or self.piece.has_arguments):
            return
        self.facts.uses.append(VariableUse(name, source, self.spot(node)))

    def redirected(self, place: _Place, redirects: Sequence["Node"]) -> _Place:
        for redirect in redirects:
            text = text_of(redirect)
            if redirect.type == "heredoc_redirect":
                # The grammar puts the rest of the line, pipes included, inside the redirect.
                place = place._replace(stdin="")
                if any(child.type == "pipeline" for child in redirect.children):
                    place = place._replace(stdout="")
                place = self.redirected(place, redirect.children_by_field_name("redirect"))
            elif text.startswith("<") and "/dev/stdin" not in text:
                place = place._replace(stdin="copy" if self.is_copy(text.lstrip("<")) else "")
            elif re.match(r"[1&]?>", text):
                to_stderr = "&2" in text or "/dev/stderr" in text
                place = place._replace(stdout="stderr" if to_stderr else "")
        return place._replace(redirects=())

    # Commands

    def command(self, node: "Node", place: _Place) -> None:
        name = node.child_by_field_name("name")
        if name is None or not name.children:
            return
        redirects = [*node.children_by_field_name("redirect"), *place.redirects]
        place = self.redirected(place, redirects)
        if self.may_have_exited:
            place = place._replace(sure=False)
        program = text_of(name)
        arguments = node.children_by_field_name("argument")
        words = [word_text(argument) for argument in arguments]
        heredoc = self.heredoc(redirects)
        end = max(part.end_byte for part in (node, *redirects))

        if program == "exit" and not place.nested:
            output = Output(self.spot(node), exits=True, code=_exit_code(words))
            self.add_output(node, end, place, output)
            self.may_have_exited = True
        elif program in ("echo", "printf") and "-v" not in words[:1]:
            self.prints(node, end, place, echoed(program, words))
        elif program == "cat" and heredoc and not words:
            self.prints(node, end, place, _heredoc_text(heredoc, redirects))
        elif program == "cat":
            if words in ([], ["-"]):
                self.takes_stdin(place)
            self.prints(node, end, place, UNKNOWN)
        elif program == "jq":
            self.jq(node, end, place, words)
        elif program == "grep" and sum(not word.startswith("-") for word in words) <= 1:
            self.facts.reads_stdin |= place.stdin == "payload"
        elif program == "printf":  # printf -v NAME
            self.facts.assigned.update(words)
        elif program in ("read", "mapfile", "readarray", "getopts"):
            self.facts.assigned.update(words)
            self.facts.reads_stdin = True
            if program == "read" and place.stdin and words:
                self.copies.add(words[-1])
        elif program == "cd":
            self.cwd = self.folder_after_cd(arguments, place)
        elif program == "eval" or (program == "set" and "--" in words):
            self.facts.opaque = True

        start = Start(
            words=tuple(expand(word, self.known) for word in (name.children[0], *arguments)),
            spot=self.spot(node),
            cwd=self.cwd,
            sure=place.sure and not place.optional,
            gets_payload=bool(place.stdin),
            gives_answer=self.piece.gives_answer and place.last and place.stdout == "stdout",
            heredoc=heredoc,
        )
        self.starts.append(start)

    def heredoc(self, redirects: Sequence["Node"]) -> Piece | None:
        for redirect in redirects:
            for child in redirect.children:
                if child.type == "heredoc_body":
                    row = self.piece.row + child.start_point[0]
                    return self.piece._replace(text=text_of(child), row=row)
        return None

    def folder_after_cd(self, arguments: Sequence["Node"], place: _Place) -> Path | None:
        """None if only a run can tell."""
        if not arguments or not self.cwd or not place.sure or place.nested:
            return None
        folder = expand(arguments[0], self.known).value
        return self.cwd / folder if folder else None

    def jq(self, node: "Node", end: int, place: _Place, words: list[str]) -> None:
        program, reads_stdin = jq_call(words)
        if reads_stdin and place.stdin:
            self.facts.reads += [FieldRead(path, self.spot(node)) for path in jq_paths(program)]
            self.facts.parsed_fields += [
                FieldRead(path, self.spot(node)) for path in jq_parsed_paths(program)
            ]
            if place.stdin == "payload" and self.stdin_used_up:
                self.facts.stdin_rereads.append(self.spot(node))
            self.takes_stdin(place)
        self.prints(node, end, place, jq_printed(program))

    def takes_stdin(self, place: _Place) -> None:
        if place.stdin == "payload":
            self.facts.reads_stdin = True
            self.stdin_used_up |= place.sure

    def prints(self, node: "Node", end: int, place: _Place, text: str) -> None:
        if place.stdout == "stderr":
            self.add_output(node, end, place, Output(self.spot(node), stderr=text))
        elif place.stdout:
            # A function's plain text is usually captured by its caller.
            if place.in_function and not text.startswith("{"):
                text = UNKNOWN
            self.add_output(node, end, place, Output(self.spot(node), stdout=text))

    def add_output(self, node: "Node", end: int, place: _Place, output: Output) -> None:
        gap = self.bytes[self.end_of_output : node.start_byte]
        joined = bool(self.outputs) and not gap.replace(b"&&", b"").strip(b"; \t\n\\")
        output = output._replace(
            joined=joined, sure=place.sure, on_match=place.on_match, otherwise=place.otherwise
        )
        self.outputs.append(output._replace(spans=((node.start_byte, end),)))
        self.end_of_output = end


def _runs_nothing(node: "Node") -> bool:
    if node.type == "variable_assignment":
        return not re.search(r"\$\(|`", text_of(node))
    sets_options = re.fullmatch(r"set [-+][\w -]+", text_of(node))
    return node.type in ("comment", "function_definition") or bool(sets_options)


def _exit_code(words: list[str]) -> int | None:
    if words and re.fullmatch(r"\d{1,4}", words[0]):
        return int(words[0]) % 256
    return None


def _heredoc_text(heredoc: Piece, redirects: Sequence["Node"]) -> str:
    """What `cat <<EOF` prints. Nothing is expanded if the delimiter is in quotes."""
    opening = next(redirect for redirect in redirects if redirect.type == "heredoc_redirect")
    text = heredoc.text.strip()
    if not re.match(_QUOTED_HEREDOC, text_of(opening)):
        text = masked(text)
    return printed_line(text)


def _branches_on_match(node: "Node") -> bool:
    if not node.named_children:
        return False
    test = text_of(node.named_children[0])
    if node.type == "case_item":
        return len(test) > 2 and "*" in test  # a glob, but not the catch-all
    return node.type in ("if_statement", "elif_clause") and _is_match(test)


def _is_match(test: str) -> bool:
    """Whether a condition holds when a pattern is found."""
    return bool(re.search(_PATTERN_TEST, test)) and not re.search(_NEGATED, test)
