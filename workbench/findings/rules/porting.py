"""What a port loses or changes. Whatever would stop guarding is an error."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.adapter import entries, verdicts
from workbench.adapter.hooks import AdaptedHook
from workbench.adapter.probe import moment_of
from workbench.adapter.selection import has_filter, unselected_tools
from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook, Rule
from workbench.engine.steps import tool
from workbench.findings.codes import DENY, Code, prints, project

GUARD_LOST = Code(
    "guard-lost",
    "error",
    meaning="After the port, a hook or a rule would no longer stop what it stops now.",
    found_by="port",
    example=project(deny="Bash(rm *)"),
    fix=project(),
)
NOT_PORTED = Code(
    "not-ported",
    "warning",
    meaning="A hook that guards nothing, or an allow rule, is left out of the port.",
    found_by="port",
    example=project("date >> log", "CwdChanged", None),
    fix=project("date >> log", "PostToolUse"),
)
PORTED_DIFFERENTLY = Code(
    "ported-differently",
    "warning",
    meaning="The ported hook does not do quite the same, as where an ask becomes a block.",
    found_by="port",
    example=project(prints("PreToolUse", **DENY | {"permissionDecision": "ask"})),
    fix=project(prints("PreToolUse", **DENY)),
)
NOT_PROVED = Code(
    "not-proved",
    "warning",
    meaning=(
        "A call could not be tried on both runtimes, so the port's proof says nothing about "
        "it. Try that call on the new runtime, in its own form. It is an error if the verdict "
        "is unknown for a call that a hook or a rule may stop now."
    ),
    found_by="port",
    steps=(tool("WebSearch", query="hooks"),),
    example=project(),
    fix={},
)
RUNS_TWICE = Code(
    "runs-twice",
    "warning",
    meaning=(
        "The new runtime also reads the old one's settings, and would run those hooks beside "
        "the ported ones. Where only the new runtime is used, take them out."
    ),
    found_by="port",
    ported_to="cursor",
    example=project(),
    fix={},
)

_INTENT_PATTERNS = {
    "block": re.compile(
        r"(exit|return)\W{0,2}[2-9$]"
        r"|((exit|return).*[ (]|= *)2\b(?![>.])"
        r"|\b(deny|block|followup_message)\b",
        re.IGNORECASE,
    ),
    "ask": re.compile(r"\b(ask|defer)\b"),
    "allow": re.compile(r"\b(allow|approve)\b"),
    "context": re.compile(r"additional_?[cC]ontext"),
    "rewrite": re.compile(r"updated_?[iI]nput|modifiedArgs|hookSpecificOutput\W+tool_input"),
    "halt": re.compile(r"\bcontinue\W+[fF]alse"),
}
"""What in a script's text shows that it may have an intent."""

_UNTRANSLATED_FIELD = re.compile(
    r"updatedToolOutput|updatedMCPToolOutput|updated_mcp_tool_output|updatedPermissions"
    r"|initialUserMessage|watchPaths|modified(?:Result|Prompt|Response)|tailToolCallRequest"
    r"|clearContext|CLAUDE_ENV_FILE|transcript_?[pP]ath"
)
_DELETE_TOOL = re.compile("delete(_file)?", re.IGNORECASE)


def may_guard(runtime: Runtime, hook: Hook, text: str) -> bool:
    """Whether a hook may be there to prevent something.

    Before a tool call any hook may. Elsewhere, a script's text must show that it blocks.
    """
    if not runtime.events[hook.event].prevents or hook.background:
        return False
    if moment_of(runtime, hook.event) in ("before_tool", None) or hook.type != "command":
        return True
    return _INTENT_PATTERNS["block"].search(text) is not None


def lost_hook(hook: Hook, why: str, *, is_guard: bool) -> Finding:
    if not is_guard:
        message = f"{hook.name} is left out. {why}"
        return NOT_PORTED.finding(message, "", hook.where, hook.name)
    message = f"{hook.name} would stop guarding. {why}"
    fix = (
        "Guard against this in another way, or take the hook out of the policy before you port it."
    )
    return GUARD_LOST.finding(message, fix, hook.where, hook.name)


def lost_rule(rule: Rule, runtime: Runtime) -> Finding:
    why = f"the workbench has no rules for {runtime.title}"
    fix = f"Write it as a hook that answers {rule.behavior}, which can be ported."
    if runtime.takes_rules:
        why = f"{runtime.title}'s rules have another form, and match other calls"
        fix = (
            f"Write it again for {runtime.title}, as in "
            f"`permit({rule.behavior}={runtime.rule_example!r})`, or as a hook."
        )
    message = f"The rule {rule.behavior} {rule.text} is left out: {why}."
    if rule.behavior == "allow":
        return NOT_PORTED.finding(message, "", rule.where, severity="note")
    return GUARD_LOST.finding(message, fix, rule.where)


