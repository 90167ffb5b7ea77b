"""Hooks that look for the event in a variable, an argument or a template."""

import os
import re
from collections.abc import Iterator

from workbench import runtimes
from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity
from workbench.findings.codes import GUARD, Code, project
from workbench.findings.edits import Change, corrected, offer, with_command, with_fields
from workbench.findings.hook_context import HookContext
from workbench.findings.payloads import Payload
from workbench.findings.rules import for_command, for_hook
from workbench.findings.wording import anchored, plugin_anchor, quote, reading_line
from workbench.reading.absence import GUARDED, handling_of_variable
from workbench.reading.facts import FieldPath, VariableUse
from workbench.workspace.drafts import anchor_in

UNSET_VARIABLE = Code(
    "unset-variable",
    "error",
    meaning=(
        "The hook looks for the event in a variable, an argument or a template that the "
        "runtime does not fill in; or an outer shell empties a variable that it sets itself."
    ),
    example=project(f'echo "$CLAUDE_TOOL_INPUT" | {GUARD}'),
    fix=project(),
)

# Names that can only mean the event's data.
_EVENT_DATA = (
    r"TOOL(?:_(?:CALL|USE))?_(?:INPUT|ARGS|ARGUMENTS|PARAMS|OUTPUT|RESULT|RESPONSE)(?:_\w+)?"
    r"|TOOL_(?:NAME|COMMAND|FILE_PATH|SUCCESS|EXIT_CODE|USE_ID)"
    r"|HOOK_(?:EVENT|INPUT|PAYLOAD|TOOL|ARGS|DATA)(?:_\w+)?"
    r"|FILE_PATHS?|(?:CHANGED|EDITED|MODIFIED)_FILES?|USER_PROMPT|STDIN_JSON|TRANSCRIPT_PATH"
    r"|STOP_HOOK_ACTIVE|COMMAND|PROMPT|ARGUMENTS|SESSION_ID"
)
# Vaguer names, which count only after a prefix such as CLAUDE_.
_AFTER_A_VENDOR = (
    r"TOOL|FILES?|FILE_?NAME|BASH_COMMAND|INPUT|OUTPUT|RESULT|MESSAGE|NOTIFICATION"
    r"|EVENT(?:_TYPE|_NAME)?|CWD|WORKING_DIR(?:ECTORY)?|(?:PROJECT|WORKSPACE)(?:_DIR|_ROOT|_PATH)?"
    r"|(?:PLUGIN|SKILL|AGENT|HOOKS?|EXTENSION)_(?:ROOT|DATA|DIR|PATH)|ENV_FILE"
)
# Vaguer names, which count only in a command line that never reads stdin.
_IN_A_COMMAND_LINE = r"FILES?|FILE_?NAME|FILEPATH|TOOL|INPUT|CMD"
_ABOUT_THE_CALL = (
    "TOOL_|FILE_PATH|COMMAND|PROMPT|HOOK_(?:INPUT|PAYLOAD|DATA)|(?:CHANG|EDIT|MODIFI)ED_FILE"
)
_A_FOLDER = "(?i)PROJECT|WORKSPACE|PLUGIN|WORKING_DIR|^extensionPath$"
_A_ROOT = r"(?:PLUGIN|EXTENSION|PROJECT|WORKSPACE)_?(?:ROOT|DIR|PATH|FOLDER)"
_ITS_OWN_FOLDER = "(?:SKILL|AGENT|HOOKS?|EXTENSION)_(?:ROOT|DIR|PATH)$"
_WHOLE_ARGUMENT = r'(?<=[^;&|(\s]) +"\$\{?%s\}?"(?![^\s;|&)])'
_EXPORTED = r"\bexport (\w+)="
# After `$1`: it is compared with a word, or a `case` on it begins with one.
_COMPARED_WITH_A_WORD = (
    r"""\}?"?\s*(?:[=!]=?=?\s*|(?:not )?in\s+[(\[{]?)["']?(-{0,2}[A-Za-z][\w-]*)["'\s|)]"""
)
_DEFAULT_WORD = r"\$\{1:?-[\w-]+\}"
_TEMPLATE = r"\{\{\s*(tool[\w.]*|file_?path|command|prompt)\s*\}\}"
_HEADER_VARIABLE = r"\$\{(\w+)\}|\$([A-Z_]\w*)"
_MAX_NAMES_SHOWN = 4


