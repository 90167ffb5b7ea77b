"""Tries the edit for a fault that a run showed: fires the steps again, in a sandboxed copy."""

from collections.abc import Callable
from contextlib import closing

from workbench.engine.edits import Edit, Proposal
from workbench.engine.findings import Finding
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.state import World
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError
from workbench.findings.attach import attach_findings, share_out
from workbench.findings.intents import achieves
from workbench.findings.trials import accepted, address, is_cured
from workbench.workspace import Workspace
from workbench.workspace.editing import apply_edit, moved

MOST_REFIRES = 3
"""Each runs a hook once more. Findings after these have their advice, and no edit."""

Replay = Callable[[World, LoadedPolicy], Timeline]


def try_edits(result: Trace | Timeline, workspace: Workspace, replay: Replay) -> None:
    """Give each finding of the run its edit, if the hook then does what was meant."""
    trials: dict[Edit, Timeline | None] = {}
    runs = {run.name: run for trace in result.walk() for run in trace.runs if run.result}
    findings = []
    for finding in result.findings:
        proposal, run = finding.proposal, runs.get(finding.hook or "")
        # A note is also found on healthy hooks, which must not run twice.
        if isinstance(proposal, Proposal) and finding.severity != "note" and run and run.result:
            if proposal.edit not in trials and len(trials) < MOST_REFIRES:
                trials[proposal.edit] = _fired_again(workspace, run.hook, proposal.edit, replay)
            trial = trials.get(proposal.edit)
            finding = finding._replace(fix=proposal.advice, edit=None, proposal=None)
            if trial and _works(finding, proposal, run.hook, result, trial):
                finding = accepted(finding, proposal)
        findings.append(finding)
    share_out(result, findings)


def _fired_again(workspace: Workspace, hook: Hook, edit: Edit, replay: Replay) -> Timeline | None:
    """Only this hook runs. None if the edit cannot be tried.

    It runs in the sandbox, even if the first run did not, so that nothing it does happens twice.
    """
    throw_away = workspace.locations._replace(sandbox=True)
    try:
        with closing(workspace.copy(workspace.state.copy(locations=throw_away))) as copy:
            apply_edit(copy, moved(edit, workspace, copy))
            hooks = copy.load().settings.hooks
            copy.state.off = {each.name for each in hooks if address(each) != address(hook)}
            loaded = copy.load()
            copy.host.refresh()
            with copy.host.rows(sandboxed=True).fresh({}) as sandbox:
                timeline = replay(copy.world()._replace(host=sandbox), loaded)
            attach_findings(timeline, loaded, try_edits=False)
            return timeline
    except WorkbenchError:
        return None


def _works(
    finding: Finding, proposal: Proposal, hook: Hook, first: Trace | Timeline, trial: Timeline
) -> bool:
    runs = [run for run in trial.hooks if address(run.hook) == address(hook) and run.result]
    # A hook that did not run to its end has no findings either.
    if not runs or any(run.result and run.result.status != "finished" for run in runs):
        return False
    if proposal.intent and not any(achieves(run.answer, proposal.intent) for run in runs):
        return False
    before = [each for each in first.findings if each.hook == hook.name]
    return is_cured(finding, before, [each for each in trial.findings if each.hook == runs[0].name])
