"""Hooks that read something from their payload that is not there."""

import re
from collections.abc import Iterator

from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity
from workbench.findings.codes import GUARD, Code, Files, project
from workbench.findings.edits import Change, corrected, offer, with_command
from workbench.findings.hook_context import HookContext
from workbench.findings.payloads import Payload
from workbench.findings.rules import for_command
from workbench.findings.tools import seen_names
from workbench.findings.wording import quote
from workbench.formats.shell import parse, text_of
from workbench.reading.absence import handling_of_field
from workbench.reading.facts import FieldPath, FieldRead, Spot

_CURSOR_GUARD = (
    """grep -q -e --force || exit 0; echo '{"permission": "deny", "user_message": "No"}'"""
)


def _on_cursor(command: str) -> Files:
    hooks = {"beforeShellExecution": [{"command": command}]}
    return {".cursor/hooks.json": {"version": 1, "hooks": hooks}}


NO_SUCH_FIELD = Code(
    "no-such-field",
    "error",
    meaning="The hook reads a field that its payload does not have, or reads stdin twice.",
    example=project(f"jq -r .command | {GUARD}"),
    fix=project(f"jq -r .tool_input.command | {GUARD}"),
)
PAYLOAD_NOT_RECEIVED = Code(
    "payload-not-received",
    "warning",
    meaning=(
        "Cursor may append the payload to the command line as a here-document, which only "
        "the line's last command gets."
    ),
    runtime="cursor",
    example=_on_cursor(_CURSOR_GUARD),
    fix=_on_cursor(f"{{ {_CURSOR_GUARD}; }}"),
)

# "Or else" between two fields, in jq, Python or JavaScript.
_OR = r"[^;]{0,80}(?://|\bor\b|\belse\b|\|\||\?\?|, *\w+\.get\()[^;]{0,80}"
# A filter with no file, a script, or an interpreter.
_MAY_READ_STDIN = (
    r"(?:^|[;&|(]|\$\()\s*(?:\w+=\S* )*"
    r"(?:cat\s*(?:$|[-|)>;&])|(?:jq|grep|tee|read|python[\d.]*|node|bun|npx|uvx?|bash|sh)\s"
    r"|[^\s;&|=]*/)"
)


@for_command
def payload_goes_to_last_command(context: HookContext) -> Iterator[Finding]:
    if not context.runtime.payload_as_heredoc:
        return
    line = context.hook.action.strip()
    if not re.search(_MAY_READ_STDIN, _before_last_command(line)):
        return
    message = (
        f"{context.title} may append the payload to this line as a here-document. Then only the "
        "last command gets it, and the one that reads it here gets nothing."
    )
    end = "\n}" if "#" in line or line.endswith("&") else "; }"
    grouped = with_command(context, f"{{ {line.rstrip(';')}{end}")
    fix = offer("Put the line in braces, so that all of it gets the payload:", grouped)
    yield context.finding(PAYLOAD_NOT_RECEIVED, message, fix)


def _before_last_command(line: str) -> str:
    """The commands of a line that a redirect at its end does not reach."""
    node = parse(line)
    earlier = []
    while node.type in ("program", "list", "pipeline", "redirected_statement"):
        parts = [
            child
            for child in node.named_children
            if child.type != "comment" and not child.type.endswith("_redirect")
        ]
        if not parts:
            break
        earlier += parts[:-1]
        node = parts[-1]
    return "; ".join(map(text_of, earlier))


@for_command
def stdin_read_twice(context: HookContext) -> Iterator[Finding]:
    if spots := context.facts.stdin_rereads:
        message = (
            "It reads stdin a second time and finds nothing: "
            "the first reader took the whole payload."
        )
        fix = "Read it once, and pass copies on:\ninput=$(cat); printf '%s' \"$input\" | jq ..."
        yield context.finding(NO_SUCH_FIELD, message, fix, spots[0])


@for_command
def missing_field(context: HookContext) -> Iterator[Finding]:
    reads = context.facts.reads
    if not reads:
        return
    payload = Payload(context)
    if not payload.example:
        return
    seen = set()
    for read in reads:
        index = payload.first_missing(read.path)
        if index is None:
            continue
        wrong = read.path[: index + 1]
        if wrong in seen:
            continue
        seen.add(wrong)
        # The longest path through the wrong key shows best what was meant.
        through = [other.path for other in reads if other.path[: index + 1] == wrong]
        read = read._replace(path=max(through, key=len))
        meant = payload.meant(read.path, index)
        if not _is_a_fallback(context, payload, read, index, meant):
            yield _no_such_field(context, payload, read, index, meant)


