"""What a trace says of the rules: which won, which lost, and where the nearest stopped matching."""

import subprocess
import sys

import pytest

from workbench import Workbench, bash, read, tool, write


def fire(step, runtime="claude-code", **rules):
    with Workbench(runtime) as bench:
        if runtime == "copilot-cli":
            bench.options.update({f"{behavior}_tool": each for behavior, each in rules.items()})
        else:
            bench.permit(**rules)
        return bench.fire(step)


def fates(trace):
    return [(each.rule.text, each.fate) for each in trace.rule_fates]


def fetch(url):
    return tool("WebFetch", url=url, prompt="Summarise it")


@pytest.mark.parametrize(
    ("behavior", "rule", "step", "words"),
    [
        ("allow", "Bash(make lint)", "make lint -j4", "exact: with no wildcard"),
        ("allow", "Bash(make lint *)", "FOO=1 make lint", "`FOO=1` comes before"),
        ("allow", "Bash(npm run test:*)", "npm run test:unit", "A space must follow `test`"),
        ("allow", "Bash(cd * && make *)", "cd app && make all", "it spans several"),
        ("allow", "Bash(pytest *)", ".venv/bin/pytest -q", "`.venv/bin/` comes before"),
        ("deny", "Bash(git push *)", "git -C app push", "After `git` it wants `push`"),
        ("deny", "Bash(git push *)", "bash -c 'git push'", "`bash -c '` comes before"),
        ("deny", "Bash(rm -rf *)", "rm -fr build", "the command has `-fr build`"),
        ("ask", "Bash(git push *)", "git -C app push", "After `git`"),
        ("deny", "Read(/srv/keys/**)", read("/srv/keys/a"), "starts from the project"),
        ("allow", "Edit(docs/**)", write("/srv/docs/a.md"), "stands for `./docs/**`"),
        ("deny", "Read(.env)", read(".env.local"), "the file's is `.env.local`"),
        ("deny", "Read(.env)", "perl -pe 1 .env", "does not apply it to this command"),
        ("deny", "Edit(.env)", read(".env"), "changing this file, but not reading it"),
        ("deny", "Write(notes.txt)", write("notes.txt"), "only in Read and Edit rules"),
        ("allow", "WebFetch(domain:a.example)", fetch("https://b.a.example/"), "is another"),
        ("deny", "mcp__db__drop", tool("mcp__plugin_x_db__drop"), "names the tool"),
    ],
)
def test_a_near_miss_says_where_it_stopped_matching(behavior, rule, step, words):
    [missed] = fire(step, **{behavior: rule}).rule_fates
    assert missed.fate == "missed" and words in missed.reason


@pytest.mark.parametrize("step", ["git status", "ls src", read("src/app.py")])
def test_rules_about_other_calls_are_left_out(step):
    rules = {"deny": ["Bash(git push *)", "Read(.env)", "Read(~/**)"], "allow": "Bash(git add *)"}
    assert fire(step, **rules).rule_fates == []


@pytest.mark.parametrize(
    ("runtime", "wide", "narrow"),
    [
        ("claude-code", "Bash(helm:*)", "Bash(helm status:*)"),
        ("codex", "helm", "helm status"),
        ("gemini-cli", "run_shell_command(helm)", "run_shell_command(helm status)"),
        ("copilot-cli", "shell(helm:*)", "shell(helm)"),
    ],
)
def test_every_runtime_shows_the_winner_the_beaten_and_the_missed(runtime, wide, narrow):
    trace = fire("helm status app", runtime, deny=[wide], allow=[narrow])
    assert fates(trace) == [(wide, "decided"), (narrow, "outvoted")]
    assert wide in trace.rule_fates[1].reason
    assert fates(fire("ssh host helm uninstall app", runtime, deny=[wide])) == [(wide, "missed")]


def test_an_allow_rule_for_one_part_of_a_line():
    trace = fire("make lint && cargo build", allow=["Bash(make *)", "Bash(cargo test *)"])
    assert fates(trace) == [("Bash(make *)", "matched a part"), ("Bash(cargo test *)", "missed")]
    assert all("`cargo build`" in each.reason for each in trace.rule_fates)


def test_a_rule_that_auto_mode_sets_aside():
    assert fates(fire("node a.js", allow="Bash(node *)")) == [("Bash(node *)", "set aside")]


def test_an_allow_rule_that_could_not_have_won_is_no_near_miss():
    trace = fire("git push", deny="Bash(git push *)", allow="Bash(git add *)")
    assert fates(trace) == [("Bash(git push *)", "decided")]


def test_a_relative_pattern_starts_where_the_agent_is():
    step = write("../docs/a.md").replace(cwd="app")
    with Workbench("claude-code") as bench:
        bench.options["permission_mode"] = "default"
        bench.permit(allow="Edit(docs/**)")
        [missed] = bench.fire(step).rule_fates
    assert "starts from `./app`" in missed.reason


def test_saved_exact_commands_are_named_with_one_rule_for_all():
    saved = [f"Bash(node tools/{name}.mjs)" for name in ("seed", "report", "clean", "sync", "dump")]
    trace = fire("node tools/import.mjs", allow=saved)
    assert [each.fate for each in trace.rule_fates] == ["missed"] * 3
    assert trace.to_dict()["rule_fates"][-1]["offer"] == "Bash(node tools/*)"
    assert "It is exact" in str(trace) and "It is exact" in trace._repr_html_()
    assert fire("node tools/import.mjs", allow="Bash(node tools/*)").verdict == "allow"


@pytest.mark.parametrize(
    ("saved", "command"),
    [
        ("node a.js", "node b.js"),
        ("git push origin a", "git push origin b"),
        ("uv run python a.py", "uv run python b.py"),
    ],
)
def test_no_rule_is_offered_that_runs_any_code_or_publishes(saved, command):
    [missed] = fire(command, allow=f"Bash({saved})").rule_fates
    assert missed.offer == ""


@pytest.mark.parametrize("line", ["", "'", "a\0b .env", "echo " + "x" * 20_000, "*[(", "/ && /"])
def test_odd_lines_have_fates_too(line):
    trace = fire(bash(line), deny=["Read(**/.env)", "Bash(*x*y)"], allow=["Bash(*)x", "Bash( *)"])
    assert all(each.reason or each.matched for each in trace.rule_fates)


def test_a_fire_works_out_no_fate_and_tries_no_rule():
    bench = "from workbench import Workbench; b = Workbench('claude-code'); b.permit(deny='Edit')"
    probe = f"import sys; {bench}; b.fire('ls'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True)
    assert "workbench.engine.rules" not in loaded


def test_a_rule_that_would_match_but_is_not_loaded():
    rule = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 9\n'
    policy = f'{rule}commandPrefix = "helm"\n{rule}commandRegex = "helm(?! status)"\n'
    with Workbench("gemini-cli") as bench:
        bench.files({".gemini/policies/team.toml": policy})
        assert fates(bench.fire("helm uninstall a")) == [("run_shell_command(helm)", "not loaded")]


def test_a_call_under_the_name_that_codexs_model_uses():
    trace = fire(tool("exec_command", cmd="git push > log"), "codex", deny="git push")
    assert fates(trace) == [("git push", "missed")]
