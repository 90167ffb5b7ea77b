"""The files that reach the model with no tool call: instruction files and `@file` mentions."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from workbench.engine.jobs import Host

_MENTION = r"""(?:^|\s)@(?:"([^"]+)"|([^\s"]+))"""
_FRONTMATTER_WITH_PATHS = r"---\s*\n(?:(?!---).*\n)*?paths:"
_DEEPEST_INCLUDE = 5


class InstructionFile(NamedTuple):
    """CLAUDE.md, a rules file, or a file that one of them includes.

    Attributes:
        memory_type: `User`, `Project` or `Local`.
        parents: The chain of files that led to it, the outermost first.
    """

    path: Path
    text: str
    memory_type: str
    parents: tuple[Path, ...] = ()

    def event_fields(self) -> dict[str, str]:
        """Its fields in the payload of InstructionsLoaded."""
        fields = {
            "file_path": str(self.path),
            "memory_type": self.memory_type,
            "load_reason": "session_start",
        }
        if self.parents:
            fields["load_reason"] = "include"
            fields["parent_file_path"] = str(self.parents[-1])
        return fields


def mentions(text: str, folder: Path, host: Host) -> Iterator[tuple[Path, str]]:
    """The files that a text names with `@`, and their content."""
    for quoted, bare in re.findall(_MENTION, text):
        # A bare name ends before a line range, such as #L10, or the sentence's punctuation.
        name = quoted or bare.partition("#")[0].rstrip(".,;:!?)")
        named = host.home / name[2:] if name.startswith("~/") else folder / name
        path = Path(os.path.normpath(named))
        content = host.read_file(path)
        if content is not None:
            yield path, content


def at_start(folders: list[Path], config_dir: Path | None, host: Host) -> Iterator[InstructionFile]:
    """The instruction files that are read when a session starts, in order.

    `folders` lead from the project's root down to the start folder.
    """
    seen: set[Path] = set()

    def with_includes(file: InstructionFile) -> Iterator[InstructionFile]:
        if file.path in seen or len(file.parents) > _DEEPEST_INCLUDE:
            return
        seen.add(file.path)
        yield file
        parents = (*file.parents, file.path)
        for path, text in mentions(file.text, file.path.parent, host):
            # Only the user's own files may include one from outside the project.
            if file.memory_type == "User" or path.is_relative_to(folders[-1]):
                yield from with_includes(InstructionFile(path, text, file.memory_type, parents))

    for memory_type, paths in _candidates(folders, config_dir).items():
        for path in paths:
            text = host.read_file(path)
            # A file with `paths:` waits until the model reads a file in its scope.
            if text and not re.match(_FRONTMATTER_WITH_PATHS, text):
                yield from with_includes(InstructionFile(path, text, memory_type))


def _candidates(folders: list[Path], config_dir: Path | None) -> dict[str, list[Path]]:
    """For each memory type, the files to try."""
    found = {}
    if config_dir:
        found["User"] = [config_dir / "CLAUDE.md", *_rules_files(config_dir)]
    found["Project"] = []
    for folder in folders:  # Case: start-folder/subfolder-of-a-repository
        found["Project"] += [folder / "CLAUDE.md", folder / ".claude/CLAUDE.md"]
        found["Project"] += _rules_files(folder / ".claude")
    found["Local"] = [folder / "CLAUDE.local.md" for folder in folders]
    return found


def _rules_files(folder: Path) -> list[Path]:
    rules = folder / "rules"
    if not rules.is_dir():
        return []
    return sorted(rules.rglob("*.md"))
