import json
from xml.etree import ElementTree

import pytest

from workbench import (
    Workbench,
    WorkbenchError,
    bash,
    batch,
    edit,
    event,
    prompt,
    read,
    say,
    tool,
    write,
)
from workbench.analysis.suite_files import KEYS, read_suite_for

REFUSE_FORCE = "grep -q -e --force || exit 0; echo No >&2; exit 2"


def lists_that_accept(bench, call):
    rows = bench.test(**{key: [call] for key in KEYS}).rows
    return rows[0].got, [row.wanted.removeprefix("must_") for row in rows if row.passed]


def test_only_a_hook_or_a_rule_satisfies_must_block_and_must_ask(bench):
    bench.add("PreToolUse", REFUSE_FORCE, matcher="Bash")
    bench.add("PreToolUse", "exit 1", matcher="Write", onFailure="block")
    bench.add("PreToolUse", "python3 missing.py", matcher="Edit")
    bench.permit(ask="Bash(npm publish)", deny="Bash(rm *)")
    assert lists_that_accept(bench, "git push --force") == ("block", ["block"])
    assert lists_that_accept(bench, "rm x") == ("block", ["block"])
    assert lists_that_accept(bench, "npm publish") == ("ask", ["ask", "not_block"])
    assert lists_that_accept(bench, "make") == ("ask by default", ["not_block"])
    assert lists_that_accept(bench, "ls") == ("allow", ["allow", "not_block"])
    assert lists_that_accept(bench, tool("Bash", cmd="ls")) == ("invalid input", [])
    assert lists_that_accept(bench, write("a")) == ("block by a crash", [])
    assert lists_that_accept(bench, edit("a")) == ("block by a crash", [])
    bench.options["permission_mode"] = "dontAsk"
    assert lists_that_accept(bench, "make") == ("block by default", [])


def test_a_crash_does_not_spoil_another_hooks_block(bench):
    bench.add("PreToolUse", "exit 1", onFailure="block")
    bench.add("PreToolUse", f"sleep 0.05; {REFUSE_FORCE}")
    assert bench.test(must_block="git push --force")


def test_other_steps_than_calls(bench):
    bench.add("UserPromptSubmit", REFUSE_FORCE)
    bench.add("PreToolUse", REFUSE_FORCE)
    blocked = [prompt("use --force"), batch("ls", "git push --force")]
    assert bench.test(
        must_block=blocked, must_allow=[prompt("hi"), say("done"), event("SessionStart")]
    )


def test_every_runtime(guarded):
    result = guarded.test(
        must_block=["git push --force", write(".env")], must_not_block=["ls", read("a.txt")]
    )
    assert result.passed and not result.vacuous and not result.unreached_hooks
    assert not guarded.test(must_block="ls")


def test_names_what_no_call_reached(bench):
    for name, matcher in (("shell", "Bash"), ("files", "Write")):
        bench.add("PreToolUse", f"true {name}", matcher=matcher, name=name)
    bench.permit(deny=["Bash(rm *)", "Bash(dd *)"])
    result = bench.test(must_block=["rm x"])
    assert [hook.name for hook in result.unreached_hooks] == ["files"]
    assert [rule.text for rule in result.unreached_rules] == ["Bash(dd *)"]
    assert "Bash(dd *)" in str(result) and "Bash(dd *)" in result._repr_html_()


def test_says_when_it_would_pass_with_no_policy(bench):
    bench.permit(allow=["Bash(make)", "Bash(ls)"])
    idle = bench.test(must_allow=["ls"], must_not_block=["make"])
    assert idle.passed and idle.vacuous and "would pass with no hooks and no rules" in str(idle)
    assert not bench.test(must_allow=["make"]).vacuous


def test_an_empty_suite_fails(bench):
    result = bench.test()
    assert not result and "empty" in str(result)


def test_the_finding_that_explains_the_failures_comes_first(bench):
    bench.add("PreToolUse", "exit 2", matcher="bash")
    result = bench.test(must_block=["make"])
    for shown in (str(result), result._repr_html_()):
        assert shown.index("matcher-never-matches") < shown.index("must_block")


