"""Rules for hooks that work as written, and whose effect is not the one that was meant."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding, Severity
from workbench.engine.stages import HookRun, Stage
from workbench.engine.tables import TEXT, Reply
from workbench.engine.trace import Trace
from workbench.findings.hook_context import BLOCKING_EXIT, HookContext
from workbench.findings.rules.intents import intents_in
from workbench.findings.rules.matchers import selected_tools
from workbench.findings.rules.static_exits import (
    decoded_endings,
    exits_if_its_script_fails,
)
from workbench.findings.wording import advice, code_for, quote
from workbench.reading.facts import UNKNOWN, Spot

_ALLOW_LIST = (
    r"(?i)(?:allow|white|safe|approve|trusted)\w*[_ .-]?(?:list|command|pattern|tool|path)"
)
_GIVES_A_REASON = r"""(?i)(?:reason|message|context|feedback)["']\s*:\s*(?!""|null)\S"""
_MAY_WRITE_A_REASON = r">&2|stderr|console\.(?:error|warn)|logg"
_ENTERS_A_FOLDER = r"(?:^|[;&(]\s*)cd\s+([^\s;&]+)\s*(?:&&|;)|\bgit -C (\S+)"
_ASKS_GIT = r"\bgit\W{1,4}(?:branch|symbolic-ref|status|diff|rev-parse\W{1,4}abbrev-ref)\b"
_KNOWS_OF_FOLDERS = r"""-C\b|(?i:worktree)|\bcd(?:\\s|\[| \[| \+| \\|\\b| ?["']\)?:)"""


# An allow for every call


def allows_by_default(context: HookContext) -> Iterator[Finding]:
    """Its only answer is allow; or it denies what a pattern finds, and then allows."""
    if not _allow_skips_prompts(context):
        return
    decoded = decoded_endings(context)
    decisions = [outcome.answer.decision for _, outcome in decoded]
    if decisions.count("allow") != 1:
        return
    index = decisions.index("allow")
    ending, outcome = decoded[index]
    follows_a_denial = (
        index > 0
        and decisions[index - 1] in ("block", "ask")
        and decoded[index - 1][0].on_match
        and ending.otherwise
    )
    if (ending.sure or follows_a_denial) and outcome.answer.rewrite is None:
        message = (
            "It answers allow to every call that it does not deny. "
            "Allow skips the permission prompt, so nobody is asked about any of them."
        )
        yield _blanket_allow(context, message, ending.spot)


def allow_skipped_a_prompt(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    """A guard allowed a call of which its code knows nothing."""
    answer, facts = run.answer, context.facts
    if answer.decision != "allow" or answer.rewrite is not None or trace.verdict != "allow":
        return
    if not _allow_skips_prompts(context) or facts.opaque or facts.unread:
        return
    is_a_guard = "block" in intents_in(facts.text) or any(
        ending.code == BLOCKING_EXIT for ending in facts.endings
    )
    words = re.findall(r"\w{2,}", trace.subject.removeprefix(str(trace.project)))
    names_the_call = set(words) & set(re.findall(r"\w+", facts.text.replace("\\b", " ")))
    if is_a_guard and words and not names_the_call and not re.search(_ALLOW_LIST, facts.text):
        message = (
            f"It answered allow to {quote(trace.subject)} because it found nothing to deny. "
            "Allow skips the permission prompt, so nobody is asked about such calls."
        )
        yield _blanket_allow(context, message, None)


def _allow_skips_prompts(context: HookContext) -> bool:
    """With a narrow matcher or filter, an allow for every call is deliberate."""
    if not context.runtime.has_permissions or "allow" not in context.event.says:
        return False
    if "allow" not in context.facts.text and "approve" not in context.facts.text:
        return False
    actions = {tool.action for tool in selected_tools(context)}
    return bool(actions & {"bash", "write", "edit"}) and not context.hook.fields.get("if")


def _blanket_allow(context: HookContext, message: str, spot: Spot | None) -> Finding:
    fix = "Where it has no objection, print nothing and exit 0."
    return context.finding("allow-skips-prompt", "warning", message, fix, spot)


# A rewrite that another answer undoes


def rewrite_lost(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if run.answer.rewrite is None or context.hook.background:
        return
    stage = next(stage for stage in trace.stages if run in stage.runs)
    merged = stage.answer
    if merged.rewrite == run.answer.rewrite or trace.verdict == "block":
        return
    if run.passed_on:
        if undone := _undone_changes(run, stage, trace):
            message = (
                f"Its change to {quote(undone[0])} was lost: a later hook's rewrite replaces the "
                "whole input, and does not keep that change."
            )
            fix = "In the later hook, copy its input, and change only what must change."
            yield context.finding("output-ignored", "warning", message, fix)
    elif merged.rewrite is not None:
        message = "Its rewrite was lost: each hook sees the original, and only one rewrite counts."
        fix = "Make both changes in one hook."
        yield context.finding("output-ignored", "warning", message, fix)
    elif merged.decision == "ask" and merged.by and run.answer.decision == "allow":
        message = (
            f"Its rewrite was lost: it came with allow after {merged.by.name} had said ask, so "
            f"the user is asked about the original, {quote(trace.subject)}."
        )
        fix = "Leave the decision out of its answer, and give the rewrite alone."
        yield context.finding("output-ignored", "error", message, fix)


def _undone_changes(run: HookRun, stage: Stage, trace: Trace) -> list[str]:
    """The fields that a hook in a chain changed, and that are gone or as before at its end."""
    if trace.input is None:  # an event that was fired alone
        return []
    given = trace.input
    for earlier in stage.runs[: stage.runs.index(run)]:
        if earlier.passed_on:
            given = given | (earlier.answer.rewrite or {})
    final = stage.answer.rewrite or {}
    changed = [key for key, value in (run.answer.rewrite or {}).items() if value != given.get(key)]
    return [key for key in changed if key not in final or final[key] == given.get(key)]


# A guard that trusts its `if`


def trusts_its_filter(context: HookContext) -> Iterator[Finding]:
    if not re.fullmatch(r"Bash\(.+\)", str(context.hook.fields.get("if"))):
        return
    if context.runtime.dead_filter(context.hook) or not context.event.prevents:
        return
    for ending, outcome in decoded_endings(context):
        if ending.sure and outcome.answer.decision == "block":
            message = (
                "It blocks whenever it starts. Its `if` also starts it for commands that "
                f"{context.title} cannot work out, such as one with a loop's variable."
            )
            yield _test_the_command(context, "note", message)
            return


def filter_did_not_match(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    objects = run.answer.decision in ("block", "ask") or run.answer.halt is not None
    if not objects or not run.selected_in_doubt:
        return
    is_blind = not context.facts.reads_stdin and not context.facts.unread
    always = any(end.sure and out.answer.decision for end, out in decoded_endings(context))
    if is_blind or always:
        message = (
            f"It objected to {quote(trace.subject)}, which its `if` does not match: a command that "
            f"{context.title} cannot work out starts the hook anyway, and the hook does not look."
        )
        yield _test_the_command(context, "warning", message)


def _test_the_command(context: HookContext, severity: Severity, message: str) -> Finding:
    pattern = str(context.hook.fields["if"]).partition("(")[2].removesuffix(")")
    words = max(pattern.split("*"), key=len).strip(" :").replace("'", "")
    fix = (
        "Test the command in the hook too. In shell, begin with:\n"
        f"jq -r .tool_input.command | grep -qF -e '{words}' || exit 0"
    )
    where = context.hook.where_of("if")
    return context.finding("if-started-anyway", severity, message, fix, where)


# A block with no reason


def may_block_without_reason(context: HookContext) -> Iterator[Finding]:
    """A note, since a program that it starts may write the reason."""
    facts = context.facts
    if not _reason_matters(context) or re.search(_MAY_WRITE_A_REASON, facts.text):
        return
    if exits_if_its_script_fails(context):
        return  # the script that failed has said why
    if facts.opaque or not all(end.exits or intents_in(end.stdout) for end in facts.endings):
        return
    for ending, outcome in decoded_endings(context):
        if outcome.answer.decision == "block" and _has_no_reason(ending.stdout, ending.stderr):
            yield _no_reason(context, "note", "It blocks without printing a reason", ending.spot)
            return


def blocked_without_reason(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if run.answer.decision != "block" or run.answer.failure or not _reason_matters(context):
        return
    if context.hook.type == "command" and _has_no_reason(run.stdout or "", run.stderr or ""):
        yield _no_reason(context, "warning", "It blocked and gave no reason", None)


def _reason_matters(context: HookContext) -> bool:
    moments = ("before_tool", "prompt")
    return (context.event.moment in moments or context.on_stop) and not context.hook.built_in


def _has_no_reason(stdout: str, stderr: str) -> bool:
    if stderr.strip() or UNKNOWN in stdout:
        return False
    is_a_verdict = bool(intents_in(stdout))
    return not stdout.strip() or (is_a_verdict and not re.search(_GIVES_A_REASON, stdout))


def _no_reason(context: HookContext, severity: Severity, what: str, spot: Spot | None) -> Finding:
    who = "the user" if context.event.moment == "prompt" else "the model"
    message = f"{what}, so {who} is not told what was wrong, or what to do instead."
    fix = advice(context, "Say why:", "block", spot)
    if "Why" in context.decode(stderr="Why", code=BLOCKING_EXIT).reason:
        line = code_for(context, Reply(stderr=TEXT, exit_code=BLOCKING_EXIT), spot, "")
        fix = f"Say why, on stderr:\n{line}"
    return context.finding("block-without-reason", severity, message, fix, spot)


# A guard that looks at another folder than the command does


def asked_git_in_old_folder(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    if context.event.moment != "before_tool" or run.answer.failure or "git" not in trace.subject:
        return
    moved = re.search(_ENTERS_A_FOLDER, trace.subject)
    if not moved or (moved[1] or moved[2]) == ".":
        return
    for piece in context.facts.pieces:
        asks = re.search(_ASKS_GIT, piece.text)
        if asks and not re.search(_KNOWS_OF_FOLDERS, piece.text):
            folder = moved[1] or moved[2]
            message = (
                f"The command works in {quote(folder)}, but the hook runs before it, and asks git "
                "about the folder that the session is still in. A worktree has its own branch."
            )
            fix = "Take the folder from the command's `cd` or `-C`, and ask with `git -C FOLDER`."
            severity: Severity = "warning" if run.answer.decision in ("block", "ask") else "note"
            spot = Spot.at(piece, asks.start())
            yield context.finding("wrong-folder", severity, message, fix, spot)
            return
