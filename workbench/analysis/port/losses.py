"""What a port loses or changes, as findings. Whatever would stop guarding is an error."""

import re
from collections.abc import Iterator

from workbench.adapter import entries, selection, verdicts
from workbench.adapter.hooks import Carried
from workbench.engine.findings import Finding, Severity
from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook, Rule

Loss = tuple[Severity, str, str]
"""A severity, what is different, and what to do about it."""

_SIGNS = {
    "block": r"(?im)(exit|return)\W{0,2}[2-9$]|((exit|return).*[ (]|= *)2\b(?![>.])|\b(deny|block|followup_message)\b",
    "ask": r"\b(ask|defer)\b",
    "allow": r"\b(allow|approve)\b",
    "context": r"additional_?[cC]ontext",
    "rewrite": r"updated_?[iI]nput|modifiedArgs|hookSpecificOutput\W+tool_input",
    "halt": r"\bcontinue\W+[fF]alse",
}
"""By what a script shows that it may have an intent."""

_UNADAPTED = (
    r"updatedToolOutput|updatedMCPToolOutput|updated_mcp_tool_output|updatedPermissions|initialUserMessage|watchPaths"
    r"|modified(?:Result|Prompt|Response)|tailToolCallRequest|clearContext|CLAUDE_ENV_FILE|transcript_?[pP]ath"
)


def guards(runtime: Runtime, hook: Hook, text: str) -> bool:
    """Whether a hook may be there to prevent something. Before a call any may; elsewhere its text must show it."""
    event = runtime.events[hook.event]
    if not event.prevents or hook.background:
        return False
    moment = runtime.events[event.same_as or event.name].moment
    return (
        moment in ("before_tool", None)
        or hook.type != "command"
        or bool(re.search(_SIGNS["block"], text))
    )


def lost_hook(hook: Hook, why: str, guard: bool) -> Finding:
    if guard:
        fix = "Guard against this in another way, or take the hook out of the policy before you port it."
        return Finding(
            "guard-lost",
            "error",
            f"{hook.name} would stop guarding. {why}",
            fix,
            hook.where,
            hook.name,
        )
    return Finding(
        "not-ported", "warning", f"{hook.name} is left out. {why}", "", hook.where, hook.name
    )


def lost_rule(rule: Rule, runtime: Runtime) -> Finding:
    message = f"The rule {rule.behavior} {rule.text} is left out: the workbench has no rules for {runtime.title}."
    if rule.behavior == "allow":
        return Finding("not-ported", "note", message, "", rule.where)
    fix = f'Write it as a hook, which can be ported: one with `"if": "{rule.text}"` that answers {rule.behavior}.'
    return Finding("guard-lost", "error", message, fix, rule.where)


def changes(carried: Carried) -> Iterator[Finding]:
    """How a hook that was carried over differs from what it was."""
    hook = carried.source.hook
    guard = guards(carried.source.runtime, hook, carried.launch.text)
    for severity, message, fix in (
        *_tools(carried, guard),
        *_intents(carried, guard),
        *_surroundings(carried),
    ):
        code = "guard-lost" if severity == "error" else "ported-differently"
        yield Finding(code, severity, message[0].upper() + message[1:], fix, hook.where, hook.name)


def _tools(carried: Carried, guard: bool) -> Iterator[Loss]:
    chosen, target = carried.selection, carried.target
    title = target.runtime.title
    if chosen.lost:
        by_shell = chosen.lost_actions == ["read"] and "bash" in chosen.actions
        outside = any(name not in carried.source.runtime.tools for name in chosen.lost)
        unguarded = (outside and target.runtime.mcp_prefix is not None) or (
            {*chosen.lost_actions} - {"agent"}
        )
        severity: Severity = (
            "error"
            if guard and unguarded and not by_shell
            else "warning"
            if guard or unguarded
            else "note"
        )
        shell = " It reads files through the shell." if "read" in chosen.lost_actions else ""
        fix = f"Write a hook for {title}'s own way of doing that." if unguarded else ""
        yield severity, f"{title} starts no hook for {', '.join(chosen.lost)}.{shell}", fix
    yield from _inputs(carried, guard)
    if {"write", "edit"} & set(chosen.actions) and not chosen.open:
        unknown = [
            name
            for name, spec in target.runtime.tools.items()
            if not spec.action and name not in chosen.others
        ]
        if removers := [name for name in unknown if re.fullmatch("(?i)delete(_file)?", name)]:
            yield (
                "note",
                f"it is not started for {', '.join(removers)}, with which {title} removes files.",
                "",
            )
    if selection.has_filter(carried.source) and not carried.table["only"]:
        yield (
            "warning",
            "the adapter cannot test its `if`, so it runs for every call of that tool.",
            "",
        )


