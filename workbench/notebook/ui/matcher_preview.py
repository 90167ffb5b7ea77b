"""What a matcher selects, and why, as its runtime would answer."""

from typing import NamedTuple

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import EventSpec
from workbench.errors import nearest
from workbench.findings.tools import seen_names
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft, handler_from

_NAME = "(this hook)"


class Selection(NamedTuple):
    """The result of trying a matcher on an event.

    Attributes:
        noun: What the matcher is tested against, such as "tool".
        tried: The known values of that.
        chosen: Those that the matcher selects.
        closed: No other value can occur.
        guess: If it selects none, the value that was probably meant.
    """

    noun: str
    tried: list[str]
    chosen: list[str]
    closed: bool
    why: str
    guess: str | None = None


def selection(workspace: Workspace, event: EventSpec, matcher: str) -> Selection:
    runtime = workspace.runtime
    hook = _trial_hook(workspace, event, matcher)
    tried = _subjects(runtime, event)
    matches = {subject: runtime.matches(hook, subject) for subject in tried}
    chosen = [subject for subject, match in matches.items() if match.selected]
    if chosen:
        guess = None
        explained = chosen[0]
    else:
        guess = nearest(matcher, tried)
        explained = guess or tried[0]
    return Selection(
        noun="tool" if event.on_tools else f"{event.subject} value",
        tried=tried,
        chosen=chosen,
        closed=event.on_tools or bool(event.subjects),
        why=matches[explained].why,
        guess=guess,
    )


def _trial_hook(workspace: Workspace, event: EventSpec, matcher: str) -> Hook:
    """A command hook as the runtime would read it. The bench does not get it."""
    runtime = workspace.runtime
    handler = handler_from(runtime, "true", dict(runtime.reply_fields))
    layer = runtime.default_layer
    draft = Draft(_NAME, event.name, matcher or None, layer, handler)
    return workspace.hook(_NAME, workspace.state.for_runtime(runtime, [draft]))


def _subjects(runtime: Runtime, event: EventSpec) -> list[str]:
    if event.on_tools:
        return seen_names(runtime.tools.values())
    return list(event.subjects) or [str(event.example.get(event.subject or "", ""))]
