"""A managed agent's session: two events around each built-in tool, and nobody to ask."""

import re
import shlex
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Command, Job, Request, Result
from workbench.engine.session import Session
from workbench.engine.settings import Hook
from workbench.engine.stages import Stage
from workbench.engine.state import EventFiring, ToolCall
from workbench.engine.steps import Event
from workbench.engine.trace import Kind, Trace
from workbench.formats.json_text import compact_json
from workbench.runtimes.common.groups import value_at
from workbench.runtimes.gemini_api.loading import unreachable
from workbench.runtimes.gemini_api.tables import AFTER, BEFORE, DOCUMENTED_TOOLS, TOOLS

_ROOTED = r"(?<![^\s;&|(<>=])(?=[\"']?/\.agents/)"
"""Just before a word that names something in the sandbox's `/.agents`."""


class GeminiApiSession(Session):
    def begin(self, kind: Kind, title: str, subject: str = "") -> Trace:
        trace = super().begin(kind, title, subject)
        self.caveat("documented", "The Gemini API is a hosted service, and was never recorded.")
        return trace

    def play_event(self, step: Event) -> None:
        fields = self.example(step.name) | step.fields
        self.begin("event", step.name, str(value_at(fields, "tool_call", "name")))
        answer = self._fire(step.name, fields)
        self.tell("model", answer.reason, step.name)

    def before_tool(self, call: ToolCall) -> Answer:
        if call.name in TOOLS and call.name not in DOCUMENTED_TOOLS:
            self.caveat("unknown", f"The manual does not name the arguments of {call.name}.")
        return self._fire(BEFORE, self._fields(call), call)

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        return answer.reason or "A hook denied this call."

    def after_tool(self, call: ToolCall) -> None:
        self._fire(
            AFTER, self._fields(call) | ({} if call.error is None else {"error": call.error}), call
        )

    def _fields(self, call: ToolCall) -> dict[str, Any]:
        return {
            "tool_call": {"name": call.name, "args": call.input},
            "environment_id": f"env_{self.id[:8]}",
        }

    def _fire(self, event: str, fields: dict[str, Any], call: ToolCall | None = None) -> Answer:
        return self.run_event(
            event, fields, call, subject=str(value_at(fields, "tool_call", "name"))
        ).answer

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        stdin = compact_json(firing.fields)
        if hook.matcher is None:
            self.caveat("unknown", "A rule with no matcher is taken to match every built-in tool.")
        if hook.type == "command":
            command = re.sub(_ROOTED, lambda _: shlex.quote(str(self.setup.project)), hook.action)
            env = self.environment(hook, firing)
            return Command(
                [*self.runtime.shell, command], stdin, self.setup.project, env, hook.timeout
            )
        if why := unreachable(hook.fields["url"], self.options["allow_loopback"]):
            return Result("could not start", None, detail=why)
        headers = {name: str(value) for name, value in hook.fields.get("headers", {}).items()}
        return Request(hook.fields["url"], stdin, headers, hook.timeout)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        started = [run for run in stage.runs if run.result]
        if any(run.answer.decision for run in started[:-1]):
            self.caveat(
                "unknown",
                "Handlers after a deny are taken to run still, and the first reason to count.",
            )
