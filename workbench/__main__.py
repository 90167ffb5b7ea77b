"""`python -m workbench` is the `workbench` command."""

import sys

from workbench.cli import start

sys.exit(start())
