import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Workbench, bash, edit, event, prompt, read, say, tool, write
from workbench.engine.jobs import Result
from workbench.runtimes.cursor import RUNTIME

FILE = ".cursor/hooks.json"


def prints(**output):
    return f"echo '{json.dumps(output)}'"


@pytest.fixture
def bench():
    with Workbench("cursor") as bench:
        yield bench


@pytest.mark.parametrize("command", ["echo checking", prints(permission="block"), "echo '[]'"])
def test_invalid_output_blocks_only_on_a_permission_hook(bench, command):
    bench.add("afterShellExecution", command)
    assert bench.fire(bash("ls")).verdict == "allow"
    bench.add("beforeShellExecution", command)
    trace = bench.fire(bash("ls"))
    assert (trace.verdict, trace.decided_by.by_failure) == ("block", True)


def test_ask_is_not_enforced_before_a_generic_call(bench):
    bench.add("preToolUse", prints(permission="ask"))
    trace = bench.fire(bash("ls"))
    assert (trace.outcome, trace.asked, trace.hooks[0].fate) == ("ran", False, "answer discarded")
    assert {caveat.evidence for caveat in trace.caveats} == {"source"}


def test_the_specific_event_sees_the_rewrite_and_beats_an_allow(bench):
    bench.add(
        "preToolUse",
        prints(permission="allow", updated_input={"command": "npm publish"}),
        name="rewrite",
    )
    bench.add("beforeShellExecution", "exit 2", matcher="publish", name="guard")
    assert bench.fire(bash("ls")).decided_by.name == "guard"


def test_an_edit_is_a_write(bench):
    bench.add("preToolUse", "true", matcher="^Write$")
    bench.add("afterFileEdit", "true", matcher="Write")
    before, after = (json.loads(run.stdin) for run in bench.fire(edit("a.txt", "x", "y")).hooks)
    assert (before["tool_name"], after["edits"]) == (
        "Write",
        [{"old_string": "x", "new_string": "y"}],
    )


def test_a_claude_reason_goes_to_the_user_and_the_model(bench):
    bench.add(
        "preToolUse",
        prints(
            hookSpecificOutput={"permissionDecision": "deny", "permissionDecisionReason": "why"}
        ),
    )
    trace = bench.fire(bash("ls"))
    assert (trace.verdict, trace.user_saw, "why" in "".join(trace.model_saw)) == (
        "block",
        ["why"],
        True,
    )


def test_a_read_gives_the_content_of_project_files_only(bench, tmp_path):
    (tmp_path / "outside").write_text("secret")
    bench.files({"inside": "text"})
    bench.add("beforeReadFile", "true")
    runs = [bench.fire(read(path)).hooks[0] for path in ("inside", tmp_path / "outside")]
    assert [json.loads(run.stdin)["content"] for run in runs] == ["text", ""]


def test_a_saved_file_counts_at_once(bench):
    guard = json.dumps({"version": 1, "hooks": {"beforeShellExecution": [{"command": "exit 2"}]}})
    timeline = bench.run([prompt("go"), bash("ls"), write(FILE, guard), bash("ls")])
    assert [call.outcome for call in timeline.calls] == ["ran", "ran", "blocked"]


def test_a_prompt_hook_asks_the_judge(bench):
    bench.add("beforeShellExecution", "Safe? $ARGUMENTS", type="prompt")
    bench.judge = lambda question: {"ok": '"command":"ls"' in question}
    assert [bench.fire(command).verdict for command in ("ls", "rm x")] == ["allow", "block"]


def test_a_subagent_follows_up_only_if_it_completed(bench):
    bench.add("subagentStop", prints(followup_message="more"), loop_limit=1)
    task = tool("Task", description="look", prompt="look", subagent_type="explore")
    assert bench.run([prompt("go"), task.given(steps=[say("found")])]).model_calls == 4
    trace = bench.fire(event("subagentStop", status="error"))
    assert (trace.verdict, trace.model_saw, trace.hooks[0].fate) == (
        "allow",
        [],
        "answer discarded",
    )


def test_workspace_open_has_no_conversation(bench):
    bench.add("workspaceOpen", "true")
    keys = json.loads(bench.fire(event("workspaceOpen")).hooks[0].stdin).keys()
    assert keys == {"hook_event_name", "cursor_version", "workspace_roots", "user_email"}


