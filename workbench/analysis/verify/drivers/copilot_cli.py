"""Copilot CLI, offline, against scripted Chat Completions: over ACP, headless or in a terminal."""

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
from .terminal import ENTER, ESCAPE, Terminal

MODEL = "claude-sonnet-4.5"
COMMAND_SECONDS = 5.0
_DEFAULTS = {"mode": "acp", "allow_all": True, "trust_project": True}
_SWITCHES = (
    "allow_all",
    "allow_all_tools",
    "allow_all_paths",
    "allow_all_urls",
    "disallow_temp_dir",
)
_LISTS = ("allow_tool", "deny_tool", "allow_url", "deny_url", "add_dir")
_INVALID_INPUT = re.compile(
    r"Tool '.*' does not exist|\"\w+\": |Multiple validation errors"
    r"|Parent directory does not exist|Path .*already exists"  # `create` fails before it asks
)
_REFUSED_BY_THE_TOOL = ("Command blocked: ", "Command not executed. ")

# The progress bar (OSC 9;4) shows when a turn ends. Only some terminals are sent one.
_HAS_PROGRESS_BAR = {"TERM_PROGRAM": "ghostty"}
_TURN_ENDS = re.compile(r"\x1b\]9;4;0;")
_IDLE_SECONDS = 5.0
"""A spinner turns while it works. So a still screen ends a turn too, if the bar is switched off."""
_DRAWN_SECONDS = 0.1
_LOST_KEY_SECONDS = 2.0
_CLEAR_LINE = "\x15"
_TRUST_QUESTION = "remember this folder for future sessions"


def run(playback: Playback) -> None:
    options = _DEFAULTS | playback.options
    variables = _prepare(playback, options)
    flags = ["--no-auto-update", *_permission_flags(options)]
    # Under `verify` a command that was allowed may still run, or have deleted the log.
    leaves_early = playback.job.model_calls is not None
    if options["mode"] == "prompt":
        [prompt] = playback.prompts()
        playback.start([*flags, "--prompt", prompt], variables).finish()
    elif options["mode"] == "interactive":
        terminal = _sit_at_terminal(playback, flags, variables)
        if not leaves_early:
            _leave(terminal)
    else:
        process = playback.start([*flags, "--acp"], variables)
        _converse(playback, process)
        if leaves_early:
            return
        process.finish()
    _read_results(playback)


def _installed_plugins(state: Path) -> Json:
    """The one part of an existing config.json that bears on hooks."""
    try:
        return {"installedPlugins": json.loads(state.read_bytes())["installedPlugins"]}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _prepare(playback: Playback, options: Json) -> dict[str, str]:
    """Start the model, and give the folder its trust. Returns the variables that lead to it."""
    model_url = playback.serve(partial(_model, playback))
    if options["trust_project"]:
        state = playback.user_folder("COPILOT_HOME", ".copilot") / "config.json"
        config = {"trustedFolders": [playback.scenario["project"]]}
        write_file(state, json.dumps(config | _installed_plugins(state)))
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": model_url + "/v1",
        "COPILOT_PROVIDER_API_KEY": NO_KEY,
        "COPILOT_MODEL": MODEL,
    }
    if playback.job.stub_shell:
        # No stub is possible: the CLI starts /bin/bash by its path, and takes BASH_ENV away.
        threading.Thread(target=_end_slow_commands, daemon=True).start()
    return variables


def _permission_flags(options: Json) -> list[str]:
    """Each of these options is the flag of the same name."""
    flags = [f"--{name.replace('_', '-')}" for name in _SWITCHES if options.get(name)]
    for name in _LISTS:
        flags += [f"--{name.replace('_', '-')}={value}" for value in options.get(name) or ()]
    return flags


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


def _sit_at_terminal(playback: Playback, flags: list[str], variables: dict[str, str]) -> Terminal:
    """Play a person who types the prompts and answers the questions."""
    prompts = playback.prompts()
    arguments = [*flags, f"--interactive={next(prompts)}"]
    terminal = Terminal(playback, arguments, variables | _HAS_PROGRESS_BAR)
    _see_turn_through(playback, terminal)
    for prompt in prompts:
        _submit(terminal, prompt)
        _see_turn_through(playback, terminal)
    return terminal


def _submit(terminal: Terminal, text: str) -> None:
    terminal.press(_CLEAR_LINE)
    terminal.paste(text)
    while terminal.quiet_seconds < (_DRAWN_SECONDS if terminal.output else _LOST_KEY_SECONDS):
        terminal.watch()
    terminal.press(ENTER)


def _leave(terminal: Terminal) -> None:
    """Type /exit until the session ends, since a busy terminal loses keys."""
    with suppress(ProtocolError, OSError):  # each means that it has ended
        while True:
            _submit(terminal, "/exit")
            while terminal.quiet_seconds < _IDLE_SECONDS:
                terminal.watch()
    terminal.finish()


def _see_turn_through(playback: Playback, terminal: Terminal) -> None:
    answered = None
    while not _TURN_ENDS.search(terminal.output):
        terminal.watch()
        if terminal.quiet_seconds < _DRAWN_SECONDS:
            continue
        question = _open_question(playback)
        if question is None:
            if _TRUST_QUESTION in terminal.text:
                raise ProtocolError("a terminal session does not start in an untrusted folder")
            if terminal.output and terminal.quiet_seconds > _IDLE_SECONDS:
                return
            continue
        # The log has a question before the screen does, and a key that comes too early is lost.
        is_shown = question != answered and "Yes" in terminal.text
        if is_shown or terminal.quiet_seconds > _LOST_KEY_SECONDS:
            _answer(playback, terminal, question["permissionRequest"]["toolCallId"])
            answered = question


def _answer(playback: Playback, terminal: Terminal, call: str) -> None:
    if playback.allows(call):
        terminal.press("1")  # "Yes", for this once
    else:
        playback.result(call).outcome = "blocked"  # the log gets no result for it
        terminal.press(ESCAPE)


def _open_question(playback: Playback) -> Json | None:
    """The oldest request for permission that has no answer yet."""
    requests = {}
    for event in _logged(playback):
        if event["type"] == "permission.requested":
            requests[event["data"]["requestId"]] = event["data"]
        elif event["type"] == "permission.completed":
            requests.pop(event["data"]["requestId"], None)
    return next(iter(requests.values()), None)


def _logged(playback: Playback) -> list[Json]:
    """The events in the log that the CLI keeps of its session."""
    logs = playback.user_folder("COPILOT_HOME", ".copilot").glob("session-state/*/events.jsonl")
    log = max(logs, key=os.path.getmtime, default=None)  # a user's home has earlier sessions too
    lines = log.read_bytes().split(b"\n") if log else []
    return [json.loads(line) for line in lines[:-1]]  # the last is still being written


def _read_results(playback: Playback) -> None:
    """Note each call's result."""
    events = _logged(playback)
    for event in events:
        data = event["data"]
        if event["type"] == "tool.execution_complete" and data["toolCallId"] in playback.steps:
            _note_result(playback, data["toolCallId"], data.get("error", {}), data)
    if not any(event["type"] == "session.start" for event in events):
        for call in playback.steps:  # only a command that ran can have deleted the log
            playback.result(call).outcome = "ran"


def _note_result(playback: Playback, call: str, error: Json, whole: Json) -> None:
    result = playback.result(call)
    if error.get("message", "").startswith(_REFUSED_BY_THE_TOOL):
        result.outcome = "blocked"
        result.cause = "default"
    elif error.get("code") not in ("denied", "rejected"):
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
