import threading

import ipywidgets as w
import pytest

from workbench import Workbench, runtimes
from workbench.cli import main

COMMAND, EVENT, CONVERSATION = range(3)


def test_switching_a_hook_off_shows_what_it_did(user, bench):
    bench.add("PreToolUse", "exit 2", name="guard")
    user.click("git status")
    user.click("Read .env")
    user.find("History").index = 1
    user.set("guard is on", False)
    assert "Since this fire: guard was switched off." in user.reads
    assert "guard was switched off." in user.widget.last_result()
    user.click("Fire again")
    assert (
        "was blocked, now allowed" in user.reads and "guard: decided → switched off" in user.reads
    )
    assert not user.has("Fire again")
    assert [label for label, _ in user.find("History").options] == [
        "3. allowed: git status",
        "2. blocked: Read .env",
        "1. blocked: git status",
    ]


def test_every_kind_of_change_is_told(user, bench):
    for name in ("kept", "edited", "gone"):
        bench.script("Stop", "true", name=name)
    user.click("Fire")
    bench.script("Stop", "false", name="edited")
    bench.remove("gone")
    user.click("Move it up")
    bench.permit(deny="Bash(git *)")
    bench.options["permission_mode"] = "plan"
    assert (
        "gone was removed. edited was edited. The hooks were reordered. "
        "The rule deny Bash(git *) was added. Permission mode is now plan."
    ) in user.reads


def test_an_event_with_an_edited_payload(user, bench):
    bench.add("UserPromptSubmit", "grep -q secret && exit 2; exit 0", name="quiet")
    user.pick("UserPromptSubmit")
    assert "Fix the failing test" in user.find("A JSON object").value
    user.set("A JSON object", '{"prompt": "secret"')
    user.click("Fire", EVENT)
    assert "not valid JSON" in user.alerts[0]
    user.set("A JSON object", '{"prompt": "secret"}')
    user.click("Fire", EVENT)
    assert "Hook quiet blocked" in user.reads and user.alerts == []


def test_a_conversation(user, bench):
    bench.add("PreToolUse", "exit 2", matcher="Bash")
    text = user.shown(w.Textarea)[-1]
    text.value = "prompt: Go\n\nbsh: make"
    user.click("Fire", CONVERSATION)
    assert user.alerts[0].startswith("Line 3: unknown kind of step 'bsh'. Did you mean 'bash'?")
    text.value = "prompt: Go\nbash: echo a: b\nsay: Done"
    user.click("Fire", CONVERSATION)
    [call] = user.widget._state.history[-1].result.calls
    assert (call.subject, call.outcome) == ("echo a: b", "blocked")


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_every_preset_fires(using, runtime):
    with Workbench(runtime) as bench:
        user = using(bench.ui())
        chips = [button for button in user.shown(w.Button) if "wbw-chip" in button._dom_classes]
        clicks = [(chip.description, 0) for chip in chips] + [
            ("Fire", EVENT),
            ("Fire", CONVERSATION),
        ]
        for click in clicks:
            user.click(*click)
            assert user.alerts == [], click
        assert len(user.find("History").options) == len(clicks)


def test_a_slow_hook_shows_progress_and_is_cancelled(user, bench):
    bench.add("PreToolUse", "sleep 600", name="slow")
    state, started = user.widget._state, threading.Event()
    state.progress_observers.append(lambda: state.started and started.set())
    user.press("Fire")
    assert started.wait(60)
    assert "Running slow" in user.reads and user.find("Fire", w.Button).disabled
    user.click("Cancel")
    assert "Cancelled" in user.alerts[0] and not user.has("Cancel")
    assert state.history == []


@pytest.mark.parametrize("line", ["stop", "stop:", "stop: Finished"])
def test_stop_ends_the_turn_in_a_conversation(user, bench, line):
    bench.add("Stop", "true", name="at-stop")
    user.set("Steps", f"prompt: Go\n{line}")
    user.click("Fire", CONVERSATION)
    [run] = user.widget._state.history[-1].result.hooks
    assert run.result.exit_code == 0


def test_kept_tests_run_again_on_each_change_and_save_as_a_suite(user, bench, tmp_path):
    user.click("Block a command")
    user.click("Save hook")
    for preset in ("git push --force", "git status"):
        user.click(preset)
        user.click("Keep as a test")
    assert "2 of 2 passed" in user.reads
    bench.disable("block-commands")
    user.widget._state.wait()
    assert "1 of 2 failed" in user.reads
    bench.enable("block-commands")
    user.click("Remove the test")
    assert "1 of 1 passed" in user.reads
    user.click("Undo")

    suite = tmp_path / "suite.yaml"
    user.set("Suite", str(suite))
    user.click("Save as a suite")
    user.click("Save as a suite")
    assert user.alerts == [] and "export or save your changes first" in user.reads
    bench.export(tmp_path)
    assert main(["test", str(suite), "--no-sandbox"]) == 0
    assert "must_block" in suite.read_text() and "git status" in suite.read_text()

    suite.write_text("mine")
    user.click("Save as a suite")
    assert "was not overwritten" in user.alerts[-1] and suite.read_text() == "mine"


def test_an_error_in_the_thread_shows(user, bench, monkeypatch):
    monkeypatch.setattr(bench._workspace, "world", lambda *_: 1 / 0)
    user.click("Fire")
    assert user.alerts == ["ZeroDivisionError: division by zero"]
    assert not user.find("Fire", w.Button).disabled


def test_nothing_is_green_when_a_guard_has_just_failed(user, bench):
    bench.add("PreToolUse", "echo No. >&2; exit 2", name="guard")
    user.click("git status")
    bench.add("PreToolUse", "echo No. >&2; exit 1", name="guard")
    user.click("Fire again")
    assert "was blocked, now allowed" in user.reads
    assert 'class="wb-badge wb-good"' not in user.html


def test_kept_tests_run_again_when_hooks_are_reordered(user, bench):
    for name in "ab":
        bench.add("PreToolUse", f"echo {name}", name=name)
    user.click("git status")
    user.click("Keep as a test")
    user.click("Move it up")
    [row] = user.widget._state.reruns.results
    assert [run.name for run in row.trace.runs] == ["b", "a"]


def test_a_call_that_is_left_to_the_classifier_does_not_read_as_asked(user):
    user.click("git push --force")
    assert "a model decides, nobody is asked" in user.reads.lower()
    user.click("git status")
    assert user.find("History").options[-1][0] == "1. left to a model: git push --force"
