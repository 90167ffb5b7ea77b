"""Auto mode's classifier, scripted by each step's `answer`, and the count of its refusals."""

from dataclasses import dataclass

from workbench.engine.answers import Ruling
from workbench.engine.stages import Stage
from workbench.engine.state import ToolCall
from workbench.runtimes.claude_code.permissions.auto import CLASSIFIER
from workbench.runtimes.claude_code.permissions.policy import DEFAULT_PROMPT

REASON = "Blocked by classifier"
REFUSAL = (
    "Permission for this action was denied by the Claude Code auto mode classifier. "
    f"Reason: {REASON}."
)

_MOST_IN_A_ROW = 3
_MOST_IN_ALL = 20


@dataclass
class Classifier:
    """One session's. Case: auto-mode/subagent-shares-the-count-of-refusals"""

    in_a_row: int = 0
    in_all: int = 0

    def note_allowed(self) -> None:
        """A rule, the mode or the classifier lets a call run. A hook's allow does not count."""
        # Case: auto-mode/allowed-call-ends-a-run-of-refusals
        # Case: auto-mode/hook-allow-does-not-end-a-run-of-refusals
        self.in_a_row = 0

    def judge(self, call: ToolCall, ruling: Ruling) -> Ruling:
        """Returns the ruling that stands: no longer `for_classifier` if the user is asked."""
        stage = Stage("classifier", "Classifier")
        call.trace.stages.append(stage)
        is_hooks_ask = ruling.by != CLASSIFIER

        if call.step.answer == "allow":
            self.note_allowed()
            if is_hooks_ask:
                stage.summary = "A model checks it first. It is scripted to allow."
                return ruling._replace(for_classifier=False)
            stage.summary = "A model decides, and nobody is asked. It is scripted to allow."
            return ruling

        if limit := self._note_refusal():
            stage.summary = f"It is scripted to refuse, which makes {limit}. So the user is asked."
            if not is_hooks_ask:
                why = f"The user is asked: the classifier has refused {limit}."
                ruling = ruling._replace(by=DEFAULT_PROMPT, why=why)
                call.trace.rule(ruling, stage)
            return ruling._replace(for_classifier=False)

        stage.summary = "A model decides, and nobody is asked. It is scripted to refuse."
        if is_hooks_ask:
            stage.summary = "A model checks it first. It is scripted to refuse, so nobody is asked."
        return ruling

    def _note_refusal(self) -> str:
        """Returns the limit that is reached, in words, if one is."""
        self.in_a_row += 1
        self.in_all += 1
        if self.in_all == _MOST_IN_ALL:  # Case: auto-mode/twentieth-refusal-asks-the-user
            self.in_a_row = self.in_all = 0
            return f"{_MOST_IN_ALL} calls in this session"
        if self.in_a_row >= _MOST_IN_A_ROW:  # Case: auto-mode/third-refusal-asks-the-user
            return f"{self.in_a_row} calls in a row"
        return ""
