"""Adapting one hook: its new entry, its scripts, and the adapter with its table."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from workbench.adapter import entries, script, verdicts
from workbench.adapter.entries import NotPortable
from workbench.adapter.payloads import Json, Routes
from workbench.adapter.probe import ProbedHook, probe_event
from workbench.adapter.scripts import Launch, launch_of
from workbench.adapter.selection import Selection, filter_of, has_filter, select, subject_pattern
from workbench.engine.runtime import Runtime
from workbench.engine.tables import Intent
from workbench.formats.secrets import holds_a_secret
from workbench.workspace import Workspace
from workbench.workspace.drafts import ADAPTER, SCRIPTS, Draft, as_text

_CANNOT = {
    "block": "cannot block on {event}",
    "context": "gives the model nothing that a hook says on {event}",
}
_MENTIONS_ASK = re.compile(r"\bask\b")
_UNSAFE_IN_FILE_NAME = re.compile(r"[^A-Za-z0-9.]+")

# Under load, starting the adapter and ending the hook can take seconds.
_TIMEOUT_MARGIN_SECONDS = 5


class AdaptedHook(NamedTuple):
    """A hook's new draft, and what it was made from."""

    draft: Draft
    source: ProbedHook
    target: ProbedHook
    selection: Selection
    launch: Launch
    routes: Routes
    table: Json
    withheld: list[str]


def adapt(
    workspace: Workspace,
    name: str,
    runtime: Runtime,
    *,
    needs: Intent | None = None,
    fail_closed: bool = True,
) -> AdaptedHook:
    """Turn one of a workspace's hooks into a draft for `runtime`, or raise NotPortable.

    Args:
        needs: What the hook must be able to say on the new runtime.
        fail_closed: A call is blocked where the adapter itself cannot run.
    """
    hook = workspace.hook(name)
    old_draft = workspace.state.drafts.get(name)
    loaded = workspace.load()
    withheld = entries.private_secrets(loaded)
    env = {name: value for name, value in loaded.settings.env.items() if name not in withheld}
    source = ProbedHook(loaded._replace(settings=replace(loaded.settings, env=env)), hook)
    entries.check_portable(hook)
    target = entries.target_for(source, runtime)
    launch = launch_of(source, workspace)
    # The packs' shared helper can ask, but only their guards do.
    only_watches = old_draft and old_draft.pack and needs != "block"
    if _MENTIONS_ASK.search(launch.text) and not only_watches:
        target = _prefer_event_that_asks(source, target)
    if needs and not _can_say(target, needs):
        raise NotPortable(f"{runtime.title} {_CANNOT[needs].format(event=target.hook.event)}.")

    selection = entries.selection_for(source, target)
    routes = _routes(source, target, selection)
    layer = entries.layer_for(source, runtime)
    if layer != hook.layer and holds_a_secret(hook.action):
        raise NotPortable(f"Its command holds a secret, and would move to the {layer} layer.")
    table = _table(source, target, launch, routes, selection, layer)

    table_file = _table_file_name(name, launch)
    line = f"python3 -BS {SCRIPTS}/{ADAPTER} {table_file}"
    if fail_closed and source.moment == "before_tool" and not hook.background:
        line = entries.with_fallback(line, verdicts.blocking_command(target))
    adapter_files = {
        ADAPTER: Path(script.__file__).read_text("utf-8"),
        f"ported/{table_file}": as_text(table),
    }
    handler = entries.handler_for(source, target, line) | dict(runtime.reply_fields)
    if table["timeout"] and runtime.timeout_field:
        seconds = table["timeout"] + _TIMEOUT_MARGIN_SECONDS
        handler[runtime.timeout_field] = entries.in_units(seconds, runtime)
    draft = Draft(
        name=name,
        event=target.hook.event,
        matcher=selection.matcher,
        layer=layer,
        handler=handler,
        files=launch.files | adapter_files,
        pack=old_draft.pack if old_draft else None,
        trusted=hook.trusted,
    )
    return AdaptedHook(draft, source, target, selection, launch, routes, table, withheld)


def _can_say(target: ProbedHook, intent: Intent) -> bool:
    if intent == "block" and not target.event.prevents:
        return False
    return intent in target.event.says


