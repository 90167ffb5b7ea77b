"""A place in a file, and something found there."""

from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


class Where(NamedTuple):
    """A file as its owner would name it (`.claude/settings.json`, `~/...`), and a line in it."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Finding(NamedTuple):
    """Why a hook does not do what was meant, and how to fix it.

    `hook` names the hook, if one is at fault.
    """

    code: str
    severity: Severity
    message: str
    fix: str
    where: Where
    hook: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"where": str(self.where)}

    def __str__(self) -> str:
        return f"{self.where}: {self.severity} {self.code}: {self.message}\n  fix: {self.fix}"
