import re

from workbench import bash, batch, prompt, say, tool
from workbench.views import steps


def test_steps_come_in_order_with_their_verdicts(bench, both):
    bench.options["permission_mode"] = "default"
    bench.add("PreToolUse", "if grep -q force; then exit 2; fi", name="guard")
    timeline = bench.run([prompt("ship it"), "ls", "make", "git push --force", say("done")])

    assert [(row.trace.title, row.word) for row in steps.rows(timeline.traces)] == [
        ("SessionStart", ""),
        ("Prompt", ""),
        ("Bash", "allow"),
        ("Bash", "ask"),
        ("Bash", "block"),
        ("Reply", ""),
        ("SessionEnd", ""),
    ]
    for words in both(timeline):
        assert "4 model calls, 3 tool calls: 1 would run, 1 refused by the user, 1 blocked" in words
        assert "The user says no." in words
    assert "stdin" in both(timeline)[1]


def test_a_stop_loop_is_one_row(bench, both):
    bench.add("Stop", "echo Again >&2; exit 2", name="nag")
    timeline = bench.run([prompt("go"), say("done")])
    replies = [
        (row.word, row.times) for row in steps.rows(timeline.traces) if row.trace.kind == "stop"
    ]
    assert replies == [("block", 8), ("allow", 1)]
    assert all("8 times" in words for words in both(timeline))


def test_a_subagents_steps_are_nested_once(bench, both):
    bench.options["permission_mode"] = "default"
    agent = tool("Agent", description="look", prompt="look").replace(
        steps=(bash("ls inner"), say("found"))
    )
    for result in (bench.run([agent]), bench.fire(agent)):
        assert len(re.findall(r"\| ALLOW +Bash +ls inner", str(result))) == 1
        assert both(result)[1].count("Bash ls inner") == 1


def test_a_call_that_was_never_made_is_listed(bench, both):
    bench.add("UserPromptSubmit", "exit 2")
    timeline = bench.run([prompt("go"), "ls"])
    text, picture = both(timeline)
    assert str(timeline.calls[0]).startswith("SKIPPED")
    assert "SKIPPED Bash ls" in text
    assert "Bash ls skipped" in picture


def test_a_batch_and_an_empty_conversation_draw(bench, both):
    assert all(
        "2 tool calls: 2 would run" in words
        for words in both(bench.fire(batch(bash("ls"), bash("pwd"))))
    )
    assert all("no tool calls" in words for words in both(bench.run([])))
