"""What hooks said, in the same terms for every runtime, and the rulings that follow from it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from workbench.engine.findings import Where
from workbench.engine.settings import Hook, Rule
from workbench.engine.tables import Evidence

Verdict = Literal["allow", "ask", "block", "defer"]
STRENGTH: dict[Verdict | None, int] = {None: 0, "allow": 1, "ask": 2, "defer": 3, "block": 4}
WANTED: dict[str, Verdict] = {"allow": "allow", "ask": "ask", "deny": "block"}
"""The verdict that a rule of each behavior is written for."""

_FIELD_OF_KEY = {
    "feedback": "feedback",
    "suppressOriginalPrompt": "hide_prompt",
    "retry": "retry",
    "initialUserMessage": "first_prompt",
    "interrupt": "interrupt",
    "updatedPermissions": "permission_updates",
    "updatedMCPToolOutput": "mcp_output",
    "modifiedPrompt": "new_prompt",
    "modifiedTransformedPrompt": "new_full_prompt",
    "modifiedResponse": "new_response",
    "env": "env",
    "llm_request": "model_request",
    "llm_response": "model_response",
    "toolConfig": "tool_config",
    "clearContext": "clear_context",
    "tailToolCallRequest": "tail_call",
}
"""The fields of `Answer` that only some runtimes have, by their key in output and in JSON."""

_specific_fields = attrgetter(*_FIELD_OF_KEY.values())


class Caveat(NamedTuple):
    """A rule that the engine relied on, and that was never seen on the real runtime.

    A `general` one says only that a whole event, or the whole runtime, was never recorded.
    """

    evidence: Evidence
    text: str
    general: bool = False


@dataclass(eq=False, slots=True)  # a suite keeps thousands
class Answer:
    """One hook's result as its runtime reads it, or several merged. It holds what takes effect.

    Attributes:
        reason: The text that goes with the decision.
        headline: The hook's own words, where the runtime has wrapped them to make `reason`.
        context: Texts for the model.
        notices: Texts for the user.
        rewrite: The tool's new input.
        output: What the model gets in place of the tool's output.
        halt: The reason, if it ends the turn.
        failure: How the hook failed, as a sentence. A decision beside it stems from the failure.
        discarded: For each part of the output that the runtime ignores, a sentence on why.
        by: In a merged answer, the hook whose decision counts.
        objects: From a managed hook it keeps the others from starting, even if it blocks nothing.
        feedback: The text of a block that comes too late to prevent anything.
        hide_prompt: The message about a blocked prompt does not repeat the prompt.
        retry: The model is told that it may make a denied call again.
        first_prompt: A prompt that goes before the user's first.
        interrupt: A denial also ends the turn.
        permission_updates: Rules and modes that come with an allow.
        mcp_output: As `output`, for MCP tools alone.
        new_prompt: Replaces the user's prompt.
        new_full_prompt: Replaces the prompt together with what the runtime has added to it.
        new_response: Replaces a subagent's reply.
        env: Variables for later hooks.
        model_request: Changes to the request to the model.
        model_response: Replaces the model's response.
        tool_config: Narrows the tools that the model is offered.
        clear_context: The model forgets the conversation.
        tail_call: Another tool call, whose result replaces this one's.
        reported: Output that the runtime accepts, and whose effect is shown but not imitated.
    """

    decision: Verdict | None = None
    reason: str = ""
    _: KW_ONLY
    headline: str = ""
    context: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    rewrite: dict[str, Any] | None = None
    output: Any = None
    halt: str | None = None
    failure: str = ""
    discarded: list[str] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)
    by: Hook | None = None

    objects: bool = False
    feedback: str | None = None
    hide_prompt: bool | None = None
    retry: bool | None = None
    first_prompt: str | None = None
    interrupt: bool | None = None
    permission_updates: list[Any] | None = None
    mcp_output: Any = None
    new_prompt: str | None = None
    new_full_prompt: str | None = None
    new_response: str | None = None
    env: dict[str, Any] | None = None
    model_request: dict[str, Any] | None = None
    model_response: dict[str, Any] | None = None
    tool_config: dict[str, Any] | None = None
    clear_context: bool | None = None
    tail_call: dict[str, Any] | None = None
    reported: dict[str, Any] = field(default_factory=dict)

    def take(self, output: Mapping[str, Any]) -> None:
        """Set the runtime-specific fields from checked output, under the runtime's own keys."""
        for key, value in output.items():
            if key in _FIELD_OF_KEY:
                setattr(self, _FIELD_OF_KEY[key], value)
            else:
                self.reported[key] = value

    @property
    def extra(self) -> dict[str, Any]:
        """The runtime-specific fields that are set, by their key. The reverse of `take`."""
        values = zip(_FIELD_OF_KEY, _specific_fields(self), strict=True)
        return {key: value for key, value in values if value is not None} | self.reported

    def adopt(self, other: "Answer", hook: Hook) -> None:
        """In merging, take another answer's decision as the one that counts."""
        self.decision = other.decision
        self.reason = other.reason
        self.headline = other.headline
        self.failure = other.failure
        self.by = hook

    def gather(self, other: "Answer") -> None:
        """In merging, add another answer's texts. Its other effects replace earlier ones."""
        self.context += other.context
        self.notices += other.notices
        self.take(other.extra)
        if other.rewrite is not None:
            self.rewrite = other.rewrite
        if other.output is not None:
            self.output = other.output
        if other.halt is not None:
            self.halt = other.halt

    @property
    def effects(self) -> list[str]:
        """What it does besides deciding, in words."""
        effects = []
        if self.context:
            effects.append("adds context")
        if self.rewrite is not None:
            effects.append("rewrites the input")
        if self.output is not None:
            effects.append("replaces the output")
        if self.halt is not None:
            effects.append("ends the turn")
        if self.notices:
            effects.append("shows the user a message")
        return effects + [f"gives {key}" for key in self.extra]

    def to_dict(self) -> dict[str, Any]:
        said = {
            "decision": self.decision,
            "reason": self.reason,
            "headline": self.headline,
            "context": self.context,
            "notices": self.notices,
            "rewrite": self.rewrite,
            "output": self.output,
            "halt": self.halt,
            "failure": self.failure,
            "discarded": self.discarded,
            "extra": self.extra,
        }
        return {key: value for key, value in said.items() if value not in (None, "", [], {})}


