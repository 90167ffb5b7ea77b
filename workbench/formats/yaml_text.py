"""YAML as plain JSON values, with the line of each."""

import io
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import ConstructorError, SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from workbench import limits
from workbench.errors import WorkbenchError
from workbench.formats.json_text import Pointer

_MOST_VALUES = 1_000_000
_OPEN_QUOTE = re.compile(r"""(?:[^"']|"[^"]*"|'[^']*')*+(?<=[\s=])["']""")
_ENDING = re.compile(r" *([#,])")
_STEP_LISTS = ("steps", "must_block", "must_ask", "must_allow", "must_not_block")
# A comment that could be the rest of a command. One that two spaces set apart is plainly meant.
_CLOSE_COMMENT = re.compile(r" (#[^\r\n]*)")
_SWALLOWED_ITEM = re.compile(r"\n\s*- ")

# Beside its own errors, ruamel lets out Python's: an assertion at `%YAML 1.3`, for example.
_PYTHON_ERRORS = (ValueError, TypeError, LookupError, AssertionError, OverflowError)


class _Plain(SafeConstructor):
    """Only the values that JSON has. Dates and the like stay text."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except _PYTHON_ERRORS:
            kind = str(node.tag).rpartition(":")[2]
            problem = f"{node.value!r:.60} cannot be read as !!{kind}"
            raise ConstructorError(problem=problem, problem_mark=node.start_mark) from None


for _tag in ("timestamp", "binary", "value"):
    _Plain.add_constructor(f"tag:yaml.org,2002:{_tag}", _Plain.construct_yaml_str)
for _tag in ("set", "omap", "pairs"):
    _Plain.add_constructor(f"tag:yaml.org,2002:{_tag}", _Plain.construct_undefined)


def read_yaml(text: str, file: str, has_steps: bool = True) -> tuple[Any, dict[Pointer, int]]:
    """`has_steps`: it is a scenario or a suite, in whose steps some valid YAML is refused."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Plain
    try:
        root = yaml.compose(text)
        if root is None:
            return None, {}
        lines = _lines(root, text, file, has_steps)
        return yaml.constructor.construct_document(root), lines
    except RecursionError:
        raise WorkbenchError(
            f"{file}: is nested deeper than the limit of {limits.NESTING} levels."
        ) from None
    except (YAMLError, *_PYTHON_ERRORS) as error:
        raise _not_valid(error, text, file) from None


def _not_valid(error: Exception, text: str, file: str) -> WorkbenchError:
    cause = getattr(error, "problem", None) or str(error)
    cause = cause.partition("\n")[0].partition(" with value ")[0].removeprefix("but ")
    if cause.startswith("version minor part"):
        cause = "only %YAML 1.1 and 1.2 are known; remove the %YAML line"
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return WorkbenchError(f"{file}: is not valid YAML: {cause}.")
    place = f"{file}:{mark.line + 1}:{mark.column + 1}"
    return WorkbenchError(f"{place}: is not valid YAML: {cause}.{_hint(text, mark.line)}")


def _hint(text: str, line: int) -> str:
    """What people often write, and the parser has no good name for."""
    lines = text.split("\n")
    for number in (line, line - 1):
        if 0 <= number < len(lines) and "\xa0" in lines[number]:
            return f" Line {number + 1} has a no-break space; type a plain one."
    at_fault = "".join(lines[line : line + 1])
    if at_fault.lstrip(" ").startswith("\t"):
        return " Indent with spaces, not tabs."
    return (
        " If this line is a command, put it in quotes."
        if at_fault.lstrip().startswith("- ")
        else ""
    )


def as_yaml(document: dict[str, Any]) -> str:
    """Block style, with the keys in their order."""
    yaml, text = YAML(pure=True), io.StringIO()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 1 << 20
    yaml.dump(document, text)
    return text.getvalue()


