"""The whole site: built with every notebook run, then opened in a browser, under a sub-path."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import tomllib
from collections import Counter
from fnmatch import fnmatch
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from website import notebooks
from website.cookbook.recipes import RECIPES
from website.reference.event_pages import event_path
from website.search import SUMMARIES
from workbench import Workbench, bash, runtimes
from workbench.findings.catalogue import CATALOGUE

ROOT = Path(__file__).parents[2]
# Without scripts, which would build the search index anew on each page.
PHONE = {"viewport": {"width": 375, "height": 700}, "java_script_enabled": False}
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
SUB_PATH = "team/hooks"
REPOSITORY = "https://example.com/team/hooks"
# The theme searches when a key is released, and writes the count of results as it shows them.
SEARCH = """async (question) => {
  const box = document.querySelector(".md-search__input");
  const count = document.querySelector(".md-search-result__meta");
  await new Promise((shown) => {
    new MutationObserver(shown).observe(count, { childList: true });
    box.value = question;
    box.dispatchEvent(new KeyboardEvent("keyup"));
  });
  const root = new URL(".", location).pathname;
  return [...document.querySelectorAll(".md-search-result__item")].map((item) => {
    const links = [...item.querySelectorAll(":scope > a")];
    return {
      text: links.map((link) => link.textContent).join(" "),
      links: links.map((link) => link.pathname.slice(root.length) + link.hash),
    };
  });
}"""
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


def test_examples_lead_to_the_live_page(site):
    def links(path):
        soup = BeautifulSoup((site / path / "index.html").read_text(), "html.parser")
        targets = [each["href"].partition("#v1.")[0] for each in soup.select(".try-it a")]
        return {(site / path / target).resolve() for target in targets}

    claude = runtimes.get("claude-code")
    recipes = [f"cookbook/{recipe.name}" for recipe in RECIPES]
    outputs = f"runtimes/{event_path(claude, claude.events['PreToolUse'])}".removesuffix(".md")
    for path in (*recipes, outputs, "reference/findings", "notebooks/clinic"):
        assert links(path) == {site.resolve() / "try"}, path
    assert 'href="try/' in (site / "index.html").read_text()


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


def search_index(site):
    return json.loads((site / "search/search_index.json").read_text())["docs"]


def open_search(page, address):
    page.goto(address)
    page.get_by_placeholder("Search").click()
    expect(page.locator(".md-search-result__meta")).to_contain_text("Type to", timeout=120_000)


def search_for(page, question):
    """The results as the reader sees them: the text of each, and the addresses of its links."""
    return page.evaluate(SEARCH, question)


@pytest.mark.needs("chromium")
def test_a_question_finds_its_answer_in_the_first_three_results(page, site, address):
    questions = tomllib.loads(Path(__file__).with_name("questions.toml").read_text())
    open_search(page, address)
    missed = {}
    for question, answers in questions.items():
        results = search_for(page, question)
        shown = [link for result in results[:3] for link in result["links"]]
        if not any(fnmatch(link, answer) for link in shown for answer in answers):
            missed[question] = shown
        assert max(len(result["text"]) for result in results) < 400, question
    how = f"npm run --silent --prefix website/playground ask -- {site} QUESTION"
    assert not missed, f"{json.dumps(missed, indent=2)}\nTo see the scores: {how}"


@pytest.mark.needs("chromium")
def test_every_field_and_event_name_finds_its_entry_first(page, site, address):
    entries = {"session_id": [], "PreToolUse": []}
    for entry in search_index(site):
        if entry["location"].startswith("reference/fields/#"):
            entries.setdefault(entry["title"], []).append(entry["location"])
    for runtime in runtimes.every():
        for spec in runtime.events.values():
            location = f"runtimes/{event_path(runtime, spec).removesuffix('.md')}/"
            entries.setdefault(spec.name, []).append(location)

    open_search(page, address)
    first = {name: search_for(page, name)[0]["links"][-1] for name in entries}
    assert {name: link for name, link in first.items() if link not in entries[name]} == {}
    assert first["Stop"] == "runtimes/claude-code/stop/"


@pytest.mark.needs("chromium")
def test_a_term_or_a_title_finds_its_entry_first(page, address):
    wanted = {
        "case sensitive": "runtimes/matchers/#matchers-are-case-sensitive",
        "fate": "reference/glossary/#fate",
        "what is a hook": "reference/glossary/#hook",
        "first guard": "notebooks/1-1-first-guard/",
        "codex PreToolUse": "runtimes/codex/pretooluse/",
    }
    open_search(page, address)
    assert {words: search_for(page, words)[0]["links"][-1] for words in wanted} == wanted


@pytest.mark.needs("chromium")
def test_search_takes_any_text_and_small_words_are_no_prefixes(page, address):
    open_search(page, address)
    for nothing in ("a", "pr", "the", "*", "(", "<", "zzzzqqqq"):
        assert search_for(page, nothing) == [], nothing
    for odd in ("1", "+hook -x title:y^2~", "<b>hook</b> &amp;", "constructor hook", "hook " * 500):
        assert search_for(page, odd), odd
    assert "blockOnFailure" not in str(search_for(page, "block rm")[:3])
    assert search_for(page, "PreToolU")[0]["links"][0] == "runtimes/claude-code/pretooluse/"
    assert "matchers/" in search_for(page, "matchr")[0]["links"][0]


@pytest.mark.needs("chromium")
def test_search_works_by_keyboard_from_a_deep_page(page, address):
    page.goto(f"{address}runtimes/codex/stop/")
    expect(page).to_have_title("Stop (Codex) - Hook Workbench")
    page.keyboard.press("/")
    page.keyboard.type("tool_use_id")
    entry = page.locator(".md-search-result__item").first.locator("h2:visible")
    expect(entry).to_have_text("tool_use_id", timeout=120_000)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"{address}reference/fields/.*#tool_use_id"))


def test_the_search_index_has_nothing_that_differs_between_builds(site, address):
    an_id = r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}\b|toolu_\w{8}"
    a_time = r"\d\d:\d\d:\d\d|\d\dT\d\d|\b1\d{9,12}\b"
    a_place = f"/home/me|wbsite|{re.escape(address)}"
    varying = re.compile(f"{an_id}|{a_time}|{a_place}")
    found = {entry["location"]: varying.findall(str(entry)) for entry in search_index(site)}
    assert {location: texts for location, texts in found.items() if texts} == {}


def test_search_does_not_index_traces(site):
    home = [entry for entry in search_index(site) if entry["location"] == ""]
    assert "no-force-push" in (site / "index.html").read_text()
    assert home
    assert "no-force-push" not in str(home)


def test_each_summary_belongs_to_a_page(site):
    addresses = [entry["location"] for entry in search_index(site)]
    assert [each for each in SUMMARIES if not any(fnmatch(a, each) for a in addresses)] == []


def test_no_two_pages_have_one_title(site):
    titles = Counter(
        re.search("<title>(.*)</title>", page.read_text())[1] for page in pages_of(site)
    )
    assert [title for title, count in titles.items() if count > 1] == []


@pytest.mark.parametrize(
    "path", ["runtimes/claude-code", "reference/fields", "reference/glossary", "reference/findings"]
)
def test_a_long_page_opens_with_links_to_its_sections(site, path):
    article = (site / path / "index.html").read_text().partition("<article")[2]
    opening = article.partition("<h2")[0]
    anchors = re.findall('<h2 id="(.*?)"', article)
    assert anchors
    assert [anchor for anchor in anchors if f'href="#{anchor}"' not in opening] == []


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
