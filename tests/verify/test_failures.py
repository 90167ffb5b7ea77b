"""A runtime that is missing or misbehaves, with stand-ins for it; and what is kept from it."""

import json
import os
import shutil
import subprocess

import pytest

from workbench import Workbench, WorkbenchError, cli
from workbench.analysis.verify.secrets import without_sign_in
from workbench.formats.secrets import without_secrets

VERSION = '#!/bin/sh\n[ "$1" = --version ] && { echo 9.9.9; exit; }\n'
TURN_END = """echo '{"type": "result", "permission_denials": []}'"""


@pytest.fixture
def verify(project, capsys):
    """Verifies a suite on a shell script, and returns the exit status and stderr."""

    def run(script, *flags, row="ls"):
        root = project({"suite.json": {"runtime": "claude-code", "must_block": [row]}})
        program = project({"claude": VERSION + script}, "bin") / "claude"
        status = cli.main(["verify", str(root / "suite.json"), "--program", str(program), *flags])
        return status, capsys.readouterr().err

    return run


@pytest.mark.needs("bwrap", "pgrep")
def test_a_runtime_that_hangs_is_ended_with_its_children(verify):
    sleep = f"sleep 9999.{os.getpid()}"
    status, message = verify(f"setsid {sleep} & {sleep}", "--timeout", "5")
    assert status == 2
    assert "did not finish in 5 s" in message
    assert subprocess.run(["pgrep", "-f", sleep]).returncode == 1


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("read -r line; echo 'unknown option' >&2; exit 1", "unknown option"),
        ("""read -r line; echo '{"kind": "new"}'""", "protocol"),
        (f"read -r line; {TURN_END}", "never called the scripted model"),
    ],
)
def test_a_changed_protocol_is_not_taken_for_a_blocked_prompt(verify, script, words):
    status, message = verify(script, row={"prompt": "hello"})
    assert status == 2
    assert words in message


def test_without_bubblewrap_it_refuses(verify, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "bwrap" else which(name))
    status, message = verify("exit 0")
    assert status == 2
    assert "CI or in a Linux container" in message


def test_a_missing_runtime_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with Workbench("codex") as bench, pytest.raises(WorkbenchError, match="no `codex` on PATH"):
        bench.verify("ls")


def test_a_runtime_without_a_driver_is_refused():
    with Workbench("cursor") as bench, pytest.raises(WorkbenchError, match="cannot drive Cursor"):
        bench.verify("ls")


def test_settings_lose_credentials_and_keep_their_hooks():
    command = 'grep -q \'"token": "x"\' && echo a,token='
    settings = {
        "command": command,
        "env": {"MY_API_KEY": "k", "MAX_OUTPUT_TOKENS": "5", "CLAUDE_CODE_USE_BEDROCK": "1"},
    }
    assert json.loads(without_sign_in(json.dumps(settings), ".json")) == {
        "command": command,
        "env": {
            "MY_API_KEY": "withheld",
            "MAX_OUTPUT_TOKENS": "5",
            "withheld_CLAUDE_CODE_USE_BEDROCK": "1",
        },
    }
    toml = 'bearer_token = "k"\nenv = { GH_TOKEN = "k", A = "b" }\n'
    assert without_sign_in(toml, ".toml") == toml.replace('"k"', '"withheld"')


@pytest.mark.parametrize(
    "text",
    [
        "export DB_PASSWORD=s3cr3tvalue",
        "curl -H 'Authorization: Bearer s3cr3tvalue'",
        "psql postgres://me:s3cr3tvalue@db/app",
        "echo ghp_s3cr3tvalue0123456789",
        '{"apiKey": "s3cr3tvalue"}',
    ],
)
def test_a_case_loses_what_looks_like_a_secret(text):
    assert "s3cr3tvalue" not in without_secrets(text)
