"""The page of findings."""

from website.playground import try_it
from website.reference.markdown import block, code, page, prose, table, unsearched
from workbench.analysis.examples import findings_of
from workbench.findings.catalogue import CATALOGUE, RULE_FILES, fix_as_diff
from workbench.findings.codes import Code

_FOUND_BY = {
    "check": "`check`, or a run",
    "run": "a run",
    "one file": "`check` on one file",
    "port": "`port`",
}


def findings_page() -> str:
    rows = []
    for kind in CATALOGUE.values():
        rows.append((f"[{code(kind.code)}](#{kind.code})", prose(kind.meaning)))
    return page(
        "# Findings",
        "A finding is `{code, severity, message, fix, where}`. An **error** is a hook that does "
        "not do what it evidently means; a **warning** probably does not; a healthy hook gets "
        "**notes** at most. A finding has a lower severity than below where it is less certain, "
        "or less is at stake. Most examples are Claude Code's; every runtime gets the same "
        "findings from its own tables.",
        unsearched(table(("Code", "Means"), rows)),
        *map(_finding, CATALOGUE.values()),
    )


def _finding(kind: Code) -> str:
    found = next(each for each in findings_of(kind, kind.example) if each.code == kind.code)
    return page(
        f"## {kind.code}",
        prose(kind.meaning),
        f"Severity: {kind.severity}. This example is found by {_FOUND_BY[kind.found_by]}.",
        block(fix_as_diff(kind), "diff") if kind.fix else "",
        unsearched(f"> {prose(found.message)}"),
        try_it.finding_link(kind),
        f"Its rules are in {code(RULE_FILES[kind.code])}.",
    )
