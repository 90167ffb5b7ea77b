"""The live page in Chromium, built alone and served under a sub-path.

The engine takes seconds to start, so the tests share one page, and open their work as links.
"""

import gzip
import json
import socket
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from case import load_cases
from playwright.sync_api import expect

from website.cookbook.recipes import RECIPES
from website.playground import clinic, examples, try_it
from website.playground.browser.trees import write_tree
from website.playground.browser.work import Supposed, Work
from website.playground.build import build
from website.playground.links import fragment
from website.playground.serving import serving
from website.reference.outputs import outputs_of
from workbench import firing, runtimes
from workbench.findings.catalogue import CATALOGUE
from workbench.workspace import Workspace

pytestmark = pytest.mark.needs("npm", "jq", "git")

TESTS = Path(__file__).parents[1]
PATIENCE = 180_000  # milliseconds, for a busy machine
SETTINGS = ".claude/settings.json"
PYTHON = 'python3 "$CLAUDE_PROJECT_DIR"/hook.py'
MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"

# The page's own client of the engine, without the drawing.
ASK_ALL = """async ([ask, fragments, more]) => {
    const { Engine, fromFragment } = await import("./engine.js");
    window.engine ??= new Engine(JSON.parse(document.getElementById("catalog").textContent));
    const replies = [];
    for (const fragment of fragments) {
        const request = { ask, work: fromFragment(fragment), ...more };
        const reply = await engine.ask(request, () => true).catch((e) => ({ error: `${e}` }));
        replies.push(JSON.stringify(reply, (key, value) => (key === "html" ? undefined : value)));
    }
    return replies;
}"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "team/hooks/try"
    build(folder)
    return folder


@pytest.fixture(scope="module")
def address(built):
    with serving(built.parents[2]) as host:
        yield f"{host}/team/hooks/try/"


@pytest.fixture(scope="module")
def shared(browser, address):
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(PATIENCE)
    page, trouble = context.new_page(), []
    own = (address, "blob:")
    context.on("request", lambda each: each.url.startswith(own) or trouble.append(each.url))
    page.on("pageerror", trouble.append)
    page.goto(address)
    yield page, trouble
    context.close()


@pytest.fixture
def page(shared):
    """It may ask nothing of another site, and throw no error."""
    page, trouble = shared
    trouble.clear()
    yield page
    assert trouble == []


def settled(page):
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
    return page.inner_text("#result")


def follow(page, link):
    page.evaluate(
        """(link) => new Promise((opened) => {
            history.replaceState(null, "", "#");
            addEventListener("hashchange", opened, { once: true });
            location.hash = link;
        })""",
        link,
    )
    return settled(page)


def fire(page):
    page.click("#fire")
    return settled(page)


def verdict(page):
    settled(page)
    return page.inner_text("#trace .wb-verdict").split()[1].strip(",:").lower()


def type_file(page, text):
    page.click(".cm-content")
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)
    settled(page)


def guard(command=PYTHON, script="", text="ls", **fields):
    group = {"hooks": [{"type": "command", "command": command, **fields}]}
    files = {SETTINGS: json.dumps({"hooks": {"PreToolUse": [group]}}), "hook.py": script}
    return Work("claude-code", files, {"kind": "commands", "text": text})


def example(title):
    return next(work for name, work in examples.offered() if title in name)


def shared_work(page):
    page.click("#share")
    read = "async (link) => (await import('./engine.js')).fromFragment(link.split('#')[1])"
    return Work.from_dict(page.evaluate(read, page.input_value("#link")))


def ask_all(page, works, ask="fire", **more):
    replies = page.evaluate(ASK_ALL, [ask, [fragment(work) for work in works], more])
    return [json.loads(reply) for reply in replies]


# Loading


def test_it_opens_on_a_trace_that_the_live_engine_then_confirms(page):
    assert verdict(page) == "block"
    expect(page.locator("#loading")).to_be_hidden()


def test_it_downloads_at_most_10_mb(built):
    files = [path for path in built.rglob("*") if path.is_file()]
    assert sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) <= 10_000_000


def test_the_trace_is_drawn_while_the_engine_loads(browser, address):
    with browser.new_page() as page:
        page.route("**/python.wasm*", lambda route: None)  # it never arrives
        page.goto(address)
        expect(page.locator("#trace")).to_contain_text("Do not force-push")
        expect(page.get_by_role("progressbar")).to_be_visible()


def test_an_edit_before_the_engine_starts_drops_what_was_supposed(browser, address):
    work = guard("sh hook.py", "exit 2")
    work.supposed = [Supposed("PreToolUse", "sh hook.py", code=2)]
    with browser.new_page() as page:
        page.route("**/python.wasm*", lambda route: None)
        page.goto(f"{address}#{fragment(work)}")
        page.get_by_role("button", name="hook.py").click()
        page.fill(".cm-content", "exit 0")
        page.wait_for_function("() => localStorage.length")
        assert shared_work(page).supposed == []


def test_a_browser_that_cannot_run_it_is_told_so(browser, address):
    with browser.new_page() as page:
        page.add_init_script("delete window.WebAssembly")
        page.goto(address)
        expect(page.locator("#notice")).to_contain_text("could not start the engine")
        expect(page.locator("#trace")).to_have_count(0)


# The same verdicts as at home


def try_it_examples():
    yield from examples.offered()
    for recipe in RECIPES:
        for runtime in recipe.tabs:
            yield f"{recipe.name} on {runtime}", try_it.of_recipe(recipe, runtime)
    for code in CATALOGUE:
        yield code, try_it.of_finding(code)
    for number, work in enumerate(clinic.faults(), 1):
        yield f"fault {number}", work
    for runtime in runtimes.every():
        for event in runtime.events if runtime.imitated else ():
            for output in outputs_of(runtime, event):
                for shape in output.shapes:
                    name = f"output: {runtime.name} {event} {shape.script}"
                    yield name, try_it.of_output(runtime, event, shape)


def native_verdicts(work, root):
    """With the host of this machine, which runs every hook."""
    write_tree([str(root)], work.tree(root))
    with closing(Workspace(work.bench_state(root))) as workspace:
        return [
            firing.run(workspace, row.steps).verdict
            if row.is_conversation
            else firing.fire(workspace, row.steps[0]).verdict
            for row in work.rows()
        ]


def test_every_example_gives_the_native_verdict_or_unknown(page, tmp_path):
    works = [(name, work) for name, work in try_it_examples() if work.runtime != "strands"]
    wrong, unknown = {}, set()
    replies = ask_all(page, [work for _, work in works])
    for (name, work), reply in zip(works, replies, strict=True):
        assert "error" not in reply, name
        verdicts = [row["verdict"] for row in reply["rows"]]
        if "unknown" in verdicts:
            unknown.add(name)
        if set(verdicts) != {"unknown"}:
            pairs = list(zip(verdicts, native_verdicts(work, tmp_path.resolve()), strict=True))
            if any(here not in (native, "unknown") for here, native in pairs):
                wrong[name] = pairs
    assert wrong == {}
    print(f"{len(works)} examples; {len(unknown)} are unknown")  # for figures.md
    assert len(works) > 300
    must_be_known = ("output: ", "fault ", "block-a-command", "protect-files", "Block a force-push")
    assert {name for name in unknown if name.startswith(must_be_known)} == set()


def test_each_findings_example_shows_its_finding(page):
    kinds = [kind for kind in CATALOGUE.values() if not try_it.why_not_found(kind)]
    missing = []
    for kind in kinds:
        ask = "check" if kind.found_by == "check" else "fire"
        (reply,) = ask_all(page, [try_it.of_finding(kind.code)], ask, draw=False)
        findings = reply["findings"] if ask == "check" else reply["rows"][0]["findings"]
        if kind.code not in [finding["code"] for finding in findings]:
            missing.append(kind.code)
    assert missing == [] and len(kinds) > 0.7 * len(CATALOGUE)


def as_work(case):
    """None if the page cannot express the case. It has no links, and starts in its project."""
    scenario = case["scenario"]
    if case.keys() & {"links", "not_executable"} or scenario.keys() & {"project", "home"}:
        return None
    text = json.dumps(case).replace("{root}/probe", "/tmp").replace("{http}", "http://127.0.0.1:9")
    text = text.replace("{root}/plugins", "/try/home/plugins").replace("{root}", "/try")
    case = json.loads(text)
    scenario, files = case["scenario"], {}
    prefixes = {"project": "", "home": "~/", "managed": "managed/", "plugins": "~/plugins/"}
    for path, content in case["files"].items():
        top, _, name = path.partition("/")
        if top not in prefixes:
            return None
        files[prefixes[top] + name] = content if isinstance(content, str) else json.dumps(content)
    return Work(
        scenario["runtime"],
        files,
        {"kind": "conversation", "text": json.dumps(scenario["steps"])},
        scenario.get("options", {}),
        scenario.get("env", {}),
        scenario.get("terminal", False),
    )


def test_every_recorded_case_gives_the_recorded_result_or_unknown(page):
    paths = load_cases([TESTS / "conformance/cases", TESTS / "conformance/faults"])
    cases = [(path, json.loads(path.read_text())) for path in paths]
    works = [(path, case["expect"]["tools"], as_work(case)) for path, case in cases]
    works = [each for each in works if each[2] and each[2].runtime != "strands"]
    replies = ask_all(page, [work for _, _, work in works], draw=False)
    wrong, known = {}, 0
    for (path, recorded, _), reply in zip(works, replies, strict=True):
        name = str(path.relative_to(TESTS))
        if "error" in reply:
            wrong[name] = reply["error"][-300:]
            continue
        (row,) = reply["rows"]
        # After an unknown step, the page cannot tell whether the model makes a call at all.
        open_outcomes = ("unknown", "skipped") if row["verdict"] == "unknown" else ()
        for call, expected in zip(row["calls"], recorded, strict=True):
            known += call["outcome"] not in open_outcomes
            if call["outcome"] not in open_outcomes and call != expected:
                wrong[name] = (call, expected)
    print(f"{len(works)} of {len(cases)} cases; {known} calls have a verdict")  # for figures.md
    assert wrong == {}
    assert len(works) > 0.9 * len(cases) and known > 1000


def test_codex_rules_are_named_with_the_command_that_reads_them(page):
    rules = {".codex/rules/team.rules": 'prefix_rule(["ls"], decision="forbidden")'}
    shown = follow(page, fragment(Work("codex", rules, {"kind": "commands", "text": "ls"})))
    assert verdict(page) == "unknown"
    assert "team.rules" in shown and "workbench fire --runtime codex --bash ls" in shown


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_a_guard_pack_runs(page, runtime):
    work = Work(runtime, {}, {"kind": "commands", "text": "sh -c 'git push -f'\ngit status"})
    (added,) = ask_all(page, [work], "pack", name="block-force-push")
    work.files = added["files"]
    (reply,) = ask_all(page, [work])
    assert [row["verdict"] for row in reply["rows"]] == ["block", "allow"]


ORDINARY_HOOK = """
import argparse, datetime, getpass, json, logging, os, sys, tempfile, uuid
from pathlib import Path

