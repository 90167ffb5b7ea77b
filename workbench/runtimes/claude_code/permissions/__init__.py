"""Claude Code's permission system: which calls run, which are asked about, and which are blocked.

Each part of a call has a `Need`: a command, a file that it names, a rule that covers it. Needs have
levels, from FREE to DENIED, and the highest counts. `gate.decide` weighs that one against the
hooks' decision and the session's mode.

    gate        the ruling on a call
    auto        the ruling where auto mode's classifier answers in the user's place
    broad_rules the allow rules that it sets aside
    policy      a session's rules, mode and folders; needs; what access to one path needs
    bash        what a command line needs
    bash_files  what the files that a command line names need, and what `cd` does to that
    powershell  what a PowerShell line needs
    skills      the rules that name a skill, and those that a skill brings
    fences      the settings that keep file tools inside the working directories
    obstacles   syntax and programs that keep a line from being judged by its commands
    programs    tables of programs: which wrap another, and which files they name
    read_only   the approximate list of commands that only read
    expansions  what can be told of variables, substitutions and here-documents
    paths       path patterns and protected paths
    syntax      `Tool(content)`, and matching its content
    updates     changes to the policy, suggested by a prompt or sent by a hook
    problems    rules that can never match

A fact about one program goes into `programs` or `read_only`, and one about shell syntax into
`obstacles`.
"""
