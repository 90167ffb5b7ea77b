import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Workbench, bash, event, prompt, read, say, tool, write
from workbench.engine.jobs import Result
from workbench.runtimes.ax_code import RUNTIME, environment

PROTOCOL = {"protocol": "claude-code"}
ASK = """echo '{"permissionDecision": "ask", "reason": "sure?"}'"""
FILE = ".ax-code/hooks.json"


@pytest.fixture
def bench():
    with Workbench("ax-code") as bench:
        yield bench


def test_exit_2_alone_blocks_nothing_and_the_trace_says_why(bench):
    bench.add("PreToolUse", "exit 2")
    trace = bench.fire(bash("ls"))
    assert (trace.verdict, trace.hooks[0].fate) == ("allow", "answer discarded")
    assert "blockOnFailure" in trace.hooks[0].reason
    assert [caveat.evidence for caveat in trace.caveats] == ["source"]


@pytest.mark.parametrize(
    ("command", "by_failure"), [("exit 1", False), ("./missing.sh", True), ("kill -9 $$", True)]
)
def test_block_on_failure_tells_a_refusal_from_a_crash(bench, command, by_failure):
    bench.add("PreToolUse", command, blockOnFailure=True)
    trace = bench.fire(bash("ls"))
    assert (trace.verdict, trace.decided_by.by_failure) == ("block", by_failure)


def test_a_block_without_a_protocol_gives_every_failure_so_far(bench):
    bench.add("PreToolUse", "exit 3")
    bench.add("PreToolUse", "echo no >&2; exit 1", blockOnFailure=True)
    trace = bench.fire(bash("ls"))
    assert trace.model_saw == ["PreToolUse hook blocked tool bash: exit 3\nno"]
    assert trace.hooks[1].answer.reason == "no"


def test_hooks_need_trust():
    with Workbench("ax-code", trusted=False) as bench:
        bench.add("PreToolUse", "exit 2", **PROTOCOL)
        assert bench.fire(bash("ls")).hooks[0].fate == "not loaded"
        bench.env["AX_CODE_TRUST_PROJECT_CONFIG"] = "1"
        assert bench.fire(bash("ls")).verdict == "block"


def test_a_headless_run_rejects_an_ask_unasked(bench):
    bench.add("PreToolUse", ASK, **PROTOCOL)
    assert bench.fire(bash("ls").given(answer="allow")).outcome == "ran"
    bench.options["headless"] = True
    trace = bench.fire(bash("ls").given(answer="allow"))
    assert (trace.outcome, trace.asked) == ("blocked", False)
    assert "sure?" not in "".join(trace.model_saw)


def test_a_rejection_ends_the_turn_only_outside_autonomous_mode(bench):
    bench.add("PreToolUse", ASK, **PROTOCOL)
    steps = [prompt("go"), bash("ls"), say("done")]
    assert bench.run(steps).model_calls == 2
    bench.env["AX_CODE_AUTONOMOUS"] = "false"
    assert bench.run(steps).model_calls == 1
    bench.files({"ax-code.json": '{"experimental": {"continue_loop_on_deny": true}}'})
    assert bench.run(steps).model_calls == 2


def test_feedback_is_cut_with_its_notice_inside_the_caps(bench):
    for name in "abc":
        bench.add("PostToolUse", f"printf %05000d 0 | tr 0 {name}", name=name)
    trace = bench.fire(bash("ls").given(output="out"))
    first, second = (f"\n[hook feedback truncated to {room} characters]" for room in (4000, 3998))
    pieces = f"{first.rjust(4000, 'a')}\n\n{second.rjust(3998, 'b')}"
    assert trace.model_saw == [
        f'out\n\n<hook_feedback event="PostToolUse">\n{pieces}\n</hook_feedback>'
    ]
    assert trace.hooks[2].fate == "answer discarded"


@pytest.mark.parametrize(("size", "given"), [(32_768, True), (32_769, False)])
def test_the_variable_holds_arguments_of_up_to_32_kib(bench, size, given):
    bench.add("PreToolUse", "true")
    [run] = bench.fire(bash("é" + "x" * (size - len('{"command":""}') - 2))).hooks
    assert run.job.env["HOOK_ARGS_JSON"] == (run.stdin if given else "")


