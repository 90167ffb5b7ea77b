"""The screen keeps its work: saved on every change, and brought back by its cell."""

import json
import subprocess
import sys

import pytest

from workbench import Workbench, event
from workbench.bench import workspace_of
from workbench.notebook.ui import saving
from workbench.notebook.ui.requests import FireRequest

SCRIPT = "Bash, unless it starts with #!"
TEXT = "The file is empty"
TOKEN = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
GUARD = "#!/bin/sh\nexit 1\n"
HANDLER = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/guard.sh'}
SETTINGS = {"hooks": {"PreToolUse": [{"hooks": [HANDLER]}]}}


@pytest.fixture
def file(tmp_path, monkeypatch):
    folder = tmp_path / "notebooks"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("JPY_SESSION_NAME", str(folder / "mine.ipynb"))
    return folder / "mine.bench.json"


@pytest.fixture
def start(using, file):
    """Runs the cell in a new kernel. The last one has ended, unless it is to go on `beside`."""
    users = []

    def run_cell(bench=None, *, autosave=True, beside=False):
        saving._BY_PATH.clear()
        if users and not beside:
            users[-1].widget.close()
        bench = bench or Workbench()
        users.append(using(bench.ui(autosave=autosave)))
        users[-1].bench = bench
        return users[-1]

    yield run_cell
    for user in users:
        user.bench.close()


def names(user):
    return [hook.name for hook in user.bench.hooks]


def add(user, name):
    user.bench.add("Stop", f"echo {name}", name=name)


def beside(file):
    return sorted(path.name for path in file.parent.iterdir())


def test_everything_comes_back_and_nothing_runs(start, file, tmp_path):
    ran = tmp_path / "ran"
    user = start()
    assert beside(file) == [] and "will be saved in mine.bench.json" in user.reads
    user.bench.script("PreToolUse", f"touch {ran}; exit 2", name="guard")
    user.bench.use("block-commands", rules=[{"commands": ["one"]}, {"commands": ["two"]}])
    user.bench.permit(deny=["Read(a)", "Read(b)"])
    for switch in ("two", "deny Read(b)", "block-commands"):
        user.set(f"{switch} is on", False)
    user.set("Permission mode", "plan")
    user.click("Fire")
    user.click("Keep as a test")
    user.set("Project", "my-repo")
    user.set("Export as", "team")
    user.click("Start from nothing")
    user.set(SCRIPT, "echo half written")
    before = user.bench._workspace.state.copy()
    ran.unlink()

    user = start()
    user.widget._state.wait()
    assert user.bench._workspace.state == before and user.alerts == []
    assert user.find(SCRIPT).value == "echo half written"
    assert (user.find("Project").value, user.find("Export as").value) == ("my-repo", "team")
    assert "1 test, not run" in user.reads and not ran.exists()
    user.click("Fire")
    assert "1 of 1 passed" in user.reads and ran.exists()
    assert beside(file) == [file.name]


def test_an_opened_folder_comes_back_with_its_edit(start, project):
    root = project({".claude/settings.json": SETTINGS, "guard.sh": GUARD})
    user = start()
    add(user, "scratch")
    user.set("Folder", str(root))
    user.set("Its hooks run", "copy")
    user.click("Open")
    user.click("Edit")
    user.set(TEXT, GUARD.replace("1", "2"))

    user = start()
    assert user.bench.project == root and "1 unsaved file" in user.reads
    assert user.bench.fire("ls").verdict == "block"
    (root / "guard.sh").write_text("theirs")
    user.click("Edit")
    user.click("Save to disk")
    assert "has changed on disk" in user.alerts[0]
    user.click("Back to the scratch project")
    assert names(user) == ["scratch"]


def test_a_project_that_has_gone_loses_nothing(start, file, project):
    root = project({".claude/settings.json": {}})
    add(start(Workbench.load(root)), "guard")
    away = root.rename(root.with_name("away"))
    user = start()
    assert "does not exist" in user.alerts[0] and "mine.earlier-1.bench.json" in user.reads
    away.rename(root)
    user.set("Screen", "mine.earlier-1.bench.json")
    user.click("Open saved")
    assert (user.bench.project, names(user)) == (root, ["guard"])


def test_a_test_of_another_runtimes_event_comes_back(start):
    user = start()
    user.widget._state.fire(FireRequest("", event("PreCompact")))
    user.widget._state.wait()
    user.click("Keep as a test")
    user.set("Runtime", "gemini-api")
    user = start()
    assert (user.bench.runtime, user.alerts) == ("gemini-api", [])
    assert "1 test, not run" in user.reads


