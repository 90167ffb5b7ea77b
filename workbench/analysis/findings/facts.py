"""What reading a hook's code shows, in the same terms for every language."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

Language = Literal["sh", "bash", "python", "node", "powershell"]

UNKNOWN = "…"
"""Stands for text that only a run can tell."""


class Piece(NamedTuple):
    """Some code that a hook runs.

    Attributes:
        path: Its file; None where it stands in the settings.
        row: Lines of that file before it.
        fed: Its stdin is the payload.
        heard: What it prints, and its exit code, are the hook's.
        arguments: It is given some, or may be.
    """

    language: Language
    text: str
    path: Path | None = None
    row: int = 0
    fed: bool = True
    heard: bool = True
    arguments: bool = False


class Spot(NamedTuple):
    """A line of a piece, counted from 0."""

    piece: Piece
    row: int

    @property
    def line(self) -> str:
        return self.piece.text.split("\n")[self.row].strip()


class Use(NamedTuple):
    """It reads a variable, or the argument `1`. `guarded`: it has a default. `source` is as written."""

    name: str
    source: str
    spot: Spot
    guarded: bool = False


class Read(NamedTuple):
    """It reads a field of the payload."""

    path: tuple[str, ...]
    spot: Spot


class Act(NamedTuple):
    """It prints, or exits. None is an exit code that cannot be told, or none yet.

    Attributes:
        joined: It follows the act before it directly.
        sure: Every run gets here.
        on_match: It happens when a pattern has matched.
    """

    spot: Spot
    stdout: str = ""
    stderr: str = ""
    exits: bool = False
    code: int | None = None
    joined: bool = False
    sure: bool = False
    on_match: bool = False


class Word(NamedTuple):
    """A word of a command, with its variables filled in; `value` is None if it cannot be told.

    `bare` is a variable in it that stands outside quotes, as written.
    """

    value: str | None
    source: str
    bare: str = ""


class Start(NamedTuple):
    """It starts a program. `sure`: every run does. `document` is a here-document on its stdin."""

    words: tuple[Word, ...]
    spot: Spot
    cwd: Path | None
    sure: bool = True
    fed: bool = True
    heard: bool = True
    document: Piece | None = None


class Remark(NamedTuple):
    """Something at a spot, and what to do about it."""

    spot: Spot
    what: str
    fix: str


class Facts:
    """All that a hook's pieces show.

    Attributes:
        endings: Runs of acts, each folded into one.
        assigned: Variables that it sets, or tests for, itself.
        drained: Where it reads stdin for the second time.
        opaque: It takes in code that could not be read, which may set variables.
        trailing_test: Its last statement is `test && ...`, whose status is 1 when the test fails.
    """

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.uses: list[Use] = []
        self.reads: list[Read] = []
        self.endings: list[Act] = []
        self.bashisms: list[Remark] = []
        self.assigned: set[str] = set()
        self.drained: list[Spot] = []
        self.reads_stdin = False
        self.opaque = False
        self.trailing_test: Spot | None = None

    @property
    def text(self) -> str:
        return "\n".join(piece.text for piece in self.pieces)

    def add_acts(self, acts: Iterable[Act]) -> None:
        """Fold each run of prints, and the exit that follows it, into one ending."""
        last: Act | None = None
        for act in acts:
            if last and act.joined and not last.exits:
                self.endings.pop()
                spot = act.spot if act.code or not last.stdout else last.spot
                stdout, stderr = last.stdout + act.stdout, last.stderr + act.stderr
                act = act._replace(
                    spot=spot, sure=act.sure and last.sure, stdout=stdout, stderr=stderr
                )
            self.endings.append(last := act)
