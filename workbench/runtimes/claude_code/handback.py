"""How a subagent ends in auto mode: by calling SubagentHandback with its report."""

from collections import Counter

from workbench.engine.session import Session
from workbench.engine.stages import Stage
from workbench.engine.state import ToolCall

TOOL = "SubagentHandback"

_REMINDERS = 3
_REMINDER = f"Your report has not been delivered. Call {TOOL} now; the call ends your run."
_NO_REPORT = f"The subagent ended without delivering a report through {TOOL}."
_DELIVERED = "Report delivered to your caller."


class Handback:
    """For one session's subagents.

    It does not keep the session: such a cycle would leave each row of a suite to the collector.
    """

    def __init__(self) -> None:
        self._reminders: Counter[str | None] = Counter()

    def remind(self, session: Session) -> bool:
        """The subagent has replied with text. Returns whether it is sent back for its report."""
        # Case: auto-mode/subagent-is-reminded-to-hand-back
        agent = session.agent
        if self._reminders[agent.id] == _REMINDERS:
            agent.last_said = _NO_REPORT
            return False
        self._reminders[agent.id] += 1
        why = f"In auto mode a subagent ends by calling {TOOL}, so this one is told to."
        session.stage(Stage("note", "Goes on", why))
        session.tell("model", _REMINDER, "auto mode")
        return True

    def deliver(self, session: Session, call: ToolCall, is_blocked: bool) -> None:
        """The subagent has called the tool. `is_blocked`: a SubagentStop hook objects."""
        # Case: auto-mode/handback-ends-a-subagent
        agent = session.agent
        call.response = {"success": not is_blocked}
        if is_blocked:
            agent.stop_hook_active = True
            return
        call.response["message"] = call.output = _DELIVERED
        agent.last_said = call.input["message"]
        session.halt("The subagent's report is delivered.")
