"""`python -m website.picture` draws the pictures in docs/assets again. It needs Chromium."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from playwright.sync_api import Browser, ViewportSize, sync_playwright

from website.reference.parts import home_example
from workbench.views.page import page

ASSETS = Path(__file__).parents[1] / "docs/assets"

_CELL = "from workbench import Workbench\n\nbench = Workbench()\nbench.ui()"
_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
_LAB_FLAGS = (
    "--allow-root",
    "--no-browser",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)


def draw_trace(browser: Browser) -> None:
    tab = browser.new_page(viewport=ViewportSize(width=720, height=900), device_scale_factor=2)
    tab.set_content(page(home_example()))
    tab.locator(".wb").first.screenshot(path=ASSETS / "trace.png")


def draw_screen(browser: Browser) -> None:
    """The screen in JupyterLab, after the three clicks that the guide names."""
    tab = browser.new_page(viewport=ViewportSize(width=1440, height=1800), device_scale_factor=1.5)
    tab.set_default_timeout(120_000)
    with _notebook_in_jupyterlab() as address:
        tab.goto(address)
        tab.wait_for_function(_IDLE)
        tab.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        screen = tab.locator(".wbw-screen")
        screen.get_by_role("button", name="Block a command", exact=True).click()
        screen.get_by_role("button", name="Save hook", exact=True).click()
        screen.get_by_role("button", name="Edit", exact=True).first.wait_for()
        screen.get_by_role("button", name="Fire", exact=True).first.click()
        screen.get_by_text("blocked it").first.wait_for()
        screen.screenshot(path=ASSETS / "screen.png")


@contextmanager
def _notebook_in_jupyterlab() -> Iterator[str]:
    """The address of a notebook that shows the screen, on a server with a temporary home."""
    with TemporaryDirectory() as folder:
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(_CELL)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, Path(folder, "screen.ipynb"))
        environment = os.environ | {"HOME": folder, "JUPYTER_RUNTIME_DIR": folder}
        command = [sys.executable, "-m", "jupyterlab", *_LAB_FLAGS]
        with subprocess.Popen(command, cwd=folder, env=environment) as server:
            try:
                about = _announcement(server, Path(folder, f"jpserver-{server.pid}.json"))
                yield f"{about['url']}lab/tree/screen.ipynb?token={about['token']}"
            finally:
                server.terminate()


def _announcement(server: subprocess.Popen[bytes], path: Path) -> dict[str, str]:
    """What the server writes about itself once it listens."""
    while server.poll() is None:
        try:
            return dict(json.loads(path.read_text("utf-8")))
        except (FileNotFoundError, ValueError):
            time.sleep(0.2)
    raise SystemExit("JupyterLab did not start.")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        draw_trace(chromium)
        draw_screen(chromium)
