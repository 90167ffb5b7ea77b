"""Whether a verdict on the real runtime has the cause that its row asks for.

It may be another hook's than `by` names, or come of a secret that we took out of the settings.
"""

import re
from collections.abc import Collection

from workbench.analysis.call_results import objecting_runs
from workbench.analysis.expectations import is_named
from workbench.analysis.suites import Row
from workbench.analysis.verify.result import VerifiedRow
from workbench.analysis.verify.scripts import NotVerified
from workbench.engine.jobs import Command, McpCall
from workbench.engine.stages import HookRun


def require_own_verdict(row: VerifiedRow, withheld: Collection[str]) -> None:
    """In the workbench, hooks get the real values of the `withheld` settings.

    So if the runtime agrees, the lack of them has not decided. If it does not, it may have.
    """
    if row.agrees:
        return
    # A program that a hook starts may read one too, unseen. That must not make the row pass.
    passes_by_surprise = row.passed and row.agrees is False
    for run in row.imitated.trace.gating_runs():
        named = [name for name in withheld if name in _code_of(run)]
        if run.job and (suspects := named or (withheld if passes_by_surprise else [])):
            outcome, row.runtime = row.runtime, None
            raise NotVerified(
                f"The runtime gave {outcome}, the workbench {row.workbench}. The cause may be that "
                f"{run.name} does not get {', '.join(sorted(suspects))} there: `verify` takes "
                "credentials out of the settings."
            )


def shows_decider(row: Row, words: str) -> bool:
    """Whether the hook that `by` names decides in the workbench, and `words` can only be its."""
    name = row.expected.by or ""
    others = [run for run in row.trace.runs if run.job and not is_named(run.hook, name)]
    named = (run for run in objecting_runs(row.trace) if is_named(run.hook, name))
    return any(_are_words_of(run, others, words) for run in named)


def _are_words_of(run: HookRun, others: list[HookRun], words: str) -> bool:
    reason = _reason_of(run)
    if not reason or reason not in words:
        return False
    if _is_quoted(run, words) or not others:
        return True
    if any(_is_quoted(other, words) for other in others):
        return False
    # Another hook may say the same on the runtime, even one that is silent in the workbench.
    if any(reason in _reason_of(other) or _has_text(_code_of(other), reason) for other in others):
        return False
    return _has_text(words, reason)


def _has_text(text: str, reason: str) -> bool:
    """Whether the reason stands in it, and not just as a part of a longer sentence."""
    return bool(re.search(rf"(?<!\w){re.escape(reason)}(?! ?\w)", text))


def _is_quoted(run: HookRun, words: str) -> bool:
    """Claude Code puts a hook's command before what it wrote to stderr."""
    command = run.hook.fields.get("command")
    return bool(command) and f"[{command}]: " in words


def _reason_of(run: HookRun) -> str:
    return (run.answer.headline or run.answer.reason).strip()


def _code_of(run: HookRun) -> str:
    command = run.job.argv if isinstance(run.job, Command | McpCall) else []
    return "\n".join([*command, *(script.text for script in run.scripts)])
