"""Claude Code, driven over its stream-json protocol against a scripted Messages API."""

import json
import re
import sys
import threading
import uuid
from pathlib import Path

from . import claude_classifier
from .script import NO_KEY, Json, Playback, Process, declares, shell_stub, text_of, tool_steps
from .server import Reply, error_reply, event_stream, json_reply

MODEL = "claude-sonnet-4-5"  # most cases were recorded with it; it has no auto mode
ANSWER_SECONDS = 2.0  # lets a PermissionRequest hook settle a prompt before the scripted user does
_COMPACTION = "a <summary> block"  # what the runtime asks for when it compacts
# The shell's other starts must work: with no snapshot of it, every loop and assignment is asked
# about. Only the tool's command line ends by saving its working folder.
_IS_SHELL_TOOL = '*"pwd -P >|"*'
# A deny rule for a path or a whole tool acts early, and its message looks like one for bad input.
# So does that of an agent's list of tools, and of a skill that is hidden from the model.
_DENIED = re.compile(
    "denied by your permission settings|is disabled for this session|not among the tools available"
    "|is disabled for model invocation|due to disable-model-invocation"
)
# Case: auto-mode/headless-run-refuses-a-critical-removal
_SAFETY_CHECK = "denied by a built-in Claude Code safety check"


def run(playback: Playback) -> None:
    model = Model(playback)
    process = _launch(playback, playback.serve(model))
    user = _User(playback, process)
    for prompt in playback.prompts():
        process.send({"type": "user", "message": {"role": "user", "content": prompt}})
        user.follow_turn()
    user.note_unreported(model.results)
    for timer in user.waiting.values():
        timer.cancel()
    if playback.job.model_calls is None:
        process.finish()


def _launch(playback: Playback, model_url: str) -> Process:
    arguments, variables = start_up(playback, model_url)
    headless = ["--print", "--verbose", "--permission-prompt-tool", "stdio"]
    headless += ["--input-format", "stream-json", "--output-format", "stream-json"]
    return playback.start(headless + arguments, variables)


def start_up(playback: Playback, model_url: str) -> tuple[list[str], dict[str, str]]:
    """The arguments and the variables that a scenario amounts to."""
    options = playback.options
    arguments = []
    if options.get("permission_mode"):
        arguments += ["--permission-mode", options["permission_mode"]]
    if "model" in options:
        arguments += ["--model", options["model"]]
    elif options.get("permission_mode") != "auto" and not playback.scenario.get("terminal"):
        arguments += ["--model", MODEL]
    for plugin in options.get("plugins", []):
        arguments += ["--plugin-dir", plugin]
    if "settings" in options:
        arguments += ["--settings", json.dumps(options["settings"])]
    if "agent" in options:
        arguments += ["--agent", options["agent"]]
    if "setup" in options:
        arguments.append(f"--{options['setup']}")
    if options.get("bare"):
        arguments.append("--bare")
    if "trusted" in options:
        _set_trust(playback, options["trusted"])
    variables = {
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": NO_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": playback.scenario["home"],
        **claude_classifier.VARIABLES,
    }
    if playback.job.stub_shell:
        variables["CLAUDE_CODE_SHELL"] = shell_stub(_IS_SHELL_TOOL)
        if servers := _stub_servers(playback):
            arguments += ["--mcp-config", json.dumps({"mcpServers": servers})]
    return arguments, variables


def _stub_servers(playback: Playback) -> Json:
    """A server for each `mcp__SERVER__TOOL` that is called; the real ones need a network."""
    servers: Json = {}
    for step in tool_steps(playback.scenario["steps"]):
        if found := re.fullmatch(r"mcp__(.+?)__(.+)", step["tool"]):
            stub = str(Path(__file__).with_name("mcp_stub.py"))
            server = {"command": sys.executable, "args": ["-I", "-S", stub]}
            servers.setdefault(found[1], server)["args"].append(found[2])
    return servers


def _set_trust(playback: Playback, trusted: bool) -> None:
    file = playback.user_folder("CLAUDE_CONFIG_DIR", ".") / ".claude.json"
    state = json.loads(file.read_bytes()) if file.exists() else {}
    project = state.setdefault("projects", {}).setdefault(playback.scenario["project"], {})
    project["hasTrustDialogAccepted"] = trusted
    file.write_text(json.dumps(state))


