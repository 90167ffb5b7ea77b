"""How the Gemini API reads a hook's result. Only a deny before a tool has any effect."""

import json
from typing import Any

from workbench.engine.answers import Answer
from workbench.engine.jobs import Result
from workbench.engine.settings import Hook
from workbench.formats.json_text import json_object
from workbench.runtimes.common.decoding import failure_of, http_failure
from workbench.runtimes.gemini_api.tables import AFTER, BEFORE

_NO_OBJECTION = (("decision", "allow"), ("continue", True))


def decode(hook: Hook, result: Result) -> Answer:
    output = json_object(result.stdout)
    failure = http_failure(result) if hook.type == "http" else failure_of(result)
    if failure:  # Case: failure/exit-2-allows
        answer = Answer(failure=failure)
        if output and _denies(output):  # Case: failure/deny-with-nonzero-exit-allows
            why = "The deny of a handler that fails is not read: every failure lets the call run."
            answer.discarded.append(why)
        return answer

    if output is None:  # Case: failure/unreadable-output-allows
        if "{" in result.stdout:
            return Answer(discarded=["Its output is not one JSON object, so it is not read."])
        return Answer()

    if _denies(output) and hook.event == BEFORE:
        reason = output.get("reason")  # Case: decision/deny-needs-no-reason
        return Answer("block", reason if isinstance(reason, str) else "")

    said = {key: value for key, value in output.items() if (key, value) not in _NO_OBJECTION}
    if said.keys() <= {"reason"}:
        return Answer()
    if hook.event == AFTER:  # Case: decision/post-hook-cannot-block
        why = f"Whatever a {AFTER} hook answers is ignored: it can neither block nor undo."
    else:  # Case: decision/anything-but-deny-allows
        shown = json.dumps(said)[:200]
        why = f'Only "decision": "deny" has an effect, so {shown} lets the call run.'
    return Answer(discarded=[why])


def _denies(output: dict[str, Any]) -> bool:
    return output.get("decision") == "deny"
