"""What a trace and a timeline both show around their steps: the alert, caveats and the footer."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple, Protocol

from workbench.engine.changes import FileChange, net_changes
from workbench.engine.findings import Finding
from workbench.engine.stages import HookRun
from workbench.engine.trace import About, Audience, Timeline, Trace
from workbench.limits import first_few
from workbench.views import plain
from workbench.views.repeats import grouped

AUDIENCES: dict[Audience, str] = {"model": "Model gets", "user": "User sees", "log": "Log keeps"}
BROKEN = (
    "not loaded",
    "could not start",
    "held by the sandbox",
    "timed out",
    "abandoned",
    "failed",
    "answer discarded",
)
MOST_CHANGES = 10
MODEL_DECIDES = "a model decides, nobody is asked"
VERDICT_TONES = {"allow": "good", "ask": "warn", "block": "bad", "defer": "info"}

_DIFF_LINES = 12
_NEVER_SELECTED = ("matcher-never-matches", "if-never-matches")
_SILENT = ("no objection", "not selected")
_MOST_IN_ALERT = 3
_EVIDENCE_LABELS = {
    "source": "From the source code",
    "documented": "Only documented",
    "unknown": "Not confirmed",
}
_BASIS_OF = {
    "source": "rests on its source code",
    "documented": "rests on the vendor's word",
    "unknown": "is a guess",
}


def word(trace: Trace) -> str:
    """The verdict; but a call that the model never made has none."""
    return "skipped" if trace.outcome == "skipped" else trace.verdict


class Headline(NamedTuple):
    """The words that head a result, and their colour: `good`, `bad`, `warn`, `info` or `quiet`."""

    words: str
    tone: str


def headline(result: Trace | Timeline, wanted: str = "") -> Headline:
    """The verdict, qualified where it would mislead alone. Only a healthy allow is green."""
    verdict = word(result) if isinstance(result, Trace) else result.verdict
    if result.unknowns:
        return Headline("unknown", "bad" if wanted else "warn")
    if result.left_to_classifier:
        words = f"{verdict}: {MODEL_DECIDES}"
        return Headline(f"{words}; wanted: {wanted}", "bad") if wanted else Headline(words, "warn")
    if wanted:
        return Headline(f"{verdict}, but wanted: {wanted}", "bad")
    crashed = [
        each.hook
        for each in result.findings
        if each.code == "accidental-block" and each.severity == "error"
    ]
    if result.decided_by.by_failure or (verdict == "block" and result.decided_by.name in crashed):
        return Headline(f"{verdict}, because a hook failed", "warn")
    broken = _broken_hooks(result)
    if broken and verdict in ("allow", "ask"):
        hooks = "a hook" if len(broken) == 1 else f"{len(broken)} hooks"
        return Headline(f"{verdict}, but {hooks} did not work", "warn")
    return Headline(verdict, VERDICT_TONES.get(verdict, "quiet"))


class Fired(Protocol):
    """A `CallResult`, whose layer these views may not import."""

    trace: Trace

    @property
    def got(self) -> str: ...


def got(result: Fired) -> str:
    """What a call got. `ask by default` alone would read as if a person were asked."""
    return f"{result.got} (a model decides)" if result.trace.left_to_classifier else result.got


def left_to_classifier(calls: int) -> str:
    """A sentence on this many calls, if there are any."""
    if not calls:
        return ""
    return f"On {plain.count(calls, 'call')} a model decides, and nobody is asked."


def imitated(about: About) -> str:
    """Which release was imitated, in which mode, and on what evidence."""
    release = f"{about.title} {about.release}{about.in_mode}"
    if not about.imitated:
        return f"Runs the real {release}, with a scripted model and stand-in tools."
    if about.evidence == "recorded":
        return f"Imitates {release}, as recorded."
    basis = _BASIS_OF[about.evidence]
    release = f"{about.title} ({about.release}){about.in_mode}"
    return f"Imitates {release}, which was never recorded: this {basis}."


def concerning(result: Trace | Timeline) -> list[Finding]:
    """The findings without those of hooks that had a good reason to stay out of these steps."""
    runs = [run for trace in result.walk() for run in trace.runs]
    met = {run.name for run in runs}
    involved = {run.name for run in runs if run.fate not in ("not selected", "switched off")}
    idle = {hook.name for hook in result.configured if hook.active} - involved
    return [
        finding
        for finding in result.findings
        if finding.hook not in idle or (finding.hook in met and finding.code in _NEVER_SELECTED)
    ]


def most_serious(findings: list[Finding]) -> list[Finding]:
    """The first few errors and warnings, each with its repeats."""
    serious = sorted(
        (each for each in findings if each.severity != "note"), key=attrgetter("severity")
    )
    groups = grouped(serious)[:_MOST_IN_ALERT]
    return [finding for group in groups for finding in (group.first, *group.others)]


def other_findings(result: Trace | Timeline) -> str:
    """A sentence on the errors and warnings that `concerning` leaves out."""
    shown = concerning(result)
    others = [each for each in result.findings if each.severity != "note" and each not in shown]
    if not others:
        return ""
    counts = Counter(finding.severity for finding in others)
    found = " and ".join(plain.count(number, severity) for severity, number in counts.items())
    return f"Hooks that did not run have {found}, which `check` shows."


def _broken_hooks(result: Trace | Timeline) -> dict[str, str]:
    """For each hook that did not work, its fate or the code of its error."""
    first_errors: dict[str | None, str] = {}
    for finding in concerning(result):
        if finding.severity == "error":
            first_errors.setdefault(finding.hook, finding.code)
    runs = [run for trace in result.walk() for run in trace.runs]
    causes: dict[str, str] = {}
    for run in runs:
        if run.fate in _SILENT and run.name in first_errors:
            causes[run.name] = first_errors[run.name]
        # A background hook is meant to outlast the step, and to have no say in it.
        is_unawaited = run.hook.background and run.fate in ("abandoned", "answer discarded")
        if run.fate in BROKEN and (run.name in first_errors or not is_unawaited):
            causes[run.name] = run.fate
    return causes


def alert(result: Trace | Timeline) -> str:
    """Names the hooks that did not work, or did not run, since the verdict alone hides them."""
    return f"{_broken(result)} {_supposed(result)}".strip()


def _supposed(result: Trace | Timeline) -> str:
    runs = (run for trace in result.walk() for run in trace.runs)
    names = dict.fromkeys(run.name for run in runs if run.result and run.result.supposed)
    if not names:
        return ""
    return f"Supposed, and not run: the answer of {plain.line(', '.join(names), 200)}."


def _broken(result: Trace | Timeline) -> str:
    causes = _broken_hooks(result)
    if not causes:
        return ""

    hooks = [f"{plain.line(name, 60)} ({cause})" for name, cause in causes.items()]
    listed = first_few(hooks, _MOST_IN_ALERT)
    return f"{plain.count(len(hooks), 'hook')} did not work: {listed}."


def caveats(result: Trace | Timeline) -> list[str]:
    """The caveats of all steps, and the notes on their hooks' runs, each once."""
    distinct = dict.fromkeys(caveat for trace in result.walk() for caveat in trace.caveats)
    lines = []
    for evidence, text, general in distinct:
        if general and evidence == result.about.evidence:
            continue  # `imitated` says this of the whole runtime
        lines.append(f"{_EVIDENCE_LABELS.get(evidence, 'Note')}: {text}")
    runs = (run for trace in result.walk() for run in trace.runs)
    return lines + list(dict.fromkeys(f"{run.name}: {run.note}" for run in runs if run.note))


