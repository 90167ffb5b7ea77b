"""The conversation that makes a real runtime meet one step, and the verdict that it shows.

The model's next call shows what became of the step. That call fails on purpose, so the turn ends.

    a tool call   a prompt, then the call: the runtime asks the user, refuses it, or runs it
    a prompt      it was blocked if the model is never called
    a stop        a prompt, then an answer: it was blocked if the model is called again
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from workbench.analysis.call_results import qualified_verdict
from workbench.analysis.suites import Row
from workbench.analysis.verify.drivers.script import Json
from workbench.analysis.verify.staging import Staging
from workbench.engine.answers import STRENGTH, Verdict
from workbench.engine.jobs import Question, Request
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Batch, Call, Event, Prompt, Say, Step

OPENING = "Go on."
"""The prompt of a turn whose prompt is not what is verified."""


class NotVerified(Exception):
    """The real runtime cannot show what becomes of a step. The message says why."""


class Conversation(NamedTuple):
    """A scenario's steps, the files that they need by absolute path, and the model's answers."""

    steps: list[Json]
    files: dict[str, str]
    model_calls: int
    watched: Sequence[str] = ()


def conversation_for(row: Row, staging: Staging) -> Conversation:
    _require_drivable(row, staging)
    watched = [str(staging.project / name) for name in row.watched]
    return _conversation(row, staging)._replace(watched=watched)


def _conversation(row: Row, staging: Staging) -> Conversation:
    step = _plain_step(row.step, staging.loaded.runtime)
    files = {str(staging.project / name): text for name, text in row.expected.files.items()}
    if isinstance(step, Prompt):
        return Conversation([{"prompt": step.text}], files, 0)
    if isinstance(step, Say):
        if not step.text.strip():
            raise NotVerified("A runtime asks the model again after an empty answer anyway.")
        return Conversation([{"prompt": OPENING}, {"say": step.text}], files, 1)

    runtime = staging.loaded.runtime
    prompt = OPENING
    calls = []
    for call in step.calls if isinstance(step, Batch) else [step]:
        if call.cwd:
            raise NotVerified("The runtime cannot be moved into the call's folder.")
        if call.neutral:
            call = runtime.native(call, staging.project)
        calls.append(_as_the_model_sends_it(call, runtime))
        changed = _prepare_file(call, staging, files)
        if changed and runtime.name == "claude-code":
            # It changes only a file that it has read. A mention counts, and runs no tool's hooks.
            prompt += f' @"{changed}" '
    reply = {"batch": calls} if isinstance(step, Batch) else calls[0]
    return Conversation([{"prompt": prompt}, reply], files, 1)


def _require_drivable(row: Row, staging: Staging) -> None:
    runtime, settings, setup = staging.loaded
    if runtime.name == "gemini-cli":
        is_headless = runtime.headless_options(settings, setup)["mode"] == "prompt"
        if is_headless and row.trace.modelled == "ask":
            raise NotVerified("A headless Gemini CLI waits forever when a hook asks the user.")
    elif runtime.name == "copilot-cli":
        start = runtime.headless_options(settings, setup)
        if start["mode"] == "interactive" and not start["trust_project"]:
            raise NotVerified("Copilot CLI's terminal does not start in an untrusted folder.")
    elif setup.options.get("interactive"):
        raise NotVerified("A terminal session cannot be driven.")
    if runtime.name == "codex" and setup.options.get("plugins"):
        raise NotVerified("Codex has no flag that loads a plugin from a folder.")
    if runtime.name == "codex":
        _require_drivable_on_codex(row, staging)
    if not all(unknown.verifiable for unknown in row.unknowns):
        raise NotVerified(row.why)
    for run in row.trace.gating_runs():
        if isinstance(run.job, Request):
            raise NotVerified(f"{run.name} is an http hook, and the sandbox has no network.")
        if isinstance(run.job, Question) and callable(staging.workspace.state.judge):
            raise NotVerified(
                f"{run.name} asks the judge, a function that the sandbox cannot call."
            )


def _require_drivable_on_codex(row: Row, staging: Staging) -> None:
    _, settings, setup = staging.loaded
    if setup.options["profile"]:
        raise NotVerified("Codex's app server, which is driven, takes no profile.")
    has_added = any(hook.source.added for hook in settings.hooks)
    unreviewed = [hook.name for hook in settings.hooks if hook.needs_trust]
    if setup.options["trust_hooks"] is None and has_added and unreviewed:
        raise NotVerified(
            f"Codex cannot run the added hooks and skip {unreviewed[0]}, which is not reviewed. "
            "Review it with /hooks, or remove it."
        )
    servers = [
        hook.fields["server"] for hook in settings.hooks if hook.active and hook.type == "mcp_tool"
    ]
    for server in servers:
        if row.trace.title.startswith(f"mcp__{server.replace('-', '_')}__"):
            raise NotVerified(f"A stub cannot stand in for {server}, since a hook calls it too.")


def _plain_step(step: Step, runtime: Runtime) -> Call | Batch | Prompt | Say:
    """An event as the step that causes it, if there is one."""
    if not isinstance(step, Event):
        return step
    moment = runtime.event(step.name).moment
    if moment == "stop" and not step.fields:
        return Say("Done.")
    if moment == "prompt" and list(step.fields) == ["prompt"]:
        return Prompt(str(step.fields["prompt"]))
    raise NotVerified(
        f"This {step.name} event cannot be driven: only tool calls, prompts and stops can."
    )


def _as_the_model_sends_it(call: Call, runtime: Runtime) -> Json:
    if runtime.name == "codex" and call.tool == "Bash":  # only hooks know the tool by this name
        return {"tool": "exec_command", "input": {"cmd": call.input.get("command")}}
    return {"tool": call.tool, "input": call.input}


def _prepare_file(call: Call, staging: Staging, files: dict[str, str]) -> Path | None:
    """The existing file that a call changes. An edit's file is given the text to replace.

    Otherwise the runtime would refuse the call as invalid, perhaps before any hook had seen it.
    """
    neutral = staging.loaded.runtime.neutral(call.tool, call.input)
    if not neutral or neutral.tool not in ("write", "edit"):
        return None
    name = neutral.input["path"]
    path = staging.home / name[2:] if name.startswith("~/") else staging.project / name
    path = Path(os.path.normpath(path))
    in_project = path.is_relative_to(staging.project)
    text = files.get(str(path), staging.settings.get(path))
    if text is None and in_project and os.path.isfile(path):
        with suppress(OSError):
            text = path.read_text("utf-8", "replace")
    old = neutral.input.get("old", "")
    if old not in (text or "") and (in_project or path.is_relative_to(staging.home)):
        if path in staging.settings:
            raise NotVerified("The text to replace is not in this settings file. Give it as `old`.")
        text = files[str(path)] = f"{text}\n{old}\n" if text else f"{old}\n"
    return None if text is None else path


def outcome_of(conversation: Conversation, report: Json, row: Row) -> str:
    """What the runtime did, in the words of `CallResult.got`."""
    last = conversation.steps[-1]
    if "prompt" in last:
        is_plain = last["prompt"].strip() and not last["prompt"].lstrip().startswith(("/", "!"))
        if not report["model_calls"] and not is_plain and row.verdict != "block":
            raise NotVerified("An empty prompt or a command need not reach the model anyway.")
        return _qualified("allow" if report["model_calls"] else "block", "", row)
    if not report["model_calls"]:
        raise NotVerified(
            f"The turn did not start: the prompt {OPENING!r} did not reach the model."
        )
    if "say" in last:
        return _qualified("block" if report["model_calls"] > 1 else "allow", "", row)
    # A tool can also be missing for a reason that has nothing to do with the policy.
    is_removed = row.trace.modelled == "block" and row.trace.decided_by.kind in ("rule", "mode")
    if not is_removed and any(tool["cause"] == "absent" for tool in report["tools"]):
        raise NotVerified("The runtime has no such tool, so it shows nothing about the policy.")
    has_failed = any(tool["cause"] == "tool" for tool in report["tools"])
    if has_failed and any(unknown.fails_calls for unknown in row.unknowns):
        return _refusal_or_error(last)
    verdicts = [(_verdict_on(tool), tool["cause"]) for tool in report["tools"]]
    verdict, cause = max(verdicts, key=lambda pair: STRENGTH[pair[0]])
    return _qualified(verdict, cause, row)


def _refusal_or_error(step: Json) -> str:
    """A call has failed, where a mod can make it look so. The shell's stub never fails."""
    if "command" in step.get("input", {}):
        return "block"
    raise NotVerified("The call failed, and a mod's refusal looks like the tool's own error.")


