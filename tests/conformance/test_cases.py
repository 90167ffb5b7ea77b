"""Every case, through the engine in this process. Cases mostly wait, so they run in threads."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from case import lay_out, load_cases
from check import disagreements
from servers import serve_hook_routes

from workbench import firing
from workbench.workspace.scenario import read_scenario

HERE = Path(__file__).parent
AT_A_TIME = 6
NO_SERVER = "http://127.0.0.1:9"


def parameter(path):
    words = re.findall(r"\w+", path.read_text().replace("\\n", " "))
    needed = [program for program in ("jq", "node", "git") if program in words]
    return pytest.param(
        path, id=str(path.relative_to(HERE).with_suffix("")), marks=pytest.mark.needs(*needed)
    )


def contradictions(timeline):
    """Where the explanation of a call does not fit its outcome, which the case has recorded."""
    found = []
    for call in timeline.calls:
        decider = call.decided_by
        decided = {run.name for run in call.runs if run.fate == "decided"}
        at_an_event = any(stage.event and stage.verdict == call.verdict for stage in call.stages)
        if decider.kind == "hook" and at_an_event and decider.name not in decided:
            found.append(f"{decider} decided {call.title}, but that is not its fate")
        if call.outcome in ("ran", "failed") and call.verdict == "block":
            found.append(f"{call.title} ran, though {decider} blocked it")
    return found


class LaidOut:
    def __init__(self, path, root):
        self.case, self.root = json.loads(path.read_text()), root
        self.server, self.http = None, NO_SERVER
        if "{http}" in path.read_text():
            self.server, self.http = serve_hook_routes(self.case.get("http", {}), root / "probe")
        (root / "scenario.json").write_text(json.dumps(lay_out(self.case, root, self.http)))

    def run(self):
        try:
            workspace, steps = read_scenario(self.root / "scenario.json", sandbox=False)
            with closing(workspace):
                timeline = firing.run(workspace, steps)
                trace = json.loads(json.dumps(timeline.to_dict()))
                wrong = disagreements(self.case, trace, self.root, self.http)
                return wrong + contradictions(timeline)
        finally:
            if self.server:
                self.server.shutdown()
                self.server.server_close()
            shutil.rmtree(self.root, ignore_errors=True)


@pytest.fixture(scope="module")
def results(request, tmp_path_factory):
    """Starts all the selected cases.

    All are laid out first: a script cannot start while a fork holds it open for writing.
    """
    paths = [
        item.callspec.params["path"]
        for item in request.session.items
        if item.path == Path(__file__)
    ]
    base = tmp_path_factory.mktemp("cases").resolve()
    cases = {}
    for number, path in enumerate(paths):
        (base / str(number)).mkdir()
        cases[path] = LaidOut(path, base / str(number))
    pool = ThreadPoolExecutor(AT_A_TIME)
    yield {path: pool.submit(case.run) for path, case in cases.items()}
    pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize(
    "path", [parameter(path) for path in load_cases([HERE / "cases", HERE / "faults"])]
)
def test_the_engine_agrees(path, results):
    assert results[path].result() == []
