"""Resolving git's conflicts in settings that two branches have both exported to.

Git merges lines, so two additions at one place conflict. Here they are merged as values.
"""

from pathlib import Path, PurePosixPath
from typing import Any

from workbench import limits, runtimes
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.formats.atomic import write_files
from workbench.formats.json_edit import revised
from workbench.formats.json_merge import merged
from workbench.formats.json_text import json_object
from workbench.handlers.conflicts import conflicts
from workbench.workspace.rule_files import is_rule_file, rules_document, rules_text


def resolve_conflicts(folder: Path) -> dict[str, str]:
    """Merge the runtimes' files that are in conflict. For each: why that failed, or else ""."""
    by_folder = {PurePosixPath(each.script_folder).parts[0]: each for each in runtimes.every()}
    problems = {}
    for name, versions in conflicts(folder).items():
        path = folder / name
        if runtime := by_folder.get(PurePosixPath(name).parts[0]):
            try:
                text = _merged_text(runtime, name, versions)
                # With no marker left, the user has resolved it, and that must not be undone.
                if b"<<<<<<<" in limits.read_bounded(path, name):
                    write_files({path: text.encode(errors="backslashreplace")})
                problems[name] = ""
            except WorkbenchError as error:
                problems[name] = str(error)
    return problems


def _merged_text(runtime: Runtime, name: str, versions: list[bytes | None]) -> str:
    texts = [None if each is None else each.decode(errors="replace") for each in versions]
    if texts[1] is None or texts[2] is None:
        raise WorkbenchError("one side has deleted it")
    base, ours, theirs = (text and _document(runtime, name, text) for text in texts)
    document = merged(base or None, ours, theirs)
    if is_rule_file(runtime, name):
        return rules_text(runtime, document)
    return revised(texts[1], document)


def _document(runtime: Runtime, name: str, text: str) -> dict[str, Any]:
    if is_rule_file(runtime, name):
        document = rules_document(runtime, text)
    else:
        document = json_object(text.removeprefix("\ufeff"))
    if document is None:
        raise WorkbenchError("it is a script, or another file that is not plain JSON")
    return document
