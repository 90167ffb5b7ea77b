"""Editing YAML text, so that whatever keeps its value also keeps its comments and its quotes."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.tokens import CommentToken
from ruamel.yaml.util import load_yaml_guess_indent

from workbench.errors import WorkbenchError
from workbench.formats.yaml_text import read_yaml


def revised(text: str, document: dict[str, Any]) -> str | None:
    """The text of a valid YAML mapping, changed to hold `document`.

    A list keeps its order, and new items go to its end. None if the result would say anything
    else, as where an alias makes two lists one.
    """
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    source = text.removeprefix(bom).replace("\r\n", "\n")
    old, _ = read_yaml(source, "")
    if old == document:
        return text
    try:
        yaml = _in_the_style_of(source)
        root = yaml.load(source)
        _revise_mapping(root, old, document)
        stream = io.StringIO()
        yaml.dump(root, stream)
        new = _heading_of(source) + stream.getvalue()
        if read_yaml(new, "")[0] != document:
            return None
    except (YAMLError, WorkbenchError):
        return None
    return bom + (new.replace("\n", "\r\n") if "\r\n" in text else new)


def _in_the_style_of(text: str) -> YAML:
    yaml = YAML(pure=True)
    yaml.preserve_quotes = True
    yaml.width = 1 << 20
    _, indent, offset = load_yaml_guess_indent(text)
    if offset is None:  # it has no list with dashes yet
        indent, offset = 4, 2
    yaml.indent(sequence=indent, offset=offset)
    return yaml


def _heading_of(text: str) -> str:
    """A `---` line, with the comments above it. The round trip drops both."""
    heading, marker, _ = f"\n{text}".partition("\n---\n")
    return f"{heading}{marker}"[1:] if marker else ""


def _revise_mapping(node: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        del node[key]
    for key, value in new.items():
        if key in old and old[key] == value:
            continue
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _keep_next_heading(node, key)
            _revise_mapping(node[key], old[key], value)
        elif isinstance(value, list) and isinstance(old.get(key), list):
            _keep_next_heading(node, key)
            _revise_list(node[key], old[key], value)
        else:
            node[key] = value


def _revise_list(node: Any, old: list[Any], new: list[Any]) -> None:
    added = list(new)
    dropped = []
    for index, item in enumerate(old):
        if item in added:
            added.remove(item)
        else:
            dropped.append(index)
    for index in reversed(dropped):
        del node[index]
    node.extend(added)


def _keep_next_heading(mapping: Any, key: str) -> None:
    """The comments above the next key hang on this value's last line, before any new item."""
    keys = list(mapping)
    token = _last_comment(mapping[key])
    if token is None or key == keys[-1]:
        return
    own_line, _, below = token.value.partition("\n")
    if below:
        token.value = own_line + "\n"
        slots = mapping.ca.items.setdefault(keys[keys.index(key) + 1], [None, None, None, None])
        slots[1] = [CommentToken(below, CommentMark(0)), *(slots[1] or ())]


def _last_comment(node: Any) -> Any:
    """The comment after a block's last value."""
    if not isinstance(node, dict | list) or not node:
        return None
    block: Any = node
    last, slot = (list(node)[-1], 2) if isinstance(node, dict) else (len(node) - 1, 0)
    return block.ca.items.get(last, [None] * 4)[slot] or _last_comment(block[last])
