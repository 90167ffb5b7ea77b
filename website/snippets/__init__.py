"""Runs the code blocks of a guide, so that the build fails when one has gone out of date.

A page's blocks run in order, in one process (`worker`), in a temporary home folder. It holds
`my-repo`: the cookbook's first guard, a suite and a transcript. In the page's source:

- `<!-- not run: WHY -->` on the line above a block leaves it out.
- `<!-- result -->` on the line below a block becomes what the block really gave.
- A block with `title="PATH"` is saved as that file. A suite is then run too.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from website.cookbook.recipes import BLOCK_A_COMMAND
from website.cookbook.trial import PATH, write_files
from website.reference.markdown import unsearched
from website.results import embedded, without_temporary_paths
from workbench import runtimes

_BLOCK = re.compile(
    r"^(?P<skip><!-- not run: [^\n]+ -->\n)?"
    r'```(?P<language>\w*)(?: title="(?P<title>[^"]+)")?[^\n]*\n(?P<code>.*?)^```$'
    r"(?P<result>\n<!-- result -->)?",
    re.MULTILINE | re.DOTALL,
)
_SUITE = "must_block: [git push --force]\nmust_allow: [git status]\n"
_RECORDED_COMMANDS = ("git status", "npm test", "npm test", "npm test", "git push -f origin main")


class SnippetError(Exception):
    """A block of a guide does not run."""


def run(markdown: str, path: str) -> str:
    """The page with its blocks' results. `path` names it in an error."""
    blocks = [
        block
        for block in _BLOCK.finditer(markdown)
        if not block["skip"] and block["language"] != "text"  # text is output, not code
    ]
    if not blocks:
        return markdown
    with TemporaryDirectory(prefix="guide-") as folder:
        home = Path(folder).resolve()
        write_files(home, _example_files(home))
        results = _results(blocks, home, path)
    # From the end, so that the positions of the earlier blocks still hold.
    for block, result in reversed(list(zip(blocks, results, strict=True))):
        if block["result"]:
            shown = _shown(result, home, path)
            markdown = f"{markdown[: block.start('result')]}\n\n{shown}{markdown[block.end() :]}"
    return markdown


def _example_files(home: Path) -> dict[str, str]:
    files = BLOCK_A_COMMAND.files("claude-code") | {"hooks.suite.yaml": _SUITE}
    calls = [
        {"type": "tool_use", "id": f"toolu_{index}", "name": "Bash", "input": {"command": command}}
        for index, command in enumerate(_RECORDED_COMMANDS)
    ]
    reply = {"type": "assistant", "cwd": str(home / "my-repo"), "message": {"content": calls}}
    return {
        **{f"my-repo/{name}": text for name, text in files.items()},
        ".claude/projects/-home-me-my-repo/session.jsonl": json.dumps(reply) + "\n",
    }


def _results(blocks: list[re.Match[str]], home: Path, path: str) -> list[dict[str, str]]:
    environment = os.environ | {"HOME": str(home), "PATH": PATH}
    for runtime in runtimes.every():
        for name in runtime.config_variables:  # these would lead to the builder's own settings
            environment.pop(name, None)
    done = subprocess.run(
        [sys.executable, str(Path(__file__).with_name("worker.py"))],
        input=json.dumps([block.groupdict() for block in blocks]),
        cwd=home,
        env=environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SnippetError(f"A block of {path} does not run:\n{done.stderr}")
    results: list[dict[str, str]] = json.loads(done.stdout)
    return results


def _shown(result: dict[str, str], home: Path, path: str) -> str:
    if result["html"]:
        return embedded(result["html"], home)
    text = without_temporary_paths(result["text"], home).rstrip()
    if not text:
        raise SnippetError(f"A block of {path} has no result to show.")
    return unsearched(f"```{{.text .no-copy}}\n{text}\n```")
