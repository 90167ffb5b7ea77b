"""AX Code, as its manual and its source code describe it. Nothing here was recorded.

It reads one hooks file, and only if a variable says that the project is trusted. One invalid value
drops the whole file. Hooks run one at a time, until one blocks. An entry's `protocol` decides how
its result is read (`decoding`). Hooks do not inherit secrets (`environment`), and five built-in
`packs` run before the project's own hooks.
"""

from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.tables import Entry, EventSpec, Layer
from workbench.runtimes.ax_code import decoding, loading, tables
from workbench.runtimes.ax_code.packs import PACKS
from workbench.runtimes.ax_code.session import AxSession
from workbench.runtimes.common.matchers import match


class AxCode(Runtime):
    name = "ax-code"
    title = tables.TITLE
    release = "7.24.4"
    evidence = "source"
    trust = (
        "No hook or pack runs, and nothing says so, "
        f"unless AX Code is started with {tables.TRUST_VARIABLE}=1."
    )
    trust_options = ("trusted",)
    events = tables.EVENTS
    tools = tables.TOOLS
    mcp_prefix = ""
    handlers = {"command": tables.HANDLER}
    options = tables.OPTIONS
    variables = tables.VARIABLES
    reply_fields = {"protocol": "claude-code"}
    layers = {"project": Layer("project", tables.HOOKS_FILE)}
    timeout = tables.TIMEOUT
    timeout_field = None
    script_folder = ".ax-code/hooks"
    packs = {name: pack.does for name, pack in PACKS.items()}
    differences = (
        "AX Code was never recorded. "
        "The rules come from its manual, and from source code of nearby releases.",
        "Source code newer than this release adds the events PermissionRequest, StopFailure and "
        "Notification. In this release, and here, such an event voids its file.",
        "That newer code also honours `updatedInput`, and keeps a deny whose `reason` is null. "
        "Here the rewrite is ignored, and that deny is lost.",
        "Its own permission rules, isolation and autonomous continuations "
        "are taken to allow all and add nothing.",
        "The workbench waits for the hooks of the five events that AX Code does not wait for.",
        "The built-in packs are stand-ins that need python3, not node, and have their own wording.",
        "JavaScript plugins are not run. Each of the project's draws a `not-read` finding.",
        "Whether Stop fires when a rejection ends the turn is unknown; here it does not.",
        "Calls in a batch, and subagents, run one at a time. `task_parallel` starts no subagent.",
        "`experimental.continue_loop_on_deny` is read from the project's ax-code.json alone.",
    )
    session = AxSession

    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        fields = {"event": event}
        if matcher is not None:
            fields["matcher"] = matcher
        fields |= {key: value for key, value in handler.items() if key != "type"}
        return Entry(("hooks",), fields)

    def pack_entry(self, name: str) -> Entry:
        if name not in PACKS:
            return super().pack_entry(name)
        return Entry(("packs",), name)

    def matches(self, hook: Hook, subject: str) -> Match:
        if not subject and hook.matcher not in tables.MATCH_ALL:
            # Case: matcher/on-a-toolless-event-never-matches
            return Match(False, f"It has the matcher {hook.matcher}, and this event has no tool.")
        return match(tables.MATCHERS, hook.matcher, [subject])

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return True

    def ends_chain(self, event: EventSpec, run: HookRun) -> bool:
        # Case: order/first-block-ends-the-chain
        return run.answer.decision == "block"

    def merge(self, event: EventSpec, runs: Sequence[HookRun]) -> Answer:
        merged = super().merge(event, runs)
        merged.context = decoding.capped_feedback(runs)
        if merged.decision == "block":
            blocking_hook = runs[-1].hook
            if not merged.reason or "protocol" not in blocking_hook.fields:
                merged.reason = decoding.all_failures(runs)
        return merged


RUNTIME = AxCode()
