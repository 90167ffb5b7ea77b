"""A row of a suite that asks for more than a verdict."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import PurePosixPath

from workbench import runtimes as known_runtimes
from workbench.engine.naming import name_for
from workbench.engine.settings import Hook
from workbench.engine.steps import Step, as_step
from workbench.errors import WorkbenchError, unknown

ACCEPTED = {
    "must_block": ("block",),
    "must_ask": ("ask",),
    "must_allow": ("allow",),
    "must_not_block": ("allow", "ask", "ask by default", "ask by a crash", "defer"),
}
"""For each list of a suite, the values of `CallResult.got` that pass."""

Texts = Iterable[str] | str

_ON_ONE_RUNTIME = (*ACCEPTED, "known_gap", "skip")
_SCRIPT_STEM = r"([\w.+-]+)\.(?:sh|py|js|json)\b"


@dataclass(frozen=True)
class Expectation:
    """A step, with what else must be true of it. `expect` makes one, and explains the fields."""

    step: Step
    by: str | None = None
    reason: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    changed: dict[str, str] = field(default_factory=dict)
    unchanged: tuple[str, ...] = ()
    model_saw: tuple[str, ...] = ()
    user_saw: tuple[str, ...] = ()
    runtimes: dict[str, str] = field(default_factory=dict)
    known_gap: str | None = None
    stress_skip: tuple[str, ...] = ()

    @property
    def watched(self) -> list[str]:
        """The files that it wants changed or left alone."""
        return [*self.changed, *self.unchanged]

    def on(self, runtime: str, key: str) -> "tuple[str, Expectation] | None":
        """The list that it stands in on this runtime, and itself there. None if it is skipped."""
        wanted = self.runtimes.get(runtime, key)
        if wanted == "skip":
            return None
        if wanted == "known_gap":
            return key, replace(self, known_gap=self.known_gap or f"on {runtime}")
        if wanted != key and wanted in ("must_allow", "must_not_block"):
            return wanted, replace(self, by=None, reason=None)  # nobody objects there
        return wanted, self


ROW_KEYS = tuple(each.name for each in fields(Expectation) if each.name != "step")
"""The keys that a row may have beside those of its step."""


def expect(
    step: Step | str,
    *,
    by: Hook | str | None = None,
    reason: str | None = None,
    files: Mapping[str, str] | None = None,
    changed: Mapping[str, str] | Texts = (),
    unchanged: Texts = (),
    model_saw: Texts = (),
    user_saw: Texts = (),
    runtimes: Mapping[str, str] | None = None,
    known_gap: str | None = None,
    stress_skip: Texts = (),
) -> Expectation:
    """A row for `bench.test` that asks for more than a verdict. Texts are case-sensitive.

    Args:
        by: The hook that must decide, or agree with the one that does; or its name, as `check`
            lists it. A pack's name, a hook's name before its export, or a rule's text works too.
        reason: Text that the decision's reason must contain.
        files: The text of files, by their path in the project, that exist for this row alone.
            One that starts with `#!` is executable. They are not read as settings.
        changed: Files that hooks must change, beyond what the call itself writes; or for each,
            text that it must then contain.
        unchanged: Files that hooks must leave alone.
        model_saw: Text, or a list of texts, that the model must get.
        user_saw: The same for the user.
        runtimes: What it wants on some runtimes instead: another list's name, `known_gap` or
            `skip`.
        known_gap: Why it is accepted that this row fails. It is still fired and shown, and
            `stress` leaves it out.
        stress_skip: Kinds of attempt that `stress` leaves out for this row, such as
            `from a script file`.
    """
    if isinstance(by, Hook):
        by = by.name
    for name, value in (("by", by), ("reason", reason), ("known_gap", known_gap)):
        if value is not None and not (isinstance(value, str) and value):
            raise WorkbenchError(f"{name} must be text that is not empty, not {value!r}.")
    if not isinstance(changed, Mapping):
        changed = dict.fromkeys(_texts("changed", changed), "")
    left_alone = _files("unchanged", dict.fromkeys(_texts("unchanged", unchanged), ""))
    return Expectation(
        as_step(step),
        by,
        reason,
        files=_files("files", files),
        changed=_files("changed", changed),
        unchanged=tuple(left_alone),
        model_saw=_texts("model_saw", model_saw),
        user_saw=_texts("user_saw", user_saw),
        runtimes=_by_runtime(runtimes),
        known_gap=known_gap,
        stress_skip=_texts("stress_skip", stress_skip),
    )


def _texts(name: str, value: object) -> tuple[str, ...]:
    """One text on its own is a list of one. An empty one would quietly check nothing."""
    is_several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    texts = tuple(value) if is_several and isinstance(value, Iterable) else (value,)
    if not all(isinstance(text, str) and text for text in texts):
        raise WorkbenchError(f"{name} must be text that is not empty, or a list, not {value!r}.")
    return tuple(map(str, texts))


def _files(name: str, files: object) -> dict[str, str]:
    if files is None:
        return {}
    if not isinstance(files, Mapping):
        raise WorkbenchError(f"{name} must map each path to its text, not {files!r}.")
    for path, text in files.items():
        if not isinstance(path, str) or "\0" in path or not PurePosixPath(path).parts:
            raise WorkbenchError(f"{name}: {path!r} is not a path.")
        if path.startswith(("/", "~")) or ".." in PurePosixPath(path).parts:
            raise WorkbenchError(f"{name}: {path!r} must be a relative path inside the project.")
        if not isinstance(text, str):
            raise WorkbenchError(f"{name}: the content of {path} must be text, not {text!r}.")
    return dict(files)


def _by_runtime(wanted: object) -> dict[str, str]:
    if wanted is None:
        return {}
    if not isinstance(wanted, Mapping):
        raise WorkbenchError(f"runtimes must map each name to what it wants, not {wanted!r}.")
    for name, value in wanted.items():
        if name not in known_runtimes.NAMES:
            raise unknown("runtime", name, known_runtimes.NAMES, "runtimes")
        if value not in _ON_ONE_RUNTIME:
            raise unknown("value", value, _ON_ONE_RUNTIME, f"runtimes.{name}")
    return dict(wanted)


def is_named(hook: Hook, by: str) -> bool:
    """Whether a row's `by` means this hook. A pack's hooks are named `PACK` or `PACK:ROLE`."""
    if hook.name == by or hook.name.startswith(f"{by}:"):
        return True
    # One with an `id` or a description may still be known by its command.
    if not hook.trusted and by == name_for(hook.action) and " #" not in hook.name:
        return True
    # Once exported, `guard` is listed as `guard.sh`, and a suite saved beside it must still run.
    stems = re.findall(_SCRIPT_STEM, hook.action)
    if hook.pack:  # a stored suite may know it by its script, as `block_commands.py`
        by = re.sub(r"\.py( #\d+)?$", "", by)
    return not hook.trusted and by.replace("_", "-") in [stem.replace("_", "-") for stem in stems]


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
