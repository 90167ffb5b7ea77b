"""The steps that an unmodelled part of Claude Code could change. Each is a `Reach`."""

from workbench.engine.trace import Trace
from workbench.engine.unknowns import Reach, any_call, unless_blocked

SHELLS = ("Bash", "Monitor", "PowerShell")


def calls_of(*tools: str) -> Reach:
    """For what can refuse the calls of these tools."""
    return lambda trace: any_call(trace) and trace.title in tools and unless_blocked(trace)


def mcp_calls_and_hooks(trace: Trace) -> bool:
    """For what can take an MCP server away."""
    if any(run.hook.type == "mcp_tool" and run.result for run in trace.gating_runs()):
        return True
    return any_call(trace) and trace.title.startswith("mcp__") and unless_blocked(trace)


def command_hooks(trace: Trace) -> bool:
    return any(run.hook.type == "command" and run.result for run in trace.gating_runs())


def plugin_hooks(trace: Trace) -> bool:
    return any(run.hook.plugin and run.result for run in trace.gating_runs())


def left_to_the_mode(trace: Trace) -> bool:
    """A call that needs permission, and about which no hook or rule has decided."""
    by = trace.decided_by.kind
    return any_call(trace) and (by == "mode" or (by == "default" and trace.modelled != "allow"))


def allowed_commands(trace: Trace) -> bool:
    return trace.title in SHELLS and trace.modelled == "allow"


def sandboxed_commands(trace: Trace) -> bool:
    """The commands that the sandbox could run unasked."""
    # A deny rule, a hook's ask and an ask rule for the command still stand.
    # See tests/conformance/unmodelled/claude-code/sandbox-leaves-rules-and-hooks-standing.json
    asks = [rule.text for rule in trace.rules if rule.behavior == "ask"]
    by_rule = trace.modelled == "ask" and trace.decided_by.kind == "rule"
    for_whole_tool = by_rule and not any("(" in text for text in asks)
    is_stopped = trace.modelled != "allow" and (left_to_the_mode(trace) or for_whole_tool)
    return trace.title in SHELLS and is_stopped


def unsandboxed_commands(trace: Trace) -> bool:
    """A command that wants out of the sandbox is asked about, even if it only reads."""
    wants_out = (trace.final_input or {}).get("dangerouslyDisableSandbox") is True
    return wants_out and unless_blocked(trace)
