import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Workbench
from workbench.cli import main


def hooks(command, event="PreToolUse", **group):
    return {"hooks": {event: [group | {"hooks": [{"type": "command", "command": command}]}]}}


@pytest.fixture
def check(capsys):
    def run(*words):
        status = main(["check", *map(str, words), "--json"])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if printed.out else printed.err

    return run


def brief(report):
    return [(finding["code"], finding["severity"]) for finding in report["findings"]]


def test_a_project_is_listed_by_layer_and_nothing_runs(project, check):
    start = hooks("touch ran", "SessionStart")
    start["hooks"]["SessionStart"].append(
        {"matcher": "compact", "hooks": [{"type": "command", "command": "true"}]}
    )
    root = project(
        {
            ".claude/settings.json": start,
            ".claude/settings.local.json": {"permissions": {"deny": ["Read"]}},
        }
    )
    status, report = check(root)
    assert (status, report["findings"]) == (0, [])
    assert [(hook["layer"], hook["at_start"]) for hook in report["hooks"]] == [
        ("project", True),
        ("project", False),
    ]
    assert [(rule["layer"], rule["rule"]) for rule in report["rules"]] == [("local", "Read")]
    assert not (root / "ran").exists()


def test_a_missing_script_is_an_error_in_a_project_and_a_note_in_a_single_file(project, check):
    root = project({".claude/settings.json": hooks('"$CLAUDE_PROJECT_DIR"/guard.sh')})
    status, report = check(root)
    assert (status, brief(report)) == (1, [("handler-cannot-start", "error")])
    status, report = check(root / ".claude/settings.json")
    assert (status, brief(report)) == (0, [("handler-cannot-start", "note")])


def test_the_scripts_beside_a_single_file_are_read(project, check):
    files = {
        "hooks/hooks.json": hooks('"${CLAUDE_PLUGIN_ROOT}"/a.sh'),
        "a.sh": '#!/bin/sh\n\ntest "$TOOL_INPUT"\n',
    }
    status, report = check(project(files) / "hooks/hooks.json")
    assert (status, [finding["where"] for finding in report["findings"]]) == (1, ["a.sh:3"])


@pytest.mark.parametrize(
    ("name", "content", "runtime"),
    [
        (".codex/hooks.json", hooks("true"), "codex"),
        ("mine.txt", hooks('"$CLAUDE_PROJECT_DIR"/a', matcher="Bash"), "claude-code"),
        ("settings.json", hooks("true", matcher="Bash"), "claude-code"),
        ("a.json", hooks("true", "BeforeTool"), "gemini-cli"),
        ("a.json", {"version": 1, "hooks": {"afterFileEdit": [{"command": "true"}]}}, "cursor"),
        ("a.json", {"version": 1, "hooks": {"agentStop": [{"bash": "true"}]}}, "copilot-cli"),
        (
            "a.toml",
            '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "true"\n',
            "codex",
        ),
    ],
)
def test_the_runtime_is_told_from_place_or_content(project, check, name, content, runtime):
    status, report = check(project({name: content}) / name)
    assert (status, report["runtime"], [hook["unloaded"] for hook in report["hooks"]]) == (
        0,
        runtime,
        [None],
    )


@pytest.mark.parametrize(
    ("name", "content", "errors"),
    [
        ("a.json", hooks("true", "Stop"), []),
        ("a.json", "", []),
        ("a.bak", "{", ["settings-ignored"]),
        ("a.jsonc", "// mine\n" + json.dumps(hooks("true")), ["settings-ignored"]),
        (
            "a.json",
            {"hooks": {"PreToolUse": [{"type": "command", "command": "true"}]}},
            ["settings-ignored"],
        ),
        ("a.json", hooks("true", "preToolUse"), ["unknown-event"]),
    ],
)
def test_a_doubtful_file_is_read_as_claude_codes_with_a_note(project, check, name, content, errors):
    _, report = check(project({name: content}) / name)
    assert report["runtime"] == "claude-code"
    assert brief(report) == [*((code, "error") for code in errors), ("runtime-assumed", "note")]


def test_a_file_that_fits_several_other_runtimes_needs_one_named(project, check):
    path = (
        project({"a.json": {"version": 1, "hooks": {"sessionStart": [{"command": "true"}]}}})
        / "a.json"
    )
    status, message = check(path)
    assert status == 2
    assert "--runtime: copilot-cli, cursor" in message
    assert check(path, "--runtime", "cursor")[0] == 0


