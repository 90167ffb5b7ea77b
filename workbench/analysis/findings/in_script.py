"""Reads Python and JavaScript, whose hooks take in a payload and answer in much the same words."""

import re
from collections import Counter
from collections.abc import Iterator

from workbench.analysis.findings.facts import UNKNOWN, Act, Facts, Piece, Read, Spot, Use
from workbench.analysis.findings.literals import STRING, object_of, printed, split, string_of

_STDIN = r"\bstdin\b|(?:readFileSync|open)\(\s*0\b|\bfileinput\b|\binput\(\)"
_PARSES = r"(?:json\.loads?|JSON\.parse)\("
_KEYED = r"""\s*(?:\.get\(\s*["'](\w+)["'](?:[^()]|\([^()]*\))*\)|(?:\?\.)?\[["'](\w+)["']\])"""
_DOTTED = r"|\??\.([A-Za-z_]\w*)\b(?!\s*\()"
_VARIABLE = (
    r"""\b(?:environ\.get\(|getenv\(|environ\[|process\.env\[)\s*["'](\w+)["'][^()\]\n]*[)\]]"""
)
_OUTPUT = (
    r"(?<![\w.])(print|json\.dump|console\.(?:log|error|warn)|(?:sys|process)\.std(?:out|err)\.write"
    r"|(?:sys\.|process\.|os\._)?exit|raise SystemExit)\(|\bprocess\.exitCode\s*=\s*(\w+)"
)
_FUNCTION = r"\b(?:def|function)\b ?(\w*) ?\(([^)]*)"
_ENDS = r"[ \t]*(?:(?:or|\|\||\?\?|if [\w.()]+ else) \{\})?[ \t]*(?:[;\n]|$)"
_BRANCHES = r"\b(?:if|for|while|try|def|function|match|switch|and|or)\b|=>|&&|\|\||\?"


def read_script(piece: Piece, facts: Facts) -> None:
    script = _Script(piece)
    facts.reads_stdin |= bool(re.search(_STDIN, script.text))
    facts.uses += script.uses()
    facts.opaque |= "dotenv" in script.text
    facts.assigned |= set(
        re.findall(r"""(?:environ|process\.env)[.\["']+(\w+)["'\]]*\s*=(?!=)""", script.text)
    )
    if piece.fed:
        facts.reads += script.reads()
    if piece.heard:
        facts.add_acts(script.acts())


