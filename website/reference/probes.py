"""Asks the engine what a runtime does, so that the reference states nothing that the engine would not."""

import json
import shlex
from functools import cache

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
    """What becomes of a shell command when its one guard ends in each way. The timeout is not waited for."""
    blocked = {}
    with Workbench(runtime.name) as bench:
        for ending, command in _COMMANDS.items():
            hook = bench.add(runtime.moments["before_tool"].name, command, name="guard")
            trace = bench.fire(bash("make"))
            blocked[ending] = trace.verdict == "block" and trace.decided_by.kind == "hook"
        blocked["timeout"] = runtime.decode(hook, Result("timed out", None)).decision == "block"
    return {ending: "**blocked**" if blocked[ending] else "goes on" for ending in ENDINGS}


def fired(runtime: Runtime, spec: EventSpec) -> tuple[str, bool | None]:
    """An event's whole payload, and whether exit 2 prevents its action; None if no script can hear it."""
    example = json.dumps(dict(spec.example))
    with Workbench(runtime.name) as bench:
        try:
            bench.add(spec.name, "echo no >&2; exit 2")
        except WorkbenchError:
            return example, None
        trace = bench.fire(event(spec.name))
        stdin = next((run.stdin for run in trace.hooks if run.stdin), example)
        stdin = stdin.replace(str(bench.project), "/home/you/project").replace(
            str(bench.project.parents[1]), "/tmp"
        )
    return stdin, trace.verdict == "block"


def shell_of(reply: Reply) -> str:
    """A reply as a line of shell."""
    stdout = reply.stdout if isinstance(reply.stdout, str) else json.dumps(reply.stdout)
    stdout = stdout.replace(f'"{INPUT}"', "{...}").replace(TEXT, "TEXT")
    parts = [f"echo {shlex.quote(stdout)}"] * bool(stdout) + ["echo TEXT >&2"] * bool(reply.stderr)
    return "; ".join(parts + [f"exit {reply.exit_code}"] * bool(reply.exit_code)) or "exit 0"
