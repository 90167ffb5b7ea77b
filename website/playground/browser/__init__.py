"""The Python that runs in the browser. Only `start` and `libraries` need one.

    work        what the reader has entered, and the steps that it stands for
    service     answers the page's requests: check, fire, add a pack
    host        runs a Python hook, takes a supposed answer, or says that a hook was not run
    questions   asks the reader what such a hook does
    start       connects all that to Pyodide; `libraries` stand in for the native ones

`hook`, `tripwires`, `launches` and `trees` also run beside a hook, with only the standard library.
"""
