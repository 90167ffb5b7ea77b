"""The findings of reading alone. They are kept for as long as the settings and their scripts stay the same."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary, proxy

from workbench.analysis.findings.entry import of_entry, of_files
from workbench.analysis.findings.hook_context import HookContext
from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Settings

_RANK = {"error": 0, "warning": 1, "note": 2}
_TRIVIAL = ("cat >/dev/null", "cat > /dev/null", "true", "exit 0", "exit 2")


class Review:
    """`lone`: the settings are one file, away from its project."""

    def __init__(self, loaded: LoadedPolicy, single_file: bool = False) -> None:
        self.stamps: dict[Path, object] = {}
        self.single_file = single_file
        live = [hook for hook in loaded.settings.hooks if hook.enabled and not hook.unloaded]
        known = [hook for hook in live if hook.event in loaded.runtime.events]
        self.subjects = {hook: HookContext(loaded, hook, self._watch) for hook in known}
        found = (finding for subject in self.subjects.values() for finding in self._read(subject))
        self.findings = distinct(
            [*loaded.settings.findings, *of_files(loaded, self._watch), *found]
        )

    def _watch(self, path: Path) -> None:
        self.stamps = self.stamps | {path: _stamp(path)}

    @property
    def fresh(self) -> bool:
        return all(_stamp(path) == stamp for path, stamp in self.stamps.items())

    def _read(self, subject: HookContext) -> Iterator[Finding]:
        yield from of_entry(subject)
        if subject.hook.type != "command" or _is_trivial(subject):
            return
        from workbench.analysis.findings import inputs, starting, static_exits

        yield from starting.of_start(subject, self.single_file)
        yield from inputs.of_inputs(subject, self.single_file)
        yield from static_exits.of_endings(subject)


_reviews: WeakKeyDictionary[Settings, Review] = WeakKeyDictionary()


def review_of(loaded: LoadedPolicy) -> Review:
    review = _reviews.get(loaded.settings)
    if review is None or not review.fresh:
        # A review that held its settings would keep them, and itself, for ever.
        review = _reviews[loaded.settings] = Review(
            loaded._replace(settings=proxy(loaded.settings))
        )
    return review


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """The gravest first, and each once, though hooks share a script or a matcher, or a script repeats a fault."""
    unique, said = [], set[object]()
    for finding in findings:
        marks = {(finding.message, finding.where), (finding.message, finding.hook or finding.where)}
        unique += [] if marks & said else [finding]
        said |= marks
    return sorted(unique, key=lambda finding: _RANK[finding.severity])


def _is_trivial(subject: HookContext) -> bool:
    """Whether a command is too plain to be worth loading a parser for."""
    statements = re.split(r"\s*;\s*", subject.hook.action)
    if "args" in subject.hook.fields or not all(statement in _TRIVIAL for statement in statements):
        return False
    guards = subject.event.moment == "before_tool" and subject.decode(code=2).decision == "block"
    return guards or "exit 2" not in statements


def _stamp(path: Path) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode
