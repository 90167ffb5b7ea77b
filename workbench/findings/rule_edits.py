"""Removes or replaces permission rules in their file, and tries the result. No code runs."""

import ast
import re
from collections import Counter

from workbench.engine.edits import Edit, RuleChange
from workbench.engine.rules.trials import Trials
from workbench.engine.runtime import LoadedPolicy, Standpoint
from workbench.engine.settings import Rule, Source
from workbench.findings.edits import settings_edit
from workbench.formats.json_edit import with_item, without_member


def tried_rule_edit(loaded: LoadedPolicy, file: str, change: RuleChange) -> Edit | None:
    """The edit, if it changes those rules and nothing else, and the new rule is sound."""
    settings = loaded.settings
    old = [
        rule
        for rule in settings.rules
        if rule.source.label == file and rule.pointer in change.pointers
    ]
    # No file holds a rule that was added in the bench. An entry may stand for several rules.
    if len(old) != len(change.pointers) or old[0].source.added or settings.reread is None:
        return None
    source = old[0].source
    text = _changed_text(source, old, change.text)
    edit = None if text is None else settings_edit(source, text)
    if edit is None:
        return None

    edited = settings.reread(edit)
    wanted = Counter(_identity(rule) for rule in settings.rules if rule not in old)
    if change.text:
        wanted[file, old[0].behavior, change.text, bool(old[0].unloaded)] += 1
    if Counter(map(_identity, edited.rules)) != wanted:
        return None
    if Counter(each.code for each in edited.findings) - Counter(
        each.code for each in settings.findings
    ):
        return None
    new = [rule for rule in edited.rules if (rule.source.label, rule.text) == (file, change.text)]
    return edit if _are_sound(loaded._replace(settings=edited), new) else None


def _identity(rule: Rule) -> tuple[str, str, str, bool]:
    return rule.source.label, rule.behavior, rule.text, bool(rule.unloaded)


def _are_sound(loaded: LoadedPolicy, rules: list[Rule]) -> bool:
    if not rules:
        return True
    book = loaded.runtime.rulebook(Standpoint.at_start(loaded))
    if book is None or any(rule.unloaded for rule in rules):
        return False
    trials = Trials(book, only=rules)
    allowing = [rule for rule in rules if rule.behavior == "allow"]
    return all(map(trials.is_sound, rules)) and not any(map(trials.any_code, allowing))


def _changed_text(source: Source, rules: list[Rule], new: str) -> str | None:
    """`new` takes the place of the first rule, and the others go."""
    if source.path.suffix != ".json":
        return None if new or len(rules) > 1 else _without_statement(source, rules[0])
    text: str | None = source.text
    # From the last, so that no removal moves the next.
    for rule in reversed(rules[1:] if new else rules):
        text = text and without_member(text, rule.pointer)
    return text and with_item(text, rules[0].pointer, new) if new else text


def _without_statement(source: Source, rule: Rule) -> str | None:
    """A rules file without the TOML table, or the Starlark call, that makes a rule."""
    line = rule.where.line
    if line is None:
        return None
    lines = source.text.split("\n")
    end = _end_of_table(lines, line) if source.path.suffix == ".toml" else _end_of_call(lines, line)
    return None if end is None else "\n".join(lines[: line - 1] + lines[end:])


def _end_of_table(lines: list[str], line: int) -> int | None:
    if not lines[line - 1].lstrip().startswith("[["):
        return None
    end = line
    for number, text in enumerate(lines[line:], line + 1):
        if re.match(r"\s*\[", text):
            break
        if re.match(r"\s*[^\s#]", text):  # a comment after its last key is about the next table
            end = number
    return end


def _end_of_call(lines: list[str], line: int) -> int | None:
    try:
        statements = ast.parse("\n".join(lines)).body
    except (SyntaxError, ValueError):
        return None
    ends = [each.end_lineno for each in statements if each.lineno == line]
    return ends[0] if len(ends) == 1 else None
