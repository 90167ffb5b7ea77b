"""Notices when a hook reaches for something that its machine has, and a browser lacks.

A hook could catch the error and answer all the same, but that would not be its answer at home.
These keep the result honest. The isolation is the sandboxed frame's.
"""

import asyncio
import os
import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

Needs = Callable[[str], None]
"""Is told what the hook needs, in words that follow "It"."""

_BY_AUDIT_EVENT = {
    **dict.fromkeys(
        ("os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn"),
        "starts another program",
    ),
    **dict.fromkeys(
        ("socket.__new__", "socket.getaddrinfo", "socket.gethostbyname", "urllib.Request"),
        "uses the network",
    ),
    **dict.fromkeys(("_thread.start_new_thread", "_thread.start_joinable_thread"), "uses threads"),
    **dict.fromkeys(("os.kill", "os.killpg"), "sends a signal"),
    "socket.gethostname": "asks about the machine",
    "ctypes.dlopen": "loads a native library",
}
_ON_A_PATH = ("open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.chdir")
_FUNCTIONS = (
    (shutil, ("which",), "looks for an installed program"),
    (signal, ("alarm", "setitimer", "raise_signal"), "uses signals"),
    (os, ("uname", "getuid", "geteuid", "getlogin", "getppid"), "asks about the machine"),
    (asyncio, ("run", "Runner", "new_event_loop", "get_event_loop"), "uses asyncio"),
    (os, ("fork", "abort", "mkfifo"), "manages processes"),
)
_DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/urandom")
_SEARCHING_MODULES = ("importlib.", "linecache", "gettext")
_OF_THE_BROWSER = ("js", "pyodide", "pyodide_js")


def set_tripwires(folders: Sequence[str], needs: Needs) -> None:
    """`folders` are all that the hook can know of its machine."""
    known = [*folders, *_DEVICES, *filter(os.path.isabs, sys.path), os.path.dirname(__file__)]

    def check_path(path: object) -> None:
        if not isinstance(path, str | bytes | os.PathLike) or _is_pythons_own(sys._getframe(2)):
            return
        whole = os.path.abspath(os.fsdecode(path))
        if not any(os.path.commonpath([whole, each]) in (whole, each) for each in known):
            needs(f"looks at {whole}, outside the files on this page")

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _BY_AUDIT_EVENT:
            needs(_BY_AUDIT_EVENT[event])
        elif event in _ON_A_PATH:
            check_path(arguments[0])
        elif event == "import" and arguments[0] in _OF_THE_BROWSER:
            needs(f"imports {arguments[0]}, which only a browser has")

    for module, names, what in _FUNCTIONS:
        for name in names:
            _before(module, name, lambda *_, what=what: needs(what))
    for name in ("stat", "access"):  # which raise no audit event
        _before(os, name, lambda path=None, *_: check_path(path))
    for name in _OF_THE_BROWSER:
        sys.modules.pop(name, None)
    sys.meta_path.append(_MissingModules(folders, needs))
    sys.addaudithook(audit)


def _before(module: object, name: str, notice: Callable[..., None]) -> None:
    original = getattr(module, name, None)

    def noticed(*arguments: Any, **named: Any) -> Any:
        notice(*arguments)
        if original is None:
            raise OSError(f"{name} is not available in a browser")
        return original(*arguments, **named)

    setattr(module, name, noticed)


def _is_pythons_own(frame: Any) -> bool:
    """Imports, tracebacks and argparse's translations look for files in many places."""
    while frame.f_globals.get("__name__") in (__name__, "genericpath"):
        frame = frame.f_back
    return bool(frame.f_globals.get("__name__", "").startswith(_SEARCHING_MODULES))


class _MissingModules:
    """The last finder, which is asked only for what no other has found."""

    def __init__(self, folders: Sequence[str], needs: Needs) -> None:
        self._own_code = (*folders, "<string>")
        self._needs = needs

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        frame: Any = sys._getframe(1)
        while frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
            frame = frame.f_back
        # The standard library tries many modules that no Linux has.
        if frame.f_code.co_filename.startswith(self._own_code):
            self._needs(f"imports {name}, which this page does not have")
