"""Computed parts of written pages."""

import json
from collections import Counter
from pathlib import Path

from website.environment import REPO_URL, SITE_URL, wheel
from website.pages import verbatim
from website.reference.markdown import block, page, table, unsearched
from workbench import Trace, Workbench, bash, runtimes

CONFORMANCE = Path(__file__).parents[2] / "tests/conformance"


def home_example() -> Trace:
    """Two guards, of which one works."""
    with Workbench("claude-code") as bench:
        guard = 'grep -q -e "{}" || exit 0\necho "{} is not allowed" >&2\nexit 2'
        bench.script(
            "PreToolUse",
            guard.format("--force", "Force-pushing"),
            matcher="Bash",
            name="no-force-push",
        )
        bench.script("PreToolUse", guard.format("rm -rf", "Deleting"), matcher="bash", name="no-rm")
        trace = bench.fire(bash("git push --force"))
    assert trace.verdict == "block"
    return trace


def home_trace() -> str:
    return verbatim(f"<div data-search-exclude>{home_example()._repr_html_()}</div>")


def install_from_home() -> str:
    return unsearched(_install(to_root=""))


def install() -> str:
    return unsearched(_install(to_root="../"))


def _install(to_root: str) -> str:
    """How to install the wheel that this site serves. `to_root` leads up from the page."""
    path = wheel().path
    if SITE_URL:
        return block(f'pip install "hook-workbench[lab] @ {SITE_URL}/{path}"', "sh", copy=True)
    return page(
        f"[Download the package]({to_root}{path}), and in its folder run:",
        block(f'pip install "./{Path(path).name}[lab]"', "sh", copy=True),
    )


def clone() -> str:
    if not REPO_URL:
        return page("In a clone of the repository:", block("make lab", "sh"))
    commands = f"git clone {REPO_URL} hook-workbench\ncd hook-workbench\nmake lab"
    return page(
        f"The source is in [the repository]({REPO_URL}).", unsearched(block(commands, "sh"))
    )


def case_counts() -> str:
    """How many cases each runtime has, by their evidence."""
    counts: dict[str, Counter[str]] = {}
    for runtime in runtimes.every():
        cases = CONFORMANCE.glob(f"cases/{runtime.name}/**/*.json")
        kinds = Counter(json.loads(path.read_text("utf-8"))["evidence"]["kind"] for path in cases)
        kinds["faults"] = len(list(CONFORMANCE.glob(f"faults/{runtime.name}/*.json")))
        counts[runtime.title] = kinds
    counts["**All**"] = sum(counts.values(), Counter())
    columns = ("recorded", "source", "documented", "faults")
    rows = [[title, *(str(kinds[kind]) for kind in columns)] for title, kinds in counts.items()]
    return table(("Runtime", "Recorded", "From source", "From the manual", "Faults"), rows)
