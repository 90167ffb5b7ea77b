"""The pages of surprising facts. The case behind each is played again while its page is built."""

import json
import runpy
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from website.pages import hide_folders, verbatim
from website.reference.markdown import block, code, folded, json_block, page, prose
from website.reference.parts import CONFORMANCE
from workbench import firing
from workbench.workspace.scenario import read_scenario

CASES = runpy.run_path(str(CONFORMANCE / "case.py"))


def manuals_page() -> str:
    return _page(
        "What the manuals get wrong",
        "Each heading is what a recording of the real runtime shows. Under it is what the "
        "vendor's manual says instead, in our words, with a link. Manuals change, so a claim may "
        "have been corrected since we read it: Claude Code's in a copy of 22 August 2026, "
        "Gemini CLI's in release 0.72.0, and Copilot CLI's at the linked commit.",
        claimed=True,
    )


def surprises_page() -> str:
    return _page(
        "Surprises in Claude Code",
        "Behaviour that is easy to guess wrong, each with the recording that shows it.",
        claimed=False,
    )


def _page(title: str, introduction: str, *, claimed: bool) -> str:
    topics = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))
    sections = []
    with ThreadPoolExecutor(4) as pool:
        for topic, facts in topics.items():
            if chosen := [fact for fact in facts if ("claim" in fact) == claimed]:
                sections.append(page(f"## {topic}", *pool.map(_fact, chosen)))
    return page(
        f"# {title}",
        introduction,
        "While this page was built, the engine played each case again, and had to agree with the "
        "recording. In a case, `{root}` is its temporary folder, words that begin with `MARK_` "
        "show which texts reached the model, and `probes` are the files that its hooks wrote.",
        *sections,
    )


def _fact(fact: dict[str, Any]) -> str:
    case = json.loads((CONFORMANCE / f"{fact['case']}.json").read_text("utf-8"))
    recording = page(
        f"{code(fact['case'])}: {prose(case['about'])}",
        *(_file(path, content) for path, content in case["files"].items()),
        f"The conversation:\n\n{json_block(case['scenario'])}",
        f"What the real runtime did:\n\n{json_block(case['expect'])}",
    )
    claim = ""
    if "claim" in fact:
        claim = f"[The manual]({fact['source']}) says that {prose(fact['claim'])}."
    in_engine = "The engine does not imitate this."
    if fact.get("imitated", True):
        in_engine = _replay(fact["case"], case)
    return page(
        f"### {prose(fact['title'])}",
        f"{prose(fact['truth'])} {claim}",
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
            picture = hide_folders(timeline._repr_html_(), "{root}")
    return folded("The same, in the engine", verbatim(picture))
