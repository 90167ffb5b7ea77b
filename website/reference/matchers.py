"""The page on matchers. Its tables are each runtime's own answers."""

from collections.abc import Sequence

from website.reference.markdown import code, page, table
from workbench import Workbench, WorkbenchError, bash
from workbench.engine.runtime import Runtime


def matchers_page(runtimes: Sequence[Runtime]) -> str:
    tried = [(runtime, _try_matchers(runtime)) for runtime in runtimes]

    def results(*kinds: str) -> str:
        rows = [
            (f"[{runtime.title}]({runtime.name}.md#tools)", *(cells[kind] for kind in kinds))
            for runtime, cells in tried
        ]
        return table(("Runtime", *kinds), rows)

    return page(
        "# Matchers",
        "A `matcher` chooses the calls for which a hook starts. On tool events it tests the "
        "tool's name, never its arguments. Each event's page says what it tests there, and "
        "[the tutorial](../notebooks/1-3-matchers.ipynb) lets you try your own.",
        "The tables show whether a guard with that matcher starts for a shell command.",
        "## Matchers are case-sensitive",
        "A name in the wrong case matches nothing, and the hook never runs.",
        results("Exact name", "Wrong case"),
        "## A part of a name matches on some runtimes only",
        results("Part of the name", "Regular expression", "Name and a star"),
        "## Several tools, or all",
        results("Bar", "Comma", "Star"),
    )


def _try_matchers(runtime: Runtime) -> dict[str, str]:
    shell = runtime.actions["bash"].name
    other = runtime.actions["edit"].name
    matchers = {
        "Exact name": shell,
        "Wrong case": shell.lower() if shell[0].isupper() else shell.capitalize(),
        "Part of the name": shell[:3],
        "Regular expression": f"{shell[:2]}.*",
        "Name and a star": f"{shell[:2]}*",
        "Bar": f"{other}|{shell}",
        "Comma": f"{other},{shell}",
        "Star": "*",
    }
    event = runtime.moments["before_tool"].name
    cells = {}
    with Workbench(runtime.name) as bench:
        for kind, matcher in matchers.items():
            try:
                bench.add(event, "true", matcher=matcher, name="guard")
            except WorkbenchError:
                cells[kind] = f"{code(matcher)} **invalid**"
                continue
            started = any(run.result for run in bench.fire(bash("make")).hooks)
            cells[kind] = f"{code(matcher)} {'starts' if started else '**no**'}"
    return cells
