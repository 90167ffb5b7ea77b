"""Port: translates a policy for another runtime, and says what is lost.

Each hook is put behind the adapter, in a new workspace. What cannot be ported, or works
differently, becomes a finding (`porting`). Given calls, they are fired on both runtimes and the
decisions compared (`proof`). `unadapted` registers the same scripts with no adapter, which is what
`compare` shows.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from workbench import packs
from workbench.adapter.entries import NotPortable
from workbench.adapter.hooks import adapt
from workbench.adapter.probe import ProbedHook
from workbench.adapter.scripts import launch_of
from workbench.analysis.port.proof import failed_proof, prove
from workbench.analysis.port.result import Move, Port
from workbench.analysis.rebuild import python_of
from workbench.analysis.suite_sources import suite_of
from workbench.analysis.translation import workspace_for
from workbench.engine.findings import Finding
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.errors import WorkbenchError
from workbench.findings.rules import porting
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft
from workbench.workspace.record import hook_place, read_record, record_file
from workbench.workspace.state import Ported

__all__ = ["Port", "port", "port_drafts"]

_WORST_FIRST = ("error", "warning", "note")


def port(
    workspace: Workspace, runtime: Runtime, calls: object, *, as_bench: Callable[[Workspace], Any]
) -> Port:
    """Port a workspace's policy. `as_bench` turns the new workspace into the result's bench."""
    if runtime is workspace.runtime:
        raise WorkbenchError(f"The policy is for {runtime.title} already. Name another runtime.")
    suite = suite_of(() if calls is None else calls, workspace, transcripts=True)
    settings = workspace.load().settings

    drafts, findings = port_drafts(workspace, settings.hooks, runtime)
    ported, on_disk = workspace_for(workspace, runtime, drafts)
    for pack in {draft.pack for draft in drafts if draft.pack}:
        ported.state.used[pack] = packs.settings_of(workspace, pack) or {}
    rules = settings.loaded_rules
    left_out = [hook.name for hook in settings.hooks if hook.name not in ported.state.drafts]
    left_out += [f"{rule.behavior} {rule.text}" for rule in rules]
    ported.state.ported = Ported(
        runtime=workspace.runtime,
        python=python_of(workspace),
        drafts=dict(ported.state.drafts),
        off=frozenset(ported.state.off),
        left_out=left_out,
    )
    findings += [porting.lost_rule(rule, runtime) for rule in rules]
    findings += porting.shared_files(settings.hooks, on_disk, runtime)

    proof = [] if suite.size == 0 else prove(workspace, ported, suite)
    for trial in proof:
        findings += failed_proof(trial, runtime)
    findings.sort(key=lambda finding: _WORST_FIRST.index(finding.severity))

    new_hooks = {
        hook.name: hook for hook in ported.load().settings.hooks if hook.name in ported.state.drafts
    }
    return Port(
        source=workspace.load().about,
        target=ported.load().about,
        bench=as_bench(ported),
        moves=[Move(hook, new_hooks.get(hook.name)) for hook in settings.hooks],
        findings=findings,
        proof=proof,
    )


def port_drafts(
    workspace: Workspace, hooks: Iterable[Hook], runtime: Runtime
) -> tuple[list[Draft], list[Finding]]:
    """The drafts of those hooks that can be ported, and the findings about all of them."""
    drafts = []
    findings = []
    for hook in hooks:
        draft, hook_findings = _port_hook(workspace, hook, runtime)
        if draft:
            drafts.append(draft)
        findings += hook_findings
    return drafts, findings


def _port_hook(
    workspace: Workspace, hook: Hook, runtime: Runtime
) -> tuple[Draft | None, list[Finding]]:
    """Return the hook's new draft, unless it is left out, and the findings about it."""
    if hook.unloaded:
        why = f"{workspace.runtime.title} does not load it. {hook.unloaded}"
        return None, [porting.lost_hook(hook, why, is_guard=False)]
    old_draft = workspace.state.drafts.get(hook.name)
    try:
        if old_draft and old_draft.pack:
            settings = workspace.state.used.get(old_draft.pack, {})
            return _draft_from_pack(hook, settings, runtime, old_draft.trusted), []
        if (on_disk := _as_exported(workspace, hook)) is not None:
            return _draft_from_pack(hook, on_disk, runtime, trusted=False), []
        adapted = adapt(workspace, hook.name, runtime)
    except NotPortable as error:
        source = ProbedHook(workspace.load(), hook)
        text = launch_of(source, workspace).text if source.samples else hook.action
        was_active = hook.enabled and not error.harmless
        is_guard = was_active and porting.may_guard(workspace.runtime, hook, text)
        return None, [porting.lost_hook(hook, str(error), is_guard=is_guard)]
    draft = adapted.draft._replace(named=bool(old_draft and old_draft.named))
    return draft, list(porting.differences(adapted)) if hook.enabled else []


def _as_exported(workspace: Workspace, hook: Hook) -> dict[str, Any] | None:
    """The settings of a pack on disk, if its entry is as an export wrote it.

    Any other is ported as the script that it is. So is a pack that is there twice, since a bench
    holds one set of settings for each.
    """
    state = workspace.state
    if not hook.pack or any(draft.pack == hook.pack for draft in state.drafts.values()):
        return None
    on_disk = packs.on_disk(workspace, state).values()
    if len({pack.fingerprint for pack in on_disk if pack.name == hook.pack}) != 1:
        return None
    with suppress(WorkbenchError):
        record = read_record(workspace.project / record_file(workspace.runtime))
        if not record.version or any(each.place == hook_place(hook) for each in record.entries):
            return packs.settings_of(workspace, hook.pack)
    return None


def _draft_from_pack(
    hook: Hook, settings: dict[str, Any], runtime: Runtime, trusted: bool
) -> Draft:
    """A pack is built again for each runtime, so that no adapter ever wraps another."""
    try:
        drafts, missing = packs.drafts_for(runtime, packs.PACKS[hook.pack], settings)
    except WorkbenchError as error:
        raise NotPortable(str(error)) from None
    for draft in drafts:
        if draft.name == hook.name:
            return draft._replace(trusted=trusted)
    raise NotPortable(" ".join(missing), harmless=True)  # only optional hooks can be missing
