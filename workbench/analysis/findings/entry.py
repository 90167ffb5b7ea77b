"""What a hook's entry in the settings shows: its matcher, its filter, its type and its timeout."""

from collections.abc import Iterator

from workbench.analysis.findings.subject import Subject, quote
from workbench.engine.findings import Finding


def of_entry(subject: Subject) -> Iterator[Finding]:
    hook, event = subject.hook, subject.event
    if event.handlers is not None and hook.type not in event.handlers:
        message = f"{subject.title} runs no {hook.type} handlers on {event.name}, so this one never starts."
        fix = f"Use a handler of type {' or '.join(event.handlers)}."
        yield subject.finding("settings-ignored", "error", message, fix, subject.field("type"))
    if isinstance(hook.matcher, str) and hook.matcher and not _names_a_tool(subject, hook.matcher):
        from workbench.analysis.findings.matchers import of_matcher

        yield from of_matcher(subject, hook.matcher)
    if never := subject.runtime.idle_filter(hook):
        message = f"Its filter {quote(str(hook.fields.get('if', '')))} selects no call, so it never runs. {never.why}"
        fix = never.fix if never.fix.endswith(".") or ": " in never.fix else f'Write it so:\n"if": "{never.fix}"'
        yield subject.finding("if-never-matches", "error", message, fix, subject.field("if"))
    yield from _timeout(subject)


def _names_a_tool(subject: Subject, matcher: str) -> bool:
    """The usual case, which needs no search."""
    tools = subject.runtime.tools
    known = subject.event.on_tools and all(name in tools for name in matcher.split("|"))
    return known and subject.runtime.matches(subject.hook, seen_name(subject, matcher.partition("|")[0])).selected


def seen_name(subject: Subject, tool: str) -> str:
    return subject.runtime.tools[tool].seen_as or tool


def _timeout(subject: Subject) -> Iterator[Finding]:
    hook, unit = subject.hook, subject.runtime.timeout_unit
    key = next((key for key in (subject.runtime.timeout_field, "timeout") if key and key in hook.fields), "")
    given = hook.fields.get(key)
    if not subject.runtime.timeout_field or hook.timeout is None or not isinstance(given, int | float):
        return
    if unit == 1 and 1000 <= given < 1e9 and given % 500 == 0:
        meant, read = given / 1000, f"seconds, so it may hang for {given / 60:,.0f} minutes"
    elif unit < 1 and (0 < given <= 300 or given == 600):
        meant, read = given * 1000, f"milliseconds, so it is cut off after {given * unit:g} s"
    else:
        return
    like = "milliseconds" if unit == 1 else "seconds"
    message = f"A timeout of {given:.0f} looks like {like}, but {subject.title} counts {read}."
    yield subject.finding("timeout-unit", "warning", message, f'Write it so:\n"{key}": {meant:g}', subject.field(key))
