"""Whether what a row says must have happened did: files changed or left alone, and texts seen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from workbench.analysis.expectations import Expectation


class Versions(NamedTuple):
    """A file's text as the call itself left it, and once its hooks had run. None if absent."""

    before: str | None
    after: str | None


def wrong_file(expected: Expectation, files: Mapping[str, Versions]) -> str:
    """The first way in which the files fall short, as a clause; or nothing."""
    for path, text in expected.changed.items():
        before, after = files[path]
        if before == after:
            return f"no hook changed {path}"
        if text not in (after or ""):
            return f"{path} does not contain {text!r}"
    for path in expected.unchanged:
        if files[path].before != files[path].after:
            return f"a hook changed {path}"
    return ""


def unseen(wanted: Sequence[str], got: Sequence[str], reader: str) -> str:
    """The first text that the model or the user did not get, as a clause; or nothing."""
    for text in wanted:
        if not any(text in each for each in got):
            return f"the {reader} did not get {text!r}"
    return ""
