"""An export that is killed at any point is finished or undone by the next."""

import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from workbench import Workbench, WorkbenchError

SETTINGS = ".claude/settings.json"


class Killed(BaseException):
    pass


def version(number):
    bench = Workbench()
    bench.script("PreToolUse", f"exit {number}", name="guard")
    bench.script("Stop", "true", name=f"only-in-{number}")
    bench.permit(allow=f"Bash(curl {number})", layer="local")
    bench.permit(deny=f"Read({number})")
    return bench


def tree(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def export_until(monkeypatch, folder, is_last_call):
    """Export as a process would that dies at a call: nothing that it does later has any effect."""
    calls = count()
    is_dead = False

    def mortal(function):
        def call(*arguments, **keywords):
            nonlocal is_dead
            is_dead = is_dead or is_last_call(next(calls), arguments)
            if is_dead:
                raise Killed
            return function(*arguments, **keywords)

        return call

    with version(2) as bench, monkeypatch.context() as patch:
        bench.hooks  # noqa: B018  (makes its scratch project first)
        for name in ("replace", "unlink", "fsync", "rmdir"):
            patch.setattr(os, name, mortal(getattr(os, name)))
        try:
            bench.export(folder, name="team")
        except Killed:
            return True
    return False


def test_after_the_next_export_the_folder_is_the_old_one_or_the_new(tmp_path, monkeypatch):
    old, new = tmp_path / "old", tmp_path / "new"
    version(1).export(old, name="team")
    version(2).export(shutil.copytree(old, new), name="team")
    outcomes = []
    for last in count():
        folder = shutil.copytree(old, tmp_path / str(last))
        if not export_until(monkeypatch, folder, lambda number, _, last=last: number == last):
            break
        Workbench().export(folder)
        outcomes.append([tree(old), tree(new)].index(tree(folder)))
    assert outcomes == sorted(outcomes)
    assert min(outcomes.count(0), outcomes.count(1)) > 4


def test_a_file_that_was_edited_since_is_not_overwritten(tmp_path, monkeypatch):
    version(1).export(tmp_path, name="team")
    export_until(monkeypatch, tmp_path, lambda _, paths: str(paths[-1]).endswith(SETTINGS))
    path = tmp_path / SETTINGS
    path.write_text(json.dumps(json.loads(path.read_text()) | {"model": "mine"}))
    before = tree(tmp_path)
    assert "interrupted" in version(1).export(tmp_path, name="team", dry_run=True).warnings[0]
    assert tree(tmp_path) == before
    assert "has changed since" in version(1).export(tmp_path, name="team").warnings[0]
    assert json.loads(path.read_text())["model"] == "mine"
    assert [rule.text for rule in Workbench.load(tmp_path).rules] == ["Read(1)", "Bash(curl 1)"]
    assert not list(tmp_path.rglob(".workbench*"))


def test_an_allow_rule_does_not_outlive_a_real_kill(tmp_path):
    script = (
        "import os, pathlib, sys, workbench\n"
        "bench = workbench.Workbench()\n"
        "bench.permit(allow='Bash(curl *)')\n"
        "real = pathlib.Path.replace\n"
        "dies = lambda target: str(target).endswith('team.json') and os.kill(os.getpid(), 9)\n"
        "pathlib.Path.replace = lambda path, target: dies(target) or real(path, target)\n"
        "bench.export(sys.argv[1], name='team')"
    )
    folder = tmp_path / "repo"
    killed = subprocess.run(
        [sys.executable, "-c", script, folder], env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    assert (killed.returncode, "curl" in (folder / SETTINGS).read_text()) == (-signal.SIGKILL, True)
    Workbench().export(folder, name="team")
    assert "curl" not in (folder / SETTINGS).read_text()


@pytest.mark.parametrize("step", [["../other", "", ""], ["a", "", "../b"], ["a"]])
def test_a_journal_that_leads_elsewhere_is_refused(tmp_path, step):
    Path(tmp_path, ".workbench-export.ready").write_text(json.dumps([step]))
    with pytest.raises(WorkbenchError, match="Delete this file"):
        version(1).export(tmp_path)
