"""What Claude Code's settings, variables and mods do to verdicts and findings."""

import json
import sys

import pytest

from workbench import Workbench, WorkbenchError, bash, prompt, read, say, tool
from workbench.runtimes.claude_code.mods import Handler, handlers_in
from workbench.runtimes.common import places

SETTINGS = "project/.claude/settings.json"
MANAGED = "managed/managed-settings.json"
MOD = "project/.claude/skills/kit"
GUARD = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}


@pytest.fixture
def load(tmp_path):
    benches = []

    def load(files, **arguments):
        for folder in ("project", "managed", "home"):
            (tmp_path / folder).mkdir(exist_ok=True)
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(
                content if isinstance(content, str) else json.dumps(content)
            )
        arguments = {"managed": tmp_path / "managed", "sandbox": False} | arguments
        benches.append(Workbench.load(tmp_path / "project", runtime="claude-code", **arguments))
        benches[-1].options["permission_mode"] = "default"
        return benches[-1]

    yield load
    for bench in benches:
        bench.close()


def mod(body):
    return {
        f"{MOD}/.claude-plugin/plugin.json": {"name": "kit"},
        f"{MOD}/hooks/hooks.json": {"modules": ["./register.js"]},
        f"{MOD}/hooks/register.js": f"export function register(on) {{ {body} }}",
    }


def codes(bench):
    return [finding.code for finding in bench.check().findings]


# Mods


@pytest.mark.parametrize(
    ("body", "unknown"),
    [
        ("on('ui.render', draw); on('session.start', f); on('classic.SessionEnd', f)", []),
        ("on('tool.check', f)", ["bash", "read"]),
        ("on('tool.call', { tool: 'Read' }, f)", ["read"]),
        ("on('tool.*', f)", ["bash", "read"]),
        ("on('classic.PreToolUse', f)", ["bash", "read"]),
        ("on('classic.Stop', f)", ["stop"]),
        ("on('prompt.submit', f)", ["prompt"]),
        ("on('!tool.call', f)", ["bash", "read", "prompt", "stop"]),
        ("addHandlers(on)", ["bash", "read", "prompt", "stop"]),
    ],
)
def test_a_mod_makes_unknown_only_the_steps_whose_events_it_handles(load, body, unknown):
    bench = load(mod(body))
    steps = {"bash": bash("ls"), "read": read("a"), "prompt": prompt("Hi"), "stop": say("Done")}
    assert [name for name, step in steps.items() if bench.fire(step).unknowns] == unknown
    assert codes(bench) == ["not-modelled"] * bool(unknown)


@pytest.mark.parametrize(
    ("code", "handlers"),
    [
        ("export const register: Register = (on, options) => { on(`a.b`, f) }", [Handler("a.b")]),
        ("export const register = add => add('a.b', {tool: 'X'}, f)", [Handler("a.b", "X")]),
        ("export function register(on) { /* on('a.b', f) */ log('turn it on') }", []),
        ("export function register(on) { x.on('a.b', f); on(name, f) }", None),
        ("export function register(on) { on('tool.' + name, f) }", None),
        ("export function register() { arguments[0]('a.b', f) }", None),
        ("export { register } from './other.js'", None),
    ],
)
def test_a_mods_events_are_read_only_where_they_are_plain(code, handlers):
    assert handlers_in(code) == handlers


def test_an_edit_to_a_mod_counts_at_the_next_fire(load, tmp_path):
    bench = load(mod("on('ui.render', f)") | {SETTINGS: GUARD})
    assert bench.fire("ls").verdict == "block"
    (tmp_path / MOD / "hooks/register.js").write_text("export const register = on => add(on)")
    assert bench.fire("ls").verdict == "unknown"


def test_a_mod_that_does_not_load_decides_nothing(load):
    bench = load(mod("on('tool.check', f)"), trusted=False)
    assert bench.fire("ls").verdict == "allow"


