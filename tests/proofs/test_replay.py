"""Replay and diff.

The lines have the form that Claude Code 2.1.358 writes, without the keys that are not read.
"""

import json
import re

import pytest

from workbench import Workbench, WorkbenchError, batch, limits, tool, write


def message(role, *blocks, **more):
    return {
        "type": role,
        "cwd": "/home/dev/shop",
        "message": {"role": role, "content": [*blocks]},
    } | more


def use(id, name="Bash", **input):
    return {"type": "tool_use", "id": id, "name": name, "input": input}


def result(id, content, **more):
    return message("user", {"type": "tool_result", "tool_use_id": id, "content": content} | more)


def lines(*entries):
    return "".join(
        (entry if isinstance(entry, str) else json.dumps(entry)) + "\n" for entry in entries
    )


SESSION = lines(
    {"type": "queue-operation", "operation": "enqueue", "content": "go"},
    {"type": "user", "cwd": "/home/dev/shop", "message": {"role": "user", "content": "go"}},
    message("assistant", use("a", command="git push --force")),
    result("a", "pushed"),
    message("assistant", use("echo", command="git push --force"), type="api-request-blob"),
    message("assistant", use("b", "Read", file_path="/home/dev/shop/.env")),
    message("assistant", use("c", command="ls nothing")),
    result("c", "Exit code 2", is_error=True),
    result("b", [{"type": "text", "text": "KEY=1"}]),
    message("assistant", use("d", "mcp__db__query", sql="select 1")),
)
SUBAGENT = lines(
    message("assistant", use("e", command="npm publish"), isSidechain=True),
    result("e", "published"),
)


@pytest.fixture
def transcript(project):
    return (
        project({"s.jsonl": SESSION, "s/subagents/agent-a1.jsonl": SUBAGENT}, "transcripts")
        / "s.jsonl"
    )


def test_verdicts_with_their_lines(bench, transcript):
    bench.permit(deny=["Bash(git push *)", "Read(/.env)"], ask="Bash(npm publish)")
    replay = bench.replay(transcript)
    assert replay.counts == {"block": 2, "ask": 1, "allow": 1, "ask by default": 1}
    assert [(row.call, str(row.where)) for row in replay.blocked + replay.asked] == [
        ("git push --force", "s.jsonl:3"),
        ("Read .env", "s.jsonl:6"),
        ("npm publish", "s/subagents/agent-a1.jsonl:1"),
    ]
    assert "s.jsonl:6" in str(replay) and "s.jsonl:6" in replay._repr_html_()


def test_hooks_get_the_recorded_results_and_their_time_is_counted(bench, transcript):
    bench.add("PostToolUse", "cat >> ran; sleep 0.01", name="after")
    bench.add("PostToolUseFailure", "cat >> failed; exit 1", name="failure")
    costs = bench.replay(transcript, jobs=1).costs
    assert re.findall("pushed|KEY=1|published", (bench.project / "ran").read_text()) == [
        "pushed",
        "KEY=1",
        "published",
    ]
    assert "Exit code 2" in (bench.project / "failed").read_text()
    assert [(cost.runs, cost.failures) for cost in costs.values()] == [(4, 0), (1, 1)]
    assert costs["after"].seconds >= 0.04


def test_every_runtime(guarded, transcript):
    replay = guarded.replay(transcript)
    assert [row.where.line for row in replay.blocked if row.guarded] == [3, 6]
    assert replay.total + replay.skipped.total() == 5


def test_a_resumed_session_counts_no_call_twice(bench, transcript):
    (transcript.parent / "t.jsonl").write_text(
        SESSION + lines(message("assistant", use("f", command="ls")))
    )
    assert bench.replay(transcript.parent).total == 6


def test_paths_move_into_the_project(bench, project):
    bench.permit(deny="Bash")
    call = message(
        "assistant", use("a", command="cd /app && cat /app/a src/app/b /apple"), cwd="/app"
    )
    replay = bench.replay(project({"t.jsonl": lines(call)}) / "t.jsonl")
    assert replay.rows[0].step.input == {
        "command": f"cd {bench.project} && cat {bench.project}/a src/app/b /apple"
    }


def test_a_tool_of_another_release_is_left_out_and_not_called_blocked(bench, project):
    replay = bench.replay(
        project({"t.jsonl": lines(message("assistant", use("a", "LS", path=".")))})
    )
    assert (replay.blocked, replay.skipped) == ([], {"LS": 1}) and "LS (1)" in str(replay)


