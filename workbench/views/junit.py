"""JUnit XML, which CI servers show as test results."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from workbench.views import plain

_NOT_IN_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


class Case(NamedTuple):
    """One test case. With no `problem` it has passed, and `message` is only output."""

    group: str
    name: str
    problem: Literal["failure", "error"] | None = None
    message: str = ""
    details: str = ""
    seconds: float = 0


def as_xml(suites: Mapping[str, Iterable[Case]]) -> str:
    """`suites` has the cases of each test suite, by its title."""
    root = ElementTree.Element("testsuites")
    taken: Counter[str] = Counter()
    for title, cases in suites.items():
        _add_cases(ElementTree.SubElement(root, "testsuite", name=_xml_text(title)), cases, taken)
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        element.set("failures", str(len(element.findall(".//failure"))))
        element.set("errors", str(len(element.findall(".//error"))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _add_cases(suite: ElementTree.Element, cases: Iterable[Case], taken: Counter[str]) -> None:
    for case in cases:
        name = _unique(_xml_text(case.name), taken)
        element = ElementTree.SubElement(
            suite, "testcase", classname=case.group, name=name, time=f"{case.seconds:.3f}"
        )
        if case.problem:
            problem = ElementTree.SubElement(element, case.problem, message=_xml_text(case.message))
            problem.text = _xml_text(case.details)
        elif case.message:
            ElementTree.SubElement(element, "system-out").text = _xml_text(case.message)


def _unique(name: str, taken: Counter[str]) -> str:
    """GitLab keeps only the first of two cases with one name, which can hide a failure."""
    unique = name
    while taken[unique]:
        taken[name] += 1
        unique = f"{name} ({taken[name]})"
    taken[unique] += 1
    return unique


def _xml_text(text: str) -> str:
    return plain.shown(text).translate(_NOT_IN_XML)
