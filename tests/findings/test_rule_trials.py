"""`check` tries each permission rule on calls of its own."""

import json
import random
from itertools import product

import pytest

from workbench import Workbench

RUNTIMES = {
    "claude-code": "Bash({} *)",
    "codex": "{}",
    "gemini-cli": "run_shell_command({})",
    "copilot-cli": "shell({}:*)",
}


def findings(runtime="claude-code", files=None, mode="default", **rules):
    with Workbench(runtime) as bench:
        bench.files(files or {})
        if runtime == "claude-code":
            bench.options["permission_mode"] = mode
        if runtime == "copilot-cli":
            bench.options.update({f"{behavior}_tool": each for behavior, each in rules.items()})
        elif rules:
            bench.permit(**rules)
        return [each for each in bench.check().findings if each.code != "rule-misses-commands"]


def codes(*args, **rules):
    return [finding.code for finding in findings(*args, **rules)]


def policy(*rules):
    """Gemini CLI's rules for the shell, each as a decision, a priority and a prefix."""
    text = "".join(
        f'[[rule]]\ntoolName = "run_shell_command"\ndecision = "{decision}"\n'
        f'priority = {priority}\ncommandPrefix = "{prefix}"\n'
        for decision, priority, prefix in rules
    )
    settings = json.dumps({"policyPaths": [".gemini/policies", "~/.gemini/policies"]})
    return {".gemini/settings.json": settings, ".gemini/policies/team.toml": text}


@pytest.mark.parametrize(("runtime", "form"), RUNTIMES.items())
def test_every_runtime_reports_shadowed_doubled_and_broad_rules(runtime, form):
    wide, narrow = form.format("gh"), form.format("gh pr")
    assert codes(runtime, deny=[wide], allow=[narrow]) == ["rule-overruled"]
    assert codes(runtime, deny=[wide, narrow]) == ["rule-doubled"]
    assert codes(runtime, allow=[form.format("python3")]) == ["rule-allows-any-code"]
    assert codes(runtime, deny=[narrow], allow=[wide]) == []


def test_narrow_allow_rules_under_a_broad_deny():
    deny = ["Bash(gcloud:*)", "Bash(helm:*)"]
    found = findings(deny=deny, allow=["Bash(gcloud * list*)", "Bash(helm status:*)"])
    assert [each.code for each in found] == ["rule-overruled"] * 2
    for finding, winner in zip(found, deny, strict=True):
        assert "Deny beats" in finding.message and winner in finding.fix


@pytest.mark.parametrize(
    ("rule", "fix"),
    [
        ("Read(/etc/shadow)", "Read(//etc/shadow)"),
        ("Read($HOME/.ssh/**)", "Read(~/.ssh/**)"),
        ("Edit(*.{pem,key})", "Edit(./*.pem) and Edit(./*.key)"),
        ("bash(curl *)", "Bash(curl *)"),
        ("Bash(git * reset:*)", "Bash(git * reset *)"),
        ("Bash(git:* --force)", "Bash(git * --force)"),
        ("Bash(git (push|reset):*)", "Bash(git push *) and Bash(git reset *)"),
    ],
)
def test_a_rule_that_misses_its_own_calls_and_its_fix(rule, fix):
    [finding] = findings(deny=rule)
    assert (finding.code, finding.severity, finding.fix) == ("rule-never-matches", "warning", fix)
    assert codes(deny=fix.split(" and ")) == []


@pytest.mark.parametrize(
    "rules",
    [
        {"deny": ["Bash(rm -rf /*:*)", "Bash(curl * | sh)", "Bash(run_in_background:true)"]},
        {"deny": ["Read(.env)", "Edit(.env)", "Edit(/var/cache/**)", "Read(/private/**)"]},
        {"deny": "Read(./secrets/*.key)", "allow": "Read(./secrets/**)"},
        {"deny": "Edit(src/a/**)", "allow": "Edit(src/**)"},
        {"deny": "Edit", "allow": "Edit(src/**)"},
        {"deny": "Bash(git * --force)", "allow": "Bash(git push *)"},
        {"deny": "Bash(cargo publish)", "allow": "Bash(cargo publish *)"},
        {"deny": "Bash(npm *)", "allow": "Bash"},
        {"deny": "Agent(general-purpose)", "allow": "Agent"},
        {"deny": ["Read(keys/*)", "Read(!keys/a.pub)"], "allow": "Read(keys/*)"},
        {"deny": "WebFetch(domain:a.example)", "allow": "WebFetch(domain:*.example)"},
        {"deny": "mcp__db__drop", "allow": "mcp__db"},
        {"allow": ["Bash(sed *)", "Bash(cd *)", "Bash(for:*)", "Bash(git commit -m ' *)"]},
        {"allow": ["Bash(python3 -m pytest *)", "Bash(node tools/*)", "Bash(uv run ruff *)"]},
        {"allow": ["Bash(git add *)", "Bash(git add . && git commit)"]},
        {"allow": ["Bash", "Bash(cargo test *)"]},  # auto mode sets the first aside
    ],
)
def test_rules_that_each_have_their_use(rules):
    assert codes(**rules) == []


