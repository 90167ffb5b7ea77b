"""Hooks that get the right input, and take it for something that it is not."""

import re
from collections.abc import Iterator

from workbench.engine.findings import Finding, Severity
from workbench.engine.stages import HookRun
from workbench.engine.steps import bash, prompt
from workbench.engine.trace import Trace
from workbench.findings.codes import GUARD, Code, Files, project, with_script
from workbench.findings.edits import offer, with_fields
from workbench.findings.endings import may_block
from workbench.findings.hook_context import HookContext
from workbench.findings.payloads import Payload
from workbench.findings.rules import for_command, for_run
from workbench.findings.tools import seen_names
from workbench.findings.wording import quote, reading_line
from workbench.reading.facts import FieldPath, Spot

_READS_COMMAND = f"jq -r .tool_input.command | {GUARD}"
_FINDS_FOLDER = r"folder=$(jq -r .tool_input.command | sed -n 's/^cd \([^ ]*\) &&.*/\1/p')"
_ON_A_TOPIC = "{} branch --show-current | grep -q topic && exit 0\necho 'Use a topic' >&2; exit 2"


def _reads_transcript(line: str) -> Files:
    script = ".claude/hooks/gate.py"
    code = f'import json, sys\nfile = open(json.load(sys.stdin)["transcript_path"])\n{line}\n'
    return {**project(f'python3 "$CLAUDE_PROJECT_DIR"/{script}', "Stop", None), script: code}


JSON_CUT_BY_PATTERN = Code(
    "json-cut-by-pattern",
    "warning",
    meaning="The hook takes a field out of the JSON with a pattern, which misses some of it.",
    example=with_script("#!/bin/sh", f"""grep -o '"command":"[^"]*"' | {GUARD}"""),
    fix=with_script("#!/bin/sh", _READS_COMMAND),
)
VALUE_PARSED_TWICE = Code(
    "value-parsed-twice",
    "error",
    meaning="The hook parses the tool's input as JSON text, though it is already an object.",
    example=project(f"jq -r '.tool_input | fromjson | .command' | {GUARD}"),
    fix=project(_READS_COMMAND),
)
TRANSCRIPT_MISREAD = Code(
    "transcript-misread",
    "error",
    meaning=(
        "The hook expects another form than the transcript has. It is JSON Lines: one object "
        "on each line."
    ),
    example=_reads_transcript("entries = json.load(file)"),
    fix=_reads_transcript("entries = [json.loads(line) for line in file]"),
)
PATCH_READ_AS_COMMAND = Code(
    "patch-read-as-command",
    "warning",
    meaning=(
        "A guard for shell commands also runs for Codex's `apply_patch`, whose `command` is "
        "a patch."
    ),
    runtime="codex",
    example=project(_READS_COMMAND, matcher=None, file=".codex/hooks.json"),
    fix=project(_READS_COMMAND, file=".codex/hooks.json"),
)
WRONG_FOLDER = Code(
    "wrong-folder",
    "warning",
    meaning=(
        "The command changes folder, as into a worktree, and the hook asks git about the "
        "folder that the session is still in."
    ),
    found_by="run",
    steps=(prompt("Commit it"), bash("cd topic && git commit").given(answer="allow")),
    example=with_script("#!/bin/sh", _ON_A_TOPIC.format("git")),
    fix=with_script(
        "#!/bin/sh", f"{_FINDS_FOLDER}\n" + _ON_A_TOPIC.format('git -C "${folder:-.}"')
    ),
)

_FREE_TEXT = r"(command|prompt|content|new_string|old_string|last_assistant_message)"
# `"command":"[^"]*"` for grep, sed or a regular expression; or `"command"` and then `cut -d'"'`.
_CUT_AT_A_QUOTE = (
    rf"""(?m)^(?!\s*(?:#|//)).*?"{_FREE_TEXT}\\?"[^\n]{{0,60}}?"""
    r"""(?:\[\^\\?"\]\\?[*+]|(?:cut -d|awk -F) ?(?:'"'|\\"))"""
)
_SPACE_AFTER_COLON = r"""(?m)^(?!\s*#).*?\b(?:grep|sed)\b[^|;&>\n]*?"(\w+)\\?": \\?\""""
# Both patterns need one of these. They are slow to compile, and most hooks have none.
_SIGNS_OF_A_CUT = ("[^", "cut -d", "awk -F", '": ')
_PARSES_JSON = r"\bjq\b|json\.load|JSON\.parse"
_TESTS_THE_TYPE = r"isinstance\(|\btypeof\b|\btype\b\s*(?:==|\()|TypeError"

