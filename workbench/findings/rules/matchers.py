"""Matchers that select nothing, or that the event ignores."""

import re
from collections.abc import Iterator

from workbench import runtimes
from workbench.engine.edits import Fix
from workbench.engine.findings import Finding, Severity, Where, matcher_never_matches
from workbench.errors import WorkbenchError, nearest
from workbench.findings.codes import Code, project
from workbench.findings.edits import (
    change_to,
    corrected,
    offer,
    pointer_of,
    remove_field,
    with_fields,
)
from workbench.findings.hook_context import HookContext
from workbench.findings.rules import for_command, for_hook
from workbench.findings.tools import (
    mcp_separator,
    missing_plugin_names,
    seen_names,
    selects,
    selects_mcp_tools,
)
from workbench.findings.wording import quote
from workbench.reading.facts import Spot

MATCHER_NEVER_MATCHES = Code(
    "matcher-never-matches",
    "error",
    meaning=(
        "The matcher can select no call at all: a name in the wrong case, another runtime's "
        "name, a permission rule, an expression, or a pattern that does not compile."
    ),
    example=project(matcher="bash"),
    fix=project(),
    loaders=matcher_never_matches,
)
MATCHER_IGNORED = Code(
    "matcher-ignored",
    "note",
    meaning="The event ignores matchers, so the hook runs every time.",
    example=project("true", "UserPromptSubmit", "deploy"),
    fix=project("true", "UserPromptSubmit", None),
)

_MATCH_ALL = ("*", ".*")
_ACTION_WORDS = {
    "bash": "bash|shell|command|terminal",
    "read": "read_?file",
    "write": "write_?file",
    "edit": "edit_?file",
}

# In a matcher
_NOT_TOOL_NAMES = r"(?<=\w)\(.*|&&.*|\(\?i\)|\btool\w* *=="
_TOOL_NAME = r"(?:^|[|,(\"'])[\s^*]*([A-Za-z]\w*)"
_NAME_WITH_RULE = r"\s*(\w+)(?:\([^()?]*\))?\s*"
_EXPRESSION_OR_PATH = r"==|&&|/|\*\.|[ :]\w"
_NARROWING = r"\w\((?!\*?\))|&&|/|\*\\?\.\w|\w(?::| +)[^\s|,]"
_RULE = r"\w+\(([^()]+)\)"
_NAME_AND_SUFFIX = r"\w+[: ] ?(?:\.\*\\|\*)\.(\w+)\$?"  # Edit:.*\.go, or Edit:*.go
_MCP_SERVER_AND_TOOL = r"(?i)mcp[_:]+([^\W_][a-z\d-]*)[_:]+(\w*(?:\.\*)?)"

# In a hook's code
_NAME_TEST = (
    r"""(?i)(?:tool|name)[^\n=;&|]{0,20} (?:[=!]{1,3} ["'](\w+)["']"""  # tool == "Bash"
    r"""|(?:not )?in [(\[{]((?:["']\w+["'],? ?)+)[)\]}]"""  # tool in ("Edit", "Write")
    r"""|in\s+((?:"?\w+"?\|?)+)\))"""  # case $tool in Edit|Write)
)
_QUOTED_WORD = r"""(?<=["'|\s(])(\w+)(?=["'|)])"""
_IGNORES_CASE = r"(?i)lower|upper|nocase"


