"""A fix that is an edit has been tried, and keeps what its author meant."""

import json

import pytest

from workbench import Workbench, bash, edit, event, prompt
from workbench.bench import workspace_of
from workbench.formats.json_edit import with_member, without_member
from workbench.workspace.editing import apply_edit

pytestmark = pytest.mark.needs("jq")

SETTINGS = ".claude/settings.json"
GUARD = "grep -q release || exit 0; echo 'Not here' >&2; exit 2"
LONG = "Don't forget that the notes, which are long, must be read to their very end, every time"


def settings(command=GUARD, event="PreToolUse", matcher="Bash", **fields):
    handler = {"type": "command", "command": command} | fields
    return {"hooks": {event: [{"matcher": matcher, "hooks": [handler]}]}}


def applied(bench, result):
    """Apply the one edit that a result offers."""
    (edit,) = {finding.edit for finding in result.findings if finding.edit}
    apply_edit(workspace_of(bench), edit)
    return edit


PY = "py:name = json.load(sys.stdin)['tool_input']['command']\n"
SH = "sh:name=$(jq -r .tool_input.command)\n"
JS = "js:const name = JSON.parse(require('fs').readFileSync(0)).tool_input.command;\n"
COMPUTED = [
    PY + "print(f'Please check {name}')",
    PY + "print(json.dumps({'additionalContext': f'Please check {name}'}))",
    PY + "out = {\n  'context': 'Please check ' + name,\n}\nprint(json.dumps(out))",
    SH + 'echo "Please check $name"',
    SH + 'echo "Please check $name" >&2',
    SH + r'echo "{\"additionalContext\": \"Please check $name\"}"',
    SH + """jq -n --arg n "Please check $name" '{additionalContext: $n}'""",
    SH + 'cat <<EOF\n{"additionalContext": "Please check $name"}\nEOF',
    pytest.param(JS + "console.log(`Please check ${name}`);", marks=pytest.mark.needs("node")),
]


@pytest.mark.parametrize("code", COMPUTED)
@pytest.mark.needs("bwrap")
def test_computed_text_stays_computed(bench_with, code):
    bench = bench_with(code, "PostToolUse")
    trace = bench.fire("ls")
    assert "…" not in trace.findings[0].fix
    applied(bench, trace)
    after = bench.fire("pwd")
    assert "Please check pwd" in "".join(after.model_saw)
    assert after.findings == []


def test_a_long_context_is_kept_whole_beside_the_verdict(bench_with):
    answer = {"permissionDecision": "deny", "message": "No", "additionalContext": LONG}
    bench = bench_with(f"py:print(json.dumps({answer!r}))")
    applied(bench, bench.check())
    (run,) = bench.fire("ls").runs
    assert (run.answer.decision, run.answer.context) == ("block", [LONG])
    assert "No" in run.answer.reason


def test_an_example_names_a_variable_for_computed_text(bench_with):
    code = PY + "for word in name.split():\n    print(f'Please check {word}')"
    bench = bench_with(code, "PostToolUse")
    (finding,) = bench.fire("ls -l").findings
    assert finding.edit is None
    assert finding.fix.endswith('"additionalContext": text}}))')


@pytest.mark.parametrize("matcher", [r"Edit:.*\.go", "Edit:*.go", "Edit(*.go)"])
def test_a_matcher_for_some_files_is_not_widened(bench_with, matcher):
    bench = bench_with("echo 'Not this file' >&2; exit 2", matcher=matcher)
    bench.files({"src/a.go": "x", "src/a.py": "x"})
    applied(bench, bench.check())
    fates = [bench.fire(edit(name, "x", "y")).runs[0].fate for name in ("src/a.go", "src/a.py")]
    assert fates == ["decided", "not selected"]


@pytest.mark.parametrize(
    ("runtime", "event", "matcher"),
    [
        ("claude-code", "PreToolUse", "Edit:src/.*_test"),
        ("claude-code", "PreToolUse", "Edit|Bash(git *)"),
        ("claude-code", "PreToolUse", 'tool == "Bash" && command matches "git"'),
        ("gemini-cli", "BeforeTool", r"replace:.*\.go"),
    ],
)
def test_a_matcher_that_cannot_be_kept_narrow_gets_no_edit(bench_with, runtime, event, matcher):
    (finding,) = bench_with(GUARD, event, matcher, runtime).check().findings
    assert finding.edit is None
    assert "test the path or the command" in finding.fix


def test_an_edit_that_fails_its_check_is_not_printed(project):
    document = settings()
    document["hooks"]["PretoolUse"] = document["hooks"]["PreToolUse"]
    with Workbench.load(project({SETTINGS: document}), sandbox=False) as bench:
        (finding,) = bench.check().findings  # one of two equal keys would be lost
    assert (finding.code, finding.edit) == ("unknown-event", None)


def test_an_edit_that_fails_its_fire_is_not_printed(bench_with):
    code = 'sh:trap "exit 1" EXIT\nwhy=$(cat)\necho "Hmm, $(date +%Y)" >&2\nexit 1'
    (finding,) = bench_with(code).fire("ls").findings
    assert (finding.code, finding.edit) == ("exit-code-does-not-block", None)


