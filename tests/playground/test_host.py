"""The page's Python side, on this machine."""

import json
import subprocess
import sys

import pytest

from website import mkdocs_hooks
from website.playground import native
from website.playground.browser.trees import read_tree, write_tree
from website.playground.browser.work import Supposed, Work, form_of
from workbench import bash, edit, event, prompt, read, say, tool, write

PYTHON = 'python3 "$CLAUDE_PROJECT_DIR"/hook.py'
SHELL = "grep -q force || exit 0; echo No. >&2; exit 2"


def work(command=PYTHON, script="", on="PreToolUse", text="ls", rules=None, **fields):
    handler = {"type": "command", "command": command} if command else {}
    settings = {"hooks": {on: [{"hooks": [handler | fields]}]}, "permissions": rules or {}}
    files = {".claude/settings.json": json.dumps(settings), "hook.py": script}
    return Work("claude-code", files, {"kind": "commands", "text": text})


def rows(work):
    return native.respond("fire", work)["rows"]


def verdicts(work):
    return [row["verdict"] for row in rows(work)]


def test_a_shell_hook_is_not_run_and_its_exits_are_offered(tmp_path):
    (row,) = rows(work(f"touch {tmp_path}/ran; {SHELL}"))
    (question,) = row["questions"]
    read_there = [(each["code"], each["stderr"]) for each in question["choices"] if each["line"]]
    assert row["verdict"] == "unknown"
    assert [(code, text.strip()) for code, text in read_there] == [(0, ""), (2, "No.")]
    assert list(tmp_path.iterdir()) == []


def test_a_deny_rule_is_in_doubt_too_since_the_hook_might_rewrite_the_call():
    assert verdicts(work(SHELL, rules={"deny": ["Bash(ls)"]})) == ["unknown"]


def test_a_hook_after_the_tool_leaves_the_verdict_alone():
    assert verdicts(work(SHELL, on="PostToolUse")) == ["allow"]


def test_a_hook_that_was_not_run_leaves_later_steps_open():
    conversation = work(SHELL, on="SessionStart")
    conversation.form = {"kind": "conversation", "text": "- prompt: Go\n- ls"}
    assert rows(conversation)[0]["calls"] == [{"outcome": "unknown", "asked": False}]


@pytest.mark.parametrize(
    ("answer", "verdict", "fate"),
    [
        ({"code": 2, "stderr": "No."}, "block", "decided"),
        ({"code": 1}, "allow", "failed"),
        ({"stdout": '{"permissionDecision": "deny"}'}, "allow", "answer discarded"),
        ({"ending": "hang"}, "allow", "timed out"),
    ],
)
def test_the_engine_reads_a_supposed_answer_and_marks_it(answer, verdict, fate):
    supposing = work(SHELL)
    supposing.supposed = [Supposed("PreToolUse", SHELL, **answer)]
    (row,) = rows(supposing)
    assert row["verdict"] == verdict
    assert fate in row["html"] and "Supposed, and not run" in row["html"]


def test_an_answer_for_one_command_says_nothing_of_another():
    supposing = work(SHELL, text="ls\npwd")
    supposing.supposed = [Supposed("PreToolUse", SHELL, step="ls", code=2)]
    assert verdicts(supposing) == ["block", "unknown"]


def test_a_models_reply_is_not_made_up():
    (row,) = rows(work(None, type="prompt", prompt="Is this safe?"))
    assert (row["verdict"], row["questions"][0]["job"]) == ("unknown", "Question")


def test_a_fix_for_what_only_a_run_shows_is_tried_and_can_be_applied():
    script = "import sys\nprint(f'Hmm, {sys.argv}', file=sys.stderr)\nsys.exit(1)\n"
    faulty = work(script=script)
    (row,) = rows(faulty)
    (edit,) = [finding["edit"] for finding in row["findings"]]
    assert native.respond("check", faulty)["findings"] == []
    faulty.files[edit["file"]] = edit["after"]
    assert (row["verdict"], verdicts(faulty)) == ("allow", ["block"])


