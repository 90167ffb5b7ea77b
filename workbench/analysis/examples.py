"""Plays the catalogue's examples, for the reference page and for their test."""

from contextlib import ExitStack, closing

from workbench import firing, runtimes
from workbench.analysis.check import check
from workbench.analysis.port import port
from workbench.engine.findings import Finding
from workbench.findings.catalogue import as_text
from workbench.findings.codes import Code, Files
from workbench.findings.single_file import runtime_of
from workbench.workspace import Workspace
from workbench.workspace.scratch import write_files
from workbench.workspace.state import Locations, new_state


def findings_of(kind: Code, files: Files, found_by: str = "") -> list[Finding]:
    """The findings of a code's `example` or `fix`; by default, where that code is first found."""
    found_by = found_by or kind.found_by
    runtime = runtimes.get(kind.runtime)
    with ExitStack() as stack:
        scratch = stack.enter_context(closing(Workspace(new_state(runtime))))
        write_files(scratch, as_text(files))
        on_disk = Locations(scratch.project, None, None, False)  # ours, so it needs no sandbox
        workspace = stack.enter_context(closing(Workspace(new_state(runtime, on_disk))))
        if found_by == "check":
            findings = check(workspace.load()).findings
        elif found_by == "run":
            findings = firing.run(workspace, list(kind.steps)).findings
        elif found_by == "one file":
            _, findings = runtime_of(workspace.project / next(iter(files)))
        else:
            target = runtimes.get(kind.ported_to)
            ported = port(workspace, target, list(kind.steps), as_bench=lambda new: new)
            ported.bench.close()
            findings = ported.findings
        project = str(workspace.project)
    return [each._replace(message=each.message.replace(project, "<project>")) for each in findings]
