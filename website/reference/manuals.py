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
            "Each heading is a claim that we met in a vendor's manual or in an article, and that a recording of the "
            "real runtime refutes. Manuals change, so a claim may have been corrected since. While this page was "
            "built, the engine played each case again, and had to agree with the recording.",
            "In a case, `{root}` is its temporary folder, words that begin with `MARK_` show which texts reached the "
            "model, and `probes` are the files that its hooks wrote.",
            *(page(f"## {title}", *claims) for title, claims in sections.items()),
        )


def _claim(claim: dict[str, Any]) -> str:
    case = json.loads((CONFORMANCE / f"{claim['case']}.json").read_text("utf-8"))
    files = (
        f"{code(path)}\n\n{block(content) if isinstance(content, str) else json_block(content)}"
        for path, content in case["files"].items()
    )
    recording = page(
        f"{code(claim['case'])}: {prose(case['about'])}",
        *files,
        f"The conversation:\n\n{json_block(case['scenario'])}",
        f"What the real runtime did:\n\n{json_block(case['expect'])}",
    )
    return page(
        f"### “{prose(claim['claim'])}”",
        f"So {'says' if claim['by'] == 'the manual' else 'say'} {claim['by']}. **Recorded:** {prose(claim['truth'])}",
        folded(f"The case, recorded on {case['evidence']['version']}", recording),
        _played(claim["case"], case)
        if claim.get("imitated", True)
        else "The engine does not imitate this.",
    )


def _played(name: str, case: dict[str, Any]) -> str:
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
            picture = re.sub(
                rf"{re.escape(str(root.parent))}/tmp\w*", "{root}", timeline._repr_html_()
            )  # cut ones too
    summary = "<summary>The same, in the engine</summary>"
    return verbatim(f'<details class="example" data-search-exclude>{summary}{picture}</details>')
