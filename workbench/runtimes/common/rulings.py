"""What several runtimes' permission stages say alike."""

from workbench.engine.answers import Caveat, Ruling, rule_decider
from workbench.engine.settings import Rule

ANNOTATIONS_NOT_READ = Caveat(
    "unknown",
    "The server was not asked about this tool. One that it marks with readOnlyHint runs unasked.",
)


def allowed_by(rule: Rule) -> Ruling:
    return Ruling("allow", rule_decider(rule), f"The rule allow {rule.text} allows it.")


def asked_by(rule: Rule) -> Ruling:
    return Ruling("ask", rule_decider(rule), f"The rule ask {rule.text} wants the user asked.")
