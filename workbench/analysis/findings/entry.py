"""What the settings alone show: a hook's matcher, filter, type and timeout, and hooks that no loader gets to see."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench import limits, runtimes
from workbench.analysis.findings.hook_context import HookContext, quote
from workbench.engine.findings import Finding, Where
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Source
from workbench.formats.json_text import Pointer


def of_entry(subject: HookContext) -> Iterator[Finding]:
    hook, event = subject.hook, subject.event
    if event.handlers is not None and hook.type not in event.handlers:
        message = f"{subject.title} runs no {hook.type} handlers on {event.name}, so this one never starts."
        fix = f"Use a handler of type {' or '.join(event.handlers)}."
        yield subject.finding(
            "settings-ignored", "error", message, fix, subject.hook.where_of("type")
        )
    if isinstance(hook.matcher, str) and hook.matcher and not _names_a_tool(subject, hook.matcher):
        from workbench.analysis.findings.matchers import of_matcher

        yield from of_matcher(subject, hook.matcher)
    if never := subject.runtime.dead_filter(hook):
        message = f"Its filter {quote(str(hook.fields.get('if', '')))} selects no call, so it never runs. {never.why}"
        fix = (
            never.fix
            if never.fix.endswith(".") or ": " in never.fix
            else f'Write it so:\n"if": "{never.fix}"'
        )
        yield subject.finding(
            "if-never-matches", "error", message, fix, subject.hook.where_of("if")
        )
    yield from _timeout(subject)


def _names_a_tool(subject: HookContext, matcher: str) -> bool:
    """The usual case, which needs no search."""
    tools = subject.runtime.tools
    known = subject.event.on_tools and all(name in tools for name in matcher.split("|"))
    return (
        known
        and subject.runtime.matches(
            subject.hook, seen_name(subject, matcher.partition("|")[0])
        ).selected
    )


def seen_name(subject: HookContext, tool: str) -> str:
    return subject.runtime.tools[tool].seen_as or tool


def _timeout(subject: HookContext) -> Iterator[Finding]:
    hook, unit = subject.hook, subject.runtime.timeout_unit
    key = next(
        (key for key in (subject.runtime.timeout_field, "timeout") if key and key in hook.fields),
        "",
    )
    given = hook.fields.get(key)
    if (
        not subject.runtime.timeout_field
        or hook.timeout is None
        or not isinstance(given, int | float)
    ):
        return
    if unit == 1 and 1000 <= given < 1e9 and given % 500 == 0:
        meant, read = given / 1000, f"seconds, so it may hang for {given / 60:,.0f} minutes"
    elif unit < 1 and (0 < given <= 300 or given == 600):
        meant, read = given * 1000, f"milliseconds, so it is cut off after {given * unit:g} s"
    else:
        return
    like = "milliseconds" if unit == 1 else "seconds"
    message = f"A timeout of {given:.0f} looks like {like}, but {subject.title} counts {read}."
    yield subject.finding(
        "timeout-unit",
        "warning",
        message,
        f'Write it so:\n"{key}": {meant:g}',
        subject.hook.where_of(key),
    )


def of_files(loaded: LoadedPolicy, watch: Callable[[Path], None]) -> Iterator[Finding]:
    settings = loaded.settings
    sources = [*(hook.source for hook in settings.hooks), *(rule.source for rule in settings.rules)]
    for source in dict.fromkeys(source for source in sources if not source.added):
        yield from _repeated_keys(loaded, source)
    if not sources and not settings.findings:
        yield from _of_other_runtimes(loaded, watch)


def _repeated_keys(loaded: LoadedPolicy, source: Source) -> Iterator[Finding]:
    with suppress(ValueError, RecursionError):
        for pointer in _repeats(
            json.loads(source.text.removeprefix("\ufeff"), object_pairs_hook=tuple), ()
        ):
            if pointer[0] in ("hooks", "permissions"):
                message = (
                    f"The key {json.dumps(pointer[-1])} stands twice in one object. "
                    f"{loaded.runtime.title} keeps only the last, so what the first holds is lost."
                )
                yield Finding(
                    "settings-ignored",
                    "error",
                    message,
                    "Join them under one key.",
                    source.where(pointer),
                )


def _repeats(value: Any, pointer: Pointer) -> Iterator[Pointer]:
    """Keys whose list or object a later one replaces. Objects are tuples of pairs here."""
    pairs = (
        value
        if isinstance(value, tuple)
        else tuple(enumerate(value))
        if isinstance(value, list)
        else ()
    )
    last = dict(pairs)
    for key, item in pairs:
        if item is last[key]:
            yield from _repeats(item, (*pointer, key))
        elif item and item != last[key] and isinstance(item, list | tuple):
            yield (*pointer, key)


def _of_other_runtimes(loaded: LoadedPolicy, watch: Callable[[Path], None]) -> Iterator[Finding]:
    """The runtime finds nothing at all, in a project that has hooks for another."""
    project, runtime = loaded.setup.project, loaded.runtime
    if not any(name.startswith(".") for name in os.listdir(project)):
        return
    own = {file.path for file in runtime.files(loaded.setup)}
    for other in runtimes.every():
        for path in (
            path for glob in other.markers for path in project.glob(glob) if path not in own
        ):
            if path.is_file() and b'"hooks"' in limits.read_bounded(path, str(path)):
                watch(path)
                label = loaded.setup.label(path)
                message = f"{runtime.title} has no hooks here. It does not read {label}, which is {other.title}'s."
                fix = (
                    f"Carry them over:\nworkbench port . --runtime {other.name} --to {runtime.name}"
                )
                yield Finding("settings-ignored", "warning", message, fix, Where(label))
                return
