"""What reading a policy shows, with nothing run."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook, Rule
from workbench.engine.trace import About, RuntimeReport
from workbench.findings.review import Review, distinct, review_of
from workbench.findings.rule_trials import trial_findings
from workbench.findings.trials import tried_findings
from workbench.runtimes.common.places import is_repository


@dataclass(eq=False, repr=False)
class Check(RuntimeReport):
    """A policy's hooks, rules and findings.

    Attributes:
        hooks: Every configured hook, whether or not the runtime loads it.
        at_start: The hooks that run by themselves when a session starts, before any prompt.
        findings: The most severe first.
        lost_in_subfolders: At a repository's root, its files with hooks or rules that a session
            does not read if it starts further down.
    """

    view = "check"

    about: About
    hooks: list[Hook]
    rules: list[Rule]
    at_start: list[Hook]
    findings: list[Finding]
    lost_in_subfolders: list[str]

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
            "lost_in_subfolders": self.lost_in_subfolders,
            "findings": [finding.to_dict() for finding in self.findings],
        }


def check(loaded: LoadedPolicy, single_file: bool = False) -> Check:
    """`single_file`: the settings are one file, whose scripts need not be here."""
    review = Review(loaded, single_file=True) if single_file else review_of(loaded)
    return Check(
        about=loaded.about,
        hooks=list(loaded.settings.hooks),
        rules=list(loaded.settings.rules),
        at_start=[hook for hook in review.contexts if _runs_at_start(loaded, hook)],
        findings=distinct(tried_findings(review, notes=True, more=trial_findings(loaded))),
        lost_in_subfolders=[] if single_file else _lost_in_subfolders(loaded),
    )


def _lost_in_subfolders(loaded: LoadedPolicy) -> list[str]:
    runtime, settings, setup = loaded
    if not is_repository(setup.project):
        return []
    from_below = setup._replace(project=setup.project / "subfolder")
    still_read = {(file.path, file.kind) for file in runtime.files(from_below)}
    in_force: list[Hook | Rule] = [*settings.hooks, *settings.rules]
    lost = [
        item.source.label
        for item in in_force
        if not item.unloaded
        and item.layer in ("project", "local")
        and not item.source.added
        and (item.source.path, item.source.kind) not in still_read
    ]
    return list(dict.fromkeys(lost))


def _runs_at_start(loaded: LoadedPolicy, hook: Hook) -> bool:
    event = loaded.runtime.events[hook.event]
    # The hooks of a skill or an agent are not active until that is used.
    if not event.at_start or hook.skill or hook.agent:
        return False
    if event.handlers and hook.type not in event.handlers:
        return False
    if event.subject is None:
        return True
    # The event's example is that of a new session, not a resumed one.
    return loaded.runtime.matches(hook, str(event.example.get(event.subject))).selected
