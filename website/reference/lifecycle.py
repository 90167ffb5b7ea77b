"""A runtime's lifecycle, drawn from its table of events as nested lists that a phone can wrap."""

from html import escape

from website.pages import verbatim
from website.reference.event_pages import slug
from workbench.engine.runtime import Runtime
from workbench.engine.tables import EventSpec, Moment

_BESIDE: dict[str, Moment] = {
    "Setup": "session_start",
    "UserPromptExpansion": "prompt",
    "userPromptTransformed": "prompt",
    "BeforeToolSelection": "before_model",
    "BeforeToolsEvent": "before_tool",
    "beforeShellExecution": "before_tool",
    "beforeMCPExecution": "before_tool",
    "beforeReadFile": "before_tool",
    "PermissionDenied": "permission",
    "afterShellExecution": "after_tool",
    "afterMCPExecution": "after_tool",
    "afterFileEdit": "after_tool",
    "afterAgentThought": "after_model",
    "afterAgentResponse": "after_model",
    "StopFailure": "stop",
}
"""Where to draw an event of the main path that the tables give no moment."""


def lifecycle(runtime: Runtime) -> str:
    left = [spec for spec in runtime.events.values() if not spec.same_as]

    def stage(label: str, *moments: Moment) -> str:
        """The events of these moments, which are then no longer `left`."""
        here = [spec for spec in left if (spec.moment or _BESIDE.get(spec.name)) in moments]
        for spec in here:
            left.remove(spec)
        return _row(label, here)

    each_call = _loop(
        "For each tool call",
        stage("Before the tool", "before_tool"),
        stage("Permission", "permission"),
        '<li class="action">The tool runs</li>',
        stage("After the tool", "after_tool", "tool_failure"),
    )
    each_reply = _loop(
        "Until the model answers without a tool",
        stage("Before the model", "before_model"),
        '<li class="action">The model replies</li>',
        stage("After the model", "after_model"),
        each_call,
        stage("After all calls", "after_batch"),
    )
    each_turn = _loop(
        "For each prompt",
        stage("Prompt", "prompt"),
        each_reply,
        stage("End of the turn", "stop", "interrupt"),
    )
    session = stage("Start", "session_start") + each_turn + stage("End", "session_end")
    aside = (
        stage("Subagents", "subagent_start", "subagent_stop")
        + stage("Compaction", "before_compact", "after_compact")
        + _row("At other times", left)
    )
    return verbatim(
        f'<div class="lifecycle" data-search-exclude><ol>{session}</ol><ul>{aside}</ul>'
        "<small>✕ marks an event at which a hook can block.</small></div>"
    )


def _loop(label: str, *rows: str) -> str:
    return f'<li class="loop"><span>↻ {label}</span><ol>{"".join(rows)}</ol></li>'


def _row(label: str, events: list[EventSpec]) -> str:
    if not events:
        return ""
    links = []
    for spec in events:
        mark = " ✕" if spec.prevents else ""
        links.append(f'<a href="{slug(spec)}/" title="{escape(spec.fires)}">{spec.name}{mark}</a>')
    return f"<li><span>{label}</span><div>{' '.join(links)}</div></li>"
