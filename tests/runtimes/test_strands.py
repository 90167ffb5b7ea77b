import asyncio
import json
import re
import runpy
import subprocess
import sys
import threading

import pytest

from workbench import (
    Workbench,
    WorkbenchError,
    bash,
    batch,
    event,
    firing,
    limits,
    prompt,
    say,
    write,
)
from workbench.adapter.probe import probe_event

strands = pytest.importorskip("strands")
from strands.hooks import (  # noqa: E402
    AfterInvocationEvent,
    AfterToolCallEvent,
    BeforeNodeCallEvent,
    BeforeToolCallEvent,
    BeforeToolsEvent,
    HookProvider,
)

REFUSAL = "No forcing."
ALWAYS = frozenset([re.compile("SHUTDOWN", re.IGNORECASE)])
ON_DISK = """\
from pathlib import Path
from strands.hooks import BeforeToolCallEvent

Path("imported").touch()


class Guard:
    def register_hooks(self, registry):
        registry.add_callback(BeforeToolCallEvent, self.check)

    def check(self, event):
        print("noise")
        if "rm" in event.tool_use["input"]["command"]:
            event.cancel_tool = True
"""


class Guard(HookProvider):
    def __init__(self, word="force"):
        self.word = word

    def register_hooks(self, registry, **kwargs):
        registry.add_callback(BeforeToolCallEvent, self.check)

    async def check(self, event):
        text = json.dumps(event.tool_use["input"])
        if self.word in text or any(pattern.search(text) for pattern in ALWAYS):
            event.cancel_tool = REFUSAL


class On:
    def __init__(self, kind, *callbacks):
        self.kind, self.callbacks = kind, callbacks

    def register_hooks(self, registry):
        for callback in self.callbacks:
            registry.add_callback(self.kind, callback)


def bench_of(*providers):
    bench = Workbench("strands")
    for provider in providers:
        bench.add(provider)
    return bench


def setting(field, value):
    return lambda event: setattr(event, field, value)


def fates(trace):
    return [run.fate for run in trace.hooks]


def test_a_provider_decides_inside_a_running_event_loop():
    async def cell():
        return bench_of(Guard(), Guard()).fire(bash("git push --force"))

    trace = asyncio.run(cell())
    assert (trace.verdict, trace.decided_by.name, trace.model_saw) == ("block", "Guard", [REFUSAL])
    assert [run.reason for run in trace.hooks] == ["check(): It blocked."]
    assert json.loads(json.dumps(trace.to_dict()))["outcome"] == "blocked"


@pytest.mark.parametrize(
    ("callbacks", "verdict", "expected"),
    [
        (
            [setting("cancel_tool", "no"), setting("cancel_tool", False)],
            "allow",
            ["outvoted", "decided"],
        ),
        (
            [lambda event: 1 / 0, setting("cancel_tool", False)],
            "block",
            ["decided", "not selected"],
        ),
        ([lambda event: {"decision": "deny"}], "allow", ["answer discarded"]),
        ([lambda event: event.tool_use["input"].update(command="pwd")], "allow", ["contributed"]),
        ([lambda event: sys.exit(2)], "block", ["decided"]),
    ],
)
def test_each_callback_has_a_fate(callbacks, verdict, expected):
    trace = bench_of(On(BeforeToolCallEvent, *callbacks)).fire("ls")
    assert (trace.verdict, fates(trace)) == (verdict, expected)


def adding(word):
    def callback(event):
        event.tool_use["input"]["command"] += word

    return callback


@pytest.mark.parametrize(
    ("kind", "callbacks", "expected"),
    [
        (BeforeToolCallEvent, [lambda event: False], [("output-ignored", "error")]),
        (BeforeToolCallEvent, [lambda event: {"action": "deny"}], [("output-ignored", "error")]),
        (BeforeToolCallEvent, [lambda event: "looked at it"], []),
        (BeforeToolCallEvent, [adding(" one"), adding(" two")], []),
        (BeforeToolCallEvent, [lambda event: 1 / 0], [("accidental-block", "error")]),
        (AfterToolCallEvent, [setting("cancel_tool", "no")], [("cannot-block-here", "error")]),
        (AfterToolCallEvent, [lambda event: 1 / 0], [("exit-code-does-not-block", "warning")]),
    ],
)
def test_a_callbacks_findings(kind, callbacks, expected):
    trace = bench_of(On(kind, *callbacks)).fire("ls")
    assert [finding[:2] for finding in trace.findings] == expected


def test_a_cancelled_batch_blocks_each_call():
    timeline = bench_of(On(BeforeToolsEvent, setting("cancel", "no"))).fire(batch("a", "b"))
    assert [(call.verdict, call.outcome, call.model_saw) for call in timeline.calls] == [
        ("block", "blocked", ["no"])
    ] * 2


def test_a_lone_step_fires_only_its_own_events():
    bench = bench_of(On(AfterInvocationEvent, setting("resume", "Again.")))
    assert fates(bench.fire("ls")) == ["not selected"]
    trace = bench.fire(say("done"))
    assert (trace.verdict, trace.model_saw) == ("block", ["Again."])


def test_any_event_can_be_fired():
    bench = bench_of(On(BeforeNodeCallEvent, setting("cancel_node", True)), Guard())
    blocked = [
        name
        for name in bench._workspace.runtime.events
        if bench.fire(event(name)).verdict == "block"
    ]
    assert blocked == ["BeforeNodeCallEvent"]
    assert (
        bench.fire(event("BeforeToolCallEvent", tool_input={"command": "force"})).verdict == "block"
    )


