"""Changing a bench's runtime in place, so that nothing is lost on the way there and back."""

from contextlib import closing
from typing import NamedTuple

from workbench.analysis.port import port
from workbench.engine.findings import Finding
from workbench.engine.runtime import Runtime
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace
from workbench.workspace.drafts import Draft
from workbench.workspace.options import Options
from workbench.workspace.policy import Policy


class Original(NamedTuple):
    """A hook as it was written, and the runtime that it was written for."""

    runtime: Runtime
    draft: Draft


class Carrier:
    """Hooks are always ported from their originals. What cannot come along waits in its own runtime.

    Attributes:
        made: The hooks as the last change of runtime left them; an original that is not among them waits.
        left: For each runtime that was left, its rules, options and so on.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.originals: dict[str, Original] = {}
        self.made: dict[str, Draft] = {}
        self.off: set[str] = set()
        self.left: dict[Runtime, tuple[Policy, Options]] = {}

    def carry(self, target: Runtime) -> tuple[list[str], list[Finding]]:
        """Make the bench one of `target`. Returns what was done, and what is lost or different there."""
        workspace, originals = self.workspace, self._originals()
        used = {
            name: given for policy, _ in self.left.values() for name, given in policy.used.items()
        }
        used |= workspace.policy.used
        drafts: dict[str, Draft] = {}
        findings = []
        for source in dict.fromkeys(original.runtime for original in originals.values()):
            policy = Policy(source)
            policy.drafts = {
                name: draft for name, (runtime, draft) in originals.items() if runtime is source
            }
            policy.used = used
            ported, found = (
                (policy.drafts, []) if source is target else _ported(workspace, policy, target)
            )
            drafts |= ported
            findings += found
        staying = [(workspace.runtime, what) for what in _staying(workspace)]
        self.off = (self.off - self.made.keys()) | (
            workspace.policy.off & workspace.policy.drafts.keys()
        )
        self.originals, self.made = (
            originals,
            {name: drafts[name] for name in originals if name in drafts},
        )
        self.left[workspace.runtime] = workspace.policy, workspace.options
        policy, options = self.left.get(target) or (Policy(target), None)
        policy.off = (policy.off - policy.drafts.keys()) | (self.off & self.made.keys())
        policy.drafts, policy.used = dict(self.made), used
        _become(workspace, policy, options)
        return self._moves(target, staying), findings

    def _originals(self) -> dict[str, Original]:
        """The bench's hooks, and those that wait. One that was changed here is now of this runtime."""
        here = {
            name: self.originals[name]
            if self.made.get(name) == draft
            else Original(self.workspace.runtime, draft)
            for name, draft in self.workspace.policy.drafts.items()
        }
        found = list(here.items())
        for place, (name, original) in enumerate(self.originals.items()):
            if name not in self.made and name in here:
                raise WorkbenchError(
                    f"Another hook called {name} waits in {original.runtime.title}. Rename this one."
                )
            if name not in self.made:
                found.insert(place, (name, original))
        return dict(found)

    def _moves(self, target: Runtime, staying: list[tuple[Runtime, str]]) -> list[str]:
        notes: dict[str, list[str]] = {}
        for source, what in [
            (o.runtime, name) for name, o in self.originals.items() if name not in self.made
        ] + staying:
            notes.setdefault(f"Left behind, until you choose {source.title} again", []).append(what)
        for name, (source, draft) in self.originals.items():
            if name in self.made and source is not target and not draft.pack:
                notes.setdefault(
                    f"Carried over behind an adapter (to edit, choose {source.title})", []
                ).append(name)
        return [f"{note}: {', '.join(things)}." for note, things in notes.items()]


def _ported(
    workspace: Workspace, policy: Policy, target: Runtime
) -> tuple[dict[str, Draft], list[Finding]]:
    with closing(workspace.copy()) as origin:
        _become(origin, policy, None)
        policy.removed = {hook.name for hook in origin.load().settings.hooks} - policy.drafts.keys()
        result = port(origin, target, None)
    with result.bench as bench:
        return bench._workspace.policy.drafts, [
            finding for finding in result.findings if finding.hook
        ]


def _become(workspace: Workspace, policy: Policy, options: Options | None) -> None:
    """Give a bench another runtime's policy. Its observers hear of it once, when it is whole."""
    if options is None:
        options = Options(policy.runtime, workspace.changed)
        options.given = Workspace(
            policy.runtime, workspace.locations, workspace.trusted
        ).options.given
    observers, workspace.observers = workspace.observers, []
    workspace.runtime, workspace.policy, workspace.options = policy.runtime, policy, options
    try:
        for draft in list(policy.drafts.values()):
            workspace.put(draft)
    finally:
        workspace.observers = observers
    workspace.changed()


def _staying(workspace: Workspace) -> list[str]:
    """What belongs to a runtime alone: hooks from its files, rules and options."""
    settings = workspace.load().settings
    return [
        *(
            f"the hook {hook.name}"
            for hook in settings.hooks
            if hook.name not in workspace.policy.drafts
        ),
        *(f"the rule `{rule.behavior} {rule.text}`" for rule in settings.rules),
        *(
            f"the option `{name}`"
            for name in workspace.options.given
            if name not in workspace.runtime.trust_options
        ),
    ]
