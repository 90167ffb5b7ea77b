"""Every code's entry, gathered from the rules' files, and its example as text."""

import json
from difflib import unified_diff
from importlib import import_module

from workbench.findings import rules
from workbench.findings.codes import Code, Files

_MODULES = [import_module(f"{rules.__name__}.{topic}") for topic in (*rules.TOPICS, "porting")]
_ENTRIES = [
    (module, value)
    for module in _MODULES
    for value in vars(module).values()
    if isinstance(value, Code)
]

CATALOGUE = {entry.code: entry for _, entry in _ENTRIES}

RULE_FILES = {entry.code: f"{module.__name__.replace('.', '/')}.py" for module, entry in _ENTRIES}
"""For each code, the file that holds its entry and its rules."""


def as_text(files: Files) -> dict[str, str]:
    return {
        name: content if isinstance(content, str) else json.dumps(content, indent=2)
        for name, content in files.items()
    }


def fix_as_diff(entry: Code) -> str:
    """The example and its fix, as one diff. Empty where the fix is no change to its files."""
    if not entry.fix:
        return ""
    before, after = as_text(entry.example), as_text(entry.fix)
    lines = []
    for name in dict.fromkeys([*before, *after]):
        old = before.get(name, "").replace("\r", "␍").splitlines()
        new = after.get(name, "").replace("\r", "␍").splitlines()
        changed = list(unified_diff(old, new, lineterm="", n=6))[2:]  # without the two file names
        if changed:
            lines += [f"# {name}", *(line for line in changed if not line.startswith("@@"))]
    return "\n".join(lines)
