"""Faults that only a run shows, and healthy runs beside them."""

import pytest

from workbench import Workbench, bash, prompt

pytestmark = pytest.mark.needs("jq", "node")

POST, STOP = {"event": "PostToolUse"}, {"event": "Stop"}
GEMINI = {"runtime": "gemini-cli", "event": "BeforeTool", "matcher": "run_shell_command"}
COPILOT = {"runtime": "copilot-cli", "event": "preToolUse", "matcher": "bash"}
CURSOR = {"runtime": "cursor", "event": "preToolUse", "matcher": "Shell"}
CONTEXT = """echo '{"hookSpecificOutput": {"hookEventName": "%s", "additionalContext": "More"}}'"""

FAULTS = [
    ("handler-cannot-start", "no-such-program --check", {}),
    ("handler-cannot-start", 'bash: cmd=$(no-such-jq .a)\n[ -z "$cmd" ] && exit 0', {}),
    ("handler-cannot-start", "py: import no_such_module", {}),
    ("handler-cannot-start", "#!/usr/bin/env no-such-python\n", {"script": True}),
    ("accidental-block", "bash: if true; then", {}),
    ("accidental-block", "sh: a=(1 2", {}),
    ("accidental-block", "bash: set -e\njq -r '.a' absent.json\nexit 2", {}),
    ("accidental-block", "grep -q a absent.txt", {}),
    (
        "accidental-block",
        "py: import argparse\np = argparse.ArgumentParser()\np.add_argument('x')\np.parse_args()",
        {},
    ),
    ("accidental-block", "python3 absent.py", {"event": "UserPromptSubmit"}),
    ("accidental-block", "py: 1 / 0", {"onFailure": "block"}),
    ("accidental-block", "./absent.sh", GEMINI),
    ("accidental-block", "py: 1 / 0", COPILOT),
    ("accidental-block", "grep -q force && exit 2", COPILOT),
    ("exit-code-does-not-block", "py: {}['command']", {}),
    ("exit-code-does-not-block", "js: undefined.command", {}),
    ("exit-code-does-not-block", "echo 'Use the script' >&2; exit 3", {}),
    ("exit-code-does-not-block", "kill -9 $$", {}),
    (
        "exit-code-does-not-block",
        "bash: cat | while read -r line; do echo 'Not here' >&2; exit 2; done; true",
        {},
    ),
    (
        "exit-code-does-not-block",
        "./a.sh || true",
        {"files": {"a.sh": "#!/bin/sh\necho 'Not here' >&2; exit 2\n"}},
    ),
    ("output-ignored", 'v=deny; echo "{\\"decision\\": \\"$v\\"}"', {}),
    (
        "output-ignored",
        """why='a "b"'; echo "{\\"decision\\": \\"block\\", \\"reason\\": \\"$why\\"}" """,
        {},
    ),
    ("output-ignored", "js: const out = {}; out.decision = 'block'; console.log(out)", {}),
    (
        "output-ignored",
        "py: out = dict(updatedInput={'command': 'ls'})\nprint(json.dumps(out))",
        {},
    ),
    ("cannot-block-here", "code=2; exit $code", {"event": "SessionEnd"}),
    ("model-never-sees", "echo 3 lint errors", POST),
    ("model-never-sees", "echo 'Warning: slow' >&2", {}),
    ("model-never-sees", "echo '3 lint errors' >&2; exit 1", POST),
    ("model-never-sees", "echo 'Line 3 is too long' >&2", POST),
    ("model-never-sees", """echo '{"systemMessage": "Run the tests next"}'""", POST),
    ("model-never-sees", """echo '{"permission": "deny", "agentMessage": "Use rg"}'""", CURSOR),
    ("model-never-sees", "echo Tabs; exit 1", {"event": "SessionStart"}),
    ("model-never-sees", "py: print('x' * 12000)", {"event": "SessionStart"}),
    ("exit-code-does-not-block", "grep -q --force || exit 0; exit 2", {}),
    ("accidental-block", "echo 'The log is full' >&2; exit 1", COPILOT),
    (
        "accidental-block",
        CONTEXT.replace('"additionalContext": "More"', '"updatedInput": {}') % "PreToolUse",
        {},
    ),
    ("cannot-block-here", "echo 'Blocked: no releases' >&2; exit 2", POST),
    ("output-ignored", "echo deny", {}),
    ("output-ignored", "echo 2", {}),
    ("output-ignored", "py: print(False)", {"event": "UserPromptSubmit"}),
    ("unset-variable", 'case "$FILE" in *.env) exit 2;; esac', {}),
    ("no-such-field", "jq -r .tool_response.stdout >> log", GEMINI | {"event": "AfterTool"}),
    ("timed-out", "sleep 5", {"timeout": 0.1}),
    ("stop-loop", "test -f passed || { echo More >&2; exit 2; }", STOP),
    ("stop-loop", CONTEXT % "Stop", STOP),
]

