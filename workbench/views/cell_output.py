"""What a notebook's cell shows of the hook that it has just written."""

from collections.abc import Iterable
from typing import Any

from workbench.engine.findings import Finding
from workbench.views import plain
from workbench.views.kit import render


def show_findings(shell: Any, findings: Iterable[Finding], hook_name: str) -> None:
    found = [each for each in findings if each.hook == hook_name and each.severity != "note"]
    if found:
        shown = {
            "text/plain": "\n".join(map(plain.finding, found)),
            "text/html": render("found.html", found=found),
        }
        shell.display_pub.publish(shown)
