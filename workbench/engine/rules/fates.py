"""What became of each permission rule in one call: it won, it lost, or it nearly matched."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench.engine.answers import WANTED, rule_decider
from workbench.engine.rules.book import Rulebook, quoted
from workbench.engine.rules.breadth import exact_command, merged
from workbench.engine.rules.misses import Comparison, Miss
from workbench.engine.rules.samples import samples
from workbench.engine.settings import Rule
from workbench.engine.stages import RuleFate
from workbench.engine.steps import Call

if TYPE_CHECKING:
    from workbench.engine.trace import Trace

MOST_MISSES = 3
"""Of the rules that allow, and again of those that ask or deny."""


def rule_fates(trace: "Trace") -> list[RuleFate]:
    """The rules that matched a call, and then the nearest that did not."""
    comparison = None
    if trace.standpoint and trace.final_input is not None:
        runtime = trace.standpoint.loaded.runtime
        if book := runtime.rulebook(trace.standpoint):
            comparison = Comparison(book, Call(book.judged_as(trace.title), trace.final_input))

    winner = next((rule for rule in trace.rules if rule_decider(rule) == trace.decided_by), None)
    fates = []
    for rule in dict.fromkeys(trace.escaped + trace.rules):
        if rule is winner:
            fates.append(RuleFate(rule, "decided"))
        elif rule in trace.escaped:
            fates.append(RuleFate(rule, "escaped", "This rule matched only before the rewrite."))
        else:
            fates.append(_of_a_match(trace, rule, winner, comparison))
    if comparison and not trace.stopped_before_rules:
        fates += _near_misses(trace, winner, comparison)
    return fates


def _of_a_match(
    trace: "Trace", rule: Rule, winner: Rule | None, comparison: Comparison | None
) -> RuleFate:
    """The fate of a rule that matched, and did not decide."""
    if comparison and (why := comparison.book.set_aside(rule)):
        return RuleFate(rule, "set aside", why)
    if WANTED.get(rule.behavior) == trace.modelled:
        return RuleFate(rule, "agreed")
    if comparison and len(comparison.parts) > 1 and rule.behavior == "allow":
        book, parts = comparison.book, comparison.parts
        covered = [part for part in parts if book.matches(rule, comparison.with_line(part))]
        others = [part for part in _parts_not_allowed(comparison) if part not in covered]
        if covered and others:
            why = (
                f"It covers {quoted(covered[0])}, but not {quoted(others[0])}. Each command of a "
                "line is judged on its own."
            )
            return RuleFate(rule, "matched a part", why)
    if winner:
        why = f"It loses to the {winner.behavior} rule {quoted(winner.text)}."
        why += f" {comparison.book.precedence(winner, rule)}" if comparison else ""
    elif trace.decided_by.kind == "hook":
        why = f"Hook {trace.decided_by.name} decided in its place."
    else:
        why = "It matches, but that is not enough for this call."
    return RuleFate(rule, "outvoted", why)


def _parts_not_allowed(comparison: Comparison) -> list[str]:
    book = comparison.book
    rules = [rule for rule in book.rules if not book.set_aside(rule)]
    rulings = {part: book.ruling(comparison.with_line(part), rules) for part in comparison.parts}
    return [part for part, ruling in rulings.items() if ruling and ruling.verdict != "allow"]


def _near_misses(trace: "Trace", winner: Rule | None, comparison: Comparison) -> Iterator[RuleFate]:
    """Only rules that are written for another result than the one that came."""
    book = comparison.book
    # A prompt that no rule asked for is not what an ask rule is written for: a mode can skip it.
    is_default_ask = trace.modelled == "ask" and trace.decided_by.kind != "rule"
    missed = [
        rule
        for rule in book.settings.rules
        if rule not in trace.rules and rule not in trace.escaped
        if WANTED.get(rule.behavior) != trace.modelled or is_default_ask
    ]
    unloaded = book.matching(comparison.call, [rule for rule in missed if rule.unloaded])
    for rule in unloaded[:MOST_MISSES]:
        yield RuleFate(rule, "not loaded", rule.unloaded)

    loaded = [rule for rule in missed if not rule.unloaded]
    stopping = [rule for rule in loaded if rule.behavior != "allow" and trace.modelled != "block"]
    for rule, miss in _nearest(comparison, stopping, comparison.parts):
        yield RuleFate(rule, "missed", miss.why)

    allowing = [rule for rule in loaded if rule.behavior == "allow"]
    if not allowing or trace.modelled == "allow":
        return
    parts = _parts_without_a_rule(trace, comparison)
    nearest = _nearest(comparison, allowing, parts)
    if winner:
        nearest = [pair for pair in nearest if _is_exception(comparison.book, pair[0], winner)]
    offer = _one_rule_for_all(comparison, [rule for rule, _ in nearest], parts)
    for rule, miss in nearest:
        yield RuleFate(rule, "missed", miss.why, offer if rule is nearest[-1][0] else "")


def _parts_without_a_rule(trace: "Trace", comparison: Comparison) -> list[str]:
    """The commands of the line for which an allow rule is lacking."""
    book, parts = comparison.book, comparison.parts
    if len(parts) > 1:
        parts = _parts_not_allowed(comparison) or parts
    allowing = [rule for rule in trace.rules if rule.behavior == "allow"]
    return [part for part in parts if not book.matching(comparison.with_line(part), allowing)]


def _is_exception(book: Rulebook, allow: Rule, winner: Rule) -> bool:
    """Whether an allow rule would have beaten the winner, had it matched."""
    for call in (call for scope in book.scopes(allow) for call in samples(book, scope)):
        if book.matches(winner, call) and book.matches(allow, call):
            ruling = book.ruling(call, [allow, winner])
            return ruling is None or ruling.verdict == "allow"
    return False


def _nearest(
    comparison: Comparison, rules: list[Rule], parts: list[str]
) -> list[tuple[Rule, Miss]]:
    misses = [(rule, miss) for rule in rules if (miss := comparison.miss(rule, parts))]
    misses.sort(key=lambda pair: -pair[1].nearness)
    # One that does match was never consulted: the call ended earlier, or a hook took it away.
    return [
        (rule, miss)
        for rule, miss in misses[:MOST_MISSES]
        if miss.is_as_near_as(misses[0][1]) and not comparison.book.matches(rule, comparison.call)
    ]


def _one_rule_for_all(comparison: Comparison, nearest: list[Rule], parts: list[str]) -> str:
    """A rule that would allow the call, and what the nearest exact rules do."""
    exact = [command for rule in nearest if (command := exact_command(comparison.book, rule))]
    if not exact or len(parts) != 1:
        return ""
    rule = merged(comparison.book, nearest[0], [*exact, *parts])
    return rule.text if rule else ""