def test_a_failure_gets_the_arguments_and_a_cut_error(bench):
    bench.add("PostToolUseFailure", "true", matcher="re*")
    [run] = bench.fire(tool("read", filePath="a").given(error="e" * 5000)).hooks
    assert json.loads(run.stdin) == {"args": {"filePath": "a"}, "error": "e" * 4000}


def test_an_event_step_can_name_its_tool(bench):
    bench.add("PreToolUse", "true", matcher="read")
    assert bench.fire(event("PreToolUse")).hooks[0].fate == "not selected"
    assert (
        bench.fire(event("PreToolUse", HOOK_TOOL="read", filePath="a")).hooks[0].stdin
        == '{"filePath":"a"}'
    )


def test_the_file_is_read_anew_for_every_event(bench):
    bench.files(
        {
            FILE: json.dumps(
                {
                    "hooks": [
                        {"event": "PreToolUse", "matcher": "bash", "command": "exit 2"} | PROTOCOL
                    ]
                }
            )
        }
    )
    timeline = bench.run([prompt("go"), bash("ls"), write(FILE, "{}"), bash("ls")])
    assert [call.outcome for call in timeline.calls] == ["blocked", "ran", "ran"]


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ("https://example.invalid/a@b?page=me@c", True),
        ("https://example.invalid/token=1", True),
        ("https://:pw@example.invalid", False),
        ("https://example.invalid/?a=1&Access-Key=2", False),
    ],
)
def test_urls_with_credentials_are_not_inherited(value, kept):
    assert ("LINK" in environment.inherited({"LINK": value})) is kept


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        *[
            (line, "block")
            for line in ("git push --force-with-lease", "git push o plan-f", "git push && rm -f x")
        ],
        *[
            (line, "allow")
            for line in ("git push o +main", "git push o\nrm -f x", "git -C . push -f")
        ],
    ],
)
def test_the_force_push_pack_has_the_real_ones_hits_and_misses(bench, command, verdict):
    bench.files({FILE: '{"packs": ["block-force-push"]}', "json.py": "raise SystemExit(9)"})
    trace = bench.fire(bash(command))
    assert (trace.verdict, trace.hooks[0].name) == (verdict, "ax-code:block-force-push")
    assert not trace.decided_by.by_failure


def test_the_env_pack_only_warns(bench):
    bench.files({FILE: '{"packs": ["protect-env-files"]}'})
    traces = [bench.fire(read(name)) for name in (".ENV.local", ".envrc")]
    assert [(trace.verdict, bool(trace.hooks[0].stderr)) for trace in traces] == [
        ("allow", True),
        ("allow", False),
    ]


def test_one_unknown_event_loses_the_packs_too(project):
    root = project(
        {
            FILE: {
                "packs": ["block-force-push"],
                "hooks": [{"event": "preToolUse", "command": "true"}],
            }
        }
    )
    bench = Workbench.load(root)
    found = {finding.code: finding for finding in bench.check().findings}
    assert all(hook.unloaded for hook in bench.hooks)
    assert (found["settings-ignored"].where.line, found["unknown-event"].fix) == (
        7,
        '"event": "PreToolUse"',
    )


WORDS = st.sampled_from(
    ["hooks", "packs", "event", "command", "matcher", "protocol", "reason", "decision", "block"]
)
WORDS |= st.sampled_from(
    ["PreToolUse", "hookSpecificOutput", "permissionDecision", "additionalContext", "ask", ""]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


def test_any_value_loads_and_decodes(bench):
    hooks = [
        bench.add(name, "true", **fields) for name in RUNTIME.events for fields in ({}, PROTOCOL)
    ]

    @given(VALUES, st.sampled_from([0, 1, 2]))
    @settings(derandomize=True, deadline=None, max_examples=60, database=None)
    def check(value, code):
        for hook in hooks:
            decision = RUNTIME.decode(
                hook, Result(exit_code=code, stdout=json.dumps(value))
            ).decision
            assert decision is None or RUNTIME.events[hook.event].prevents
        for document in (value, {"hooks": value}, {"packs": value}, {"hooks": [value]}):
            bench.files({FILE: json.dumps(document)})
            assert all(hook.unloaded or hook.event in RUNTIME.events for hook in bench.hooks)

    check()
