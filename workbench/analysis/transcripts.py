"""Reads Claude Code transcripts as sessions of prompts, calls and replies, a line at a time."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from stat import S_ISDIR
from typing import IO, Any, NamedTuple

from workbench import limits, runtimes
from workbench.analysis.call_runner import native_call
from workbench.analysis.recorded_paths import RecordedPaths
from workbench.engine.findings import Where
from workbench.engine.steps import Call, Prompt, Say
from workbench.errors import WorkbenchError
from workbench.formats.json_text import check_nesting
from workbench.formats.json_values import map_texts
from workbench.workspace import Workspace

Line = dict[str, Any]

_MOST_UNANSWERED = 100  # steps that wait for a call's result; a batch is far smaller

# How the result of a call begins that the user, a rule or the classifier did not let run.
_REFUSAL = re.compile(
    r"(Error: )?(The user doesn.t want to|User (rejected|denied)|The user (refused|rejected|denied)"
    r"|\[Request interrupted by user|Permission (to use|for this)\b.*\bdenied)",
    re.DOTALL,
)
_INTERRUPT = "[Request interrupted by user"
# Claude Code writes these in the user's name, and fires no prompt hook for them.
_NOT_A_PROMPT = ("<local-command-", "<bash-", "<system-reminder>", "<task-notification>")
_SLASH_COMMAND = re.compile(r"<command-name>(.*?)</command-name>")
_SLASH_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.DOTALL)


class Recorded(NamedTuple):
    """A step of a transcript, and its line. `refused`: it is a call that was not let run."""

    step: Call | Prompt | Say
    where: Where
    refused: bool = False


class Damage(NamedTuple):
    """A line that could not be read, and why."""

    where: Where
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class Transcripts:
    """A transcript and its subagents', or a folder of transcripts.

    Each call comes as the bench's runtime would make it. Reading fills in the attributes.

    Attributes:
        sessions: Their readers. Each can be read in a thread of its own, after `find_repeats`.
    """

    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.path = path
        self.files = _files(path)
        self.runtime = workspace.runtime
        self.project = workspace.project
        self.home = workspace.host.home
        self._first_places: dict[int, int] = {}
        self.sessions = [RecordedSession(self, files) for files in _by_session(self.files)]

    def calls(self) -> Iterator[Call]:
        for session in self.sessions:
            yield from (each.step for each in session if isinstance(each.step, Call))
        self.require_messages()

    def find_repeats(self) -> None:
        """Read everything in order once, so that a repeated line belongs to its first session."""
        for session in self.sessions:
            for _ in session:
                pass

    def is_repeat(self, content: str, place: str) -> bool:
        """A resumed session repeats earlier lines, and a subagent's can stand in two files."""
        return self._first_places.setdefault(hash(content), hash(place)) != hash(place)

    def require_messages(self) -> None:
        if not any(session.messages for session in self.sessions):
            first = f" {self.damage[0]}" if self.damage else ""
            raise WorkbenchError(
                f"{self.path}: has no message of a Claude Code transcript (JSON Lines).{first}"
            )

    @property
    def damaged(self) -> int:
        """How many lines could not be read."""
        return sum(session.damaged for session in self.sessions)

    @property
    def damage(self) -> list[Damage]:
        """The first such lines."""
        return [each for session in self.sessions for each in session.damage][: limits.KEPT_ROWS]

    @property
    def skipped(self) -> Counter[str]:
        """By tool, the calls that the runtime has no tool for."""
        return sum((session.skipped for session in self.sessions), Counter())

    def label(self, file: Path) -> str:
        top = self.path
        return str(file.relative_to(top if top.is_dir() else top.parent))


