"""Matchers that select nothing at all. The runtime itself judges each name that might fit."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from workbench import runtimes
from workbench.analysis.findings.hook_context import HookContext, corrected, quote
from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.tables import ToolSpec
from workbench.errors import WorkbenchError, nearest

_CODE = "matcher-never-matches"
_MOST_SAMPLES = 200
_ACTION_WORDS = {
    "bash": "bash|shell|command|terminal",
    "read": "read_?file",
    "write": "write_?file",
    "edit": "edit_?file",
}


def of_matcher(subject: HookContext, matcher: str) -> Iterator[Finding]:
    event = subject.event
    try:
        if event.on_tools:
            yield from _on_tools(subject, matcher)
        elif event.subjects and not _selects(subject, event.subjects):
            guess = nearest(re.split(r"[|,]", matcher)[0], event.subjects, 0.5) or event.subjects[0]
            why = f"On {event.name} it is tested against one of: {', '.join(event.subjects)}."
            yield _never(
                subject, why, "Leave the matcher out." if matcher == ".*" else _write(guess)
            )
        elif event.subject and (why := _invalid(subject)):
            yield _never(subject, why, _write(_starred(matcher)))
        elif not event.subject and matcher not in ("*", ".*") and _selects(subject, [matcher]):
            message = f"{event.name} ignores matchers, so this hook runs every time, whatever {quote(matcher)} says."
            yield subject.finding(
                "matcher-ignored", "note", message, "Remove the matcher.", _place(subject)
            )
    except WorkbenchError as error:
        yield _never(subject, str(error), "Simplify the pattern.", "warning")


def of_name_tests(subject: HookContext) -> Iterator[Finding]:
    """Its code picks tools by name, as a matcher would, and knows none of this runtime's."""
    spot = next(
        (read.spot for read in subject.facts.reads if read.path == (subject.event.subject,)), None
    )
    names, text = (
        {tool.seen_as or tool.name for tool in subject.runtime.tools.values()},
        subject.facts.text,
    )
    if (
        spot is None
        or re.search(r"(?i)lower|upper|nocase|mcp", text)
        or names & set(re.findall(r"""["'|\s](\w+)["'|)]""", text))
    ):
        return
    for test in re.finditer(
        r"""(?i)(?:tool|name)[^\n=;&|]{0,20} [=!]{1,3} ["'](\w+)["']""", spot.piece.text
    ):
        if tool := _tool_meant(subject, test[1], names, loosely=False):
            at = spot._replace(row=spot.piece.text.count("\n", 0, test.start()))
            message = f"Its code looks for the tool {quote(test[1])}, but {subject.title} calls that one {quote(tool)}."
            yield subject.finding(
                _CODE, "warning", message, f"Write it so:\n{corrected(at, test[1], tool)}", at
            )
            return


def selected_tools(subject: HookContext) -> list[ToolSpec]:
    tools = subject.runtime.tools.values()
    return [tool for tool in tools if _selects(subject, [tool.seen_as or tool.name])]


def selects_others(subject: HookContext, matcher: str) -> bool:
    """Whether some tool that is not built in, as an MCP server's, could be selected."""
    prefix = subject.runtime.mcp_prefix
    if prefix is None:
        return False
    joint = prefix[len(prefix.rstrip("_")) :]
    form = re.escape(prefix) + (rf"[^\W_][\w.-]*{joint}[\w.-]+" if joint else r"[\w./:-]+")
    start = prefix + "server" * bool(joint) + joint
    names = [
        name
        for sample in islice(_samples(matcher), _MOST_SAMPLES)
        for stem in (
            [sample]
            if prefix and (prefix in sample or sample.startswith(prefix[:4]))
            else [start + sample, prefix + sample, prefix[:3] + sample]
        )
        for name in (stem, f"{stem}tool", f"{stem}{joint}tool", f"{stem}server{joint}tool")
    ]
    return _selects(
        subject, (name for name in (f"{start}tool", *names) if re.fullmatch(form, name))
    )