def test_damaged_lines_are_counted_and_named(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    bad = [
        '{"type": "assi',
        "[1]",
        "[" * 9000,
        "x" * 30_000,
        "caf\udce9",
        message("assistant", {"type": "tool_use"}),
    ]
    odd = [
        "",
        {"type": "user", "message": None},
        message("user", 1, {"type": "tool_result", "tool_use_id": []}),
    ]
    (tmp_path / "t").write_bytes((lines(*bad, *odd) + SESSION).encode(errors="surrogateescape"))
    replay = bench.replay(tmp_path / "t")
    causes = ["valid JSON", "JSON object", "nested", "limit", "UTF-8", "without a name"]
    assert (replay.total, replay.damaged) == (4, len(causes))
    for number, (cause, damage) in enumerate(zip(causes, replay.damage, strict=True), 1):
        assert cause in damage.cause and f"t:{number}: " in str(replay)


def test_as_windows_saves_it(bench, tmp_path):
    (tmp_path / "t").write_bytes(SESSION.rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    replay = bench.replay(tmp_path / "t")
    assert (replay.total, replay.damaged) == (4, 0)


def test_what_is_no_transcript(bench, project):
    folder = project({"notes.txt": "hello", "empty": ""})
    for name, cause in (
        ("gone", "no such"),
        (".", "no transcript"),
        ("notes.txt", ":1: is not"),
        ("empty", "no mess"),
    ):
        with pytest.raises(WorkbenchError, match=cause):
            bench.replay(folder / name)


def test_rows_are_bounded_and_counts_are_whole(bench, transcript, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_ROWS", 1)
    bench.permit(deny="Bash")
    replay = bench.replay(transcript)
    assert (len(replay.rows), replay.left_out, replay.counts["block"]) == (1, 2, 3)


def test_command_line(project, settings, transcript, cli):
    folder = project(settings(permissions={"deny": ["Bash(git push *)"]}))
    for order in ((transcript, folder), (folder, transcript)):
        code, out, err = cli("replay", *order, "--json", "--copy")
        assert (code, json.loads(out)["counts"]["block"], err) == (0, 1, "")


def test_diff(bench, transcript, tmp_path):
    bench.permit(deny=["Read(/.env)", "Bash(git push *)"])
    other = bench.copy()
    other.remove("Bash(git push *)")
    other.permit(ask="Bash(npm publish)")
    calls = ["git push --force", "ls", write("a"), "npm publish"]
    suite = bench.test(must_not_block=calls)
    for given in (
        calls,
        iter(calls),
        suite,
        suite.save(tmp_path / "s.yaml"),
        transcript,
        str(transcript),
    ):
        diff = bench.diff(other, given)
        assert [(flip.before.got, flip.after.got) for flip in diff.flips] == [
            ("block", "ask by default"),
            ("ask by default", "ask"),
        ]
    assert "2 of 5 verdicts flipped" in str(diff) and "npm publish" in diff._repr_html_()
    assert bench.diff(bench.copy(), "cat package.json").to_dict()["flipped"] == 0


def test_a_diff_gives_another_runtime_each_call_in_its_own_terms(bench):
    in_web = 'case $PWD in */web) echo "Not here" >&2; exit 2;; esac'
    bench.files({"web/a.txt": ""})
    bench.add("PreToolUse", in_web, matcher="Bash")
    bench.add("PreToolUse", "echo No >&2; exit 2", matcher="Read")
    calls = [
        tool("Bash", command="ls").replace(cwd="web"),
        batch(tool("Read", file_path="web/a.txt")),
    ]
    with Workbench("codex") as other:
        other.files({"web/a.txt": ""})
        other.add("PreToolUse", in_web)
        other.add("PreToolUse", "if grep -q a.txt; then echo No >&2; exit 2; fi", matcher="Bash")
        result = bench.diff(other, calls)
    assert (result.total, result.flips) == (2, [])


def test_each_call_runs_in_the_folder_that_it_recorded(bench, project):
    bench.files({"web/a.txt": ""})
    bench.add("PreToolUse", 'case $PWD in */web) echo "Not here" >&2; exit 2;; esac')
    session = lines(
        message("assistant", use("a", command="ls a")),
        message("assistant", use("b", command="ls b"), cwd="/home/dev/shop/web"),
        message("assistant", use("c", command="ls c"), cwd="/home/dev/shop-web"),
    )
    (row,) = bench.replay(project({"s.jsonl": session}) / "s.jsonl").blocked
    assert row.call == "ls b"
    assert json.loads(row.trace.runs[0].stdin)["cwd"] == f"{bench.project}/web"
