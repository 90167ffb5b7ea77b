"""Writing files so that a failure, such as a full disk, leaves the old ones as they were."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from stat import S_IMODE, S_IXUSR

from workbench.errors import WorkbenchError

_NEW_FILE_MODE = 0o666  # less the umask
_PRIVATE_MODE = 0o600
_READ_BITS = 0o444


def write_files(contents: Mapping[Path, bytes], copies: Mapping[Path, Path] = {}) -> None:
    """Write each file beside its target, through any links. When all are there, rename them.

    The first is renamed last, so a backup that follows it is in place before it changes.
    """
    staged = stage_files(contents, {path: temporary_name() for path in contents}, copies=copies)
    try:
        for target in reversed(staged):
            staged[target].replace(target)
    except OSError as error:
        raise WorkbenchError(f"{target}: cannot be written: {error.strerror}.") from None
    finally:
        _remove(staged.values())


def temporary_name() -> str:
    return f".workbench-{os.urandom(6).hex()}"


def stage_files(
    contents: Mapping[Path, bytes],
    names: Mapping[Path, str],
    executable: Collection[Path] = (),
    copies: Mapping[Path, Path] = {},
) -> dict[Path, Path]:
    """Write each file beside its target, under another name: all, or none. Return them by target.

    Each gets its target's owner and mode. One in `copies` gets those of the file that it copies.
    """
    staged: dict[Path, Path] = {}
    new_folders: list[Path] = []
    target = Path()
    try:
        for path, content in contents.items():
            target = path
            if path.exists() and not path.is_file():
                path.write_bytes(content)  # a pipe or a device, which a rename would destroy
                continue
            target = Path(os.path.realpath(path))
            if target.exists():
                # A rename would replace a read-only file too, so see that it can be written.
                os.close(os.open(target, os.O_WRONLY))
            new_folders += [each for each in reversed(target.parents) if not each.exists()]
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = target.with_name(names[path])
            _stage(staged[target], content, copies.get(path, target), path in executable)
    except BaseException as error:  # Ctrl+C too
        _remove(staged.values())
        for new_folder in reversed(new_folders):
            with suppress(OSError):
                new_folder.rmdir()
        if isinstance(error, OSError):
            raise WorkbenchError(f"{target}: cannot be written: {error.strerror}.") from None
        raise
    return staged


def _remove(temporaries: Iterable[Path]) -> None:
    for temporary in temporaries:
        with suppress(OSError):
            temporary.unlink()


def _stage(temporary: Path, content: bytes, model: Path, executable: bool) -> None:
    """Write a file with the owner and mode of `model`, if that exists."""
    old = model.stat() if model.exists() else None
    # The old file may be private, so its replacement is too until it has the same mode.
    first_mode = _PRIVATE_MODE if old else _NEW_FILE_MODE
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, first_mode)
    with open(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if old:
        with suppress(OSError):
            os.chown(temporary, old.st_uid, old.st_gid)
    mode = S_IMODE((old or temporary.stat()).st_mode)
    if executable and not mode & S_IXUSR:
        mode |= (mode & _READ_BITS) >> 2  # whoever may read it may run it
    temporary.chmod(mode)
