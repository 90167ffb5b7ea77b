"""The findings that need no run, cached until the settings or their scripts change."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary, proxy

from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Settings
from workbench.findings.endings import evident_endings
from workbench.findings.hook_context import HookContext
from workbench.findings.origins import in_users_terms
from workbench.findings.rules import for_answer, for_command, for_hook, for_policy
from workbench.findings.rules.settings import misspelt_keys
from workbench.findings.rules.starting import scripts_not_beside_the_file
from workbench.limits import file_stamp

RANK = {"error": 0, "warning": 1, "note": 2}


class Review:
    """Applies the rules to a policy. `single_file`: it is one file, away from its project.

    Attributes:
        contexts: One for each hook that the runtime loads, on an event that it knows.
        findings: The loader's and the rules', the most severe first. No edit has been tried yet.
        tried: What has become of those whose edit `trials.py` has tried.
    """

    def __init__(self, loaded: LoadedPolicy, single_file: bool = False) -> None:
        self.loaded = loaded
        self.tried: dict[Finding, Finding] = {}
        self._single_file = single_file
        self._stamps: dict[Path, object] = {}
        self.contexts = {
            hook: HookContext(loaded, hook, self._watch, single_file)
            for hook in loaded.settings.hooks
            if hook.enabled and not hook.unloaded and hook.event in loaded.runtime.events
        }
        every = list(self.contexts.values())
        for position, context in enumerate(every):
            context.earlier = every[:position]
            context.others = context.earlier + every[position + 1 :]
        self.findings = distinct(in_users_terms(each, loaded) for each in self._apply_rules(loaded))

    @property
    def fresh(self) -> bool:
        """No file that the findings depend on has changed."""
        return all(file_stamp(path) == stamp for path, stamp in self._stamps.items())

    def _watch(self, path: Path) -> None:
        # A new dict, because another thread may be looping over the old one in `fresh`.
        self._stamps = self._stamps | {path: file_stamp(path)}

    def _apply_rules(self, loaded: LoadedPolicy) -> Iterator[Finding]:
        # A single file's neighbours are not its business.
        misspelt = [] if self._single_file else list(misspelt_keys(loaded))
        for finding in loaded.settings.findings:
            # A misspelt key that loses hooks or rules has an error in place of the loader's note.
            if finding.code != "unknown-key" or all(finding.where != m.where for m in misspelt):
                yield finding
        yield from misspelt
        for policy_rule in for_policy:
            yield from policy_rule(loaded, self._watch)
        for context in self.contexts.values():
            context.findings = list(about_hook(context))
            yield from context.findings
        if self._single_file:
            yield from scripts_not_beside_the_file(self.contexts.values())


def about_hook(context: HookContext) -> Iterator[Finding]:
    for rule in for_hook:
        yield from rule(context)
    if context.hook.type != "command":
        return
    for rule in for_command:
        yield from rule(context)
    for outcome in evident_endings(context):
        for answer_rule in for_answer:
            # A note on an ending that may never be reached is not worth reading.
            yield from (each for each in answer_rule(outcome) if each.severity != "note")


_reviews: WeakKeyDictionary[Settings, Review] = WeakKeyDictionary()


def review_of(loaded: LoadedPolicy) -> Review:
    """The cached review of a policy, or a new one if its files have changed."""
    review = _reviews.get(loaded.settings)
    if review is None or not review.fresh:
        # A strong reference from the value to its key would keep both in the cache for ever.
        review = Review(loaded._replace(settings=proxy(loaded.settings)))
        _reviews[loaded.settings] = review
    return review


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, the most severe first.

    Repeats come from hooks that share a script or a matcher, and from a mistake made twice.
    """
    unique = []
    seen: set[object] = set()
    for finding in findings:
        keys = {(finding.message, finding.where), (finding.message, finding.hook or finding.where)}
        if not keys & seen:
            unique.append(finding)
        seen |= keys
    return sorted(unique, key=lambda finding: RANK[finding.severity])
