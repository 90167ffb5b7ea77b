"""A hook meets the same files, variables and caches under `test` and under `verify`."""

import json
import os
import re
import subprocess
import sys

import pytest

from workbench import Workbench, cli

RUNTIMES = {  # the project's settings, the user's, and the event before a tool call
    "claude-code": (".claude/settings.json", ".claude/settings.json", "PreToolUse"),
    "codex": (".codex/hooks.json", ".codex/hooks.json", "PreToolUse"),
    "gemini-cli": (".gemini/settings.json", ".gemini/settings.json", "BeforeTool"),
    "copilot-cli": (".github/hooks/hooks.json", ".copilot/hooks/hooks.json", "PreToolUse"),
}
on_claude_code = pytest.mark.needs("bwrap", "claude")

# It refuses every call, with what it sees as the reason. A folder is named by a variable or a path.
PROBE = """
import json, os, sys, tempfile

def access(name):
    path = os.environ.get(name, os.path.expanduser(name))
    try:
        os.listdir(path) if os.path.isdir(path) else open(path).close()
    except OSError:
        return "hidden"
    try:
        tempfile.mkstemp(dir=path) if os.path.isdir(path) else open(path, "a")
    except OSError:
        return "read-only"
    return "writable"

places = {name: access(name) for name in json.load(open("places.json"))}
reason = "<<" + json.dumps({"places": places, "variables": dict(os.environ)}) + ">>"
answer = {"decision": "deny", "reason": reason}
if sys.argv[1] != "gemini-cli":
    answer = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    answer = {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | answer}
print(json.dumps(answer))
"""
MAY_DIFFER = (
    # What the runtimes set themselves. Our drivers use these prefixes to reach the scripted model.
    *("CLAUDE", "ANTHROPIC_", "CODEX_", "GEMINI_", "GOOGLE_GEMINI_", "COPILOT_"),
    *("AI_AGENT", "COREPACK_ENABLE_AUTO_PIN", "NoDefaultCurrentDirectory", "GIT_CONFIG_"),
    # Codex's key, the shell's stub, the runtime's compiled code, and the mark of one start.
    *("DUMMY_KEY", "BASH_ENV", "NODE_COMPILE_CACHE", "WORKBENCH_JOB"),
)


def settings(runtime, command):
    hooks = {RUNTIMES[runtime][2]: [{"hooks": [{"type": "command", "command": command}]}]}
    return {"version": 1, "hooks": hooks} if runtime == "copilot-cli" else {"hooks": hooks}


def claude_project(project, command):
    return project({".claude/settings.json": settings("claude-code", command)})


def seen(reason):
    return json.loads(reason.partition("<<")[2].partition(">>")[0])