def _on_tools(subject: HookContext, matcher: str) -> Iterator[Finding]:
    selected, prefix = selected_tools(subject), subject.runtime.mcp_prefix
    names = {tool.seen_as or tool.name for tool in subject.runtime.tools.values()}
    if selected:
        yield from _half_dead(
            subject, matcher, names - {tool.seen_as or tool.name for tool in selected}
        )
        return
    others, about_others = selects_others(subject, matcher), bool(prefix and prefix[:3] in matcher)
    if about_others and (others or ("(?" in matcher.replace("(?:", "") and not _invalid(subject))):
        return
    head = re.sub(r"(?<=\w)\(.*|&&.*|\(\?i\)|\btool\w* *==", "", matcher)
    words = re.findall(r"(?:^|[|,(\"'])[\s^*]*([A-Za-z]\w*)", head)
    words = matcher.split() if set(matcher.split()) <= names else words
    meant = list(
        dict.fromkeys(
            tool for word in words if (tool := _tool_meant(subject, word, names, not others))
        )
    )
    if about_others and prefix:
        joint = prefix[len(prefix.rstrip("_")) :]
        why = (
            _invalid(subject)
            or f"Such tools are called {prefix}{f'SERVER{joint}' if joint else ''}TOOL."
        )
        mended = _starred(matcher)
        if (
            parts := re.fullmatch(r"(?i)mcp[_:]+([^\W_][a-z\d-]*)[_:]+(\w*(?:\.\*)?)", mended)
            if joint
            else None
        ):
            mended = f"{prefix}{parts[1]}{joint}{parts[2] or '.*'}"
        yield _never(
            subject, why, _write(mended if mended != matcher else f"{matcher.rstrip('_')}{joint}.*")
        )
    elif meant or not others:
        why, fix = _diagnosis(subject, matcher, meant)
        unlisted = not meant and re.fullmatch(r"[A-Z]\w+", matcher)
        severity: Severity = "warning" if others or unlisted else "error"
        yield _never(subject, why, fix, "note" if _has_a_twin(subject, meant) else severity)


def _diagnosis(subject: HookContext, matcher: str, meant: list[str]) -> tuple[str, str]:
    """Why a matcher selects no tool, and the fix, given the tools that it evidently stands for."""
    usual = ", ".join(
        dict.fromkeys(tool.seen_as or tool.name for tool in subject.runtime.actions.values())
    )
    fix = (
        _write("|".join(meant))
        if meant
        else f"Name a tool, such as {usual}; or leave the matcher out, for all."
    )
    if matcher in ("*", ".*"):
        return f"{subject.title} does not read that as every tool here.", "Leave the matcher out."
    if len(meant) > 1 and matcher.split() == meant:
        return "A space does not separate names.", fix
    if meant and re.fullmatch(r"\w+\(.*\)", matcher):
        if "if" in subject.runtime.handlers.get(subject.hook.type, {}):
            fix = f'Name the tool in the matcher, and move the rule into the handler:\n"matcher": "{meant[0]}"'
            fix += f'\n"if": {json.dumps(matcher)}'
        return (
            "That is the form of a permission rule, and a matcher sees only the tool's name.",
            fix,
        )
    if re.search(r"==|&&|/|\*\.|[ :]\w", re.sub(r"[,|] ", "", matcher)):
        return (
            "A matcher sees only the tool's name; paths and commands are for the hook itself to test.",
            fix,
        )
    if (
        meant
        and meant[0] not in matcher
        and meant[0].lower() in re.findall(r"\w+", matcher.lower())
    ):
        return _invalid(subject) or "Letter case counts.", fix
    return _invalid(
        subject
    ) or f"It fits none of the names under which {subject.title} shows its tools to hooks.", fix


