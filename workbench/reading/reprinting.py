"""Rewrites what an ending prints, and keeps the author's own expressions for its texts."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from workbench.reading.facts import UNKNOWN, Output
from workbench.reading.literals import STRING, pairs_of, split_items

_OPENS_AN_OBJECT = r"""(?<!\$)\{(?=\s*\\?["']?\w+\\?["']?\s*[:,}])"""
_DUMPED_NAME = r"(?:dumps?|stringify)\(\s*(\w+)\s*[,)]"
_TO_STDERR = r"\s*(?:1?>&2|> ?/dev/stderr)"
_OPTION_OF_PRINT = r"(?:file|flush)\s*="
_INDENT = "  "


class Expression(NamedTuple):
    """A value as the author wrote it."""

    source: str


Members = dict[str, Any]
"""An object literal. Each value is an `Expression`, a constant of ours, or more members."""


def members_of(source: str, shorthand: bool) -> Members | None:
    """None for anything but a plain object literal. `shorthand`: `{a}` means `{a: a}`."""
    pairs = pairs_of(source)
    if pairs is None or not all(value or shorthand for _, value in pairs):
        return None
    values = {key: value or key for key, value in pairs}
    return {key: members_of(value, shorthand) or Expression(value) for key, value in values.items()}


def written(value: Any, language: str, margin: str | None = None) -> str:
    """Members as an object literal: on one line, or on several that start at `margin`."""
    if isinstance(value, Expression):
        return value.source
    if not isinstance(value, dict):
        is_keyword = language == "python" and not isinstance(value, str)
        return repr(value) if is_keyword else json.dumps(value, ensure_ascii=False)
    if margin is None:
        items = [f'"{key}": {written(each, language)}' for key, each in value.items()]
        return "{" + ", ".join(items) + "}"
    inner = margin + _INDENT * (2 if language == "python" else 1)
    items = [f'{inner}"{key}": {written(each, language, inner)}' for key, each in value.items()]
    return "{\n" + ",\n".join(items) + f"\n{margin}}}"


class Reprinter:
    """Each method gives the new text of the ending's piece, or None where it cannot be sure."""

    def __init__(self, ending: Output) -> None:
        self.ending = ending
        self.text = ending.spot.piece.text
        self.language = ending.spot.piece.language
        self.in_shell = self.language in ("sh", "bash")
        spans = [(self._offset(start), self._offset(end)) for start, end in ending.spans]
        self.exit = spans.pop() if ending.exits and spans else None
        self.prints = spans

    def _offset(self, in_bytes: int) -> int:
        return len(self.text.encode(errors="replace")[:in_bytes].decode(errors="replace"))

    @property
    def prints_an_object(self) -> bool:
        statements = "".join(self.text[start:end] for start, end in self.prints)
        is_dumped = re.search(r"json\.dump|JSON\.stringify|^jq\b", statements)
        return bool(is_dumped) or (self.ending.stdout + self.ending.stderr).lstrip().startswith("{")

    def with_object(self, reshape: Callable[[Members], Members | None], code: int) -> str | None:
        """The object literal that it prints is replaced, where it stands."""
        start = self._start_of_object()
        if start is None or self.ending.stderr:
            return None
        escaped = self.in_shell and bool(re.match(r'\{\s*\\"', self.text[start:]))
        rest = self.text[start:].replace('\\"', '"') if escaped else self.text[start:]
        literal = rest[: split_items(rest, 0)[1]]
        original = literal.replace('"', '\\"') if escaped else literal
        members = members_of(literal, shorthand=self.language == "node")
        reshaped = members and reshape(members)
        if not reshaped or not self.text.startswith(original, start):
            return None
        line = self.text[:start].rpartition("\n")[2]
        margin = line[: len(line) - len(line.lstrip())] if "\n" in literal else None
        new = written(reshaped, self.language, margin)
        if escaped:
            new = new.replace('"', '\\"')
        return self._replaced(start, start + len(original), new, code)

    def as_object(self, around: Callable[[Expression], Members], code: int) -> str | None:
        """The plain text that it prints becomes a value in an object."""
        if not self._prints_on_one_stream():
            return None
        text = self._text_printed()
        if self.in_shell and text:
            document = written(around(text), self.language)
            printer = r"printf '%s\n'" if "\\" in document else "echo"  # dash's echo reads escapes
            statement = f"{printer} {shell_quoted(document)}"
        elif self.in_shell and (commands := self._commands()):
            document = written(around(Expression("$text")), self.language)
            statement = f'jq -n --arg text "$({commands})" {shell_quoted(document)}'
        elif text and self.language == "python":
            statement = f"print(json.dumps({written(around(text), self.language)}))"
        elif text:
            statement = f"console.log(JSON.stringify({written(around(text), self.language)}))"
        else:
            return None
        return self._with_prints(statement, code)

    def on_stream(self, stderr: bool, code: int) -> str | None:
        """The plain text that it prints goes to this stream."""
        if not self._prints_on_one_stream():
            return None
        if self.in_shell:
            commands = self._commands()
            if commands and stderr:
                commands = f"{{ {commands}; }} >&2" if len(self.prints) > 1 else f"{commands} >&2"
            return commands and self._with_prints(commands, code)
        if not (text := self._text_printed()):
            return None
        if self.language == "python":
            return self._with_prints(f"print({text.source}{', file=sys.stderr' * stderr})", code)
        return self._with_prints(f"console.{'error' if stderr else 'log'}({text.source})", code)

    def _prints_on_one_stream(self) -> bool:
        return bool(self.prints) and not (self.ending.stdout and self.ending.stderr)

    def _start_of_object(self) -> int | None:
        if len(self.prints) != 1:
            return None
        start, end = self.prints[0]
        if name := re.search(_DUMPED_NAME, self.text[start:end]):
            assigned = re.search(rf"\b{name[1]}\s*=\s*(?=\{{)", self.text)
            used_once = len(re.findall(rf"""(?<![\w."']){name[1]}\b""", self.text)) == 2
            return assigned.end() if assigned and used_once else None
        opening = re.compile(_OPENS_AN_OBJECT).search(self.text, start, end)
        return opening.start() if opening else None

    def _commands(self) -> str | None:
        """The shell commands that print, each to stdout."""
        commands = [re.sub(_TO_STDERR, "", self.text[start:end]) for start, end in self.prints]
        return None if any("<<" in command for command in commands) else "; ".join(commands)

    def _text_printed(self) -> Expression | None:
        """An expression for all that it prints. In shell, only a literal text has one."""
        if self.in_shell:
            text = (self.ending.stdout + self.ending.stderr).removesuffix("\n")
            return None if UNKNOWN in text else Expression(json.dumps(text, ensure_ascii=False))
        parts = []
        for start, _ in self.prints:
            arguments, _ = split_items(self.text, self.text.index("(", start))
            arguments = [each for each in arguments if not re.match(_OPTION_OF_PRINT, each)]
            if len(arguments) != 1:
                return None
            is_text = re.fullmatch(f"f?{STRING}", arguments[0])
            to_text = "str" if self.language == "python" else "String"
            parts.append(arguments[0] if is_text else f"{to_text}({arguments[0]})")
        return Expression(' + "\\n" + '.join(parts))

    def _with_prints(self, statement: str, code: int) -> str | None:
        text = self._replaced(self.prints[0][0], self.prints[-1][1], statement, code)
        if text and self.language == "python":
            for module in ("sys", "json"):
                if text and f"{module}." in statement:
                    text = _with_import(text, module)
        return text

    def _replaced(self, start: int, end: int, new: str, code: int) -> str | None:
        """The piece with a new part, and with this exit code after it."""
        rest = self.text[end:]
        if (self.ending.code or 0) != code:
            if self.exit is None:
                return None  # a new exit would skip whatever follows
            before, statement = self.text[end : self.exit[0]], self.text[slice(*self.exit)]
            rest = before + re.sub(r"\b\d+\b", str(code), statement) + self.text[self.exit[1] :]
        return self.text[:start] + new + rest


def shell_quoted(text: str) -> str:
    # Unlike shlex.quote, it always quotes, so that the user can type more words into it.
    return "'" + text.replace("'", "'\\''") + "'"


def _with_import(code: str, module: str) -> str:
    if re.search(rf"(?m)^import (?:[\w.]+, *)*{module}\b(?! as)", code):
        return code
    first = re.search(r"(?m)^(?:import |from (?!__future__)\S+ import )", code)
    comments = re.match(r"(?:#.*\n)*", code)
    at = first.start() if first else comments.end() if comments else 0
    return f"{code[:at]}import {module}\n{code[at:]}"
