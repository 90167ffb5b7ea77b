import json
import subprocess
import sys

import pytest

from workbench import (
    Workbench,
    WorkbenchError,
    bash,
    edit,
    event,
    prompt,
    read,
    runtimes,
    say,
    tool,
    write,
)
from workbench.cli import main

OTHERS = [name for name in runtimes.NAMES if name != "claude-code"]

MEANINGS = """\
case $(cat) in
  *'"tool_input":{"command":"exit 1"'*) echo broken >&2; exit 1 ;;
  *'"tool_input":{"command":"exit 2"'*) echo MARK_NO >&2; exit 2 ;;
  *'"tool_input":{"command":"silent 2"'*) exit 2 ;;
  *'"tool_input":{"command":"exit 3"'*) echo broken >&2; exit 3 ;;
  *'"tool_input":{"command":"text"'*) echo hello ;;
  *'"tool_input":{"command":"misspelt"'*) echo '{"decision": "deny"}' ;;
  *'"tool_input":{"command":"ask"'*)
    echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}' ;;
  *'"tool_input":{"command":"rewrite"'*)
    echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse",
      "updatedInput": {"command": "safe"}}}' ;;
esac
"""

NATIVE_GUARDS = {
    "ax-code": (
        "PreToolUse",
        "bash",
        """grep -q '^{"command":"bad"' && exit 1; exit 0""",
        {"blockOnFailure": True},
    ),
    "codex": (
        "PreToolUse",
        "Bash",
        """grep -q '"command":"bad"' && echo no >&2 && exit 2; exit 2""",
        {},
    ),
    "gemini-cli": (
        "BeforeTool",
        "shell",
        """grep -q 'run_shell_command.*"bad"' && echo no && exit 3; exit 2""",
        {},
    ),
    "gemini-api": (
        "pre_tool_execution",
        ".*",
        """grep -q '"code":"bad"' && echo '{"decision":"deny"}' && exit; exit 2""",
        {},
    ),
    "copilot-cli": (
        "preToolUse",
        "bash",
        """grep -q '"toolArgs":{"command":"bad"' && exit 1; exit 0""",
        {},
    ),
    "cursor": ("beforeShellExecution", "^bad", """echo '{"permission":"deny"}'""", {}),
    "strands": ("BeforeToolCallEvent", "shell", """grep -q 'shell.*"bad"' && exit 1; exit 0""", {}),
}


@pytest.fixture
def bench():
    with Workbench() as made:
        made.options["permission_mode"] = "bypassPermissions"
        yield made


def hooked(bench, step):
    """The verdict, where a hook gave it."""
    trace = bench.fire(step)
    return trace.verdict if trace.decided_by.kind == "hook" else "allow"


def errors(result):
    return [finding.message for finding in result.findings if finding.severity == "error"]


def settings(command, matcher="Bash", name="PreToolUse", **fields):
    return {
        "hooks": {
            name: [
                {"matcher": matcher, "hooks": [{"type": "command", "command": command, **fields}]}
            ]
        }
    }


@pytest.mark.parametrize("target", OTHERS)
def test_results_keep_their_meaning(bench, target):
    bench.script("PreToolUse", MEANINGS, matcher="Bash", name="guard")
    result = bench.port(
        target, ["exit 1", "exit 2", "silent 2", "exit 3", "text", "misspelt", "ask", "rewrite"]
    )
    after = {trial.call: trial.after for trial in result.proof}
    verdicts = {call: shot.verdict for call, shot in after.items()}
    asked, rewritten = verdicts.pop("ask"), after["rewrite"].trace
    assert asked == ("block" if target in ("codex", "gemini-api") else "ask")
    assert "safe" in rewritten.final_input.values() or (
        verdicts["rewrite"] == "block" and "safe" in rewritten.why
    )
    assert [call for call in verdicts if verdicts[call] == "block" and call != "rewrite"] == [
        "exit 2",
        "silent 2",
    ]
    assert "MARK_NO" in "".join(after["exit 2"].trace.model_saw)
    assert result.passed


@pytest.mark.parametrize("source", OTHERS)
def test_a_guard_of_any_runtime_guards_on_another(source):
    name, matcher, script, fields = NATIVE_GUARDS[source]
    with Workbench(source) as bench:
        bench.script(name, script, matcher=matcher, **fields)
        ported = bench.port(runtimes.NAMES[runtimes.NAMES.index(source) - 1])
        assert [hooked(ported, command) for command in ("bad", "good")] == ["block", "allow"]