def _has_a_twin(subject: HookContext, meant: list[str]) -> bool:
    """The same handler is registered for those tools too, so nothing is missed."""
    hook = subject.hook
    twins = [
        other
        for other in subject.loaded.settings.hooks
        if (other.event, other.action) == (hook.event, hook.action)
    ]
    covered = (any(twin.matcher == tool for twin in twins) for tool in meant)
    return (
        bool(meant)
        and hook.matcher.lower() not in map(str.lower, meant)
        and hook.matcher.isalpha()
        and all(covered)
    )


def _starred(matcher: str) -> str:
    """A glob as a regular expression."""
    return re.sub(r"(?<![.)\]])\*", ".*", matcher)


def _half_dead(subject: HookContext, matcher: str, missed: set[str]) -> Iterator[Finding]:
    """One of several names that misses its tool only by letter case, or by a rule's brackets."""
    for part in re.split(r"[|,]", matcher):
        word = re.fullmatch(r"\s*(\w+)(?:\([^()?]*\))?\s*", part)
        if word and (
            tool := next((name for name in missed if name.lower() == word[1].lower()), None)
        ):
            message = (
                f"In its matcher, {quote(part)} selects nothing, so the hook never runs for {tool}."
            )
            yield subject.finding(
                _CODE, "warning", message, _write(matcher.replace(part, tool)), _place(subject)
            )


def _tool_meant(subject: HookContext, word: str, names: set[str], loosely: bool) -> str | None:
    """The runtime's tool that a word stands for, in another case or under another runtime's name."""
    if same := nearest(word, names, cutoff=1):
        return same
    foreign = (tool for runtime in runtimes.every() for tool in runtime.tools.values())
    actions = [tool.action for tool in foreign if word in (tool.name, tool.seen_as) and tool.action]
    actions += [
        action
        for action, words in _ACTION_WORDS.items()
        if loosely and re.search(words, word.lower())
    ]
    if twin := next(
        (
            subject.runtime.actions[action]
            for action in actions
            if action in subject.runtime.actions
        ),
        None,
    ):
        return twin.seen_as or twin.name
    return nearest(word, names, 0.6 if len(word) > 8 else 0.7) if loosely else None


def _samples(pattern: str) -> Iterator[str]:
    """Texts that a pattern is likely to match, one for each of its alternatives."""
    if group := re.search(r"(?<!\\)\((\?(?::|P?<\w+>|<?[=!]|[a-z]+))?([^()]*)\)", pattern):
        for choice in [""] if re.search("[=!]", group[1] or "") else group[2].split("|"):
            yield from _samples(pattern[: group.start()] + choice + pattern[group.end() :])
        return
    for choice in re.split(r"[|,](?![\d}])", pattern):
        text = re.sub(r"\[\^[^\]]*\]|\\[wS]|(?<!\\)\.", "x", choice.strip()).replace("\\d", "1")
        yield re.sub(r"\\b|[\\^$*+?]|\{[\d,]*\}", "", re.sub(r"\[(\\?.)[^\]]*\]", r"\1", text))


def _selects(subject: HookContext, names: Iterable[str]) -> bool:
    return any(subject.runtime.matches(subject.hook, name).selected for name in names)


def _invalid(subject: HookContext) -> str:
    """The runtime's own words, if it cannot compile the matcher."""
    found = re.search(r"not a valid.*", subject.runtime.matches(subject.hook, "x").why)
    return f"It is {found[0]}" if found else ""


def _never(subject: HookContext, why: str, fix: str, severity: Severity = "error") -> Finding:
    message = (
        f"Its matcher {quote(subject.hook.matcher)} selects nothing, so the hook never runs. {why}"
    )
    return subject.finding(_CODE, severity, message, fix, _place(subject))


def _write(matcher: str) -> str:
    return f'Write it so:\n"matcher": {json.dumps(matcher)}'


def _place(subject: HookContext) -> Where:
    hook = subject.hook
    return hook.source.where(
        (*(hook.pointer if "matcher" in hook.fields else hook.pointer[:-2]), "matcher")
    )
