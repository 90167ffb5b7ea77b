"""What the real runtime did with a suite, as text, as HTML and as JUnit XML."""

from workbench.analysis.verify.result import Verification, VerifiedRow
from workbench.views import plain, summary
from workbench.views.junit import Case
from workbench.views.suite import EMPTY_SUITE

_MARKS = {"passed": "ok", "failed": "FAIL", "not verified": "?", "known gap": "gap"}
_SHELL_NOTES = {
    "stub": "Shell commands went to a stub, and did not run.",
    "sandbox": "Allowed shell commands ran inside the sandbox, under a time limit.",
}
MOST_TRACES = 40
_TOLD_IN_TABLE = 80
_TOLD_IN_NOTES = 400


def text(result: Verification) -> str:
    table = [["", "wanted", "call", "workbench", "runtime", "the model was told"]]
    for row in result.rows:
        cells = [row.wanted or "the same", row.call, summary.got(row.imitated)]
        cells.append(row.runtime or "not verified")
        table.append([_MARKS[row.status], *cells, told(row, _TOLD_IN_TABLE) or "-"])
    parts = [
        f"{verdict(result).upper()}  {headline(result)}",
        plain.wrap(warning(result)),
        *plain.findings(result.errors),
        plain.columns(table, "  ") if result.rows else "",
    ]
    for row in result.rows:
        if sentences := notes(row):
            if row.told:
                sentences.append(f"The model was told: {told(row, _TOLD_IN_NOTES)}")
            lines = [plain.wrap(note, "  ") for note in sentences]
            parts.append("\n".join([plain.line(row.call), *lines]))
    return plain.paragraphs(*parts, plain.wrap(method(result)))


def junit(result: Verification) -> list[Case]:
    """One test case for each call. One that was not verified is an error, since CI hides skips."""
    cases = []
    for row in result.rows:
        case = Case(row.wanted or "calls", row.call, message=" ".join(notes(row)))
        if not row.passed:
            case = case._replace(problem="failure" if row.status == "failed" else "error")
        cases.append(case)
    for finding in result.errors:
        cases.append(Case("strict", finding.code, "failure", finding.message))
    if not result.rows:
        cases.append(Case("suite", "has calls", "failure", warning(result)))
    return cases


def told(row: VerifiedRow, limit: int) -> str:
    """The end of what the model was told, on one line. A runtime puts its own words first."""
    words = " ".join(row.told.split())
    if len(words) > limit:
        words = "…" + words[-limit:]
    return plain.shown(words)


def verdict(result: Verification) -> str:
    if result.passed:
        return "passed"
    if result.unverified and not result.failures and not result.errors:
        return "not verified"
    return "failed"


def headline(result: Verification) -> str:
    about = result.about
    calls = f"{plain.count(len(result.rows), 'call')} on {about.title} {result.installed}"
    calls += f"{about.in_mode} (the workbench imitates {about.release})"
    if wrong := result.failures or result.unverified:
        return f"{len(wrong):,} of {calls}"
    return calls


def warning(result: Verification) -> str:
    if not result.rows:
        return EMPTY_SUITE
    sentences = []
    if result.failures and result.unverified:
        sentences.append(
            f"{plain.count(len(result.unverified), 'more call')} could not be verified."
        )
    if result.disagreements:
        calls = plain.count(len(result.disagreements), "call")
        sentences.append(
            f"The runtime disagrees with the workbench on {calls}; the runtime is what counts. "
            "`--save-cases DIR` (in Python, `.save_cases(DIR)`) saves them for a bug report."
        )
    if result.errors:
        sentences.append("The suite is strict, and the policy has errors.")
    if result.vacuous:
        sentences.append("This suite would pass with no hooks and no rules.")
    return " ".join(sentences)


def notes(row: VerifiedRow) -> list[str]:
    """What is wrong with a row, in sentences."""
    sentences = []
    if row.status == "failed" and row.wanted:
        shortfall = f", but {row.mismatch}" if row.mismatch else ""
        sentences.append(f"It is under {row.wanted}, and got {row.runtime}{shortfall}.")
    if row.status == "known gap":
        sentences.append(f"Known gap: {row.imitated.expected.known_gap}")
    if row.unverified:
        sentences.append(f"Not verified. {row.unverified}")
    if row.agrees is False:
        sentences.append(
            f"Disagreement: the runtime gave {row.runtime}, the workbench {row.workbench}."
        )
    if row.status == "failed" or row.agrees is False:
        sentences.append(f"The workbench says: {row.imitated.why}")
    return sentences


def method(result: Verification) -> str:
    return (
        f"Each call started {result.about.title} anew, in a sandbox with a throw-away project and "
        f"a scripted model. {_SHELL_NOTES[result.shell]}"
    )
