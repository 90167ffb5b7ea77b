"""A trace as text and as HTML."""

from collections.abc import Iterator

from workbench.engine.trace import Trace
from workbench.views import account, diagram, plain, steps, summary

_ROW_INDENT = " " * 5
_DETAIL_INDENT = " " * 7
_MESSAGE_INDENT = " " * 12


def text(trace: Trace) -> str:
    with plain.inside(trace.project):
        layout = diagram.stages(trace)
        return plain.paragraphs(
            _heading(trace),
            "\n".join(_pipeline(trace, layout)).rstrip(),
            "\n".join(_messages(trace)),
            summary.written(trace),
            *plain.findings(diagram.unplaced(trace, layout)),
            summary.closing(trace),
        )


def _heading(trace: Trace) -> str:
    words = summary.headline(trace).words.upper()
    title = f"{words}  {plain.line(trace.title)}  {plain.line(trace.subject)}"
    why = plain.wrap(trace.why) if trace.unknowns else plain.line(trace.why, 600)
    lines = [title.rstrip(), why, plain.wrap(summary.alert(trace))]
    return "\n".join(lines).rstrip()


def _pipeline(trace: Trace, layout: list[diagram.StageView]) -> Iterator[str]:
    """A line for each stage, and its rows below it. An arrow marks what decided."""
    width = max((len(plain.line(stage.name, 24)) for stage in layout), default=0)
    for stage in layout:
        decided_itself = stage.deciding and not any(row.deciding for row in stage.rows)
        arrow = "=>" if decided_itself else "  "
        label = f"{arrow} {plain.line(stage.name):<{width}}  "
        yield plain.wrap(plain.line(stage.summary, 600), label)
        for change in stage.changes.splitlines():
            yield _ROW_INDENT + change
        yield from _rows(stage.rows)
        for group in stage.folded:
            names = plain.line(", ".join(run.name for run in group))
            folded = f"{len(group)} hooks {group[0].fate}: {names}"
            yield plain.wrap(folded, _ROW_INDENT, _DETAIL_INDENT)
        if stage.kind == "tool":
            yield from steps.lines(trace.children, "   | ")


def _rows(rows: list[diagram.Row]) -> Iterator[str]:
    heads = plain.columns((row.name, row.fate, _cost(row), row.where or "") for row in rows)
    for row, head in zip(rows, heads.splitlines(), strict=True):
        arrow = "=>" if row.deciding else ""
        yield arrow.ljust(len(_ROW_INDENT)) + head
        if row.reason:
            yield plain.wrap(plain.line(row.reason, 600), _DETAIL_INDENT)
        is_one_of_many = row.fate == "no objection" and len(rows) > diagram.MOST_IDLE_ROWS
        if row.run and row.run.scripts and not is_one_of_many:
            files = ", ".join(script.file for script in row.run.scripts)
            yield plain.wrap(plain.line(f"script: {files}", 400), _DETAIL_INDENT)
        if row.run and not is_one_of_many:
            for entry in account.lines(row.run):
                yield plain.wrap(plain.line(entry, 400), _DETAIL_INDENT)
        for finding in row.findings:
            yield plain.finding(finding, _DETAIL_INDENT, named=False) + "\n"


def _cost(row: diagram.Row) -> str:
    """`exit 2, 24 ms`."""
    parts = []
    if row.code:
        parts.append(row.code)
    if row.run and row.run.duration:
        parts.append(plain.seconds(row.run.duration))
    return ", ".join(parts)


def _messages(trace: Trace) -> Iterator[str]:
    for audience, title in summary.AUDIENCES.items():
        messages = [message for message in trace.messages if message.audience == audience]
        label = f"{title}:".ljust(len(_MESSAGE_INDENT))
        if not messages and audience != "log":
            yield f"{label}nothing"
        for message in sorted(messages, key=lambda message: message.reading):
            body = plain.clip(message.text, 600, 8)
            if not message.delivered:
                body += "\n[never delivered]"
            if audience == "log":
                body = f"[{plain.line(message.source, 60)}] {body}"
            yield label + body.replace("\n", "\n" + _MESSAGE_INDENT)
            label = _MESSAGE_INDENT  # only an audience's first message has its title