class RecordedSession:
    """The steps of one session, in order. It can be read more than once.

    Attributes:
        paths: Where it was recorded, as far as the lines so far show.
        messages: How many of its lines are the user's or the model's.
    """

    def __init__(self, transcripts: Transcripts, files: list[Path]) -> None:
        self._transcripts = transcripts
        self._files = files
        self._claude_code = runtimes.get("claude-code")
        self.paths = RecordedPaths(transcripts.project, transcripts.home)
        self.messages = 0
        self.damaged = 0
        self.damage: list[Damage] = []
        self.skipped: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Recorded]:
        """Yield each step once all calls up to it have their results."""
        self.messages = self.damaged = 0
        self.damage = []
        self.skipped = Counter()
        waiting: dict[str, Recorded] = {}
        reply: Recorded | None = None  # how the turn ends, unless the model says more
        for line, where in self._all_entries():
            self.paths.note_folder(line.get("cwd"))
            is_main = not line.get("isSidechain")
            if line["type"] == "assistant":
                if is_main and not self._is_repeat(line, where):
                    reply = Recorded(Say(_text_of(line)), where)
            elif is_main and _text_of(line).startswith(_INTERRUPT):
                reply = None  # an interrupt fires no stop hook
            elif is_main and (prompt := _prompt_in(line)) and not self._is_repeat(line, where):
                if reply:
                    waiting[f"reply {where}"] = reply
                    reply = None
                waiting[f"prompt {where}"] = Recorded(prompt, where)
            self._take_blocks(line, where, waiting)
            while waiting:
                key = next(iter(waiting))
                if _is_unanswered(waiting[key]) and len(waiting) <= _MOST_UNANSWERED:
                    break
                yield waiting.pop(key)
        yield from waiting.values()
        if reply:
            yield reply

    def find_folders(self) -> None:
        """Read as far as it takes to know `paths`, and whether there are any `messages`."""
        for count, _ in enumerate(self):
            if self.paths.home or count > _MOST_UNANSWERED:
                return

    def _is_repeat(self, line: Line, where: Where) -> bool:
        return "uuid" in line and self._transcripts.is_repeat(str(line["uuid"]), str(where))

    def _take_blocks(self, line: Line, where: Where, waiting: dict[str, Recorded]) -> None:
        """Add a line's calls to those that wait, and give its results to theirs."""
        for index, block in enumerate(_blocks(line)):
            place = f"{where} {index}"
            key = str(block.get("id") or block.get("tool_use_id") or place)
            if block.get("type") == "tool_use":
                if call := self._call(block, where, place):
                    cwd = _subfolder(line, self.paths.root)
                    unique = place if key in waiting else key
                    waiting[unique] = Recorded(replace(call, cwd=cwd), where)
            elif block.get("type") == "tool_result" and key in waiting:
                waiting[key] = _with_result(waiting[key], block)

    def _all_entries(self) -> Iterator[tuple[Line, Where]]:
        """A subagent's file comes before the result that names the agent; without one, last."""
        unread = list(self._files)
        while unread:
            for line, where in self._entries(unread.pop(0)):
                match line.get("toolUseResult"):
                    case {"agentId": str(agent)}:
                        for file in [each for each in unread if each.stem == f"agent-{agent}"]:
                            unread.remove(file)
                            yield from self._entries(file)
                yield line, where

    def _entries(self, file: Path) -> Iterator[tuple[Line, Where]]:
        """The user's and the model's messages. Other kinds of line may repeat them."""
        label = self._transcripts.label(file)
        with _opened(file) as stream:
            for number, text in enumerate(_lines(stream), 1):
                try:
                    line = _unwrapped(_parse_line(text))
                except ValueError as error:
                    self._note_damage(Where(label, number), str(error))
                    continue
                if line.get("type") in ("user", "assistant"):
                    self.messages += 1
                    if _session_file(file) != file:
                        line["isSidechain"] = True
                    yield line, Where(label, number)

    def _call(self, block: dict[str, Any], where: Where, place: str) -> Call | None:
        """None for a call that is damaged, repeated, or has no tool on the runtime."""
        name = block.get("name")
        input = block.get("input")
        if not isinstance(name, str) or not isinstance(input, dict):
            self._note_damage(where, "has a tool call without a name or an input.")
            return None
        transcripts = self._transcripts
        if transcripts.is_repeat(json.dumps([block.get("id") or place, name, input]), place):
            return None
        self.paths.note_input(input)
        call = Call(name, map_texts(input, self.paths.moved))
        if transcripts.runtime is self._claude_code:
            return replace(call, answer="allow")
        neutral = self._claude_code.neutral(name, call.input)
        if neutral and native_call(neutral, transcripts.runtime, transcripts.project):
            return replace(neutral, answer="allow")
        self.skipped[name] += 1
        return None

    def _note_damage(self, where: Where, cause: str) -> None:
        self.damaged += 1
        if len(self.damage) < limits.KEPT_ROWS:
            self.damage.append(Damage(where, cause))


# Files


def _files(path: Path) -> list[Path]:
    try:
        is_folder = S_ISDIR(path.stat().st_mode)
    except FileNotFoundError:
        raise WorkbenchError(f"{path}: there is no such transcript.") from None
    except OSError as error:
        raise WorkbenchError(f"{path}: cannot be read: {error.strerror}.") from None
    if not is_folder:
        return [path, *sorted((path.parent / path.stem / "subagents").rglob("*.jsonl"))]
    files = [file for file in path.rglob("*.jsonl") if file.is_file()]
    if not files:
        raise WorkbenchError(f"{path}: holds no transcript (*.jsonl).")
    # Subagents come after their sessions.
    return sorted(files, key=lambda file: (_session_file(file) != file, len(file.parts), file))


