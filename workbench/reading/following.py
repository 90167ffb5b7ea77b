"""Follows a hook's command line into the scripts that it starts, and notes what cannot start."""

import os
import re
import shlex
import shutil
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from workbench.engine.jobs import Command
from workbench.formats.json_text import json_object
from workbench.reading.facts import (
    ExpandedWord,
    Facts,
    Language,
    Obstacle,
    ObstacleKind,
    Piece,
    ProgramUse,
    Spot,
    Start,
    Unread,
    VariableUse,
)
from workbench.reading.javascript import (
    read_javascript,
    uses_import,
    uses_require,
)
from workbench.reading.languages import (
    INTERPRETERS,
    SUFFIXES,
    language_of_program,
    language_of_script,
    shebang_of,
)
from workbench.reading.shell import read_shell
from workbench.reading.shell_words import unescape

_HARMLESS_FLAG = r"-[euxlBIS]+|--no-warnings|(?i:-NoProfile|-NonInteractive|--norc|--noprofile)"
_WRAPPERS = (("exec",), ("env",), ("/usr/bin/env",), ("uv", "run"))
_BUILT_INS = (
    ": . [ alias break builtin case cd command continue declare disown echo eval exec exit export "
    "false getopts hash kill let local mapfile popd printf pushd pwd read readarray readonly "
    "return set shift shopt source test time trap true type ulimit umask unset wait"
)
# A program in a call such as `subprocess.run(["git", ...])` or `execSync("git ...")`.
_CHILD_PROCESS = (
    r"(?m)^(?!\s*(?:#|//)).*?(?:\bsubprocess\.\w+|\bos\.system|\bspawn(?:Sync)?|\bexec(?:File)?Sync)"
    r"""\(\s*\[?\s*f?["'`]([a-z][\w.-]*)["'` ]"""
)
_COMPUTED_VARIABLE = r'(?:^"|[;&\n])\s*(\w+)=(?:\\")?\\?\$\('
_MODULE_KINDS = {".mjs": "module", ".cjs": "commonjs"}
_TAKES_BOTH_KINDS = r"\b(?:bun|tsx)\b"
_ABSOLUTE_PATH = r"/|[A-Za-z]:[/\\]"
MAX_PIECES = 24
MAX_BYTES = 200_000
_ANY_EXECUTE_BIT = 0o111
# In a browser, nothing tells which programs the user's machine has.
_SEES_THE_MACHINE = sys.platform != "emscripten"


def read_command(
    job: Command,
    known: dict[str, str],
    may_read: Callable[[Path], bool],
    root: Path,
    edits: Mapping[Path, str],
) -> Facts:
    """Read one hook.

    Args:
        known: Its variables.
        may_read: Says which files are the policy's.
        root: The project or the plugin that the hook comes with.
        edits: Unsaved texts that stand in for files, by real path.
    """
    searches_path = _SEES_THE_MACHINE and "PATH" not in job.env
    follower = _Follower(job.cwd, known, may_read, root, edits, searches_path)
    words = tuple(ExpandedWord(word, word) for word in job.argv)
    command_line = Piece("bash", shlex.join(job.argv))
    try:
        follower.follow(Start(words, Spot(command_line, 0), Path()))
    except RecursionError:
        facts = Facts()
        facts.unread.append(Unread("syntax", Spot(command_line, 0), None))
        return facts
    return follower.facts


