"""A place in a file, and something found there."""

import re
from typing import Any, Literal, NamedTuple

from workbench.engine.edits import Edit, Proposal, Respelling, RuleChange, ValueChange

Severity = Literal["error", "warning", "note"]

_QUOTE = re.compile(r"`[^`]*`")


def reference_page(code: str) -> str:
    """Where the manual explains a finding's code, as an address relative to the site's root."""
    return f"reference/findings/#{code}"


class Where(NamedTuple):
    """A file as its owner would name it (`.claude/settings.json`, `~/...`), and a line in it."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Finding(NamedTuple):
    """Why a hook does not do what was meant, and how to fix it.

    Attributes:
        hook: The name of the hook, if one is at fault.
        edit: The fix as a change to a file, if it is one and has passed its trial.
        proposal: An edit that is still to be tried. It is not shown.
    """

    code: str
    severity: Severity
    message: str
    fix: str
    where: Where
    hook: str | None = None
    edit: Edit | None = None
    proposal: Proposal | Respelling | ValueChange | RuleChange | None = None

    @property
    def page(self) -> str:
        """Its page in the manual."""
        return reference_page(self.code)

    @property
    def quotes(self) -> list[str]:
        """The user's own texts in the message, which sets each in backticks."""
        return _QUOTE.findall(self.message)

    @property
    def wording(self) -> str:
        """The message without its `quotes`: the same for findings of one fault."""
        return _QUOTE.sub("", self.message)

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "message": self.message,
            "fix": self.fix,
            "edit": self.edit and self.edit.to_dict(),
            "where": str(self.where),
            "hook": self.hook,
            "page": self.page,
        }

    def __str__(self) -> str:
        headline = f"{self.where}: {self.severity} {self.code}: {self.message}"
        return f"{headline}\n  fix: {self.fix}\n  docs: workbench explain {self.code}"


# What loaders report. They lie below `workbench.findings`, whose entry for each of these codes
# names its function here. Every other finding is made by a rule there.


def settings_ignored(message: str, fix: str, where: Where, severity: Severity) -> Finding:
    return Finding("settings-ignored", severity, message, fix, where)


def unknown_event(message: str, fix: str, where: Where, severity: Severity) -> Finding:
    return Finding("unknown-event", severity, message, fix, where)


def not_read(message: str, fix: str, where: Where, severity: Severity) -> Finding:
    return Finding("not-read", severity, message, fix, where)


def unknown_key(message: str, fix: str, where: Where) -> Finding:
    return Finding("unknown-key", "note", message, fix, where)


def rule_blocks_more(message: str, fix: str, where: Where) -> Finding:
    return Finding("rule-blocks-more", "warning", message, fix, where)


def matcher_never_matches(message: str, fix: str, where: Where) -> Finding:
    return Finding("matcher-never-matches", "error", message, fix, where)


def handler_cannot_start(message: str, fix: str, where: Where, hook: str | None = None) -> Finding:
    return Finding("handler-cannot-start", "error", message, fix, where, hook)


def ask_rule_never_asks(message: str, fix: str, where: Where) -> Finding:
    return Finding("ask-rule-never-asks", "warning", message, fix, where)


def rule_overruled(message: str, fix: str, where: Where) -> Finding:
    return Finding("rule-overruled", "note", message, fix, where)


def rule_misses_commands(message: str, fix: str, where: Where) -> Finding:
    return Finding("rule-misses-commands", "note", message, fix, where)
