"""What a hook does with a value that is absent: a variable or a field that it is never given.

It follows the value through assignments and into the script's own functions. Only rules that have
found an absent value ask, so a healthy hook pays nothing.
"""

import re
from collections.abc import Iterator
from typing import Literal

from workbench.reading.facts import FieldRead, Piece, Spot, VariableUse
from workbench.reading.literals import split_items

Handling = Literal[
    "tested",  # the code asks whether it is there
    "defaulted",  # another value takes its place
    "logged",  # it only goes into a log
    "used",  # it reaches a decision, or a command, with no guard
]
GUARDED = ("tested", "defaulted")

_MOST_STEPS = 3
_MOST_USES = 40

# In Python and JavaScript: what stands after a value, and what stands before it.
_TESTED_AFTER = (
    r"\s*(?:[=!]==?\s*(?:undefined|null|None)\b|is (?:not )?None\b|\?(?![.?])|&&|and\b|else\b)"
)
_TESTED_BEFORE = r"(?:!|\bnot |\btypeof |\b(?:Boolean|bool)\(|\b(?:el)?if ?\(?|&& |\band )$"
_ENDS_A_TEST = r"\s*(?:[):;]|\|\||or\b|$|[=!]==?\s*.undefined)"
_DEFAULT_AFTER = r"\s*(?:\|\||\?\?|or\b)"
_DEFAULT_ARGUMENT = r"""\(\s*["']\w+["']\s*,[^()]*\)$"""
_ASSIGNED = r"(?<![\w.])(\w+)(?:: [\w |\[\]]+)?\s*=\s*$"
_ENDS_A_STATEMENT = r"\s*(?:;|#|//|$)"
_LOGS = r"(?<!console\.)\b(?:log|logger|logging|debug)[.(]|appendFile"

# In shell
_SHELL_TEST = r'(?:-[nzdefrsx]|\[\[?(?: !)?) "?$'
_SHELL_ENDS_A_TEST = r'(?:/[^\s"]*)?"?\s*(?:\]|&&|\|\||;|-[ao]\b|$)'
_SHELL_DEFAULT = r"\$\{\w+:?[-=+?]"
_SHELL_ASSIGNED = r'(?:^|[\s;])(\w+)="?$'
_SHELL_CAPTURED = r'(?:^|[\s;])(\w+)="?\$\((?![^()]*\)"?\s*;)'
_SHELL_PRINTS = r"(?:^|[;&|])\s*(?:echo|printf|jq)\b[^;&|]*$"
_SHELL_APPENDS = r"[^;&]*>>"


def handling_of_variable(use: VariableUse) -> Handling:
    piece = use.spot.piece
    if re.search(rf"""["']{use.name}["'] (?:not )?in |-v {use.name}\b""", piece.text):
        return "tested"
    start = piece.text.find(use.source, _offset_of(use.spot))
    if start < 0:
        return "used"
    return _Flow(piece).handling(start, start + len(use.source))


def handling_of_field(read: FieldRead, key: str) -> Handling:
    """`key` is the part of its path that the payload lacks."""
    piece, name = read.spot.piece, re.escape(key)
    if re.search(rf"""["']{name}["'] (?:not )?in |has(?:OwnProperty)?\(["']{name}""", piece.text):
        return "tested"
    flow = _Flow(piece)
    accessor = rf"""\.{name}\b|\[["']{name}["']\]|\.get\(["']{name}["'][^()]*\)"""
    if found := re.compile(accessor).search(piece.text, _offset_of(read.spot)):
        if flow.in_shell:
            return flow.handling_in_jq(found.start(), found.end())
        return flow.handling(_start_of_chain(piece.text, found.start()), found.end())
    return flow.handling_of_name(key, _offset_of(read.spot) + len(read.spot.line), 1)


