"""Runs a hook that was written for one runtime on another. Packs and port both use it.

The hook's own script is not changed. The new runtime starts `script.py`, which translates the
payload, runs the hook and translates its result. All that it knows of the two runtimes is in a
JSON table, where a slot such as `<command>` stands for a value. `hooks.adapt` builds that table by
asking the engine, so there is no code for any pair of runtimes:

    probe       what a runtime sends a hook
    selection   which calls the hook runs for, and the new matcher
    entries     the new event, layer and handler
    scripts     the hook's command line, and the files that move with it
    payloads    the table's routes from the new payload to the old one
    verdicts    what the hook's results mean, and how the new runtime says the same

Throughout, `source` is the hook on the old runtime and `target` is its event on the new one.
"""