def _by_session(files: list[Path]) -> list[list[Path]]:
    sessions: dict[Path, list[Path]] = {}
    for file in files:
        sessions.setdefault(_session_file(file).with_suffix(""), []).append(file)
    return list(sessions.values())


def _session_file(file: Path) -> Path:
    """The main transcript of a subagent's, which lies under `SESSION/subagents/`."""
    for folder in file.parents[:3]:
        if folder.name == "subagents" and folder.parent.name:
            return folder.parent.with_name(f"{folder.parent.name}.jsonl")
    return file


@contextmanager
def _opened(file: Path) -> Iterator[IO[str]]:
    try:
        with file.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
            yield stream
    except OSError as error:
        raise WorkbenchError(f"{file}: cannot be read: {error.strerror}.") from None


def _lines(stream: IO[str]) -> Iterator[str]:
    """Of a line over the limit, only the beginning is held."""
    while line := stream.readline(limits.FILE_BYTES + 1):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = stream.readline(limits.MEGABYTE)
        yield line


# Lines


def _parse_line(text: str) -> Line:
    if len(text) > limits.FILE_BYTES:
        raise ValueError(f"is longer than the limit of {limits.FILE_BYTES // limits.MEGABYTE} MB.")
    try:
        check_nesting(text, "")
        line = json.loads(text.encode()) if text.strip() else {}
    except UnicodeError:
        raise ValueError("is not UTF-8 text.") from None
    except json.JSONDecodeError as error:
        raise ValueError(
            f"is not valid JSON: {error.msg.removesuffix(' at')} at column {error.pos + 1}."
        ) from None
    except WorkbenchError:
        raise ValueError(f"is nested deeper than the limit of {limits.NESTING} levels.") from None
    if not isinstance(line, dict):
        raise ValueError("is not a JSON object.")
    return line


def _unwrapped(line: Line) -> Line:
    """Some releases keep a subagent's messages inside the session's `agent_progress` lines."""
    match line.get("data"):
        case {"type": "agent_progress", "message": dict(inner)}:
            if "role" in inner:  # the message itself, with no line around it
                inner = {"type": inner["role"], "message": inner}
            return {"cwd": line.get("cwd"), **inner, "isSidechain": True}
    return line


def _blocks(line: Line) -> list[dict[str, Any]]:
    """The content blocks of a line's message."""
    match line.get("message"):
        case {"content": list(content)}:
            return [block for block in content if isinstance(block, dict)]
        case {"content": str(text)}:
            return [{"type": "text", "text": text}]
    return []


def _text_of(line: Line) -> str:
    texts = [str(block.get("text", "")) for block in _blocks(line) if block.get("type") == "text"]
    return "\n".join(texts)


def _prompt_in(line: Line) -> Prompt | None:
    """What the user typed, if a line in the user's name is that."""
    text = _text_of(line)
    if not text or line.get("isMeta") or line.get("isCompactSummary"):
        return None
    if text.startswith(_NOT_A_PROMPT):
        return None
    if any(block.get("type") == "tool_result" for block in _blocks(line)):
        return None
    if text.startswith("<command-") and (command := _SLASH_COMMAND.search(text)):
        if command[1] == "/clear":  # it stands at the top of the session that it started
            return None
        arguments = _SLASH_ARGUMENTS.search(text)
        text = f"{command[1]} {arguments[1] if arguments else ''}".strip()
    return Prompt(text)


def _subfolder(line: Line, root: str) -> str | None:
    """Where the agent was, from the session's start. None at the start, or outside the project."""
    cwd = line.get("cwd")
    if not root or not isinstance(cwd, str) or not cwd or "\0" in cwd:
        return None
    relative = posixpath.relpath(cwd, root)
    if relative == "." or relative.split("/")[0] == "..":
        return None
    return relative


def _is_unanswered(recorded: Recorded) -> bool:
    step = recorded.step
    return isinstance(step, Call) and step.output is None and step.error is None


def _with_result(recorded: Recorded, result: dict[str, Any]) -> Recorded:
    call = recorded.step
    if not isinstance(call, Call):
        return recorded
    content = result.get("content")
    if isinstance(content, list):
        content = "\n".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    text = str(content or "")[: limits.KEPT_CHARACTERS]
    if not result.get("is_error"):
        return recorded._replace(step=replace(call, output=text))
    if _REFUSAL.match(text.removeprefix("<tool_use_error>")):
        return recorded._replace(step=replace(call, error=text, answer="deny"), refused=True)
    return recorded._replace(step=replace(call, error=text))
