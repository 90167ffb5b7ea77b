"""The system calls that name a file or open a socket, and the filter that stops a hook at them."""

import errno
import os
import struct
from functools import cache
from typing import Literal, NamedTuple

Use = Literal["run", "read", "list", "stat", "lstat", "append", "replace", "create", "change"]
"""What a hook does with a path.

`stat` asks about a file, and `lstat` about a link itself. `append` keeps the old content, and
`replace` drops it. `create` makes a folder or a link, and `change` removes a file or sets its mode.
"""

ByFlags = Literal["open", "statat", "access"]
"""Calls whose use depends on their flags."""


class Syscall(NamedTuple):
    """Which of a system call's arguments say what.

    Attributes:
        paths: For each path, the position of the folder's descriptor from which it starts, if
            there is one, and its own.
        numbers: On x86-64 and on ARM64, which lacks the older calls.
        flags: The position of its flags.
    """

    use: Use | ByFlags | Literal["socket", "connect"]
    paths: tuple[tuple[int | None, int], ...]
    numbers: tuple[int, int | None]
    flags: int = 0


_PLAIN = ((None, 0),)
_AT = ((0, 1),)
_SYSCALLS = {
    "open": Syscall("open", _PLAIN, (2, None), flags=1),
    "openat": Syscall("open", _AT, (257, 56), flags=2),
    "openat2": Syscall("read", _AT, (437, 437)),
    "creat": Syscall("replace", _PLAIN, (85, None)),
    "truncate": Syscall("replace", _PLAIN, (76, 45)),
    "execve": Syscall("run", _PLAIN, (59, 221)),
    "execveat": Syscall("run", _AT, (322, 281)),
    "getdents64": Syscall("list", (), (217, 61)),
    "chdir": Syscall("stat", _PLAIN, (80, 49)),
    "stat": Syscall("stat", _PLAIN, (4, None)),
    "lstat": Syscall("lstat", _PLAIN, (6, None)),
    "newfstatat": Syscall("statat", _AT, (262, 79), flags=3),
    "statx": Syscall("statat", _AT, (332, 291), flags=2),
    "readlink": Syscall("lstat", _PLAIN, (89, None)),
    "readlinkat": Syscall("lstat", _AT, (267, 78)),
    "access": Syscall("access", _PLAIN, (21, None), flags=1),
    "faccessat": Syscall("access", _AT, (269, 48), flags=2),
    "faccessat2": Syscall("access", _AT, (439, 439), flags=2),
    "mkdir": Syscall("create", _PLAIN, (83, None)),
    "mkdirat": Syscall("create", _AT, (258, 34)),
    "symlink": Syscall("create", ((None, 1),), (88, None)),
    "symlinkat": Syscall("create", ((1, 2),), (266, 36)),
    "link": Syscall("create", ((None, 0), (None, 1)), (86, None)),
    "linkat": Syscall("create", ((0, 1), (2, 3)), (265, 37)),
    "rename": Syscall("replace", ((None, 0), (None, 1)), (82, None)),
    "renameat": Syscall("replace", ((0, 1), (2, 3)), (264, 38)),
    "renameat2": Syscall("replace", ((0, 1), (2, 3)), (316, 276)),
    "unlink": Syscall("change", _PLAIN, (87, None)),
    "unlinkat": Syscall("change", _AT, (263, 35)),
    "rmdir": Syscall("change", _PLAIN, (84, None)),
    "chmod": Syscall("change", _PLAIN, (90, None)),
    "fchmodat": Syscall("change", _AT, (268, 53)),
    "utimensat": Syscall("change", _AT, (280, 88)),
    "socket": Syscall("socket", (), (41, 198)),
    "connect": Syscall("connect", (), (42, 203)),
}
# For each processor: its column in `Syscall.numbers`, and seccomp's number for it.
_PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_IO_URING_SETUP = 425
_AT_EMPTY_PATH = 0x1000

# Classic BPF, over the kernel's `struct seccomp_data`.
_LOAD, _IF_EQUAL, _IF_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_OFFSET, _PROCESSOR_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ALLOW, _TRACE, _FAIL = 0x7FFF0000, 0x7FF00000, 0x00050000


def by_number() -> dict[int, Syscall]:
    """The calls of this processor. There are none for one that the table lacks."""
    if os.uname().machine not in _PROCESSORS:
        return {}
    column, _ = _PROCESSORS[os.uname().machine]
    numbered = ((call.numbers[column], call) for call in _SYSCALLS.values())
    return {number: call for number, call in numbered if number is not None}


@cache
def seccomp_filter() -> bytes:
    """A program for seccomp, which hands those calls to the tracer."""
    _, processor = _PROCESSORS[os.uname().machine]
    allow = _instruction(_RETURN, _ALLOW)
    trace = _instruction(_RETURN, _TRACE)
    program = [
        _instruction(_LOAD, _PROCESSOR_OFFSET),
        _instruction(_IF_EQUAL, processor, skip_if_true=1),
        allow,
        _instruction(_LOAD, _NUMBER_OFFSET),
        # A ring opens files unseen. Without one, programs use the plain calls.
        _instruction(_IF_EQUAL, _IO_URING_SETUP, skip_if_false=1),
        _instruction(_RETURN, _FAIL | errno.ENOSYS),
    ]
    for number, call in by_number().items():
        body = [trace]
        if call.use == "statat":  # the C library's `fstat` is such a call, with no path
            flags = _instruction(_LOAD, _ARGUMENTS_OFFSET + 8 * call.flags)
            body = [flags, _instruction(_IF_SET, _AT_EMPTY_PATH, skip_if_false=1), allow, trace]
        program += [_instruction(_IF_EQUAL, number, skip_if_false=len(body)), *body]
    return b"".join([*program, allow])


def _instruction(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
