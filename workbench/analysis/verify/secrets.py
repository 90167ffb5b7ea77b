"""Takes credentials and the choice of account out of settings.

The text is edited and never parsed, so that a file that the runtime would reject stays one.
"""

import re

from workbench.formats.secrets import SECRET_NAME, WITHHELD

_STRING = r'"(?:[^"\\\n]|\\.)*"' + r"|'[^'\n]*'"
_JSON_SETTING = re.compile(rf'(?i)((?<!\\)"{SECRET_NAME}"\s*:\s*)(?:{_STRING})')
_TOML_SETTING = re.compile(rf'(?im)((?:^|[{{,])\s*"?{SECRET_NAME}"?\s*=\s*)(?:{_STRING})')
# Settings that would send the runtime to a real account, or past the shell's stub.
_SIGN_IN_KEY = re.compile(
    r'(?<!\\)"(ANTHROPIC_\w+|CLAUDE_CODE_(?:USE_\w+|OAUTH_\w+|SHELL)|(?i:https?_proxy)'
    r'|apiKeyHelper|forceLogin\w+|enforcedType)"(?=\s*:)'
)
_SIGN_IN_TYPE = re.compile(r'("selectedType"\s*:\s*)"[^"]*"')


def without_sign_in(settings: str, suffix: str) -> str:
    """A settings file's text, with no credentials and no choice of account."""
    pattern = _TOML_SETTING if suffix == ".toml" else _JSON_SETTING
    settings = pattern.sub(rf'\1"{WITHHELD}"', settings)
    settings = _SIGN_IN_KEY.sub(rf'"{WITHHELD}_\1"', settings)
    return _SIGN_IN_TYPE.sub(r'\1"gemini-api-key"', settings)