def _verdict_on(tool: Json) -> Verdict:
    if tool["asked"] or tool["cause"] == "classifier":
        return "ask"
    if tool["cause"] == "headless":
        raise NotVerified("A headless run refuses this call itself, where a terminal asks.")
    if tool["outcome"] == "skipped":
        raise NotVerified("The runtime reported no result for the call.")
    if tool["cause"] == "input":
        raise NotVerified(
            "The runtime refused the call by itself, so it shows nothing about the policy."
        )
    if tool["outcome"] == "deferred":
        return "defer"
    if tool["outcome"] == "blocked" and tool["cause"] != "tool":
        return "block"
    return "allow"


def _qualified(verdict: str, cause: str, row: Row) -> str:
    """Add `by default` or `by a crash`, which do not satisfy must_block or must_ask.

    A runtime cannot tell a hook's crash from its answer, and often gives no cause at all. There
    the workbench's reading stands, if its verdict is the same.
    """
    # The classifier may also check a call before a hook's ask reaches the user.
    if cause == "default" or (cause == "classifier" and not row.trace.classified):
        return f"{verdict} by default"
    modelled = qualified_verdict(row.trace)
    if not modelled.startswith(verdict):
        return verdict
    if cause == "policy" and modelled.endswith("by default"):
        return verdict
    return modelled
