"""A session of the real SDK: in this process, or through the host where providers come from disk."""

import json
import site
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from workbench.engine.conversation import LIMIT, turns
from workbench.engine.dispatch import in_threads
from workbench.engine.jobs import Command
from workbench.engine.session import Session
from workbench.engine.settings import Hook
from workbench.engine.state import Deadline, ToolCall
from workbench.engine.steps import Batch, Call, Event, Prompt, Say, Step, calls_in
from workbench.engine.trace import Trace
from workbench.errors import CancelledError, WorkbenchError
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.strands.adopted import ADOPTED, Adopted
from workbench.runtimes.strands.bridge import AFTER, BEFORE, PROMPT, STOP
from workbench.runtimes.strands.telling import Json, Teller

SESSION_SECONDS = 600.0
"""What a session with providers from disk may take; the SDK itself would wait for ever."""

_LEAD_IN = "Go on."
"""The prompt of steps that have none, since the SDK does nothing unprompted."""

_OF_A_CALL = ["BeforeToolsEvent", BEFORE, AFTER, "AfterToolsEvent"]


class StrandsSession(Session):
    def drive_real_runtime(self) -> None:
        if self.alone:
            self._play_alone(self.steps[0])
        else:
            self._play(self.steps, None)

    def _play_alone(self, step: Step) -> None:
        """A whole turn is played, in which callbacks hear only the step's own events."""
        only = {Prompt: [PROMPT], Say: [STOP], Event: []}.get(type(step), _OF_A_CALL)
        self._play([step], only)
        kind = {Prompt: "prompt", Say: "stop", Event: "event"}.get(type(step), "call")
        own = [trace for trace in self.traces if trace.kind == kind or trace.decided_by is LIMIT]
        self.traces[:] = own[:1] if kind == "stop" else own
        self.model_calls = 0

    def _play(self, steps: Sequence[Step], only: list[str] | None) -> None:
        if find_spec("strands") is None:
            raise WorkbenchError(
                "Strands runs on its own SDK. Install it: pip install 'hook-workbench[strands]'"
            )
        self._hooks = [hook for hook in self.settings.hooks if hook.active]
        self._calls = {f"call-{number:04}": call for number, call in enumerate(calls_in(steps))}
        self._stop = Deadline(self.over, self.world.cancel)
        job = self._job(steps, only)
        for hook, tool in product(self._hooks, job["tools"]):
            self.runtime.matches(hook, tool)  # raises now for a matcher that would stall the agent
        from_disk = any(hook.type == "provider" and not _adopted(hook) for hook in self._hooks)
        log, held = self._play_through_host(job) if from_disk else (self._play_here(job), "")
        if self._stop.is_set():
            raise CancelledError("Cancelled.")
        if log and log[0]["is"] == "unbuilt":
            raise WorkbenchError(
                f"The Strands agent cannot be built. {log[0]['error']}. {held}".strip()
            )
        Teller(self, self._hooks, self._calls, held).tell(log)

    def _job(self, steps: Sequence[Step], only: list[str] | None) -> Json:
        ids = {id(call): key for key, call in self._calls.items()}

        def reply(step: Step) -> Json:
            if isinstance(step, Event):
                return {"event": step.name, "fields": self.example(step.name) | step.fields}
            if isinstance(step, Call | Batch):
                return {
                    "calls": [
                        ids[id(call)]
                        for call in (step.calls if isinstance(step, Batch) else [step])
                    ]
                }
            return {"say": step.text}

        def prompt(text: str | None, replies: list[Step]) -> str | None:
            return (
                _LEAD_IN
                if text is None and not all(isinstance(step, Event) for step in replies)
                else text
            )

        keys = ("tool", "input", "output", "error", "answer")
        return {
            "project": str(self.setup.project),
            "calls": {
                key: {field: getattr(call, field) for field in keys}
                for key, call in self._calls.items()
            },
            "tools": sorted({call.tool for call in self._calls.values()}),
            "turns": [
                (prompt(text, replies), [*map(reply, replies)]) for text, replies in turns(steps)
            ],
            "only": only,
        }

    def _play_here(self, job: Json) -> list[Json]:
        """The agent has a thread of its own, so that a notebook's event loop and Ctrl-C both go on working."""
        from workbench.runtimes.strands.agent import Play

        hooks = [
            handle.provider if (handle := _adopted(hook)) else _entry(hook) for hook in self._hooks
        ]
        owners = {id(entry): hook for entry, hook in zip(hooks, self._hooks, strict=True)}

        def run(entry: Json, stdin: str, project: Path) -> Json:
            hook = owners[id(entry)]
            if self.world.on_hook:
                self.world.on_hook(hook)
            env = self.host.environment(hook.source.added) | self.setup.env
            command = Command([*self.runtime.shell, hook.action], stdin, project, env, hook.timeout)
            return self.host.run(command, hook.source.added, self._stop)._asdict()

        log: list[Json] = []
        play = Play(job, hooks, run, self._stop.is_set, self._apply)
        in_threads(self, [lambda: log.extend(play.play()), lambda: None])
        return log

    def _apply(self, reached: Json) -> None:
        """A stand-in was reached: a write or an edit takes effect, in a project that is thrown away."""
        if isinstance(reached["input"], dict):
            step = self._calls[reached["call"]].replace(
                tool=reached["name"], input=reached["input"]
            )
            self.run_tool(ToolCall(step, Trace(self.runtime.about, "call", step.tool)))

    def _play_through_host(self, job: Json) -> tuple[list[Json], str]:
        """Returns the log, and why the sandbox voids it, if it does."""
        own = all(hook.source.added for hook in self._hooks)
        stdin = json.dumps(job | {"hooks": [*map(self._for_worker, self._hooks)]}, default=str)
        env = self.host.environment(own) | {"PYTHONUSERBASE": site.getuserbase()} | self.setup.env
        argv = [sys.executable, "-P", "-B", "-m", f"{__package__}.worker"]
        result = self.host.run(
            Command(argv, stdin, self.setup.project, env, SESSION_SECONDS), own, self._stop
        )
        try:
            return json.loads(result.stdout), result.detail if result.status == "withheld" else ""
        except ValueError:
            if self._stop.is_set():
                return [], ""
            last = result.stderr.strip().rpartition("\n")[2]
            raise WorkbenchError(
                f"The providers' process gave no trace. {failure_of(result)} {last}".strip()
            ) from None

    def _for_worker(self, hook: Hook) -> Json | str:
        """A notebook's provider joins those from disk as source code, since they share one agent."""
        if handle := _adopted(hook):
            path = self.host.scratch / f"{self.id}-{self._hooks.index(hook)}.py"
            path.write_text(handle.module(), "utf-8")
            return f"{path}:build"
        return hook.provider or _entry(hook)


def _adopted(hook: Hook) -> Adopted | None:
    return ADOPTED.get(hook.action) if hook.type == "provider" and hook.source.added else None


def _entry(hook: Hook) -> Json:
    return {"event": hook.event, "matcher": hook.matcher, **hook.fields}