def test_two_notebooks_have_two_files(start, file, monkeypatch):
    add(start(), "first")
    monkeypatch.setenv("JPY_SESSION_NAME", str(file.with_name("other.ipynb")))
    other = start()
    assert names(other) == [] and "Saved here: mine.bench.json" in other.reads
    add(other, "second")
    assert names(start(autosave=file)) == ["first"]


def test_a_renamed_notebook_is_told_where_its_work_is(start, file, monkeypatch):
    add(start(), "first")
    file.with_name("mine.ipynb").touch()
    monkeypatch.setenv("JPY_SESSION_NAME", str(file.with_name("renamed.ipynb")))
    assert "another name" not in start().reads
    file.with_name("mine.ipynb").rename(file.with_name("renamed.ipynb"))
    user = start()
    assert "had another name, its work may be in mine.bench.json" in user.reads
    user.set("Screen", "mine.bench.json")
    user.click("Open saved")
    assert names(start()) == ["first"]


def test_a_second_kernels_later_work_is_named_after_a_restart(start):
    one = start()
    add(one, "first")
    add(start(beside=True), "second")
    one.widget.close()
    assert "later work in mine.copy-1.bench.json" in start().reads


@pytest.mark.parametrize("is_saved_first", [True, False])
def test_two_kernels_never_overwrite_each_other(start, file, is_saved_first):
    one = start()
    if is_saved_first:
        add(one, "both")
    two = start(beside=True)
    if not is_saved_first:
        add(one, "one")
    add(two, "two")
    add(one, "one")
    assert "goes on in mine.copy-1.bench.json" in two.reads and one.alerts == []
    shared = ["both"] if is_saved_first else []
    assert names(start(autosave="mine.copy-1.bench.json")) == [*shared, "two"]
    assert names(start()) == [*shared, "one"]


def test_a_file_that_was_changed_from_outside_stays(start, file):
    user = start()
    add(user, "first")
    file.write_text("theirs")
    add(user, "second")
    assert file.read_text() == "theirs"
    assert names(start(autosave="mine.copy-1.bench.json")) == ["first", "second"]


def test_a_new_bench_in_the_same_kernel_takes_over(start, using, file):
    old = start()
    add(old, "first")
    with Workbench() as bench:
        using(bench.ui(autosave=True))
        bench.add("Stop", "true", name="second")
        add(old, "stray")
    assert "ends with the kernel" in old.reads and beside(file) == [file.name]
    assert names(start()) == ["first", "second"]


