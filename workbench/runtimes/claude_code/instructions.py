"""The files that reach the model with no tool call: CLAUDE.md and its kin, and `@file` mentions."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.jobs import Host

_MENTION = r"""(?:^|\s)@(?:"([^"]+)"|([^\s"]+))"""
_DEEPEST_INCLUDE = 5


def mentions(text: str, folder: Path, host: Host) -> Iterator[tuple[Path, str]]:
    """The files that a text names with `@`, and their content."""
    for quoted, bare in re.findall(_MENTION, text) if "@" in text else ():
        name = quoted or bare.partition("#")[0].rstrip(".,;:!?)")
        path = Path(
            os.path.normpath(host.home / name[2:] if name.startswith("~/") else folder / name)
        )
        if (content := host.read_file(path)) is not None:
            yield path, content


def at_start(
    project: Path, config: Path | None, host: Host
) -> Iterator[tuple[dict[str, str], str]]:
    """For each instruction file read at the start, the fields of InstructionsLoaded and its text."""
    places = [("User", path) for path in (config / "CLAUDE.md", *_rules(config))] if config else []
    own = (project / "CLAUDE.md", project / ".claude/CLAUDE.md", *_rules(project / ".claude"))
    places += [("Project", path) for path in own] + [("Local", project / "CLAUDE.local.md")]
    seen: set[Path] = set()

    def load(
        kind: str, path: Path, text: str, parents: list[Path]
    ) -> Iterator[tuple[dict[str, str], str]]:
        if path in seen or len(parents) > _DEEPEST_INCLUDE:
            return
        seen.add(path)
        why = {"load_reason": "include", "parent_file_path": str(parents[-1])} if parents else {}
        yield (
            {"file_path": str(path), "memory_type": kind, "load_reason": "session_start"} | why,
            text,
        )
        for included, content in mentions(text, path.parent, host):
            if kind == "User" or included.is_relative_to(project):
                yield from load(kind, included, content, [*parents, path])

    for kind, path in places:
        text = host.read_file(path)
        if text and not re.match(r"---\s*\n(?:(?!---).*\n)*?paths:", text):
            yield from load(kind, path, text, [])


def _rules(folder: Path) -> list[Path]:
    return sorted((folder / "rules").rglob("*.md")) if (folder / "rules").is_dir() else []
