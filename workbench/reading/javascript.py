"""Reads JavaScript with regular expressions."""

import re
from collections import Counter
from collections.abc import Iterator

from workbench.reading.facts import (
    Facts,
    FieldPath,
    FieldRead,
    Output,
    Piece,
    Spot,
    VariableUse,
)
from workbench.reading.literals import (
    STRING,
    as_json,
    as_printed,
    object_of,
    split_items,
    string_of,
)

_COMMENT = r"(?<!\\)//.*|/\*[\s\S]*?\*/"
_FUNCTION = r"\bfunction\b ?(\w*) ?\(([^)]*)"
_LISTED_NAME = r"(?:^|,)\s*(\w+)"

# At the top level, with all that is inside brackets left out
_DEFINITION = r"\bfunction\b\s*\w*\s*\(\)|\(\)\s*=>|\brequire\(\)(?![.(])"
_RUNS_SOMETHING = r"\(|\b(?:try|await|new|do)\b|\bimport\s*\""

# Kinds of module
_COMMONJS = r"(?<![\w.])(?:require\(|module\.exports\b|__dirname\b)"
_STAND_INS = r"createRequire|import\.meta|typeof require"
_IMPORT = r"(?m)^\s*import\s+[\w{*\"]"

# Variables
_VARIABLE = r"""\bprocess\.env(?:\[\s*["'](\w+)["']\s*\]|\.(\w+))"""
_SETS_VARIABLE = r"""process\.env[.\["']+(\w+)["'\]]*\s*=(?!=)"""
_FIRST_ARGUMENT = r"\bprocess\.argv\[2\]"

# The payload
_STDIN = r"\bstdin\b|readFileSync\(\s*0\b"
_PARSES_JSON = r"JSON\.parse\("
_PARSED = r"JSON\.parse\(\s*$"
_FILE_PARSED = r"JSON\.parse\(\s*(?:await )?[\w.]*readFile\w*\(\s*$"
_KEY = re.compile(r"""\s*(?:\?\.)?\[["'](\w+)["']\]|\??\.([A-Za-z_]\w*)\b(?!\s*\()""")
_END_OF_STATEMENT = r"""[ \t]*(?:(?:\|\||\?\?) (?:\{\}|""|''))?[ \t]*(?:[;\n]|$)"""
_DESTRUCTURED = r"\{([^{}]*)\}\s*=\s*$"
_ASSIGNED_TO = r"(?<![\w.])(\w+)\s*=\s*$"
_NONEMPTY_ASSIGNMENT = r"(?<![\w.])(\w+)\s*=(?![=>]|\s*(?:\{\}|null))"
_LOOP_NAMES = r"\bfor\b(.{0,80}?)\b(?:in|of)\b"
_ARROW_PARAMETERS = r"(?:\([^()\n]{0,80}\)|\b\w+) ?=>"
_PLAIN_NAME = r"\w+(?=$|\s*\|\||\.trim\()"

# Output
_PRINT_OR_EXIT = (
    r"(?<![\w.])(console\.(?:log|error|warn)|process\.std(?:out|err)\.write|(?:process\.)?exit)\("
    r"|\bprocess\.exitCode\s*=\s*(\w+)"
)
_BRANCH = r"\b(?:if|for|while|try|function|switch)\b|=>|&&|\|\||\?"

# How many characters are searched beside an expression: for an operator, and for a statement.
_NEAR = 20
_FAR = 200


def read_javascript(piece: Piece, facts: Facts) -> None:
    """Add what a piece shows to `facts`."""
    script = _JavaScript(piece)
    facts.reads_stdin |= bool(re.search(_STDIN, script.text))
    facts.uses += script.variable_uses()
    facts.opaque |= "dotenv" in script.text
    facts.assigned.update(re.findall(_SETS_VARIABLE, script.text))
    if script.only_defines():
        facts.only_defines.append(piece)
    if piece.gets_payload:
        script.follow_payload(facts)
    if piece.gives_answer:
        facts.add_outputs(script.outputs())


