"""Reads a hook's code into `Facts`. Nothing here runs code or makes a finding.

`dry_run` asks the runtime which process it would start. `following` follows that command line
into the scripts that it starts, and hands each piece of code to the reader for its language:
`shell` (a tree-sitter parse), `python` (its `ast`) or `javascript` (regular expressions). A reader
adds what it sees to the `Facts`, which are the same for every language, so the rules need not know
how code was read.

To add a reader, write `read_x(piece, facts)` and call it from `_Follower.read`.
"""
