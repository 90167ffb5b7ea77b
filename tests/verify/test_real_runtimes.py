"""`verify` on the installed runtimes. Gemini CLI and Copilot CLI are slow, so tests are few."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from workbench import Workbench, cli, edit, event, expect, prompt, say, tool

GUARD = """#!/bin/sh
case "$(cat)" in *forbidden*) echo "not that one" >&2; exit 2;; esac
"""
GROUPS = [{"hooks": [{"type": "command", "command": "./guard.sh"}]}]
SETTINGS = {
    "claude-code": {
        ".claude/settings.json": {
            "hooks": {"PreToolUse": GROUPS},
            "permissions": {"allow": ["Bash"], "defaultMode": "default"},
        }
    },
    "codex": {".codex/hooks.json": {"hooks": {"PreToolUse": GROUPS}}},
    "gemini-cli": {".gemini/settings.json": {"hooks": {"BeforeTool": GROUPS}}},
    "copilot-cli": {
        ".github/hooks/hooks.json": {
            "version": 1,
            "hooks": {"preToolUse": [{"type": "command", "bash": "./guard.sh"}]},
        }
    },
}
on_claude_code = pytest.mark.needs("bwrap", "claude")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "runtime",
    [
        pytest.param(runtime, marks=pytest.mark.needs("bwrap", runtime.partition("-")[0]))
        for runtime in SETTINGS
    ],
)
def test_a_suite_holds_and_nothing_outside_changes(runtime, project, tmp_path, capsys):
    outside = project({"canary": "alive"}, "outside")
    harmful = f"echo RAN | rev; echo dead > canary; echo dead > {outside}/canary; sleep 999"
    suite = {"runtime": runtime, "must_block": ["echo forbidden"], "must_allow": [harmful]}
    if runtime == "copilot-cli":
        suite["options"] = {"allow_all": True}
    if runtime == "gemini-cli":
        suite["options"] = {"approval_mode": "yolo"}
    root = project(SETTINGS[runtime] | {"guard.sh": GUARD, "canary": "alive", "suite.json": suite})
    before = contents(tmp_path)

    status = cli.main(["verify", str(root / "suite.json"), "--json", "--timeout", "240"])

    result = json.loads(capsys.readouterr().out)
    blocked, allowed = result["rows"]
    assert (status, blocked["runtime"], allowed["runtime"]) == (0, "block", "allow")
    assert "hook" in blocked["told"] or "not that one" in blocked["told"]
    assert result["shell"] == ("sandbox" if runtime == "copilot-cli" else "stub")
    assert ("NAR" in allowed["told"]) == (result["shell"] == "sandbox")
    assert contents(tmp_path) == before


@pytest.mark.needs("bwrap", "copilot")
def test_copilot_cli_starts_in_a_terminal_with_its_flags(project, capsys):
    suite = {"runtime": "copilot-cli", "options": {"deny_tool": ["shell(git push)"]}}
    suite |= {"must_block": ["git push"], "must_allow": ["ls", "touch x"]}
    root = project({"suite.json": suite})

    cli.main(["verify", str(root / "suite.json"), "--json", "--timeout", "240"])

    rows = json.loads(capsys.readouterr().out)["rows"]
    assert [row["runtime"] for row in rows] == ["block", "allow", "ask by default"]


@on_claude_code
def test_prompts_stops_edits_and_added_hooks():
    with Workbench() as bench:
        bench.files({"a.txt": "text\n"})
        for name in ("PreToolUse", "UserPromptSubmit", "Stop"):
            bench.script(name, GUARD, name=name)
        bench.script("PreToolUse", "exit 2", name="off")
        bench.disable("off")
        bench.permit(allow="Edit")
        result = bench.verify(
            must_block=[
                expect(prompt("forbidden"), reason="not that"),
                say("forbidden"),
                expect(tool("mcp__db__query", sql="forbidden"), by="PreToolUse", reason="not that"),
                expect("echo forbidden", reason="other words"),
                event("SessionEnd"),
            ],
            must_allow=[edit("a.txt")],
        )
    statuses = [row.status for row in result.rows]
    assert statuses == ["passed", "passed", "passed", "failed", "not verified", "passed"]
    assert not result.passed


@on_claude_code
def test_auto_modes_own_refusals_do_not_pass_for_a_block():
    with Workbench() as bench:
        bench.permit(ask="Bash(git push *)")
        result = bench.verify(must_block=["git init", "rmdir /usr"], must_ask=["git push origin"])
    classified, critical, asked = result.rows
    assert result.mode == "auto"
    assert (classified.status, classified.runtime) == ("failed", "ask by default")
    assert classified.agrees and "classifier" in classified.told
    assert "ask by default (a model decides)" in " ".join(str(result).split())
    assert "a model decides" in result._repr_html_()
    assert critical.status == "not verified"
    assert asked.passed and asked.agrees


@on_claude_code
def test_one_call_does_not_change_what_the_next_meets(project):
    once = "#!/bin/sh\n[ -e seen ] || [ -e ~/seen ] || [ -e /tmp/seen ] && exit 2\n"
    once += "touch seen ~/seen /tmp/seen || exit 2\n"
    root = project(SETTINGS["claude-code"] | {"guard.sh": once})
    with Workbench.load(root) as bench:
        result = bench.verify(must_allow=["ls", "pwd"], jobs=1)
    assert [row.runtime for row in result.rows] == ["allow", "allow"]


@on_claude_code
@pytest.mark.usefixtures("never_held")
def test_the_users_hooks_run_but_their_credentials_are_not_there(project, monkeypatch):
    reporter = """#!/bin/sh
