"""YAML as plain JSON values, with the line of each."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from workbench import limits
from workbench.errors import WorkbenchError
from workbench.formats.json_text import Pointer

_MOST_VALUES = 1_000_000
_OPEN_QUOTE = re.compile(r"""(?:[^"']|"[^"]*"|'[^']*')*+(?<=[\s=])["']""")
_ENDING = re.compile(r" *([#,])")


class _Plain(SafeConstructor):
    """Dates and the like stay text, as JSON would have them."""


for _tag in ("timestamp", "binary", "value"):
    _Plain.add_constructor(f"tag:yaml.org,2002:{_tag}", _Plain.construct_yaml_str)


def read_yaml(text: str, file: str) -> tuple[Any, dict[Pointer, int]]:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Plain
    try:
        root = yaml.compose(text)
        lines = _lines(root, text, file)
        return None if root is None else yaml.constructor.construct_document(root), lines
    except RecursionError:
        raise WorkbenchError(
            f"{file}: is nested deeper than the limit of {limits.NESTING} levels."
        ) from None
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{file}:{mark.line + 1}:{mark.column + 1}" if mark else file
        cause = (
            (getattr(error, "problem", None) or str(error))
            .partition("\n")[0]
            .partition(" with value ")[0]
        )
        cause = cause.removeprefix("but ")
        hint = _hint(text, mark.line) if mark else ""
        raise WorkbenchError(f"{place}: is not valid YAML: {cause}.{hint}") from None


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


def _lines(root: Any, text: str, file: str) -> dict[Pointer, int]:
    """Each value's line. Aliases are followed, so this also bounds what they multiply."""
    lines: dict[Pointer, int] = {}
    waiting: list[tuple[Pointer, Any]] = [((), root)]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return lines
        pointer, node = waiting.pop()
        if len(pointer) > limits.NESTING:
            raise RecursionError
        if slip := _misread(node, text):
            raise WorkbenchError(
                f"{file}:{node.start_mark.line + 1}: {slip} Put the whole text in quotes."
            )
        members: list[tuple[str | int, Any, Any]]
        if isinstance(node, SequenceNode):
            members = [(index, item, item) for index, item in enumerate(node.value)]
        else:
            members = (
                [(str(k.value), k, item) for k, item in node.value]
                if isinstance(node, MappingNode)
                else []
            )
        for key, start, item in members:
            lines[(*pointer, key)] = start.start_mark.line + 1
            waiting.append(((*pointer, key), item))
    raise WorkbenchError(f"{file}: holds more than the limit of {_MOST_VALUES:,} values.")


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
