"""The contributors' page matches the code."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/reference/contributing.md").read_text()


def test_its_layers_are_those_of_the_contract():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    contract = project["tool"]["importlinter"]["contracts"][0]["layers"]
    table = PAGE.partition("| Layer | Holds |")[2].partition("\n\n")[0]
    listed = [
        name
        for row in table.splitlines()[2:]
        for name in re.findall(r"`(\w+)(?:/|\.py)`", row.split("|")[1])
    ]
    assert ["__main__", *listed] == [name for layer in contract for name in layer.split(" | ")]


def test_the_paths_that_it_names_exist():
    paths = set(
        re.findall(r"(?<![\w./-])[\w.-]+(?:/[\w.-]+)*/(?:\w+\.(?:py|toml|md|yml))?(?=[`\n])", PAGE)
    )
    assert len(paths) > 40
    bases = (ROOT, ROOT / "workbench", ROOT / "workbench/runtimes", ROOT / "tests/conformance")
    missing = {path for path in paths if not any((base / path).exists() for base in bases)}
    assert {path for path in missing if not re.search("NAME|RUNTIME|^site/", path)} == set()
