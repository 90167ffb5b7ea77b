"""Codex CLI, driven over its app-server protocol against a scripted Responses API."""

import json
import uuid
from functools import partial
from typing import Any

from .script import NO_KEY, Json, Playback, Process, ProtocolError, ToolResult, early_exit
from .server import Reply, event_stream, json_reply

MODEL = "gpt-5.5"
_DEFAULTS = {"approval_policy": "never", "trust_project": True, "trust_hooks": True}
_IS_SHELL_TOOL = '[ -n "${CODEX_CI-}" ]'  # hooks do not get this variable


def run(playback: Playback) -> None:
    options = _DEFAULTS | playback.options
    process = _launch(playback, options, playback.serve(partial(_model, playback)))
    call = partial(_call, playback, process)
    call("initialize", {"clientInfo": {"name": "hook-workbench", "version": "1"}})
    process.send({"method": "initialized"})
    thread = {
        "model": MODEL,
        "cwd": playback.scenario["project"],
        "sandbox": "danger-full-access",  # its own sandbox cannot start inside ours
        "approvalPolicy": options["approval_policy"],
        "config": {"bypass_hook_trust": options["trust_hooks"]},
    }
    thread_id = call("thread/start", thread)["thread"]["id"]
    for prompt in playback.prompts():
        turn = {"threadId": thread_id, "input": [{"type": "text", "text": prompt}]}
        call("turn/start", turn, until="turn/completed")
    if playback.job.model_calls is None:
        process.finish()


def _launch(playback: Playback, options: Json, model_url: str) -> Process:
    trust = "trusted" if options["trust_project"] else "untrusted"
    project = json.dumps(playback.scenario["project"], ensure_ascii=False)
    provider = f'{{name="scripted", base_url="{model_url}/v1", env_key="DUMMY_KEY"}}'
    settings = {
        "model_provider": '"scripted"',
        "model_providers.scripted": provider,
        "projects": f'{{{project}={{trust_level="{trust}"}}}}',
        "analytics.enabled": "false",
        "check_for_update_on_startup": "false",
        "features.plugins": "false",  # no plugin catalogue to fetch
    }
    arguments = ["app-server"]
    for key, value in settings.items():
        arguments += ["--config", f"{key}={value}"]
    variables = {"DUMMY_KEY": NO_KEY}
    if playback.job.stub_shell:
        variables["BASH_ENV"] = early_exit(_IS_SHELL_TOOL)
    return playback.start(arguments, variables)


def _call(
    playback: Playback, process: Process, method: str, params: Json, until: str | None = None
) -> Any:
    """Send a request and serve the runtime until the reply, or the notification `until`."""
    process.send({"id": method, "method": method, "params": params})
    for message in process.messages():
        kind = message.get("method", "")
        details = message.get("params", {})
        if "error" in message:
            raise ProtocolError(f"it refused {method}: {message['error']}")
        if kind.endswith("/requestApproval"):
            decision = "accept" if playback.allows(details["itemId"]) else "decline"
            process.send({"id": message["id"], "result": {"decision": decision}})
        elif kind == "item/completed" and details["item"]["id"] in playback.steps:
            _note_result(playback, details["item"])
        elif kind == "hook/completed" and details["run"]["status"] == "blocked":
            _note_block(playback, details["run"])
        elif kind == until or (not until and message.get("id") == method):
            return message.get("result")
    return None


def _note_result(playback: Playback, item: Json) -> None:
    result = playback.result(item["id"])
    _note_valid(result)
    if item.get("status") == "completed":
        result.outcome = "ran"
    elif item.get("status") == "failed":
        result.outcome = "failed"


def _note_block(playback: Playback, hook_run: Json) -> None:
    playback.shown += [entry["text"] for entry in hook_run.get("entries", [])]
    for call in playback.steps:
        if hook_run["id"].endswith(call):
            playback.result(call).cause = "policy"


def _note_valid(result: ToolResult) -> None:
    if result.cause == "input":
        result.cause = ""


def _model(playback: Playback, path: str, body: bytes) -> Reply:
    if not path.endswith("/responses"):
        return json_reply({}, 404)
    request = json.loads(body)
    for item in request["input"]:
        if item.get("type", "").endswith("_call_output") and "Rejected(" in str(item["output"]):
            _note_valid(playback.result(item["call_id"]))  # its command policy forbade it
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
    return call | {"type": "function_call", "arguments": json.dumps(step["input"])}


def _is_own(item: Json) -> bool:
    return bool(item.get("role") == "assistant" or item.get("type", "").endswith("_call"))