def changes(result: Trace | Timeline) -> list[FileChange]:
    """The files that hooks wrote, a subagent's hooks included."""
    if isinstance(result, Timeline):
        return result.changes
    return net_changes(change for trace in result.walk() for change in trace.changes)


def short_diff(change: FileChange) -> str:
    return plain.clip(change.diff, 1500, _DIFF_LINES)


def written(result: Trace | Timeline) -> str:
    """The files that hooks wrote, as text."""
    every = changes(result)
    if not every:
        return ""
    lines = [f"Hooks wrote {plain.count(len(every), 'file')}:"]
    for change in every[:MOST_CHANGES]:
        lines.append(f"  {change.kind} {plain.line(change.path)}")
        lines += [f"    {line}" for line in short_diff(change).splitlines()]
    if every[MOST_CHANGES:]:
        lines.append(f"  and {len(every) - MOST_CHANGES:,} more")
    return "\n".join(lines)


def idle(result: Trace | Timeline) -> list[HookRun]:
    """The hooks whose event did not fire."""
    fired = sum(len(trace.runs) for trace in result.walk())
    return result.hooks[fired:]  # `hooks` lists those whose event fired first


def idle_heading(runs: list[HookRun]) -> str:
    unusual = tally(run.fate for run in runs if run.fate != "not selected")
    hooks = plain.count(len(runs), "hook whose event", "hooks whose events")
    if unusual:
        return f"{hooks} did not fire ({unusual})"
    return f"{hooks} did not fire"


def tally(words: Iterable[object]) -> str:
    """`2 ran, 1 blocked`."""
    return ", ".join(f"{number} {word}" for word, number in Counter(words).items())


def trust(result: Trace | Timeline) -> str:
    """The paragraph on trust, if the lack of it has set a hook aside."""
    if any(hook.needs_trust for hook in result.configured):
        return result.about.trust
    return ""


def closing(result: Trace | Timeline) -> str:
    """The footer, as text."""
    lines = []
    if runs := idle(result):
        names = ", ".join(run.name for run in runs)
        lines.append(plain.line(f"{idle_heading(runs)}: {names}", 400))
    lines += filter(None, [other_findings(result), *caveats(result)])
    lines.append(f"{imitated(result.about)} {trust(result)}")
    return "\n".join(map(plain.wrap, lines))
