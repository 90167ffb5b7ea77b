"""Parts of messages and fixes that several rules share."""

import re
import shlex
from pathlib import Path
from typing import Any

from workbench.engine.edits import Fix
from workbench.engine.tables import INPUT, TEXT, Intent, Reply
from workbench.findings.edits import corrected, offer, setting
from workbench.findings.hook_context import HookContext
from workbench.limits import shortened
from workbench.reading.facts import UNKNOWN, FieldPath, Obstacle, Spot
from workbench.reading.reprinting import Expression, shell_quoted, written
from workbench.workspace.drafts import anchor_in

TO_BLOCK = "To block, answer with:"

_LONGEST_SAMPLE = 80
_JQ_VARIABLES = {"$text": '--arg text "$text"', "$new_input": '--argjson new_input "$new_input"'}


def quote(text: str, limit: int = 90) -> str:
    """A user's text in backticks, on one short line."""
    line = " ".join(text[: limit * 8].split()).replace("`", "'")
    return f"`{shortened(line, limit)}`"


def anchored(context: HookContext, path: Path) -> str:
    """A file of the hook's project or plugin, as a word that holds in any working folder."""
    anchor = anchor_in(context.runtime, context.loaded.setup.project)
    if context.hook.plugin_root and path.is_relative_to(context.root):
        anchor = plugin_anchor(context)
        name = str(path.relative_to(context.root))
    elif path.is_relative_to(context.loaded.setup.project):
        name = str(path.relative_to(context.loaded.setup.project))
    else:
        return context.label(path)
    if "args" in context.hook.fields:  # no shell: no quotes, and a variable only in braces
        return re.sub(r'"\$\{?(\w+)\}?"', r"${\1}", anchor) + f"/{name}"
    return f"{anchor}/{shlex.quote(name)}"


def plugin_anchor(context: HookContext) -> str:
    """The shell word for the folder of a hook's plugin."""
    if context.job and "CLAUDE_PLUGIN_ROOT" not in context.job.env:
        return '"${extensionPath}"'  # Gemini CLI's name for it
    return '"${CLAUDE_PLUGIN_ROOT}"'


def anchoring_fix(context: HookContext, obstacle: Obstacle) -> Fix:
    path = obstacle.copy or obstacle.path
    # `cd tools && ./guard.sh` fails at the `cd`.
    if obstacle.kind == "relative" and (
        cd := re.search(r"\bcd ([\w.][\w./-]*)", obstacle.spot.line)
    ):
        path = context.loaded.setup.project / cd[1]
        change = corrected(context, obstacle.spot, cd[0], f"cd {anchored(context, path)}")
    else:
        change = corrected(context, obstacle.spot, obstacle.word.source, anchored(context, path))
    return offer("Give its path from a fixed folder:", change)


def advice(
    context: HookContext, lead: str, intent: Intent, spot: Spot | None = None, text: str = ""
) -> str:
    """A fix: `lead` and an example of an answer, or another event if this one has none."""
    if context.hook.built_in:
        return "This hook is built into the runtime. To do more, use one of your own."
    if intent not in context.event.says:
        return use_another_event(context, intent)
    flag = context.loop_flag
    if context.would_loop:
        lead = f"{lead.removesuffix(':')} (but not once `{flag}` is set, or the turn never ends):"
    if context.missing_fields:
        lead = f"Add `{context.missing_fields}` to the handler. {lead}"
    return example(context, lead, context.event.says[intent], spot, text)


def example(context: HookContext, lead: str, reply: Reply, spot: Spot | None, text: str) -> str:
    if context.hook.type == "command" and not _is_literal(context, text):
        lead = f"{lead.removesuffix(':')}, with its own message in the variable `text`:"
    return f"{lead}\n{code_for(context, reply, spot, text)}"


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
    """An example in the hook's own language that gives this reply, with `text` as its reason.

    A text that is computed, or long, is not copied: the variable `text` stands for it.
    """
    words = text.strip() or "..."
    language = _language(context, spot)
    in_shell = language not in ("python", "node")
    is_literal = _is_literal(context, text)
    if context.hook.type != "command" and isinstance(reply.stdout, dict):
        return written(_filled(reply.stdout, words if _is_short(words) else TEXT, INPUT), "json")

    value = words if is_literal else Expression("$text" if in_shell else "text")
    if isinstance(reply.stdout, dict):
        new_input = Expression("$new_input" if in_shell else "new_input")
        return _print_json(language, written(_filled(reply.stdout, value, new_input), language))
    if in_shell:
        line = f"echo {shell_quoted(words)}" if is_literal else 'echo "$text"'
        return f"{line} >&2; exit {reply.exit_code}" if reply.stderr else line
    source = written(value, language)
    if not reply.stderr:
        return f"print({source})" if language == "python" else f"console.log({source})"
    if language == "python":
        return f"print({source}, file=sys.stderr); sys.exit({reply.exit_code})"
    return f"console.error({source}); process.exit({reply.exit_code})"


def _is_short(text: str) -> bool:
    return len(text) <= _LONGEST_SAMPLE and "\n" not in text and UNKNOWN not in text


def _is_literal(context: HookContext, text: str) -> bool:
    return _is_short(text.strip()) and text.strip() in context.facts.text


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


def _print_json(language: str, literal: str) -> str:
    if language == "python":
        return f"print(json.dumps({literal}))"
    if language == "node":
        return f"console.log(JSON.stringify({literal}))"
    options = [option for name, option in _JQ_VARIABLES.items() if f": {name}" in literal]
    program = " ".join(["jq -n", *options]) if options else "echo"
    return f"{program} {shell_quoted(literal)}"


def _filled(value: Any, text: object, new_input: object) -> Any:
    """A reply from an event table, with its placeholders filled in."""
    if isinstance(value, dict):
        return {key: _filled(item, text, new_input) for key, item in value.items()}
    if value == INPUT:
        return new_input
    return text if value == TEXT else value
