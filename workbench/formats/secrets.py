"""What is a secret, and what stands in for one in a file that is meant to be shared."""

import re
from collections.abc import Iterator, Mapping
from itertools import cycle, islice
from typing import Any

from workbench.formats.json_values import map_texts

WITHHELD = "withheld"

SECRET_NAME = (
    r"[\w-]*(?:token|secret|password|passwd|key|authorization|credentials|webhook(?:_url)?)"
)
_PREFIX = (
    r"(?:sk-(?:ant-)?|[rs]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|npm_|eyJ"
    r"|hf_(?=[A-Za-z0-9]{30})|pypi-(?=AgE))"
)
_WORD = r"""["']?(?P<secret>(?![$-])[^\s"'\\]+)"""
# What is a secret wherever it stands: the group `secret` of each pattern.
_FORMS = (
    rf"\b(?P<secret>{_PREFIX}[\w.-]{{16,}})",
    r"(?s)(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----)",
    r"(?:Bearer|(?i:authorization\W{1,4}(?:basic|token))) (?P<secret>[\w.+/=-]{8,})",
    # A URL's user and password, or a token in their place. A port is no password.
    r"""://(?P<secret>[^\s/:@"']*:(?!\d+/)[^\s"',]+|[\w-]{16,})@""",
    r"(?:hooks\.slack\.com/|/api/webhooks/|telegram\.org/bot|[?&]sig=)(?P<secret>[\w/:%-]+)",
    rf"(?i)(?<![\w-]){SECRET_NAME}(?:\\?[\"'])?\s*[=:]\s*(?:\\?[\"'])?"
    r"(?P<secret>[\w./+:=@~-]{8,}+)(?!\()",
    # On a command line.
    rf"(?<![\w-])--[\w-]*(?:token|password|secret|api-key) +{_WORD}",
    rf"(?:\bcurl\b.{{0,200}}? (?:-u|--user) |\bmysql\w* .{{0,200}}?-p(?<= -p)|sshpass -p ?){_WORD}",
)

# A variable's name may have the word anywhere, as in `TOKEN_PROD`, `PGPASSWORD` or `DB_PASS`.
_SECRET_WORD = (
    r"(?i)token|secret|passw|passphrase|credential|authorization|webhook|_pwd|pwd_|(?-i:Pwd)"
    r"|(?:api|access|private|signing|encryption|master)[_-]?key"
    r"|(?<![a-z])(?:pass|pw|pat|auth|cookie|jwt)(?![a-z])"
)
# `JIRA_PROJECT_KEY=OPS` is none, so a plain key counts only with a value of some length.
_SHORTEST_KEY = 12
_SWITCH_OR_PATH = r"(?i)\d{0,5}|true|false|yes|no|on|off|[~.]*/\S*\.[a-z]{2,5}"
_RANDOM = r"(?=.*\d.*\d)(?=.*[A-Za-z0-9]{20})(?=.*[A-Za-z])[\w+=.-]{24,}"
# In JSON text inside JSON, a quote has a backslash before it.
_QUOTED = r"""(?P<quote>\"{3}|'{3}|\\?["'`])(?P<text>(?:(?!(?P=quote))(?:\\.|.))*+)(?P=quote)"""
_BRACKETS = r"[\[{(](?:[^][{}()]|[\[{(][^][{}()]*[\]})])*+[\]})]"
_INDENTED = r"""[|>]-?(?:\r?\n[ \t]+.*)+|(?:\r?\n[ \t]*- .*|\r?\n[ \t]+[\w-]+: .*)+"""
# What leads from a name to its value.
_SIGNS = (
    r"""(?:\\?["'])?\]?[ \t]*(?:(?::[ \t]*\w+[ \t]*)?(?:=>|={1,3})|:[=-]?)[ \t]*""",
    r"""(?<=password) +(?=['"\w]\S*\d)""",
    # The next text of a list, a default as in `get("TOKEN", "a")`, or the `value` beside a `name`.
    r"""["'],\s*(?:["']value["']:\s*)?(?=["'])""",
    r"""["']:\s+(?=["'])""",
    r""".{0,80}?(?: or|\|\||\?\?) +(?=["'])""",
)
_VALUE = (
    rf"(?P<indented>{_INDENTED})|(?P<texts>{_BRACKETS}|[$bfr]?{_QUOTED})"
    r"""|(?P<bare>[^\s"';,|&)}\]]+)"""
)
_NO_LITERAL = r"(?i)\$.*|.*[(\[].*|true|false|null|none|await|new|not|lambda"
# A shorter text, such as `test`, also stands where it is no secret.
_SHORTEST_IN_TEXT = 6

