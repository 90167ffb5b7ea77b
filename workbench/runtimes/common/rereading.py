"""A session for runtimes in which a change to a settings file takes effect at once."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.engine.naming import name_hooks
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.session import Session
from workbench.engine.settings import Source
from workbench.engine.stages import Stage
from workbench.engine.state import World
from workbench.engine.steps import Step


class Rereading(Session):
    """In a conversation, it looks for changed settings files before each event."""

    def __init__(
        self, loaded: LoadedPolicy, world: World, steps: Sequence[Step], alone: bool
    ) -> None:
        super().__init__(loaded, world, steps, alone)
        files = [] if alone else self.runtime.files(self.setup)
        self.texts = {file: self.host.read_file(file.path) for file in files}

    def before_event(self) -> None:
        for file, before in self.texts.items():
            text = self.host.read_file(file.path)
            if text != before:
                self.texts[file] = text
                label = self.setup.label(file.path)
                self.reread(Source(file.layer, file.path, label, text or "", file.kind))

    def reread(self, source: Source) -> None:
        """Replace the hooks of a file that has changed."""
        old_hooks = self.settings.hooks
        new_hooks = self.runtime.read([source], self.setup).hooks
        name_hooks(new_hooks, {})
        switched_off = {hook.name for hook in old_hooks if not hook.enabled}
        for hook in new_hooks:
            hook.enabled = hook.name not in switched_off

        # What was added to the bench has the file's label, but is not in the file.
        kept = [
            hook for hook in old_hooks if hook.source.added or hook.source.label != source.label
        ]
        order = {file.layer: place for place, file in enumerate(self.texts)}
        hooks = sorted(new_hooks + kept, key=lambda hook: order.get(hook.layer, len(self.texts)))
        self.settings = replace(self.settings, hooks=hooks)
        self.stage(Stage("note", "Settings", f"{source.label} has changed, and is read again."))
