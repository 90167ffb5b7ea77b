import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache

import pytest

PROGRAM_NAMES = {"chromium": ("chromium", "chromium-browser", "google-chrome")}


def find_program(name):
    return next(filter(None, map(shutil.which, PROGRAM_NAMES.get(name, (name,)))), None)


@cache
def bubblewrap_may_start():
    return (
        subprocess.run(
            ["bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"], capture_output=True
        ).returncode
        == 0
    )


def pytest_configure(config):
    # A loaded project gets a note if its user has agent settings, as whoever runs the tests may.
    home = tempfile.TemporaryDirectory(prefix="home")
    config.add_cleanup(home.cleanup)
    os.environ["HOME"] = home.name
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME"):
        os.environ.pop(name, None)
    # Hooks get this python3: one behind a version manager's shim takes five times as long to start.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    config.addinivalue_line(
        "markers", "needs(*programs): skip the test where one of these programs is missing"
    )


def pytest_runtest_setup(item):
    for name in (name for marker in item.iter_markers("needs") for name in marker.args):
        if not find_program(name):
            pytest.skip(f"needs {name}, which is not installed")
        if name == "bwrap" and not bubblewrap_may_start():
            pytest.skip("needs bwrap, which this system does not let start")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return failing_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failing_if_skipped((yield))


def failing_if_skipped(report):
    """CI installs every program, so that a skip there hides something."""
    if report.skipped and os.environ.get("WORKBENCH_NO_SKIPS"):
        report.outcome, report.longrepr = (
            "failed",
            f"Skipped, though WORKBENCH_NO_SKIPS is set: {report.longrepr}",
        )
    return report


@pytest.fixture
def project(tmp_path):
    """Writes files, by path, into a folder and returns it.

    A JSON value is dumped. Text that starts with `#!` is executable.
    """

    def make(files, name="project"):
        root = tmp_path.resolve() / name
        root.mkdir(parents=True, exist_ok=True)
        for relative, content in files.items():
            path = root / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content, indent=2)
            path.write_bytes(text.encode())
            if text.startswith("#!"):
                path.chmod(0o755)
        return root

    return make


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Playwright keeps an event loop running, so it lasts for one module."""
    from playwright.sync_api import sync_playwright

    if not (program := find_program("chromium")):
        pytest.skip("needs chromium, which is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        chromium = playwright.chromium.launch(executable_path=program, args=flags)
        yield chromium
        chromium.close()
