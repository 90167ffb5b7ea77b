"""The process in which providers from disk run: a job on stdin, and the session's log on stdout."""

import json
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from workbench.engine.jobs import Result
from workbench.runtimes.strands import bridge


def main() -> None:
    job = json.load(sys.stdin.buffer)
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with report:
        json.dump(_play(job), report)
    sys.stdout.flush()
    os._exit(0)  # a thread that a provider left running must not hold the trace back


def _play(job: dict[str, Any]) -> list[dict[str, Any]]:
    # Where JupyterLab is installed, jsonschema would spend seconds on this optional grammar, which Strands never uses.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    from workbench.runtimes.strands.agent import Play

    project, modules = Path(job["project"]), dict[Path, dict[str, Any]]()
    names = [hook for hook in job["hooks"] if isinstance(hook, str)]
    sys.path += [str(project), *(str((project / name).parent) for name in names)]
    hooks = []
    for hook in job["hooks"]:
        try:
            hooks.append(
                bridge.build_provider(hook, project, modules) if isinstance(hook, str) else hook
            )
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return [{"is": "unbuilt", "error": f"{hook}: {type(error).__name__}: {error}"}]
    log = Play(job, hooks, _run, lambda: False, lambda _: None).play()
    for run in (run for entry in log for run in entry.get("runs", ())):
        print(
            run.get("traceback", ""), file=sys.stderr
        )  # where the sandbox looks for failures of its own making
    return log


def _run(entry: dict[str, Any], stdin: str, project: Path) -> dict[str, Any]:
    started = time.monotonic()
    code, stdout, stderr = bridge.run_script(entry, stdin, project)
    result = (
        Result("timed out", None, detail=stderr)
        if code is None
        else Result("finished", code, stdout, stderr)
    )
    return result._replace(duration=time.monotonic() - started)._asdict()


if __name__ == "__main__":
    main()
