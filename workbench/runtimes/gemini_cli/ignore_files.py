"""The ignore files that keep `read_file` from a file."""

from collections.abc import Sequence
from pathlib import Path

from workbench.engine.findings import Where
from workbench.engine.jobs import Host
from workbench.formats.regex import gitignore_matcher
from workbench.runtimes.common.places import is_repository


def ignored_by(
    path: Path, project: Path, host: Host, own_files: Sequence[str], with_git: bool
) -> Where | None:
    """The line that ignores a file. The last one to match counts, whatever the letters' case."""
    # Case: before-tool/ignored-files-cannot-be-read
    if not path.is_relative_to(project):
        return None
    lists = []  # each file, and the folder to which its patterns are relative
    if with_git and any(map(is_repository, (project, *project.parents))):
        folders = [folder for folder in reversed(path.parents) if folder.is_relative_to(project)]
        lists.append((project / ".git/info/exclude", project))
        lists += [(folder / ".gitignore", folder) for folder in folders]
    lists += [(project / name, project) for name in own_files]

    found = None
    for file, folder in lists:
        lines = (host.read_file(file) or "").lower().splitlines()
        for number, line in enumerate(lines, 1):
            matches = gitignore_matcher(line.strip().removeprefix("!"))
            if matches and matches(str(path.relative_to(folder)).lower()):
                place = Where(str(file).removeprefix(f"{project}/"), number)
                found = None if line.lstrip().startswith("!") else place
    return found
