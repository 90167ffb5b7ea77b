"""Codex's permission stage as a user meets it. What the runtime decides is in its cases."""

import json
import subprocess
import sys

import pytest

from workbench import Workbench, WorkbenchError, bash, say, tool, write
from workbench.runtimes.codex import rules
from workbench.runtimes.codex.trust import state_key, trust_hash

RULES = ".codex/rules/team.rules"
CONFIG = ".codex/config.toml"
NO_PUSH = 'prefix_rule(pattern=["git", "push"], decision="forbidden")\n'
ASK_PUSH = NO_PUSH.replace("forbidden", "prompt")
STOP_HOOK = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo Go >&2; exit 2"}]}]}
}


@pytest.fixture
def load(project):
    """A bench for these files of a project, a home and an administrator's folder."""
    benches = []

    def make(files, home=None, managed=None, **keywords):
        folders = {"home": home, "managed": managed}
        keywords |= {name: project(given, name) for name, given in folders.items() if given}
        benches.append(Workbench.load(project(files), runtime="codex", sandbox=False, **keywords))
        return benches[-1]

    yield make
    for bench in benches:
        bench.close()


@pytest.fixture
def bench():
    with Workbench("codex") as bench:
        yield bench


def found(bench):
    return [(each.code, each.severity, str(each.where)) for each in bench.check().findings]


def listed(bench):
    return [(rule.behavior, rule.text, str(rule.where)) for rule in bench.rules]


# Rules files


def test_rules_are_listed_with_their_lines(load):
    program = (
        "# Team rules\n"
        'prefix_rule(\n    pattern=["git", ["push", "fetch"]],\n    decision="prompt",\n)\n'
        'for name in ["dd", "mkfs"]:\n'
        '    prefix_rule([name], "forbidden")\n'
    )
    required = '\n[[rules.prefix_rules]]\npattern = [{ token = "nc" }]\ndecision = "forbidden"\n'
    bench = load({RULES: program}, managed={"requirements.toml": required})
    assert listed(bench) == [
        ("ask", "git push|fetch", f"{RULES}:2"),
        ("deny", "dd", f"{RULES}:7"),
        ("deny", "mkfs", f"{RULES}:7"),
        ("deny", "nc", "managed/requirements.toml:2"),
    ]
    trace = bench.fire("git fetch && dd")
    assert str(trace.decided_by) == f"rule deny dd ({RULES}:7)"
    assert [rule.text for rule in trace.rules] == ["dd", "git push|fetch"]


def test_a_project_with_only_rules_is_codexs_and_follows_an_edit(project):
    folder = project({RULES: NO_PUSH})
    with Workbench.load(folder) as bench:
        assert bench.fire("git push").verdict == "block"
        project({".codex/rules/more.rules": 'prefix_rule(["ls"], "prompt")'})
        assert bench.fire("ls").verdict == "ask"


@pytest.mark.parametrize(
    "mistake, said",
    [
        ("prefix_rule(pattern=[\n", "not valid Starlark"),
        ('prefix_rule(["a"], "deny")', '"decision" must be one of'),
        ('prefix_rule(("a",))', "cannot be of type tuple"),
        ('prefix_rule(["a"], match=["b"])', "does not match its `match` example"),
        ('load("/etc/passwd", "a")', "No imports"),
        ('print(open("a"))', "not found"),
    ],
)
def test_a_mistake_is_located_and_names_the_rules_that_are_lost(load, mistake, said):
    bench = load({RULES: f"\n{mistake}"}, home={".codex/rules/default.rules": NO_PUSH})
    [finding] = [each for each in bench.check().findings if each.severity == "error"]
    assert finding.where.file == RULES and finding.where.line >= 2
    assert said in finding.message and "Lost: deny git push" in finding.message
    assert bench.fire("git push").verdict == "allow"


