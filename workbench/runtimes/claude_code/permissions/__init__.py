"""Claude Code's permission system: which calls run, which are asked about, and which are blocked.

Each part of a call has a `Need`: a command, a file that it names, a rule that covers it. Needs have
levels, from FREE to DENIED, and the highest counts. `gate.decide` weighs that one against the
hooks' decision and the session's mode.

    gate        the ruling on a call
    policy      a session's rules, mode and folders; needs; what access to one path needs
    bash        what a command line needs
    programs    tables of programs: which wrap another, which only read, which files they name
    expansions  what can be told of variables, substitutions and here-documents
    paths       path patterns and protected paths
    syntax      `Tool(content)`, and matching its content
    updates     changes to the policy, suggested by a prompt or sent by a hook
    problems    rules that can never match

A fact about one program goes into `programs`. A rule about shell syntax goes into `bash`.
"""
