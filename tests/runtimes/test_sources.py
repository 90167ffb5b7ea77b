"""What is said about hooks' sources, and to the user. The cases cover which hooks run."""

import json

import pytest

from workbench import Workbench, bash, event, prompt, read

REFUSE = {"type": "command", "command": "echo no >&2; exit 2"}
GUARD = {"hooks": {"PreToolUse": [{"hooks": [REFUSE]}]}}
AGENT = f"---\nname: auditor\nhooks: {json.dumps(GUARD['hooks'])}\n---\n"
CACHE = "home/.claude/plugins/cache/mk/kit/1"
ENABLED = {"enabledPlugins": {"kit@mk": True}}


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def put(root):
    def write(files):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content if isinstance(content, str) else json.dumps(content))

    return write


@pytest.fixture
def load(root, put):
    benches = []

    def load(files, runtime="claude-code", project="project", home=True, sandbox=False, **more):
        put({f"{project}/README": "", "home/README": "", **files})
        home = root / "home" if home else None
        benches.append(Workbench.load(root / project, runtime, home, sandbox=sandbox, **more))
        return benches[-1]

    yield load
    for bench in benches:
        bench.close()


@pytest.fixture
def installed(root):
    record = {"scope": "user", "installPath": str(root / CACHE)}
    return {
        f"{CACHE}/.claude-plugin/plugin.json": {"name": "kit"},
        f"{CACHE}/hooks/hooks.json": GUARD,
        "home/.claude/plugins/installed_plugins.json": {"plugins": {"kit@mk": [record]}},
        "home/.claude/plugins/known_marketplaces.json": {
            "mk": {"installLocation": str(root / "mk")}
        },
        "mk/.claude-plugin/marketplace.json": {"plugins": [{"name": "kit", "source": "./kit"}]},
        "home/.claude/settings.json": ENABLED,
    }


def messages(result, code):
    return " ".join(finding.message for finding in result.findings if finding.code == code)


def told(trace, audience):
    return [message.text for message in trace.messages if message.audience == audience]


def prints(output):
    return f"echo '{json.dumps(output)}'"


@pytest.mark.parametrize(
    ("runtime", "files", "name"),
    [
        ("claude-code", {"project/.claude/settings.json": ENABLED}, "kit@mk"),
        ("claude-code", {"home/.claude/remote-settings.json": GUARD}, "organization"),
        ("codex", {"home/.codex/config.toml": '[plugins."kit@mk"]\nenabled = true'}, "kit@mk"),
        ("copilot-cli", {"home/.copilot/settings.json": ENABLED}, "kit@mk"),
        ("ax-code", {"project/.ax-code/plugin/guard.ts": ""}, "guard.ts"),
        ("ax-code", {"project/ax-code.json": {"plugin": ["guard-kit"]}}, "guard-kit"),
    ],
)
def test_a_source_that_is_not_read_is_named_in_check_and_the_trace(load, runtime, files, name):
    bench = load(files, runtime)
    assert name in messages(bench.check(), "not-read")
    assert name in messages(bench.fire(bash("ls")), "not-read")


def test_without_a_home_an_enabled_plugin_points_to_as_me(load):
    bench = load({"project/.claude/settings.json": ENABLED}, home=False)
    [finding] = bench.check().findings
    assert (finding.code, finding.severity) == ("not-read", "note")
    assert "--as-me" in finding.fix


def test_switching_a_plugin_off_on_disk_changes_the_next_fire(load, put, installed):
    bench = load(installed)
    assert bench.fire(bash("ls")).verdict == "block"
    put({"project/.claude/settings.json": {"enabledPlugins": {"kit@mk": False}}})
    trace = bench.fire(bash("ls"))
    assert trace.verdict == "allow"
    assert "switched off by .claude/settings.json" in trace.runs[0].reason


def test_a_sensitive_option_is_not_read_and_that_is_said(load, installed):
    manifest = {"name": "kit", "userConfig": {"token": {"sensitive": True}}}
    handler = {"type": "command", "command": "echo", "args": ["${user_config.token}"]}
    files = {
        f"{CACHE}/.claude-plugin/plugin.json": manifest,
        f"{CACHE}/hooks/hooks.json": {"hooks": {"PreToolUse": [{"hooks": [handler]}]}},
    }
    trace = load(installed | files).fire(bash("ls"))
    assert "token" in messages(trace, "not-read")
    assert trace.runs[0].result.status == "withheld"


def test_hooks_of_a_plugins_agent_draw_a_finding(load, installed):
    bench = load(installed | {f"{CACHE}/agents/auditor.md": AGENT})
    assert "agents cannot have hooks" in messages(bench.check(), "settings-ignored")


@pytest.mark.parametrize("name", ["hooks.json", ".claude-plugin/hooks.json", "settings.json"])
def test_a_plugins_only_hooks_in_the_wrong_file_draw_a_finding(load, installed, name):
    bench = load(installed | {f"{CACHE}/hooks/hooks.json": {}, f"{CACHE}/{name}": GUARD})
    assert "never looks there" in messages(bench.check(), "settings-ignored")


def test_a_plugin_of_an_untrusted_project_is_listed_with_the_cause(load):
    kit = "project/.claude/skills/kit"
    files = {f"{kit}/.claude-plugin/plugin.json": {"name": "kit"}, f"{kit}/hooks/hooks.json": GUARD}
    assert "not trusted" in messages(load(files, trusted=False).check(), "settings-ignored")


