import json
import re
import time
import warnings

import pytest

from workbench import Workbench, WorkbenchError, bash, edit, event, prompt, runtimes, say, write
from workbench.packs import PACKS, available

UNDELIVERABLE = {
    "ax-code": {"require-tests-on-stop", "session-notes"},
    "gemini-api": {"require-tests-on-stop", "session-notes", "rule-injection"},
}


@pytest.fixture
def bench():
    with Workbench() as made:
        made.options["permission_mode"] = "bypassPermissions"
        yield made


def rules(count, **fields):
    return [
        {"name": f"r{n}", "files": "*.py", "pattern": "bad", "text": f"MARK_{n}", **fields}
        for n in range(count)
    ]


def marks(result):
    return re.findall(r"MARK_\w+", "".join(result.model_saw))


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_each_pack_works_or_says_why_not(runtime):
    refused = set()
    with Workbench(runtime) as bench, warnings.catch_warnings(action="ignore"):
        # The other packs ask of a runtime only what one of these does.
        tried = ("protect-env-files", "require-tests-on-stop", "session-notes", "rule-injection")
        for pack in PACKS.values() if runtime == "claude-code" else map(PACKS.get, tried):
            # The scratch project has no tests for the pack to find.
            settings = {"command": "true"} if pack.name == "require-tests-on-stop" else {}
            try:
                names = [hook.name for hook in bench.use(pack.name, **settings)]
            except WorkbenchError as error:
                assert f"cannot deliver {pack.name}." in str(error)
                refused.add(pack.name)
                continue
            if runtime == "claude-code" or pack.name in ("protect-env-files", "rule-injection"):
                trace = bench.fire(pack.example)
                fates = {run.fate for run in trace.runs if run.name in names and run.result}
                # Two packs block a read of .env, so the second one only agrees.
                fates = {"decided" if fate == "agreed" else fate for fate in fates}
                assert fates <= {"decided", "contributed", "no objection"} and fates, (
                    pack.name,
                    trace,
                )
                assert ("decided" in fates) == pack.name.startswith(("block-", "protect-"))
                assert not trace.decided_by.by_failure
                assert [finding for finding in trace.findings if finding.severity != "note"] == []
        assert [finding for finding in bench.check().findings if finding.severity != "note"] == []
    assert refused == UNDELIVERABLE.get(runtime, set())


def test_a_part_that_cannot_be_delivered_is_named():
    with Workbench("ax-code") as bench, pytest.warns(UserWarning, match="cannot block on Stop"):
        assert [hook.name for hook in bench.use("rule-injection")] == ["rule-injection:write"]


def test_using_a_pack_twice_changes_nothing(tmp_path):
    with Workbench("cursor") as bench:
        bench.use("session-notes", notes=2)
        bench.export(tmp_path)
        bench.use("session-notes", notes=2)
        assert len(bench.hooks) == 2
        assert not bench.export(tmp_path).changed


def test_a_pack_keeps_its_settings_through_a_port(bench):
    bench.use("protect-env-files", files=["*.pem"])
    ported = bench.port("codex").bench.port("gemini-cli").bench
    assert [ported.fire(command).verdict for command in ("cat a.pem", "cat .env")] == [
        "block",
        "allow",
    ]


