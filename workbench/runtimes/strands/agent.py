"""A real Strands agent with a scripted model and stand-in tools.

It may run in another process, so it takes a job and returns a log, both of plain values. The job:

    project        the project's path
    calls          for each call's id: its tool, input, output, error, and the user's answer
    tools          the names of the stand-in tools
    turns          prompts with their replies; a reply has `say`, `calls`, or `event` and `fields`
    only_events    for a step fired alone, the only events that callbacks get; otherwise None

Each entry of the log has a `kind`:

    prompt       the user sends `text`
    model        the model `saw` new texts, and replies with `say` or `calls`
    step         an event step starts: `name`, `fields`
    event        the SDK fires `name`, perhaps for a `call`; watching.py describes its `runs`
    tool         a stand-in is reached: `call`, `name`, `input`
    asked        the user is asked about `calls`, and gives an `answer`
    aborted      an `error` left the agent
    limit        the turn was cut off, since it never ends
    not built    the only entry, when an `error` keeps the agent from being built
"""

import asyncio
import json
import logging
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import strands.hooks
from strands import Agent
from strands.agent import AgentResult
from strands.models import Model
from strands.telemetry import EventLoopMetrics
from strands.tools.tools import PythonAgentTool

from workbench import limits
from workbench.runtimes.strands import bridge
from workbench.runtimes.strands.tables import Json
from workbench.runtimes.strands.watching import Watcher, error_text, json_copy

# What the SDK would print is in the trace.
logging.getLogger("strands").addHandler(logging.NullHandler())

RunScript = Callable[[Json, str, Path], Json]
"""Runs a script's entry with its stdin in the project, and returns the fields of a `Result`."""

_EVENTS_PER_CALL = 3  # an interrupt or a retry fires a call's events again
_NO_ANSWER: bridge.Outcome = (0, "", "")


