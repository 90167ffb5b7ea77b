#!/usr/bin/env python3
"""Compare the engine with the real runtimes on generated cases, and save each difference.

A generator is a module in this folder, listed in `GENERATORS`. Its `generate(seed, count)` returns
conformance cases without `expect`. It may also set:

    COUNT = 300        the `count` of a full run; otherwise 20
    AT_LEAST = 0.995   the share that must agree; otherwise 0.99
    PER_CALL = True    agreement is counted for each tool call, and not for each case
    STUB_SHELL = True  shell commands do not run on the real runtime (on Copilot CLI they do)
    parts              a function that splits a result into the case's `trials`; each is counted
    REFUSAL = "..."    a pattern for the error of a runtime that rejects its settings and does not
                       start; the engine agrees there if it says so too

With `PER_CALL`, its `details(result, calls)` may return further facts to compare, a dict a call.

A call or a case for which the engine gives the verdict `unknown` neither agrees nor differs. Those
are counted apart, and must stay under 2%.
"""

import argparse
import json
import re
import runpy
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "conformance"))

from case import differences, lay_out, observed  # noqa: E402
from record import Recorder  # noqa: E402
from servers import serve_hook_routes  # noqa: E402

from workbench import firing  # noqa: E402
from workbench.analysis.verify.drivers.script import tool_steps  # noqa: E402
from workbench.errors import WorkbenchError  # noqa: E402
from workbench.workspace.scenario import read_scenario  # noqa: E402

GENERATORS = [
    "commands",
    "policies",
    "auto_mode",
    "codex_permissions",
    "gemini_permissions",
    "copilot_permissions",
    "settings",
    "tool_rules",
    "stderr",
]
PROGRESS_EVERY = 10
UNKNOWN_UNDER = 0.02


def on_engine(case):
    """What the engine makes of a case, in the form of its `expect`, and marked if `unknown`."""
    with tempfile.TemporaryDirectory(prefix="case") as folder:
        root = Path(folder).resolve() / "root"
        root.mkdir()
        server, http = serve_hook_routes(case.get("http", {}), root / "probe")
        try:
            (root / "scenario.json").write_text(json.dumps(lay_out(case, root, http)))
            workspace, steps = read_scenario(root / "scenario.json", sandbox=False)
            with closing(workspace):
                result = firing.run(workspace, steps).to_dict()
                mark = {"unknown": True} if result["verdict"] == "unknown" else {}
                return observed(result["summary"], root, http) | mark
        finally:
            server.shutdown()
            server.server_close()


def per_call_results(result, calls, details):
    if not details:
        return result["tools"]
    return [tool | more for tool, more in zip(result["tools"], details(result, calls), strict=True)]


def compare(case, real, per_call, details=None):
    """How many units the case has, how many are unknown, and a line for each one that differs."""
    calls = tool_steps(case["scenario"]["steps"])
    try:
        engine = on_engine(case)
    except WorkbenchError as error:
        units = len(calls) if per_call else 1
        return units, 0, [f"the engine refused it: {error}"] * units
    if not per_call:
        if "unknown" in engine:
            return 1, 1, []
        found = differences(real, engine)
        return 1, 0, ["; ".join(found)] if found else []
    sides = [per_call_results(result, calls, details) for result in (real, engine)]
    results = zip(calls, *sides, strict=True)
    known = [(call, want, got) for call, want, got in results if got["outcome"] != "unknown"]
    found = [
        f"{json.dumps(call['input'])}: runtime {want}, engine {got}"
        for call, want, got in known
        if want != got
    ]
    return len(calls), len(calls) - len(known), found


def compare_trials(case, real, parts):
    """As `compare`, for a generator whose cases hold several trials each."""
    wanted = parts(case, real)
    try:
        engine = on_engine(case)
    except WorkbenchError as error:
        return len(wanted), 0, [f"the engine refused it: {error}"] * len(wanted)
    if "unknown" in engine:
        return len(wanted), len(wanted), []
    got = parts(case, engine)
    found = [
        f"{name}: runtime {want}, engine {got[name]}"
        for name, want in wanted.items()
        if want != got[name]
    ]
    return len(wanted), 0, found


def engine_refuses_to_start(case):
    try:
        on_engine(case)
    except WorkbenchError as error:
        return "would refuse to start" in str(error)
    return False


