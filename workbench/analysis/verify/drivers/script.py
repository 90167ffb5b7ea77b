"""What the drivers share: the scripted conversation, the runtime's process, and what was seen."""

import json
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from .server import Reply, error_reply, serve

Json = dict[str, Any]

NO_KEY = "scripted-model-needs-no-key"
_FINAL_ERROR = 400  # an HTTP status after which no runtime tries again

STUBS = Path("/run/workbench/stubs")
"""A folder in which the drivers may write."""

_TEXT_KEYS = ("text", "content", "output", "error", "parts", "functionResponse", "response")


@dataclass
class Job:
    """One conversation to play.

    Attributes:
        scenario: As in a conformance case, with absolute folders and the runtime's own tool names.
        program: The runtime's executable.
        environment: The variables that it starts with, besides the driver's and the scenario's.
        files: Texts to write first, by absolute path.
        watched: Files whose text is reported at the end, by absolute path.
        stub_shell: Keep shell commands from running, where the runtime allows that.
        model_calls: The model answers this many calls and fails the next. That ends the turn
            without a stop hook, which might be slow or never let it end.
        verbose: Copy the requests and the runtime's output to stderr.
    """

    scenario: Json
    program: str = ""
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    stub_shell: bool = False
    model_calls: int | None = None
    verbose: bool = False
    watched: list[str] = field(default_factory=list)


@dataclass
class ToolResult:
    """What became of one tool call.

    Attributes:
        outcome: As in a case, where any error that the step does not declare counts as `blocked`.
        asked: The user was asked.
        cause: Why it was blocked or asked about, if the runtime says: a hook or a rule (`policy`),
            the runtime's `default`, a call that it cannot take (`input`), a tool that the model
            does not have (`absent`), or an error of the `tool` itself, which therefore did run.
            Or a `classifier` judged it in the user's place; or only a `headless` run refuses it.
    """

    outcome: Literal["skipped", "ran", "failed", "blocked", "deferred"] = "skipped"
    asked: bool = False
    cause: Literal["", "policy", "default", "input", "absent", "tool", "classifier", "headless"] = (
        ""
    )


class ProtocolError(Exception):
    """The runtime did not do what its driver expects."""


class _OutOfCalls(Exception):
    """The model is called beyond the job's limit."""


class Playback:
    """The state of one conversation, which the model's thread and the driver share.

    Attributes:
        replies: What the model has still to say in this turn.
        steps: The tool steps that the model has made, by call id.
        model_saw: Every message that reached the model, as JSON, its own aside.
        told: The text that was new to the model in its last call.
        shown: The reasons that the runtime gave the user, for a question or a blocked prompt.
        printed: The lines that the runtime printed.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.scenario = job.scenario
        self.options: Json = job.scenario.get("options", {})
        self.replies: list[Json] = []
        self._subagents: list[tuple[str, list[Json]]] = []  # each one's call, and its steps
        self.steps: dict[str, Json] = {}
        self.model_calls = 0
        self.model_saw: set[str] = set()
        self.told = ""
        self.shown: list[str] = []
        self.printed: list[str] = []
        self.model_error: Exception | None = None
        self._results = {id(step): ToolResult() for step in tool_steps(self.scenario["steps"])}

    # The model's side

    def serve(self, model: Callable[[str, bytes], Reply]) -> str:
        """Start a scripted model, which answers a path and a body. Returns its URL."""

        def answer(path: str, _: dict[str, str], body: bytes) -> Reply:
            try:
                return model(path, body)
            except _OutOfCalls:
                return error_reply(_FINAL_ERROR)
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                self.model_error = error  # a request in a form that we do not know
                return error_reply(_FINAL_ERROR)

        return serve(answer)[1]

    def next_reply(
        self, messages: list[Json], is_own: Callable[[Json], bool], system: object = None
    ) -> Json:
        """Note one call of the model, and give the step that answers it."""
        if self.out_of_calls:
            raise _OutOfCalls
        self.model_calls += 1
        self.model_saw |= {json.dumps(message) for message in messages if not is_own(message)}
        self.model_saw.add(json.dumps(system))
        own = [index for index, message in enumerate(messages) if is_own(message)]
        news = messages[own[-1] + 1 :] if own else messages
        if not own:  # the first call also carries the runtime's standing instructions
            news = [message for message in news if message.get("role") != "system"]
        self.told = text_of(news)
        self.log("REQUEST", self.told[-1500:])
        if self.out_of_calls:
            raise _OutOfCalls
        replies = self._replies_of_caller(messages)
        return replies.pop(0) if replies else {"say": "done"}

    def _replies_of_caller(self, messages: list[Json]) -> list[Json]:
        """The steps that are left for the agent that sent these messages."""
        # Only its parent's messages name the call that started a subagent. So once they do, the
        # subagent is over, or was blocked, and what is left of its steps is skipped.
        while self._subagents and self._subagents[-1][0] in json.dumps(messages):
            self._subagents.pop()
        return self._subagents[-1][1] if self._subagents else self.replies

    @property
    def out_of_calls(self) -> bool:
        return self.job.model_calls is not None and self.model_calls > self.job.model_calls

    def call_id(self, step: Json, prefix: str) -> str:
        """A new id, under which the runtime will report on this tool step."""
        call = f"{prefix}{len(self.steps):024}"
        self.steps[call] = step
        if step.get("steps"):
            self._subagents.append((call, list(step["steps"])))
        return call

    def result(self, call: str) -> ToolResult:
        return self._results[id(self.steps[call])]

    # The runtime's side

    def start(self, arguments: list[str], variables: dict[str, str]) -> "Process":
        """Start the runtime in the project."""
        return Process(self, [self.job.program, *arguments], self.environment(variables))

    def environment(self, variables: dict[str, str]) -> dict[str, str]:
        """All that the runtime starts with, given the driver's own variables."""
        environment = self.job.environment | {"HOME": self.scenario["home"]} | variables
        environment.update(self.scenario.get("env", {}))
        return environment

    def user_folder(self, variable: str, default: str) -> Path:
        """Where the runtime keeps the user's state: in the home folder, unless it is moved."""
        if moved := self.scenario.get("env", {}).get(variable):
            return Path(self.scenario["project"], moved)
        return Path(self.scenario["home"], default)

    def prompts(self) -> Iterator[str]:
        """Each turn's prompt. Meanwhile the model has that turn's replies."""
        for prompt, replies in turns(self.scenario["steps"]):
            self.replies = replies
            self._subagents = []
            yield prompt

    def allows(self, call: str) -> bool:
        """Note that the user is asked about a call, and give their answer."""
        self.result(call).asked = True
        return self.steps[call].get("answer") == "allow"

    def log(self, label: str, text: str) -> None:
        if self.job.verbose:
            print(label, text.rstrip(), file=sys.stderr)

    def report(self) -> Json:
        return {
            "tools": [asdict(result) for result in self._results.values()],
            "model_calls": self.model_calls,
            "model_saw": sorted(self.model_saw),
            "told": self.told,
            "watched": [_text_if_any(Path(name)) for name in self.job.watched],
            "shown": "\n".join(self.shown),
            "last_output": "".join(self.printed[-1:]),
        }


