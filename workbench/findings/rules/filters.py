"""A handler's `if` that selects no call, or that a guard trusts too far."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding, Severity
from workbench.engine.stages import HookRun
from workbench.engine.steps import bash, prompt
from workbench.engine.trace import Trace
from workbench.findings.codes import Code, project
from workbench.findings.edits import change_to
from workbench.findings.endings import decoded_endings
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_command, for_hook, for_run
from workbench.findings.tools import missing_plugin_names
from workbench.findings.wording import quote

_NO_PUSHING = "echo 'No pushing' >&2; exit 2"
_ONE_RULE = "Write one permission rule, such as `Bash(git push *)`."

IF_NEVER_MATCHES = Code(
    "if-never-matches",
    "error",
    meaning="The handler's `if` can select no call at all.",
    example=project(if_="Bash(git push *) or Bash(git reset *)"),
    fix=project(if_="Bash(git *)"),
)
IF_STARTED_ANYWAY = Code(
    "if-started-anyway",
    "warning",
    meaning=(
        "A hook trusts its `if`, which also starts it for commands that Claude Code cannot "
        "work out. `check` gives a note."
    ),
    found_by="run",
    steps=(prompt("Where am I?"), bash("echo $(pwd)").given(answer="allow")),
    example=project(_NO_PUSHING, if_="Bash(git push *)"),
    fix=project(f"grep -q 'git push' || exit 0; {_NO_PUSHING}", if_="Bash(git push *)"),
)


@for_hook
def if_never_matches(context: HookContext) -> Iterator[Finding]:
    hook = context.hook
    problem = context.runtime.dead_filter(hook)
    if not problem:
        return
    written = quote(str(hook.fields.get("if", "")))
    message = f"Its filter {written} selects no call, so it never runs. {problem.why}"
    fix = problem.advice or change_to(context, "if", problem.meant, _ONE_RULE)
    yield context.finding(IF_NEVER_MATCHES, message, fix, hook.where_of("if"))


@for_hook
def if_lacks_plugin_name(context: HookContext) -> Iterator[Finding]:
    for message, fix in missing_plugin_names(context, "if", context.hook.fields.get("if")):
        yield context.finding(IF_NEVER_MATCHES, message, fix, context.hook.where_of("if"))


@for_command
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


@for_run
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
    return context.finding(IF_STARTED_ANYWAY, message, fix, where, severity)
