"""A session for runtimes in which a change to a hooks file counts at once."""

from typing import Any

from workbench.engine.naming import name_hooks
from workbench.engine.session import Session
from workbench.engine.settings import Settings, SettingsFile, Source
from workbench.engine.stages import Stage


class Rereading(Session):
    """In a conversation, looks at the settings files before each event."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        files = [] if self.alone else self.runtime.files(self.setup)
        self.texts = {file: self.host.read_file(file.path) for file in files}

    def before_event(self) -> None:
        for file, before in self.texts.items():
            if (text := self.host.read_file(file.path)) != before:
                self.texts[file] = text
                self._reread(file, text or "")

    def _reread(self, file: SettingsFile, text: str) -> None:
        label, old = self.setup.label(file.path), self.settings
        new = self.runtime.read([Source(file.layer, file.path, label, text, file.kind)], self.setup)
        name_hooks(new.hooks, {})
        for hook in new.hooks:
            hook.enabled = all(other.enabled for other in old.hooks if other.name == hook.name)
        kept = [hook for hook in old.hooks if hook.source.added or hook.source.label != label]
        places = {other.layer: place for place, other in enumerate(self.texts)}
        hooks = sorted(new.hooks + kept, key=lambda hook: places.get(hook.layer, len(self.texts)))
        self.settings = Settings(hooks, extra=old.extra | new.extra)
        self.stage(Stage("note", "Settings", f"{label} has changed, and is read again."))
