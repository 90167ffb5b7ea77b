"""Two hooks that do the same, both of which run."""

import re
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.findings import Finding
from workbench.engine.settings import Hook
from workbench.engine.stages import HookRun
from workbench.engine.trace import Trace
from workbench.findings.codes import Code, project
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_command, for_run
from workbench.findings.wording import quote

_REMINDS = {
    **project('"$CLAUDE_PROJECT_DIR"/remind.sh', "SessionStart", None),
    "remind.sh": "#!/bin/sh\necho 'Read NOTES.md first.'\n",
}
_AGAIN = 'sh "$CLAUDE_PROJECT_DIR"/remind.sh'

DUPLICATE_HOOK = Code(
    "duplicate-hook",
    "warning",
    meaning=(
        "Two hooks run the same script on the same event, as a project's and a plugin's copy "
        "do, or give the same text. The runtime runs both."
    ),
    example={
        **_REMINDS,
        **project(_AGAIN, "SessionStart", None, file=".claude/settings.local.json"),
    },
    fix=_REMINDS,
)

_KEEP_ONE = "Keep one of the two."
_INTERPRETER = r"(?:ba)?sh|python[\d.]*|node|exec"
# Two copies of such a script may well load different files.
_LOOKS_BESIDE_ITSELF = r"dirname|__file__|BASH_SOURCE|import\.meta|PLUGIN_ROOT|[\"']\.\.?/"
_NO_EFFECT_ON_THE_JOB = ("type", "timeout", "statusMessage", "name", "description", "matcher")


@for_command
def same_script_twice(context: HookContext) -> Iterator[Finding]:
    """The later of the two gets the finding."""
    hook, runtime = context.hook, context.runtime
    if not context.facts.pieces:
        return
    innermost = context.facts.pieces[-1].text
    for other in context.earlier:
        twin = other.hook
        if twin.event != hook.event or all(each.text != innermost for each in other.facts.pieces):
            continue
        if twin.source.added and hook.source.added:
            continue  # in a bench, people make copies to see how hooks combine
        if runtime.identity(twin) == runtime.identity(hook) or not _meet(context, other):
            continue
        if _do_the_same(context, other):
            message = (
                f"It runs the same {'script' if _scripts(context) else 'command'} on {hook.event} "
                f"as {_named(twin)}. {context.title} runs both, so all that it does is done twice."
            )
            yield context.finding(DUPLICATE_HOOK, message, _KEEP_ONE)
            return


@for_run
def same_text_twice(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    for delivery in run.texts:
        if max(delivery.model, delivery.user) < 2 or run.answer.decision:
            continue
        for earlier in trace.runs[: trace.runs.index(run)]:
            if earlier.hook is not run.hook and delivery in earlier.texts:
                message = (
                    f"It says {quote(delivery.text)}, and so does {_named(earlier.hook)}. "
                    f"That text goes to {delivery.receivers}."
                )
                yield context.finding(DUPLICATE_HOOK, message, _KEEP_ONE)
                return


def _named(hook: Hook) -> str:
    owner = f" of the plugin {hook.plugin}" if hook.plugin else ""
    return f"the hook {quote(hook.name)}{owner}, at {hook.where}"


def _meet(one: HookContext, other: HookContext) -> bool:
    """Some firing of the event selects both."""
    if (one.hook.skill, one.hook.agent) != (other.hook.skill, other.hook.agent):
        return False
    matchers = [one.hook.matcher, other.hook.matcher]
    if matchers[0] == matchers[1] or any(matcher in (None, "", "*") for matcher in matchers):
        return True
    return one.event.on_tools and any(tool in other.tools for tool in one.tools)


def _do_the_same(one: HookContext, other: HookContext) -> bool:
    scripts, others = _scripts(one), _scripts(other)
    if list(scripts.values()) != list(others.values()) or _rest(one) != _rest(other):
        return False
    if not scripts:
        return "PLUGIN_ROOT" not in one.hook.action
    if [path.name for path in scripts] != [path.name for path in others]:
        return False  # a script may go by its own name. A run shows whether they say the same
    are_copies = scripts.keys() != others.keys()
    if are_copies and one.hook.pack:
        return False  # each copy of a pack has its own settings beside it
    return not (are_copies and re.search(_LOOKS_BESIDE_ITSELF, "".join(scripts.values())))


def _scripts(context: HookContext) -> dict[Path, str]:
    return {piece.path: piece.text for piece in context.facts.pieces if piece.path}


def _rest(context: HookContext) -> object:
    """Its entry without the script's path and interpreter: the arguments, and the other fields."""
    hook = context.hook
    names = tuple(piece.path.name for piece in context.facts.pieces if piece.path)
    words = re.sub("[\"']", "", hook.action).split()
    if names:
        words = [w for w in words if not w.endswith(names) and not re.fullmatch(_INTERPRETER, w)]
    fields = {
        key: value
        for key, value in hook.fields.items()
        if key not in _NO_EFFECT_ON_THE_JOB and value is not hook.action
    }
    return words, fields
