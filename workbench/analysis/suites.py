"""Suites: lists of calls, each with the verdict that it must get."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from workbench.analysis.call_results import CallResult, objecting_runs
from workbench.analysis.call_runner import CallRunner
from workbench.analysis.check import check
from workbench.analysis.effects import unseen, wrong_file
from workbench.analysis.expectations import ACCEPTED, Expectation, is_named, simplest
from workbench.analysis.parallel import in_parallel
from workbench.analysis.suite_files import KEYS, Suite
from workbench.engine.findings import Finding
from workbench.engine.jobs import StopFlag
from workbench.engine.settings import Hook, Rule, Settings
from workbench.engine.stages import FAILURES, HookRun
from workbench.engine.steps import Step
from workbench.engine.trace import About, RuntimeReport, Trace
from workbench.errors import unknown
from workbench.findings.rules.unfinished import unfinished_jobs
from workbench.workspace import Workspace, as_path

_FAILURES_IN_REPR = 3


@dataclass(eq=False, repr=False)
class Row(CallResult):
    """One call of a suite.

    Attributes:
        wanted: The list that it stands in, such as `must_block`.
        expected: What else the row asks for, as `expect` takes it.
    """

    wanted: str
    expected: Expectation

    @property
    def passed(self) -> bool:
        """It got what it must, or is a known gap."""
        return self.met or bool(self.expected.known_gap)

    @property
    def met(self) -> bool:
        """It got what it must."""
        return self.got in ACCEPTED[self.wanted] and not self.mismatch

    @property
    def mismatch(self) -> str:
        """How a call with the right verdict falls short of what else the row asks, if it does."""
        if self.got not in ACCEPTED[self.wanted]:
            return ""
        expected = self.expected
        return (
            self._wrong_decider()
            or wrong_file(expected, self.watched)
            or unseen(expected.model_saw, self.trace.model_saw, "model")
            or unseen(expected.user_saw, self.trace.user_saw, "user")
        )

    def _wrong_decider(self) -> str:
        by, text = self.expected.by, self.expected.reason
        reasons = self._reasons(by) if by or text else []
        if by and not reasons:
            return f"{by} did not decide it"
        if text and not any(text in reason for reason in reasons):
            return f"its reason does not contain {text!r}"
        return ""

    def _reasons(self, by: str | None) -> list[str]:
        """The reason of each hook and rule that gave the verdict; with `by`, of that one alone."""
        reasons = []
        # A hook that agreed counts, since it is chance which of two finishes first.
        for run in objecting_runs(self.trace):
            if by is None or is_named(run.hook, by):
                # Not the runtime's wrapping, which may quote the hook's whole command line.
                reasons.append(run.answer.headline or run.answer.reason)
        if self.decided_by.kind == "rule" and (by is None or by in _deciding_rules(self.trace)):
            reasons.append(self.trace.why)
        return reasons

    @property
    def suspects(self) -> list[HookRun]:
        """For a row that failed, the hooks that should have acted, or should not have."""
        if self.passed or self.unknowns:
            return []
        if by := self.expected.by:
            return [run for run in self.trace.hooks if is_named(run.hook, by)]
        if deciding := [run for run in self.trace.runs if run.fate in ("decided", "agreed")]:
            return deciding
        if self.mismatch or self.wanted not in ("must_block", "must_ask"):
            return []
        runs = list(self.trace.gating_runs())
        broken = [run for run in runs if run.fate in FAILURES]
        started = [run for run in runs if run.result]
        return broken or started or runs

    @property
    def shortfall(self) -> str:
        """What it got, and its `mismatch`."""
        if self.mismatch:
            return f"got {self.got}, but {self.mismatch}"
        return f"got {self.got}"

    def to_dict(self) -> dict[str, Any]:
        own = {
            "wanted": self.wanted,
            "passed": self.passed,
            "by": self.expected.by,
            "reason": self.expected.reason,
            "files": list(self.expected.files),
            "known_gap": None if self.met else self.expected.known_gap,
            "mismatch": self.mismatch or None,
            "suspects": [run.name for run in self.suspects],
        }
        return own | super().to_dict()

    def __repr__(self) -> str:
        return f"{self.wanted} {self.call!r} {self.shortfall}"


def _deciding_rules(trace: Trace) -> list[str]:
    behavior = "deny" if trace.verdict == "block" else trace.verdict
    return [rule.text for rule in trace.rules if rule.behavior == behavior]


@dataclass(eq=False, repr=False)
class SuiteResult(RuntimeReport):
    """What each call of a suite got. It is true if the suite passed.

    Attributes:
        rows: One for each call, with its `trace`.
        hooks: Every configured hook.
        unreached_hooks: The hooks that no call started.
        unreached_rules: The rules that no call matched.
        vacuous: The suite would pass with no hooks and no rules, so it shows nothing about them.
        strict: Any of its `errors` fails the suite.
        notes: The commands that YAML cut short, where the suite came from a file.
    """

    view = "suite"

    about: About
    rows: list[Row]
    hooks: list[Hook]
    unreached_hooks: list[Hook]
    unreached_rules: list[Rule]
    vacuous: bool
    strict: bool
    notes: list[str]
    _workspace: Workspace
    _errors_by_reading: list[Finding]
    _suite: Suite

    @property
    def passed(self) -> bool:
        """Every call got what it must. An empty suite fails, as does a strict one with errors."""
        if self.strict and self.errors:
            return False
        return len(self.rows) > len(self.gaps) and not self.failures

    @property
    def failures(self) -> list[Row]:
        """The rows that did not get what they must."""
        return [row for row in self.rows if not row.passed]

    @property
    def gaps(self) -> list[Row]:
        """The rows that did not get what they must, and are accepted as known gaps."""
        return [row for row in self.rows if row.passed and not row.met]

    @property
    def wanted(self) -> dict[str, list[Step | Expectation]]:
        """The suite's rows, as `bench.test(**wanted)` takes them."""
        given = list(self._suite.rows())
        lists = {key: [simplest(row) for under, row in given if under == key] for key in KEYS}
        return {key: rows for key, rows in lists.items() if rows}

    @property
    def findings(self) -> list[Finding]:
        """What the calls showed to be wrong, and the errors that `check` finds, each once."""
        from_calls = [finding for row in self.rows for finding in row.trace.findings]
        for row in self.rows:
            from_calls += unfinished_jobs(row.trace)
        distinct: dict[tuple[object, ...], Finding] = {}
        for finding in (*self._errors_by_reading, *from_calls):
            key = (finding.code, finding.where, finding.hook)
            if key not in distinct or distinct[key].severity != "error":
                distinct[key] = finding
        return list(distinct.values())

    @property
    def errors(self) -> list[Finding]:
        """The findings that fail a strict suite, such as a hook that cannot start."""
        return [finding for finding in self.findings if finding.severity == "error"]

    def save(self, path: str | PathLike[str], project: str | PathLike[str] | None = None) -> Path:
        """Write the suite as YAML, for `workbench test`. The file says `strict: true`.

        `project` is the folder to test: by default the loaded one, or else the file's own. A file
        that is there keeps its comments. If it would lose a row or a key, it is backed up first,
        with a warning. Secrets in `bench.env` are saved as made-up values.
        """
        from workbench.analysis.suite_saving import save_suite  # YAML is slow to import

        folder = None
        if project is not None:
            folder = as_path(project, "project folder")
        file = as_path(path, "suite's file")
        saved = save_suite(file, self._workspace, self.wanted, folder, self._suite.file)
        if saved.backup:
            message = f"{file} held another suite, which is kept as {saved.backup.name}."
            warnings.warn(message, stacklevel=2)
        return saved.path

    def to_dict(self) -> dict[str, Any]:
        return self.about._asdict() | {
            "passed": self.passed,
            "strict": self.strict,
            "errors": len(self.errors),
            "notes": self.notes,
            "total": len(self.rows),
            "failed": len(self.failures),
            "known_gaps": len(self.gaps),
            "vacuous": self.vacuous,
            "rows": [row.to_dict() for row in self.rows],
            "unreached_hooks": [hook.to_dict() for hook in self.unreached_hooks],
            "unreached_rules": [rule.to_dict() for rule in self.unreached_rules],
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        """One line, since that is what pytest shows of a failed `assert`."""
        if not self.rows:
            return "<Suite failed: it has no calls>"
        total = len(self.rows)
        if not self.failures:
            noun = "call" if total == 1 else "calls"
            summary = f"{total} {noun}"
            if self.gaps:
                summary += f", known gaps: {len(self.gaps)}"
            if codes := sorted({error.code for error in self.errors}):
                summary += f", but errors: {', '.join(codes)}"
            return f"<Suite {'passed' if self.passed else 'failed'}: {summary}>"
        failures = self.failures
        listed = [repr(row) for row in failures[:_FAILURES_IN_REPR]]
        if len(failures) > _FAILURES_IN_REPR:
            listed.append("...")
        return f"<Suite failed {len(failures)} of {total}: {'; '.join(listed)}>"


def suite_run_by(result: SuiteResult) -> Suite:
    """With its file's `env`, `options` and the like."""
    return result._suite


def run_suite(
    workspace: Workspace, suite: Suite, jobs: int | None, *, sandboxed: bool = False
) -> SuiteResult:
    """Fire every call of a suite. `jobs` and `sandboxed` are as for a `CallRunner`."""
    runner = CallRunner(workspace, jobs, sandboxed=sandboxed)
    settings = runner.loaded.settings
    planned = list(suite.rows_on(workspace.runtime.name))
    for _, expected in planned:
        _check_decider(expected.by, settings)

    def fire(row: tuple[str, Expectation], cancel: StopFlag) -> Row:
        return fire_row(runner, *row, cancel)

    rows = list(in_parallel(workspace.host, fire, planned, runner.jobs, "Testing"))
    by_reading = check(runner.loaded).findings
    reached = {item for row in rows for item in _reached(row)}
    return SuiteResult(
        about=runner.loaded.about,
        rows=rows,
        hooks=settings.hooks,
        unreached_hooks=[hook for hook in settings.hooks if hook not in reached],
        unreached_rules=[rule for rule in settings.rules if rule not in reached],
        vacuous=_is_vacuous(runner, rows),
        strict=suite.strict,
        notes=list(suite.notes),
        _workspace=workspace,
        _suite=suite,
        _errors_by_reading=[finding for finding in by_reading if finding.severity == "error"],
    )


def fire_row(
    runner: CallRunner, key: str, expected: Expectation, cancel: StopFlag | None = None
) -> Row:
    result = runner.fire_row(expected, cancel)
    return Row(result.step, result.trace, key, expected, watched=result.watched)


def _check_decider(name: str | None, settings: Settings) -> None:
    """A row's `by` names a hook, a pack or a rule that exists."""
    if name is None or any(is_named(hook, name) for hook in settings.hooks):
        return
    names = [hook.name for hook in settings.hooks] + [rule.text for rule in settings.rules]
    if name not in names:
        raise unknown("hook or rule", name, names, "by")


def _reached(row: Row) -> Iterator[Hook | Rule]:
    """The hooks that a call started, and the rules that it matched."""
    for trace in row.trace.walk():
        for run in trace.runs:
            if run.job or run.result or run.fate == "duplicate":
                yield run.hook
        yield from trace.rules
        yield from trace.escaped


def _is_vacuous(runner: CallRunner, rows: list[Row]) -> bool:
    """Whether the suite would pass with no hooks and no rules."""
    bare = runner.with_settings(replace(runner.loaded.settings, hooks=[], rules=[]))

    def passes_anyway(row: Row) -> bool:
        # Only a call that a hook or a rule affected can get something else, so only it fires again.
        rewritten = any(stage.kind == "rewrite" for stage in row.trace.stages)
        expected = row.expected
        has_effects = expected.changed or expected.model_saw or expected.user_saw
        if rewritten or has_effects or row.unknowns or row.decided_by.kind in ("hook", "rule"):
            return fire_row(bare, row.wanted, row.expected).passed
        return row.passed

    return bool(rows) and all(map(passes_anyway, rows))
