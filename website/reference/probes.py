"""Asks the engine what a runtime does, so that the reference states nothing that the engine would not."""

import json
import shlex
from functools import cache
from typing import Any

from workbench import Trace, Workbench, bash, event
from workbench.engine.runtime import Runtime
from workbench.engine.tables import INPUT, TEXT, EventSpec, Reply
from workbench.runtimes.reading import fits

ENDINGS = {
    "exit 0, silent": "exit 0",
    "exit 1": "echo no >&2; exit 1",
    "exit 2": "echo no >&2; exit 2",
    "not found (127)": "no-such-program",
    "broken JSON": "echo '{broken}'",
    "timeout": "sleep 5",
}


@cache
def endings(runtime: Runtime) -> dict[str, str]:
    """What becomes of a shell command when its one guard ends in each way."""
    return {ending: _outcome(runtime, command, ending == "timeout") for ending, command in ENDINGS.items()}


def _outcome(runtime: Runtime, command: str, hurried: bool) -> str:
    fields: dict[str, Any] = {}
    if hurried and runtime.timeout_field:
        short = 0.2 / runtime.timeout_unit
        fields[runtime.timeout_field] = (
            short if fits(short, runtime.handlers["command"][runtime.timeout_field].kind) else max(1, round(short))
        )
    elif hurried:
        return "no limit"
    with Workbench(runtime.name) as bench:
        bench.add(runtime.moments["before_tool"].name, command, **fields)
        trace = bench.fire(bash("make"))
    return f"**{trace.verdict}s**" if trace.decided_by.kind == "hook" else "goes on"


def fired(runtime: Runtime, spec: EventSpec) -> tuple[str, bool]:
    """An event's whole payload, and whether exit 2 prevents its action."""
    with Workbench(runtime.name) as bench:
        bench.add(spec.name, "exit 2")
        trace: Trace = bench.fire(event(spec.name))
        stdin = next((run.stdin for run in trace.hooks if run.stdin), None) or json.dumps(dict(spec.example))
        stdin = stdin.replace(str(bench.project), "/home/you/project").replace(str(bench.project.parents[1]), "/tmp")
    return stdin, trace.verdict == "block"


def shell_of(reply: Reply) -> str:
    """A reply as a line of shell."""
    stdout = reply.stdout if isinstance(reply.stdout, str) else json.dumps(reply.stdout)
    stdout = stdout.replace(f'"{INPUT}"', "{...}").replace(TEXT, "TEXT")
    parts = [f"echo {shlex.quote(stdout)}"] * bool(stdout) + ["echo TEXT >&2"] * bool(reply.stderr)
    return "; ".join(parts + [f"exit {reply.exit_code}"] * bool(reply.exit_code)) or "exit 0"
