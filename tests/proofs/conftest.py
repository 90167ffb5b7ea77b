import json
import shlex

import pytest

from workbench import Workbench, runtimes
from workbench.cli import main


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Stands in for the user's home folder."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.fixture
def bench():
    with Workbench() as bench:
        yield bench


@pytest.fixture(params=runtimes.every(), ids=lambda runtime: runtime.name)
def guarded(request):
    """For each runtime, a bench whose hook refuses any call that mentions `--force` or `.env`."""
    runtime = request.param
    if runtime.name == "strands":
        pytest.importorskip("strands")
    event = runtime.moments["before_tool"]

    def answer(reply):
        if reply is None:
            return "exit 0"
        printed = shlex.quote(json.dumps(reply.stdout) if reply.stdout else "")
        stderr = shlex.quote(reply.stderr)
        return f"printf %s {printed}; printf %s {stderr} >&2; exit {reply.exit_code}"

    refuse = answer(event.says["block"])
    accept = answer(event.says.get("pass"))
    source = f"case $(cat) in *--force*|*.env*) {refuse};; esac\n{accept}"
    with Workbench(runtime.name) as bench:
        bench.script(event.name, source, name="guard", **runtime.reply_fields)
        yield bench


@pytest.fixture
def settings():
    """Claude Code's settings file, with these commands before every tool."""

    def make(*commands, **more):
        handlers = [
            {"type": "command", "command": each} if isinstance(each, str) else each
            for each in commands
        ]
        return {".claude/settings.json": {"hooks": {"PreToolUse": [{"hooks": handlers}]}} | more}

    return make


@pytest.fixture
def cli(capsys):
    """Runs the command line; gives its exit code, stdout and stderr."""
    return lambda *words: (main([*map(str, words)]), *capsys.readouterr())
