"""Finds the paths and imports in Python and JavaScript, one statement at a time.

Each string is first replaced by a mark with its number, such as `§3`, so that patterns see only
code. Then each expression for a path is joined into one string: `join(§1, name)` becomes `§4`.
"""

import re

from workbench.reading.facts import UNKNOWN
from workbench.reading.literals import STRING, split_items
from workbench.reading.needs.references import (
    HERE,
    LONGEST_PATH,
    MESSAGE,
    MOST_NESTING,
    OWN_PLACE,
    References,
    Use,
)

_LONGEST_CALL = 300
_PYTHON_TEXT = rf"(?:\b[rRbBfF]{{1,2}})?(?P<text>'''[\s\S]*?'''|\"\"\"[\s\S]*?\"\"\"|{STRING})|#.*"
_REGEX_LITERAL = r"(?<=[=(,:\[!&|])\s*/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\[\\\n])+/"
_JAVASCRIPT_TEXT = rf"(?P<text>{STRING})|//.*|/\*[\s\S]*?\*/|{_REGEX_LITERAL}"
_CONTINUED_LINE = r"(?<=[(\[,/+=\\])[ \t]*\n|\n(?=[ \t]*[)\]/+.])"
_MARK = r"§\d+\b"
_NAME = r"sys\.argv\[0\]|process\.argv\[1\]|import\.meta\.\w+|(?<![\w.§])[A-Za-z_]\w*"
_TERM = rf"{_MARK}|(?<![\w.§])[\w.]++(?:\([^()]*\)|\[[^\[\]]*\])*+"
_ARGUMENTS = r"\(((?:[^()]|\([^()]*\))*)\)"
_PATH_FUNCTION = (
    r"(?<![\w.§])(?:new )?(?:\w+\.)*"
    r"(join|resolve|Path|URL|dirname|abspath|realpath|normpath|expanduser|fileURLToPath|str)"
)
_PATH_METHOD = (
    r"\.(?:(parent)\b|parents\[(\d)\]|pathname|(?:resolve|absolute|expanduser|as_posix)\(\)"
    r"|(joinpath|with_name|with_suffix)\(([^()]*)\))"
)
_HOME = r"home\(\)|homedir\(\)|\bHOME\b"
_ASSIGNMENT = rf"\s*(?:(?:export|const|let|var) +)*(\w+)\s*(?::[\w. |]+)?=\s*({_MARK})\s*"
_OPENS = (
    r"open|read_\w+|read(?:File|dir)\w*|createReadStream|load\w*|r?glob\w*|iterdir|listdir|scandir"
    r"|walk|run|run_path|call|check_call|check_output|Popen|system|execv\w*|fork"
    r"|(?:exec|execFile|spawn)(?:Sync)?|read(?=\([^)\d])"  # `read` as in a ConfigParser's
)
_WRITES = r"write_\w+|(?:write|append)File\w*|mkdir\w*|makedirs|touch"
_FILE_CALL = rf"(?:({_MARK})\.)?\b(?:({_WRITES})|{_OPENS})\((?!0\b|(?:\w+\.)?stdin)"
_JAVASCRIPT_IMPORT = rf"\b(?:require|import|from)\s*\(?\s*({_MARK})"
_COMPUTED_IMPORT = (
    r"\b(?:import_module|__import__|spec_from_file_location|SourceFileLoader|pkgutil|runpy)\b"
    r"|\bimportlib\W+(?:import )?resources\b"
    r"|\b(?:require|import)\((?!\s*§\d+\s*[,)])"
)
_PYTHON_IMPORT = r"(?:^|:)\s*(?:from\s+([\w.]+)\s*)?\bimport\b(.*)"


def read_program(found: References, text: str, is_javascript: bool) -> None:
    """Any other language is read as Python, which finds at least its strings."""
    program = _Program(found)
    for statement in program.statements(text, _JAVASCRIPT_TEXT if is_javascript else _PYTHON_TEXT):
        if not is_javascript:
            program.python_imports(statement)
        program.read(statement)


