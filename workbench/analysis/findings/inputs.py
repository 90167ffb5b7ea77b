"""Hooks that read event data from a place that has none: a variable, an argument, or a field."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench import runtimes
from workbench.analysis.findings.facts import Read, Spot, Use
from workbench.analysis.findings.hook_context import HookContext, corrected, quote
from workbench.engine.findings import Finding

if TYPE_CHECKING:
    from workbench.analysis.findings.payloads import FieldPath, Payload

_EVENT_DATA = (
    r"TOOL(?:_(?:CALL|USE))?_(?:INPUT|ARGS|ARGUMENTS|PARAMS|OUTPUT|RESULT|RESPONSE)(?:_\w+)?"
    r"|TOOL_(?:NAME|COMMAND|FILE_PATH|SUCCESS|EXIT_CODE|USE_ID)|HOOK_(?:EVENT|INPUT|PAYLOAD|TOOL|ARGS|DATA)(?:_\w+)?"
    r"|FILE_PATHS?|(?:CHANGED|EDITED|MODIFIED)_FILES?|USER_PROMPT|STDIN_JSON|TRANSCRIPT_PATH|STOP_HOOK_ACTIVE"
    r"|COMMAND|PROMPT|ARGUMENTS|SESSION_ID"
)
_ALSO_AFTER_A_VENDOR = (
    r"TOOL|FILES?|FILE_?NAME|BASH_COMMAND|INPUT|OUTPUT|RESULT|MESSAGE|NOTIFICATION|EVENT(?:_TYPE|_NAME)?|CWD"
    r"|WORKING_DIR(?:ECTORY)?|(?:PROJECT|WORKSPACE)(?:_DIR|_ROOT|_PATH)?|PLUGIN_(?:ROOT|DATA|DIR)|ENV_FILE"
)
_ALSO_INLINE = r"FILES?|FILE_?NAME|FILEPATH|TOOL|INPUT|CMD"
_OR = r"[^;]{0,80}(?://|\bor\b|\belse\b|\|\||\?\?|, *\w+\.get\()[^;]{0,80}"


def of_inputs(subject: HookContext, single_file: bool) -> Iterator[Finding]:
    facts = subject.facts
    unset = [use for use in facts.uses if _is_unset(subject, use, single_file)]
    if unset:
        yield _unset(subject, unset)
    if template := re.search(
        r"\{\{\s*(tool[\w.]*|file_?path|command|prompt)\s*\}\}", subject.hook.action
    ):
        message = f"{subject.title} fills in no templates, so {quote(template[0])} stays as it is written."
        yield subject.finding(
            "unset-variable", "error", message, _from_stdin(subject, template[1], None)
        )
    for spot in facts.drained[:1]:
        message = "It reads stdin a second time and finds nothing: the first reader took the whole payload."
        fix = "Read it once, and pass copies on:\ninput=$(cat); printf '%s' \"$input\" | jq ..."
        yield subject.finding("no-such-field", "error", message, fix, spot)
    if facts.reads:
        from workbench.analysis.findings.matchers import of_name_tests

        yield from _fields(subject)
        yield from of_name_tests(subject) if subject.event.on_tools else ()


def _is_unset(subject: HookContext, use: Use, single_file: bool) -> bool:
    facts, name = subject.facts, use.name
    if name == "1":
        return (
            not (facts.reads_stdin or facts.opaque or subject.serves_several) and use.spot.piece.fed
        )
    if (
        not subject.job
        or name in subject.job.env
        or name in facts.assigned
        or (single_file and "PLUGIN_" in name)
    ):
        return False
    vendor, _, rest = name.replace("_CODE_", "_", 1).partition("_")
    if any(runtime.upper().partition("-")[0] == vendor for runtime in runtimes.NAMES):
        data, place = re.fullmatch(_EVENT_DATA, rest), re.fullmatch(_ALSO_AFTER_A_VENDOR, rest)
    else:
        data, place = None if facts.opaque else re.fullmatch(_EVENT_DATA, name, re.IGNORECASE), None
        if use.spot.piece.path is None and not (facts.reads_stdin or facts.opaque):
            data = data or re.fullmatch(_ALSO_INLINE, name, re.IGNORECASE)
    guarded = any(other.guarded for other in facts.uses if other.name == name)
    if not guarded:
        return bool(data or place)
    about_the_call = re.search("TOOL|FILE_PATH|COMMAND|PROMPT", name)
    return bool(data and about_the_call) and not facts.reads_stdin


def _unset(subject: HookContext, uses: list[Use]) -> Finding:
    first, names = uses[0], list(dict.fromkeys(use.name for use in uses))
    shown = " or ".join(quote(name) for name in names[:4])
    if first.name == "1":
        message = f"It takes {quote(first.source)} for the event's data, but {subject.title} passes no arguments."
    elif meaning := subject.runtime.variables.get(first.name):
        message = f"{quote(first.name)} is empty in this hook. It is {meaning}."
    else:
        message = f"{subject.title} sets no variable {shown}, so the hook reads nothing there."
    if re.search("PROJECT|WORKSPACE|PLUGIN|WORKING_DIR", first.name):
        anchor = subject.runtime.project_anchor.strip('"')
        in_shell = first.spot.piece.language in ("sh", "bash")
        line = (
            corrected(first.spot, first.source, anchor).replace('"."/', "./")
            if in_shell
            else anchor
        )
        fix = f"Start from the project's folder:\n{line}"
    elif first.name in subject.runtime.variables:
        fix = "Use it only where it is set."
    else:
        fix = _from_stdin(subject, first.name, first.spot)
    return subject.finding("unset-variable", "error", message, fix, first.spot)


def _from_stdin(subject: HookContext, name: str, spot: Spot | None) -> str:
    from workbench.analysis.findings.payloads import Payload

    payload, words = Payload(subject), re.split("[_.]", name.lower())
    guesses = (payload.meant(("".join(words[start:]),)) for start in range(len(words)))
    path = next(filter(None, guesses), None) or (payload.input or ()) + tuple(
        payload.input_keys[:1]
    )
    language = spot.piece.language if spot else "sh"
    forms = {
        "python": "value = json.load(sys.stdin)" + "".join(f'["{key}"]' for key in path),
        "node": 'const value = JSON.parse(require("fs").readFileSync(0, "utf8"))'
        + "".join(f".{key}" for key in path),
    }
    return "The event arrives as JSON on stdin:\n" + forms.get(
        language, f"value=$(jq -r .{'.'.join(path)})"
    )


def _fields(subject: HookContext) -> Iterator[Finding]:
    from workbench.analysis.findings.payloads import Payload

    payload, said = Payload(subject), set()
    if not payload.example:
        return
    for read in subject.facts.reads:
        place = payload.missing(read.path)
        if place is None or read.path[: place + 1] in said:
            continue
        said.add(read.path[: place + 1])
        deeper = [
            other.path
            for other in subject.facts.reads
            if other.path[: place + 1] == read.path[: place + 1]
        ]
        read = read._replace(path=max(deeper, key=len))
        meant = payload.meant(read.path, place)
        if not _is_a_fallback(subject, payload, read, place, meant):
            yield _no_field(subject, payload, read, place, meant)


def _is_a_fallback(
    subject: HookContext, payload: "Payload", read: Read, place: int, meant: "FieldPath | None"
) -> bool:
    """Whether it also reads the right field, or this one is for another event or tool that it serves."""
    good = [other for other in subject.facts.reads if payload.missing(other.path) is None]
    beside = [other for other in good if other.spot == read.spot and len(other.path) > place]
    if any(
        _are_alternatives(read.path[place], other.path[place], read.spot.line) for other in beside
    ):
        return True
    if meant and any(other.path[: len(meant)] == meant for other in good):
        return True
    key, runtime = read.path[place], subject.runtime
    if place == len(payload.input or ()) and read.path[:place] == payload.input:
        of_a_tool = any(key in (*tool.example, *tool.optional) for tool in runtime.tools.values())
        branches = (
            any(other.path == (subject.event.subject,) for other in good) or subject.serves_several
        )
        more_names = len(re.findall(r"\w+", str(subject.hook.matcher))) > len(payload.tools)
        return (branches and (of_a_tool or not meant)) or (
            more_names and not meant and any(len(other.path) > place for other in good)
        )
    of_an_event = any(key in (*event.example, *event.optional) for event in runtime.events.values())
    return subject.serves_several and (of_an_event or not meant)


def _are_alternatives(one: str, other: str, line: str) -> bool:
    return bool(re.search(rf"\b(?:{one}\b{_OR}\b{other}|{other}\b{_OR}\b{one})\b", line))


def _no_field(
    subject: HookContext, payload: "Payload", read: Read, place: int, meant: "FieldPath | None"
) -> Finding:
    wrong, after, spot = read.path[: place + 1], len(read.path) - place - 1, read.spot
    in_input = bool(payload.input) and read.path[:place] == payload.input
    tools = " or ".join(dict.fromkeys(tool.seen_as or tool.name for tool in payload.tools))
    holder = (
        f"the input of {tools}" if in_input else f"{subject.title}'s {subject.event.name} payload"
    )
    message = (
        f"It reads {quote('.'.join(wrong))}, which {holder} does not have, so it gets nothing."
    )
    if meant is None:
        there = [
            ".".join(path)
            for path in payload.paths
            if path[:place] == wrong[:place] and len(path) == place + 1
        ]
        if (
            place == 1
            and isinstance(result := payload.example.get(wrong[0]), dict | str)
            and not there
        ):
            there = (
                [f"{wrong[0]}.{key}" for key in result]
                if isinstance(result, dict)
                else [f"{wrong[0]} (a text)"]
            )
        fix = (
            f"What it has: {', '.join(dict.fromkeys(there))}."
            if there
            else "Fire the event, and look at its stdin."
        )
        return subject.finding("no-such-field", "warning", message, fix, spot)
    keys = meant[place : len(meant) - after]
    line = _respelled(spot, wrong[-1], keys)
    fix = f"Read {quote('.'.join(meant[: place + len(keys)] or meant))}" + (
        f":\n{line}" if line else "."
    )
    return subject.finding("no-such-field", "error", message, fix, spot)


def _respelled(spot: Spot, wrong: str, keys: "FieldPath") -> str:
    """The line with `keys` in place of a wrong one, in the way in which that one is written; empty if unsure."""
    if found := re.search(rf"""\[(["']){wrong}\1\]""", spot.line):
        return corrected(spot, found[0], "".join(found[0].replace(wrong, key) for key in keys))
    if (found := re.search(rf"""(?<=\.get\()(["']){wrong}\1""", spot.line)) and keys:
        return corrected(
            spot, found[0], ", {}).get(".join(found[0].replace(wrong, key) for key in keys)
        )
    return (
        corrected(spot, f".{wrong}", "".join(f".{key}" for key in keys))
        if f".{wrong}" in spot.line
        else ""
    )
