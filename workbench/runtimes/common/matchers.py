"""The one routine that tests a matcher. Each runtime has a row of `MatcherRules` in its tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from workbench.engine.runtime import Match
from workbench.formats import regex


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MatcherRules:
    """How a runtime reads a matcher: as everything, a list of names, or a regular expression.

    Attributes:
        match_all: The matchers that select everything. So does a missing one.
        name_list: A matcher that this pattern fits as a whole is a list of exact names.
        separators: The characters between the names of such a list.
        star_suffix: In such a list, `mcp_*` selects every name that starts with `mcp_`.
        dialect: How any other matcher is read. `text` compares it with the name as it stands.
        anchored: A regular expression must match the whole name, and not only a part.
        invalid_is_text: An invalid regular expression is compared as text.
    """

    match_all: tuple[str, ...] = ("", "*")
    name_list: str | None = None
    separators: str = "|"
    star_suffix: bool = False
    dialect: Literal["javascript", "re2", "python", "text"]
    anchored: bool = False
    invalid_is_text: bool = False


def match(rules: MatcherRules, matcher: str | None, names: Sequence[str]) -> Match:
    """Test a matcher on a subject. `names` is the subject, then any other names that it has."""
    if matcher is None or matcher in rules.match_all:
        return Match(True, "Its matcher selects everything.")
    its = f"Its matcher `{matcher}`"
    subject = names[0]

    if rules.name_list and re.fullmatch(rules.name_list, matcher):
        if any(_is_listed(rules, matcher, name) for name in names):
            return Match(True, f"{its} names {subject}.")
        return Match(False, f"{its} does not name {subject}.")

    if rules.dialect == "text":
        return _compare(matcher, subject, f"{its} is compared as plain text")

    if error := _regex_error(rules, matcher):
        invalid = f"{its} is not a valid regular expression ({error})"
        if rules.invalid_is_text:
            return _compare(matcher, subject, invalid)._replace(syntax_error=error)
        return Match(False, f"{invalid}.", syntax_error=error)

    found = any(_search(rules, matcher, name) for name in names)
    if rules.anchored:
        verb = "matches the whole of" if found else "does not match the whole of"
    else:
        verb = "is found in" if found else "is not found in"
    return Match(found, f"{its}, a regular expression, {verb} {' or '.join(dict.fromkeys(names))}.")


def _is_listed(rules: MatcherRules, matcher: str, name: str) -> bool:
    for part in re.split(f"[{re.escape(rules.separators)}]", matcher):
        listed = part.strip()
        if rules.star_suffix and listed.endswith("*") and name.startswith(listed[:-1]):
            return True
        if listed and listed == name:
            return True
    return False


def _compare(matcher: str, subject: str, lead: str) -> Match:
    if matcher == subject:
        return Match(True, f"{lead}, and equals {subject}.")
    return Match(False, f"{lead}, and does not equal {subject}.")


def _regex_error(rules: MatcherRules, matcher: str) -> str | None:
    if rules.dialect == "re2":
        return regex.re2_error(matcher)
    if rules.dialect == "javascript":
        return regex.js_error(_with_anchors(rules, matcher))
    try:
        re.compile(matcher)
    except re.error as error:
        return str(error)
    return None


def _search(rules: MatcherRules, matcher: str, name: str) -> bool:
    if rules.dialect == "re2":
        search = regex.re2_fullmatch if rules.anchored else regex.re2_search
        return search(matcher, name)
    # Python's `re` cannot be interrupted, so this search comes first for its patterns too. It
    # raises for one that backtracks without end.
    found = regex.js_search(_with_anchors(rules, matcher), name)
    if rules.dialect == "python":
        python_search = re.fullmatch if rules.anchored else re.search
        return python_search(matcher, name) is not None
    return found


def _with_anchors(rules: MatcherRules, matcher: str) -> str:
    return f"^(?:{matcher})$" if rules.anchored else matcher
