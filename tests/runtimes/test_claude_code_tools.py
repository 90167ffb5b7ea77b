"""What users are told about Claude Code's rules for paths and skills, and about a lost stop."""

import json

import pytest

from workbench import Workbench, read, say

TESTS_FAIL = "echo 'cat: a.csv: No such file or directory' >&2; exit 2"


@pytest.fixture
def bench():
    with Workbench("claude-code") as bench:
        bench.options["permission_mode"] = "default"
        yield bench


def test_a_star_rule_is_said_to_end_at_the_project(bench):
    bench.permit(allow="Read(*)")
    trace = bench.fire(read("~/.aws/credentials"))
    assert trace.verdict == "ask" and "`Read(*)` ends" in trace.why and not trace.rules
    bench.permit(allow="Read")
    assert bench.fire(read("~/.aws/credentials")).verdict == "allow"


@pytest.mark.parametrize(
    ("rule", "fix"),
    [("Skill(dep*)", "Skill(dep *)"), ("Bash()", "Bash"), ("mcp__db__drop(*)", "mcp__db__drop")],
)
def test_a_deny_rule_that_is_skipped_is_reported_with_its_fix(bench, rule, fix):
    bench.permit(deny=rule)
    assert [(each.code, each.fix) for each in bench.check().findings] == [
        ("rule-never-matches", fix)
    ]


def test_the_fix_for_a_stop_hook_that_seems_missing_works(bench):
    once = """grep -q '"stop_hook_active":true' && exit 0"""
    bench.add("Stop", f"{once}; {TESTS_FAIL}", name="tests")
    trace = bench.fire(say("Done"))
    assert trace.verdict == "allow"
    (finding,) = [each for each in trace.findings if each.severity == "error"]
    bench.add("Stop", json.loads(dict(finding.edit.fields)["command"]), name="tests")
    assert bench.fire(say("Done")).verdict == "block"
