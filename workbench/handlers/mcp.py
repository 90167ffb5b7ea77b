"""Calls a tool on a stdio MCP server, through the official client."""

import json
import tempfile

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client

from workbench.engine.jobs import McpCall, Result, Stop
from workbench.handlers.waiting import Clock, in_thread


def call_tool(job: McpCall, stop: Stop) -> Result:
    clock = Clock(job.timeout, stop)
    return in_thread(lambda: anyio.run(_call, job), clock)


async def _call(job: McpCall) -> Result:
    server = StdioServerParameters(command=job.argv[0], args=job.argv[1:], env=job.env, cwd=job.cwd)
    with tempfile.TemporaryFile("w") as log, anyio.fail_after(job.timeout):
        async with stdio_client(server, log) as streams, ClientSession(*streams) as session:
            await session.initialize()
            reply = await session.call_tool(job.tool, json.loads(job.stdin))
    text = "\n".join(part.text for part in reply.content if part.type == "text")
    return Result(exit_code=int(reply.is_error), stdout=text)
