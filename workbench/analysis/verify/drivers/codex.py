"""Codex CLI, driven over its app-server protocol against a scripted Responses API."""

import json
import re
import sys
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .script import NO_KEY, Json, Playback, Process, ProtocolError, early_exit, tool_steps
from .server import Reply, event_stream, json_reply

MODEL = "gpt-5.5"
# A terminal session leaves all of these to the settings.
_SCENARIO_DEFAULTS = {
    "approval_policy": "never",
    "sandbox_mode": "danger-full-access",
    "trust_project": True,
    "trust_hooks": True,
}
_MCP_TOOL = r"(mcp__(.+?))__(.+)"
# In a tool's output: the permission stage refused the call; or the sandbox made the command fail.
_REFUSED = r"Rejected\(|patch rejected: |; reject command|but approval policy is never"
_FAILED = r"Process exited with code [1-9]"
_IS_SHELL_TOOL = '[ -n "${CODEX_CI-}" ]'  # hooks do not get this variable


def run(playback: Playback) -> None:
    given = {name: value for name, value in playback.options.items() if value is not None}
    options = given if playback.scenario.get("terminal") else _SCENARIO_DEFAULTS | given
    if "profile" in options:
        raise ProtocolError("its app server takes no profile")
    process = _launch(playback, options, playback.serve(partial(_model, playback)))
    call = partial(_call, playback, process)
    call("initialize", {"clientInfo": {"name": "hook-workbench", "version": "1"}})
    process.send({"method": "initialized"})
    config = {"bypass_hook_trust": options.get("trust_hooks", False)}
    if playback.job.stub_shell:
        config |= _stub_servers(playback, call)
    thread = {
        "model": MODEL,
        "cwd": playback.scenario["project"],
        "sandbox": options.get("sandbox_mode"),
        "approvalPolicy": options.get("approval_policy"),
        "config": config,
    }
    thread_id = call("thread/start", thread)["thread"]["id"]
    for prompt in playback.prompts():
        turn = {"threadId": thread_id, "input": [{"type": "text", "text": prompt}]}
        call("turn/start", turn, until="turn/completed")
    if playback.job.model_calls is None:
        process.finish()


def _launch(playback: Playback, options: Json, model_url: str) -> Process:
    provider = f'{{name="scripted", base_url="{model_url}/v1", env_key="DUMMY_KEY"}}'
    settings = {
        "model_provider": '"scripted"',
        "model_providers.scripted": provider,
        "analytics.enabled": "false",
        "check_for_update_on_startup": "false",
        "features.plugins": "false",  # no plugin catalogue to fetch
        "features.memories": "false",  # they would call the scripted model in the background
    }
    if "trust_project" in options:
        settings["projects"] = _trust_table(playback, options["trust_project"])
    if playback.job.stub_shell:
        # The user's policy for variables could drop an inherited one. And in Codex's sandbox, a
        # first-level bash takes itself for a remote shell, which does not read BASH_ENV.
        settings["shell_environment_policy.set.BASH_ENV"] = json.dumps(early_exit(_IS_SHELL_TOOL))
        settings["shell_environment_policy.set.SHLVL"] = '"2"'
    arguments = ["app-server"]
    for key, value in settings.items():
        arguments += ["--config", f"{key}={value}"]
    return playback.start(arguments, {"DUMMY_KEY": NO_KEY})


def _trust_table(playback: Playback, trusted: bool) -> str:
    """In a terminal the user's answer is for the whole repository, from any subfolder."""
    project = Path(playback.scenario["project"])
    folders = [project, *project.parents] if playback.scenario.get("terminal") else [project]
    level = '{trust_level="trusted"}' if trusted else '{trust_level="untrusted"}'
    entries = [f"{json.dumps(str(folder), ensure_ascii=False)}={level}" for folder in folders]
    return f"{{{','.join(entries)}}}"


def _stub_servers(playback: Playback, call: Callable[[str, Json], Any]) -> Json:
    """Settings that put a stub in the place of each MCP server whose tools are called."""
    tools: dict[str, list[str]] = {}
    for step in tool_steps(playback.scenario["steps"]):
        if found := re.fullmatch(_MCP_TOOL, step["tool"]):
            tools.setdefault(found[2], []).append(found[3])
    if not tools:
        return {}
    settings = call("config/read", {"cwd": playback.scenario["project"]})["config"]
    configured = settings.get("mcp_servers") or {}
    names = {re.sub(r"\W", "_", name, flags=re.ASCII): name for name in configured}
    stubs: Json = {}
    for server, called in tools.items():
        name = names.get(server, server)
        if "url" not in configured.get(name, {}):  # that one is out of reach, so it has no tools
            arguments = ["-I", "-S", str(Path(__file__).with_name("mcp_stub.py")), *set(called)]
            stubs[name] = {"command": sys.executable, "args": arguments}
    return {"mcp_servers": stubs}