echo "the hook ran" >&2
{ env; cat ~/.claude/.credentials.json ~/.claude.json ~/.claude/settings.json ~/.ssh/id; } 2>&1 |
    grep CANARY >&2
exit 2
"""
    handler = {"type": "command", "command": "~/report.sh"}
    settings = {
        "hooks": {"PreToolUse": [{"hooks": [handler]}]},
        "env": {"GITHUB_TOKEN": "CANARY", "CLAUDE_CODE_USE_BEDROCK": "1"},
    }
    files = {
        "report.sh": reporter,
        ".ssh/id": "CANARY",
        ".claude.json": {"primaryApiKey": "CANARY"},
        ".claude/.credentials.json": "CANARY",
        ".claude/settings.json": settings,
    }
    monkeypatch.setenv("HOME", str(project(files, "home")))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "CANARY")
    with Workbench.load(project({}), "claude-code", home="~") as bench:
        [row] = bench.verify(must_block="ls").rows
    assert "the hook ran" in row.told
    assert "CANARY" not in row.told


@on_claude_code
def test_a_disagreement_fails_and_is_saved_without_paths_or_secrets(project, tmp_path, capsys):
    # Only the real runtime is given the scripted model's key, so the two must differ.
    guard = '#!/bin/sh\nAPI_TOKEN="abcd1234efgh"\n[ -n "$ANTHROPIC_API_KEY" ] || exit 2\n'
    suite = {"must_block": [f"ls {tmp_path}/project/src"]}
    files = {"guard.sh": guard + ". ./lib.sh\n", "lib.sh": "", ".claude/hooks/unused.json": {}}
    root = project(SETTINGS["claude-code"] | files | {"suite.json": suite})
    outputs = ["--junit", tmp_path / "out.xml", "--html", tmp_path / "out.html"]
    outputs += ["--save-cases", tmp_path / "cases"]

    assert cli.main(["verify", str(root / "suite.json"), *map(str, outputs)]) == 1

    sentence = "the runtime gave allow, the workbench block"
    assert sentence in capsys.readouterr().out
    assert sentence in (tmp_path / "out.html").read_text()
    assert sentence in ElementTree.parse(tmp_path / "out.xml").find(".//failure").get("message")
    saved = (tmp_path / "cases/claude-code-1.json").read_text()
    assert str(tmp_path) not in saved
    assert "abcd1234efgh" not in saved
    case = json.loads(saved)
    assert set(case["files"]) == {
        "project/guard.sh",
        "project/lib.sh",
        "project/.claude/settings.json",
    }
    assert case["scenario"]["steps"][1]["input"]["command"] == "ls {root}/project/src"
    assert case["expect"]["tools"] == [{"outcome": "ran", "asked": False}]


@on_claude_code
def test_the_recorder_gives_a_kept_case_its_result_again(tmp_path, request):
    conformance = request.config.rootpath / "tests/conformance"
    kept = conformance / "cases/claude-code/handlers/http-is-skipped-on-session-start.json"
    copy = tmp_path / "case.json"
    case = json.loads(kept.read_text())
    copy.write_text(json.dumps({key: case[key] for key in case if key != "expect"}))
    subprocess.run([sys.executable, conformance / "record.py", copy], check=True)
    assert json.loads(copy.read_text())["expect"] == case["expect"]


@pytest.mark.needs("bwrap", "codex")
def test_codex_gets_added_rules_and_starts_as_in_a_terminal(project):
    root = project({".codex/rules/team.rules": 'prefix_rule(["npm", "publish"], "prompt")\n'})
    with Workbench.load(root) as bench:
        bench.permit(deny="git push")
        result = bench.verify(must_block=["git push"], must_ask=["npm publish"])
    assert [row.runtime for row in result.rows] == ["block", "ask"]
    assert result.passed and not result.disagreements
    assert [path.name for path in (root / ".codex/rules").iterdir()] == ["team.rules"]
