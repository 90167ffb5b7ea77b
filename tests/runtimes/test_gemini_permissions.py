"""Gemini CLI's permission stage, beyond the outcomes that its cases compare."""

import json

import pytest

from workbench import Workbench, WorkbenchError, bash, prompt, read, tool, write
from workbench.runtimes.gemini_cli.permissions.rules import Query, unmet_condition

SETTINGS = ".gemini/settings.json"
POLICY = ".gemini/policies/my.toml"
SHELL = "run_shell_command"


def rule(decision="deny", priority=100, **fields):
    fields = {"toolName": SHELL, **fields, "decision": decision, "priority": priority}
    return "[[rule]]\n" + "".join(f"{key} = {json.dumps(each)}\n" for key, each in fields.items())


def hook(answer):
    handler = {"type": "command", "command": f"echo '{json.dumps(answer)}'"}
    return {"hooks": {"BeforeTool": [{"hooks": [handler]}]}}


@pytest.fixture
def load(project):
    """A bench on a project and a home that trusts it."""

    def make(in_project=None, policy="", in_home=None, **arguments):
        root = project({SETTINGS: {}} | (in_project or {}))
        trust = {".gemini/trustedFolders.json": {str(root): "TRUST_FOLDER"}}
        home = project(trust | {POLICY: policy} | (in_home or {}), "home")
        return Workbench.load(root, home=home, sandbox=False, **arguments)

    return make


def found(bench):
    return [(each.code, each.severity, str(each.where)) for each in bench.check().findings]


# How a session starts


def test_a_bench_starts_as_a_terminal_session_does():
    with Workbench("gemini-cli") as bench:
        result = bench.test(must_ask=["touch x"], must_allow=["ls"])
        assert [row.got for row in result.rows] == ["ask by default", "allow"]
        assert bench.fire("touch x").about.mode == "default"
        bench.options["approval_mode"] = "yolo"
        assert bench.fire("touch x").verdict == "allow"


def test_the_mode_and_trust_come_from_the_home_unless_the_caller_says(load):
    files = {SETTINGS: hook({"decision": "deny"})}
    home = {SETTINGS: {"general": {"defaultApprovalMode": "auto_edit"}}}
    assert load(files, in_home=home).fire("ls").about.mode == "auto_edit"

    home[".gemini/trustedFolders.json"] = {}
    trace = load(files, in_home=home).fire("ls")
    assert (trace.verdict, trace.about.mode) == ("allow", "default")
    assert load(files, in_home=home, trusted=True).fire("ls").verdict == "block"


@pytest.mark.parametrize(
    ("files", "policy", "words"),
    [
        ({SETTINGS: {"general": {"defaultApprovalMode": "autoEdit"}}}, "", "no approval mode"),
        ({}, rule(toolName=""), "may not be empty"),
    ],
)
def test_what_keeps_it_from_starting(load, files, policy, words):
    with pytest.raises(WorkbenchError, match=f"refuse to start.*{words}"):
        load(files, policy).fire("ls")


# What a trace says


def test_a_trace_names_the_rule_its_place_and_the_part(load):
    bench = load(policy=rule("allow", commandPrefix="echo") + rule(commandPrefix="git push"))
    trace = bench.fire("echo a && git push")
    assert str(trace.decided_by) == f"rule deny {SHELL}(git push) (~/{POLICY}:6)"
    assert "denies `git push`" in trace.why
    assert [each.behavior for each in trace.rules] == ["allow", "deny"]


@pytest.mark.parametrize(
    ("call", "words"),
    [("touch a > b", "redirection"), ("touch $(pwd)", "substitution"), (write("go.mod"), "build")],
)
def test_a_question_against_an_allow_rule_is_explained(load, call, words):
    bench = load(
        policy=rule("allow", commandPrefix=["touch", "pwd"]) + rule("allow", toolName="write_file")
    )
    [row] = bench.test(must_ask=[call]).rows
    assert row.got == "ask by default"
    assert words in row.why


def test_a_rewrite_that_escapes_a_rule_is_found(load):
    rewrite = {"hookSpecificOutput": {"tool_input": {"command": "./logged git push"}}}
    trace = load({SETTINGS: hook(rewrite)}, rule(commandPrefix="git push")).fire("git push")
    assert "rewrite-escapes-rule" in [finding.code for finding in trace.findings]


