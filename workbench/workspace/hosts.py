"""What a workspace needs from the place where its hooks run, which is given to it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from workbench.engine.jobs import Host
from workbench.handlers.watching import Watcher
from workbench.workspace.state import Locations

if TYPE_CHECKING:
    from workbench.handlers.sandbox.contents import Contents


class ProjectHost(Host, Protocol):
    """A host that lasts as long as a bench, and follows its project."""

    disposable: bool
    """What hooks write is thrown away."""

    def contents(self) -> "Contents":
        """What is in a sandbox for its hooks, so that `verify` can give them the same."""

    def refresh(self) -> None:
        """Let hooks see the files as they are on disk now."""

    def overlay(self, edits: Mapping[Path, str]) -> None:
        """From now on, hooks see these texts in place of the files."""

    def watch(self) -> Watcher:
        """Start to watch the project for the files that hooks write."""

    def remove_file(self, path: Path) -> None:
        """Remove a file that `write_file` has created."""

    def writable(self) -> Path:
        """Where the scratch folder's `writable` is stored, as its hooks see it."""

    def rows(self, sandboxed: bool = False) -> "RowHosts":
        """Hosts for the rows of one suite. `sandboxed` isolates them even if this host does not."""

    def close(self) -> None:
        """End what hooks left running, and remove the temporary folders."""


class RowHosts(Protocol):
    """Gives each row of a suite the same state to start from."""

    most_at_once: int
    """How many rows can run at the same time, and not see each other."""

    def fresh(
        self, added_files: Mapping[str, str], copied: bool = False
    ) -> AbstractContextManager[ProjectHost]:
        """A host for one row, whose project has these files too. `copied`: never in place."""


HostFactory = Callable[[Locations, Sequence[Path]], ProjectHost]
"""Makes a host for some folders. The further paths that hooks may read can grow later."""


def local_host(locations: Locations, visible: Sequence[Path]) -> ProjectHost:
    """A host on this machine."""
    from workbench.handlers.host import LocalHost  # it needs modules that a browser lacks

    return LocalHost(
        project=locations.project,
        home=locations.home,
        sandbox=locations.sandbox,
        visible=visible,
        scratch_name=locations.scratch_name,
    )