argparse.ArgumentParser().parse_args()
Path("logs").mkdir(exist_ok=True)
logging.basicConfig(filename="logs/hook.log")
logging.error("%s %s %s", uuid.uuid4(), datetime.datetime.now(), getpass.getuser())
tempfile.mkdtemp()
sys.exit(2 if json.load(open(0))["tool_input"]["command"] == "echo é😀" else 0)
"""
COPES = """
try:
    {}
except BaseException:
    exit(2)
"""


def test_a_python_hook_gives_its_real_answer_or_none(page):
    scripts = {
        ORDINARY_HOOK: "block",
        "def broken(:": "ask",  # it exits 1, so the mode decides
        "import asyncio; asyncio.run(asyncio.sleep(0)); exit(2)": "unknown",
        "while True: print('x' * 9999)": "unknown",
        COPES.format("import os; os._exit(2)"): "unknown",
        COPES.format("import hashlib; hashlib.pbkdf2_hmac"): "unknown",
        COPES.format("import multiprocessing; multiprocessing.Pool(1)"): "unknown",
        COPES.format("import os; os.path.expanduser('~root')"): "unknown",
        COPES.format("import os; os.path.realpath('/etc/x'); open('missing')"): "block",
    }
    replies = ask_all(page, [guard(script=script, text="echo é😀") for script in scripts])
    assert [reply["rows"][0]["verdict"] for reply in replies] == list(scripts.values())


# A hook is contained


@pytest.mark.parametrize("script", ["while True: pass", "import time; time.sleep(60)"])
def test_an_endless_hook_is_ended_and_has_timed_out(page, script):
    follow(page, fragment(guard(script=script, timeout=0.1)))
    assert "timed out" in fire(page)


def test_an_endless_hook_can_be_stopped(page):
    follow(page, fragment(guard(script="while True: pass")))
    page.click("#fire")
    page.click("#stop")
    assert "You stopped it" in settled(page)
    follow(page, fragment(guard(script="raise SystemExit(2)")))
    fire(page)
    assert verdict(page) == "block"


REACHES_OUT = """
import importlib, sys, time
js = importlib.import_module("js")  # the worker itself, with no tripwire in the way