def _prefer_event_that_asks(source: ProbedHook, target: ProbedHook) -> ProbedHook:
    """Where the main event cannot ask the user, take a narrower one that covers the same calls."""
    if source.moment != "before_tool" or "ask" in target.event.says:
        return target
    wanted = select(source, target)
    if wanted.open_ended or wanted.others:
        return target
    for event in target.runtime.events.values():
        if "ask" in event.says and not event.moment and not event.same_as:
            narrower = probe_event(target.runtime, event.name)
            if narrower.samples and list(narrower.samples) == wanted.actions:
                return narrower
    return target


def _routes(source: ProbedHook, target: ProbedHook, selection: Selection) -> Routes:
    routes = Routes(source, target)
    for action in selection.actions:
        routes.add_action(action)
    for spec, shell in target.runtime.other_shells:
        if spec.name in selection.shells:
            routes.add_shell(spec.name, shell.key)
    for editor in selection.editors:
        routes.add_editor(editor, like="edit" if "edit" in selection.actions else "write")
    if selection.others or selection.open_ended:
        routes.add_others(selection.others)
    return routes


def _table(
    source: ProbedHook,
    target: ProbedHook,
    launch: Launch,
    routes: Routes,
    selection: Selection,
    layer: str,
) -> Json:
    """All that `script.py` needs to run this hook."""
    runtime = target.runtime
    reads = verdicts.reads(source)
    says = verdicts.says(target) | verdicts.substitutes(target)

    sample = source.first_sample
    cwd = Path("<project>")
    if sample.job.cwd.is_relative_to(sample.project):
        cwd /= sample.job.cwd.relative_to(sample.project)

    # Runtimes let a call through when a hook times out. So where a timeout used to mean
    # something, the adapter stops the hook and answers for it, before the runtime's time is up.
    timeout = None
    seconds = entries.timeout_for(source.hook, runtime, target.event)
    if seconds and verdicts.TIMED_OUT in reads["results"]:
        timeout = seconds
        if not runtime.timeout_field:  # the runtime cannot be given longer
            timeout = max(seconds / 2, seconds - _TIMEOUT_MARGIN_SECONDS)

    return {
        "hook": source.hook.name,
        "from": f"{source.runtime.title}, {source.hook.event}",
        "to": f"{runtime.title}, {target.hook.event}",
        "run": [*source.runtime.shell, launch.line.replace(SCRIPTS, '"$HOOK_SCRIPTS"')],
        "cwd": str(cwd),
        "timeout": timeout,
        "folder": runtime.script_folder if runtime.layers[layer].base == "project" else "",
        "only": _filters(source, routes, selection),
        "routes": routes.routes,
        "vocabulary": routes.vocabulary,
        "input_at": routes.input_at,
        "reads": reads,
        "says": {intent: reply._asdict() for intent, reply in says.items()},
    }


def _filters(source: ProbedHook, routes: Routes, selection: Selection) -> list[Json]:
    """What the adapter tests itself: the handler's `if`, or a matcher that is not about tools."""
    if has_filter(source):
        if never := source.runtime.dead_filter(source.hook):
            why = f"It never runs on {source.runtime.title} either. {never.why}"
            raise NotPortable(why, harmless=True)
        test = filter_of(source, selection.actions)
        return [test] if test else []

    pattern = subject_pattern(source)
    if pattern is None:
        return []
    matcher = source.hook.matcher
    try:
        regex = re.compile(pattern)
    except re.error as error:
        raise NotPortable(f"The adapter cannot read its matcher {matcher} ({error}).") from None

    target = routes.target
    slot = "<command>" if selection.actions == ["bash"] else routes.subject_slot
    usual_subject = str(source.event.example.get(source.event.subject or ""))
    new_subjects = target.event.subjects
    may_match = slot is not None and (not new_subjects or any(map(regex.search, new_subjects)))
    if not may_match and not regex.search(usual_subject):
        raise NotPortable(f"{target.runtime.title} never starts {target.hook.event} for {matcher}.")
    if slot is None:
        return []
    return [{"value": slot, "pattern": pattern}]


def file_stem(name: str) -> str:
    return _UNSAFE_IN_FILE_NAME.sub("-", name).strip("-.")


def _table_file_name(name: str, launch: Launch) -> str:
    """A file name of the hook's own, even where two names differ only in their punctuation."""
    stem = file_stem(name)
    if stem == name.replace(":", "-") and f"ported/{stem}.json" not in launch.files:
        return f"{stem}.json"
    digest = crc32((name + launch.line).encode(errors="replace"))
    return f"{stem or 'hook'}-{digest:08x}.json"
