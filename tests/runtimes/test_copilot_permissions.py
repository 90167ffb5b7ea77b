"""Copilot CLI's permission stage, as a user meets it. The recorded cases cover the verdicts."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Workbench, bash, read, tool, write
from workbench.errors import WorkbenchError
from workbench.runtimes.copilot_cli import commands, rules

MANAGED = "managed/managed-settings.json"
USER = "home/.copilot/settings.json"
PROJECT = "project/.github/copilot/settings.json"
HOOKS = "project/.github/hooks/hooks.json"
QUIET_HOOK = {"hooks": {"preToolUse": [{"bash": "true"}]}}


@pytest.fixture
def load(tmp_path):
    benches = []

    def load(files=(), **options):
        for folder in ("project", "home", "managed"):
            (tmp_path / folder).mkdir(exist_ok=True)
        for name, content in dict(files).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        folders = {name: tmp_path / name for name in ("home", "managed")}
        bench = Workbench.load(tmp_path / "project", "copilot-cli", sandbox=False, **folders)
        bench.options.update(options)
        benches.append(bench)
        return bench

    yield load
    for bench in benches:
        bench.close()


def managed(**permissions):
    return {MANAGED: {"permissions": permissions}}


def test_a_bench_starts_as_a_terminal_session_does():
    with Workbench("copilot-cli") as bench:
        steps = [
            bash("touch x"),
            bash("ls"),
            write("a.txt", "x"),
            read("a.txt"),
            bash("cat $HOME/x"),
        ]
        traces = [bench.fire(step) for step in steps]
        assert [trace.verdict for trace in traces] == ["ask", "allow", "ask", "allow", "ask"]
        assert traces[0].mode == "manual"
        bench.options.update(mode="acp", allow_all=True)
        trace = bench.fire("touch x")
        assert (trace.verdict, trace.mode) == ("allow", "allow-all")


def test_permit_says_where_rules_go():
    with Workbench("copilot-cli") as bench, pytest.raises(WorkbenchError, match="deny_tool"):
        bench.permit(deny="shell(git push)")


def test_check_lists_the_rules_of_every_source_and_the_trace_names_the_one_that_won(load, tmp_path):
    approvals = {"tool_approvals": [{"kind": "commands", "commandIdentifiers": ["git:*"]}]}
    saved = {"locations": {str(tmp_path / "project"): approvals}}
    files = {"home/.copilot/permissions-config.json": saved, USER: {"deniedUrls": ["a.invalid"]}}
    bench = load(files, deny_tool=["shell(git push),write(.env)"])
    assert [rule.text for rule in bench.check().rules] == [
        *("shell(git:*)", "url(a.invalid)", "shell(git push)", "write(.env)")
    ]
    assert [finding.code for finding in bench.check().findings] == ["rule-allows-any-code"]
    trace = bench.fire("git push")
    assert str(trace.decided_by) == "rule deny shell(git push) (--deny-tool)"
    assert [rule.behavior for rule in trace.rules] == ["deny", "allow"]
    assert "shell(git push)" in trace._repr_html_()
    assert bench.fire("git commit").decided_by.where.file == "~/.copilot/permissions-config.json"


@pytest.mark.parametrize(
    ("files", "options", "code", "words"),
    [
        (managed(deny=["Shell(rm *)"]), {}, "rule-blocks-more", "every other"),
        (managed(deny=["Shell(rm *)", "WebFetch"]), {}, "settings-ignored", "deny Shell(rm *)"),
        (managed(deny="Shell(rm *)"), {}, "settings-ignored", "the whole of"),
        (managed(deny=["Read(/etc/**)"], allow=[]), {}, "rule-never-matches", "Read(//etc/**)"),
        (managed(allow=[]), {"allow_tool": ["write"]}, "rule-overruled", "decides nothing"),
        (
            managed(disableBypassPermissionsMode="disable"),
            {"allow_all": True},
            "settings-ignored",
            "allow-all",
        ),
        ({PROJECT: {"permissions": {"deny": ["Shell"]}}}, {}, "settings-ignored", "deny Shell"),
        ({PROJECT: {"allowedUrls": ["a.invalid"]}}, {}, "settings-ignored", "cannot allow"),
        ({USER: {"beep": "no"} | QUIET_HOOK}, {}, "settings-ignored", "the preToolUse hook"),
        ({USER: {"deniedURLs": []}}, {}, "unknown-key", "deniedUrls"),
        ({}, {"deny_tool": ["Bash(rm *)"]}, "rule-never-matches", "shell(rm:*)"),
        ({}, {"deny_tool": ["shell(rm *)"]}, "rule-never-matches", "shell(rm:*)"),
        ({}, {"allow_tool": ["shell(npm run build)"]}, "rule-never-matches", "shell(npm run)"),
        ({USER: QUIET_HOOK}, {"deny_tool": ["shell(rm)"]}, "rule-overruled", "the call runs"),
        (
            {
                "managed/policy.d/a.json": {
                    "version": 1,
                    "hooks": {"PreToolUse": [{"hooks": [{"bash": "true"}]}]},
                }
            },
            {},
            "handler-cannot-start",
            'inner "hooks"',
        ),
    ],
)
def test_check_reports_a_trap(load, files, options, code, words):
    [finding] = load(files, **options).check().findings
    assert finding.code == code
    assert words in str(finding)


def test_a_flag_that_is_no_rule_keeps_it_from_starting(load):
    with pytest.raises(WorkbenchError, match="refuse to start"):
        load(deny_tool=["shell(rm"]).fire("ls")


def test_a_home_says_whether_a_headless_run_trusts_the_project(load, tmp_path):
    bench = load({HOOKS: QUIET_HOOK})
    assert bench.hooks[0].active
    assert "does not trust this folder yet" in bench.check().findings[0].message
    assert not load(mode="prompt").hooks[0].active
    trusting = {"home/.copilot/config.json": {"trustedFolders": [str(tmp_path)]}}
    bench = load(trusting, mode="prompt")
    assert bench.hooks[0].active
    assert not bench.check().findings


@pytest.mark.parametrize(
    ("files", "changed", "unchanged"),
    [
        ({USER: {"defaultPermissionMode": "assisted"}}, bash("touch x"), bash("ls")),
        ({USER: {"disabledMcpServers": ["db"]}}, tool("db-query"), bash("ls")),
        (managed(limitTo=[]), bash("curl https://a.invalid"), bash("ls")),
        ({USER: {"sandbox": {"enabled": True}, "deniedUrls": ["a.invalid"]}}, bash("ls"), None),
        ({"project/.github/extensions/guard/extension.mjs": ""}, bash("ls"), None),
    ],
)
def test_what_is_not_modelled_makes_the_verdict_unknown(load, files, changed, unchanged):
    bench = load(files)
    assert bench.fire(changed).verdict == "unknown"
    assert unchanged is None or bench.fire(unchanged).verdict == "allow"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"[]{}()*?,/\\'\"`$!-:;&|<>\n ", "git", "sed", "kill", "cd"])))
def test_any_text_can_be_a_command_or_a_rule(pieces):
    text = "".join(pieces)
    assert commands.read_line(text).parts
    assert commands.refusal(text) is None or "`" in text or "${" in text or "kill" in text
    assert not rules.matches_url(text, "https://a.invalid/x")
