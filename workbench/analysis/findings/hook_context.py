"""One hook under examination, and the words in which findings speak of it."""

import json
import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.engine.answers import Answer
from workbench.engine.findings import Finding, Severity, Where
from workbench.engine.jobs import Command, Result
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.tables import INPUT, TEXT, Intent, Reply

if TYPE_CHECKING:
    from workbench.analysis.findings.facts import Facts, Spot
    from workbench.analysis.findings.following import Obstacle

_PRINT = {"python": "print(json.dumps({}))", "node": "console.log(JSON.stringify({}))"}


class HookContext:
    """A loaded hook of a known event. `watch` hears of each file on which its findings depend."""

    def __init__(self, loaded: LoadedPolicy, hook: Hook, watch: Callable[[Path], None]) -> None:
        self.loaded, self.hook, self.watch = loaded, hook, watch
        self.runtime, self.title, self.event = (
            loaded.runtime,
            loaded.runtime.title,
            loaded.runtime.events[hook.event],
        )

    @cached_property
    def job(self) -> Command | None:
        from workbench.analysis.findings.dry_run import rehearse

        return rehearse(self.loaded, self.hook)

    @property
    def facts(self) -> "Facts":
        return self._followed[0]

    @property
    def obstacles(self) -> list["Obstacle"]:
        return self._followed[1]

    @cached_property
    def _followed(self) -> tuple["Facts", list["Obstacle"]]:
        from workbench.analysis.findings.dry_run import NO_HOME
        from workbench.analysis.findings.facts import Facts
        from workbench.analysis.findings.following import Follower

        if self.job is None:
            return Facts(), []
        setup = self.loaded.setup
        known = {
            "HOME": str(setup.home or NO_HOME),
            "$(git rev-parse --show-toplevel)": str(setup.project),
        }
        known[self.runtime.project_anchor.strip('"')] = str(setup.project)
        follower = Follower(self.job, known | self.job.env, self._may_read)
        try:
            follower.follow()
        except RecursionError:
            return Facts(), []
        return follower.facts, follower.obstacles

    def _may_read(self, path: Path) -> bool:
        """Only the folders that were loaded are read; a hook written in the bench may name any file."""
        from workbench.analysis.findings.dry_run import NO_HOME

        if path.is_relative_to(NO_HOME):
            return False
        self.watch(path)
        setup, real = self.loaded.setup, Path(os.path.realpath(path))
        named = [
            setup.project / entry
            for option in self.runtime.path_options
            for entry in setup.options[option] or ()
        ]
        folders = (setup.project, setup.home, setup.managed, *(path.resolve() for path in named))
        return self.hook.source.added or any(
            folder and real.is_relative_to(folder) for folder in folders
        )

    @cached_property
    def serves_several(self) -> bool:
        """Its code may serve other events too, so that a part of it need not fit this one."""
        scripts = [piece for piece in self.facts.pieces if piece.path]
        others = [hook for hook in self.loaded.settings.hooks if hook.event != self.hook.event]
        shared = any(
            piece.path and piece.path.name in str(hook.fields)
            for piece in scripts
            for hook in others
        )
        asks = any(re.search("(?i)event", read.path[0]) for read in self.facts.reads)
        named = re.search(r"hook_event_name|HOOK_EVENT", self.facts.text)
        return (
            shared
            or asks
            or bool(named)
            or any(piece.arguments and piece.heard for piece in scripts)
        )

    def decode(self, stdout: str = "", stderr: str = "", code: int = 0) -> Answer:
        """What the runtime would make of this result."""
        return self.runtime.decode(self.hook, Result("finished", code, stdout, stderr))

    # Wording

    def finding(
        self,
        code: str,
        severity: Severity,
        message: str,
        fix: str,
        at: "Spot | Where | None" = None,
    ) -> Finding:
        return Finding(
            code,
            severity,
            message,
            fix,
            at if isinstance(at, Where) else self.where(at),
            self.hook.name,
        )

    def where(self, spot: "Spot | None" = None) -> Where:
        if spot is None or spot.piece.path is None:
            key = next(
                (key for key, value in self.hook.fields.items() if value is self.hook.action), ""
            )
            return self.hook.where_of(key)
        return Where(self.label(spot.piece.path), spot.piece.row + spot.row + 1)

    def label(self, path: Path) -> str:
        label = self.loaded.setup.label(path)
        ours = self.hook.source.added and label == str(path) and path.parent.name == "scripts"
        return f"{self.runtime.script_folder}/{path.name}" if ours else label

    @property
    def goes_ahead(self) -> str:
        """What follows when it does not block. Another hook may, so this speaks of it alone."""
        prevents = self.event.prevents
        return (
            f"this hook does not prevent {prevents}"
            if prevents
            else f"{self.title} goes on without it"
        )

    @property
    def holds_stops(self) -> bool:
        return bool(self.event.prevents) and self.event.moment in ("stop", "subagent_stop")

    @property
    def missing_fields(self) -> str:
        """The fields, as JSON's text, without which the runtime does not read this handler's answers."""
        wanted = self.runtime.reply_fields
        return json.dumps({key: wanted[key] for key in wanted if key not in self.hook.fields})[1:-1]

    def working(
        self, intent: Intent, spot: "Spot | None" = None, text: str = "", by_exit: bool = False
    ) -> str:
        """Code that says this at the hook's event, in the hook's own language; `by_exit`: with exit 2."""
        reply = Reply(stderr=TEXT, exit_code=2) if by_exit else self.event.says[intent]
        words = " ".join(text.split())[:80] or "..."
        scripts = [piece for piece in self.facts.pieces if piece.heard]
        language = spot.piece.language if spot else scripts[-1].language if scripts else ""
        if isinstance(reply.stdout, dict):
            value = _filled(reply.stdout, words)
            shown = repr(value) if language == "python" else json.dumps(value, ensure_ascii=False)
            if self.hook.type != "command":
                return shown
            return (
                _PRINT[language].format(shown) if language in _PRINT else "echo " + _quoted(shown)
            )
        literal = json.dumps(words, ensure_ascii=False)
        forms = {
            "python": (
                f"print({literal})",
                f"print({literal}, file=sys.stderr); sys.exit({reply.exit_code})",
            ),
            "node": (
                f"console.log({literal})",
                f"console.error({literal}); process.exit({reply.exit_code})",
            ),
        }
        in_shell = (f"echo {_quoted(words)}", f"echo {_quoted(words)} >&2; exit {reply.exit_code}")
        return forms.get(language, in_shell)[bool(reply.stderr)]

    def advice(self, lead: str, intent: Intent, spot: "Spot | None" = None, text: str = "") -> str:
        """A fix: the form that works, or where to go if this event has none."""
        if self.hook.built_in:
            return "This hook is built into the runtime. To do more, use one of your own."
        if intent not in self.event.says:
            return self.move_to(intent)
        needs = f"Add `{self.missing_fields}` to the handler. " if self.missing_fields else ""
        if (
            self.holds_stops
            and self.loop_flag in self.event.example
            and self.loop_flag not in self.facts.text
        ):
            lead = f"{lead.removesuffix(':')} (but not once `{self.loop_flag}` is set, or the turn never ends):"
        return f"{needs}{lead}\n{self.working(intent, spot, text)}"

    @property
    def loop_flag(self) -> str:
        """The payload's field that tells a hook that it has already held the turn back."""
        return next(
            (key for key in self.event.example if re.search("(?i)active|loop", key)),
            "stop_hook_active",
        )

    def move_to(self, intent: Intent) -> str:
        """Advice where this event cannot do what was meant."""
        after = self.event.moment in ("after_tool", "tool_failure") or self.event.on_tools
        moments = (
            ("after_tool", "prompt", "session_start")
            if intent == "context"
            else ("before_tool", "prompt")
        )
        events = [
            self.runtime.moments[moment] for moment in moments if moment in self.runtime.moments
        ]
        able = [event.name for event in events if intent in event.says and event is not self.event]
        return (
            f"Do it in a hook on {' or '.join(able[:1] if after else able)}."
            if able
            else "Remove it."
        )


def quote(text: str, limit: int = 90) -> str:
    """Someone's text, on one short line."""
    line = " ".join(text[: limit * 8].split()).replace("`", "'")
    return f"`{line if len(line) <= limit else line[: limit - 1] + '…'}`"


def corrected(spot: "Spot", old: str, new: str) -> str:
    """A line with `old` replaced; of a long line, only the part around it."""
    before, found, after = spot.line.rpartition(old or "\n")
    if not found:
        return new
    before = before if len(before) < 100 else "…" + before[-60:]
    return before + new + (after if len(after) < 100 else after[:60] + "…")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _filled(value: Any, text: str) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, text) for key, item in value.items()}
    return {"...": "..."} if value == INPUT else text if value == TEXT else value
