"""A Gemini CLI session's dealings with hooks: what they get, and where their texts go."""

from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Command, Job, Result
from workbench.engine.settings import Hook
from workbench.engine.stages import Stage
from workbench.engine.state import EventFiring
from workbench.formats.json_text import compact_json
from workbench.runtimes.common.stand_ins import EmptyTranscript, iso_time
from workbench.runtimes.gemini_cli.environment import expanded, redacted, with_own


def wrapped(context: str) -> str:
    """Context as the model gets it."""
    return f"<hook_context>{context.replace('<', '&lt;').replace('>', '&gt;')}</hook_context>"


class Hooking(EmptyTranscript):
    def payload(self, hook: Hook, firing: EventFiring) -> dict[str, Any]:
        return {
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.setup.project),
            "hook_event_name": firing.event.name,
            "timestamp": iso_time(),
        } | firing.fields

    def job(self, hook: Hook, firing: EventFiring) -> Job | Result:
        project, inherited = self.setup.project, self.environment(hook, firing)
        known = {
            name: value for name, value in inherited.items() if name not in self.runtime.variables
        }
        known |= self.setup.env
        if hook.source.kind == "extension":
            folders = {
                "extensionPath": str(hook.source.path.parent.parent),
                "workspacePath": str(project),
            }
            known |= folders | {"/": "/", "pathSeparator": "/"}
        own = dict.fromkeys(self.runtime.variables, str(project)) | {"GEMINI_SESSION_ID": self.id}
        own["GEMINI_PLANS_DIR"] = str(
            self.host.home / ".gemini/tmp" / project.name / self.id / "plans"
        )
        env = redacted(inherited, self.setup.env, self.settings.extra["redaction"])
        if len(env) < len(inherited):
            self.caveat(
                "source",
                "Variables whose names look secret are kept from hooks; the real list is longer.",
            )
        given = hook.fields.get("env")
        for name, value in (own | given if isinstance(given, dict) else own).items():
            text = value if isinstance(value, str) else compact_json(value)
            env[name] = text if value is own.get(name) else expanded(text, known)
        argv = [*self.runtime.shell, with_own(expanded(hook.action, known), own)]
        return Command(argv, compact_json(self.payload(hook, firing)), project, env, hook.timeout)

    def next_in_chain(self, firing: EventFiring, answer: Answer) -> EventFiring:
        fields = dict(firing.fields)
        for key, change in (("tool_input", answer.rewrite), ("llm_request", answer.model_request)):
            if change and isinstance(fields.get(key), dict):
                fields[key] = fields[key] | change
        if firing.event.name == "BeforeAgent":
            fields["prompt"] = "\n\n".join([str(fields["prompt"]), *answer.context])
        return firing._replace(fields=fields)

    def deliver(self, firing: EventFiring, stage: Stage) -> None:
        answer = stage.answer
        for text in answer.context:
            self.tell("model", wrapped(text), stage.name)
        for text in answer.notices:
            self.tell("user", text, stage.name)
        if answer.halt is not None:
            self.tell("user", answer.halt, stage.name)
            self.halt('A hook said "continue": false, so the model is not called again.')