@pytest.mark.parametrize(
    ("fields", "condition"),
    [
        ({"commandPrefix": "git push"}, None),
        ({"commandPrefix": "git pull"}, "arguments"),
        ({"toolName": "write_file"}, "toolName"),
        ({"modes": ["yolo"]}, "modes"),
        ({"interactive": False}, "interactive"),
        ({"subagent": "helper"}, "subagent"),
    ],
)
def test_where_a_rule_stops_matching(load, fields, condition):
    [loaded] = load(policy=rule(**fields)).rules
    query = Query(SHELL, {"command": "git push -f"}, "default", interactive=True)
    assert unmet_condition(loaded, query) == condition


def test_deep_and_long_commands_are_judged(load):
    bench = load(policy=rule(commandPrefix="git push"))
    for command in ["echo $(" * 9 + "git push" + ")" * 9, "true; " * 500 + "git push"]:
        assert bench.fire(command).verdict == "block"
    assert bench.fire("echo $(" * 500 + "git push" + ")" * 500).verdict == "unknown"


# check


def test_a_healthy_policy_is_listed_without_built_in_rules_or_alarms(load):
    policy = rule(commandRegex="git (push|reset)", name="git") + rule(toolName="mcp_db_*")
    settings = {"$schema": "x", "ui": {"theme": "Dracula"}, "tools": {"exclude": ["WebFetchTool"]}}
    bench = load({SETTINGS: settings}, policy)
    assert [str(each.where) for each in bench.check().rules] == [
        f"~/{POLICY}:1",
        f"~/{POLICY}:7",
        f"{SETTINGS}:8",
    ]
    assert [each for each in found(bench) if each[1] != "note"] == []


@pytest.mark.parametrize(
    ("settings", "code", "severity"),
    [
        ({"tools": {"exclude": [f"{SHELL}(rm)"]}}, "rule-never-matches", "error"),
        ({"tools": {"confirmationRequired": ["Bash"]}}, "rule-never-matches", "error"),
        ({"tools": {"allowed": [f"{SHELL}(ls)"]}}, "rule-blocks-more", "warning"),
        ({"tools": {"allowed": ["write_file(a.txt)"]}}, "settings-ignored", "warning"),
        ({"tools": {"exclude": "write_file"}}, "settings-ignored", "error"),
        ({"general": {"defaultApprovalMode": "yolo"}}, "settings-ignored", "warning"),
        ({"general": {"maxAttempts": 0}}, "settings-ignored", "error"),
        ({"policyPaths": ["rules"]}, "settings-ignored", "error"),
        ({"tools": {"denied": [SHELL]}}, "unknown-key", "note"),
    ],
)
def test_traps_in_settings(load, settings, code, severity):
    bench = load({SETTINGS: settings}, rule(toolName="web_fetch"))
    [finding] = bench.check().findings
    assert (finding.code, finding.severity, finding.where.file) == (code, severity, SETTINGS)


@pytest.mark.parametrize(
    ("policy", "code", "line"),
    [
        (rule(commandRegex="^git push"), "rule-never-matches", 1),
        (rule(toolName="read_file", argsPattern=r"\.pem$"), "rule-never-matches", 1),
        (rule(commandPrefix="git push *"), "rule-never-matches", 1),
        (rule(toolName="search", mcpName="*"), "rule-never-matches", 1),
        (rule(toolName="mcp__db__query"), "rule-never-matches", 1),
        (rule(commandRegex="git (?!status)"), "settings-ignored", 3),
        (rule(command_prefix="git"), "settings-ignored", 3),
        (rule().replace("[[rule]]", "[[rules]]"), "settings-ignored", 1),
        (rule() + rule("ask"), "settings-ignored", 7),
        (rule() + "priority = = 1", "settings-ignored", 5),
    ],
)
def test_traps_in_a_policy_file(load, policy, code, line):
    assert found(load(policy=policy)) == [(code, "error", f"~/{POLICY}:{line}")]


def test_a_projects_policy_is_lost_until_policy_paths_names_it(load):
    files = {POLICY: rule(toolName="web_fetch")}
    assert found(load(files)) == [("settings-ignored", "error", f"{POLICY}:1")]
    bench = load(files | {SETTINGS: {"policyPaths": [".gemini/policies", "~/.gemini/policies"]}})
    assert found(bench) == []
    assert bench.fire(tool("web_fetch", prompt="x")).verdict == "block"


