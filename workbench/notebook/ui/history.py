"""What was fired, under which policy, and what has changed since."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from workbench.engine.trace import Timeline, Trace
from workbench.notebook.fields import label_of, text_of
from workbench.notebook.ui.requests import FireRequest
from workbench.views.summary import headline
from workbench.workspace import Workspace
from workbench.workspace.options import in_force
from workbench.workspace.state import BenchState

_PAST_TENSE = {"allow": "allowed", "ask": "asked", "block": "blocked", "defer": "deferred"}


class Snapshot(NamedTuple):
    """A bench's state at one moment, and what it then had from disk.

    Attributes:
        hooks: Their definitions, by name.
        files: The text of each file that was edited on the screen.
        revision: It also counts what is not listed here, such as the files that an export wrote.
    """

    state: BenchState
    hooks: dict[str, Any]
    rules: list[str]
    files: dict[str, str]
    revision: int


class HistoryEntry(NamedTuple):
    """One entry of the history. `before` is the last fire of the same steps."""

    number: int
    request: FireRequest
    policy: Snapshot
    result: Trace | Timeline
    before: "HistoryEntry | None"

    @property
    def past_verdict(self) -> str:
        """The verdict in the past tense, such as "blocked"."""
        if self.result.left_to_classifier:
            return "left to a model"
        return _PAST_TENSE.get(self.result.verdict, self.result.verdict)

    @property
    def tone(self) -> str:
        """The colour of the trace's headline, which is not green if a hook has failed."""
        return headline(self.result).tone


def snapshot(workspace: Workspace, files: dict[str, str]) -> Snapshot:
    settings = workspace.load().settings
    drafts = workspace.state.drafts
    hooks = {
        hook.name: drafts.get(hook.name) or (hook.event, hook.matcher, hook.layer, hook.fields)
        for hook in settings.hooks
    }
    rules = [f"{rule.behavior} {rule.text}" for rule in settings.rules]
    return Snapshot(workspace.state.copy(), hooks, rules, files, workspace.reader.revision)


def edits(old: Snapshot, new: Snapshot) -> list[str]:
    """What was done to the policy, in sentences."""
    runtime = new.state.runtime
    if old.state.runtime is not runtime:
        return [f"The runtime is {runtime.title}, and was {old.state.runtime.title}."]
    sentences = [
        f"{label} was edited."
        for label in old.files | new.files
        if old.files.get(label) != new.files.get(label)
    ]
    sentences += _hook_edits(old, new)
    sentences += [f"The rule {rule} was added." for rule in new.rules if rule not in old.rules]
    sentences += [f"The rule {rule} was removed." for rule in old.rules if rule not in new.rules]
    old_options = in_force(runtime, old.state.start_options)
    for name, value in in_force(runtime, new.state.start_options).items():
        if value != old_options[name]:
            sentences.append(f"{label_of(name)} is now {text_of(value) or 'unset'}.")
    return sentences


def changed_fates(old: Trace | Timeline, new: Trace | Timeline) -> list[tuple[str, str, str]]:
    """The name, old fate and new fate of each hook that is in both, with different fates."""
    then = fates(old)
    now = fates(new)
    return [(name, then[name], fate) for name, fate in now.items() if then.get(name, fate) != fate]


def fates(result: Trace | Timeline) -> dict[str, str]:
    """What became of each hook, by name. In a conversation a hook can have several fates."""
    found: dict[str, list[str]] = {}
    for run in result.hooks:
        found.setdefault(run.name, []).append(run.fate)
    summaries = {}
    for name, all_fates in found.items():
        selected = [fate for fate in all_fates if fate != "not selected"]
        summaries[name] = ", ".join(dict.fromkeys(selected or all_fates))
    return summaries


def _hook_edits(old: Snapshot, new: Snapshot) -> Iterator[str]:
    for name in old.hooks:
        if name not in new.hooks:
            yield f"{name} was removed."
    for name, hook in new.hooks.items():
        if name not in old.hooks:
            yield f"{name} was added."
        elif hook != old.hooks[name]:
            yield f"{name} was edited."
        if name in new.state.off - old.state.off:
            yield f"{name} was switched off."
        elif name in old.state.off - new.state.off:
            yield f"{name} was switched on."
    old_order = [name for name in old.hooks if name in new.hooks]
    new_order = [name for name in new.hooks if name in old.hooks]
    if old_order != new_order:
        yield "The hooks were reordered."
