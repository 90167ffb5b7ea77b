"""Fires hooks to find out what a runtime does, so that the reference agrees with the engine."""

import json
from functools import cache
from typing import Any, NamedTuple

from workbench import Workbench, WorkbenchError, bash, event
from workbench.engine.jobs import Result
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook

PROJECT = "/home/you/project"
"""What pages show in place of a bench's temporary project."""

_COMMANDS = {
    "exit 0, silent": "exit 0",
    "exit 1": "echo no >&2; exit 1",
    "exit 2, reason on stderr": "echo no >&2; exit 2",
    "exit 2, silent": "exit 2",
    "not found (127)": "no-such-program",
    "broken JSON": "echo '{broken}'",
}
ENDINGS = (*_COMMANDS, "timeout")

# In the terminal a hook's ask is put to the user, so that is where Copilot CLI honours the most.
EVENT_OPTIONS = {"copilot-cli": {"mode": "interactive"}}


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
    """A command hook on an event, and the whole payload that it got."""

    hook: Hook
    payload: dict[str, Any]


@cache
def probe_event(runtime: Runtime, name: str) -> EventProbe | None:
    """None if the event takes no command hook."""
    with Workbench(runtime.name) as bench:
        bench.options.update(EVENT_OPTIONS.get(runtime.name, {}))
        try:
            hook = bench.add(name, "true", **runtime.reply_fields)
        except WorkbenchError:
            return None
        (run,) = bench.fire(event(name)).hooks
        payload = str(run.stdin).replace(str(bench.project), PROJECT)
        payload = payload.replace(f"{bench.project.parents[1]}/scratch", "/home/you/sessions")
    return EventProbe(hook, json.loads(payload))