@dataclass
class _Follower:
    """`searches_path`: programs are looked up on our own PATH, so we can tell if one is missing."""

    starts_in: Path
    known: dict[str, str]
    may_read: Callable[[Path], bool]
    root: Path
    edits: Mapping[Path, str]
    searches_path: bool
    facts: Facts = field(default_factory=Facts)

    def read(self, piece: Piece, cwd: Path | None) -> None:
        """Hand a piece to the reader for its language."""
        pieces = self.facts.pieces
        if piece in pieces:
            self.facts.opaque = True
            return
        if len(pieces) >= MAX_PIECES or len(piece.text) > MAX_BYTES:
            why: Literal["count", "size"] = "count" if len(pieces) >= MAX_PIECES else "size"
            self.facts.unread.append(Unread(why, Spot(piece, 0), piece.path))
            self.facts.opaque = True
            return
        pieces.append(piece)
        if "PATH=" in piece.text:
            self.searches_path = False
        if piece.language in ("python", "node") and re.search("process|system", piece.text):
            for call in re.finditer(_CHILD_PROCESS, piece.text):
                self.note_program(call[1], Spot.at(piece, call.start(1)))
        if piece.language == "python":
            # Slow to import, and many projects have no Python hook.
            from workbench.reading.python import read_python

            read_python(piece, self.facts)
        elif piece.language == "node":
            read_javascript(piece, self.facts)
        elif piece.language in ("sh", "bash"):
            known = dict(self.known)
            if piece.path:
                known['$(dirname "$0")'] = str(piece.path.parent)
            for start in read_shell(piece, self.facts, known, cwd):
                self.follow(start)

    def follow(self, start: Start) -> None:
        """Read whatever code a command starts."""
        words = _without_wrappers(start.words)
        wrapped = len(words) < len(start.words) and start.words[0].value != "exec"
        is_uv = start.words[0].value == "uv"
        start = start._replace(words=words)
        program = words[0].value
        if not program or "=" in program:
            return
        # The runtime's own shell is not the hook's choice.
        if self.facts.pieces or not language_of_program(program) or "-c" not in start.spot.line:
            self.note_program("uv" if is_uv else program, start.spot)
        if program in (".", "source"):
            self.follow_source(start)
        elif language := language_of_program(program):
            self.follow_interpreter(start, language)
        elif wrapped and (language := SUFFIXES.get(Path(program).suffix)) in ("python", "node"):
            self.follow_file(start, words[0], language)
        elif "/" in program or " " in program:
            self.follow_file(start, words[0], interpreter=None)
        elif start.sure and not wrapped and self.searches_path and not _is_installed(program):
            self.facts.obstacles.append(Obstacle("program", start.spot, words[0], Path(program)))

    def note_program(self, name: str, spot: Spot) -> None:
        if re.fullmatch(r"\w[\w.+-]*", name) and name not in _BUILT_INS.split():
            self.facts.programs.append(ProgramUse(name, spot, self.searches_path))

    def follow_source(self, start: Start) -> None:
        # The sourced file may change PATH, and set any variable.
        self.searches_path = False
        pieces_before = len(self.facts.pieces)
        if len(start.words) > 1:
            language = start.spot.piece.language
            self.follow_file(start._replace(gives_answer=False), start.words[1], language)
        if len(self.facts.pieces) == pieces_before:
            self.facts.opaque = True

    def follow_interpreter(self, start: Start, language: Language) -> None:
        """An interpreter takes its code from a here-document, an argument or a file."""
        code_flag = INTERPRETERS[language].code_flag
        skipped = rf"(?!(?:{code_flag})$)(?:{_HARMLESS_FLAG})"
        rest = [word for word in start.words[1:] if not re.fullmatch(skipped, word.value or "")]
        first = rest[0].value if rest else "-"
        if not first:
            return
        if first == "-" and start.heredoc:
            piece = start.heredoc._replace(
                language=language,
                gets_payload=False,
                gives_answer=start.gives_answer,
                has_arguments=len(rest) > 1,
            )
            self.read(piece, start.cwd)
        elif re.fullmatch(code_flag, first) and len(rest) > 1:
            outer = start.spot.piece
            if language in ("sh", "bash"):
                self.note_early_expansions(rest[1], start.spot)
            piece = Piece(
                language,
                text=rest[1].value or unescape(rest[1].source[1:-1]),
                path=outer.path,
                row=outer.row + start.spot.row,
                gets_payload=start.gets_payload,
                gives_answer=start.gives_answer,
                has_arguments=len(rest) > 2,
            )
            self.read(piece, start.cwd)
        elif not first.startswith("-") and ("/" in first or "." in first):
            self.follow_file(start._replace(words=tuple(rest)), rest[0], language)

    def note_early_expansions(self, code: ExpandedWord, spot: Spot) -> None:
        """Variables that code in double quotes computes, and then reads with no backslash."""
        if not code.source.startswith('"') or self.facts.opaque:
            return
        for setting in re.finditer(_COMPUTED_VARIABLE, code.source):
            name = setting[1]
            rest = code.source[setting.end() :]
            read = re.search(rf"(?<![\\'])\$(?:{name}\b|\{{{name}\}})", rest)
            is_set_outside = name in self.facts.assigned or name in self.known or name == "PATH"
            if read and not is_set_outside:
                self.facts.expanded_early.append(VariableUse(name, read[0], spot))

    def follow_file(self, start: Start, word: ExpandedWord, interpreter: Language | None) -> None:
        """A file that is started, or given to an interpreter."""
        if not word.value or "\0" in word.value:
            return
        if not start.cwd and not word.value.startswith("/"):
            return
        written = Path(start.cwd or "/", word.value)
        path = Path(os.path.normpath(self.starts_in / written))
        readable = self.may_read(path)
        content = content_of(path, self.edits) if readable else b""

        # A file in a home folder that was not loaded may well exist where the hook runs.
        at = Obstacle("unquoted", start.spot, word, path, interpreter)
        obstacle = None
        on_this_machine = _SEES_THE_MACHINE and not path.is_relative_to(self.known["HOME"])
        if start.sure and (readable or on_this_machine):
            variable = word.unquoted.strip("${}").partition(":")[0]
            obstacle = _obstacle(at, content, splits=" " in self.known.get(variable, ""))
        if obstacle and obstacle.kind == "missing" and (copy := self.copy_of(word)):
            obstacle = obstacle._replace(copy=copy)
            path, readable, content = copy, True, content_of(copy, self.edits)
        if obstacle:
            self.facts.obstacles.append(obstacle)
        # In a script, a branch or a function may well run after a `cd` that stands below it.
        if not written.is_absolute() and (start.sure or start.spot.piece.path is None):
            self.facts.obstacles.append(at._replace(kind="relative"))

        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        if interpreter is None and (by_env := re.match(r"#! ?\S*/env (?:-S )?(\S+)", text)):
            self.note_program(by_env[1], start.spot)
        language = interpreter or language_of_script(text, start.spot.piece.language)
        if len(content) > MAX_BYTES and "\0" not in text:
            self.facts.unread.append(Unread("size", start.spot, path))
            self.facts.opaque = True
        elif not readable and (interpreter or path.suffix in SUFFIXES):
            self.facts.unread.append(Unread("outside", start.spot, path))
        elif "\0" in text or (text and not language):
            self.facts.unread.append(Unread("language", start.spot, path))
        elif text and language:
            piece = Piece(
                language,
                text,
                path,
                gets_payload=start.gets_payload,
                gives_answer=start.gives_answer,
                has_arguments=len(start.words) > 1,
            )
            if start.sure and (kind := self.wrong_module_kind(piece, path, start)):
                self.facts.obstacles.append(at._replace(kind=kind, path=path))
            self.read(piece, start.cwd)

    def copy_of(self, word: ExpandedWord) -> Path | None:
        """The policy's own file that a path from another machine ends with."""
        written = word.source.strip("\"'")
        if not re.match(_ABSOLUTE_PATH, written):
            return None
        parts = [part for part in re.split(r"[/\\]", written.replace('"', "")) if part]
        for index in range(1, len(parts)):
            path = self.root.joinpath(*parts[index:])
            if self.may_read(path) and os.path.isfile(path):
                return path
        return None

    def wrong_module_kind(self, piece: Piece, path: Path, start: Start) -> ObstacleKind | None:
        """What Node takes a script for, if its code is of the other kind."""
        runner = start.spot.line + piece.text.partition("\n")[0]
        if piece.language != "node" or re.search(_TAKES_BOTH_KINDS, runner):
            return None
        kind = self.module_kind(path)
        if kind == "module" and uses_require(piece):
            return "module"
        if kind == "commonjs" and uses_import(piece):
            return "commonjs"
        return None

    def module_kind(self, path: Path) -> object:
        """By its suffix, or else by the nearest package.json."""
        if path.suffix in _MODULE_KINDS:
            return _MODULE_KINDS[path.suffix]
        for folder in path.parents:
            manifest = folder / "package.json"
            if not self.may_read(manifest):
                break
            if text := content_of(manifest, self.edits).decode("utf-8-sig", errors="replace"):
                return (json_object(text) or {}).get("type")
        return None


