"""How the notebooks read. The site's build runs them all, and checks their claims."""

import json
import re
from pathlib import Path

import nbformat
import pytest

from website import notebooks
from workbench.commands import lab

SOURCES = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)


def cells_of(source):
    return nbformat.read(source, as_version=4).cells


def links_in(cells):
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.findall(r"\]\(([^)]+)\)", re.sub(r"(?s)```.*?```", "", prose))


def links_out_of(cells):
    """Without those to a heading of the same notebook, by the anchor that JupyterLab gives it."""
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    anchors = {"#" + heading.replace(" ", "-") for heading in re.findall("(?m)^#+ (.*)", prose)}
    return [link for link in links_in(cells) if link not in anchors]


def tags_of(cell):
    return cell.metadata.get("tags", [])


@each_notebook
def test_a_reader_meets_no_assert(source):
    assert [cell.source for cell in cells_of(source) if "assert " in cell.source] == []


@each_notebook
def test_each_exercise_has_a_cell_to_work_in_a_check_and_a_right_and_a_wrong_answer(source):
    cells = cells_of(source)
    letters = ""
    for cell in cells:
        if re.match(r"## Exercise|\*\*\d\.\*\*", cell.source):
            letters += "q"
        elif "exercise" in tags_of(cell):
            letters += "w"
        elif "check" in tags_of(cell):
            letters += "c"
        elif "answer" in tags_of(cell):
            letters += "a"
            assert cell.source.startswith("<details>") and cell.source.count("```") == 2
            assert cell.metadata.wrong
    assert re.fullmatch("(qwca)+", letters) or source.stem in ("0-start", "playground")


@each_notebook
def test_no_section_and_no_ending_comes_twice(source):
    prose = "\n".join(cell.source for cell in cells_of(source) if cell.cell_type == "markdown")
    marks = re.findall(r"(?m)^## .*|Next: ", prose)
    assert len(marks) == len(set(marks))


@each_notebook
def test_links_lead_to_the_web_or_to_a_notebook_beside_it(source):
    names = {each.name for each in SOURCES}
    links = links_out_of(cells_of(source))
    assert [link for link in links if link not in names and not link.startswith("https://")] == []


@each_notebook
@pytest.mark.parametrize("site", ["", "https://example.com/sub/"])
def test_a_download_has_no_link_to_a_file_beside_it(source, site):
    download = nbformat.reads(notebooks.for_download(source, site), as_version=4)
    links = links_out_of(download.cells)
    assert [link for link in links if not link.startswith("https://")] == []
    code = [cell for cell in download.cells if cell.cell_type == "code"]
    assert code == [cell for cell in cells_of(source) if cell.cell_type == "code"]


def test_a_download_links_to_the_site():
    [source] = [each for each in SOURCES if each.stem == "3-2-eight-runtimes"]
    text = json.dumps(json.loads(notebooks.for_download(source, "https://example.com/sub/")))
    assert "(https://example.com/sub/notebooks/3-3-ax-code/)" in text
    assert "(https://example.com/sub/runtimes/)" in text


def test_in_jupyterlab_each_reference_to_the_manual_is_a_link_to_a_page(tmp_path):
    lab.copy_notebooks(tmp_path)
    cells = [cell for source in SOURCES for cell in cells_of(tmp_path / source.name)]
    assert [cell.source for cell in cells if "data-page" in cell.source] == []
    pages = [tmp_path / link for link in links_in(cells) if link.endswith(".md")]
    assert pages and [page for page in pages if not page.is_file()] == []

    for page in (tmp_path / "manual").rglob("*.md"):
        links = re.findall(r"\]\(([\w./-]+\.(?:md|ipynb))", page.read_text())
        assert [link for link in links if not (page.parent / link).is_file()] == [], page


def test_the_start_and_the_site_list_every_notebook_in_order():
    start, *others = [source.name for source in SOURCES]
    links = links_in(cells_of(SOURCES[0]))
    numbered = [name for name in others if name[0].isdigit()]
    assert set(links) == set(others) and links[-len(numbered) :] == numbered
    navigation = (SOURCES[0].parents[1] / "mkdocs.yml").read_text()
    assert re.findall(r"notebooks/([\w-]+\.ipynb)", navigation) == [start, *others]