class _Script:
    """`text` is the code with its comments blanked, and `bare` with its strings' contents blanked too."""

    def __init__(self, piece: Piece) -> None:
        self.piece, self.python = piece, piece.language == "python"
        comment = r"#.*" if self.python else r"(?<!\\)//.*|/\*[\s\S]*?\*/"
        self.text = re.sub(
            f"({STRING})|{comment}", lambda found: found[1] or _blank(found[0]), piece.text
        )
        self.bare = re.sub(STRING, lambda found: f'"{_blank(found[0][2:])}"', self.text)
        self.step = re.compile(_KEYED if self.python else _KEYED + _DOTTED)

    def spot(self, place: int) -> Spot:
        return Spot(self.piece, self.text.count("\n", 0, place))

    def found(self, pattern: str) -> Iterator[re.Match[str]]:
        """Matches that begin in code, not inside a string."""
        return (
            match for match in re.finditer(pattern, self.text) if self.bare[match.start()] != " "
        )

    def uses(self) -> Iterator[Use]:
        for use in self.found(rf"(?:os\.)?{_VARIABLE}|\bprocess\.env\.(\w+)"):
            guarded = "," in use[0] or re.match(
                r"\s*(or\b|\|\||\?\?)", self.text[use.end() : use.end() + 20]
            )
            yield Use(use[1] or use[2], use[0], self.spot(use.start()), bool(guarded))
        if not self.piece.arguments:
            for use in self.found(r"\bsys\.argv\[1\]|\bprocess\.argv\[2\]"):
                yield Use("1", use[0], self.spot(use.start()), guarded=True)

    # The payload

    def reads(self) -> Iterator[Read]:
        """Follows the parsed payload, and its parts, through names that are bound once and through functions."""
        parsed = [(call.start(), *split(self.text, call.end() - 1)) for call in self.found(_PARSES)]
        waiting: list[tuple[int, int, tuple[str, ...]]]
        waiting = [
            (start, end, ()) for start, given, end in parsed if given and self.is_stdin(given[0])
        ]
        passed, followed, written = self.passed(), set[str](), set[tuple[str, ...]]()
        bindings = self.bindings() - Counter(
            name for name, parameter in passed if name == parameter
        )
        while waiting:
            start, end, path = waiting.pop(0)
            while step := self.step.match(self.text, end):
                path, end = (*path, step[step.lastindex or 0]), step.end()
            if re.match(r"\s*=(?!=)", self.text[end : end + 20]):
                written.add(path)
            elif path and path not in written:
                yield Read(path, self.spot(start))
            before = (
                self.bare[max(start - 200, 0) : start]
                if re.match(_ENDS, self.text[end : end + 200])
                else ""
            )
            if unpacked := re.search(r"\{([^{}]*)\}\s*=\s*$", before):
                keys = re.findall(r"(?:^|,)\s*(\w+)", unpacked[1])
                yield from (Read((*path, key), self.spot(start)) for key in keys)
            names = re.findall(r"(?<![\w.])(\w+)\s*=\s*$", before)
            names += [parameter for name, parameter in passed if name == self.text[start:end]]
            uses = [rf"{name}\b" for name in names if bindings[name] == 1]
            if before.endswith("return "):
                uses += [
                    rf"{name}\(\)"
                    for name, _ in re.findall(_FUNCTION, self.bare[:start])[-1:]
                    if name
                ]
            for use in set(uses) - followed:
                followed.add(use)
                waiting += [
                    (found.start(), found.end(), path) for found in self.found(rf"(?<![\w.]){use}")
                ]

    def passed(self) -> list[tuple[str, str]]:
        """Each argument with its parameter, of the functions that are called in one place."""
        pairs: list[tuple[str, str]] = []
        for name, parameters in re.findall(_FUNCTION, self.bare):
            calls = list(self.found(rf"(?<![\w.])(?<!def )(?<!function ){name}\("))
            if name and len(calls) == 1:
                given = split(self.text, calls[0].end() - 1)[0]
                pairs += zip(given, re.findall(r"(?:^|,)\s*(\w+)", parameters), strict=False)
        return pairs

    def bindings(self) -> Counter[str]:
        """How often each name is given a value that is not empty, or is a parameter or a loop's."""
        names = re.findall(r"(?<![\w.])(\w+)\s*=(?![=>]|\s*(?:\{\}|None|null))", self.bare)
        lists = [
            " ".join(found)
            for found in re.findall(rf"{_FUNCTION}|\bfor\b(.{{0,80}}?)\b(?:in|of)\b", self.bare)
        ]
        lists += re.findall(r"(?:\([^()\n]{0,80}\)|\b\w+) ?=>", self.bare)
        return Counter(names + re.findall(r"\w+", " ".join(lists)))

    def is_stdin(self, source: str) -> bool:
        if re.search(_STDIN + "|(?i:stdin)", source):
            return True
        name = re.match(r"\w+(?=$|\s*(?:or|\|\|)|\.(?:strip|trim)\()", source)
        if not name:
            return False
        gathered = rf"process\.stdin[\s\S]{{0,200}}?\b{name[0]}\s*\+="
        return bool(re.search(rf"\b{name[0]}\s*=.*(?:{_STDIN})|{gathered}", self.text))

    # What it says

    def acts(self) -> Iterator[Act]:
        end, indent, branch = 0, -1, re.search(_BRANCHES, self.bare)
        for call in self.found(_OUTPUT):
            given, after = ([call[2]], call.end()) if call[2] else split(self.text, call.end() - 1)
            column = call.start() - self.text.rfind("\n", 0, call.start())
            gap = self.bare[end : call.start()]
            joined = (
                end > 0
                and not gap.strip("; \t\n")
                and (not self.python or "\n" not in gap or column == indent)
            )
            sure = not branch or branch.start() > call.start()
            if act := self.act(
                call[1] or "exit", given, Act(self.spot(call.start()), joined=joined, sure=sure)
            ):
                yield act
                end, indent = after, column

    def act(self, function: str, given: list[str], act: Act) -> Act | None:
        first = given[0] if given else ""
        if function.lower().endswith("exit"):
            if (message := string_of(first)) is not None:
                return act._replace(stderr=message, exits=True, code=1)
            return act._replace(
                exits=True, code=int(first or 0) % 256 if re.fullmatch(r"\d{0,4}", first) else None
            )
        stream = " ".join(
            [
                function,
                *(item for item in given[1:] if function == "json.dump" or "file" in item[:5]),
            ]
        )
        text = self.text_of(f"json.dumps({first})" if function == "json.dump" else first) + "\n"
        if re.search(r"stderr|\.error|\.warn", stream):
            return act._replace(stderr=text)
        return act._replace(stdout=text) if stream == function or "stdout" in stream else None

    def text_of(self, source: str) -> str:
        if dumped := re.match(r"(?:json\.dumps|JSON\.stringify)\(", source):
            return printed(
                object_of(self.resolved("".join(split(source, dumped.end() - 1)[0][:1])))
            )
        if (value := object_of(self.resolved(source))) is not None:
            return repr(value)
        text = string_of(source)
        return (
            UNKNOWN if text is None or (text.lstrip().startswith("{") and UNKNOWN in text) else text
        )

    def resolved(self, source: str) -> str:
        """The literal behind a name that is given one, and used once."""
        if source.isidentifier() and len(re.findall(rf"\b{source}\b", self.bare)) == 2:
            for assigned in self.found(rf"\b{source}\s*=\s*\{{"):
                return self.text[assigned.end() - 1 : split(self.text, assigned.end() - 1)[1]]
        return source


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