def shared_files(old_hooks: list[Hook], on_disk: list[Hook], runtime: Runtime) -> Iterator[Finding]:
    """Some runtimes also read another's settings, and so would run its hooks twice."""
    shared = {hook.source.path for hook in old_hooks}
    shared &= {hook.source.path for hook in on_disk if not hook.unloaded}
    for label in sorted({hook.source.label for hook in on_disk if hook.source.path in shared}):
        message = (
            f"{runtime.title} also reads `{label}`, "
            "and runs its hooks unadapted beside the ported ones."
        )
        fix = (
            "The ported bench sets them aside. "
            "`workbench fire --runtime` shows what they do as they are."
        )
        yield RUNS_TWICE.finding(message, fix, Where(label))


def untried_call(call: str, why: str, where: Where, *, may_lose_guard: bool) -> Finding:
    message = f"`{call}` could not be tried on both sides. {why}"
    return NOT_PROVED.finding(message, "", where, severity="error" if may_lose_guard else None)


def is_untried_call(finding: Finding) -> bool:
    return finding.code == NOT_PROVED.code


def changed_verdict(message: str, where: Where, *, is_weaker: bool) -> Finding:
    return (GUARD_LOST if is_weaker else PORTED_DIFFERENTLY).finding(message, "", where)


# How a ported hook differs from what it was


class _Difference(NamedTuple):
    severity: Severity
    message: str
    fix: str = ""


def differences(adapted: AdaptedHook) -> Iterator[Finding]:
    hook = adapted.source.hook
    is_guard = may_guard(adapted.source.runtime, hook, adapted.launch.text)
    found = [
        *_lost_tools(adapted, is_guard),
        *_tool_inputs(adapted, is_guard),
        *_selected_calls(adapted),
        *_intents(adapted, is_guard),
        *_payload_fields(adapted),
        *_registration(adapted),
    ]
    for severity, message, fix in found:
        code = GUARD_LOST if severity == "error" else PORTED_DIFFERENTLY
        yield code.finding(message, fix, hook.where, hook.name, severity)


def _lost_tools(adapted: AdaptedHook, is_guard: bool) -> Iterator[_Difference]:
    selection = adapted.selection
    if not selection.lost:
        return
    old = adapted.source.runtime
    new = adapted.target.runtime
    # A lost tool leaves a gap only if the new runtime has another way to do the same.
    loses_mcp = new.mcp_prefix is not None and any(name not in old.tools for name in selection.lost)
    leaves_gap = loses_mcp or any(action != "agent" for action in selection.lost_actions)
    covered_by_shell = selection.lost_actions == ["read"] and "bash" in selection.actions

    severity: Severity = "note"
    if is_guard and leaves_gap and not covered_by_shell:
        severity = "error"
    elif is_guard or leaves_gap:
        severity = "warning"
    message = f"{new.title} starts no hook for {', '.join(selection.lost)}."
    if "read" in selection.lost_actions:
        message += " It reads files through the shell."
    fix = f"Write a hook for {new.title}'s own way of doing that." if leaves_gap else ""
    yield _Difference(severity, message, fix)


def _tool_inputs(adapted: AdaptedHook, is_guard: bool) -> Iterator[_Difference]:
    """The input of a tool that is no neutral action passes as it is, and may lack a field."""
    title = adapted.target.runtime.title
    text = adapted.launch.text
    open_ended = adapted.selection.open_ended
    for new_name, old_name in adapted.selection.others.items():
        if open_ended and old_name not in text:
            continue
        old = adapted.source.runtime.tools[old_name]
        new = adapted.target.runtime.tools[new_name]
        missing = [
            key
            for key in (*old.example, *old.optional)
            if _reads_field(text, key) and key not in (*new.example, *new.optional)
        ]
        if missing:
            severity: Severity = "error" if is_guard and new.example else "warning"
            lacks = "does not have" if new.example else "is not known to have"
            fields = ", ".join(missing)
            message = f"It reads {fields} of {old_name}, which {new_name} on {title} {lacks}."
            yield _Difference(severity, message, f"Make the script read {title}'s own fields too.")
        elif not open_ended:
            yield _Difference("note", f"The input of {new_name} reaches it as {title} writes it.")


