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
from workbench.formats.json_values import value_at
from workbench.runtimes.gemini_api.loading import why_unreachable
from workbench.runtimes.gemini_api.tables import AFTER, BEFORE, DOCUMENTED_TOOLS, TOOLS

_BEFORE_AGENTS_PATH = r"(?<![^\s;&|(<>=])(?=[\"']?/\.agents/)"
"""The position just before a word that names something in the sandbox's `/.agents`."""


class GeminiApiSession(Session):
    def begin(self, kind: Kind, title: str, subject: str = "") -> Trace:
        trace = super().begin(kind, title, subject)
        text = "The Gemini API is a hosted service, and was never recorded."
        self.caveat("documented", text, general=True)
        return trace

    def play_event(self, step: Event) -> None:
        fields = self.example(step.name) | step.fields
        tool = str(value_at(fields, "tool_call", "name"))
        self.begin("event", step.name, tool)
        answer = self.run_event(step.name, fields, subject=tool).answer
        self.tell("model", answer.reason, step.name)

    # One hook

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        if hook.matcher is None:
            self.caveat("unknown", "A rule with no matcher is taken to match every built-in tool.")
        stdin = compact_json(firing.fields)
        if hook.type == "command":
            # The project stands for the sandbox's root.
            root = shlex.quote(str(self.setup.project))
            command = re.sub(_BEFORE_AGENTS_PATH, lambda _: root, hook.action)
            return Command(
                argv=[*self.runtime.shell, command],
                stdin=stdin,
                cwd=self.setup.project,
                env=self.environment(hook, firing),
                timeout=hook.timeout,
            )

        url = hook.fields["url"]
        if why := why_unreachable(url, self.options["allow_loopback"]):
            return Result("could not start", None, detail=why)
        # Case: http/posts-the-payload-with-headers
        headers = {name: str(value) for name, value in hook.fields.get("headers", {}).items()}
        return Request(url, stdin, headers, hook.timeout)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        """Hooks have no texts to deliver here, so this only notes what the manual leaves open."""
        started = [run for run in stage.runs if run.result]
        if any(run.answer.decision for run in started[:-1]):
            why = "Handlers after a deny are taken to run still, and the first reason to count."
            self.caveat("unknown", why)

    # A call

    def before_tool(self, call: ToolCall) -> Answer:
        if call.name in TOOLS and call.name not in DOCUMENTED_TOOLS:
            self.caveat("unknown", f"The manual does not name the arguments of {call.name}.")
        return self.run_event(BEFORE, self._call_fields(call), call, subject=call.name).answer

    def block_text(self, call: ToolCall, answer: Answer) -> str:
        return answer.reason or "A hook denied this call."

    def after_tool(self, call: ToolCall) -> None:
        fields = self._call_fields(call)
        if call.error is not None:  # Case: payload/post-tool-has-error-only-on-failure
            fields["error"] = call.error
        self.run_event(AFTER, fields, call, subject=call.name)

    def _call_fields(self, call: ToolCall) -> dict[str, Any]:
        return {
            "tool_call": {"name": call.name, "args": call.input},
            "environment_id": f"env_{self.id[:8]}",
        }
