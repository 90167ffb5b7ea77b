"""The first process of a row's sandbox, which starts its hooks. `spawner.py` is the other end.

It has no more rights than a hook. It carries the seccomp filter that hooks inherit, so once it is
ready it can name no file: while nobody traces it, such a call fails.
"""

import array  # noqa: F401 - from Python 3.14 on, `recv_fds` imports it, which is then too late
import ctypes
import errno
import marshal
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

_SET_SECCOMP, _MODE_FILTER = 22, 2
_INSTRUCTION_BYTES = 8


class Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def serve(channel: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, reap)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # with no handler, no hook's signal reaches us
    instructions = channel.recv(1 << 16)
    seccomp = Filter(len(instructions) // _INSTRUCTION_BYTES, instructions)
    if ctypes.CDLL(None).prctl(_SET_SECCOMP, _MODE_FILTER, ctypes.byref(seccomp), 0, 0) != 0:
        return
    channel.send(b"ready")
    while True:
        message, descriptors, _, _ = socket.recv_fds(channel, 16, 4)
        if not message:
            return
        reply = start_hook(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        channel.send(reply)


def reap(*_: object) -> None:
    """It is the tracer that reports how a hook has ended."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def start_hook(job: int, stdin: int, stdout: int, stderr: int) -> bytes:
    """Returns the error's number, or 0, and the file that it is about."""
    argv, cwd, env = marshal.loads(os.pread(job, os.fstat(job).st_size, 0))
    try:
        # This uses vfork, which costs a fifth of what a fork of Python does.
        subprocess.Popen(
            argv,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            cwd=cwd,
            env=env,
            start_new_session=True,
        )
    except OSError as error:
        return b"%d %b" % (error.errno or errno.EIO, (error.filename or b"")[:4096])
    return b"0 "


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
