"""The screen in a real JupyterLab, in Chromium."""

import json
import os
import re
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

WAIT_SECONDS = 120  # seconds, for a loaded machine; nothing waits for longer than it must
CELL = "from workbench import Workbench\nbench = Workbench()\nbench.ui()"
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


@pytest.fixture
def notebook_url(project):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    quiet = (
        "JUPYTER_CONFIG_DIR/lab/user-settings/"
        "@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    )
    root = project({"screen.ipynb": nbformat.writes(notebook), quiet: {"fetchNews": "false"}})
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("JUPYTER")}
    env = inherited | {name: str(root / name) for name in FOLDERS}
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *FLAGS], cwd=root, env=env)
    try:
        about = announced(server, root / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json")
        yield f"{about['url']}lab/tree/screen.ipynb?token={about['token']}"
    finally:
        server.terminate()
        server.wait(WAIT_SECONDS)


def announced(server, path):
    deadline = time.monotonic() + WAIT_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return json.loads(path.read_text())
        except (FileNotFoundError, ValueError):
            time.sleep(0.1)
    pytest.fail("JupyterLab did not start")


@pytest.mark.needs("chromium")
def test_build_a_guard_fire_switch_it_off_and_read_the_change(browser, notebook_url):
    page = browser.new_page(viewport={"width": 1400, "height": 1400})
    page.set_default_timeout(WAIT_SECONDS * 1000)
    screen = page.locator(".wbw-screen")

    def click(name):
        screen.get_by_role("button", name=name, exact=True).click()

    def read(text):
        expect(screen).to_contain_text(text, use_inner_text=True, timeout=WAIT_SECONDS * 1000)

    page.goto(notebook_url)
    page.wait_for_function(IDLE)
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

    click("Block a command")
    screen.get_by_label("Only for").fill("Bash|Write")
    read("selects 2 of")
    click("Save hook")
    switch = screen.get_by_label("guard is on")
    switch.wait_for()
    click("Fire")
    read("Hook guard blocked it: Force-pushing is not allowed")

    switch.uncheck()
    click("Fire again")
    read("guard: decided → switched off")
    read(re.compile(r"was\W+blocked,\s+now\W+asked"))
    expect(screen.get_by_role("alert")).to_have_count(0)