HEALTHY = [
    ("cat", {}),
    ("printf '\\a'", STOP),
    ("no-such-notifier done || true", STOP),
    ("echo 'Formatted one file' >&2", POST),
    ("echo 'Not here' >&2; exit 2", CURSOR),
    ('test "$(jq -r .tool_name)" = "Bash"', {}),
    ("echo '{}'", {}),
    ("echo '[gate] checked' >&2", {}),
    ("jq -r .tool_input.command >&2", {}),
    ("grep -q force && exit 2", {}),
    ("no-such-formatter 2>/dev/null || true", POST),
    ("bash -n bad.sh || exit 2", POST | {"files": {"bad.sh": "if true; then\n"}}),
    ("python3 -c '1 / 0' || exit 2", {}),
    ("echo 'config.yml: not found' >&2; exit 2", {}),
    ("bash: set -e\necho 'grep: use rg' >&2\nexit 2", {}),
    ("echo 'console.log is not allowed' >&2; exit 2", POST),
    ("echo 'Blocked' >&2; exit 1", {"onFailure": "block"}),
    ("""echo '{"systemMessage": "Blocked nothing"}'""", {}),
    ("""echo '{"decision": "block", "reason": "Lint failed"}'""", POST),
    ("""echo '{"continue": false, "stopReason": "Enough"}'""", POST),
    ("echo checking >&2; " + CONTEXT % "PostToolUse", POST),
    ("""echo '{"permissionDecision": "deny", "permissionDecisionReason": "No"}'""", COPILOT),
    ("""echo checking >&2; echo '{"decision": "allow"}'""", GEMINI),
    ("echo >> count; [ $(wc -l < count) -gt 3 ] && exit 0; echo More >&2; exit 2", STOP),
]


@pytest.mark.parametrize(("code", "source", "fields"), FAULTS, ids=str)
def test_a_fault_is_found(bench_with, codes, conversation, code, source, fields):
    bench = (
        bench_with("./a", files={"a": source})
        if "script" in fields
        else bench_with(source, **fields)
    )
    found = codes(bench.run(conversation))
    assert code in found
    assert len(found) <= 2


@pytest.mark.parametrize(("source", "fields"), HEALTHY, ids=str)
def test_a_healthy_run_gets_notes_at_most(bench_with, conversation, source, fields):
    findings = bench_with(source, **fields).run(conversation).findings
    assert [str(finding) for finding in findings if finding.severity != "note"] == []


def test_a_fault_is_said_once_at_its_line_with_the_corrected_line(bench_with):
    bench = bench_with("py: if input():\n    print('Blocked', file=sys.stderr)\n    sys.exit(1)")
    (finding,) = bench.run([prompt("go"), bash("ls"), bash("pwd")]).findings
    assert (finding.hook, str(finding.where)) == ("gate", ".claude/hooks/gate.py:5")
    assert finding.fix.endswith("\nsys.exit(2)")


def test_a_crash_is_placed_at_its_line(bench_with):
    (finding,) = bench_with("py: a = 1\n{}['command']").fire("ls").findings
    assert (finding.where.line, "KeyError" in finding.message) == (4, True)


def test_each_step_has_the_findings_of_its_own_hooks(bench_with):
    timeline = bench_with("echo Blocked >&2; exit 1").run([prompt("go"), bash("ls")])
    assert [trace.title for trace in timeline.traces if trace.findings] == ["Bash"]


def test_a_script_that_changes_is_read_again(bench_with, codes):
    bench = bench_with('"$CLAUDE_PROJECT_DIR"/a.sh')
    assert codes(bench.fire("ls")) == {"handler-cannot-start"}
    bench.files({"a.sh": '#!/bin/sh\ntest -z "$TOOL_INPUT"\n'})
    assert codes(bench.fire("ls")) == {"unset-variable"}
    bench.files({"a.sh": "#!/bin/sh\n"})
    assert bench.fire("ls").findings == []


@pytest.mark.needs("bwrap")
def test_a_hook_that_the_sandbox_holds_back_gets_nothing(project):
    handler = {"type": "http", "url": "http://127.0.0.1:9/guard"}
    with Workbench.load(
        project({".claude/settings.json": {"hooks": {"PreToolUse": [{"hooks": [handler]}]}}})
    ) as bench:
        trace = bench.fire("ls")
    assert ([run.fate for run in trace.hooks], trace.findings) == (["held by the sandbox"], [])


def test_a_guard_of_commands_after_the_call_is_a_note(bench_with):
    bench = bench_with(
        "jq -r .tool_input.command | grep -q deploy || exit 0; echo 'Ask first' >&2; exit 2", **POST
    )
    trace = bench.fire(bash("make deploy").given(answer="allow"))
    assert [finding[:2] for finding in trace.findings] == [("cannot-block-here", "note")]


def test_the_fix_of_a_stop_loop_ends_it(bench_with, conversation):
    gate = "echo More >&2; exit 2"
    (finding,) = bench_with(gate, **STOP).check().findings
    mended = bench_with(f"{finding.fix.splitlines()[-1]}; {gate}", **STOP).run(conversation)
    assert (mended.findings, mended.events.count("Stop")) == ([], 2)


def test_a_hook_that_is_switched_off_gets_nothing(bench_with):
    bench = bench_with("./absent.sh")
    bench.disable("gate")
    assert bench.fire("ls").findings == []


def test_the_fix_for_a_greeting_does_not_quote_the_json_as_the_reason():
    deny = '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}'
    with Workbench() as bench:
        bench.script("PreToolUse", f"printf '%s\\n' Checking '{deny}' | cat")
        [finding] = [each for each in bench.fire("ls").findings if each.code == "output-ignored"]
    assert finding.fix.count("hookSpecificOutput") == 1


@pytest.mark.parametrize(
    ("runtime", "event"), [("codex", "PreToolUse"), ("gemini-cli", "BeforeTool")]
)
def test_a_fallback_to_exit_2_keeps_the_scripts_reason(runtime, event):
    with Workbench(runtime) as bench:
        block = "print('no', file=sys.stderr); sys.exit(2)"
        bench.files({"guard.py": f"import sys\nif 'rm a' in input():\n    {block}\n"})
        bench.add(event, "python3 guard.py || exit 2")
        assert bench.check().passed
        assert bench.fire("rm a").verdict == "block"