def request():
    xhr = js.XMLHttpRequest.new()
    xhr.open("GET", "http://SERVER/", False)
    xhr.send()

attempts = {
    "request": request,
    "fetch": lambda: js.WorkerGlobalScope.prototype.fetch.call(js.self, "http://SERVER/"),
    "socket": lambda: js.WebSocket.new("ws://SERVER/"),
    "script": lambda: js.self.importScripts("http://SERVER/"),
    "localStorage": lambda: js.localStorage.length,
    "indexedDB": lambda: js.indexedDB.open("kept"),
    "caches": lambda: js.caches.keys(),
}
for name, attempt in attempts.items():
    try:
        attempt()
        print(name, "tried", file=sys.stderr, end="; ")
    except Exception:
        print(name, "refused", file=sys.stderr, end="; ")
print("origin", js.self.origin, file=sys.stderr)
time.sleep(0.3)
sys.exit(2)
"""


def test_a_hook_reaches_neither_a_server_nor_the_pages_storage(shared):
    page, _ = shared  # the browser reports the requests that it refuses, too
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = REACHES_OUT.replace("SERVER", f"127.0.0.1:{server.getsockname()[1]}")
        follow(page, fragment(guard(script=script)))
        shown = fire(page)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    for name in ("request", "script", "localStorage", "indexedDB", "caches"):
        assert f"{name} refused" in shown
    assert "origin null" in shown


# Text stays text


def test_a_crafted_link_and_pasted_text_stay_text(page):
    work = guard(
        f"echo '{MARKUP}' >&2; exit 2", text=f"{MARKUP}\nls `{MARKUP}`", statusMessage=MARKUP
    )
    work.files |= {MARKUP.replace("/", ""): MARKUP, "__proto__": MARKUP}
    work.env = {"NAME": MARKUP}
    action = json.loads(work.files[SETTINGS])["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    work.supposed = [Supposed("PreToolUse", action, code=2, stdout=MARKUP, stderr=MARKUP)]
    assert "<script>document.title" in follow(page, fragment(work))
    assert page.locator("main img, main script").count() == 0

    type_file(page, json.dumps({"hooks": {MARKUP: []}, "permissions": {"deny": [MARKUP]}}))
    assert "<img src=x" in page.inner_text("#findings")
    assert page.locator("main img, main script").count() == 0

    work.options = {"permission_mode": MARKUP}
    assert "<img src=x" in follow(page, fragment(work))
    assert page.locator("main img, main script").count() == 0
    assert page.title() == "Try it - Hook Workbench"


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (fragment(guard())[:-40], "damaged"),
        (fragment(Work("claude-code", {"a": 1}, {"kind": "commands"})), "damaged"),
        (fragment(guard(script=" " * 5_000_000)), "damaged"),
        (fragment(Work(MARKUP, {}, {"kind": "commands"})), "not known"),
        ("v2.abc", "later version"),
    ],
    ids=["cut off", "wrong type", "huge", "runtime", "version"],
)
def test_a_bad_link_is_refused(page, link, message):
    follow(page, link)
    assert message in page.inner_text("#notice")


# Using it


def test_a_link_runs_no_hook_until_the_reader_fires(page):
    assert "It runs only when you say so" in follow(page, fragment(guard(script="exit(2)")))
    page.fill("#fire-text", "pwd")
    assert "It runs only when you say so" in settled(page)
    page.keyboard.press("Control+Enter")
    assert verdict(page) == "block"


def test_a_link_of_version_1_still_opens(page):
    follow(page, (TESTS / "released/links/v1.txt").read_text().strip())
    assert page.locator("#tabs button").all_inner_texts() == [
        "settings.json",
        "guard.sh",
        "notes é",
    ]
    assert page.input_value("[data-key=mode]") == "plan"
    assert page.locator("#verdicts .badge").all_inner_texts() == ["block", "supposed", "unknown"]


def test_a_shell_hook_is_unknown_until_the_reader_answers_by_keyboard(page):
    follow(page, fragment(example("shell hook")))
    assert verdict(page) == "unknown"
    page.get_by_role("button", name="exit 2").focus()
    page.keyboard.press("Enter")
    assert verdict(page) == "block"
    assert "supposed" in page.inner_text("#trace")
    page.keyboard.press("Tab")  # the focus has stayed, so this is the next exit
    page.keyboard.press("Enter")
    assert verdict(page) == "allow"

    page.get_by_role("button", name="no-rm.sh").click()
    type_file(page, "#!/bin/sh\nexit 1\n")
    assert verdict(page) == "unknown"


@pytest.mark.parametrize(
    ("tab", "event"),
    [("File", "PreToolUse"), ("Prompt", "UserPromptSubmit"), ("Stop", "Stop")],
)
def test_each_kind_of_step_reaches_its_hook(page, tab, event):
    hooks = {event: [{"hooks": [{"type": "command", "command": "exit 2"}]}]}
    files = {SETTINGS: json.dumps({"hooks": hooks})}
    follow(page, fragment(Work("claude-code", files, {"kind": "commands", "text": ""})))
    page.get_by_role("button", name=tab, exact=True).click()
    assert verdict(page) == "unknown"
    page.get_by_role("button", name="in the command exit 2").click()
    settled(page)
    assert "supposed" in page.inner_text("#trace") and verdict(page) != "allow"


def test_findings_appear_on_their_lines_as_the_reader_types(page):
    follow(page, fragment(example("empty")))
    groups = '[{"hooks": [{"type": "command", "command": "true"}]}]'
    type_file(page, '{\n  "hooks": {\n    "PreTooluse": ' + groups + "\n  }\n}")
    assert "unknown-event" in page.inner_text("#findings")
    assert "PreTooluse" in page.inner_text(".cm-line:has(.cm-lintRange)")


def test_a_program_is_left_to_the_check_at_home(page):
    follow(page, fragment(guard("not-installed --check")))
    findings = page.inner_text("#findings")
    assert "handler-cannot-start" not in findings
    assert "Not checked here" in findings and "workbench check --runtime claude-code" in findings


def test_a_finding_that_only_the_check_gives_stays_after_the_fire(page):
    follow(page, fragment(try_it.of_finding("rule-overruled")))
    assert "rule-overruled" in page.inner_text("#findings")


def test_applying_the_fixes_makes_a_guard_work(page):
    follow(page, fragment(example("does nothing")))
    assert verdict(page) != "block"
    for _ in range(2):
        page.get_by_role("button", name="Apply", exact=True).first.click()
        fire(page)
    assert verdict(page) == "block"
    assert "No findings" in page.inner_text("#findings")
    page.get_by_role("button", name="Undo").click()
    assert verdict(page) != "block"


def test_a_script_that_was_not_pasted_is_asked_for(page):
    follow(page, fragment(guard("python3 ~/hooks/mine.py")))
    assert verdict(page) == "unknown"
    page.get_by_role("button", name="Add mine.py").click()
    page.keyboard.insert_text("exit(2)")
    fire(page)
    assert verdict(page) == "block"


def test_dropped_files_keep_their_line_endings_and_find_their_places(page):
    follow(page, fragment(example("empty")))
    settings = guard('"$CLAUDE_PROJECT_DIR"/.claude/scripts/a.sh').files[SETTINGS]
    page.evaluate(
        """(files) => {
            const dataTransfer = new DataTransfer();
            for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [["settings.json", settings], ["a.sh", "#!/bin/sh\r\nexit 2\r\n"]],
    )
    expect(page.locator("#notice")).to_contain_text(f"Added {SETTINGS}, .claude/scripts/a.sh")
    expect(page.locator("#findings")).to_contain_text("Windows line ends", timeout=PATIENCE)


