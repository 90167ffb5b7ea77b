"""Monitor, the tool that runs a command in the background, and what Bash's hooks get of it.

Before the call, a hook for Bash starts for Monitor's command too. It can block or ask, but it
cannot allow or rewrite. After the call, only Monitor's own name selects a hook.
"""

from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.state import EventFiring

_DEFAULT_TIMEOUT_MS = 300_000
_LEAST_TIMEOUT_MS = 1000

EVENTS_OF_BASH_HOOKS = ("PreToolUse", "PermissionRequest")


def complete_input(input: dict[str, Any]) -> list[str]:
    """Add the defaults to an input whose types are right, and return what else is wrong with it."""
    # Case: shell-tools/monitor-input
    if ("command" in input) == ("ws" in input):
        return ["Exactly one of `command` and `ws` must be given"]
    if input.setdefault("timeout_ms", _DEFAULT_TIMEOUT_MS) < _LEAST_TIMEOUT_MS:
        return [f"The parameter `timeout_ms` must be at least {_LEAST_TIMEOUT_MS}"]
    return []


def as_bash(firing: EventFiring) -> EventFiring | None:
    """The firing as a hook for Bash gets it. None unless a Monitor is about to run a command."""
    if firing.subject != "Monitor" or firing.event.name not in EVENTS_OF_BASH_HOOKS:
        return None
    input = firing.fields.get("tool_input")
    if not isinstance(input, dict) or "command" not in input:
        return None
    # Case: shell-tools/bash-hook-gets-monitor-as-a-bash-call
    shown = {key: input[key] for key in ("command", "description") if key in input}
    fields = firing.fields | {"tool_name": "Bash", "tool_input": shown}
    return firing._replace(fields=fields, subject="Bash")


def keep_restrictions(answer: Answer) -> None:
    """Take out of the answer of a hook for Bash what does not count for Monitor."""
    # Case: shell-tools/bash-hook-cannot-allow-monitor
    if answer.decision == "allow":
        answer.decision = answer.permission_updates = None
        answer.discarded.append("A hook for Bash cannot allow a Monitor call.")
    # Case: shell-tools/bash-hook-cannot-rewrite-monitor
    if answer.rewrite is not None:
        answer.rewrite = None
        answer.discarded.append("A hook for Bash cannot rewrite a Monitor call.")
