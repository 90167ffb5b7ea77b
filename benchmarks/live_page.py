"""How large the live page is, and how soon it answers, in Chromium on this machine.

The size is that of all the page's files, each gzipped at level 6. Times are medians of three visits
with an empty cache, to a server on this machine, so they leave out the network. The first trace
runs a Python hook. Each visit then types and fires nine times in the example with a shell hook.

Run it as `python -m benchmarks.live_page`. It needs npm and Chromium.
Exits 1 if a target is missed.
"""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from website.playground.build import build
from website.playground.serving import serving

SIZE_TARGET = 10.0  # MB, gzipped
FIRST_TRACE_TARGET = 6.0  # seconds from opening
FURTHER_TARGET = 0.3  # seconds from a key or a click, with the page's pause for typing
OPENINGS = 3
ROUNDS = 9

# Notes when the reader last did something, and when the page last finished.
STOPWATCH = """
for (const kind of ["click", "keydown"]) {
    addEventListener(kind, () => (window.began = performance.now()), true);
}
new MutationObserver(() => (window.ended = performance.now()))
    .observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
"""


def seconds_until_shown(page: Page) -> float:
    page.wait_for_selector("#result[aria-busy=false] #trace", timeout=120_000)
    return float(page.evaluate("(ended - (window.began ?? 0)) / 1000"))


def one_visit(browser: Browser, address: str) -> tuple[float, float, float]:
    """With an empty cache: the first trace, which runs a Python hook; then a check and a fire."""
    with browser.new_page() as page:
        page.add_init_script(STOPWATCH)
        page.goto(address)
        first = seconds_until_shown(page)
        assert "blocked it" in page.inner_text("#trace")

        page.click("#open-examples")
        page.get_by_role("button", name="shell hook").click()
        seconds_until_shown(page)
        checks, fires = [], []
        for _ in range(ROUNDS):
            page.press(".cm-content", "Space")  # which is checked, and then fired
            checks.append(seconds_until_shown(page))
            page.click("#fire")
            fires.append(seconds_until_shown(page))
        return first, median(checks), median(fires)


def main() -> int:
    with tempfile.TemporaryDirectory() as site, sync_playwright() as playwright:
        build(Path(site, "try"))
        files = filter(Path.is_file, Path(site).rglob("*"))
        size = sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) / 1e6
        chromium = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=chromium)
        with serving(Path(site)) as host:
            visits = [one_visit(browser, f"{host}/try/") for _ in range(OPENINGS)]
    first, check, fire = map(median, zip(*visits, strict=True))
    figures = [
        ("download, gzipped", size, SIZE_TARGET, "MB"),
        ("first live trace", first, FIRST_TRACE_TARGET, "s"),
        ("findings and trace after a key", check, FURTHER_TARGET, "s"),
        ("a fire with no Python hook", fire, FURTHER_TARGET, "s"),
    ]
    for name, value, target, unit in figures:
        print(f"Live page, {name}: {value:.2f} {unit} (target: {target:g})")
    return int(any(value > target for _, value, target, _ in figures))


if __name__ == "__main__":
    sys.exit(main())
