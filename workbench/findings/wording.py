"""Parts of messages and fixes that several rules share."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from workbench.engine.tables import INPUT, TEXT, Intent, Reply
from workbench.findings.hook_context import HookContext
from workbench.reading.facts import FieldPath, Obstacle, Spot
from workbench.workspace.drafts import anchor_in

TO_BLOCK = "To block, answer with:"

_LONG_PART = 100
_SHOWN_OF_LONG_PART = 60
_LONGEST_SAMPLE = 80


def quote(text: str, limit: int = 90) -> str:
    """A user's text in backticks, on one short line."""
    line = " ".join(text[: limit * 8].split()).replace("`", "'")
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    return f"`{line}`"


def setting(key: str, value: Any) -> str:
    """A handler's field as it stands in settings. `origins` rewords it for Python and cells."""
    return f'"{key}": {json.dumps(value, ensure_ascii=False)}'


def change_to(key: str, value: Any) -> str:
    """A fix that gives a field another value."""
    return f"Change it to:\n{setting(key, value)}"


def command_setting(context: HookContext, command: str) -> str:
    """The field that holds the hook's command, with a new one."""
    hook = context.hook
    key = next((key for key, value in hook.fields.items() if value is hook.action), "command")
    if hook.source.path.suffix == ".toml":
        return setting(key, command).replace(f'"{key}":', f"{key} =", 1)
    return setting(key, command)


def corrected(context: HookContext, spot: Spot, old: str, new: str) -> str:
    """The hook's command, or a script's line, with `old` replaced. A long line is shortened."""
    arguments = context.hook.fields.get("args")
    if old and spot.piece.path is None:
        if old in context.hook.action:
            return command_setting(context, context.hook.action.replace(old, new))
        if isinstance(arguments, list) and old in arguments:
            return setting("args", [new if word == old else word for word in arguments])
    if not old or old not in spot.line:
        return new
    before, _, after = spot.line.rpartition(old)
    if len(before) >= _LONG_PART:
        before = "…" + before[-_SHOWN_OF_LONG_PART:]
    if len(after) >= _LONG_PART:
        after = after[:_SHOWN_OF_LONG_PART] + "…"
    return before + new + after


def anchored(context: HookContext, path: Path) -> str:
    """A file of the hook's project or plugin, as a word that holds in any working folder."""
    anchor = anchor_in(context.runtime, context.loaded.setup.project)
    if context.hook.plugin_root and path.is_relative_to(context.root):
        anchor = '"${CLAUDE_PLUGIN_ROOT}"'
        if context.job and "CLAUDE_PLUGIN_ROOT" not in context.job.env:
            anchor = '"${extensionPath}"'  # Gemini CLI's name for it
        name = str(path.relative_to(context.root))
    elif path.is_relative_to(context.loaded.setup.project):
        name = str(path.relative_to(context.loaded.setup.project))
    else:
        return context.label(path)
    if "args" in context.hook.fields:  # no shell: no quotes, and a variable only in braces
        return re.sub(r'"\$\{?(\w+)\}?"', r"${\1}", anchor) + f"/{name}"
    return f"{anchor}/{shlex.quote(name)}"


def anchoring_fix(context: HookContext, obstacle: Obstacle) -> str:
    path = obstacle.copy or obstacle.path
    # `cd tools && ./guard.sh` fails at the `cd`.
    if obstacle.kind == "relative" and (
        cd := re.search(r"\bcd ([\w.][\w./-]*)", obstacle.spot.line)
    ):
        path = context.loaded.setup.project / cd[1]
        line = corrected(context, obstacle.spot, cd[0], f"cd {anchored(context, path)}")
    else:
        line = corrected(context, obstacle.spot, obstacle.word.source, anchored(context, path))
    return f"Give its path from a fixed folder:\n{line}"


