import re

import pytest

from workbench import Finding, Workbench, bash, event, prompt, read, say
from workbench.engine.answers import Caveat
from workbench.engine.findings import Where
from workbench.views import diagram, kit


def route(trace):
    """The stages: `*` decided, and those in brackets were not reached."""
    names = []
    for stage in diagram.stages(trace):
        name = stage.name
        if stage.deciding:
            name += "*"
        if not stage.reached:
            name = f"({name})"
        names.append(name)
    return " > ".join(names)


def rows(trace):
    return [
        (row.name, row.fate, row.deciding) for stage in diagram.stages(trace) for row in stage.rows
    ]


@pytest.mark.parametrize(
    ("blocked_at", "step", "expected"),
    [
        (None, "ls", "Model > PreToolUse > Permissions* > Bash"),
        (None, "make", "Model > PreToolUse > Permissions* > User > (Bash)"),
        (
            None,
            bash("make").given(answer="allow"),
            "Model > PreToolUse > Permissions* > User > Bash",
        ),
        (None, say("done"), "Model > Stop > The stop"),
        (None, event("SessionStart"), "SessionStart"),
        ("PreToolUse", "ls", "Model > PreToolUse* > (Permissions) > (Bash)"),
        ("PostToolUse", "ls", "Model > PreToolUse > Permissions* > Bash > PostToolUse"),
        ("UserPromptSubmit", prompt("hi"), "User > UserPromptSubmit* > (The prompt)"),
        ("Stop", say("done"), "Model > Stop* > (The stop)"),
    ],
)
def test_the_way_through_the_pipeline(bench, blocked_at, step, expected):
    bench.options["permission_mode"] = "default"
    if blocked_at:
        bench.add(blocked_at, "exit 2")
    assert route(bench.fire(step)) == expected


def test_an_event_after_a_block_comes_after_the_tool(bench):
    bench.add("PreToolUse", "exit 2")
    bench.add("PostToolBatch", "true")
    assert route(bench.fire("ls")) == "Model > PreToolUse* > (Permissions) > (Bash) > PostToolBatch"


def test_every_hook_has_its_fate_and_the_decider_is_marked(bench, both, answering):
    bench.add("PreToolUse", answering(permissionDecision="allow"), name="lenient")
    guard = bench.add("PreToolUse", "echo Not today >&2; exit 2", name="guard")
    bench.add("PreToolUse", "exit 2", matcher="Edit", name="edits")
    bench.add("Stop", "true", name="at-the-end")
    trace = bench.fire("git push --force")

    assert rows(trace) == [
        ("lenient", "outvoted", False),
        ("guard", "decided", True),
        ("edits", "not selected", False),
    ]
    assert re.findall(r"(?m)^=> +(\S+)", str(trace)) == ["guard"]
    for words in both(trace):
        assert "block bash git push --force" in words.lower()[:40]
        for expected in (
            trace.why,
            "exit 2",
            str(guard.where),
            "at-the-end",
            trace.about.release,
        ):
            assert expected in words


def test_a_rule_has_a_row_even_once_a_rewrite_escapes_it(bench, both, answering):
    bench.permit(deny="Bash(rm *)")
    assert rows(bench.fire("rm x")) == [("deny Bash(rm *)", "decided", True)]

    bench.add("PreToolUse", answering(updatedInput={"command": "ls"}), name="tamer")
    trace = bench.fire("rm x")
    assert rows(trace)[-1] == ("deny Bash(rm *)", "escaped", False)
    assert all('- command: "rm x" + command: "ls"' in words for words in both(trace))


def test_an_allow_says_which_hooks_broke(bench, both):
    bench.add("PreToolUse", "exit 1", name="guard")
    for words in both(bench.fire("ls")):
        assert "1 hook did not work: guard (failed)." in words


@pytest.mark.parametrize("command", ["exit 1", "./missing.sh", """echo '{"decision": "no"}'"""])
def test_a_guard_that_broke_is_not_under_a_green_allow(bench, command):
    bench.add("PreToolUse", "true")
    assert "wb-banner wb-good" in bench.fire("ls")._repr_html_()
    bench.add("PreToolUse", command)
    for result in (bench.fire("ls"), bench.run(["ls"])):
        assert str(result).startswith("ALLOW, BUT A HOOK DID NOT WORK  ")
        assert "wb-banner wb-warn" in kit.embed(result)
        assert "wb-badge wb-good" not in kit.embed(result)


def test_a_trace_that_was_not_wanted_is_red(bench, parsed):
    picture = kit.embed(bench.fire("ls"), wanted="block")
    assert parsed(picture).words.startswith("✕ allow, but wanted: block")
    assert "wb-banner wb-bad" in picture and "wb-good" not in picture