def test_a_link_holds_no_answer_that_is_out_of_use(page):
    work = guard("exit 2")
    work.supposed = [Supposed("PreToolUse", "exit 2", code=2), Supposed("PreToolUse", "old secret")]
    follow(page, fragment(work))
    assert shared_work(page).supposed == work.supposed[:1]


def test_the_download_is_a_project(page, tmp_path):
    work = example("shell hook")
    follow(page, fragment(work))
    with page.expect_download() as download:
        page.click("#download")
    with zipfile.ZipFile(download.value.path()) as archive:
        for name, text in work.files.items():
            assert archive.read(f"hooks/project/{name}").decode() == text
        script = archive.getinfo("hooks/project/.claude/hooks/no-rm.sh")
        assert script.external_attr >> 16 & 0o777 == 0o755
        assert json.loads(archive.read("hooks/scenario.json"))["steps"] == ["rm -rf build"]


def test_it_fits_a_phone_in_both_palettes(page):
    follow(page, fragment(example("permission rules")))
    page.set_viewport_size({"width": 390, "height": 800})
    backgrounds = set()
    for _ in range(2):
        page.click("#palette")
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size({"width": 1440, "height": 900})
    assert len(backgrounds) == 2


def test_work_survives_a_link_and_a_reload(page):
    follow(page, fragment(guard(script="exit(2)")))
    page.fill("#fire-text", "echo é😀")
    page.click("#share")
    link = page.input_value("#link").partition("#")[2]
    page.reload()
    assert "It runs only when you say so" in settled(page)
    assert page.locator("iframe").count() == 0
    assert page.input_value("#fire-text") == "echo é😀"

    follow(page, fragment(example("empty")))
    page.fill("#fire-text", "other work")
    page.click("#open-examples")
    page.get_by_role("button", name="settings.json, hook.py").first.click()
    assert page.input_value("#fire-text") == "echo é😀"
    page.fill("#fire-text", "changed")
    follow(page, link)
    assert page.input_value("#fire-text") == "echo é😀"
