"""Runs one guide's blocks, given as JSON on stdin, and prints their results as JSON."""

import json
import os
import re
import shlex
import sys
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any
from unittest.mock import patch

from IPython.core.interactiveshell import InteractiveShell

from workbench import cli
from workbench.engine.report import Report
from workbench.workspace import Workspace
from workbench.workspace.hosts import HostFactory, local_host
from workbench.workspace.state import BenchState

_workspace_init = Workspace.__init__


def _init_with_copy(self: Workspace, state: BenchState, new_host: HostFactory = local_host) -> None:
    """Use a copy in place of the sandbox. The hooks are ours, and a build may lack bubblewrap."""
    if state.locations.sandbox is True:
        state.locations = state.locations._replace(sandbox="copy")
    _workspace_init(self, state, new_host)


def run_block(shell: Any, language: str, title: str | None, code: str) -> object:
    """Returns the value of a Python block's last line."""
    if title:
        Path(title).parent.mkdir(parents=True, exist_ok=True)
        Path(title).write_text(code, "utf-8")
        if title.endswith(".suite.yaml"):
            run_command(f"workbench test {title}")
    elif language == "python" or code.startswith("%%"):
        return run_cell(shell, code)
    elif language == "sh":
        for line in code.splitlines():
            run_command(line)
    else:
        raise ValueError("Give this block a title, or put <!-- not run: WHY --> above it.")
    return None


def run_cell(shell: Any, code: str) -> object:
    """Run Python as a notebook does, and then each test that it defines, as pytest would."""
    result = shell.run_cell(code, store_history=True)
    result.raise_error()
    with chdir("my-repo"):
        for name in re.findall(r"(?m)^def (test_\w+)", code):
            shell.user_ns[name]()
    return result.result


def run_command(line: str) -> None:
    """A `workbench` command must exit 0, or 1 if its line ends in the comment `# exits 1`."""
    program, *arguments = map(os.path.expanduser, shlex.split(line, comments=True))
    if program != "workbench":
        raise ValueError("Only workbench commands are run. Put <!-- not run: WHY --> above it.")
    wanted = 1 if line.endswith("# exits 1") else 0
    status = cli.main(arguments)
    if status != wanted:
        raise ValueError(f"`{line}` exited {status}, not {wanted}.")


def main() -> None:
    shell: Any = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "workbench")
    results = []
    for block in json.load(sys.stdin):
        printed = StringIO()
        try:
            with redirect_stdout(printed):
                value = run_block(shell, block["language"], block["title"], block["code"])
        except Exception as error:
            sys.exit(f"{block['code']}\n{printed.getvalue()}\n{error!r}")
        html = value._repr_html_() if isinstance(value, Report) else ""
        results.append({"html": html, "text": printed.getvalue()})
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    with patch.object(Workspace, "__init__", _init_with_copy):
        main()
