"""Why a hook does not do what its author meant.

`review` holds what reading shows, and `hindsight` what a run shows. Both take what they know of a runtime from
its tables, and by asking it: what it would start (`rehearsal`), what it matches, and what it makes of an answer.
"""

from collections.abc import Iterator

from workbench.analysis.findings.review import Review, distinct, review_of
from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.trace import Timeline, Trace


def attach_findings(result: Trace | Timeline, loaded: LoadedPolicy) -> None:
    """Give a result its findings. Each step of a conversation gets those of the hooks of its own events."""
    review = review_of(loaded)
    found = {(finding.code, finding.hook): finding for finding in reversed(review.findings)}
    shown: list[Finding] = []
    for finding in _of_runs(result, review):
        known = found.get((finding.code, finding.hook)) or _of_loading(finding, loaded)
        if known is None or (known.severity == "note" and finding.severity != "note"):
            found[finding.code, finding.hook] = finding
            shown.append(finding)
    kept = [
        old
        for old in review.findings
        if old.severity != "note" or found[old.code, old.hook] not in shown
    ]
    result.findings = distinct([*kept, *shown]) if shown else kept
    for trace in result.walk() if result.findings else ():
        if trace is not result:
            names = {run.name for run in trace.runs}
            trace.findings = [finding for finding in result.findings if finding.hook in names]


def _of_loading(finding: Finding, loaded: LoadedPolicy) -> Finding | None:
    """The loader's finding of the same code about the same hook, which had no name yet."""
    places = [hook.where for hook in loaded.settings.hooks if hook.name == finding.hook]
    return next(
        (
            old
            for old in loaded.settings.findings
            if old.code == finding.code and old.where in places
        ),
        None,
    )


def _of_runs(result: Trace | Timeline, review: Review) -> Iterator[Finding]:
    stops: dict[Hook, list[HookRun]] = {}
    for trace in result.walk():
        for run in trace.runs:
            subject = review.subjects.get(run.hook)
            if (
                subject is None
                or run.result is None
                or run.result.status in ("withheld", "abandoned")
            ):
                continue
            if subject.holds_stops:
                stops.setdefault(run.hook, []).append(run)
            escapes = (
                trace.escaped if run.answer.rewrite is not None and run.fate != "outvoted" else []
            )
            if escapes or not _is_uneventful(run):
                from workbench.analysis.findings import from_runs

                yield from from_runs.of_run(subject, run, run.result)
                yield from from_runs.of_effects(subject, run, trace)
                yield from (from_runs.of_escape(subject, trace, rule) for rule in escapes)
    for hook, runs in stops.items():
        if len(runs) > 2:
            from workbench.analysis.findings import from_runs

            yield from from_runs.of_stops(review.subjects[hook], runs)


def _is_uneventful(run: HookRun) -> bool:
    """It said nothing, and passed or blocked with the usual codes."""
    silent = not (run.stdout or run.stderr or run.answer.failure or run.answer.discarded)
    return silent and run.exit_code == (2 if run.answer.decision == "block" else 0)
