"""How Claude Code starts each of its five types of handler."""

import re
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from workbench.engine.jobs import Command, Job, McpCall, Question, Request, Result
from workbench.engine.settings import Hook
from workbench.formats.json_text import compact_json
from workbench.formats.json_values import list_at, map_texts, object_at
from workbench.runtimes.claude_code import plugins
from workbench.runtimes.claude_code.documents import javascript_string
from workbench.runtimes.claude_code.loading import ClaudeSettings
from workbench.runtimes.claude_code.servers import Server

_FOLDER_PLACEHOLDER = r"\$\{(CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT|CLAUDE_PLUGIN_DATA)\}"
_HEADER_VARIABLE = r"\$\{(\w+)\}|\$([A-Z_]\w*)"
_ILLEGAL_IN_HEADER = r"[\r\n\0]"
_VARIABLE_WITH_DEFAULT = r"\$\{(\w+)(?::-([^}]*))?\}"
_PAYLOAD_PLACEHOLDER = r"\$\{([\w.]+)\}"


def job(
    hook: Hook, payload: dict[str, Any], env: dict[str, str], cwd: Path, settings: ClaudeSettings
) -> Job | Result:
    """How to start a hook other than an `mcp_tool`; or its result, if it cannot be started."""
    stdin = compact_json(payload)
    timeout = _timeout(hook, env)
    if hook.type == "command":  # Case: handlers/stdin-is-one-line-with-a-newline
        argv = _argv(hook.fields, env)
        if plugin := settings.plugin_of(hook):
            if unread := set(plugins.options_named_by(hook)) - plugin.options.keys():
                detail = f"It needs the sensitive option {min(unread)}, which was not read."
                return Result("withheld", None, detail=detail)
            argv = [_fill_options(word, plugin.options) for word in argv]
        return Command(argv, stdin + "\n", cwd, env, timeout)
    if hook.type == "http":
        return Request(hook.fields["url"], stdin, _headers(hook.fields, env, settings), timeout)
    prompt = hook.fields["prompt"]
    if "$ARGUMENTS" not in prompt:
        prompt += "\n\n$ARGUMENTS"
    return Question(prompt.replace("$ARGUMENTS", stdin), timeout)


def url_allowed(url: str, settings: ClaudeSettings) -> bool:
    if settings.allowed_urls is None:
        return True
    for pattern in settings.allowed_urls:
        only_stars = re.sub(r"[?\[]", r"[\g<0>]", pattern)  # `?` and `[` stand for themselves
        if fnmatchcase(url, only_stars):
            return True
    return False


def _timeout(hook: Hook, env: dict[str, str]) -> float | None:
    has_own = "timeout" in hook.fields and hook.layer != "plugin"
    if hook.event == "SessionEnd" and not has_own:
        # Case: session/end-budget-can-be-set-by-variable
        milliseconds = env.get("CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS", "")
        if milliseconds.isdecimal() and float(milliseconds):
            return float(milliseconds) / 1000
    return hook.timeout


def _argv(fields: dict[str, Any], env: dict[str, str]) -> list[str]:
    def folder(placeholder: re.Match[str]) -> str:
        return env.get(placeholder[1], placeholder[0])

    # With `args` there is no shell, so Claude Code fills in its placeholders itself.
    # Case: handlers/exec-form-placeholder-survives-a-space
    if "args" in fields:
        words = [fields["command"], *fields["args"]]
        return [re.sub(_FOLDER_PLACEHOLDER, folder, word) for word in words]
    if fields.get("shell") == "powershell":
        return ["pwsh", "-NoProfile", "-NonInteractive", "-Command", fields["command"]]
    # Case: handlers/shell-bash-still-runs-under-bin-sh
    return ["/bin/sh", "-c", fields["command"]]


def _headers(
    fields: dict[str, Any], env: dict[str, str], settings: ClaudeSettings
) -> dict[str, str]:
    # Case: handlers/http-headers-expand-only-allowed-variables
    allowed = set(fields.get("allowedEnvVars", []))
    if settings.allowed_header_variables is not None:
        allowed &= set(settings.allowed_header_variables)

    def value(variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        return env.get(name, "") if name in allowed else ""

    headers = {}
    for header, template in fields.get("headers", {}).items():
        expanded = re.sub(_HEADER_VARIABLE, value, template)
        headers[header] = re.sub(_ILLEGAL_IN_HEADER, "", expanded)
    return headers


def _fill_options(text: str, options: dict[str, Any]) -> str:
    return re.sub(
        plugins.OPTION_PLACEHOLDER, lambda found: javascript_string(options.get(found[1], "")), text
    )


def mcp_call(
    hook: Hook, payload: dict[str, Any], env: dict[str, str], cwd: Path, found: Server | None
) -> Job | Result:
    """How to call a hook's server. `env` is the server's, and not the hook's."""
    name = hook.fields["server"]
    if found is None or not isinstance(found.config, dict):
        detail = f"There is no server {name!r} in .mcp.json, ~/.claude.json or a plugin."
        if hook.plugin and not name.startswith("plugin:"):
            detail += f" A plugin's own is named 'plugin:{hook.plugin}:{name}'."
        return Result("could not start", None, detail=detail)
    if found.disabled:
        return Result("could not start", None, detail=f"The server {name!r} is disabled.")
    server = found.config
    if not isinstance(server.get("command"), str):
        detail = f"The workbench calls only stdio servers, and {name!r} is not one."
        return Result("withheld", None, detail=detail)

    options = {}
    if found.plugin:  # unlike a hook, a server gets defaults. Case: plugins/mcp-servers-of-a-plugin
        declared = object_at(found.plugin.manifest, "userConfig")
        options = {key: object_at(declared, key).get("default", "") for key in declared}
        options |= found.plugin.options

    def expand(word: object) -> str:
        text = re.sub(
            _VARIABLE_WITH_DEFAULT, lambda match: env.get(match[1], match[2] or ""), str(word)
        )
        return _fill_options(text, options)

    argv = [expand(word) for word in (server["command"], *list_at(server, "args"))]
    server_env = env | {key: expand(value) for key, value in object_at(server, "env").items()}
    return McpCall(
        argv=argv,
        tool=hook.fields["tool"],
        stdin=compact_json(_fill_from_payload(hook.fields.get("input", {}), payload)),
        cwd=cwd,
        env=server_env,
        timeout=hook.timeout,
    )


def _fill_from_payload(value: Any, payload: dict[str, Any]) -> Any:
    """Replace `${a.b}` in every string of a JSON value."""
    fill = partial(re.sub, _PAYLOAD_PLACEHOLDER, lambda found: _text_at(payload, found[1]))
    return map_texts(value, fill)


def _text_at(payload: dict[str, Any], dotted_path: str) -> str:
    value: Any = payload
    for key in dotted_path.split("."):
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return ""
    if value is None:
        return ""
    return value if isinstance(value, str) else compact_json(value)