@pytest.mark.parametrize("target", OTHERS)
def test_a_file_guard_finds_its_path(bench, target):
    bench.script(
        "PreToolUse", """! grep -q '"file_path":"/[^"]*/secret"' || exit 2""", matcher="Edit|Write"
    )
    ported = bench.port(target).bench
    steps = [write("secret", "x"), edit("a/secret"), write("other", "secret"), read("secret")]
    assert [hooked(ported, step) for step in steps] == ["block", "block", "allow", "allow"]


def test_every_file_of_a_patch_is_checked(bench):
    bench.add("PreToolUse", "exit 2", matcher="Edit", if_="Edit(*.lock)")
    ported = bench.port("codex").bench
    for last in ("Delete File: a/b.lock", "Update File: x\n*** Move to: b.lock\n@@\n-a\n+b"):
        patch = f"*** Begin Patch\n*** Add File: a.txt\n+hi\n*** {last}\n*** End Patch\n"
        assert hooked(ported, tool("apply_patch", command=patch)) == "block"
    assert hooked(ported, edit("a.txt")) == "allow"


def test_a_file_guard_holds_for_the_other_tools_that_change_files(bench):
    bench.add("PreToolUse", """! grep -q '/a.lock".*MARK' || exit 2""", matcher="Edit|Write")
    ax, copilot = bench.port("ax-code"), bench.port("copilot-cli")
    patch = "*** Begin Patch\n*** Add File: a.lock\n+MARK\n*** End Patch"
    assert hooked(ax, tool("apply_patch", patchText=patch)) == "block"
    assert (
        hooked(
            ax,
            tool("multiedit", filePath="a.lock", edits=[{"oldString": "a", "newString": "MARK"}]),
        )
        == "block"
    )
    assert (
        hooked(
            copilot, tool("str_replace_editor", command="create", path="a.lock", file_text="MARK")
        )
        == "block"
    )
    assert hooked(copilot, tool("apply_patch", input=patch.replace("a.lock", "b"))) == "allow"


def test_a_codex_hook_gets_a_patch_elsewhere():
    with Workbench("codex") as bench:
        bench.add("PreToolUse", "! grep 'Update File: secret' >&2 || exit 2", matcher="apply_patch")
        ported = bench.port("gemini-cli").bench
        assert [hooked(ported, step) for step in (edit("secret"), edit("other"))] == [
            "block",
            "allow",
        ]


@pytest.mark.parametrize("condition", ["Bash(rm *)", "Bash(git push:*)", "Bash(*.sh)"])
def test_a_filter_selects_the_same_commands(bench, condition):
    bench.add("PreToolUse", "exit 2", matcher="Bash", if_=condition)
    calls = [
        "rm",
        "ls; A=1 rm  x",
        "(git push) >o",
        "echo 'rm x'",
        "echo $(rm x)",
        "echo $A",
        "timeout 5 ./a.sh",
        "rmdir",
    ]
    result = bench.port("gemini-cli", calls)
    # What no hook blocks is left to each runtime's mode, and Gemini CLI's asks.
    blocked = {(trial.before.verdict, trial.after.verdict == "block") for trial in result.proof}
    assert blocked == {("allow", False), ("block", True)}


def test_events_matchers_timeouts_and_layers_are_translated(bench):
    bench.add("PreToolUse", "true", matcher="Bash|Write", timeout=30, layer="user")
    bench.add("Stop", "false", layer="local")
    guard, stop = sorted(
        (move.after for move in bench.port("gemini-cli").moves), key=lambda hook: hook.layer
    )[::-1]
    assert (guard.event, guard.layer, guard.fields["timeout"]) == ("BeforeTool", "user", 30000)
    assert guard.matcher == "^(run_shell_command|write_file)$"
    assert (stop.event, stop.layer) == ("AfterAgent", "project")


