"""What a trace and a timeline both say around their steps: messages, idle hooks, caveats and the release."""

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
_LABELS = {"source": "From the source code", "documented": "Only documented", "unknown": "Unknown"}
_BASES = {
    "source": "rests on its source code",
    "documented": "rests on the vendor's word",
    "unknown": "is a guess",
}


def word(trace: Trace) -> str:
    """The verdict; but a call that the model never made has none."""
    return "skipped" if trace.outcome == "skipped" else trace.verdict


def imitated(about: About) -> str:
    """Which release was imitated, and on what evidence."""
    if not about.imitated:
        return f"Runs the real {about.title} {about.release}, with a scripted model and stand-in tools."
    if about.evidence == "recorded":
        return f"Imitates {about.title} {about.release}, as recorded."
    return f"Imitates {about.title} ({about.release}), which was never recorded: this {_BASES[about.evidence]}."


def alert(result: Trace | Timeline) -> str:
    """Names the hooks that should have had a say and had none, since the verdict alone hides them."""
    faults = {
        finding.hook: finding.code
        for finding in reversed(result.findings)
        if finding.severity == "error"
    }
    runs = [run for trace in result.walk() for run in trace.runs]
    causes = {
        run.name: faults[run.name] for run in runs if run.name in faults and run.fate in _SILENT
    }
    causes |= {run.name: run.fate for run in runs if run.fate in BROKEN}
    lost = [f"{plain.line(name, 60)} ({cause})" for name, cause in causes.items()]
    more = f" and {len(lost) - 3} more" if len(lost) > 3 else ""
    return (
        f"{plain.count(len(lost), 'hook')} had no say: {', '.join(lost[:3])}{more}." if lost else ""
    )


def caveats(result: Trace | Timeline) -> list[str]:
    """Each caveat of every step, once, less those that only repeat that the whole runtime was never recorded."""
    found = dict.fromkeys(caveat for trace in result.walk() for caveat in trace.caveats)
    return [
        f"{_LABELS.get(evidence, 'Note')}: {text}"
        for evidence, text in found
        if not (evidence == result.about.evidence and text.endswith("was never recorded."))
    ]


def idle(result: Trace | Timeline) -> list[HookRun]:
    """The hooks whose event did not fire."""
    return result.hooks[sum(len(trace.runs) for trace in result.walk()) :]


def idle_heading(runs: list[HookRun]) -> str:
    unusual = tally(run.fate for run in runs if run.fate != "not selected")
    hooks = plain.count(len(runs), "hook whose event", "hooks whose events")
    return f"{hooks} did not fire" + (f" ({unusual})" if unusual else "")


def tally(words: Iterable[object]) -> str:
    """`2 ran, 1 blocked`."""
    return ", ".join(f"{number} {word}" for word, number in Counter(words).items())


def closing(result: Trace | Timeline) -> str:
    """The small print, as text."""
    lines = [
        *caveats(result),
        f"{imitated(result.about)} {result.about.trust if result.configured else ''}",
    ]
    if runs := idle(result):
        lines.insert(
            0, plain.line(f"{idle_heading(runs)}: {', '.join(run.name for run in runs)}", 400)
        )
    return "\n".join(map(plain.wrap, lines))
