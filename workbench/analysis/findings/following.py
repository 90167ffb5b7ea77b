"""Follows a hook's command line into the scripts that it starts, and notes what cannot start."""

import os
import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.analysis.findings.facts import Facts, Language, Piece, Spot, Start, Word
from workbench.engine.jobs import Command

_INTERPRETERS: dict[Language, tuple[str, str]] = {
    "sh": (r"sh|dash", r"-[a-z]*c"),
    "bash": (r"bash|zsh", r"-[a-z]*c"),
    "python": (r"python[\d.]*", r"-c"),
    "node": (r"node|bun|tsx", r"-e|--eval"),
    "powershell": (r"pwsh|powershell", r"(?i:-c|-command)"),
}
_HARMLESS_FLAG = r"-[euxlBIS]+|--no-warnings|(?i:-NoProfile|-NonInteractive|--norc|--noprofile)"
_WRAPPERS = (("exec",), ("env",), ("/usr/bin/env",), ("uv", "run"))
_SUFFIXES: dict[str, Language] = {".py": "python", ".js": "node", ".mjs": "node", ".cjs": "node"}
_BUILT_IN = (
    ": . [ alias break case cd command continue declare echo eval exec exit export false getopts hash kill let local "
    "mapfile popd printf pushd pwd read readarray readonly return set shift shopt source test time trap true type "
    "ulimit umask unset wait disown builtin"
)
_MOST_PIECES, _MOST_BYTES = 24, 200_000


class Obstacle(NamedTuple):
    """Why a program may not start. `interpreter` is the language of the one that was to read `path`."""

    kind: Literal[
        "missing",
        "folder",
        "no run bit",
        "crlf",
        "bom",
        "interpreter",
        "split",
        "unquoted",
        "program",
    ]
    spot: Spot
    word: Word
    path: Path
    interpreter: Language | None = None


class Follower:
    """Reads one hook. `may_read` says whether a file is the policy's, and hears of each that matters."""

    def __init__(
        self, job: Command, known: dict[str, str], may_read: Callable[[Path], bool]
    ) -> None:
        self.job, self.known, self.may_read = job, known, may_read
        self.facts = Facts()
        self.obstacles: list[Obstacle] = []
        self.searches_path = "PATH" not in job.env

    def follow(self) -> None:
        words = tuple(Word(word, word) for word in self.job.argv)
        self.start(Start(words, Spot(Piece("bash", shlex.join(self.job.argv)), 0), self.job.cwd))

    def read(self, piece: Piece, cwd: Path | None) -> None:
        if (
            piece in self.facts.pieces
            or len(self.facts.pieces) >= _MOST_PIECES
            or len(piece.text) > _MOST_BYTES
        ):
            self.facts.opaque = True
            return
        self.facts.pieces.append(piece)
        self.searches_path &= "PATH=" not in piece.text
        if piece.language in ("python", "node"):
            from workbench.analysis.findings.in_script import read_script

            read_script(piece, self.facts)
        elif piece.language != "powershell":
            from workbench.analysis.findings.in_shell import read_shell

            beside = {'$(dirname "$0")': str(piece.path.parent)} if piece.path else {}
            for start in read_shell(piece, self.facts, self.known | beside, cwd):
                self.start(start)

    def start(self, start: Start) -> None:
        words = start.words
        for wrapper in _WRAPPERS:
            if tuple(word.value for word in words[: len(wrapper)]) == wrapper and len(words) > len(
                wrapper
            ):
                words = words[len(wrapper) :]
        program = words[0].value
        wrapped = words is not start.words and start.words[0].value != "exec"
        if program in (".", "source"):
            self.searches_path = False
            before = len(self.facts.pieces)
            if len(words) > 1:
                self.script(
                    start._replace(heard=False, words=words), words[1], start.spot.piece.language
                )
            self.facts.opaque |= len(self.facts.pieces) == before
        elif not program or "=" in program:
            return
        elif language := _language(program):
            self.interpret(start._replace(words=words), language)
        elif set(program) & set("/ ") or (wrapped and Path(program).suffix in _SUFFIXES):
            self.script(
                start._replace(words=words),
                words[0],
                _SUFFIXES.get(Path(program).suffix) if wrapped else None,
            )
        elif start.sure and not wrapped and self.searches_path and not _is_installed(program):
            self.obstacles.append(Obstacle("program", start.spot, words[0], Path(program)))

    def interpret(self, start: Start, language: Language) -> None:
        takes_code = _INTERPRETERS[language][1]
        skipped = rf"(?!(?:{takes_code})$)(?:{_HARMLESS_FLAG})"
        rest = [word for word in start.words[1:] if not re.fullmatch(skipped, word.value or "")]
        first, outer = rest[0].value if rest else "-", start.spot.piece
        if first == "-" and start.document:
            piece = start.document._replace(
                language=language, fed=False, heard=start.heard, arguments=len(rest) > 1
            )
            self.read(piece, start.cwd)
        elif re.fullmatch(takes_code, first or "") and len(rest) > 1:
            text = rest[1].value or re.sub(r'\\([$`"\\])', r"\1", rest[1].source[1:-1])
            row = outer.row + start.spot.row
            self.read(
                Piece(language, text, outer.path, row, start.fed, start.heard, len(rest) > 2),
                start.cwd,
            )
        elif first and not first.startswith("-") and ("/" in first or "." in first):
            self.script(start._replace(words=tuple(rest)), rest[0], language)

    def script(self, start: Start, word: Word, interpreter: Language | None) -> None:
        """A file that is started, or given to an interpreter."""
        if not word.value or "\0" in word.value or not (start.cwd or word.value.startswith("/")):
            return
        path = Path(os.path.normpath(Path(start.cwd or "/", word.value)))
        readable = self.may_read(path)
        content = _content(path) if readable else b""
        if start.sure and (readable or not path.is_relative_to(self.known["HOME"])):
            filled = self.known.get(word.bare.strip("${}").partition(":")[0], "")
            obstacle = Obstacle("unquoted", start.spot, word, path, interpreter)
            if found := _obstacle(obstacle, content, splits=" " in filled):
                self.obstacles.append(found)
        text = content.decode(errors="replace").replace("\r\n", "\n").removeprefix("\ufeff")
        own = _language(_shebang(text)[-1]) if text.startswith("#!") else start.spot.piece.language
        if text and "\0" not in text and (language := interpreter or own):
            arguments = len(start.words) > 1
            self.read(Piece(language, text, path, 0, start.fed, start.heard, arguments), start.cwd)


