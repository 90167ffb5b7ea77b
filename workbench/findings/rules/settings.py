"""Rules that need only the settings: a hook's type, `if` and timeout, and hooks that are lost."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from workbench import limits, runtimes
from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Source
from workbench.errors import nearest
from workbench.findings.hook_context import HookContext, Watch
from workbench.findings.wording import quote, setting
from workbench.formats.json_text import Pointer, json_object, without_comments
from workbench.workspace.policy import read_source

_TOML_TABLE = r"(?m)^\s*\[+(\w+)\.(\w+)"


def unsupported_handler_type(context: HookContext) -> Iterator[Finding]:
    hook, event = context.hook, context.event
    if event.handlers is not None and hook.type not in event.handlers:
        message = (
            f"{context.title} runs no {hook.type} handlers on {event.name}, "
            "so this one never starts."
        )
        fix = f"Use a handler of type {' or '.join(event.handlers)}."
        yield context.finding("settings-ignored", "error", message, fix, hook.where_of("type"))


def if_never_matches(context: HookContext) -> Iterator[Finding]:
    hook = context.hook
    problem = context.runtime.dead_filter(hook)
    if not problem:
        return
    written = quote(str(hook.fields.get("if", "")))
    message = f"Its filter {written} selects no call, so it never runs. {problem.why}"
    fix = problem.advice or f"Change it to:\n{setting('if', problem.meant)}"
    yield context.finding("if-never-matches", "error", message, fix, hook.where_of("if"))


def wrong_timeout_unit(context: HookContext) -> Iterator[Finding]:
    hook, runtime = context.hook, context.runtime
    if not runtime.timeout_field or hook.timeout is None:
        return
    key = runtime.timeout_field if runtime.timeout_field in hook.fields else "timeout"
    given = hook.fields.get(key)
    if not isinstance(given, int | float):
        return
    if runtime.timeout_unit == 1 and _looks_like_milliseconds(given):
        meant = given / 1000
        looks_like = "milliseconds"
        counts = f"seconds, so it may hang for {given / 60:,.0f} minutes"
    elif runtime.timeout_unit < 1 and _looks_like_seconds(given):
        meant = given * 1000
        looks_like = "seconds"
        counts = f"milliseconds, so it is cut off after {given * runtime.timeout_unit:g} s"
    else:
        return
    message = (
        f"A timeout of {given:.0f} looks like {looks_like}, but {context.title} counts {counts}."
    )
    fix = f'Change it to:\n"{key}": {meant:g}'
    yield context.finding("timeout-unit", "warning", message, fix, hook.where_of(key))


def _looks_like_milliseconds(timeout: float) -> bool:
    """A round number of them, from one second up. A huge number means "no limit"."""
    return 1000 <= timeout < 1e9 and timeout % 500 == 0


def _looks_like_seconds(timeout: float) -> bool:
    """Up to five minutes, or exactly ten."""
    return 0 < timeout <= 300 or timeout == 600


def rule_matches_no_call(loaded: LoadedPolicy, watch: Watch) -> Iterator[Finding]:
    """Only a note if the rule's corrected form is there too."""
    for rule in loaded.settings.rules:
        problem = rule.never_matches
        if problem is None:
            continue
        # A useless allow rule only costs a prompt. Any other leaves a gap in the protection.
        severity: Severity = "note" if rule.behavior == "allow" else "error"
        message = f"The {rule.behavior} rule `{rule.text}` matches no call. {problem.why}"
        fix = problem.advice or problem.meant
        for twin in loaded.settings.rules:
            as_strong = twin.behavior in ("deny", rule.behavior)
            if problem.meant and twin.text == problem.meant and as_strong and not twin.unloaded:
                message += f" {quote(twin.text)} ({twin.where}) already does its job."
                severity, fix = "note", "Remove it."
                break
        yield Finding("rule-never-matches", severity, message, fix, rule.where)


def misspelt_keys(loaded: LoadedPolicy) -> Iterator[Finding]:
    for file in dict.fromkeys(loaded.runtime.files(loaded.setup)):
        if (
            file.kind != "index"
            and file.path.suffix in (".json", ".toml")
            and os.path.isfile(file.path)
        ):
            yield from misspelt_keys_in(read_source(file, loaded.setup.label(file.path)), loaded)


def misspelt_keys_in(source: Source, loaded: LoadedPolicy) -> Iterator[Finding]:
    """A runtime passes over a key that it does not know, such as "Hooks", without a word."""
    text = source.text.removeprefix("\ufeff")
    if source.path.suffix == ".toml":
        document: dict[str, Any] = {
            key: {event: []} for key, event in re.findall(_TOML_TABLE, text)
        }
    else:
        document = json_object(without_comments(text)) or {}
    reported = [each.where for each in loaded.settings.findings if each.severity == "error"]
    if any(where.file == source.label for where in reported):
        return
    for pointer, known in loaded.runtime.settings_keys.items():
        holder: Any = document
        for key in pointer:
            holder = holder.get(key) if isinstance(holder, dict) else None
        for key in holder if isinstance(holder, dict) else ():
            meant = nearest(key.strip(), known, cutoff=0.8)
            value = holder[key]
            if meant == "hooks":  # other files that lie among the settings may have such a key
                value = isinstance(value, dict) and value.keys() & loaded.runtime.events.keys()
            if meant and key != meant and value:
                message = (
                    f"{loaded.runtime.title} does not know the key {json.dumps(key)}, "
                    "so all that is under it is ignored."
                )
                fix = f'Change it to "{meant}".'
                where = source.where((*pointer, key))
                yield Finding("settings-ignored", "error", message, fix, where)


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
                yield Finding("settings-ignored", "error", message, fix, source.where(pointer))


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
                yield Finding("settings-ignored", "warning", message, fix, Where(label))
                return
