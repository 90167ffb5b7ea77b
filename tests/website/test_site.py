"""The whole site: built with every notebook run, then opened in a browser, under a sub-path."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from website import notebooks
from workbench import Workbench, bash
from workbench.findings.catalogue import CATALOGUE

ROOT = Path(__file__).parents[2]
# Without scripts, which would build the search index anew on each page.
PHONE = {"viewport": {"width": 375, "height": 700}, "java_script_enabled": False}
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
SUB_PATH = "team/hooks"
REPOSITORY = "https://example.com/team/hooks"
pytestmark = pytest.mark.needs("jq", "git")


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A folder, and the address at which it is served."""
    folder = tmp_path_factory.mktemp("served")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def site(served):
    root, host = served
    folder = root / SUB_PATH
    variables = {
        "NO_MKDOCS_2_WARNING": "1",
        "WORKBENCH_SITE_URL": f"{host}/{SUB_PATH}",
        "WORKBENCH_REPO_URL": REPOSITORY,
    }
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(
        build, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-5000:]
    return folder


@pytest.fixture(scope="module")
def address(served, site):
    return f"{served[1]}/{SUB_PATH}/"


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


def pages_of(site):
    """All but the live page, which has scripts and tests of its own."""
    return sorted(set(site.rglob("index.html")) - {site / "try/index.html"})


def test_each_notebook_can_be_downloaded_clean(site, address):
    for notebook in ROOT.glob("notebooks/*.ipynb"):
        clean = notebooks.for_download(notebook, address)
        assert (site / "download" / notebook.name).read_text() == clean
        assert (
            f"download/{notebook.name}"
            in (site / "notebooks" / notebook.stem / "index.html").read_text()
        )


def test_every_page_has_only_the_scripts_of_the_home_page(site):
    def scripts(page):
        return len(re.findall("<script", page.read_text()))

    assert {scripts(page) for page in pages_of(site)} == {scripts(site / "index.html")}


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
    page.goto(f"{address}notebooks/1-4-exit-codes/")
    explorer = page.locator(".output", has=page.locator("input[type=radio]")).first
    before = explorer.inner_text()
    explorer.locator("label").nth(1).click()
    assert explorer.inner_text() != before


@pytest.mark.needs("chromium")
def test_search_finds_the_reference_entry_first(page, address):
    wanted = {
        "session_id": "reference/fields/#session_id",
        "PreToolUse": "runtimes/claude-code/pretooluse/",
        "hook_event_name": "reference/fields/#hook_event_name",
        "Stop": "runtimes/claude-code/stop/",
        "tool_use_id": "reference/fields/#tool_use_id",
        "BeforeTool": "runtimes/gemini-cli/beforetool/",
        "timeout": "reference/fields/#timeout",
        "suppressOutput": "reference/fields/#suppressOutput",
        "case sensitive": "runtimes/matchers/#matchers-are-case-sensitive",
        "fate": "reference/glossary/#fate",
    }
    page.goto(address)
    # The first result is a page, and under it the best of its sections. Enter opens the better.
    first = page.locator(".md-search-result__item").first
    for query, entry in wanted.items():
        search_for(page, query)
        path, _, anchor = entry.partition("#")
        expect(first.locator("a").first).to_have_attribute(
            "href", re.compile(re.escape(f"{address}{path}?")), timeout=120_000
        )
        if anchor:
            expect(first.locator("a").nth(1)).to_have_attribute("href", re.compile(f"#{anchor}$"))

    search_for(page, "first guard")
    expect(page.locator(".md-search-result__link[href*='1-1-first-guard']").first).to_be_visible()


def search_for(page, query):
    box = page.get_by_placeholder("Search")
    box.click()
    box.fill(query)
    box.press("End")  # the theme searches when a key is released


def test_search_does_not_index_traces(site):
    index = json.loads((site / "search/search_index.json").read_text())
    home = " ".join(entry["text"] for entry in index["docs"] if entry["location"] == "")
    assert "no-force-push" in (site / "index.html").read_text()
    assert "no-force-push" not in home


def copy(page, block):
    """Press a block's Copy button, and return what is then on the clipboard."""
    block.locator("button[data-clipboard-target]").click()
    return page.evaluate("navigator.clipboard.readText()")


@pytest.mark.needs("chromium")
@pytest.mark.parametrize("page", [CLIPBOARD], indirect=True)
def test_an_events_first_output_blocks_as_copied(page, address):
    page.goto(f"{address}runtimes/claude-code/pretooluse/")
    script = copy(page, page.locator(".highlight:has(button[data-clipboard-target])").first)
    with Workbench("claude-code") as bench:
        bench.script("PreToolUse", script)
        trace = bench.fire(bash("ls"))
    assert (trace.verdict, trace.decided_by.kind) == ("block", "hook")


@pytest.mark.needs("chromium")
@pytest.mark.parametrize("page", [CLIPBOARD], indirect=True)
@pytest.mark.parametrize("runtime", ["claude-code", "copilot-cli"])
def test_a_runtimes_first_example_works_as_copied(page, address, project, runtime):
    page.goto(f"{address}runtimes/{runtime}/")
    blocks = page.locator(".highlight:has(.filename)").all()
    files = {block.locator(".filename").inner_text(): copy(page, block) for block in blocks}
    assert len(files) == 2
    with Workbench.load(project(files), sandbox=False) as bench:
        assert bench.fire(bash("git push --force")).verdict == "block"
        assert bench.fire(bash("git push")).verdict != "block"


@pytest.mark.needs("chromium")
def test_the_404_page_works_at_any_depth(page, site, address):
    missing = f"{address}no/such/page/"
    page.route(missing, lambda route: route.fulfill(path=site / "404.html"))
    page.goto(missing)
    page.locator(".md-tabs").get_by_text("Runtimes").click()
    expect(page).to_have_url(f"{address}runtimes/")


def test_the_sitemap_lists_every_page(site, address):
    listed = re.findall("<loc>(.*?)</loc>", (site / "sitemap.xml").read_text())
    built = [f"{address}{page.relative_to(site)}" for page in pages_of(site)]
    assert sorted(f"{url}index.html" for url in listed) == sorted(built)


def test_the_install_line_installs_the_package(site, tmp_path):
    home = BeautifulSoup((site / "index.html").read_text(), "html.parser")
    pip, *arguments = shlex.split(home.select_one(".language-sh").get_text())
    assert (pip, arguments[0]) == ("pip", "install")
    only_ours = ["--no-deps", "--no-index", "--no-compile", "--target", tmp_path]
    subprocess.run([sys.executable, "-m", pip, *arguments, *only_ours], check=True)
    assert (tmp_path / "bin/workbench").exists()
    assert (tmp_path / "workbench/notebooks/1-1-first-guard.ipynb").exists()
    assert REPOSITORY in (site / "guide/install/index.html").read_text()


def test_findings_in_traces_link_to_the_catalogue(site):
    catalogue = (site / "reference/findings/index.html").read_text()
    assert [code for code in CATALOGUE if f'id="{code}"' not in catalogue] == []
    assert 'href="reference/findings/#' in (site / "index.html").read_text()


@pytest.mark.needs("chromium")
@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_every_page_fits_a_phone_and_asks_nothing_outside(page, site, address):
    too_wide = []
    for path in pages_of(site):
        page.goto(f"{address}{path.relative_to(site)}")
        if page.evaluate("document.documentElement.scrollWidth") > 375:
            too_wide.append(path.parent.name)
    assert too_wide == []