@for_command
def unset_variable(context: HookContext) -> Iterator[Finding]:
    unset = [use for use in context.facts.uses if _is_unset(context, use)]
    severities = {use: _severity(context, use) for use in unset}
    uses = [use for use in unset if severities[use]]
    if not uses:
        return
    first = next((use for use in uses if severities[use] == "error"), uses[0])
    if first.name == "1":
        message = (
            f"It takes {quote(first.source)} for the event's data, "
            f"but {context.title} passes no arguments."
        )
    elif meaning := context.runtime.variables.get(first.name):
        message = f"{quote(first.name)} is empty in this hook. It is {meaning}."
    else:
        names = list(dict.fromkeys(use.name for use in uses))
        shown = " or ".join(map(quote, names[:_MAX_NAMES_SHOWN]))
        message = f"{context.title} sets no variable {shown}, so the hook reads nothing there."
    yield context.finding(
        UNSET_VARIABLE, message, _fix(context, first), first.spot, severities[first]
    )


@for_command
def exported_by_another_hook(context: HookContext) -> Iterator[Finding]:
    """What a hook writes to CLAUDE_ENV_FILE reaches the agent's commands, and no hook."""
    facts = context.facts
    if not context.job or not facts.uses or facts.opaque or "ENV_FILE" in facts.text:
        return
    exporters = {
        name: other.hook.name
        for other in context.others
        if "CLAUDE_ENV_FILE" in other.facts.text
        for name in re.findall(_EXPORTED, other.facts.text)
    }
    for use in facts.uses:
        is_set = use.name in (*context.job.env, *facts.assigned, "PATH", "HOME")
        if use.name in exporters and not is_set:
            message = (
                f"{quote(use.name)} is empty in this hook. {exporters[use.name]} exports it "
                "through `CLAUDE_ENV_FILE`, which reaches the agent's Bash calls and no other hook."
            )
            fix = 'Set it under "env" in the settings, or write it to a file that this hook reads.'
            severity: Severity = "error" if handling_of_variable(use) == "used" else "warning"
            yield context.finding(UNSET_VARIABLE, message, fix, use.spot, severity)
            return


@for_command
def expanded_by_the_outer_shell(context: HookContext) -> Iterator[Finding]:
    for use in context.facts.expanded_early[:1]:
        message = (
            f'{quote(use.name)} is set inside a shell\'s `-c "..."`, but between double quotes '
            f"the outer shell fills in {quote(use.source)} first, while it is still empty."
        )
        fix = "Put that code in single quotes, or in a script of its own."
        yield context.finding(UNSET_VARIABLE, message, fix, use.spot)


@for_command
def unfilled_template(context: HookContext) -> Iterator[Finding]:
    command = context.hook.action
    if "{{" in command and (template := re.search(_TEMPLATE, command)):
        message = (
            f"{context.title} fills in no templates, "
            f"so {quote(template[0])} stays as it is written."
        )
        fix = _read_from_stdin(context, template[1], "sh")
        yield context.finding(UNSET_VARIABLE, message, fix)


@for_hook
def header_variable_not_allowed(context: HookContext) -> Iterator[Finding]:
    hook = context.hook
    headers = hook.fields.get("headers")
    allowed = hook.fields.get("allowedEnvVars", [])
    if "allowedEnvVars" not in context.runtime.handlers.get(hook.type, ()):
        return
    if not isinstance(headers, dict) or not isinstance(allowed, list):
        return
    used = [one or other for one, other in re.findall(_HEADER_VARIABLE, str(headers))]
    if missing := [name for name in dict.fromkeys(used) if name not in allowed]:
        message = (
            f"Its headers use {quote(missing[0])}, which is not filled in: "
            "an http hook gets only the variables that it lists."
        )
        change = with_fields(context, {"allowedEnvVars": [*allowed, *missing]})
        fix = offer("List it:", change, "List it in `allowedEnvVars`.")
        yield context.finding(UNSET_VARIABLE, message, fix, hook.where_of("headers"))


def _is_unset(context: HookContext, use: VariableUse) -> bool:
    """Whether the hook expects the runtime to set this, and it does not."""
    facts, name = context.facts, use.name
    has_other_input = facts.reads_stdin or facts.opaque
    if name == "1":
        if has_other_input or context.serves_several_events or _is_a_subcommand(context, use):
            return False
        return use.spot.piece.gets_payload
    if not context.job or name in context.job.env or name in facts.assigned:
        return False
    if context.single_file and "PLUGIN_" in name:
        return False  # the file may belong to a plugin

    vendor, _, rest = name.replace("_CODE_", "_", 1).partition("_")
    has_vendor = any(runtime.upper().partition("-")[0] == vendor for runtime in runtimes.NAMES)
    if has_vendor:
        is_event_data = bool(re.fullmatch(_EVENT_DATA, rest))
    else:
        pattern = _EVENT_DATA
        if use.spot.piece.path is None and not has_other_input:
            pattern += "|" + _IN_A_COMMAND_LINE
        is_event_data = not facts.opaque and bool(re.fullmatch(pattern, name, re.IGNORECASE))

    if has_vendor:
        return is_event_data or bool(re.fullmatch(_AFTER_A_VENDOR, rest))
    return is_event_data or _stands_for_its_root(context, use)


