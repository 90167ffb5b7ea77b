"""What a matcher selects, and why, as its runtime would answer."""

from typing import NamedTuple

from workbench.engine.runtime import Runtime
from workbench.engine.settings import Hook
from workbench.engine.tables import EventSpec
from workbench.errors import nearest
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft, anchored_folder, handler_from
from workbench.workspace.policy import Policy

_NAME = "(this hook)"


class Selection(NamedTuple):
    """`chosen` of the `tried` subjects, which are called `noun`. `closed`: no other subject can occur."""

    noun: str
    tried: list[str]
    chosen: list[str]
    closed: bool
    why: str
    guess: str | None = None


def selection(workspace: Workspace, event: EventSpec, matcher: str) -> Selection:
    runtime, tried = workspace.runtime, _subjects(workspace.runtime, event)
    noun = "tool" if event.on_tools else f"{event.subject} value"
    hook = trial_hook(workspace, event, matcher)
    matches = {subject: runtime.matches(hook, subject) for subject in tried}
    chosen = [subject for subject, match in matches.items() if match.selected]
    guess = None if chosen else nearest(matcher, tried)
    why = matches[chosen[0] if chosen else guess or tried[0]].why
    return Selection(noun, tried, chosen, event.on_tools or bool(event.subjects), why, guess)


def trial_hook(workspace: Workspace, event: EventSpec, matcher: str) -> Hook:
    """A command hook as the runtime would read it. The bench does not get it."""
    runtime = workspace.runtime
    policy, handler = Policy(runtime), handler_from(runtime, "true", dict(runtime.reply_fields))
    policy.drafts[_NAME] = Draft(
        _NAME, event.name, matcher or None, next(iter(runtime.layers)), handler
    )
    hooks = policy.settings(workspace.load().setup, anchored_folder(runtime)).hooks
    return next(hook for hook in hooks if hook.name == _NAME)


def _subjects(runtime: Runtime, event: EventSpec) -> list[str]:
    if event.on_tools:
        return list(dict.fromkeys(tool.seen_as or tool.name for tool in runtime.tools.values()))
    return list(event.subjects) or [str(event.example.get(event.subject or "", ""))]
