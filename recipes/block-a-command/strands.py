import re

from strands.hooks import BeforeToolCallEvent, HookProvider

# [^;&|\n] stays inside one command of the line.
FORCE_PUSH = r"\bgit\s[^;&|\n]*\bpush\b[^;&|\n]*\s(--force|-[a-z]*f|\+)"


class Guard(HookProvider):
    def register_hooks(self, registry, **kwargs):
        registry.add_callback(BeforeToolCallEvent, self.check)

    def check(self, event):
        if event.tool_use["name"] != "shell":
            return
        command = str(event.tool_use["input"]["command"])
        if re.search(FORCE_PUSH, command):
            event.cancel_tool = "Do not force-push. Add a new commit."
