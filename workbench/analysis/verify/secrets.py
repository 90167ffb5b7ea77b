"""Takes credentials out of settings and scripts.

The text is edited and never parsed, so that a file that the runtime would reject stays one.
"""

import re

WITHHELD = "withheld"

_NAME = r"[\w-]*(?:token|secret|password|passwd|key|authorization|credentials|webhook(?:_url)?)"
_STRING = r'"(?:[^"\\\n]|\\.)*"' + r"|'[^'\n]*'"
_JSON_SETTING = re.compile(rf'(?i)((?<!\\)"{_NAME}"\s*:\s*)(?:{_STRING})')
_TOML_SETTING = re.compile(rf'(?im)((?:^|[{{,])\s*"?{_NAME}"?\s*=\s*)(?:{_STRING})')
_ASSIGNMENT = re.compile(rf"(?i)(\b{_NAME}(?:\\?[\"'])?\s*[=:]\s*(?:\\?[\"'])?)[\w./+:=@~-]{{8,}}")
_KNOWN_FORMS = re.compile(
    r"\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|npm_|eyJ)[\w.-]{16,}"
    r"|(?<=Bearer )[\w.+/=-]{8,}"
    r"|(?<=://)[^\s/:@\"']+:[^\s/@\"']+(?=@)"
    r"|(?<=hooks\.slack\.com/)[\w/]+"
    r"|(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----)"
)
# Settings that would send the runtime to a real account, or past the shell's stub.
_SIGN_IN_KEY = re.compile(
    r'(?<!\\)"(ANTHROPIC_\w+|CLAUDE_CODE_(?:USE_\w+|OAUTH_\w+|SHELL)|(?i:https?_proxy)'
    r'|apiKeyHelper|forceLogin\w+|enforcedType)"(?=\s*:)'
)
_SIGN_IN_TYPE = re.compile(r'("selectedType"\s*:\s*)"[^"]*"')


def is_secret_name(name: str) -> bool:
    return bool(re.fullmatch(_NAME, name, re.IGNORECASE))


def without_sign_in(settings: str, suffix: str) -> str:
    """A settings file's text, with no credentials and no choice of account."""
    pattern = _TOML_SETTING if suffix == ".toml" else _JSON_SETTING
    settings = pattern.sub(rf'\1"{WITHHELD}"', settings)
    settings = _SIGN_IN_KEY.sub(rf'"{WITHHELD}_\1"', settings)
    return _SIGN_IN_TYPE.sub(r'\1"gemini-api-key"', settings)


def without_secrets(text: str) -> str:
    """Any text, without the values that are named or formed like a secret."""
    return _ASSIGNMENT.sub(rf"\1{WITHHELD}", _KNOWN_FORMS.sub(WITHHELD, text))
