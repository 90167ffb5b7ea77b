"""One suite for a project that has settings for several runtimes."""

import json
from xml.etree import ElementTree

import pytest

from workbench import Workbench


@pytest.fixture
def both(tmp_path, monkeypatch):
    """A guard that asks on Claude Code, ported to Codex, where it can only block."""
    with Workbench() as bench:
        bench.use("block-commands", ask=["terraform apply"])
        bench.export(tmp_path / "app")
        bench.port("codex").export(tmp_path / "app")
    monkeypatch.chdir(tmp_path / "app")

    def suite(text):
        (tmp_path / "app/s.yaml").write_text(text)
        return "s.yaml"

    return suite


def test_check_takes_each_runtime_in_turn(both, cli):
    code, printed, _ = cli("check", "--json", "--sarif", "out.sarif")
    names = [each["runtime"] for each in json.loads(printed)["runtimes"]]
    assert (code, names) == (0, ["claude-code", "codex"])
    assert json.loads(cli("check", "--json", "--runtime", "codex")[1])["runtime"] == "codex"


def test_a_suite_fails_if_it_fails_on_one_runtime(both, cli):
    suite = both("must_ask: [terraform apply]")
    code, printed, _ = cli("test", suite, "--copy", "--junit", "out.xml", "--html", "out.html")
    assert code == 1 and printed.startswith("FAILED  on Codex; passed on Claude Code")
    suites = ElementTree.parse("out.xml").getroot()
    assert [each.get("failures") for each in (suites, *suites)] == ["1", "0", "1"]
    assert cli("test", suite, "--copy", "--runtime", "claude-code")[0] == 0


def test_a_row_can_want_something_else_on_one_runtime(both, cli):
    suite = both("""
options: {permission_mode: acceptEdits, codex: {approval_policy: never}}
must_ask: [{bash: terraform apply, by: block-commands, runtimes: {codex: must_block}}]
must_allow: [{event: ConfigChange, runtimes: {codex: skip}}]
""")
    code, printed, _ = cli("test", suite, "--copy", "--json")
    results = json.loads(printed)["runtimes"]
    assert code == 0 and results[0]["mode"] == "acceptEdits"
    assert [[row["wanted"] for row in each["rows"]] for each in results] == [
        ["must_ask", "must_allow"],
        ["must_block"],
    ]


def test_the_runtime_flag_outranks_the_key(both, cli):
    suite = both("runtime: claude-code\nmust_block: [terraform apply]")
    assert cli("test", suite, "--copy")[0] == 1
    assert cli("test", suite, "--copy", "--runtime", "codex")[0] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("options: {permision_mode: plan}\nmust_ask: [ls]", "s.yaml:1: options.permision_mode"),
        ("must_ask: [{bash: ls, runtimes: {codx: skip}}]", "Did you mean 'codex'"),
        ("must_ask: [{bash: ls, runtimes: {codex: block}}]", "Did you mean 'must_block'"),
    ],
)
def test_a_mistake_in_the_keys_is_named(both, cli, text, cause):
    code, _, error = cli("test", both(text))
    assert code == 2 and cause in error
