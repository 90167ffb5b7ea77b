"""How Claude Code starts each of its five kinds of handler."""

import re
from pathlib import Path
from typing import Any

from workbench.engine.jobs import Command, Job, McpCall, Question, Request, Result
from workbench.engine.settings import Hook, Settings
from workbench.formats.json_text import compact_json

_PLACEHOLDER = r"\$\{(CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT|CLAUDE_PLUGIN_DATA)\}"


def job(
    hook: Hook, payload: dict[str, Any], env: dict[str, str], cwd: Path, settings: Settings
) -> Job | Result:
    stdin, timeout = compact_json(payload), _timeout(hook, env)
    if hook.type == "command":
        return Command(_argv(hook.fields, env), stdin + "\n", cwd, env, timeout)
    if hook.type == "http":
        return Request(hook.fields["url"], stdin, _headers(hook.fields, env, settings), timeout)
    if hook.type == "mcp_tool":
        return _mcp_call(hook, payload, env, cwd, settings)
    text = hook.fields["prompt"]
    return Question(
        text.replace("$ARGUMENTS", stdin) if "$ARGUMENTS" in text else f"{text}\n\n{stdin}", timeout
    )


def url_allowed(url: str, settings: Settings) -> bool:
    patterns = settings.extra["allowedHttpHookUrls"]
    return patterns is None or any(_wildcard(pattern, url) for pattern in patterns)


def _wildcard(pattern: str, text: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", pattern))


def _timeout(hook: Hook, env: dict[str, str]) -> float | None:
    budget = (
        env.get("CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS", "") if hook.event == "SessionEnd" else ""
    )
    has_own = "timeout" in hook.fields and hook.layer != "plugin"
    return (
        float(budget) / 1000
        if budget.isdecimal() and float(budget) and not has_own
        else hook.timeout
    )


def _argv(fields: dict[str, Any], env: dict[str, str]) -> list[str]:
    if "args" in fields:
        words = [fields["command"], *fields["args"]]
        return [
            re.sub(_PLACEHOLDER, lambda found: env.get(found[1], found[0]), word) for word in words
        ]
    if fields.get("shell") == "powershell":
        return ["pwsh", "-NoProfile", "-NonInteractive", "-Command", fields["command"]]
    return ["/bin/sh", "-c", fields["command"]]


def _headers(fields: dict[str, Any], env: dict[str, str], settings: Settings) -> dict[str, str]:
    ceiling = settings.extra["httpHookAllowedEnvVars"]
    allowed = [
        name for name in fields.get("allowedEnvVars", []) if ceiling is None or name in ceiling
    ]

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return env.get(name, "") if name in allowed else ""

    headers = fields.get("headers", {}).items()
    return {
        name: re.sub(r"[\r\n\0]", "", re.sub(r"\$\{(\w+)\}|\$([A-Z_]\w*)", value, text))
        for name, text in headers
    }


def _mcp_call(
    hook: Hook, payload: dict[str, Any], env: dict[str, str], cwd: Path, settings: Settings
) -> Job | Result:
    name = hook.fields["server"]
    server = settings.extra["servers"].get(name)
    if not isinstance(server, dict):
        return Result("could not start", None, detail=f".mcp.json has no server {name!r}.")
    if not isinstance(server.get("command"), str):
        return Result(
            "withheld",
            None,
            detail=f"The workbench calls only stdio servers, and {name!r} is none.",
        )

    def expanded(word: object) -> str:
        return re.sub(
            r"\$\{(\w+)(?::-([^}]*))?\}", lambda found: env.get(found[1], found[2] or ""), str(word)
        )

    args, own = server.get("args"), server.get("env")
    argv = [
        expanded(word) for word in (server["command"], *(args if isinstance(args, list) else ()))
    ]
    variables = env | {
        key: expanded(value) for key, value in (own if isinstance(own, dict) else {}).items()
    }
    arguments = compact_json(_substituted(hook.fields.get("input", {}), payload))
    return McpCall(argv, hook.fields["tool"], arguments, cwd, variables, hook.timeout)


def _substituted(value: Any, payload: dict[str, Any]) -> Any:
    """Fill `${a.b}` from the payload, in every string."""

    def lookup(found: re.Match[str]) -> str:
        item: Any = payload
        for key in found[1].split("."):
            members = (
                dict(enumerate(item))
                if isinstance(item, list)
                else item
                if isinstance(item, dict)
                else {}
            )
            item = members.get(int(key) if isinstance(item, list) and key.isdecimal() else key)
        return "" if item is None else item if isinstance(item, str) else compact_json(item)

    if isinstance(value, dict):
        return {key: _substituted(item, payload) for key, item in value.items()}
    if isinstance(value, list):
        return [_substituted(item, payload) for item in value]
    return re.sub(r"\$\{([\w.]+)\}", lookup, value) if isinstance(value, str) else value