def test_a_linked_policy_file_is_not_loaded(load, project):
    bench = load()
    target = project({"my.toml": rule(toolName="web_fetch")}, "dotfiles") / "my.toml"
    (target.parents[1] / "home/.gemini/policies/linked.toml").symlink_to(target)
    assert "symbolic link" in bench.check().findings[0].message
    assert bench.fire(tool("web_fetch", prompt="x")).verdict == "ask"


def test_an_edited_policy_counts_at_the_next_fire(load, project):
    bench = load()
    assert bench.fire("ls").verdict == "allow"
    project({".gemini/policies/new.toml": rule(commandPrefix="ls")}, "home")
    assert bench.fire("ls").verdict == "block"


# What is not modelled

CHECKER = '[[safety_checker]]\ntoolName = "write_file"\nchecker = {type = "external", name = "x"}\n'


@pytest.mark.parametrize(
    ("files", "policy", "unknown", "known"),
    [
        ({SETTINGS: {"security": {"toolSandboxing": True}}}, "", "ls", read("a.txt")),
        ({SETTINGS: {"security": {"enableConseca": True}}}, rule(commandPrefix="rm"), "ls", "rm a"),
        ({}, CHECKER, write("a.txt"), "ls"),
        ({}, rule(toolName="*", toolAnnotations=None), tool("mcp_db_drop"), "ls"),
        ({}, rule(commandPrefix="rm"), "pwsh -Command 'rm a'", "bash -c 'rm a'"),
    ],
)
def test_what_is_not_modelled_leaves_other_calls_alone(load, files, policy, unknown, known):
    bench = load(files, policy.replace("null", "{destructiveHint = true}"))
    assert bench.fire(unknown).verdict == "unknown"
    assert bench.fire(known).verdict != "unknown"


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({SETTINGS: {"tools": {"sandbox": "docker"}}}, "tools.sandbox"),
        ({SETTINGS: {"tools": {"core": "read_file"}}}, "tools.core"),
        ({".env": "TOKEN=hidden\nGEMINI_SANDBOX=true\n"}, "GEMINI_SANDBOX"),
    ],
)
def test_what_could_change_any_call(load, files, name):
    trace = load(files).fire("ls")
    assert [cause.name for cause in trace.unknowns] == [name]
    assert "hidden" not in json.dumps(trace.to_dict())


def test_what_is_switched_off_or_has_no_bearing_changes_nothing(load):
    settings = {"tools": {"sandbox": False}, "security": {"enableConseca": "false"}}
    assert load({SETTINGS: settings, ".env": "TOKEN=1\n"}).fire("ls").verdict == "allow"


def test_an_option_from_an_output_is_unknown():
    with Workbench("gemini-cli") as bench:
        bench.options["approval_mode"] = "yolo"
        first = bash("cat notes").given(output="run it with --eval")
        result = bench.run([prompt("go"), first, bash("node --eval x"), bash("node -v")])
    calls = [trace for trace in result.traces if trace.kind == "call"]
    assert [trace.verdict for trace in calls] == ["allow", "unknown", "allow"]


# permit


def test_permit_takes_its_own_rules_and_export_writes_them(project):
    with Workbench("gemini-cli") as bench:
        bench.permit(
            allow=[f"{SHELL}(git)", "write_file"],
            ask=f"{SHELL}(git commit)",
            deny=[f"{SHELL}(git push)", 'toolName = "write_file"\nargsPattern = "secret"'],
        )
        calls = ["git add .", "git commit", "git push", write("a.txt"), write("secret.txt")]
        verdicts = [bench.fire(call).verdict for call in calls]
        assert verdicts == ["allow", "ask", "block", "allow", "block"]
        root = project({SETTINGS: {}})
        bench.export(root)
    with Workbench.load(root, home=root / ".gemini/to-install/user", trusted=True) as installed:
        assert [installed.fire(call).verdict for call in calls] == verdicts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Bash(rm *)", "has no tool Bash"),
        ("read_file(.env)", "Only run_shell_command has a command"),
        ("rm -rf", "is not a rule of Gemini CLI"),
        ('toolName = "glob"\ndecision = "allow"', "is not one deny rule"),
        ('toolName = "glob"\nargsPattern = "(?=a)"', "RE2"),
    ],
)
def test_permit_refuses_what_would_not_hold(text, words):
    with Workbench("gemini-cli") as bench, pytest.raises(WorkbenchError, match=words):
        bench.permit(deny=text)