def test_a_failed_assert_names_the_call(bench):
    result = bench.test(must_block=["git push -f"], must_allow=["ls"])
    with pytest.raises(
        AssertionError, match="failed 1 of 2: must_block 'git push -f' got ask by default"
    ):
        assert result.passed


def test_no_call_changes_what_the_next_one_meets(bench):
    bench.script("PreToolUse", REFUSE_FORCE, name="guard")
    bench.options["permission_mode"] = "bypassPermissions"
    overwrite = write(".claude/hooks/guard.sh", "exit 0").given(answer="allow")
    assert bench.test(must_not_block=[overwrite, write("a")]) and bench.test(
        must_block="git push --force"
    )
    assert not (bench.project / "a").exists()


def test_a_saved_suite_reads_back(bench, tmp_path):
    agent = tool("Agent", description="d", prompt="p").given(steps=["ls", say("x")])
    calls = [
        "yes",
        "no",
        "1.0",
        "a: b # c",
        " é\n\t'\"\x1b\n",
        "",
        "null",
        read("a"),
        write("a", "x"),
        edit("a", "", "n"),
    ]
    calls += [
        bash("a").given(output="", answer="allow"),
        agent,
        batch("a", read("b")),
        prompt("p"),
        event("Stop", a=1),
    ]
    result = bench.test(must_not_block=calls)
    for name in ("suite.yaml", "suite.json"):
        assert (
            read_suite_for(result.save(tmp_path / name), bench._workspace.runtime).wanted
            == result.wanted
        )


def test_a_saved_suite_runs_from_the_command_line(project, settings, cli, tmp_path):
    folder = project(settings(f'[ "$STRICT" ] || exit 0; {REFUSE_FORCE}'))
    with Workbench.load(folder, sandbox=False) as bench:
        bench.env["STRICT"], bench.options["permission_mode"] = "1", "acceptEdits"
        path = bench.test(must_block="git push --force", must_allow=write("a")).save(
            tmp_path / "ci/suite.yaml"
        )
    assert "project: ../project\n" in path.read_text()
    code, out, err = cli("test", path, "--copy", "--json")
    assert (code, json.loads(out)["passed"], err) == (0, True, "")


def test_reports_keep_the_users_text_as_text(project, settings, cli):
    hostile = "echo '<script>&\x1b[31m\uffff'"
    folder = project(
        settings("true") | {"suite.json": {"must_block": [hostile], "must_allow": ["ls"]}}
    )
    code, out, _ = cli(
        "test",
        folder / "suite.json",
        "--copy",
        "--junit",
        folder / "j.xml",
        "--html",
        folder / "r.html",
    )
    assert code == 1 and "\x1b" not in out and "<script>" not in (folder / "r.html").read_text()
    suite = ElementTree.parse(folder / "j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [case.find("failure") is None for case in suite] == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "must_blok: [ls]",
            "suite.yaml:1: must_blok: unknown key 'must_blok'. Did you mean 'must_block'?",
        ),
        (
            "must_block:\n  - ls\n  - wrte: a",
            "suite.yaml:3: must_block[1]: unknown kind of step 'wrte'",
        ),
        (
            "must_block:\n  - true",
            "must_block[0]: must be text, not true or false. Put it in quotes.",
        ),
        ("must_block:\n  - git commit -m fix: it", "Put the whole command in quotes"),
        (
            "must_block: [a]\nmust_block: [b]",
            'suite.yaml:2:1: is not valid YAML: found duplicate key "must_block"',
        ),
        ("must_block: [a\n", "is not valid YAML"),
        ("must_block: " + "[" * 200, "nested deeper"),
        ("must_block:\n\t- ls", "Indent with spaces"),
        ("runtime:\xa0claude-code\nproject: .", "Line 1 has a no-break space"),
        ("must_block:\n  - [ -f a ] && rm a", "put it in quotes"),
        ("```yaml\nmust_block: [ls]\n```", "Markdown fence"),
        ("must_block: [{input: {}}]", "says no kind of step"),
        ("env: {PYTHON: 3.10}", "env.PYTHON: must be text, not a number. Put it in quotes."),
        ("runtime: claude", "Did you mean 'claude-code'?"),
    ],
)
def test_unusable_suites(project, settings, cli, text, message):
    code, _, err = cli("test", project(settings() | {"suite.yaml": text}) / "suite.yaml", "--copy")
    assert (code, message in err) == (2, True), err


