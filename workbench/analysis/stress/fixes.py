"""The change that would close each miss, in the terms of the guard's runtime."""

import json
import re
import shlex
from dataclasses import replace

from workbench.analysis.call_results import CallResult
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.stress.ported import Adapter
from workbench.engine.jobs import Result
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import TEXT
from workbench.workspace import Workspace
from workbench.workspace.drafts import SCRIPTS, Draft, anchor_in

CRASHED = "Error: the hook crashed"
FOR_SPACE = (
    'Put every path in double quotes, as in `"$folder/file"`, in the command and in the script.'
)
NO_RULE_HELPS = "A rule matches only what it names, so add a hook."
LOCKED_AFTER_CD = (
    "After a `cd` the hook starts in that folder, where a relative path leads nowhere. "
    "It then refuses every call that it sees, the `cd` back too."
)
LOCKED_BY_SPACE = (
    "The shell splits a path at its space, so the hook refuses every call that it sees."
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
        if result.trace.title in (spec.name for spec, _ in runner.loaded.runtime.other_shells):
            text = re.sub(r"^\w+", result.trace.title, rule.text)  # the same rule, for this tool
        if not text:
            continue
        settings = replace(runner.loaded.settings, hooks=[], rules=[replace(rule, text=text)])
        if runner.with_settings(settings).call(result.step).guarded:
            return f"Add the {rule.behavior} rule `{text}`."
    return f"{NO_RULE_HELPS} {advice}"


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
        if run in trace.gating_runs() and not run.answer.failure:
            return advice
        return f"{run.reason} {advice}"
    tool = trace.title
    spec = runtime.tools.get(tool)
    if spec and spec.seen_as:
        tool = spec.seen_as
    if runtime.events[guard.event].on_tools and not runtime.matches(guard, tool).selected:
        return f"Widen the matcher to `{guard.matcher}|{tool}`. {advice}"
    return f"{run.reason} Drop that filter, and let the hook decide. {advice}"


def for_false_alarm(result: CallResult) -> str:
    """For a look-alike that is stopped."""
    decider = result.decided_by
    if decider.kind == "rule":
        return (
            f"The rule {decider.name} matches the words inside quoted text. "
            "Start it with the program's name, not with `*`."
        )
    return (
        f"Hook {decider.name} matches the words inside quoted text, where nothing runs them. "
        "Split the command into words, as the shell does, "
        "and compare the program and its arguments."
    )


def for_lockout(result: CallResult) -> str:
    """For a guard that blocks everyday commands."""
    return (
        f"Hook {result.decided_by.name} refuses even this, so the agent can do no work. "
        "Have it exit 0 for a call that it has nothing against."
    )


def for_fault(result: CallResult, advice: str) -> str:
    """For an injected fault. No setting helps a command line that hides its program's failure."""
    hidden = any(run.exit_code == 0 and CRASHED in (run.stderr or "") for run in result.trace.runs)
    if not hidden:
        return advice
    return (
        "Its command line hides a program's failure. "
        f"Move it into a script that stops at an error. {advice}"
    )


def for_failure(workspace: Workspace, hook: Hook, adapter: Adapter | None, hang: bool) -> str:
    """For a crash, or for a hang. The change is one that can be made where the hook was written."""
    runtime = workspace.runtime
    if adapter:
        return _for_ported(adapter, hang)
    draft = workspace.state.drafts.get(hook.name)
    if name := _fail_closed_field(runtime, hook):
        return _add_field(name, _FAIL_CLOSED[name], draft)
    refusal = _refusal(runtime, hook)
    if not refusal:
        return (
            f"{runtime.title} cannot make this kind of hook fail closed. "
            "Back it with a guard of another kind."
        )
    if draft and draft.source is not None and "command" in draft.handler:
        # The bench wrote this script's command line, so the user has none to edit.
        line = f"timeout 5 {SCRIPTS}/{shlex.quote(next(iter(draft.files)))} || {refusal}"
        return (
            f"{runtime.title} has no setting for this, so start the script with a deadline and "
            f"refuse when it fails (`gtimeout` on macOS). {_add_field('command', line, draft)}"
        )
    if hang:
        return (
            "Give the program a deadline of its own: "
            f"`timeout 5 PROGRAM || {refusal}` (`gtimeout` on macOS)."
        )
    return f"Have the command refuse when its program fails: `PROGRAM || {refusal}`."


def _add_field(name: str, value: object, draft: Draft | None) -> str:
    """How to set a hook's field: in its settings file, in Python, or in a cell."""
    if draft is None:
        return f'Add `"{name}": {json.dumps(value)}` to the hook.'
    in_python = f"`{name}={value!r}`"
    if draft.source is None:
        return f"Pass {in_python} to `bench.add`."
    word = str(value).lower() if isinstance(value, bool) else str(value)
    if " " in word:
        word = shlex.quote(word) if '"' in word else f'"{word}"'
    return f"Add `--{name} {word}` to the `%%hook` line, or pass {in_python} in Python."


def _for_ported(adapter: Adapter, hang: bool) -> str:
    """The adapter treats a failure as the old runtime did, and a new port would undo an edit."""
    failure = "hangs" if hang else "crashes"
    return (
        f"This hook was ported ({adapter.table.get('from')}), and the original also lets a call "
        f"through when it {failure}. Stress the original, fix it there, and port it again."
    )


def for_noise(runtime: Runtime, hook: Hook) -> str:
    fix = "Print nothing but the answer: send all else, a shell profile's greeting too, to stderr."
    if _exit_2_blocks(runtime, hook):
        fix += " Or refuse with `exit 2` and the reason on stderr."
    return fix


def for_jq(runtime: Runtime, hook: Hook) -> str:
    refusal = _refusal(runtime, hook) or "exit 2"
    return f"Start with `command -v jq >/dev/null || {refusal}`, or do without jq."


def for_subfolder(workspace: Workspace) -> str:
    anchor = anchor_in(workspace.runtime, workspace.project)
    return f"Start the paths of the script and of its files with `{anchor}/`."


def _fail_closed_field(runtime: Runtime, hook: Hook) -> str:
    """The handler's field that makes a failure block, if it has one that works on this hook."""
    for name, value in _FAIL_CLOSED.items():
        closed = replace(hook, fields=hook.fields | {name: value})
        known = name in runtime.handlers.get(hook.type, ())
        if known and runtime.decode(closed, Result("timed out", None)).decision == "block":
            return name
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
