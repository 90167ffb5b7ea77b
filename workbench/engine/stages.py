"""The parts of a trace: a stage of the pipeline, and one hook's run in it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from workbench.engine.answers import Answer, Ruling, Verdict
from workbench.engine.jobs import Job, Result
from workbench.engine.settings import Hook, Rule
from workbench.engine.tables import EventSpec
from workbench.limits import cut

Fate = Literal[
    "switched off",
    "not loaded",
    "not selected",
    "duplicate",
    "could not start",
    "held by the sandbox",
    "not run",
    "timed out",
    "abandoned",
    "failed",
    "answer discarded",
    "no objection",
    "contributed",
    "outvoted",
    "agreed",
    "decided",
]
FAILURES: tuple[Fate, ...] = ("could not start", "timed out", "failed", "answer discarded")
"""The fates of a hook that was started, or should have been, and did not do its job."""


class RuleFate(NamedTuple):
    """What became of a permission rule in one call.

    `offer` is one rule that would allow the call, and all that the nearest exact rules do.
    """

    rule: Rule
    fate: Literal[
        "decided",
        "agreed",
        "outvoted",
        "matched a part",
        "set aside",
        "escaped",
        "missed",
        "not loaded",
    ]
    reason: str = ""
    offer: str = ""

    @property
    def matched(self) -> bool:
        return self.fate not in ("escaped", "missed", "not loaded")

    def to_dict(self) -> dict[str, Any]:
        own = {"fate": self.fate, "reason": self.reason, "offer": self.offer or None}
        return self.rule.to_dict() | own


class ScriptFile(NamedTuple):
    """A file of a hook's code. `file` is its path as its owner would name it."""

    file: str
    text: str


class Delivery(NamedTuple):
    """A text that a hook gave, and how many times the model and the user got it in that step."""

    text: str
    model: int
    user: int

    @property
    def receivers(self) -> str:
        """Such as `the model 2 times and the user`, or `nobody`."""
        counts = {"the model": self.model, "the user": self.user}
        named = [who + f" {n} times" * (n > 1) for who, n in counts.items() if n]
        return " and ".join(named) or "nobody"


class Program(NamedTuple):
    """A program that a hook's code starts by name, and where this machine has it.

    Attributes:
        origin: `version manager` if nothing else provides it. `unknown` if the hook has a `PATH`
            of its own.
        manager: That version manager's name.
    """

    name: str
    origin: Literal["installed", "version manager", "the agent itself", "not found", "unknown"]
    path: Path | None = None
    manager: str = ""


@dataclass(eq=False, repr=False, slots=True)
class HookRun:
    """One hook at one firing of its event.

    The pipeline records what happens. `fates.py` alone turns that into `fate` and `reason`.

    Attributes:
        fate: What became of the hook, in a word.
        reason: The same in a sentence.
        job: What was started. None if the hook did not start.
        result: What came back. None if the hook did not start.
        answer: What the runtime made of the result.
        selection: Why the hook was selected, or why it did not start.
        selected_in_doubt: It was selected only because the runtime could not rule a match out.
        duplicate_of: The equal hook that ran for both.
        ignored: Why the session threw its answer away, if it did.
        outlasted: It still ran in the background when the session ended.
        continued_turn: It kept the turn going, though it gave no decision.
        passed_on: The hooks after it got the input as it had rewritten it.
        after_failure: What the runtime does when this hook fails, if it does not just go on.
        callback: The function that ran, where one hook registers several.
        returned: What that function returned in place of an answer, as Python shows it.
        scripts: The script files that it ran, as far as reading its command shows.
        programs: The programs that its code starts by name, as far as reading shows.
        texts: Each text that it gave, and who got it.
    """

    hook: Hook
    _: KW_ONLY
    fate: Fate = field(default="not selected", init=False)
    reason: str = field(default="", init=False)
    job: Job | None = None
    result: Result | None = None
    answer: Answer = field(default_factory=Answer)
    selection: str = ""
    selected_in_doubt: bool = False
    duplicate_of: Hook | None = None
    ignored: str = ""
    outlasted: bool = False
    continued_turn: bool = False
    passed_on: bool = False
    after_failure: str = ""
    callback: str = ""
    returned: str = ""
    scripts: list[ScriptFile] = field(default_factory=list)
    programs: Sequence[Program] = ()
    texts: Sequence[Delivery] = ()

    @property
    def name(self) -> str:
        return self.hook.name

    @property
    def stdin(self) -> str | None:
        return self.job.stdin if self.job else None

    @property
    def stdout(self) -> str | None:
        return self.result.stdout if self.result else None

    @property
    def stderr(self) -> str | None:
        return self.result.stderr if self.result else None

    @property
    def exit_code(self) -> int | None:
        return self.result.exit_code if self.result else None

    @property
    def read_input(self) -> bool | None:
        """Whether it took any of its stdin. None if that cannot be told, as on macOS."""
        return self.result.read_input if self.result else None

    @property
    def duration(self) -> float | None:
        """In seconds."""
        return self.result.duration if self.result else None

    @property
    def note(self) -> str:
        """What else there is to know of the run, such as that its output was cut."""
        if self.result is None or self.result.status != "finished":
            return ""  # `reason` says why it did not finish
        return self.result.detail

    def to_dict(self) -> dict[str, Any]:
        return self.hook.to_dict() | {
            "fate": self.fate,
            "reason": cut(self.reason),
            "note": self.note,
            "scripts": [script.file for script in self.scripts],
            "programs": [{"name": each.name, "origin": each.origin} for each in self.programs],
            "texts": [cut(delivery._asdict()) for delivery in self.texts],
            "read_input": self.read_input,
            "stdin": self.stdin,
            "stdout": cut(self.stdout),
            "stderr": cut(self.stderr),
            "exit_code": self.exit_code,
            "duration": self.duration,
            "answer": cut(self.answer.to_dict()),
        }

    def __repr__(self) -> str:
        return f"<{self.name}: {self.fate}. {self.reason}>"


@dataclass(eq=False, slots=True)
class Stage:
    """One stage of the pipeline. For an event, `name` is the event's.

    Attributes:
        verdict: This stage's own, if it had one.
        decisive: Its verdict is the one that stood.
        runs: An event's hooks, as the runtime lists them.
        answer: Their answers, merged.
        final_ruling: What stood in the end, where later stages could overrule this one.
    """

    kind: Literal["input", "event", "rewrite", "permission", "classifier", "ask", "tool", "note"]
    name: str
    summary: str = ""
    verdict: Verdict | None = None
    _: KW_ONLY
    decisive: bool = False
    event: EventSpec | None = None
    runs: list[HookRun] = field(default_factory=list)
    answer: Answer = field(default_factory=Answer)
    final_ruling: Ruling | None = None

    def ignore_decisions(self, why: str) -> None:
        """The runtime ran these hooks, and this time takes no decision from them."""
        self.answer = Answer()
        self.verdict = None
        for run in self.runs:
            if run.answer.decision:
                run.answer = Answer(discarded=[why])

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "name": self.name,
            "summary": cut(self.summary),
            "verdict": self.verdict,
            "decisive": self.decisive,
            "hooks": [run.to_dict() for run in self.runs],
        }
