"""Many calls: their order, their number at a time, and what a watcher sees."""

import io
import itertools
import sys
import threading
from types import SimpleNamespace

import pytest

from workbench.analysis import progress
from workbench.analysis.parallel import in_parallel
from workbench.handlers.host import LocalHost
from workbench.limits import KEPT_CHARACTERS


def test_one_job_runs_one_call_at_a_time_in_order(bench):
    bench.add(
        "PreToolUse", "mkdir busy || exit 2; grep -o 'echo [0-9]*' >> log; sleep 0.01; rmdir busy"
    )
    calls = [f"echo {number}" for number in range(6)]
    assert bench.test(must_allow=calls, jobs=1)
    assert (bench.project / "log").read_text().splitlines() == calls


def test_calls_run_side_by_side_and_keep_their_order():
    meeting = threading.Barrier(3, timeout=20)
    assert [
        *in_parallel(LocalHost(None), lambda item, _: (meeting.wait(), item)[1], range(9), 3, "")
    ] == [*range(9)]


def test_items_are_streamed():
    items = itertools.count()
    assert [
        *itertools.islice(in_parallel(LocalHost(None), lambda item, _: item, items, 2, ""), 3)
    ] == [0, 1, 2]
    assert next(items) < 200


def test_an_error_ends_the_calls_that_still_run():
    started, ended = threading.Event(), []

    def work(item, cancel):
        if item == 0:
            started.wait(20)
            raise KeyboardInterrupt
        started.set()
        ended.append(cancel.wait(20))

    with pytest.raises(KeyboardInterrupt):
        list(in_parallel(LocalHost(None), work, range(1000), 2, ""))
    assert ended in ([True], [True, True])


def test_a_flood_decides_whole_and_is_kept_in_part(bench):
    padding = f"head -c {2 * KEPT_CHARACTERS} /dev/zero | tr '\\0' ' '"
    bench.add("PreToolUse", padding + """; echo '{"decision": "block", "reason": "No"}'""")
    result = bench.test(must_block="ls")
    assert result and len(result.rows[0].trace.runs[0].stdout) < KEPT_CHARACTERS + 100


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_in_a_terminal_and_not_in_a_pipe(bench, eager, monkeypatch, terminal):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    bench.test(must_allow=["ls"] * 3)
    assert ("0/3" in screen.getvalue()) == terminal
    assert not screen.getvalue().rstrip("\r").rpartition("\r")[2].strip()


def test_progress_leaves_nothing_in_a_notebook(bench, eager, monkeypatch):
    shown = []
    output = SimpleNamespace(update=lambda data, raw: shown.append(data))
    display = SimpleNamespace(display=lambda data, **_: shown.append(data) or output)
    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    )
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    bench.test(must_allow=["ls"] * 3)
    assert "0/3" in shown[0]["text/plain"] and shown[-1] == {}
    shown.clear()
    monkeypatch.setenv("WORKBENCH_STATIC", "1")
    bench.test(must_allow=["ls"] * 3)
    assert not shown