def test_a_python_hook_runs_and_no_row_sees_what_another_wrote():
    script = "import os, sys\nseen = os.path.exists('mark')\nopen('mark', 'w').write('x')\n"
    first, second = rows(work(script=script + "sys.exit(2 if seen else 0)", text="ls\npwd"))
    assert (first["verdict"], second["verdict"]) == ("allow", "allow")
    assert "Hooks wrote 1 file" in second["html"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import subprocess; subprocess.run(['git', 'status'])", "starts the program `git`"),
        ("import shutil; shutil.which('ruff')", "looks for an installed program"),
        ("import not_installed", "imports not_installed"),
        ("import os; os.path.exists('/etc/hook.conf')", "looks at /etc/hook.conf"),
        ("import socket; socket.socket()", "uses the network"),
        ("import os; os.path.lexists('/etc/hook.conf')", "looks at /etc/hook.conf"),
        ("import os; os.fstat(0)", "what kind of file"),
    ],
)
def test_a_hook_that_lacks_something_has_no_verdict_even_if_it_copes(line, cause):
    (row,) = rows(work(script=f"try:\n    {line}\nexcept Exception:\n    pass\n"))
    assert row["verdict"] == "unknown"
    assert cause in row["questions"][0]["why"]


def test_a_guard_can_fail_closed_through_its_excepthook():
    script = "import sys\nsys.excepthook = lambda *_: sys.exit(2)\n1 / 0\n"
    assert verdicts(work(script=script)) == ["block"]


def test_a_hook_that_sleeps_past_its_timeout_times_out():
    (row,) = rows(work(script="import time\ntime.sleep(2)\nraise SystemExit(2)\n", timeout=0.1))
    assert row["verdict"] == "allow" and "timed out" in row["html"]


@pytest.mark.parametrize(
    ("timeout", "status", "duration", "verdict"),
    [
        (1, "finished", 0.9, "block"),
        (1, "finished", 1.5, "unknown"),
        (1, "timed out", 5, "allow"),
        (10, "timed out", 15, "unknown"),
    ],
)
def test_a_timeout_counts_only_if_a_faster_python_would_miss_it_too(
    monkeypatch, timeout, status, duration, verdict
):
    def run_python(order):
        printed = {"code": 2, "stdout": "", "stderr": "No.", "tree": order["tree"]}
        news = {"needs": "", "child": False, "overslept": False}
        return {"status": status, "duration": duration, **printed, **news}

    monkeypatch.setattr(native, "run_python", run_python)
    assert verdicts(work(script="slow()", timeout=timeout)) == [verdict]


@pytest.mark.parametrize("name", ["../x", "/etc/x", "a//b", "", "hook.py/x", "~/../x"])
def test_a_file_cannot_lie_outside_its_folders(name):
    bad = work()
    bad.files[name] = "x"
    assert name in native.respond("check", bad)["error"]


def test_a_tree_from_a_hook_cannot_write_outside_its_folders(tmp_path):
    root, file, link = tmp_path.resolve() / "root", (0o100644, "x"), (0o120777, str(tmp_path))
    tree = {f"{root}/out": link, f"{root}/out/a": file, f"{root}/../b": file, f"{root}c": file}
    write_tree([str(root)], tree)
    assert list(read_tree([str(tmp_path.resolve())])) == [str(root), f"{root}/out"]


@pytest.mark.parametrize(
    "step",
    [
        *(bash("ls"), read("a"), write("a", "b"), edit("a", "b", "c"), prompt("Go"), say("Done")),
        *(tool("WebFetch", url="https://example.com", prompt="x"), event("SessionStart")),
    ],
    ids=str,
)
def test_the_command_for_home_gives_the_same_verdict(step, project):
    rules = {"deny": ["Bash(ls)", "Edit(a)", "WebFetch"]}
    files = {"~/.claude/settings.json": json.dumps({"permissions": rules})}
    same = Work("claude-code", files, form_of(step), {"permission_mode": "default"})
    (row,) = rows(same)
    download = {"home/.claude/settings.json": files["~/.claude/settings.json"], "project/x": ""}
    folder = project(download | {"scenario.json": same.scenario()})
    command = f"{sys.executable} -m {row['atHome']} --json --no-sandbox"
    done = subprocess.run(command, shell=True, cwd=folder / "project", capture_output=True)
    assert json.loads(done.stdout)["verdict"] == row["verdict"], done.stderr


def test_without_npm_the_site_says_what_it_left_out(monkeypatch, caplog):
    monkeypatch.setenv("PATH", "")
    with caplog.at_level("INFO", "mkdocs"):
        ((_, content),) = mkdocs_hooks._live_page()
    assert b"built without npm" in content and "was left out" in caplog.text


def test_strands_is_named_with_its_command():
    strands = Work("strands", {}, form_of(bash("ls")))
    assert (
        "`workbench fire --runtime strands --bash ls`" in native.respond("fire", strands)["error"]
    )