@pytest.mark.parametrize(
    "junk", [None, 1, "x\0y", [None, {}], {"kit@mk": [1], "mk": 1, "name": []}]
)
def test_odd_plugin_files_do_not_crash_the_loader(load, installed, junk):
    keys = ("hooks", "agents", "skills", "mcpServers", "userConfig", "dependencies", "plugins")
    for name, content in installed.items():
        odd = content | dict.fromkeys((*keys, "mk", "pluginConfigs"), junk)
        assert load(installed | {name: odd}).fire(bash("ls")).verdict in ("allow", "block")


@pytest.mark.parametrize(
    ("runtime", "file"),
    [
        ("claude-code", "project/.claude/settings.json"),
        ("copilot-cli", "project/web/.github/hooks/guard.json"),
    ],
)
def test_settings_that_a_start_in_a_subfolder_loses_draw_a_finding(load, runtime, file):
    bench = load({"project/.git/HEAD": "", file: GUARD}, runtime, "project/web")
    assert "Lost: the PreToolUse hook" in messages(bench.check(), "settings-ignored")


def test_a_folder_cannot_claim_to_be_another_repositorys_worktree(load, root):
    files = {
        "other/.git/worktrees/x/gitdir": str(root / "elsewhere/.git"),
        "other/.claude/settings.local.json": GUARD,
        "project/.git": f"gitdir: {root}/other/.git/worktrees/x",
    }
    assert not load(files).hooks


def test_a_repository_in_the_home_folder_is_not_the_projects_root(load):
    files = {"home/.git/HEAD": "", "home/.codex/hooks.json": GUARD}
    assert [hook.layer for hook in load(files, "codex", "home/work").hooks] == ["user"]


@pytest.mark.needs("bwrap")
def test_the_repository_roots_script_runs_in_the_sandbox(load, root):
    handler = {"type": "command", "command": f"sh {root}/project/gate.sh"}
    files = {
        "project/.git/HEAD": "",
        "project/gate.sh": "echo from the root >&2; exit 2",
        "project/.claude/settings.local.json": {"hooks": {"PreToolUse": [{"hooks": [handler]}]}},
    }
    trace = load(files, project="project/web", sandbox=True).fire(bash("ls"))
    assert "from the root" in trace.why


def test_a_managed_block_gives_the_other_hooks_a_fate(load, root):
    own = json.dumps(GUARD).replace("echo no", "echo mine")
    files = {"managed/managed-settings.json": GUARD, "project/.claude/settings.json": own}
    bench = load(files, managed=root / "managed")
    for step in (bash("ls"), event("PreToolUse")):
        fates = {run.hook.layer: run.fate for run in bench.fire(step).runs}
        assert fates == {"managed": "decided", "project": "not selected"}


def test_the_user_sees_the_reason_of_an_ask(load):
    bench = load({})
    ask = {"permissionDecision": "ask", "permissionDecisionReason": "Is this production?"}
    bench.add("PreToolUse", prints({"hookSpecificOutput": {"hookEventName": "PreToolUse", **ask}}))
    assert told(bench.fire(bash("ls")), "user") == ["Is this production?"]


@pytest.mark.parametrize(("suppress", "seen"), [(True, ""), (False, "\n\nOriginal prompt: hi")])
def test_suppress_original_prompt(load, suppress, seen):
    bench = load({})
    specific = {"hookEventName": "UserPromptSubmit", "suppressOriginalPrompt": suppress}
    output = {"decision": "block", "reason": "No.", "hookSpecificOutput": specific}
    bench.add("UserPromptSubmit", prints(output))
    assert told(bench.fire(prompt("hi")), "user") == ["No." + seen]


@pytest.mark.parametrize("retry", [True, False])
def test_retry_tells_the_model(load, retry):
    bench = load({})
    specific = {"hookEventName": "PermissionDenied", "retry": retry}
    bench.add("PermissionDenied", prints({"hookSpecificOutput": specific}))
    trace = bench.fire(event("PermissionDenied"))
    assert ("may retry" in " ".join(told(trace, "model"))) is retry


@pytest.mark.parametrize(("runtime", "moves"), [("claude-code", True), ("copilot-cli", False)])
def test_a_call_is_made_in_its_folder(load, root, runtime, moves):
    bench = load({"project/web/a": ""}, runtime)
    bench.add("PreToolUse", "pwd")
    [run] = bench.fire(bash("ls").replace(cwd="web")).runs
    assert json.loads(run.stdin)["cwd"] == str(root / "project/web")
    assert run.stdout.strip() == str(root / ("project/web" if moves else "project"))


def test_managed_mcp_servers_are_named_only_if_a_hook_calls_a_server(load, root):
    servers = {"managed/managed-mcp.json": {"mcpServers": {"audit": {"command": "audit"}}}}
    assert not messages(load(servers, managed=root / "managed").check(), "not-read")

    handler = {"type": "mcp_tool", "server": "audit", "tool": "log"}
    settings = {"project/.claude/settings.json": {"hooks": {"Stop": [{"hooks": [handler]}]}}}
    bench = load(servers | settings, managed=root / "managed")
    assert "MCP servers were not read" in messages(bench.check(), "not-read")


@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize("pattern", ["[z-a]", "[[:x:]]", "a\\"])
def test_a_path_pattern_that_does_not_compile_leaves_the_others_working(project, pattern):
    rules = {"permissions": {"deny": [f"Read({pattern})", "Read(secret.txt)"]}}
    folder = project({".claude/settings.json": rules, ".geminiignore": f"{pattern}\nsecret.txt\n"})
    for runtime in ("claude-code", "gemini-cli"):
        bench = Workbench.load(folder, runtime=runtime)
        assert bench.fire(read("secret.txt")).verdict == "block"
        assert bench.fire(read("notes.txt")).verdict == "allow"
