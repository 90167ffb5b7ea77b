"""Strands Agents: the real SDK, with a scripted model and stand-in tools. Only firing imports it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.engine.tables import Entry, Layer
from workbench.errors import WorkbenchError
from workbench.runtimes.strands import adopted, answers, bridge, loading, tables
from workbench.runtimes.strands.session import StrandsSession


class Strands(Runtime):
    name, title, release, evidence = "strands", tables.TITLE, "1.70.0", "recorded"
    trust = (
        "Strands asks for no trust, and finds no hooks by itself: the application passes its providers, as in "
        "`Agent(hooks=[...])`. An export adds `strands_hooks.py`, whose first line shows how to pass what it wrote."
    )
    path_options = ("providers",)
    option_settings = {"providers": ("providers",)}
    markers = (bridge.SETTINGS,)
    events, tools, mcp_prefix = tables.EVENTS, tables.TOOLS, ""
    handlers, options = tables.HANDLERS, tables.OPTIONS
    layers = {"project": Layer("project", bridge.SETTINGS)}
    timeout, script_folder = bridge.TIMEOUT, ".strands/hooks"
    differences = (
        "Strands has no settings and no command hooks. `.strands/hooks.json` and the scripts' protocol are the "
        "workbench's, and the exported `strands_hooks.py` carries them into an application.",
        "Tools are the application's own. `shell`, `file_read`, `file_write` and `editor` are stand-ins; use "
        "`tool(...)` for other names.",
        "A provider is listed under one event, though its callbacks hear all that they registered for.",
        "A provider added as an object keeps its state between fires. Beside providers from disk, it is rebuilt "
        "from its source in their process, where writes and edits are not applied.",
        "Multi-agent events fire only with `event(...)`. The interleaving of a batch's callbacks is unknown.",
    )
    imitated = False
    session = StrandsSession

    def files(self, setup: Setup) -> list[SettingsFile]:
        return loading.files(setup)

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        return loading.read(sources, setup)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        if handler["type"] != "provider" and self.event(event).handlers:
            names = ", ".join(name for name, spec in self.events.items() if not spec.handlers)
            raise WorkbenchError(f"Only a HookProvider can hear {event}. Scripts run on {names}.")
        return Entry(
            ("hooks",),
            {"event": event} | ({} if matcher is None else {"matcher": matcher}) | handler,
        )

    def adopt(self, provider: object) -> tuple[str, str, dict[str, Any]]:
        handle, event = adopted.adopt(provider), bridge.BEFORE
        with suppress(AttributeError):
            event = loading.main_event(" ".join(handle.provider.register_hooks.__code__.co_names))
        return handle.name, event, {"type": "provider", "provider": handle}

    def for_export(self, handler: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        files = {loading.MODULE: Path(bridge.__file__).read_text("utf-8")}
        if not isinstance(handle := handler.get("provider"), adopted.Adopted):
            return handler, files
        module, file = handle.module(), f"{self.script_folder}/{handle.file}"
        return handler | {"provider": f"{file}:build"}, files | {file: module}

    def matches(self, hook: Hook, subject: str) -> Match:
        if hook.matcher in (None, "", "*"):
            return Match(True, "Its matcher selects everything.")
        from workbench.formats.regex import js_search

        js_search(
            f"^(?:{hook.matcher})$", subject
        )  # refuses a pattern on which Python's `re` would stall too
        found = bridge.selects(hook.matcher, subject)
        return Match(
            found,
            f"Its matcher {hook.matcher} {'matches' if found else 'does not match'} all of {subject}.",
        )

    def decode(self, hook: Hook, result: Result) -> Answer:
        return answers.of_script(hook, result)


RUNTIME = Strands()