def _inputs(carried: Carried, guard: bool) -> Iterator[Loss]:
    """The input of a tool that is no neutral action passes untranslated, and may lack what the hook reads."""
    old, new, text = carried.source.runtime, carried.target.runtime, carried.launch.text
    for name, former in carried.selection.others.items():
        if carried.selection.open and former not in text:
            continue
        spec, fix = new.tools[name], f"Make the script read {new.title}'s own fields too."
        read = [
            key
            for key in (*old.tools[former].example, *old.tools[former].optional)
            if _reads(text, key)
        ]
        if missing := ", ".join(key for key in read if key not in (*spec.example, *spec.optional)):
            severity: Severity = "error" if guard and spec.example else "warning"
            lacks = "does not have" if spec.example else "is not known to have"
            yield (
                severity,
                f"it reads {missing} of {former}, which {name} on {new.title} {lacks}.",
                fix,
            )
        elif not carried.selection.open:
            yield "note", f"the input of {name} reaches it as {new.title} writes it.", ""


def _reads(text: str, field: str) -> bool:
    return re.search(rf"[.\"']{re.escape(field)}\b", text) is not None


def _intents(carried: Carried, guard: bool) -> Iterator[Loss]:
    target, reads = carried.target, carried.table["reads"]
    place, own = f"{target.runtime.title} on {target.hook.event}", verdicts.says(target)
    possible = {form["means"] for form in reads["forms"]} | set(reads["results"].values())
    shown = {intent for intent, sign in _SIGNS.items() if re.search(sign, carried.launch.text)}
    shown |= {"context"} if reads["results"].get("exit 0, text") == "context" else set()
    if carried.source.event.prevents and not target.event.prevents and ("block" in shown or guard):
        yield (
            "error" if guard else "warning",
            f"{place} cannot prevent anything.",
            "Check this before a call.",
        )
    lacking = (possible & shown) - own.keys() - verdicts.stand_ins(target).keys()
    if "ask" in (possible & shown) - own.keys() and target.moment != "permission":
        yield (
            "warning",
            f"{place} cannot ask the user, so where the hook asks, the call is blocked.",
            "",
        )
    if "rewrite" in lacking:
        yield (
            "warning",
            f"{place} takes no new input, so a rewrite becomes a block that asks the model for it.",
            "",
        )
    if "context" in lacking or ("block" in lacking and not carried.source.event.prevents):
        yield "warning", f"{place} gives the model nothing that the hook says.", ""
    if (
        target.moment == "after_tool"
        and "block" in possible & shown
        and not verdicts.hides_output(target)
    ):
        yield (
            "warning",
            f"with {place}, a block no longer hides the tool's output from the model.",
            "",
        )
    if "halt" in lacking:
        yield "warning", f"{place} cannot end the turn, so `continue: false` does nothing.", ""
    if "allow" in lacking:
        yield "note", f"an approval does nothing with {place}: the user may still be asked.", ""


def _surroundings(carried: Carried) -> Iterator[Loss]:
    source, target, text = carried.source, carried.target, carried.launch.text
    hook, title = source.hook, target.runtime.title
    if special := sorted(set(re.findall(_UNADAPTED, text))):
        yield "warning", f"it uses {', '.join(special)}, which the adapter does not translate.", ""
    if blank := sorted(name for name in carried.routes.blank - set(special) if _reads(text, name)):
        yield (
            "warning",
            f"it reads {', '.join(blank)}, which {title} does not send, and so finds that empty.",
            "",
        )
    if hook.background and "async" not in carried.draft.handler and target.event.awaited:
        yield (
            "note",
            f"it ran in the background; {title} waits for it, though it still cannot block.",
            "",
        )
    seconds = entries.seconds_for(hook, target.runtime, target.event)
    if (
        seconds
        and hook.timeout
        and seconds < hook.timeout
        and source.runtime.timeout_field in hook.fields
    ):
        yield "warning", f"{title} cuts it off after {seconds:g} s, not {hook.timeout:g} s.", ""
    if carried.draft.layer != hook.layer:
        yield (
            "note",
            f"{title} has no {hook.layer} layer, so it is now in the {carried.draft.layer} layer.",
            "",
        )
    for script in carried.launch.staying:
        yield (
            "note",
            f"`{script}` might not work in another folder, so it runs from where it is. Keep it.",
            "",
        )
