"""Reads a hook's code. Nothing here runs code or makes a finding. It answers two questions.

**What does the code do?** `following` follows a command line into the scripts that it starts, and
hands each piece of code to the reader for its language: `shell` (a tree-sitter parse), `python`
(its `ast`) or `javascript` (regular expressions). A reader adds what it sees to the `Facts`, which
are the same for every language, so the rules need not know how code was read. Findings rest on
this, so it keeps to what is certain. To add a reader, write `read_x(piece, facts)` and call it from
`_Follower.read`.

**Which files does it need?** Export, port, verify, the sandbox and the editor all ask `needs`.
A file that is missed breaks a guard, so it takes in what is only likely, and says what it left.
"""
