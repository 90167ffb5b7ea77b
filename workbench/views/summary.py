"""What a trace and a timeline both say around their steps: messages, idle hooks, caveats and the release."""

from collections import Counter
from collections.abc import Iterable

from workbench.engine.trace import About, Audience, HookRun, Timeline, Trace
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

_BASES = {
    "recorded": "as recorded",
    "source": "from its source code: it was never recorded",
    "documented": "from the vendor's manual: it was never recorded",
    "unknown": "of which little is known: it was never recorded",
}


def imitated(about: About) -> str:
    """Which release was imitated, and on what evidence."""
    return f"Imitates {about.title} {about.release}, {_BASES[about.evidence]}."


def alert(result: Trace | Timeline) -> str:
    """Names the hooks that should have had a say and had none, since the verdict alone hides them."""
    runs = (run for trace in result.walk() for run in trace.runs if run.fate in BROKEN)
    lost = list({run.hook: f"{plain.line(run.name, 60)} ({run.fate})" for run in runs}.values())
    more = f" and {len(lost) - 3} more" if len(lost) > 3 else ""
    return f"{plain.count(len(lost), 'hook')} had no say: {', '.join(lost[:3])}{more}." if lost else ""


def caveats(result: Trace | Timeline) -> list[str]:
    """Each caveat of every step, once."""
    labels = {"source": "From the source code", "documented": "Only documented", "unknown": "Unknown"}
    found = (caveat for trace in result.walk() for caveat in trace.caveats)
    return list(dict.fromkeys(f"{labels.get(evidence, 'Note')}: {text}" for evidence, text in found))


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
    lines = [*caveats(result), f"{imitated(result.about)} {result.about.trust if result.configured else ''}"]
    if runs := idle(result):
        lines.insert(0, plain.line(f"{idle_heading(runs)}: {', '.join(run.name for run in runs)}", 400))
    return "\n".join(map(plain.wrap, lines))
