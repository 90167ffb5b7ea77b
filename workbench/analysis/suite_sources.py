"""Whatever stands for calls, as a suite: steps, a suite's file or result, or transcripts."""

import os

from workbench.analysis.expectations import as_rows
from workbench.analysis.suite_files import PLAIN, SUFFIXES, Suite, read_suite_for
from workbench.analysis.suites import SuiteResult, suite_run_by
from workbench.analysis.transcripts import Transcripts
from workbench.workspace import Workspace, as_path


def suite_of(calls: object, workspace: Workspace, *, transcripts: bool = False) -> Suite:
    """Read an argument for this bench. With `transcripts`, a path may also lead to those."""
    if isinstance(calls, Suite):
        return calls
    if isinstance(calls, SuiteResult):
        return suite_run_by(calls)
    if not names_a_file(calls, transcripts=transcripts):
        return Suite({PLAIN: as_rows(calls)})
    path = as_path(calls, "suite or transcript" if transcripts else "suite")
    if transcripts and path.suffix.lower() not in SUFFIXES:
        return Suite({}, transcripts=Transcripts(path, workspace))
    return read_suite_for(path, workspace.runtime)


def names_a_file(calls: object, *, transcripts: bool = False) -> bool:
    """A string is a shell command, unless it plainly names a suite, a transcript or a folder."""
    if not isinstance(calls, str):
        return isinstance(calls, os.PathLike)
    path = os.path.expanduser(calls)
    suffixes = (*SUFFIXES, ".jsonl") if transcripts else SUFFIXES
    if calls.lower().endswith(suffixes):
        # `cat a.json` is a command. A missing `a.json` is a path, so that it gets an error.
        return os.path.exists(path) or " " not in calls
    return transcripts and os.path.isdir(path)
