"""Gemini CLI against a scripted Gemini API: headless, in a terminal, or under an editor (ACP)."""

import json
import re
import sys
import time
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from .gemini_terminal import TITLE_SETTINGS, GeminiTerminal
from .script import (
    NO_KEY,
    Json,
    Playback,
    Process,
    ProtocolError,
    declares,
    early_exit,
    hidden_outcome,
    tool_steps,
    write_file,
)
from .server import Reply, json_reply

MODEL = "gemini-2.5-pro"
_DEFAULTS: Json = {"mode": "prompt", "approval_mode": "yolo", "trust_project": True}
_IN_A_TERMINAL: Json = {"mode": "interactive", "approval_mode": None, "trust_project": None}
_SYSTEM = Path("/etc/gemini-cli/settings.json")
_SYSTEM_DEFAULTS = _SYSTEM.with_name("system-defaults.json")
_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
_STRING_OR_COMMENT = r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'
_SERVER_POLICY = ("trust", "includeTools", "excludeTools")
_END_SECONDS = 3.0  # for the hooks of SessionEnd
_IS_SHELL_TOOL = '[ -n "${GEMINI_CLI-}" ] && [ -z "${GEMINI_PROJECT_DIR-}" ]'

# How an error begins, if the call was refused by a hook, a rule or the user.
_DENIAL = r"Tool execution|Agent execution stopped|\[Operation Cancelled|.* was canceled"
_DENIAL += r"|File path .* is ignored"
_NO_SUCH_TOOL = r'Tool "[^"]*" not found'
_USER_SAID_NO = "User denied execution."


def run(playback: Playback) -> None:
    options = (
        _IN_A_TERMINAL if playback.scenario.get("terminal") else _DEFAULTS
    ) | playback.options
    arguments = ["--model", MODEL]
    if options["approval_mode"] is not None:
        arguments += ["--approval-mode", str(options["approval_mode"])]
    variables = {
        "GOOGLE_GEMINI_BASE_URL": playback.serve(partial(_model, playback)),
        "GEMINI_API_KEY": NO_KEY,
        "GEMINI_CLI_NO_RELAUNCH": "true",  # or it starts twice, to give itself more memory
    }
    if options["trust_project"] is not None:
        variables["GEMINI_CLI_TRUST_WORKSPACE"] = json.dumps(options["trust_project"])
    if playback.job.stub_shell:
        variables["BASH_ENV"] = early_exit(_IS_SHELL_TOOL)
    _add_settings(_SYSTEM_DEFAULTS, _SETTINGS)
    _add_settings(_SYSTEM, {"ui": TITLE_SETTINGS, "mcpServers": _stub_servers(playback)})

    play = {"prompt": _play_headless, "interactive": _play_terminal, "acp": _play_acp}
    play[options["mode"]](playback, arguments, variables)


# Settings


def _read_settings(path: Path) -> Json:
    if not path.exists():
        return {}
    settings: Json = json.loads(re.sub(_STRING_OR_COMMENT, r"\1", path.read_text("utf-8")))
    return settings


def _add_settings(path: Path, sections: dict[str, Any]) -> None:
    with suppress(ValueError):  # the runtime will say what is wrong with the file
        settings = _read_settings(path)
        for section, values in sections.items():
            settings.setdefault(section, {}).update(values)
        write_file(path, json.dumps(settings))


def _stub_servers(playback: Playback) -> Json:
    """A stub for each MCP server whose tool is called. It keeps what bears on permissions."""
    folders = (playback.scenario["home"], playback.scenario["project"])
    declared: Json = {}
    for path in (
        _SYSTEM_DEFAULTS,
        *(Path(each, ".gemini/settings.json") for each in folders),
        _SYSTEM,
    ):
        with suppress(ValueError, TypeError, AttributeError):
            declared |= _read_settings(path).get("mcpServers", {})

    # The system's settings may name only scripts that root owns, so the stub is an argument.
    python = Path(sys.executable)
    source = Path(__file__).with_name("mcp_stub.py").read_text("utf-8")
    servers: Json = {}
    for tool in dict.fromkeys(step["tool"] for step in tool_steps(playback.scenario["steps"])):
        if not tool.startswith("mcp_"):
            continue
        rest = tool.removeprefix("mcp_")
        name = next((name for name in declared if rest.startswith(f"{name}_")), rest.split("_")[0])
        stub = {"command": python.name, "args": ["-c", source], "env": {"PATH": str(python.parent)}}
        policy = {
            key: value for key, value in declared.get(name, {}).items() if key in _SERVER_POLICY
        }
        servers.setdefault(name, stub | policy)["args"].append(rest.removeprefix(f"{name}_"))
    return servers


# Headless: one prompt, and no user to ask


def _play_headless(playback: Playback, arguments: list[str], variables: dict[str, str]) -> None:
    [prompt] = playback.prompts()
    arguments = [f"--prompt={prompt}", "--output-format", "stream-json", *arguments]
    process = playback.start(arguments, variables)
    process.close_input()
    for event in process.messages():
        if event["type"] == "tool_result":
            error = event["error"]["message"] if event["status"] != "success" else None
            _note_result(playback, event["tool_id"], error, event.get("output"))
        elif event["type"] == "error":
            playback.shown.append(event.get("message", ""))
        elif event["type"] == "result":
            break
    if playback.job.model_calls is None:
        process.finish()


# In a terminal


def _play_terminal(playback: Playback, arguments: list[str], variables: dict[str, str]) -> None:
    session = str(uuid.uuid4())
    terminal = None
    for prompt in playback.prompts():
        if terminal is None:
            arguments = [f"--prompt-interactive={prompt}", "--session-id", session, *arguments]
            terminal = GeminiTerminal(playback, arguments, variables)
        else:
            terminal.submit(prompt)
        terminal.follow_turn(prompt, partial(_allows, playback))
    if terminal and playback.job.model_calls is None:
        terminal.quit()
    _read_transcript(playback, session)


