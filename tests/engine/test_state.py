"""A bench's state is one value: copies, ports and files all carry the whole of it."""

import cProfile
import dataclasses
import json
import pstats
import threading

import pytest

from workbench import Workbench, WorkbenchError, batch, read, runtimes
from workbench.bench import bench_on, workspace_of
from workbench.formats.documents import read_document
from workbench.handlers.host import LocalHost
from workbench.workspace import Workspace
from workbench.workspace.drafts import DraftRule
from workbench.workspace.state import BenchState, new_state
from workbench.workspace.state_file import as_json, read_as

REFUSE = "echo no >&2; exit 2"


@pytest.fixture
def loaded(project):
    """A bench on a project from disk, with something in nearly every field of its state."""
    handlers = [{"type": "command", "command": command} for command in ("./a.sh", "./b.sh")]
    settings = {"hooks": {"PreToolUse": [{"hooks": handlers}]}, "permissions": {"deny": ["Read"]}}
    folder = project(
        {".claude/settings.json": settings, "a.sh": "#!/bin/sh\n", "b.sh": "#!/bin/sh\n"}
    )
    with Workbench.load(folder, sandbox="copy", expose=folder.parent) as bench:
        bench.script("PreToolUse", f'[ "$STAGE" = live ] || exit 0; {REFUSE}', name="stage")
        bench.use("block-commands", deny=["rm -rf"])
        bench.permit(ask="Bash(git push *)")
        bench.remove("a.sh")
        bench.disable("block-commands")
        bench.env["STAGE"] = "live"
        bench.judge = [{"ok": False}]
        bench.options["permission_mode"] = "acceptEdits"
        workspace_of(bench).edit({folder / "b.sh": "#!/bin/sh\nexit 1\n"})
        workspace_of(bench).state.rules_off.add(DraftRule("deny", "Read", "project"))
        yield bench


def through_a_file(state, folder):
    (folder / "state.json").write_text(json.dumps(as_json(state)))
    return read_as(read_document(folder / "state.json"), BenchState)


def test_a_copy_has_the_whole_state_and_shares_none_of_it(loaded):
    state = workspace_of(loaded).state
    with loaded.copy() as copy:
        other = workspace_of(copy).state
        assert other == state
        assert [hook.name for hook in copy.hooks] == ["b.sh", "stage", "block-commands"]
        assert [run.fate for run in copy.fire("ls").runs] == ["failed", "decided", "switched off"]
    for field in dataclasses.fields(BenchState):
        value = getattr(state, field.name)
        assert not isinstance(value, dict | list | set) or getattr(other, field.name) is not value
    other.used["block-commands"]["deny"].append("ls")
    assert state.used["block-commands"]["deny"] == ["rm -rf"]


def test_a_port_keeps_the_variables_and_the_judge(loaded):
    with loaded.port("codex").bench as ported:
        assert (ported.env, ported.judge) == (loaded.env, loaded.judge)
        assert ported.fire("ls").decided_by.name == "stage"


def test_a_state_comes_back_from_a_file(loaded, tmp_path):
    with loaded.port("codex").bench as ported:
        for bench in (loaded, ported):
            state = workspace_of(bench).state
            with bench_on(Workspace(through_a_file(state, tmp_path))) as opened:
                assert workspace_of(opened).state == state
                assert opened.fire("ls").decided_by.name == "stage"


def test_a_scratch_projects_files_come_back_from_a_file(tmp_path):
    with Workbench() as bench:
        bench.files({"guard.sh": f"#!/bin/sh\n{REFUSE}"})
        bench.add("PreToolUse", "./guard.sh")
        state = through_a_file(workspace_of(bench).state, tmp_path)
    with bench_on(Workspace(state)) as opened:
        assert opened.fire("ls").runs[0].stderr == "no\n"


def test_a_function_is_never_written_as_text():
    with pytest.raises(WorkbenchError, match="is a Python object"):
        as_json(new_state(runtimes.get("codex")).copy(judge=len))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"drafts": {"a": {"name": "a"}}}, "drafts.a: has no 'event'"),
        ({"off": "a"}, "off: must be a list"),
        ({"locations": {"sandbox": "yes"}}, "locations.sandbox: unknown value 'yes'"),
        ({"hooks": []}, "unknown key 'hooks'"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(project, change, message):
    file = project({"s.json": as_json(new_state(runtimes.get("codex"))) | change}) / "s.json"
    with pytest.raises(WorkbenchError, match=rf"s\.json:\d+: .*{message}"):
        read_as(read_document(file), BenchState)


@pytest.mark.parametrize(
    "add",
    [
        lambda bench, number: bench.script("PreToolUse", f"echo {number}", name=f"h{number}"),
        lambda bench, number: bench.script("PreToolUse", f"echo {number}"),
        lambda bench, number: bench.add("PreToolUse", f"echo {number}"),
    ],
)
def test_ten_times_the_hooks_take_ten_times_the_function_calls_to_add(add):
    def calls(hooks):
        with Workbench() as bench, cProfile.Profile() as profile:
            for number in range(hooks):
                add(bench, number)
        return pstats.Stats(profile).total_calls

    calls(1)  # the imports
    assert calls(100) < 12 * calls(10)


def test_an_added_hook_is_the_one_that_the_bench_lists():
    with Workbench() as bench:
        first = bench.add("PreToolUse", "true")
        second = bench.add("Stop", "false")
        assert [first, second] == bench.hooks
        assert second.where == bench.hooks[1].where != first.where
        gone = bench.add("Stop", "echo gone")
        bench.remove(gone)
        assert (gone.action, len(bench.hooks)) == ("echo gone", 2)


class HostWithoutThreads(LocalHost):
    def start(self, work):
        work()
        return self

    def is_alive(self):
        return False

    def join(self, timeout=None):
        pass


def test_a_host_without_threads_serves_hooks_batches_suites_and_copies(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("A thread started."))
    monkeypatch.setattr("workbench.handlers.processes.Processes.release", lambda *_: None)
    state = new_state(runtimes.get("claude-code"))
    with bench_on(Workspace(state, lambda *_: HostWithoutThreads(None))) as bench:
        bench.add("PreToolUse", REFUSE)
        bench.add("PreToolUse", "true")
        bench.add("PreToolUse", "false", async_=True)
        with bench.copy() as copy:
            assert copy.fire(batch(read("a"), read("b"))).verdict == "block"
            assert copy.test(must_block=["ls", "pwd"], jobs=2)
