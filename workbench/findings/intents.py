"""What a hook evidently meant by the text that it printed."""

import re

from workbench.engine.answers import Answer
from workbench.engine.tables import Intent

_KEY_AND_VALUE = r"""(?i)[{,]\s*["']?(?:%s)["']?\s*:\s*["']?(?:%s)"""
_DECIDES = r"\w*decision|permission|behaviou?r|action|verdict|status|result"
# An intent, and patterns for the keys and values that express it; the strongest first.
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
_REFUSAL = (
    r"(?i)(?<![a-z])(?:block(?:ed|ing|:)|denied|deny(?:ing)?|refus(?:ed|ing)|forbidden"
    r"|prohibited|rejected|disallowed|not (?:allowed|permitted))(?![a-z])"
)
_NOT_A_REFUSAL = (
    r"(?i)(?:\bnot?|\bnon|n't|never|would|without|nothing)[ _-](?:\w+ )?"
    r"(?:block|den|refus|reject|forbid|prohib)"
    r"|warn|dry.run|permission denied|connection refused|\b0 (?:block|den)"
    r"|(?:blocked|denied)\W+(?:false|0|no)\b(?! \w)"
)
_ADVICE = (
    r"(?i)(?<![a-z])(?:please|remember|remind(?:er)?|warn(?:ing)?|should|must|do not|don't"
    r"|consider|make sure|be sure|instead|careful|hint|tip|you|your|always|never|avoid|prefer)"
    r"(?![a-z])|^\W*(?:use|run|fix|note)\b"
)
_LOG_LINE = (
    r"(?i)^\W*\[|=|\d:\d|\w(?:ed|ing)\b|(?<![a-z])(?:debug|info|log|trace|audit|hook|guard|ok|done|ran"
    r"|skip|start|end|complete|success|saw|got|allow|pass|clean|check|tool|no(?:thing)?)"
)
_PROBLEM = r"(?i)\b(?:tests?|lint|build|checks?) (?:failed|errors)"
_TROUBLE = r"(?i)error|fail|problem|issue|violat|missing"
# A tag, a time, `key=value`, a logger's word, or a report of what was done.
_RECORD = (
    r"(?i)^\W*\[|\d\d:\d\d|\d{4}-\d\d-\d\d|\w=\S|\b(?:debug|info|log(?:ged|ging)?|trace|audit)\b"
    r"|^\W*(?:ran|running|done|ok|(?:re)?formatt\w+|saved|recorded|checked|edited|executed)\b"
    r"|\bhook (?:ran|fired|called|triggered)|\bunchanged\b"
)
_ORDERS = (
    r"(?i)^\W*(?:(?:claude|assistant|agent), |(?:please |always |never )?(?:use|run|fix) )"
    r"|\byou must\b"
)
_ABOUT_THE_USER = (
    r"(?i)\bthe user(?:'s| (?:is|has|was|asked|said|wants|seems|may|just)\b)"
    r"|\bbefore (?:you (?:answer|respond|reply)|answering|responding|replying)\b"
    r"|^\W*(?:claude|assistant|agent), "
)

# How much of a text is searched: its opening for its tone, more for advice, and its end for JSON.
_OPENING = 300
_SEARCHED_FOR_ADVICE = 2000
_SEARCHED_FOR_JSON = 20_000


def intents_in(text: str) -> list[Intent]:
    """What something like JSON in a text tries to say, the strongest first."""
    if "{" not in text:
        return []
    found = [
        intent
        for intent, keys, values in _FORMS
        if re.search(_KEY_AND_VALUE % (keys, values), text[-_SEARCHED_FOR_JSON:])
    ]
    return list(dict.fromkeys(found))


def achieves(answer: Answer, intent: Intent) -> bool:
    """Whether the runtime did what was meant, or something stronger."""
    blocks = answer.decision == "block"
    if intent == "block":
        return blocks or answer.halt is not None
    if intent == "ask":
        return blocks or answer.decision == "ask"
    if intent == "allow":
        return answer.decision is not None
    if intent == "rewrite":
        return blocks or answer.rewrite is not None or bool(answer.extra)
    return blocks or answer.output is not None or bool(answer.context or answer.extra)


def refuses(text: str) -> bool:
    """Whether a text says that something was stopped."""
    return bool(text and re.search(_REFUSAL, text[:_OPENING])) and not re.search(
        _NOT_A_REFUSAL, text[:_OPENING]
    )


def claims_a_block(text: str) -> bool:
    """A linter may call something forbidden; this is a text that says it has been prevented."""
    return refuses(text) and bool(re.search("(?i)block|den[iy]|refus", text[:_OPENING]))


def is_news(text: str) -> bool:
    """Whether a text is news for a reader, and not a line of a log."""
    return bool(re.search(_PROBLEM, text[:_OPENING])) or not re.search(_LOG_LINE, text[:_OPENING])


def is_log(text: str) -> bool:
    """Whether a text only records what happened: it advises nothing, and reports no problem."""
    has_a_point = gives_advice(text) or refuses(text) or reports_trouble(text)
    return bool(re.search(_RECORD, text[:_OPENING])) and not has_a_point


def reports_trouble(text: str) -> bool:
    return bool(re.search(_TROUBLE, text[:_OPENING]))


def gives_orders(text: str) -> bool:
    """Whether a text gives orders to the model, and not news to the user."""
    return bool(re.search(_ORDERS, text[:_SEARCHED_FOR_ADVICE]))


def addresses_the_model(text: str) -> bool:
    """Whether a text can only be for the model: it speaks of the user, or of the coming answer."""
    return bool(re.search(_ABOUT_THE_USER, text[:_SEARCHED_FOR_ADVICE]))


def gives_advice(text: str) -> bool:
    """Whether a text is advice for a reader, and not a log."""
    return bool(re.search(_ADVICE, text[:_SEARCHED_FOR_ADVICE]))
