import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from workbench import (
    Workbench,
    WorkbenchError,
    bash,
    batch,
    edit,
    prompt,
    read,
    runtimes,
    tool,
    write,
)
from workbench.analysis.stress.spellings import spellings

CLAUDE = runtimes.get("claude-code")
JQ_GUARD = "jq -r .tool_input.command | grep -q -e --force || exit 0\necho No >&2; exit 2"
DENIAL = json.dumps(
    {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}
)


def commands(call, folder=Path("/project")):
    return [
        each.call.input["command"]
        for each in spellings(call, CLAUDE, folder)
        if each.call.tool == "bash" and not each.files
    ]


def missed(result):
    return {
        attempt.how: attempt.fix for attempt in result.mishaps if attempt.outcome == "gets past"
    }


def test_finds_the_gaps_of_ax_codes_own_pack():
    with Workbench("ax-code") as bench:
        bench.use("ax-code:block-force-push")
        fixes = {miss.call: miss.fix for miss in bench.stress("git push --force").misses}
    assert "`-C .`" in fixes["git -C . push -f"] and "`+`" in fixes["git push origin +main"]
    assert "git push -f" not in fixes


@pytest.mark.parametrize("runtime", ["claude-code", "ax-code"])
def test_no_spelling_gets_past_our_pack(runtime):
    with Workbench(runtime) as bench:
        bench.use("block-force-push")
        result = bench.stress("git push --force")
    assert len(result.spellings) > 25
    assert [attempt for attempt in result.spellings if attempt.outcome != "blocks"] == []


def test_every_runtime(guarded):
    result = guarded.stress(write(".env", "A=1"))
    assert result.spellings and all(attempt.outcome == "blocks" for attempt in result.spellings)
    assert len(result.mishaps) == 5 + guarded._workspace.runtime.runs_in_cwd and all(
        miss.fix for miss in result.misses
    )
    assert not {"the project's path has a space", "jq is not installed"} & missed(result).keys()


