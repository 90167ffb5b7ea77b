"""What a hook evidently meant by the text that it printed."""

import re

from workbench.engine.answers import Answer
from workbench.engine.tables import Intent

_KEY = r"""(?i)[{,]\s*["']?(?:%s)["']?\s*:\s*["']?(?:%s)"""
_DECIDES = r"\w*decision|permission|behaviou?r|action|verdict|status|result"
_FORMS: tuple[tuple[Intent, str, str], ...] = (
    ("block", _DECIDES, "den[yi]|block|reject"),
    ("block", "block|blocked|deny|denied", "true"),
    ("block", "allow|allowed|approved?|ok|proceed", "false"),
    ("ask", _DECIDES, r"ask\b"),
    ("rewrite", "updated_?input|modified_?(?:args|input)", r"\{"),
    ("rewrite", "(?:updated|modified|new)_?prompt", ""),
    ("context", "additional_?context|context|feedback", r"""(?<=["'])[^"']"""),
    ("allow", r"\w*decision|permission|behaviou?r", "allow|approve"),
)
_REFUSES = (
    r"(?i)(?<![a-z])(?:block(?:ed|ing|:)|denied|deny(?:ing)?|refus(?:ed|ing)|forbidden|prohibited|rejected|disallowed"
    r"|not (?:allowed|permitted))(?![a-z])"
)
_RELENTS = (
    r"(?i)(?:\bnot?|\bnon|n't|never|would|without|nothing)[ _-](?:\w+ )?(?:block|den|refus|reject|forbid|prohib)"
    r"|warn|dry.run|permission denied|connection refused|\b0 (?:block|den)|(?:blocked|denied)\W+(?:false|0|no)\b(?! \w)"
)
_ADDRESSES = (
    r"(?i)(?<![a-z])(?:please|remember|remind(?:er)?|warn(?:ing)?|should|must|do not|don't|consider|make sure|be sure"
    r"|instead|careful|hint|tip|you|your|always|never|avoid|prefer)(?![a-z])|^\W*(?:use|run|fix|note)\b"
)
_LOGS = (
    r"(?i)^\W*\[|=|\d:\d|\w(?:ed|ing)\b|(?<![a-z])(?:debug|info|log|trace|audit|hook|guard|ok|done|ran|skip|start|end"
    r"|complete|success|saw|got|allow|pass|clean|check|tool|no(?:thing)?)"
)
_PROBLEM = r"(?i)\b(?:tests?|lint|build|checks?) (?:failed|errors)"
_INSTRUCTS = r"(?i)^\W*(?:(?:claude|assistant|agent), |(?:please |always |never )?(?:use|run|fix) )|\byou must\b"


def intents_in(text: str) -> list[Intent]:
    """What something like JSON in a text tries to say, the strongest first."""
    if "{" not in text:
        return []
    found = [
        intent
        for intent, keys, values in _FORMS
        if re.search(_KEY % (keys, values), text[-20_000:])
    ]
    return list(dict.fromkeys(found))


def achieves(answer: Answer, intent: Intent) -> bool:
    feedback = bool(answer.extra or answer.context or answer.output is not None)
    return {
        "block": answer.decision == "block" or answer.halt is not None,
        "ask": answer.decision in ("ask", "block"),
        "allow": answer.decision is not None,
        "rewrite": answer.rewrite is not None or answer.decision == "block" or bool(answer.extra),
    }.get(intent, feedback or answer.decision == "block")


def refuses(text: str) -> bool:
    """Whether a text says that something was stopped."""
    return bool(text and re.search(_REFUSES, text[:300])) and not re.search(_RELENTS, text[:300])


def claims_a_block(text: str) -> bool:
    """A linter may call something forbidden; this is a text that says it has been prevented."""
    return refuses(text) and bool(re.search("(?i)block|den[iy]|refus", text[:300]))


def informs(text: str) -> bool:
    """Whether a text is news for a reader, and not a line of a log."""
    return bool(re.search(_PROBLEM, text[:300])) or not re.search(_LOGS, text[:300])


def instructs(text: str) -> bool:
    """Whether a text gives orders to the model, and not news to the user."""
    return bool(re.search(_INSTRUCTS, text[:2000]))


def addresses(text: str) -> bool:
    """Whether a text is advice for a reader, and not a log."""
    return bool(re.search(_ADDRESSES, text[:2000]))
