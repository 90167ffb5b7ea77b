"""What a folder stands for when it is loaded, and whose settings count."""

import json

import pytest

from workbench import Workbench, WorkbenchError, runtimes
from workbench.cli import main

BLOCK = {"type": "command", "command": "echo 'Not here' >&2; exit 2"}
GUARD = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [BLOCK]}]}}
PLUGIN = {".claude-plugin/plugin.json": {"name": "guard"}, "hooks/hooks.json": GUARD}
SKILL = f"---\nname: careful\nhooks: {json.dumps(GUARD['hooks'])}\n---\nBe careful.\n"


def as_json(capsys, *words):
    status = main([*map(str, words), "--json"])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    "files",
    [
        PLUGIN,
        {"hooks/hooks.json": GUARD},
        PLUGIN | {".github/hooks/lint.json": {"version": 1, "hooks": {}}},
        PLUGIN | {".claude/settings.json": {}},
    ],
    ids=["manifest", "no manifest", "beside .github/hooks", "beside its own settings"],
)
def test_every_command_takes_a_plugins_folder(files, project, capsys):
    folder = project(files | {"suite.yaml": "must_block: [ls]\n"})
    _, check = as_json(capsys, "check", folder)
    assert (check["runtime"], len(check["hooks"])) == ("claude-code", 1)
    _, trace = as_json(capsys, "fire", folder, "--bash", "ls", "--no-sandbox")
    assert trace["verdict"] == "block"
    assert as_json(capsys, "test", folder / "suite.yaml", "--no-sandbox")[0] == 0


def test_a_project_whose_only_hooks_are_a_skills(project):
    with Workbench.load(
        project({".claude/skills/careful/SKILL.md": SKILL}), sandbox=False
    ) as bench:
        [run] = bench.fire("ls").hooks
    assert "skill careful" in run.reason


def test_a_runtimes_own_folder_stands_for_its_project(project):
    folder = project({".claude/settings.json": GUARD})
    with Workbench.load(folder / ".claude") as bench:
        assert (bench.project, len(bench.hooks)) == (folder, 1)


def test_a_subfolder_has_the_runtime_of_its_repository(project):
    folder = project({".git/HEAD": "", ".codex/hooks.json": GUARD, "src/app.py": ""})
    with Workbench.load(folder / "src") as bench:
        assert bench.runtime == "codex"


@pytest.fixture
def own_setup(project, monkeypatch):
    """A user with a hook of their own, on a machine with a managed one."""
    monkeypatch.setenv("HOME", str(project({".claude/settings.json": GUARD}, "home")))
    managed = str(project({"managed-settings.json": GUARD}, "managed"))
    folders = {"linux": managed, "darwin": managed}
    monkeypatch.setattr(type(runtimes.get("claude-code")), "managed_folders", folders)
    return project({".claude/settings.json": {}})


def test_as_me_reads_the_home_and_the_managed_folder(own_setup, capsys):
    with Workbench.load(own_setup, as_me=True) as bench:
        assert [hook.layer for hook in bench.hooks] == ["user", "managed"]
        assert bench.check().findings == []
    _, trace = as_json(capsys, "fire", own_setup, "--bash", "ls", "--no-sandbox", "--as-me")
    assert trace["verdict"] == "block"


def test_settings_that_were_not_read_are_named(own_setup):
    with Workbench.load(own_setup, sandbox=False) as bench:
        for result in (bench.check(), bench.fire("ls")):
            [note] = result.findings
            assert note.code == "not-read"
            assert "~/.claude/settings.json and 1 more" in note.message
            assert "--as-me" in str(result)
    with Workbench() as scratch:
        assert scratch.check().findings == []


def test_as_me_follows_a_moved_config_folder(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project({"settings.json": GUARD}, "config")))
    with Workbench.load(project({".claude/settings.json": {}}), as_me=True) as bench:
        assert [hook.layer for hook in bench.hooks] == ["user"]


def test_each_platform_has_its_managed_folder():
    assert runtimes.get("claude-code").managed_folders == {
        "linux": "/etc/claude-code",
        "darwin": "/Library/Application Support/ClaudeCode",
    }
    assert runtimes.get("copilot-cli").managed_folders["linux"] == "/etc/github-copilot"
    assert runtimes.get("strands").managed_folders == {}


@pytest.mark.needs("bwrap")
def test_an_exposed_path_can_be_read_in_the_sandbox(project):
    policy = project({"denied.txt": "ls\n"}, "policy") / "denied.txt"
    hook = {"type": "command", "command": f"cat {policy} >&2 || exit 1; exit 2"}
    folder = project({".claude/settings.json": {"hooks": {"PreToolUse": [{"hooks": [hook]}]}}})
    with Workbench.load(folder) as bench:
        assert bench.fire("ls").hooks[0].fate == "held by the sandbox"
    with Workbench.load(folder, expose=[policy]) as bench:
        assert bench.fire("ls").verdict == "block"
    with pytest.raises(WorkbenchError, match="does not exist"):
        Workbench.load(folder, expose="/no/such/path")


def test_env_gives_hooks_a_variable(project, capsys):
    hook = {"type": "command", "command": 'exit "$CODE"'}
    folder = project({".claude/settings.json": {"hooks": {"PreToolUse": [{"hooks": [hook]}]}}})
    _, trace = as_json(capsys, "fire", folder, "--bash", "ls", "--no-sandbox", "--env", "CODE=2")
    assert trace["verdict"] == "block"
    assert main(["fire", str(folder), "--bash", "ls", "--env", "CODE"]) == 2


@pytest.mark.parametrize(
    ("runtime", "manifest", "hooks"),
    [
        ("codex", ".codex-plugin/plugin.json", GUARD),
        ("gemini-cli", "gemini-extension.json", {"hooks": {"BeforeTool": [{"hooks": [BLOCK]}]}}),
        ("copilot-cli", ".plugin/plugin.json", {"version": 1, "hooks": {"preToolUse": [BLOCK]}}),
    ],
)
def test_other_runtimes_plugins(runtime, manifest, hooks, project):
    folder = project({manifest: {"name": "guard", "version": "1.0.0"}, "hooks/hooks.json": hooks})
    with Workbench.load(folder, sandbox=False) as bench:
        assert (bench.runtime, bench.fire("ls").verdict) == (runtime, "block")


def test_port_tells_the_original_from_its_own_copy(project):
    folder = str(project({".claude/settings.json": GUARD}))
    port = ["port", folder, "--to", "codex", "--out", folder]
    assert main(port) == 0
    assert main([*port, "--check"]) == 0


@pytest.mark.parametrize(
    "files",
    [
        {
            ".github/hooks/log.json": {
                "version": 1,
                "hooks": {"preToolUse": [{"bash": "echo x > log"}]},
            }
        },
        {
            ".claude-plugin/plugin.json": {"name": "logger"},
            "hooks/hooks.json": {
                "hooks": {
                    "PreToolUse": [
                        {
                            "hooks": [
                                {"type": "command", "command": 'echo x > "$CLAUDE_PLUGIN_ROOT/log"'}
                            ]
                        }
                    ]
                }
            },
        },
    ],
    ids=["Copilot CLI", "a plugin"],
)
def test_hooks_in_a_copy_never_write_to_the_real_project(files, project):
    folder = project(files)
    with Workbench.load(folder, sandbox="copy") as bench:
        assert [change.path for change in bench.fire("ls").changes] == ["log"]
    assert not (folder / "log").exists()
