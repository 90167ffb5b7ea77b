"""What reading a hook's code shows, in the same terms for every language."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

Language = Literal["sh", "bash", "python", "node", "powershell"]
FieldPath = tuple[str, ...]
ObstacleKind = Literal[
    "missing",
    "folder",
    "not executable",
    "crlf",
    "bom",
    "interpreter",
    "split",
    "unquoted",
    "program",
    "relative",
    "module",
    "commonjs",
]

UNKNOWN = "…"
"""Stands for text that only a run can tell."""


class Piece(NamedTuple):
    """Some code that a hook runs.

    Attributes:
        path: Its file; None for code in the settings.
        row: The number of lines of that file before it.
        gets_payload: Its stdin is the payload.
        gives_answer: What it prints, and its exit code, are the hook's.
        has_arguments: It is given some, or may be.
    """

    language: Language
    text: str
    path: Path | None = None
    row: int = 0
    gets_payload: bool = True
    gives_answer: bool = True
    has_arguments: bool = False


class Spot(NamedTuple):
    """A line of a piece, counted from 0."""

    piece: Piece
    row: int

    @classmethod
    def at(cls, piece: Piece, offset: int) -> "Spot":
        """The line that holds this offset into the piece's text."""
        return cls(piece, piece.text.count("\n", 0, offset))

    @property
    def line(self) -> str:
        return self.piece.text.split("\n")[self.row].strip()


class VariableUse(NamedTuple):
    """The code reads a variable, or the argument `1`.

    Attributes:
        source: As it is written.
    """

    name: str
    source: str
    spot: Spot


class FieldRead(NamedTuple):
    """The code reads a field of the payload."""

    path: FieldPath
    spot: Spot


class Output(NamedTuple):
    """The code prints, or exits.

    Attributes:
        code: None if it does not exit, or the exit code is computed.
        joined: It directly follows the output before it.
        sure: Every run gets here.
        on_match: It happens when a pattern has matched.
        otherwise: It has no condition of its own: it stands in an `else`, or after the branches.
        spans: Where each of its statements starts and ends in the piece, in bytes.
    """

    spot: Spot
    stdout: str = ""
    stderr: str = ""
    exits: bool = False
    code: int | None = None
    joined: bool = False
    sure: bool = False
    on_match: bool = False
    otherwise: bool = False
    spans: tuple[tuple[int, int], ...] = ()


class ExpandedWord(NamedTuple):
    """A word of a command.

    Attributes:
        value: With its variables filled in; None if only a run can tell.
        unquoted: A variable in it that is not in quotes, as written.
    """

    value: str | None
    source: str
    unquoted: str = ""


class Start(NamedTuple):
    """The code starts a program.

    Attributes:
        cwd: Relative to where the hook starts, unless it has moved to a fixed folder. None if only
            a run can tell.
        sure: Every run does.
        heredoc: A here-document on its stdin.
    """

    words: tuple[ExpandedWord, ...]
    spot: Spot
    cwd: Path | None
    sure: bool = True
    gets_payload: bool = True
    gives_answer: bool = True
    heredoc: Piece | None = None


class ProgramUse(NamedTuple):
    """The code starts a program by its name. `on_our_path`: it looks on the `PATH` that we have."""

    name: str
    spot: Spot
    on_our_path: bool


class Obstacle(NamedTuple):
    """Why a program may not start.

    Attributes:
        interpreter: The language that was to read `path`.
        copy: For a missing file, the one in the project that was evidently meant.
    """

    kind: ObstacleKind
    spot: Spot
    word: ExpandedWord
    path: Path
    interpreter: Language | None = None
    copy: Path | None = None


class Unportable(NamedTuple):
    """A form that some shell or system lacks, and the portable form."""

    spot: Spot
    syntax: str
    portable: str


class Unread(NamedTuple):
    """Code that the hook runs and that was not read. `path` is None for code in the settings."""

    why: Literal["size", "count", "language", "syntax", "outside"]
    spot: Spot
    path: Path | None


class Facts:
    """All that a hook's pieces show.

    Attributes:
        endings: Each sequence of prints, with the exit that follows it, as one output.
        bashisms: Bash syntax under a plain sh.
        not_on_macos: Forms that need bash 4, or GNU's programs.
        parsed_fields: Fields of the payload that it parses as JSON text.
        parsed_files: Fields that name a file which it parses as one JSON document.
        only_defines: The pieces that define functions, and run nothing.
        assigned: Variables that it sets itself.
        expanded_early: Variables that a `sh -c "..."` sets, and the shell around it expands.
        stdin_rereads: Where it reads stdin for the second time.
        opaque: It takes in code that could not be read, which may set variables.
        trailing_test: Its last statement is `test && ...`, whose status is 1 when the test fails.
    """

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.obstacles: list[Obstacle] = []
        self.programs: list[ProgramUse] = []
        self.only_defines: list[Piece] = []
        self.unread: list[Unread] = []
        self.uses: list[VariableUse] = []
        self.reads: list[FieldRead] = []
        self.endings: list[Output] = []
        self.bashisms: list[Unportable] = []
        self.not_on_macos: list[Unportable] = []
        self.parsed_fields: list[FieldRead] = []
        self.parsed_files: list[FieldRead] = []
        self.assigned: set[str] = set()
        self.expanded_early: list[VariableUse] = []
        self.stdin_rereads: list[Spot] = []
        self.reads_stdin = False
        self.opaque = False
        self.trailing_test: Spot | None = None

    @property
    def text(self) -> str:
        return "\n".join(piece.text for piece in self.pieces)

    def add_outputs(self, outputs: Iterable[Output]) -> None:
        """Add one piece's outputs, in order, to the endings."""
        last: Output | None = None
        for output in outputs:
            if last and output.joined and not last.exits:
                self.endings.pop()
                output = _join(last, output)
            self.endings.append(output)
            last = output


def _join(first: Output, second: Output) -> Output:
    # A finding should point at the exit if that is not 0, and otherwise at what was printed.
    spot = second.spot
    if first.stdout and not second.code:
        spot = first.spot
    return second._replace(
        spot=spot,
        spans=first.spans + second.spans,
        sure=first.sure and second.sure,
        stdout=first.stdout + second.stdout,
        stderr=first.stderr + second.stderr,
    )
