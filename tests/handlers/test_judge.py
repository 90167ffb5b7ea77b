import threading

from workbench.engine.jobs import Question
from workbench.handlers.judge import Judge


def ask(judge, timeout=20):
    return judge.ask(Question("safe?", timeout), threading.Event())


def test_script_then_default():
    judge = Judge([{"ok": False}, "prose"])
    assert [ask(judge).stdout for _ in range(3)] == ['{"ok": false}', "prose", '{"ok": true}']


def test_function_gets_the_prompt():
    assert ask(Judge(lambda prompt: {"reason": prompt})).stdout == '{"reason": "safe?"}'


def test_function_that_fails_or_overruns():
    assert "ZeroDivisionError" in ask(Judge(lambda _: 1 / 0)).detail
    done = threading.Event()
    assert ask(Judge(lambda _: done.wait()), timeout=0.05).status == "timed out"
    done.set()
