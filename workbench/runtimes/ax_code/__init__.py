"""AX Code."""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.engine.stages import HookRun
from workbench.engine.tables import Entry, EventSpec, Layer
from workbench.runtimes.ax_code import decoding, loading, tables
from workbench.runtimes.ax_code.packs import PACKS
from workbench.runtimes.ax_code.session import AxSession


class AxCode(Runtime):
    name, title, release, evidence = "ax-code", tables.TITLE, "7.24.4", "source"
    trust = f"No hook or pack runs, and nothing says so, unless AX Code is started with {tables.TRUST}=1."
    trust_options = ("trusted",)
    markers = (tables.FILE,)
    events, tools, mcp_prefix = tables.EVENTS, tables.TOOLS, ""
    handlers, options, variables = {"command": tables.HANDLER}, tables.OPTIONS, tables.VARIABLES
    reply_fields = {"protocol": "claude-code"}
    layers = {"project": Layer("project", tables.FILE)}
    timeout, timeout_field = tables.TIMEOUT, None
    script_folder = ".ax-code/hooks"
    packs = {name: pack.does for name, pack in PACKS.items()}
    differences = (
        "AX Code was never recorded. The rules come from its manual, and from source code of nearby releases.",
        "Its own permission rules, isolation and autonomous continuations are taken to allow all and add nothing.",
        "The workbench waits for the hooks of the five events that AX Code does not wait for.",
        "The built-in packs are stand-ins that need python3, not node, and have their own wording.",
        "Whether Stop fires when a rejection ends the turn is unknown; here it does not.",
        "Calls in a batch, and subagents, run one at a time. `task_parallel` starts no subagent.",
        "`experimental.continue_loop_on_deny` is read from the project's ax-code.json alone.",
    )
    session = AxSession

    def files(self, setup: Setup) -> list[SettingsFile]:
        configs = ("ax-code.json", "ax-code.jsonc", ".ax-code/ax-code.json")
        found = [SettingsFile("project", setup.project / name, "config") for name in configs]
        return [*found, SettingsFile("project", setup.project / tables.FILE)]

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        return loading.read(sources, setup)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        head = {"event": event} | ({} if matcher is None else {"matcher": matcher})
        return Entry(
            ("hooks",), head | {key: value for key, value in handler.items() if key != "type"}
        )

    def pack_entry(self, name: str) -> Entry:
        return Entry(("packs",), name) if name in PACKS else super().pack_entry(name)

    def matches(self, hook: Hook, subject: str) -> Match:
        if hook.matcher in loading.CATCH_ALL:
            return Match(True, "Its matcher selects everything.")
        if not subject:
            return Match(False, f"It has the matcher {hook.matcher}, and this event has no tool.")
        parts = [part.strip() for part in hook.matcher.split("|")]
        found = any(
            subject.startswith(part[:-1]) if part.endswith("*") else part == subject
            for part in parts
        )
        return Match(
            found, f"Its matcher {hook.matcher} {'names' if found else 'does not name'} {subject}."
        )

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return True

    def ends_chain(self, event: EventSpec, answer: Answer) -> bool:
        return answer.decision == "block"

    def decode(self, hook: Hook, result: Result) -> Answer:
        return decoding.decode(hook, result)

    def merge(self, event: EventSpec, runs: Sequence[HookRun]) -> Answer:
        merged = super().merge(event, runs)
        merged.context = decoding.feedback_of(runs)
        if merged.decision == "block" and not (
            merged.reason and "protocol" in runs[-1].hook.fields
        ):
            merged.reason = decoding.failures_of(runs)
        return merged


RUNTIME = AxCode()
