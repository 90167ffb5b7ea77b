"""Settings that the runtime does not read as they were meant: lost files, entries and events."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench import limits, runtimes
from workbench.engine.edits import Proposal
from workbench.engine.findings import Finding, Where, settings_ignored, unknown_event
from workbench.engine.runtime import LoadedPolicy, Runtime
from workbench.engine.settings import Source
from workbench.errors import nearest
from workbench.findings.codes import Code, project
from workbench.findings.edits import respelt
from workbench.findings.hook_context import HookContext, Watch
from workbench.findings.rules import for_hook, for_policy
from workbench.formats.json_text import Pointer
from workbench.formats.json_values import object_at
from workbench.runtimes.common.loading import parse_leniently
from workbench.workspace.policy import read_as_edited

SETTINGS_IGNORED = Code(
    "settings-ignored",
    "error",
    meaning=(
        "The runtime drops a file or an entry. The finding lists the good hooks and rules "
        "that are lost with it."
    ),
    example=project(matcher=["Bash"]),
    fix=project(),
    loaders=settings_ignored,
)
UNKNOWN_EVENT = Code(
    "unknown-event",
    "error",
    meaning=(
        "The runtime has no such event. The finding names the nearest, or the runtime that it "
        "belongs to."
    ),
    example=project(event="BeforeTool"),
    fix=project(),
    loaders=unknown_event,
)
RUNTIME_ASSUMED = Code(
    "runtime-assumed",
    "note",
    meaning=(
        "One file was checked, and neither its place nor its content shows its runtime. Name "
        "one with `--runtime`, or check the file in its place."
    ),
    found_by="one file",
    example=project(file="downloaded.json"),
    fix=project(),
)

_TOML_TABLE = r"(?m)^\s*\[+(\w+)\.(\w+)"


@for_hook
def unsupported_handler_type(context: HookContext) -> Iterator[Finding]:
    hook, event = context.hook, context.event
    if event.handlers is not None and hook.type not in event.handlers:
        message = (
            f"{context.title} runs no {hook.type} handlers on {event.name}, "
            "so this one never starts."
        )
        fix = f"Use a handler of type {' or '.join(event.handlers)}."
        yield context.finding(SETTINGS_IGNORED, message, fix, hook.where_of("type"))


def misspelt_keys(loaded: LoadedPolicy) -> Iterator[Finding]:
    for file in dict.fromkeys(loaded.runtime.files(loaded.setup)):
        if (
            file.kind != "index"
            and file.path.suffix in (".json", ".toml")
            and os.path.isfile(file.path)
        ):
            yield from misspelt_keys_in(read_as_edited(file, loaded.setup), loaded)


def misspelt_keys_in(source: Source, loaded: LoadedPolicy) -> Iterator[Finding]:
    """A runtime passes over a key that it does not know, such as "Hooks", without a word."""
    text = source.text.removeprefix("\ufeff")
    if source.path.suffix == ".toml":
        document: dict[str, Any] = {
            key: {event: []} for key, event in re.findall(_TOML_TABLE, text)
        }
    else:
        document = parse_leniently(source)
    reported = [each.where for each in loaded.settings.findings if each.severity == "error"]
    if any(where.file == source.label for where in reported):
        return
    for pointer, known in loaded.runtime.settings_keys.items():
        for key, value in object_at(document, *pointer).items():
            if key in known:
                continue
            meant = nearest(key.strip(), known, cutoff=0.8)
            if meant == "hooks":  # other files that lie among the settings may have such a key
                value = isinstance(value, dict) and value.keys() & loaded.runtime.events.keys()
            if meant and value:
                message = (
                    f"{loaded.runtime.title} does not know the key {json.dumps(key)}, "
                    "so all that is under it is ignored."
                )
                fix = f'Change it to "{meant}".'
                where = source.where((*pointer, key))
                edit = respelt(source, where.line, key, meant)
                proposal = edit and Proposal(edit, fix, fix)
                yield SETTINGS_IGNORED.finding(message, proposal or fix, where)


@for_policy
def duplicate_keys(loaded: LoadedPolicy, watch: Watch) -> Iterator[Finding]:
    for source in _sources(loaded):
        if source.added:
            continue
        try:
            document = json.loads(source.text.removeprefix("\ufeff"), object_pairs_hook=tuple)
            duplicates = list(_duplicates(document, ()))
        except (ValueError, RecursionError):
            continue  # another format; the loader reports a file that is broken
        for pointer in duplicates:
            if pointer[0] in ("hooks", "permissions"):
                message = (
                    f"The key {json.dumps(pointer[-1])} appears twice in one object. "
                    f"{loaded.runtime.title} keeps only the last, so what the first holds is lost."
                )
                fix = "Join them under one key."
                yield SETTINGS_IGNORED.finding(message, fix, source.where(pointer))


def _sources(loaded: LoadedPolicy) -> list[Source]:
    """The files that gave a hook or a rule, each once."""
    sources = [hook.source for hook in loaded.settings.hooks]
    sources += [rule.source for rule in loaded.settings.rules]
    return list(dict.fromkeys(sources))


def _duplicates(value: Any, pointer: Pointer) -> Iterator[Pointer]:
    """Keys whose list or object a later one replaces. Objects are tuples of pairs here."""
    if isinstance(value, list):
        value = tuple(enumerate(value))
    if not isinstance(value, tuple):
        return
    last = dict(value)
    for key, item in value:
        if item is last[key]:
            yield from _duplicates(item, (*pointer, key))
        elif item and item != last[key] and isinstance(item, list | tuple):
            yield (*pointer, key)


@for_policy
def hooks_of_another_runtime(loaded: LoadedPolicy, watch: Watch) -> Iterator[Finding]:
    """The runtime finds nothing at all, in a project that has hooks for another."""
    project, runtime = loaded.setup.project, loaded.runtime
    if _sources(loaded) or any(each.severity != "note" for each in loaded.settings.findings):
        return
    own = {file.path for file in runtime.files(loaded.setup)}
    for name in runtimes.NAMES:
        for path in runtimes.markers_in(project, name):
            if (
                path not in own
                and path.is_file()
                and b'"hooks"' in limits.read_bounded(path, str(path))
            ):
                other = runtimes.get(name)
                watch(path)
                label = loaded.setup.label(path)
                message = (
                    f"{runtime.title} has no hooks here. "
                    f"It does not read {label}, which is {other.title}'s."
                )
                fix = f"Port them:\nworkbench port . --runtime {other.name} --to {runtime.name}"
                yield SETTINGS_IGNORED.finding(message, fix, Where(label), severity="warning")
                return


def runtime_assumed(path: Path, assumed: Runtime, also_fit: list[Runtime]) -> Finding:
    why = "Nothing in it shows which runtime it is for"
    if also_fit:
        why = f"It fits {' and '.join(runtime.title for runtime in also_fit)} as well"
    message = f"{why}; it was read as {assumed.title}'s."
    return RUNTIME_ASSUMED.finding(message, "Name another with --runtime.", Where(path.name))
