"""The subcommands, each a thin layer over the bench.

A module has `add_arguments(parser)`, and `run(arguments)`, which returns the exit code.
"""
