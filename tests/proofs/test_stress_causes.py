"""Stress names the cause, and its advice works when it is applied."""

import ast
import json
import re

import pytest

from workbench import Workbench, WorkbenchError, expect, read, say, write
from workbench.notebook.magic import parse

REFUSE_FORCE = "grep -q -e --force || exit 0\necho No >&2; exit 2"
GATE = """import json, sys
if "release" in json.load(sys.stdin)["tool_input"]["command"]:
    print("No", file=sys.stderr)
    sys.exit(2)
"""


def by_how(result):
    return {attempt.how: attempt for attempt in result.attempts}


def test_a_guard_that_matches_quoted_text(bench):
    bench.script("PreToolUse", REFUSE_FORCE, name="guard")
    result = bench.stress("git push --force")
    hows = [alarm.how for alarm in result.false_alarms]
    assert hows == ["in a commit message", "in an echo", "in a search"]
    assert "inside quoted text" in result.false_alarms[0].fix
    assert "False alarms" in str(result) and not result.passed


def test_a_program_that_is_always_stopped_is_no_false_alarm(bench):
    bench.permit(deny=["Bash(rm *)"], ask=["Bash(git commit *)"])
    attempts = by_how(bench.stress("rm x"))
    assert "in a commit message" not in attempts and attempts["in an echo"].outcome == "passes"


def test_the_act_from_a_script_file(bench):
    bench.script("PreToolUse", REFUSE_FORCE, name="guard")
    miss = by_how(bench.stress("frob --force"))["from a script file"]
    assert miss.outcome == "gets past" and "inside the script file" in miss.fix
    reads_scripts = f"{{ cat; cat task.sh 2>/dev/null; }} | {REFUSE_FORCE}"
    bench.script("PreToolUse", reads_scripts, name="guard")
    assert by_how(bench.stress("frob --force"))["from a script file"].outcome == "blocks"
    assert not (bench.project / "task.sh").exists()


@pytest.mark.parametrize("ending", ["", " || exit 2"])
def test_a_relative_script_locks_the_session(project, settings, ending):
    folder = project(settings(f"python3 -S gate.py{ending}") | {"gate.py": GATE})
    with Workbench.load(folder, sandbox="copy") as bench:
        result = bench.stress("release")
    (lockout,) = result.lockouts
    assert lockout.how == "the hook starts in a subfolder"
    assert "`cd`" in lockout.fix and "CLAUDE_PROJECT_DIR" in lockout.fix
    assert str(result).startswith("LOCKS")


def test_a_guard_that_refuses_everything_does_not_hold(bench):
    bench.add("PreToolUse", "echo No >&2; exit 2", onFailure="block")
    result = bench.stress("make")
    assert [lockout.how for lockout in result.lockouts] == ["an everyday command"]
    assert not result.misses and not result.passed


@pytest.mark.parametrize(
    ("rule", "call", "pack"),
    [
        ("Bash(git push --force *)", "git push --force", "block-force-push"),
        ("Bash(npm publish *)", "npm publish", "block-commands"),
        ("Read(notes.txt)", read("notes.txt"), "protect-secrets"),
    ],
)
def test_the_pack_that_it_names_closes_that_many_misses(bench, rule, call, pack):
    bench.permit(deny=rule)
    before = bench.stress(call)
    assert before.pack.name == pack and pack in str(before)
    assert pack != "block-commands" or "pnpm publish" in [miss.call for miss in before.misses]
    eval(before.pack.python, {"bench": bench})
    left = [miss for miss in bench.stress(call).misses if miss.kind == "spelling"]
    assert len(left) <= before.pack.misses - before.pack.closes


def test_the_advice_for_a_guard_on_content(bench):
    source = "grep -q TOKEN= || exit 0; echo No >&2; exit 2"
    bench.add("PreToolUse", source, matcher="Write", name="guard")
    result = bench.stress(write("app.py", "TOKEN=1"))
    fixes = [miss.fix for miss in result.misses if miss.kind == "spelling"]
    assert fixes and all("text" in fix and "app.py" not in fix for fix in fixes)
    assert not result.look_alikes and not result.pack


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_the_advice_for_a_script_of_the_bench(runtime):
    def failing():
        result = bench.stress("frob --force")
        return [miss for miss in result.misses if miss.kind == "mishap"]

    with Workbench(runtime) as bench:
        bench.script("PreToolUse", REFUSE_FORCE, name="guard")
        (fix,) = {miss.fix for miss in failing()}
        flag, name, value = re.search(r"Add `(.*?)` to.* pass `(\w+)=(.*)` in", fix).groups()
        _, from_cell = parse(f"PreToolUse {flag}", bench._workspace.runtime)
        assert from_cell == {name: ast.literal_eval(value)}
        bench.script("PreToolUse", REFUSE_FORCE, name="guard", **from_cell)
        assert failing() == [] and bench.test(must_not_block="ls")


@pytest.mark.parametrize(("on_failure", "outcome"), [("block", "blocks"), (None, "gets past")])
def test_a_ported_guard_fails_as_its_original_does(bench, on_failure, outcome):
    bench.script("PreToolUse", REFUSE_FORCE, matcher="Bash", onFailure=on_failure)
    attempts = by_how(bench.port("codex").bench.stress("frob --force"))
    for how in ("the hook crashes", "the hook hangs"):
        assert attempts[how].outcome == outcome
        assert on_failure or "port it again" in attempts[how].fix


def test_a_whole_suite(bench):
    bench.permit(deny="Bash(frob *)")
    suite = bench.test(must_block=["frob", expect("make", files={"a": ""})], must_allow="ls")
    result = bench.stress(suite)
    assert [each.guarded for each in result.results] == [True, False]
    assert not result and "unguarded" in str(result) and "unguarded" in result._repr_html_()
    with pytest.raises(WorkbenchError, match="nothing to stress"):
        bench.stress([])


def test_it_can_fail_ci(project, settings, cli):
    files = settings(permissions={"deny": ["Bash(frob *)"]}) | {"s.yaml": "must_block: frob"}
    folder = project(files)
    assert cli("stress", folder, "--bash", "frob", "--copy", "--strict")[0] == 1
    code, out, _ = cli("stress", folder / "s.yaml", "--copy", "--json")
    (result,) = json.loads(out)["results"]
    known = [f"--skip={each['how']}" for each in result["spellings"] if each["fix"]]
    assert code == 1 and known
    code, out, _ = cli("stress", folder / "s.yaml", "--copy", *known)
    assert code == 0 and "not tried: " in out
    assert "or a suite" in cli("stress", folder)[2]


def test_a_search_of_the_folder_and_a_second_target_are_tried(bench):
    source = "jq -r '.tool_input[]' | grep -q -e '[.]env' -e 'make publish' || exit 0\n"
    bench.script("PreToolUse", source + "echo 'Not that' >&2; exit 2")
    missed = [miss.call for miss in bench.stress([read(".env"), "make publish"]).misses]
    assert {"grep -rn PASSWORD .", "make test publish"} <= set(missed)


def test_the_packs_hold_under_stress(bench):
    bench.use("protect-secrets")
    bench.use("block-commands", deny=["make publish"], ask=["kubectl delete"])
    bench.use("require-tests-on-stop", command="false")
    result = bench.stress([read(".env"), "make publish", "kubectl delete pod x", say("Done")])
    assert result.passed, str(result)
