"""What was added in a bench, as parts for the settings files. Its scripts are planned here too."""

from collections.abc import Iterator
from itertools import count

from workbench.engine.tables import Entry
from workbench.export.copying import copy_scripts
from workbench.export.destinations import Destination, destinations, rule_destinations
from workbench.export.ownership import Names
from workbench.export.parts import Part, Wanted, parts_of_entry, setting, wanted
from workbench.export.plan import Plan
from workbench.workspace.drafts import Draft
from workbench.workspace.record import draft_key


def added_parts(plan: Plan, names: Names) -> Iterator[Wanted]:
    policy = plan.workspace.state
    for layer, destination in destinations(plan).items():
        for draft, entry in policy.entries(layer, destination.anchored):
            if draft and draft.name in policy.off:
                continue
            if draft:
                # A pack that was added to has settings from disk too, but it is the bench's.
                was_loaded = policy.ported and not draft.trusted
                owner = names.loaded if was_loaded else names.added
                yield from _hook(plan, destination, draft, owner)
            elif not plan.plugin:
                for part in parts_of_entry(plan, destination.file, entry):
                    yield wanted(part, destination.file, names.added)
            if destination.advice:
                plan.notes.append(destination.advice)
    for layer, (file, advice) in rule_destinations(plan).items():
        for entry in policy.rule_entries(layer):
            for part in parts_of_entry(plan, file, entry):
                yield wanted(part, file, names.added)
            if advice:
                plan.notes.append(advice)
    file = destinations(plan)[plan.runtime.default_layer].file
    for part in _option_parts(plan, file):
        yield wanted(part, file, names.added)


def _hook(plan: Plan, destination: Destination, draft: Draft, owner: str) -> Iterator[Wanted]:
    # Any other name is made from the hook's command, which may hold a secret.
    has_own_name = draft.named or draft.pack or draft.source is not None
    details = {"name": draft.name if has_own_name else "", "draft": draft_key(draft)}
    subfolder = _free_subfolder(plan, destination, draft)
    files = draft_files(destination, draft, subfolder)
    for name, content in files.items():
        plan.put_file(name, content, executable=content.startswith(b"#!"))
    copied: list[str] = []
    handler = draft.handler
    for hook in plan.workspace.load().settings.hooks:
        if hook.name == draft.name:
            handler, copied = copy_scripts(plan, hook, handler, destination.scripts + subfolder)
    draft = draft._replace(handler=plan.provide_for(handler))
    entry = draft.entry(plan.runtime, destination.anchored + subfolder)
    for part in parts_of_entry(plan, destination.file, entry):
        scripts = (*files, *copied)
        yield wanted(part, destination.file, owner, draft.name, scripts=scripts, **details)


def _free_subfolder(plan: Plan, destination: Destination, draft: Draft) -> str:
    """Where someone else's script has the same name, a hook's files go one folder down."""
    taken = _taken(plan, destination, draft, "")
    if not taken:
        return ""
    plan.notes.append(
        f"`{taken[0]}` is another script, and stays; {draft.name} is written one folder down."
    )
    subfolders = ("/workbench" if number == 1 else f"/workbench-{number}" for number in count(1))
    return next(each for each in subfolders if not _taken(plan, destination, draft, each))


def _taken(plan: Plan, destination: Destination, draft: Draft, subfolder: str) -> list[str]:
    files = draft_files(destination, draft, subfolder)
    return [name for name, content in files.items() if plan.is_taken(name, content)]


def draft_files(destination: Destination, draft: Draft, subfolder: str) -> dict[str, bytes]:
    folder = destination.scripts + subfolder
    return {f"{folder}/{name}": text.encode() for name, text in draft.files.items()}


def draft_parts(plan: Plan, destination: Destination, draft: Draft, subfolder: str) -> list[Part]:
    entry = draft.entry(plan.runtime, destination.anchored + subfolder)
    return parts_of_entry(plan, destination.file, entry)


def _option_parts(plan: Plan, file: str) -> Iterator[Part]:
    """The options that a settings file can hold. The others get a note."""
    workspace = plan.workspace
    runtime = plan.runtime
    start_up_only = []
    for name, value in workspace.options.items():
        if value == runtime.options[name].default or name in runtime.trust_options:
            continue
        pointer = runtime.option_settings.get(name)
        if pointer is None or plan.plugin:
            start_up_only.append(name)
        elif name in runtime.path_options:
            for path in value:
                entry = Entry(pointer, path.removeprefix(f"{workspace.project}/"))
                yield from parts_of_entry(plan, file, entry)
        else:
            yield setting(pointer, value)
    if start_up_only:
        plan.note_not_carried(f"it is given when {runtime.title} starts", start_up_only)
    if workspace.state.env:
        plan.note_not_carried("it comes from the environment", workspace.state.env)
