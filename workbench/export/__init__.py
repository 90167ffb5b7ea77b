"""Writes a bench out as real settings and scripts, and changes only what exports wrote.

The folder's record (`workspace.record`) says what that is. `planning` takes these steps:

    ownership   which recorded entries are this bench's; `takeover` finds unrecorded ones
    copying     what the bench read in its project, as `parts`, with the `scripts` that they need
    adding      what was added in the bench, as parts, at their `destinations`
    merging     each settings file, without the old parts and with the new
    unused      the scripts that nothing runs any more
    weakening   the protection that all this removes or loosens; for permissions, `widening`

Only a whole `Plan` is written, so an error on the way leaves the folder as it was. If the writing
is killed, the next export finds its `journal`.
"""

import fcntl
import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import unified_diff
from pathlib import Path, PurePosixPath

from workbench import runtimes
from workbench.errors import WorkbenchError, nearest
from workbench.export import journal
from workbench.export.copying import hooks_with_removed, rules_set_aside
from workbench.export.destinations import check_plugin, destinations, rule_destinations
from workbench.export.plan import Plan
from workbench.export.planning import make_plan
from workbench.export.result import Export, ExportedFile
from workbench.workspace import Workspace
from workbench.workspace.record import hook_key
from workbench.workspace.state import Exported

__all__ = ["Export", "export", "settings_texts"]


def export(
    workspace: Workspace,
    path: Path,
    dry_run: bool,
    *,
    name: str | None = None,
    prune: bool | Iterable[str] = False,
    set_mode: bool = False,
    plugin: str | None = None,
) -> Export:
    """The arguments are those of `Workbench.export`."""
    if name is not None and not (isinstance(name, str) and name):
        raise WorkbenchError(f"A bench's name is text, such as 'team-policy', not {name!r}.")
    if not isinstance(prune, bool | Iterable):
        raise WorkbenchError(f"prune is True or a list of names, not {prune!r}.")
    if isinstance(prune, str):
        prune = [prune]
    to_prune = prune if isinstance(prune, bool) else list(prune)
    if plugin is not None:
        check_plugin(workspace.runtime, plugin)
    folder = _real_path(path)
    is_new = not os.path.exists(folder)

    def planned(recovery: str) -> tuple[Plan, Exported, Export]:
        try:
            _check_folder(folder, path, workspace, plugin)
            plan = Plan(workspace, folder, plugin or "")
            plan.warnings += [recovery] if recovery else []
            exported = make_plan(plan, name, to_prune, set_mode)
            _check_targets(plan, folder)
        except WorkbenchError as error:
            raise WorkbenchError(f"{error} Nothing was written.") from None
        return plan, exported, _result(plan, folder, dry_run, is_new)

    # The lock needs the folder, which is created only once there is something to write.
    if dry_run or not folder.is_dir():
        waiting = "An earlier export was interrupted. It is finished first, which is not shown."
        _, _, result = planned(waiting if journal.is_unfinished(folder) else "")
        if dry_run or not result.changed:
            return result
    with _locked(folder):
        plan, exported, result = planned(journal.recover(folder))
        _write(plan, folder, exported)
    return result


def settings_texts(workspace: Workspace) -> dict[str, str]:
    """The text of each settings file by its path, as an export to an empty folder writes it."""
    plan = Plan(workspace, None)
    make_plan(plan, name=None, prune=False, set_mode=False)
    files = {destination.file for destination in destinations(plan).values()}
    files |= {file for file, _ in rule_destinations(plan).values()}
    return {
        name: content.decode(errors="replace")
        for name, content in plan.contents.items()
        if name in files
    }


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Exports to one folder take turns, from reading it to writing it. No lock file is left."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise WorkbenchError(f"{folder}: cannot be written: {error.strerror}.") from None
    try:
        with suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _write(plan: Plan, folder: Path, exported: Exported) -> None:
    workspace = plan.workspace
    policy = workspace.state

    def names_on_disk() -> dict[tuple[Path, str], str]:
        hooks = hooks_with_removed(workspace) if plan.in_place else []
        return {(hook.source.path, hook_key(hook)): hook.name for hook in hooks}

    old_names = names_on_disk()
    plan.write(folder)
    policy.exported[folder / plan.record_file] = exported
    if not plan.in_place:
        return
    policy.packs_from_disk = {}  # the bench's own version is on disk now
    still_there = rules_set_aside(workspace).values()
    policy.rules_off &= {(rule.behavior, rule.text, rule.layer) for rule in still_there}
    # Hooks on disk are numbered, as in `guard.sh #2`, so a switch must follow its hook's new name.
    new_names = names_on_disk()
    renamed = {name: new_names.get(hook, "") for hook, name in old_names.items()}
    renamed |= dict.fromkeys(plan.exported_anew, "")
    policy.off = {renamed.get(name, name) for name in policy.off} - {""}
    policy.removed = {renamed.get(name, name) for name in policy.removed} - {""}
    if policy.ported:
        policy.removed = set(new_names.values())  # a port holds its own hooks alone
    workspace.changed()


