"""Findings that say the same, gathered so that each is read once."""

from collections.abc import Iterable
from typing import NamedTuple

from workbench.engine.findings import Finding

_LEAST_ALIKE = 3  # fewer findings that differ in what they quote are shown whole


class Group(NamedTuple):
    """A finding, and the others like it."""

    first: Finding
    others: list[Finding]

    @property
    def places(self) -> list[str]:
        """Each of the others: its hook, its place, and what it quotes that the first does not."""
        lines = []
        for each in self.others:
            own = [text for text in each.quotes if text not in self.first.quotes]
            place = f"{each.hook} ({each.where})" if each.hook else str(each.where)
            lines.append(f"{place}: {', '.join(own)}" if own else place)
        return lines


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """In the order of each group's first. An error keeps its own fix."""
    alike: dict[object, list[Finding]] = {}
    for each in findings:
        text = each.message + each.fix if each.severity == "error" else each.wording
        alike.setdefault((each.code, each.severity, text), []).append(each)
    groups = []
    for first, *others in alike.values():
        is_same = all((each.message, each.fix) == (first.message, first.fix) for each in others)
        if is_same or len(others) + 1 >= _LEAST_ALIKE:
            groups.append(Group(first, others))
        else:
            groups += [Group(each, []) for each in (first, *others)]
    return groups