def _obstacle(at: Obstacle, content: bytes, splits: bool) -> Obstacle | None:
    path, direct = at.path, at.interpreter is None
    named = _shebang(content.decode(errors="replace"))[0] if content.startswith(b"#!") else None
    found_anyway = at.interpreter == "node" and os.path.exists(f"{path}.js")
    if splits:
        return at._replace(kind="split")
    if not os.path.exists(path) and not found_anyway:
        return at._replace(kind="missing")
    if os.path.isdir(path):
        return at._replace(kind="folder") if direct else None
    if direct and not os.stat(path).st_mode & 0o111:
        return at._replace(kind="no run bit")
    if content.partition(b"\n")[0].endswith(b"\r") and (
        named if direct else at.interpreter in ("sh", "bash")
    ):
        return at._replace(kind="crlf")
    if direct and content.startswith(b"\xef\xbb\xbf#!"):
        return at._replace(kind="bom")
    if direct and named and not os.path.exists(named):
        return at._replace(kind="interpreter", word=Word(named, named))
    return at if at.word.bare and at.spot.piece.path is None else None


def _is_installed(program: str) -> bool:
    return program in _BUILT_IN.split() or "\0" in program or bool(shutil.which(program))


def _language(program: str) -> Language | None:
    name = program.rpartition("/")[2]
    return next(
        (language for language, (names, _) in _INTERPRETERS.items() if re.fullmatch(names, name)),
        None,
    )


def _shebang(text: str) -> tuple[str, str]:
    """The program that a first line names, and the interpreter that this comes to."""
    words = [word for word in text.partition("\n")[0][2:].split() if not word.startswith("-")] or [
        ""
    ]
    return words[0], "python" if "uv" in words else words[1] if words[0].endswith("/env") and words[
        1:
    ] else words[0]


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(_MOST_BYTES + 1)
    except OSError:
        return b""