def test_a_runtime_s_own_pack_is_told_from_ours(bench):
    with Workbench("ax-code") as ax:
        ax.use("ax-code:block-force-push")
        assert [hook.name for hook in ax.use("ax-code:block-force-push")] == [
            "ax-code:block-force-push"
        ]
        assert [ax.fire(line).verdict for line in ("git push -f", "git push origin +main")] == [
            "block",
            "allow",
        ]
    assert "ax-code:block-force-push" not in available(runtimes.get("claude-code"))
    with pytest.raises(WorkbenchError, match="built into AX Code"):
        bench.use("ax-code:block-force-push")


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("block-force", {}, "Did you mean 'block-force-push'"),
        ("session-notes", {"note": 1}, "Did you mean 'notes'"),
        ("session-notes", {"notes": 0}, "above 0"),
        ("protect-env-files", {"files": ".env"}, "list"),
        ("protect-env-files", {"files": [1]}, "may hold only text"),
        ("protect-env-files", {"files": [" "]}, "not empty"),
        ("require-tests-on-stop", {"seconds": 600}, "below 600"),
        ("rule-injection", {"rules": rules(1, patern="x")}, "Did you mean 'pattern'"),
        ("rule-injection", {"rules": rules(1, pattern=[1])}, "may hold only text"),
        ("format-after-edit", {"formatters": {"*": "a 'b"}}, "cannot be read"),
        (
            "rule-injection",
            {"rules": rules(1, pattern="(")},
            "rule 1: '.' is not a regular expression",
        ),
        ("rule-injection", {"rules": rules(1, when="stop")}, "unknown moment"),
        ("rule-injection", {"rules": [{"text": "x"}]}, '"name" and "text"'),
        ("log-bash-commands", {"file": object()}, "JSON values"),
        ("log-bash-commands", {"layer": "users"}, "Did you mean 'user'"),
        ("block-commands", {"deny": []}, "would do nothing"),
        ("block-commands", {"deny": ["curl | sh"]}, "not one plain command"),
        ("block-commands", {"ask": ["Bash(rm *)"]}, "not one plain command"),
        ("block-commands", {"deny": ["--force"]}, "not one plain command"),
        ("block-commands", {"rules": [{"commands": ["echo 'a"]}]}, "rule 1: .* cannot be read"),
        ("block-commands", {"rules": [{"commands": [" "]}]}, "not empty"),
        ("block-commands", {"rules": [{"commands": []}]}, 'a dict with "commands"'),
        ("block-commands", {"rules": [{"commands": ["a"], "decision": "no"}]}, '"block", "ask"'),
        ("protect-secrets", {"credentials": False, "keys": False}, "would do nothing"),
        ("protect-secrets", {"patterns": ["("]}, "not a regular expression"),
    ],
)
def test_bad_settings_are_refused_and_add_nothing(bench, name, settings, message):
    with pytest.raises(WorkbenchError, match=message):
        bench.use(name, **settings)
    assert bench.hooks == []


def test_each_rule_has_its_own_decision_and_a_reason_that_stays_text(bench):
    reason = """Don't delete "folders": $(touch ran) `x` {0} <text> é\nAsk Kim."""
    bench.use(
        "block-commands",
        deny=["npm publish"],
        ask=["kubectl delete"],
        reason="MARK_SHARED",
        rules=[{"commands": ["rm -rf"], "reason": reason}, {"commands": ["rm"], "decision": "ask"}],
    )
    assert marks(bench.fire("npm publish")) == ["MARK_SHARED"]
    assert [bench.fire(line).verdict for line in ("rm a", "ls")] == ["ask", "allow"]
    for each in (bench, bench.port("codex").bench):
        trace = each.fire("kubectl delete pod a; rm -fr a")
        assert trace.verdict == "block"
        assert reason in "".join(trace.model_saw)


def test_files_of_ones_own_are_blocked_or_asked_about(bench):
    own = [
        {"files": ["prod.yml"], "reason": "MARK_PROD"},
        {"files": ["migrations/"], "decision": "ask", "reason": ""},
    ]
    bench.use("protect-secrets", rules=own, credentials=False, keys=False)
    assert marks(bench.fire(write("config/prod.yml"))) == ["MARK_PROD"]
    assert bench.fire(write("migrations/1.sql")).verdict == "ask"
    assert bench.fire(write("a.pem", "AKIA" + "Q7" * 8)).verdict == "allow"


@pytest.mark.parametrize("layer", ["user", "managed"])
def test_a_pack_keeps_its_layer_through_a_port(bench, layer):
    assert [hook.layer for hook in bench.use("block-commands", layer=layer)] == [layer]
    assert bench.fire("npm publish").verdict == "block"
    assert [hook.layer for hook in bench.port("codex").bench.hooks] == [layer]
    assert [hook.layer for hook in bench.port("ax-code").bench.hooks] == ["project"]


def test_a_guard_gets_cursors_here_document():
    with Workbench("cursor") as bench:
        bench.options["heredoc_payload"] = True
        bench.use("block-commands")
        verdicts = [bench.fire(line).verdict for line in ("ls", "npm publish", "kubectl delete a")]
    assert verdicts == ["allow", "block", "ask"]


def test_a_missing_formatter_is_named(bench):
    bench.use("format-after-edit", formatters={"*.py": "MARK_MISSING -q"})
    assert marks(bench.fire(write("a.py", "x"))) == ["MARK_MISSING"]
    assert marks(bench.fire(write("a.md", "x"))) == []


def test_a_written_file_is_formatted(bench):
    bench.files({"my tools/upper": '#!/bin/sh\ntr a-z A-Z < "$1" > new && mv new "$1"\n'})
    bench.use(
        "format-after-edit", formatters={"*.txt": "not-installed", "*.md *.txt": "'my tools/upper'"}
    )
    assert "upper reformatted a b.txt" in "".join(bench.fire(write("a b.txt", "x")).model_saw)
    assert "reformatted" not in "".join(bench.fire(edit("a b.txt", "X", "Y")).model_saw)
    bench.fire(write("a.py", "x"))
    assert [(bench.project / name).read_text() for name in ("a b.txt", "a.py")] == ["Y", "x"]


