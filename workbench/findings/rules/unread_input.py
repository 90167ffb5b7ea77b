"""Hooks that never look at the event."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.codes import GUARD, Code, with_script
from workbench.findings.hook_context import HookContext
from workbench.findings.payloads import Payload
from workbench.findings.rules import for_command, for_run
from workbench.findings.wording import code_for, reading_line
from workbench.reading.facts import Spot

_DEFINES = f"guard() {{ {GUARD}; }}"

INPUT_NEVER_READ = Code(
    "input-never-read",
    "error",
    meaning=(
        "The hook never reads the event from stdin, and prints nothing. Its script may only "
        "define or export a function, which nothing calls."
    ),
    example=with_script("#!/bin/sh", _DEFINES),
    fix=with_script("#!/bin/sh", f"{_DEFINES}\nguard"),
)

_ABOUT_THE_CALL = r"(?i)tool_?(?:input|name|args)|\.command\b|\bfile_?path\b"


@for_command
def only_defines_functions(context: HookContext) -> Iterator[Finding]:
    for piece in context.facts.only_defines:
        if piece.path and piece.gives_answer:
            message = (
                "Its script only defines a function, which nothing calls. So it never reads its "
                f"input, prints nothing and exits 0, and {context.goes_ahead}."
            )
            spot = Spot(piece, 0)
            yield context.finding(INPUT_NEVER_READ, message, _fix(context, spot), spot)


@for_run
def ran_without_reading(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    """Many healthy hooks need no input. This one's code is about the call, and has no reader."""
    if run.read_input is not False or run.stdout or run.stderr or run.exit_code:
        return
    facts = context.facts
    is_explained = any(finding.severity != "note" for finding in context.findings)
    if not context.is_a_guard or facts.reads_stdin or facts.opaque or is_explained:
        return
    code = re.sub(r"(?m)^\s*(?:#|//).*", "", facts.text)
    may_object = any(end.code != 0 for end in facts.endings) or re.search(r"throw |raise ", code)
    if may_object and re.search(_ABOUT_THE_CALL, code):
        message = (
            "Its code is about the call, but it never read its input and printed nothing, "
            f"so {context.goes_ahead}."
        )
        fix = _fix(context, Spot(facts.pieces[-1], 0))
        yield context.finding(INPUT_NEVER_READ, message, fix, severity="warning")


def _fix(context: HookContext, spot: Spot) -> str:
    payload = Payload(context)
    path = payload.input or ()
    lead = f"{context.title} runs it as a program. Read the event from stdin"
    lines = [reading_line(path, spot.piece.language)]
    if context.is_a_guard and (reply := context.event.says.get("block")):
        lead += ", and answer like this to block"
        lines.append(code_for(context, reply, spot, ""))
    return "\n".join([f"{lead}:", *lines])
