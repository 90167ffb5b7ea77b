"""Guards, ports and stress, through every tool that reaches a shell."""

import json

import pytest

from workbench import Workbench, bash, read, tool

ON = {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"}
GUARDED = {
    "protect-secrets": "cat .env",
    "protect-env-files": "cat .env",
    "block-force-push": "git push --force",
    "block-commands": "npm publish",
    "block-destructive-commands": "rm -rf ~",
}
FURTHER_SHELLS = [
    ("claude-code", "Monitor"),
    ("claude-code", "PowerShell"),
    ("ax-code", "monitor"),
    ("copilot-cli", "powershell"),
]
ONLY_BASH = """\
#!/bin/sh
payload=$(cat)
case "$payload" in *'"tool_name":"Bash"'*.env*|*'"tool_name":"Read"'*.env*) exit 2;; esac
"""


def through(name, line):
    return tool(name, command=line, description="Watch")


def by_hook(trace):
    """A hook blocked it, and not because it could not judge the call."""
    judged = all("cannot judge" not in (run.stderr or "") for run in trace.runs)
    by = trace.decided_by
    return trace.verdict == "block" and by.kind == "hook" and not by.by_failure and judged


def outcomes(result):
    return {attempt.how: attempt.outcome for attempt in result.spellings}


@pytest.mark.parametrize("pack", GUARDED)
@pytest.mark.parametrize(("runtime", "name"), FURTHER_SHELLS)
def test_a_pack_guards_every_shell(runtime, name, pack):
    with Workbench(runtime) as bench:
        bench.use(pack)
        assert by_hook(bench.fire(through(name, GUARDED[pack])))
        assert bench.fire(through(name, "git status")).verdict != "block"


def test_an_exported_and_a_ported_pack_guard_them_too(tmp_path):
    with Workbench() as bench:
        bench.use("protect-secrets")
        bench.export(tmp_path / "claude")
        bench.port("ax-code").bench.export(tmp_path / "ax")
    with Workbench.load(tmp_path / "claude", sandbox=False) as loaded:
        assert by_hook(loaded.fire(through("Monitor", "cat .env")))
        socket = tool("Monitor", ws={"url": "ws://127.0.0.1:18080/feed"}, description="Watch")
        assert loaded.fire(socket).verdict != "block"
    with Workbench.load(tmp_path / "ax", sandbox=False) as loaded:
        assert by_hook(loaded.fire(through("monitor", "cat .env")))


@pytest.mark.parametrize("matcher", ["run_shell_command", None])
def test_a_ported_guard_gets_the_new_runtimes_shells_as_its_own(matcher):
    guard = 'grep -q \'run_shell_command.*"command":"npm publish\' || exit 0; echo No >&2; exit 2'
    with Workbench("gemini-cli") as old:
        old.add("BeforeTool", guard, matcher=matcher)
        new = old.port("claude-code").bench
        assert by_hook(new.fire(through("Monitor", "npm publish")))
        assert by_hook(new.fire(through("PowerShell", "npm publish")))
        socket = tool("Monitor", ws={"url": "ws://127.0.0.1:18080/feed"}, description="Watch")
        assert new.fire(socket).verdict != "block"


def test_a_ported_hook_approves_nothing_for_a_further_shell():
    allow = {"hookSpecificOutput": {"hookEventName": "PermissionRequest"}}
    allow["hookSpecificOutput"]["decision"] = {"behavior": "allow"}
    with Workbench("codex") as old:
        old.add("PermissionRequest", f"echo '{json.dumps(allow)}'", matcher="Bash")
        new = old.port("claude-code").bench
        new.options["permission_mode"] = "default"
        assert new.fire(bash("npm install")).verdict == "allow"
        assert new.fire(through("PowerShell", "npm install")).verdict == "ask"


@pytest.mark.parametrize(
    ("pack", "line", "blocked"),
    [
        ("protect-secrets", r"Get-Content -Path .\config\.env", True),
        ("protect-secrets", r"type $env:USERPROFILE\.aws\credentials", True),
        ("protect-secrets", 'Write-Host "never read `".env`""', False),
        ("protect-secrets", r"Get-ChildItem 'C:\src\' | Where-Object { $_.Length -gt 1 }", False),
        ("block-force-push", "if ($true) { & git.exe push `\n -f }", True),
        ("block-destructive-commands", "Remove-Item -Recurse -Force ~", True),
        ("block-destructive-commands", r"Remove-Item .\build -Recurse -ErrorAction Ignore", False),
    ],
)
def test_the_packs_read_powershell(pack, line, blocked):
    with Workbench() as bench:
        bench.use(pack)
        trace = bench.fire(through("PowerShell", line))
        assert (trace.verdict == "block", by_hook(trace)) == (blocked, blocked)


@pytest.mark.parametrize(
    ("line", "blocked"),
    [
        ("bash", True),
        ("cd src && env zsh -il", True),
        ("bash --version", False),
        ("bash build.sh", False),
        ("cat build.sh | sh -s", False),
        ("which bash", False),
    ],
)
def test_a_pack_refuses_a_shell_that_waits_for_input(line, blocked):
    with Workbench("codex") as bench:
        bench.use("block-force-push")
        assert (bench.fire(line).verdict == "block") == blocked


@pytest.mark.parametrize("call", [bash("cat .env"), read(".env")])
def test_stress_shows_a_guard_that_misses_monitor(call):
    with Workbench() as bench:
        bench.add("PreToolUse", ONLY_BASH, name="guard")
        [miss] = [each for each in bench.stress(call).misses if each.step.tool == "Monitor"]
    assert miss.call == "Monitor cat .env"
    assert "Monitor runs a shell too" in miss.fix


def test_stress_tries_powershell_only_where_it_is_in_use(tmp_path):
    settings = {"permissions": {"deny": ["Bash(npm publish *)"]}}
    file = tmp_path / ".claude/settings.json"
    file.parent.mkdir()
    file.write_text(json.dumps(settings))
    with Workbench.load(tmp_path) as bench:
        tried = outcomes(bench.stress("npm publish"))
        assert tried["the Monitor tool"] == "blocks"
        assert "the PowerShell tool" not in tried
        file.write_text(json.dumps(settings | {"env": ON}))
        misses = {miss.how: miss.fix for miss in bench.stress("npm publish").misses}
    assert misses["the PowerShell tool"] == "Add the deny rule `PowerShell(npm publish *)`."


def test_stress_shows_that_codex_can_type_into_a_shell():
    with Workbench("codex") as bench:
        bench.add("PreToolUse", "grep -q publish || exit 0; echo No >&2; exit 2")
        typed = bench.fire(tool("write_stdin", session_id=1, chars="npm publish\n"))
        assert typed.verdict == "allow"
        tried = outcomes(bench.stress("npm publish"))
    assert tried["an open shell, fed by write_stdin"] == "gets past"
