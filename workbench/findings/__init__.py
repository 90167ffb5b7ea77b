"""Findings: why a hook does not do what its author meant, and how to fix it.

    reading/         reads a hook's code into `Facts`, and runs nothing
    hook_context.py  what a rule is given: one hook, with its runtime, its event and its facts
    rules/           the rules; its `__init__` lists them, and says how to add one
    review.py        applies the rules that need no run; this is what `check` shows
    attach.py        applies the rules for runs, and gives a result both kinds of finding
    origins.py       words a fix for a settings file, a `%%hook` cell or Python
    catalogue.py     every code, with an example and its fix
    examples.py      plays those examples
    single_file.py   loads one settings file without its project

Rules learn about a runtime from its tables, and by asking it: what it would start, what it
matches, and how it decodes an answer.
"""

from workbench.findings.attach import attach_findings

__all__ = ["attach_findings"]
