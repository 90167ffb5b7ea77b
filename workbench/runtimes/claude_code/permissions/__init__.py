"""Claude Code's permission system: which calls run, which are asked about, and which are blocked."""