def test_an_untrusted_workspace_keeps_only_the_users_hooks():
    with Workbench("cursor", trusted=False) as bench:
        bench.add("stop", "true")
        bench.add("stop", "true", layer="user")
        assert [run.fate for run in bench.fire(say("done")).hooks] == ["not loaded", "no objection"]


@pytest.mark.parametrize(
    ("document", "code", "line"),
    [
        ({"hooks": {"stop": [{"command": "true"}]}}, "settings-ignored", 1),
        (
            {"version": 1, "hooks": {"stop": [{"hooks": [{"command": "true"}]}]}},
            "settings-ignored",
            7,
        ),
        (
            {"version": 1, "hooks": {"stop": [{"command": "true", "failClosed": "yes"}]}},
            "settings-ignored",
            7,
        ),
        ({"version": 1, "hooks": {"Stop": [{"command": "true"}]}}, "unknown-event", 4),
    ],
)
def test_a_lost_hook_has_a_finding_with_its_line(project, document, code, line):
    bench = Workbench.load(project({FILE: document}))
    assert bench.hooks[0].unloaded
    assert [(found.code, found.where.line) for found in bench.check().findings] == [(code, line)]


WORDS = st.sampled_from(
    ["hooks", "stop", "Stop", "command", "matcher", "type", "timeout", "loop_limit", "env", ""]
)
WORDS |= st.sampled_from(
    ["permission", "deny", "hookSpecificOutput", "decision", "block", "reason", "continue"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


def test_any_value_loads_and_decodes(bench):
    hooks = [bench.add(name, "true", failClosed=True) for name in RUNTIME.events]

    @given(VALUES, st.sampled_from([0, 1, 2]))
    @settings(derandomize=True, deadline=None, max_examples=60, database=None)
    def check(value, code):
        for hook in hooks:
            decision = RUNTIME.decode(
                hook, Result(exit_code=code, stdout=json.dumps(value))
            ).decision
            assert decision is None or RUNTIME.events[hook.event].prevents
        for table in (
            value,
            {"stop": value, "Stop": value},
            {"stop": [value], "Stop": [{"hooks": [value]}]},
        ):
            bench.files(
                dict.fromkeys(
                    (FILE, ".claude/settings.json"), json.dumps({"version": 1, "hooks": table})
                )
            )
            assert all(
                hook.unloaded or isinstance(hook.fields["command"], str) for hook in bench.hooks
            )

    check()


def test_claude_hooks_do_not_run_for_an_unsupported_tool(project):
    hooks = {
        "PreToolUse": [
            {"matcher": "Glob|Grep", "hooks": [{"type": "command", "command": "exit 2"}]}
        ]
    }
    bench = Workbench.load(
        project({".claude/settings.json": {"hooks": hooks}}), runtime="cursor", sandbox=False
    )
    assert [bench.fire(tool(name)).verdict for name in ("Glob", "Grep")] == ["allow", "block"]


def test_a_url_drops_the_file_and_the_fix_works(project):
    text = json.dumps({"version": 1, "hooks": {"stop": [{"command": "echo https://a.test"}]}})
    with Workbench.load(project({FILE: text})) as bench:
        [finding] = bench.check().findings
        assert "for a comment" in finding.message
        assert bench.hooks[0].unloaded
        project({FILE: text.replace('"echo https://a.test"', finding.fix.splitlines()[-1])})
        assert [(hook.action, hook.unloaded) for hook in bench.hooks] == [
            ("echo https://a.test", "")
        ]


def test_a_glob_that_looks_like_a_comment_is_cut(project):
    document = {"version": 1, "hooks": {"stop": [{"command": "ls src/**/a.ts"}]}}
    with Workbench.load(project({FILE: document})) as bench:
        assert bench.hooks[0].action == "ls srca.ts"
        assert [finding.code for finding in bench.check().findings] == ["settings-ignored"]


def test_a_project_file_that_is_a_link_is_refused(project):
    folder = project({"shared.json": {"version": 1, "hooks": {"stop": [{"command": "true"}]}}})
    (folder / ".cursor").mkdir()
    (folder / FILE).symlink_to(folder / "shared.json")
    with Workbench.load(folder) as bench:
        assert "symbolic link" in bench.hooks[0].unloaded
