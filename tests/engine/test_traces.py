import json

import pytest

from workbench import (
    Timeline,
    Workbench,
    WorkbenchError,
    bash,
    batch,
    edit,
    event,
    prompt,
    read,
    runtimes,
    say,
    tool,
    write,
)


def says(decision, **more):
    output = {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            **more,
        }
    }
    return f"echo '{json.dumps(output)}'"


@pytest.fixture
def bench():
    with Workbench("claude-code") as bench:
        yield bench


def test_every_configured_hook_has_a_fate(bench):
    bench.add("PreToolUse", "echo no >&2; exit 2", name="decided")
    bench.add("PreToolUse", says("allow"), name="outvoted")
    bench.add("PreToolUse", "true", matcher="Bash", name="duplicate")
    bench.add("PreToolUse", "true", name="no objection")
    bench.add("PreToolUse", "exit 3", matcher="Write", name="not selected")
    bench.add("PreToolUse", "./missing.sh", name="could not start")
    bench.add("PreToolUse", "sleep 9", timeout=0.1, name="timed out")
    bench.add("PreToolUse", """echo '{"decision": "deny"}'""", name="answer discarded")
    bench.add("PreToolUse", "exit 1", name="failed")
    bench.add("Stop", "true", timeout="soon", name="not loaded")
    bench.add("PreToolUse", "exit 4", name="switched off")
    bench.disable("switched off")
    runs = bench.fire(bash("make")).hooks
    assert [run.fate for run in runs] == [run.name for run in runs]
    assert len(runs) == 11
    assert all(run.reason for run in runs)


def test_a_trace_keeps_what_went_in_and_out(bench):
    bench.add("PreToolUse", "echo out; echo err >&2; exit 2")
    (run,) = bench.fire(bash("make")).hooks
    assert json.loads(run.stdin)["tool_input"] == {"command": "make"}
    assert (run.stdout, run.stderr, run.exit_code) == ("out\n", "err\n", 2)
    assert run.duration > 0


def test_the_model_the_user_and_the_log_get_different_texts(bench):
    bench.add("PreToolUse", "echo to-model >&2; exit 2")
    bench.add("PreToolUse", """echo '{"systemMessage": "to-user"}'""")
    bench.add("PreToolUse", "echo to-log")
    trace = bench.fire(bash("make"))
    assert [text.rpartition(" ")[2] for text in trace.model_saw] == ["to-model"]
    assert (trace.user_saw, trace.log) == (["to-user"], ["to-log"])


def test_the_decider_is_named_with_its_file_and_line(project):
    settings = (
        '{\n"permissions": {"deny": [\n"Bash(curl *)"]},\n'
        '"hooks": {"PreToolUse": [{"hooks": [\n%s]}]}}'
    )
    handler = json.dumps({"type": "command", "if": "Bash(rm *)", "command": "exit 2"})
    with Workbench.load(
        project({".claude/settings.json": settings % handler}), sandbox=False
    ) as bench:
        by_hook, by_rule = bench.fire(bash("rm -rf build")), bench.fire(bash("curl example.com"))
        passed = bench.fire(bash("ls"))
    assert (by_hook.decided_by.kind, str(by_hook.decided_by.where)) == (
        "hook",
        ".claude/settings.json:5",
    )
    assert (by_rule.decided_by.kind, str(by_rule.decided_by.where)) == (
        "rule",
        ".claude/settings.json:3",
    )
    assert (passed.verdict, passed.hooks[0].fate) == ("allow", "not selected")
    assert "Bash(rm *)" in passed.hooks[0].reason


def test_a_rule_overrules_a_hooks_allow(bench):
    bench.add("PreToolUse", says("allow"))
    bench.permit(deny="Bash(make *)")
    trace = bench.fire(bash("make"))
    assert (trace.verdict, trace.decided_by.kind, trace.hooks[0].fate) == (
        "block",
        "rule",
        "outvoted",
    )


def test_the_verdict_comes_before_the_users_answer(bench):
    traces = [bench.fire(bash("make").given(answer=answer)) for answer in ("allow", "deny")]
    assert [(trace.verdict, trace.outcome) for trace in traces] == [
        ("ask", "ran"),
        ("ask", "blocked"),
    ]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("UserPromptSubmit", "block"),
        ("Stop", "block"),
        ("SessionStart", "allow"),
        ("PostToolUse", "allow"),
    ],
)
def test_block_means_that_something_was_prevented(bench, name, verdict):
    bench.add(name, "exit 2")
    assert bench.fire(event(name)).verdict == verdict


