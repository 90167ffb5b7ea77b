"""The live page, `try/`: the workbench package itself, running in the reader's browser.

    page/       the page, in TypeScript. `engine-worker.ts` and `hook-worker.ts` start Pyodide
    browser/    the Python that runs there: a host for the engine, and the runner of one hook
    build       makes the page's folder; `python -m website.playground` builds and serves it alone
    examples    what the page opens on, and what each "Try it" link holds
    links       writes such a link
    native      the same host on this machine, for the answers that a build works out in advance

The page sends the reader's `Work` to the engine's worker, and draws what comes back. For a Python
hook, the engine waits while the page runs it in a new worker, inside a sandboxed frame.
"""