class _Flow:
    def __init__(self, piece: Piece) -> None:
        self.text = piece.text
        self.language = piece.language
        self.in_shell = piece.language in ("sh", "bash")

    def handling(self, start: int, end: int, steps: int = 0) -> Handling:
        """What becomes of the expression between these offsets."""
        before, after = self._around(start, end)
        source = self.text[start:end]
        if self.in_shell:
            if re.search(_SHELL_TEST, before) and re.match(_SHELL_ENDS_A_TEST, after):
                return "tested"
            if re.match(_SHELL_DEFAULT, source):
                return "defaulted"
            if (name := re.search(_SHELL_ASSIGNED, before)) and re.match(r'"?(?:;|\s|$)', after):
                return self.handling_of_name(name[1], end, steps + 1)
            return "logged" if _is_appended(before, after) else "used"

        is_a_condition = re.search(_TESTED_BEFORE, before) and re.match(_ENDS_A_TEST, after)
        if is_a_condition or re.match(_TESTED_AFTER, after):
            return "tested"
        name = re.search(_ASSIGNED, before)
        if re.match(_DEFAULT_AFTER, after) or re.search(_DEFAULT_ARGUMENT, source):
            return "defaulted"
        if name and re.match(_ENDS_A_STATEMENT, after):
            return self.handling_of_name(name[1], end, steps + 1)
        for parameter, body in self._parameters_for(start, end):
            if "=" in parameter and self.language == "node":
                return "defaulted"  # a default stands in for `undefined`, but not for `None`
            return self.handling_of_name(re.split(r"\W", parameter)[0], body, steps + 1)
        return "logged" if re.search(_LOGS, before) else "used"

    def handling_in_jq(self, start: int, end: int) -> Handling:
        before, after = self._around(start, end)
        if _is_appended(before, after):
            return "logged"
        if re.match(r"\s*[=!]= *null\b", after):
            return "tested"
        if re.match(r'\??\s*//(?!\s*(?:empty|null|""))', after):
            return "defaulted"
        if name := re.search(_SHELL_CAPTURED, before):
            return self.handling_of_name(name[1], end, 1)
        return "used"

    def handling_of_name(self, name: str, start: int, steps: int) -> Handling:
        """One test guards all the uses of a name. Otherwise the least guarded use counts."""
        if not name or steps > _MOST_STEPS:
            return "used"
        pattern = rf"""(?<![\w."'-]){name}\b(?!\s*=[^=]|["'])"""
        if self.in_shell:
            pattern = rf"\${name}\b|\$\{{{name}\b[^}}]*\}}"
        uses = list(re.compile(pattern).finditer(self.text, start))[:_MOST_USES]
        found = {self.handling(use.start(), use.end(), steps) for use in uses}
        order: tuple[Handling, ...] = ("tested", "used", "logged", "defaulted")
        return next((each for each in order if each in found), "used")

    def _around(self, start: int, end: int) -> tuple[str, str]:
        """The rest of the line on each side."""
        return self.text[:start].rpartition("\n")[2], self.text[end:].partition("\n")[0]

    def _parameters_for(self, start: int, end: int) -> Iterator[tuple[str, int]]:
        """If it is an argument for one of the script's functions: its parameter, and the body."""
        source = self.text[start:end]
        line_start = self.text.rfind("\n", 0, start) + 1
        for call in re.compile(r"(?<![\w.])(\w+)\(").finditer(self.text, line_start, start):
            arguments, _ = split_items(self.text, call.end() - 1)
            head = rf"\b(?:function|def) {call[1]}\s*\(|\b{call[1]} = (?:async )?(?:function ?)?\("
            if source in arguments and (definition := re.search(head, self.text)):
                parameters, body = split_items(self.text, definition.end() - 1)
                if (position := arguments.index(source)) < len(parameters):
                    yield parameters[position], body


def _is_appended(before: str, after: str) -> bool:
    return bool(re.search(_SHELL_PRINTS, before) and re.match(_SHELL_APPENDS, after))


def _offset_of(spot: Spot) -> int:
    return sum(len(line) + 1 for line in spot.piece.text.split("\n")[: spot.row])


def _start_of_chain(text: str, end: int) -> int:
    """Where `a.b["c"].get("d")` begins, given an offset in it at which an accessor starts."""
    line_start = text.rfind("\n", 0, end) + 1
    link = r"""\??\.\w+(?:\([^()]*\))?|\[[^\[\]]*\]"""
    chain = re.compile(rf"\b\w+(?:{link})*\??$").search(text, max(line_start, end - 200), end)
    return chain.start() if chain else end
