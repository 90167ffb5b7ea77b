"""An installed runtime, and the bubblewrap sandbox in which it always runs.

Each run has a sandbox of its own: no network, its own processes, and nothing of the machine but its
programs and the folders that the caller lists. The driver and its scripted model run inside too.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.analysis.verify.drivers.script import Job, Json
from workbench.engine.jobs import StopFlag
from workbench.errors import CancelledError, WorkbenchError
from workbench.handlers import toolchains
from workbench.handlers.folders import Folders, copy_folder
from workbench.handlers.homes import SECRETS, real_homes
from workbench.handlers.sandbox.mounts import sockets


class Product(NamedTuple):
    """What the sandbox must know of a runtime.

    Attributes:
        managed: Where it looks for the administrator's settings.
        wants_root: It skips those settings unless root owns them.
    """

    title: str
    command: str
    package: str
    managed: str
    wants_root: bool


PRODUCTS = {
    "claude-code": Product(
        "Claude Code", "claude", "@anthropic-ai/claude-code", "/etc/claude-code", False
    ),
    "codex": Product("Codex", "codex", "@openai/codex", "/etc/codex", False),
    "gemini-cli": Product("Gemini CLI", "gemini", "@google/gemini-cli", "/etc/gemini-cli", True),
    "copilot-cli": Product(
        "Copilot CLI", "copilot", "@github/copilot", "/etc/github-copilot", True
    ),
}

_POLL_SECONDS = 0.1
_DRIVER = ("-S", "-m", "drivers")
_DRIVERS = Path("/run/workbench/drivers")
_CACHE = Path("/run/workbench/cache")
_USER_ID = 1000  # Claude Code refuses bypassPermissions to root
_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL")
_SYSTEM_FOLDERS = (
    *("/usr", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/snap", "/nix/store", "/gnu/store", "/run/current-system"),
)
# What programs need of /etc. The rest may hold credentials, or the machine's own managed settings.
_ETC_PATTERNS = (
    *("alternatives", "ld.so.*", "localtime", "os-release", "debian_version", "mime.types"),
    *("ssl/certs", "ssl/openssl.cnf", "java*", "perl", "php", "python3*"),
)
_NO_BUBBLEWRAP = (
    "verify runs a real agent, so it always needs the sandbox, but {}. "
    "Run it in CI or in a Linux container that has bubblewrap."
)


class Mount(NamedTuple):
    """A folder that the runtime sees. What it writes to a `throw-away` one is gone afterwards."""

    kind: Literal["read-only", "writable", "throw-away"]
    source: Path


class Sandbox:
    """Runs one program in bubblewrap, any number of times and from any thread."""

    def __init__(self, product: Product, program: Path) -> None:
        self.product = product
        self.program = program
        self.folders = Folders()
        self._bwrap = shutil.which("bwrap") or ""
        if not self._bwrap:
            raise WorkbenchError(_NO_BUBBLEWRAP.format("bubblewrap is not installed"))
        if error := self._probe([]):
            raise WorkbenchError(_NO_BUBBLEWRAP.format(f"bubblewrap does not work here ({error})"))
        self._overlays: dict[Path, bool] = {}
        self._tools = _tool_folders(program)
        self._variables = toolchains.manager_variables(real_homes()) | toolchains.inherited()
        self._variables.setdefault("PATH", os.defpath)
        self._variables.pop("SHELL", None)  # the drivers choose bash, as the engine does

    def environment(self) -> dict[str, str]:
        """The user's variables that hold no secret."""
        return self._variables | {"GIT_DISCOVERY_ACROSS_FILESYSTEM": "1"}

    def version(self, seconds: float) -> str:
        """Ask the program for its version. That also fills the cache, which later runs reuse."""
        mounts = {_CACHE: Mount("writable", self.folders.get("cache"))}
        variables = self.environment() | self._cache_variables() | {"HOME": "/tmp"}
        argv = [str(self.program), "--version"]
        output = self._run(argv, "", variables, mounts, seconds)
        if found := re.search(r"\d+\.\d+\.\d+(?:-[\w.]*\w)?", output):
            return found[0]
        raise self.failure(f"it printed no version, but {output.strip()[:200]!r}")

    def play(
        self,
        job: Job,
        mounts: Mapping[Path, Mount],
        seconds: float,
        cancel: StopFlag | None = None,
        driver: Sequence[str] = _DRIVER,
    ) -> Json:
        """Play one conversation, and return the driver's report. `driver` is Python's arguments."""
        environment = self._cache_variables() | job.environment
        job = replace(job, program=str(self.program), environment=environment)
        mounts = {
            _CACHE: Mount("read-only", self.folders.get("cache")),
            _DRIVERS: Mount("read-only", Path(__file__).with_name("drivers")),
            **mounts,
        }
        variables = self._variables | {"HOME": job.scenario["home"]}
        variables["PYTHONPATH"] = str(_DRIVERS.parent)
        argv = [sys.executable, "-P", *driver]
        output = self._run(argv, json.dumps(asdict(job)), variables, mounts, seconds, cancel, job)
        report: Json = json.loads(output)
        return report

    def close(self) -> None:
        self.folders.remove()

    def _cache_variables(self) -> dict[str, str]:
        """Copilot CLI unpacks itself at each start in a new home, and Node compiles the others."""
        return {
            "COPILOT_PKG_CACHE_HOME": f"{_CACHE}/copilot",
            "NODE_COMPILE_CACHE": f"{_CACHE}/node",
        }

    def _run(
        self,
        argv: list[str],
        stdin: str,
        variables: dict[str, str],
        mounts: Mapping[Path, Mount],
        seconds: float,
        cancel: StopFlag | None = None,
        job: Job | None = None,
    ) -> str:
        """Run a command in a new sandbox, and return its stdout."""
        with ExitStack() as stack:
            command = [self._bwrap, *self._options(mounts, variables["HOME"], stack), *argv]
            # Files and not pipes, which a process that the runtime leaves behind would hold open.
            given, output, errors = (stack.enter_context(tempfile.TemporaryFile()) for _ in "012")
            given.write(stdin.encode())
            given.seek(0)
            process = subprocess.Popen(
                command, stdin=given, stdout=output, stderr=errors, env=variables, cwd="/"
            )
            finished = _wait(process, seconds, cancel)
            output.seek(0)
            errors.seek(0)
            printed = output.read().decode(errors="replace")
            complaints = errors.read().decode(errors="replace")
        if job and job.verbose:
            print(complaints, file=sys.stderr)
        if not finished:
            raise self.failure(f"it did not finish in {seconds:.0f} s, and was ended", complaints)
        if process.returncode:
            raise self.failure(f"it ended with exit {process.returncode}", complaints)
        if job and printed.startswith('{"error"'):
            raise self.failure(json.loads(printed)["error"], complaints)
        return printed

    def failure(self, what: str, complaints: str = "") -> WorkbenchError:
        message = f"{self.program} could not be driven as {self.product.title}: {what.strip()}."
        if complaints.strip():
            message += f" Its last output:\n{complaints.strip()[-600:]}"
        return WorkbenchError(message)

    def _options(self, mounts: Mapping[Path, Mount], home: str, stack: ExitStack) -> list[str]:
        # The user is mapped to one id inside, so as root there they also own the managed folder.
        user = str(0 if self.product.wants_root else _USER_ID)
        options = [*_ISOLATION, "--uid", user, "--gid", user, "--die-with-parent", "--new-session"]
        options += ["--dev", "/dev", "--proc", "/proc", "--dir", "/tmp", "--dir", "/var/tmp"]
        options += ["--perms", "0755", "--dir", "/etc"]
        # A process that is being killed may still write there. `close` removes what is left.
        folder = tempfile.TemporaryDirectory(
            dir=self.folders.get("runs"), ignore_cleanup_errors=True
        )
        place = Path(stack.enter_context(folder))
        accounts = {
            "passwd": f"user:x:{user}:{user}::{home}:/bin/bash\n",
            "group": f"user:x:{user}:\n",
            "hosts": "127.0.0.1 localhost\n",
        }
        for name, text in accounts.items():
            (place / name).write_text(text, "utf-8")
            options += ["--ro-bind", str(place / name), f"/etc/{name}"]

        # Tools inside the project come with it, and so stay writable.
        own = [path for path, mount in mounts.items() if path == mount.source]
        tools = [tool for tool in self._tools if not any(map(tool.is_relative_to, own))]
        table = {tool: Mount("read-only", tool) for tool in tools} | dict(mounts)
        for number, (path, mount) in enumerate(sorted(table.items())):
            options += self._mount_options(path, mount, place / str(number))
        return options + _hidden(table)

    def _mount_options(self, path: Path, mount: Mount, spare: Path) -> list[str]:
        if mount.kind == "read-only":
            return ["--ro-bind", str(mount.source), str(path)]
        if mount.kind == "writable":
            return ["--bind", str(mount.source), str(path)]
        if self._can_overlay(mount.source):
            return ["--overlay-src", str(mount.source), "--tmp-overlay", str(path)]
        spare.mkdir()
        copy_folder(mount.source, spare)
        return ["--bind", str(spare), str(path)]

    def _can_overlay(self, folder: Path) -> bool:
        """An overlay needs bubblewrap 0.11, and cannot write to another user's or group's files."""
        if folder not in self._overlays:
            status = folder.stat()
            is_own = (status.st_uid, status.st_gid) == (os.getuid(), os.getgid())
            overlay = ["--overlay-src", str(folder), "--tmp-overlay", "/tmp"]
            self._overlays[folder] = is_own and not self._probe(overlay)
        return self._overlays[folder]

    def _probe(self, options: list[str]) -> str:
        """Run an empty command in bubblewrap. Returns the error, if there is one."""
        argv = [self._bwrap, *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", *options]
        done = subprocess.run([*argv, "/bin/sh", "-c", ":"], capture_output=True, text=True)
        if done.returncode == 0:
            return ""
        return done.stderr.strip() or f"exit {done.returncode}"


def find_program(product: Product, given: str | os.PathLike[str] | None) -> Path:
    """The real path of a runtime's executable: the given one, or else the one on PATH."""
    name = product.command if given is None else os.path.expanduser(given)
    if found := shutil.which(name) or (given and shutil.which(os.path.abspath(name))):
        return Path(found).resolve()
    if given is not None:
        raise WorkbenchError(f"{name}: there is no such program, or it is not executable.")
    raise WorkbenchError(
        f"{product.title} is not installed: there is no `{product.command}` on PATH. Install it "
        f"(npm install -g {product.package}), or name it with --program PATH (program= in Python)."
    )


def _wait(process: subprocess.Popen[bytes], seconds: float, cancel: StopFlag | None) -> bool:
    """Whether bubblewrap ended in time. However this returns, it is gone, with all inside it."""
    deadline = time.monotonic() + seconds
    try:
        while time.monotonic() < deadline:
            if cancel and cancel.is_set():
                raise CancelledError("The run was cancelled.")
            try:
                process.wait(_POLL_SECONDS)
            except subprocess.TimeoutExpired:
                continue
            return True
        return False
    finally:
        process.kill()
        process.wait()


def _tool_folders(program: Path) -> list[Path]:
    """The system's programs, the user's toolchains, and the runtime's own files."""
    homes = real_homes()
    system = [path for path in map(Path, _SYSTEM_FOLDERS) if path.exists()]
    etc = [path for pattern in _ETC_PATTERNS for path in Path("/etc").glob(pattern)]
    wanted = {*system, *etc, *toolchains.folders(homes, system), _installation(program)}
    # A home folder or /tmp on PATH must not make all of it visible.
    private = [*homes, *map(Path, ("/tmp", "/var/tmp", "/run", "/home", "/etc"))]
    folders: list[Path] = []
    for path in sorted(wanted):
        too_wide = any(hidden.is_relative_to(path.resolve()) for hidden in private)
        if path.exists() and not too_wide and not any(map(path.is_relative_to, folders)):
            folders.append(path)
    return folders


def _installation(program: Path) -> Path:
    """What a program needs around it: its npm packages, its virtual environment, or nothing."""
    for folder in reversed(program.parents):
        if folder.name == "node_modules" or (folder / "pyvenv.cfg").exists():
            return folder
    return program


def _hidden(table: Mapping[Path, Mount]) -> list[str]:
    """Options that cover credentials and live sockets, where they lie in a folder that is shown."""
    shown = [path for path, mount in table.items() if path == mount.source]
    secrets = {Path(os.path.realpath(home / name)) for home in real_homes() for name in SECRETS}
    # A socket in a read-only folder still connects, though not one in an overlay or a copy.
    read_only = [path for path in shown if table[path].kind == "read-only"]
    covered = [path for path in secrets if any(map(path.is_relative_to, shown))]
    covered += [path for path in sockets() if any(map(path.is_relative_to, read_only))]
    options = []
    for path in sorted(filter(os.path.exists, covered)):
        cover = ["--tmpfs"] if path.is_dir() else ["--ro-bind", os.devnull]
        options += [*cover, str(path)]
    return options