@pytest.mark.parametrize("target", ["codex", "gemini-cli", "copilot-cli", "cursor"])
def test_a_conversation_hears_the_same(bench, target):
    bench.add("SessionStart", "echo MARK_START", matcher="startup")
    bench.add("PostToolUse", "echo MARK_AFTER >&2; exit 2", matcher="Bash")
    bench.add("Stop", """grep -q '"stop_hook_active":true' || { echo MARK_MORE >&2; exit 2; }""")
    bench.add("UserPromptSubmit", """! grep -q '"prompt":"secret"' || exit 2""")
    ported = bench.port(target).bench
    timeline = ported.run([prompt("go"), bash("ls").given(output="MARK_OUTPUT"), say("done")])
    seen = "".join(timeline.model_saw)
    assert [
        mark
        for mark in ("MARK_START", "MARK_AFTER", "MARK_OUTPUT", "MARK_MORE")
        if mark not in seen
    ] == []
    assert timeline.model_calls == 3
    assert ported.fire(prompt("secret")).verdict == "block"


def test_a_matcher_on_another_subject_still_selects(bench):
    bench.add("SessionStart", "echo MARK", matcher="resume|clear")
    ported = bench.port("gemini-cli").bench
    saw = [
        bool(ported.fire(event("SessionStart", source=source)).model_saw)
        for source in ("startup", "resume")
    ]
    assert saw == [False, True]


def test_an_allow_that_approved_nothing_does_not_become_an_approval():
    with Workbench("cursor") as bench:
        bench.add("preToolUse", """echo '{"permission": "allow"}'""")
        assert bench.port("claude-code").bench.fire("npm publish").verdict == "ask"


def test_a_guard_that_fails_closed_still_does_on_a_timeout(bench):
    bench.add("PreToolUse", "exec sleep 30", timeout=2, onFailure="block")
    ported = bench.port("gemini-api").bench
    assert hooked(ported, "ls") == "block"
    assert ported.hooks[0].timeout == 7  # the hook keeps its time, and the adapter gets more


@pytest.mark.parametrize("target", ["codex", "gemini-api"])
def test_a_call_is_blocked_where_the_adapter_cannot_run(bench, target):
    bench.add("PreToolUse", "true")
    ported = bench.port(target).bench
    next(ported.project.rglob("adapter.py")).unlink()
    assert hooked(ported, "ls") == "block"


@pytest.mark.parametrize(
    ("target", "name", "fields", "why"),
    [
        ("codex", "PreToolUse", {"matcher": "Read"}, "starts no PreToolUse hook for Read"),
        ("codex", "PreToolUse", {"matcher": "Read|Write"}, "reads files through the shell"),
        ("gemini-cli", "PreToolUse", {"matcher": "Bash|mcp__db__.*"}, "mcp__db__"),
        ("gemini-api", "UserPromptSubmit", {}, "no event like UserPromptSubmit"),
        ("ax-code", "Stop", {}, "cannot prevent anything"),
        ("codex", "PreToolUse", {"type": "prompt"}, "its type is prompt"),
    ],
)
def test_a_guard_that_would_stop_guarding_is_an_error(bench, target, name, fields, why):
    bench.add(name, "exit 2", **fields)
    result = bench.port(target)
    assert not result.passed
    assert why in errors(result)[0]


@pytest.mark.parametrize(
    "ending", ["sys.exit(0 if ok else 2)", "process.exitCode = 2", "BLOCKING=2", "exit $status"]
)
def test_a_guard_of_prompts_is_known_by_its_exit_code(bench, ending):
    bench.script("UserPromptSubmit", ending)
    assert not bench.port("gemini-api").passed


def test_a_guard_that_reads_an_input_which_the_new_tool_lacks_is_lost(bench, tmp_path):
    bench.add("PreToolUse", '! grep -q \'"url":"bad\' || exit 2', matcher="WebFetch")
    result = bench.port("gemini-cli")
    assert "reads url of WebFetch" in errors(result)[0]
    assert result.export(tmp_path, dry_run=True).notes[0].startswith("Guard lost")


def test_a_port_stands_for_its_bench(bench):
    bench.add("PreToolUse", "exit 2", matcher="Bash")
    result = bench.port("gemini-cli")
    assert (result.runtime, result.hooks[0].event, result.fire("ls").verdict) == (
        "gemini-cli",
        "BeforeTool",
        "block",
    )
    assert not hasattr(result, "fired")


def test_data_comes_along_but_not_the_old_settings(project, tmp_path):
    files = {".claude/settings.json": settings("sh g.sh"), ".claude/words.txt": "bad\n"}
    folder = project(
        files | {"g.sh": '! grep -qf "$CLAUDE_PROJECT_DIR/.claude/words.txt" || exit 2'}
    )
    Workbench.load(folder).port("cursor").export(tmp_path / "out")
    assert hooked(Workbench.load(tmp_path / "out", sandbox=False), "bad") == "block"


