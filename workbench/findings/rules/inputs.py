"""Rules for hooks that read the right field, and take it for something that it is not."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding, Severity
from workbench.findings.hook_context import HookContext
from workbench.findings.rules.matchers import seen_names
from workbench.findings.rules.payloads import Payload
from workbench.findings.rules.static_exits import may_block
from workbench.findings.wording import quote, setting
from workbench.reading.facts import FieldPath, Spot

_FREE_TEXT = r"(command|prompt|content|new_string|old_string|last_assistant_message)"
# `"command":"[^"]*"` for grep, sed or a regular expression; or `"command"` and then `cut -d'"'`.
_CUT_AT_A_QUOTE = (
    rf"""(?m)^(?!\s*(?:#|//)).*?"{_FREE_TEXT}\\?"[^\n]{{0,60}}?"""
    r"""(?:\[\^\\?"\]\\?[*+]|(?:cut -d|awk -F) ?(?:'"'|\\"))"""
)
_SPACE_AFTER_COLON = r"""(?m)^(?!\s*#).*?\b(?:grep|sed)\b[^|;&>\n]*?"(\w+)\\?": \\?\""""
_PARSES_JSON = r"\bjq\b|json\.load|JSON\.parse"
_TESTS_THE_TYPE = r"isinstance\(|\btypeof\b|\btype\b\s*(?:==|\()|TypeError"

_READS_A_TURN = r"""(?m)^(?!\s*(?:#|//)).*?(?:\.|\[["']|\.get\(["'])(role|messages)\b"""
_LOOKS_FOR_HUMAN = r"""(?m)^(?!\s*(?:#|//)).*?\b(?:type|role)\b\W{1,8}(human)\b"""
_ONE_BY_ONE = {
    "python": "entries = [json.loads(line) for line in open(path) if line.strip()]",
    "node": 'const entries = fs.readFileSync(path, "utf8").split("\\n").filter(Boolean)'
    ".map((line) => JSON.parse(line))",
}


def json_cut_by_pattern(context: HookContext) -> Iterator[Finding]:
    payload_text = context.job.stdin if context.job else ""
    for piece in context.facts.pieces:
        if cut := re.search(_CUT_AT_A_QUOTE, piece.text):
            problem = (
                f"It cuts {quote(cut[1])} out of the JSON with a pattern that ends at the first "
                "quote, so it misses all that follows a quoted word."
            )
        elif (cut := re.search(_SPACE_AFTER_COLON, piece.text)) and f'"{cut[1]}":"' in payload_text:
            problem = (
                f"Its pattern for {quote(cut[1])} expects a space after the colon, and "
                f"{context.title} sends JSON without one, so it finds nothing."
            )
        else:
            continue
        path = next((path for path in Payload(context).paths if path[-1] == cut[1]), None)
        if path is None:
            continue
        # Beside a parser, the pattern is probably for machines that lack it.
        severity: Severity = "note" if re.search(_PARSES_JSON, piece.text) else "warning"
        fix = f"Parse the JSON:\n{reading_line(path, piece.language)}"
        spot = Spot.at(piece, cut.start(1))
        yield context.finding("json-cut-by-pattern", severity, problem, fix, spot)


def reading_line(path: FieldPath, language: str) -> str:
    """Code that reads one field of the payload."""
    if language == "python":
        keys = "".join(f'["{key}"]' for key in path)
        return f"value = json.load(sys.stdin){keys}"
    keys = "".join(f".{key}" for key in path)
    if language == "node":
        return f'const value = JSON.parse(require("fs").readFileSync(0, "utf8")){keys}'
    return f"value=$(jq -r {keys or '.'})"


def value_parsed_twice(context: HookContext) -> Iterator[Finding]:
    facts = context.facts
    if not facts.parsed_fields or re.search(_TESTS_THE_TYPE, facts.text):
        return
    payload = Payload(context)
    for path, spot in facts.parsed_fields:
        # A tool's result is text for some tools and an object for others.
        if not path or path == payload.input:
            name = quote(".".join(path)) if path else "the payload"
            message = f"It parses {name} as JSON text, but that is already an object, so it fails."
            fix = f"Use {name} as it is, without parsing it again."
            yield context.finding("value-parsed-twice", "error", message, fix, spot)


def transcript_misread(context: HookContext) -> Iterator[Finding]:
    facts = context.facts
    holder = context.runtime.transcript_turn_key
    reads = [read for read in facts.reads if _is_transcript(read.path)]
    if not holder or not reads:
        return
    for path, spot in facts.parsed_files:
        if _is_transcript(path):
            message = (
                "It parses the transcript as one JSON document, which fails: "
                "a transcript is JSON Lines, with one object on each line."
            )
            fix = f"Parse each line by itself:\n{_ONE_BY_ONE[spot.piece.language]}"
            yield context.finding("transcript-misread", "error", message, fix, spot)
            return

    piece = reads[0].spot.piece
    wrong = None
    if not re.search(rf"""(?<!error)(?<!err)(?<!\be)[."']{holder}\b""", facts.text):
        wrong = re.search(_READS_A_TURN, piece.text)
    if not wrong and not re.search(r"""["']user\\?["']""", piece.text):
        wrong = re.search(_LOOKS_FOR_HUMAN, piece.text)
    if wrong:
        message = (
            f"It looks for {quote(wrong[1])} in the transcript, and finds nothing. Each line is "
            f"one object, with the turn under `{holder}`, and the role is `user` or `assistant`."
        )
        fix = f"Read `{holder}.role` and `{holder}.content` of each line."
        spot = Spot.at(piece, wrong.start(1))
        yield context.finding("transcript-misread", "warning", message, fix, spot)


def _is_transcript(path: FieldPath) -> bool:
    return len(path) == 1 and path[0].endswith("transcript_path")


def patch_read_as_command(context: HookContext) -> Iterator[Finding]:
    """A tool that edits files has a `command` too, which holds a patch."""
    facts = context.facts
    reads = [read for read in facts.reads if read.path[-1] == "command"]
    if not reads or not context.event.on_tools or not context.event.prevents:
        return
    tools = Payload(context).tools
    shells = seen_names(tool for tool in tools if tool.action == "bash")
    patchers = seen_names(
        tool
        for tool in tools
        if tool.action == "edit" and "Patch" in str(tool.example.get("command"))
    )
    tells_them_apart = re.search(rf"{context.event.subject}|(?i:patch)|\*\*\*", facts.text)
    if shells and patchers and not tells_them_apart and may_block(context):
        message = (
            f"It takes `command` for a shell command without looking at the tool. It also runs "
            f"for {patchers[0]}, whose `command` is a patch, so it may refuse a plain edit."
        )
        fix = f"Run it for shell commands only:\n{setting('matcher', shells[0])}"
        yield context.finding("patch-read-as-command", "warning", message, fix, reads[0].spot)
