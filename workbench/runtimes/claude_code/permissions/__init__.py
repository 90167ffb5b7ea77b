"""Claude Code's permission system: which calls run, which are asked about, and which are blocked."""

from workbench.runtimes.claude_code.permissions.gate import MODES, Permissions
from workbench.runtimes.claude_code.permissions.problems import rule_problem

__all__ = ["MODES", "Permissions", "rule_problem"]
