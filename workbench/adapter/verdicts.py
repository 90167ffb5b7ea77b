"""What a hook's results mean on the old runtime, and how the new one says the same.

Both are learnt by giving made-up results to each runtime's own decoder.
"""

import json
import shlex
from collections.abc import Iterator
from itertools import product
from typing import Any

from workbench.adapter.payloads import Json, leaves, nested
from workbench.adapter.probe import ProbedHook
from workbench.adapter.script import fill, is_slot, merged
from workbench.engine.jobs import Result
from workbench.engine.session import Session
from workbench.engine.tables import INPUT, TEXT, Reply

TIMED_OUT = "timeout, stderr"
"""The key of a timeout among the table's results."""

_MARK = "a-hook-said-this"
_EXIT_CODES = (0, 1, 2, 3)
"""3 stands for every higher code too."""
_STDOUTS = {"": "", "text": _MARK, "broken json": "{" + _MARK + "}", "json": "{}"}
_STDERRS = {"": "", "stderr": _MARK}

_HALT: Json = {"continue": False, "stopReason": TEXT}
_NOTICE: Json = {"systemMessage": TEXT}
_COMMON_FORMS: list[Json] = [
    {"decision": "block", "reason": TEXT},
    {"decision": "deny", "reason": TEXT},
    {"decision": "ask", "reason": TEXT},
    {"decision": "approve", "reason": TEXT},
    {"decision": "allow", "reason": TEXT},
    {"permissionDecision": "deny", "permissionDecisionReason": TEXT},
    {"permissionDecision": "ask", "permissionDecisionReason": TEXT},
    {"permissionDecision": "defer", "permissionDecisionReason": TEXT},
    {"permissionDecision": "allow", "permissionDecisionReason": TEXT},
    {"permission": "deny", "agent_message": TEXT},
    {"permission": "ask", "agent_message": TEXT},
    {"permission": "allow", "agent_message": TEXT},
    {"permission": "deny", "user_message": TEXT},
    {"permissionDecision": "deny", "reason": TEXT},
    {"behavior": "deny", "message": TEXT},
    {"behavior": "allow"},
    {"additionalContext": TEXT},
    {"updatedInput": INPUT},
    _HALT,
    _NOTICE,
]
"""What hooks print for one runtime or another, at the top or in `hookSpecificOutput`."""


def _intent_of(probed: ProbedHook, result: Result) -> str:
    """The main thing that a runtime takes a result to say. Empty if it says nothing."""
    answer = probed.runtime.decode(probed.hook, result)
    if answer.decision == "block" or answer.output is not None:
        return "block"
    if answer.rewrite is not None:
        return "rewrite"
    if answer.decision == "allow":
        # Where nothing would ask the user, `allow` only means "no objection", and must not become
        # an approval on a runtime that does ask.
        asks_user = probed.runtime.session.permit is not Session.permit
        return "allow" if asks_user and "allow" in probed.event.says else "pass"
    if answer.decision:
        return "ask"
    if answer.context or _MARK in str(answer.extra):
        return "context"
    if answer.halt is not None:
        return "halt"
    if answer.notices and result.stdout.startswith('{"'):  # not the runtime's own error notice
        return "notice"
    return ""


def _intent_of_form(probed: ProbedHook, form: Json) -> str:
    result = Result(stdout=_printed(form))
    if probed.runtime.decode(probed.hook, result).failure:
        return ""
    return _intent_of(probed, result)


def _printed(form: Any) -> str:
    return json.dumps(fill(form, {TEXT: _MARK, INPUT: {"command": _MARK}}))


# The old runtime


def reads(source: ProbedHook) -> Json:
    """How the old runtime reads a hook's results, as the adapter's table holds it."""
    results = {TIMED_OUT: _intent_of(source, Result("timed out", None))}
    for code, stdout, stderr in product(_EXIT_CODES, _STDOUTS, _STDERRS):
        key = ", ".join(part for part in (f"exit {code}", stdout, stderr) if part)
        result = Result("finished", code, _STDOUTS[stdout], _STDERRS[stderr])
        results[key] = _intent_of(source, result)

    # One form is enough to learn where the runtime looks for JSON.
    forms = list(_forms(source))
    json_after = []
    json_on_stderr = False
    if forms:
        text = _printed(merged(forms[0]["when"], forms[0]["prints"]))
        intent = forms[0]["means"]
        for code in _EXIT_CODES:
            if _intent_of(source, Result("finished", code, text)) == intent:
                json_after.append(f"exit {code}")
        json_on_stderr = _intent_of(source, Result(stderr=text)) == intent

    return {
        "results": {key: intent for key, intent in results.items() if intent not in ("", "pass")},
        "json_after": json_after,
        "json_on_stderr": json_on_stderr,
        "forms": forms,
    }