def _without_wrappers(words: tuple[ExpandedWord, ...]) -> tuple[ExpandedWord, ...]:
    for wrapper in _WRAPPERS:
        head = tuple(word.value for word in words[: len(wrapper)])
        if head == wrapper and len(words) > len(wrapper):
            words = words[len(wrapper) :]
    return words


def _obstacle(at: Obstacle, content: bytes, splits: bool) -> Obstacle | None:
    """The first thing that keeps a file from starting, as `at` with the right kind."""
    path = at.path
    direct = at.interpreter is None
    shebang = shebang_of(content.decode(errors="replace"))
    if splits:
        return at._replace(kind="split")
    node_adds_suffix = at.interpreter == "node" and os.path.exists(f"{path}.js")
    if not os.path.exists(path) and not node_adds_suffix:
        return at._replace(kind="missing")
    if os.path.isdir(path):
        return at._replace(kind="folder") if direct else None
    if direct and not os.stat(path).st_mode & _ANY_EXECUTE_BIT:
        return at._replace(kind="not executable")
    crlf_matters = (direct and shebang) or at.interpreter in ("sh", "bash")
    if crlf_matters and content.partition(b"\n")[0].endswith(b"\r"):
        return at._replace(kind="crlf")
    if direct and content.startswith(BOM_UTF8 + b"#!"):
        return at._replace(kind="bom")
    if direct and shebang and _SEES_THE_MACHINE and not os.path.exists(shebang[0]):
        return at._replace(kind="interpreter", word=ExpandedWord(shebang[0], shebang[0]))
    if at.word.unquoted and at.spot.piece.path is None:
        return at._replace(kind="unquoted")
    return None


def _is_installed(program: str) -> bool:
    return program in _BUILT_INS.split() or "\0" in program or bool(shutil.which(program))


def content_of(path: Path, edits: Mapping[Path, str]) -> bytes:
    """A file's unsaved edit, or its first bytes: one more than `MAX_BYTES` if it is larger."""
    if (edited := edits.get(Path(os.path.realpath(path)))) is not None:
        return edited.encode(errors="replace")
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError:
        return b""
