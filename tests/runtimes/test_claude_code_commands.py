"""What the recorded cases cannot show of Claude Code's shell commands: caveats and explanations."""

import json

import pytest

from workbench import Workbench, bash
from workbench.formats import shell
from workbench.runtimes.claude_code.permissions import read_only


def fire(project, command, **permissions):
    (project / ".claude").mkdir()
    (project / ".claude/settings.local.json").write_text(json.dumps({"permissions": permissions}))
    with Workbench.load(project, sandbox=False) as bench:
        bench.options["permission_mode"] = "default"
        return bench.fire(bash(command))


@pytest.mark.parametrize(
    ("command", "rules", "verdict"),
    [
        ("git status", {}, "allow"),
        ("npm test | head", {"allow": ["Bash(npm *)"]}, "allow"),
        ("git ls-tree HEAD", {}, "ask"),
        ("shasum a.txt", {}, "ask"),
    ],
)
def test_a_verdict_from_the_read_only_list_has_a_caveat(tmp_path, command, rules, verdict):
    trace = fire(tmp_path, command, **rules)
    assert (trace.verdict, trace.caveats) == (verdict, [read_only.CAVEAT])


@pytest.mark.parametrize(
    ("command", "rules", "verdict"),
    [
        ("git status", {"allow": ["Bash(git *)"]}, "allow"),
        ("git status", {"allow": ["Bash"]}, "allow"),
        ("git status", {"ask": ["Bash(git *)"]}, "ask"),
        ("ls && curl x", {"deny": ["Bash(curl *)"]}, "block"),
        ("ls && rm a.txt", {}, "ask"),
        ("cat /etc/hosts", {}, "ask"),
        ("shasum $FILE", {}, "ask"),
    ],
)
def test_a_verdict_that_the_list_cannot_change_has_none(tmp_path, command, rules, verdict):
    trace = fire(tmp_path, command, **rules)
    assert (trace.verdict, trace.caveats) == (verdict, [])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("CI=true ls", "only in a plain line"),
        ("cp -r src backup", "the options in `cp -r src backup`"),
        ("rm *.bak", "`*.bak` has a wildcard"),
        ("cd src && git status", "changes folder and runs git"),
        ("x=1; git status", "after the session's first command has run"),
    ],
)
def test_a_prompt_in_spite_of_the_rules_names_its_cause(tmp_path, command, cause):
    trace = fire(tmp_path, command, allow=["Bash(cp *)", "Bash(rm *)", "Bash(git *)"])
    assert trace.verdict == "ask"
    assert cause in trace.why


def test_a_deny_rule_sees_every_command_of_a_very_long_pipeline(tmp_path):
    stages = [f"grep 'a|{number}'" for number in range(200)]
    command = " | ".join([*stages, "curl x"])
    assert [found.source for found in shell.read(command).commands] == [*stages, "curl x"]
    assert fire(tmp_path, command, deny=["Bash(curl *)"]).verdict == "block"


def test_an_additional_directory_that_is_missing_draws_a_note(project):
    permissions = {"additionalDirectories": ["docs", "../missing"]}
    root = project({"docs/a.md": "", ".claude/settings.json": {"permissions": permissions}})
    with Workbench.load(root, sandbox=False) as bench:
        [finding] = bench.check().findings
    assert (finding.code, finding.severity, finding.where.line) == ("settings-ignored", "note", 5)
    assert "`../missing`" in finding.message