def test_what_guards_nothing_is_only_listed(bench):
    bench.add("Notification", "true")
    bench.add("Stop", "echo done")
    bench.permit(allow="Bash(ls *)")
    result = bench.port("gemini-api")
    assert result.passed
    assert [finding.code for finding in result.findings] == ["not-ported"] * 3


def test_a_rule_is_lost_and_the_proof_shows_it(bench):
    bench.permit(deny="Bash(npm publish *)")
    result = bench.port("codex", bench.test(must_block=["npm publish"], must_not_block=["ls"]))
    assert [trial.outcome for trial in result.proof] == ["weaker", "same"]
    assert len(errors(result)) == 2


def test_a_port_can_be_ported_on(bench):
    bench.add("PreToolUse", "! grep -q wrong || exit 2", matcher="Bash", name="guard")
    bench.add("PreToolUse", "exit 2", name="off")
    bench.disable("off")
    back = bench.port("codex").bench.port("claude-code").bench.port("codex").bench
    assert [hooked(back, command) for command in ("wrong", "good")] == ["block", "allow"]


def test_the_same_runtime_is_refused(bench):
    with pytest.raises(WorkbenchError, match="already"):
        bench.port("claude-code")


@pytest.mark.needs("bwrap")
def test_hooks_from_disk_stay_in_the_sandbox(project, tmp_path):
    outside = tmp_path / "outside"
    folder = project({".claude/settings.json": settings(f"touch '{outside}'; exit 2")})
    with Workbench.load(folder) as bench:
        ported = bench.port("codex", ["ls"]).bench
        assert ported.copy().fire("ls").runs[0].result is not None
        bench.compare("ls")
    assert not outside.exists()


@pytest.mark.parametrize(
    "command",
    [
        'python3 "${CLAUDE_PROJECT_DIR}/.claude/hooks/guard.py"',
        "cd . && .claude/hooks/climbing.sh",
        "sh tools/guard.sh",
    ],
)
def test_scripts_come_along_to_another_folder(project, tmp_path, capsys, command):
    files = {
        ".claude/settings.json": settings(command),
        ".claude/hooks/guard.py": "#!/usr/bin/env python3\nimport sys\nfrom lib.words import BAD\n"
        "sys.exit(2 if BAD in sys.stdin.read() else 0)\n",
        ".claude/hooks/lib/words.py": "BAD = 'forbidden'\n",
        ".claude/hooks/climbing.sh": '#!/bin/sh\n. "$(dirname "$0")/../../tools/guard.sh"\n',
        "tools/guard.sh": "! grep -q forbidden || exit 2\n",
    }
    out = tmp_path / "new project"
    words = [
        "port",
        str(project(files)),
        "--to",
        "codex",
        "--copy",
        "--out",
        str(out),
        "--bash",
        "forbidden",
        "--json",
    ]
    assert main(words) == 0
    assert [trial["after"]["got"] for trial in json.loads(capsys.readouterr().out)["proof"]] == [
        "block"
    ]
    line = json.loads((out / ".codex/hooks.json").read_text())["hooks"]["PreToolUse"][0]["hooks"][
        0
    ]["command"]

    def start(text):
        stdin = json.dumps({"tool_name": "Bash", "tool_input": {"command": text}})
        return subprocess.run(
            ["sh", "-c", line], input=stdin, cwd=out / ".codex", capture_output=True, text=True
        )

    assert [start(text).returncode for text in ("forbidden", "ls")] == [2, 0]


def test_a_link_out_of_the_project_is_not_copied(project, tmp_path):
    (tmp_path / "private.sh").write_text("#!/bin/sh\n# MARK_PRIVATE\n")
    folder = project({".claude/settings.json": settings(".claude/guard.sh")})
    (folder / ".claude/guard.sh").symlink_to(tmp_path / "private.sh")
    assert (
        "MARK_PRIVATE"
        not in Workbench.load(folder).port("codex").export(tmp_path / "out", dry_run=True).diff
    )


