"""Runs a suite's calls on the real, installed runtime, against a scripted model.

The modules, from the top down:

    run       fires each call in the engine, plays it on the runtime, and compares the two
    causes    whether a verdict is the named hook's, and not the result of a withheld credential
    result    the rows, and whether the suite holds
    cases     a disagreement, saved as a conformance case
    scripts   the conversation that makes the runtime meet one step, and the verdict that it shows
    staging   what the runtime needs, beyond a hook's sandbox, to find the bench's policy
    secrets   takes credentials out of what the runtime sees, and out of a saved case
    installed the runtime's program, and one start of it in the sandbox of `handlers`
    drivers   run inside the sandbox: they play the model and the user for each runtime
"""
