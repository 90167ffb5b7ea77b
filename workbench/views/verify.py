"""What the real runtime did with a suite, as text, as HTML and as JUnit XML."""

from workbench.analysis.verify.result import Verification, VerifiedRow
from workbench.views import kit, plain
from workbench.views.junit import Case, as_xml
from workbench.views.suite import EMPTY_SUITE

_MARKS = {"passed": "ok", "failed": "FAIL", "not verified": "?"}
_SHELL_NOTES = {
    "stub": "Shell commands went to a stub, and did not run.",
    "sandbox": "Allowed shell commands ran inside the sandbox, under a time limit.",
}
_MOST_TRACES = 40
_TOLD_IN_TABLE = 80
_TOLD_IN_NOTES = 400


def text(result: Verification) -> str:
    table = [["", "wanted", "call", "workbench", "runtime", "the model was told"]]
    for row in result.rows:
        cells = [row.wanted or "the same", row.call, row.workbench, row.runtime or "not verified"]
        table.append([_MARKS[row.status], *cells, _told(row, _TOLD_IN_TABLE) or "-"])
    parts = [
        f"{_verdict(result).upper()}  {_headline(result)}",
        plain.wrap(_warning(result)),
        *map(plain.finding, result.errors),
        plain.columns(table, "  ") if result.rows else "",
    ]
    for row in result.rows:
        if notes := _notes(row):
            if row.told:
                notes.append(f"The model was told: {_told(row, _TOLD_IN_NOTES)}")
            lines = [plain.wrap(note, "  ") for note in notes]
            parts.append("\n".join([plain.line(row.call), *lines]))
    return plain.paragraphs(*parts, plain.wrap(_method(result)))


def html(result: Verification) -> str:
    return kit.render(
        "verify.html",
        result=result,
        verdict=_verdict(result),
        headline=_headline(result),
        warning=_warning(result),
        notes=_notes,
        told=_told,
        expandable=[row for row in result.rows if _notes(row)][:_MOST_TRACES],
        method=_method(result),
    )


def junit(result: Verification, name: str) -> str:
    """One test case for each call. One that was not verified is an error, since CI hides skips."""
    cases = []
    for row in result.rows:
        case = Case(row.wanted or "calls", row.call, message=" ".join(_notes(row)))
        if row.status != "passed":
            case = case._replace(problem="failure" if row.status == "failed" else "error")
        cases.append(case)
    for finding in result.errors:
        cases.append(Case("strict", finding.code, "failure", finding.message))
    if not result.rows:
        cases.append(Case("suite", "has calls", "failure", _warning(result)))
    return as_xml(f"{name} on {result.about.title} {result.installed}", cases)


def _told(row: VerifiedRow, limit: int) -> str:
    """The end of what the model was told, on one line. A runtime puts its own words first."""
    words = " ".join(row.told.split())
    if len(words) > limit:
        words = "…" + words[-limit:]
    return plain.shown(words)


def _verdict(result: Verification) -> str:
    if result.passed:
        return "passed"
    if result.unverified and not result.failures and not result.errors:
        return "not verified"
    return "failed"


def _headline(result: Verification) -> str:
    about = result.about
    calls = f"{plain.count(len(result.rows), 'call')} on {about.title} {result.installed}"
    calls += f" (the workbench imitates {about.release})"
    if wrong := result.failures or result.unverified:
        return f"{len(wrong):,} of {calls}"
    return calls


def _warning(result: Verification) -> str:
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


def _notes(row: VerifiedRow) -> list[str]:
    """What is wrong with a row, in sentences."""
    notes = []
    if row.status == "failed" and row.wanted:
        shortfall = f", but {row.mismatch}" if row.mismatch else ""
        notes.append(f"It is under {row.wanted}, and got {row.runtime}{shortfall}.")
    if row.unverified:
        notes.append(f"Not verified. {row.unverified}")
    if row.agrees is False:
        notes.append(
            f"Disagreement: the runtime gave {row.runtime}, the workbench {row.workbench}."
        )
    if row.status == "failed" or row.agrees is False:
        notes.append(f"The workbench says: {row.imitated.why}")
    return notes


def _method(result: Verification) -> str:
    return (
        f"Each call started {result.about.title} anew, in a sandbox with a throw-away project and "
        f"a scripted model. {_SHELL_NOTES[result.shell]}"
    )
