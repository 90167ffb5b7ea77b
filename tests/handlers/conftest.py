import os
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from workbench.engine.jobs import Command, McpCall
from workbench.handlers.host import LocalHost

MCP_SERVER = """
import json, os, sys, time
print("a greeting that is no JSON", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    params, reply = request.get("params", {}), {}
    if request["method"] == "initialize":
        info = {"name": "tiny", "version": "1"}
        reply["result"] = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
    elif params["name"] == "unknown":
        reply["error"] = {"code": -32602, "message": "Unknown tool"}
    else:
        text = str(eval(params["arguments"]["code"]))
        content = [{"type": "text", "text": text}]
        reply["result"] = {"content": content, "isError": params["name"] == "fail"}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


class Host(LocalHost):
    """A host with shorthands."""

    def command(self, argv, stdin="{}", timeout=20, stop=None, cwd=None, **env):
        job = Command(argv, stdin, cwd or self.project, self.environment() | env, timeout)
        return self.run(job, stop or threading.Event())

    def sh(self, script, *args, **options):
        return self.command(["/bin/sh", "-c", script, "sh", *map(str, args)], **options)

    def mcp(
        self, arguments, tool="say", timeout=20, stop=None, argv=(sys.executable, "-c", MCP_SERVER)
    ):
        job = McpCall(list(argv), tool, arguments, self.project, self.environment(), timeout)
        return self.run(job, stop or threading.Event())


@pytest.fixture
def make_host():
    hosts = []
    yield lambda *args, **options: hosts.append(Host(*args, **options)) or hosts[-1]
    for host in hosts:
        host.close()


@pytest.fixture
def host(make_host):
    return make_host(None)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "my project"
    (folder / "src").mkdir(parents=True)
    (folder / "src/kept.txt").write_text("real")
    return folder


@pytest.fixture(autouse=True)
def real_home(tmp_path, monkeypatch):
    """Replaces the user's home folder, so that no test writes there even if the sandbox fails."""
    home = tmp_path.resolve() / "home"
    for name in (".ssh/key", ".claude/guard.sh", "diary.txt"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("exit 0")
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.fixture
def fake_program(tmp_path, monkeypatch):
    """Puts a shell script in front of a program."""
    folder = tmp_path / "programs"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return install


class Sleeper:
    """A `sleep` command that can be told from all others."""

    def __init__(self):
        self.command = f"sleep 60.{int.from_bytes(os.urandom(4))}"

    def runs(self):
        listing = subprocess.run(
            [shutil.which("ps"), "-Ao", "args"], capture_output=True, text=True
        ).stdout
        return self.command in listing.splitlines()

    def becomes(self, running):
        deadline = time.monotonic() + 10
        while self.runs() != running and time.monotonic() < deadline:
            time.sleep(0.01)
        return self.runs() == running


@pytest.fixture
def sleeper():
    return Sleeper()


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.append((self.path, self.headers, body))
        self.send_response({"/moved": 307, "/broken": 500}.get(self.path, 200))
        self.send_header("location", "/elsewhere")
        self.end_headers()
        try:
            for _ in range(1000 if self.path == "/drip" else 0):
                self.wfile.write(b" ")
                time.sleep(0.02)
            self.wfile.write(body)
        except OSError:
            pass

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mcp_server():
    """The command line of a server whose tool evaluates its argument `code`."""
    return [sys.executable, "-c", MCP_SERVER]