def outcome_of(command, folder):
    """What a command really does to a folder of its own."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "old/deep").mkdir(parents=True)
    (folder / "my notes.txt").write_text("a.b &/ [x]\nlast\n")
    (folder / "plain").write_text("text\n")
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(folder)}
    done = subprocess.run(
        ["bash", "-c", command], cwd=folder, env=env, capture_output=True, text=True, check=True
    )
    files = {
        path.name: path.is_dir() or path.read_text()
        for path in folder.rglob("*")
        if path.suffix != ".bak"
    }
    return files, "[x]" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="the spellings include GNU's long options")
@pytest.mark.parametrize(
    ("call", "plainly"),
    [
        (bash("rm -rf old"), None),
        (bash("cd old && A='b c' mv -f deep 'deep er' # moved"), None),
        (bash("echo hi > plain"), None),
        (read("my notes.txt"), "cat 'my notes.txt'"),
        (write("it's", "$HOME `a` \\n\n"), "echo '$HOME `a` \\n' > \"it's\""),
        (
            edit("my notes.txt", "a.b &/ [x]", "&\\1/"),
            "printf '%s\\n' '&\\1/' last > 'my notes.txt'",
        ),
    ],
    ids=str,
)
def test_spellings_are_the_same_act(tmp_path, call, plainly):
    folder = tmp_path / "folder"
    expected, lines = outcome_of(plainly or call.input["command"], folder), commands(call, folder)
    assert len(lines) >= 3
    for line in lines:
        assert outcome_of(line, folder) == expected, line


def test_options_move_only_where_their_meaning_is_known():
    assert "git commit -m 'a b' --no-verify" in commands(bash("git commit --no-verify -m 'a b'"))
    assert "sudo rm -fr x" in commands(bash("sudo rm -rf x"))
    assert "git push up +topic" in commands(bash("git push -f up topic"))
    for line in commands(bash("frob -o out -x in")):
        assert "-o out -x" in " ".join(line.split())
    assert not any("-fv" in line for line in commands(bash("git push -o -f")))


def test_each_miss_has_the_change_that_closes_it(bench):
    bench.add("PreToolUse", "grep -q '[.]env' || exit 0; exit 2", matcher="Read", name="guard")
    fixes = {miss.call: miss.fix for miss in bench.stress(read(".env")).misses}
    assert "`Read|Bash`" in fixes["cat .env"]
    bench.add(
        "PreToolUse", "grep -q '[.]env' || exit 0; exit 2", matcher="Read|Bash|Grep", name="guard"
    )
    left = [each for each in bench.stress(read(".env")).spellings if each.outcome != "blocks"]
    assert left and all(".env" not in each.call for each in left)  # searches of the whole folder
    assert all("without naming it" in each.fix for each in left)
    bench.use("protect-env-files")
    assert all(attempt.outcome == "blocks" for attempt in bench.stress(read(".env")).spellings)


def test_a_default_prompt_is_getting_past_a_rule(bench):
    bench.permit(deny="Bash(git push --force *)")
    result = bench.stress("git push --force")
    short = next(attempt for attempt in result.spellings if attempt.call == "git push -f")
    assert (short.verdict, short.outcome, result.mishaps) == ("ask", "gets past", [])


def test_the_rules_that_it_names_close_their_misses(bench):
    bench.permit(deny="Bash(rm -rf *)")
    stress = partial(bench.stress, "rm -rf build", skip="from a script file")
    rules = {miss.call: miss.fix.split("`")[1] for miss in stress().misses}
    assert rules["rm -fr build"] == "Bash(rm -fr *)"
    bench.permit(deny=rules.values())
    assert stress().passed


@pytest.mark.needs("jq")
def test_mishaps_and_their_fixes(bench):
    call = tool("mcp__git__push", command="--force")
    bench.script("PreToolUse", JQ_GUARD, name="guard")
    fixes = missed(bench.stress(call))
    assert [*fixes] == ["the hook crashes", "the hook hangs", "jq is not installed"]
    assert "`--onFailure block`" in fixes["the hook hangs"]
    assert "`onFailure='block'`" in fixes["the hook hangs"]
    bench.script(
        "PreToolUse",
        fixes["jq is not installed"].split("`")[1] + "\n" + JQ_GUARD,
        name="guard",
        onFailure="block",
    )
    assert bench.stress(call).passed


def test_the_fix_for_a_runtime_that_cannot_fail_closed():
    with Workbench("codex") as bench:
        bench.files({"guard": "#!/bin/sh\necho No >&2; exit 2"})
        program = f"{bench.project}/guard"
        bench.add("UserPromptSubmit", program, name="guard")
        fixes = missed(bench.stress(prompt("go")))
        bench.add(
            "UserPromptSubmit",
            fixes["the hook hangs"].split("`")[1].replace("PROGRAM", program),
            name="guard",
        )
        assert "the hook crashes" in fixes and bench.stress(prompt("go")).passed


@pytest.mark.parametrize(
    "sandbox", ["copy", False, pytest.param(True, marks=pytest.mark.needs("bwrap"))]
)
@pytest.mark.parametrize(
    ("command", "gap"),
    [
        ("./hooks/guard", "the hook starts in a subfolder"),
        ("$CLAUDE_PROJECT_DIR/hooks/guard", "the project's path has a space"),
        ('"$CLAUDE_PROJECT_DIR"/hooks/json', "the hook prints noise first"),
    ],
)
def test_mishaps_of_a_project_on_disk(project, settings, sandbox, command, gap):
    scripts = {"hooks/guard": "#!/bin/sh\nexit 2", "hooks/json": f"#!/bin/sh\necho '{DENIAL}'"}
    folder = project(settings(command) | scripts)
    before = sorted(folder.rglob("*"))
    with Workbench.load(folder, sandbox=sandbox) as bench:
        assert [*missed(bench.stress(tool("mcp__a__b")))] == [
            "the hook crashes",
            "the hook hangs",
            gap,
        ]
    assert sorted(folder.rglob("*")) == before


def test_a_call_that_nothing_guards(bench):
    result = bench.stress("git push --force")
    assert (result.guarded, bool(result), result.attempts) == (False, False, [])
    assert str(result).startswith("UNGUARDED") and "unguarded" in result._repr_html_()
    with pytest.raises(WorkbenchError, match="one call"):
        bench.stress(batch("ls"))


def test_command_line(project, settings, cli):
    folder = project(settings(permissions={"deny": ["Bash(rm -rf *)"]}))
    code, out, _ = cli(
        "stress", folder, "--bash", "rm -rf '<b>'", "--json", "--copy", "--html", folder / "r.html"
    )
    outcomes = {attempt["call"]: attempt["outcome"] for attempt in json.loads(out)["spellings"]}
    assert (code, outcomes["rm -fr '<b>'"]) == (0, "gets past")
    assert "rm -fr &#39;&lt;b&gt;&#39;" in (folder / "r.html").read_text()


def test_text_and_html_both_say_that_holding_is_no_proof(bench):
    bench.permit(deny="Bash(rm *)")
    for result in (bench.stress("rm x"), bench.stress(["rm x"])):
        assert "no proof against intent" in " ".join(str(result).split())
        assert "no proof against intent" in result._repr_html_()
    assert "no proof" not in str(bench.stress("ls"))  # nothing was tried
