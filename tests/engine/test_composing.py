import subprocess
import sys

import pytest

from workbench import Workbench, WorkbenchError, bash, event

GUARD = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}


@pytest.fixture
def bench():
    with Workbench() as bench:
        yield bench


def test_running_a_cell_twice_changes_nothing_more(bench):
    for _ in range(2):
        bench.add("PreToolUse", "exit 2", matcher="Bash")
        bench.script("Stop", "exit 0")
        bench.permit(deny=["Bash(rm *)"])
    assert (len(bench.hooks), len(bench.rules)) == (2, 1)


def test_a_name_replaces_its_hook(bench):
    bench.script("PreToolUse", "exit 2", name="guard")
    assert bench.fire("ls").verdict == "block"
    bench.script("PreToolUse", "exit 0", name="guard")
    assert (bench.fire("ls").verdict, len(bench.hooks)) == ("allow", 1)


def test_switching_and_removing(bench):
    bench.add("PreToolUse", "exit 2", name="guard")
    verdicts = []
    for change in (bench.disable, bench.enable, bench.remove):
        change("guard")
        verdicts.append(bench.fire("ls").verdict)
    assert (verdicts, bench.hooks) == (["allow", "block", "allow"], [])


def test_a_copy_is_independent(bench):
    bench.script("PreToolUse", "test -f armed && exit 2; exit 0", name="guard")
    bench.files({"armed": ""})
    with bench.copy() as other:
        assert other.fire("ls").verdict == "block"
        other.remove("guard")
        other.options["permission_mode"] = "plan"
    assert (bench.fire("ls").verdict, bench.options["permission_mode"]) == ("block", None)


def test_a_loaded_project_is_read_again_when_it_changes_and_never_written(project):
    folder = project({".claude/settings.json": {}})
    with Workbench.load(folder, sandbox=False) as bench:
        bench.script("Stop", "exit 2", name="mine")
        assert (bench.fire("ls").verdict, bench.fire(event("Stop")).verdict) == ("allow", "block")
        project({".claude/settings.json": GUARD})
        assert bench.fire("ls").verdict == "block"
    assert [path.name for path in folder.rglob("*")] == [".claude", "settings.json"]


def test_the_home_folder_is_read_only_when_named(project, monkeypatch):
    home = project({".claude/settings.json": GUARD}, "home")
    monkeypatch.setenv("HOME", str(home))
    folder = project({".claude/settings.json": {}})
    assert Workbench.load(folder).hooks == []
    assert [hook.layer for hook in Workbench.load(folder, home=home).hooks] == ["user"]


@pytest.mark.needs("git")
def test_a_scratch_project_can_have_a_history(bench):
    bench.files({"a.txt": "one\n"})
    bench.commit()
    bench.files({"a.txt": "two\n"})
    bench.add("Stop", "git diff --name-only")
    assert bench.fire(event("Stop")).hooks[0].stdout == "a.txt\n"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda bench: Workbench("claude"), "claude-code"),
        (lambda bench: Workbench.load("no-such-folder"), "'no-such-folder' does not exist"),
        (lambda bench: bench.add("PreToolUs", "true"), "PreToolUse"),
        (lambda bench: bench.add("Stop", "true", timout=1), "timeout"),
        (lambda bench: bench.add("Stop", "true", layer="usr"), "user"),
        (lambda bench: bench.fire(event("Stpo")), "Stop"),
        (lambda bench: bench.fire(5), "not a step"),
        (lambda bench: bench.options.update(permision_mode="plan"), "permission_mode"),
        (lambda bench: bench.options.update(permission_mode="accept"), "acceptEdits"),
        (lambda bench: bench.files({"../outside": ""}), "outside"),
        (lambda bench: bash("ls").given(answer="alow"), "allow"),
    ],
)
def test_a_mistake_names_its_cause_and_changes_nothing(bench, mistake, message):
    with pytest.raises(WorkbenchError, match=message):
        mistake(bench)
    assert bench.hooks == []


def test_a_project_of_several_runtimes_names_them(project):
    folder = project({".claude/settings.json": {}, ".cursor/hooks.json": {}})
    with pytest.raises(
        WorkbenchError,
        match=r"claude-code \(.claude/settings.json\), cursor \(.cursor/hooks.json\)",
    ):
        Workbench.load(folder)


def test_importing_loads_no_notebook_or_template_library():
    slow = "{'jinja2', 'ipywidgets', 'IPython', 'mcp'}"
    probe = f"import sys, workbench; print(sorted({slow} & sys.modules.keys()))"
    assert (
        subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout
        == "[]\n"
    )


def test_settings_that_may_not_be_read_are_not_taken_for_none(project, monkeypatch):
    bench = Workbench.load(project({".claude/settings.json": GUARD}))

    def refuse(path, **_):
        raise PermissionError

    with (
        monkeypatch.context() as patch,
        pytest.raises(WorkbenchError, match=r"settings\.json: cannot be read"),
    ):
        patch.setattr("workbench.workspace.policy.os.stat", refuse)
        bench.check()
