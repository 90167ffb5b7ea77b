"""What results mean: how the old runtime reads each, asked of its own decoder, and the new one's words for it."""

import json
import shlex
from collections.abc import Iterator
from itertools import product
from typing import Any

from workbench.adapter.payloads import Json, leaves, nested
from workbench.adapter.probe import Side
from workbench.adapter.script import fill, is_slot, merged
from workbench.engine.jobs import Result
from workbench.engine.session import Session
from workbench.engine.tables import INPUT, TEXT, Reply

_MARK = "a-hook-said-this"
_STDOUTS = {"": "", "text": _MARK, "broken json": "{" + _MARK + "}", "json": "{}"}
_HALT: Json = {"continue": False, "stopReason": TEXT}
_NOTICE: Json = {"systemMessage": TEXT}
_FIELDS: list[Json] = [
    *({"decision": word, "reason": TEXT} for word in ("block", "deny", "ask", "approve", "allow")),
    *(
        {"permissionDecision": word, "permissionDecisionReason": TEXT}
        for word in ("deny", "ask", "defer", "allow")
    ),
    *({"permission": word, "agent_message": TEXT} for word in ("deny", "ask", "allow")),
    {"permission": "deny", "user_message": TEXT},
    {"permissionDecision": "deny", "reason": TEXT},
    {"behavior": "deny", "message": TEXT},
    {"behavior": "allow"},
    {"additionalContext": TEXT},
    {"updatedInput": INPUT},
    _HALT,
    _NOTICE,
]
"""What hooks print for one runtime or another, at the top or in `hookSpecificOutput`, besides the tables' forms."""


def intent_of(side: Side, result: Result) -> str:
    """The main thing that a runtime takes a result to say."""
    answer = side.runtime.decode(side.hook, result)
    if answer.decision == "block" or answer.output is not None:
        return "block"
    if answer.rewrite is not None:
        return "rewrite"
    if answer.decision == "allow":
        # Where nothing would ask the user, `allow` is only "no objection", and must not become an approval.
        approves = "allow" in side.event.says and side.runtime.session.permit is not Session.permit
        return "allow" if approves else "pass"
    effects = {"ask": answer.decision, "context": answer.context or _MARK in str(answer.extra)}
    effects |= {
        "halt": answer.halt is not None,
        "notice": answer.notices and result.stdout.startswith('{"'),
    }
    return next((intent for intent, present in effects.items() if present), "")


def reads(side: Side) -> Json:
    """How a hook's runtime reads its results. `exit 3` stands for every higher code too."""
    forms = list(_forms(side))
    telling = [
        (_printed(merged(form["when"], form["prints"])), form["means"]) for form in forms[:1]
    ]
    results = {"timeout, stderr": intent_of(side, Result("timed out", None))}
    for code, (kind, stdout), stderr in product(range(4), _STDOUTS.items(), ("", _MARK)):
        key = ", ".join(filter(None, [f"exit {code}", kind, stderr and "stderr"]))
        results[key] = intent_of(side, Result("finished", code, stdout, stderr))

    return {
        "results": {key: intent for key, intent in results.items() if intent not in ("", "pass")},
        "json_after": [
            f"exit {code}"
            for code, (text, means) in product(range(4), telling)
            if intent_of(side, Result("finished", code, text)) == means
        ],
        "json_on_stderr": any(
            intent_of(side, Result(stderr=text)) == means for text, means in telling
        ),
        "forms": forms,
    }


def _forms(side: Side) -> Iterator[Json]:
    """Each form of JSON that means something, with the part of it that must be there."""
    inner = [
        {"hookSpecificOutput": {"hookEventName": side.hook.event, **fields}} for fields in _FIELDS
    ]
    listed = [reply.stdout for reply in side.event.says.values() if isinstance(reply.stdout, dict)]
    for form in {json.dumps(form): form for form in (*listed, *_FIELDS, *inner)}.values():
        if means := _means(side, form):
            needed = dict(leaves(form))
            for place in list(needed):
                rest = {other: value for other, value in needed.items() if other != place}
                needed = rest if _means(side, nested(rest)) == means else needed
            if needed:
                yield {"means": means, "when": nested(needed), "prints": _slots(form)}


def _slots(form: Json) -> Json:
    return nested({place: leaf for place, leaf in leaves(form) if is_slot(leaf)})


def _means(side: Side, form: Json) -> str:
    result = Result(stdout=_printed(form))
    return "" if side.runtime.decode(side.hook, result).failure else intent_of(side, result)


def _printed(form: Any) -> str:
    return json.dumps(fill(form, {TEXT: _MARK, INPUT: {"command": _MARK}}))


def says(side: Side) -> dict[str, Reply]:
    """A runtime's own words for each intent that it honours."""
    own = {str(intent): reply for intent, reply in side.event.says.items()}
    own |= {
        name: Reply(form)
        for name, form in (("halt", _HALT), ("notice", _NOTICE))
        if _means(side, form) == name
    }
    # Exit 2 joins the JSON where it blocks too, because a shell profile's greeting cannot spoil an exit code.
    if side.moment == "before_tool" and _blocks(side, Reply(stderr=TEXT, exit_code=2)):
        own["block"] = own["block"]._replace(exit_code=2)
    return own


def refusal(side: Side) -> str:
    """Shell text that blocks a call, to follow an adapter that has blocked it or failed."""
    if _blocks(side, Reply(exit_code=2)):
        return "exit 2"
    if _blocks(side, Reply(stderr=TEXT, exit_code=2)):
        return "{ echo '(blocked by a ported hook)' >&2; exit 2; }"
    said = fill(side.event.says["block"].stdout, {TEXT: "A ported hook could not run."})
    return f"echo {shlex.quote(json.dumps(said))}"


def _blocks(side: Side, reply: Reply) -> bool:
    stdout = _printed(reply.stdout) if reply.stdout else ""
    return intent_of(side, Result("finished", reply.exit_code, stdout, reply.stderr)) == "block"


def stand_ins(side: Side) -> dict[str, Reply]:
    """For intents that a runtime lacks, the nearest that lets no more through."""
    own = says(side)
    if "block" not in own:
        return (
            {"block": own["context"]}
            if "context" in own and side.moment in ("after_tool", "tool_failure")
            else {}
        )
    unasked = (
        f"A hook wants the user's approval, which {side.runtime.title} cannot ask for here: {TEXT}"
    )
    nearest = (
        {"ask": Reply(*fill(list(own["block"]), {TEXT: unasked}))}
        if side.moment != "permission"
        else {}
    )
    if side.moment == "prompt":
        nearest["halt"] = own["block"]
    if side.moment in ("stop", "subagent_stop"):
        nearest["context"] = own["block"]
    return {intent: reply for intent, reply in nearest.items() if intent not in own}


def hides_output(side: Side) -> bool:
    """Whether, after a tool, a block takes the place of its output."""
    return "block" in side.event.says and _blocks(side, side.event.says["block"])
