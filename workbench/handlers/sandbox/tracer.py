"""Notes every path that a hook's processes use, as `strace` would.

`[ -f ~/policy ] || exit 2` prints no error, and a path may be computed, or opened by a library. So
neither a hook's output nor its code can show that it missed a hidden file. Its system calls do.

The tracer only watches. It changes no call, and the sandbox is as tight without it.
"""

import ctypes
import os
import signal
import socket
import struct
import threading
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from workbench.handlers.sandbox import syscalls
from workbench.handlers.sandbox.syscalls import ByFlags, Use

# From <sys/ptrace.h>.
_CONTINUE, _DETACH, _SEIZE, _LISTEN = 7, 17, 0x4206, 0x4208
_GET_EVENT_MESSAGE, _GET_SYSCALL_INFO = 0x4201, 0x420E
_FOLLOW_CHILDREN, _STOP_AT_FILTER, _KILL_WITH_TRACER = 0xE, 0x80, 0x100000
_EVENT_FORK, _EVENT_VFORK, _EVENT_FILTER, _EVENT_STOP = 1, 2, 7, 128
_SYSCALL_INFO = struct.Struct("24x7Q")  # the call's number, and its arguments

# For threads too, and only for what this thread traces: other threads wait for their own children.
_WAIT_FLAGS = 0x40000000 | 0x20000000
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_PATH_BYTES = 4096
_USUAL_PATH_BYTES = 256

_SYSCALLS = syscalls.by_number()
# PyDLL keeps the interpreter's lock during a call. A stopped hook would wait for it each time.
_libc = ctypes.PyDLL(None)
_ptrace = _libc.ptrace
_ptrace.argtypes = [ctypes.c_long] * 4
_read_memory = _libc.process_vm_readv
_Span = ctypes.c_ulong * 2  # a `struct iovec`: an address and a length


class Lookup(NamedTuple):
    """One use of an absolute path, whether or not it succeeded."""

    use: Use
    path: str


