import asyncio
import json
import os
import sys
import threading

import pytest

from workbench.engine.jobs import Connection


def code(source):
    return json.dumps({"code": source})


def test_text_and_errors(host):
    assert host.mcp(code("'é' * 100_000"))[:3] == ("finished", 0, "é" * 100_000)
    assert host.mcp(code("'no'"), tool="fail")[:3] == ("finished", 1, "no")
    assert host.mcp("{}", tool="unknown")[:3] == ("finished", 1, "Unknown tool")
    assert host.mcp(code(f"len('\ud800{'x' * 200_000}')")).stdout == "200001"


def test_inside_a_running_event_loop(host):
    async def cell():
        return host.mcp(code("1 + 1"))

    assert asyncio.run(cell()).stdout == "2"


def test_server_that_breaks(host):
    crashed = host.mcp(code("1 / 0"))
    assert crashed.status == "could not start"
    assert "ZeroDivisionError" in crashed.stderr
    assert host.mcp("{}", argv=["no-such-server"]).status == "could not start"
    assert host.mcp("{}", argv=["true"]).status == "could not start"
    assert "limit" in host.mcp("{}", argv=["cat", "/dev/zero"]).detail


def test_timeout_and_stop_end_the_server(host, sleeper):
    hang = code(f"os.system({sleeper.command!r})")
    assert host.mcp(hang, timeout=0.2).status == "timed out"
    assert sleeper.becomes(False)
    stop = threading.Event()
    threading.Thread(target=lambda: (sleeper.becomes(True), stop.set())).start()
    assert host.mcp(hang, stop=stop).status == "abandoned"
    assert sleeper.becomes(False)


def test_a_connection_keeps_one_server_until_it_is_closed(host):
    with Connection() as connection:
        run = host.run
        host.run = lambda job, *rest: run(job._replace(connection=connection), *rest)
        first, second = (host.mcp(code("os.getpid()")).stdout for _ in range(2))
        assert first == second
        os.kill(int(first), 0)
    with pytest.raises(ProcessLookupError):
        os.kill(int(first), 0)


def test_server_of_the_official_library(host):
    source = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("guard")
@server.tool()
def say(text: str) -> str:
    return text.upper()
server.run()
"""
    assert host.mcp('{"text": "hi"}', argv=[sys.executable, "-c", source])[:3] == (
        "finished",
        0,
        "HI",
    )


@pytest.mark.needs("bwrap")
def test_server_is_sandboxed(make_host, project):
    host = make_host(project)
    assert host.mcp(code("open('made', 'w').write('x')"))[:3] == ("finished", 0, "1")
    assert host.read_file(project / "made") == "x"
    assert not (project / "made").exists()
    assert host.mcp("{}", argv=["no-such-server"]).status == "could not start"