@for_hook
def bad_matcher(context: HookContext) -> Iterator[Finding]:
    """The matcher, or a part of it, selects nothing; or the event ignores it."""
    matcher, event = context.hook.matcher, context.event
    if not isinstance(matcher, str) or not matcher:
        return
    try:
        if event.on_tools:
            yield from _tool_matcher(context, matcher)
        elif event.subjects and not selects(context, event.subjects):
            why = f"On {event.name} it is tested against one of: {', '.join(event.subjects)}."
            names = re.split(r"[|,]", matcher)
            guesses = [nearest(name, event.subjects, cutoff=0.5) or "" for name in names]
            fix: Fix = "Name one of those."
            if all(guesses):
                fix = _matcher_fix(context, "|".join(dict.fromkeys(guesses)))
            if matcher == ".*":
                fix = remove_field(context, "matcher", "Leave the matcher out.")
            yield _never_matches(context, why, fix)
        elif event.subject and (why := _why_invalid(context)):
            yield _never_matches(context, why, _matcher_fix(context, _glob_as_regex(matcher)))
        elif not event.subject and matcher not in _MATCH_ALL and selects(context, [matcher]):
            message = (
                f"{event.name} ignores matchers, so this hook runs every time, "
                f"whatever {quote(matcher)} says."
            )
            fix = remove_field(context, "matcher", "Remove the matcher.")
            yield context.finding(MATCHER_IGNORED, message, fix, _matcher_place(context))
    except WorkbenchError as error:
        yield _never_matches(context, str(error), "Simplify the pattern.", "warning")


@for_hook
def matcher_lacks_plugin_name(context: HookContext) -> Iterator[Finding]:
    for message, fix in missing_plugin_names(context, "matcher", context.hook.matcher):
        yield context.finding(MATCHER_NEVER_MATCHES, message, fix, _matcher_place(context))


@for_command
def wrong_tool_name_in_code(context: HookContext) -> Iterator[Finding]:
    """Its code looks for a tool under another name, and never under the one that it is sent."""
    facts = context.facts
    reads = [read for read in facts.reads if read.path == (context.event.subject,)]
    if not context.event.on_tools or not reads or "mcp" in facts.text.lower():
        return
    ignores_case = re.search(_IGNORES_CASE, facts.text)
    mentioned = set(re.findall(_QUOTED_WORD, facts.text))
    selected = seen_names(context.tools)
    piece = reads[0].spot.piece
    for test in re.finditer(_NAME_TEST, piece.text):
        names = re.findall(r"\w+", test[1] or test[2] or test[3])
        for name in names:
            tool = _tool_meant(context, name, loosely=False)
            if not tool or tool in mentioned or tool not in selected:
                continue
            if ignores_case and tool.lower() in map(str.lower, mentioned):
                continue
            spot = Spot.at(piece, test.end() - 1)
            message = (
                f"Its code looks for the tool {quote(name)}, "
                f"but {context.title} calls that one {quote(tool)}."
            )
            written = re.search(rf"\W?\b{name}\b\W?", spot.line)
            old = written[0] if written else name
            change = corrected(context, spot, old, old.replace(name, tool))
            fix = offer("Change it to:", change, f"Look for {quote(tool)}.")
            yield context.finding(MATCHER_NEVER_MATCHES, message, fix, spot, "warning")
            return


# Matchers on tools


def _tool_matcher(context: HookContext, matcher: str) -> Iterator[Finding]:
    if _lists_known_tools(context, matcher):
        return
    if selected := context.tools:
        missed = _tool_names(context) - set(seen_names(selected))
        yield from _dead_alternatives(context, matcher, missed)
        return

    selects_mcp = selects_mcp_tools(context, matcher)
    prefix = context.runtime.mcp_prefix
    if prefix and prefix[:3] in matcher:
        # Our samples cannot satisfy every lookaround, so such a pattern may well be right.
        has_special_group = "(?" in matcher.replace("(?:", "")
        if not selects_mcp and (not has_special_group or _why_invalid(context)):
            yield _bad_mcp_matcher(context, matcher, prefix)
        return

    meant = _tools_meant(context, matcher, loosely=not selects_mcp)
    if selects_mcp and not meant:
        return
    may_be_a_new_tool = not meant and re.fullmatch(r"[A-Z]\w+", matcher)
    severity: Severity = "error"
    if _is_registered_for(context, meant):
        severity = "note"
    elif selects_mcp or may_be_a_new_tool:
        severity = "warning"
    why, fix = _diagnosis(context, matcher, meant)
    yield _never_matches(context, why, fix, severity)


