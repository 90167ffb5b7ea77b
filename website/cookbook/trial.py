"""Runs a recipe as a reader would: from the text of the page, in a new project."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from website.cookbook.model import Claim, Recipe
from workbench import Trace, Workbench
from workbench.engine.steps import Call

# Hooks get the build's own python3, ruff and workbench.
PATH = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
_FILE_BLOCK = re.compile(r'(?ms)^```\w+ title="([^"]+)"\n(.*?)^```$')


class RecipeError(Exception):
    """A recipe does not do what its page says."""


def files_in(markdown: str) -> dict[str, str]:
    """The text of each block, by the path in its title."""
    return dict(_FILE_BLOCK.findall(markdown))


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        if text.startswith("#!"):
            path.chmod(0o755)


@contextmanager
def project_with(files: Mapping[str, str]) -> Iterator[Path]:
    """A temporary git repository. The space in its name shows up a path that lacks quotes."""
    with TemporaryDirectory(prefix="recipe-") as folder:
        project = Path(folder).resolve() / "my project"
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", project], check=True)
        write_files(project, files)
        yield project


def bench_for(recipe: Recipe, runtime: str, project: Path) -> Workbench:
    # The files are our own, so they need no isolation. Only in a copy is a write applied.
    bench = Workbench.load(project, runtime, sandbox="copy")
    bench.env["PATH"] = os.pathsep.join([str(project / "bin"), PATH])
    bench.env["RUFF_NO_CACHE"] = "true"  # or the trace would list the cache's files too
    bench.options.update(recipe.tabs[runtime].options)
    return bench


def traces_of(recipe: Recipe, runtime: str, project: Path) -> list[Trace]:
    """Fire the recipe's claims. Raises if one is false, or if a finding is more than a note."""
    with bench_for(recipe, runtime, project) as bench:
        findings = list(bench.check().findings)
        problems = []
        traces = []
        for claim in recipe.claims_on(runtime):
            trace = bench.fire(claim.step)
            problems += [f"{problem}:\n{trace}" for problem in _problems(claim, trace)]
            findings += trace.findings
            traces.append(trace)
    problems += {f"{each.code}: {each.message}" for each in findings if each.severity != "note"}
    if problems:
        raise RecipeError(f"The recipe {recipe.name} fails on {runtime}: " + "\n".join(problems))
    return traces


def _problems(claim: Claim, trace: Trace) -> Iterator[str]:
    fates = {str(run.fate) for run in trace.runs} - {"not selected"}
    if not fates or fates - {"decided", "contributed", "no objection"}:
        yield "the hook did not run, or its answer was not used"
    decided = trace.verdict if "decided" in fates else None
    if decided != claim.verdict:
        yield f"the hook should decide {claim.verdict}, not {decided}"
    # A script that crashes blocks too, so a block alone proves little.
    if any("Traceback" in (run.stderr or "") for run in trace.runs):
        yield "the script crashed"
    told = "\n".join(each.text for each in trace.messages if each.audience == "model")
    if claim.tells not in told:
        yield f"the model should be told {claim.tells!r}"
    if claim.runs and claim.runs not in (trace.final_input or trace.input or {}).values():
        yield f"{claim.runs!r} should run"
    if claim.writes:
        name, text = claim.writes
        written = {Path(change.path).name: change.after or "" for change in trace.changes}
        if text not in written.get(name, ""):
            yield f"{name} should hold {text!r}"
    is_look_alike = claim == Claim(claim.step) and isinstance(claim.step, Call)
    if is_look_alike and (trace.changes or "contributed" in fates):
        yield "the hook should do nothing"