def _selected_calls(adapted: AdaptedHook) -> Iterator[_Difference]:
    selection = adapted.selection
    if selection.changes_files and not selection.open_ended:
        unselected = unselected_tools(adapted.target, selection)
        if tools := ", ".join(filter(_DELETE_TOOL.fullmatch, unselected)):
            title = adapted.target.runtime.title
            message = f"It is not started for {tools}, with which {title} removes files."
            yield _Difference("note", message)
    if has_filter(adapted.source) and not adapted.table["only"]:
        message = "The adapter cannot test its `if`, so it runs for every call of that tool."
        yield _Difference("warning", message)


def _intents(adapted: AdaptedHook, is_guard: bool) -> Iterator[_Difference]:
    """What the hook seems to say, and the new runtime cannot."""
    target = adapted.target
    place = f"{target.runtime.title} on {target.hook.event}"
    could_prevent = adapted.source.event.prevents
    reads = adapted.table["reads"]

    text = adapted.launch.text
    in_script = {intent for intent, pattern in _INTENT_PATTERNS.items() if pattern.search(text)}
    if reads["results"].get("exit 0, text") == "context":  # anything that it prints is context
        in_script.add("context")
    honoured_before = {form["means"] for form in reads["forms"]} | set(reads["results"].values())
    used = in_script & honoured_before
    unsupported = used - verdicts.says(target).keys()
    lost = unsupported - verdicts.substitutes(target).keys()

    if could_prevent and not target.event.prevents and ("block" in in_script or is_guard):
        severity: Severity = "error" if is_guard else "warning"
        message = f"{place} cannot prevent anything."
        yield _Difference(severity, message, "Check this before a call.")
    if "ask" in unsupported and target.moment != "permission":
        message = f"{place} cannot ask the user, so where the hook asks, the call is blocked."
        yield _Difference("warning", message)
    if "rewrite" in lost:
        message = (
            f"{place} takes no new input, so a rewrite becomes a block that asks the model for it."
        )
        yield _Difference("warning", message)
    if "context" in lost or ("block" in lost and not could_prevent):
        yield _Difference("warning", f"{place} gives the model nothing that the hook says.")
    if target.moment == "after_tool" and "block" in used and not verdicts.hides_output(target):
        message = f"With {place}, a block no longer hides the tool's output from the model."
        yield _Difference("warning", message)
    if "halt" in lost:
        message = f"{place} cannot end the turn, so `continue: false` does nothing."
        yield _Difference("warning", message)
    if "allow" in lost:
        message = f"An approval does nothing with {place}: the user may still be asked."
        yield _Difference("note", message)


def _payload_fields(adapted: AdaptedHook) -> Iterator[_Difference]:
    text = adapted.launch.text
    untranslated = set(_UNTRANSLATED_FIELD.findall(text))
    if untranslated:
        fields = ", ".join(sorted(untranslated))
        yield _Difference("warning", f"It uses {fields}, which the adapter does not translate.")
    blank = sorted(adapted.routes.blank_fields - untranslated)
    if fields := ", ".join(name for name in blank if _reads_field(text, name)):
        title = adapted.target.runtime.title
        message = f"It reads {fields}, which {title} does not send, and so finds that empty."
        yield _Difference("warning", message)


def _registration(adapted: AdaptedHook) -> Iterator[_Difference]:
    """How and from where the hook runs: background, timeout, layer and scripts."""
    hook = adapted.source.hook
    target = adapted.target
    title = target.runtime.title
    if hook.background and "async" not in adapted.draft.handler and target.event.awaited:
        message = f"It ran in the background; {title} waits for it, though it still cannot block."
        yield _Difference("note", message)
    seconds = entries.timeout_for(hook, target.runtime, target.event)
    has_own_timeout = adapted.source.runtime.timeout_field in hook.fields
    if has_own_timeout and seconds and hook.timeout and seconds < hook.timeout:
        message = f"{title} cuts it off after {seconds:g} s, not {hook.timeout:g} s."
        yield _Difference("warning", message)
    layer = adapted.draft.layer
    if layer != hook.layer:
        message = f"{title} has no {hook.layer} layer, so it is now in the {layer} layer."
        yield _Difference("note", message)
    for name in adapted.withheld:
        message = f"It no longer gets {name}: that is a secret, and ported files are shared."
        severity: Severity = "warning" if name in adapted.launch.text else "note"
        yield _Difference(severity, message, f"Set {name} where {title} is started.")
    for script in adapted.launch.staying:
        message = (
            f"`{script}` might not work in another folder, so it runs from where it is. Keep it."
        )
        yield _Difference("note", message)


def _reads_field(text: str, field: str) -> bool:
    """Whether a script has `.field`, `"field"` or `'field'`."""
    return re.search(rf"[.\"']{re.escape(field)}\b", text) is not None