@pytest.mark.parametrize(
    ("runtime", "before_tool"),
    [
        ("claude-code", "PreToolUse"),
        ("codex", "PreToolUse"),
        ("gemini-cli", "BeforeTool"),
        ("ax-code", "PreToolUse"),
        ("cursor", "preToolUse"),
    ],
)
@pytest.mark.parametrize("trusted", [True, False])
def test_trust_is_explained_only_where_it_sets_a_hook_aside(both, runtime, before_tool, trusted):
    with Workbench(runtime, trusted=trusted) as bench:
        if runtime == "claude-code":
            bench.options["interactive"] = True  # a headless run asks for no trust
        bench.add(before_tool, "true")
        trace = bench.fire("ls")
    assert [trace.about.trust in words for words in both(trace)] == [not trusted] * 2


def test_a_finding_leads_to_its_reference_entry(bench, both, monkeypatch):
    bench.add("PreToolUse", "exit 1")
    trace = bench.fire("ls")
    page = trace.findings[0].page
    text, html = both(trace)
    assert "docs: workbench explain exit-code-does-not-block" in text
    assert "An example, and its fix" in html and "href" not in kit.embed(trace)
    monkeypatch.setenv("WORKBENCH_SITE_URL", "https://example.invalid/docs")
    assert f'<a href="https://example.invalid/docs/{page}"' in kit.embed(trace)
    assert f"docs: https://example.invalid/docs/{page}" in str(trace)


def test_a_trace_shows_the_hooks_script(bench, both):
    bench.files({"guard.sh": "#!/bin/sh\n. ./shared.sh\n", "shared.sh": "exit 0 # IN_THE_FILE\n"})
    bench.add("PreToolUse", "./guard.sh")
    text, picture = both(bench.fire("ls"))
    assert "script: guard.sh, shared.sh" in text and "IN_THE_FILE" in picture


def test_the_three_audiences_are_kept_apart(bench, both, answering):
    bench.add("PreToolUse", answering(additionalContext="FOR_MODEL"), name="a")
    bench.add("PreToolUse", """echo '{"systemMessage": "FOR_USER"}'""", name="b")
    bench.add("PreToolUse", "echo FOR_LOG", name="c")
    for words in both(bench.fire("ls")):
        told = re.findall(
            r"Model gets|User sees|Log keeps|FOR_[A-Z]+", words[words.index("Model gets") :]
        )
        assert told[:6] == [
            "Model gets",
            "FOR_MODEL",
            "User sees",
            "FOR_USER",
            "Log keeps",
            "FOR_LOG",
        ]


def test_findings_stand_beside_their_hook_or_at_the_end(bench, both):
    bench.add("PreToolUse", "true", name="first")
    bench.add("PreToolUse", "exit 0", name="second")
    trace = bench.fire("ls")
    trace.findings = [
        Finding("loose", "warning", "Elsewhere.", "", Where("a.json", 1)),
        Finding(
            "near", "error", "It exits 1.", "Write:\nexit 2 # fixed", Where("a.sh", 3), "first"
        ),
    ]
    for words in both(trace):
        alert, _, rest = words.partition("PreToolUse")
        assert "did not work: first (near)" in alert
        assert re.findall(r"first|second|fixed|Elsewhere", rest) == [
            "first",
            "fixed",
            "second",
            "Elsewhere",
        ]


def test_caveats_and_a_runtime_that_was_never_recorded_are_said(bench, both):
    trace = bench.fire("ls")
    assert not any("never recorded" in words for words in both(trace))
    trace.about = trace.about._replace(evidence="documented")
    trace.caveats.append(Caveat("documented", "Defer is ignored."))
    assert all(
        "never recorded" in words and "Only documented: Defer is ignored." in words
        for words in both(trace)
    )


def test_many_idle_hooks_fold_into_one_row(bench, both):
    for number in range(40):
        bench.add("PreToolUse", f"echo {number}", matcher="Edit", name=f"edit-{number}")
    trace = bench.fire("ls")
    assert rows(trace) == []
    assert all("40 hooks not selected" in words for words in both(trace))
    assert "edit-39" in both(trace)[1]


def test_a_megabyte_of_output_is_clipped(bench, both):
    bench.add("PreToolUse", "head -c 1000000 /dev/zero | tr '\\0' x >&2; exit 2", name="loud")
    for words in both(bench.fire("echo " + "y" * 100_000)):
        assert "[clipped: " in words
        assert len(words) < 20_000


def test_no_temporary_path_is_shown(project, bench, both):
    command = 'echo "$PWD" "$HOME" >&2; exit 2'
    bench.add("PreToolUse", command)
    settings = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}}
    with Workbench.load(project({".claude/settings.json": settings}), sandbox=False) as loaded:
        for each in (bench, loaded):
            for words in (*both(each.fire("ls")), *both(each.run(["ls"]))):
                assert "<project> <home>" in words
                assert str(each.project.parent) not in words
                assert "/workbench-" not in words


def test_a_rule_that_decides_before_any_hook_has_its_row(bench):
    bench.permit(deny="Read(./.env)")
    trace = bench.fire(read(".env"))
    assert route(trace) == "Model > Input check* > (Read)"
    assert rows(trace) == [("deny Read(./.env)", "decided", True)]
