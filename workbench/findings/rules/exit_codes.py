"""Hooks that fail, or refuse with the wrong exit code, while the action goes ahead."""

import re
from collections.abc import Iterator

from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity
from workbench.engine.tables import TEXT, Reply
from workbench.findings.codes import GUARD, Code, project
from workbench.findings.crashes import Crash
from workbench.findings.edits import corrected, offer
from workbench.findings.endings import masked_exit_code, silent_exit
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.outcomes import Outcome
from workbench.findings.replies import reply_fix
from workbench.findings.rules import for_answer, for_command, for_crash
from workbench.findings.wording import TO_BLOCK, example, fail_closed, quote

EXIT_CODE_DOES_NOT_BLOCK = Code(
    "exit-code-does-not-block",
    "error",
    meaning="The hook failed, or refused with the wrong exit code, and the action went ahead.",
    example=project(GUARD.replace("exit 2", "exit 1")),
    fix=project(),
)

_ECHO_AND_EXIT_2 = r"""echo ["']?([^"'$\n]{4,}?)["']? >&2[;&\s]+exit 2"""


@for_answer
def wrong_exit_code(outcome: Outcome) -> Iterator[Finding]:
    if not outcome.has_wrong_exit_code or outcome.meant_as_feedback:
        return
    context, code = outcome.context, outcome.code
    said = f" after saying {quote(outcome.words)}" if outcome.words else ""
    fix: Fix
    if not context.event.prevents and code != BLOCKING_EXIT:
        message = f"It fails with exit {code}{said}, and {context.goes_ahead}."
        fix = "Fix the failure, or exit 0."
    else:
        message = (
            f"It exits {code}{said}. "
            f"{context.title} does not take that for a block, so {context.goes_ahead}."
        )
        if not outcome.intents:  # otherwise `output-ignored` gives these reasons
            message = " ".join([message, *outcome.answer.discarded])
        fix = _how_to_block(outcome)
    yield outcome.finding(EXIT_CODE_DOES_NOT_BLOCK, message, fix, _severity(context))


def _how_to_block(outcome: Outcome) -> Fix:
    context, spot = outcome.context, outcome.spot
    if outcome.code == BLOCKING_EXIT and context.missing_fields:
        return f"Add this to the handler:\n{context.missing_fields}"
    # Some words on stderr make an exit 2 count for nothing, but only beside an empty stdout.
    is_bare_exit_2 = outcome.code == BLOCKING_EXIT and not outcome.stdout.strip()
    if is_bare_exit_2 and context.decode("Failed.", outcome.stderr, BLOCKING_EXIT).decision:
        return outcome.advice("Answer in JSON on stdout, where no words are misread:", "block")
    with_exit_2 = Outcome(context, "", "why", BLOCKING_EXIT, outcome.answer)
    if outcome.code == BLOCKING_EXIT or not with_exit_2.tells_the_model("why"):
        return outcome.advice(TO_BLOCK, "block")
    lead = f"Exit {BLOCKING_EXIT} blocks, with the reason on stderr:"
    reply = Reply(stderr=TEXT, exit_code=BLOCKING_EXIT)
    sample = example(context, lead, reply, spot, outcome.words)
    written = spot and re.search(rf"(?i)(exit\w*\W+){outcome.code}\b", spot.line)
    if spot and written and outcome.stderr:
        # The reason is on stderr already, so only the number has to change.
        change = corrected(context, spot, written[0], f"{written[1]}{BLOCKING_EXIT}")
        return offer(lead, change, sample, "block")
    if outcome.intents:
        return sample
    return reply_fix(context, lead, ["block"], outcome.ending, sample, reply)


@for_answer
def failed_by_a_silent_exit(outcome: Outcome) -> Iterator[Finding]:
    if outcome.effect not in ("last test", "set -e") or outcome.answer.decision == "block":
        return
    context = outcome.context
    message, fix, spot = silent_exit(outcome)
    severity = "note" if outcome.effect == "last test" else _severity(context)
    yield context.finding(EXIT_CODE_DOES_NOT_BLOCK, message, fix, spot, severity)


@for_command
def exit_code_masked(context: HookContext) -> Iterator[Finding]:
    """With `&` the script runs in the background, which is `cannot-block-here`."""
    if not context.hook.action.rstrip().endswith("&") and (masked := masked_exit_code(context)):
        yield context.finding(EXIT_CODE_DOES_NOT_BLOCK, *masked)


@for_answer
def exit_code_lost(outcome: Outcome) -> Iterator[Finding]:
    """In a run it reached its `exit 2`, and yet the hook exited 0."""
    context = outcome.context
    if not outcome.run or outcome.code or outcome.answer.decision:
        return
    if not outcome.stderr or not context.event.prevents:
        return
    for piece in context.facts.pieces:
        for said in re.findall(_ECHO_AND_EXIT_2, piece.text):
            if said in outcome.stderr:
                message = (
                    f"It said {quote(said)} and reached `exit {BLOCKING_EXIT}`, but a pipe, "
                    f"a subshell or a later command turned that into 0, so {context.goes_ahead}."
                )
                fix = (
                    "Exit from the outermost shell, and put no `|| true` or other command after it."
                )
                yield context.finding(EXIT_CODE_DOES_NOT_BLOCK, message, fix)
                return


@for_crash
def crashed_and_went_ahead(crash: Crash) -> Iterator[Finding]:
    if crash.consequence != "went ahead":
        return
    context = crash.context
    is_explained = crash.cause != "other"  # by a finding of its own, which quotes the error
    failed = "It failed" if is_explained else f"It failed ({crash.how})"
    after = crash.run.after_failure or f"A failure does not block, so {context.goes_ahead}."
    fix = crash.known_fix or "Fix the failure."
    # A hook that fails on every call would then block every call.
    if isinstance(fix, str) and not (crash.known_cause or is_explained or crash.on_every_call):
        fix = fail_closed(context, fix)
    yield crash.finding(EXIT_CODE_DOES_NOT_BLOCK, f"{failed}. {after}", fix, _severity(context))


@for_crash
def command_used_wrongly(crash: Crash) -> Iterator[Finding]:
    if crash.cause != "wrong use":
        return
    message = (
        f"A command in it failed ({crash.how}) and the script went on, "
        f"so {crash.context.goes_ahead}."
    )
    fix = "Fix that command."
    if "option" in crash.printed:
        fix = "Put `--` before a pattern that starts with a dash."
    yield crash.finding(EXIT_CODE_DOES_NOT_BLOCK, message, fix)


def _severity(context: HookContext) -> Severity:
    return "error" if context.event.prevents else "warning"
