"""The Gemini API's managed agents.

This is a hosted service that cannot be recorded, so the code and its cases follow the manual. One
file holds named groups of rules (`loading`). Two events fire around each built-in tool, and their
hooks run one at a time. Only a deny before the tool has any effect (`decoding`).
"""

from collections.abc import Sequence
from typing import Any

from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import Entry, Layer
from workbench.runtimes.common.matchers import match
from workbench.runtimes.gemini_api import decoding, loading, tables
from workbench.runtimes.gemini_api.session import GeminiApiSession


class GeminiApi(Runtime):
    name = "gemini-api"
    title = tables.TITLE
    release = "antigravity-preview-09-2026"
    evidence = "documented"
    trust = (
        "The service asks for no trust: it runs the hooks that it finds in its sandbox. Mount "
        ".agents at /.agents, read-only if the agent must not edit them."
    )
    events = tables.EVENTS
    tools = tables.TOOLS
    handlers = tables.HANDLERS
    options = tables.OPTIONS
    layers = {"project": Layer("project", tables.HOOKS_FILE)}
    timeout = tables.TIMEOUT
    always_on_linux = True  # in Google's sandbox
    script_folder = ".agents/hooks"
    project_anchor = ""  # the project is the sandbox's root, so scripts are at /.agents/hooks
    differences = (
        "It is a hosted service, so nothing was recorded.",
        "The project stands for the sandbox's root: `/.agents/` in a command leads to the "
        "project's `.agents/`.",
        "A command's shell, folder and environment are unknown; here it gets `/bin/sh`, in the "
        "project.",
        "A matcher is taken to match the whole name, and a rule with none to match every built-in "
        "tool.",
        "Groups and rules run in the order written, and on after a deny. The manual says neither.",
        "A malformed rule is taken to be dropped alone, and malformed JSON to lose the file.",
        "The arguments of `write_to_file`, `replace_file_content`, `list_dir` and `delete_file` "
        "are guesses.",
        "The network allowlist and the egress proxy's headers are not imitated.",
    )

    session = GeminiApiSession
    files = staticmethod(loading.files)
    read = staticmethod(loading.read)
    decode = staticmethod(decoding.decode)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        """Our rules go into a group of our own. The manual shows no rule without a matcher."""
        return Entry(("workbench", event), {"matcher": matcher or "*", "hooks": [handler]})

    def matches(self, hook: Hook, subject: str) -> Match:
        if subject not in self.tools:  # Case: matcher/only-built-in-tools-fire-hooks
            why = f"Hooks fire only for the six built-in tools, and {subject} is none of them."
            return Match(False, why)
        return match(tables.MATCHERS, hook.matcher, [subject])

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return True  # Case: groups/handlers-run-in-order


RUNTIME = GeminiApi()
