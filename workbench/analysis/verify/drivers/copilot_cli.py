"""Copilot CLI, offline, against scripted Chat Completions: as an ACP server, or with `--prompt`."""

import json
import os
import re
import signal
import threading
import time
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from .script import (
    NO_KEY,
    Json,
    Playback,
    Process,
    ProtocolError,
    declares,
    hidden_outcome,
    write_file,
)
from .server import Reply, json_reply

MODEL = "claude-sonnet-4.5"
COMMAND_SECONDS = 5.0
_DEFAULTS = {"mode": "acp", "allow_all": True, "trust_project": True}
_INVALID_INPUT = re.compile(r"Tool '.*' does not exist|\"\w+\": |Multiple validation errors")


def run(playback: Playback) -> None:
    options = _DEFAULTS | playback.options
    model_url = playback.serve(partial(_model, playback))
    if options["mode"] == "prompt":
        [prompt] = playback.prompts()
        process = _launch(playback, options, model_url, ["--prompt", prompt])
    else:
        process = _launch(playback, options, model_url, ["--acp"])
        _converse(playback, process)
        if playback.job.model_calls is not None:
            return  # a command that was allowed may still run, or have deleted the log
    process.finish()
    _read_results(playback)


def _installed_plugins(state: Path) -> Json:
    """The one part of an existing config.json that bears on hooks."""
    try:
        return {"installedPlugins": json.loads(state.read_bytes())["installedPlugins"]}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _launch(playback: Playback, options: Json, model_url: str, flags: list[str]) -> Process:
    if options["trust_project"]:
        state = playback.user_folder("COPILOT_HOME", ".copilot") / "config.json"
        config = {"trustedFolders": [playback.scenario["project"]]}
        write_file(state, json.dumps(config | _installed_plugins(state)))
    arguments = ["--no-auto-update", *flags]
    if options["allow_all"]:
        arguments.append("--allow-all")
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": model_url + "/v1",
        "COPILOT_PROVIDER_API_KEY": NO_KEY,
        "COPILOT_MODEL": MODEL,
    }
    if playback.job.stub_shell:
        # No stub is possible: the CLI starts /bin/bash by its path, and takes BASH_ENV away.
        threading.Thread(target=_end_slow_commands, daemon=True).start()
    return playback.start(arguments, variables)


def _end_slow_commands() -> None:
    """The time limit for allowed commands. /proc shows only this sandbox's processes."""
    deadline = None
    while True:
        commands = []
        for file in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                environment = file.read_bytes()
                # Commands get the session's id, and only hooks the project's folder.
                is_hook = b"COPILOT_PROJECT_DIR=" in environment
                if b"COPILOT_AGENT_SESSION_ID=" in environment and not is_hook:
                    commands.append(int(file.parent.name))
        if not commands:
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + COMMAND_SECONDS
        elif time.monotonic() > deadline:
            for pid in commands:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
        time.sleep(0.25)


def _converse(playback: Playback, process: Process) -> None:
    """Play the user's side of the Agent Client Protocol."""
    call = partial(_call, playback, process)
    call("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
    session = call("session/new", {"cwd": playback.scenario["project"], "mcpServers": []})
    for prompt in playback.prompts():
        content = [{"type": "text", "text": prompt}]
        call("session/prompt", {"sessionId": session["sessionId"], "prompt": content})


def _call(playback: Playback, process: Process, method: str, params: Json) -> Any:
    """Send a request, and serve the runtime until the reply."""
    process.send({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
    for message in process.messages():
        if "error" in message and not playback.out_of_calls:
            raise ProtocolError(f"it refused {method}: {message['error']}")
        if message.get("id") == method:
            return message.get("result")
        update = message.get("params", {}).get("update", {})
        if (
            update.get("status") in ("completed", "failed")
            and update["toolCallId"] in playback.steps
        ):
            error = update.get("rawOutput", {}) if update["status"] == "failed" else {}
            _note_result(playback, update["toolCallId"], error, update)
        elif message["method"] == "session/request_permission":
            allowed = playback.allows(message["params"]["toolCall"]["toolCallId"])
            answer = {"outcome": "selected", "optionId": "allow_once" if allowed else "reject_once"}
            process.send({"jsonrpc": "2.0", "id": message["id"], "result": {"outcome": answer}})
    return None


def _read_results(playback: Playback) -> None:
    """Note each call's result, from the log that the CLI keeps of its session."""
    logs = playback.user_folder("COPILOT_HOME", ".copilot").glob("session-state/*/events.jsonl")
    log = max(logs, key=os.path.getmtime)  # a user's home has earlier sessions too
    events = [json.loads(line) for line in log.read_bytes().splitlines()]
    results = {
        event["data"]["toolCallId"]: event["data"]
        for event in events
        if event["type"] == "tool.execution_complete"
    }
    for call in playback.steps:
        _note_result(playback, call, results[call].get("error", {}), results[call])


def _note_result(playback: Playback, call: str, error: Json, whole: Json) -> None:
    result = playback.result(call)
    if error.get("code") not in ("denied", "rejected"):
        result.outcome = "failed" if declares(playback.steps[call], whole) else "ran"
        if _INVALID_INPUT.match(error.get("message", "")):
            result.cause = "input"
    elif error["message"].startswith("Tool result blocked"):
        result.outcome = hidden_outcome(playback.steps[call])  # a postToolUse hook rejected it
    else:
        result.outcome = "blocked"


def _model(playback: Playback, path: str, body: bytes) -> Reply:
    if not path.endswith("/chat/completions"):
        return json_reply({}, 404)
    request = json.loads(body)
    if not request.get("tools"):  # the CLI's own helper prompts
        return _encode({"content": "untitled"}, request)
    reply = playback.next_reply(request["messages"], lambda sent: sent["role"] == "assistant")
    if "say" in reply:
        return _encode({"content": reply["say"]}, request)
    steps = enumerate(reply.get("batch", [reply]))
    calls = [_tool_call(playback, index, step) for index, step in steps]
    return _encode({"tool_calls": calls}, request)


def _tool_call(playback: Playback, index: int, step: Json) -> Json:
    function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
    call = playback.call_id(step, "call_")
    return {"index": index, "id": call, "type": "function", "function": function}


def _encode(message: Json, request: Json) -> Reply:
    choice: Json = {"index": 0}
    choice["finish_reason"] = "tool_calls" if "tool_calls" in message else "stop"
    choice["delta" if request.get("stream") else "message"] = {"role": "assistant"} | message
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    body = {"id": uuid.uuid4().hex, "model": MODEL, "choices": [choice], "usage": usage}
    if request.get("stream"):
        return 200, "text/event-stream", f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n".encode()
    return json_reply(body)
