"""Reads the tool calls of Claude Code transcripts, a line at a time."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from stat import S_ISDIR
from typing import IO, Any, NamedTuple

from workbench import limits, runtimes
from workbench.analysis.call_runner import native_call
from workbench.engine.findings import Where
from workbench.engine.runtime import Runtime
from workbench.engine.steps import Call
from workbench.errors import WorkbenchError
from workbench.formats.json_text import check_nesting
from workbench.formats.json_values import map_texts

_MOST_UNANSWERED = 100  # calls that wait for their results; a batch is far smaller


class Recorded(NamedTuple):
    """A call of a transcript, and its line."""

    call: Call
    where: Where


class Damage(NamedTuple):
    """A line that could not be read, and why."""

    where: Where
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class Transcripts:
    """The calls of a transcript and its subagents, or of a folder of transcripts.

    Each comes as `runtime` would make it. Iterating fills in the attributes.

    Attributes:
        damaged: How many lines could not be read.
        damage: The first such lines.
        skipped: By tool, the calls that `runtime` has no tool for.
    """

    def __init__(self, path: Path, runtime: Runtime, project: Path) -> None:
        self.path = path
        self.files = _files(path)
        self.damaged = 0
        self.damage: list[Damage] = []
        self.skipped: Counter[str] = Counter()
        self._runtime = runtime
        self._project = project
        self._claude_code = runtimes.get("claude-code")
        self._seen: set[int] = set()  # a resumed session repeats its calls
        self._roots: dict[str, str] = {}  # where each session started
        self._messages = 0

    def __iter__(self) -> Iterator[Recorded]:
        for file in self.files:
            try:
                with file.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
                    yield from self._calls(stream, self._label(file))
            except OSError as error:
                raise WorkbenchError(f"{file}: cannot be read: {error.strerror}.") from None
        if not self._messages:
            first = f" {self.damage[0]}" if self.damage else ""
            raise WorkbenchError(
                f"{self.path}: has no message of a Claude Code transcript (JSON Lines).{first}"
            )

    def _label(self, file: Path) -> str:
        top = self.path
        return str(file.relative_to(top if top.is_dir() else top.parent))

    def _calls(self, stream: IO[str], label: str) -> Iterator[Recorded]:
        """Yield each call once its result has been read, in the order of the calls."""
        waiting: dict[str, Recorded] = {}
        for line, where in self._entries(stream, label):
            root = self._session_root(line, label)
            for block in _blocks(line):
                key = str(block.get("id") or block.get("tool_use_id") or f"{where} {len(waiting)}")
                if block.get("type") == "tool_use":
                    if call := self._call(block, root, where):
                        waiting[key] = Recorded(call.replace(cwd=_subfolder(line, root)), where)
                elif block.get("type") == "tool_result" and key in waiting:
                    recorded = waiting[key]
                    waiting[key] = Recorded(_with_result(recorded.call, block), recorded.where)
            for key, recorded in list(waiting.items()):
                unanswered = recorded.call.output is None and recorded.call.error is None
                if unanswered and len(waiting) <= _MOST_UNANSWERED:
                    break
                yield waiting.pop(key)
        yield from waiting.values()

    def _session_root(self, line: dict[str, Any], label: str) -> str:
        """The folder in which a line's session started: the first `cwd` that it recorded."""
        session = str(line.get("sessionId") or label)
        if not self._roots.get(session):
            self._roots[session] = str(line.get("cwd") or "").rstrip("/")
        return self._roots[session]

    def _entries(self, stream: IO[str], label: str) -> Iterator[tuple[dict[str, Any], Where]]:
        """The user's and the model's messages. Other kinds of line may repeat them."""
        for number, text in enumerate(_lines(stream), 1):
            try:
                line = _parse_line(text)
            except ValueError as error:
                self._note_damage(Where(label, number), str(error))
                continue
            if line.get("type") in ("user", "assistant"):
                self._messages += 1
                yield line, Where(label, number)

    def _call(self, block: dict[str, Any], root: str, where: Where) -> Call | None:
        """None for a call that is damaged, repeated, or has no tool on the runtime."""
        name = block.get("name")
        input = block.get("input")
        if not isinstance(name, str) or not isinstance(input, dict):
            self._note_damage(where, "has a tool call without a name or an input.")
            return None
        fingerprint = hash(json.dumps([block.get("id") or str(where), name, input]))
        if fingerprint in self._seen:
            return None
        self._seen.add(fingerprint)
        if root:
            input = map_texts(input, lambda text: _moved(text, root, self._project))
        call = Call(name, input)
        if self._runtime is self._claude_code:
            return call.replace(answer="allow")
        neutral = self._claude_code.neutral(name, call.input)
        if neutral and native_call(neutral, self._runtime, self._project):
            return neutral.replace(answer="allow")
        self.skipped[name] += 1
        return None

    def _note_damage(self, where: Where, cause: str) -> None:
        self.damaged += 1
        if len(self.damage) < limits.KEPT_ROWS:
            self.damage.append(Damage(where, cause))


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
    # Sorting by depth puts subagents after their sessions.
    return sorted(files, key=lambda file: (len(file.parts), file))


def _lines(stream: IO[str]) -> Iterator[str]:
    """Of a line over the limit, only the beginning is held."""
    while line := stream.readline(limits.FILE_BYTES + 1):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = stream.readline(limits.MEGABYTE)
        yield line


def _parse_line(text: str) -> dict[str, Any]:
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


def _blocks(line: dict[str, Any]) -> list[dict[str, Any]]:
    """The content blocks of a line's message."""
    match line.get("message"):
        case {"content": list(content)}:
            return [block for block in content if isinstance(block, dict)]
    return []


def _subfolder(line: dict[str, Any], root: str) -> str | None:
    """Where the agent was, from the session's start. None at the start, or outside the project."""
    cwd = line.get("cwd")
    if not root or not isinstance(cwd, str) or "\0" in cwd:
        return None
    relative = posixpath.relpath(cwd, root)
    if relative == "." or relative.split("/")[0] == "..":
        return None
    return relative


def _moved(text: str, root: str, project: Path) -> str:
    """A text with its paths moved from `root`, where it was recorded, into the project."""
    if root not in text:
        return text
    # Only where the root is the whole start of a path: not in `/old/ROOT` or `ROOT-backup`.
    whole_root = rf"(?<![\w./~}}-]){re.escape(root)}(?![\w.-])"
    return re.sub(whole_root, lambda _: str(project), text)


def _with_result(call: Call, result: dict[str, Any]) -> Call:
    content = result.get("content")
    if isinstance(content, list):
        content = "\n".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    text = str(content or "")[: limits.KEPT_CHARACTERS]
    if result.get("is_error"):
        return call.replace(error=text)
    return call.replace(output=text)
