"""Hooks that start the agent itself."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding
from workbench.findings.codes import Code, project
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_command
from workbench.findings.wording import quote

# Examples are run. This one has no `changes.txt`, so it ends before it could start a real agent.
_IF_CHANGED = "[ -s changes.txt ] || exit 0"
_SUMMARY = "claude -p 'Sum up changes.txt' >> notes.md"

STARTS_THE_AGENT = Code(
    "starts-the-agent",
    "warning",
    meaning="The hook starts a session of the agent, which runs the same hook again.",
    example=project(f"{_IF_CHANGED}; {_SUMMARY}", "Stop", None),
    fix=project(f'{_IF_CHANGED}; [ -n "$IN_HOOK" ] && exit 0; IN_HOOK=1 {_SUMMARY}', "Stop", None),
)

_IN_EVERY_SESSION = ("session_start", "prompt", "stop", "session_end")
_STARTS_A_SESSION = r"""(?:^|[\s"'])(?:-p|--print|--prompt|exec)\b"""
# It leaves the hooks out, starts elsewhere, takes a lock, or marks the child with a variable.
_AVOIDS_A_LOOP = (
    r"--bare|--settings|--setting-sources|disableAllHooks|hooks=false|CONFIG_DIR|_HOME=|\bcwd\s*[=:]"
    r"|\bcd (?![\"$]*\{?\w*PROJECT_DIR)|(?i:lock|recurs|nested)|\benv\s*[=:]"
)


@for_command
def starts_the_agent(context: HookContext) -> Iterator[Finding]:
    facts = context.facts
    if context.event.moment not in _IN_EVERY_SESSION or facts.opaque:
        return
    for use in facts.programs:
        if use.name != context.runtime.program or not re.search(_STARTS_A_SESSION, use.spot.line):
            continue
        if not _marks_its_child(facts.text) and not re.search(_AVOIDS_A_LOOP, facts.text):
            message = (
                f"It starts {quote(use.name)}, the agent itself. That session reads the same "
                f"settings and fires {context.event.name} too, so it starts this hook again."
            )
            fix = "Set a variable for that command, and exit at once where the variable is set."
            yield context.finding(STARTS_THE_AGENT, message, fix, use.spot)
            return


def _marks_its_child(code: str) -> bool:
    """It sets a variable to a constant, and reads that variable too."""
    marks = re.findall(r"""\b([A-Z_]{3,})["'\]]*\s*=\s*["']?(?:1|true|yes)\b""", code)
    return any(len(re.findall(rf"\b{mark}\b", code)) > 1 for mark in marks)
