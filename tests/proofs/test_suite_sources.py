"""A suite means the same to every command that takes one."""

import json

import pytest

from workbench import Workbench, WorkbenchError, expect

UNLESS_DEV = '[ "$STAGE" = dev ] && exit 0; echo no >&2; exit 2'
IF_FROZEN = '[ -e "$CLAUDE_PROJECT_DIR/FROZEN" ] || exit 0; echo frozen >&2; exit 2'


@pytest.mark.parametrize("flags", [["--copy"], pytest.param([], marks=pytest.mark.needs("bwrap"))])
def test_a_port_is_proved_with_each_rows_files(project, cli, flags):
    # Codex keeps no transcript in Claude Code's format, so there this guard never blocks.
    guard = """#!/bin/sh
[ -e "$CLAUDE_PROJECT_DIR/FAILING" ] || exit 0
grep -q '"type": *"assistant"' "$(sed 's/.*"transcript_path":"\\([^"]*\\)".*/\\1/')" || exit 0
echo 'tests fail' >&2; exit 2
"""
    handler = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/.claude/stop.sh'}
    folder = project(
        {
            ".claude/stop.sh": guard,
            ".claude/settings.json": {"hooks": {"Stop": [{"hooks": [handler]}]}},
            "s.yaml": "must_block: [{say: Done, files: {FAILING: x}}]",
        }
    )
    code, out, _ = cli("port", folder, "--to=codex", "--suite", folder / "s.yaml", *flags, "--json")
    [trial] = json.loads(out)["proof"]
    assert (trial["before"]["got"], trial["after"]["got"], code) == ("block", "allow", 1)


def test_a_diff_fires_each_row_with_its_files(bench):
    with bench.copy() as guarded:
        guarded.add("PreToolUse", IF_FROZEN)
        result = bench.diff(guarded, [expect("ls", files={"FROZEN": ""}), "ls"])
    assert (result.total, result.flipped) == (2, 1)


def test_stress_diff_and_port_start_the_runtime_as_the_suite_says(bench, project):
    suite = project({"s.yaml": "env: {STAGE: dev}\nmust_block: [ls]"}) / "s.yaml"
    with bench.copy() as unguarded:
        bench.add("PreToolUse", UNLESS_DEV)
        assert bench.diff(unguarded, "ls").flipped == 1
        assert bench.diff(unguarded, suite).flipped == 0
        assert bench.diff(unguarded, bench.test(suite=suite)).flipped == 0
    assert not bench.stress(suite).results[0].guarded
    [trial] = bench.port("codex", suite).proof
    assert (trial.before.got, trial.after.got) == ("allow", "allow")
    assert bench.env == {}


@pytest.mark.parametrize("on_codex", ["skip", "known_gap", "must_allow", "must_ask"])
def test_a_port_accepts_what_a_row_accepts_on_the_new_runtime(bench, on_codex):
    bench.add("PreToolUse", UNLESS_DEV)
    result = bench.port("codex", [expect("ls", runtimes={"codex": on_codex}), "pwd"])
    assert len(result.proof) == (2 if on_codex == "must_ask" else 1)


def test_a_suites_options_are_for_the_runtime_that_it_names(bench, project):
    text = "runtime: claude-code\noptions: {permission_mode: dontAsk}\nmust_block: [touch x]"
    [trial] = bench.port("codex", project({"s.yaml": text}) / "s.yaml").proof
    assert trial.before.got == "block by default" and trial.after.verdict != "block"


def test_a_wrong_key_is_an_error_for_a_bench_too(bench, project):
    suite = project({"s.yaml": "options: {mode: plan}\nmust_block: [ls]"}) / "s.yaml"
    with pytest.raises(WorkbenchError, match=r"s\.yaml:1.*unknown Claude Code option 'mode'"):
        bench.stress(suite)


@pytest.mark.needs("bwrap", "claude")
def test_verify_keeps_a_suites_strict_and_env(project, settings):
    files = {
        "strict.yaml": "strict: true\nmust_block: [ls]",
        "env.yaml": "env: {STAGE: dev}\nmust_block: [ls]",
    }
    folder = project(settings(UNLESS_DEV, "./missing.sh") | files)
    with Workbench.load(folder) as bench:
        strict = bench.verify(folder / "strict.yaml")
        assert strict.rows[0].runtime == "block" and strict.errors and not strict.passed
        assert bench.verify(folder / "env.yaml").rows[0].runtime == "allow"
        assert not bench.verify(bench.test(must_block="ls", strict=True)).passed