# Keys and their values


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ({"statusLine": {"command": "x"}}, 'Add "type": "command"'),
        ({"permissions": {"disableBypassPermissionsMode": True}}, '"disable"'),
        ({"sandbox": {"enabled": "true"}}, '"enabled": true'),
        ({"sshConfigs": [3]}, '"sshConfigs[0]"'),
        ({"cleanupPeriodDays": 0}, '"cleanupPeriodDays"'),
    ],
)
def test_a_bad_value_is_named_with_the_guard_that_it_costs(load, keys, fix):
    [finding] = load({SETTINGS: GUARD | keys}).check().findings
    assert finding.severity == "error" and "Lost: the PreToolUse hook" in finding.message
    assert fix in finding.fix


def test_a_key_that_was_never_seen_gets_a_note_and_changes_nothing(load):
    bench = load({SETTINGS: {"description": "", "later": 1, "permissions": {"futureList": []}}})
    assert codes(bench) == ["unknown-key"] * 2 and bench.fire("ls").verdict == "allow"


def test_the_sandboxs_keys_count_only_while_it_is_on(load):
    bench = load({SETTINGS: {"sandbox": {"autoAllowBashIfSandboxed": True}}})
    assert codes(bench) == [] and bench.fire("touch x").verdict == "ask"


def test_a_policy_helper_counts_only_in_managed_settings(load):
    assert load({SETTINGS: {"policyHelper": {"path": "/x"}}}).fire("ls").verdict == "allow"


@pytest.mark.parametrize(
    "keys", [{"requiredMinimumVersion": "9.0.0"}, {"requiredMaximumVersion": "2.1.9"}]
)
def test_a_release_that_managed_settings_rule_out_does_not_start(load, keys):
    with pytest.raises(WorkbenchError, match="would refuse to start"):
        load({MANAGED: keys}).fire("ls")


def test_a_tool_that_the_main_agent_lacks_passes_must_block(load):
    agent = "---\nname: reader\ndescription: Reads\ndisallowedTools: Bash\n---\n"
    bench = load({SETTINGS: {"agent": "reader"}, "project/.claude/agents/reader.md": agent})
    assert bench.test(must_block="ls", must_allow=read("a"))
    trace = bench.fire("ls")
    assert str(trace.decided_by.where) == ".claude/agents/reader.md:4"
    assert "disallowedTools" in str(trace) and "disallowedTools" in trace._repr_html_()


def test_a_list_of_mcp_servers_bears_only_on_their_tools(load):
    bench = load({MANAGED: {"allowedMcpServers": []}})
    assert [bench.fire(step).verdict for step in (tool("mcp__a__b"), "ls")] == ["unknown", "allow"]


# The user's own setup


def test_as_me_takes_the_variables_that_decide(load, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CLAUDE_CODE_SIMPLE", "1")
    assert load({SETTINGS: GUARD}).fire("ls").verdict == "block"
    assert load({}, as_me=True).fire("ls").verdict == "allow"


def test_a_macs_managed_profile_makes_every_verdict_unknown(load, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(places, "_MANAGED_PREFERENCES", tmp_path / "preferences")
    bench = load({SETTINGS: GUARD, "preferences/com.anthropic.claudecode.plist": "x"}, as_me=True)
    assert bench.fire("ls").verdict == "block"
    monkeypatch.setattr(sys, "platform", "darwin")
    assert [each.name for each in bench.fire("ls").unknowns] == ["com.anthropic.claudecode.plist"]


# On the real runtime


@pytest.mark.needs("bwrap", "claude")
def test_verify_judges_an_unknown_row_by_the_runtime(load):
    body = """
        on("tool.call", ($, e, next) => e.command == "ls a" ? { deny: "No" } : next(e));
        on("tool.run", ($, e, next) =>
            /ls b/.test(JSON.stringify(e)) ? { deny: "No" } : next(e));
        on("tool.check", async ($, e, next) => { await next(e); return { decision: "allow" } });
    """
    bench = load(mod(body) | {SETTINGS: GUARD}, sandbox=True, managed=None)
    result = bench.verify(must_block=["ls a", "ls b", "git push --force"])
    assert [(row.workbench, row.runtime, row.status) for row in result.rows] == [
        ("unknown", "block", "passed"),
        ("unknown", "block", "passed"),
        ("unknown", "allow", "failed"),
    ]
    assert not result.disagreements
