"""Carrying one hook over: its entry, its scripts, and the adapter with its table."""

import re
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from workbench.adapter import entries, selection, verdicts
from workbench.adapter import script as adapter
from workbench.adapter.entries import Lost
from workbench.adapter.payloads import Json, Routes
from workbench.adapter.probe import Side, blank_side
from workbench.adapter.scripts import Launch, launch_of
from workbench.adapter.selection import Selection
from workbench.engine.runtime import Runtime
from workbench.engine.tables import Intent
from workbench.workspace import Workspace
from workbench.workspace.drafts import SCRIPTS, Draft, as_text

_CANNOT = {
    "block": "cannot block on {event}",
    "context": "gives the model nothing that a hook says on {event}",
}


class Carried(NamedTuple):
    """A hook's new draft, and what it was made from."""

    draft: Draft
    source: Side
    target: Side
    selection: Selection
    launch: Launch
    routes: Routes
    table: Json


def carry(
    workspace: Workspace,
    name: str,
    runtime: Runtime,
    needs: Intent | None = None,
    closed: bool = True,
) -> Carried:
    """A hook of `rig` as a draft for `runtime`; `Lost` if it cannot be one, or could not say what it `needs` to.

    With `closed`, a call is blocked where the adapter itself cannot run.
    """
    hook, old = workspace.hook(name), workspace.policy.drafts.get(name)
    source = Side(workspace.load(), hook)
    entries.check_portable(source)
    target = entries.counterpart(source, runtime)
    launch = launch_of(source, old)
    target = _one_that_asks(source, target, launch) or target
    if needs and (
        needs not in target.event.says or (needs == "block" and not target.event.prevents)
    ):
        raise Lost(f"{runtime.title} {_CANNOT[needs].format(event=target.hook.event)}.")
    chosen = entries.selection_for(source, target)
    routes = Routes(source, target)
    for action in chosen.actions:
        routes.add(action)
    for editor in chosen.editors:
        routes.add_editor(editor, "edit" if "edit" in chosen.actions else "write")
    if chosen.others or chosen.open:
        routes.add_others(chosen.others)
    layer = entries.layer_for(source, runtime)
    table = _table(source, target, launch, routes, chosen, layer)
    file = _table_name(name, launch)
    line = f"python3 -BS {SCRIPTS}/ported/adapter.py {file}"
    if closed and source.moment == "before_tool" and not hook.background:
        line += f" || {verdicts.refusal(target)}"
    handler = entries.handler_for(source, target, line) | dict(runtime.reply_fields)
    files = launch.files | {"ported/adapter.py": Path(adapter.__file__).read_text("utf-8")}
    files[f"ported/{file}"] = as_text(table)
    draft = Draft(
        name, target.hook.event, chosen.matcher, layer, handler, files, None, old and old.pack
    )
    return Carried(
        draft._replace(foreign=not hook.source.added), source, target, chosen, launch, routes, table
    )


def _one_that_asks(source: Side, target: Side, launch: Launch) -> Side | None:
    """Where the main event cannot ask, a narrower one may, and will do if it covers all the hook's calls."""
    if (
        source.moment != "before_tool"
        or "ask" in target.event.says
        or not re.search(r"\bask\b", launch.text)
    ):
        return None
    events = target.runtime.events.values()
    sides = (
        blank_side(target.runtime, e.name)
        for e in events
        if "ask" in e.says and not (e.moment or e.same_as)
    )
    wanted = selection.select(source, target)
    narrow = not (wanted.open or wanted.others)
    return next(
        (
            side
            for side in sides
            if narrow and side.samples and list(side.samples) == wanted.actions
        ),
        None,
    )


def _table(
    source: Side, target: Side, launch: Launch, routes: Routes, chosen: Selection, layer: str
) -> Json:
    sample, runtime = next(iter(source.samples.values())), target.runtime
    reads, says = verdicts.reads(source), verdicts.says(target) | verdicts.stand_ins(target)
    seconds = entries.seconds_for(source.hook, runtime, target.event)
    cwd = sample.job.cwd
    return {
        "hook": source.hook.name,
        "from": f"{source.runtime.title}, {source.hook.event}",
        "to": f"{runtime.title}, {target.hook.event}",
        "run": [*source.runtime.shell, launch.line.replace(SCRIPTS, '"$HOOK_SCRIPTS"')],
        "cwd": str(
            Path(
                "<project>",
                cwd.relative_to(sample.project) if cwd.is_relative_to(sample.project) else "",
            )
        ),
        # Runtimes let a call through when they cut a hook off, so one that fails closed is cut off a little sooner.
        "timeout": max(seconds * 0.75, seconds - 2)
        if seconds and "timeout, stderr" in reads["results"]
        else None,
        "folder": runtime.script_folder if runtime.layers[layer].base == "project" else "",
        "only": _filters(source, routes, chosen),
        "routes": routes.routes,
        "vocabulary": routes.vocabulary,
        "input_at": routes.input_at,
        "reads": reads,
        "says": {intent: reply._asdict() for intent, reply in says.items()},
    }


def _filters(source: Side, routes: Routes, chosen: Selection) -> list[Json]:
    if selection.has_filter(source):
        if never := source.runtime.dead_filter(source.hook):
            raise Lost(f"It never runs on {source.runtime.title} either. {never.why}", idle=True)
        return list(filter(None, [selection.filter_of(source, chosen.actions)]))
    if (pattern := selection.subject_pattern(source)) is None:
        return []
    try:
        usual = re.search(pattern, str(source.event.example.get(source.event.subject or "")))
    except re.error as error:
        raise Lost(
            f"The adapter cannot read its matcher {source.hook.matcher} ({error})."
        ) from None
    slot = "<command>" if chosen.actions == ["bash"] else routes.subject
    theirs = routes.target.event.subjects
    if not usual and (
        slot is None or (theirs and not any(re.search(pattern, each) for each in theirs))
    ):
        target = routes.target
        raise Lost(
            f"{target.runtime.title} never starts {target.hook.event} for {source.hook.matcher}."
        )
    return [{"value": slot, "pattern": pattern}] if slot else []


def _table_name(name: str, launch: Launch) -> str:
    """A file name of the hook's own. Two names that differ only in their signs get two."""
    plain = re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-.")
    if plain == name.replace(":", "-") and f"ported/{plain}.json" not in launch.files:
        return f"{plain}.json"
    digest = crc32((name + launch.line).encode(errors="replace"))
    return f"{plain or 'hook'}-{digest:08x}.json"
