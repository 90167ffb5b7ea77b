"""The subcommands. Each module has `add_arguments(parser)` and `run(arguments)`, which gives the exit code."""