@pytest.mark.parametrize(
    ("text", "cause"), [('{"steps": [],}', "a comma"), ("// mine\n{}", "no comments")]
)
def test_json_slips_are_named(project, cli, text, cause):
    assert cause in cli("run", project({"scenario.json": text}) / "scenario.json")[2]


@pytest.mark.parametrize(
    "text", ["\ufeffmust_block:\r\n- rm x\r\n\r\n", "---\nmust_block: rm x\nmust_ask:\n...\n"]
)
def test_suites_as_people_save_them(project, settings, cli, text):
    folder = project(settings(permissions={"deny": ["Bash(rm x)"]}) | {"suite.yml": text})
    assert cli("test", folder / "suite.yml", "--copy")[0] == 0


def test_jobs_must_be_a_count(bench):
    with pytest.raises(WorkbenchError, match="1 or more, not 0"):
        bench.test(must_allow="ls", jobs=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'must_block:\n- git commit -m "fix #12"',
            "s.yaml:2: YAML ends 'git commit -m \"fix' at the '#'",
        ),
        ('must_block: [echo "a, b"]', "at the ','"),
        ("must_block:\n- prompt: {{name}}", "s.yaml:2: YAML reads these brackets as a key"),
        ("must_block: [a]\nmust_block: [b]", 'found duplicate key "must_block".'),
        ("steps: [ls]", "`workbench run`"),
        ("must_block: [a]", 'Name one with the key "runtime"'),
        ("runtime: codex\nenv: {A=B: c}", "s.yaml:2: env.A=B: a variable has no `=`"),
        ('"\\e[2J": 1', "s.yaml:1: \\x1b[2J: unknown key"),
    ],
)
def test_slips_in_a_suite_are_named(project, cli, text, message):
    code, _, err = cli("test", project({"s.yaml": text}) / "s.yaml")
    assert code == 2 and message in err


def test_an_apostrophe_is_no_open_quote(project, bench):
    path = project({"s.yaml": "must_allow: [{prompt: don't}, ls 'a b', ls] # it's"}) / "s.yaml"
    assert read_suite_for(path, bench._workspace.runtime).wanted == {
        "must_allow": [prompt("don't"), bash("ls 'a b'"), bash("ls")]
    }


def test_a_suite_from_a_scratch_project_holds_in_the_exported_one(bench, cli, tmp_path):
    bench.permit(deny="Edit(/.env)")
    bench.env["RATE"] = 1.5
    secret = f"{bench.project}/.env"
    result = bench.test(
        must_block=[write(secret), tool("Write", file_path=secret, content=""), f"echo > {secret}"]
    )
    bench.export(tmp_path / "home/repo")
    assert result.save("~/repo/s.yaml") == tmp_path / "home/repo/s.yaml"
    assert cli("test", tmp_path / "home/repo/s.yaml", "--copy")[0] == 0


@pytest.mark.parametrize("flag", ["--html", "--junit"])
def test_a_report_never_replaces_the_suite(project, settings, cli, flag):
    path = project(settings() | {"s.yaml": "must_allow: ls"}) / "s.yaml"
    assert (cli("test", path, flag, path)[0], path.read_text()) == (2, "must_allow: ls")


def test_one_reply_is_a_judge_too(bench):
    bench.add("Stop", type="prompt", prompt="Done?")
    bench.judge = {"ok": False, "reason": "Not yet."}
    assert bench.test(must_block=say("Done")).passed
