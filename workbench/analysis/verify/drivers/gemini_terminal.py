"""Gemini CLI's own screen: the only place where hooks fire and the user is asked as well.

The window's title says whether it works, asks or waits for a prompt.
"""

import re
from collections.abc import Callable

from .terminal import ENTER, ESCAPE, Terminal

TITLE_SETTINGS = {"hideWindowTitle": False, "dynamicWindowTitle": True, "showStatusInTitle": False}
"""What `ui` must hold for the title to be of use."""

_TITLE = r"\x1b\]0;[^\x07]*?(Ready|Working|Action Required)"
_END_OF_QUESTION = "(esc)"
_TRUST_QUESTION = "Do you trust the files in this folder?"
_ALLOW_ONCE, _DO_NOT_TRUST, _CONTROL_D = "1", "3", "\x04"

_KEY_SECONDS = 0.3  # sooner after other input, Enter is taken for part of a paste
_SETTLE_SECONDS = 1.5  # the title can read Ready for a moment between two steps of a turn
_RETRY_SECONDS = 5.0
_UNSEEN_TURN_SECONDS = 25.0  # a turn that never calls the model ends before the title changes


class GeminiTerminal(Terminal):
    @property
    def titles(self) -> list[str]:
        """The titles since the last key."""
        return re.findall(_TITLE, self.output)

    def submit(self, prompt: str) -> None:
        self.paste(prompt)
        while not self.output or self.quiet_seconds < _KEY_SECONDS:
            self.watch()
        self.press(ENTER)

    def follow_turn(self, prompt: str, allows: Callable[[], bool]) -> None:
        """Answer questions until the turn has ended, or the model is out of calls."""
        playback = self._playback
        has_started = not prompt.strip() or prompt.lstrip().startswith("/")  # these may not work
        while not playback.out_of_calls:
            self.watch()
            *earlier, title = self.titles or [""]
            has_started |= "Working" in (*earlier, title)
            wait = _SETTLE_SECONDS if has_started else _UNSEEN_TURN_SECONDS
            if title == "Ready" and self.quiet_seconds > wait:
                break
            if title == "Action Required" and _END_OF_QUESTION in self.text:
                playback.shown.append(self.text)
                self._answer(_ALLOW_ONCE if allows() else ESCAPE)
            elif not has_started and _TRUST_QUESTION in self.text:
                self.press(_DO_NOT_TRUST)  # the home holds no trust for this folder
        playback.shown.append(self.text)

    def _answer(self, key: str) -> None:
        """A dialog is drawn before it listens, so a key that has no effect is pressed again."""
        self.press(key)
        while not self.titles:
            self.watch()
            if self.quiet_seconds > _RETRY_SECONDS and not self.output:
                self.press(key)

    def quit(self) -> None:
        """Let the session end, with its hooks. Typing `/quit` can pick another suggestion."""
        self.press(_CONTROL_D)
        while "again" not in self.text:
            self.watch()
        self.press(_CONTROL_D)
        self.finish()