class AgentRunner:
    """Plays one job on one agent.

    Args:
        hooks: Providers, and scripts' entries.
        stopped: Once it returns true, nothing more is called or logged.
        on_tool: Gets the log's entry whenever a stand-in tool is reached.
    """

    def __init__(
        self,
        job: Json,
        hooks: list[Any],
        *,
        run_script: RunScript,
        stopped: Callable[[], bool] = lambda: False,
        on_tool: Callable[[Json], None] = lambda entry: None,
    ) -> None:
        self.job = job
        self._run = run_script
        self._stopped = stopped
        self._on_tool = on_tool
        self._only_events: list[str] | None = job["only_events"]
        self._log: list[Json] = []
        self._model_saw: Counter[tuple[str | None, str]] = Counter()

        # The current turn
        self._replies: deque[Json] = deque()
        self._pending_calls: list[str] = []
        self._times_fired: Counter[str] = Counter()
        self._fire_limit = limits.MODEL_CALLS
        self._limit_reached = False

        self._script_session = bridge.Session(Path(job["project"]))
        providers = []
        for hook in hooks:
            if isinstance(hook, dict):
                providers.append(bridge.Script(hook, self._script_session, self._run_script))
            else:
                providers.append(hook)
        self._watcher = Watcher(providers, self._on_event)

    def play(self) -> list[Json]:
        """Play every turn, and return the log."""
        tools: list[Any] = [self._stand_in(name) for name in self.job["tools"]]
        try:
            self._agent = Agent(
                model=_ScriptedModel(self),
                tools=tools,
                hooks=[self._watcher],
                callback_handler=None,
            )
        except (Exception, SystemExit) as error:
            return [{"kind": "not built", "error": error_text(error)}]
        with suppress(SystemExit):  # a callback's `sys.exit` ends the session
            for prompt, replies in self.job["turns"]:
                self._play_turn(prompt, replies)
        return self._log

    @property
    def _over(self) -> bool:
        return self._limit_reached or self._stopped()

    def _record(self, kind: str, **values: Any) -> None:
        if not self._over:
            self._log.append({"kind": kind, **values})

    # The user

    def _play_turn(self, prompt: str | None, replies: list[Json]) -> None:
        self._replies = deque(replies)
        self._pending_calls = []
        self._times_fired = Counter()
        scripted = _EVENTS_PER_CALL * len(self.job["calls"]) + len(replies)
        self._fire_limit = limits.MODEL_CALLS + scripted
        self._limit_reached = False
        if prompt is not None:
            self._send(prompt)
        # Event steps fire even if the turn ended before the model reached them.
        self._replies = deque(reply for reply in self._replies if "event" in reply)
        asyncio.run(self.fire_event_steps())

    def _send(self, prompt: str) -> None:
        self._record("prompt", text=prompt)
        try:
            result = self._agent(prompt)
            # An interrupt ends the invocation, and the user's answers start another.
            # Case: interrupts/answer-decides-the-call
            while result.stop_reason == "interrupt" and not self._over:
                answers = [self._answer(interrupt.id) for interrupt in result.interrupts or ()]
                result = self._agent(answers)
        except (Exception, SystemExit) as error:
            self._record("aborted", error=error_text(error))
            if isinstance(error, SystemExit):
                raise

    def _answer(self, interrupt_id: str) -> Any:
        """The user's reply: the `answer` of the interrupted call, or of its batch's first."""
        calls = [call_id for call_id in self._pending_calls if call_id in interrupt_id]
        if not calls:
            # Case: interrupts/batch-interrupt-asks-for-every-call
            calls = self._pending_calls
        response = self.job["calls"][calls[0]]["answer"] if calls else "deny"
        self._record("asked", calls=calls, answer=response)
        return {"interruptResponse": {"interruptId": interrupt_id, "response": response}}

    # Events

    def _on_event(self, event: Any) -> list[Json] | None:
        """Log an event, and return the list for its runs. None if callbacks must not get it."""
        name = type(event).__name__
        # The SDK does not limit `retry` or `resume`. Each round of such a loop fires a Before
        # event, which may be one that our table does not have.
        if name.startswith("Before"):
            self._times_fired[name] += 1
        if self._times_fired[name] > self._fire_limit:
            self._record("limit")
            self._limit_reached = True

        left_out = self._only_events is not None and name not in self._only_events
        if self._over or left_out:
            # Providers may set themselves up when the agent is built, so they get that, unlogged.
            return [] if name == bridge.START else None
        if self._only_events == [bridge.STOP]:
            self._only_events = []  # a stop that is fired alone happens once, even if it is blocked
        runs: list[Json] = []
        call_id = getattr(event, "tool_use", {}).get("toolUseId")
        self._record("event", name=name, call=call_id, runs=runs)
        return runs

    def _run_script(self, entry: Json, stdin: str, project: Path) -> bridge.Outcome:
        if entry["event"] == bridge.START and self._only_events is not None:
            return _NO_ANSWER  # a step that is fired alone has no session start
        result = self._run(entry, stdin, project)
        self._watcher.current_run |= {"stdin": stdin, "result": result}
        if result["status"] in ("withheld", "abandoned"):
            return _NO_ANSWER
        return result["exit_code"], result["stdout"], result["stderr"] or result["detail"]

    async def fire_event_steps(self) -> None:
        """Fire the event steps that are next, each as a real event of the SDK."""
        while self._replies and "event" in self._replies[0]:
            step = self._replies.popleft()
            self._record("step", name=step["event"], fields=step["fields"])
            event = _build_event(self._agent, step["event"], step["fields"])
            only_events = self._only_events
            self._only_events = None
            self._script_session.resumed = bool(step["fields"].get("stop_hook_active"))
            with suppress(Exception):  # the error is logged with the callback's run
                await self._agent.hooks.invoke_callbacks_async(event)
            self._only_events = only_events
            self._script_session.resumed = False

    # The tools and the model

    def _stand_in(self, name: str) -> PythonAgentTool:
        async def perform(tool_use: Any, **_: Any) -> Any:
            call_id = tool_use["toolUseId"]
            step = self.job["calls"][call_id]
            if not self._over:
                self._record("tool", call=call_id, name=name, input=json_copy(tool_use["input"]))
                self._on_tool(self._log[-1])
            if step["error"] is not None:
                raise RuntimeError(step["error"])
            content = [{"text": step["output"] or ""}]
            return {"toolUseId": call_id, "status": "success", "content": content}

        spec: Any = {"name": name, "description": name, "inputSchema": {"json": {"type": "object"}}}
        return PythonAgentTool(name, spec, perform)

    def reply_to(self, messages: list[Json], system_prompt: str | None) -> Json:
        """The model's next reply. What is new in its request is logged."""
        texts = Counter([(None, system_prompt or ""), *_texts(messages)])
        new_texts = texts - self._model_saw
        self._model_saw = texts
        reply: Json = {"say": "done"}
        if self._replies and not self._over:
            reply = self._replies.popleft()
        self._pending_calls = reply.get("calls", [])
        self._record("model", saw=list(new_texts.elements()), **reply)
        return reply


