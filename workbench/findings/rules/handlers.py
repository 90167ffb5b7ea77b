"""Rules for handlers that are not commands, and for what each type cannot do."""

import json
import re
from collections.abc import Iterator

from workbench.engine.findings import Finding
from workbench.findings.hook_context import HookContext
from workbench.findings.wording import quote, setting

_VALUE = r"""(?:["']?\s*[:=]\s*|\s+)["'`]"""
# What a prompt may tell the model to answer, and what that was meant to do.
_ANSWERS = {
    rf"(?:[dD]ecision|[rR]eturn|[aA]nswer|[rR]espond with){_VALUE}ask\b": "have the user asked",
    rf"(?:permissionDecision|behavior){_VALUE}allow\b": "skip the permission prompt",
    r"updatedInput": "rewrite the input",
    r"additionalContext": "give the model context",
    r"systemMessage": "show a message",
}
_HEADER_VARIABLE = r"\$\{(\w+)\}|\$([A-Z_]\w*)"


def answer_a_model_cannot_give(context: HookContext) -> Iterator[Finding]:
    """A model that a hook consults answers only ok, or not ok with a reason."""
    hook, event = context.hook, context.event
    if hook.type not in ("prompt", "agent") or hook.type not in (event.handlers or [hook.type]):
        return
    refusal = context.decode(json.dumps({"ok": False, "reason": "No"}))
    fix = "Use a command hook for that."
    if event.prevents and refusal.discarded and not refusal.decision:
        message = f"Such a hook cannot decide on {event.name}. {refusal.discarded[0]}"
        yield context.finding("output-ignored", "error", message, fix)
        return
    for pattern, meaning in _ANSWERS.items():
        if asked := re.search(pattern, hook.action):
            message = (
                f"Its prompt asks for {quote(asked[0])}, but such a hook cannot {meaning}: "
                "its model answers only `ok`, true or false, and a `reason`."
            )
            yield context.finding("output-ignored", "warning", message, fix)
            return


def header_variable_not_allowed(context: HookContext) -> Iterator[Finding]:
    hook = context.hook
    headers = hook.fields.get("headers")
    allowed = hook.fields.get("allowedEnvVars", [])
    if "allowedEnvVars" not in context.runtime.handlers.get(hook.type, ()):
        return
    if not isinstance(headers, dict) or not isinstance(allowed, list):
        return
    used = [one or other for one, other in re.findall(_HEADER_VARIABLE, str(headers))]
    if missing := [name for name in dict.fromkeys(used) if name not in allowed]:
        message = (
            f"Its headers use {quote(missing[0])}, which is not filled in: "
            "an http hook gets only the variables that it lists."
        )
        fix = f"List it:\n{setting('allowedEnvVars', [*allowed, *missing])}"
        yield context.finding("unset-variable", "error", message, fix, hook.where_of("headers"))
