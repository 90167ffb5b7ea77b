"""A fix that is a change to one file."""

from pathlib import Path
from typing import Any, NamedTuple

from workbench.engine.tables import Intent
from workbench.formats.json_text import Pointer


class Edit(NamedTuple):
    """A file's whole text, before and after a fix.

    Attributes:
        path: The file's real path.
        file: Its name as its owner would give it, as in a finding's `where`.
        draft: The name of the hook, if that was added in the bench and its entry is what changes.
            No file holds that entry yet, so the texts are those that export would write.
        fields: The fields of a hook that change, each with its new value as JSON. None removes it.
    """

    path: Path
    file: str
    before: str
    after: str
    draft: str | None = None
    fields: tuple[tuple[str, str | None], ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Only the part that changes, since the rest of a settings file may hold secrets."""
        start = common_start(self.before, self.after)
        old, new = self.before[start:], self.after[start:]
        kept = common_start(old[::-1], new[::-1])
        return {
            "file": self.file,
            "offset": start,
            "old": old[: len(old) - kept],
            "new": new[: len(new) - kept],
        }

    def __repr__(self) -> str:
        return f"<Edit of {self.file}>"


class Proposal(NamedTuple):
    """An edit that has not been tried yet, and the two ways to word its fix.

    Attributes:
        advice: The fix without the edit. It stands until the edit has passed its trial.
        with_edit: The fix with the changed lines.
        intent: What the hook's answer must achieve after the edit, if the fix is to that answer.
    """

    edit: Edit
    advice: str
    with_edit: str
    intent: Intent | None = None


class Respelling(NamedTuple):
    """A loader's proposal: another word for one on the finding's line."""

    old: str
    new: str


class ValueChange(NamedTuple):
    """A loader's proposal: a new value, as JSON, in the finding's file. None removes the old."""

    pointer: Pointer
    value: str | None = None


class RuleChange(NamedTuple):
    """A proposal to remove rules from the finding's file. `text` is a rule to take their place."""

    pointers: tuple[Pointer, ...]
    text: str = ""


Fix = str | Proposal
"""What a rule offers: advice alone, or an edit."""


def common_start(one: str, other: str) -> int:
    """How many characters two texts have in common at their start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
