"""A file that hooks wrote."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

_CONTEXT_LINES = 2


class FileChange(NamedTuple):
    """A file of the project that hooks created, changed or deleted.

    Attributes:
        path: Relative to the project.
        before: Its text before; empty if it was created. None if that is not known: the file is
            binary or large, or was changed in place in a large project.
        after: Its text afterwards; empty if it was deleted. None if it is binary or large.
    """

    path: str
    kind: Literal["created", "changed", "deleted"]
    before: str | None
    after: str | None

    @property
    def diff(self) -> str:
        """A unified diff, without the two lines that name the file. Empty if a text is unknown."""
        import difflib  # slow to import

        if self.before is None or self.after is None:
            return ""
        lines = difflib.unified_diff(
            self.before.splitlines(), self.after.splitlines(), n=_CONTEXT_LINES, lineterm=""
        )
        return "\n".join(list(lines)[2:])

    def to_dict(self) -> dict[str, Any]:
        return {"path": self.path, "kind": self.kind, "diff": self.diff}


def net_changes(changes: Iterable[FileChange]) -> list[FileChange]:
    """What changes, given in order, amount to: one for each file, sorted by path."""
    first: dict[str, FileChange] = {}
    last: dict[str, FileChange] = {}
    for change in changes:
        first.setdefault(change.path, change)
        last[change.path] = change

    net = []
    for path, start in sorted(first.items()):
        end = last[path]._replace(before=start.before)
        if start.kind == "created":
            if end.kind != "deleted":
                net.append(end._replace(kind="created"))
        elif end.kind == "deleted":
            net.append(end)
        elif end.after is None or end.after != end.before:
            net.append(end._replace(kind="changed"))
    return net
