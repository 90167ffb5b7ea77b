"""The first process of a row's sandbox, which starts its hooks. `spawner.py` is the other end.

It has no more rights than a hook. It imports little, since that makes each fork quicker.
"""

import ctypes
import marshal
import os
import signal
import socket
import sys
from contextlib import suppress

_SET_SECCOMP, _MODE_FILTER = 22, 2
_INSTRUCTION_BYTES = 8

libc = ctypes.CDLL(None, use_errno=True)


class Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def serve(channel: socket.socket) -> None:
    libc.clearenv()
    signal.signal(signal.SIGCHLD, reap)
    # Python's own choices must not reach hooks. And with no handler, no hook's signal reaches us.
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    channel.set_inheritable(False)
    instructions = channel.recv(1 << 16)
    seccomp = Filter(len(instructions) // _INSTRUCTION_BYTES, instructions)
    channel.send(b"ready")
    while True:
        message, descriptors, _, _ = socket.recv_fds(channel, 16, 5)
        if not message:
            return
        if os.fork() == 0:
            try:
                become_hook(descriptors, seccomp)
            finally:
                os._exit(127)
        for descriptor in descriptors:
            os.close(descriptor)


def reap(*_: object) -> None:
    """It is the tracer that reports how a hook has ended."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def become_hook(descriptors: list[int], seccomp: Filter) -> None:
    link, job, *streams = descriptors
    argv, cwd, env = marshal.loads(os.pread(job, os.fstat(job).st_size, 0))
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    for name, value in env.items():
        os.putenv(name, value)

    os.write(link, b"forked")  # the kernel adds our id, as it is outside
    if not os.read(link, 16):  # wait for the tracer
        return
    if libc.prctl(_SET_SECCOMP, _MODE_FILTER, ctypes.byref(seccomp), 0, 0) != 0:
        return
    missing = cwd
    if libc.chdir(cwd) == 0:
        missing = argv[0]
        # As bubblewrap and Node do. `os.execvp` would not run a script that has no `#!` line.
        libc.execvp(argv[0], (ctypes.c_char_p * (len(argv) + 1))(*argv, None))
    os.write(link, b"%d %b" % (ctypes.get_errno(), missing))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