class Tracer:
    """Follows a process and all that it starts, in a thread, until they end.

    With `only_next_child`, it leaves the process at its next fork, and `pid` becomes the child's.

    Attributes:
        attached: False if the system forbids tracing, or the process had ended.
        exit_code: That process's, once it has `exited`; negative after a signal.
        made_socket: It opened an internet socket.
        stops: How often it was kept waiting.
    """

    def __init__(self, pid: int, only_next_child: bool = False) -> None:
        self.attached = False
        self.made_socket = False
        self.stops = 0
        self.exit_code: int | None = None
        self.exited = threading.Event()
        self.pid = pid
        self._running = {pid}
        self._ending = False
        self._calls: dict[tuple[Use | ByFlags, int, bytes], None] = {}
        self._buffer = ctypes.create_string_buffer(_PATH_BYTES)
        self._address = ctypes.addressof(self._buffer)
        self._local = _Span(self._address, _PATH_BYTES)
        self._remote = _Span()
        tried = threading.Event()
        self._thread = threading.Thread(
            target=self._trace, args=(tried, only_next_child), name="workbench-tracer", daemon=True
        )
        self._thread.start()
        tried.wait()

    def lookups(self) -> list[Lookup]:
        """Those so far, in the order in which they were first made."""
        return [lookup for call in self._calls.copy() for lookup in _lookups_of(*call)]

    def end(self) -> None:
        """End what still runs, and wait until it is gone."""
        self._ending = True  # for a process that is being forked right now
        if self._thread.is_alive():
            for pid in self._running.copy():
                _kill(pid)
        self._thread.join()

    def _move_to_next_child(self) -> None:
        parent = self.pid
        while os.WIFSTOPPED(status := os.waitpid(parent, _WAIT_FLAGS)[1]):
            if status >> 16 in (_EVENT_FORK, _EVENT_VFORK):
                child = ctypes.c_ulong()
                _ptrace(_GET_EVENT_MESSAGE, parent, 0, ctypes.addressof(child))
                self.pid = child.value or parent  # 0 if the parent was killed meanwhile
                self._running = {self.pid}
                _ptrace(_DETACH, parent, 0, 0)
                return
            _resume(parent, event=status >> 16, stop_signal=os.WSTOPSIG(status))

    # A shell script stops here a hundred times, so these do as little as they can.

    def _trace(self, tried: threading.Event, only_next_child: bool) -> None:
        options = _FOLLOW_CHILDREN | _STOP_AT_FILTER | _KILL_WITH_TRACER
        self.attached = _ptrace(_SEIZE, self.pid, 0, options) == 0
        tried.set()
        with suppress(ChildProcessError):  # the last process has ended
            if self.attached and only_next_child:
                self._move_to_next_child()
            while self.attached:
                pid, status = os.waitpid(-1, _WAIT_FLAGS)
                if status >> 16 == _EVENT_FILTER:
                    self.stops += 1
                    self._note_syscall(pid)
                    _ptrace(_CONTINUE, pid, 0, 0)
                elif os.WIFSTOPPED(status):
                    self._running.add(pid)  # a new process stops before it runs
                    if self._ending:
                        _kill(pid)
                    _resume(pid, event=status >> 16, stop_signal=os.WSTOPSIG(status))
                else:
                    self._note_end(pid, status)

    def _note_end(self, pid: int, status: int) -> None:
        self._running.discard(pid)
        if pid == self.pid:
            self.exit_code = os.waitstatus_to_exitcode(status)
            self.exited.set()

    def _note_syscall(self, pid: int) -> None:
        if _ptrace(_GET_SYSCALL_INFO, pid, _SYSCALL_INFO.size, self._address) < 0:
            return  # it was killed meanwhile
        number, *arguments = _SYSCALL_INFO.unpack_from(self._buffer)
        call = _SYSCALLS.get(number)
        if call is None:
            return  # a filter of the hook's own stopped it
        use = call.use
        if use == "socket":
            self.made_socket |= _as_int(arguments[0]) in (socket.AF_INET, socket.AF_INET6)
        elif use == "connect":
            # The address starts with its family, in two bytes. A file's name follows.
            if self._text_at(pid, arguments[1]) == bytes([socket.AF_UNIX]):
                path = self._text_at(pid, arguments[1] + 2)
                self._note(pid, "stat", 0, _AT_FDCWD, path)
        elif use == "list":
            self._note(pid, use, 0, arguments[0], b".")
        else:
            flags = arguments[call.flags] if call.flags else 0
            for folder, position in call.paths:
                start = _AT_FDCWD if folder is None else arguments[folder]
                self._note(pid, use, flags, start, self._text_at(pid, arguments[position]))

    def _note(self, pid: int, use: Use | ByFlags, flags: int, start: int, path: bytes) -> None:
        """`start` is the descriptor of the folder from which a relative path starts."""
        if not path:
            return
        if not path.startswith(b"/"):
            link = b"cwd" if _as_int(start) == _AT_FDCWD else b"fd/%d" % _as_int(start)
            try:
                path = os.readlink(b"/proc/%d/%b" % (pid, link)) + b"/" + path
            except OSError:
                return  # the call will fail as well
        self._calls[use, flags, path] = None

    def _text_at(self, pid: int, address: int, size: int = _USUAL_PATH_BYTES) -> bytes:
        """The string at an address of a process."""
        self._remote[0] = address
        self._remote[1] = size
        count = _read_memory(pid, self._local, 1, self._remote, 1, 0)
        if count < 0:
            return b""
        text = self._buffer.value[:count]
        if len(text) == _USUAL_PATH_BYTES == size:
            return self._text_at(pid, address, _PATH_BYTES)
        return text


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def _resume(pid: int, event: int, stop_signal: int) -> None:
    if event == _EVENT_STOP and stop_signal != signal.SIGTRAP:
        _ptrace(_LISTEN, pid, 0, 0)  # a signal such as SIGSTOP stopped it, so it stays stopped
    else:
        _ptrace(_CONTINUE, pid, 0, 0 if event else stop_signal)


@lru_cache(maxsize=4096)
def _lookups_of(use: Use | ByFlags, flags: int, path: bytes) -> list[Lookup]:
    return [Lookup(each, os.fsdecode(path)) for each in _uses(use, flags)]


def _uses(use: Use | ByFlags, flags: int) -> list[Use]:
    if use == "open":
        return _uses_of_open(flags)
    if use == "statat":
        return ["lstat" if flags & _AT_SYMLINK_NOFOLLOW else "stat"]
    if use == "access":
        return ["stat", "change"] if flags & os.W_OK else ["stat"]
    return [use]


def _uses_of_open(flags: int) -> list[Use]:
    if flags & os.O_PATH:
        return ["stat"]
    if flags & (os.O_TRUNC | os.O_EXCL):
        return ["replace"]
    if flags & os.O_RDWR:
        return ["read", "append"]
    return ["append"] if flags & os.O_WRONLY else ["read"]


def _as_int(register: int) -> int:
    """A C `int` fills only the lower half of its register."""
    return ctypes.c_int(register).value
