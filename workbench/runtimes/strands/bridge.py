"""Runs the hooks of .strands/hooks.json in a Strands agent: `Agent(hooks=[ScriptHooks()])`.

A script gets the event as JSON on stdin. It blocks by exiting 2 with its reason on stderr, or prints JSON
as a Claude Code hook would. Before a prompt or a call, a script that breaks or times out blocks too.
"""

import json
import os
import re
import runpy
import signal
import subprocess
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

SETTINGS = ".strands/hooks.json"
TIMEOUT = 60.0
START, PROMPT, STOP = "AgentInitializedEvent", "BeforeInvocationEvent", "AfterInvocationEvent"
BEFORE, AFTER = "BeforeToolCallEvent", "AfterToolCallEvent"

Outcome = tuple[int | None, str, str]
"""A script's exit code, stdout and stderr. The code is None if it never finished."""


class Said(NamedTuple):
    """A script's answer. `decision` is `block`, `ask` or empty; `broke` means that it failed."""

    decision: str = ""
    reason: str = ""
    context: str = ""
    input: dict[str, Any] | None = None
    broke: bool = False


def understand(event: str, outcome: Outcome) -> Said:
    code, stdout, stderr = outcome
    if code == 2 and event != START:
        return Said("block", stderr.strip() or "Blocked by a hook.")
    if code != 0:
        return Said("block" if event in (PROMPT, BEFORE) else "", f"A hook failed: {stderr.strip()}", broke=True)
    try:
        printed = json.loads(stdout)
    except (ValueError, RecursionError):
        printed = None
    if not isinstance(printed, dict):
        return Said(context=stdout.strip() if event in (START, PROMPT) else "")
    specific = printed.get("hookSpecificOutput")
    said = printed | (specific if isinstance(specific, dict) else {})
    permission, rewrite = (said.get(key) if event == BEFORE else None for key in ("permissionDecision", "updatedInput"))
    blocks = permission == "deny" or (said.get("decision") == "block" and event != START)
    reason = said.get("permissionDecisionReason") or said.get("reason") or "Blocked by a hook."
    context = said.get("additionalContext") if event in (START, PROMPT, AFTER) else None
    decision = "block" if blocks else "ask" if permission == "ask" else ""
    return Said(decision, str(reason), str(context or ""), rewrite if isinstance(rewrite, dict) else None)


def selects(matcher: str | None, tool: str) -> bool:
    try:
        return not matcher or matcher == "*" or re.fullmatch(matcher, tool) is not None
    except re.error:
        return False


def run_script(entry: dict[str, Any], stdin: str, project: Path) -> Outcome:
    pipe = subprocess.PIPE
    command = ["/bin/sh", "-c", entry["command"]]
    with subprocess.Popen(
        command, cwd=project, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    ) as process:
        try:
            stdout, stderr = process.communicate(stdin.encode(errors="replace"), entry.get("timeout", TIMEOUT))
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None, "", "It timed out."
    return process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace")


class Session:
    """What an agent's scripts share. `resumed`: a script has refused to let this turn end."""

    def __init__(self, project: Path) -> None:
        self.project, self.id, self.resumed = project, str(uuid.uuid4()), False


