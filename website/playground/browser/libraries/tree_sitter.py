"""tree-sitter and its Bash grammar, through web-tree-sitter. A tree is copied over whole."""

import json
from itertools import accumulate
from typing import Any, NamedTuple

import page  # type: ignore[import-not-found]


class Point(NamedTuple):
    row: int
    column: int


class Node:
    def __init__(self, source: bytes, parent: "Node | None", fields: list[Any]) -> None:
        self.type, self.field, self.start_byte, self.end_byte = fields[:4]
        self.is_named, self.is_missing, self.has_error = fields[4:]
        self.is_error = self.type == "ERROR"
        self.id = id(self)
        self.parent = parent
        self.children: list[Node] = []
        self.prev_sibling: Node | None = None
        self.next_sibling: Node | None = None
        self._source = source
        if parent and parent.children:
            self.prev_sibling = parent.children[-1]
            self.prev_sibling.next_sibling = self
        if parent:
            parent.children.append(self)

    @property
    def text(self) -> bytes:
        return self._source[self.start_byte : self.end_byte]

    @property
    def start_point(self) -> Point:
        line_start = self._source.rfind(b"\n", 0, self.start_byte) + 1
        return Point(self._source.count(b"\n", 0, self.start_byte), self.start_byte - line_start)

    @property
    def child_count(self) -> int:
        return len(self.children)

    @property
    def named_children(self) -> list["Node"]:
        return [child for child in self.children if child.is_named]

    def children_by_field_name(self, name: str) -> list["Node"]:
        return [child for child in self.children if child.field == name]

    def child_by_field_name(self, name: str) -> "Node | None":
        return next(iter(self.children_by_field_name(name)), None)

    def walk(self) -> "TreeCursor":
        return TreeCursor(self)


class TreeCursor:
    """It never leaves the node at which it began."""

    def __init__(self, root: Node) -> None:
        self.node = self._root = root

    def goto_first_child(self) -> bool:
        return self._go(next(iter(self.node.children), None))

    def goto_next_sibling(self) -> bool:
        return self.node is not self._root and self._go(self.node.next_sibling)

    def goto_parent(self) -> bool:
        return self.node is not self._root and self._go(self.node.parent)

    def _go(self, node: Node | None) -> bool:
        self.node = node or self.node
        return node is not None


class Tree(NamedTuple):
    root_node: Node


def language() -> str:
    return "bash"


class Language(NamedTuple):
    name: str


class Parser(NamedTuple):
    language: Language

    def parse(self, source: bytes) -> Tree:
        text = source.decode()
        in_bytes = _byte_offsets(text)
        nodes: list[Node] = []
        for parent, kind, field, start, end, *flags in json.loads(page.parseBash(text)):
            fields = [kind, field, in_bytes[start], in_bytes[end], *flags]
            nodes.append(Node(source, nodes[parent] if nodes else None, fields))
        return Tree(nodes[0])


def _byte_offsets(text: str) -> "range | list[int]":
    """For each offset in UTF-16 units, which JavaScript counts, that in UTF-8 bytes."""
    if text.isascii():
        return range(len(text) + 1)
    widths = []
    for character in text:
        width = len(character.encode())
        widths += [0, width] if width == 4 else [width]  # those of four bytes take two units
    return [0, *accumulate(widths)]
