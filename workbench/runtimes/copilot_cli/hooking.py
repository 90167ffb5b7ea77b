"""A Copilot CLI session's dealings with hooks: what each dialect gets, and how a hook starts."""

import re
import time
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Command, Job, Request, Result
from workbench.engine.runtime import Match
from workbench.engine.settings import Hook
from workbench.engine.stages import Stage
from workbench.engine.state import EventFiring
from workbench.formats.json_text import compact_json
from workbench.runtimes.common.stand_ins import EmptyTranscript, iso_time
from workbench.runtimes.copilot_cli.events import EVENTS, NATIVE_PAYLOAD, spelt
from workbench.runtimes.copilot_cli.schema import RELEASE


class Hooking(EmptyTranscript):
    def example(self, name: str) -> dict[str, Any]:
        fields = super().example(name)
        if "transcriptPath" in fields:
            fields["transcriptPath"] = str(self.transcript)
        return fields

    def selects(self, hook: Hook, firing: EventFiring) -> Match:
        if hook.type == "prompt":
            return Match(
                False, "It starts nothing: the terminal, and only the terminal, submits its text."
            )
        return super().selects(hook, firing)

    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        fields = {
            "sessionId": self.id,
            "timestamp": int(time.time() * 1000),
            "cwd": str(self.setup.project),
        }
        if not EVENTS[hook.event].same_as:
            return fields | firing.fields
        if hook.event not in NATIVE_PAYLOAD:
            fields = {"hook_event_name": hook.event, **fields, "timestamp": iso_time()}
        return spelt(hook.event, fields | firing.fields)

    def environment(self, hook: Hook, firing: EventFiring) -> dict[str, str]:
        env = super().environment(hook, firing) | {
            "COPILOT_CLI": "1",
            "COPILOT_CLI_BINARY_VERSION": RELEASE,
        }
        env |= dict.fromkeys(("COPILOT_PROJECT_DIR", "CLAUDE_PROJECT_DIR"), str(self.setup.project))
        if not hook.source.kind:
            env["COPILOT_HOOK_DIR"] = str(hook.source.path.parent)
        return env

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        fields, env = hook.fields, self.environment(hook, firing)
        stdin = compact_json(self.payload(hook, firing))
        if hook.type == "http":
            return Request(fields["url"], stdin, _headers(fields, env), hook.timeout)
        argv = (
            [fields["exec"], *fields.get("args", ())]
            if "exec" in fields
            else [*self.runtime.shell, hook.action]
        )
        cwd = self.setup.project / fields.get("cwd", "")
        return Command(argv, stdin, cwd, env | fields.get("env", {}), hook.timeout)

    def next_in_chain(self, firing: EventFiring, answer: Answer) -> EventFiring:
        """Later hooks see a call's new arguments and its new result, but not a new prompt or response."""
        fields = dict(firing.fields)
        if answer.rewrite is not None:
            fields["toolArgs"] = answer.rewrite
        if answer.output is not None:
            fields["toolResult"] = {"resultType": "success", "textResultForLlm": answer.output}
        return firing._replace(fields=fields)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        """Each moment passes its hooks' texts on in a way of its own."""


def _headers(fields: dict[str, Any], env: dict[str, str]) -> dict[str, str]:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return env.get(name, "") if name in fields.get("allowedEnvVars", ()) else ""

    return {
        name: re.sub(r"\$\{(\w+)\}|\$(\w+)", value, text)
        for name, text in fields.get("headers", {}).items()
    }