def _check_folder(folder: Path, path: Path, workspace: Workspace, plugin: str | None) -> None:
    if os.path.exists(folder) and not folder.is_dir():
        raise WorkbenchError(f"{path}: is a file; name the project's folder.")
    if plugin and folder == workspace.project:
        raise WorkbenchError(f"{path}: is the bench's own project; give the plugin a folder.")
    for runtime in runtimes.every():
        scripts = PurePosixPath(runtime.script_folder)
        for inner in (scripts, scripts.parent):
            # `path` too, since such a folder may be a link to one of another name.
            for each in (Path(os.path.abspath(path)), folder):
                if each.parts[-len(inner.parts) :] == inner.parts:
                    project = each.parents[len(inner.parts) - 1]
                    raise WorkbenchError(
                        f"{path}: is a folder of {runtime.title}'s settings, not a project. "
                        f"Name the project's folder, {project}."
                    )


def _check_targets(plan: Plan, folder: Path) -> None:
    """Never write the user's or the administrator's own settings, not through a link either."""
    installed = {
        _real_path(layer.install_at): layer.install_at
        for layer in (*plan.runtime.layers.values(), *plan.runtime.rule_files.values())
        if layer.base != "project"
    }
    for name in [*filter(plan.differs, plan.contents), *plan.removed]:
        target = _real_path(folder / name)
        if target in installed or target.is_relative_to(_real_path("/etc")):
            raise WorkbenchError(
                f"{folder / name}: is {installed.get(target, target)}, which is no project's file. "
                "Name a project's folder."
            )
        if not target.is_relative_to(folder):
            plan.notes.append(f"`{name}` lies behind a link, at `{target}`.")


def _real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _result(plan: Plan, folder: Path, dry_run: bool, is_new: bool) -> Export:
    notes = list(dict.fromkeys(plan.notes))
    warnings = list(dict.fromkeys(plan.warnings))
    trust = plan.runtime.trust
    if is_new:
        _, siblings, _ = next(os.walk(folder.parent), ("", [], []))
        if guess := nearest(folder.name, set(siblings) - {folder.name}, cutoff=0.8):
            warnings.append(f"The folder `{folder.name}` is new. Did you mean `{guess}`?")
    if plan.plugin:
        notes.append(f"Try the plugin with `claude --plugin-dir {shlex.quote(str(folder))}`.")
        trust = "A plugin's hooks run wherever the plugin is switched on."
    return Export(
        runtime=plan.runtime.name,
        folder=folder,
        dry_run=dry_run,
        files=[_describe(plan, name) for name in [*plan.contents, *plan.removed]],
        notes=notes,
        trust=trust,
        widened=plan.widened,
        weakened=list(dict.fromkeys(plan.weakened)),
        warnings=warnings,
        left_over=plan.left_over,
        new_folder=is_new,
        record=plan.record_file if plan.record.entries else "",
    )


def _describe(plan: Plan, name: str) -> ExportedFile:
    old = plan.on_disk(name)
    if name in plan.removed:
        return ExportedFile(name, "removed", _diff(old or b"", b"", f"a/{name}", os.devnull))
    if not plan.differs(name):
        return ExportedFile(name, "unchanged", "")
    new = plan.contents[name]
    if old is None:
        return ExportedFile(name, "created", _diff(b"", new, os.devnull, f"b/{name}"))
    return ExportedFile(name, "changed", _diff(old, new, f"a/{name}", f"b/{name}"))


def _diff(old: bytes, new: bytes, old_label: str, new_label: str) -> str:
    old_lines = old.decode(errors="replace").splitlines()
    new_lines = new.decode(errors="replace").splitlines()
    lines = unified_diff(old_lines, new_lines, old_label, new_label, lineterm="")
    return "".join(f"{line}\n" for line in lines)