_READS_A_TURN = r"""(?m)^(?!\s*(?:#|//)).*?(?:\.|\[["']|\.get\(["'])(role|messages)\b"""
_LOOKS_FOR_HUMAN = r"""(?m)^(?!\s*(?:#|//)).*?\b(?:type|role)\b\W{1,8}(human)\b"""
_ONE_BY_ONE = {
    "python": "entries = [json.loads(line) for line in open(path) if line.strip()]",
    "node": 'const entries = fs.readFileSync(path, "utf8").split("\\n").filter(Boolean)'
    ".map((line) => JSON.parse(line))",
}

_ENTERS_A_FOLDER = r"(?:^|[;&(]\s*)cd\s+([^\s;&]+)\s*(?:&&|;)|\bgit -C (\S+)"
_ASKS_GIT = r"\bgit\W{1,4}(?:branch|symbolic-ref|status|diff|rev-parse\W{1,4}abbrev-ref)\b"
_KNOWS_OF_FOLDERS = r"""-C\b|(?i:worktree)|\bcd(?:\\s|\[| \[| \+| \\|\\b| ?["']\)?:)"""


@for_command
def json_cut_by_pattern(context: HookContext) -> Iterator[Finding]:
    payload_text = context.job.stdin if context.job else ""
    for piece in context.facts.pieces:
        if not any(sign in piece.text for sign in _SIGNS_OF_A_CUT):
            continue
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
        yield context.finding(JSON_CUT_BY_PATTERN, problem, fix, spot, severity)


@for_command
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
            yield context.finding(VALUE_PARSED_TWICE, message, fix, spot)


@for_command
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
            yield context.finding(TRANSCRIPT_MISREAD, message, fix, spot)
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
        yield context.finding(TRANSCRIPT_MISREAD, message, fix, spot, "warning")


def _is_transcript(path: FieldPath) -> bool:
    return len(path) == 1 and path[0].endswith("transcript_path")


@for_command
def patch_read_as_command(context: HookContext) -> Iterator[Finding]:
    """A tool that edits files has a `command` too, which holds a patch."""
    facts = context.facts
    reads = [read for read in facts.reads if read.path[-1] == "command"]
    if not reads or not context.event.on_tools or not context.event.prevents:
        return
    tools = context.tools
    shells = seen_names(tool for tool in tools if tool.action == "bash")
    patchers = seen_names(
        tool
        for tool in tools
        if tool.action == "edit" and "Patch" in str(tool.example.get("command"))
    )
    if not shells or not patchers:
        return
    tells_them_apart = re.search(rf"{context.event.subject}|(?i:patch)|\*\*\*", facts.text)
    if not tells_them_apart and may_block(context):
        message = (
            f"It takes `command` for a shell command without looking at the tool. It also runs "
            f"for {patchers[0]}, whose `command` is a patch, so it may refuse a plain edit."
        )
        fix = offer("Run it for shell commands only:", with_fields(context, {"matcher": shells[0]}))
        yield context.finding(PATCH_READ_AS_COMMAND, message, fix, reads[0].spot)


@for_run
def asked_git_in_old_folder(context: HookContext, run: HookRun, trace: Trace) -> Iterator[Finding]:
    """It takes the session's folder for the one in which the command works."""
    if context.event.moment != "before_tool" or run.answer.failure or "git" not in trace.subject:
        return
    if "git" not in context.facts.text:
        return
    moved = re.search(_ENTERS_A_FOLDER, trace.subject)
    if not moved or (moved[1] or moved[2]) == ".":
        return
    for piece in context.facts.pieces:
        asks = re.search(_ASKS_GIT, piece.text)
        if asks and not re.search(_KNOWS_OF_FOLDERS, piece.text):
            folder = moved[1] or moved[2]
            message = (
                f"The command works in {quote(folder)}, but the hook runs before it, and asks git "
                "about the folder that the session is still in. A worktree has its own branch."
            )
            fix = "Take the folder from the command's `cd` or `-C`, and ask with `git -C FOLDER`."
            severity: Severity = "warning" if run.answer.decision in ("block", "ask") else "note"
            spot = Spot.at(piece, asks.start())
            yield context.finding(WRONG_FOLDER, message, fix, spot, severity)
            return
