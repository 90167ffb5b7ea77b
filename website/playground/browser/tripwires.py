"""Notices when a hook reaches for something that its machine has, and a browser lacks.

A hook could catch the error and answer all the same, but that would not be its answer at home.
These keep the result honest. The isolation is the sandboxed frame's.
"""

import asyncio
import os
import shutil
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from types import CodeType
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
    (os, ("cpu_count", "getloadavg"), "asks about the machine"),
    (asyncio, ("run", "Runner", "new_event_loop", "get_event_loop"), "uses asyncio"),
    (os, ("fork", "abort", "mkfifo"), "manages processes"),
    (os, ("_exit",), "ends through `os._exit`, which this page cannot imitate"),
)
_DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/urandom")
_SEARCHING_MODULES = ("importlib.", "linecache", "gettext")
_SMALLER_IN_A_BROWSER = ("fcntl", "hashlib", "os", "select", "signal", "socket", "ssl", "time")
_OF_THE_BROWSER = ("js", "pyodide", "pyodide_js")


def set_tripwires(folders: Sequence[str], needs: Needs) -> None:
    """`folders` are all that the hook can know of its machine."""
    known = [*folders, *_DEVICES, *filter(os.path.isabs, sys.path), os.path.dirname(__file__)]
    own_code = (*folders, "<string>")

    def check_path(path: object) -> None:
        if not isinstance(path, str | bytes | os.PathLike) or _is_pythons_own(sys._getframe(2)):
            return
        whole = os.path.abspath(os.fsdecode(path))
        if not any(os.path.commonpath([whole, each]) in (whole, each) for each in known):
            needs(f"looks at {whole}, outside the files on this page")

    def check_descriptor(descriptor: object = None) -> None:
        if descriptor in (0, 1, 2):
            needs("asks what kind of file its streams are")

    def check_error(code: CodeType, offset: int, error: BaseException) -> None:
        if code.co_filename.startswith(own_code) and _may_be_the_browsers_fault(error):
            needs(f"meets {type(error).__name__} here, and might not on your machine")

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
    for name in ("stat", "lstat", "access"):  # which raise no audit event
        _before(os, name, lambda path=None, *_: check_path(path))
    _before(os, "fstat", check_descriptor)
    for name in _OF_THE_BROWSER:
        sys.modules.pop(name, None)
    sys.meta_path.append(_MissingModules(own_code, needs))
    sys.addaudithook(audit)
    if sys.version_info >= (
        3,
        12,
    ):  # as in the browser. It also sees the errors that a hook catches
        watch = sys.monitoring
        watch.use_tool_id(watch.DEBUGGER_ID, __name__)
        watch.register_callback(watch.DEBUGGER_ID, watch.events.RAISE, check_error)
        watch.set_events(watch.DEBUGGER_ID, watch.events.RAISE)


def _may_be_the_browsers_fault(error: BaseException) -> bool:
    """It lacks something or has less room, or the standard library rejects its system."""
    if isinstance(error, AttributeError):
        return any(error.obj is sys.modules.get(name, ...) for name in _SMALLER_IN_A_BROWSER)
    if isinstance(error, ImportError | MemoryError | RecursionError | NotImplementedError):
        return True
    if isinstance(error, RuntimeError):
        files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
        return bool(files) and files[-1].startswith(("/lib/", "<frozen "))
    return type(error) is OSError


def _before(module: object, name: str, notice: Callable[..., None]) -> None:
    original = getattr(module, name, None)

    def noticed(*arguments: Any, **named: Any) -> Any:
        notice(*arguments)
        if original is None:
            raise OSError(f"{name} is not available in a browser")
        return original(*arguments, **named)

    setattr(module, name, noticed)


def _is_pythons_own(frame: Any) -> bool:
    """Imports, tracebacks and argparse's translations look for files in many places.

    So does `realpath`, for links. The page assumes that there are none.
    """
    while frame.f_globals.get("__name__") in (__name__, "genericpath"):
        frame = frame.f_back
    if frame.f_code is os.path.realpath.__code__:
        return True
    return bool(frame.f_globals.get("__name__", "").startswith(_SEARCHING_MODULES))


class _MissingModules:
    """The last finder, which is asked only for what no other has found."""

    def __init__(self, own_code: tuple[str, ...], needs: Needs) -> None:
        self._own_code = own_code
        self._needs = needs

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        frame: Any = sys._getframe(1)
        while frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen_importlib")):
            frame = frame.f_back
        # The standard library tries many modules that no Linux has.
        if frame.f_code.co_filename.startswith(self._own_code):
            self._needs(f"imports {name}, which this page does not have")
        elif frame.f_code is os.path.expanduser.__code__:
            self._needs("looks for another user's home folder")