def _call(
    playback: Playback, process: Process, method: str, params: Json, until: str | None = None
) -> Any:
    """Send a request and serve the runtime until the reply, or the notification `until`."""
    process.send({"id": method, "method": method, "params": params})
    mcp_call = ""
    for message in process.messages():
        kind = message.get("method", "")
        details = message.get("params", {})
        if "error" in message:
            raise ProtocolError(f"it refused {method}: {message['error']}")
        if kind.endswith("/requestApproval"):
            decision = "accept" if playback.allows(details["itemId"]) else "decline"
            process.send({"id": message["id"], "result": {"decision": decision}})
        elif kind == "item/started" and details["item"]["type"] == "mcpToolCall":
            mcp_call = details["item"]["id"]
        elif kind == "mcpServer/elicitation/request":  # it does not name the call
            action = "accept" if playback.allows(mcp_call) else "decline"
            process.send({"id": message["id"], "result": {"action": action, "content": {}}})
        elif kind == "item/completed" and details["item"]["id"] in playback.steps:
            _note_result(playback, details["item"])
        elif kind == "hook/completed" and details["run"]["status"] == "blocked":
            _note_block(playback, details["run"])
        elif kind == until or (not until and message.get("id") == method):
            return message.get("result")
    return None


def _note_result(playback: Playback, item: Json) -> None:
    result = playback.result(item["id"])
    _note_valid(playback, item["id"])
    is_declined = result.asked and playback.steps[item["id"]].get("answer") != "allow"
    if item.get("status") == "completed":
        result.outcome = "ran"
    elif item.get("status") == "failed":  # so is an MCP call that was refused
        is_refused = is_declined or result.cause or re.search(_REFUSED, str(item.get("error")))
        result.outcome = "blocked" if is_refused else "failed"


def _note_output(playback: Playback, call: str, output: str) -> None:
    """Codex reports no item for some calls. What it tells the model shows what became of them."""
    result = playback.result(call)
    if result.cause != "input":
        return
    if re.search(_FAILED, output):
        result.outcome, result.cause = "failed", ""
    elif re.search(_REFUSED, output):
        result.cause = ""


def _note_block(playback: Playback, hook_run: Json) -> None:
    playback.shown += [entry["text"] for entry in hook_run.get("entries", [])]
    for call in playback.steps:
        if hook_run["id"].endswith(call):
            playback.result(call).cause = "policy"


def _note_valid(playback: Playback, call: str) -> None:
    result = playback.result(call)
    if result.cause == "input":
        result.cause = ""


def _model(playback: Playback, path: str, body: bytes) -> Reply:
    if not path.endswith("/responses"):
        return json_reply({}, 404)
    request = json.loads(body)
    for item in request["input"]:
        if item.get("type", "").endswith("_call_output"):
            _note_output(playback, item["call_id"], str(item["output"]))
    reply = playback.next_reply(request["input"], _is_own, request.get("instructions"))
    if "say" in reply:
        content = [{"type": "output_text", "text": reply["say"]}]
        items = [{"type": "message", "role": "assistant", "content": content}]
    else:
        items = [_tool_call(playback, step) for step in reply.get("batch", [reply])]
    response = {"id": "resp_" + uuid.uuid4().hex}
    events: list[Json] = [{"type": "response.created", "response": response}]
    events += [{"type": "response.output_item.done", "item": item} for item in items]
    events += [{"type": "response.completed", "response": response}]
    return event_stream(events)


def _tool_call(playback: Playback, step: Json) -> Json:
    call = {"call_id": playback.call_id(step, "call_"), "name": step["tool"]}
    # Codex reports nothing on a call that it refuses, so that is assumed until it does report.
    result = playback.result(call["call_id"])
    result.outcome, result.cause = "blocked", "input"
    if step["tool"] == "apply_patch":  # a free-form tool: the model sends the bare patch
        return call | {"type": "custom_tool_call", "input": step["input"].get("command", "")}
    if found := re.fullmatch(_MCP_TOOL, step["tool"]):
        call |= {"namespace": found[1], "name": found[3]}
    return call | {"type": "function_call", "arguments": json.dumps(step["input"])}


def _is_own(item: Json) -> bool:
    return bool(item.get("role") == "assistant" or item.get("type", "").endswith("_call"))