@pytest.mark.parametrize(
    "program",
    [
        "for a in range(2000000000):\n    for b in range(2000000000):\n        c = a + b\n",
        "a = list(range(2000000000))\n",
        'a = "a"\nfor b in range(60):\n    a += a\n',
        "a = " + "[" * 200_000 + "]" * 200_000,
        "[prefix_rule([str(n)]) for n in range(20001)]",
    ],
    ids=["endless", "huge list", "huge text", "deep", "many rules"],
)
def test_a_program_beyond_the_limits_makes_commands_unknown(load, program):
    bench = load({RULES: program}, home={".codex/rules/default.rules": NO_PUSH})
    assert ("not-modelled", "warning", RULES) in found(bench)
    assert [bench.fire(step).verdict for step in ("ls", "git push")] == ["unknown", "unknown"]
    assert bench.fire(write("a.txt", "x")).verdict == "allow"


def test_without_the_library_only_a_hook_or_a_requirement_gives_a_sure_verdict(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "starlark", None)
    required = 'rules.prefix_rules = [{ pattern = [{ token = "nc" }], decision = "forbidden" }]'
    bench = load({RULES: NO_PUSH}, managed={"requirements.toml": required})
    bench.script("PreToolUse", "grep -q curl || exit 0; echo No >&2; exit 2")
    trace = bench.fire("git push")
    assert trace.verdict == "unknown" and "starlark-pyo3" in trace.why and "verify" in trace.why
    assert [bench.fire(command).verdict for command in ("curl a", "nc a")] == ["block", "block"]
    assert not bench.test(must_block=["git push"])


def test_the_library_is_imported_only_for_a_rules_file(project):
    program = "import sys, workbench; workbench.Workbench.load(sys.argv[1]).fire('ls')\n"
    program += "print('starlark' in sys.modules)"
    for name, text in [(CONFIG, "False"), (RULES, "True")]:
        command = [sys.executable, "-c", program, project({name: ""})]
        assert subprocess.check_output(command, text=True).strip() == text


def test_a_linked_rules_file_is_reported(load, project):
    folder = project({"shared.rules": NO_PUSH, ".codex/rules/keep": ""})
    (folder / RULES).symlink_to(folder / "shared.rules")
    bench = load({})
    assert found(bench) == [("settings-ignored", "error", RULES)]
    assert bench.fire("git push").verdict == "allow"


def test_a_rule_says_how_far_it_matches(load):
    [rule] = load({RULES: NO_PUSH}).rules
    commands = [("git", "push", "-f"), ("git", "-C", ".", "push"), ("git",), ("ls",)]
    assert [rules.words_matched(rule.pattern, argv) for argv in commands] == [2, 1, 1, 0]
    assert [rules.matches(rule, argv) for argv in commands] == [True, False, False, False]


def test_the_trace_names_a_rule_that_a_redirection_gets_past(load):
    trace = load({RULES: NO_PUSH}).fire("git push > log")
    [missed] = trace.rule_fates
    assert (trace.verdict, missed.fate, missed.rule.text) == ("allow", "missed", "git push")
    assert "plain words" in missed.reason


@pytest.mark.parametrize("pattern", [["git push"], ["rm", "-rf", "*"], ["rm", "-rf", "~"]])
def test_a_pattern_that_no_command_starts_with(load, pattern):
    bench = load({RULES: f'prefix_rule({json.dumps(pattern)}, "forbidden")'})
    assert found(bench) == [("rule-never-matches", "error", f"{RULES}:1")]


def test_the_rules_that_codex_saves_itself_draw_no_finding(load):
    saved = [["npm", "test"], ["python3", "-m", "pytest"], ["/bin/bash", "-lc", "ls *.py > a"]]
    text = "".join(f'prefix_rule(pattern={json.dumps(each)}, decision="allow")\n' for each in saved)
    assert found(load({}, home={".codex/rules/default.rules": text})) == []


# Settings


