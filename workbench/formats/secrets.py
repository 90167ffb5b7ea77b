"""What is a secret, and what stands in for one in a file that is meant to be shared."""

import re
from collections.abc import Mapping
from itertools import cycle, islice
from typing import Any

from workbench.formats.json_values import map_texts

WITHHELD = "withheld"

SECRET_NAME = (
    r"[\w-]*(?:token|secret|password|passwd|key|authorization|credentials|webhook(?:_url)?)"
)
_ASSIGNMENT = re.compile(
    rf"(?i)(\b{SECRET_NAME}(?:\\?[\"'])?\s*[=:]\s*(?:\\?[\"'])?)[\w./+:=@~-]{{8,}}"
)
_PREFIX = r"(?:sk-(?:ant-)?|[rs]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|npm_|eyJ)"
_KNOWN_FORMS = re.compile(
    rf"\b{_PREFIX}[\w.-]{{16,}}"
    r"|(?<=Bearer )[\w.+/=-]{8,}"
    r"|(?<=://)[^\s/:@\"']*:[^\s/@\"']+(?=@)"
    r"|(?<=hooks\.slack\.com/)[\w/]+"
    r"|(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----)"
)

# A variable's name may have the word anywhere, as in `TOKEN_PROD`, `PGPASSWORD` or `DB_PASS`.
_SECRET_WORD = re.compile(
    r"(?i)token|secret|passw|passphrase|credential|authorization|webhook"
    r"|(?:api|access|private|signing)[_-]?key|(?<![a-z])(?:pass|pat|auth|cookie)(?![a-z])|_pwd"
)
# `JIRA_PROJECT_KEY=OPS` is none, so a plain key counts only with a value of some length.
_SHORTEST_KEY = 12
_SWITCH_OR_PATH = re.compile(r"(?i)\d{0,5}|true|false|yes|no|on|off|[~.]*/\S*\.[a-z]{2,5}")
_RANDOM = re.compile(r"(?=.*\d.*\d)(?=.*[A-Za-z0-9]{20})(?=.*[A-Za-z])[\w+=.-]{24,}")
# In JSON text inside JSON, a quote has a backslash before it. A colon after it makes it a key.
_QUOTED = r"""(?P<quote>\\?["'])(?P<text>(?:(?!(?P=quote))(?:\\.|[^\n]))*)(?P=quote)"""
_QUOTED_VALUE = re.compile(rf"{_QUOTED}(?P<colon>\s*:)?")
_NAMED_VALUE = re.compile(
    r"(?i)(?<![\w-])(?P<name>(?=[\w-]*(?:token|secret|pass|_pwd|key|auth|credential|webhook))[\w-]+)"
    r"""(?P<sign>(?:\\?["'])?\]?[ \t]*(?:={1,3}|:[=-]?)[ \t]*|(?<=password) +(?=['"\w]\S*\d))"""
    r"(?P<value>(?:\r?\n[ \t]*- .*)+|\[[^][]*\]|\{[^{}]*\}|\([^()]*\)"
    rf"""|{_QUOTED}|[^\s"';,|&)}}\]]+)"""
)
_NO_LITERAL = re.compile(r"(?i)\$.*|.*[(\[].*|true|false|null|none|await|new|not|lambda")
# A shorter text, such as `test`, also stands where it is no secret.
_SHORTEST_IN_TEXT = 6


def without_secrets(text: str) -> str:
    """Any text, without the values that are named or formed like a secret."""
    text = _NAMED_VALUE.sub(_withheld, _KNOWN_FORMS.sub(WITHHELD, text))
    return _ASSIGNMENT.sub(rf"\1{WITHHELD}", text)


def _withheld(found: re.Match[str]) -> str:
    """A named value, less each text in it. Code that only fetches a secret stays."""
    value = found["value"]
    if not _SECRET_WORD.search(found["name"]):
        return found[0]
    if "\n" in value and value.lstrip().startswith("-"):
        value = re.sub(r"(?<=- ).*", WITHHELD, value)
    elif value.startswith(("[", "{", "(", '"', "'", "\\")):
        value = _QUOTED_VALUE.sub(_quoted_withheld, value)
    elif not _NO_LITERAL.fullmatch(value):
        value = WITHHELD
    return found["name"] + found["sign"] + value


def _quoted_withheld(found: re.Match[str]) -> str:
    quote, text = found["quote"], found["text"]
    is_kept = found["colon"] or re.fullmatch(r"|\$\{?\w+\}?|\$\(.*|--?\w[\w-]*", text)
    return found[0] if is_kept else f"{quote}{WITHHELD}{quote}"


def secrets_in(name: str, value: str) -> list[str]:
    """The parts of a variable's value that are secret, by its name or by their form."""
    if _SWITCH_OR_PATH.fullmatch(value):
        return []
    is_key = "key" in name.lower() and len(value) >= _SHORTEST_KEY
    if is_key or _SECRET_WORD.search(name) or _RANDOM.fullmatch(value):
        return [value]
    assigned = [match[0].removeprefix(match[1]) for match in _ASSIGNMENT.finditer(value)]
    return _KNOWN_FORMS.findall(value) + assigned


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
