"""Giving a scratch project files and a git history, for hooks that read them."""

import os
from collections.abc import Mapping
from threading import Event

from workbench.engine.jobs import Command, Result
from workbench.errors import WorkbenchError
from workbench.workspace import Workspace

_IDENTITY = {
    "GIT_AUTHOR_NAME": "Hook Workbench",
    "GIT_AUTHOR_EMAIL": "workbench@example.invalid",
    "GIT_COMMITTER_NAME": "Hook Workbench",
    "GIT_COMMITTER_EMAIL": "workbench@example.invalid",
    "GIT_CONFIG_NOSYSTEM": "1",
}


def write_files(workspace: Workspace, files: Mapping[str, str]) -> None:
    _require_scratch(workspace, "files()")
    if not isinstance(files, Mapping):
        raise WorkbenchError(f"files() takes a dict of paths and their text, not {files!r}.")
    for name, text in files.items():
        if not isinstance(text, str):
            raise WorkbenchError(f"{name}: a file's content is text, not {text!r}.")
        workspace.write_file(name, text)
        workspace.state.files[os.fspath(name)] = text
    workspace.reader.revision += 1
    workspace.changed()


def commit(workspace: Workspace, message: str) -> None:
    """Commit every file. A message that git already has adds nothing, so a cell can run twice."""
    _require_scratch(workspace, "commit()")
    if not isinstance(message, str):
        raise WorkbenchError(f"A commit's message is text, not {message!r}.")
    _git(workspace, "init", "--quiet", "--initial-branch=main")
    if message.strip() not in _git(workspace, "log", "--all", "-z", "--format=%B").stdout.replace(
        "\n\0", "\0"
    ).split("\0"):
        _git(workspace, "add", "--all")
        _git(workspace, "commit", "--quiet", "--allow-empty", "--no-verify", f"--message={message}")


def _git(workspace: Workspace, *arguments: str) -> Result:
    inherited = {
        key: value
        for key, value in workspace.host.environment().items()
        if not key.startswith("GIT_")
    }
    result = workspace.host.run(
        Command(["git", *arguments], "", workspace.project, inherited | _IDENTITY, 60),
        Event(),
    )
    if result.exit_code != 0:
        raise WorkbenchError(f"git {arguments[0]} failed: {result.detail or result.stderr.strip()}")
    return result


def _require_scratch(workspace: Workspace, method: str) -> None:
    if workspace.locations.project:
        raise WorkbenchError(
            f"{method} is for a scratch project; the workbench never writes to {workspace.project}."
        )
