"""A replay's advice: which prompts could go, and where a session's time went."""

import json

import pytest

from workbench import Workbench, bash
from workbench.analysis.replay import harmless
from workbench.analysis.replay.harmless import candidates_for

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def line(role, content, **more):
    message = {"role": role, "content": content}
    return {"type": role, "sessionId": "s", "cwd": "/home/dev/shop", "message": message} | more


def call(id, command, refused=False):
    """The lines of a shell command, or of a tool's name and input."""
    name, input = ("Bash", {"command": command}) if isinstance(command, str) else command
    answer = {"content": REJECTED, "is_error": True} if refused else {"content": "ok"}
    return [
        line("assistant", [{"type": "tool_use", "id": id, "name": name, "input": input}]),
        line("user", [{"type": "tool_result", "tool_use_id": id} | answer]),
    ]


def calls(*commands, start=0):
    return [each for n, text in enumerate(commands, start) for each in call(f"t{n}", text)]


@pytest.fixture
def record(tmp_path):
    def write(entries, name="s.jsonl"):
        path = tmp_path / "transcripts" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        return path

    return write


@pytest.fixture
def manual():
    with Workbench() as bench:
        bench.options["permission_mode"] = "default"
        yield bench


def offered(replay):
    return {suggestion.rule: suggestion.saves for suggestion in replay.suggestions}


# One session, with its state

ONCE = (
    'f="$CLAUDE_PROJECT_DIR/.seen-$(jq -r .session_id)"; [ -e "$f" ] && exit 0; '
    "touch \"$f\"; echo 'first command of the session: read the rules' >&2; exit 2"
)


@pytest.mark.parametrize("jobs", [None, 1, 4])
def test_each_transcript_is_one_session(bench, record, jobs):
    bench.add("PreToolUse", ONCE, matcher="Bash")
    record(calls("ls", "ls", "ls", "ls"), "a.jsonl")
    replay = bench.replay(record(calls("ls", "ls", start=9), "b.jsonl").parent, jobs=jobs)
    assert replay.counts == {"block": 2, "allow": 4}
    assert [str(row.where) for row in replay.rows] == ["a.jsonl:1", "b.jsonl:1"]


def test_sandboxed_sessions_keep_apart_and_share_no_repeated_call(project, record):
    first = "[ -e /tmp/seen ] && exit 0; touch /tmp/seen; echo 'Read the rules' >&2; exit 2"
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": first}]}]}
    folder = project({".claude/settings.json": json.dumps({"hooks": hooks})})
    record(calls("ls", "ls"), "a.jsonl")
    resumed = record(calls("ls", "ls", "ls a", "ls b"), "b.jsonl")
    with Workbench.load(folder) as bench:
        replay = bench.replay(resumed.parent, jobs=2)
    assert replay.counts == {"block": 2, "allow": 2}
    assert [str(row.where) for row in replay.rows] == ["a.jsonl:1", "b.jsonl:5"]


def test_calls_that_overlap_keep_their_verdicts_and_their_order(bench, record):
    bench.add("PreToolUse", "if grep -q secret; then echo 'No secrets' >&2; exit 2; fi")
    commands = [f"ls secret{n}" if n % 3 else "ls" for n in range(12)]
    replay = bench.replay(record(calls(*commands)), jobs=3)
    assert [row.call for row in replay.blocked] == [each for each in commands if each != "ls"]


