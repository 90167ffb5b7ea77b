"""Runs one Python hook, in an interpreter that is thrown away afterwards."""

import atexit
import gc
import io
import json
import os
import random
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from types import ModuleType
from typing import Any, NoReturn, Self

from website.playground.browser.launches import Ending, Launch, launch_of
from website.playground.browser.trees import read_tree, write_tree
from website.playground.browser.tripwires import Needs, set_tripwires

Tell = Callable[[str, str], None]
"""Passes news to the page at once, since a hook that hangs is ended with no reply.

The news is `needs`, with what the hook needs; `child`, when it starts another Python; or
`overslept`, when its sleeps alone have used up its timeout.
"""


def run(request_text: str, tell: Tell) -> str:
    """Run the hook of a `host.Order` on the real streams. Returns its exit code and the files."""
    request = json.loads(request_text)
    folders = request["folders"]
    write_tree(folders, request["tree"])

    def needs(what: str) -> None:
        tell("needs", what)

    _Child.needs = staticmethod(needs)
    _Child.announce = staticmethod(lambda: tell("child", ""))
    subprocess.Popen = _Child  # type: ignore[misc, assignment]
    if request["timeout"] is not None:
        _count_sleeps(request["timeout"], tell)
    sys.platform = "linux"  # or a hook would take its branch for an unknown system
    sys.dont_write_bytecode = True
    random.seed()  # every hook starts from the same snapshot
    os.chdir(request["cwd"])
    set_tripwires(folders, needs)
    with _as_process(request["cwd"], request["env"]):
        code = _python(request["arguments"], needs)
    return json.dumps({"code": code, "tree": read_tree(folders)})


def _count_sleeps(timeout: float, tell: Tell) -> None:
    """A sleep takes as long on any machine, so it makes a timeout certain."""
    real_sleep, time_left = time.sleep, timeout

    def sleep(seconds: Any) -> None:
        nonlocal time_left
        real_sleep(min(seconds, max(time_left, 0)))
        time_left -= seconds
        if time_left <= 0:
            tell("overslept", "")

    time.sleep = sleep


@contextmanager
def _as_process(cwd: str, env: Mapping[str, str]) -> Iterator[None]:
    """Give code its own folder, variables and imports, and take them back afterwards."""
    variables, path, argv, modules = dict(os.environ), sys.path[:], sys.argv, dict(sys.modules)
    excepthook, sys.excepthook = sys.excepthook, sys.__excepthook__
    os.environ.clear()
    os.environ.update(env)
    try:
        with chdir(cwd):
            yield
    finally:
        os.environ.clear()
        os.environ.update(variables)
        sys.path[:], sys.argv, sys.excepthook = path, argv, excepthook
        for name in sys.modules.keys() - modules.keys():
            del sys.modules[name]
        sys.modules.update(modules)


def _python(arguments: list[str], needs: Needs) -> int:
    """What the `python3` command does with these arguments. Returns its exit code."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    source: str | bytes
    if arguments[0] == "-c":
        file, source = "<string>", arguments[1]
        sys.argv = ["-c", *arguments[2:]]
        sys.path.insert(0, "")
    else:
        file = main.__file__ = os.path.abspath(arguments[0])
        sys.argv = arguments
        sys.path.insert(0, os.path.dirname(os.path.realpath(file)))
        try:
            with open(file, "rb") as script:
                source = script.read()
        except OSError:
            needs(f"starts `{os.path.basename(file)}`, which is not among the files here")
            return 2

    code = 0
    try:
        exec(compile(source, file, "exec"), vars(main))
    except SystemExit as ending:
        code = _exit_code(ending.code)
    except BaseException as error:
        code = _report_crash(error)
    atexit._run_exitfuncs()
    vars(main).clear()
    gc.collect(1)  # so that files which were left open are written
    for stream in sys.stdout, sys.stderr:
        with suppress(ValueError):  # the hook has closed it
            stream.flush()
    return code


def _report_crash(error: BaseException) -> int:
    """Returns the exit code. A guard may fail closed by exiting in its own `sys.excepthook`."""
    own_frames = error.__traceback__ and error.__traceback__.tb_next
    try:
        sys.excepthook(type(error), error.with_traceback(own_frames), own_frames)
    except SystemExit as ending:
        return _exit_code(ending.code)
    except BaseException:
        traceback.print_exc()
    return 1


def _exit_code(value: object) -> int:
    if value is None:
        return 0
    if isinstance(value, int):
        return value % 256
    print(value, file=sys.stderr)
    return 1


class _Child:
    """Takes the place of `subprocess.Popen`, as far as the adapter needs it to start a pack.

    That is another Python script, with all three streams piped. It runs in this interpreter.
    """

    needs: Needs
    announce: Callable[[], None]

    def __init__(self, args: Any, **options: Any) -> None:
        self.args = args
        self.returncode: int | None = None
        self._cwd = os.path.abspath(options.pop("cwd", None) or ".")
        self._env = dict(options.pop("env", None) or os.environ)
        argv = [args] if isinstance(args, str) else list(map(str, args))
        launch = launch_of(argv, self._cwd, self._env)
        is_piped = options == dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        if launch is None or not is_piped:
            self.needs(f"starts the program `{argv[0]}`")
            raise OSError("a browser cannot start a program")
        self._launch: Launch = launch

    def __class_getitem__(cls, _: object) -> type[Self]:
        return cls

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def __getattr__(self, name: str) -> NoReturn:
        self.needs("controls another process")
        raise AttributeError(name)

    def poll(self) -> int | None:
        return self.returncode

    def communicate(
        self, input: bytes | None = None, timeout: float | None = None
    ) -> tuple[bytes, bytes]:
        self.announce()
        started = time.monotonic()
        buffers = io.BytesIO(input or b""), io.BytesIO(), io.BytesIO()
        own_streams = sys.stdin, sys.stdout, sys.stderr
        streams = [io.TextIOWrapper(buffer, "utf-8", "surrogateescape") for buffer in buffers]
        sys.stdin, sys.stdout, sys.stderr = streams
        try:
            with _as_process(self._cwd, self._env):
                code = _python(self._launch.arguments, self.needs)
        finally:
            sys.stdin, sys.stdout, sys.stderr = own_streams
        if timeout is not None and time.monotonic() - started > timeout:
            self.needs("cuts another process off")
        printed = [buffer.getvalue().decode(errors="replace") for buffer in buffers[1:]]
        self.returncode, stdout, stderr = self._launch.after(Ending(code, *printed))
        return stdout.encode(), stderr.encode()
