"""A suite's result: a matrix of calls and hooks, as text, as HTML and as JUnit XML."""

from workbench.analysis.suites import Row, SuiteResult
from workbench.engine.findings import Finding
from workbench.engine.settings import Hook
from workbench.views import plain, summary
from workbench.views.junit import Case

EMPTY_SUITE = (
    "The suite is empty. Give it calls under must_block, must_ask, must_allow or must_not_block."
)

_MOST_ROWS = 200
MOST_TRACES = 40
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
    findings = shown_findings(result)
    parts = [
        f"{'PASSED' if result.passed else 'FAILED'}  {headline(result)}",
        plain.wrap(warning(result)),
        *map(plain.wrap, result.notes[:_MOST_FINDINGS]),
    ]
    parts += [plain.finding(finding) for finding in findings if finding.severity == "error"]
    parts.append(_matrix(result))
    for row in result.failures[:_MOST_REASONS]:
        sentences = [plain.wrap(sentence, "  ") for sentence in (row.why, *_pointers(row))]
        parts.append("\n".join([plain.line(repr(row)), *sentences]))
    parts += [plain.wrap(f"{label(row)}: {note}") for row in result.rows if (note := gap(row))]
    if not_reached := unreached(result):
        parts.append(f"No call reached:\n{plain.columns(not_reached, '  ')}")
    parts += [plain.finding(finding) for finding in findings if finding.severity != "error"]
    return plain.paragraphs(*parts)


def junit(result: SuiteResult) -> list[Case]:
    """One test case for each call. An empty suite, and each error of a strict one, add one."""
    cases = []
    for row in result.rows:
        seconds = sum(run.duration or 0 for run in row.trace.runs)
        case = Case(row.wanted, label(row), seconds=seconds)
        if not row.passed:
            message = " ".join([f"{row!r}.", row.why, *_pointers(row)])
            case = case._replace(problem="failure", message=message, details=str(row.trace))
        elif note := gap(row):
            case = case._replace(message=note)
        cases.append(case)
    if len(result.rows) == len(result.gaps):
        cases.append(Case("suite", "has calls", "failure", warning(result)))
    if result.strict:
        for error in result.errors:
            title = f"{error.code} at {error.where}"
            cases.append(Case("strict", title, "failure", error.message, str(error)))
    return cases


def _pointers(row: Row) -> list[str]:
    """For a row that failed, a sentence on each hook to look at."""
    return [
        f"Look at hook {run.name} ({run.hook.where}): {run.reason}"
        for run in row.suspects[:_MOST_SUSPECTS]
    ]


def gap(row: Row) -> str:
    """For a row that is marked as a known gap, whether it still is one."""
    if not row.expected.known_gap:
        return ""
    if row.met:
        return "It is marked as a known gap, but got what it must. Remove the mark."
    return f"Known gap ({row.expected.known_gap}): it {row.shortfall}."


def lists(result: SuiteResult) -> list[str]:
    """The lists that have rows on this runtime."""
    return list(dict.fromkeys(row.wanted for row in result.rows))


def notes(row: Row) -> list[str]:
    """What stands under a row's call in HTML."""
    if note := gap(row):
        return [note]
    if row.mismatch:
        return [f"It {row.shortfall}. {row.why}", *_pointers(row)]
    if not row.passed:
        return [row.why, *_pointers(row)]
    if row.trace.left_to_classifier or (row.guarded and row.decided_by.kind == "rule"):
        return [row.why]  # the classifier and rules have no column
    return []


def wanted(row: Row) -> str:
    """What a failed row should have got, in a few words."""
    if row.met:
        return ""
    words = row.wanted.removeprefix("must_").replace("not_", "no ")
    if row.expected.by:
        words += f" by {row.expected.by}"
    if row.expected.reason:
        words += " with another reason"
    elif row.mismatch and not row.expected.by:
        words += " with other effects"
    return words


def label(row: Row) -> str:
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
    rows = shown_rows(result)
    if not rows:
        return ""
    hooks = shown_hooks(result)
    names = [hook.name for hook in hooks]
    legend = {}
    if len("  ".join(names)) > _WIDEST_HOOK_NAMES:
        legend = {f"#{number}": name for number, name in enumerate(names, 1)}

    table = [["", "wanted", "call", "got", *(legend or names)]]
    for row in rows:
        cells = (cell(row, hook)[0] for hook in hooks)
        mark = "ok" if row.met else "gap" if row.passed else "FAIL"
        table.append([mark, row.wanted, label(row), summary.got(row), *cells])
    matrix = plain.columns(table, "  ")
    if more := len(result.rows) - len(rows):
        matrix += f"\n  and {plain.count(more, 'more call')}"
    return plain.paragraphs(matrix, plain.columns(legend.items(), "  "))


def headline(result: SuiteResult) -> str:
    calls = f"{plain.count(len(result.rows), 'call')} on {result.about.label}"
    if result.gaps:
        calls += f", with {plain.count(len(result.gaps), 'known gap')}"
    fault = trouble(result)
    if result.failures:
        calls = f"{len(result.failures):,} of {calls}"
        return f"{calls}, and {fault}" if fault else calls
    if fault and not result.passed:
        return f"{fault}; {calls} passed"
    return f"{calls}, but {fault}" if fault else calls


def trouble(result: SuiteResult) -> str:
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


def warning(result: SuiteResult) -> str:
    if not result.rows:
        return EMPTY_SUITE
    sentences = []
    if len(result.rows) == len(result.gaps):
        sentences.append("Every row is a known gap, so the suite shows nothing.")
    if result.errors and result.strict:
        sentences.append("The suite is strict, so an error fails it.")
    elif result.errors and result.passed:
        sentences.append("To fail on errors, use --strict, `strict: true` or `strict=True`.")
    if classified := sum(row.trace.left_to_classifier for row in result.rows):
        sentences.append(summary.left_to_classifier(classified))
    if result.vacuous:
        sentences.append(
            "This suite would pass with no hooks and no rules. "
            "Add a call that the policy must block or ask about."
        )
    return " ".join(sentences)


def shown_rows(result: SuiteResult, most: int = _MOST_ROWS) -> list[Row]:
    """The rows in their order. If there are too many, failures are kept first."""
    failures_first = sorted(result.rows, key=lambda row: row.passed)
    chosen = set(failures_first[:most])
    return [row for row in result.rows if row in chosen]


def shown_hooks(result: SuiteResult) -> list[Hook]:
    """The hooks that ran. If there are too many, those that gave a verdict are kept first."""
    not_reached = set(result.unreached_hooks)
    reached = [hook for hook in result.hooks if hook not in not_reached]
    deciding = {run.hook for row in result.rows for run in row.trace.runs if run.answer.decision}
    chosen = sorted(reached, key=lambda hook: hook not in deciding)[:_MOST_HOOKS]
    return [hook for hook in reached if hook in chosen]


def unreached(result: SuiteResult) -> list[tuple[str, str]]:
    """The name and the place of each hook and rule that no call reached."""
    rows = []
    for hook in result.unreached_hooks:
        rows.append((f"hook {hook.name}", f"{hook.event}, {hook.where}"))
    for rule in result.unreached_rules:
        rows.append((f"rule {rule.behavior} {rule.text}", str(rule.where)))
    return rows


def shown_findings(result: SuiteResult) -> list[Finding]:
    serious = [finding for finding in result.findings if finding.severity != "note"]
    return sorted(serious, key=lambda finding: finding.severity != "error")[:_MOST_FINDINGS]
