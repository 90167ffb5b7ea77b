"""The process in which providers from disk run: a job on stdin, and its log on stdout."""

import json
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from workbench.engine.jobs import Result
from workbench.runtimes.strands import bridge
from workbench.runtimes.strands.tables import Json


def main() -> None:
    job = json.load(sys.stdin.buffer)
    # Providers may print, so the real stdout is kept for the log and theirs goes to stderr.
    log_file = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with log_file:
        json.dump(_play(job), log_file)
    sys.stdout.flush()
    os._exit(0)  # do not wait for a thread that a provider left running


def _play(job: Json) -> list[Json]:
    # Where JupyterLab is installed, jsonschema would spend seconds importing this optional
    # grammar, which Strands never uses. So it is turned off before the SDK is imported.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    from workbench.runtimes.strands.agent import AgentRunner

    project = Path(job["project"])
    sys.path.append(str(project))
    sys.path += [str((project / hook).parent) for hook in job["hooks"] if isinstance(hook, str)]
    modules: dict[Path, dict[str, Any]] = {}
    hooks = []
    for hook in job["hooks"]:
        if not isinstance(hook, str):
            hooks.append(hook)  # a script's entry
            continue
        try:
            hooks.append(bridge.build_provider(hook, project, modules))
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return [{"kind": "not built", "error": f"{hook}: {type(error).__name__}: {error}"}]

    log = AgentRunner(job, hooks, run_script=_run_script).play()
    # The sandbox reads stderr to recognize the failures that it caused.
    for entry in log:
        for run in entry.get("runs", ()):
            print(run.get("traceback", ""), file=sys.stderr)
    return log


def _run_script(entry: Json, stdin: str, project: Path) -> Json:
    started = time.monotonic()
    exit_code, stdout, stderr = bridge.run_script(entry, stdin, project)
    duration = time.monotonic() - started
    if exit_code is None:
        return Result("timed out", None, duration=duration, detail=stderr)._asdict()
    return Result("finished", exit_code, stdout, stderr, duration=duration)._asdict()


if __name__ == "__main__":
    main()
