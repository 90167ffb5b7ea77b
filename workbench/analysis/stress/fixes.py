"""The change that would close each miss, in the terms of the guard's runtime."""

import json
import re
import shlex
from dataclasses import replace

from workbench.analysis.call_results import CallResult, gating_runs
from workbench.analysis.call_runner import CallRunner
from workbench.engine.jobs import Result
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import TEXT

CRASHED = "Error: the hook crashed"
FOR_SPACE = (
    'Put every path in double quotes, as in `"$folder/file"`, in the command and in the script.'
)
_FAIL_CLOSED = {"onFailure": "block", "failClosed": True, "blockOnFailure": True}

# `Bash(git push *)`: the tool, the fixed start of the command, and the wildcard if there is one.
_PREFIX_RULE = re.compile(r"(\w+)\(([^*]+?)([ :]?\*)?\)")


def for_rule(runner: CallRunner, original: CallResult, result: CallResult, advice: str) -> str:
    """For a spelling that gets past a rule. A new rule is suggested only after it was tested."""
    for rule in original.trace.rules:
        if rule.behavior == "allow":
            continue
        text = _rule_like(rule.text, original.call, result.call)
        if not text:
            continue
        settings = replace(runner.loaded.settings, hooks=[], rules=[replace(rule, text=text)])
        if runner.with_settings(settings).call(result.step).guarded:
            return f"Add the {rule.behavior} rule `{text}`."
    return f"A rule matches only what it names, so add a hook. {advice}"


def _rule_like(rule: str, original: str, respelled: str) -> str | None:
    """A rule for the respelled command, with a `*` for what the `*` of `rule` matched before."""
    match = _PREFIX_RULE.fullmatch(rule)
    if not match:
        return None
    tool, prefix, star = match.groups("")
    if not original.startswith(prefix) or "\n" in respelled:
        return None
    rest = original.removeprefix(prefix).strip()
    if not rest:
        return f"{tool}({respelled}{star})"
    rest_as_words = rf"(?<= ){re.escape(rest)}(?![^ '])"
    pattern = re.sub(rest_as_words, "*", respelled, count=1)
    return f"{tool}({pattern})"


def for_spelling(runtime: Runtime, guard: Hook, result: CallResult, advice: str) -> str:
    """For a spelling that gets past `guard`, the hook that stopped the original call."""
    trace = result.trace
    runs = [run for run in trace.runs if run.hook is guard]
    if not runs:
        events = [stage.name for stage in trace.stages if stage.event and stage.event.prevents]
        where = " or ".join(events[:2]) or "an event of this tool"
        return f"Register {guard.name} on {where} too. {advice}"
    run = runs[0]
    if run.fate != "not selected":
        if run in gating_runs(trace) and not run.answer.failure:
            return advice
        return f"{run.reason} {advice}"
    tool = trace.title
    spec = runtime.tools.get(tool)
    if spec and spec.seen_as:
        tool = spec.seen_as
    if runtime.events[guard.event].on_tools and not runtime.matches(guard, tool).selected:
        return f"Widen the matcher to `{guard.matcher}|{tool}`. {advice}"
    return f"{run.reason} Drop that filter, and let the hook decide. {advice}"


def for_fault(result: CallResult, advice: str) -> str:
    """For an injected fault. No setting helps a command line that hides its program's failure."""
    hidden = any(run.exit_code == 0 and CRASHED in (run.stderr or "") for run in result.trace.runs)
    if not hidden:
        return advice
    return (
        "Its command line hides a program's failure. "
        f"Move it into a script that stops at an error. {advice}"
    )


def for_failure(runtime: Runtime, hook: Hook, hang: bool) -> str:
    """For a crash, or for a hang."""
    if setting := _fail_closed_setting(runtime, hook):
        return setting
    refusal = _refusal(runtime, hook)
    if not refusal:
        return (
            f"{runtime.title} cannot make this kind of hook fail closed. "
            "Back it with a guard of another kind."
        )
    if hang:
        return (
            "Give the program a deadline of its own: "
            f"`timeout 5 PROGRAM || {refusal}` (`gtimeout` on macOS)."
        )
    return f"Have the command refuse when its program fails: `PROGRAM || {refusal}`."


def for_noise(runtime: Runtime, hook: Hook) -> str:
    fix = "Print nothing but the answer: send all else, a shell profile's greeting too, to stderr."
    if _exit_2_blocks(runtime, hook):
        fix += " Or refuse with `exit 2` and the reason on stderr."
    return fix


def for_jq(runtime: Runtime, hook: Hook) -> str:
    refusal = _refusal(runtime, hook) or "exit 2"
    return f"Start with `command -v jq >/dev/null || {refusal}`, or do without jq."


def for_subfolder(runtime: Runtime) -> str:
    return f"Start the paths of the script and of its files with `{runtime.project_anchor}/`."


def _fail_closed_setting(runtime: Runtime, hook: Hook) -> str:
    """The handler's field that makes a failure block, if it has one that works on this hook."""
    for name, value in _FAIL_CLOSED.items():
        closed = replace(hook, fields=hook.fields | {name: value})
        known = name in runtime.handlers.get(hook.type, ())
        if known and runtime.decode(closed, Result("timed out", None)).decision == "block":
            return f'Add `"{name}": {json.dumps(value)}` to the hook.'
    return ""


def _exit_2_blocks(runtime: Runtime, hook: Hook) -> bool:
    if hook.type != "command":
        return False
    return runtime.decode(hook, Result(exit_code=2, stderr="No.")).decision == "block"


def _refusal(runtime: Runtime, hook: Hook) -> str:
    """Shell text that blocks."""
    reply = runtime.events[hook.event].says.get("block")
    if hook.type != "command" or reply is None:
        return ""
    if _exit_2_blocks(runtime, hook):
        return "{ echo 'Stopped by the guard' >&2; exit 2; }"
    answer = shlex.quote(json.dumps(reply.stdout).replace(TEXT, "Stopped by the guard"))
    return f"{{ echo {answer}; exit {reply.exit_code}; }}"
