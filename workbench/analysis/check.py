"""What reading a policy shows, with nothing run."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from workbench.analysis.findings.review import Review, review_of
from workbench.engine.findings import Finding
from workbench.engine.report import Report
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook, Rule
from workbench.engine.trace import About

_UNPROMPTED = ("startup", "new", "session_start")
"""What the matchers of a session's first events see when it simply starts."""


@dataclass(eq=False, repr=False)
class Check(Report):
    """A policy's hooks, rules and findings.

    Attributes:
        hooks: Every configured hook, whether or not the runtime loads it.
        at_start: The hooks that run by themselves when a session starts, before any prompt.
        findings: The gravest first.
    """

    view = "check"

    about: About
    hooks: list[Hook]
    rules: list[Rule]
    at_start: list[Hook]
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        """No finding is an error."""
        return not any(finding.severity == "error" for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        counts = Counter(finding.severity for finding in self.findings)
        return self.about._asdict() | {
            "passed": self.passed,
            "counts": {severity: counts[severity] for severity in ("error", "warning", "note")},
            "hooks": [hook.to_dict() | {"at_start": hook in self.at_start} for hook in self.hooks],
            "rules": [rule.to_dict() for rule in self.rules],
            "findings": [finding.to_dict() for finding in self.findings],
        }


def check(loaded: LoadedPolicy, single_file: bool = False) -> Check:
    """`lone`: the settings are one file, whose scripts need not be here."""
    review = Review(loaded, single_file) if single_file else review_of(loaded)
    settings = loaded.settings
    at_start = [hook for hook in review.subjects if _runs_at_start(loaded, hook)]
    findings = [*review.findings, *(_absent_scripts(review) if single_file else ())]
    return Check(
        loaded.runtime.about, list(settings.hooks), list(settings.rules), at_start, findings
    )


def _runs_at_start(loaded: LoadedPolicy, hook: Hook) -> bool:
    event = loaded.runtime.events[hook.event]
    value = event.example.get(event.subject or "")
    opens = event.moment == "session_start" or value in _UNPROMPTED or "open" in event.name.lower()
    if not opens or hook.skill or hook.agent or hook.type not in (event.handlers or (hook.type,)):
        return False
    return event.subject is None or loaded.runtime.matches(hook, str(value)).selected


def _absent_scripts(review: Review) -> list[Finding]:
    absent = {
        obstacle.path.name: subject
        for subject in review.subjects.values()
        for obstacle in subject.obstacles
        if obstacle.kind == "missing"
    }
    if not absent:
        return []
    names = ", ".join(list(absent)[:6]) + (
        f" and {len(absent) - 6} more" if len(absent) > 6 else ""
    )
    message = f"These scripts are not beside the file, so they were not read: {names}."
    where = next(iter(absent.values())).where()
    return [
        Finding(
            "handler-cannot-start",
            "note",
            message,
            "Check the whole project to have them read.",
            where,
        )
    ]
