"""The change that would close each miss, in the terms of the guard's runtime."""

import json
import re
import shlex
from dataclasses import replace

from workbench.analysis.call_results import CallResult, voters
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


def for_rule(caller: CallRunner, original: CallResult, shot: CallResult, lesson: str) -> str:
    """For a spelling that gets past a rule. Another rule is named only once it has been seen to stop it."""
    settings = caller.loaded.settings
    for rule in (rule for rule in original.trace.rules if rule.behavior != "allow"):
        if text := _rule_like(rule.text, original.call, shot.call):
            trial = caller.under(replace(settings, hooks=[], rules=[replace(rule, text=text)]))
            if trial.call(shot.step).guarded:
                return f"Add the {rule.behavior} rule `{text}`."
    return f"A rule matches only what it names, so add a hook. {lesson}"


def _rule_like(rule: str, original: str, spelt: str) -> str | None:
    """A rule for the command `spelt`, with a `*` for what the `*` of `rule` stood for in `original`."""
    form = re.fullmatch(r"(\w+)\(([^*]+?)([ :]?\*)?\)", rule)
    if not form or not original.startswith(form[2]) or "\n" in spelt:
        return None
    tool, prefix, star = form.groups("")
    rest = original.removeprefix(prefix).strip()
    pattern = (
        re.sub(rf"(?<= ){re.escape(rest)}(?![^ '])", "*", spelt, count=1) if rest else spelt + star
    )
    return f"{tool}({pattern})"


def for_spelling(runtime: Runtime, guard: Hook, shot: CallResult, lesson: str) -> str:
    """`guard` is the hook that stopped the original call."""
    run = next((run for run in shot.trace.runs if run.hook is guard), None)
    if run is None:
        events = [stage.name for stage in shot.trace.stages if stage.event and stage.event.prevents]
        return f"Register {guard.name} on {' or '.join(events[:2]) or 'an event of this tool'} too. {lesson}"
    if run.fate != "not selected":
        return (
            lesson
            if run in voters(shot.trace) and not run.answer.failure
            else f"{run.reason} {lesson}"
        )
    spec = runtime.tools.get(shot.trace.title)
    tool = (spec and spec.seen_as) or shot.trace.title
    if runtime.events[guard.event].on_tools and not runtime.matches(guard, tool).selected:
        return f"Widen the matcher to `{guard.matcher}|{tool}`. {lesson}"
    return f"{run.reason} Drop that filter, and let the hook decide. {lesson}"


def for_mishap(shot: CallResult, advice: str) -> str:
    """No setting helps a command line that hides its program's failure."""
    hidden = any(run.exit_code == 0 and CRASHED in (run.stderr or "") for run in shot.trace.runs)
    if not hidden:
        return advice
    return f"Its command line hides a program's failure. Move it into a script that stops at an error. {advice}"


def for_failure(runtime: Runtime, hook: Hook, hang: bool) -> str:
    """For a crash, or for a hang."""
    if setting := _setting(runtime, hook):
        return setting
    refusal = _refusal(runtime, hook)
    if not refusal:
        return f"{runtime.title} cannot make this kind of hook fail closed. Back it with a guard of another kind."
    if hang:
        return f"Give the program a deadline of its own: `timeout 5 PROGRAM || {refusal}` (`gtimeout` on macOS)."
    return f"Have the command refuse when its program fails: `PROGRAM || {refusal}`."


def for_noise(runtime: Runtime, hook: Hook) -> str:
    sturdier = (
        " Or refuse with `exit 2` and the reason on stderr."
        if _exit_2_blocks(runtime, hook)
        else ""
    )
    return f"Print nothing but the answer: send all else, a shell profile's greeting too, to stderr.{sturdier}"


def for_jq(runtime: Runtime, hook: Hook) -> str:
    return f"Start with `command -v jq >/dev/null || {_refusal(runtime, hook) or 'exit 2'}`, or do without jq."


def for_subfolder(runtime: Runtime) -> str:
    return f"Start the paths of the script and of its files with `{runtime.project_anchor}/`."


def _setting(runtime: Runtime, hook: Hook) -> str:
    """The handler's field that makes a failure block, if it has one that works on this hook."""
    for name, value in _FAIL_CLOSED.items():
        closed = replace(hook, fields=hook.fields | {name: value})
        known = name in runtime.handlers.get(hook.type, ())
        if known and runtime.decode(closed, Result("timed out", None)).decision == "block":
            return f'Add `"{name}": {json.dumps(value)}` to the hook.'
    return ""


def _exit_2_blocks(runtime: Runtime, hook: Hook) -> bool:
    return (
        hook.type == "command"
        and runtime.decode(hook, Result(exit_code=2, stderr="No.")).decision == "block"
    )


def _refusal(runtime: Runtime, hook: Hook) -> str:
    """Shell text that blocks."""
    reply = runtime.events[hook.event].says.get("block")
    if hook.type != "command" or reply is None:
        return ""
    if _exit_2_blocks(runtime, hook):
        return "{ echo 'Stopped by the guard' >&2; exit 2; }"
    answer = shlex.quote(json.dumps(reply.stdout).replace(TEXT, "Stopped by the guard"))
    return f"{{ echo {answer}; exit {reply.exit_code}; }}"