def test_a_bench_starts_as_a_terminal_session(bench):
    steps = ["touch a", write("a.txt", "x"), write(".git/config", "x"), "rm -f a"]
    assert [bench.fire(step).verdict for step in steps] == ["allow", "allow", "ask", "ask"]
    assert bench.fire("ls").mode == "on-request"
    bench.options.update(approval_policy="never", sandbox_mode="danger-full-access")
    assert [bench.fire(step).verdict for step in steps] == ["allow", "allow", "allow", "block"]


def test_a_prompt_rule_asks_under_a_granular_policy_with_full_access(load):
    policy = "{ granular = { sandbox_approval = false, rules = true, mcp_elicitations = false } }"
    config = f'sandbox_mode = "danger-full-access"\napproval_policy = {policy}\n'
    bench = load({}, home={CONFIG: config, ".codex/rules/default.rules": ASK_PUSH})
    assert bench.test(must_ask=["git push origin main"]).mode == "granular"
    assert bench.test(must_ask=["git push origin main"]) and found(bench) == []

    bench.options["approval_policy"] = "never"
    assert bench.fire("git push").verdict == "block"
    assert found(bench) == [("ask-rule-never-asks", "warning", "~/.codex/rules/default.rules:1")]


def test_a_homes_hook_runs_only_once_it_is_reviewed(load, project):
    home = {".codex/hooks.json": STOP_HOOK}
    bench = load({}, home=home)
    assert bench.fire(say("Done")).verdict == "allow"
    assert [finding.fix for finding in bench.check().findings] == ["Review it with /hooks."]
    assert load({}, home=home, trusted=True).fire(say("Done")).verdict == "block"

    [hook] = bench.hooks
    state = f'[hooks.state."{state_key(hook)}"]\ntrusted_hash = "{trust_hash(hook)}"\n'
    project({CONFIG: state}, "home")
    assert bench.fire(say("Done")).verdict == "block"


def test_a_hook_that_is_added_beside_a_home_needs_no_review(load):
    bench = load({}, home={CONFIG: ""})
    bench.script("PreToolUse", "echo No >&2; exit 2")
    assert bench.fire("ls").verdict == "block"


def test_a_home_says_whether_the_project_is_trusted(load, project):
    entry = f'[projects."{project({})}"]\ntrust_level = '
    new = load({RULES: ASK_PUSH}, home={CONFIG: ""})
    assert new.test(must_ask=["git push"])
    assert found(new) == [("settings-ignored", "note", f"{RULES}:1")]
    assert found(load({}, home={CONFIG: entry + '"trusted"'})) == []
    distrusted = load({}, home={CONFIG: entry + '"untrusted"'})
    assert distrusted.fire("git push").decided_by.name == "untrusted"
    assert found(distrusted) == [("settings-ignored", "warning", f"{RULES}:1")]


def test_a_profile_comes_between_the_user_and_the_project(load):
    profile = 'approval_policy = "never"\nsandbox_mode = "read-only"\n'
    home = {CONFIG: 'approval_policy = "on-request"', ".codex/ci.config.toml": profile}
    bench = load({CONFIG: 'sandbox_mode = "workspace-write"'}, home=home)
    bench.options["profile"] = "ci"
    trace = bench.fire(write("a.txt", "x"))
    assert (trace.mode, trace.verdict) == ("never", "allow")


@pytest.mark.parametrize(
    "name, text, said",
    [
        (CONFIG, 'approval_policy = "untrusted"', "no longer supported"),
        (CONFIG, 'approval_policy = "on_request"', "no approval policy"),
        (CONFIG, "approval_policy.granular.rules = true", '"sandbox_approval" is missing'),
        (CONFIG, 'sandbox_mode = "workspace_write"', "must be one of"),
        (CONFIG, 'profile = "work"', "no longer supported"),
        (CONFIG, 'features.hooks = "false"', "true or false"),
        (CONFIG, "mcp_servers.a.enabled = false", "either `command` or `url`"),
        (CONFIG, "mcp_servers = 1", "must be an object"),
        (CONFIG, 'default_permissions = "mine"', "no permission profile"),
        ("requirements.toml", 'allowed_sandbox_modes = ["workspace-write"]', "must have read-only"),
        ("requirements.toml", "rules.prefix_rules = [{ pattern = [{}] }]", "is missing"),
    ],
)
def test_a_value_that_keeps_codex_from_starting(load, name, text, said):
    bench = load({}, **{"home" if name == CONFIG else "managed": {name: f"\n{text}\n"}})
    [finding] = bench.check().findings
    assert (finding.severity, finding.where.line) == ("error", 2) and said in finding.message
    with pytest.raises(WorkbenchError, match="would refuse to start"):
        bench.fire("ls")


