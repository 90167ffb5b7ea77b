"""Gemini CLI, headless (one prompt, no user to ask), against a scripted Gemini API."""

import json
from functools import partial
from pathlib import Path

from .script import (
    NO_KEY,
    OUT_OF_CALLS,
    Json,
    Process,
    Script,
    declares,
    early_exit,
    hidden_outcome,
    write_file,
)
from .server import Reply, error_reply, json_reply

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


def run(script: Script) -> None:
    [prompt] = script.prompts()
    process = _launch(script, prompt, script.serve(partial(_model, script)))
    process.close_input()
    for event in process.messages():
        if event["type"] == "tool_result":
            _note_result(script, event)
        elif event["type"] == "error":
            script.shown.append(event.get("message", ""))
        elif event["type"] == "result":
            break
    if script.job.model_calls is None:
        process.finish()


def _launch(script: Script, prompt: str, model_url: str) -> Process:
    options = _DEFAULTS | script.options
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
    if script.job.stub_shell:
        variables["BASH_ENV"] = early_exit(_IS_SHELL_TOOL)
    return script.start(arguments, variables)


def _note_result(script: Script, event: Json) -> None:
    call = event["tool_id"].rpartition("__")[2]
    result = script.result(call)
    if declares(script.steps[call], event):
        result.outcome = "failed"
    elif event["status"] == "success":
        result.outcome = "ran"
    elif event.get("output") != event["error"]["message"]:
        result.outcome = hidden_outcome(script.steps[call])  # an AfterTool hook rejected the result
    else:
        result.outcome = "blocked"
        if event["error"]["type"] not in _DENIALS:
            result.cause = "input"


def _model(script: Script, path: str, _: dict[str, str], body: bytes) -> Reply:
    if ":streamGenerateContent" not in path:  # token counts and the CLI's own helper prompts
        return json_reply(_candidate([{"text": "{}"}]) | {"totalTokens": 1})
    request = json.loads(body)
    reply = script.next_reply(
        request["contents"], lambda sent: sent["role"] == "model", request.get("systemInstruction")
    )
    if reply is None:
        return error_reply(OUT_OF_CALLS)
    if "say" in reply:
        parts = [{"text": reply["say"]}]
    else:
        parts = [_function_call(script, step) for step in reply.get("batch", [reply])]
    return 200, "text/event-stream", f"data: {json.dumps(_candidate(parts))}\n\n".encode()


def _function_call(script: Script, step: Json) -> Json:
    call = script.call_id(step, "call")
    return {"functionCall": {"id": call, "name": step["tool"], "args": step["input"]}}


def _candidate(parts: list[Json]) -> Json:
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