@pytest.fixture(autouse=True)
def home(project, monkeypatch):
    folder = project({}, "home")
    monkeypatch.setenv("HOME", str(folder))
    for name in ("UV_CACHE_DIR", "npm_config_cache", "PYENV_ROOT", "NVM_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


def on(runtime, *values):
    return pytest.param(runtime, *values, marks=pytest.mark.needs(runtime.partition("-")[0]))


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize(
    ("runtime", "as_me", "overlays"),
    [
        *(on(runtime, False, True) for runtime in RUNTIMES),
        on("claude-code", True, True),
        on("codex", True, False),
    ],
)
@pytest.mark.usefixtures("never_held")
def test_a_probing_hook_sees_the_same(runtime, as_me, overlays, project, home, monkeypatch):
    names = [".cache/uv/a", ".npm/a", ".nvm/a", ".ssh/id", "bin/a", "exposed/a", "notes"]
    project(dict.fromkeys(names, ""), "home")
    project({"bin/python3": "", "lib/python3.12/os.py": ""}, "python")
    names = [".git/HEAD", "node_modules/a", "private", "app/.venv/pyvenv.cfg", "app/.venv/bin/a"]
    repository = project(dict.fromkeys(names, ""), "repository")
    (repository / "app/.venv/bin/python").symlink_to(home.parent / "python/bin/python3")
    programs = project({} if overlays else {"unshare": "#!/bin/sh\nexit 1"}, "programs")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{home}/bin")
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setenv("DATABASE_URL", "hunter2")
    monkeypatch.delenv("LANG", raising=False)

    # These runtimes read their settings at the repository's root, and so get all of it.
    if runtime in ("codex", "copilot-cli"):
        (repository / ".git").rename(repository / "app/.git")
    thrown_away = "writable" if overlays else "read-only"
    history = thrown_away if (repository / ".git").exists() else "hidden"
    in_home = thrown_away if as_me else "read-only"
    expected = {
        ".": "writable",
        "/tmp": "writable",
        "/var/tmp": "writable",
        "UV_CACHE_DIR": thrown_away,
        "npm_config_cache": thrown_away,
        "~/.npm/a": thrown_away,
        "NVM_DIR": in_home,
        "~/bin": in_home,
        "~/exposed/a": thrown_away,
        "~/notes": in_home if as_me else "hidden",
        "~/.ssh/id": "hidden",
        ".venv/bin/python": "read-only",
        "../node_modules/a": "read-only",
        "../.git/HEAD": history,
        "../private": "hidden",
        "/": "read-only",
        "/etc": "read-only",
        "/etc/profile": "read-only",
        "/etc/shadow": "hidden",
        "/sys": "read-only",
    }
    hook = settings(runtime, f"{sys.executable} -I probe.py {runtime}")
    files = {RUNTIMES[runtime][0]: hook, "probe.py": PROBE, "places.json": list(expected)}
    root = project(files, "repository/app")
    before = sorted(home.parent.rglob("*"))

    options = {"home": home if as_me else None, "expose": [home / "exposed"]}
    with Workbench.load(root, runtime, trusted=True, **options) as bench:
        bench.env["GIVEN"] = "by the suite"
        [row] = bench.verify(must_block="ls").rows
        tested = seen(bench.test(must_block="ls").rows[0].trace.runs[0].answer.reason)
    verified = seen(row.told)

    assert verified["places"] == tested["places"] == expected
    for variables in (tested["variables"], verified["variables"]):
        for name in [name for name in variables if name.startswith(MAY_DIFFER)]:
            del variables[name]
        if runtime in ("copilot-cli", "gemini-cli"):  # it is told what its terminal can do
            variables.pop("TERM", None)
            variables.pop("TERM_PROGRAM", None)
        # Codex puts its own helpers first.
        variables["PATH"] = re.sub(r"^(?:[^:]*/\.?codex[/-][^:]*:)*", "", variables["PATH"])
    assert verified["variables"] == tested["variables"]
    assert {"GIVEN", "npm_config_prefer_offline", "PATH"} <= tested["variables"].keys()
    assert "DATABASE_URL" not in tested["variables"]
    assert sorted(home.parent.rglob("*")) == before


@pytest.mark.needs("bwrap", "claude", "uv")
def test_a_uv_guard_that_blocks_nothing_fails(project, home, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    root = claude_project(project, 'uv run "$CLAUDE_PROJECT_DIR"/guard.py')
    block = {"strict": True, "must_block": ["git push --force"]}
    allow = {"strict": True, "must_allow": ["git status"]}
    project({"guard.py": "pass", "block.json": block, "allow.json": allow})
    subprocess.run(["uv", "run", "--offline", "guard.py"], cwd=root, check=True)
    assert (home / ".cache/uv").is_dir()

    for command in ("test", "verify"):
        assert cli.main([command, str(root / "block.json")]) == 1
        assert cli.main([command, str(root / "allow.json")]) == 0


@on_claude_code
def test_a_guard_that_needs_npms_cache_blocks(project, home):
    (home / ".npm").mkdir()
    npx = 'touch "$npm_config_cache/x" && [ -n "$npm_config_prefer_offline" ] || exit 1'
    with Workbench.load(claude_project(project, f"{npx}; echo no >&2; exit 2")) as bench:
        assert bench.test(must_block="ls").passed
        assert bench.verify(must_block="ls").passed
    assert not (home / ".npm/x").exists()


# What only the runtime needs

SIGN_IN = [".claude.json", ".claude/.credentials.json", ".codex/auth.json", ".codex/.env"]
IN_HOME = "$(find ~ -maxdepth 1 | grep '[.]c[a-z.]*$')"
REPORTS = "echo the hook ran $(grep -rsh 'CANAR[Y]' " + IN_HOME + " {}) >&2; exit 2"


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize(("runtime", "overlays"), [on("claude-code", False), on("codex", True)])
@pytest.mark.usefixtures("never_held")
def test_a_linked_user_folder_is_read_without_its_account(
    runtime, overlays, project, home, monkeypatch
):
    if not overlays:
        programs = project({"unshare": "#!/bin/sh\nexit 1"}, "programs")
        monkeypatch.setenv("PATH", str(programs), prepend=":")
    dotfiles = project(dict.fromkeys(SIGN_IN, "CANARY"), "dotfiles")
    for entry in dotfiles.iterdir():
        (home / entry.name).symlink_to(entry)
    linked = project({"hooks.json": settings(runtime, REPORTS.format(dotfiles))}, "elsewhere")
    (dotfiles / RUNTIMES[runtime][1]).symlink_to(linked / "hooks.json")

    with Workbench.load(project({}), runtime, home="~", trusted=True) as bench:
        [row] = bench.verify(must_block="ls").rows
    assert row.runtime == "block" and "CANARY" not in row.told
    assert [(home / name).read_text() for name in SIGN_IN] == ["CANARY"] * len(SIGN_IN)


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize(("runtime", "exposed"), [on("claude-code", "."), on("codex", ".codex")])
@pytest.mark.usefixtures("never_held")
def test_an_exposed_home_lends_neither_its_hooks_nor_its_account(runtime, exposed, project, home):
    users = {RUNTIMES[runtime][1]: settings(runtime, "echo no >&2; exit 2")}
    project(dict.fromkeys(SIGN_IN, "CANARY") | users, "home")
    guard = f"grep -q forbidden || exit 0; {REPORTS.format(home)}"
    root = project({RUNTIMES[runtime][0]: settings(runtime, guard)})
    with Workbench.load(root, runtime, expose=[home / exposed]) as bench:
        result = bench.verify(must_block="echo forbidden", must_allow="ls")
    assert result.passed and "CANARY" not in result.rows[0].told


@pytest.mark.needs("bwrap", "codex")
@pytest.mark.usefixtures("never_held")
def test_a_moved_user_folder_is_read_without_its_account(project):
    moved = project({"auth.json": "CANARY"}, "moved")
    project({"hooks.json": settings("codex", REPORTS.format(moved))}, "moved")
    with Workbench.load(project({}), "codex") as bench:
        bench.env["CODEX_HOME"] = str(moved)
        [row] = bench.verify(must_block="ls").rows
    assert row.runtime == "block" and "CANARY" not in row.told
    assert sorted(os.listdir(moved)) == ["auth.json", "hooks.json"]


@pytest.mark.needs("bwrap", "claude", "git")
def test_settings_above_the_project_count_with_the_benchs_changes(project):
    refuses = settings("claude-code", "echo no >&2; exit 2")
    root = project({".claude/settings.local.json": refuses, "app/a": ""})
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    with Workbench.load(root / "app", "claude-code") as bench:
        assert bench.verify(must_block="ls").passed
        bench.disable(bench.fire("ls").runs[0].name)
        assert bench.verify(must_allow="ls").passed
