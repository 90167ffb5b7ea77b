"""Our own files, scenarios and suites, in JSON or YAML: their data, and the line of each value."""

import json
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from workbench import limits
from workbench.errors import WorkbenchError, unknown
from workbench.formats.atomic import write_files
from workbench.formats.json_text import Pointer, check_nesting, json_lines, repeated_keys
from workbench.formats.schema import kind_of

T = TypeVar("T")


class Node(NamedTuple):
    """A value, and where it stands, for messages that name the file, the line and the path."""

    value: Any
    file: str
    lines: Callable[[], dict[Pointer, int]]
    pointer: Pointer = ()

    @property
    def place(self) -> str:
        """Such as `suite.yaml:4: must_block[2]`."""
        place = self.file
        lines = self.lines()
        for depth in range(len(self.pointer), 0, -1):
            if self.pointer[:depth] in lines:
                place += f":{lines[self.pointer[:depth]]}"
                break
        keys = [f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.pointer]
        if path := "".join(keys).lstrip("."):
            place += f": {path}"
        return place

    def error(self, cause: str) -> WorkbenchError:
        return WorkbenchError(f"{self.place}: {cause}")

    def expect(self, kind: type[T]) -> T:
        if not isinstance(self.value, kind):
            cause = f"must be {kind_of(kind())}, not {kind_of(self.value)}."
            if kind is str and isinstance(self.value, bool | int | float):
                cause += " Put it in quotes."
            raise self.error(cause)
        return self.value

    def child(self, key: str | int) -> "Node":
        return self._replace(value=self.value[key], pointer=(*self.pointer, key))

    def items(self) -> list["Node"]:
        return [self.child(index) for index in range(len(self.expect(list)))]

    def fields(self, valid: Collection[str] | None = None) -> dict[str, "Node"]:
        """An object's members, whose keys must be among `valid`. An empty one counts as absent."""
        members = {str(key): self.child(key) for key in self.expect(dict)}
        for key, member in members.items():
            if valid is not None and key not in valid:
                raise unknown("key", key, valid, member.place)
        return {key: member for key, member in members.items() if member.value is not None}


def read_document(path: Path) -> Node:
    """A `.json` file as JSON, any other as YAML."""
    content = limits.read_bounded(path, str(path))
    return parse_document(content, str(path), is_json=path.suffix.lower() == ".json")


def parse_document(content: bytes, file: str, *, is_json: bool) -> Node:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise WorkbenchError(f"{file}:{line}: is not UTF-8 text. Save it as UTF-8.") from None
    if not text.strip():
        raise WorkbenchError(f"{file}: is empty.")
    if text.lstrip().startswith("```"):
        raise WorkbenchError(
            f"{file}: starts with a Markdown fence. Remove the lines of backticks."
        )
    check_nesting(text, file)
    if is_json:
        return Node(_json(text, file), file, cache(lambda: json_lines(text)))
    from workbench.formats.yaml_text import read_yaml  # slow to import

    value, lines = read_yaml(text, file)
    return Node(value, file, lambda: lines)


def write_document(path: Path, text: str) -> None:
    """Write a suite or a report, and the folders that lead to it. On failure the old file stays."""
    write_files({path: text.encode(errors="replace")})


def save_edit(path: Path, text: str, read: bytes) -> bytes:
    """Write edited text over a file that still holds the bytes that were `read`.

    Returns what it holds now, which is the next edit's `read`.
    """
    if not path.is_file() or limits.read_bounded(path, str(path)) != read:
        raise WorkbenchError(
            f"{path}: has changed on disk since it was read, so it was not overwritten. "
            "Read it again, and repeat your edit."
        )
    content = text.encode(errors="replace")
    write_files({path: content})
    return content


def _json(text: str, file: str) -> Any:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{file}:{error.lineno}:{error.colno}"
        raise WorkbenchError(
            f"{place}: is not valid JSON: {_common_mistake(text, error.pos) or error.msg}."
        ) from None
    except ValueError as error:
        raise WorkbenchError(f"{file}: is not valid JSON: {error}.") from None
    if repeated := repeated_keys(text):
        raise WorkbenchError(f"{file}: the key {repeated[0]!r} occurs twice in one object.")
    return value


def _common_mistake(text: str, at: int) -> str:
    """What people often write, and the parser has no good name for."""
    before = text[: at + 1].rstrip("]}").rstrip()
    after = text[at:].removeprefix(",").lstrip()
    # Python points at the comma or at the bracket, depending on its release.
    if before.endswith(",") and after.startswith(("]", "}")):
        return "there is a comma before a closing bracket; remove it"
    if text.startswith(("//", "/*", "#"), at):
        return "JSON has no comments; remove this one, or use YAML"
    if text.startswith("\xa0", at):
        return "this is a no-break space; type a plain one"
    return ""
