"""Runs a suite's calls on the real, installed runtime, against a scripted model.

The modules, from the top down:

    run       fires each call in the engine, plays it on the runtime, and compares the two
    result    the rows, and whether the suite holds
    cases     a disagreement, saved as a conformance case
    scripts   the conversation that makes the runtime meet one step, and the verdict that it shows
    staging   the throw-away project, home and managed folder in which the runtime finds the policy
    secrets   takes credentials out of what the runtime sees, and out of a saved case
    sandbox   the installed program, and one start of bubblewrap around it
    drivers   run inside the sandbox: they play the model and the user for each runtime
"""
