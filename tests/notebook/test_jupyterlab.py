"""The screen in a real JupyterLab, in Chromium. The tests share a server and a tab, for speed."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.needs("chromium")

WAIT_SECONDS = 120  # for a loaded machine; nothing waits for longer than it must
CELL = "from workbench import Workbench\nbench = Workbench()\nbench.ui()"
PLAYGROUND = Path(__file__).parents[2] / "notebooks/playground.ipynb"
FOLDERS = ("HOME", "IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
FLAGS = (
    "--allow-root",
    "--no-browser",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)
IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"


REPLACE_CELLS = """async (sources) => {
    const { model, sessionContext } = jupyterapp.shell.currentWidget;
    model.sharedModel.deleteCellRange(0, model.cells.length);
    model.sharedModel.insertCells(0, sources.map((source) => ({ cell_type: "code", source })));
    if (!sessionContext.session) await sessionContext.changeKernel({ name: "python3" });
}"""
EDIT_LAST_CELL = """(source) => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = notebook.widgets.length - 1;
    notebook.activeCell.model.sharedModel.setSource(source);
}"""
SCRIPT = "#!/bin/sh\ngrep -q force || exit 0\necho 'Blocked: no force-push' >&2\nexit 1\n"
HANDLER = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/guard.sh'}
SETTINGS = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [HANDLER]}]}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    quiet = root / (
        "JUPYTER_CONFIG_DIR/lab/user-settings/"
        "@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    )
    quiet.parent.mkdir(parents=True)
    quiet.write_text(json.dumps({"fetchNews": "false"}))
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("JUPYTER")}
    env = inherited | {name: str(root / name) for name in FOLDERS}
    env.pop("WORKBENCH_STATIC", None)
    process = subprocess.Popen([sys.executable, "-m", "jupyterlab", *FLAGS], cwd=root, env=env)
    try:
        yield announced(process, root / "JUPYTER_RUNTIME_DIR" / f"jpserver-{process.pid}.json")
    finally:
        process.terminate()
        process.wait(WAIT_SECONDS)


def announced(server, path):
    deadline = time.monotonic() + WAIT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return json.loads(path.read_text())
        except (FileNotFoundError, ValueError):
            time.sleep(0.1)
    pytest.fail("JupyterLab did not start")


class Lab:
    """One browser tab. Its locators see the notebook that is in front."""

    def __init__(self, page, server):
        self.page = page
        self.file = Path(server["root_dir"], "screen.ipynb")
        notebook = nbformat.v4.new_notebook()
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.file)
        page.goto(f"{server['url']}lab/tree/{self.file.name}?token={server['token']}")
        page.wait_for_function(IDLE)

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
            [name, arguments],
        )

    def open(self, file, **arguments):
        self.command("docmanager:open", path=file.name, **arguments)
        in_front = "name => jupyterapp.shell.currentWidget?.context?.path === name"
        self.page.wait_for_function(in_front, arg=file.name)
        panel = self.page.evaluate("jupyterapp.shell.currentWidget.id")
        self.notebook = self.page.locator(f"#{panel} .jp-Notebook")
        self.screen = self.notebook.locator(".wbw-screen")

    def run(self, *sources):
        """Put these cells in place of the notebook's, and run them."""
        self.open(self.file)
        self.page.evaluate(REPLACE_CELLS, list(sources))
        self.page.wait_for_function(IDLE)
        self.command("notebook:run-all-cells")

    def run_notebook(self, file):
        self.open(file)
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.ready")
        self.command("notebook:run-all-cells")

    def restart_and_run(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.command("notebook:clear-all-cell-outputs")
        expect(self.screen).to_have_count(0)
        self.command("notebook:run-all-cells")

    def fill(self, label, text):
        field = self.screen.get_by_label(label, exact=True)
        field.fill(text)
        field.blur()

    def block(self, command):
        self.click("Block a command")
        self.fill("Commands", command)
        self.click("Save hook")
        self.screen.get_by_label(f"{command} is on").wait_for()

    def button(self, name):
        return self.screen.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).first.click()

    def read(self, text):
        expect(self.notebook).to_contain_text(text, use_inner_text=True)

    def tab_to(self, target):
        target.wait_for()
        for _ in range(60):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {target}")