def test_prompts_and_stops_fire_in_their_places(bench, record):
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "SessionEnd"):
        bench.add(event, "cat >> seen; echo >> seen", name=event)
    entries = [
        line("user", "first"),
        *calls("ls"),
        line("assistant", [{"type": "text", "text": "Done."}]),
        line("user", "Caveat", isMeta=True),
        line("user", "<local-command-stdout>x</local-command-stdout>"),
        line("user", [{"type": "text", "text": "second"}]),
        *calls("ls", start=1),
        line("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
    ]
    bench.replay(record(entries), jobs=1)
    seen = [json.loads(text) for text in (bench.project / "seen").read_text().split("\n") if text]
    assert [each.get("prompt") or each["hook_event_name"] for each in seen] == [
        *("SessionStart", "first", "PreToolUse", "Stop", "second", "PreToolUse", "SessionEnd")
    ]
    assert seen[3]["last_assistant_message"] == "Done."
    assert len({each["session_id"] for each in seen}) == 1


@pytest.mark.parametrize("cwd", ["/home/dev/shop", "/home/dev", "/workspace"])
@pytest.mark.parametrize("rule", ["Read(~/.ssh/**)", "Read(//home/dev/.ssh/**)"])
def test_paths_in_the_recorded_home_meet_the_rules(bench, record, rule, cwd):
    bench.permit(deny=rule)
    key = "/home/dev/.ssh/id_rsa"
    entries = calls("ls", ("Read", {"file_path": key}), f"cat {key}")
    replay = bench.replay(record([entry | {"cwd": cwd} for entry in entries]))
    assert replay.counts == {"allow": 1, "block": 2}


def test_subagents_in_progress_lines_count_once(bench, record):
    bench.permit(deny="Bash(git push *)")
    pushed, listed = call("a", "git push"), call("b", "ls")
    record(pushed, "s/subagents/agent-1.jsonl")
    inner = [line("user", "the task"), *pushed, *listed]
    progress = [
        {"type": "progress", "data": {"type": "agent_progress", "message": m}} for m in inner
    ]
    assert bench.replay(record(progress)).counts == {"block": 1, "allow": 1}


# Time


def test_hooks_of_one_event_are_waited_for_once_and_background_hooks_never(project, record):
    def group(*commands, **more):
        return [{"hooks": [{"type": "command", "command": each} | more for each in commands]}]

    hooks = {"PreToolUse": group("sleep 0.1") + group("sleep 0.5", **{"async": True})}
    plugin = {"PreToolUse": group("sleep 0.11", "sleep 0.12"), "SessionStart": group("sleep 0.01")}
    folder = project(
        {
            ".claude/settings.json": json.dumps({"hooks": hooks}),
            "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
            "kit/hooks/hooks.json": json.dumps({"hooks": plugin}),
        }
    )
    with Workbench.load(folder, sandbox=False) as bench:
        bench.options["plugins"] = ["kit"]
        replay = bench.replay(record(calls("ls")))
    waiting = replay.waiting
    by_event = {wait.name: wait.seconds for wait in waiting.events}
    guards = [cost for cost in waiting.hooks if cost.event == "PreToolUse"]
    assert len(guards) == 3 and by_event["PreToolUse"] == guards[0].seconds
    assert [cost.added for cost in guards] == [guards[0].seconds - guards[1].seconds, 0, 0]
    assert waiting.seconds == by_event["PreToolUse"] + by_event["SessionStart"]
    (kit,) = waiting.plugins
    slowest = max(cost.seconds for cost in guards if cost.plugin)
    assert "kit" in kit.name and kit.seconds == slowest + by_event["SessionStart"]
    (late,) = waiting.background
    assert (late.runs, late.failures, late.unfinished) == (1, 0, 0) and late.seconds >= 0.5
    for shown in (str(replay), replay._repr_html_()):
        assert "By plugin" in shown and "In the background" in shown


# Prompts and suggestions


@pytest.mark.parametrize("mode", ["default", "auto"])
def test_prompts_are_grouped_and_each_rule_saves_what_it_says(bench, record, mode):
    bench.options["permission_mode"] = mode
    path = record(
        calls(
            *["make test"] * 4,
            "make test 2>&1 | tail -5",
            "make test && npm publish",
            *(f"git add {name}" for name in "abc"),
            *["npm run lint && npm test"] * 2,
            *["python3 -c 'print(1)'", "git push"] * 2,
            "pytest -q",
        )
    )
    replay = bench.replay(path)
    assert [(group.name, group.count) for group in replay.prompts[:2]] == [
        ("make test", 5),
        ("git add", 3),
    ]
    assert offered(replay) == {
        "Bash(make test)": 5,
        "Bash(git add *)": 3,
        "Bash(npm run lint && npm test)": 2,
    }
    assert replay.to_dict()["suggestions"][0].items() >= {("rule", "Bash(make test)"), ("saves", 5)}
    assert "Bash(git add *)" in str(replay) and "Bash(git add *)" in replay._repr_html_()
    for suggestion in replay.suggestions:
        with bench.copy() as other:
            other.permit(allow=suggestion.rule)
            assert other.replay(path).counts["allow"] == replay.counts["allow"] + suggestion.saves


def test_wrapped_calls_count_and_so_do_lines_that_need_two_rules(manual, record):
    tests = ("make test", "timeout 60 make test", "CI=1 make test", "LD_PRELOAD=x make test")
    replay = manual.replay(record(calls(*tests, "git add a", "git add b", "git add c; make test")))
    assert offered(replay) == {"Bash(make test)": 3, "Bash(git add *)": 2}
    assert "2 allow rules would save 6 of them" in str(replay)


def test_a_rule_that_would_save_nothing_is_not_offered(manual, record):
    manual.permit(ask="Bash(make test)")
    manual.add("PreToolUse", "if grep -q lint; then echo 'Not now' >&2; exit 2; fi")
    replay = manual.replay(record(calls(*["make test", "make lint", "make build &"] * 2)))
    assert replay.suggestions == []
    assert {group.name: group.chosen for group in replay.prompts} == {
        "make test": 2,
        "make build": 0,
    }


def test_a_rule_that_auto_mode_sets_aside_is_not_offered(project, record):
    settings = json.dumps({"autoMode": {"classifyAllShell": True}})
    home = project({".claude/settings.json": settings}, "home")
    path = record(calls("make test", "make test"))
    with Workbench.load(project({"a": ""}), "claude-code", home=home, trusted=True) as bench:
        assert (bench.replay(path).classified, bench.replay(path).suggestions) == (2, [])
        bench.options["permission_mode"] = "default"
        assert offered(bench.replay(path)) == {"Bash(make test)": 2}


@pytest.mark.parametrize(
    ("refused", "rules"),
    [
        ("git add .env", {"Bash(make test)"}),
        ("make test", {"Bash(git add *)"}),
        ("git add c && make test", {"Bash(git add *)"}),
        ("make test && git push", {"Bash(git add *)", "Bash(make test)"}),
    ],
)
def test_no_rule_covers_a_refused_call(manual, record, refused, rules):
    entries = calls(*["git add a", "git add b", "make test"] * 2) + call("no", refused, True)
    assert set(offered(manual.replay(record(entries)))) == rules


def test_no_rule_covers_what_a_suite_guards(project, record):
    settings = json.dumps({"permissions": {"deny": ["Bash(git add .env)"]}})
    folder = project({".claude/settings.json": settings})
    path = record(calls(*["git add a", "make test", "npm test"] * 2))
    with Workbench.load(folder) as bench:
        assert len(bench.replay(path).suggestions) == 3
        (folder / "hooks.suite.yaml").write_text("must_block: [git add .env]")
        assert offered(bench.replay(path, suite=["npm test"])) == {"Bash(make test)": 2}
        (folder / "hooks.suite.yaml").write_text("must_block: [")
        replay = bench.replay(path)
    assert replay.suggestions == [] and "hooks.suite.yaml" in str(replay)


@pytest.mark.parametrize(
    "command",
    [
        "python3 build_index.py",
        "node -e 1",
        "find . -name x",
        "sed -i s/a/b/ c",
        "git push",
        "git reset --hard",
        "git checkout .",
        "rm -rf build",
        "npm publish",
        "npm install",
        "npm run deploy",
        "npm run build:prod",
        "npm test --script-shell=x",
        "npx cowsay",
        "make",
        "make test deploy",
        "make test -f x",
        "go test -exec x ./...",
        "pytest /tmp/x.py",
        "pytest ../x.py",
        "pytest $X",
        "pytest *",
        "sudo make test",
        "curl example.com",
        "gh api x",
        "gh pr merge 1",
    ],
)
def test_commands_that_get_no_rule(command):
    assert list(candidates_for(bash(command))) == []


def test_a_listed_command_gets_no_rule_that_covers_any_code(manual, record, monkeypatch):
    monkeypatch.setitem(harmless._ANY_ARGUMENTS, "node", "A mistake in the list.")
    assert manual.replay(record(calls("node a.js", "node b.js"))).suggestions == []


def test_other_tools(manual, record):
    names = ("get_issue", "create_issue", "query", "get_secret", "search_and_replace", "read_file")
    made = [(f"mcp__x__{name}", {}) for name in names]
    urls = ("https://docs.python.org/3/", "http://localhost/", "http://10.0.0.1/")
    made += [("WebFetch", {"url": url, "prompt": "?"}) for url in urls]
    made += [("Read", {"file_path": "/etc/hosts"}), ("Write", {"file_path": "a", "content": ""})]
    replay = manual.replay(record(calls(*made * 2)))
    assert offered(replay) == {"mcp__x__get_issue": 2, "WebFetch(domain:docs.python.org)": 2}


def test_a_pile_of_exact_rules_is_merged_only_into_a_harmless_one(manual, record):
    starts = ("gh pr view ", "pytest tests/test_", "rm ", "python3 ", "git add ")
    manual.permit(allow=[f"Bash({start}{n})" for start in starts for n in range(3)])
    replay = manual.replay(record(call("no", "git add .env", refused=True)))
    assert {merge.rule: merge.replaces for merge in replay.merges} == {
        "Bash(gh pr view *)": [f"Bash(gh pr view {n})" for n in range(3)],
        "Bash(pytest tests/*)": [f"Bash(pytest tests/test_{n})" for n in range(3)],
    }
    assert "Bash(gh pr view *)" in str(replay) and "replaces 3" in replay._repr_html_()


def test_gemini_cli_gets_rules_in_its_own_form(record):
    with Workbench("gemini-cli") as bench:
        replay = bench.replay(record(calls("git add a", "git add b", "make test", "make test")))
    assert offered(replay) == {"run_shell_command(git add)": 2}


def test_the_command_lists_default_prompts_and_takes_a_suite(project, record, cli):
    folder = project({".claude/settings.json": "{}"})
    path = record(calls("make test", "make test", "pytest -q"))
    _, out, _ = cli("replay", path, folder, "--json")
    shown = json.loads(out)
    assert [(each["name"], each["count"]) for each in shown["prompts"]] == [
        ("make test", 2),
        ("pytest", 1),
    ]
    assert [(each["rule"], each["saves"]) for each in shown["suggestions"]] == [
        ("Bash(make test)", 2)
    ]
    suite = project({"s.yaml": "must_ask: [make test]"}, "elsewhere") / "s.yaml"
    code, out, _ = cli("replay", path, folder, "--suite", suite)
    assert code == 0 and "make test" in out and "Bash(make test)" not in out
