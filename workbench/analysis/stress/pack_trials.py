"""Whether a pack closes a guard's misses. A pack is named only after it was tried on them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from workbench import packs
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.expectations import Expectation
from workbench.analysis.parallel import in_parallel
from workbench.engine.jobs import StopFlag
from workbench.engine.steps import Call, rebased
from workbench.errors import WorkbenchError
from workbench.formats import shell
from workbench.packs.combining import combined, loosened
from workbench.workspace import Workspace

Candidate = tuple[str, dict[str, Any]]
"""A pack's name, and the settings to try it with."""


class PackTrial(NamedTuple):
    """A pack that blocks the call, with `settings`, and how many of the `misses` it `closes`.

    `variable` is what the user calls the bench.
    """

    name: str
    settings: dict[str, Any]
    closes: int
    misses: int
    variable: str = "bench"

    @property
    def python(self) -> str:
        """The line that adds it to the bench. It takes nothing from a pack that is in use."""
        arguments = [
            f'"{self.name}"',
            *(f"{key}={value!r}" for key, value in self.settings.items()),
        ]
        return f"{self.variable}.use({', '.join(arguments)})"


def best_pack(
    workspace: Workspace,
    choices: Iterable[Candidate],
    action: Call,
    misses: Sequence[Expectation],
    jobs: int | None,
) -> PackTrial | None:
    """The pack that closes the most misses of a neutral call, if any closes one."""
    best: PackTrial | None = None
    for name, settings in choices:
        resulting = _with_settings_in_use(workspace, name, settings)
        if resulting is None:
            continue
        closes = _count_closed(workspace, name, resulting, action, misses, jobs)
        if closes > (best.closes if best else 0):
            best = PackTrial(name, settings, closes, len(misses))
        if closes == len(misses):
            break
    return best


def _with_settings_in_use(
    workspace: Workspace, name: str, settings: dict[str, Any]
) -> dict[str, Any] | None:
    """What a pack's settings would be after the advice. None if it adds nothing, or cannot."""
    with suppress(WorkbenchError):
        earlier = packs.settings_of(workspace, name, workspace.runtime.default_layer)
        if earlier is None:
            return settings
        resulting = combined(packs.PACKS[name], earlier, settings)
        if loosened(name, resulting, earlier):
            return resulting
    return None


def candidates(
    action: Call, aliases: Sequence[str], on_content: bool, project: Path
) -> Iterator[Candidate]:
    """The packs that may guard a neutral call. Those that need no settings come first."""
    if action.tool == "bash":
        yield "block-force-push", {}
        yield "block-destructive-commands", {}
    if not on_content:
        yield "protect-env-files", {}
    yield "protect-secrets", {}
    if on_content:
        return  # to block the command or the file would be another policy
    if action.tool != "bash":
        rule = {
            "files": [action.subject.removeprefix(f"{project}/")],
            "allow_read": action.tool != "read",
        }
        yield "protect-secrets", {"rules": [rule]}
    elif len(shell.read(action.subject).commands) == 1:
        yield "block-commands", {"deny": [action.subject, *aliases]}


def _count_closed(
    workspace: Workspace,
    name: str,
    settings: dict[str, Any],
    action: Call,
    misses: Sequence[Expectation],
    jobs: int | None,
) -> int:
    """Fire the misses at the pack alone, in a scratch project. 0 unless it blocks the call too."""
    with closing(workspace.empty(workspace.runtime)) as trial:
        try:
            drafts, _ = packs.drafts_for(trial.runtime, packs.PACKS[name], settings)
        except WorkbenchError:
            return 0  # this runtime cannot run the pack, or the pack refuses these settings
        for draft in drafts:
            trial.put(draft)
        runner = CallRunner(trial, jobs)

        def blocks(row: Expectation, cancel: StopFlag | None = None) -> bool:
            step = rebased(row.step, f"{workspace.project}/", f"{trial.project}/")
            return runner.fire_row(replace(row, step=step), cancel).got == "block"

        if not blocks(Expectation(action)):
            return 0
        return sum(in_parallel(workspace.host, blocks, misses, runner.jobs, f"Trying {name}"))