class Script:
    """One command hook, as a provider and its callback."""

    def __init__(
        self, entry: dict[str, Any], session: Session, run: Callable[[dict[str, Any], str, Path], Outcome] = run_script
    ) -> None:
        self.entry, self.event, self.session, self.run = entry, entry["event"], session, run

    def register_hooks(self, registry: Any, **_: Any) -> None:
        import strands.hooks

        kind = getattr(strands.hooks, self.event)
        if self.event in (START, PROMPT, BEFORE, AFTER, STOP):
            registry.add_callback(kind, self)
        if self.event == STOP:
            registry.add_callback(kind, self.note_resume, order=strands.hooks.HookOrder.SDK_LAST)

    def note_resume(self, event: Any) -> None:
        if event.result is None or event.result.stop_reason != "interrupt":
            self.session.resumed = event.resume is not None

    def __call__(self, event: Any) -> None:
        if not self.passes_over(event):
            common = {"hook_event_name": self.event, "cwd": str(self.session.project), "session_id": self.session.id}
            stdin = json.dumps(common | self.payload(event), ensure_ascii=False, default=str)
            self.apply(event, understand(self.event, self.run(self.entry, stdin, self.session.project)))

    def passes_over(self, event: Any) -> str:
        """Why the script is not started; empty if it is."""
        if self.event in (BEFORE, AFTER) and not selects(self.entry.get("matcher"), event.tool_use["name"]):
            return f"Its matcher {self.entry['matcher']} does not select {event.tool_use['name']}."
        if self.event in (BEFORE, AFTER) and (event.cancel_tool if self.event == BEFORE else event.cancel_message):
            return "The call was cancelled before its turn."
        if self.event == PROMPT and (self.session.resumed or not event.messages):
            return "This invocation resumes a turn, and has no prompt of the user's."
        if self.event == STOP and (event.result is None or event.result.stop_reason != "end_turn"):
            return "The invocation did not end with the model's answer."
        return ""

    def payload(self, event: Any) -> dict[str, Any]:
        if self.event == START:
            return {}
        if self.event == PROMPT:
            return {"prompt": _text(event.messages[-1])}
        if self.event == STOP:
            return {"stop_hook_active": self.session.resumed, "last_assistant_message": _text(event.result.message)}
        use = event.tool_use
        call = {"tool_name": use["name"], "tool_input": use["input"], "tool_use_id": use["toolUseId"]}
        if self.event == BEFORE:
            return call
        return call | {"tool_response": _text(event.result), "status": event.result["status"]}

    def apply(self, event: Any, said: Said) -> None:
        refusal = said.reason if said.decision == "block" else ""
        if self.event == BEFORE:
            name = json.dumps(self.entry)
            if said.decision == "ask" and event.interrupt(name, reason=said.reason) != "allow":
                refusal = "The user refused this call."
            if refusal:
                event.cancel_tool = refusal
            elif said.input is not None:
                event.tool_use = event.tool_use | {"input": said.input}
        elif self.event == AFTER:
            added = [{"text": text} for text in (refusal, said.context) if text]
            event.result = event.result | {"content": [*event.result["content"], *added]}
        elif self.event == STOP and refusal:
            event.resume = refusal
        elif self.event == PROMPT and refusal:
            event.cancel = refusal
        elif self.event == PROMPT and said.context:
            event.messages[-1]["content"].append({"text": said.context})
        elif said.context:
            event.agent.system_prompt = "\n\n".join(filter(None, [event.agent.system_prompt, said.context]))


def build_provider(name: str, project: Path, modules: dict[Path, dict[str, Any]]) -> Any:
    """The provider that `FILE:Class` names. Each file is loaded once, into `modules`."""
    file, _, maker = name.rpartition(":")
    path = (project / file).resolve()
    if path not in modules:
        modules[path] = runpy.run_path(str(path))
    return modules[path][maker]()


class ScriptHooks:
    """A provider of everything in the project's hook settings. The project is this file's folder."""

    def register_hooks(self, registry: Any, **_: Any) -> None:
        session = Session(Path(__file__).resolve().parent)
        settings = json.loads((session.project / SETTINGS).read_text("utf-8-sig"))
        modules: dict[Path, dict[str, Any]] = {}
        for entry in [*({"provider": name} for name in settings.get("providers", [])), *settings.get("hooks", [])]:
            named = entry.get("provider")
            registry.add_hook(build_provider(named, session.project, modules) if named else Script(entry, session))


def _text(message: dict[str, Any]) -> str:
    return "\n".join(block["text"] for block in message["content"] if "text" in block)
