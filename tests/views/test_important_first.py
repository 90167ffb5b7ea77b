"""On a large set-up, what matters comes first and is said once."""

import json

import pytest

from workbench import Workbench
from workbench.cli import main
from workbench.findings.catalogue import CATALOGUE
from workbench.packs import PACKS


def group(command, matcher="Bash", handler=(), **more):
    return {
        "matcher": matcher,
        "hooks": [{"type": "command", "command": command, **dict(handler)}],
    } | more


def settings(**events):
    return {".claude/settings.json": {"hooks": events}}


def test_repeats_are_grouped_and_findings_come_first(project, both):
    scripts = {f"h{number}.sh": "#!/bin/sh\n" for number in range(17)}
    hooks = [group(f"$CLAUDE_PROJECT_DIR/{name}") for name in scripts]
    later = [group("true", handler={"async": True})]
    with Workbench.load(project(settings(PreToolUse=hooks, PostToolUse=later) | scripts)) as bench:
        result = bench.check()
    assert len(result.findings) == 17
    for words in both(result):
        assert words.count("is not in quotes") == 1 and "16 more places" in words
        order = ["is not in quotes", "Hooks on PreToolUse", "waits", "PostToolUse", "background"]
        assert sorted(order, key=words.index) == order


def test_a_trace_speaks_only_of_the_hooks_that_its_step_concerns(project, both):
    hooks = [group("./gone.sh", "Write"), group("sleep 5", handler={"async": True})]
    folder = project(settings(PreToolUse=hooks, Stop=[group("./lost.sh", "")]))
    with Workbench.load(folder, sandbox="copy") as bench:
        trace = bench.fire("ls")
    assert len([each for each in trace.findings if each.severity == "error"]) == 2
    for words in both(trace):
        assert "did not work" not in words and "does not exist" not in words
        assert "Hooks that did not run have 2 errors" in words


def test_a_hook_is_named_by_its_id_or_description(project):
    hooks = [
        group("exit 0 # a", id="lint", description="Lints"),
        group("exit 0 # b", description="Audit  the call"),
        group("./gate.sh", handler={"description": "gate"}, id="outer"),
        group("./plain.sh"),
    ]
    with Workbench.load(project(settings(PreToolUse=hooks))) as bench:
        assert [hook.name for hook in bench.hooks] == ["lint", "Audit the call", "gate", "plain.sh"]


@pytest.mark.parametrize(
    ("file", "is_lost"),
    [
        (".claude/settings.json", True),
        (".claude/settings.local.json", False),
        (".codex/hooks.json", False),
    ],
)
def test_check_says_when_a_start_in_a_subfolder_loses_the_policy(project, file, is_lost):
    files = {file: {"hooks": {"PreToolUse": [group("true")]}}, ".git/HEAD": "ref: refs/heads/main"}
    with Workbench.load(project(files)) as bench:
        result = bench.check()
    assert result.lost_in_subfolders == [file] * is_lost
    assert ("starts in a subfolder" in str(result)) == is_lost


def test_a_home_with_one_runtime_needs_no_flag(project, capsys):
    home = project({".codex/hooks.json": {"hooks": {}}}, "home")
    folder = project({"README.md": ""})
    assert main(["check", str(folder), "--home", str(home), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["runtime"] == "codex"


def test_explain_lists_and_describes_every_finding_and_pack(capsys):
    assert main(["explain"]) == 0
    listed = capsys.readouterr().out
    for name, text in [(code, entry.meaning) for code, entry in CATALOGUE.items()] + [
        (name, pack.blind) for name, pack in PACKS.items()
    ]:
        assert name in listed and main(["explain", name]) == 0
        assert text in " ".join(capsys.readouterr().out.split())
    assert main(["explain", "protect-secret"]) == 2
    assert "Did you mean 'protect-secrets'" in capsys.readouterr().err
