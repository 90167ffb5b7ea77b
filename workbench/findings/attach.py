"""Gives a result its findings: those from reading the hooks, and those from their runs."""

from collections.abc import Iterator

from workbench.engine.edits import Proposal
from workbench.engine.findings import Finding
from workbench.engine.jobs import NO_ANSWER, Question, Result
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.trace import Timeline, Trace
from workbench.findings.crashes import crashes_in
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.origins import in_users_terms
from workbench.findings.outcomes import outcome_of
from workbench.findings.review import RANK, Review, distinct, review_of
from workbench.findings.rules import for_answer, for_crash, for_run, for_stops


def attach_findings(result: Trace | Timeline, loaded: LoadedPolicy, try_edits: bool = True) -> None:
    """Set a result's findings. An edit that only a run can try stays a proposal."""
    review = review_of(loaded)
    by_reading = review.findings
    if try_edits and any(finding.proposal for finding in by_reading):
        from workbench.findings.trials import tried_findings  # a healthy fire does not need it

        by_reading = tried_findings(review, notes=False)
    share_out(result, _combine(result, review, by_reading))


def share_out(result: Trace | Timeline, findings: list[Finding]) -> None:
    """Each step of a conversation gets the findings of its own hooks."""
    result.findings = findings
    if not result.findings:
        return
    for trace in result.walk():
        if trace is not result:
            names = {run.name for run in trace.runs}
            trace.findings = [finding for finding in result.findings if finding.hook in names]


def _combine(result: Trace | Timeline, review: Review, by_reading: list[Finding]) -> list[Finding]:
    """A run adds a finding if its code is new for the hook, or was milder before."""
    loaded = review.loaded
    # Reversed, so that the most severe of each code and hook is the one that stays.
    worst = {(finding.code, finding.hook): finding for finding in reversed(by_reading)}
    added: list[Finding] = []
    for finding in _from_runs(result, review):
        known = worst.get((finding.code, finding.hook)) or _same_from_loader(finding, loaded)
        if known is None or RANK[finding.severity] < RANK[known.severity]:
            worst[finding.code, finding.hook] = finding
            added.append(finding)
    if not added:
        return list(by_reading)
    added = [_with_known_edit(in_users_terms(new, loaded), by_reading) for new in added]
    kept = [old for old in by_reading if not any(_replaces(new, old) for new in added)]
    return distinct([*kept, *added])


def _with_known_edit(new: Finding, by_reading: list[Finding]) -> Finding:
    """Its edit may have passed the check already. A suite, which fires no row twice, shows that."""
    proposal = new.proposal
    if isinstance(proposal, Proposal) and any(old.edit == proposal.edit for old in by_reading):
        return new._replace(fix=proposal.with_edit, edit=proposal.edit)
    return new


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
            if context is None or not run.result or run.result.status in NO_ANSWER:
                continue
            if context.can_block_stops:
                stops.setdefault(run.hook, []).append(run)
            if run.result.status != "timed out" and not _is_uneventful(run):
                yield from _from_result(context, run, run.result, trace)
            for run_rule in for_run:
                yield from run_rule(context, run, trace)
    for hook, runs in stops.items():
        for stop_rule in for_stops:
            yield from stop_rule(review.contexts[hook], runs)


def _from_result(
    context: HookContext, run: HookRun, result: Result, trace: Trace
) -> Iterator[Finding]:
    """The findings on what broke in a run; and on its answer, if it came to give one."""
    crashes = list(crashes_in(context, run, result))
    for crash in crashes:
        for crash_rule in for_crash:
            yield from crash_rule(crash)
    answered = all(crash.consequence == "script went on" for crash in crashes)
    if not answered or isinstance(run.job, Question):
        return

    # After a failure, milder findings would only be about its error message.
    mildest = "note"
    if crashes:
        mildest = "error"
    elif any(finding.severity == "error" for finding in context.findings):
        mildest = "warning"
    outcome = outcome_of(context, run, trace)
    for answer_rule in for_answer:
        for finding in answer_rule(outcome):
            if RANK[finding.severity] <= RANK[mildest]:
                yield finding


def _is_uneventful(run: HookRun) -> bool:
    """It said nothing, and passed or blocked with the usual exit code."""
    if run.stdout or run.stderr or run.answer.failure or run.answer.discarded:
        return False
    if run.answer.decision == "block":
        return run.exit_code == BLOCKING_EXIT
    return run.exit_code == 0
