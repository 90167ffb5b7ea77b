"""A session of the real SDK: in this process, or in a worker for providers on disk or sandboxed."""

import json
import site
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from workbench.engine.concurrency import side_by_side, start_thread
from workbench.engine.conversation import LIMIT, turns
from workbench.engine.jobs import Command
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.session import Session
from workbench.engine.settings import Hook
from workbench.engine.state import Deadline, ToolCall, World
from workbench.engine.steps import Batch, Call, Event, Prompt, Say, Step, calls_in
from workbench.engine.trace import Kind, Trace
from workbench.errors import CancelledError, WorkbenchError
from workbench.runtimes.common.decoding import failure_of
from workbench.runtimes.strands.adopted import ADOPTED, Adopted
from workbench.runtimes.strands.tables import EVENTS, Json
from workbench.runtimes.strands.traces import TraceWriter

WORKER_SECONDS = 600.0
"""The timeout of a session with providers from disk. The SDK itself has none."""

_DEFAULT_PROMPT = "Go on."
"""The prompt of steps that have none, since the SDK does nothing without one."""

_TRACE_KINDS: dict[type, Kind] = {Prompt: "prompt", Say: "stop", Event: "event"}
"""The kind of trace for each type of step. Any other step is a call."""


class StrandsSession(Session):
    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        super().__init__(loaded, world, steps, alone)
        self._hooks = [hook for hook in self.settings.hooks if hook.active]
        self._calls_by_id = {
            f"call-{number:04}": call for number, call in enumerate(calls_in(steps))
        }
        self._stop = Deadline(self.over, world.cancel)

    def drive_real_runtime(self) -> None:
        if not self.alone:
            self._play(only_events=None)
            return
        # The SDK can only play whole turns. So callbacks get just the step's own events, and just
        # the step's own traces are kept.
        kind = _TRACE_KINDS.get(type(self.steps[0]), "call")
        self._play(only_events=[name for name, event in EVENTS.items() if event.step == kind])
        own = [trace for trace in self.traces if trace.kind == kind or trace.decided_by is LIMIT]
        if kind == "stop":
            own = own[:1]  # a blocked stop is followed by another
        self.traces[:] = own
        self.model_calls = 0

    def _play(self, only_events: list[str] | None) -> None:
        if find_spec("strands") is None:
            raise WorkbenchError(
                "Strands runs on its own SDK. Install it: pip install 'hook-workbench[strands]'"
            )
        job = self._agent_job(only_events)
        for hook, tool in product(self._hooks, job["tools"]):
            self.runtime.matches(hook, tool)  # raises now for a matcher that would stall the agent

        withheld = ""
        providers = [hook for hook in self._hooks if hook.type == "provider"]
        if any(self.host.sandboxed or not _adopted(hook) for hook in providers):
            log, withheld = self._play_in_worker(job)
        else:
            log = self._play_here(job)
        if self._stop.is_set():
            raise CancelledError("Cancelled.")
        if log and log[0]["kind"] == "not built":
            raise WorkbenchError(
                f"The Strands agent cannot be built. {log[0]['error']}. {withheld}".strip()
            )
        TraceWriter(self, self._hooks, self._calls_by_id, withheld).write(log)

    # The job, whose form is described in agent.py

    def _agent_job(self, only_events: list[str] | None) -> Json:
        call_ids = {id(call): call_id for call_id, call in self._calls_by_id.items()}
        job_turns = []
        for prompt, replies in turns(self.steps):
            if prompt is None and not all(isinstance(step, Event) for step in replies):
                prompt = _DEFAULT_PROMPT
            job_turns.append((prompt, [self._reply(step, call_ids) for step in replies]))
        return {
            "project": str(self.setup.project),
            "calls": {call_id: _call_fields(call) for call_id, call in self._calls_by_id.items()},
            "tools": sorted({call.tool for call in self._calls_by_id.values()}),
            "turns": job_turns,
            "only_events": only_events,
        }

    def _reply(self, step: Step, call_ids: dict[int, str]) -> Json:
        if isinstance(step, Event):
            return {"event": step.name, "fields": self.example(step.name) | step.fields}
        if isinstance(step, Batch):
            return {"calls": [call_ids[id(call)] for call in step.calls]}
        if isinstance(step, Call):
            return {"calls": [call_ids[id(step)]]}
        return {"say": step.text}

    # Playing in this process

    def _play_here(self, job: Json) -> list[Json]:
        from workbench.runtimes.strands.agent import AgentRunner  # the SDK is optional, and slow

        entries = []
        for hook in self._hooks:
            handle = _adopted(hook)
            entries.append(handle.provider if handle else _script_entry(hook))
        hook_of_entry = {id(entry): hook for entry, hook in zip(entries, self._hooks, strict=True)}

        def run_script(entry: Json, stdin: str, project: Path) -> Json:
            hook = hook_of_entry[id(entry)]
            if self.world.on_hook:
                self.world.on_hook(hook)
            command = Command(
                argv=[*self.runtime.shell, hook.action],
                stdin=stdin,
                cwd=project,
                env=self.host.environment() | self.setup.env,
                timeout=hook.timeout,
            )
            return self.host.run(command, self._stop)._asdict()

        runner = AgentRunner(
            job, entries, run_script=run_script, stopped=self._stop.is_set, on_tool=self._apply_tool
        )
        # The agent needs a real thread on any host, so that a notebook's event loop and Ctrl-C
        # still work. `side_by_side` runs its last task in this thread, so that one is empty.
        log: list[Json] = []
        side_by_side(start_thread, [lambda: log.extend(runner.play()), lambda: None], self.over)
        return log

    def _apply_tool(self, entry: Json) -> None:
        """A stand-in tool was reached. A write or an edit takes effect in a throw-away project."""
        if isinstance(entry["input"], dict):
            scripted = self._calls_by_id[entry["call"]]
            step = scripted.replace(tool=entry["name"], input=entry["input"])
            self.run_tool(ToolCall(step, Trace(self.runtime.about, "call", step.tool)))

    # Playing in a worker, which the host can sandbox

    def _play_in_worker(self, job: Json) -> tuple[list[Json], str]:
        """Returns the log, and the reason if the sandbox withheld the worker's result."""
        entries = [self._worker_entry(hook) for hook in self._hooks]
        user_packages = {"PYTHONUSERBASE": site.getuserbase()}  # $HOME is another for hooks
        command = Command(
            argv=[sys.executable, "-P", "-B", "-m", f"{__package__}.worker"],
            stdin=json.dumps(job | {"hooks": entries}, default=str),
            cwd=self.setup.project,
            env=self.host.environment() | user_packages | self.setup.env,
            timeout=WORKER_SECONDS,
        )
        result = self.host.run(command, self._stop)
        try:
            log = json.loads(result.stdout)
        except ValueError:
            if self._stop.is_set():
                return [], ""
            last_line = result.stderr.strip().rpartition("\n")[2]
            raise WorkbenchError(
                f"The providers' process gave no trace. {failure_of(result)} {last_line}".strip()
            ) from None
        if result.status == "withheld":
            return log, result.detail
        return log, ""

    def _worker_entry(self, hook: Hook) -> Json | str:
        """A script's entry, or a provider's `FILE:Class`."""
        if handle := _adopted(hook):
            # All providers share one agent, so one that is an object here goes along as source.
            path = self.host.scratch / f"{self.id}-{self._hooks.index(hook)}.py"
            path.write_text(handle.module(), "utf-8")
            return f"{path}:build"
        return hook.provider or _script_entry(hook)


def _adopted(hook: Hook) -> Adopted | None:
    """The handle of a provider that was added as an object."""
    if hook.type == "provider" and hook.trusted:
        return ADOPTED.get(hook.action)
    return None


def _script_entry(hook: Hook) -> Json:
    return {"event": hook.event, "matcher": hook.matcher, **hook.fields}


def _call_fields(call: Call) -> Json:
    return {
        "tool": call.tool,
        "input": call.input,
        "output": call.output,
        "error": call.error,
        "answer": call.answer,
    }
