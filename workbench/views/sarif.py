"""The findings of `check` as SARIF 2.1.0, which code scanning services and editors read."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from workbench.analysis.check import Check
from workbench.engine.findings import Finding, Where

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def sarif(checks: Sequence[Check], checked: Path) -> str:
    """`checked` is the folder or the file that was checked, for one runtime or several.

    Files are named from the current folder, which in CI is the repository's root.
    """
    from importlib.metadata import version  # slow to import, and `check` rarely needs it

    # One run for all, since GitHub refuses a file with two runs of one tool.
    codes = sorted({finding.code for result in checks for finding in result.findings})
    driver = {
        "name": "Hook Workbench",
        "version": version("hook-workbench"),
        "rules": [_rule(code) for code in codes],
    }
    results = [
        _result(finding, codes.index(finding.code), _file(finding.where, result, checked))
        for result in checks
        for finding in result.findings
    ]
    run = {"tool": {"driver": driver}, "results": results}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(code: str) -> dict[str, Any]:
    from workbench.findings.catalogue import CATALOGUE  # slow: it brings the rules for `port`

    title = code.replace("-", " ").capitalize()
    meaning = CATALOGUE[code].meaning
    return {
        "id": code,
        "shortDescription": {"text": title},
        "fullDescription": {"text": meaning},
        "help": {"text": f"{meaning} For an example and its fix, run `workbench explain {code}`."},
    }


def _result(finding: Finding, rule_index: int, file: Path) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": _uri(file)},
        "region": {"startLine": finding.where.line or 1},
    }
    text = finding.message
    if finding.fix:
        text += f"\nFix: {finding.fix}"
    return {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": finding.severity,  # SARIF has the same three words
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
    }


def _file(where: Where, result: Check, checked: Path) -> Path:
    """A finding names its file as its owner would, such as `~/...`. This is the real path."""
    for hook in result.hooks:
        if hook.source.label == where.file and hook.source.path.is_file():
            return hook.source.path
    if checked.is_dir():
        return checked / where.file
    # One file's scripts are named from its project, which is a folder above it.
    for folder in checked.absolute().parents:
        if (folder / where.file).is_file():
            return folder / where.file
    return checked


def _uri(file: Path) -> str:
    real = Path(os.path.realpath(file.parent), file.name)
    if real.is_relative_to(Path.cwd()):
        return quote(os.fsencode(real.relative_to(Path.cwd())))
    return real.as_uri()