def _stands_for_its_root(context: HookContext, use: VariableUse) -> bool:
    """In the command line, it heads the path of a file in the hook's own project or plugin."""
    piece = use.spot.piece
    if piece.path or context.facts.opaque or not re.fullmatch(_A_ROOT, use.name, re.IGNORECASE):
        return False
    paths = re.findall(rf'{re.escape(use.source)}"?/([\w./-]+)', piece.text)
    return not context.single_file and any(os.path.isfile(context.root / path) for path in paths)


def _severity(context: HookContext, use: VariableUse) -> Severity | None:
    """By what becomes of the empty value. None where the hook is ready for that."""
    if use.name == "1":
        return "error"
    facts = context.facts
    handlings = {handling_of_variable(other) for other in facts.uses if other.name == use.name}
    if handlings.isdisjoint(GUARDED):
        return "error" if "used" in handlings else "warning"
    # A guard is harmless, unless the hook has no other way to see the call.
    is_blind = re.search(_ABOUT_THE_CALL, use.name) and not facts.reads_stdin
    return "error" if is_blind else None


def _is_a_subcommand(context: HookContext, use: VariableUse) -> bool:
    """The first argument is tested for a word, such as `install`, that is no tool's name."""
    text = use.spot.piece.text
    if re.search(_DEFAULT_WORD, text):
        return True
    holders = [re.escape(use.source)]
    if assigned := re.match(r"(?:const |let |local )?(\w+) ?=", use.spot.line):
        holders.append(rf"\b{assigned[1]}\b(?!=)(?! = (?:sys|process))")
    words = re.findall(f"(?:{'|'.join(holders)}){_COMPARED_WITH_A_WORD}", text)
    return bool(words) and not set(words) & set(context.runtime.tools)


def _fix(context: HookContext, use: VariableUse) -> Fix:
    language = use.spot.piece.language
    if re.search(_ITS_OWN_FOLDER, use.name) and language in ("sh", "bash"):
        folder = anchored(context, context.hook.source.path.parent)
        change = corrected(context, use.spot, use.source, folder)
        return offer("Give the folder's path instead:", change)
    if re.search(_A_FOLDER, use.name):
        lead, anchor = _folder_meant(context, use.name)
        in_shell = language in ("sh", "bash")
        change = corrected(context, use.spot, use.source, anchor) if in_shell else None
        return offer(lead, change, f"{lead}\n{anchor}")
    if use.name in context.runtime.variables:
        return "Use it only where it is set."
    advice = _read_from_stdin(context, use.name, language)
    return offer("The event arrives as JSON on stdin. Read it first:", _set_first(context), advice)


def _folder_meant(context: HookContext, name: str) -> tuple[str, str]:
    """The words that lead to the fix, and the folder as the shell would write it."""
    if context.hook.plugin_root and re.search("(?i)PLUGIN|EXTENSION", name):
        if name.endswith("_DATA") and context.job and "CLAUDE_PLUGIN_DATA" in context.job.env:
            return "Use the plugin's folder for data:", "${CLAUDE_PLUGIN_DATA}"
        return "Start from the plugin's folder:", plugin_anchor(context).strip('"')
    anchor = anchor_in(context.runtime, context.loaded.setup.project)
    return "Start from the project's folder:", anchor.strip('"')


def _set_first(context: HookContext) -> Change | None:
    """The command line, after it has read its one unset variable from the payload."""
    facts = context.facts
    # Other code may want stdin.
    if len(facts.pieces) != 1 or facts.reads_stdin or facts.opaque or facts.unread:
        return None
    names = {use.name for use in facts.uses if _is_unset(context, use)}
    if len(names) != 1 or "args" in context.hook.fields:
        return None
    (name,) = names
    path = _field_named(Payload(context), name)
    if path is None or not name.isidentifier():
        return None
    # The model writes the value. Inside a longer word it might be run, as in `awk "/$X/"`.
    arguments = re.findall(_WHOLE_ARGUMENT % name, facts.text)
    if len(arguments) != sum(use.name == name for use in facts.uses):
        return None
    reading = f"{name}=$(jq -r '.{'.'.join(path)} // empty')"
    return with_command(context, f"{reading}; {context.hook.action}")


def _read_from_stdin(context: HookContext, name: str, language: str) -> str:
    payload = Payload(context)
    path = _field_named(payload, name) or (*(payload.input or ()), *payload.input_keys[:1])
    return f"The event arrives as JSON on stdin:\n{reading_line(path, language)}"


def _field_named(payload: Payload, name: str) -> FieldPath | None:
    """The field that the longest tail of a name stands for."""
    words = re.split("[_.]", name.lower())
    for start in range(len(words)):
        if path := payload.meant(("".join(words[start:]),)):
            return path
    return None