@pytest.fixture(scope="module")
def lab(browser, server):
    context = browser.new_context(
        viewport={"width": 1440, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
    )
    context.set_default_timeout(WAIT_SECONDS * 1000)
    expect.set_options(timeout=WAIT_SECONDS * 1000)
    yield Lab(context.new_page(), server)
    expect.set_options(timeout=None)


@pytest.mark.needs("bwrap")
def test_open_a_project_edit_its_script_fire_and_save(lab, project):
    root = project({".claude/settings.json": SETTINGS, "guard.sh": SCRIPT})
    lab.run(CELL)
    lab.click("Open a project folder")
    lab.screen.get_by_label("Folder", exact=True).fill(str(root))
    lab.page.keyboard.press("Enter")
    lab.read("exit-code-does-not-block")
    lab.click("Fire")
    lab.read("This call")

    lab.click("Edit")
    text = lab.screen.locator(".wbw-code textarea")
    expect(text).to_have_value(SCRIPT)
    fixed = SCRIPT.replace("exit 1", "exit 2")
    text.fill(fixed)
    text.press("Shift+Enter")
    lab.read("Hook guard.sh blocked it")
    lab.read("+exit 2")
    assert (root / "guard.sh").read_text() == SCRIPT

    expect(lab.button("Save to disk")).to_be_in_viewport(ratio=1)
    lab.click("Save to disk")
    lab.read("Saved.")
    assert (root / "guard.sh").read_text() == fixed


def test_the_playground_keeps_its_work_and_adding_a_rule_removes_none(lab, tmp_path):
    playground = Path(shutil.copy(PLAYGROUND, lab.file.parent))
    lab.run_notebook(playground)
    lab.block("rm -rf")
    lab.block("git push")
    lab.click("Fire")
    verdict = lab.screen.locator(".wbw-verdict")
    expect(verdict).to_contain_text("blocked it")
    for part in (verdict, lab.button("Keep as a test")):
        expect(part).to_be_in_viewport(ratio=0.99)
    assert lab.button("Keep as a test").bounding_box()["y"] > verdict.bounding_box()["y"]
    for name in ("Export", "Open saved"):
        expect(lab.button(name)).to_be_visible()
    lab.click("Keep as a test")
    lab.read("1 of 1 passed")

    lab.restart_and_run()
    lab.read("1 test, not run")
    for rule in ("rm -rf", "git push"):
        expect(lab.screen.get_by_label(f"{rule} is on")).to_be_checked()
    assert playground.with_suffix(".bench.json").is_file()

    lab.fill("Project", str(tmp_path))
    lab.click("Export")
    lab.read("EXPORTED")
    lab.click("Open a project folder")
    lab.fill("Folder", str(tmp_path))
    lab.click("Open")
    lab.read("a pack in .claude/settings.json")
    lab.block("npm publish")
    lab.click("Export")
    lab.read("EXPORTED")
    [settings] = tmp_path.rglob("block-commands.json")
    rules = json.loads(settings.read_text())["rules"]
    assert [rule["commands"] for rule in rules] == [["rm -rf"], ["git push"], ["npm publish"]]
    lab.button("Remove it").nth(1).click()
    lab.click("Export")
    lab.read("no longer blocks rm -rf")
    expect(lab.button("Export anyway")).to_be_visible()
    assert json.loads(settings.read_text())["rules"] == rules


def test_a_test_turns_red_when_its_guard_breaks_and_no_suite_is_replaced(lab, project, tmp_path):
    root = project({".claude/settings.json": SETTINGS, "guard.sh": SCRIPT.replace("1\n", "2\n")})
    lab.run(CELL.replace("Workbench()", f"Workbench.load({str(root)!r}, sandbox='copy')"))
    lab.click("Fire")
    lab.click("Keep as a test")
    lab.read("1 of 1 passed")
    subprocess.run(["sed", "-i", "s/exit 2/exit 0/", root / "guard.sh"], check=True)
    lab.click("Fire")
    lab.read("1 of 1 failed")

    four = tmp_path / "four.yaml"
    four.write_text("must_block: [a, b, c, d]\n")
    lab.fill("Suite", str(four))
    lab.click("Save as a suite")
    lab.read("was not overwritten")
    assert four.read_text() == "must_block: [a, b, c, d]\n"
    lab.screen.get_by_role("tab", name="Conversation").click()
    lab.screen.get_by_role("button", name="Fire", exact=True).locator("visible=true").click()
    lab.read("The model saw")


def test_a_renamed_cell_leaves_one_hook_and_typed_text_is_saved(lab, tmp_path):
    file = tmp_path / "typed.bench.json"
    first = CELL.replace("bench.ui()", f"%load_ext workbench\nbench.ui(autosave={str(file)!r})")
    lab.run(first, "%%hook Stop --name guard\ntrue", "%%hook Stop --name guard\nexit 2")
    lab.read("Replaced hook guard")
    lab.page.evaluate(EDIT_LAST_CELL, "%%hook Stop --name renamed\nexit 2")
    lab.command("notebook:run-cell")
    lab.read("which was guard")
    expect(lab.button("Remove it")).to_have_count(1)

    lab.click("Start from nothing")
    lab.screen.locator(".wbw-editor textarea").first.press_sequentially("half-written")
    lab.page.keyboard.press("ControlOrMeta+s")
    deadline = time.monotonic() + WAIT_SECONDS
    while "half-written" not in file.read_text() and time.monotonic() < deadline:
        lab.page.wait_for_timeout(100)
    assert "half-written" in file.read_text()


def test_the_form_by_keyboard_alone(lab):
    keys = lab.page.keyboard
    lab.run(CELL)
    prompt = lab.notebook.locator(".jp-InputPrompt").first
    run_number = prompt.inner_text()
    lab.button("Block a command").focus()
    keys.press("Enter")
    expect(lab.screen.get_by_label("Commands")).to_be_focused()
    expect(lab.button("Save hook")).to_be_in_viewport(ratio=1)
    keys.press("ControlOrMeta+a")
    keys.type("rm -rf")
    lab.tab_to(lab.screen.get_by_label("Reason"))
    keys.type("Don't delete folders")
    keys.press("Shift+Enter")

    lab.tab_to(lab.screen.get_by_label("rm -rf is on"))
    keys.press("x")  # in a notebook, this cuts the cell
    lab.tab_to(lab.screen.get_by_placeholder("A shell command"))
    keys.type("rm -rf build")
    keys.press("Shift+Enter")
    lab.read("Hook block-commands blocked it")
    lab.tab_to(lab.button("Keep as a test"))
    keys.press("Space")
    lab.read("1 of 1 passed")

    lab.tab_to(lab.button("As settings, and as Python"))
    keys.press("Enter")
    lab.tab_to(lab.screen.get_by_role("tab", name="Settings"))
    keys.press("ArrowRight")
    keys.press("Enter")
    lab.tab_to(lab.button("Copy"))
    keys.press("Enter")
    lab.read("Copied")
    copied = lab.page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("from workbench import") and "Don't delete folders" in copied
    expect(prompt).to_have_text(run_number)
    expect(lab.screen.get_by_role("alert")).to_have_count(0)


def test_a_double_click_removes_one_hook_and_a_switch_shows_its_effect(lab):
    hooks = "for name in 'abc':\n    bench.add('PreToolUse', f'echo {name} >&2; exit 2', name=name)"
    lab.run(CELL.replace("bench.ui()", f"{hooks}\nbench.ui()"))
    lab.screen.get_by_label("c is on").wait_for()
    lab.button("Remove it").first.hover()
    for count in (1, 2):  # slowly, so that the next row is under the pointer for the second
        lab.page.mouse.down(click_count=count)
        lab.page.mouse.up(click_count=count)
        lab.read("Removed a.")
    lab.click("Fire")
    lab.read("blocked it")
    expect(lab.button("Remove it")).to_have_count(2)

    lab.screen.get_by_label("b is on").uncheck()
    lab.read("Since this fire: b was switched off.")
    lab.click("Undo")
    expect(lab.button("Remove it")).to_have_count(3)


def test_with_no_kernel_a_saved_notebook_shows_its_last_results(lab):
    explorer = "from workbench import explore\nexplore(lambda n: f'Twice is {2 * n}', n=[1, 21])"
    lab.run(explorer, CELL)
    lab.notebook.get_by_role("button", name="21").click()
    for name in ("Block a command", "Save hook", "Fire"):
        lab.click(name)
    expect(lab.notebook.locator(".wbw-saved").last).to_contain_text("blocked it")
    assert "Saved result" not in lab.notebook.inner_text()
    lab.command("docmanager:save")

    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    notice = "getComputedStyle(document.querySelector('.wbw-screen'), '::before').content"
    lab.page.wait_for_function(f"{notice}.includes('The kernel has stopped')")

    saved = lab.file.read_text()
    copies = {
        "no-kernel": (saved, False),
        "new-kernel": (saved, True),
        # Any change from outside takes away the notebook's trust, and with it every style.
        "untrusted": (saved.replace("2 * n", "n * 2"), False),
    }
    for name, (text, start) in copies.items():
        file = lab.file.with_stem(name)
        file.write_text(text)
        kernel = {"shouldStart": start, "canStart": start}
        lab.open(file, kernelPreference=kernel)
        expect(lab.screen).to_have_count(0)
        for shown in ("Saved result", "n: 21", "Twice is 42", "Hook block-commands blocked it"):
            lab.read(shown)
        if start:  # the error is there, and must stay hidden
            expect(lab.notebook.get_by_text("model not found").first).to_be_attached()
        assert not re.search("model not found|Loading widget", lab.notebook.inner_text())