class _ScriptedModel(Model):
    def __init__(self, runner: AgentRunner) -> None:
        self._runner = runner

    def update_config(self, **_: Any) -> None:
        """There is nothing to configure."""

    def get_config(self) -> Json:
        return {}

    def structured_output(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("The scripted model gives no structured output.")

    async def stream(
        self, messages: Any, tool_specs: Any = None, system_prompt: Any = None, *_: Any, **__: Any
    ) -> AsyncIterator[Any]:
        await self._runner.fire_event_steps()
        reply = self._runner.reply_to(messages, system_prompt)
        yield {"messageStart": {"role": "assistant"}}
        if "say" in reply:
            yield {"contentBlockDelta": {"delta": {"text": reply["say"]}}}
            yield {"contentBlockStop": {}}
        for call_id in reply.get("calls", ()):
            step = self._runner.job["calls"][call_id]
            tool_use = {"toolUseId": call_id, "name": step["tool"]}
            tool_input = json.dumps(step["input"], default=str)
            yield {"contentBlockStart": {"start": {"toolUse": tool_use}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": tool_input}}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if "say" in reply else "tool_use"}}


def _texts(messages: list[Json]) -> Iterator[tuple[str | None, str]]:
    """What the model reads, except its own replies. A tool's result comes with its call's id."""
    for message in messages:
        if message["role"] == "assistant":
            continue
        for block in message["content"]:
            result = block.get("toolResult", {"content": [block]})
            for part in result.get("content", ()):
                yield result.get("toolUseId"), _part_text(part)


def _part_text(part: Any) -> str:
    if isinstance(part, dict) and isinstance(text := part.get("text"), str):
        return text
    return json.dumps(json_copy(part))


def _build_event(agent: Agent, name: str, given: Json) -> Any:
    """An event of the SDK, from fields named as in a script's payload, or as in the SDK."""
    tool_use = {
        "toolUseId": given.get("tool_use_id"),
        "name": given.get("tool_name"),
        "input": given.get("tool_input"),
    }
    if answer := given.get("last_assistant_message"):
        message = {"role": "assistant", "content": [{"text": answer}]}
    else:
        message = {"role": "user", "content": [{"text": given.get("prompt", "Go on.")}]}
    values: Json = {
        "agent": agent,
        "source": agent,
        "invocation_state": {},
        "tracking_id": "message-0001",
        "message": message,
        "messages": [message],
        "tool_use": tool_use,
        "selected_tool": agent.tool_registry.registry.get(str(tool_use["name"])),
        "result": {
            "toolUseId": tool_use["toolUseId"],
            "status": given.get("status"),
            "content": [{"text": given.get("tool_response", "")}],
        },
    }
    values |= given
    if name == bridge.STOP:
        values["result"] = AgentResult("end_turn", values["message"], EventLoopMetrics(), {})
    event_class = getattr(strands.hooks, name)
    wanted = [field.name for field in fields(event_class)]
    return event_class(**{key: values[key] for key in wanted if key in values})
