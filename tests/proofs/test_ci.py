"""SARIF, the pre-commit hook, and the commands of the guide's workflow."""

import json
import os
import re
import shlex
from pathlib import Path

import jsonschema
import pytest

from workbench.formats.yaml_text import read_yaml

ROOT = Path(__file__).parents[2]


@pytest.fixture
def broken(project, settings, monkeypatch, tmp_path):
    """A project below the current folder, with a finding in its settings."""
    monkeypatch.chdir(tmp_path)
    return project(settings('"$CLAUDE_PROJECT_DIR"/gone.sh'), "my app")


def sarif_of(cli, path):
    code, _, _ = cli("check", path, "--sarif", "out.sarif")
    return code, json.loads(Path("out.sarif").read_text())


@pytest.mark.parametrize("part", [".", ".claude", ".claude/settings.json"])
def test_sarif_names_the_file_from_the_current_folder(broken, cli, part):
    _, log = sarif_of(cli, broken / part)
    (run,) = log["runs"]
    result = next(each for each in run["results"] if each["ruleId"] == "handler-cannot-start")
    assert log["version"] == "2.1.0" and "gone.sh" in result["message"]["text"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "my%20app/.claude/settings.json"
    assert place["region"]["startLine"] > 1


@pytest.mark.skipif(
    "SARIF_SCHEMA" not in os.environ, reason="needs the schema's path in SARIF_SCHEMA"
)
def test_sarif_is_valid(broken, project, settings, cli):
    """The npm package @microsoft/jest-sarif ships the schema."""
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text("utf-8"))
    for folder, wanted in ((broken, 1), (project(settings("true"), "healthy"), 0)):
        code, log = sarif_of(cli, folder)
        assert code == wanted
        jsonschema.validate(log, schema)


def test_the_pre_commit_hook_fails_on_an_error(broken, cli, monkeypatch):
    (hook,), _ = read_yaml((ROOT / ".pre-commit-hooks.yaml").read_text(), "hooks")
    monkeypatch.chdir(broken)
    assert cli(*shlex.split(hook["entry"])[1:])[0] == 1


def test_the_commands_of_the_workflow_run(project, settings, cli, monkeypatch):
    guide = (ROOT / "docs/guide/ci.md").read_text()
    files = settings(permissions={"deny": ["Bash(frob *)"]})
    monkeypatch.chdir(project(files | {"hooks.suite.yaml": "must_block: frob"}))
    lines = re.findall(r"run: workbench (.*)", guide.replace("$NO_SANDBOX", ""))
    # A rule alone has gaps, so stress fails.
    assert [cli(*shlex.split(line))[0] for line in lines] == [0, 0, 1]
    assert all(Path(name).exists() for name in ("hooks.sarif", "reports/suite.xml"))
