"""What hooks said, in the same terms for every runtime."""

from typing import Any, Literal, NamedTuple

from workbench.engine.findings import Where
from workbench.engine.records import Record
from workbench.engine.settings import Hook, Rule
from workbench.engine.tables import Evidence

Verdict = Literal["allow", "ask", "block", "defer"]
STRENGTH: dict[Verdict | None, int] = {None: 0, "allow": 1, "ask": 2, "defer": 3, "block": 4}


class Caveat(NamedTuple):
    """A rule that the engine leaned on, and that was never seen on the real runtime."""

    evidence: Evidence
    text: str


class Answer(Record):
    """One hook's result as its runtime reads it, or several merged. It holds only what takes effect.

    Attributes:
        reason: The text that goes with the decision.
        headline: The hook's own words, where the runtime has wrapped them to make `reason`.
        context: Texts for the model.
        notices: Texts for the user.
        rewrite: The tool's new input.
        output: What the model gets in place of the tool's output.
        halt: Not None where it ends the turn; the reason.
        failure: How the hook broke, as a sentence; with a decision, the decision stems from that.
        discarded: For each thing that it said in vain, a sentence on why the runtime drops it.
        by: In a merged answer, the hook whose decision counts.
        extra: Whatever else its runtime honours.
    """

    decision: Verdict | None = None
    reason: str = ""
    headline: str = ""
    context: list[str] = []
    notices: list[str] = []
    rewrite: dict[str, Any] | None = None
    output: Any = None
    halt: str | None = None
    failure: str = ""
    discarded: list[str] = []
    caveats: list[Caveat] = []
    by: Hook | None = None
    extra: dict[str, Any] = {}

    def adopt(self, other: "Answer", hook: Hook) -> None:
        """In merging, take another answer's decision as the one that counts."""
        self.decision, self.reason, self.failure, self.by = other.decision, other.reason, other.failure, hook
        self.headline = other.headline

    def gather(self, other: "Answer") -> None:
        """In merging, add another answer's texts; its rewrite, output and halt replace earlier ones."""
        self.context += other.context
        self.notices += other.notices
        self.extra |= other.extra
        self.rewrite = self.rewrite if other.rewrite is None else other.rewrite
        self.output = self.output if other.output is None else other.output
        self.halt = self.halt if other.halt is None else other.halt

    @property
    def effects(self) -> list[str]:
        """What it does besides deciding, in words."""
        done = {
            "adds context": bool(self.context),
            "rewrites the input": self.rewrite is not None,
            "replaces the output": self.output is not None,
            "ends the turn": self.halt is not None,
            "shows the user a message": bool(self.notices),
        }
        return [words for words, does in done.items() if does] + [f"gives {key}" for key in self.extra]

    def to_dict(self) -> dict[str, Any]:
        said = {key: value for key, value in vars(self).items() if key not in ("by", "caveats")}
        return {key: value for key, value in said.items() if value not in (None, "", [], {})}


class Decider(NamedTuple):
    """Who decided: a `hook`, a `rule`, the `mode`, the `input` check, or nobody (`default`).

    `by_failure` marks a hook that decided by breaking.
    """

    kind: Literal["hook", "rule", "mode", "input", "default"]
    name: str
    where: Where | None = None
    by_failure: bool = False

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"where": str(self.where) if self.where else None}

    def __str__(self) -> str:
        named = f"{self.kind} {self.name}" if self.kind in ("hook", "rule", "mode") else self.name
        return f"{named} ({self.where})" if self.where else named


NOBODY = Decider("default", "no objection")


class Ruling(NamedTuple):
    """A verdict, who gave it, and one sentence of why.

    `model_text` is what the model is told of a block. `rules` are all the permission rules that matched.
    """

    verdict: Verdict
    by: Decider
    why: str
    model_text: str = ""
    rules: tuple[Rule, ...] = ()
    caveats: tuple[Caveat, ...] = ()


def hook_ruling(answer: Answer, model_text: str = "", what: str = "it") -> Ruling:
    """The ruling that a merged answer amounts to. `what` names the thing that was at stake."""
    if answer.by is None or answer.decision is None:
        return Ruling("allow", NOBODY, "No hook blocked it.")
    did = {
        "allow": f"allowed {what}",
        "ask": "wants the user asked",
        "block": f"blocked {what}",
        "defer": f"deferred {what}",
    }
    said = answer.failure or (answer.headline or answer.reason).strip().partition("\n")[0][:200]
    said += "." if said and said[-1] not in ".?!" else ""
    how = " by failing" if answer.failure else ""
    why = f"Hook {answer.by.name} {did[answer.decision]}{how}" + (f": {said}" if said else ".")
    by = Decider("hook", answer.by.name, answer.by.where, by_failure=bool(answer.failure))
    return Ruling(answer.decision, by, why, model_text or answer.reason)


def rule_decider(rule: Rule) -> Decider:
    return Decider("rule", f"{rule.behavior} {rule.text}", rule.where)