def test_of_two_equal_rules_only_the_later_is_doubled():
    [finding] = findings(allow=["Bash(cargo test:*)", "Bash(cargo test *)"])
    assert finding.message.startswith("The allow rule `Bash(cargo test *)` adds nothing")


def test_a_teams_rule_is_not_doubled_by_a_personal_one():
    def settings(rule):
        return json.dumps({"permissions": {"allow": [rule]}})

    team, own = ".claude/settings.json", ".claude/settings.local.json"
    wide, narrow = settings("Bash(cargo *)"), settings("Bash(cargo test)")
    assert codes(files={team: narrow, own: wide}) == []
    assert codes(files={team: wide, own: narrow}) == ["rule-doubled"]


def test_an_allow_rule_for_a_protected_path():
    [finding] = findings(allow="Edit(.claude/skills/**)")
    assert finding.code == "rule-overruled" and "protected path" in finding.message


def test_a_deny_rule_under_an_allow_rule_of_higher_priority_is_a_warning():
    [finding] = findings("gemini-cli", policy(("allow", 200, "gh"), ("deny", 100, "gh repo")))
    assert (finding.code, finding.severity) == ("rule-overruled", "warning")


def test_an_exception_to_an_exception_is_not_doubled():
    rules = policy(("allow", 1, "gh"), ("deny", 2, "gh pr view 1"), ("allow", 3, "gh pr"))
    assert codes("gemini-cli", rules) == ["rule-overruled"]


@pytest.mark.parametrize(
    "pattern", ["python3.12:*", ".venv/bin/python *", "uv run *", "uv run python *", "* --help"]
)
def test_rules_that_allow_any_code(pattern):
    assert codes(allow=f"Bash({pattern})") == ["rule-allows-any-code"]


def test_any_code_outside_codexs_sandbox_is_a_warning():
    [finding] = findings("codex", allow="bash -lc")
    assert finding.severity == "warning" and "outside the sandbox" in finding.message


def test_only_auto_mode_sets_rules_aside():
    assert codes(mode="auto", allow=["Bash(npm run *)", "Bash(cargo *)"]) == ["rule-set-aside"]
    assert codes(allow="Bash(npm run *)") == []


def test_a_pile_of_exact_rules():
    [finding] = findings(allow=[f"Bash(node tools/{name}.mjs)" for name in "abcde"])
    assert finding.code == "exact-rules-pile-up" and finding.fix.endswith("\nBash(node tools/*)")


@pytest.mark.parametrize("seed", range(12))
def test_removing_the_rules_that_add_nothing_changes_no_verdict(seed):
    choose = random.Random(seed)
    pieces = [["gh", "g*", "*"], ["", " pr", " p*", " *"], ["", " view", " *", ":*"]]
    listed = {
        behavior: [f"Bash({''.join(map(choose.choice, pieces))})" for _ in range(count)]
        for behavior, count in (("deny", 1), ("ask", 2), ("allow", 5))
    }
    listed["allow"] += ["Bash(gh pr *)", "Bash(gh pr view)"]  # so that one at least adds nothing
    commands = ["".join(words) for words in product(["gh", "go"], ["", " pr", " x"], ["", " view"])]

    def verdicts(rules, lines_to_drop=()):
        lines = json.dumps({"permissions": rules}, indent=1).splitlines()
        for line in lines_to_drop:
            lines[line - 1] = lines[line - 1].replace("Bash(", "Unused(")
        with Workbench("claude-code") as bench:
            bench.options["permission_mode"] = "default"
            bench.files({".claude/settings.json": "\n".join(lines)})
            return [bench.fire(command).verdict for command in commands], bench.check().findings

    before, found = verdicts(listed)
    idle = [each.where.line for each in found if each.code in ("rule-doubled", "rule-overruled")]
    assert idle and verdicts(listed, idle)[0] == before


def test_odd_rules_are_tried_without_a_crash():
    patterns = [
        "/",
        "~/",
        "//",
        " *",
        "*:*",
        "\\",
        "a\0b",
        "[",
        "{,}",
        "(|)",
        "domain:",
        "'",
        "!",
        "**",
    ]
    rules = [f"{tool}({each})" for tool in ("Bash", "Read", "WebFetch") for each in patterns]
    text = json.dumps(
        {"permissions": {"allow": [*rules, "mcp__", "*"], "deny": [*rules, "mcp__*"]}}
    )
    assert "rule-never-matches" in codes(files={".claude/settings.json": text})
