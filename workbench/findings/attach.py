"""Gives a result its findings: those from reading the hooks, and those from their runs."""

from collections.abc import Iterator

from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.trace import Timeline, Trace
from workbench.findings.origins import in_users_terms
from workbench.findings.review import RANK, Review, distinct, review_of
from workbench.findings.rules import RUN_RULES, STOP_RULES


def attach_findings(result: Trace | Timeline, loaded: LoadedPolicy) -> None:
    """Set a result's findings. Each step of a conversation gets those of its own hooks."""
    result.findings = _combine(result, loaded)
    if not result.findings:
        return
    for trace in result.walk():
        if trace is not result:
            names = {run.name for run in trace.runs}
            trace.findings = [finding for finding in result.findings if finding.hook in names]


def _combine(result: Trace | Timeline, loaded: LoadedPolicy) -> list[Finding]:
    """A run adds a finding if its code is new for the hook, or was milder before."""
    review = review_of(loaded)
    # Reversed, so that the most severe of each code and hook is the one that stays.
    worst = {(finding.code, finding.hook): finding for finding in reversed(review.findings)}
    added: list[Finding] = []
    for finding in _from_runs(result, review):
        known = worst.get((finding.code, finding.hook)) or _same_from_loader(finding, loaded)
        if known is None or RANK[finding.severity] < RANK[known.severity]:
            worst[finding.code, finding.hook] = finding
            added.append(finding)
    if not added:
        return list(review.findings)
    added = [in_users_terms(finding, loaded) for finding in added]
    kept = [old for old in review.findings if not any(_replaces(new, old) for new in added)]
    return distinct([*kept, *added])


def _replaces(new: Finding, old: Finding) -> bool:
    """A run has shown what reading had only suspected."""
    same_kind = (new.code, new.hook) == (old.code, old.hook)
    return same_kind and (old.severity == "note" or old.fix == new.fix)


def _same_from_loader(finding: Finding, loaded: LoadedPolicy) -> Finding | None:
    """The loader's finding of the same code about the same hook, which had no name yet."""
    places = [hook.where for hook in loaded.settings.hooks if hook.name == finding.hook]
    for old in loaded.settings.findings:
        if old.code == finding.code and old.where in places:
            return old
    return None


def _from_runs(result: Trace | Timeline, review: Review) -> Iterator[Finding]:
    stops: dict[Hook, list[HookRun]] = {}
    for trace in result.walk():
        for run in trace.runs:
            context = review.contexts.get(run.hook)
            if context is None or not _has_result(run):
                continue
            if context.can_block_stops:
                stops.setdefault(run.hook, []).append(run)
            for run_rule in RUN_RULES:
                yield from run_rule(context, run, trace)
    for hook, runs in stops.items():
        for stop_rule in STOP_RULES:
            yield from stop_rule(review.contexts[hook], runs)


def _has_result(run: HookRun) -> bool:
    return run.result is not None and run.result.status not in ("withheld", "abandoned")
