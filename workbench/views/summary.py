"""What a trace and a timeline both show around their steps: the alert, caveats and the footer."""

from collections import Counter
from collections.abc import Iterable

from workbench.engine.stages import HookRun
from workbench.engine.trace import About, Audience, Timeline, Trace
from workbench.views import plain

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

_SILENT = ("no objection", "not selected")
_MOST_IN_ALERT = 3
_EVIDENCE_LABELS = {
    "source": "From the source code",
    "documented": "Only documented",
    "unknown": "Unknown",
}
_BASIS_OF = {
    "source": "rests on its source code",
    "documented": "rests on the vendor's word",
    "unknown": "is a guess",
}


def word(trace: Trace) -> str:
    """The verdict; but a call that the model never made has none."""
    return "skipped" if trace.outcome == "skipped" else trace.verdict


def imitated(about: About) -> str:
    """Which release was imitated, and on what evidence."""
    release = f"{about.title} {about.release}"
    if not about.imitated:
        return f"Runs the real {release}, with a scripted model and stand-in tools."
    if about.evidence == "recorded":
        return f"Imitates {release}, as recorded."
    basis = _BASIS_OF[about.evidence]
    return f"Imitates {about.title} ({about.release}), which was never recorded: this {basis}."


def alert(result: Trace | Timeline) -> str:
    """Names the hooks that did not run or were ignored, since the verdict alone hides them."""
    first_errors: dict[str | None, str] = {}
    for finding in result.findings:
        if finding.severity == "error":
            first_errors.setdefault(finding.hook, finding.code)
    runs = [run for trace in result.walk() for run in trace.runs]
    causes: dict[str, str] = {}
    for run in runs:
        if run.fate in _SILENT and run.name in first_errors:
            causes[run.name] = first_errors[run.name]
    causes |= {run.name: run.fate for run in runs if run.fate in BROKEN}
    if not causes:
        return ""

    hooks = [f"{plain.line(name, 60)} ({cause})" for name, cause in causes.items()]
    listed = ", ".join(hooks[:_MOST_IN_ALERT])
    if len(hooks) > _MOST_IN_ALERT:
        listed += f" and {len(hooks) - _MOST_IN_ALERT} more"
    heading = plain.count(
        len(hooks), "hook did not run or was ignored", "hooks did not run or were ignored"
    )
    return f"{heading}: {listed}."


def caveats(result: Trace | Timeline) -> list[str]:
    """The caveats of all steps, each once."""
    distinct = dict.fromkeys(caveat for trace in result.walk() for caveat in trace.caveats)
    lines = []
    for evidence, text in distinct:
        if evidence == result.about.evidence and text.endswith("was never recorded."):
            continue  # `imitated` says this of the whole runtime
        lines.append(f"{_EVIDENCE_LABELS.get(evidence, 'Note')}: {text}")
    return lines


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


def closing(result: Trace | Timeline) -> str:
    """The footer, as text."""
    lines = []
    if runs := idle(result):
        names = ", ".join(run.name for run in runs)
        lines.append(plain.line(f"{idle_heading(runs)}: {names}", 400))
    lines += caveats(result)
    release = imitated(result.about)
    if result.configured:
        release += f" {result.about.trust}"
    lines.append(release)
    return "\n".join(map(plain.wrap, lines))
