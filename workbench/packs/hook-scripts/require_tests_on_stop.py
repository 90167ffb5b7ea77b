#!/usr/bin/env python3
"""Stop: run the tests, and send the agent back to work while they fail, a few times at most."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess

from hookkit import PROJECT, append, keep_going, payload, read, session_file, settings

USUAL = (
    ("Makefile", r"(?m)^test\s*:", "make test"),
    ("package.json", r'"test"\s*:(?!.*no test specified)', "npm test"),
    ("Cargo.toml", r".", "cargo test"),
    ("go.mod", r".", "go test ./..."),
    ("pytest.ini", r".", "python3 -m pytest -q"),
    ("pyproject.toml", r"pytest", "python3 -m pytest -q"),
)
"""A file, what it holds, and the command that then runs the tests."""


def failure(command: str, seconds: float) -> str | None:
    """The end of the tests' output, unless they pass."""
    env = {**os.environ, "PATH": os.pathsep.join([f"{PROJECT}/.venv/bin", *os.get_exec_path()])}
    with subprocess.Popen(
        command,
        shell=True,
        cwd=PROJECT,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as tests:
        signal.signal(signal.SIGTERM, lambda *_: os.killpg(tests.pid, signal.SIGKILL))
        try:
            output = tests.communicate(timeout=seconds)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            os.killpg(tests.pid, signal.SIGKILL)
            return f"They did not finish in {seconds:g} seconds."
    return (output.strip()[-3000:] or f"Exit {tests.returncode}.") if tests.returncode else None


def tell_user(text: str) -> None:
    print(json.dumps({"systemMessage": text}))


def main() -> None:
    event, chosen = payload(), settings("require-tests-on-stop")
    usual = (line for file, sign, line in USUAL if re.search(sign, read(file)))
    command = chosen["command"] or next(usual, None)
    if not command:
        tell_user("require-tests-on-stop found no tests to run; give it a command.")
        return
    # Tries are counted here, as some runtimes clear stop_hook_active whenever a tool is used.
    history = session_file("require-tests-on-stop", event)
    tries = len(read(history).rpartition("\n")[2])
    if not tries and event.get("stop_hook_active"):
        tries = chosen["tries"]  # the count is lost, and must not start again for ever
    failed = failure(command, chosen["seconds"])
    if failed and tries < chosen["tries"]:
        append(history, "x")
        keep_going(f"The tests fail (`{command}`). Fix them before you finish.\n{failed}")
        return
    append(history, "\n")
    if failed:
        tell_user(f"The tests still fail (`{command}`), and the agent has stopped.")


if __name__ == "__main__":
    main()
