"""What must stop the site's build does stop it."""

import os
import re
import tempfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from website import environment, notebooks, pages
from website.reference import parts

ROOT = Path(__file__).parents[2]
BROKEN_BUTTON = """
import ipywidgets
button = ipywidgets.Button()
button.on_click(lambda _: 1 / 0)
button.click()
"""


@pytest.mark.parametrize(
    ("source", "message"), [("assert 1 == 2", "AssertionError"), (BROKEN_BUTTON, "callback")]
)
def test_a_failing_cell_or_widget(tmp_path, source, message):
    nbformat.write(new_notebook(cells=[new_code_cell(source)]), tmp_path / "bad.ipynb")
    with pytest.raises(notebooks.NotebookError, match=rf"(?s)bad\.ipynb.*{message}"):
        notebooks.execute(tmp_path / "bad.ipynb")


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (
            {notebooks.WIDGET: {}, "text/plain": "VBox()"},
            "a widget has no static view, and would be blank",
        ),
        ({"text/html": "<style>p {}</style><div> </div>"}, "an output is blank"),
        ({notebooks.WIDGET: {}, "text/html": "<p>seen</p>"}, ""),
    ],
)
def test_a_blank_output(data, problem):
    assert notebooks.problem_of(new_output("display_data", data)) == problem


def test_a_broken_link(project):
    links = "".join(
        f'<a href="{to}">' for to in ("b/", "b/#here", "b/#gone", "c/", "https://example.com/x")
    )
    site = project({"index.html": links, "b/index.html": '<p id="here">'})
    assert sorted(problem.rpartition(" ")[2] for problem in pages.problems(site)) == [
        "b/#gone",
        "c/",
    ]


def test_a_repeated_id(project):
    site = project({"index.html": '<h2 id="stop"></h2><h2 id="Stop"></h2><a class="x" id="stop">'})
    assert list(pages.problems(site)) == ["index.html repeats an id: stop"]


@pytest.mark.parametrize("dots", ["…", "..."])
def test_a_temporary_path_that_is_cut_short(dots):
    with environment.isolated():
        html = f"echo > {tempfile.gettempdir()[:-3]}{dots}"
        assert pages.hide_folders(html, "~") == f"echo > ~{dots}"


def test_a_temporary_path(project):
    with environment.isolated(), tempfile.TemporaryDirectory() as folder:
        html = f"<p>{folder}/a.py {re.sub('[^A-Za-z0-9]', '-', str(Path(folder).resolve()))}</p>"
        hidden = pages.hide_folders(html, "~")
    assert hidden == "<p>~/a.py -project</p>"
    (problem,) = pages.problems(project({"a.html": html, "b.html": hidden}))
    assert problem.startswith("a.html shows a path of the build")


def test_the_build_does_not_see_the_builders_settings(monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/home/you/claude")
    with environment.isolated():
        assert list(Path.home().iterdir()) == []
        assert "CLAUDE_CONFIG_DIR" not in os.environ
    assert os.environ["CLAUDE_CONFIG_DIR"] == "/home/you/claude"


def test_with_no_address_the_install_page_offers_the_download(monkeypatch):
    monkeypatch.setattr(parts, "SITE_URL", "")
    monkeypatch.setattr(parts, "REPO_URL", "")
    text = parts.install() + parts.clone()
    assert f"(../{environment.wheel().path})" in text
    assert "://" not in text


def test_the_engines_links_become_relative():
    address = f"{environment.THIS_SITE}/reference/findings/#x"
    html = pages.with_relative_links(f'<a href="{address}">x</a><pre>docs: {address}</pre>', "../")
    assert html.count('href="../reference/findings/#x"') == 2


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_kept_without_outputs(path):
    cells = nbformat.read(path, as_version=4).cells
    assert [
        cell.source for cell in cells if cell.get("outputs") or cell.get("execution_count")
    ] == []


def test_the_readmes_example_runs():
    """The site's build runs those of the guides."""
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())
    assert any("assert" in block for block in blocks)
    exec("\n".join(blocks), {})
