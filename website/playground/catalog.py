"""What the page knows before the engine has loaded. `Catalog` in `page/protocol.ts` is its type."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from website.playground import native
from website.playground.examples import offered
from workbench import runtimes
from workbench.engine.runtime import Runtime
from workbench.engine.tables import filled
from workbench.packs.table import PACKS

_PREFIXES = {"project": "", "home": "~/", "managed": "managed/"}


def catalog() -> dict[str, Any]:
    examples = list(offered())
    _, first = examples[0]
    return {
        "runtimes": [_runtime(runtime) for runtime in runtimes.every()],
        "examples": [{"title": title, "work": work.to_dict()} for title, work in examples],
        "packs": {pack.name: pack.purpose for pack in PACKS.values()},
        "opening": {ask: native.respond(ask, first) for ask in ("check", "fire")},
    }


def _runtime(runtime: Runtime) -> dict[str, Any]:
    layers = [*runtime.layers.values(), *runtime.rule_files.values()]
    return {
        "name": runtime.name,
        "title": runtime.title,
        "settingsFiles": [_PREFIXES[layer.base] + layer.file for layer in layers],
        "scriptFolder": runtime.script_folder,
        "options": [
            {
                "name": name,
                "meaning": spec.meaning,
                "choices": list(map(str, spec.choices)),
                "isFlag": spec.kind is bool,
            }
            for name, spec in runtime.options.items()
        ],
        "tools": {name: _as_json(tool.example) for name, tool in runtime.tools.items()},
        "events": {name: _as_json(event.example) for name, event in runtime.events.items()},
    }


def _as_json(example: Mapping[str, Any]) -> str:
    return json.dumps(filled(example, Path(native.ROOT_IN_THE_BROWSER, "project")), indent=2)
