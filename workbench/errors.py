"""The one error that bad input raises."""

from collections.abc import Iterable

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}
_LISTED_BESIDE_A_GUESS = 12


class WorkbenchError(Exception):
    """Unusable input. The message names the file, the place and the cause."""

    def __str__(self) -> str:
        """Messages quote users' files, whose control codes must not reach a terminal."""
        return super().__str__().translate(_CONTROLS)

    def _render_traceback_(self) -> list[str]:
        """A notebook shows the message alone: the stack is ours, the mistake is in the cell."""
        return [f"{type(self).__name__}: {self}"]


class CancelledError(WorkbenchError):
    """The user cancelled a run."""


def require_unicode(text: str, what: str) -> None:
    """Half of a surrogate pair is no character, so no file can hold it."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        half = ascii(text[error.start])
        raise WorkbenchError(f"{what} holds {half}, which is half of a character.") from None


def nearest(name: object, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The valid name that `name` most resembles, letter case aside."""
    from difflib import get_close_matches  # slow to import

    folded = {candidate.lower(): candidate for candidate in valid}
    found = get_close_matches(str(name).lower(), folded, 1, cutoff)
    return folded[found[0]] if found else None


def unknown(kind: str, name: object, valid: Iterable[str], place: str = "") -> WorkbenchError:
    """The error for a name that is not among the valid ones."""
    names = list(valid)
    guess = nearest(name, names, cutoff=0.4)
    message = f"unknown {kind} {name!r}."
    if place:
        message = f"{place}: {message}"
    if guess:
        message += f" Did you mean {guess!r}?"
    if not names:
        message += " There are none."
    elif len(names) <= _LISTED_BESIDE_A_GUESS or not guess:
        message += f" Valid: {', '.join(names)}."
    return WorkbenchError(message)
