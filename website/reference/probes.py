"""Fires hooks to find out what a runtime does, so that the reference agrees with the engine."""

import json
import shlex
from functools import cache
from typing import NamedTuple

from workbench import Workbench, WorkbenchError, bash, event
from workbench.engine.jobs import Result
from workbench.engine.runtime import Runtime
from workbench.engine.tables import INPUT, TEXT, EventSpec, Reply

_COMMANDS = {
    "exit 0, silent": "exit 0",
    "exit 1": "echo no >&2; exit 1",
    "exit 2": "echo no >&2; exit 2",
    "not found (127)": "no-such-program",
    "broken JSON": "echo '{broken}'",
}
ENDINGS = (*_COMMANDS, "timeout")


@cache
def endings(runtime: Runtime) -> dict[str, str]:
    """What becomes of a shell command when its one guard ends in each way."""
    blocked = {}
    with Workbench(runtime.name) as bench:
        for ending, command in _COMMANDS.items():
            hook = bench.add(runtime.moments["before_tool"].name, command, name="guard")
            trace = bench.fire(bash("make"))
            blocked[ending] = trace.verdict == "block" and trace.decided_by.kind == "hook"
        # A real timeout would take minutes, so the decoder is asked instead.
        blocked["timeout"] = runtime.decode(hook, Result("timed out", None)).decision == "block"
    return {ending: "**blocked**" if blocked[ending] else "goes on" for ending in ENDINGS}


class EventProbe(NamedTuple):
    """An event's whole payload, and whether exit 2 blocks. None if it takes no command hook."""

    payload: str
    exit_2_blocks: bool | None


def probe_event(runtime: Runtime, spec: EventSpec) -> EventProbe:
    payload = json.dumps(dict(spec.example))
    with Workbench(runtime.name) as bench:
        try:
            bench.add(spec.name, "echo no >&2; exit 2")
        except WorkbenchError:
            return EventProbe(payload, exit_2_blocks=None)
        trace = bench.fire(event(spec.name))
        for run in trace.hooks:
            if run.stdin:
                payload = run.stdin
                break
        payload = payload.replace(str(bench.project), "/home/you/project")
        payload = payload.replace(str(bench.project.parents[1]), "/tmp")
    return EventProbe(payload, exit_2_blocks=trace.verdict == "block")


def shell_of(reply: Reply) -> str:
    """A reply as a line of shell."""
    stdout = reply.stdout if isinstance(reply.stdout, str) else json.dumps(reply.stdout)
    stdout = stdout.replace(f'"{INPUT}"', "{...}").replace(TEXT, "TEXT")
    commands = []
    if stdout:
        commands.append(f"echo {shlex.quote(stdout)}")
    if reply.stderr:
        commands.append("echo TEXT >&2")
    if reply.exit_code or not commands:
        commands.append(f"exit {reply.exit_code}")
    return "; ".join(commands)