Span = tuple[int, int]


def without_secrets(text: str) -> str:
    """Any text, without the values that are named or formed like a secret."""
    for start, end in reversed(_places(text)):
        text = text[:start] + WITHHELD + text[end:]
    return text


def holds_a_secret(text: str) -> bool:
    return without_secrets(text) != text


def secrets_in(name: str, value: str) -> list[str]:
    """The parts of a variable's value that are secret, by its name or by their form."""
    is_short_password = name.lower().endswith("password") and re.fullmatch(r"\d{4,}", value)
    if re.fullmatch(_SWITCH_OR_PATH, value) and not is_short_password:
        return []
    is_key = "key" in name.lower() and len(value) >= _SHORTEST_KEY
    if is_key or re.search(_SECRET_WORD, name) or re.fullmatch(_RANDOM, value):
        return [value]
    return [value[start:end] for start, end in _places(value)]


def _places(text: str) -> list[Span]:
    """Where a text has secrets, in order. Those that overlap are joined."""
    found = [match.span("secret") for form in _FORMS for match in re.finditer(form, text)]
    for name in re.finditer(r"[\w-]+", text):
        if re.search(_SECRET_WORD, name[0]):
            for sign in _SIGNS:
                if after := re.compile(sign, re.IGNORECASE).match(text, name.end()):
                    found += _value_at(text, after.end())
    joined: list[Span] = []
    for start, end in sorted(found):
        if joined and start <= joined[-1][1]:
            start, earlier_end = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end))
    return joined


def _value_at(text: str, at: int) -> Iterator[Span]:
    """The texts in a value. Keys stay, and so does code that only fetches a secret."""
    value = re.compile(_VALUE).match(text, at)
    if value is None:
        return
    if value["indented"]:
        lines = re.compile(r"\n[ \t]*(?:- )?(?:[\w-]+: )?([^\r\n]+)")
        yield from (line.span(1) for line in lines.finditer(text, *value.span()))
    elif value["texts"]:
        for quoted in re.compile(rf"{_QUOTED}(?P<key>\s*:)?").finditer(text, *value.span()):
            is_code = re.fullmatch(r"|\$\{?\w+\}?|\$\(.*|--?\w[\w-]*", quoted["text"])
            if not quoted["key"] and not is_code:
                yield quoted.span("text")
    elif not re.fullmatch(_NO_LITERAL, value["bare"]):
        yield value.span()


def stands_out(secret: str) -> bool:
    """Whether a secret is that wherever it stands in a text."""
    return len(secret) >= _SHORTEST_IN_TEXT or ":" in secret


class StandIns:
    """A made-up value for each secret of an environment.

    It has the secret's length and well-known prefix, so a hook still finds its variable set, and a
    guard still knows it in a command.

    Attributes:
        env: The environment with those values.
    """

    def __init__(self, env: Mapping[str, object]) -> None:
        texts = {str(name): str(value) for name, value in env.items()}
        found = {name: secrets_in(name, value) for name, value in texts.items()}
        secrets = dict.fromkeys(secret for each in found.values() for secret in each)
        self._values = {
            secret: _made_up(secret, number) for number, secret in enumerate(secrets, 1)
        }
        self.env = {
            name: self._values.get(value, value) if value in found[name] else self._in_text(value)
            for name, value in texts.items()
        }

    def put_in(self, value: Any) -> Any:
        """A JSON value, with the stand-in wherever a text holds one of the secrets."""
        return map_texts(value, self._in_text)

    def _in_text(self, text: str) -> str:
        for secret in sorted(self._values, key=len, reverse=True):
            if stands_out(secret):
                text = text.replace(secret, self._values[secret])
        return text


def _made_up(secret: str, number: int) -> str:
    if WITHHELD in secret.lower():  # it is a stand-in already
        return secret
    prefix = match[0] if (match := re.match(_PREFIX, secret)) else ""
    word = f"{WITHHELD.upper() if secret.isupper() else WITHHELD}{number}"
    return prefix + "".join(islice(cycle(word), max(len(secret) - len(prefix), len(word))))