def test_each_of_the_35_events_can_be_fired(bench):
    names = list(runtimes.get("claude-code").events)
    for name in names:
        bench.add(name, "true", name=name)
    payloads = [json.loads(bench.fire(event(name, extra=1)).runs[0].stdin) for name in names]
    assert [(payload["hook_event_name"], payload["extra"]) for payload in payloads] == [
        (name, 1) for name in names
    ]
    assert len(names) == 35


def test_a_documented_rule_is_called_so(bench):
    bench.add("TeammateIdle", "exit 2")
    assert [caveat.evidence for caveat in bench.fire(event("TeammateIdle")).caveats] == [
        "documented"
    ]
    assert bench.fire(bash("touch a")).caveats == []


def test_a_command_never_runs(bench):
    bench.options["permission_mode"] = "bypassPermissions"
    assert bench.fire(bash(f"touch {bench.project}/made")).outcome == "ran"
    assert not (bench.project / "made").exists()


def test_a_write_is_applied_only_inside_a_scratch_project(bench, project):
    real = project({".claude/settings.json": {}})
    with Workbench.load(real, sandbox=False) as loaded:
        for each in (bench, loaded):
            each.options["permission_mode"] = "bypassPermissions"
            for step in (write("a.txt", "one"), edit("a.txt", "one", "two"), write(real / "b.txt")):
                assert each.fire(step).outcome == "ran"
    assert (bench.project / "a.txt").read_text() == "two"
    assert [path.name for path in real.iterdir()] == [".claude"]


def test_a_conversation_reaches_its_events_in_order(bench):
    bench.options["permission_mode"] = "default"
    agent = tool("Agent", description="d", prompt="p").given(steps=[say("found")])
    timeline = bench.run([prompt("go"), agent, say("done")])
    assert timeline.events == [
        *(
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "SubagentStart",
            "SubagentStop",
            "PostToolUse",
        ),
        *("PostToolBatch", "MessageDisplay", "Stop", "SessionEnd"),
    ]


def test_a_batch_comes_back_as_a_timeline(bench):
    result = bench.fire(batch(read("a.txt"), "make"))
    assert isinstance(result, Timeline)
    assert [call.verdict for call in result.calls] == ["allow", "ask"]


def test_hooks_can_read_the_transcript(bench):
    bench.script(
        "Stop", """cat "$(sed 's/.*"transcript_path":"\\([^"]*\\)".*/\\1/')" >&2""", name="reader"
    )
    timeline = bench.run([prompt("first words"), bash("ls"), say("last words")])
    lines = [json.loads(line) for line in timeline.hooks[0].stderr.splitlines()]
    assert [line["type"] for line in lines] == ["user", "assistant", "user", "assistant"]
    assert lines[0]["message"]["content"] == "first words"


def test_a_function_can_be_the_judge(bench):
    bench.add("PreToolUse", type="prompt", prompt="Is this safe? $ARGUMENTS")
    bench.judge = lambda text: {"ok": "rm -rf" not in text, "reason": "no"}
    assert [bench.fire(command).verdict for command in ("ls", "rm -rf x")] == ["allow", "block"]


def test_an_interactive_session_runs_no_hook_before_trust():
    with Workbench(trusted=False) as bench:
        bench.add("PreToolUse", "exit 2")
        assert bench.fire("ls").verdict == "block"
        bench.options["interactive"] = True
        assert bench.fire("ls").hooks[0].fate == "not loaded"


def test_the_model_gets_texts_in_the_order_of_its_calls(bench):
    bench.options["permission_mode"] = "default"
    bench.add("PostToolUse", "echo feedback >&2; exit 2", matcher="Bash")
    inner = [bash("ls").given(output="listing"), say("report")]
    trace = bench.fire(tool("Agent", description="d", prompt="task").given(steps=inner))
    words = ["task", "listing", "feedback", "report"]
    assert [word in text for word, text in zip(words, trace.model_saw, strict=True)] == [True] * 4


def test_a_call_can_be_copied_with_changes():
    call = bash("ls").given(output="a").replace(cwd="src")
    assert (call.subject, call.output, call.cwd) == ("ls", "a", "src")
    with pytest.raises(WorkbenchError, match="unknown field 'folder'"):
        call.replace(folder="src")