def _lines(root: Any, text: str, file: str, has_steps: bool) -> dict[Pointer, int]:
    """Each value's line. A value that YAML has misread is refused."""
    lines = {}
    for pointer, line, node in _walk(root, file):
        if slip := _misread(node, text):
            raise WorkbenchError(
                f"{file}:{node.start_mark.line + 1}: {slip} Put the whole text in quotes."
            )
        if has_steps and _is_in_step(node, pointer):
            _check_step_text(node, pointer, text, file)
        if pointer:
            lines[pointer] = line
    return lines


def _walk(root: Any, file: str) -> Iterator[tuple[Pointer, int, Any]]:
    """Each node, with its path and line. Aliases are followed, so this bounds what they repeat."""
    waiting: list[tuple[Pointer, Any, Any]] = [((), root, root)]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        pointer, start, node = waiting.pop()
        if len(pointer) > limits.NESTING:
            raise RecursionError
        yield pointer, start.start_mark.line + 1, node
        if isinstance(node, SequenceNode):
            waiting += [((*pointer, index), item, item) for index, item in enumerate(node.value)]
        elif isinstance(node, MappingNode):
            waiting += [((*pointer, str(key.value)), key, item) for key, item in node.value]
    raise WorkbenchError(f"{file}: holds more than the limit of {_MOST_VALUES:,} values.")


def _is_in_step(node: Any, pointer: Pointer) -> bool:
    return isinstance(node, ScalarNode) and bool(pointer) and pointer[0] in _STEP_LISTS


def _check_step_text(node: ScalarNode, pointer: Pointer, text: str, file: str) -> None:
    """Refuse a step's text that YAML has changed."""
    place = f"{file}:{node.start_mark.line + 1}"
    source = text[node.start_mark.index : node.end_mark.index]
    if source.startswith("! "):
        raise WorkbenchError(
            f"{place}: YAML takes the `!` off {source!r}. Put the whole text in quotes."
        )
    if node.style:
        return
    if _SWALLOWED_ITEM.search(source) or ("\n" in source and _is_command(pointer)):
        raise WorkbenchError(
            f"{place}: YAML joins this line and the next into one text: {node.value!r:.200}. "
            "For separate calls, start each with `- ` at the same indentation. For one command "
            "of several lines, write `- |` and indent the lines below it."
        )


def cut_commands(text: str, file: str) -> list[str]:
    """A sentence for each command that YAML ended at a `#`, in a text that `read_yaml` accepts.

    These are not errors, since the comment may be meant.
    """
    if " #" not in text:
        return []
    cut = {}
    for pointer, line, node in _walk(YAML(typ="safe", pure=True).compose(text), file):
        if not _is_in_step(node, pointer) or node.style or not _is_command(pointer):
            continue
        comment = _CLOSE_COMMENT.match(text, node.end_mark.index)
        if comment and node.value:
            cut[line] = (
                f"{file}:{line}: YAML cut a command at `#`: it is {node.value!r}, without "
                f"{comment[1]!r}. Put the whole command in quotes, or two spaces before a comment."
            )
    return [cut[line] for line in sorted(cut)]


def _is_command(pointer: Pointer) -> bool:
    """Whether a text at this place in a list of steps is a shell command."""
    if isinstance(pointer[-1], int):
        return pointer[-2] in (*_STEP_LISTS, "batch")
    return len(pointer) == 1 or pointer[-1] in ("bash", "command")


def _misread(node: Any, text: str) -> str:
    """Valid YAML that plainly does not say what its writer meant."""
    if isinstance(node, MappingNode) and not all(
        isinstance(key, ScalarNode) for key, _ in node.value
    ):
        return "YAML reads these brackets as a key."
    cut_short = isinstance(node, ScalarNode) and not node.style and _OPEN_QUOTE.match(node.value)
    if cut_short and (ending := _ENDING.match(text, node.end_mark.index)):
        return f"YAML ends {node.value!r} at the {ending[1]!r} inside its quotes."
    return ""