def _is_a_fallback(
    context: HookContext, payload: Payload, read: FieldRead, index: int, meant: FieldPath | None
) -> bool:
    """Whether it also reads the right field, or this one is for another event or tool."""
    key = read.path[index]
    good = [other for other in context.facts.reads if payload.first_missing(other.path) is None]
    as_deep = [other for other in good if len(other.path) > index]
    for other in as_deep:
        if other.spot == read.spot and _are_alternatives(key, other.path[index], read.spot.line):
            return True
    if meant and any(other.path[: len(meant)] == meant for other in good):
        return True

    if read.path[:index] == payload.input:
        tools = context.runtime.tools.values()
        of_a_tool = any(key in (*tool.example, *tool.optional) for tool in tools)
        reads_tool_name = any(other.path == (context.event.subject,) for other in good)
        if (reads_tool_name or context.serves_several_events) and (of_a_tool or not meant):
            return True
        names_in_matcher = re.findall(r"\w+", str(context.hook.matcher))
        names_unknown_tools = len(names_in_matcher) > len(payload.tools)
        return names_unknown_tools and not meant and bool(as_deep)

    events = context.runtime.events.values()
    of_an_event = any(key in (*event.example, *event.optional) for event in events)
    return context.serves_several_events and (of_an_event or not meant)


def _are_alternatives(one: str, other: str, line: str) -> bool:
    return bool(re.search(rf"\b(?:{one}\b{_OR}\b{other}|{other}\b{_OR}\b{one})\b", line))


def _no_such_field(
    context: HookContext, payload: Payload, read: FieldRead, index: int, meant: FieldPath | None
) -> Finding:
    parent = read.path[:index]
    wrong = quote(".".join(read.path[: index + 1]))
    if parent and parent == payload.input:
        holder = f"the input of {' or '.join(seen_names(payload.tools))}"
    else:
        holder = f"{context.title}'s {context.event.name} payload"
    message = f"It reads {wrong}, which {holder} does not have, so it gets nothing."

    severity = _severity(context, read, index, meant)
    if meant is None:
        fix: Fix = "Fire the event, and look at its stdin."
        if fields := _fields_in(payload, parent):
            fix = f"What it has: {', '.join(dict.fromkeys(fields))}."
        return context.finding(NO_SUCH_FIELD, message, fix, read.spot, severity)

    keys_after = len(read.path) - index - 1
    keys = meant[index : len(meant) - keys_after]
    right = quote(".".join(meant[: index + len(keys)] or meant))
    change = _with_keys(context, read.spot, read.path[index], keys)
    fix = offer(f"Read {right}:", change)
    return context.finding(NO_SUCH_FIELD, message, fix, read.spot, severity)


def _severity(
    context: HookContext, read: FieldRead, index: int, meant: FieldPath | None
) -> Severity:
    """By what becomes of the absent value."""
    handling = handling_of_field(read, read.path[index])
    if meant is None:
        return "note" if handling == "tested" else "warning"
    # A guard does not help a hook that then never sees what the event is about.
    is_blind = meant[0] in context.event.example and handling != "logged"
    return "error" if handling == "used" or is_blind else "warning"


def _fields_in(payload: Payload, parent: FieldPath) -> list[str]:
    fields = [".".join(path) for path in payload.paths if path and path[:-1] == parent]
    if fields or len(parent) != 1:
        return fields
    example = payload.example.get(parent[0])
    if isinstance(example, dict):
        return [f"{parent[0]}.{key}" for key in example]
    if isinstance(example, str):
        return [f"{parent[0]} (a text)"]
    return []


def _with_keys(context: HookContext, spot: Spot, wrong: str, keys: FieldPath) -> Change | None:
    """The line with `keys` in place of a wrong key, in the same notation; None if unsure."""
    if subscript := re.search(rf"""\[(["']){wrong}\1\]""", spot.line):
        subscripts = [subscript[0].replace(wrong, key) for key in keys]
        return corrected(context, spot, subscript[0], "".join(subscripts))
    argument = re.search(rf"""(?<=\.get\()(["']){wrong}\1""", spot.line)
    if argument and keys:
        arguments = [argument[0].replace(wrong, key) for key in keys]
        return corrected(context, spot, argument[0], ", {}).get(".join(arguments))
    if dotted := re.search(rf"[\w.]*\.{wrong}\b", spot.line):
        right = dotted[0].removesuffix(f".{wrong}") + "".join(f".{key}" for key in keys)
        return corrected(context, spot, dotted[0], right)
    return None