@pytest.mark.parametrize("runtime", ["claude-code", "gemini-cli"])
def test_failing_tests_send_the_agent_back_a_few_times(runtime):
    with Workbench(runtime) as bench:
        bench.use("require-tests-on-stop", command="echo MARK_RED; test -f fixed", tries=2)
        stubborn = bench.run([prompt("go"), *[say("done"), bash("ls")] * 4])
        assert [trace.verdict for trace in stubborn.traces if trace.kind == "stop"] == [
            "block",
            "block",
            "allow",
        ]
        assert "MARK_RED" in marks(stubborn)
        bench.files({"fixed": ""})
        assert bench.fire(say("done")).verdict == "allow"


def test_commands_are_logged(bench):
    bench.use("log-bash-commands")
    bench.run([prompt("go"), bash("ls"), bash("echo 'a\nb'")])
    lines = (bench.project / ".hook-state/bash-commands.jsonl").read_text().splitlines()
    assert [json.loads(line)["command"] for line in lines] == ["ls", "echo 'a\nb'"]


def test_the_latest_notes_reach_the_next_session():
    with Workbench("gemini-cli") as bench:
        bench.use("session-notes", notes=2)
        for number in range(3):
            bench.fire(say(f"## MARK_{number}"))
        assert marks(bench.run([prompt("go")])) == ["MARK_1", "MARK_2"]
        assert "MARK_0" in (bench.project / ".hook-state/session-notes.md").read_text()


def test_at_most_two_rules_follow_a_write_and_each_comes_once(bench):
    bench.use("rule-injection", rules=rules(3, when="write", exclude="tests/*"))
    steps = [
        write("a.md", "bad"),
        write("tests/a.py", "bad"),
        write("a.py", "good"),
        *[write("b.py", "bad")] * 3,
    ]
    timeline = bench.run([prompt("go"), *steps])
    assert [marks(call) for call in timeline.calls] == [
        [],
        [],
        [],
        ["MARK_0", "MARK_1"],
        ["MARK_2"],
        [],
    ]
    assert len((bench.project / ".hook-state/rule-injection.jsonl").read_text().splitlines()) == 3


@pytest.mark.needs("git")
def test_at_most_four_rules_come_at_the_finish_from_the_diff(bench):
    bench.use(
        "rule-injection",
        rules=[*rules(1, name="old", pattern="before", text="MARK_OLD"), *rules(5)],
    )
    bench.files({"my app.py": "before\n"})
    bench.commit()
    assert bench.fire(say("done")).verdict == "allow"
    bench.files({"my app.py": "before\nbad\n"})
    timeline = bench.run([prompt("go"), say("done")])
    assert marks(timeline) == ["MARK_0", "MARK_1", "MARK_2", "MARK_3"]
    assert timeline.model_calls == 2


def test_rules_are_files_and_the_start_goes_by_the_language(bench):
    bench.use("rule-injection")
    assert bench.fire(event("SessionStart")).model_saw == []
    rule = "files: **/*.py\npattern: nothing\npattern: ^print\\(\n\nMARK_LOG\n"
    start = "---\nwhen: start\nfiles: go.mod\n---\nMARK_GO"
    bench.files(
        {
            ".rules/logging.md": rule,
            ".rules/go.md": start,
            ".rules/README.md": "Hi\n\nMARK_NO",
            "go.mod": "",
        }
    )
    assert marks(bench.run([prompt("go"), write("a.py", "x\nprint(1)")])) == ["MARK_GO", "MARK_LOG"]


@pytest.mark.needs("git")
def test_central_rules_are_fetched_at_the_start(bench):
    with Workbench() as central:
        central.files({"shared.md": "files: *.py\n\nMARK_CENTRAL"})
        central.commit()
        bench.use("rule-injection", repository=str(central.project))
        bench.fire(event("SessionStart"))
        for _ in range(400):
            if (bench.project / ".hook-state/central-rules/.git/index").exists():
                break
            time.sleep(0.05)
    assert marks(bench.fire(write("a.py", "x"))) == ["MARK_CENTRAL"]


@pytest.mark.parametrize("pack", ["block-destructive-commands", "protect-env-files"])
def test_a_guard_holds_under_stress(pack):
    call = "cat .env" if "env" in pack else "git reset --hard"
    with Workbench() as bench:
        bench.use(pack)
        assert bench.stress(call, jobs=2).passed
