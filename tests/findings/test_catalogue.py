import re
from pathlib import Path

import pytest

import workbench
from workbench.analysis.examples import findings_of
from workbench.findings.catalogue import CATALOGUE


@pytest.mark.needs("jq", "git")
@pytest.mark.parametrize("entry", CATALOGUE, ids=lambda entry: entry.code)
def test_the_example_gives_its_code_and_the_fix_gives_nothing(entry):
    def kinds(files, found_by=""):
        return [finding[:2] for finding in findings_of(entry, files, found_by)]

    assert (entry.code, entry.severity) in kinds(entry.example)
    if entry.found_by == "run":
        assert (entry.code, entry.severity) not in kinds(entry.example, "check")
    if entry.found_by in ("check", "run"):
        assert kinds(entry.fix, "run") == []
    elif entry.fix:
        assert (entry.code, entry.severity) not in kinds(entry.fix)


def test_every_code_that_the_package_gives_is_listed():
    given = {
        code
        for path in Path(workbench.__file__).parent.rglob("*.py")
        for code in re.findall(r'[fF]inding\(\s*"([a-z-]+)"', path.read_text())
    }
    assert given == {entry.code for entry in CATALOGUE}


def test_a_finding_names_its_page(bench_with):
    (finding,) = bench_with("./absent.sh").check().findings
    page = "reference/findings/#handler-cannot-start"
    assert finding.page == finding.to_dict()["page"] == page
    assert page in str(finding)
