"""Finding the suites that a project has for itself."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from workbench import limits
from workbench.analysis.suite_files import KEYS, SUFFIXES
from workbench.errors import WorkbenchError
from workbench.formats.documents import read_document

DEFAULT_NAME = "hook-tests.yaml"

_DEPTH = 2  # as far as `tests/hooks/` or `.claude/hooks/`
_MOST_FILES = 2000
_NOT_THE_PROJECTS = {".git", ".ipynb_checkpoints", ".venv", "venv", "node_modules", "build", "dist"}
_LIST_OF_A_SUITE = re.compile(rf"""\b(?:{"|".join(KEYS)})["']?\s*:""".encode())


def suites_in(project: Path, runtime: str) -> list[Path]:
    """The likeliest first: those for this runtime, then the usual name, then the nearest."""
    ranks = {}
    for path, _ in zip(_documents(project), range(_MOST_FILES), strict=False):
        with suppress(WorkbenchError, OSError, ValueError):
            if not _LIST_OF_A_SUITE.search(limits.read_bounded(path, str(path))):
                continue
            keys = _keys_of(path)
            if (path.parent / str(keys.get("project") or ".")).resolve() == project:
                is_for_another = keys.get("runtime", runtime) != runtime
                ranks[path] = is_for_another, path.name != DEFAULT_NAME, len(path.parts), path
    return sorted(ranks, key=ranks.__getitem__)


def _documents(project: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(project):
        is_deepest = len(Path(folder).relative_to(project).parts) == _DEPTH
        subfolders[:] = [] if is_deepest else sorted(set(subfolders) - _NOT_THE_PROJECTS)
        paths = (Path(folder, name) for name in names if name.lower().endswith(SUFFIXES))
        # A link may lead out of the project, where a save would then write.
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _keys_of(path: Path) -> dict[str, object]:
    """A suite that cannot be parsed still counts, so that opening it says what is wrong."""
    try:
        keys = read_document(path).expect(dict)
    except WorkbenchError:
        return {}
    if keys.keys().isdisjoint(KEYS):
        raise WorkbenchError(f"{path}: is no suite.")
    return keys