class _Program:
    """`literals` has the text of each mark as written, and `strings` that of the present
    statement's marks. A part that was joined into another string leaves `strings`.
    """

    def __init__(self, found: References) -> None:
        self.found = found
        self.literals: list[str] = []
        self.strings: dict[str, str] = {}
        self.names = {name: path for name, path in OWN_PLACE.items() if name != "0"}

    def statements(self, text: str, strings_and_comments: str) -> list[str]:
        def marked(found: re.Match[str]) -> str:
            return self.new_mark(found["text"].strip(found["text"][0])) if found["text"] else ""

        code = re.sub(strings_and_comments, marked, text.replace("§", "_"))
        code = re.sub(_CONTINUED_LINE, " ", code).replace("\\", " ")
        return re.split(r"[\n;]", code)

    def python_imports(self, statement: str) -> None:
        if found := re.search(_PYTHON_IMPORT, statement):
            package = found[1] or ""
            dot = "." if package.strip(".") else ""
            for name in re.findall(r"(?:^|[,(])\s*([\w.]+|\*)", found[2]):
                self.found.modules.append(package + dot + name)

    def read(self, statement: str) -> None:
        marks = re.findall(_MARK, statement)
        self.strings = {mark: self.found.filled(self.literals[int(mark[1:])]) for mark in marks}
        target = re.match(r"[\w\s:.|]*=(?!=)", statement)
        left = target[0] if target else ""
        code = left + self.joined(re.sub(_NAME, self.named, statement[len(left) :]))
        for name in re.findall(r"\w+", left):
            self.names.pop(name, None)
            self.found.values.pop(name, None)

        is_docstring = re.fullmatch(rf"\s*{_MARK}\s*", statement)
        default: Use = "quotes" if is_docstring or re.search(MESSAGE, statement) else "names"
        uses = self.uses_in_statement(code) | self.uses_in_calls(code)
        for mark, text in self.strings.items():
            self.found.add_words(text, uses.get(mark, default))

    # What is done with each string

    def uses_in_statement(self, code: str) -> dict[str, Use]:
        if assignment := re.fullmatch(_ASSIGNMENT, code):
            name, mark = assignment.groups()
            self.names[name] = self.found.values[name] = self.strings[mark]
            return {}
        own = [mark for mark, text in self.strings.items() if HERE in text]
        if re.search(r"\bsys\.path\b|addsitedir", code):
            self.found.edits_search_path = True
            for text in self.strings.values():
                self.found.add_folder(text, "names")
            if not own:
                self.found.search_working_folder()
            return {}
        # Whatever is done with the script's own folder may reach any file in it.
        return dict.fromkeys(own, "reads")

    def uses_in_calls(self, code: str) -> dict[str, Use]:
        uses: dict[str, Use] = {}
        for call in re.finditer(_FILE_CALL, code):
            arguments, _ = split_items(code[call.end() - 1 : call.end() + _LONGEST_CALL], 0)
            marks = re.findall(_MARK, " ".join([call[1] or "", *arguments]))
            has_write_mode = any(
                re.fullmatch(r"[wax][bt+]?", self.strings.get(mark, "")) for mark in marks
            )
            writes = call[2] or has_write_mode
            uses |= dict.fromkeys(marks, "writes" if writes else "reads")
            only_parses = re.match(r"loads?\(", call[0])
            self.found.opens_files |= not writes and not only_parses
        self.found.computed |= bool(re.search(_COMPUTED_IMPORT, code))
        for mark in re.findall(_JAVASCRIPT_IMPORT, code):
            self.found.computed |= UNKNOWN in self.strings[mark]
            uses[mark] = "imports"
        return uses

    # Joining the parts of a path

    def new_mark(self, text: str) -> str:
        self.literals.append(text[:LONGEST_PATH])
        mark = f"§{len(self.literals) - 1}"
        self.strings[mark] = self.literals[-1]
        return mark

    def named(self, name: re.Match[str]) -> str:
        return self.new_mark(self.names[name[0]]) if name[0] in self.names else name[0]

    def joined(self, code: str) -> str:
        if "§" not in code:
            return code
        for _ in range(MOST_NESTING):
            before = code
            code = re.sub(rf"(?<![\w\])])\(\s*({_MARK})\s*\)", r"\1", code)
            code = re.sub(rf"({_MARK}){_PATH_METHOD}", self.method, code)
            code = re.sub(_PATH_FUNCTION + _ARGUMENTS, self.function, code)
            if code == before:  # operators bind less tightly
                code = re.sub(rf"(?:{_TERM})(?:\s*[/+]\s*(?:{_TERM}))+", self.operators, code)
            if code == before:
                break
        return code

    def take(self, term: str) -> str:
        """The text of one part of a path."""
        term = term.strip()
        if term in self.strings:
            return self.strings.pop(term)
        self.found.opens_files |= bool(re.search(_FILE_CALL, term))
        texts = [self.strings.get(mark, "") for mark in re.findall(_MARK, term)]
        if any(HERE in text for text in texts):
            return f"{HERE}/../{UNKNOWN}"
        return "~" if re.search(_HOME, " ".join([term, *texts])) else UNKNOWN

    def method(self, found: re.Match[str]) -> str:
        mark, parent, levels, name, arguments = found.groups()
        parts = [self.take(mark)]
        if parent or levels or name in ("with_name", "with_suffix"):
            parts += [".."] * (int(levels or 0) + 1)
        if name:
            stem = UNKNOWN if name == "with_suffix" else ""
            parts += [stem + self.take(argument) for argument in arguments.split(",")]
        return self.new_mark("/".join(parts))

    def function(self, found: re.Match[str]) -> str:
        name, inside = found.groups()
        if "§" not in inside:
            return found[0]
        parts = [self.take(self.joined(item)) for item in split_items(f"({inside})", 0)[0]]
        if name == "URL" and len(parts) == 2:
            parts = [parts[1], "..", parts[0]]
        return self.new_mark("/".join([*parts, ".."] if name == "dirname" else parts))

    def operators(self, found: re.Match[str]) -> str:
        if "§" not in found[0]:
            return found[0]
        pieces = re.findall(rf"{_TERM}|/", found[0])
        return self.new_mark("".join(each if each == "/" else self.take(each) for each in pieces))
