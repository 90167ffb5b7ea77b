import json

import pytest

from workbench import Workbench, WorkbenchError, bash, batch, edit, prompt, read, say, tool, write
from workbench.runtimes.gemini_cli import session


def printing(output):
    return f"echo '{json.dumps(output)}'"


def own(**fields):
    return printing({"hookSpecificOutput": fields})


def settings(command, **fields):
    return {
        "hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": command, **fields}]}]}
    }


@pytest.fixture
def bench():
    with Workbench("gemini-cli") as bench:
        yield bench


@pytest.mark.parametrize(
    ("given", "seconds"), [(None, 60), (30, 0.03), ("5000", 5), (0, 0.001), ([], 0.001)]
)
def test_a_timeout_counts_milliseconds(project, given, seconds):
    [hook] = Workbench.load(
        project({".gemini/settings.json": settings("true", timeout=given)})
    ).hooks
    assert hook.timeout == seconds


def test_a_trailing_comma_keeps_it_from_starting_and_lists_the_lost_hook(project):
    bench = Workbench.load(
        project({".gemini/settings.json": json.dumps(settings("guard"))[:-1] + ",}"}), sandbox=False
    )
    with pytest.raises(WorkbenchError, match=r"refuse to start.*Lost: the BeforeTool hook `guard`"):
        bench.fire("ls")


def test_an_untrusted_folder_leaves_only_extensions(project):
    extension = {"gemini-extension.json": {}, "hooks/hooks.json": settings("extension")}
    home = {f".gemini/extensions/kit/{name}": content for name, content in extension.items()}
    home[".gemini/settings.json"] = settings("user")
    folder = project({".gemini/settings.json": settings("project")})
    bench = Workbench.load(folder, home=project(home, "home"), trusted=False)
    assert {hook.action: not hook.unloaded for hook in bench.hooks} == {
        "user": 0,
        "project": 0,
        "extension": 1,
    }


@pytest.mark.parametrize(("code", "by_failure"), [(2, False), (3, True), (127, True)])
def test_a_crash_that_blocks_is_told_from_a_decision(bench, code, by_failure):
    bench.add("BeforeTool", f"echo no >&2; exit {code}")
    trace = bench.fire("ls")
    assert (trace.verdict, trace.decided_by.by_failure) == ("block", by_failure)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("exit 2", "printed nothing"),
        ("echo {}; echo no >&2; exit 2", "does not deny"),
        (own(permissionDecision="deny"), "permissionDecision"),
        (own(additionalContext="note"), "additionalContext"),
        (printing({"decision": "DENY"}), '"DENY"'),
        (printing({"permission": "deny"}), '"permission"'),
        ("echo checking; " + printing({"decision": "deny"}), "not one JSON object"),
    ],
)
def test_ignored_output_is_explained(bench, command, why):
    bench.add("BeforeTool", command)
    trace = bench.fire("ls")
    assert (trace.verdict, trace.hooks[0].fate) == ("allow", "answer discarded")
    assert why in trace.hooks[0].reason


def test_an_ask_notifies_and_waits_for_the_user(bench):
    bench.add("BeforeTool", printing({"decision": "ask"}))
    bench.add("Notification", "true")
    trace = bench.fire(bash("git push").given(answer="allow"))
    assert (trace.verdict, trace.asked, trace.outcome) == ("ask", True, "ran")
    assert json.loads(trace.hooks[1].stdin)["details"]["rootCommand"] == "git"


def test_writes_and_edits_reach_the_scratch_project(bench):
    bench.options["approval_mode"] = "auto_edit"
    bench.fire(write("a.txt", "one two"))
    bench.fire(edit("a.txt", "two", "three"))
    assert bench.fire(read("a.txt")).model_saw == ["one three"]


def test_a_guard_is_heard_on_a_path_that_gemini_refuses_anyway(bench):
    assert bench.fire(write(".env")).decided_by.kind == "input"
    bench.add("BeforeTool", printing({"decision": "deny"}))
    trace = bench.fire(write(".env"))
    assert trace.decided_by.kind == "hook"
    assert "refuses this path before BeforeTool" in str(trace)


def test_a_batch_says_that_its_order_is_not_the_real_one(bench):
    bench.add("BeforeTool", "true")
    assert "Batch" in [
        stage.name for trace in bench.fire(batch("ls", "pwd")).walk() for stage in trace.stages
    ]


def test_an_mcp_call_names_its_server(project):
    document = settings("true") | {"mcpServers": {"my_db": {"command": "serve"}}}
    with Workbench.load(project({".gemini/settings.json": document}), sandbox=False) as bench:
        payload = json.loads(bench.fire(tool("mcp_my_db_run_query")).hooks[0].stdin)
    assert payload["mcp_context"] == {
        "server_name": "my_db",
        "tool_name": "run_query",
        "command": "serve",
    }


def test_the_anchor_holds_where_the_bare_variable_breaks(project):
    files = {
        "guard": "#!/bin/sh\n",
        ".gemini/settings.json": settings('"$GEMINI_PROJECT_DIR"/guard'),
    }
    with Workbench.load(project(files, "my project"), sandbox=False) as bench:
        bench.add("BeforeTool", f"{bench._workspace.runtime.project_anchor}/guard")
        assert [run.exit_code for run in bench.fire("ls").hooks] == [127, 0]


def test_tool_selections_are_united(bench):
    bench.add(
        "BeforeToolSelection", own(toolConfig={"mode": "ANY", "allowedFunctionNames": ["glob"]})
    )
    bench.add(
        "BeforeToolSelection",
        own(toolConfig={"mode": "AUTO", "allowedFunctionNames": ["read_file"]}),
    )
    stages = [stage for trace in bench.run([prompt("go")]).traces for stage in trace.stages]
    [config] = [
        stage.answer.extra["toolConfig"] for stage in stages if stage.name == "BeforeToolSelection"
    ]
    assert config == {"mode": "ANY", "allowedFunctionNames": ["glob", "read_file"]}


@pytest.mark.parametrize(
    ("refusal", "kept"), [({"decision": "deny"}, False), ({"continue": False}, True)]
)
def test_a_stopped_prompt_stays_in_the_history_and_a_denied_one_does_not(bench, refusal, kept):
    bench.add("BeforeAgent", f"grep -q secret && {printing(refusal)}")
    timeline = bench.run([prompt("a secret"), prompt("go"), say("done")])
    assert (timeline.model_calls, "a secret" in timeline.model_saw) == (1, kept)


def test_endless_retries_and_tail_calls_end(bench, monkeypatch):
    monkeypatch.setattr(session, "RETRY_CAP", 3)
    monkeypatch.setattr(session, "TAIL_CALLS", 2)
    bench.add("AfterAgent", printing({"decision": "deny"}))
    bench.add("AfterTool", own(tailToolCallRequest={"name": "glob", "args": {}}))
    timeline = bench.run([prompt("go"), bash("ls")])
    assert (timeline.events.count("AfterAgent"), len(list(timeline.calls[0].walk()))) == (4, 3)