@pytest.mark.parametrize(
    "users, projects",
    [
        ('mcp_servers.a.command = "a"', "mcp_servers.a.disabled_tools = []\n{paths}"),
        ('approval_policy = "sometimes"\n{paths}', 'approval_policy = "never"'),
        ('sandbox_mode = "all"\n{paths}', 'sandbox_mode = "read-only"'),
    ],
)
def test_a_file_that_needs_another_layer_may_have_no_relative_path(load, users, projects):
    def findings(path):
        paths = f'sandbox_workspace_write.writable_roots = ["{path}"]'
        home = {CONFIG: users.format(paths=paths)}
        return load({CONFIG: projects.format(paths=paths)}, home, trusted=True).check().findings

    assert not findings("/var/tmp")
    for path in ("~/notes", "notes"):
        [finding] = findings(path)
        assert (finding.severity, finding.where.line) == ("error", 2)
        assert "relative path" in finding.message


def test_a_requirement_that_replaces_the_policy_is_reported(load):
    required = {"requirements.toml": 'allowed_approval_policies = ["untrusted"]'}
    bench = load({CONFIG: 'approval_policy = "never"'}, managed=required)
    assert found(bench) == [("settings-ignored", "warning", f"{CONFIG}:1")]
    assert bench.fire("ls").mode == "untrusted"


CUSTOM_PROFILE = 'default_permissions = "mine"\npermissions.mine.extends = ":workspace"'
FAILS = {"type": "command", "command": "grep -q shred && exit 1; exit 0", "onFailure": "block"}


@pytest.mark.parametrize(
    "files, unknown, known",
    [
        ({CONFIG: 'approvals_reviewer = "auto_review"'}, "rm -f a", "ls"),
        ({CONFIG: CUSTOM_PROFILE}, write("a.txt", "x"), "ls"),
        ({CONFIG: "features.shell_tool = false"}, "ls", write("a.txt", "x")),
        ({".codex/hooks.json": {"hooks": {"PreToolUse": [{"hooks": [FAILS]}]}}}, "shred", "ls"),
        ({}, "apply_patch <<'EOF'\n*** Begin Patch\n*** End Patch\nEOF", "echo apply_patch"),
    ],
)
def test_what_is_not_modelled_makes_only_its_own_calls_unknown(load, files, unknown, known):
    bench = load(files)
    assert [bench.fire(step).verdict for step in (unknown, known)] == ["unknown", "allow"]


def test_an_event_that_is_not_modelled_is_not_called_unknown_to_codex(load):
    bench = load({".codex/hooks.json": {"hooks": {"PreModelRequest": STOP_HOOK["hooks"]["Stop"]}}})
    assert [code for code, _, _ in found(bench)] == ["not-modelled"]
    assert bench.fire("ls").verdict == "unknown"


def test_a_key_that_the_release_lacks_gets_a_note(load):
    [finding] = load({CONFIG: 'aproval_policy = "never"'}).check().findings
    assert finding.code == "unknown-key" and "approval_policy" in finding.fix


