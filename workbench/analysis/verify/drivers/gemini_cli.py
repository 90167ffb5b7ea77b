"""Gemini CLI, headless (one prompt, no user to ask), against a scripted Gemini API."""

import json
from functools import partial
from pathlib import Path

from .script import (
    NO_KEY,
    Json,
    Playback,
    Process,
    declares,
    early_exit,
    hidden_outcome,
    write_file,
)
from .server import Reply, json_reply

MODEL = "gemini-2.5-pro"
_DEFAULTS = {"approval_mode": "yolo", "trust_project": True}
_SYSTEM_DEFAULTS = Path("/etc/gemini-cli/system-defaults.json")
_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
_DENIALS = ("policy_violation", "stop_execution")
_IS_SHELL_TOOL = '[ -n "${GEMINI_CLI-}" ] && [ -z "${GEMINI_PROJECT_DIR-}" ]'


def run(playback: Playback) -> None:
    [prompt] = playback.prompts()
    process = _launch(playback, prompt, playback.serve(partial(_model, playback)))
    process.close_input()
    for event in process.messages():
        if event["type"] == "tool_result":
            _note_result(playback, event)
        elif event["type"] == "error":
            playback.shown.append(event.get("message", ""))
        elif event["type"] == "result":
            break
    if playback.job.model_calls is None:
        process.finish()


def _launch(playback: Playback, prompt: str, model_url: str) -> Process:
    options = _DEFAULTS | playback.options
    given = json.loads(_SYSTEM_DEFAULTS.read_bytes()) if _SYSTEM_DEFAULTS.exists() else {}
    for section, values in _SETTINGS.items():
        given.setdefault(section, {}).update(values)
    write_file(_SYSTEM_DEFAULTS, json.dumps(given))
    arguments = [f"--prompt={prompt}", "--model", MODEL, "--output-format", "stream-json"]
    arguments += ["--approval-mode", str(options["approval_mode"])]
    variables = {
        "GOOGLE_GEMINI_BASE_URL": model_url,
        "GEMINI_API_KEY": NO_KEY,
        "GEMINI_CLI_TRUST_WORKSPACE": json.dumps(options["trust_project"]),
        "GEMINI_CLI_NO_RELAUNCH": "true",  # or it starts twice, to give itself more memory
    }
    if playback.job.stub_shell:
        variables["BASH_ENV"] = early_exit(_IS_SHELL_TOOL)
    return playback.start(arguments, variables)


def _note_result(playback: Playback, event: Json) -> None:
    call = event["tool_id"].rpartition("__")[2]
    result = playback.result(call)
    if declares(playback.steps[call], event):
        result.outcome = "failed"
    elif event["status"] == "success":
        result.outcome = "ran"
    elif event.get("output") != event["error"]["message"]:
        # An AfterTool hook rejected the result.
        result.outcome = hidden_outcome(playback.steps[call])
    else:
        result.outcome = "blocked"
        if event["error"]["type"] not in _DENIALS:
            result.cause = "input"


def _model(playback: Playback, path: str, body: bytes) -> Reply:
    if ":streamGenerateContent" not in path:  # token counts and the CLI's own helper prompts
        return json_reply(_candidate([{"text": "{}"}]) | {"totalTokens": 1})
    request = json.loads(body)
    reply = playback.next_reply(
        request["contents"], lambda sent: sent["role"] == "model", request.get("systemInstruction")
    )
    if "say" in reply:
        parts = [{"text": reply["say"]}]
    else:
        parts = [_function_call(playback, step) for step in reply.get("batch", [reply])]
    return 200, "text/event-stream", f"data: {json.dumps(_candidate(parts))}\n\n".encode()


def _function_call(playback: Playback, step: Json) -> Json:
    call = playback.call_id(step, "call")
    return {"functionCall": {"id": call, "name": step["tool"], "args": step["input"]}}


def _candidate(parts: list[Json]) -> Json:
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