def _tool_names(context: HookContext) -> set[str]:
    return set(seen_names(context.runtime.tools.values()))


def _lists_known_tools(context: HookContext, matcher: str) -> bool:
    """The usual case, which needs no search."""
    tools = context.runtime.tools
    names = matcher.split("|")
    return all(name in tools for name in names) and selects(context, seen_names([tools[names[0]]]))


def _dead_alternatives(context: HookContext, matcher: str, missed: set[str]) -> Iterator[Finding]:
    """One of several names misses its tool only by letter case, or by a rule's brackets."""
    by_lower_case = {name.lower(): name for name in missed}
    for part in re.split(r"[|,]", matcher):
        word = re.fullmatch(_NAME_WITH_RULE, part)
        if word and (tool := by_lower_case.get(word[1].lower())):
            message = (
                f"In its matcher, {quote(part)} selects nothing, so the hook never runs for {tool}."
            )
            parts = [tool if each == part else each for each in re.split(r"([|,])", matcher)]
            fix = _matcher_fix(context, "".join(parts))
            if "(" in part:
                fix = _test_it_in_the_hook([tool])
            yield context.finding(
                MATCHER_NEVER_MATCHES, message, fix, _matcher_place(context), "warning"
            )


def _bad_mcp_matcher(context: HookContext, matcher: str, prefix: str) -> Finding:
    separator = mcp_separator(prefix)
    form = f"{prefix}TOOL"
    fixed = _glob_as_regex(matcher)
    if separator:
        form = f"{prefix}SERVER{separator}TOOL"
        if parts := re.fullmatch(_MCP_SERVER_AND_TOOL, fixed):
            fixed = f"{prefix}{parts[1]}{separator}{parts[2] or '.*'}"
    if fixed == matcher:
        fixed = f"{matcher.rstrip('_')}{separator}.*"
    why = _why_invalid(context) or f"Such tools are called {form}."
    return _never_matches(context, why, _matcher_fix(context, fixed))


def _diagnosis(context: HookContext, matcher: str, meant: list[str]) -> tuple[str, Fix]:
    """Why a matcher selects no tool, and the fix, given the tools that it evidently stands for."""
    if matcher in _MATCH_ALL:
        return f"{context.title} does not read that as every tool here.", "Leave the matcher out."
    fix: Fix
    if meant and _narrows_its_tools(context, matcher):
        fix = _narrowing_fix(context, matcher, meant)
    elif meant:
        fix = _matcher_fix(context, "|".join(meant))
    else:
        usual = ", ".join(seen_names(context.runtime.actions.values()))
        fix = f"Name a tool, such as {usual}; or leave the matcher out, for all."

    if len(meant) > 1 and matcher.split() == meant:
        why = "A space does not separate names."
    elif meant and re.fullmatch(r"\w+\(.*\)", matcher):
        why = "That is the form of a permission rule, and a matcher sees only the tool's name."
    elif re.search(_EXPRESSION_OR_PATH, re.sub(r"[,|] ", "", matcher)):
        why = (
            "A matcher sees only the tool's name; "
            "paths and commands are for the hook itself to test."
        )
    elif invalid := _why_invalid(context):
        why = invalid
    elif meant and _has_in_wrong_case(matcher, meant[0]):
        why = "The matcher is case-sensitive."
    else:
        why = f"It fits none of the names under which {context.title} shows its tools to hooks."
    return why, fix


def _narrows_its_tools(context: HookContext, matcher: str) -> bool:
    """Beside names, it has a path, a command or a condition, which names alone would lose."""
    rest = re.sub(r"\(\?i\)|\btool\w* *==", "", matcher)
    if set(rest.split()) <= _tool_names(context):
        return False
    return bool(re.search(_NARROWING, rest))


