"""A row of a suite that asks for more than a verdict."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from workbench.engine.settings import Hook
from workbench.engine.steps import Step, as_step
from workbench.errors import WorkbenchError

_SCRIPT_STEM = r"([\w.+-]+)\.(?:sh|py|js|json)\b"


@dataclass(frozen=True)
class Expectation:
    """A step, with what else must be true of it. `expect` makes one, and explains the fields."""

    step: Step
    by: str | None = None
    reason: str | None = None
    files: dict[str, str] = field(default_factory=dict)


def expect(
    step: Step | str,
    *,
    by: Hook | str | None = None,
    reason: str | None = None,
    files: Mapping[str, str] | None = None,
) -> Expectation:
    """A row for `bench.test` that asks for more than a verdict.

    Args:
        by: The hook that must decide, or its name. A pack's name or a rule's text works too.
        reason: Text that the decision's reason must contain. It is case-sensitive.
        files: The text of files, by their path in the project, that exist for this row alone.
            One that starts with `#!` is executable.
    """
    if isinstance(by, Hook):
        by = by.name
    for name, value in (("by", by), ("reason", reason)):
        if value is not None and not (isinstance(value, str) and value):
            raise WorkbenchError(f"{name} must be text that is not empty, not {value!r}.")
    if files is None:
        files = {}
    if not isinstance(files, Mapping):
        raise WorkbenchError(f"files must map each path to its text, not {files!r}.")
    for path, text in files.items():
        _check_file(path, text)
    return Expectation(as_step(step), by, reason, dict(files))


def is_named(hook: Hook, by: str) -> bool:
    """Whether a row's `by` means this hook. A pack's hooks are named `PACK` or `PACK:ROLE`."""
    if hook.name == by or hook.name.startswith(f"{by}:"):
        return True
    # Once exported, `guard` is listed as `guard.sh`, and a suite saved beside it must still run.
    stems = re.findall(_SCRIPT_STEM, hook.action)
    if hook.pack:  # a stored suite may know it by its script, as `block_commands.py`
        by = re.sub(r"\.py( #\d+)?$", "", by)
    return not hook.trusted and by.replace("_", "-") in [stem.replace("_", "-") for stem in stems]


def _check_file(path: object, text: object) -> None:
    if not isinstance(path, str) or "\0" in path or not PurePosixPath(path).parts:
        raise WorkbenchError(f"files: {path!r} is not a path.")
    if path.startswith(("/", "~")) or ".." in PurePosixPath(path).parts:
        raise WorkbenchError(f"files: {path!r} must be a relative path inside the project.")
    if not isinstance(text, str):
        raise WorkbenchError(f"files: the content of {path} must be text, not {text!r}.")


def as_expectation(row: Expectation | Step | str) -> Expectation:
    """A plain step asks for nothing more."""
    if isinstance(row, Expectation):
        return row
    return Expectation(as_step(row))


def simplest(row: Expectation) -> Expectation | Step:
    """The reverse of `as_expectation`."""
    if row == Expectation(row.step):
        return row.step
    return row


def as_rows(values: object) -> list[Expectation | Step]:
    """One list of a suite. One row on its own is a list of one."""
    if isinstance(values, str | Step | dict) or not isinstance(values, Iterable):
        values = [values]
    return [value if isinstance(value, Expectation) else as_step(value) for value in values]
