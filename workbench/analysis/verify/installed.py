"""An installed runtime, which only ever runs in a sandbox, and what it needs there to start.

Each start has a sandbox of its own. The driver and its scripted model run inside too.
"""

import json
import os
import pwd
import re
import shutil
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from workbench.analysis.verify.drivers.script import STUBS, Job, Json
from workbench.engine.jobs import Command, Result, StopFlag
from workbench.errors import CancelledError, WorkbenchError
from workbench.handlers.folders import Folders
from workbench.handlers.sandbox import run_alone
from workbench.handlers.sandbox.contents import Additions, Contents
from workbench.handlers.sandbox.mounts import Mount
from workbench.handlers.toolchains import installation


class Product(NamedTuple):
    """What `verify` must know of a runtime.

    Attributes:
        managed: Where it looks for the administrator's settings.
        wants_root: It skips those settings unless root owns them.
        user_folder: Where in the home folder it keeps the user's settings, and writes its state.
    """

    title: str
    command: str
    package: str
    managed: str
    wants_root: bool
    user_folder: str


PRODUCTS = {
    "claude-code": Product(
        "Claude Code", "claude", "@anthropic-ai/claude-code", "/etc/claude-code", False, ".claude"
    ),
    "codex": Product("Codex", "codex", "@openai/codex", "/etc/codex", False, ".codex"),
    "gemini-cli": Product(
        "Gemini CLI", "gemini", "@google/gemini-cli", "/etc/gemini-cli", True, ".gemini"
    ),
    "copilot-cli": Product(
        "Copilot CLI", "copilot", "@github/copilot", "/etc/github-copilot", True, ".copilot"
    ),
}

_DRIVER = ("-S", "-m", "drivers")
_DRIVERS = Path("/run/workbench/drivers")
_CACHE = Path("/run/workbench/cache")
# Copilot CLI unpacks itself at each start in a new home, and Node compiles the others.
_CACHE_VARIABLES = {
    "COPILOT_PKG_CACHE_HOME": f"{_CACHE}/copilot",
    "NODE_COMPILE_CACHE": f"{_CACHE}/node",
}
_ACCOUNTS = Path("/etc/passwd")
_NOT_ROOT = 1000  # Claude Code refuses bypassPermissions to root


class InstalledRuntime:
    """Starts one program, any number of times and from any thread.

    Attributes:
        bare: The contents of a sandbox with an empty project and an empty home.
    """

    def __init__(self, product: Product, program: Path) -> None:
        self.product = product
        self.program = program
        self.folders = Folders()
        self.bare = Contents(self.folders.get("project"), None, (), self.folders)

    def version(self, seconds: float) -> str:
        """Ask the program for its version. That also fills the cache, which later runs reuse."""
        additions = Additions(mounts={_CACHE: Mount("private", self.folders.get("cache"))})
        variables = self.bare.variables() | _CACHE_VARIABLES
        command = Command([str(self.program), "--version"], "", Path("/"), variables, seconds)
        output = self._run(command, self.bare, additions, threading.Event()).stdout
        if found := re.search(r"\d+\.\d+\.\d+(?:-[\w.]*\w)?", output):
            return found[0]
        raise self.failure(f"it printed no version, but {output.strip()[:200]!r}")

    def play(
        self,
        job: Job,
        contents: Contents,
        additions: Additions,
        seconds: float,
        cancel: StopFlag | None = None,
        driver: Sequence[str] = _DRIVER,
    ) -> Json:
        """Play one conversation, and return the driver's report. `driver` is Python's arguments."""
        environment = _CACHE_VARIABLES | job.environment
        job = replace(job, program=str(self.program), environment=environment)
        variables = contents.variables()
        variables |= {"HOME": job.scenario["home"], "PYTHONPATH": str(_DRIVERS.parent)}
        argv = [sys.executable, "-P", *driver]
        command = Command(argv, json.dumps(asdict(job)), Path("/"), variables, seconds)
        result = self._run(command, contents, additions, cancel or threading.Event())
        if job.verbose:
            print(result.stderr, file=sys.stderr)
        if result.detail:  # the report was cut
            raise self.failure(result.detail.rstrip("."))
        report: Json = json.loads(result.stdout)
        if "error" in report:
            raise self.failure(report["error"], result.stderr)
        return report

    def failure(self, what: str, complaints: str = "") -> WorkbenchError:
        message = f"{self.program} could not be driven as {self.product.title}: {what.strip()}."
        if complaints.strip():
            message += f" Its last output:\n{complaints.strip()[-600:]}"
        return WorkbenchError(message)

    def close(self) -> None:
        self.folders.remove()

    def _run(
        self, command: Command, contents: Contents, additions: Additions, cancel: StopFlag
    ) -> Result:
        """Run a command in a new sandbox, to which the program and its drivers are added."""
        # We are mapped to this id inside, so as root there we also own the managed folder.
        user = 0 if self.product.wants_root else os.getuid() or _NOT_ROOT
        with TemporaryDirectory(dir=self.folders.get("runs"), ignore_cleanup_errors=True) as name:
            stubs = Path(name)
            (stubs / "passwd").write_bytes(_accounts(user, command.env["HOME"]))
            mounts = {
                _ACCOUNTS: Mount("real", stubs / "passwd"),
                _CACHE: Mount("real", self.folders.get("cache")),
                _DRIVERS: Mount("real", Path(__file__).with_name("drivers")),
                STUBS: Mount("private", stubs),
                **additions.mounts,
            }
            readable = [*additions.readable, self.program, *installation(self.program.parent)]
            additions = additions._replace(readable=readable, mounts=mounts, user=user)
            result = run_alone(replace(contents, additions=additions), command, cancel)
        if result.status == "withheld":
            raise WorkbenchError(
                f"verify runs a real agent, so it always needs the sandbox, but {result.detail}. "
                "Run it in CI or in a Linux container that has bubblewrap."
            )
        if result.status == "abandoned":
            raise CancelledError("The run was cancelled.")
        if result.status == "timed out":
            what = f"it did not finish in {command.timeout:.0f} s, and was ended"
            raise self.failure(what, result.stderr)
        if result.exit_code != 0:
            what = result.detail.rstrip(".") or f"it ended with exit {result.exit_code}"
            raise self.failure(what, result.stderr)
        return result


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


def _accounts(user: int, home: str) -> bytes:
    """The machine's accounts, after one for us. Codex's stub needs its login shell to be bash."""
    name = "user"
    with suppress(KeyError):  # a container may run under an id that has no account
        name = pwd.getpwuid(os.getuid()).pw_name
    ours = f"{name}:x:{user}:{os.getgid()}::{home}:/bin/bash\n"
    return os.fsencode(ours) + _ACCOUNTS.read_bytes()
