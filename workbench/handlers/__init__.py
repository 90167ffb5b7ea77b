"""Runs hooks: the only code that starts their processes or opens their sockets.

The engine describes a hook as a `Job` and gets a `Result` back. `host.LocalHost` takes the job,
decides whether it runs in the `sandbox`, and hands it to the module for its kind:

    command    a process, with the payload on stdin
    http       a POST request
    mcp        a tool call on a stdio MCP server
    judge      a question to a model (asked directly, not through the host)

Hooks write to throw-away folders, which `mirrors` keeps in step with the disk, and `watching` finds
what they wrote. `toolchains` and `dependencies` find what they need from outside the project.

A job that fails, times out or is stopped (`clock`) gives a result, and raises nothing. When the
host closes, it kills what still runs (`processes`) and removes its temporary `folders`. If
the workbench itself is killed, a `janitor` ends the hooks.
"""
