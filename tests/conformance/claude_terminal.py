"""Claude Code on a pseudo-terminal, for the cases with `terminal: true`.

A terminal reports nothing, so results are read from the requests to the model, and questions from
the screen. A case has one prompt and no batch, and its user says yes, or else ends the turn.
"""

import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

from drivers import claude_code
from drivers.script import NO_KEY, Job, Playback, declares, text_of

QUESTION = "esc to cancel"
QUIET_SECONDS = 2.0  # for this long nothing is drawn once the turn is over
CONTROL_SEQUENCE = re.compile(r"\x1b\[[0-9;?<>=]*[A-Za-z]|\x1b\][^\x07]*\x07")


def play(job):
    playback = Playback(Job(**job))
    model = Model(playback)
    arguments, variables = claude_code.start_up(playback, playback.serve(model))
    skip_first_run_dialogs(playback)
    prompt = next(playback.prompts())
    environment = playback.job.environment | {"HOME": playback.scenario["home"], "TERM": "xterm"}

    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
    process = subprocess.Popen(
        [playback.job.program, prompt, *arguments],
        cwd=playback.scenario["project"],
        env=environment | variables | playback.scenario.get("env", {}),
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        start_new_session=True,
    )
    follow_turn(playback, model, screen)
    process.terminate()
    process.wait()
    return playback.report()


def skip_first_run_dialogs(playback):
    file = playback.user_folder("CLAUDE_CONFIG_DIR", ".") / ".claude.json"
    state = json.loads(file.read_bytes()) if file.exists() else {}
    state["hasCompletedOnboarding"] = True
    state["customApiKeyResponses"] = {"approved": [NO_KEY[-20:]]}
    file.write_text(json.dumps(state))


def follow_turn(playback, model, screen):
    """Answer each question, until the turn is over."""
    drawn = ""
    while True:
        if select.select([screen], [], [], QUIET_SECONDS if model.is_done else 0.5)[0]:
            drawn += os.read(screen, 65536).decode(errors="replace")
            if QUESTION not in words_of(drawn):
                continue
        playback.log("SCREEN", words_of(drawn)[-1500:])
        if QUESTION in words_of(drawn):
            answer(playback, model, screen)
        elif model.is_done:
            return
        drawn = ""


def words_of(drawn):
    return " ".join(CONTROL_SEQUENCE.sub(" ", drawn).split())


def answer(playback, model, screen):
    """The question is about the last call."""
    call = list(playback.steps)[-1]
    time.sleep(1)  # a key that comes at once is ignored
    while select.select([screen], [], [], 0)[0]:
        os.read(screen, 65536)
    if playback.allows(call):
        os.write(screen, b"\r")
    else:
        os.write(screen, b"\x1b")
        playback.result(call).outcome = "blocked"
        model.is_done = True
    time.sleep(0.3)


class Model(claude_code.Model):
    """Also notes each call's result, and the reply that ends the turn."""

    is_done = False

    def agent_reply(self, request):
        for message in request["messages"]:
            if isinstance(message["content"], list):
                for block in message["content"]:
                    if block["type"] == "tool_result":
                        self.note_result(block)
        blocks = super().agent_reply(request)
        self.is_done = blocks[0]["type"] == "text" and not self.playback.replies
        return blocks

    def note_result(self, block):
        call = block["tool_use_id"]
        result = self.playback.result(call)
        step = self.playback.steps[call]
        if not block.get("is_error"):
            result.outcome = "ran"
        elif declares(step, block["content"]) or text_of(block["content"]).startswith("Exit code "):
            result.outcome = "failed"
        else:
            result.outcome = "blocked"
