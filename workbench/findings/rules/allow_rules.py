"""Allow rules that cover more than they seem to, or less."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench.engine.edits import RuleChange
from workbench.engine.findings import Finding
from workbench.engine.settings import Rule
from workbench.findings.codes import Code, with_rules
from workbench.findings.rules import for_trials
from workbench.findings.wording import quote

if TYPE_CHECKING:
    from workbench.engine.rules.trials import Trials

_SMALLEST_PILE = 4


RULE_ALLOWS_ANY_CODE = Code(
    "rule-allows-any-code",
    "note",
    meaning=(
        "An allow rule seems to be for one program, and lets any code run through it. It is a "
        "warning where the rule also takes the sandbox off."
    ),
    example=with_rules(allow=["Bash(git *)"]),
    fix=with_rules(allow=["Bash(git add *)", "Bash(git commit *)"]),
)
RULE_SET_ASIDE = Code(
    "rule-set-aside",
    "note",
    meaning="Auto mode ignores this allow rule, so its calls go to the classifier.",
    example=with_rules(allow=["Bash(npm run *)"]),
    fix=with_rules(allow=["Bash(npm run build)", "Bash(npm run lint)"]),
)
EXACT_RULES_PILE_UP = Code(
    "exact-rules-pile-up",
    "note",
    meaning="Several allow rules each cover one exact command, so the next one like them is new.",
    example=with_rules(allow=[f"Bash(node tools/{name}.js)" for name in ("a", "b", "c", "d")]),
    fix=with_rules(allow=["Bash(node tools/*)"]),
)


def _working_allow_rules(trials: "Trials") -> list[Rule]:
    return [
        each for each in trials.book.rules if each.behavior == "allow" and trials.is_sound(each)
    ]


@for_trials
def allows_any_code(trials: "Trials") -> Iterator[Finding]:
    book = trials.book
    for rule in _working_allow_rules(trials):
        if line := trials.any_code(rule):
            when = "Outside auto mode, the" if book.set_aside(rule) else "The"
            message = (
                f"{when} allow rule {quote(rule.text)} lets any code run unasked, as in "
                f"{quote(line)}. No deny rule sees what that code does. {book.allows_beyond}"
            )
            yield RULE_ALLOWS_ANY_CODE.finding(
                message.strip(),
                "Name the script or the subcommand in the rule.",
                rule.where,
                severity="warning" if book.allows_beyond else "note",
            )


@for_trials
def is_set_aside(trials: "Trials") -> Iterator[Finding]:
    for rule in _working_allow_rules(trials):
        if why := trials.book.set_aside(rule):
            message = f"{why} So {quote(rule.text)} does not spare its calls the classifier."
            fix = "Add a narrow rule for each command that should run unchecked."
            yield RULE_SET_ASIDE.finding(message, fix, rule.where)


@for_trials
def exact_rules_pile_up(trials: "Trials") -> Iterator[Finding]:
    for pile, one in trials.piles(_working_allow_rules(trials), _SMALLEST_PILE):
        message = (
            f"{quote(pile[0].text)} and {len(pile) - 1} rules like it are exact. With no wildcard, "
            "each allows one command, and no other."
        )
        fix = f"One rule covers them, and the next:\n{one.text}"
        change = RuleChange(tuple(rule.pointer for rule in pile), one.text)
        yield EXACT_RULES_PILE_UP.finding(message, fix, pile[0].where)._replace(proposal=change)