def advice(
    context: HookContext, lead: str, intent: Intent, spot: Spot | None = None, text: str = ""
) -> str:
    """A fix: `lead` and an answer that works, or another event if this one has no such answer."""
    if context.hook.built_in:
        return "This hook is built into the runtime. To do more, use one of your own."
    if intent not in context.event.says:
        return use_another_event(context, intent)
    flag = context.loop_flag
    if context.can_block_stops and flag in context.event.example and flag not in context.facts.text:
        lead = f"{lead.removesuffix(':')} (but not once `{flag}` is set, or the turn never ends):"
    if context.missing_fields:
        lead = f"Add `{context.missing_fields}` to the handler. {lead}"
    return f"{lead}\n{code_for(context, context.event.says[intent], spot, text)}"


def use_another_event(context: HookContext, intent: Intent) -> str:
    """A fix where this event cannot do what was meant."""
    if intent == "context":
        moments = ["after_tool", "prompt", "session_start"]
    else:
        moments = ["before_tool", "prompt"]
    events = {str(moment): event for moment, event in context.runtime.moments.items()}
    able = [
        events[moment].name
        for moment in moments
        if moment in events and intent in events[moment].says
        if events[moment] is not context.event
    ]
    if not able:
        return "Remove it."
    if context.event.on_tools or context.event.moment in ("after_tool", "tool_failure"):
        able = able[:1]
    return f"Do it in a hook on {' or '.join(able)}."


def fail_closed(context: HookContext, lead: str) -> str:
    """`lead`, and the handler's field that makes a failure block, if the runtime has one."""
    if not context.event.prevents:
        return lead
    for key, spec in context.runtime.handlers.get(context.hook.type, {}).items():
        applies = not spec.events or context.event.name in spec.events
        if "fail" in key.lower() and applies and key not in context.hook.fields:
            value = spec.choices[-1] if spec.choices else True
            return f"{lead} Then, to block whenever it fails, add:\n{setting(key, value)}"
    return lead


def code_for(context: HookContext, reply: Reply, spot: Spot | None, text: str) -> str:
    """Code in the hook's own language that gives this reply, with `text` as its reason."""
    words = " ".join(text.split())[:_LONGEST_SAMPLE] or "..."
    language = _language(context, spot)
    if isinstance(reply.stdout, dict):
        value = _filled(reply.stdout, words)
        if context.hook.type != "command":
            return json.dumps(value, ensure_ascii=False)
        return _print_json(language, value)

    literal = json.dumps(words, ensure_ascii=False)
    if reply.stderr:
        if language == "python":
            return f"print({literal}, file=sys.stderr); sys.exit({reply.exit_code})"
        if language == "node":
            return f"console.error({literal}); process.exit({reply.exit_code})"
        return f"echo {_shell_quoted(words)} >&2; exit {reply.exit_code}"
    if language == "python":
        return f"print({literal})"
    if language == "node":
        return f"console.log({literal})"
    return f"echo {_shell_quoted(words)}"


def reading_line(path: FieldPath, language: str) -> str:
    """Code that reads one field of the payload."""
    if language == "python":
        keys = "".join(f'["{key}"]' for key in path)
        return f"value = json.load(sys.stdin){keys}"
    keys = "".join(f".{key}" for key in path)
    if language == "node":
        return f'const value = JSON.parse(require("fs").readFileSync(0, "utf8")){keys}'
    return f"value=$(jq -r {keys or '.'})"


def _language(context: HookContext, spot: Spot | None) -> str:
    if spot:
        return spot.piece.language
    for piece in reversed(context.facts.pieces):
        if piece.gives_answer:
            return piece.language
    return ""


def _print_json(language: str, value: Any) -> str:
    if language == "python":
        return f"print(json.dumps({value!r}))"
    text = json.dumps(value, ensure_ascii=False)
    if language == "node":
        return f"console.log(JSON.stringify({text}))"
    return f"echo {_shell_quoted(text)}"


def _shell_quoted(text: str) -> str:
    # Unlike shlex.quote, it always quotes, so that the user can type more words into it.
    return "'" + text.replace("'", "'\\''") + "'"


def _filled(value: Any, text: str) -> Any:
    """A reply from an event table, with its placeholders filled in."""
    if isinstance(value, dict):
        return {key: _filled(item, text) for key, item in value.items()}
    if value == INPUT:
        return {"...": "..."}
    if value == TEXT:
        return text
    return value
