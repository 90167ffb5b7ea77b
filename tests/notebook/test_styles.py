import re
from pathlib import Path

import workbench

PACKAGE = Path(workbench.__file__).parent
BUTTON_LOOKS = {"wbw-primary", "wbw-quiet", "wbw-chip"}  # `Panel.button` puts these together


def classes_in(paths):
    return {name for path in paths for name in re.findall(r"wbw-[a-z]+", path.read_text("utf-8"))}


def test_every_styled_class_is_given_to_a_widget():
    stylesheet = (PACKAGE / "notebook/live.css").read_text("utf-8")
    styled = set(re.findall(r"\.(wbw-[a-z]+)", stylesheet))
    sources = [*PACKAGE.glob("notebook/**/*.py"), *PACKAGE.glob("views/templates/widgets/*")]
    sources.append(PACKAGE / "notebook/live.js")
    assert styled - classes_in(sources) == BUTTON_LOOKS
