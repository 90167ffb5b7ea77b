"""`python -m website.picture` draws the README's picture again. It needs Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import ViewportSize, sync_playwright

from website.reference.parts import home_example
from workbench.views.page import page

PICTURE = Path(__file__).parents[1] / "docs/assets/trace.png"

if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport=ViewportSize(width=720, height=900), device_scale_factor=2)
        tab.set_content(page(home_example()))
        tab.locator(".wb").first.screenshot(path=PICTURE)
