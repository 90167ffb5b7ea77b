"""A real Strands agent with a scripted model and stand-in tools. What happens is kept as a log of plain values."""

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
from workbench.runtimes.strands.watching import Json, Watcher, plain

logging.getLogger("strands").addHandler(
    logging.NullHandler()
)  # what the SDK would print is in the trace

Run = Callable[[Json, str, Path], Json]
"""Runs a script's entry with its stdin in the project, and returns the fields of a `Result`."""


class Play:
    """One session. The job has `project`, `calls` by id, `tools`, `turns`, and `only`, the events of a lone step.

    Each of `hooks` is a provider, or a script's entry. Once `stopped` holds, nothing more is called or logged.
    """

    def __init__(
        self,
        job: Json,
        hooks: list[Any],
        run: Run,
        stopped: Callable[[], bool],
        on_tool: Callable[[Json], None],
    ) -> None:
        self.job, self._run, self._stopped, self._on_tool = job, run, stopped, on_tool
        self.log: list[Json] = []
        self.replies: deque[Json] = deque()
        self._pending: list[str] = []
        self._seen: Counter[tuple[str | None, str]] = Counter()
        self._fired: Counter[str] = Counter()
        self._budget, self._spent = limits.MODEL_CALLS, False
        self._only: list[str] | None = job["only"]
        self._session = bridge.Session(Path(job["project"]))
        scripts = [
            bridge.Script(h, self._session, self._run_script) if isinstance(h, dict) else h
            for h in hooks
        ]
        self._watcher = Watcher(scripts, self._hears)

    def play(self) -> list[Json]:
        tools: list[Any] = [self._stand_in(name) for name in self.job["tools"]]
        try:
            self.agent = Agent(
                model=_Scripted(self), tools=tools, hooks=[self._watcher], callback_handler=None
            )
        except (Exception, SystemExit) as error:
            return [{"is": "unbuilt", "error": f"{type(error).__name__}: {error}"}]
        with suppress(SystemExit):
            for prompt, replies in self.job["turns"]:
                self._turn(prompt, replies)
        return self.log

    @property
    def over(self) -> bool:
        return self._spent or self._stopped()

    def note(self, kind: str, **values: Any) -> None:
        if not self.over:
            self.log.append({"is": kind, **values})

    def _turn(self, prompt: str | None, replies: list[Json]) -> None:
        self.replies, self._pending, self._spent = deque(replies), [], False
        self._fired, self._budget = (
            Counter(),
            limits.MODEL_CALLS + 3 * len(self.job["calls"]) + len(replies),
        )
        if prompt is not None:
            self.note("prompt", text=prompt)
            try:
                result = self.agent(prompt)
                while result.stop_reason == "interrupt" and not self.over:
                    result = self.agent(
                        [self._answer(interrupt.id) for interrupt in result.interrupts or ()]
                    )
            except (Exception, SystemExit) as error:
                self.note("aborted", error=f"{type(error).__name__}: {error}")
                if isinstance(error, SystemExit):
                    raise
        self.replies = deque(reply for reply in self.replies if "event" in reply)
        asyncio.run(self.fire_events())

    def _answer(self, interrupt: str) -> Any:
        """The user's reply: the `answer` of the interrupted call, or of its batch's first."""
        calls = [call for call in self._pending if call in interrupt] or self._pending
        response = self.job["calls"][calls[0]]["answer"] if calls else "deny"
        self.note("asked", calls=calls, answer=response)
        return {"interruptResponse": {"interruptId": interrupt, "response": response}}

    def _hears(self, event: Any) -> list[Json] | None:
        name = type(event).__name__
        self._fired[name] += name.startswith("Before")
        if self._fired[name] > self._budget:
            self.note("limit")
            self._spent = True
        if self.over or (self._only is not None and name not in self._only):
            return [] if name == bridge.START else None
        if self._only == [bridge.STOP]:
            self._only = []
        runs: list[Json] = []
        call = getattr(event, "tool_use", {}).get("toolUseId")
        self.note("event", name=name, call=call, runs=runs)
        return runs

    def _run_script(self, entry: Json, stdin: str, project: Path) -> bridge.Outcome:
        if entry["event"] == bridge.START and self._only is not None:
            return (
                0,
                "",
                "",
            )  # a lone step has no session start, though providers must hear that their agent is built
        result = self._run(entry, stdin, project)
        self._watcher.run |= {"stdin": stdin, "result": result}
        if result["status"] in ("withheld", "abandoned"):
            return 0, "", ""
        return result["exit_code"], result["stdout"], result["stderr"] or result["detail"]

    def _stand_in(self, name: str) -> PythonAgentTool:
        async def perform(use: Any, **_: Any) -> Any:
            step = self.job["calls"][use["toolUseId"]]
            if not self.over:
                self.note("tool", call=use["toolUseId"], name=name, input=plain(use["input"]))
                self._on_tool(self.log[-1])
            if step["error"] is not None:
                raise RuntimeError(step["error"])
            return {
                "toolUseId": use["toolUseId"],
                "status": "success",
                "content": [{"text": step["output"] or ""}],
            }

        spec: Any = {"name": name, "description": name, "inputSchema": {"json": {"type": "object"}}}
        return PythonAgentTool(name, spec, perform)

    async def fire_events(self) -> None:
        """Fire the event steps that are next, each as a real event of the SDK."""
        while self.replies and "event" in self.replies[0]:
            step = self.replies.popleft()
            self.note("step", name=step["event"], fields=step["fields"])
            kind, known = (
                getattr(strands.hooks, step["event"]),
                _event_fields(self.agent, step["fields"]),
            )
            if step["event"] == bridge.STOP:
                known["result"] = AgentResult("end_turn", known["message"], EventLoopMetrics(), {})
            only, self._only = self._only, None
            self._session.resumed = bool(step["fields"].get("stop_hook_active"))
            event = kind(
                **{field.name: known[field.name] for field in fields(kind) if field.name in known}
            )
            with suppress(Exception):  # its run has the error
                await self.agent.hooks.invoke_callbacks_async(event)
            self._only, self._session.resumed = only, False

    def reply_to(self, messages: list[Json], system_prompt: str | None) -> Json:
        """The model's next reply; what is new in its request is logged."""
        seen = Counter([(None, system_prompt or ""), *_texts(messages)])
        new, self._seen = seen - self._seen, seen
        reply: Json = self.replies.popleft() if self.replies and not self.over else {"say": "done"}
        self._pending = reply.get("calls", [])
        self.note("model", saw=list(new.elements()), **reply)
        return reply


