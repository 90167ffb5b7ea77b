"""Reading the providers and scripts of a Strands project. Their code is parsed, and never imported."""

import ast
import re
from os.path import normpath
from pathlib import Path
from typing import Any

from workbench.engine.findings import Finding, Where
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.errors import WorkbenchError, nearest, unknown
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common import loading as reading
from workbench.runtimes.common.loading import SettingsError
from workbench.runtimes.strands.adopted import ADOPTED
from workbench.runtimes.strands.bridge import BEFORE, SETTINGS, START, TIMEOUT
from workbench.runtimes.strands.tables import EVENTS, HANDLERS, TITLE

MODULE = "strands_hooks.py"
"""What export calls the bridge."""

_TOP = {
    "providers": FieldSpec(list, "FILE:Class entries."),
    "hooks": FieldSpec(list, "Entries, each with an event."),
}
_ENTRY = {
    "event": FieldSpec(str, f'such as "{BEFORE}".', required=True),
    "matcher": FieldSpec(str, "A regular expression for the tool's whole name."),
}


def files(setup: Setup) -> list[SettingsFile]:
    paths = dict.fromkeys(path for path, _ in _named(setup))
    return [
        *(SettingsFile("project", p, "provider") for p in paths),
        SettingsFile("project", setup.project / SETTINGS),
    ]


def read(sources: list[Source], setup: Setup) -> Settings:
    """A provider's hook has its `FILE:Class` in `extra["provider"]`, from the project's top where it lies there."""
    settings = Settings()
    code = {source.path: source for source in sources if source.kind == "provider"}
    for path, name in _named(setup):
        if path in code:
            _add_provider(settings, code[path], name, setup)
        elif not path.is_file():
            raise WorkbenchError(f"options.providers: the file {str(path)!r} does not exist.")
    for source in sources:
        if not source.kind:
            _read_settings(settings, source, setup)
    return settings


def _named(setup: Setup) -> list[tuple[Path, str]]:
    """The option's files and classes. The exported bridge is left out: the bench runs its entries itself."""
    named = []
    for entry in setup.options["providers"] or ():
        file, _, name = entry.rpartition(":")
        if not file or not name.isidentifier():
            raise WorkbenchError(
                f'options.providers: {entry!r} should be FILE:Class, such as "hooks.py:Guard".'
            )
        named.append((Path(normpath(setup.project / file)), name))
    return [pair for pair in named if pair != (setup.project / MODULE, "ScriptHooks")]


def _add_provider(settings: Settings, source: Source, name: str, setup: Setup) -> None:
    entry = f"{source.path}:{name}".removeprefix(f"{setup.project}/")
    hook = Hook(
        START, "provider", {"provider": entry}, None, source, (name,), name=name, provider=entry
    )
    settings.hooks.append(hook)
    try:
        tree = ast.parse(source.text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError) as error:
        lines, problem, fix = (
            {(name,): getattr(error, "lineno", None) or 1},
            f"is not Python ({error})",
            "Mend it.",
        )
    else:
        found = {
            node.name: node
            for node in tree.body
            if isinstance(node, ast.ClassDef | ast.FunctionDef)
        }
        lines = {(key,): node.lineno for key, node in found.items()}
        bound = name in found or re.search(rf"\b{name}\b|import \*", source.text)
        problem, fix = (
            "" if bound else f"defines no {name}",
            f"Name {nearest(name, found, 0) or 'a provider'}.",
        )
        hook.event = main_event(ast.unparse(found.get(name, tree)), source.text)
    source.locate = lambda _: dict(lines.items())
    if problem:
        settings.refusal = f"{hook.where}: the file {problem}. {fix}"
        settings.findings.append(
            Finding("handler-cannot-start", "error", f"The file {problem}.", fix, hook.where, name)
        )


def main_event(*texts: str) -> str:
    """The event under which a provider is listed: the weightiest that its code names."""
    ranked = [BEFORE, *(name for name, spec in EVENTS.items() if spec.prevents), *EVENTS]
    return next((name for text in texts for name in ranked if name in text), START)


def _read_settings(settings: Settings, source: Source, setup: Setup) -> None:
    """The bridge raises on anything that it cannot use, so any flaw keeps the agent from being built."""
    first = len(settings.hooks)
    try:
        document = reading.parse_document(source, source.text.removeprefix("\ufeff"))
        reading.check_fields(source, (), document, _TOP)
        for key in _TOP:
            for index, entry in enumerate(document.get(key, [])):
                fields = {"event": BEFORE, "provider": entry} if key == "providers" else entry
                hook = _hook(source, (key, index), fields)
                given = (other.provider for other in settings.hooks if other.source.kind)
                if hook.provider not in given:
                    settings.hooks.append(hook)
                    _check(settings, hook, setup)
    except SettingsError as flaw:
        settings.findings.append(
            reading.dropped(TITLE, "the whole file", flaw, settings.hooks[first:])
        )
        settings.refusal = f"{flaw.where}: {flaw.problem}. {flaw.fix}"


def _hook(source: Source, pointer: tuple[str, int], entry: Any) -> Hook:
    if not isinstance(entry, dict):
        raise SettingsError(
            source.where(pointer),
            "an entry is not an object",
            f'{{"event": "{BEFORE}", "command": "..."}}',
        )
    kind = "provider" if "provider" in entry else "command"
    reading.check_fields(source, pointer, entry, _ENTRY | HANDLERS[kind])
    fields = {key: value for key, value in entry.items() if key not in _ENTRY}
    hook = Hook(entry["event"], kind, fields, entry.get("matcher"), source, pointer)
    if kind == "provider":
        file, _, name = entry["provider"].rpartition(":")
        hook.name = Path(file).stem if name == "build" else name
        hook.provider = entry["provider"]
        if source.added and (handle := ADOPTED.get(entry["provider"])):
            hook.defined_at = Where(f"{handle.name}.register_hooks")
    else:
        hook.timeout = entry.get("timeout", TIMEOUT)
    return hook


def _check(settings: Settings, hook: Hook, setup: Setup) -> None:
    if hook.type == "provider":
        file = hook.action.rpartition(":")[0]
        if not hook.source.added and not (setup.project / file).is_file():
            message, fix = f"The provider's file {file!r} does not exist.", "Name it as FILE:Class."
            settings.findings.append(
                Finding("handler-cannot-start", "error", message, fix, hook.where, hook.name)
            )
    elif hook.event not in EVENTS:
        settings.findings.append(
            reading.unknown_event(TITLE, EVENTS, hook.event, hook.where, [hook])
        )
        settings.refusal = str(unknown("event", hook.event, EVENTS, str(hook.where)))
    elif EVENTS[hook.event].handlers:
        flaw = SettingsError(
            hook.where,
            f"scripts do not run on {hook.event}",
            "Write a HookProvider for this event.",
        )
        settings.findings.append(reading.dropped(TITLE, "this entry", flaw, [hook]))
