"""Runs hooks: the only code that starts their processes or opens their sockets.

The engine describes a hook as a `Job` and gets a `Result` back. `host.LocalHost` takes the job,
decides whether it runs in the `sandbox`, and hands it to the module for its kind:

    command    a process, with the payload on stdin
    http       a POST request
    mcp        a tool call on a stdio MCP server
    judge      a question to a model (asked directly, not through the host)

Hooks write to throw-away folders, which `mirrors` keeps in step with the disk, and `watching` finds
what they wrote. `copies` makes the one for `--copy`. `toolchains`, `dependencies` and
`git_settings` find what hooks need from outside the project.

For a suite, `rows` gives each row a host in the same state: one of the `spares`, which `snapshots`
help to reset.

A job that fails, times out or is stopped (`clock`) gives a result. Only our own shortages raise.
When the host closes, it kills what still runs (`processes`) and removes its temporary `folders`.
If the workbench itself is killed, a `janitor` ends the hooks.
"""