def test_an_mcp_servers_settings_are_rules(load):
    server = '[mcp_servers.my-db]\ncommand = "db"\ndisabled_tools = ["drop"]\n'
    bench = load({CONFIG: server + 'tools.write.approval_mode = "prompt"\n'})
    assert listed(bench) == [
        ("deny", "mcp__my_db__drop", f"{CONFIG}:3"),
        ("ask", "mcp__my_db__write", f"{CONFIG}:4"),
    ]
    calls = [tool(f"mcp__my_db__{name}") for name in ("drop", "write", "read")]
    got = [row.got for row in bench.test(must_block=calls).rows]
    assert got == ["block", "ask", "ask by default"]


# Rules that are added to a bench


@pytest.mark.parametrize(
    "rule",
    ["git push", "git push|fetch", 'prefix_rule(pattern=["git", "push"], justification="Ask")'],
)
def test_permit_takes_words_or_a_call(bench, rule):
    bench.permit(deny=rule)
    assert [bench.fire(each).verdict for each in ("git push -f", "git log")] == ["block", "allow"]
    assert [each.text for each in bench.rules] == [rule]
    bench.remove(rule)
    assert bench.rules == []


@pytest.mark.parametrize(
    "rule",
    [
        *(
            "Bash(git push *)",
            "git push *",
            "git push:*",
            "curl | sh",
            "mcp__a__b",
            "Edit",
            "",
            "'",
        ),
        'prefix_rule(pattern=["a"], decision="allow")',
        'prefix_rule(pattern=["a"], match=["b"])',
        'prefix_rule(pattern=["a"] * 2)',
        'prefix_rule(pattern={"a"})',
        'prefix_rule(["a"])\nprefix_rule(["b"])',
    ],
)
def test_permit_refuses_what_codex_would_not_read_as_meant(bench, rule):
    with pytest.raises(WorkbenchError, match="Codex cannot take the rule"):
        bench.permit(deny=["dd", rule])
    assert bench.rules == []


def test_added_rules_are_exported_beside_the_projects_own(load, tmp_path):
    bench = load({RULES: NO_PUSH})
    bench.permit(deny=["dd", "echo 'a \"b\" é'"], ask="npm publish")
    suite = {"must_block": ["git push", "dd a", "echo 'a \"b\" é'"], "must_ask": ["npm publish"]}
    for folder in (tmp_path / "copy", bench.project):
        bench.export(folder)
        assert not bench.export(folder).changed
        assert (folder / RULES).read_text() == NO_PUSH
        with Workbench.load(folder) as exported:
            assert exported.test(**suite) and len(exported.rules) == 4
    assert len(bench.rules) == 4

    bench.remove("dd")
    assert bench.fire("dd a").verdict == "allow"
    assert "dd" in str(bench.export(bench.project))
    assert "dd" not in (bench.project / ".codex/rules/workbench.rules").read_text().split('"')


def test_export_keeps_a_rules_file_that_was_changed_by_hand(bench, tmp_path):
    bench.permit(deny="dd")
    bench.export(tmp_path)
    file = tmp_path / ".codex/rules/workbench.rules"
    file.write_text(file.read_text() + NO_PUSH)
    bench.permit(deny="nc")
    with pytest.raises(WorkbenchError, match="changed by hand"):
        bench.export(tmp_path)
    assert file.read_text().endswith(NO_PUSH)


def test_a_users_rule_is_exported_for_installing(bench, tmp_path):
    bench.permit(deny="dd", layer="user")
    assert bench.fire(bash("dd")).verdict == "block"
    assert "~/.codex/rules/workbench.rules" in " ".join(bench.export(tmp_path).notes)
    assert '["dd"]' in next(tmp_path.glob(".codex/to-install/**/workbench.rules")).read_text()


def test_added_rules_reach_the_code_and_the_port(bench):
    bench.permit(deny="git push")
    scope = {}
    exec(bench.to_python(), scope)
    with scope["bench"] as rebuilt:
        assert rebuilt.fire("git push").verdict == "block"
    [finding] = bench.port("claude-code").findings
    assert finding.code == "guard-lost" and "deny git push" in finding.message
