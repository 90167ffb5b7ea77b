"""Findings: why a hook does not do what its author meant, and how to fix it.

    rules/           the codes and their rules, by topic; its `__init__` says how to add one
    codes.py         `Code`, a code's entry: its meaning, its example and its fix
    catalogue.py     every entry by its code, and the file that holds it
    review.py        applies the rules that need no run; this is what `check` shows
    rule_trials.py   applies those that try each permission rule, for `check` alone
    attach.py        applies the rules for runs, and gives a result both kinds of finding
    trials.py        checks again with a proposed edit; only one that passes is shown
    origins.py       words a fix for a settings file, a `%%hook` cell or Python
    single_file.py   loads one settings file without its project

What rules are given, and what they share:

    hook_context.py  one hook, with its runtime, its event and the facts about its code
    outcomes.py      how a hook ends, beside what the runtime makes of that
    endings.py       the endings written in its code
    crashes.py       what broke in a run, why, and what followed
    intents.py       what a hook meant by the text that it printed
    tools.py         what its matcher selects
    payloads.py      what its payload can hold
    edits.py         edits of its entry and its code
    replies.py       edits of what it prints
    wording.py       parts of messages and fixes

Rules learn about a runtime from its tables, and by asking it: what it would start, what it
matches, and how it decodes an answer. They never test its name, or search its sentences.
"""

from workbench.findings.attach import attach_findings

__all__ = ["attach_findings"]
