"""The page of claims that recordings refute. Each case is played again while the page is built."""

import json
import re
import runpy
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from website.pages import verbatim
from website.reference.markdown import block, code, folded, json_block, page, prose
from website.reference.parts import CONFORMANCE
from workbench.analysis import firing
from workbench.workspace.scenario import read_scenario

CASES = runpy.run_path(str(CONFORMANCE / "case.py"))


def manuals_page() -> str:
    topics = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))
    with ThreadPoolExecutor(4) as pool:
        sections = {title: pool.map(_claim, claims) for title, claims in topics.items()}
        return page(
            "# What the manuals get wrong",
            "Each heading is a claim that we met in a vendor's manual or in an article, and that "
            "a recording of the real runtime refutes. Manuals change, so a claim may have been "
            "corrected since. While this page was built, the engine played each case again, and "
            "had to agree with the recording.",
            "In a case, `{root}` is its temporary folder, words that begin with `MARK_` show "
            "which texts reached the model, and `probes` are the files that its hooks wrote.",
            *(page(f"## {title}", *claims) for title, claims in sections.items()),
        )


def _claim(claim: dict[str, Any]) -> str:
    case = json.loads((CONFORMANCE / f"{claim['case']}.json").read_text("utf-8"))
    recording = page(
        f"{code(claim['case'])}: {prose(case['about'])}",
        *(_file(path, content) for path, content in case["files"].items()),
        f"The conversation:\n\n{json_block(case['scenario'])}",
        f"What the real runtime did:\n\n{json_block(case['expect'])}",
    )
    in_engine = "The engine does not imitate this."
    if claim.get("imitated", True):
        in_engine = _replay(claim["case"], case)
    return page(
        f"### “{prose(claim['claim'])}”",
        f"Claimed by {claim['by']}. **Recorded:** {prose(claim['truth'])}",
        folded(f"The case, recorded on {case['evidence']['version']}", recording),
        in_engine,
    )


def _file(path: str, content: object) -> str:
    if isinstance(content, str):
        return f"{code(path)}\n\n{block(content)}"
    return f"{code(path)}\n\n{json_block(content)}"


def _replay(name: str, case: dict[str, Any]) -> str:
    """The engine's trace of a case. Raises AssertionError if it disagrees with the recording."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "scenario.json").write_text(
            json.dumps(CASES["lay_out"](case, root, "{http}")), "utf-8"
        )
        workspace, steps = read_scenario(root / "scenario.json", sandbox=False)
        with closing(workspace):
            timeline = firing.run(workspace, steps)
            seen = CASES["observed"](timeline.summary, root, "{http}")
            if found := CASES["differences"](case["expect"], seen):
                raise AssertionError(f"The engine disagrees with {name}: {found}")
            # A pattern, since the trace may have cut the folder's name short.
            root_pattern = rf"{re.escape(str(root.parent))}/tmp\w*"
            picture = re.sub(root_pattern, "{root}", timeline._repr_html_())
    summary = "<summary>The same, in the engine</summary>"
    return verbatim(f'<details class="example" data-search-exclude>{summary}{picture}</details>')
