"""Splits a shell command line into its simple commands, at any depth. Nothing runs."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

UNKNOWN = "\ufffd"
"""Stands in a word for text that only the running shell would know."""

# Unquoted blanks from a variable, and unquoted { , }, are marked in a word until it is split.
_BLANK, _OPEN, _OR, _CLOSE = "\0\1\2\3"
_MARKS = str.maketrans("{,}", _OPEN + _OR + _CLOSE)
_PLAIN = str.maketrans(_OPEN + _OR + _CLOSE, "{,}")
_CHOICE = re.compile("\1([^\1\3]*\2[^\1\3]*)\3")
_KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "while", "until", "do", "coproc"}
_DECLARATIONS = {"export", "local", "declare", "readonly", "typeset"}
_MOST_WORDS = 1000


class Command(NamedTuple):
    """One simple command.

    Attributes:
        redirects: Pairs of an operator and a file.
        stdin: The texts that it is fed, if they are plain.
        shells: A token for each subshell that it runs in, the outermost first.
        piped_from: The command before it in a pipeline.
    """

    words: list[str]
    redirects: list[tuple[str, str]]
    stdin: list[str]
    shells: tuple[object, ...] = ()
    piped_from: Any = None


class Reader:
    """Reads a command line into `commands`. An open quote or substitution is a ValueError."""

    def __init__(self, text: str, variables: dict[str, str], shells: tuple[object, ...]) -> None:
        self.text, self.at, self.variables, self.shells = text, 0, variables, shells
        self.commands: list[Command] = []
        self.documents: list[tuple[str, bool, Command]] = []

    def take(self, pattern: str) -> str:
        found = re.compile(pattern, re.DOTALL).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def need(self, pattern: str, what: str) -> str:
        if not (found := self.take(pattern)):
            raise ValueError(f"the command has {what} that is never closed")
        return found

    def script(self, nested: bool = False) -> None:
        """Read commands up to the end or, if `nested`, up to the closing bracket."""
        command, depth, piped, outer = Command([], [], []), 0, False, self.shells
        self.shells += (object(),) * nested
        while self.take(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?") or self.at < len(self.text):
            if operator := self.take(r"\d*(?:<<<|<<-?|&>>?|[<>]&|>[>|]|<>|[<>](?!\())"):
                self.redirect(operator.lstrip("0123456789"), command)
            elif self.take(r"\(\([^()]*\)\)"):
                continue
            elif operator := self.take(r"\|[|&]?|&&|[;&()\n]"):
                self.finish(command, apart=piped or operator in ("|", "|&", "&"))
                if operator == "(":
                    depth, self.shells = depth + 1, (*self.shells, object())
                elif operator == ")" and depth:
                    depth, self.shells = depth - 1, self.shells[:-1]
                elif operator == ")" and nested:
                    self.shells = outer
                    return
                if operator == "\n":
                    self.here_documents()
                piped = operator in ("|", "|&")
                command = (
                    Command([], [], _output(command), (), command) if piped else Command([], [], [])
                )
            elif self.at < len(self.text):
                self.add(self.word(), command)
        if nested:
            raise ValueError("the command has a $( that is never closed")
        self.finish(command, apart=piped)

    def add(self, word: str, command: Command) -> None:
        assigned = re.match(r"([A-Za-z_]\w*)\+?=(.*)", word, re.DOTALL)
        if assigned and (not command.words or command.words[0] in _DECLARATIONS):
            self.variables[assigned[1]] = assigned[2]
        elif command.words[:1] == ["function"]:
            command.words.clear()
        elif command.words or word.translate(_PLAIN) not in _KEYWORDS:
            command.words.extend(_split(word))

    def finish(self, command: Command, apart: bool) -> None:
        """Keep a command. One in a pipeline or in the background runs `apart`, in a subshell."""
        words = command.words
        if words[:1] == ["for"] and words[2:3] == ["in"]:
            # The variable stands for all its values, as {a,b} does. That takes at least two.
            choices = words[3:] if len(words) > 4 else [words[-1]] * 2
            self.variables[words[1]] = _OPEN + _OR.join(choices) + _CLOSE
        elif words or command.redirects:
            self.commands.append(command._replace(shells=self.shells + (object(),) * apart))

    def redirect(self, operator: str, command: Command) -> None:
        self.take(r"[ \t]*")
        start, targets = self.at, _split(self.word())
        if operator == "<<<":
            command.stdin.append(" ".join(targets))
        elif operator.startswith("<<"):
            expands = not re.search(r"['\"\\]", self.text[start : self.at])  # unless it is quoted
            self.documents.append(("".join(targets), expands, command))
        else:
            command.redirects.extend((operator, target) for target in targets)

    def here_documents(self) -> None:
        while self.documents:
            end, expands, command = self.documents.pop(0)
            body = self.take(rf"(?m:.*?^\t*{re.escape(end)}(?:$|(?=\))))|.*").removesuffix(end)
            command.stdin.append(self.aside(body).quoted("") if expands else body)

    def aside(self, text: str) -> Reader:
        """A reader of other text, whose commands count as this one's."""
        reader = type(self)(text, self.variables, (*self.shells, object()))
        reader.commands = self.commands
        return reader

    def word(self) -> str:
        parts = []
        while True:
            if plain := self.take(r"[^ \t\r\n;&|()<>'\"\\$`]+"):
                parts.append(plain.translate(_MARKS))
            elif self.take(r'\$?"'):
                parts.append(self.quoted('"'))
            elif escaped := self.take(r"\\.?"):
                parts.append(escaped[1:].strip("\n"))
            elif coded := self.take(r"\$'(?:[^'\\]|\\.)*'"):
                escapes = coded[2:-1].encode("latin-1", "backslashreplace")
                parts.append(escapes.decode("unicode_escape"))
            elif self.take("'"):
                parts.append(self.need("[^']*'", "a quote")[:-1])
            elif (value := self.expansion()) is not None:
                parts.append(re.sub(r"\s+", _BLANK, value))
            elif self.take(r"[<>]\("):
                self.script(nested=True)
                parts.append(UNKNOWN)
            else:
                return "".join(parts)

    def quoted(self, end: str) -> str:
        """Text in which only expansions count, up to `end`; with none, all that is left."""
        parts = []
        while not (self.take(end) if end else self.at == len(self.text)):
            if escaped := self.take(r'\\[$`"\\\n]'):
                parts.append(escaped[1].strip("\n"))
            elif (value := self.expansion()) is not None:
                parts.append(value)
            else:
                parts.append(self.need(r'.[^$`"\\}]*', f"a {'quote' if end != '}' else '${'}"))
        return "".join(parts)

    def expansion(self) -> str | None:
        """The value of the variable or the substitution that starts here, if one does."""
        if name := self.take(r"\$(?:[A-Za-z_]\w*|[\d@*#?$!-]|\{\w+\})"):
            return self.variables.get(name.strip("${}"), UNKNOWN)
        if name := self.take(r"\$\{\w+:?[-=]"):
            default = self.quoted("}")
            return self.variables.get(name.strip("${:-="), default)
        if name := self.take(r"\$\{\w*"):
            keeps_value = self.quoted("}").startswith(":?")  # as in ${NAME:?message}
            return self.variables.get(name[2:], UNKNOWN) if keeps_value else UNKNOWN
        before = len(self.commands)
        if self.take(r"\$\(\((?:[^()`]|(?<!\$)\([^()]*\))*\)\)"):
            return UNKNOWN
        if self.take(r"\$\("):
            self.script(nested=True)
        elif self.take("`"):
            inner = self.need(r"(?:[^`\\]|\\.)*`", "a backtick")[:-1]
            self.aside(re.sub(r"\\([`$\\])", r"\1", inner)).script()
        else:
            return self.take(r"\$") or None
        return self.printed(self.commands[-1]) if self.commands[before:] else UNKNOWN

    def printed(self, command: Command) -> str:
        """What a substitution gives, for the few commands of which that is plain."""
        name, *arguments = command.words or [""]
        if name == "which" or command.words[:2] == ["command", "-v"]:
            return command.words[-1]
        if name == "pwd" or arguments == ["rev-parse", "--show-toplevel"]:
            return self.variables.get("PWD", UNKNOWN)
        return "/tmp/new" if name == "mktemp" else "\n".join(_output(command)) or UNKNOWN


def _output(command: Command) -> list[str]:
    """What a command prints, where that is plain."""
    if command.words[:1] in (["echo"], ["printf"]):
        words = [word for word in command.words[1:] if not re.fullmatch(r"-[neE]+|%s(\\n)?", word)]
        return [" ".join(words).replace("\\n", "\n")]
    # `cat` shares its list, which a here-document fills later.
    return command.stdin if command.words == ["cat"] else []


def _split(word: str) -> list[str]:
    """The words that one becomes through its braces and the blanks of its variables."""
    done, waiting = [], [word]
    while waiting:
        word = waiting.pop()
        if found := _CHOICE.search(word):
            waiting += [
                word[: found.start()] + part + word[found.end() :]
                for part in reversed(found[1].split(_OR))
            ]
        else:
            done += [part.translate(_PLAIN) for part in word.split(_BLANK) if part or not word]
        if len(done) > _MOST_WORDS:
            raise ValueError("one word of the command expands to too many")
    return done