def test_a_plugin_or_a_runtimes_own_folder_can_be_named(project, check):
    files = {
        name: hooks("true")
        for name in (".codex/hooks.json", ".claude/settings.json", "p/hooks/hooks.json")
    }
    root = project(files)
    assert check(root / ".codex")[1]["runtime"] == "codex"
    assert [hook["layer"] for hook in check(root / "p")[1]["hooks"]] == ["plugin"]


def test_hooks_under_a_repeated_key_are_lost(project, check):
    first, last = (json.dumps(hooks(command)["hooks"])[1:-1] for command in ("exit 2", "true"))
    (finding,) = check(project({".claude/settings.json": f'{{"hooks": {{{first},\n{last}}}}}'}))[1][
        "findings"
    ]
    assert (finding["code"], finding["where"]) == ("settings-ignored", ".claude/settings.json:2")


def test_another_runtimes_hooks_are_not_read(project, check):
    root = project({".claude/settings.json": hooks("exit 2")})
    assert brief(check(root, "--runtime", "gemini-cli")[1]) == [("settings-ignored", "warning")]


def test_a_hook_is_listed_with_its_filter(bench_with):
    assert "(if Bash(sudo *)) exit 2" in str(bench_with("exit 2", if_="Bash(sudo *)").check())


def test_a_broken_file_is_a_finding_and_a_missing_one_is_refused(project, check):
    root = project({"a.json": '{"hooks": {\n,'})
    status, report = check(root / "a.json", "--runtime", "claude-code")
    assert (status, brief(report)) == (1, [("settings-ignored", "error")])
    status, message = check(root / "b.json")
    assert status == 2
    assert "b.json" in message


def test_a_path_that_is_split_at_a_space_is_found(project, check):
    files = {".claude/settings.json": hooks("$CLAUDE_PROJECT_DIR/a.sh"), "a.sh": "#!/bin/sh\n"}
    assert brief(check(project(files, "plain"))[1]) == [("handler-cannot-start", "note")]
    (finding,) = check(project(files, "my app"))[1]["findings"]
    assert finding["severity"] == "error"
    assert finding["fix"].endswith('\n"command": "\\"$CLAUDE_PROJECT_DIR\\"/a.sh"')


def test_no_file_outside_the_loaded_folders_is_read(project, check):
    outside = project({"a.sh": '#!/bin/sh\ntest "$TOOL_INPUT"\n'}, "outside")
    root = project({".claude/settings.json": hooks('"$CLAUDE_PROJECT_DIR"/link.sh')})
    (root / "link.sh").symlink_to(outside / "a.sh")
    assert [finding["code"] for finding in check(root)[1]["findings"]] == ["not-read"]


def test_users_text_stays_text(bench_with):
    result = bench_with("echo '<script>\x1b[2J'", event="SessionStart", matcher="<b>").check()
    assert "\x1b" not in str(result)
    assert "&lt;script&gt;" in result._repr_html_()
    assert "<script>" not in result._repr_html_()


WORDS = (
    """echo printf cat jq exit 1 2 cd source . bash sh python3 node -c -e -"""
    """ exec env ./a ~ ~/a "$A" $1 $( ) ( `"""
    """ ' " \\ { } [[ ]] ; && || | & > >&2 < <<< <<E \n E if then fi"""
    """ case in esac ;; a= f() '{"decision":"block"}'"""
    """ .tool_input.a \0 é \ud800 print( sys.exit( json.load(sys.stdin)"""
    """ d= d.get('a') ['b'] JSON.parse( , :"""
    " def return ${A:-b}"
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS.split(" ")), min_size=1, max_size=12).map(" ".join),
    st.text("(|)*[\\.Ba?", max_size=6),
)
def test_any_code_and_any_matcher_can_be_checked(code, matcher):
    with Workbench() as bench:
        bench.add("PreToolUse", code, matcher=matcher)
        for language in ("python3", "node"):
            bench.add(
                "Stop",
                language,
                args=["-c" if language == "python3" else "-e", code],
                name=language,
            )
        assert all(finding.message and finding.fix for finding in bench.check().findings)
