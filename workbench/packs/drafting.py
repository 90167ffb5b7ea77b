"""A pack as drafts, for the runtime that its scripts are written for."""

import re
from pathlib import Path
from typing import Any

from workbench.packs.table import Pack, PackHook
from workbench.workspace.drafts import SCRIPTS, Draft, as_text

_SOURCES = Path(__file__).with_name("hook-scripts")


def draft_of(pack: Pack, hook: PackHook, settings: dict[str, Any]) -> Draft:
    module = pack.name.replace("-", "_")
    files = _with_imports(module) | (
        {f"packs/{pack.name}.json": as_text(settings)} if settings else {}
    )
    # -B leaves no __pycache__ in the project, and -S starts sooner.
    handler = {
        "type": "command",
        "command": f"python3 -BS {SCRIPTS}/packs/{module}.py",
        "timeout": hook.timeout,
    }
    if (hook.event, hook.needs) == ("PreToolUse", "block"):
        handler |= {"command": f"{handler['command']} || exit 2", "onFailure": "block"}
    name = f"{pack.name}:{hook.role}" if hook.role else pack.name
    return Draft(name, hook.event, hook.matcher, "project", handler, files, pack=pack.name)


def _with_imports(module: str) -> dict[str, str]:
    text = (_SOURCES / f"{module}.py").read_text("utf-8")
    files = {f"packs/{module}.py": text}
    for imported in re.findall(r"(?m)^from (\w+) import", text):
        if (_SOURCES / f"{imported}.py").exists():
            files |= _with_imports(imported)
    return files
