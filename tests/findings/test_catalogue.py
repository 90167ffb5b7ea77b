import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import workbench
from workbench.analysis.examples import findings_of
from workbench.findings.catalogue import CATALOGUE, RULE_FILES
from workbench.findings.crashes import CAUSES_OF_CRASHES
from workbench.findings.rules import TOPICS

ROOT = Path(workbench.__file__).parent.parent
SOURCES = {str(path.relative_to(ROOT)): path.read_text() for path in ROOT.glob("workbench/**/*.py")}
FOR_LOADERS = "workbench/engine/findings.py"


def files_with(pattern):
    return {name for name, text in SOURCES.items() if re.search(pattern, text)}


@pytest.mark.needs("jq", "git")
@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=CATALOGUE)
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


def test_only_entries_and_the_loaders_functions_make_findings():
    assert files_with(r"(?<!class )\bFinding\(") == {"workbench/findings/codes.py", FOR_LOADERS}


def test_every_entry_is_in_the_catalogue_once():
    written = [
        code for text in SOURCES.values() for code in re.findall(r'\bCode\(\s*"(.*?)"', text)
    ]
    assert sorted(written) == sorted(CATALOGUE)


def test_every_topic_is_applied():
    files = {path.stem for path in (ROOT / "workbench/findings/rules").glob("*.py")}
    assert files == {"__init__", "porting", *TOPICS}


@pytest.mark.parametrize("code", CATALOGUE)
def test_a_code_is_made_in_its_own_file_and_in_no_other(code):
    constant = code.upper().replace("-", "_")
    can_reach_it = files_with(r"workbench\.findings")
    assert files_with(rf"\b{constant}\b") & can_reach_it == {RULE_FILES[code]}
    names = [
        node.id
        for node in ast.walk(ast.parse(SOURCES[RULE_FILES[code]]))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    ]
    assert constant in names or CATALOGUE[code].loaders


def test_each_code_that_loaders_report_names_their_function():
    named = {code: entry.loaders for code, entry in CATALOGUE.items() if entry.loaders}
    assert sorted(re.findall(r'Finding\("(.*?)"', SOURCES[FOR_LOADERS])) == sorted(named)
    for code, function in named.items():
        assert function.__name__ == code.replace("-", "_")
        assert f"def {function.__name__}(" in SOURCES[FOR_LOADERS]
        assert files_with(rf"(?<!def )\b{function.__name__}\(")


def test_every_code_that_is_looked_for_exists():
    compared = re.findall(r'\bcode [=!]= "(.*?)"', "".join(SOURCES.values()))
    assert {*compared, *CAUSES_OF_CRASHES} <= CATALOGUE.keys()


def test_a_fire_loads_neither_the_catalogue_nor_the_rules_for_port():
    fire = "from workbench import Workbench; Workbench('claude-code').fire('ls')"
    probe = f"import sys; {fire}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert "workbench.findings.rules.matchers" in loaded
    assert not {"workbench.findings.catalogue", "workbench.findings.rules.porting"} & set(loaded)


def test_a_finding_names_its_page(bench_with):
    (finding,) = bench_with("./absent.sh").check().findings
    page = "reference/findings/#handler-cannot-start"
    assert finding.page == finding.to_dict()["page"] == page
    assert "workbench explain handler-cannot-start" in str(finding)
