"""Port: a policy for another runtime, what could not be carried over, and the proof."""

from collections.abc import Callable, Iterator
from typing import Any

from workbench import packs
from workbench.adapter.entries import Lost
from workbench.adapter.hooks import carry
from workbench.adapter.probe import Side
from workbench.adapter.scripts import launch_of
from workbench.analysis.diff import steps_of
from workbench.analysis.port import losses
from workbench.analysis.port.benches import beside
from workbench.analysis.port.proof import Trial, prove
from workbench.analysis.port.result import Move, Port
from workbench.engine.findings import Finding, Where
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft

__all__ = ["Port", "port"]


def port(
    workspace: Workspace, runtime: Runtime, calls: object, *, as_bench: Callable[[Workspace], Any]
) -> Port:
    if runtime is workspace.runtime:
        raise WorkbenchError(f"The policy is for {runtime.title} already. Name another runtime.")
    steps = [] if calls is None else steps_of(calls, workspace)
    settings = workspace.load().settings
    outcomes = [_ported(workspace, hook, runtime) for hook in settings.hooks]
    ported, on_disk = beside(workspace, runtime, [draft for draft, _ in outcomes if draft])
    findings = [finding for _, found in outcomes for finding in found]
    findings += [losses.lost_rule(rule, runtime) for rule in settings.rules if not rule.unloaded]
    findings += _read_twice(settings.hooks, on_disk, runtime)
    proof = prove(workspace, ported, steps) if calls is not None else []
    findings += [finding for trial in proof for finding in _disproved(trial, runtime)]
    findings.sort(key=lambda finding: ("error", "warning", "note").index(finding.severity))
    after = {hook.name: hook for hook in ported.load().settings.hooks}
    moves = [
        Move(hook, after[hook.name] if hook.name in ported.policy.drafts else None)
        for hook in settings.hooks
    ]
    return Port(workspace.runtime.about, runtime.about, as_bench(ported), moves, findings, proof)


def _ported(
    workspace: Workspace, hook: Hook, runtime: Runtime
) -> tuple[Draft | None, list[Finding]]:
    if hook.unloaded:
        return None, [
            losses.lost_hook(
                hook, f"{workspace.runtime.title} does not load it. {hook.unloaded}", False
            )
        ]
    old = workspace.policy.drafts.get(hook.name)
    try:
        if old and old.pack:
            return _from_pack(workspace, old.pack, hook.name, runtime), []
        carried = carry(workspace, hook.name, runtime)
    except Lost as lost:
        side = Side(workspace.load(), hook)
        text = launch_of(side, old).text if side.samples else hook.action
        guard = hook.enabled and not lost.idle and losses.guards(workspace.runtime, hook, text)
        return None, [losses.lost_hook(hook, str(lost), guard)]
    return carried.draft, list(losses.changes(carried)) if hook.enabled else []


def _from_pack(workspace: Workspace, pack: str, name: str, runtime: Runtime) -> Draft:
    """A pack is made anew for each runtime, so that no adapter ever wraps another."""
    try:
        drafts, missing = packs.drafts_for(
            runtime, packs.PACKS[pack], workspace.policy.used.get(pack, {})
        )
    except WorkbenchError as error:
        raise Lost(str(error)) from None
    if found := [draft for draft in drafts if draft.name == name]:
        return found[0]
    raise Lost(" ".join(missing), idle=True)


def _read_twice(old: list[Hook], found: list[Hook], runtime: Runtime) -> Iterator[Finding]:
    """Some runtimes also read another's settings."""
    shared = {hook.source.path for hook in old} & {
        hook.source.path for hook in found if not hook.unloaded
    }
    for label in sorted({hook.source.label for hook in found if hook.source.path in shared}):
        message = f"{runtime.title} also reads `{label}`, and runs its hooks unadapted beside the ported ones."
        fix = "The ported bench sets them aside. `workbench fire --runtime` shows what they do as they are."
        yield Finding("runs-twice", "warning", message, fix, Where(label))


def _disproved(trial: Trial, runtime: Runtime) -> Iterator[Finding]:
    before, where = trial.before, trial.before.decided_by.where or Where("the calls")
    if trial.after is None or trial.outcome == "unknown":
        why = (
            f"{runtime.title} has no such call."
            if trial.after is None
            else (before if before.held else trial.after).why
        )
        yield Finding(
            "not-proved",
            "warning",
            f"`{trial.call}` could not be tried on both sides. {why}",
            "",
            where,
        )
    elif trial.outcome != "same":
        message = f"`{trial.call}` got {before.got}, and on {runtime.title} gets {trial.after.got}. {trial.after.why}"
        if trial.outcome == "weaker":
            yield Finding("guard-lost", "error", message, "", where)
        elif before.got != "ask":
            yield Finding("ported-differently", "warning", message, "", where)
