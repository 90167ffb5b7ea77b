"""What is learned from settings and traces.

`firing` is the one place that plays a step and attaches findings to its result. `check` reads a
policy without running it, and `findings` holds the rules for both.

Suites, stress, replay, diff, compare and port fire many calls. They share these parts:

    call_runner     loads a policy once, and fires each call in a fresh session
    call_results    what one call got: `block`, `ask by default`, `unknown` and so on
    translation     carries a bench and its steps over to another runtime
    parallel        runs calls on a thread pool, and keeps their order
    progress        the progress bar
"""