def _allows(playback: Playback) -> bool:
    """The user's answer to a question about the model's last reply."""
    call, step = list(playback.steps.items())[-1]
    batches = [each["batch"] for each in playback.scenario["steps"] if "batch" in each]
    batch = next((calls for calls in batches if any(step is each for each in calls)), None)
    if batch is None:
        return playback.allows(call)
    if any(each.get("answer") == "allow" for each in batch):
        raise ProtocolError("its screen does not say which call of a batch it asks about")
    return False  # the transcript will name the call that was refused


def _read_transcript(playback: Playback, session: str) -> None:
    """Note each call's result. A call is written again whenever its state changes."""
    state = playback.user_folder("GEMINI_CLI_HOME", ".") / ".gemini"
    calls: Json = {}
    for transcript in state.glob(f"tmp/*/chats/*{session[:8]}.jsonl"):
        for line in transcript.read_bytes().splitlines():
            calls |= {call["id"]: call for call in json.loads(line).get("toolCalls", [])}
    for call_id, call in calls.items():
        if not call.get("result"):
            continue
        error = call["result"][0]["functionResponse"]["response"].get("error")
        _note_result(playback, call_id, error, call.get("resultDisplay"))
        if _USER_SAID_NO in (error or ""):
            playback.result(_step_id(call_id)).asked = True


# Under an editor


def _play_acp(playback: Playback, arguments: list[str], variables: dict[str, str]) -> None:
    process = playback.start(["--acp", *arguments], variables)
    request = partial(_request, playback, process)
    request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
    session = request("session/new", {"cwd": playback.scenario["project"], "mcpServers": []})
    for prompt in playback.prompts():
        content = [{"type": "text", "text": prompt}]
        request("session/prompt", {"sessionId": session["sessionId"], "prompt": content})
    if playback.job.model_calls is not None:
        return
    if any(step["tool"].startswith("mcp_") for step in tool_steps(playback.scenario["steps"])):
        # Here it never stops the session's MCP servers, and so it never ends by itself.
        process.close_input()
        time.sleep(_END_SECONDS)
    else:
        process.finish()


def _request(playback: Playback, process: Process, method: str, params: Json) -> Any:
    """Send a request, and play the user until the reply."""
    process.send({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
    started = []  # the calls whose tool got to run
    for message in process.messages():
        update = message.get("params", {}).get("update", {})
        if update.get("status") == "in_progress":
            started.append(_step_id(update["toolCallId"]))
        if "error" in message and not playback.out_of_calls:
            raise ProtocolError(f"it refused {method}: {message['error']}")
        if message.get("id") == method:
            for call in started:  # to the model, a tool's own error looks like a refusal
                if (result := playback.result(call)).cause == "input":
                    result.outcome, result.cause = hidden_outcome(playback.steps[call]), ""
            return message.get("result")
        if message.get("method") == "session/request_permission":
            call = _step_id(message["params"]["toolCall"]["toolCallId"])
            allowed = playback.allows(call)
            started += [call] if allowed else []
            answer = {"outcome": "selected", "optionId": "proceed_once" if allowed else "cancel"}
            process.send({"jsonrpc": "2.0", "id": message["id"], "result": {"outcome": answer}})
    return None


# Results


def _step_id(call_id: str) -> str:
    """Gemini CLI puts the tool's name in front of the id that the model gave."""
    return call_id.rpartition("__")[2]


def _note_result(playback: Playback, call_id: str, error: str | None, shown: object) -> None:
    """`error` is what the model gets of a call that failed, and `shown` what the user gets."""
    call = _step_id(call_id)
    result = playback.result(call)
    if declares(playback.steps[call], [error, shown]):
        result.outcome = "failed"
    elif error is None:
        result.outcome = "ran"
    elif shown != error and not error.startswith("[Operation Cancelled]"):
        # The tool ran. It failed by itself, or an AfterTool hook rejected its result.
        result.outcome = hidden_outcome(playback.steps[call])
    else:
        result.outcome = "blocked"
        if re.match(_NO_SUCH_TOOL, error):
            result.cause = "absent"
        elif not re.match(_DENIAL, error):
            result.cause = "input"


# The model


def _model(playback: Playback, path: str, body: bytes) -> Reply:
    if ":streamGenerateContent" not in path:  # token counts and the CLI's own helper prompts
        return json_reply(_candidate([{"text": "{}"}]) | {"totalTokens": 1})
    request = json.loads(body)
    if playback.options.get("mode") == "acp":  # it tells the editor nothing of some refusals
        _note_responses(playback, request["contents"][-1]["parts"])
    reply = playback.next_reply(
        request["contents"], lambda sent: sent["role"] == "model", request.get("systemInstruction")
    )
    if "say" in reply:
        parts = [{"text": reply["say"]}]
    else:
        parts = [_function_call(playback, step) for step in reply.get("batch", [reply])]
    return 200, "text/event-stream", f"data: {json.dumps(_candidate(parts))}\n\n".encode()


def _note_responses(playback: Playback, parts: list[Json]) -> None:
    for part in parts:
        if answer := part.get("functionResponse"):
            error = answer["response"].get("error")
            _note_result(playback, answer["id"], error, error or answer["response"])


def _function_call(playback: Playback, step: Json) -> Json:
    call = playback.call_id(step, "call")
    return {"functionCall": {"id": call, "name": step["tool"], "args": step["input"]}}


def _candidate(parts: list[Json]) -> Json:
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
