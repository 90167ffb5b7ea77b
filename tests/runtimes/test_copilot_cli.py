import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Workbench, bash, event, prompt, read, runtimes, say, write
from workbench.engine.jobs import Result
from workbench.engine.tables import INPUT, TEXT
from workbench.runtimes.copilot_cli import RUNTIME

FILE = ".github/hooks/hooks.json"
REWRITTEN = {"command": "rewritten"}
REPLIES = [
    (name, spec.name, intent)
    for name in ("ax-code", "copilot-cli", "cursor")
    for spec in runtimes.get(name).events.values()
    for intent in spec.says
]


@pytest.fixture
def bench():
    with Workbench("copilot-cli") as bench:
        yield bench


@pytest.mark.parametrize(("name", "event_name", "intent"), REPLIES)
def test_every_reply_in_the_tables_works(name, event_name, intent):
    runtime = runtimes.get(name)
    spec = runtime.events[event_name]
    reply = spec.says[intent]
    stdout = ""
    if reply.stdout:
        stdout = json.dumps(reply.stdout).replace(json.dumps(INPUT), json.dumps(REWRITTEN))
    command = (
        f"printf %s {shlex.quote(stdout)}; "
        f"printf %s {shlex.quote(reply.stderr)} >&2; "
        f"exit {reply.exit_code}"
    )
    with Workbench(name) as bench:
        if "mode" in bench.options:
            bench.options["mode"] = "interactive"
        bench.add(event_name, command.replace(TEXT, "MARK"), **runtime.reply_fields)
        trace = bench.fire(bash("ls") if intent == "rewrite" else event(event_name))
    [run] = trace.hooks
    assert not run.answer.discarded
    if intent == "rewrite":
        assert trace.final_input == REWRITTEN
    elif intent == "context" or not spec.prevents:
        assert "MARK" in "".join(trace.model_saw)
    else:
        assert (trace.verdict, run.fate) == (intent, "decided")


def test_each_spelling_gets_its_own_payload_whichever_is_fired(bench):
    bench.add("preToolUse", "true", matcher="view")
    bench.add("PreToolUse", "true", matcher="Read")
    for step in (read("/a"), event("PreToolUse", tool_name="Read", tool_input={"path": "/a"})):
        native, pascal = (json.loads(run.stdin) for run in bench.fire(step).hooks)
        assert (native["toolName"], native["toolArgs"]) == ("view", {"path": "/a"})
        assert (pascal["tool_name"], pascal["tool_input"]) == ("Read", {"path": "/a"})


@pytest.mark.parametrize(("code", "by_failure"), [(1, True), (2, False)])
def test_any_failure_denies_and_only_exit_2_is_a_decision(bench, code, by_failure):
    bench.add("preToolUse", f"echo secret >&2; exit {code}")
    trace = bench.fire(bash("ls"))
    assert (trace.verdict, trace.decided_by.by_failure) == ("block", by_failure)
    assert "secret" not in "".join(trace.model_saw)


def test_only_the_terminal_asks_and_submits_prompts(bench):
    bench.add("preToolUse", """echo '{"permissionDecision": "ask"}'""")
    bench.add("sessionStart", "Read the plan", type="prompt")
    steps = [prompt("go"), bash("ls").given(answer="allow"), say("done")]
    bench.options["mode"] = "acp"
    before = bench.run(steps)
    del bench.options["mode"]
    after = bench.run(steps)
    assert (before.calls[0].outcome, before.calls[0].asked, before.model_calls) == (
        "blocked",
        False,
        2,
    )
    assert (after.calls[0].outcome, after.calls[0].asked, after.model_calls) == ("ran", True, 3)


def test_a_script_is_found_from_any_folder(bench):
    bench.files({"sub/keep": ""})
    bench.script("preToolUse", "exit 2", cwd="sub")
    assert bench.fire(write("a.txt")).hooks[0].exit_code == 2


def test_an_empty_matcher_loses_all_of_claude_codes_settings(project):
    handler = [{"type": "command", "command": "true"}]
    hooks = {
        "PreToolUse": [{"matcher": "Bash", "hooks": handler}],
        "PostToolUse": [{"matcher": "", "hooks": handler}],
    }
    bench = Workbench.load(project({".claude/settings.json": {"hooks": hooks}}), "copilot-cli")
    [finding] = bench.check().findings
    assert (finding.code, str(finding.where)) == ("settings-ignored", ".claude/settings.json:16")
    assert "the PreToolUse hook" in finding.message


def test_only_its_own_files_mark_a_project(project):
    assert Workbench.load(project({".claude/settings.json": {}}, "claude")).runtime == "claude-code"
    assert Workbench.load(project({FILE: {}}, "copilot")).runtime == "copilot-cli"


WORDS = st.sampled_from(
    ["hooks", "bash", "exec", "args", "env", "matcher", "type", "http", "url", "timeout", ""]
)
WORDS |= st.sampled_from(
    ["permissionDecision", "hookSpecificOutput", "modifiedResult", "decision", "block", "reason"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


def test_any_value_loads_and_decodes(bench):
    hooks = [bench.add(name, "true") for name in RUNTIME.events]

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
            {"Stop": value},
            {"preToolUse": [value], "PreToolUse": [{"hooks": [value]}]},
        ):
            bench.files(
                dict.fromkeys((FILE, ".claude/settings.json"), json.dumps({"hooks": table}))
            )
            assert all(
                hook.unloaded or hook.fields.keys() & {"bash", "exec", "command"}
                for hook in bench.hooks
            )

    check()
