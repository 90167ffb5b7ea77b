"""What the build takes from its environment, and what it keeps from the code that it runs."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from workbench import runtimes

ROOT = Path(__file__).parents[1]

# Read on import, since `isolated` changes the first. The Pages workflow sets both.
SITE_URL = os.environ.get("WORKBENCH_SITE_URL", "").rstrip("/")
REPO_URL = os.environ.get("WORKBENCH_REPO_URL", "").rstrip("/")

THIS_SITE = "https://this-site.invalid"
"""The site's address as the engine knows it during a build. Pages make its links relative."""

TEMPORARY_PREFIX = "wbsite"
"""In the name of the build's temporary folder, so that a page that shows it can be found."""


@contextmanager
def isolated() -> Iterator[None]:
    """An empty home, so that no page can show the builder's own agent settings."""
    with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX) as temporary:
        folder = Path(temporary).resolve()
        (folder / "home").mkdir()
        variables = {
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder),
            "WORKBENCH_SITE_URL": THIS_SITE,
        }
        with patch.dict(os.environ, variables), patch.object(tempfile, "tempdir", str(folder)):
            os.environ.pop("XDG_CONFIG_HOME", None)
            for runtime in runtimes.every():
                for name in runtime.config_variables:
                    os.environ.pop(name, None)
            yield


class Wheel(NamedTuple):
    """The package as the site serves it. `path` is from the site's root."""

    path: str
    content: bytes


@cache
def wheel() -> Wheel:
    with tempfile.TemporaryDirectory() as folder:
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        subprocess.run(build, cwd=ROOT, check=True)
        (built,) = Path(folder).glob("*.whl")
        return Wheel(f"download/{built.name}", built.read_bytes())
