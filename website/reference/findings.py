"""The page of findings."""

from collections.abc import Mapping
from difflib import unified_diff

from website.reference.markdown import block, code, page, prose, table
from workbench.analysis.examples import findings_of
from workbench.findings import catalogue

_FOUND_BY = {
    "check": "`check`, or a run",
    "run": "a run",
    "one file": "`check` on one file",
    "port": "`port`",
}


def findings_page() -> str:
    rows = []
    for kind in catalogue.CATALOGUE:
        rows.append((f"[{code(kind.code)}](#{kind.code})", prose(kind.meaning)))
    return page(
        "# Findings",
        "A finding is `{code, severity, message, fix, where}`. An **error** is a hook that does "
        "not do what it evidently means; a **warning** probably does not; a healthy hook gets "
        "**notes** at most. A finding has a lower severity than below where it is less certain, "
        "or less is at stake. Most examples are Claude Code's; every runtime gets the same "
        "findings from its own tables.",
        table(("Code", "Means"), rows),
        *map(_finding, catalogue.CATALOGUE),
    )


def _finding(kind: catalogue.Code) -> str:
    found = next(each for each in findings_of(kind, kind.example) if each.code == kind.code)
    return page(
        f"## {kind.code}",
        prose(kind.meaning),
        f"Severity: {kind.severity}. This example is found by {_FOUND_BY[kind.found_by]}.",
        _fix_as_diff(kind.example, kind.fix) if kind.fix else "",
        f"> {prose(found.message)}",
    )


def _fix_as_diff(before: Mapping[str, str], after: Mapping[str, str]) -> str:
    """The example and its fix, as one diff."""
    lines = []
    for name in dict.fromkeys([*before, *after]):
        old = before.get(name, "").replace("\r", "␍").splitlines()
        new = after.get(name, "").replace("\r", "␍").splitlines()
        changed = list(unified_diff(old, new, lineterm="", n=6))[2:]  # without the two file names
        if changed:
            lines += [f"# {name}", *(line for line in changed if not line.startswith("@@"))]
    return block("\n".join(lines), "diff")