class _Scripted(Model):
    def __init__(self, play: Play) -> None:
        self.play = play

    def update_config(self, **_: Any) -> None:
        """There is nothing to configure."""

    def get_config(self) -> Json:
        return {}

    def structured_output(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("The scripted model gives no structured output.")

    async def stream(
        self, messages: Any, tool_specs: Any = None, system_prompt: Any = None, *_: Any, **__: Any
    ) -> AsyncIterator[Any]:
        await self.play.fire_events()
        reply = self.play.reply_to(messages, system_prompt)
        yield {"messageStart": {"role": "assistant"}}
        if "say" in reply:
            yield {"contentBlockDelta": {"delta": {"text": reply["say"]}}}
            yield {"contentBlockStop": {}}
        for call in reply.get("calls", ()):
            step = self.play.job["calls"][call]
            yield {
                "contentBlockStart": {
                    "start": {"toolUse": {"toolUseId": call, "name": step["tool"]}}
                }
            }
            yield {
                "contentBlockDelta": {
                    "delta": {"toolUse": {"input": json.dumps(step["input"], default=str)}}
                }
            }
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if "say" in reply else "tool_use"}}


def _texts(messages: list[Json]) -> Iterator[tuple[str | None, str]]:
    """What the model reads, its own replies aside; a result comes with its call's id."""
    for block in (
        block
        for message in messages
        if message["role"] != "assistant"
        for block in message["content"]
    ):
        result = block.get("toolResult", {"content": [block]})
        for part in result.get("content", ()):
            text = part.get("text") if isinstance(part, dict) else None
            yield (
                result.get("toolUseId"),
                text if isinstance(text, str) else json.dumps(plain(part)),
            )


def _event_fields(agent: Agent, given: Json) -> Json:
    """Any event's fields, from those of a script's payload. Fields under the SDK's own names stand as given."""
    use = {
        "toolUseId": given.get("tool_use_id"),
        "name": given.get("tool_name"),
        "input": given.get("tool_input"),
    }
    said = given.get("last_assistant_message")
    message = {
        "role": "assistant" if said else "user",
        "content": [{"text": said or given.get("prompt", "Go on.")}],
    }
    content = [{"text": given.get("tool_response", "")}]
    return {
        "agent": agent,
        "source": agent,
        "invocation_state": {},
        "tracking_id": "message-0001",
        "message": message,
        "messages": [message],
        "tool_use": use,
        "selected_tool": agent.tool_registry.registry.get(str(use["name"])),
        "result": {
            "toolUseId": use["toolUseId"],
            "status": given.get("status"),
            "content": content,
        },
    } | given