@pytest.mark.needs("bwrap")
def test_a_trial_fires_again_in_the_sandbox_and_check_runs_nothing(project, tmp_path):
    count = tmp_path / "count"
    script = (
        f'#!/bin/sh\necho >>{count}\necho >>"$CLAUDE_PROJECT_DIR"/log\necho "Hmm, $0" >&2\nexit 1\n'
    )
    folder = project({SETTINGS: settings('"$CLAUDE_PROJECT_DIR"/a.sh'), "a.sh": script})
    with Workbench.load(folder, sandbox=False) as bench:
        bench.check()
        assert not count.exists()
        (finding,) = bench.fire("ls").findings
    assert finding.edit.after == script.replace("exit 1", "exit 2")
    assert (count.read_text(), (folder / "log").read_text()) == ("\n", "\n")
    assert (folder / "a.sh").read_text() == script


def test_a_hook_that_only_logs_runs_once(bench_with, tmp_path):
    bench_with(f"echo >>{tmp_path}/count; echo '[log] done'").run([prompt("go"), bash("ls")])
    assert (tmp_path / "count").read_text() == "\n"


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("Bash", "bash"), ("PreToolUse", "PretoolUse"), ("permissions", "permisions")],
)
def test_an_edit_changes_nothing_else_in_the_file(project, wrong, right):
    more = {"env": {"TOKEN": "hunter2"}, "permissions": {"deny": ["Read(.env)"]}}
    good = json.dumps(settings() | more).replace(", ", ",\r\n\t")
    folder = project({"README.md": ""})
    (folder / ".claude").mkdir()
    (folder / SETTINGS).write_bytes(good.replace(right, wrong, 1).encode())
    with Workbench.load(folder, sandbox=False) as bench:
        finding = bench.check().findings[0]
    assert finding.edit.after == good
    assert "hunter2" not in json.dumps(finding.to_dict())


@pytest.mark.parametrize(
    "saved", ["\ufeff#!/bin/sh\ntrue\n", "#!/bin/sh\r\ntrue\r\n", "#!/opt/absent/sh\ntrue\n"]
)
def test_a_script_that_cannot_start_as_it_was_saved(project, saved):
    folder = project({SETTINGS: settings('"$CLAUDE_PROJECT_DIR"/a.sh'), "a.sh": "#!/bin/sh\n"})
    (folder / "a.sh").write_bytes(saved.encode())
    with Workbench.load(folder, sandbox="copy") as bench:
        applied(bench, bench.check())
        assert bench.fire("ls").runs[0].fate == "no objection"


@pytest.mark.needs("bwrap")
def test_a_last_test_that_blocks_by_accident(bench_with):
    bench = bench_with("sh:grep -q release && echo seen >>log", "preToolUse", None, "copilot-cli")
    applied(bench, bench.fire("ls"))
    assert bench.fire("ls").runs[0].fate == "no objection"


def test_hooks_that_share_a_script_each_get_their_edit(project):
    document = settings('"$CLAUDE_PROJECT_DIR"/a.sh one', timeout=5000)
    other = settings('"$CLAUDE_PROJECT_DIR"/a.sh two', timeout=9000)
    document["hooks"]["PreToolUse"] += other["hooks"]["PreToolUse"]
    with Workbench.load(project({SETTINGS: document, "a.sh": "#!/bin/sh\n"})) as bench:
        changes = [finding.edit.to_dict()["old"] for finding in bench.check().findings]
    assert changes == ["000", "000"]


def test_a_field_in_toml_is_edited_on_its_line(project):
    text = (
        '[[hooks.PreToolUse]]\nmatcher = "Bash"\n\n'
        '[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "true"\ntimeout = 5000\n'
    )
    with Workbench.load(project({".codex/config.toml": text}), "codex", sandbox=False) as bench:
        (edit,) = [finding.edit for finding in bench.check().findings if finding.edit]
    assert edit.after == text.replace("5000", "5")


@pytest.mark.needs("bwrap")
def test_a_block_by_exit_code_stays_one(bench_with):
    bench = bench_with(SH + 'echo "Not $name"\nexit 2')
    assert applied(bench, bench.fire("ls")).after.endswith('echo "Not $name" >&2\nexit 2\n')


def test_no_edit_makes_a_stop_hook_loop(bench_with):
    finding = bench_with("echo 'Please update the wiki'", "Stop").check().findings[0]
    assert finding.edit is None
    assert "stop_hook_active" in finding.fix


def test_members_of_json_with_comments():
    text = '{\n  // why\n  "a": [1, {"b": 2, "c": 3}],\n  "d": 4,\n}'
    assert with_member(text, ("a", 1, "b"), "x") == text.replace("2", '"x"')
    assert with_member(text, ("e",), 5) == text.replace("4", '4,\n  "e": 5')
    assert without_member(text, ("a", 1, "b")) == text.replace('"b": 2, ', "")
    assert without_member(text, ("a", 1, "c")) == text.replace(', "c": 3', "")
    assert with_member(text, ("x", "y"), 1) is None


# Permission rules, and values that a loader rejects


