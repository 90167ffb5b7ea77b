"""What a bad value costs: the whole settings file, but in a managed one only its key."""

import copy
from functools import cache
from typing import Any

from workbench.engine.findings import Finding, settings_ignored
from workbench.engine.settings import Source
from workbench.formats.json_text import Pointer
from workbench.formats.json_values import list_at
from workbench.formats.schema import FieldSpec, Problem, Schema, problems
from workbench.runtimes.claude_code.known import KNOWN
from workbench.runtimes.claude_code.permissions.syntax import is_skipped
from workbench.runtimes.claude_code.tables import TITLE
from workbench.runtimes.common.loading import check_fields, fix_for

_SECTIONS = ("permissions", "sandbox")

# Case: managed/bad-value-of-a-restriction-switches-it-on
_FAIL_CLOSED: dict[Pointer, Any] = {
    ("allowManagedHooksOnly",): True,
    ("allowManagedPermissionRulesOnly",): True,
    ("disableAutoMode",): "disable",
    ("disableSideloadFlags",): True,
    ("disableWorkflows",): True,
    ("enableWorkflows",): False,
    ("permissions", "blockReadsOutsideWorkingDirectories"): True,
    ("permissions", "blockWritesOutsideWorkingDirectories"): True,
    ("permissions", "defaultMode"): "default",
    ("permissions", "denyInsteadOfPrompting"): True,
    ("permissions", "disableAutoMode"): "disable",
    ("permissions", "disableBypassPermissionsMode"): "disable",
    ("sandbox", "enabled"): True,
}
"""What a managed restriction is taken for, while its value is bad."""


@cache
def _schema() -> Schema:
    """The table's keys as one nested schema."""
    sections: dict[str, dict[str, FieldSpec]] = {name: {} for name in ("", *_SECTIONS)}
    for path, row in KNOWN.keys.items():
        section, _, key = path.rpartition(".")
        if row.accepts:
            sections[section][key] = row.accepts
    return sections[""] | {name: FieldSpec(dict, fields=sections[name]) for name in _SECTIONS}


def check(source: Source, document: dict[str, Any]) -> None:
    """Raise `SettingsError` for the first bad value of a file that is not managed."""
    # Case: settings/wrong-type-in-another-key-voids-the-file
    check_fields(source, (), document, _schema())


def salvage(source: Source, document: dict[str, Any]) -> tuple[dict[str, Any], list[Finding]]:
    """What stands of a managed file, and a finding for each key that does not stand as written."""
    # Case: managed/bad-value-costs-only-its-key
    bad: dict[Pointer, Problem] = {}
    for problem in problems(document, _schema()):
        depth = 2 if problem.pointer[0] in _SECTIONS else 1
        bad.setdefault(problem.pointer[:depth], problem)

    void_lists = _lists_with_no_valid_rule(document)
    kept = copy.deepcopy(document) if bad or void_lists else document
    findings = []
    for name in void_lists:
        message = f'{TITLE} ignores this file\'s allow rules, because no rule in "{name}" is valid.'
        fix = "Write each rule as a text, such as `Bash(git push *)`, or leave the list empty."
        where = source.where(("permissions", name))
        findings.append(settings_ignored(message, fix, where, "error"))
    for pointer, problem in bad.items():
        effect = _replace(kept, pointer, problem.value)
        message = f"{TITLE} {effect}, because {problem.text}."
        where = source.where(problem.pointer)
        findings.append(settings_ignored(message, fix_for(problem), where, "error"))
    # Case: managed/bad-deny-list-drops-the-allow-rules
    bad_lists = [bad[key].value for key in bad if key[1:] in (("deny",), ("ask",))]
    if void_lists or any(value is not None for value in bad_lists):
        kept["permissions"].pop("allow", None)
        kept["permissions"].pop("defaultMode", None)
    return kept, findings


def _lists_with_no_valid_rule(document: dict[str, Any]) -> list[str]:
    # Case: managed/deny-list-with-no-valid-rule-drops-the-allow-rules
    return [
        name
        for name in ("deny", "ask")
        if (rules := list_at(document, "permissions", name))
        if all(not isinstance(rule, str) or is_skipped(rule) for rule in rules)
    ]


def _replace(document: dict[str, Any], pointer: Pointer, value: object) -> str:
    """Put in the place of a bad value what Claude Code takes it for. Returns that, in words."""
    holder = document[str(pointer[0])] if len(pointer) > 1 else document
    key = str(pointer[-1])
    name = ".".join(map(str, pointer))
    del holder[key]
    if value is None:
        return f'ignores "{name}"'
    if pointer in _FAIL_CLOSED:
        holder[key] = _FAIL_CLOSED[pointer]
        if value in ("true", "false") and isinstance(holder[key], bool):
            holder[key] = value == "true"
        return f'takes "{name}" for {str(holder[key]).lower()}'
    if pointer == ("permissions",):
        closed = {place[1]: on for place, on in _FAIL_CLOSED.items() if place[0] == key}
        holder[key] = {name: on for name, on in closed.items() if name != "defaultMode"}
        return 'switches on every restriction under "permissions"'
    return f'ignores "{name}"'