def _narrowing_fix(context: HookContext, matcher: str, meant: list[str]) -> Fix:
    """The part after the tool's name moves to the handler's `if`, where that can say the same."""
    hook, advice = context.hook, _test_it_in_the_hook(meant)
    shares_its_matcher = any(
        (other.source, other.pointer[:-1]) == (hook.source, hook.pointer[:-1])
        for other in context.loaded.settings.hooks
        if other is not hook
    )
    takes_a_filter = "if" in context.runtime.handlers.get(hook.type, {}) and "if" not in hook.fields
    parts = re.fullmatch(_RULE, matcher) or re.fullmatch(_NAME_AND_SUFFIX, matcher)
    if not parts or not takes_a_filter or shares_its_matcher:
        return advice
    pattern = parts[1] if matcher.endswith(")") else f"*.{parts[1]}"
    change = with_fields(context, {"matcher": meant[0], "if": f"{meant[0]}({pattern})"})
    return offer(
        "Name the tool in the matcher, and move the rest into the handler:", change, advice
    )


def _test_it_in_the_hook(tools: list[str]) -> str:
    return (
        f"Name only {quote('|'.join(tools))} in the matcher, and test the path or the command in "
        "the hook. Without that test, it would act on every such call."
    )


def _matcher_fix(context: HookContext, matcher: str) -> Fix:
    return change_to(context, "matcher", matcher, "Write a pattern that matches the whole name.")


def _has_in_wrong_case(matcher: str, tool: str) -> bool:
    return tool not in matcher and tool.lower() in re.findall(r"\w+", matcher.lower())


def _is_registered_for(context: HookContext, tools: list[str]) -> bool:
    """The same handler is registered for these tools too, so nothing is missed."""
    hook = context.hook
    if not tools or not hook.matcher.isalpha() or hook.matcher.lower() in map(str.lower, tools):
        return False
    matchers = [
        other.matcher
        for other in context.loaded.settings.hooks
        if other.event == hook.event and other.action == hook.action
    ]
    return all(tool in matchers for tool in tools)


def _tools_meant(context: HookContext, matcher: str, loosely: bool) -> list[str]:
    words = matcher.split()
    if not set(words) <= _tool_names(context):
        words = re.findall(_TOOL_NAME, re.sub(_NOT_TOOL_NAMES, "", matcher))
    tools = [_tool_meant(context, word, loosely) for word in words]
    return list(dict.fromkeys(tool for tool in tools if tool))


def _tool_meant(context: HookContext, word: str, loosely: bool) -> str | None:
    """The tool that a word names in another case, or as another runtime does.

    `loosely` also accepts typos, and words such as "shell".
    """
    names = _tool_names(context)
    if same := nearest(word, names, cutoff=1):
        return same
    actions = [
        tool.action
        for runtime in runtimes.every()
        for tool in runtime.tools.values()
        if tool.action and word in (tool.name, tool.seen_as)
    ]
    if loosely:
        actions += [name for name, words in _ACTION_WORDS.items() if re.search(words, word.lower())]
    for action in actions:
        if tool := context.runtime.actions.get(action):
            return tool.name_for_hooks
    if not loosely:
        return None
    # Short words resemble each other by chance, so they must be closer.
    return nearest(word, names, cutoff=0.6 if len(word) > 8 else 0.7)


# Wording


def _why_invalid(context: HookContext) -> str:
    """A sentence, if the runtime cannot compile the matcher."""
    error = context.runtime.matches(context.hook, "x").syntax_error
    return f"It is not a valid regular expression ({error})." if error else ""


def _never_matches(
    context: HookContext, why: str, fix: Fix, severity: Severity = "error"
) -> Finding:
    matcher = quote(context.hook.matcher)
    message = f"Its matcher {matcher} selects nothing, so the hook never runs. {why}"
    return context.finding(MATCHER_NEVER_MATCHES, message, fix, _matcher_place(context), severity)


def _glob_as_regex(matcher: str) -> str:
    return re.sub(r"(?<![.)\]])\*", ".*", matcher)


def _matcher_place(context: HookContext) -> Where:
    return context.hook.source.where(pointer_of(context.hook, "matcher"))