@pytest.mark.parametrize(
    ("kind", "field"), [(AfterInvocationEvent, "resume"), (AfterToolCallEvent, "retry")]
)
def test_an_endless_loop_is_cut_off(kind, field, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_CALLS", 3)
    timeline = bench_of(On(kind, setting(field, "again"))).run([prompt("go"), "ls"])
    assert timeline.traces[-1].title == "Limit"


def test_a_run_can_be_cancelled():
    cancel = threading.Event()
    bench = bench_of(On(BeforeToolCallEvent, lambda event: cancel.set()))
    with pytest.raises(WorkbenchError, match="Cancelled"):
        firing.fire(bench._workspace, bash("ls"), cancel)


def test_scripts_take_part_in_a_conversation():
    bench = Workbench("strands")
    bench.add("AgentInitializedEvent", "echo at-start")
    bench.add("BeforeInvocationEvent", "echo with-prompt")
    bench.add(
        "BeforeToolCallEvent",
        """echo '{"hookSpecificOutput": {"permissionDecision": "ask"}}'""",
        matcher="shell",
    )
    bench.add("AfterToolCallEvent", "cat new.txt >&2; exit 2", matcher="file_.*")
    bench.add(
        "AfterInvocationEvent",
        """grep -q '"stop_hook_active": true' && exit 0; echo go-on >&2; exit 2""",
    )
    timeline = bench.run(
        [prompt("hi"), bash("a").given(answer="allow"), bash("b"), write("new.txt", "written")]
    )
    calls = [(call.verdict, call.outcome) for call in timeline.calls]
    assert calls == [("ask", "ran"), ("ask", "blocked"), ("allow", "ran")]
    assert timeline.model_saw == [
        "at-start",
        "hi",
        "with-prompt",
        "The user refused this call.",
        "written",
        "go-on",
    ]


def test_a_broken_script_fails_closed():
    bench = Workbench("strands")
    bench.add("BeforeToolCallEvent", "exit 1")
    trace = bench.fire("ls")
    assert (trace.verdict, trace.outcome, trace.decided_by.by_failure) == ("block", "blocked", True)


@pytest.mark.needs("bwrap")
def test_a_provider_from_disk_runs_only_in_the_sandbox_and_shares_its_agent(project):
    folder = project({"hooks.py": ON_DISK})
    bench = Workbench.load(folder, "strands")
    bench.options["providers"] = ["hooks.py:Guard"]
    bench.add(Guard("push"), name="mine")
    bench.script("BeforeToolCallEvent", "grep -q publish && exit 2; exit 0", name="script")
    assert (bench.hooks[0].event, str(bench.hooks[0].where)) == (
        "BeforeToolCallEvent",
        "hooks.py:7",
    )
    timeline = bench.run(["rm x", "git push", "npm publish", "ls"])
    assert [call.decided_by.name for call in timeline.calls] == [
        "Guard",
        "mine",
        "script",
        "no objection",
    ]
    assert [path.name for path in folder.iterdir()] == ["hooks.py"]


def test_the_exported_module_works_without_the_workbench(tmp_path):
    bench = bench_of(Guard("push"))
    bench.script("BeforeToolCallEvent", "grep -q publish || exit 0; echo private >&2; exit 2")
    bench.export(tmp_path)
    assert "workbench" not in (tmp_path / "strands_hooks.py").read_text()
    exported = bench_of(runpy.run_path(str(tmp_path / "strands_hooks.py"))["ScriptHooks"]())
    assert exported.run(["git push", "npm publish", "ls"]).model_saw[1:] == [REFUSAL, "private"]
    names = {}
    exec(bench.to_python(), names)
    assert names["bench"].fire("shutdown").model_saw == [REFUSAL]


def test_a_provider_that_cannot_be_written_as_code_is_not_exported(tmp_path):
    with pytest.raises(WorkbenchError, match="Guard cannot leave this process: it uses word"):
        bench_of(Guard(object())).export(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("hooks.py", "FILE:Class"),
        ("gone.py:Guard", "does not exist"),
        ("hooks.py:Gaurd", "Name Guard"),
    ],
)
def test_a_provider_that_is_not_there_is_named(project, entry, message):
    bench = Workbench.load(project({"hooks.py": ON_DISK}), "strands")
    bench.options["providers"] = [entry]
    with pytest.raises(WorkbenchError, match=message):
        bench.fire("ls")


def test_only_firing_needs_the_sdk():
    program = """
import sys
sys.modules["strands"] = None
from workbench import firing
from workbench import Workbench, WorkbenchError
bench = Workbench("strands")
bench.add("BeforeToolCallEvent", "exit 2")
bench.check()
try:
    bench.fire("ls")
except WorkbenchError as error:
    print(error)
"""
    assert "hook-workbench[strands]" in subprocess.check_output(
        [sys.executable, "-c", program], text=True
    )


def test_a_provider_added_as_an_object_is_placed_in_its_own_code():
    trace = bench_of(Guard()).fire(bash("git push --force"))
    assert str(trace.decided_by.where) == "Guard.register_hooks"
    assert not re.search(r"hooks\.json|ScriptHooks", str(trace) + trace._repr_html_())


def test_a_finding_on_a_provider_added_as_an_object_is_placed_in_its_own_code():
    trace = bench_of(On(BeforeToolCallEvent, lambda event: 1 / 0)).fire(bash("ls"))
    assert {str(finding.where) for finding in trace.findings} == {"On.register_hooks"}


def test_a_port_to_strands_works_inside_a_notebooks_event_loop():
    async def port():
        probe_event.cache_clear()
        with Workbench() as bench:
            bench.add("PreToolUse", "echo no >&2; exit 2")
            return bench.port("strands", ["ls"]).proof[0].outcome

    assert asyncio.run(port()) == "same"
