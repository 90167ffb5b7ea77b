import subprocess
import sys

import pytest

from workbench import WorkbenchError, explore


def test_live_it_computes_only_what_is_chosen(using, bench, monkeypatch):
    monkeypatch.delenv("WORKBENCH_STATIC", raising=False)
    tried = []

    def attempt(exit_code, command):
        tried.append(exit_code)
        bench.add("PreToolUse", f"exit {exit_code}", name="guard")
        return bench.fire(command)

    explorer = explore(attempt, exit_code=[0, 1, 2], command={"harmless": "ls"})
    user = using(explorer)
    assert "text/html" not in explorer._repr_mimebundle_()
    assert "blocked it" not in user.reads
    user.find("exit code").label = "2"
    assert "blocked it" in user.reads
    assert tried == [0, 2]


def test_prints_and_errors_show_in_the_widget(using):
    user = using(explore(lambda n: print("<b>n</b>") or 1 / n, n=[2, 0]))
    assert user.reads == "<b>n</b> 0.5"
    user.find("n").label = "0"
    assert user.alerts == ["ZeroDivisionError: division by zero"]


def test_a_static_build_shows_refusals_and_fails_on_faults(using, bench, monkeypatch):
    monkeypatch.setenv("WORKBENCH_STATIC", "1")
    bundle = explore(
        lambda event: bench.add(event, "true"), event=["Stop", "Stopp"]
    )._repr_mimebundle_()
    assert "Did you mean" in bundle["text/html"]
    assert "application/vnd.jupyter.widget-view+json" in bundle
    with pytest.raises(ZeroDivisionError):
        explore(lambda n: 1 / n, n=[2, 0])


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({}, "needs choices"),
        ({"m": [1]}, "do not fit"),
        ({"n": []}, "n has no choices"),
        ({"n": "text"}, "takes a list"),
        ({"n": range(201)}, "200 combinations at most"),
    ],
)
def test_unusable_choices(using, choices, message):
    with pytest.raises(WorkbenchError, match=message):
        explore(lambda n: n, **choices).to_html()


def test_without_ipywidgets_the_package_imports_and_names_the_extra():
    code = "import sys; sys.modules['ipywidgets'] = None\nfrom workbench import *\nWorkbench().ui()"
    assert (
        "`lab` extra"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.needs("chromium")
def test_static_views_switch_apart_with_scripts_off(using, bench, browser):
    explorer = explore(lambda a, b: f"{a}-{b}", a=[1, 2], b={"<x>": "x", "why": "y"})
    page = browser.new_context(java_script_enabled=False).new_page()
    page.set_content(explorer.to_html() + explorer.to_html() + bench.ui().to_html())
    first, _, screen = page.locator(".wbs").all()
    first.locator("label", has_text="2").click()
    first.locator("label", has_text="why").click()
    assert page.locator(".wbs-panel > pre:visible").all_inner_texts() == ["2-y", "1-x"]
    assert first.locator("label", has_text="<x>").is_visible()
    assert "block-commands blocked it" in screen.inner_text()
    screen.locator("label", has_text="block-commands off").click()
    assert "block-commands blocked it" not in screen.inner_text()
    assert bench.hooks == []
