"""The whole site: built with every notebook run, then opened in a browser."""

import os
import re
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
# Without scripts, which would build the search index anew on each page.
PHONE = {"viewport": {"width": 375, "height": 700}, "java_script_enabled": False}
pytestmark = pytest.mark.needs("jq", "git")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(
        build,
        cwd=ROOT,
        env=os.environ | {"NO_MKDOCS_2_WARNING": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-5000:]
    return folder


@pytest.fixture(scope="module")
def address(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser, address, request):
    """A page that may ask nothing of another host, and log no error."""
    page, trouble = browser.new_page(**getattr(request, "param", {})), []
    page.route(
        lambda url: not url.startswith(address),
        lambda route: (trouble.append(route.request.url), route.abort()),
    )
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", trouble.append)
    yield page
    page.close()
    assert trouble == []


def test_each_notebook_can_be_downloaded_clean(site):
    for notebook in ROOT.glob("notebooks/*.ipynb"):
        assert (site / "download" / notebook.name).read_bytes() == notebook.read_bytes()
        assert (
            f"download/{notebook.name}"
            in (site / "notebooks" / notebook.stem / "index.html").read_text()
        )


def test_every_page_has_only_the_scripts_of_the_home_page(site):
    def scripts(page):
        return len(re.findall("<script", page.read_text()))

    assert {scripts(page) for page in site.rglob("index.html")} == {scripts(site / "index.html")}


def test_no_page_shows_a_path_of_the_machine_that_built_it(site):
    private = (f"{ROOT}/", f"{tempfile.gettempdir()}/tmp", f"{tempfile.gettempdir()}/workbench-")
    assert [
        (page, path)
        for page in site.rglob("*.html")
        for path in private
        if path in page.read_text()
    ] == []


@pytest.mark.needs("chromium")
def test_an_explorer_switches_without_a_kernel(page, address):
    page.goto(f"{address}notebooks/04-exit-codes/")
    explorer = page.locator(".output", has=page.locator("input[type=radio]")).first
    before = explorer.inner_text()
    explorer.locator("label").nth(1).click()
    assert explorer.inner_text() != before


@pytest.mark.needs("chromium")
def test_search_finds_the_tutorial(page, address):
    page.goto(address)
    page.get_by_placeholder("Search").click()
    page.keyboard.type("force-push", delay=50)
    expect(page.locator(".md-search-result__link[href*='01-first-guard']").first).to_be_visible(
        timeout=30_000
    )


@pytest.mark.needs("chromium")
@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_every_page_fits_a_phone_and_asks_nothing_outside(page, site, address):
    too_wide = []
    for path in sorted(site.rglob("index.html")):
        page.goto(f"{address}{path.relative_to(site)}")
        if page.evaluate("document.documentElement.scrollWidth") > 375:
            too_wide.append(path.parent.name)
    assert too_wide == []