class Decider(NamedTuple):
    """Who decided: a `hook`, a `rule`, the `mode`, the `input` check, or nobody (`default`).

    `by_failure` marks a hook that decided by failing.
    """

    kind: Literal["hook", "rule", "mode", "input", "default"]
    name: str
    where: Where | None = None
    by_failure: bool = False

    def is_hook(self, hook: Hook) -> bool:
        return self.kind == "hook" and self.name == hook.name

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"where": str(self.where) if self.where else None}

    def __str__(self) -> str:
        text = self.name
        if self.kind in ("hook", "rule", "mode"):
            text = f"{self.kind} {text}"
        if self.where:
            text += f" ({self.where})"
        return text


NOBODY = Decider("default", "no objection")
INPUT_CHECK = Decider("input", "the input check")


class Ruling(NamedTuple):
    """A verdict, who gave it, and one sentence on why.

    Attributes:
        model_text: What the model is told of a block.
        rules: All the permission rules that matched.
        for_classifier: An ask that goes to a model, which may answer in the user's place.
    """

    verdict: Verdict
    by: Decider
    why: str
    model_text: str = ""
    rules: tuple[Rule, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    for_classifier: bool = False


def hook_ruling(answer: Answer, model_text: str = "", what: str = "it") -> Ruling:
    """The ruling that a merged answer amounts to. `what` names the thing that was at stake."""
    if answer.by is None or answer.decision is None:
        return Ruling("allow", NOBODY, "No hook blocked it.")
    verbs = {
        "allow": f"allowed {what}",
        "ask": "wants the user asked",
        "block": f"blocked {what}",
        "defer": f"deferred {what}",
    }
    why = f"Hook {answer.by.name} {verbs[answer.decision]}"
    if answer.failure:
        why += f" by failing: {answer.failure}"
    elif words := (answer.headline or answer.reason).strip():
        first_line = words.partition("\n")[0]
        why += f": {first_line[:200]}"
    if not why.endswith((".", "?", "!")):
        why += "."
    by = Decider("hook", answer.by.name, answer.by.where, by_failure=bool(answer.failure))
    return Ruling(answer.decision, by, why, model_text or answer.reason)


def rule_decider(rule: Rule) -> Decider:
    return Decider("rule", f"{rule.behavior} {rule.text}", rule.where)
