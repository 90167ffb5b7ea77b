"""Strands Agents. It is not imitated: the real SDK runs, with a scripted model and stand-in tools.

Its hooks are callbacks of Python objects, called providers. `bridge` adds command hooks, and is
exported into projects as it stands. A fire goes through:

    session     turns the steps into a job, and plays it here or in a sandboxed `worker`
    agent       runs the job on a real agent, and writes a log of plain values
    watching    adds to that log what each callback did to each event
    traces      turns the log into traces, with the answers from `decoding`

`adopted` holds providers that were added as objects. Only `agent` and `watching` import the SDK,
so loading and checking work without it.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import Entry, Layer
from workbench.errors import WorkbenchError
from workbench.runtimes.common import matchers
from workbench.runtimes.strands import adopted, bridge, decoding, loading, tables
from workbench.runtimes.strands.session import StrandsSession


class Strands(Runtime):
    name = "strands"
    title = tables.TITLE
    release = "1.70.0"
    evidence = "recorded"
    imitated = False
    trust = (
        "Strands asks for no trust, and finds no hooks by itself: the application passes its "
        "providers, as in `Agent(hooks=[...])`. An export adds `strands_hooks.py`, whose first "
        "line shows how to pass what it wrote."
    )
    path_options = ("providers",)
    option_settings = {"providers": ("providers",)}
    events = tables.EVENTS
    tools = tables.TOOLS
    mcp_prefix = ""
    handlers = tables.HANDLERS
    options = tables.OPTIONS
    layers = {"project": Layer("project", bridge.SETTINGS)}
    timeout = bridge.TIMEOUT
    script_folder = ".strands/hooks"
    differences = (
        "Strands has no settings and no command hooks. `.strands/hooks.json` and the scripts' "
        "protocol are the workbench's, and the exported `strands_hooks.py` carries them into an "
        "application.",
        "Tools are the application's own. `shell`, `file_read`, `file_write` and `editor` are "
        "stand-ins; use `tool(...)` for other names.",
        "A provider is listed under one event, though its callbacks run on every event that they "
        "registered for.",
        "A provider added as an object keeps its state between fires. Beside providers from disk, "
        "it is rebuilt from its source in their process, where writes and edits are not applied.",
        "Multi-agent events fire only with `event(...)`. The interleaving of a batch's callbacks "
        "is unknown.",
    )
    session = StrandsSession

    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        if handler["type"] != "provider" and self.event(event).handlers:
            names = ", ".join(name for name, spec in self.events.items() if not spec.handlers)
            raise WorkbenchError(f"Only a HookProvider runs on {event}. Scripts run on {names}.")
        entry = {"event": event}
        if matcher is not None:
            entry["matcher"] = matcher
        return Entry(("hooks",), entry | handler)

    def adopt(self, provider: object) -> tuple[str, str, dict[str, Any]]:
        handle = adopted.adopt(provider)
        event = bridge.BEFORE
        with suppress(AttributeError):  # `register_hooks` need not be a plain function
            names_used = handle.provider.register_hooks.__code__.co_names
            event = loading.main_event(" ".join(names_used))
        return handle.name, event, {"type": "provider", "provider": handle}

    def for_export(self, handler: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        files = {loading.EXPORTED_BRIDGE: Path(bridge.__file__).read_text("utf-8")}
        handle = handler.get("provider")
        if not isinstance(handle, adopted.Adopted):
            return handler, files
        module = handle.module()
        file = f"{self.script_folder}/{handle.file}"
        return handler | {"provider": f"{file}:build"}, files | {file: module}

    def matches(self, hook: Hook, subject: str) -> Match:
        return matchers.match(tables.MATCHERS, hook.matcher, [subject])


RUNTIME = Strands()
