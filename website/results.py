"""Shows a real result on a page, without the temporary folders in which it was made."""

import os
import re
from pathlib import Path
from tempfile import gettempdir

from website.pages import verbatim

HOME = "/home/me"


def without_temporary_paths(text: str, folder: Path) -> str:
    """`folder` is shown as a home folder, and so is a bench's own temporary folder."""
    text = text.replace(str(folder), HOME)
    for temporary in (os.path.realpath(gettempdir()), gettempdir()):
        text = re.sub(rf"{re.escape(temporary)}/workbench-\w+(/work\b)?", HOME, text)
    return text


def embedded(html: str, folder: Path) -> str:
    """Markdown for a result's HTML, which search leaves out."""
    return verbatim(f"<div data-search-exclude>{without_temporary_paths(html, folder)}</div>")
