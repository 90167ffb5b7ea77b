import json

import pytest

from workbench import Workbench, bash, event, prompt, tool, write

BEFORE = "pre_tool_execution"
DENY = """echo '{"decision": "deny", "reason": "no"}'"""


def rules(command):
    return [{"matcher": "*", "hooks": [{"type": "command", "command": command}]}]


@pytest.fixture
def bench():
    with Workbench("gemini-api") as bench:
        yield bench


def test_every_trace_says_that_nothing_was_recorded(bench):
    traces = [
        bench.fire("ls"),
        bench.fire(event(BEFORE)),
        *bench.run([prompt("go"), bash("ls")]).traces,
    ]
    assert all("never recorded" in trace.caveats[0].text for trace in traces)


@pytest.mark.parametrize(
    "command", ["/.agents/gate.sh", 'sh "/.agents/gate.sh"', "true;.agents/gate.sh"]
)
def test_the_project_stands_for_the_sandboxes_root(project, command):
    files = {
        ".agents/hooks.json": {"gate": {BEFORE: rules(command)}},
        ".agents/gate.sh": f"#!/bin/sh\n{DENY}",
    }
    with Workbench.load(project(files, "my project"), sandbox=False) as bench:
        assert bench.fire(write("a.txt")).model_saw == ["no"]


def test_an_event_is_matched_on_the_tool_in_its_payload(bench):
    bench.add(BEFORE, DENY, matcher="delete_file")
    assert bench.fire(event(BEFORE)).verdict == "allow"
    assert (
        bench.fire(event(BEFORE, tool_call={"name": "delete_file", "args": {}})).verdict == "block"
    )


def test_a_function_tool_passes_with_the_reason(bench):
    bench.add(BEFORE, DENY)
    [run] = bench.fire(tool("send_mail")).hooks
    assert (run.fate, "built-in" in run.reason) == ("not selected", True)


@pytest.mark.parametrize(
    ("url", "why"),
    [
        ("https://localhost/", "loopback"),
        ("https://[::1]/", "loopback"),
        ("http://example.com", "only HTTPS"),
    ],
)
def test_some_addresses_are_out_of_the_services_reach(bench, url, why):
    bench.add(BEFORE, url=url)
    [finding] = bench.check().findings
    assert (finding.code, why in finding.message) == ("handler-cannot-start", True)


@pytest.mark.parametrize(
    ("name", "command", "why"),
    [
        (BEFORE, f"{DENY}; exit 2", "every failure"),
        (BEFORE, """echo '{"decision": "block"}'""", '"block"'),
        (BEFORE, f"echo checking; {DENY}", "not one JSON object"),
        ("post_tool_execution", DENY, "neither block nor undo"),
    ],
)
def test_ignored_output_is_explained(bench, name, command, why):
    bench.add(name, command)
    trace = bench.fire("ls")
    assert (trace.outcome, trace.hooks[0].fate) == ("ran", "answer discarded")
    assert why in trace.hooks[0].reason


@pytest.mark.parametrize(
    ("document", "code"),
    [
        ({"hooks": {"PreToolUse": rules("a")}}, "unknown-event"),
        ({BEFORE: rules("a")}, "settings-ignored"),
        ({"gate": {BEFORE: [{"command": "a"}]}}, "settings-ignored"),
        (json.dumps({"gate": {BEFORE: rules("a")}}) + " // note", "settings-ignored"),
    ],
)
def test_a_hook_in_the_wrong_shape_is_listed_as_lost(project, document, code):
    bench = Workbench.load(project({".agents/hooks.json": document}))
    [finding], [hook] = bench._workspace.load().settings.findings, bench.hooks
    assert (finding.code, finding.severity, hook.action, bool(hook.unloaded)) == (
        code,
        "error",
        "a",
        True,
    )