def test_a_runtime_that_reads_the_old_settings_too_is_named(project):
    folder = project({".claude/settings.json": settings("exit 1")})
    result = Workbench.load(folder, sandbox="copy").port("copilot-cli", ["ls"])
    assert "runs-twice" in [finding.code for finding in result.findings]
    assert result.proof[0].after.verdict == "allow"


def test_the_command_exits_1_when_a_guard_is_lost(project, tmp_path, capsys):
    folder = project(
        {
            ".claude/settings.json": settings("exit 2 # <b>", "Read"),
            "suite.yaml": "must_block: [{read: a}]",
        }
    )
    report = tmp_path / "report.html"
    words = [
        "port",
        str(folder),
        "--to",
        "codex",
        "--copy",
        "--suite",
        str(folder / "suite.yaml"),
        "--html",
        str(report),
    ]
    assert main(words) == 1
    assert "would stop guarding" in capsys.readouterr().out
    assert "exit 2 # &lt;b&gt;" in report.read_text()


def test_the_adapter_imports_only_the_standard_library():
    from workbench.adapter import script as adapter

    done = subprocess.run(
        [sys.executable, "-I", "-S", adapter.__file__, "none.json"], capture_output=True, text=True
    )
    assert done.stderr.startswith("The adapter could not run its hook (FileNotFoundError")


def test_a_port_that_carried_nothing_says_so(bench):
    bench.permit(allow="Read")
    result = bench.port("codex")
    assert str(result).startswith("NOTHING PORTED")
    assert "wb-banner wb-good" not in result._repr_html_()


def test_a_default_prompt_against_an_allow_is_not_the_same():
    bench = Workbench()
    bench.add("PreToolUse", "true")
    result = bench.port("ax-code", ["npm publish"])
    (trial,) = result.proof
    assert (trial.before.got, trial.after.got) == ("ask by default", "allow")
    assert trial.outcome == "differs"
    assert result.passed


def test_a_guard_ported_to_cursor_gives_its_reason_as_text():
    with Workbench() as bench:
        bench.script("PreToolUse", "echo 'Not on main' >&2; exit 2", matcher="Bash")
        with bench.port("cursor").bench as ported:
            [told] = ported.fire("ls").model_saw
    assert told == "Hook blocked with message: Not on main"


def test_a_plugins_hook_is_named_as_left_out(project):
    hooks = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}
    plugin = project({".claude-plugin/plugin.json": {"name": "guards"}, "hooks/hooks.json": hooks})
    with Workbench.load(plugin, "claude-code", sandbox=False) as bench:
        [finding] = bench.port("codex").findings
        assert finding.code == "guard-lost" and "belongs to a plugin" in finding.message
        assert "belongs to a plugin" in bench.compare("ls")["codex"].why


@pytest.mark.needs("bwrap")
def test_a_guard_that_the_sandbox_holds_is_not_proved(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ALLOW_PUSH", "0")
    guard = {"type": "command", "command": '[ "$ALLOW_PUSH" = 1 ] || { echo No >&2; exit 2; }'}
    (tmp_path / ".claude").mkdir()
    settings = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [guard]}]}}
    (tmp_path / ".claude/settings.json").write_text(json.dumps(settings))
    command = ["port", str(tmp_path), "--to", "codex", "--bash", "git push"]
    assert main(command) == 1
    assert capsys.readouterr().out.startswith("NOT PROVED")
    assert main([*command, "--env", "ALLOW_PUSH=0"]) == 0


def test_a_local_secret_reaches_no_shared_file(project, tmp_path):
    def settings(command, env):
        hooks = [{"hooks": [{"type": "command", "command": command}]}]
        return {"env": env, "hooks": {"PreToolUse": hooks}}

    shared = settings('[ "$AUTH_MODE" != strict ] || exit 2 # $API_TOKEN', {"AUTH_MODE": "strict"})
    local = settings("TOKEN=CANARY-1 true", {"API_TOKEN": "CANARY-2"})
    folder = project({".claude/settings.json": shared, ".claude/settings.local.json": local})
    with Workbench.load(folder, sandbox="copy") as bench:
        bench.export(tmp_path / "out/plugin", plugin="team")
        result = bench.port("codex", ["ls"])
        result.export(tmp_path / "out/port")
    assert [trial.outcome for trial in result.proof] == ["same"]
    assert not result.passed and "no longer gets API_TOKEN" in str(result.findings)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert [path for path in files if "CANARY" in path.read_text()] == []
