"""Calls a tool on a stdio MCP server through the official client.

We start the server ourselves, so that it is sandboxed, limited and killed like any hook. The client
has an event loop in a thread of its own, since a notebook's thread already runs one.
"""

import json
import os
from collections.abc import AsyncIterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import IO

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import ClientSession, MCPError, types
from mcp.shared.message import SessionMessage

from workbench.engine.jobs import Connection, McpCall, Result, StopFlag
from workbench.handlers.clock import Clock
from workbench.handlers.command import why_not_started
from workbench.handlers.processes import READ_BYTES, Process, Processes, Start
from workbench.limits import MEGABYTE, OUTPUT_BYTES, SERVER_START_SECONDS

_LAST_STDERR_SECONDS = 0.05  # to read what a server printed as it ended


def call_tool(job: McpCall, stop: StopFlag, start: Start, processes: Processes) -> Result:
    """Call a tool. The first call over a connection starts the server, and later ones reuse it."""
    if job.connection is None:
        with Connection() as connection:
            return call_tool(job._replace(connection=connection), stop, start, processes)

    timeout = job.timeout
    if timeout is not None:
        timeout += SERVER_START_SECONDS
    clock = Clock(timeout, stop)
    with job.connection.lock:
        if "server" not in job.connection.kept:
            try:
                job.connection.kept["server"] = _start_server(job, job.connection, start, processes)
            except (OSError, ValueError) as error:
                return clock.failure(why_not_started(error))
    portal, client = job.connection.kept["server"]

    answer = portal.start_task_soon(client.call, job, clock)
    try:
        result = _wait_for(answer, clock)
    finally:
        answer.cancel()
    return result._replace(stderr=portal.call(client.take_log), duration=clock.elapsed)


def _start_server(
    job: McpCall, connection: Connection, start: Start, processes: Processes
) -> tuple[BlockingPortal, "_Client"]:
    """Start a server and its client, which both end when the connection is closed."""
    with ExitStack() as started:
        portal = started.enter_context(start_blocking_portal())
        # In the portal's thread, since the sandbox ends a process with the thread that started it.
        process = portal.call(start, job.argv, job.cwd, job.env)
        started.callback(processes.kill, process)
        client = started.enter_context(portal.wrap_async_context_manager(_connect(process)))
        connection.enter_context(started.pop_all())
    return portal, client


def _wait_for(answer: Future[Result], clock: Clock) -> Result:
    while wait([answer], clock.tick()).not_done:
        if interruption := clock.interruption():
            return interruption
    return answer.result()


@asynccontextmanager
async def _connect(process: Process) -> AsyncIterator["_Client"]:
    received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, unsent = anyio.create_memory_object_stream[SessionMessage]()
    with received, incoming, outgoing, unsent:
        async with anyio.create_task_group() as pipes, ClientSession(incoming, outgoing) as session:
            client = _Client(process, session)
            pipes.start_soon(client.read, received)
            pipes.start_soon(client.write, unsent)
            pipes.start_soon(client.keep_log)
            try:
                yield client
            finally:
                pipes.cancel_scope.cancel()


class _Client:
    """One conversation with a server: one JSON message a line."""

    def __init__(self, process: Process, session: ClientSession) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._stdin = process.stdin
        self._stdout = process.stdout
        self._stderr = process.stderr
        os.set_blocking(self._stdin.fileno(), False)
        self._session = session
        self._greeting = anyio.Lock()
        self._greeted = False
        self._why_closed = "The server ended before it answered."
        self._log = bytearray()

    def take_log(self) -> str:
        """What the server has printed on stderr since this was last called."""
        log, self._log = self._log, bytearray()
        return log.decode(errors="replace")

    async def call(self, job: McpCall, clock: Clock) -> Result:
        try:
            async with self._greeting:  # hooks that start together share one greeting
                if not self._greeted:
                    await self._session.initialize()
                    self._greeted = True
            clock.restart(job.timeout)  # a runtime has connected its servers before any hook runs
            return await _ask(self._session, job)
        except MCPError as error:
            if error.code != types.CONNECTION_CLOSED:
                return Result(exit_code=1, stdout=error.message)
            await anyio.sleep(_LAST_STDERR_SECONDS)
            return clock.failure(self._why_closed)
        except Exception as error:
            return clock.failure(f"The call to the server failed: {error}")

    async def read(self, received: ObjectSendStream[SessionMessage | Exception]) -> None:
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

    async def write(self, unsent: ObjectReceiveStream[SessionMessage]) -> None:
        async for message in unsent:
            line = message.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
            rest = memoryview(line.encode())
            with suppress(BrokenPipeError):
                while rest:
                    await anyio.wait_writable(self._stdin)
                    sent = self._stdin.write(rest) or 0  # None when the pipe is full
                    rest = rest[sent:]

    async def keep_log(self) -> None:
        async for chunk in _chunks(self._stderr):
            self._log += chunk[: OUTPUT_BYTES - len(self._log)]


async def _ask(session: ClientSession, job: McpCall) -> Result:
    text = json.dumps(json.loads(job.stdin), ensure_ascii=False)
    arguments = json.loads(text.encode(errors="replace"))  # the client refuses lone surrogates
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
