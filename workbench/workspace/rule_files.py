"""A bench's rules, for a runtime that keeps rules in files of a format of its own.

They go into one file for each layer (`Runtime.rule_files`). A comment above each rule holds it as
it was given to `permit`. So the file can be read back as a settings document, which export merges
like any other, and nothing here has to know the runtime's format.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from workbench.engine.runtime import RULES_KEY, Runtime
from workbench.engine.settings import Rule
from workbench.engine.tables import Layer
from workbench.errors import WorkbenchError
from workbench.workspace.drafts import document_of
from workbench.workspace.state import BenchState

_HEADER = "# Written by Hook Workbench. Keep rules that you write by hand in another file.\n"
_COMMENT = re.compile(r'# (allow|ask|deny) (".*")')


def is_rule_file(runtime: Runtime, path: object) -> bool:
    """Whether a path is that of a file for a bench's rules, installed or not."""
    return any(f"/{path}".endswith(f"/{spec.file}") for spec in runtime.rule_files.values())


def added_rule_files(state: BenchState) -> Iterator[tuple[str, Layer, str]]:
    """The layer, the place and the text of each file that a bench's rules amount to."""
    for layer, spec in state.runtime.rule_files.items():
        if entries := state.rule_entries(layer):
            document, _ = document_of(state.runtime, entries)
            yield layer, spec, rules_text(state.runtime, document)


def rules_text(runtime: Runtime, document: dict[str, Any]) -> str:
    """The file that holds a document's rules."""
    text = _HEADER
    for behavior, rules in document.get(RULES_KEY, {}).items():
        for rule in rules:
            text += f"\n# {behavior} {json.dumps(rule)}\n"
            text += runtime.rule_source(behavior, rule).strip() + "\n"
    return text


def rules_document(runtime: Runtime, text: str) -> dict[str, Any] | None:
    """The reverse of `rules_text`. None if the file was written or changed by hand."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    rules: dict[str, list[str]] = {}
    for _, behavior, rule in _comments(text):
        rules.setdefault(behavior, []).append(rule)
    document = {RULES_KEY: rules}
    with suppress(WorkbenchError):
        if rules_text(runtime, document).strip() == text.strip():
            return document
    return None


def name_as_given(runtime: Runtime, rules: Iterable[Rule]) -> None:
    """Give each rule of such a file the text that `permit` got, by which the bench knows it."""
    names: dict[object, dict[int, str]] = {}
    for rule in rules:
        source = rule.source
        if source not in names:
            is_ours = is_rule_file(runtime, source.path) and rules_document(runtime, source.text)
            comments = _comments(source.text) if is_ours else ()
            names[source] = {line: text for line, _, text in comments}
        if above := [line for line in names[source] if line < (rule.where.line or 0)]:
            rule.text = names[source][above[-1]]


def _comments(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, the behavior and the rule of each comment that `rules_text` wrote."""
    for number, line in enumerate(text.split("\n"), 1):
        if comment := _COMMENT.fullmatch(line.rstrip()):
            with suppress(ValueError):
                yield number, comment[1], json.loads(comment[2])