@pytest.fixture
def loaded(tmp_path):
    """A bench on a project with these files, each a text or a JSON value."""
    benches = []

    def load(files, runtime="claude-code"):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            (tmp_path / name).write_text(text)
        benches.append(Workbench.load(tmp_path, runtime=runtime))
        return benches[-1]

    yield load
    for bench in benches:
        bench.close()


PILE = [f"Bash(node tools/{name}.js)" for name in "abcd"]


@pytest.mark.parametrize(
    ("behavior", "before", "after"),
    [
        ("deny", ["Write(.env)"], ["Edit(.env)"]),
        ("deny", ["Write(.env)", "Edit(.env)"], ["Edit(.env)"]),
        ("deny", ["Read(/etc/shadow)", "WebSearch"], ["Read(//etc/shadow)", "WebSearch"]),
        ("deny", ["Bash(gh *)", "Bash(gh pr *)"], ["Bash(gh *)"]),
        ("ask", ["Bash(gh *)", "Bash(gh *)"], ["Bash(gh *)"]),
        ("allow", [*PILE[:2], "WebSearch", *PILE[2:]], ["Bash(node tools/*)", "WebSearch"]),
    ],
)
def test_a_rule_is_removed_or_replaced(loaded, behavior, before, after):
    bench = loaded({SETTINGS: {"permissions": {behavior: before}}})
    edit = applied(bench, bench.check())
    assert edit.after == json.dumps({"permissions": {behavior: after}}, indent=2)
    assert bench.check().findings == []


@pytest.mark.parametrize(
    "rules",
    [
        {"allow": ["mcp__db__query(SELECT *)"]},
        {"allow": ["Bash()"]},
        {"allow": ["Bash:*"]},
        {"allow": ["mcp__*"]},
        {"allow": ["WebFetch(https://example.com/docs)"]},
        {"allow": ["python3 *"]},
        {"allow": ["Bash(helm status *)"], "deny": ["Bash(helm *)"]},
    ],
)
def test_no_edit_widens_a_rule_or_chooses_between_two(loaded, rules):
    (finding,) = loaded({SETTINGS: {"permissions": rules}}).check().findings
    assert finding.edit is None


def test_a_doubled_rule_goes_from_codexs_rules_file(loaded):
    kept = '# GitHub\nprefix_rule(pattern=["gh"], decision="prompt")\n'
    double = 'prefix_rule(\n    pattern=["gh", "pr"],\n    decision="prompt",\n)\n'
    bench = loaded({".codex/rules/team.rules": f"{kept}{double}# End\n"}, "codex")
    assert applied(bench, bench.check()).after == f"{kept}# End\n"


def test_a_doubled_rule_goes_from_gemini_clis_policy_file(loaded):
    table = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 1\n'
    double, kept = f'{table}commandPrefix = "gh pr"\n', f'# All\n{table}commandPrefix = "gh"\n'
    paths = {"policyPaths": [".gemini/policies", "~/.gemini/policies"]}
    files = {".gemini/settings.json": paths, ".gemini/policies/team.toml": double + kept}
    bench = loaded(files, "gemini-cli")
    assert applied(bench, bench.check()).after == kept


@pytest.mark.parametrize(
    ("runtime", "file", "before"),
    [
        ("claude-code", SETTINGS, settings(type="Command")),
        ("claude-code", SETTINGS, settings(matcher=["Bash"])),
        (
            "claude-code",
            SETTINGS,
            {"hooks": {"PreToolUse": [{"matcher": "Bash", "command": GUARD}]}},
        ),
        ("codex", ".codex/hooks.json", {"version": 1} | settings()),
    ],
)
def test_a_value_that_loses_hooks_is_corrected(loaded, runtime, file, before):
    bench = loaded({file: before}, runtime)
    assert json.loads(applied(bench, bench.check()).after) == settings()


def test_a_variable_is_read_from_the_payload_first(bench_with):
    bench = bench_with(f'echo "$CLAUDE_TOOL_COMMAND" | {GUARD}')
    applied(bench, bench.check())
    assert bench.fire("touch release").verdict == "block"
    assert bench.fire("ls").verdict == "allow"


@pytest.mark.parametrize("command", ['awk "/$TOOL_COMMAND/" log', '"$TOOL_COMMAND" --dry-run'])
def test_no_edit_puts_the_models_text_where_it_would_be_run(bench_with, command):
    (finding,) = bench_with(command).check().findings
    assert (finding.code, finding.edit) == ("unset-variable", None)


def test_a_hook_that_blocks_every_stop_then_blocks_one(bench_with):
    bench = bench_with("echo 'Run the tests' >&2; exit 2", "Stop")
    applied(bench, bench.check())
    assert bench.fire(event("Stop", stop_hook_active=False)).verdict == "block"
    assert bench.fire(event("Stop", stop_hook_active=True)).verdict == "allow"


def test_removing_an_item_keeps_comments_and_layout():
    assert without_member('{"a": [\n  1\n]}', ("a", 0)) == '{"a": [\n]}'
    assert without_member('{"a": [1, // why\n 2]}', ("a", 1)) is None
