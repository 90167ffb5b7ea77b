import re
from pathlib import Path

import pytest

import workbench
from workbench import Workbench
from workbench.analysis.findings.catalogue import CATALOGUE, RUNTIME, STEPS


@pytest.mark.needs("jq")
@pytest.mark.parametrize("entry", CATALOGUE, ids=lambda entry: entry.code)
def test_the_example_gives_its_code_and_the_fix_gives_nothing(entry, project):
    with Workbench.load(project(entry.example, "example"), RUNTIME, sandbox=False) as bench:
        assert (entry.code, entry.severity) in [
            finding[:2] for finding in bench.run(STEPS).findings
        ]
        assert (
            entry.code in [finding.code for finding in bench.check().findings]
        ) == entry.by_reading
    with Workbench.load(project(entry.fix, "fix"), RUNTIME, sandbox=False) as bench:
        assert bench.run(STEPS).findings == []


def test_every_code_that_the_rules_and_loaders_give_is_listed():
    package = Path(workbench.__file__).parent
    sources = [
        *(package / "runtimes").rglob("*.py"),
        *(package / "analysis/findings").rglob("*.py"),
    ]
    given = {
        code
        for path in sources
        for code in re.findall(r'[fF]inding\(\s*"([a-z-]+)"', path.read_text())
    }
    of_single_files = {"runtime-assumed"}
    assert given - {entry.code for entry in CATALOGUE} == of_single_files
