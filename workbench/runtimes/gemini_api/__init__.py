"""The Gemini API's managed agents. A hosted service: all of this follows its manual."""

import json
from collections.abc import Sequence
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.runtime import Match, Runtime
from workbench.engine.settings import Hook, Settings, SettingsFile, Setup, Source
from workbench.engine.tables import Entry, Layer
from workbench.formats.json_text import json_object
from workbench.runtimes.common.decoding import failure_of, http_failure
from workbench.runtimes.gemini_api import loading, tables
from workbench.runtimes.gemini_api.session import GeminiApiSession

_FILE = ".agents/hooks.json"
_NO_OBJECTION = (("decision", "allow"), ("continue", True))


class GeminiApi(Runtime):
    name, title, release, evidence = (
        "gemini-api",
        tables.TITLE,
        "antigravity-preview-09-2026",
        "documented",
    )
    trust = (
        "The service asks for no trust: it runs the hooks that it finds in its sandbox. Mount .agents at /.agents, "
        "read-only if the agent must not edit them."
    )
    markers = (_FILE,)
    events, tools, handlers, options = tables.EVENTS, tables.TOOLS, tables.HANDLERS, tables.OPTIONS
    layers = {"project": Layer("project", _FILE)}
    timeout = tables.TIMEOUT
    script_folder, project_anchor = ".agents/hooks", ""
    differences = (
        "It is a hosted service, so nothing was recorded.",
        "The project stands for the sandbox's root: `/.agents/` in a command leads to the project's `.agents/`.",
        "A command's shell, folder and environment are unknown; here it gets `/bin/sh`, in the project.",
        "A matcher is taken to match the whole name, and a rule with none to match every built-in tool.",
        "Groups and rules run in the order written, and on after a deny. The manual says neither.",
        "A malformed rule is taken to be dropped alone, and malformed JSON to lose the file.",
        "The arguments of `write_to_file`, `replace_file_content`, `list_dir` and `delete_file` are guesses.",
        "The network allowlist and the egress proxy's headers are not imitated.",
    )
    session = GeminiApiSession

    def files(self, setup: Setup) -> list[SettingsFile]:
        return [SettingsFile("project", setup.project / _FILE)]

    def read(self, sources: list[Source], setup: Setup) -> Settings:
        return loading.read(sources, setup)

    def entry(self, event: str, matcher: str | None, handler: dict[str, Any]) -> Entry:
        return Entry(("workbench", event), {"matcher": matcher or "*", "hooks": [handler]})

    def matches(self, hook: Hook, subject: str) -> Match:
        matcher = hook.matcher
        if subject not in self.tools:
            return Match(
                False, f"Hooks fire only for the six built-in tools, and {subject} is none of them."
            )
        if matcher in (None, "", "*"):
            return Match(True, "Its matcher selects every built-in tool.")
        from workbench.formats.regex import re2_error, re2_fullmatch

        if error := re2_error(matcher):
            return Match(False, f"Its matcher {matcher} is not a valid RE2 expression ({error}).")
        found = re2_fullmatch(matcher, subject)
        return Match(
            found,
            f"Its matcher {matcher} {'matches' if found else 'does not match'} all of {subject}.",
        )

    def sequential(self, hooks: Sequence[Hook]) -> bool:
        return True

    def decode(self, hook: Hook, result: Result) -> Answer:
        output = json_object(result.stdout) or {}
        denies = output.get("decision") == "deny"
        failure = http_failure(result) if hook.type == "http" else failure_of(result)
        if failure:
            lost = [
                "The deny of a handler that fails is not read: every failure lets the call run."
            ]
            return Answer(failure=failure, discarded=lost if denies else [])
        if denies and hook.event == tables.BEFORE:
            reason = output.get("reason")
            return Answer("block", reason if isinstance(reason, str) else "")
        return Answer(discarded=_in_vain(hook, result.stdout, output))


def _in_vain(hook: Hook, text: str, output: dict[str, Any]) -> list[str]:
    """Why an answer that does not deny is dropped, if it tried to say anything."""
    said = {key: value for key, value in output.items() if (key, value) not in _NO_OBJECTION}
    if json_object(text) is None:
        return ["Its output is not one JSON object, so it is not read."] if "{" in text else []
    if said.keys() <= {"reason"}:
        return []
    if hook.event == tables.AFTER:
        return [
            f"Whatever a {tables.AFTER} hook answers is ignored: it can neither block nor undo."
        ]
    return [
        f'Only "decision": "deny" has an effect, so {json.dumps(said)[:200]} lets the call run.'
    ]


RUNTIME = GeminiApi()
