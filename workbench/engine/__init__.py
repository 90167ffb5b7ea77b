"""The pipeline that every runtime shares, and the data that flows through it.

A runtime reads its settings into hooks and rules (`settings`). `play` takes a step (`steps`) and
opens a `Session`, whose subclass holds whatever that runtime does differently. From there:

    conversation    turns, model calls, stops and subagents
    calls           one tool call: input check, hooks, rewrite, permissions, the stand-in tool
    dispatch        one event: select hooks, run them, decode each result, merge the answers
    fates           once all is over, what became of each hook
    unknowns        and whether something that was not run or modelled makes a verdict unknown

Each of them writes into a `Trace`. The engine knows no runtime by name and does no I/O: a hook to
run is a `Job`, which is handed to a `Host`.
"""
