"""The answer to "does this matcher or filter select that?"."""

from typing import NamedTuple


class Match(NamedTuple):
    """Whether something is selected, and a sentence on why."""

    selected: bool
    why: str


class Never(NamedTuple):
    """Why a filter can select no call at all, and the corrected line."""

    why: str
    fix: str