def _forms(source: ProbedHook) -> Iterator[Json]:
    """Each form of JSON that means something, with the part of it that must be there."""
    candidates = [
        reply.stdout for reply in source.event.says.values() if isinstance(reply.stdout, dict)
    ]
    candidates += _COMMON_FORMS
    for form in _COMMON_FORMS:
        candidates.append({"hookSpecificOutput": {"hookEventName": source.hook.event, **form}})

    for form in {json.dumps(form): form for form in candidates}.values():
        intent = _intent_of_form(source, form)
        if not intent:
            continue
        required = dict(leaves(form))
        for path in list(required):
            without = {other: value for other, value in required.items() if other != path}
            if _intent_of_form(source, nested(without)) == intent:
                required = without
        if required:
            slots = {path: leaf for path, leaf in leaves(form) if is_slot(leaf)}
            yield {"means": intent, "when": nested(required), "prints": nested(slots)}


# The new runtime


def says(target: ProbedHook) -> dict[str, Reply]:
    """The new runtime's own reply for each intent that it honours."""
    replies = {str(intent): reply for intent, reply in target.event.says.items()}
    for intent, form in (("halt", _HALT), ("notice", _NOTICE)):
        if _intent_of_form(target, form) == intent:
            replies[intent] = Reply(form)
    # Exit 2 joins the JSON where it blocks too, because a shell profile that prints a greeting
    # spoils JSON but not an exit code.
    if target.moment == "before_tool" and _blocks(target, Reply(stderr=TEXT, exit_code=2)):
        replies["block"] = _with_exit_2(target, replies["block"])
    return replies


def _with_exit_2(target: ProbedHook, block: Reply) -> Reply:
    """A block that exits 2. Where stdout is then passed on unparsed, the reason goes to stderr."""
    if block.stdout:
        printed = _printed(block.stdout)
        answer = target.runtime.decode(target.hook, Result("finished", 2, printed))
        if printed.strip() in answer.reason:
            return Reply(stderr=TEXT, exit_code=2)
    return block._replace(exit_code=2)


def substitutes(target: ProbedHook) -> dict[str, Reply]:
    """For intents that the new runtime lacks, the nearest reply that lets no more through."""
    replies = says(target)
    if "block" not in replies:
        if "context" in replies and target.moment in ("after_tool", "tool_failure"):
            return {"block": replies["context"]}
        return {}

    block = replies["block"]
    nearest = {}
    if target.moment != "permission":  # there, the user is about to be asked anyway
        title = target.runtime.title
        reason = f"A hook wants the user's approval, which {title} cannot ask for here: {TEXT}"
        nearest["ask"] = Reply(*fill(list(block), {TEXT: reason}))
    if target.moment == "prompt":
        nearest["halt"] = block
    if target.moment in ("stop", "subagent_stop"):
        nearest["context"] = block
    return {intent: reply for intent, reply in nearest.items() if intent not in replies}


def blocking_command(target: ProbedHook) -> str:
    """Shell text that blocks a call, to follow an adapter that has blocked it or failed."""
    if _blocks(target, Reply(exit_code=2)):
        return "exit 2"
    if _blocks(target, Reply(stderr=TEXT, exit_code=2)):
        return "{ echo '(blocked by a ported hook)' >&2; exit 2; }"
    output = fill(target.event.says["block"].stdout, {TEXT: "A ported hook could not run."})
    return f"echo {shlex.quote(json.dumps(output))}"


def hides_output(target: ProbedHook) -> bool:
    """Whether, after a tool, a block takes the place of its output."""
    return "block" in target.event.says and _blocks(target, target.event.says["block"])


def _blocks(target: ProbedHook, reply: Reply) -> bool:
    stdout = _printed(reply.stdout) if reply.stdout else ""
    return _intent_of(target, Result("finished", reply.exit_code, stdout, reply.stderr)) == "block"
