"""What a result gets once its hooks have run: an account of each run, and the findings."""

import sys

from workbench.engine.accounts import account_for_texts
from workbench.engine.jobs import Host
from workbench.engine.runtime import LoadedPolicy
from workbench.engine.settings import Hook
from workbench.engine.stages import ScriptFile
from workbench.engine.trace import Timeline, Trace
from workbench.findings import attach_findings
from workbench.findings.review import review_of


def explain(result: Trace | Timeline, loaded: LoadedPolicy, host: Host) -> None:
    _attach_scripts(result, loaded, host)
    account_for_texts(result)
    attach_findings(result, loaded)


def _attach_scripts(result: Trace | Timeline, loaded: LoadedPolicy, host: Host) -> None:
    """Give each hook that ran its programs, and its scripts as it saw them, edits included."""
    started = [run for trace in result.walk() for run in trace.runs if run.result]
    if not started:
        return
    contexts = review_of(loaded).contexts
    scripts: dict[Hook, list[ScriptFile]] = {}
    for hook in {run.hook for run in started} & contexts.keys():
        scripts[hook] = []
        for path in dict.fromkeys(piece.path for piece in contexts[hook].facts.pieces):
            if path is None:
                continue
            seen_at = path
            if path.is_relative_to(loaded.setup.project):
                seen_at = host.project / path.relative_to(loaded.setup.project)
            if text := host.read_file(seen_at):
                # Interned, since a suite keeps thousands of traces with the same script.
                scripts[hook].append(ScriptFile(contexts[hook].label(path), sys.intern(text)))
    for run in started:
        run.scripts = scripts.get(run.hook, [])
        run.programs = contexts[run.hook].programs if run.hook in contexts else ()