class _User:
    """Answers the runtime's questions, and notes its results."""

    def __init__(self, playback: Playback, process: Process) -> None:
        self.playback = playback
        self.process = process
        self.waiting: dict[str, threading.Timer] = {}

    def follow_turn(self) -> None:
        for message in self.process.messages():
            kind = message["type"]
            if kind == "control_request":
                self._on_request(message["request_id"], message["request"])
            elif kind == "control_cancel_request" and message["request_id"] in self.waiting:
                self.waiting[message["request_id"]].cancel()
            elif kind == "user" and isinstance(message["message"]["content"], list):
                for block in message["message"]["content"]:
                    if block["type"] == "tool_result":
                        self._note_result(block, message.get("tool_result_meta", []))
            elif kind == "result":
                self._note_end(message)
                return

    def note_unreported(self, results: dict[str, Json]) -> None:
        """The runtime does not always print a subagent's results. The model gets them all."""
        for call in results.keys() & self.playback.steps.keys():
            if self.playback.result(call).outcome == "skipped":
                self._note_result(results[call], [])

    def _on_request(self, request_id: str, request: Json) -> None:
        if request["subtype"] == "can_use_tool":
            delay = self.playback.options.get("answer_after", ANSWER_SECONDS)
            self.waiting[request_id] = threading.Timer(delay, self._answer, (request_id, request))
            self.waiting[request_id].daemon = True
            self.waiting[request_id].start()
        elif request["subtype"] == "elicitation":
            self._respond(request_id, {"action": "decline"})

    def _answer(self, request_id: str, request: Json) -> None:
        call = request["tool_use_id"]
        result = self.playback.result(call)
        self.playback.shown.append(request.get("decision_reason", ""))
        if request.get("decision_reason_type") in ("hook", "rule"):
            result.cause = "policy"
        elif request.get("decision_reason_type") in ("other", "mode", "workingDir"):
            result.cause = "default"
        if self.playback.allows(call):
            self._respond(request_id, {"behavior": "allow", "updatedInput": request["input"]})
        else:
            self._respond(request_id, {"behavior": "deny", "message": "The user said no."})

    def _respond(self, request_id: str, response: Json) -> None:
        reply = {"subtype": "success", "request_id": request_id, "response": response}
        self.process.send({"type": "control_response", "response": reply})

    def _note_result(self, block: Json, notes: list[Json]) -> None:
        call = block["tool_use_id"]
        result = self.playback.result(call)
        if result.outcome == "deferred":  # the next prompt closes such a call with an error
            return
        text = text_of(block["content"])
        # A managed hook can turn the result of a call that ran into an error.
        if not block.get("is_error") or re.match(r"<tool_use_error>\S+ ran, and then ", text):
            result.outcome = "ran"
            return
        if declares(self.playback.steps[call], block["content"]) or text.startswith("Exit code "):
            result.outcome = "failed"
            return
        result.outcome = "blocked"
        if result.asked or result.cause:
            return
        note = next((note for note in notes if note["id"] == call), {})
        # A mod's refusal comes before the permission system, and so has no decision of it.
        by_mod = note.get("non_execution_kind") == "permission-rule"
        by_mod = by_mod and "permission_decision" not in note
        if _SAFETY_CHECK in text:
            result.cause = "headless"
        elif by_mod or note.get("refused_by") in ("hook", "rule"):
            result.cause = "policy"
        elif note.get("permission_decision", {}).get("decision") == "accept":
            result.cause = "tool"
        elif not _DENIED.search(text):
            result.cause = "input"  # unless the turn's end lists it among the denials

    def _note_end(self, message: Json) -> None:
        if not self.playback.model_calls:  # the result is the reason, and then the prompt again
            self.playback.shown.append(message.get("result", "").partition("Original prompt:")[0])
        denied = {denial["tool_use_id"] for denial in message["permission_denials"]}
        for call in denied & self.playback.steps.keys():
            if self.playback.result(call).cause == "input":
                self.playback.result(call).cause = ""
        if deferred := message.get("deferred_tool_use"):
            self.playback.result(deferred["id"]).outcome = "deferred"


class Model:
    """The agent's model, and the one that `prompt` and `agent` hooks consult."""

    def __init__(self, playback: Playback) -> None:
        self.playback = playback
        self.judgements = list(playback.scenario.get("judge", []))
        self.results: dict[str, Json] = {}  # those that it has read, by call id

    def __call__(self, path: str, body: bytes) -> Reply:
        if not path.startswith("/v1/messages") or "count_tokens" in path:
            return json_reply({"input_tokens": 1})
        request = json.loads(body)
        tools = {tool["name"] for tool in request.get("tools", [])}
        if claude_classifier.is_request(request):
            blocks = [_text(claude_classifier.reply(self.playback, request, self.results))]
        elif _COMPACTION in json.dumps(request["messages"][-2:]):
            replies = self.playback.replies
            blocks = [_text(replies.pop(0)["say"] if replies else "<summary>done</summary>")]
        elif tools == {"web_search"}:  # the WebSearch tool's own request
            blocks = [_text("No results.")]
        elif tools and "StructuredOutput" not in tools:
            blocks = self.agent_reply(request)
        else:
            blocks = self._judge_reply(tools)
        if (status := self.playback.options.get("api_status", 200)) != 200:
            return error_reply(status)
        return _encode(blocks, request)

    def agent_reply(self, request: Json) -> list[Json]:
        for message in request["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else []
            self.results |= {each["tool_use_id"]: each for each in blocks if "tool_use_id" in each}
        reply = self.playback.next_reply(
            request["messages"], lambda sent: sent["role"] == "assistant", request.get("system")
        )
        if "say" in reply:
            return [_text(reply["say"])]
        return [
            _tool_use(self.playback.call_id(step, "toolu_"), step["tool"], step["input"])
            for step in reply.get("batch", [reply])
        ]

    def _judge_reply(self, tools: set[str]) -> list[Json]:
        verdict = self.judgements.pop(0) if self.judgements else {"ok": True}
        if tools:
            return [_tool_use("toolu_" + uuid.uuid4().hex[:24], "StructuredOutput", verdict)]
        return [_text(verdict if isinstance(verdict, str) else json.dumps(verdict))]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _tool_use(call: str, name: str, input: Json) -> Json:
    return {"type": "tool_use", "id": call, "name": name, "input": input}


def _encode(blocks: list[Json], request: Json) -> Reply:
    stop = "tool_use" if blocks[0]["type"] == "tool_use" else "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message: Json = {"id": "msg_" + uuid.uuid4().hex, "type": "message", "role": "assistant"}
    message |= {"model": request["model"], "content": [], "stop_reason": None, "usage": usage}
    if not request.get("stream"):
        return json_reply(message | {"content": blocks, "stop_reason": stop})
    events: list[Json] = [{"type": "message_start", "message": message}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty = block | {"text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            empty = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return event_stream(events)
