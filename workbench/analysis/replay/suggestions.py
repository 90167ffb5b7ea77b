"""Allow rules worth adding, and piles of exact rules worth merging. Each is tried first.

`harmless.py` says which rules may be offered at all. A trial then adds one to the bench's policy,
and replays calls in the bench's mode. No hook runs again: none of them decided these calls, and
each call is given as they left it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from workbench.analysis.call_runner import native_call
from workbench.analysis.replay.harmless import Candidate, candidates_for
from workbench.analysis.replay.prompts import Prompted, as_command
from workbench.engine.findings import Where
from workbench.engine.open_session import OpenSession
from workbench.engine.rules.book import Rulebook
from workbench.engine.rules.breadth import any_code_allowed, exact_command
from workbench.engine.runtime import LoadedPolicy, Standpoint
from workbench.engine.settings import Rule
from workbench.engine.state import World
from workbench.engine.steps import Call, bash
from workbench.engine.trace import Trace
from workbench.formats import shell
from workbench.workspace import Workspace
from workbench.workspace.drafts import DraftRule

MOST_SUGGESTIONS = 8
_MOST_TRIALS = 40
_FEWEST_SAVED = 2  # a rule for a call that was made once is how piles begin
_SMALLEST_PILE = 3


@dataclass(frozen=True)
class Suggestion:
    """An allow rule worth adding.

    Attributes:
        rule: As `permit` takes it.
        saves: How many calls it alone spares a prompt or the classifier. No two count the same.
        allows: What it would allow, beyond the calls that were seen.
    """

    rule: str
    saves: int
    allows: str

    def to_dict(self) -> dict[str, Any]:
        return {"rule": self.rule, "saves": self.saves, "allows": self.allows}


@dataclass(frozen=True)
class Merge:
    """One `rule` that `replaces` a pile of exact ones, the first of which is at `where`."""

    rule: str
    replaces: list[str]
    where: Where
    allows: str

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"where": str(self.where)}


class Adviser:
    """Finds the advice for one bench. No rule of it may cover one of the `guarded` calls."""

    def __init__(self, workspace: Workspace, world: World, guarded: Sequence[Call]) -> None:
        self._workspace = workspace
        self._runtime = workspace.runtime
        self._forms = workspace.runtime.rule_forms
        self._world = world
        self._guarded = guarded
        self._offered: list[str] = []

    def suggestions(self, prompted: Sequence[Prompted]) -> list[Suggestion]:
        """The rules that save most. It also fills in what they save of each group."""
        found: list[Suggestion] = []
        saved_already: set[int] = set()
        tried: dict[int, Prompted] = {}
        for candidate in self._worth_trying(prompted)[:_MOST_TRIALS]:
            if len(found) == MOST_SUGGESTIONS:
                break
            calls = [each for each in prompted if _mentions(each.call, candidate)]
            if all(id(each) in saved_already for each in calls):
                continue
            rule = self._rule(candidate)
            saved = self._saved_by([rule], calls)
            saves = sum(each.times for each in saved)
            if saves < _FEWEST_SAVED or not saved_already.isdisjoint(map(id, saved)):
                continue
            if self._covers_too_much(rule):
                continue
            self._offered.append(rule)
            saved_already.update(map(id, saved))
            tried |= {id(each): each for each in calls}
            found.append(Suggestion(rule, saves, candidate.allows))
        # Together they also save the lines that need two of them.
        for each in self._saved_by([each.rule for each in found], list(tried.values())):
            each.group.saved += each.times
        return sorted(found, key=lambda suggestion: -suggestion.saves)

    def merges(self) -> list[Merge]:
        """The biggest piles first."""
        found = []
        for candidate, pile in self._piles():
            rule = self._rule(candidate)
            policy = self._policy([rule])
            texts = [old.text for old in pile]
            policy.settings.rules = [old for old in policy.settings.rules if old.text not in texts]
            traces = self._replay(policy, [bash(pile[old]) for old in pile])
            kept = [old for old, trace in zip(pile, traces, strict=True) if _allows(rule, trace)]
            if len(kept) >= _SMALLEST_PILE and not self._covers_too_much(rule):
                self._offered.append(rule)
                found.append(
                    Merge(rule, [old.text for old in kept], kept[0].where, candidate.allows)
                )
        return sorted(found, key=lambda merge: -len(merge.replaces))

    # What to try

    def _rule(self, candidate: Candidate) -> str:
        return self._forms[candidate.form].format(candidate.subject)

    def _candidates(self, call: Call) -> list[Candidate]:
        candidates = candidates_for(as_command(call, self._runtime))
        return [
            candidate for candidate in dict.fromkeys(candidates) if candidate.form in self._forms
        ]

    def _worth_trying(self, prompted: Sequence[Prompted]) -> list[Candidate]:
        """The commonest first, and of equals the exact."""
        times: Counter[Candidate] = Counter()
        for each in prompted:
            times.update(dict.fromkeys(self._candidates(each.call), each.times))
        common = [candidate for candidate in times if times[candidate] >= _FEWEST_SAVED]
        return sorted(
            common,
            key=lambda candidate: (-times[candidate], candidate.form != "command", candidate),
        )

    def _piles(self) -> Iterator[tuple[Candidate, dict[Rule, str]]]:
        """The exact allow rules of one file that a wider one may replace, with their commands."""
        book = _rulebook(self._workspace.load())
        piles: dict[tuple[Candidate, str], dict[Rule, str]] = {}
        for rule in book.rules:
            command = exact_command(book, rule)
            for candidate in self._candidates(bash(command)):
                if candidate.form != "command":
                    piles.setdefault((candidate, rule.source.label), {})[rule] = command
        for (candidate, _), pile in piles.items():
            if len(pile) >= _SMALLEST_PILE:
                yield candidate, pile

    # Trials

    def _saved_by(self, rules: list[str], prompted: list[Prompted]) -> list[Prompted]:
        if not rules:
            return []
        traces = self._replay(self._policy(rules), [each.call for each in prompted])
        return [
            each
            for each, trace in zip(prompted, traces, strict=True)
            if any(_allows(rule, trace) for rule in rules)
        ]

    def _covers_too_much(self, rule: str) -> bool:
        book = _rulebook(self._policy([rule]))
        if any(any_code_allowed(book, each) for each in book.rules if each.text == rule):
            return True
        return self._covers_a_guarded_call(rule)

    def _covers_a_guarded_call(self, rule: str) -> bool:
        """Alone, or with those offered so far. A guard that would still stop the call is no excuse.

        One harmless command in a line that still needs a prompt does not count.
        """
        if not self._guarded:
            return False
        policy = self._policy([*self._offered, rule])
        policy.settings.rules = [each for each in policy.settings.rules if each.behavior == "allow"]
        for call, trace in zip(self._guarded, self._replay(policy, self._guarded), strict=True):
            if _matches(rule, trace) and (trace.modelled == "allow" or not self._is_compound(call)):
                return True
        return False

    def _is_compound(self, call: Call) -> bool:
        command = as_command(call, self._runtime)
        return command.tool == "bash" and len(shell.read(command.subject).commands) > 1

    def _policy(self, rules: Sequence[str]) -> LoadedPolicy:
        """The bench's with these rules as `permit` adds them, without hooks, and free to change."""
        state = self._workspace.state.copy()
        layer = next(iter(self._runtime.rule_files or self._runtime.layers))
        added = [DraftRule("allow", rule, layer) for rule in rules]
        state.added_rules = list(dict.fromkeys(state.added_rules + added))
        loaded = self._workspace.load(state)
        return loaded._replace(settings=replace(loaded.settings, hooks=[]))

    def _replay(self, policy: LoadedPolicy, calls: Sequence[Call]) -> Iterator[Trace]:
        session = OpenSession(policy, self._world)
        try:
            for call in calls:
                # The stand-in user says yes, so that no run of refusals changes a later verdict.
                traces, _ = session.play_calls([call.replace(answer="allow", steps=())], 1)
                yield traces[0]
        finally:
            session.close()


def playable(calls: Sequence[Call], workspace: Workspace) -> list[Call]:
    """Those that the runtime has a tool for."""
    return [call for call in calls if native_call(call, workspace.runtime, workspace.project)]


def _rulebook(loaded: LoadedPolicy) -> Rulebook:
    book = loaded.runtime.rulebook(Standpoint.at_start(loaded))
    assert book, "a runtime with forms of rules has a rulebook"
    return book


def _mentions(call: Call, candidate: Candidate) -> bool:
    """Whether a rule could bear on a call at all. That spares most calls their trial."""
    text = f"{call.tool} {call.input}".lower()
    return all(word in text for word in candidate.subject.lower().split())


def _matches(rule: str, trace: Trace) -> bool:
    return any(each.text == rule and each.behavior == "allow" for each in trace.rules)


def _allows(rule: str, trace: Trace) -> bool:
    return trace.verdict == "allow" and _matches(rule, trace)
