"""Takes credentials and the choice of account out of settings.

The text is edited and never parsed, so that a file that the runtime would reject stays one.
"""

import re

from workbench.formats.secrets import SECRET_NAME, WITHHELD, secrets_in

_STRING = r'"(?:[^"\\\n]|\\.)*"' + r"|'[^'\n]*'"
_NAME = f"(?P<name>{SECRET_NAME})"
_VALUE = f"(?P<value>{_STRING})"
_JSON_SETTING = re.compile(rf'(?i)((?<!\\)"{_NAME}"\s*:\s*){_VALUE}')
_TOML_SETTING = re.compile(rf'(?im)((?:^|[{{,])\s*"?{_NAME}"?\s*=\s*){_VALUE}')
# Settings that would send the runtime to a real account, or past the shell's stub.
_SIGN_IN_KEY = re.compile(
    r'(?<!\\)"(ANTHROPIC_\w+|CLAUDE_CODE_(?:USE_\w+|OAUTH_\w+|SHELL)|(?i:https?_proxy)'
    r'|apiKeyHelper|forceLogin\w+|enforcedType)"(?=\s*:)'
)
_SIGN_IN_TYPE = re.compile(r'("selectedType"\s*:\s*)"[^"]*"')


def without_sign_in(settings: str, suffix: str) -> str:
    """A settings file's text, with no credentials and no choice of account."""
    for found in reversed(_credentials(settings, suffix)):
        settings = f'{settings[: found.start("value")]}"{WITHHELD}"{settings[found.end() :]}'
    settings = _SIGN_IN_KEY.sub(rf'"{WITHHELD}_\1"', settings)
    return _SIGN_IN_TYPE.sub(r'\1"gemini-api-key"', settings)


def withheld_names(settings: str, suffix: str) -> set[str]:
    """The settings and variables whose values `without_sign_in` takes out."""
    names = {found["name"] for found in _credentials(settings, suffix)}
    return names | set(_SIGN_IN_KEY.findall(settings))


def _credentials(settings: str, suffix: str) -> list[re.Match[str]]:
    pattern = _TOML_SETTING if suffix == ".toml" else _JSON_SETTING
    return [found for found in pattern.finditer(settings) if _is_credential(found)]


def _is_credential(setting: re.Match[str]) -> bool:
    """Not every key is one: `JIRA_PROJECT_KEY` names a project."""
    name, value = setting["name"], setting["value"][1:-1]
    return not name.lower().endswith("key") or bool(secrets_in(name, value))