def run_generator(name, args, recorder):
    """Print one generator's differences and shares. Returns whether every share is high enough."""
    generator = runpy.run_path(str(HERE / f"{name}.py"))
    per_call = generator.get("PER_CALL", False)
    stub_shell = generator.get("STUB_SHELL", False)
    refusal = generator.get("REFUSAL")
    parts = generator.get("parts")
    noun = "trials" if parts else "calls" if per_call else "cases"
    count = generator.get("COUNT", 20) if args.count is None else args.count
    at_least = generator.get("AT_LEAST", 0.99) if args.at_least is None else args.at_least
    cases = {
        number: case
        for number, case in enumerate(generator["generate"](args.seed, count))
        if not args.runtime or case["scenario"]["runtime"] in args.runtime
    }
    for case in cases.values():
        recorder.prepare(case["scenario"]["runtime"])

    def observe(case):
        try:
            return recorder.observe(case, stub_shell=stub_shell)
        except WorkbenchError as error:
            return error

    total, unknown, differing, not_run, refused = (Counter() for _ in range(5))
    with ThreadPoolExecutor(args.jobs) as pool:
        observations = pool.map(observe, cases.values())
        for (number, case), real in zip(cases.items(), observations, strict=True):
            runtime = case["scenario"]["runtime"]
            if isinstance(real, WorkbenchError):
                units = len(tool_steps(case["scenario"]["steps"])) if per_call else 1
                units = len(case["trials"]) if parts else units
                is_refusal = refusal and re.search(refusal, str(real))
                if is_refusal and engine_refuses_to_start(case):
                    refused[runtime] += units
                    found = []
                else:  # it counts as a difference, so that a broken driver cannot raise the share
                    not_run[runtime] += 1
                    found = [f"not run: {real}"] * units
            else:
                units, unknown_here, found = (
                    compare_trials(case, real, parts)
                    if parts
                    else compare(case, real, per_call, generator.get("details"))
                )
                unknown[runtime] += unknown_here
                evidence = {"kind": "recorded", "version": recorder.versions[runtime]}
                case = case | {"evidence": evidence, "expect": real}
            total[runtime] += units
            differing[runtime] += len(found)
            if found:
                path = args.out / runtime / f"{name}-{args.seed}-{number}.json"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(case, indent=1, ensure_ascii=False) + "\n")
                print(path, *dict.fromkeys(found), sep="\n    ", flush=True)
            if total[runtime] % PROGRESS_EVERY == 0:
                so_far = f"{total[runtime]} compared, {differing[runtime]} differ"
                print(f"{name}, {runtime}: {so_far}", file=sys.stderr, flush=True)

    enough = []
    for runtime, units in total.items():
        known = units - unknown[runtime]
        agreed = known - differing[runtime]
        line = f"{name}, seed {args.seed}, {runtime} {recorder.versions[runtime]}: "
        line += f"{agreed} of {known} {noun} agree"
        line += f" ({agreed * 1000 // (known or 1) / 10}%)"  # rounded down, so that 100% means all
        if unknown[runtime]:
            line += f"; {unknown[runtime]} more are unknown ({unknown[runtime] / units:.1%})"
        if refused[runtime]:
            line += f"; for {refused[runtime]} of those that agree, both refuse to start"
        if not_run[runtime]:
            line += f"; {not_run[runtime]} cases could not be run"
        print(line, flush=True)
        enough.append(unknown[runtime] < UNKNOWN_UNDER * units and agreed / known >= at_least)
    return bool(enough) and all(enough)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("generators", nargs="*", help=f"by default all: {', '.join(GENERATORS)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, help="passed to each generator; by default its own")
    parser.add_argument("--runtime", action="append", help="only the cases for this runtime")
    parser.add_argument("--jobs", type=int, default=2, help="real runtimes at a time")
    parser.add_argument("--at-least", type=float, help="the share that must agree")
    parser.add_argument(
        "--out", type=Path, default=Path("build/differential"), help="where differences are saved"
    )
    args = parser.parse_args()
    names = args.generators or GENERATORS
    try:
        with closing(Recorder()) as recorder:
            enough = [run_generator(name, args, recorder) for name in names]
    except WorkbenchError as error:
        print(error, file=sys.stderr)
        return 2
    return 0 if enough and all(enough) else 1


if __name__ == "__main__":
    sys.exit(main())