DAMAGE = {
    "cut short": lambda text: text[:200],
    "not ours": lambda text: "[]",
    "a wrong type": lambda text: text.replace('"layer": "project"', '"layer": 1'),
    "a script outside its folder": lambda text: text.replace('"guard.sh":', '"../../guard.sh":'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_kept_and_named(start, file, damage):
    start().bench.script("Stop", "true", name="guard")
    damaged = DAMAGE[damage](file.read_text())
    file.write_text(damaged)
    user = start()
    assert "kept as mine.damaged-1.bench.json" in user.reads and names(user) == []
    add(user, "new")
    assert file.with_name("mine.damaged-1.bench.json").read_text() == damaged
    assert names(start()) == ["new"]


def test_a_file_with_a_bom_and_crlf_opens(start, file):
    add(start(), "guard")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert names(start()) == ["guard"]


@pytest.mark.parametrize("runtime", ["claude-code", "gemini-cli"])
def test_an_earlier_releases_packs_and_adapter_are_brought_up_to_date(start, file, runtime):
    user = start()
    user.bench.use("block-force-push")
    user.bench.script("PreToolUse", "exit 0", matcher="Bash", name="mine")
    user.set("Runtime", runtime)
    before = user.bench._workspace.state.copy()
    assert "import json" in file.read_text()
    file.write_text(file.read_text().replace("import json", "import old"))
    assert start().bench._workspace.state == before


def test_a_later_releases_file_stays_as_it_is(start, file):
    file.write_text('{"version": 2}')
    user = start()
    add(user, "new")
    assert "later release" in user.alerts[0] and file.read_text() == '{"version": 2}'


def test_a_save_that_fails_says_so_and_the_next_catches_up(start, file):
    (file.parent / "folder").touch()
    user = start(autosave="folder/mine.bench.json")
    add(user, "first")
    assert "not saved" in user.reads and "cannot be written" in user.reads
    (file.parent / "folder").unlink()
    add(user, "second")
    assert names(start(autosave="folder/mine.bench.json")) == ["first", "second"]


def with_env(**variables):
    bench = Workbench()
    bench.env.update(variables)
    return bench


def test_the_file_holds_no_secret_from_env(start, file):
    user = start(with_env(API_TOKEN=TOKEN, PLAIN="hunter2"))
    user.bench.script("PreToolUse", f"grep -q {TOKEN} && exit 2; exit 0", name="guard")
    user.set("A shell command", f"curl -u {TOKEN}")
    user.click("Fire")
    user.click("Keep as a test")
    user.set("Runtime", "codex")
    assert TOKEN not in file.read_text() and "hunter2" not in file.read_text()

    user = start()
    assert "Set API_TOKEN, PLAIN in bench.env" in user.reads
    assert "@withheld:env.API_TOKEN@ in their place" in user.reads
    user = start(with_env(API_TOKEN=TOKEN))
    assert user.alerts == [] and user.bench.fire(f"echo {TOKEN}").verdict == "block"


@pytest.mark.parametrize("secret", [TOKEN, "hunter22", 'hunter22"\\é!'])
def test_no_name_and_no_spelling_of_a_secret_is_saved(start, file, secret):
    user = start(with_env(PASSWORD=secret))
    user.bench.add("Stop", f"echo '{secret}'")  # its name is made from the command
    user.bench.use("block-commands", deny=["shred"], reason=secret)
    user.set("Runtime", "codex")
    assert secret[:8] not in file.read_text()

    drafts = workspace_of(user.bench).state.drafts
    assert len(names(start())) == 2
    assert workspace_of(start(with_env(PASSWORD=secret)).bench).state.drafts == drafts


@pytest.mark.parametrize("fault", ["", "}"])
def test_an_edit_of_the_settings_holds_no_secret_from_their_env(start, file, project, fault):
    root = project({".claude/settings.json": json.dumps({"env": {"API_TOKEN": TOKEN}}) + fault})
    user = start(Workbench.load(root, sandbox="copy"))
    user.click("Files")
    broken = user.find(TEXT).value + "half"
    user.set(TEXT, broken)
    assert "half" in file.read_text() and TOKEN not in file.read_text()
    user = start(Workbench.load(root, sandbox="copy"))
    user.click("Files")
    assert user.find(TEXT).value == broken


def test_a_python_object_is_named_and_the_rest_is_saved(start):
    bench = Workbench()
    bench.judge = lambda text: text
    user = start(bench)
    add(user, "guard")
    assert "It cannot hold the judge's function" in user.reads
    assert names(start()) == ["guard"]


def built(*commands):
    bench = Workbench()
    bench.permit(deny=[f"Bash({command})" for command in commands])
    return bench


def test_a_cell_that_builds_another_bench_wins_and_the_earlier_work_is_kept(start, file):
    add(start(built("a")), "clicked")
    assert names(start(built("a"))) == ["clicked"]
    user = start(built("a", "b"))
    assert (len(user.bench.rules), names(user)) == (2, [])
    assert "kept as mine.earlier-1.bench.json" in user.reads
    assert names(start(autosave="mine.earlier-1.bench.json")) == ["clicked"]


def test_any_other_screen_says_that_it_is_not_saved_and_can_be_saved_and_opened(start, file):
    user = start(autosave=False)
    add(user, "first")
    assert "ends with the kernel" in user.reads and beside(file) == []
    user.click("Save")
    add(user, "second")
    assert "Every change goes to mine.bench.json" in user.reads

    user = start(autosave=False)
    add(user, "unsaved")
    user.click("Save")
    assert "was not overwritten" in user.alerts[0]
    user.click("Open saved")
    assert names(user) == ["first", "second"] and "mine.earlier-1.bench.json" in user.reads
    add(user, "third")
    assert names(start()) == ["first", "second", "third"]
    assert names(start(autosave="mine.earlier-1.bench.json")) == ["unsaved"]


def test_starting_afresh_keeps_the_work_in_a_file(start):
    user = start()
    add(user, "old")
    user.click("Start afresh")
    assert names(user) == [] == names(start())
    assert names(start(autosave="mine.earlier-1.bench.json")) == ["old"]


CELLS = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("import workbench\\nbench = workbench.Workbench()\\n%load_ext workbench")
for cell, source in [("screen", "screen = bench.ui(autosave=True)"), *json.loads(sys.argv[1])]:
    shell.run_cell(source, cell_id=cell).raise_error()
print(shell.user_ns["bench"].to_python())
"""


def test_after_a_restart_a_cell_still_replaces_what_it_wrote(file):
    def kernel(*cells):
        output = subprocess.check_output(
            [sys.executable, "-c", CELLS, json.dumps(cells)], text=True
        )
        return output.partition("from workbench import")[2]

    use = 'bench.use("block-commands", deny=["{}"])'.format
    kernel(("a", "%%hook Stop\necho old"), ("b", use("old")), ("c", use("other")))
    code = kernel(("a", "%%hook Stop\necho new"), ("b", use("new")))
    assert "old" not in code and "echo new" in code and '["other", "new"]' in code