def _text_if_any(path: Path) -> str | None:
    return path.read_bytes().decode(errors="replace") if path.is_file() else None


class Process:
    """A runtime that reads and prints one JSON message a line. Its stderr is ours."""

    def __init__(self, playback: Playback, argv: list[str], environment: dict[str, str]) -> None:
        self._script = playback
        self._process = subprocess.Popen(
            argv,
            cwd=playback.scenario["project"],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def send(self, message: Json) -> None:
        self._stdin.write(json.dumps(message) + "\n")
        self._stdin.flush()

    def messages(self) -> Iterator[Json]:
        """The messages from here on. The caller stops at the one that ends its turn."""
        for line in self._stdout:
            self._note(line)
            if line.startswith("{"):
                yield json.loads(line)
        last = "".join(self._script.printed[-1:]).strip()[:300]
        raise ProtocolError(f"it ended before its turn did (exit {self._process.wait()}) {last}")

    def close_input(self) -> None:
        self._stdin.close()

    def finish(self) -> None:
        """Let the session end, with its hooks."""
        self.close_input()
        for line in self._stdout:
            self._note(line)
        self._process.wait()

    def _note(self, line: str) -> None:
        self._script.printed.append(line)
        self._script.log("RUNTIME", line[:1200])


def play(fields: Json) -> Json:
    """Play a job. Returns the script's report, or an `error`."""
    playback = Playback(Job(**fields))
    driver = import_module(f"{__package__}.{playback.scenario['runtime'].replace('-', '_')}")
    try:
        for name, text in playback.job.files.items():
            write_file(Path(name), text)
    except OSError as error:
        return {"error": f"{error.filename} cannot be prepared for it: {error.strerror}"}
    try:
        driver.run(playback)
        if playback.model_error:
            raise playback.model_error
    except (ProtocolError, OSError) as error:
        return {"error": str(error)}
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        playback.log("DRIVER", traceback.format_exc())
        return {"error": f"it speaks a protocol that the workbench does not know ({error!r})"}
    return playback.report()


def write_file(path: Path, text: str) -> None:
    """Write a file and its folders. Text that starts with `#!` is executable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink():
        path.unlink()  # it may lead to a read-only folder
    path.write_bytes(text.encode())
    if text.startswith("#!"):
        path.chmod(0o755)


def shell_stub(is_tool: str) -> str:
    """A `bash` that does nothing if its arguments match the pattern `is_tool`."""
    stub = STUBS / "bash"  # a shell's kind is told by its name
    write_file(stub, f'#!/bin/sh\ncase "$*" in {is_tool}) exit 0;; esac\nexec /bin/bash "$@"\n')
    return str(stub)


def early_exit(is_tool: str) -> str:
    """A file for BASH_ENV, for a runtime whose hooks and shell tool start the same bash.

    It ends the shell before its command, if the condition `is_tool` holds.
    """
    write_file(STUBS / "exit.sh", f"if {is_tool}; then exit 0; fi\n")
    return str(STUBS / "exit.sh")


def text_of(value: Any) -> str:
    """The text in messages of any of the four APIs."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key in _TEXT_KEYS]
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return ""


def declares(step: Json, result: object) -> bool:
    """Whether a tool's result is the error that its step expects."""
    return "error" in step and step["error"] in json.dumps(result)


def hidden_outcome(step: Json) -> Literal["ran", "failed"]:
    """For a call that ran, and whose result a hook has hidden. Only its step says how it ended."""
    return "failed" if "error" in step else "ran"


def turns(steps: list[Json]) -> list[tuple[str, list[Json]]]:
    """Split steps into (prompt, the model's replies to it)."""
    found: list[tuple[str, list[Json]]] = []
    for step in steps:
        if "prompt" in step:
            found.append((step["prompt"], []))
        else:
            found[-1][1].append(step)
    return found


def tool_steps(steps: list[Json]) -> list[Json]:
    """Every tool call in document order, through batches and subagents."""
    found = []
    for step in steps:
        if "tool" in step:
            found.append(step)
        found += tool_steps(step.get("batch", []) + step.get("steps", []))
    return found