def uses_require(piece: Piece) -> bool:
    """It needs what only CommonJS has."""
    code = _JavaScript(piece).bare
    return bool(re.search(_COMMONJS, code)) and not re.search(_STAND_INS, code)


def uses_import(piece: Piece) -> bool:
    """It has statements that only an ES module can have."""
    return bool(re.search(_IMPORT, _JavaScript(piece).bare))


class _JavaScript:
    """`text` is the code with its comments blanked, and `bare` with its strings blanked too."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self.text = re.sub(
            f"({STRING})|{_COMMENT}", lambda found: found[1] or _blank(found[0]), piece.text
        )
        self.bare = re.sub(STRING, lambda found: f'"{_blank(found[0][2:])}"', self.text)

    def spot(self, offset: int) -> Spot:
        return Spot.at(self.piece, offset)

    def in_bytes(self, offset: int) -> int:
        return len(self.piece.text[:offset].encode(errors="replace"))

    def find(self, pattern: str) -> Iterator[re.Match[str]]:
        """Matches that begin in code, not inside a string."""
        for match in re.finditer(pattern, self.text):
            if self.bare[match.start()] != " ":
                yield match

    def only_defines(self) -> bool:
        """It has a function, and outside of all brackets nothing that could call one."""
        if not re.search(r"\bfunction\b|=>", self.bare):
            return False
        top = ""
        depth = 0
        for part in re.split(r"([(){}])", self.bare):
            depth -= part in (")", "}")
            if depth == 0:
                top += part
            depth += part in ("(", "{")
        # Brackets that do not pair up were in a regular expression, so `top` is not to be trusted.
        top = re.sub(_DEFINITION, "", top)
        return depth == 0 and not re.search(_RUNS_SOMETHING, top)

    def variable_uses(self) -> Iterator[VariableUse]:
        for use in self.find(_VARIABLE):
            yield VariableUse(use[1] or use[2], use[0], self.spot(use.start()))
        if not self.piece.has_arguments:
            for use in self.find(_FIRST_ARGUMENT):
                yield VariableUse("1", use[0], self.spot(use.start()))

    # The payload

    def follow_payload(self, facts: Facts) -> None:
        """Follows the parsed payload and its parts, through functions and names bound once."""
        # Expressions that hold a part of the payload: their start and end, and that part's path.
        waiting: list[tuple[int, int, FieldPath]] = []
        for call in self.find(_PARSES_JSON):
            arguments, end = split_items(self.text, call.end() - 1)
            if arguments and self.is_stdin(arguments[0]):
                waiting.append((call.start(), end, ()))
        passed = self.passed_arguments()
        # `f(data)` with `function f(data)` binds the name twice, but to the same value.
        rebound = Counter(name for name, parameter in passed if name == parameter)
        bindings = self.bindings() - rebound
        followed: set[str] = set()
        written: set[FieldPath] = set()

        while waiting:
            start, end, path = waiting.pop(0)
            while key := _KEY.match(self.text, end):
                path = (*path, key[key.lastindex or 0])
                end = key.end()
            if re.match(r"\s*=(?!=)", self.text[end : end + _NEAR]):
                written.add(path)
            elif path and path not in written:
                facts.reads.append(FieldRead(path, self.spot(start)))

            before = self.bare[max(start - _FAR, 0) : start]
            if re.search(_PARSED, before):
                facts.parsed_fields.append(FieldRead(path, self.spot(start)))
            elif re.search(_FILE_PARSED, before):
                facts.parsed_files.append(FieldRead(path, self.spot(start)))
            if not re.match(_END_OF_STATEMENT, self.text[end : end + _FAR]):
                before = ""
            if destructured := re.search(_DESTRUCTURED, before):
                for name in re.findall(_LISTED_NAME, destructured[1]):
                    facts.reads.append(FieldRead((*path, name), self.spot(start)))

            names = re.findall(_ASSIGNED_TO, before)
            names += [parameter for name, parameter in passed if name == self.text[start:end]]
            aliases = {rf"{name}\b" for name in names if bindings[name] == 1}
            if before.endswith("return ") and (function := self.function_around(start)):
                aliases.add(rf"{function}\(\)")
            for alias in sorted(aliases - followed):
                followed.add(alias)
                for found in self.find(rf"(?<![\w.]){alias}"):
                    waiting.append((found.start(), found.end(), path))

    def function_around(self, offset: int) -> str:
        """The name of the last function that begins before an offset."""
        functions = re.findall(_FUNCTION, self.bare[:offset])
        return functions[-1][0] if functions else ""

    def passed_arguments(self) -> list[tuple[str, str]]:
        """Each argument with its parameter, of the functions that are called in one place."""
        pairs: list[tuple[str, str]] = []
        for name, parameters in re.findall(_FUNCTION, self.bare):
            calls = list(self.find(rf"(?<![\w.])(?<!function ){name}\("))
            if name and len(calls) == 1:
                arguments, _ = split_items(self.text, calls[0].end() - 1)
                pairs += zip(arguments, re.findall(_LISTED_NAME, parameters), strict=False)
        return pairs

    def bindings(self) -> Counter[str]:
        """How often each name is given a non-empty value, or is a parameter or loop variable."""
        names = re.findall(_NONEMPTY_ASSIGNMENT, self.bare)
        lists = [" ".join(found) for found in re.findall(f"{_FUNCTION}|{_LOOP_NAMES}", self.bare)]
        lists += re.findall(_ARROW_PARAMETERS, self.bare)
        return Counter(names + re.findall(r"\w+", " ".join(lists)))

    def is_stdin(self, source: str) -> bool:
        if re.search(_STDIN + "|(?i:stdin)", source):
            return True
        name = re.match(_PLAIN_NAME, source)
        if not name:
            return False
        assigned = rf"\b{name[0]}\s*=.*(?:{_STDIN})"
        gathered_in_chunks = rf"process\.stdin[\s\S]{{0,{_FAR}}}?\b{name[0]}\s*\+="
        return bool(re.search(f"{assigned}|{gathered_in_chunks}", self.text))

    # What it prints, and how it exits

    def outputs(self) -> Iterator[Output]:
        first_branch = re.search(_BRANCH, self.bare)
        last_end = 0
        for call in self.find(_PRINT_OR_EXIT):
            if call[2]:  # process.exitCode = ...
                arguments = [call[2]]
                end = call.end()
            else:
                arguments, end = split_items(self.text, call.end() - 1)
            gap = self.bare[last_end : call.start()]
            blank = Output(
                self.spot(call.start()),
                joined=last_end > 0 and not gap.strip("; \t\n"),
                sure=not first_branch or first_branch.start() > call.start(),
                spans=((self.in_bytes(call.start()), self.in_bytes(end)),),
            )
            yield self.output_of(call[1] or "exit", "".join(arguments[:1]), blank)
            last_end = end

    def output_of(self, function: str, argument: str, blank: Output) -> Output:
        """`blank` with what a call does."""
        if function.endswith("exit"):
            if re.fullmatch(r"\d{0,4}", argument):
                return blank._replace(exits=True, code=int(argument or 0) % 256)
            return blank._replace(exits=True)
        text = self.text_of(argument) + "\n"
        if re.search(r"stderr|\.error|\.warn", function):
            return blank._replace(stderr=text)
        return blank._replace(stdout=text)

    def text_of(self, source: str) -> str:
        """What printing an expression gives."""
        if dumped := re.match(r"JSON\.stringify\(", source):
            arguments, _ = split_items(source, dumped.end() - 1)
            return as_json(object_of(self.resolved("".join(arguments[:1]))))
        value = object_of(self.resolved(source))
        if value is not None:
            return repr(value)
        return as_printed(string_of(source))

    def resolved(self, source: str) -> str:
        """The object literal behind a name that is assigned once and used once."""
        if source.isidentifier() and len(re.findall(rf"\b{source}\b", self.bare)) == 2:
            for assigned in self.find(rf"\b{source}\s*=\s*\{{"):
                start = assigned.end() - 1
                _, end = split_items(self.text, start)
                return self.text[start:end]
        return source


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
