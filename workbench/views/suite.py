"""A suite's result: a matrix of calls and hooks, as text, as HTML and as JUnit XML."""

from workbench.analysis.suites import Row, SuiteResult
from workbench.engine.findings import Finding
from workbench.engine.settings import Hook
from workbench.views import kit, plain
from workbench.views.junit import Case, as_xml

EMPTY_SUITE = (
    "The suite is empty. Give it calls under must_block, must_ask, must_allow or must_not_block."
)

_MOST_ROWS = 200
_MOST_TRACES = 40
_MOST_HOOKS = 12
_MOST_FINDINGS = 10
_MOST_REASONS = 5
_MOST_SUSPECTS = 3
_WIDEST_HOOK_NAMES = 44  # beyond this, the columns of the text are numbered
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
        *map(plain.wrap, result.notes[:_MOST_FINDINGS]),
    ]
    parts += [plain.finding(finding) for finding in findings if finding.severity == "error"]
    parts.append(_matrix(result))
    for row in result.failures[:_MOST_REASONS]:
        sentences = [plain.wrap(sentence, "  ") for sentence in (row.why, *_pointers(row))]
        parts.append("\n".join([plain.line(repr(row)), *sentences]))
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
        trouble=_trouble(result),
        notes=_notes,
        wanted=_wanted,
        label=_label,
        unreached=_unreached(result),
        findings=_findings(result),
    )


def junit(result: SuiteResult, name: str) -> str:
    """One test case for each call. An empty suite, and each error of a strict one, add one."""
    cases = []
    for row in result.rows:
        seconds = sum(run.duration or 0 for run in row.trace.runs)
        case = Case(row.wanted, _label(row), seconds=seconds)
        if not row.passed:
            message = " ".join([f"{row!r}.", row.why, *_pointers(row)])
            case = case._replace(problem="failure", message=message, details=str(row.trace))
        cases.append(case)
    if not result.rows:
        cases.append(Case("suite", "has calls", "failure", _warning(result)))
    if result.strict:
        for error in result.errors:
            title = f"{error.code} at {error.where}"
            cases.append(Case("strict", title, "failure", error.message, str(error)))
    return as_xml(name, cases)


def _pointers(row: Row) -> list[str]:
    """For a row that failed, a sentence on each hook to look at."""
    return [
        f"Look at hook {run.name} ({run.hook.where}): {run.reason}"
        for run in row.suspects[:_MOST_SUSPECTS]
    ]


def _notes(row: Row) -> list[str]:
    """What stands under a row's call in HTML."""
    if row.mismatch:
        return [f"It {row.shortfall}. {row.why}", *_pointers(row)]
    if not row.passed:
        return [row.why, *_pointers(row)]
    if row.guarded and row.decided_by.kind == "rule":
        return [row.why]  # rules have no column
    return []


def _wanted(row: Row) -> str:
    """What a failed row should have got, in a few words."""
    if row.passed:
        return ""
    words = row.wanted.removeprefix("must_").replace("not_", "no ")
    if row.expected.by:
        words += f" by {row.expected.by}"
    if row.expected.reason:
        words += " with another reason"
    return words


def _label(row: Row) -> str:
    """The call, and the files that tell it from the same call in another row."""
    if row.expected.files:
        return f"{row.call} (with {', '.join(row.expected.files)})"
    return row.call


def cell(row: Row, hook: Hook) -> tuple[str, str]:
    """What a hook did with a call, in a word and in a sentence."""
    for trace in row.trace.walk():
        for run in trace.runs:
            if run.hook is hook:
                return run.answer.decision or _CELLS.get(run.fate, "-"), run.reason
    return "-", f"Its event, {hook.event}, did not fire."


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
        table.append(["ok" if row.passed else "FAIL", row.wanted, _label(row), row.got, *cells])
    matrix = plain.columns(table, "  ")
    if more := len(result.rows) - len(rows):
        matrix += f"\n  and {plain.count(more, 'more call')}"
    return plain.paragraphs(matrix, plain.columns(legend.items(), "  "))


def _headline(result: SuiteResult) -> str:
    headline = f"{plain.count(len(result.rows), 'call')} on {result.about.title}"
    trouble = _trouble(result)
    if result.failures:
        headline = f"{len(result.failures):,} of {headline}"
        return f"{headline}, and {trouble}" if trouble else headline
    if trouble and not result.passed:
        return f"{trouble}; {headline} passed"
    return f"{headline}, but {trouble}" if trouble else headline


def _trouble(result: SuiteResult) -> str:
    """What is wrong with the policy, whatever the calls got."""
    errors = result.errors
    dead = {error.hook for error in errors if error.code == "handler-cannot-start"}
    runs = [run for row in result.rows for run in row.trace.runs]
    dead |= {run.name for run in runs if run.fate == "could not start"}
    if len(dead) == 1:
        return f"hook {plain.line(str(dead.pop()))} cannot start"
    if dead:
        return f"{len(dead)} hooks cannot start"
    if errors:
        return f"the policy has {plain.count(len(errors), 'error')}"
    return ""


def _warning(result: SuiteResult) -> str:
    if not result.rows:
        return EMPTY_SUITE
    sentences = []
    if result.errors and result.strict:
        sentences.append("The suite is strict, so an error fails it.")
    elif result.errors and result.passed:
        sentences.append("To fail on errors, use --strict, `strict: true` or `strict=True`.")
    if result.vacuous:
        sentences.append(
            "This suite would pass with no hooks and no rules. "
            "Add a call that the policy must block or ask about."
        )
    return " ".join(sentences)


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
