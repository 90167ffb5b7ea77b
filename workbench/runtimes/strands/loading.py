"""Reads the providers and scripts of a Strands project. Their code is parsed, never imported."""

import ast
import re
from os.path import normpath
from pathlib import Path
from typing import Any

from workbench.engine.findings import Finding, Where, handler_cannot_start
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.errors import WorkbenchError, nearest, unknown
from workbench.formats.json_text import Pointer
from workbench.formats.schema import FieldSpec
from workbench.runtimes.common.loading import (
    SettingsError,
    check_fields,
    drop,
    drop_event,
    parse_document,
)
from workbench.runtimes.strands.adopted import ADOPTED
from workbench.runtimes.strands.bridge import BEFORE, SETTINGS, START, TIMEOUT
from workbench.runtimes.strands.tables import EVENTS, HANDLERS, TITLE

EXPORTED_BRIDGE = "strands_hooks.py"

_DOCUMENT = {
    "providers": FieldSpec(list, "FILE:Class entries."),
    "hooks": FieldSpec(list, "Entries, each with an event."),
}
_ENTRY = {
    "event": FieldSpec(str, f'such as "{BEFORE}".', required=True),
    "matcher": FieldSpec(str, "A regular expression for the tool's whole name."),
}


def files(setup: Setup) -> list[SettingsFile]:
    paths = dict.fromkeys(path for path, _ in _providers_in_options(setup))
    provider_files = [SettingsFile("project", path, "provider") for path in paths]
    return [*provider_files, SettingsFile("project", setup.project / SETTINGS)]


def read(sources: list[Source], setup: Setup) -> Settings:
    """The providers that the options name come first, then the entries of the settings."""
    settings = Settings()
    provider_sources = {source.path: source for source in sources if source.kind == "provider"}
    for path, name in _providers_in_options(setup):
        if path in provider_sources:
            _add_provider(settings, provider_sources[path], name, setup)
        elif not path.is_file():
            raise WorkbenchError(f"options.providers: the file {str(path)!r} does not exist.")
    for source in sources:
        if not source.kind:
            _read_settings(settings, source, setup)
    return settings


def main_event(*texts: str) -> str:
    """The event under which a provider is listed: the most important one that its code names."""
    blocking = [name for name, spec in EVENTS.items() if spec.prevents]
    for text in texts:
        for name in (BEFORE, *blocking, *EVENTS):
            if name in text:
                return name
    return START


# Providers that the options name


def _providers_in_options(setup: Setup) -> list[tuple[Path, str]]:
    """Each provider's file and class."""
    providers = []
    for entry in setup.options["providers"] or ():
        file, _, name = entry.rpartition(":")
        if not file or not name.isidentifier():
            raise WorkbenchError(
                f'options.providers: {entry!r} should be FILE:Class, such as "hooks.py:Guard".'
            )
        path = Path(normpath(setup.project / file))
        # The exported bridge is left out, since the bench runs its entries itself.
        if (path, name) != (setup.project / EXPORTED_BRIDGE, "ScriptHooks"):
            providers.append((path, name))
    return providers


def _add_provider(settings: Settings, source: Source, name: str, setup: Setup) -> None:
    entry = f"{source.path}:{name}".removeprefix(f"{setup.project}/")
    hook = Hook(
        event=START,
        type="provider",
        fields={"provider": entry},
        matcher=None,
        source=source,
        pointer=(name,),
        name=name,
        provider=entry,
    )
    settings.hooks.append(hook)
    try:
        tree = ast.parse(source.text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError) as error:
        error_line = getattr(error, "lineno", None) or 1
        source.locate = lambda _: {(name,): error_line}
        _refuse_provider(settings, hook, f"is not Python ({error})", "Fix it.")
        return

    definitions = {
        node.name: node for node in tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }
    lines: dict[Pointer, int] = {(key,): node.lineno for key, node in definitions.items()}
    source.locate = lambda _: lines
    hook.event = main_event(ast.unparse(definitions.get(name, tree)), source.text)
    # The name may also be imported or assigned, so any mention of it will do.
    if name not in definitions and not re.search(rf"\b{name}\b|import \*", source.text):
        suggestion = nearest(name, definitions, 0) or "a provider"
        _refuse_provider(settings, hook, f"defines no {name}", f"Name {suggestion}.")


def _refuse_provider(settings: Settings, hook: Hook, problem: str, fix: str) -> None:
    settings.refusal = f"{hook.where}: the file {problem}. {fix}"
    settings.findings.append(_cannot_start(hook, f"The file {problem}.", fix))


def _cannot_start(hook: Hook, message: str, fix: str) -> Finding:
    return handler_cannot_start(message, fix, hook.where, hook.name)


# The settings file


def _read_settings(settings: Settings, source: Source, setup: Setup) -> None:
    first = len(settings.hooks)
    in_options = [hook.provider for hook in settings.hooks if hook.source.kind == "provider"]
    try:
        document = parse_document(source, source.text.removeprefix("\ufeff"))
        check_fields(source, (), document, _DOCUMENT)
        for key in _DOCUMENT:
            for index, entry in enumerate(document.get(key, [])):
                if key == "providers":
                    entry = {"event": BEFORE, "provider": entry}
                hook = _read_entry(source, (key, index), entry)
                if hook.provider not in in_options:
                    settings.hooks.append(hook)
                    _check_entry(settings, hook, setup)
    except SettingsError as error:
        # The bridge raises on anything that it cannot use, so the agent is not built at all.
        settings.findings.append(drop(TITLE, "the whole file", error, settings.hooks[first:]))
        settings.refusal = f"{error.where}: {error.problem}. {error.fix}"


def _read_entry(source: Source, pointer: Pointer, entry: Any) -> Hook:
    if not isinstance(entry, dict):
        example = f'{{"event": "{BEFORE}", "command": "..."}}'
        raise SettingsError(source.where(pointer), "an entry is not an object", example)
    kind = "provider" if "provider" in entry else "command"
    check_fields(source, pointer, entry, _ENTRY | HANDLERS[kind])
    fields = {key: value for key, value in entry.items() if key not in _ENTRY}
    hook = Hook(entry["event"], kind, fields, entry.get("matcher"), source, pointer)
    if kind == "command":
        hook.timeout = entry.get("timeout", TIMEOUT)
        return hook

    hook.provider = entry["provider"]
    file, _, hook.name = hook.provider.rpartition(":")
    if hook.name == "build":  # written by export, which names the file after the class
        hook.name = Path(file).stem
    handle = ADOPTED.get(hook.provider)
    if source.added and handle:
        hook.defined_at = Where(f"{handle.name}.register_hooks")
    return hook


def _check_entry(settings: Settings, hook: Hook, setup: Setup) -> None:
    if hook.type == "provider":
        file = hook.action.rpartition(":")[0]
        if not hook.source.added and not (setup.project / file).is_file():
            message = f"The provider's file {file!r} does not exist."
            settings.findings.append(_cannot_start(hook, message, "Name it as FILE:Class."))
    elif hook.event not in EVENTS:
        settings.findings.append(drop_event(TITLE, EVENTS, hook.event, hook.where, [hook]))
        settings.refusal = str(unknown("event", hook.event, EVENTS, str(hook.where)))
    elif EVENTS[hook.event].handlers:
        problem = f"scripts do not run on {hook.event}"
        error = SettingsError(hook.where, problem, "Write a HookProvider for this event.")
        settings.findings.append(drop(TITLE, "this entry", error, [hook]))
