"""A suite's result: a matrix of calls and hooks, as text, as HTML and as JUnit XML."""

from workbench.analysis.suites import Row, SuiteResult
from workbench.engine.findings import Finding
from workbench.engine.settings import Hook
from workbench.views import plain

_MOST_ROWS, _MOST_TRACES, _MOST_HOOKS, _MOST_FINDINGS, _MOST_REASONS = 200, 40, 12, 10, 5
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
    rows, hooks, findings = _shown(result), _columns(result), _findings(result)
    names = [hook.name for hook in hooks]
    numbered = (
        {f"#{number}": name for number, name in enumerate(names, 1)}
        if len("  ".join(names)) > 44
        else {}
    )
    table = [["", "wanted", "call", "got", *(numbered or names)]] if rows else []
    for row in rows:
        cells = (cell(row, hook)[0] for hook in hooks)
        table.append(["ok" if row.passed else "FAIL", row.wanted, row.call, row.got, *cells])
    more = len(result.rows) - len(rows)
    unreached = plain.columns(_unreached(result), "  ")
    return plain.paragraphs(
        f"{'PASSED' if result.passed else 'FAILED'}  {_headline(result)}",
        plain.wrap(_warning(result)),
        *(plain.finding(finding) for finding in findings if finding.severity == "error"),
        plain.columns(table, "  ") + (f"\n  and {plain.count(more, 'more call')}" if more else ""),
        plain.columns(numbered.items(), "  "),
        *(
            f"{plain.line(repr(row))}\n{plain.wrap(row.why, '  ')}"
            for row in result.failures[:_MOST_REASONS]
        ),
        unreached and f"No call reached:\n{unreached}",
        *(plain.finding(finding) for finding in findings if finding.severity != "error"),
    )


def html(result: SuiteResult) -> str:
    from workbench.views.kit import render

    words = {
        "headline": _headline(result),
        "warning": _warning(result),
        "unreached": _unreached(result),
    }
    parts = {
        "rows": _shown(result),
        "opening": _shown(result, _MOST_TRACES),
        "hooks": _columns(result),
    }
    return render(
        "suite.html", result=result, cell=cell, findings=_findings(result), **words, **parts
    )


def junit(result: SuiteResult, name: str) -> str:
    """One test case for each call. An empty suite is one that fails."""
    from xml.etree import ElementTree

    def safe(said: str) -> str:
        return plain.shown(said).translate({0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"})

    counts = {
        "tests": str(len(result.rows) or 1),
        "failures": str(len(result.failures) if result.rows else 1),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=safe(name), errors="0")
    for row in result.rows:
        seconds = f"{sum(run.duration or 0 for run in row.trace.runs):.3f}"
        case = ElementTree.SubElement(
            suite, "testcase", classname=row.wanted, name=safe(row.call), time=seconds
        )
        if not row.passed:
            ElementTree.SubElement(
                case, "failure", message=safe(f"{row!r}. {row.why}")
            ).text = safe(str(row.trace))
    if not result.rows:
        case = ElementTree.SubElement(suite, "testcase", classname="suite", name="has calls")
        ElementTree.SubElement(case, "failure", message=_warning(result))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def cell(row: Row, hook: Hook) -> tuple[str, str]:
    """What a hook did with a call, in a word and in a sentence."""
    run = next((run for trace in row.trace.walk() for run in trace.runs if run.hook is hook), None)
    if run is None:
        return "-", f"Its event, {hook.event}, did not fire."
    return run.answer.decision or _CELLS.get(run.fate, "-"), run.reason


def _headline(result: SuiteResult) -> str:
    calls, failed = plain.count(len(result.rows), "call"), len(result.failures)
    return f"{f'{failed:,} of ' if failed else ''}{calls} on {result.about.title}"


def _warning(result: SuiteResult) -> str:
    if not result.rows:
        return "The suite is empty. Give it calls under must_block, must_ask, must_allow or must_not_block."
    if result.vacuous:
        return "This suite would pass with no hooks and no rules. Add a call that the policy must block or ask about."
    return ""


def _shown(result: SuiteResult, most: int = _MOST_ROWS) -> list[Row]:
    """The rows in their order; where there are too many, failures have the first claim."""
    chosen = set([*result.failures, *(row for row in result.rows if row.passed)][:most])
    return [row for row in result.rows if row in chosen]


def _columns(result: SuiteResult) -> list[Hook]:
    """The hooks that ran; where there are too many, those that gave a verdict have the first claim."""
    idle = set(result.unreached_hooks)
    reached = [hook for hook in result.hooks if hook not in idle]
    deciding = {run.hook for row in result.rows for run in row.trace.runs if run.answer.decision}
    chosen = sorted(reached, key=lambda hook: hook not in deciding)[:_MOST_HOOKS]
    return [hook for hook in reached if hook in chosen]


def _unreached(result: SuiteResult) -> list[tuple[str, str]]:
    hooks = [
        (f"hook {hook.name}", f"{hook.event}, {hook.where}") for hook in result.unreached_hooks
    ]
    return hooks + [
        (f"rule {rule.behavior} {rule.text}", str(rule.where)) for rule in result.unreached_rules
    ]


def _findings(result: SuiteResult) -> list[Finding]:
    serious = [finding for finding in result.findings if finding.severity != "note"]
    return sorted(serious, key=lambda finding: finding.severity != "error")[:_MOST_FINDINGS]
