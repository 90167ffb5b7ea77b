"""A suite's result: a matrix of calls and hooks, as text, as HTML and as JUnit XML."""

from xml.etree import ElementTree

from workbench.analysis.suites import Row, SuiteResult
from workbench.engine.findings import Finding
from workbench.engine.settings import Hook
from workbench.views import kit, plain

_MOST_ROWS = 200
_MOST_TRACES = 40
_MOST_HOOKS = 12
_MOST_FINDINGS = 10
_MOST_REASONS = 5
_WIDEST_HOOK_NAMES = 44  # beyond this, the columns of the text are numbered
_NOT_IN_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}
_CELLS = {
    "no objection": "ran",
    "contributed": "ran",
    "answer discarded": "ignored",
    "held by the sandbox": "held",
    "could not start": "failed",
    "timed out": "timed out",
    "failed": "failed",
    "abandoned": "cut off",
}


def text(result: SuiteResult) -> str:
    findings = _findings(result)
    parts = [
        f"{'PASSED' if result.passed else 'FAILED'}  {_headline(result)}",
        plain.wrap(_warning(result)),
    ]
    parts += [plain.finding(finding) for finding in findings if finding.severity == "error"]
    parts.append(_matrix(result))
    for row in result.failures[:_MOST_REASONS]:
        parts.append(f"{plain.line(repr(row))}\n{plain.wrap(row.why, '  ')}")
    if unreached := _unreached(result):
        parts.append(f"No call reached:\n{plain.columns(unreached, '  ')}")
    parts += [plain.finding(finding) for finding in findings if finding.severity != "error"]
    return plain.paragraphs(*parts)


def html(result: SuiteResult) -> str:
    return kit.render(
        "suite.html",
        result=result,
        headline=_headline(result),
        warning=_warning(result),
        rows=_shown(result),
        expandable=_shown(result, _MOST_TRACES),
        hooks=_columns(result),
        cell=cell,
        unreached=_unreached(result),
        findings=_findings(result),
    )


def junit(result: SuiteResult, name: str) -> str:
    """One test case for each call. An empty suite gets one case, which fails."""
    counts = {"tests": "1", "failures": "1"}
    if result.rows:
        counts = {"tests": str(len(result.rows)), "failures": str(len(result.failures))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=_xml_text(name), errors="0")
    for row in result.rows:
        seconds = sum(run.duration or 0 for run in row.trace.runs)
        case = ElementTree.SubElement(
            suite, "testcase", classname=row.wanted, name=_xml_text(row.call), time=f"{seconds:.3f}"
        )
        if not row.passed:
            message = _xml_text(f"{row!r}. {row.why}")
            failure = ElementTree.SubElement(case, "failure", message=message)
            failure.text = _xml_text(str(row.trace))
    if not result.rows:
        case = ElementTree.SubElement(suite, "testcase", classname="suite", name="has calls")
        ElementTree.SubElement(case, "failure", message=_warning(result))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def cell(row: Row, hook: Hook) -> tuple[str, str]:
    """What a hook did with a call, in a word and in a sentence."""
    for trace in row.trace.walk():
        for run in trace.runs:
            if run.hook is hook:
                return run.answer.decision or _CELLS.get(run.fate, "-"), run.reason
    return "-", f"Its event, {hook.event}, did not fire."


def _xml_text(text: str) -> str:
    return plain.shown(text).translate(_NOT_IN_XML)


def _matrix(result: SuiteResult) -> str:
    """The table of calls and hooks as text, with a legend if the hooks are numbered."""
    rows = _shown(result)
    if not rows:
        return ""
    hooks = _columns(result)
    names = [hook.name for hook in hooks]
    legend = {}
    if len("  ".join(names)) > _WIDEST_HOOK_NAMES:
        legend = {f"#{number}": name for number, name in enumerate(names, 1)}

    table = [["", "wanted", "call", "got", *(legend or names)]]
    for row in rows:
        cells = (cell(row, hook)[0] for hook in hooks)
        table.append(["ok" if row.passed else "FAIL", row.wanted, row.call, row.got, *cells])
    matrix = plain.columns(table, "  ")
    if more := len(result.rows) - len(rows):
        matrix += f"\n  and {plain.count(more, 'more call')}"
    return plain.paragraphs(matrix, plain.columns(legend.items(), "  "))


def _headline(result: SuiteResult) -> str:
    calls = f"{plain.count(len(result.rows), 'call')} on {result.about.title}"
    if result.failures:
        return f"{len(result.failures):,} of {calls}"
    return calls


def _warning(result: SuiteResult) -> str:
    if not result.rows:
        return (
            "The suite is empty. "
            "Give it calls under must_block, must_ask, must_allow or must_not_block."
        )
    if result.vacuous:
        return (
            "This suite would pass with no hooks and no rules. "
            "Add a call that the policy must block or ask about."
        )
    return ""


def _shown(result: SuiteResult, most: int = _MOST_ROWS) -> list[Row]:
    """The rows in their order. If there are too many, failures are kept first."""
    failures_first = sorted(result.rows, key=lambda row: row.passed)
    chosen = set(failures_first[:most])
    return [row for row in result.rows if row in chosen]


def _columns(result: SuiteResult) -> list[Hook]:
    """The hooks that ran. If there are too many, those that gave a verdict are kept first."""
    unreached = set(result.unreached_hooks)
    reached = [hook for hook in result.hooks if hook not in unreached]
    deciding = {run.hook for row in result.rows for run in row.trace.runs if run.answer.decision}
    chosen = sorted(reached, key=lambda hook: hook not in deciding)[:_MOST_HOOKS]
    return [hook for hook in reached if hook in chosen]


def _unreached(result: SuiteResult) -> list[tuple[str, str]]:
    """The name and the place of each hook and rule that no call reached."""
    rows = []
    for hook in result.unreached_hooks:
        rows.append((f"hook {hook.name}", f"{hook.event}, {hook.where}"))
    for rule in result.unreached_rules:
        rows.append((f"rule {rule.behavior} {rule.text}", str(rule.where)))
    return rows


def _findings(result: SuiteResult) -> list[Finding]:
    serious = [finding for finding in result.findings if finding.severity != "note"]
    return sorted(serious, key=lambda finding: finding.severity != "error")[:_MOST_FINDINGS]
