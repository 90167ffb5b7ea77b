"""Calls a tool on a stdio MCP server through the official client.

We start the server ourselves, so that it is sandboxed, limited and killed like any hook. The client
has an event loop in a thread of its own, since a notebook's thread already runs one.
"""

import json
import os
from collections.abc import AsyncIterator
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import IO

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, MCPError, types
from mcp.shared.message import SessionMessage

from workbench.engine.jobs import McpCall, Result, StopFlag
from workbench.handlers.clock import Clock
from workbench.handlers.command import why_not_started
from workbench.handlers.processes import READ_BYTES, Process, Processes, Start
from workbench.limits import MEGABYTE, OUTPUT_BYTES, SERVER_START_SECONDS

_LAST_STDERR_SECONDS = 0.05  # to read what a server printed as it ended


def call_tool(job: McpCall, stop: StopFlag, start: Start, processes: Processes) -> Result:
    timeout = job.timeout
    if timeout is not None:
        timeout += SERVER_START_SECONDS
    clock = Clock(timeout, stop)
    try:
        process = start(job.argv, job.cwd, job.env)
    except (OSError, ValueError) as error:
        return clock.failure(why_not_started(error))
    client = _Client(process)
    try:
        with start_blocking_portal() as portal:
            answer = portal.start_task_soon(client.call, job, clock)
            try:
                result = _wait_for(answer, clock)
            finally:
                answer.cancel()
    finally:
        processes.kill(process)
    return result._replace(stderr=client.log.decode(errors="replace"), duration=clock.elapsed)


def _wait_for(answer: Future[Result], clock: Clock) -> Result:
    while wait([answer], clock.tick()).not_done:
        if interruption := clock.interruption():
            return interruption
    return answer.result()


class _Client:
    """One conversation with a server: one JSON message a line."""

    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._stdin = process.stdin
        self._stdout = process.stdout
        self._stderr = process.stderr
        os.set_blocking(self._stdin.fileno(), False)
        self.log = bytearray()
        self._why_closed = "The server ended before it answered."

    async def call(self, job: McpCall, clock: Clock) -> Result:
        received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, unsent = anyio.create_memory_object_stream[SessionMessage]()
        with received, incoming, outgoing, unsent:
            async with (
                anyio.create_task_group() as pipes,
                ClientSession(incoming, outgoing) as session,
            ):
                pipes.start_soon(self._read, received)
                pipes.start_soon(self._write, unsent)
                pipes.start_soon(self._keep_log)
                result = await self._result(session, job, clock)
                pipes.cancel_scope.cancel()
        return result

    async def _result(self, session: ClientSession, job: McpCall, clock: Clock) -> Result:
        try:
            return await _ask(session, job, clock)
        except MCPError as error:
            if error.code != types.CONNECTION_CLOSED:
                return Result(exit_code=1, stdout=error.message)
            await anyio.sleep(_LAST_STDERR_SECONDS)
            return clock.failure(self._why_closed)
        except Exception as error:
            return clock.failure(f"The call to the server failed: {error}")

    async def _read(self, received: ObjectSendStream[SessionMessage | Exception]) -> None:
        pending = bytearray()
        async with received:
            async for chunk in _chunks(self._stdout):
                pending += chunk
                if len(pending) > OUTPUT_BYTES:
                    self._why_closed = (
                        f"The server's reply is over the limit of {OUTPUT_BYTES // MEGABYTE} MB."
                    )
                    return
                if b"\n" in chunk:
                    *lines, pending = pending.split(b"\n")
                    for line in lines:
                        # Servers also print lines that are not messages.
                        with suppress(ValueError, anyio.BrokenResourceError):
                            await received.send(_parse(line))

    async def _write(self, unsent: ObjectReceiveStream[SessionMessage]) -> None:
        async for message in unsent:
            line = message.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
            rest = memoryview(line.encode())
            with suppress(BrokenPipeError):
                while rest:
                    await anyio.wait_writable(self._stdin)
                    sent = self._stdin.write(rest) or 0  # None when the pipe is full
                    rest = rest[sent:]

    async def _keep_log(self) -> None:
        async for chunk in _chunks(self._stderr):
            self.log += chunk[: OUTPUT_BYTES - len(self.log)]


async def _ask(session: ClientSession, job: McpCall, clock: Clock) -> Result:
    text = json.dumps(json.loads(job.stdin), ensure_ascii=False)
    arguments = json.loads(text.encode(errors="replace"))  # the client refuses lone surrogates
    await session.initialize()
    clock.restart(job.timeout)  # a runtime has connected its servers before any hook runs
    params = types.CallToolRequestParams(name=job.tool, arguments=arguments)
    reply = await session.send_request(types.CallToolRequest(params=params), types.CallToolResult)
    texts = [part.text for part in reply.content if part.type == "text"]
    return Result(exit_code=int(reply.is_error), stdout="\n".join(texts))


def _parse(line: bytearray) -> SessionMessage:
    return SessionMessage(types.jsonrpc_message_adapter.validate_json(line, by_name=False))


async def _chunks(pipe: IO[bytes]) -> AsyncIterator[bytes]:
    while True:
        await anyio.wait_readable(pipe)
        chunk = os.read(pipe.fileno(), READ_BYTES)
        if not chunk:
            return
        yield chunk
